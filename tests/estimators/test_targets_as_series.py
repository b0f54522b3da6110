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


JOINING = """
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline

    class Means(TransformerMixin, BaseEstimator):
        def fit(self, X, y):
            self.means_, self.mean_ = y.groupby(X["shop"]).mean(), y.mean()
            return self

        def transform(self, X):
            return X[["a"]].join(X["shop"].map(self.means_).fillna(self.mean_))

    def build():
        return make_pipeline(Means(), Ridge())
"""


def test_a_bootstrap_of_a_step_that_joins_its_own_means_by_the_index():
    values(400, shop=[f"s{row % 40}" for row in range(400)])
    write("own.py", JOINING)
    found = report("bootstrap data.csv own:build --target y --draws 20 --require 'mae <= 1.3'")
    assert found["outcome"] == "pass"
