"""The predictions file and the JSON result as stored formats."""

import json
import shutil
from pathlib import Path

import joblib
import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml
from harness import (
    ANY_MODEL,
    ROOT,
    classes,
    metric,
    refused,
    report,
    spec,
    table,
    values,
    without_timing,
    write,
)

from resample_cli.report import ReportData
from scripts import generate

STORED = ROOT / "tests/stored"
COMPARE = "compare data.csv old=main.csv.gz new=new.yaml"


def findings(found):
    """Only a model that is fitted here has a recipe."""
    models = {name: model | {"recipe": None} for name, model in found["models"].items()}
    return {key: found.get(key) for key in ("comparisons", "verdict", "gates", "plan")} | models


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "old", "new", "flags"),
    [
        (classes, "LogisticRegression", "GaussianNB", "--metric roc_auc --metric log_loss --by g"),
        (classes, "SVC", "LinearSVC", "--metric roc_auc --group g"),
        (classes, "SVC", "SVC", "--test-size 0.3 --require 'new.f1 >= old.f1 - 0.9'"),
        (values, "Ridge", "KNeighborsRegressor", "--time g --gap 1 --window 5"),
        (values, "Ridge", "Lasso", "--test-data test.csv"),
    ],
)
def test_a_saved_baseline_gives_exactly_what_refitting_gives(make, old, new, flags):
    make(40, 1, name="test.csv", g=np.arange(40), extra=np.arange(40) % 3)
    frame = make(120, g=np.arange(120) // 6)
    write(
        "gone.py",
        f"from sklearn.utils import all_estimators\nOld = dict(all_estimators())['{old}']",
    )
    spec("old.yaml", features=["a", "b"], models={"old": "gone.Old"})
    spec("new.yaml", features=["a", "b", "extra"], models={"new": new})
    frame.assign(extra=np.arange(120) % 3).to_csv("data.csv", index=False)
    refitted = report(f"compare data.csv old.yaml new.yaml {flags}")
    frame.to_csv("before.csv", index=False)
    command = "holdout" if "--test" in flags else "cv"
    report(
        f"{command} before.csv old.yaml {flags.partition('--require')[0]} --predictions main.csv.gz"
    )
    Path("gone.py").unlink()
    saved = report(f"{COMPARE} {flags}")
    assert findings(saved) == findings(refitted)
    assert list(saved["timing"]["models"]) == ["new"]


def test_scores_are_saved_where_saturated_probabilities_would_rank_otherwise():
    classes()
    write("sharp.py", SHARP)
    fitted = report("holdout data.csv sharp.Sharp --target y --test-size 0.8 --predictions p.csv")
    assert "score" in pd.read_csv("p.csv")
    assert metric(report("score p.csv"), "roc_auc") == metric(fitted, "roc_auc")


SHARP = """
    from sklearn.linear_model import LogisticRegression

    class Sharp(LogisticRegression):
        def decision_function(self, X):
            return 1000 * super().decision_function(X)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "flags", "phrase"),
    [
        (lambda frame: frame, "--seed 1", "splits are not"),
        (lambda frame: frame, "--folds 3", "25 splits"),
        (lambda frame: frame.iloc[:-1], "", "row 79"),
        (lambda frame: pd.concat([frame, frame.iloc[:1]]), "", "rows are not"),
        (lambda frame: frame.iloc[::-1], "", "reordered"),
        (lambda frame: frame.assign(y=frame.y.mask(frame.index == 7, 1)), "", "row 7 was"),
        (lambda frame: frame.assign(b=frame.b + 1), "", "'b' have changed"),
        (lambda frame: frame, "--final-test 10", "cannot be fitted again"),
    ],
)
def test_a_baseline_of_other_rows_targets_or_splits_is_refused(change, flags, phrase):
    frame = values()
    frame.to_csv("data.csv", index=False)
    spec("new.yaml", models={"m": "Ridge"})
    report("cv data.csv new.yaml --predictions main.csv.gz")
    change(frame).to_csv("data.csv", index=False)
    refused(f"{COMPARE} {flags}", phrase, "two specs")


def test_a_baseline_that_was_trained_otherwise_is_refused():
    frame = values(t=range(80))
    spec("new.yaml", time="t", models={"m": "Ridge"})
    report("holdout data.csv new.yaml --gap 2 --predictions main.csv.gz")
    refused(f"{COMPARE} --test-size 0.25", "gap=2")
    text = Path("data.csv").read_text().splitlines()
    Path("data.csv").write_text("\n".join([text[0], f"{text[1].rpartition(',')[0]},99", *text[2:]]))
    refused(f"{COMPARE} --test-size 0.25 --gap 2", "training rows were edited")
    frame.to_csv("data.csv", index=False)
    spec("new.yaml", models={"m": {"estimator": "Ridge", "search": {"alpha": [1, 2]}}})
    report("cv data.csv new.yaml --predictions main.csv.gz")
    refused(COMPARE, "resample nested")


def test_the_file_has_a_line_per_model_split_and_row_of_the_data_file():
    table(x=range(13), y=["=a", None, *["-b", "=a"] * 5, "-b"])
    spec(positive="-b", models={"@m": "GaussianNB", "base": "DummyClassifier"})
    found = report("cv data.csv spec.yaml --folds 3 --repeats 2 --predictions p.csv")
    lines = pd.read_csv("p.csv")
    assert list(lines) == ["model", "split", "row", "truth", "prediction", "p_-b", "p_=a", "about"]
    assert (len(lines), set(lines.split), set(lines.row)) == (
        48,
        set(range(6)),
        set(range(13)) - {1},
    )
    assert (set(lines.model), set(lines.truth)) == ({"'@m", "base"}, {"'=a", "'-b"})
    again = report(
        f"compare data.csv p.csv {ANY_MODEL} --target y --positive=-b --folds 3 --repeats 2"
        " --require 'f1 >= 0'"
        " --ignore vacuous-rule"
    )
    assert all(findings(again)[name] == findings(found)[name] for name in found["models"])
    assert [gate["model"] for gate in again["gates"]] == ["@m"]


def test_score_keeps_the_positive_class_and_the_groups_of_a_saved_file():
    classes(labels=("churn", "stay", "stay"), g=np.arange(120) // 4)
    fitted = report("holdout data.csv SVC --target y --positive stay --group g --predictions p.csv")
    for flags in ("", "--target truth --pred prediction --by truth"):
        assert metric(report(f"score p.csv {flags}"), "f1") == metric(fitted, "f1")


def test_predictions_stored_in_format_1_still_open():
    for name in ("data.csv", "spec.yaml", "predictions.csv"):
        shutil.copy(STORED / "1" / name, name)
    stored = json.loads((STORED / "1" / "result.json").read_text())
    found = report(
        "compare data.csv predictions.csv --target y --group g "
        "--folds 3 --repeats 2 --metric roc_auc"
    )
    for name in stored["models"]:
        assert metric(found, "roc_auc", name)["scores"] == pytest.approx(
            metric(stored, "roc_auc", name)["scores"]
        )


def keys_of(content, path=()):
    if isinstance(content, dict):
        return {path} | {
            key for name, item in content.items() for key in keys_of(item, (*path, name))
        }
    return keys_of(content[0], path) if isinstance(content, list) and content else {path}


def test_a_result_and_spec_stored_in_format_1_still_open_whole(monkeypatch):
    text = (STORED / "1" / "result.json").read_text()
    assert json.loads(ReportData.model_validate_json(text).to_json()) == json.loads(text)
    monkeypatch.chdir(STORED / "1")
    assert keys_of(json.loads(text)) <= keys_of(report("compare data.csv spec.yaml --by side"))


@pytest.fixture
def second_release():
    """What 0.2.0 wrote for weights, a cost, a column of predictions, subgroups and their rules."""
    shutil.copytree(STORED / "0.2.0", ".", dirs_exist_ok=True)
    return json.loads(Path("result.json").read_text())


@pytest.mark.slow
def test_a_result_and_spec_of_the_second_release_still_open_whole(second_release):
    text = Path("result.json").read_text()
    assert json.loads(ReportData.model_validate_json(text).to_json()) == second_release
    assert keys_of(second_release) <= keys_of(report("compare data.csv spec.yaml --by side"))


def test_predictions_of_the_second_release_still_open(second_release):
    found = report(
        "compare data.csv predictions.csv --target y --weight w "
        "--folds 3 --repeats 2 --metric brier"
    )
    for name in second_release["models"]:
        assert metric(found, "brier", name)["scores"] == pytest.approx(
            metric(second_release, "brier", name)["scores"]
        )


def test_the_reading_step_of_a_saved_model_of_the_second_release_still_reads(second_release):
    row = pd.DataFrame({"mass": ["2.5 kg"], "day": ["1970-01-11"], "side": ["Left"]})
    assert joblib.load("reading.joblib").transform(row).iloc[0].tolist() == [2.5, 10, "left"]


@pytest.mark.slow
def test_the_files_of_the_third_release_still_open_whole():
    """What 0.3.0 wrote for a run that stopped early, an accepted doubt, a margin and its splits."""
    shutil.copytree(STORED / "0.3.0", ".", dirs_exist_ok=True)
    for name in ("result.json", "margin.json"):
        text = Path(name).read_text()
        assert json.loads(ReportData.model_validate_json(text).to_json()) == json.loads(text)
    stored = json.loads(Path("result.json").read_text())
    assert keys_of(stored) - {("commit",)} <= keys_of(report("compare data.csv spec.yaml"))
    assert len(report("history result.json margin.json")["history"]) == 2
    expected = metric(stored, "mae", "line")["scores"]
    saved = "compare data.csv predictions.csv --target y --metric mae --repeats 5"
    for line in (saved, "cv data.csv spec.yaml --splits splits.csv"):
        scores = metric(report(line), "mae", "line")["scores"]
        assert scores[: len(expected)] == pytest.approx(expected)


def published(name):
    return json.loads((ROOT / "docs" / name).read_text())


def test_the_published_schemas_are_current_and_name_their_dialect():
    for name, schema in generate.schemas().items():
        assert published(f"{name}.schema.json") == schema, "run: make generated"
        assert jsonschema.validators.validator_for(schema, None) is not None


@pytest.mark.slow
def test_results_and_specs_satisfy_their_schemas():
    values()
    spec(models={"a": "Ridge", "b": {"estimator": "Ridge", "search": {"alpha": [1, 2]}}})
    lines = [
        "cv",
        "nested --final-test 9",
        "compare",
        "bootstrap --statistic coef --draws 5",
        "holdout --dry-run",
    ]
    for found in [
        *(report(f"{line} data.csv spec.yaml") for line in lines),
        report("size --sd 1 --half-width 0.1"),
    ]:
        jsonschema.validate(found, published("result.schema.json"))
    for path in (ROOT / "configs").glob("*.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), published("spec.schema.json"))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(
            {"models": {"m": {"estimater": "Ridge"}}}, published("spec.schema.json")
        )


@pytest.mark.slow
def test_the_same_command_gives_the_same_bytes(folder):
    classes()
    line = "compare data.csv SVC ExtraTreeClassifier --target y --predictions"
    assert without_timing(report(f"{line} a.csv.gz")) == without_timing(report(f"{line} b.csv.gz"))
    assert (folder / "a.csv.gz").read_bytes() == (folder / "b.csv.gz").read_bytes()


def two_holdouts(flags=""):
    classes(400, w=np.arange(400) % 3 + 1)
    line = "holdout data.csv {} --target y --positive yes --drop w --predictions {}"
    report(line.format("GaussianNB", "main.csv"))
    report(line.format("LogisticRegression", "branch.csv").replace("--drop w", flags or "--drop w"))


def test_two_saved_test_sets_are_scored_side_by_side():
    two_holdouts()
    rule = "--metric roc_auc --require 'new.roc_auc >= old.roc_auc - 0.05'"
    found = report(f"score old=main.csv new=branch.csv {rule}")
    models = "old=GaussianNB new=LogisticRegression --target y --positive yes --drop w"
    fitted = report(f"compare data.csv {models} --test-size 0.25 {rule}")
    for name in ("old", "new"):
        saved, direct = (metric(one, "roc_auc", name) for one in (found, fitted))
        assert saved["estimate"] == pytest.approx(direct["estimate"])
    assert found["gates"][0]["reason"] == fitted["gates"][0]["reason"]
    same = report(f"score old=main.csv new=main.csv {rule}", 1)
    assert same["gates"][0]["blocked_by"] == ["shared-code"]


@pytest.mark.parametrize("flags", ["--drop w --seed 3", "--weight w"])
def test_saved_test_sets_that_differ_are_not_compared(flags):
    two_holdouts(flags)
    refused("score old=main.csv new=branch.csv", "not scored on the same rows")


def test_a_saved_test_set_that_was_sorted_is_matched_by_its_rows():
    two_holdouts()
    line = "score old=main.csv new=branch.csv"
    before = report(line)
    pd.read_csv("branch.csv", dtype=str).sort_values("p_yes").to_csv("branch.csv", index=False)
    assert report(line)["comparisons"] == before["comparisons"]


def test_a_saved_test_set_says_how_to_use_it():
    two_holdouts()
    refused("compare data.csv main.csv branch.csv --target y", "one test set", "--test-size")
    refused("score old=main.csv new=branch.csv --by truth", "--target truth")
    refused("score old=main.csv new=branch.csv --by w", "does not hold 'w'", "resample compare")


def test_the_predictions_of_a_report_are_scored_without_flags():
    import resample_cli

    frame = classes(400)
    first = resample_cli.holdout(frame, "GaussianNB", target="y", positive="no", metrics=["f1"])
    again = resample_cli.score(first.predictions, metrics=["f1"])
    assert again.models["GaussianNB"].metrics["f1"] == first.models["GaussianNB"].metrics["f1"]


def test_a_changed_column_is_seen_under_another_case():
    # An older pandas changes the last digits of a long float each time that it reads one.
    frame = classes().round(4)
    frame.to_csv("data.csv", index=False)
    report("cv data.csv GaussianNB --target y --repeats 1 --predictions old.csv")
    line = "compare data.csv old=old.csv new=GaussianNB --target y --repeats 1"
    frame.rename(columns={"a": "A"}).to_csv("data.csv", index=False)
    report(line)
    frame.assign(a=frame.a[::-1].to_numpy()).rename(columns={"a": "A"}).to_csv(
        "data.csv", index=False
    )
    refused(line, "'a' have changed")


def test_columns_that_differ_only_in_case_keep_their_baseline():
    classes().rename(columns={"b": "A"}).to_csv("data.csv", index=False)
    report("cv data.csv GaussianNB --target y --repeats 1 --predictions old.csv")
    report("compare data.csv old=old.csv new=GaussianNB --target y --repeats 1")
