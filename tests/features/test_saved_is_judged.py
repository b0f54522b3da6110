"""The model that is saved is the one that the rules judged, and it remembers its training."""

import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import ROOT, classes, refused, report, spec, table, values, write

from resample_cli.saving.provenance import Provenance, row_hashes

SAVE = "--repeats 1 --save-model m.joblib"


def saved(line):
    return report(f"{line} {SAVE}")["saved_model"]["model"]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["cv", "nested", "compare", "explain", "holdout"])
@pytest.mark.parametrize("rule", ["", "--require 'roc_auc >= 0.6'"])
def test_a_constant_that_leads_by_the_first_metric_is_not_saved(command, rule):
    classes(400, labels=[0] * 9 + [1])
    eager = {"estimator": "GaussianNB", "threshold": 0.02}
    spec(models={"constant": "DummyClassifier", "real": eager}, metrics=["accuracy"])
    assert saved(f"{command} data.csv spec.yaml {rule}") == "real"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("cv", ["new.recall >= 0.8"]),
        ("compare", ["new.recall >= 0.8"]),
        ("compare", ["old.roc_auc <= new.roc_auc + 0.01"]),
        ("compare", ["roc_auc >= 0.6", "new.roc_auc >= old.roc_auc - 0.01"]),
        ("cv --final-test 0.2", ["new.recall >= 0.8"]),
    ],
)
def test_the_subject_of_the_rules_is_saved(command, rules):
    classes(400)
    cuts = {"old": 0.5, "new": 0.2}
    spec(models={n: {"estimator": "GaussianNB", "threshold": cuts[n]} for n in cuts}, require=rules)
    assert saved(f"{command} data.csv spec.yaml") == "new"
    assert joblib.load("m.joblib")[-1].threshold == 0.2


def test_where_no_model_can_qualify_the_run_is_refused():
    classes()
    spec(models={"given": {"column": "a", "proba": True, "threshold": 0}, "other": "GaussianNB"})
    refused(f"cv data.csv spec.yaml --drop a --require 'given.f1 > 0.5' {SAVE}", "nothing to save")


def test_a_clear_failure_on_the_final_test_fails_and_an_unclear_one_does_not():
    x, day = np.random.default_rng(0).normal(size=300), np.arange(300)
    line = "cv data.csv GaussianNB --target y --time day --require 'accuracy >= 0.8' --final-test"
    table(day=day, x=x, y=np.where((day >= 260) ^ (day % 25 == 0), x < 0, x > 0) * 1)
    (gate,) = report(f"{line} 40 --save-model m.joblib", 1)["gates"]
    assert "on the final test" in gate["reason"] and not Path("m.joblib").exists()
    table(day=day, x=x, y=np.where(day % 25 == 0, x < 0, x > 0) * 1)
    assert report(f"{line} 8")["final_test"]["metrics"]["accuracy"]["low"] < 0.8


def test_a_model_that_differs_when_fitted_again_is_not_saved():
    classes(400)
    write(
        "team.py",
        """
        import itertools
        from sklearn.linear_model import LogisticRegression

        FITS = itertools.count()

        class Moody(LogisticRegression):
            def fit(self, X, y):
                super().fit(X, y)
                self.coef_ *= (-1) ** next(FITS)
                return self
        """,
    )
    found = report(f"holdout data.csv team.Moody --target y --require 'roc_auc > 0.6' {SAVE}", 1)
    assert (found["gates"][0]["blocked_by"], Path("m.joblib").exists()) == (
        ["model-differs"],
        False,
    )


