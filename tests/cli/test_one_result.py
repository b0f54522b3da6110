"""A page, a predictions file, the cache, workers and Python change nothing in the JSON."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import report, spec, table, without_timing, write

import resample_cli

OPTIONS = {
    "holdout": {"by": "side"},
    "cv": {"folds": 3, "repeats": 1},
    "nested": {"folds": 2, "repeats": 1},
    "bootstrap": {"draws": 4},
    "compare": {"folds": 3, "repeats": 1},
    "curve": {"folds": 2, "repeats": 1, "sizes": "0.7,1"},
}
AWKWARD = """
    import warnings
    import numpy as np
    from sklearn.linear_model import LogisticRegression

    class Loud(LogisticRegression):
        def predict_proba(self, X):
            warnings.warn("only the probabilities warn")
            return super().predict_proba(X)

    class Percent(LogisticRegression):
        def predict_proba(self, X):
            return 100 * super().predict_proba(X)

    class Dicey(LogisticRegression):
        def predict_proba(self, X):
            np.random.random()
            return super().predict_proba(X)

        def predict(self, X):
            return np.where(np.random.random(len(X)) < 0.2, self.classes_[0], super().predict(X))
"""
CLASSIFIERS = [
    "LogisticRegression", "LinearSVC", "GaussianNB", "DummyClassifier", "awkward.Loud",
    "awkward.Percent", "awkward.Dicey",
    {"estimator": "RandomForestClassifier", "params": {"n_estimators": 5, "n_jobs": 2}},
    {"estimator": "DecisionTreeClassifier", "search": {"max_depth": [1, 2]}},
]  # fmt: skip


def make_case(kind, rng):
    y = rng.permutation(48) % (3 if kind == "three classes" else 2)
    noise = rng.normal(size=48)
    x = {"separable": 20 * y + noise, "constant": np.ones(48)}.get(kind, y + noise)
    table(x=x, side=np.arange(48) % 2, y=y + noise**2 if kind == "values" else y)
    write("awkward.py", AWKWARD)
    pool = ["Ridge", "DummyRegressor", "ExtraTreeRegressor"] if kind == "values" else CLASSIFIERS
    models = {f"m{i}": pool[i] for i in rng.choice(len(pool), 3, replace=False).tolist()}
    metric = "mae" if kind == "values" else "accuracy"
    spec(features=["x"], metrics=[metric], models=models)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["noisy", "separable", "constant", "three classes", "values"])
@pytest.mark.parametrize("command", OPTIONS)
def test_every_way_of_running_gives_the_same_json(command, kind, monkeypatch):
    # Spawned workers would take longer to start than all the rest to run. test_workers has them.
    if sys.platform == "linux":
        monkeypatch.setenv("RESAMPLE_START_METHOD", "fork")
    make_case(kind, np.random.default_rng(list(f"{command}{kind}".encode())))
    options = OPTIONS[command]
    flags = " ".join(f"--{name} {value}" for name, value in options.items())
    line = f"{command} data.csv spec.yaml {flags}"
    expected = without_timing(report(line))
    others = ["-o page.html", "--predictions p.csv", "--cache cache", "--cache cache"]
    for other in [*others, "--jobs 2"]:
        assert without_timing(report(f"{line} {other}")) == expected, other
    called = getattr(resample_cli, command)("data.csv", "spec.yaml", **options)
    assert without_timing(json.loads(called.to_json())) == expected


def test_a_curve_on_separable_data_does_not_claim_to_know_its_gain_exactly():
    y = np.arange(80) % 2
    table(x=20 * y + np.random.default_rng(0).normal(size=80), y=y)
    found = report("curve data.csv LogisticRegression --target y --repeats 1")
    gain = found["models"]["LogisticRegression"]["gain"]["difference"]
    assert gain["low"] < gain["estimate"] == 0 < gain["high"]


def test_a_warning_of_one_output_is_not_served_to_a_run_that_needs_another():
    make_case("noisy", np.random.default_rng(0))
    write("awkward.py", AWKWARD)
    line = "holdout data.csv awkward.Loud --target y --metric"
    for metric in ("accuracy", "log_loss", "accuracy"):
        found = report(f"{line} {metric} --cache cache")
        assert bool(found["warnings"]) == (metric == "log_loss")


@pytest.mark.slow
def test_a_forest_with_threads_gives_the_same_bytes_every_time():
    table(x=np.random.default_rng(0).normal(size=200), y=np.random.default_rng(1).normal(size=200))
    forest = {"estimator": "RandomForestRegressor", "params": {"n_jobs": 4, "n_estimators": 40}}
    spec(models={"m": forest})
    saved = set()
    for _ in range(4):
        report("holdout data.csv spec.yaml --predictions p.csv")
        saved.add(Path("p.csv").read_text())
    assert len(saved) == 1
