"""What blocks a model that is run here also blocks it by way of a file or a revision."""

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import classes, git, refused, report, run, spec, table, warning, write
from sklearn.naive_bayes import GaussianNB

NO_WORSE = "--require 'new.roc_auc >= old.roc_auc - 0.02'"


def blocked_by(line):
    result = run(f"{line} --format json")
    assert result.code in (0, 1), result.err
    return report(line, result.code)["gates"][-1].get("blocked_by", [])


@pytest.mark.parametrize(("factor", "codes"), [(0.1, ["model-differs"]), (1, [])])
def test_labels_that_have_collapsed_in_a_saved_file(factor, codes):
    classes(2000)
    write(
        "team.py",
        f"""
        import numpy as np
        from sklearn.linear_model import LogisticRegression

        class Timid(LogisticRegression):
            def predict_proba(self, X):
                risks = super().predict_proba(X)[:, 1] * {factor}
                return np.column_stack([1 - risks, risks])

            def predict(self, X):
                return self.classes_[self.predict_proba(X).argmax(axis=1)]
        """,
    )
    for model, file in (("LogisticRegression", "main.csv"), ("team.Timid", "branch.csv")):
        report(f"holdout data.csv {model} --target y --positive yes --predictions {file}")
    assert blocked_by(f"score old=main.csv new=branch.csv {NO_WORSE}") == codes
    assert blocked_by("score branch.csv --require 'roc_auc >= 0.8'") == codes


@pytest.mark.parametrize("flags", ["", "--target truth --proba p_yes"])
@pytest.mark.parametrize(("copies", "codes"), [(2, ["duplicate-rows"]), (1, [])])
def test_a_filtered_or_sorted_file_keeps_its_doubts(copies, codes, flags):
    table(**pd.concat([classes(600)] * copies))
    report("holdout data.csv GaussianNB --target y --positive yes --predictions all.csv")
    lines = pd.read_csv("all.csv")
    lines[1:].to_csv("filtered.csv", index=False)
    lines.sort_values("p_yes").to_csv("sorted.csv", index=False)
    for file in ("filtered.csv", "sorted.csv"):
        line = f"score {file} {flags} --positive yes --require 'roc_auc >= 0.7'"
        assert blocked_by(line) == codes
    assert "is gone" not in run(line).out


@pytest.mark.parametrize(
    ("models", "rule", "unjudged"),
    [
        ("main=GaussianNB pr=LinearSVC", "main.roc_auc >= pr.roc_auc - 0.05", "pr"),
        ("p_old=GaussianNB p_new=LinearSVC", "p_old.roc_auc >= p_new.roc_auc - 0.05", "p_new"),
        ("old=GaussianNB pr=DummyClassifier", "roc_auc >= 0.7", "pr"),
        ("main=GaussianNB pr=LinearSVC", "pr.roc_auc >= main.roc_auc - 0.05", None),
        ("main=GaussianNB simple=LinearSVC", "main.roc_auc >= simple.roc_auc - 0.05", None),
    ],
)
def test_rules_that_judge_only_the_baseline(models, rule, unjudged):
    classes(300)
    line = f"compare data.csv {models} --target y --require '{rule}'"
    if unjudged:
        refused(line, f"No rule judges '{unjudged}'")
    else:
        report(line)


@pytest.mark.parametrize("baseline", ["old=main.csv new=spec.yaml", "spec.yaml --against HEAD"])
@pytest.mark.parametrize(("then", "now"), [(1, 0), (None, 0), (0, None), (1, None), (None, 1)])
@pytest.mark.usefixtures("forked_revisions")
def test_a_change_of_the_positive_class(baseline, then, now):
    classes(300, labels=(0, 1))
    spec(models={"m": "GaussianNB"}, **({} if then is None else {"positive": then}))
    report("cv data.csv spec.yaml --predictions main.csv")
    git("init")
    git("add", ".")
    git("commit", "-m", "Add the model")
    spec(models={"m": "LinearSVC"}, **({} if now is None else {"positive": now}))
    line = f"compare data.csv {baseline} --dry-run --require 'new.{{0}} >= old.{{0}} - 0.05'"
    if 0 in (then, now):
        refused(line.format("recall"), "The positive class was")
    else:
        report(line.format("recall"))
    report(line.format("accuracy"))
    report(f"{line.format('recall')} --positive 0")