@pytest.mark.slow
@pytest.mark.parametrize("file", ["m.joblib", "m.skops"])
def test_a_saved_model_keeps_its_positive_class_and_knows_its_rows(file):
    pytest.importorskip("skops")
    classes(600, labels=("stay", "stay", "churn"), kind=["u", "v", None] * 200)
    report(f"cv data.csv LogisticRegression --target y --repeats 1 --save-model {file}")
    fresh = classes(600, 1, ("stay", "churn", "churn"), name="new.csv", kind=["u", "v"] * 300)
    found = report(f"holdout new.csv {file} --target y --require 'precision > 0.5'")
    assert (found["data"]["positive"], found["warnings"]) == ("churn", [])
    seen = pd.read_csv("data.csv")
    seen.iloc[::-1, ::-1].to_csv("again.csv", index=False, sep=";", decimal=",")
    refused(f"holdout again.csv {file} --target y", "[seen-rows]")
    pd.concat([fresh, seen.head(400)]).to_csv("mixed.csv", index=False)
    mixed = report(f"holdout mixed.csv {file} --target y --require 'roc_auc > 0.5'", 1)
    assert mixed["gates"][0]["blocked_by"] == ["duplicate-rows"]


@pytest.mark.slow
def test_it_loads_without_resample():
    classes()
    saved("cv data.csv LogisticRegression --target y")
    script = (
        "import sys, joblib; sys.modules['resample_cli'] = None; joblib.load('m.joblib').classes_"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def columns(rows, seed):
    rng = np.random.default_rng(seed)
    return [pd.Series(rng.normal(size=rows)), pd.Series(rng.choice(["a", "b"], rows))]


def test_one_row_settles_nothing_but_many_give_the_share():
    training, fresh = columns(20_000, 0), columns(20_000, 1)
    known = Provenance.of_training(training, None)
    bits = np.unpackbits(np.frombuffer(known.sketch, np.uint8))
    hits = [bits[row_hashes(rows) % np.uint64(len(bits))].mean() for rows in (fresh, training)]
    assert hits == pytest.approx([0.5, 0.75], abs=0.02)
    mixed = [
        pd.concat([old[:6_000], new[:14_000]]) for old, new in zip(training, fresh, strict=True)
    ]
    assert known.seen_share(mixed) == pytest.approx(0.3, abs=0.05)
    assert sum(known.seen_share(columns(200, seed)) is not None for seed in range(2, 302)) <= 2


def test_new_rows_of_features_with_few_values_are_not_taken_for_seen():
    rng = np.random.default_rng(0)
    for cells in (5, 100):
        training, fresh = ([pd.Series(c) for c in rng.integers(0, cells, (2, 5_000))] for _ in "ab")
        assert Provenance.of_training(training, None).seen_share(fresh) is None


def test_a_stored_model_still_knows_its_class_and_its_rows():
    folder = ROOT / "tests/stored/provenance-1"
    line = f"holdout {folder}/data.csv {folder}/model.joblib --target y"
    refused(line, "[seen-rows]")
    assert report(f"{line} --ignore seen-rows")["data"]["positive"] == "stay"


@pytest.mark.slow
def test_a_model_that_needs_a_batch_is_not_saved():
    classes(300)
    write(
        "team.py",
        """
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer
        def centred(X): return X - X.mean()
        def build(): return make_pipeline(FunctionTransformer(centred), LogisticRegression())
        """,
    )
    found = report(f"cv data.csv team:build --target y --require 'roc_auc > 0.7' {SAVE}", 1)
    assert found["gates"][0]["blocked_by"] == ["model-differs"] and not Path("m.joblib").exists()


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["--group patient_id", "--drop patient_id"])
def test_a_saved_model_knows_its_groups(flags):
    def visits(name, seed, patients):
        rng = np.random.default_rng(seed)
        a = np.random.default_rng(0).normal(size=400)[patients]
        table(name, patient_id=patients, a=a + rng.normal(size=len(a)), y=(a > 0) * 1)

    visits("data.csv", 1, np.repeat(np.arange(200), 3))
    saved(f"cv data.csv LogisticRegression --target y {flags}")
    line = "holdout test.csv m.joblib --target y --require 'roc_auc > 0.6'"
    visits("test.csv", 2, np.arange(200))
    assert report(line, 1)["gates"][0]["blocked_by"] == ["possible-group"]
    visits("test.csv", 2, np.arange(200, 400))
    assert report(line)["outcome"] == "pass"


