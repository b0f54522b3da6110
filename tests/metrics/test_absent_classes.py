"""Scores on rows that lack a class which the model knows."""

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import classes, metric, report, spec, table
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score, log_loss, multilabel_confusion_matrix


def assert_one_against_the_rest(line, truth, said, positive):
    (tn, fp), (fn, _) = multilabel_confusion_matrix(truth, said, labels=[positive])[0]
    expected = {
        "specificity": tn / (tn + fp),
        "fpr": fp / (tn + fp),
        "npv": tn / (tn + fn),
        "cost(fp=1)": fp / len(truth),
    }
    flags = " ".join(f"--metric '{name}'" for name in expected)
    found = report(f"{line} --target y --positive {positive} {flags}")
    assert {name: metric(found, name)["estimate"] for name in expected} == pytest.approx(expected)


def trained_without_the_class(absent, labels):
    """The test rows, which are written to data.csv, and the model of model.joblib."""
    training = classes(300, labels=labels, signal=1)
    model = LogisticRegression().fit(training[["a", "b"]], training.y)
    joblib.dump(model, "model.joblib")
    tested = classes(300, seed=1, labels=labels, signal=1).query("y != @absent")
    tested.to_csv("data.csv", index=False)
    assert absent in model.predict(tested[["a", "b"]])
    return tested, model


@pytest.mark.parametrize("labels", [[0, 1, 2], [0, 1, 2, 3], ["ant", "bee", "cat", "dog"]])
def test_a_trained_models_absent_class_is_no_false_alarm(labels):
    tested, model = trained_without_the_class(labels[1], labels)
    said = model.predict(tested[["a", "b"]])
    assert_one_against_the_rest("holdout data.csv model.joblib", tested.y, said, labels[2])


@pytest.mark.parametrize("labels", [[0, 1, 2, 3], ["ant", "bee", "cat", "dog"]])
def test_a_columns_absent_class_is_no_false_alarm(labels):
    tested, model = trained_without_the_class(labels[1], labels)
    said = model.predict(tested[["a", "b"]])
    table(y=tested.y.to_numpy(), p=said)
    assert_one_against_the_rest("score data.csv --pred p", tested.y, said, labels[2])


def test_a_failed_call_among_several_classes_is_a_false_alarm():
    y = np.repeat(["ant", "bee", "cat"], 10)
    table(y=y, p=np.where(np.arange(30) < 5, "ERROR", y))
    found = report("score data.csv --target y --pred p --positive cat --metric fpr")
    assert metric(found, "fpr")["estimate"] == pytest.approx(5 / 20)


def test_any_third_answer_beside_two_classes_is_a_false_alarm():
    y = np.repeat(["safe", "unsafe"], 10)
    table(y=y, p=np.where(np.arange(20) < 5, "I cannot say", y))
    found = report("score data.csv --target y --pred p --positive unsafe --metric fpr")
    assert metric(found, "fpr")["estimate"] == pytest.approx(5 / 10)


@pytest.mark.parametrize("seed", range(5))
def test_a_weighted_npv_is_undefined_without_a_predicted_negative(seed):
    rng = np.random.default_rng(seed)
    table(y=rng.integers(0, 2, 200), p=np.ones(200, int), w=rng.lognormal(size=200))
    found = report("score data.csv --target y --pred p --weight w --metric npv")
    assert metric(found, "npv")["estimate"] is None


def test_a_weighted_kappa_keeps_the_place_of_an_absent_grade():
    rng, kappa = np.random.default_rng(0), "kappa(weights=quadratic)"
    y = np.append(rng.choice([0, 1, 4], 100), rng.integers(0, 5, 100))
    said = np.where(rng.random(200) < 0.6, y, rng.choice([0, 1, 4], 200))
    expected = cohen_kappa_score(y[:100], said[:100], weights="quadratic", labels=range(5))
    table(y=y, p=said, site=np.repeat(["a", "b"], 100))
    line = "--target y --pred p --task classification"
    found = report(f"score data.csv {line} --require '{kappa}[site=a] >= 0.1'")
    assert found["gates"][0]["measured"]["estimate"] == pytest.approx(expected)
    grades = pd.CategoricalDtype(list("edcba"), ordered=True)
    columns = {
        name: pd.Categorical.from_codes(own[:100], dtype=grades)
        for name, own in (("y", y), ("p", said))
    }
    pd.DataFrame(columns).to_parquet("data.parquet")
    found = report(f"score data.parquet {line} --metric '{kappa}'")
    assert metric(found, kappa)["estimate"] == pytest.approx(expected)


def test_a_specs_label_that_the_file_lacks_is_a_number_like_the_others():
    tested, model = trained_without_the_class(1, [0, 1, 2, 3])
    tested.assign(y=tested.y + 8).to_csv("data.csv", index=False)
    spec(models={"m": {"trained": "model.joblib", "labels": {n: n + 8 for n in range(4)}}})
    kappa = "kappa(weights=linear)"
    found = report(f"holdout data.csv spec.yaml --metric '{kappa}'")
    assert found["data"]["classes"] == ["8", "9", "10", "11"]
    expected = cohen_kappa_score(tested.y, model.predict(tested[["a", "b"]]), weights="linear")
    assert metric(found, kappa)["estimate"] == pytest.approx(expected)


@pytest.mark.parametrize("labels", [[8, 9, 10, 11], ["1.1", "1.10", "1.2", "A"]])
def test_probabilities_may_include_a_class_that_no_row_has(labels):
    tested, model = trained_without_the_class(labels[1], labels)
    chances = model.predict_proba(tested[["a", "b"]])
    table(y=tested.y.to_numpy(), **{f"p_{one}": chances[:, n] for n, one in enumerate(labels)})
    found = report("score data.csv --target y --proba-prefix p_ --metric log_loss")
    assert found["data"]["classes"] == list(map(str, labels))
    expected = log_loss(tested.y, chances, labels=labels)
    assert metric(found, "log_loss")["estimate"] == pytest.approx(expected)


def test_a_refusal_among_several_classes_passes_no_rule_on_false_alarms():
    y = np.tile(["ant", "bee", "cat"], 100)
    table(y=y, p=np.where(np.arange(300) % 7 == 0, "refused", y))
    line = "score data.csv --target y --pred p --positive cat --require 'recall >= 0.7'"
    gates = report(f"{line} --require 'fpr <= 0.05'", code=1)["gates"]
    assert [gate.get("blocked_by") for gate in gates] == [None, ["unknown-labels"]]


@pytest.mark.parametrize("labels", [[2**60, 2**60 + 1, 2**60 + 2], ["1.1", "1.10", "v2"]])
def test_classes_that_are_one_float_stay_apart(labels):
    training, tested = (classes(300, seed=seed, labels=labels) for seed in (0, 1))
    model = LogisticRegression().fit(training[["a", "b"]], training.y)
    joblib.dump(model, "model.joblib")
    found = report("holdout data.csv model.joblib --target y --metric accuracy")
    expected = model.score(tested[["a", "b"]], tested.y)
    assert metric(found, "accuracy")["estimate"] == pytest.approx(expected)
