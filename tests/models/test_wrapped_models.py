"""Trained models inside the user's own class, and others whose training rows are harder to see."""

import importlib

import joblib
import pytest
from harness import classes, metric, report, run, write
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

WRAPPER = """
    class Served:
        def predict(self, rows):
            return self.model.predict(rows.assign(c=rows.a * rows.b))

        def predict_proba(self, rows):
            return self.model.predict_proba(rows.assign(c=rows.a * rows.b))
"""


def save_wrapped(model, training, monkeypatch):
    write("serving.py", WRAPPER)
    monkeypatch.syspath_prepend(".")
    served = importlib.import_module("serving").Served()
    served.model = model.fit(training[["a", "b"]].assign(c=training.a * training.b), training.y)
    joblib.dump(served, "m.joblib")
    return served


@pytest.mark.parametrize("labels", [("yes", "no"), (0, 1), ("c", "a", "b")])
def test_without_classes_the_probabilities_follow_the_sorted_labels(labels, monkeypatch):
    served = save_wrapped(LogisticRegression(), classes(300, 1, labels), monkeypatch)
    tested = classes(300, labels=labels)
    chances = served.predict_proba(tested[["a", "b"]])
    found = report("holdout data.csv m.joblib --target y --metric log_loss --metric roc_auc")
    assert metric(found, "log_loss")["estimate"] == pytest.approx(log_loss(tested.y, chances))
    if len(labels) == 2:
        expected = roc_auc_score(tested.y, chances[:, 1])
        assert metric(found, "roc_auc")["estimate"] == pytest.approx(expected)


def test_an_inner_model_is_not_asked_about_columns_that_it_does_not_take(monkeypatch, capfd):
    model = pytest.importorskip("lightgbm").LGBMClassifier(verbose=-1)
    save_wrapped(model, classes(300, 1), monkeypatch)
    classes(300)
    result = run("holdout data.csv m.joblib --target y")
    assert result.code == 0 and "Fatal" not in capfd.readouterr().err + result.err
