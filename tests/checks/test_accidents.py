"""Mistakes that teams make by accident, each beside its sound twin."""

import shutil

import joblib
import numpy as np
import pytest
from harness import classes, refused, report, run, table
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import resample_cli

NO_WORSE = "--require 'new.mean >= old.mean - 0.2'"


def blocked_by(line):
    return report(line, code=1)["gates"][0]["blocked_by"]


def trained(estimator):
    frame = classes(300, seed=1, name="train.csv")
    joblib.dump(estimator.fit(frame[["a", "b"]], frame["y"]), "m.joblib")


def test_a_stale_copy_of_the_old_model_needs_a_fixed_bound():
    trained(LogisticRegression())
    classes(300)
    shutil.copy("m.joblib", "n.joblib")
    line = "compare data.csv old=m.joblib new=n.joblib --target y"
    line += " --require 'new.roc_auc >= old.roc_auc - 0.01'"
    assert blocked_by(line) == ["shared-code"]
    assert run(f"{line} --require 'new.roc_auc >= 0.7'").code == 0


@pytest.mark.parametrize(
    "estimator", [make_pipeline(StandardScaler(), LogisticRegression()), KNeighborsClassifier()]
)
def test_a_model_that_holds_the_means_of_the_tested_rows_was_fitted_on_them(estimator):
    trained(estimator)
    classes(300)
    refused("holdout train.csv m.joblib --target y", "[seen-rows]")
    assert run("holdout data.csv m.joblib --target y").code == 0


@pytest.mark.parametrize("command", ["holdout data.csv m.joblib", "score data.csv --proba a"])
def test_rows_that_a_column_calls_training_rows_are_no_test(command):
    trained(LogisticRegression())
    classes(400, part=["Train", "test"] * 200)
    line = f"{command} --target y --metric roc_auc --require 'roc_auc >= 0.7'"
    assert blocked_by(line) == ["duplicate-rows"]
    assert run(f"{line} --where 'part!=Train'").code == 0
    assert run("cv data.csv GaussianNB --target y --repeats 1 --strict").code == 0


def test_a_constant_is_tried_on_the_users_own_metric():
    def missed(truth, predictions):
        return (truth != predictions).mean()

    def outcome(signal):
        options = {"metrics": (missed, "lower"), "require": "missed <= 0.7", "repeats": 1}
        return resample_cli.cv(
            classes(300, signal=signal), "GaussianNB", target="y", **options
        ).outcome

    assert (outcome(0), outcome(2)) == ("blocked", "pass")


def test_a_function_that_may_drop_the_weights_is_refused():
    metric = (lambda truth, predictions, **others: 0.5, "lower")
    with pytest.raises(resample_cli.InputError, match="sample_weight"):
        frame = classes(w=1 + np.arange(120) % 3)
        resample_cli.cv(frame, "GaussianNB", target="y", weight="w", metrics=metric)


def test_rules_that_judge_only_the_old_model_are_refused():
    classes()
    line = "compare data.csv old=GaussianNB next=LogisticRegression --target y"
    refused(f"{line} --require 'old.roc_auc >= next.roc_auc - 0.1'", "No rule judges 'next'")


@pytest.mark.parametrize(
    ("name", "code"), [("wer", 2), ("latency_ms", 2), ("is_wrong", 2), ("no_failure", 0)]
)
def test_a_column_that_is_named_like_a_loss_needs_its_direction(name, code):
    table(**{name: np.arange(50) % 2})
    assert run(f"score data.csv --value {name}").code == code


def test_marks_that_are_all_zero_do_not_pass():
    for name in ("old.csv", "new.csv"):
        table(name, id=range(300), right=np.zeros(300, int), note=name)
    line = f"score old.csv new.csv --value right --id id {NO_WORSE}"
    assert blocked_by(line) == ["no-better-than-constant"]


def test_an_unpaired_file_may_not_be_what_is_left_of_the_other():
    frame = table("old.csv", id=range(300), right=np.arange(300) % 4 > 0)
    line = f"score old.csv new.csv --value right --id id --unpaired {NO_WORSE}"
    table("new.csv", **frame[frame["right"]])
    assert blocked_by(line) == ["unequal-selection"]
    table("new.csv", **frame.head(200))
    assert run(line).code == 0


def test_a_flag_does_not_swallow_the_next_when_its_variable_is_empty():
    refused("compare data.csv m.yaml --against --require 'f1 > 0'", "--against has no value")
