"""With --against, both sides get today's table, so a change that breaks it must be seen apart."""

import numpy as np
import pandas as pd
import pytest
from harness import git, report, spec

pytestmark = pytest.mark.slow


def drawn(seed):
    a, b, noise, error = np.random.default_rng(seed).normal(size=(4, 600))
    return pd.DataFrame({"a": a, "b": b, "noise": noise, "y": a + 2 * b + error})


CHANGES = {
    "a wrong join": (lambda frame: frame.assign(a=np.roll(frame.a, 1)), ["shared-code"]),
    "a column that is mostly zeroed": (
        lambda frame: frame.assign(b=frame.b * (frame.index % 10 < 4)),
        ["shared-code"],
    ),
    "a rounded column": (lambda frame: frame.round({"a": 1, "b": 1}), None),
    "a lost column": (lambda frame: frame.drop(columns="a"), ["shared-code"]),
    "a renamed column": (lambda frame: frame.rename(columns={"a": "size"}), None),
    "a useless column less": (lambda frame: frame.drop(columns="noise"), None),
    "other rows": (lambda frame: drawn(1), None),
}


@pytest.mark.parametrize(("change", "codes"), CHANGES.values(), ids=CHANGES)
def test_a_column_that_no_longer_predicts_blocks_the_comparison(change, codes):
    drawn(0).to_csv("data.csv", index=False)
    spec(models={"line": "Ridge"})
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "first")
    change(drawn(0)).to_csv("data.csv", index=False)
    git("commit", "-qam", "second")
    line = "compare data.csv spec.yaml --against HEAD~1 --require 'new.mae <= old.mae + 0.1'"
    assert report(line, 1 if codes else 0)["gates"][0].get("blocked_by") == codes
