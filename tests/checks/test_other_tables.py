"""A model that adds an earlier export to its training rows, which may hold tested ones."""

import sys

import pandas as pd
import pytest
from harness import doubt_codes, values, write

CLASS = """
    import numpy as np
    import pandas as pd

    class Own:
        def fit(self, X, y):
            rows = pd.concat([X.assign(y=y), pd.read_csv("history.csv")])
            self.line_ = np.polyfit(rows["a"], rows["y"], 1)

        def predict(self, X):
            return np.polyval(self.line_, X["a"])

    def build():
        return Own()
"""
SCRIPT = """
    import sys
    import pandas as pd
    from own import build

    train, test = map(pd.read_csv, sys.argv[1:3])
    model = build()
    model.fit(train, train["y"])
    pd.DataFrame({"prediction": model.predict(test)}).to_csv(sys.argv[3], index=False)
"""
COMMAND = pytest.param(
    f"'{sys.executable} run.py {{train}} {{test}} {{out}}'", marks=pytest.mark.slow, id="command"
)
HISTORIES = {
    "half, sorted": (lambda own, other: own[:100].sort_values("a"), ["leakage"]),
    "more rows and columns": (lambda own, other: pd.concat([other, own]).assign(c=1), ["leakage"]),
    "other rows": (lambda own, other: other, []),
}


@pytest.mark.parametrize(("history", "codes"), HISTORIES.values(), ids=HISTORIES)
@pytest.mark.parametrize("model", ["own:build", COMMAND])
def test_an_export_may_not_hold_tested_rows(history, codes, model):
    other, own = values(200, seed=1).round(6), values(200).round(6)
    own.to_csv("data.csv", index=False)
    history(own, other).to_csv("history.csv", index=False)
    write("own.py", CLASS)
    write("run.py", SCRIPT)
    assert doubt_codes(f"holdout data.csv {model} --target y") == codes


def test_it_may_hold_the_rows_that_where_leaves_out():
    frame = values(400, part=["early", "late"] * 200).round(6)
    frame.to_csv("data.csv", index=False)
    frame[frame["part"] == "early"].to_csv("history.csv", index=False)
    write("own.py", CLASS)
    assert "leakage" not in doubt_codes("holdout data.csv own:build --target y --where part=late")