@pytest.mark.parametrize(("lost", "codes"), [("high", ["unequal-selection"]), (None, [])])
def test_a_rule_on_every_class_of_a_file_that_lacks_one(lost, codes):
    earlier, frame = (classes(900, seed, ("low", "mid", "high"), signal=3) for seed in (1, 0))
    joblib.dump(GaussianNB().fit(earlier[["a", "b"]], earlier.y), "m.joblib")
    table(**frame[frame.y != lost])
    line = "holdout data.csv m.joblib --target y --require 'accuracy[y=*] >= 0.5'"
    assert blocked_by(line) == codes


RECALL = "--require 'new.recall >= old.recall - 0.2'"


@pytest.mark.parametrize("new", ["new.yaml", "new.csv"])
@pytest.mark.parametrize(
    ("threshold", "rules", "codes"),
    [
        (0.95, "", ["model-differs"]),
        (0.02, RECALL, ["model-differs"]),
        (0.02, f"{RECALL} --require 'new.precision >= old.precision - 0.3'", []),
        (0.4, RECALL, []),
    ],
)
def test_a_threshold_that_spoils_the_labels(new, threshold, rules, codes):
    classes(1000, labels=(0, 1, 1))
    for name, cut in (("old", 0.5), ("new", threshold)):
        spec(f"{name}.yaml", models={"m": {"estimator": "LogisticRegression", "threshold": cut}})
        report(f"cv data.csv {name}.yaml --repeats 1 --predictions {name}.csv")
    line = f"compare data.csv old=old.csv new={new} --target y --repeats 1 {rules} {NO_WORSE}"
    assert blocked_by(line) == codes


@pytest.mark.parametrize(("before", "code"), [("GaussianNB", 1), ("DummyClassifier", 0)])
def test_a_model_that_is_constant_unlike_its_saved_namesake(before, code):
    classes(200)
    spec(models={"a": "LogisticRegression", "b": before})
    report("cv data.csv spec.yaml --predictions main.csv")
    spec(models={"a": "LogisticRegression", "b": "DummyClassifier"})
    found = report("compare data.csv old=main.csv new=spec.yaml --require 'roc_auc >= 0.7'", code)
    assert [one["model"] for one in found["gates"] if one["outcome"] == "fail"] == ["new.b"] * code


@pytest.mark.parametrize(
    ("flags", "outcome"),
    [
        ("", "blocked"),
        ("--where model_version=v1", "pass"),
        ("--where model_version=v2", "fail"),
        ("--require 'mae[model_version=*] <= 2'", "fail"),
    ],
)
def test_a_log_of_two_versions(flags, outcome):
    rng = np.random.default_rng(0)
    y, is_late = rng.normal(50, 10, 1_000), np.arange(1_000) >= 900
    said = y + rng.normal(0, np.where(is_late, 4, 1))
    table(y=y, said=said, model_version=np.where(is_late, "v2", "v1"))
    line = f"score data.csv --target y --pred said --require 'mae <= 2' {flags}"
    assert report(line, int(outcome != "pass"))["outcome"] == outcome


@pytest.mark.parametrize("flags", ["", "--target truth --pred prediction"])
@pytest.mark.parametrize(("command", "code"), [("cv", 1), ("nested", 0)])
def test_predictions_of_a_candidate_that_was_chosen_on_them(command, code, flags):
    classes(400, fold=[-1, 0] * 200)
    spec(models={"m": {"estimator": "LogisticRegression", "search": {"C": [0.1, 1]}}})
    report(f"{command} data.csv spec.yaml --fold-column fold --predictions p.csv")
    found = report(f"score p.csv {flags} --require 'accuracy > 0.6'", code)
    assert ("chosen on these very" in warning(found, "leakage")) == bool(code)