@pytest.mark.slow
@pytest.mark.parametrize("days", [pd.date_range("2024-01-01", periods=400), np.arange(400)])
def test_a_saved_model_knows_its_last_time(days):
    classes(200, day=days[:200])
    report("cv data.csv LogisticRegression --target y --time day --save-model m.joblib")
    line = "holdout test.csv m.joblib --target y --require 'roc_auc > 0.6'"
    classes(200, 1, name="test.csv", day=days[150:350])
    (gate,) = report(line, 1)["gates"]
    assert gate["blocked_by"] == ["possible-time"] and "25% of the tested rows" in gate["reason"]
    classes(200, 1, name="test.csv", day=days[200:])
    assert report(line)["outcome"] == "pass"


@pytest.mark.parametrize(("shift", "rows", "code"), [(-20, 200, 1), (0, 200, 0), (-20, 3, 0)])
def test_a_model_that_flags_nobody_on_the_final_test(shift, rows, code):
    frame = classes(1000, day=np.arange(1000))
    table(**frame.assign(a=frame.a + shift * (frame.day >= 1000 - rows)))
    line = (
        f"cv data.csv LogisticRegression --target y --positive yes --time day --final-test {rows}"
    )
    line += " --require 'precision >= 0.6' --interval batch-means --ignore uneven-weights"
    found = report(f"{line} --save-model m.joblib", code)
    assert ("on the final test" in found["gates"][0]["reason"]) == bool(code)
    assert Path("m.joblib").exists() != bool(code)


@pytest.mark.parametrize(
    ("fault", "words"), [("5", "where 'rare' is '1'"), ("np.nan", "predicts NaN"), ("0", None)]
)
def test_a_refit_that_is_spoilt_only_in_a_subgroup_that_a_rule_names(fault, words):
    values(1000, rare=(np.arange(1000) % 12 == 0).astype(int))
    write(
        "team.py",
        f"""
        import numpy as np
        from sklearn.linear_model import Ridge

        class Fickle(Ridge):
            def fit(self, X, y):
                self.shift_ = {fault} if len(X) > 900 else 0
                return super().fit(X, y)

            def predict(self, X):
                return super().predict(X) + np.where(X["rare"] == 1, self.shift_, 0)
        """,
    )
    spec(models={"m": {"estimator": "team.Fickle", "preprocess": "raw"}})
    line = "cv data.csv spec.yaml --require 'mae[rare=1] <= 1.2' --save-model m.joblib"
    found = report(line, int(words is not None))
    assert words in found["gates"][0]["reason"] if words else Path("m.joblib").exists()


@pytest.mark.parametrize("rule", ["new.recall[half=1] >= 0.63", "new.recall >= old.recall - 0.03"])
@pytest.mark.parametrize(("model", "code"), [("Counting", 1), ("Sharing", 0)])
def test_a_refit_that_flags_fewer_rows_under_any_rule(rule, model, code):
    classes(4000, half=np.arange(4000) % 2, labels=(0, 1), signal=3)
    write(
        "team.py",
        """
        import numpy as np
        from sklearn.linear_model import LogisticRegression

        class Sharing(LogisticRegression):
            def flagged(self, rows):
                return rows * 3 // 8

            def fit(self, X, y):
                super().fit(X, y)
                self.cut_ = np.sort(self.decision_function(X))[-self.flagged(len(y))]
                return self

            def predict(self, X):
                return (self.decision_function(X) >= self.cut_).astype(int)

        class Counting(Sharing):
            def flagged(self, rows):
                return 1200
        """,
    )
    line = f"compare data.csv old=team.Sharing new=team.{model} --target y --require '{rule}'"
    found = report(f"{line} --ignore shared-code --save-model m.joblib", code)
    assert ("far less often" in found["gates"][0]["reason"]) == bool(code)
