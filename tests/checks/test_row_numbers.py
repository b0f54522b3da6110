"""In a file that is sorted by class, a frame's index gives the target away."""

import joblib
import pytest
from harness import classes, doubt_codes, spec, table, write

CODE = """
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import GaussianNB
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    def renumbered(frame):
        return frame.reset_index(drop={drop})

    def step():
        return FunctionTransformer(renumbered)

    def pipeline():
        return make_pipeline(step(), GaussianNB())

    def choosy():
        named = make_column_transformer(("passthrough", ["a", "b"]))
        return make_pipeline(step(), make_pipeline(named, LogisticRegression()))

    class Labeller(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.inner_ = GaussianNB().fit(renumbered(X), y)
            self.classes_ = self.inner_.classes_
            return self

        def predict(self, X):
            return self.inner_.predict(renumbered(X))
"""
MODELS = {
    "a pipeline": {"estimator": "team:pipeline"},
    "a class": {"estimator": "team.Labeller", "preprocess": "raw"},
    "a step": {
        "estimator": "GaussianNB",
        "steps": ["team:step"],
        "preprocess": "raw",
    },
    "a trained file": {"trained": "m.joblib"},
}


def sorted_file(seed, name):
    return table(name, **classes(400, seed, signal=0.7).sort_values("y", ignore_index=True))


@pytest.mark.parametrize("way", MODELS)
@pytest.mark.parametrize(("drop", "codes"), [(False, ["model-differs"]), (True, [])])
def test_the_index_as_a_feature(way, drop, codes, folder, monkeypatch):
    write("team.py", CODE.format(drop=drop))
    monkeypatch.syspath_prepend(folder)
    earlier = sorted_file(1, "earlier.csv")
    joblib.dump(__import__("team").pipeline().fit(earlier[["a", "b"]], earlier.y), "m.joblib")
    sorted_file(0, "data.csv")
    spec(models={"m": MODELS[way]})
    assert [
        code for code in doubt_codes("holdout data.csv spec.yaml") if code != "leakage"
    ] == codes


def test_an_index_that_a_later_step_leaves_out():
    write("team.py", CODE.format(drop=False))
    sorted_file(0, "data.csv")
    assert doubt_codes("holdout data.csv team:choosy --target y") == []
