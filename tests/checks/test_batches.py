"""A model of the user's own class must answer a row alone as it does among others."""

import sys

import numpy as np
import pytest
from harness import classes, doubt_codes, spec, values, write

OWN = """
    import numpy as np
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.linear_model import LogisticRegression

    class Own(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.inner_ = LogisticRegression().fit(np.asarray(X), y)
            self.classes_ = self.inner_.classes_
            return self

        def predict_proba(self, X):
            X = np.asarray(X)
            return self.inner_.predict_proba({features})

        def predict(self, X):
            chances = self.predict_proba(X)[:, 1]
            return self.classes_[(chances > {cut}).astype(int)]
"""
WAYS = {
    "sound": ("X", "0.5", []),
    "with seeded draws": ("X + np.random.default_rng(0).normal(0, 0.05, X.shape)", "0.5", []),
    "slightly smoothed": ("0.95 * X + 0.05 * np.roll(X, 1, axis=0)", "0.5", ["model-differs"]),
    "centred on its batch": ("X - X.mean(axis=0)", "0.5", ["model-differs"]),
    "cut at its batch's median": ("X", "np.median(chances)", ["model-differs"]),
}


@pytest.mark.parametrize(("features", "cut", "codes"), WAYS.values(), ids=WAYS)
@pytest.mark.parametrize("preprocess", ["auto", "none", "raw"])
def test_a_class_that_is_fitted_here(features, cut, codes, preprocess):
    classes(300)
    write("own.py", OWN.format(features=features, cut=cut))
    spec(models={"m": {"estimator": "own.Own", "preprocess": preprocess}})
    assert doubt_codes("cv data.csv spec.yaml --repeats 1") == codes


@pytest.mark.parametrize(
    ("level", "codes"), [("np.arange(len(X)) / 99", []), ("X['b'].mean()", ["model-differs"])]
)
def test_a_forecast_may_count_its_steps_but_not_read_later_rows(level, codes):
    values(300, day=np.arange(300))
    write(
        "own.py",
        f"""
        import numpy as np

        class Own:
            def fit(self, X, y):
                self.mean_ = y.mean()

            def predict(self, X):
                return self.mean_ + 2 * X["a"] + {level}
        """,
    )
    spec(models={"m": {"estimator": "own.Own", "preprocess": "raw"}})
    assert doubt_codes("cv data.csv spec.yaml --time day") == codes


@pytest.mark.slow
@pytest.mark.parametrize(("cut", "codes"), [("0.5", []), ("p.quantile(0.25)", ["model-differs"])])
def test_the_labels_of_a_command(cut, codes):
    classes(300, labels=(0, 1))
    write(
        "run.py",
        f"""
        import sys
        import pandas as pd

        p = 1 / (1 + 9 ** -pd.read_csv(sys.argv[1])["a"])
        pd.DataFrame({{"prediction": (p > {cut}) * 1, "p_1": p}}).to_csv(sys.argv[2], index=False)
        """,
    )
    command = f"'{sys.executable} run.py {{test}} {{out}}'"
    assert doubt_codes(f"holdout data.csv {command} --target y") == codes


@pytest.mark.parametrize(("step", "codes"), [(1, []), (-1, ["model-differs"])])
def test_a_forecast_that_counts_its_steps_needs_the_oldest_row_first(step, codes):
    values(300, day=np.arange(300)[::step])
    write(
        "own.py",
        """
        import numpy as np

        class Own:
            def fit(self, X, y):
                self.last_ = np.mean(y[-50:])

            def predict(self, X):
                return self.last_ + np.arange(len(X)) / 99
        """,
    )
    assert doubt_codes("cv data.csv own.Own --target y --time day") == codes
