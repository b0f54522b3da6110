"""A class that was written for a script with pandas finds the targets under its frame's index."""

import numpy as np
import pytest
from harness import metric, report, spec, values, write

OWN = """
    import numpy as np
    import pandas as pd

    class Own:
        def fit(self, X, y, sample_weight=None):
            rows = pd.concat([X, y], axis=1).assign(again=pd.Series(y), w=pd.Series(sample_weight))
            targets = (rows["y"] + rows["again"]) / 2
            self.line_ = np.polyfit(rows["a"], targets, 1, w=rows["w"] ** 0.5)

        def predict(self, X):
            return np.polyval(self.line_, X["a"])
"""


@pytest.mark.parametrize("preprocess", ["raw", "none"])
@pytest.mark.parametrize("command", ["cv --repeats 1", "bootstrap --draws 5"])
def test_rows_are_paired_with_their_own_targets_and_weights(preprocess, command):
    values(200, w=np.arange(200) % 3 + 1)
    write("own.py", OWN)
    own = {"estimator": "own.Own", "preprocess": preprocess, "features": ["a"]}
    spec(weight="w", models={"m": own})
    spec(
        "plain.yaml", weight="w", models={"m": {"estimator": "LinearRegression", "features": ["a"]}}
    )
    found, expected = (report(f"{command} data.csv {one}.yaml") for one in ("spec", "plain"))
    assert metric(found, "mae")["estimate"] == pytest.approx(metric(expected, "mae")["estimate"])
