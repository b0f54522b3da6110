"""Stops end a run, doubts block the rules that they concern, and accepting is narrow."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import ANY_MODEL, classes, refused, report, run, spec, table, values, warning, write

RNG = np.random.default_rng
CV = "cv data.csv GaussianNB --target y --repeats 1"


def leaky(**more):
    frame = classes(200)
    leaks = {name: np.where(frame["y"] == "yes", word, "none") for name, word in more.items()}
    frame.assign(**leaks).to_csv("data.csv", index=False)


def outcomes(found):
    return [gate["outcome"] for gate in found["gates"]]


def levels(found):
    return {entry["code"]: entry["level"] for entry in found["warnings"]}


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["", "--on-inconclusive pass", "--gate-on estimate"])
def test_a_doubt_blocks_in_every_format_and_saves_nothing(flags):
    leaky(refund="paid")
    files = "--save-model m.joblib -o r.json -o r.xml -o r.md -o r.csv -o r.html"
    result = run(f"{CV} --require 'roc_auc >= 0.8' {flags} {files}")
    assert (result.code, Path("m.joblib").exists()) == (1, False)
    assert (
        "BLOCKED roc_auc >= 0.8: 'refund' looks like a leak: it explains 100% of the target. Use "
        "--drop 'refund'. To accept: --ignore leakage:refund Do not ship"
    ) in " ".join(result.out.split())
    found = json.loads(Path("r.json").read_text())
    assert (found["outcome"], found["gates"][0]["blocked_by"]) == ("blocked", ["leakage"])
    assert levels(found) == {"leakage": "doubt"}
    assert '<failure type="blocked"' in Path("r.xml").read_text()
    assert pd.read_csv("r.csv").loc[0, ["section", "outcome"]].tolist() == ["outcome", "blocked"]
    assert all("PASS" not in Path(name).read_text() for name in ("r.md", "r.html"))


@pytest.mark.slow
def test_a_rule_that_fails_anyway_fails_and_other_models_pass():
    leaky(refund="paid")
    spec(models={"leaky": "GaussianNB", "clean": {"estimator": "GaussianNB", "drop": ["refund"]}})
    rules = "--require 'roc_auc >= 0.7' --require '0.1 <= leaky.f1 <= 0.2'"
    assert outcomes(report(f"cv data.csv spec.yaml {rules}", 1)) == ["blocked", "pass", "fail"]


def test_accepting_one_column_leaves_the_next_leak_caught():
    leaky(refund="paid", letter="sent")
    line = f"{CV} --require 'roc_auc >= 0.8' --ignore leakage:REFUND"
    found = report(line, 1)
    assert [entry["column"] for entry in found["warnings"]] == ["letter"]
    assert [(one["code"], one["column"]) for one in found["accepted"]] == [("leakage", "refund")]
    spec(models={"m": "GaussianNB"}, ignore=["leakage:letter"])
    both = run(line.replace("GaussianNB", "spec.yaml") + " --strict")
    assert both.code == 0 and "leakage:refund" in both.out and "2 accepted findings" in both.out


@pytest.mark.slow
def test_strict_is_the_first_thing_that_a_document_says():
    values(kind=["u", "U"] * 40)
    line = (
        "holdout data.csv Ridge --target y --feature a --feature kind --require 'r2 > 0' --strict"
    )
    for form in ("markdown", "html"):
        shown = run(f"{line} --format {form}").out
        assert 0 <= shown.index("--strict") < shown.index("PASS")
    assert "Do not ship: --strict" in run(line).out.partition("PASS")[2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "readings"),
    [
        ("brier >= 0.2", ["'brier <= 0.2'"]),
        ("f1[side=l] < 0.9", ["'f1[side=l] > 0.9'"]),
        ("new.brier >= old.brier - 0.01", ["new.brier <= old.brier - 0.01", "old.brier >= new."]),
        ("old.f1 >= new.f1 - 0.01", ["old.f1 <= new.f1 - 0.01", "new.f1 >= old.f1 - 0.01"]),
        ("new.brier>0.98*old.brier", ["new.brier<0.98*old.brier", "old.brier>0.98*new.brier"]),
        ("old.brier >= new.brier - 0.01", []),
        ("0.5 <= f1 <= 0.99", []),
        ("selection_rate <= 0.9", []),
        ("calibration_slope <= 2", []),
        ("f1[side=l] <= f1[side=r] + 0.1", []),
        ("gap(f1, side) <= 0.1", []),
    ],
)
def test_a_backward_rule_is_stopped_with_its_readings(rule, readings):
    classes(side=["l", "r"] * 60)
    result = run(
        f"compare data.csv old=GaussianNB new=GaussianNB --target y --dry-run --require '{rule}'"
    )
    assert result.code == (2 if readings else 0)
    assert all(reading in result.err for reading in readings)


def test_a_direction_that_is_only_assumed_makes_no_rule_backward():
    table(a=RNG(0).random(8), b=RNG(1).random(8))
    for line, name in (
        ("score data.csv --value a", "mean"),
        ("rank data.csv --rows datasets", "score"),
    ):
        assert run(f"{line} --require '{name} <= 0.99'").code == 0
        refused(f"{line} --lower-is-better --require '{name} >= 0.1'", "[backward-rule]")


def test_a_positive_class_near_a_half_must_be_named_and_the_gate_names_it():
    classes(labels=("churn", "stay"))
    refused(f"{CV} --require 'recall >= 0.5'", "[guessed-positive]", "--positive 'churn'")
    report(f"{CV} --require 'roc_auc >= 0.5'")
    (gate,) = report(f"{CV} --require 'recall >= 0.5' --positive churn")["gates"]
    assert "for the class churn" in gate["reason"]
    refused("score data.csv --target y --proba a --require 'roc_auc >= 0.5'", "[guessed-positive]")
    classes(labels=("churn", "stay", "stay"))
    report(f"{CV} --require 'recall >= 0.3'")


def test_scores_that_are_no_probabilities_are_cut_only_where_the_user_says():
    classes()
    spec(models={"a": {"column": "a", "proba": True}})
    for line in ("score data.csv --target y --proba a", "holdout data.csv spec.yaml"):
        found = report(line)
        assert (list(found["models"]["a"]["metrics"]), found["warnings"]) == (
            ["roc_auc", "average_precision"],
            [],
        )
        assert "confusion" not in found["models"]["a"]
        refused(f"{line} --require 'f1 > 0.5'", "[default-threshold]")
    report("score data.csv --target y --proba a --threshold 0 --require 'f1 > 0.5'")


@pytest.mark.slow
def test_accuracy_is_blocked_only_where_a_constant_would_meet_the_rule():
    classes(2_000, labels=[0] * 9 + [1], signal=6)
    assert next(iter(report(CV)["higher_is_better"])) == "roc_auc"
    assert report(CV)["warnings"] == []
    rules = "--require 'accuracy >= 0.88' --require 'accuracy >= 0.92' --require 'error <= 0.12'"
    assert outcomes(report(f"{CV} {rules}", 1)) == ["blocked", "pass", "blocked"]
    line = "compare data.csv old=DummyClassifier new=GaussianNB --target y --repeats 1 --require"
    assert outcomes(report(f"{line} 'new.accuracy >= old.accuracy - 0.01'", 1)) == ["blocked"]
    report(f"{line} 'new.accuracy >= old.accuracy + 0.01'")


def test_a_tail_without_a_limit_blocks_the_mean_and_not_the_median():
    table(y=RNG(0).pareto(1.2, 500), p=np.ones(500))
    rules = f"--require 'rmse <= 1000' --require 'median_ae <= 1000' {ANY_MODEL}"
    assert outcomes(report(f"score data.csv --target y --pred p {rules}", 1)) == ["blocked", "pass"]


@pytest.mark.slow
@pytest.mark.parametrize(("sizes", "level"), [([20] * 8, "note"), ([100, 100, *[4] * 18], "doubt")])
def test_few_groups_are_a_doubt_where_some_dominate(sizes, level):
    values(sum(sizes), g=np.repeat(range(len(sizes)), sizes))
    assert levels(report("cv data.csv Ridge --target y --group g"))["few-groups"] == level


def test_missing_targets_block_in_all_rows_the_test_file_or_a_named_subgroup():
    frame = classes(400, side=["l"] * 80 + ["r"] * 320)
    frame.to_csv("whole.csv", index=False)
    frame.assign(y=frame["y"].where(frame.index >= 40)).to_csv("data.csv", index=False)
    rules = ("f1", "f1[side=r]", "f1[side=l]")
    line = CV + "".join(f" --require '{rule} >= 0.3'" for rule in rules)
    assert outcomes(report(line, 1)) == ["pass", "pass", "blocked"]
    frame.assign(y=frame["y"].where(frame.index >= 80)).to_csv("data.csv", index=False)
    assert outcomes(report(f"{CV} --require 'f1[side=*] >= 0.3'", 1)) == ["blocked"]
    classes(100, seed=1).assign(y=["yes", "no", None, None] * 25).to_csv("test.csv", index=False)
    found = report("holdout whole.csv GaussianNB --target y --drop side --test-data test.csv")
    assert "50 of the 100 rows" in warning(found, "missing-targets")


def test_a_missing_code_is_a_doubt_in_the_target_and_a_note_in_a_feature():
    frame = values()
    for column, level in (("y", "doubt"), ("b", "note")):
        frame.assign(**{column: frame[column].where(frame.index > 3, -999)}).to_csv(
            "data.csv", index=False
        )
        assert levels(report("cv data.csv Ridge --target y"))["possible-missing"] == level


@pytest.mark.parametrize("flags", ["--value ok", "--target truth --pred ok"])
@pytest.mark.parametrize("loses_failures", [True, False])
def test_tries_that_depend_on_the_mark_are_a_doubt(flags, loses_failures):
    rng = RNG(0)
    frame = pd.DataFrame(
        {"id": np.repeat(range(100), 4), "ok": rng.integers(0, 2, 400), "truth": 1}
    )
    is_lost = (frame.index % 4 > 0) & (
        (frame["ok"] == 0) if loses_failures else rng.random(400) < 0.4
    )
    frame[~is_lost].to_csv("data.csv", index=False)
    assert (
        bool(warning(report(f"score data.csv --id id {flags}"), "unequal-tries")) == loses_failures
    )


def test_copies_are_counted_among_the_tested_rows():
    frame = classes(3_000)
    line = "holdout data.csv GaussianNB --target y --test-data test.csv --require 'f1 > 0.3'"
    frame.head(40).to_csv("test.csv", index=False)
    assert "100% of the test rows have a copy" in report(line, 1)["gates"][0]["reason"]
    pd.concat([classes(40, seed=1, name="test.csv")] * 5).to_csv("test.csv", index=False)
    assert "80% of the test rows repeat" in report(line, 1)["gates"][0]["reason"]


def test_the_replicates_of_a_designed_experiment_are_no_copies():
    a, b, c = (np.tile(grid.ravel(), 3) for grid in np.mgrid[:3, :3, :3])
    table(a=a, b=b, c=c, d=(a + b) % 3, e=(a + c) % 3, y=a + b + c + (RNG(0).random(81) < 0.1))
    assert not warning(report("cv data.csv DecisionTreeRegressor --target y"), "duplicate-rows")


def test_a_column_that_the_pipeline_drops_is_no_leak():
    leaky(refund="paid")
    write(
        "team.py",
        """
        from sklearn.compose import make_column_transformer
        from sklearn.naive_bayes import GaussianNB
        from sklearn.pipeline import make_pipeline

        model = make_pipeline(make_column_transformer(("passthrough", ["a"])), GaussianNB())
        """,
    )
    assert report("cv data.csv team:model --target y --repeats 1")["warnings"] == []


def test_a_leak_of_a_rare_class_is_found_in_a_long_table():
    y = np.arange(30_000) % 1_000 == 0
    table(a=RNG(0).normal(size=30_000), refund=y * 5, y=y)
    assert "'refund'" in warning(report(f"{CV} --dry-run"), "leakage")


def test_auto_repeats_stop_at_once_for_a_rule_that_is_blocked_already():
    frame = classes(200)
    pd.concat([frame, frame]).to_csv("data.csv", index=False)
    line = (
        "cv data.csv GaussianNB --target y --repeats auto --gate-on estimate --require 'f1 > 0.75'"
    )
    assert report(line, 1)["plan"]["splits"] == 5
    assert (
        json.loads(run(f"{line} --ignore duplicate-rows --format json").out)["plan"]["splits"] == 25
    )


def test_auto_repeats_do_not_stop_at_a_pass_that_a_doubt_about_the_scores_blocks():
    values(300, c=RNG(1).pareto(1, 300)).eval("y = y + c").drop(columns="c").to_csv(
        "data.csv", index=False
    )
    found = report("cv data.csv Ridge --target y --repeats auto --require 'rmse < 1000'", 1)
    assert (outcomes(found), found["plan"]["splits"]) == (["blocked"], 25)


def test_a_large_lead_over_a_constant_needs_no_warning_however_few_the_periods():
    firm, year = np.repeat(np.arange(4), 12), np.tile(np.arange(12), 4)
    size = np.array([10, 20, 300, 3_000])[firm] * RNG(0).uniform(0.8, 1.2, 48)
    table(firm=firm, year=year, size=size, y=size * RNG(1).uniform(0.9, 1.1, 48))
    found = report("compare data.csv Ridge Lasso --target y --time year --group firm --metric mae")
    assert not warning(found, "no-better-than-constant")


def test_categories_that_are_not_one_hot_encoded_count_as_one_column():
    classes(kind=[f"k{row % 60}" for row in range(120)])
    model = {"estimator": "GaussianNB", "preprocess": "none", "steps": ["OrdinalEncoder"]}
    spec(models={"m": model}, features=["kind"])
    assert not warning(report("cv data.csv spec.yaml --dry-run"), "many-features")


def test_the_brief_format_names_strict_only_where_no_gate_has_failed():
    classes(day=pd.date_range("2020-01-01", periods=120))
    line = "cv data.csv GaussianNB --target y --strict --format brief --require 'roc_auc >= {}'"
    assert "--strict" in run(line.format(0.6)).out
    assert len(run(line.format(0.99)).out.splitlines()) == 1
