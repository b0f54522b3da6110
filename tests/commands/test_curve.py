"""`curve`: the same test rows at every size, and training rows that respect groups and time."""

from itertools import pairwise

import numpy as np
import pytest
from harness import (
    classes,
    limits,
    metric,
    refused,
    report,
    run,
    spec,
    spied,
    spy_spec,
    table,
    values,
    warning,
)
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit, learning_curve


def points(found):
    return next(iter(found["models"].values()))["curve"]


@pytest.mark.slow
def test_the_full_size_is_cv():
    classes()
    line = "data.csv LogisticRegression --target y"
    curve, plain = report(f"curve {line}"), report(f"cv {line} --train-score --repeats 5")
    assert [point["rows"] for point in points(curve)] == [10, 24, 48, 72, 96]
    for name, score in plain["models"]["LogisticRegression"]["metrics"].items():
        assert points(curve)[-1]["train"][name]["estimate"] == pytest.approx(score.pop("train"))
        assert points(curve)[-1]["metrics"][name] == metric(curve, name) == score
    assert curve["plan"]["digest"] == plain["plan"]["digest"]


def test_in_time_it_equals_scikit_learns_curve_on_the_latest_rows():
    frame = values(120, t=range(120))
    found = report("curve data.csv LinearRegression --target y --time t --sizes 8,20 --metric r2")
    # learning_curve takes the first rows of each training part, so they are handed over reversed.
    folds = [(train[::-1], test) for train, test in TimeSeriesSplit(5).split(frame)]
    _, trained, held_out = learning_curve(
        LinearRegression(), frame[["a", "b"]], frame.y, train_sizes=[8, 20], cv=folds
    )
    for point, on_train, on_test in zip(points(found), trained, held_out, strict=True):
        assert point["metrics"]["r2"]["scores"] == pytest.approx(on_test, rel=1e-9)
        assert point["train"]["r2"]["scores"] == pytest.approx(on_train, rel=1e-9)


def test_sizes_are_nested_and_keep_groups_whole():
    values(120, serial=range(120), g=np.arange(120) // 4)
    spy_spec(group="g")
    report("curve data.csv spec.yaml --sizes 0.25,48,1 --repeats 1 -j 1")
    by_test = {}
    for train, test in spied():
        by_test.setdefault(tuple(test), []).append(set(train))
        assert set(np.bincount(train // 4)) <= {0, 4}
        assert not set(train // 4) & set(test // 4)
    assert len(by_test) == 5
    for parts in by_test.values():
        assert sorted(map(len, parts)) == [24, 48, 96]
        assert all(small < large for small, large in pairwise(sorted(parts, key=len)))


@pytest.mark.slow
def test_a_small_size_still_has_the_rare_class():
    classes(200, labels=[0] * 19 + [1])
    found = report("curve data.csv LogisticRegression --target y --sizes 6,1 --metric roc_auc")
    assert points(found)[0]["rows"] == 6
    assert points(found)[0]["metrics"]["roc_auc"]["estimate"] > 0.5


def test_the_training_interval_follows_the_documented_formula():
    values(100)
    point = points(report("curve data.csv Ridge --target y --sizes 20,1 --metric mae"))[0]
    scores = np.array(point["train"]["mae"]["scores"])
    reach = stats.t.ppf(0.975, 24) * np.sqrt(scores.var(ddof=1) * (1 / 25 + 20 / 80))
    expected = scores.mean() * np.exp(np.array([-reach, reach]) / scores.mean())
    assert limits(point["train"]["mae"]) == pytest.approx(expected)


@pytest.mark.slow
def test_it_says_whether_more_data_would_help():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 60, 500)
    table(x=x, y=np.sin(x) + rng.normal(0, 0.05, 500))
    spec(models={"near": "KNeighborsRegressor", "line": "Ridge", "flat": "DummyRegressor"})
    found = report("curve data.csv spec.yaml")
    near, line = (found["models"][name]["gain"] for name in ("near", "line"))
    assert (near["helps"], near["from_rows"], near["to_rows"], line["helps"]) == (
        True,
        200,
        400,
        None,
    )
    curve = {point["rows"]: point["metrics"]["rmse"]["estimate"] for point in points(found)}
    assert near["difference"]["estimate"] == pytest.approx(curve[400] - curve[200])
    assert "would probably help near" in found["answer"]
    assert "does not show that more data would help line" in found["answer"]
    assert "flat" not in found["answer"]
    assert "curve_train,near,rmse" in run("curve data.csv spec.yaml --format csv").out


def test_a_search_is_tuned_inside_each_size():
    values(100, serial=range(100))
    spy_spec(searched=True)
    report("curve data.csv spec.yaml --sizes 20,40 --repeats 1 -j 1")
    assert {(len(train), len(test)) for train, test in spied()} == {
        (16, 4), (20, 20), (32, 8), (40, 20),
    }  # fmt: skip


def test_what_cannot_be_done_is_said():
    values(100)
    line = "curve data.csv KNeighborsRegressor --target y --sizes"
    refused(f"{line} 20,500", "only 80")
    refused(f"{line} 0.5,40", "two or more")
    refused(f"{line} 0,1", "--sizes cannot be")
    refused(f"{line} 20,40 --predictions p.csv", "End --sizes with 1")
    refused(f"{line} 3,1", "about 3 training rows", code=4)


@pytest.mark.slow
def test_a_default_size_that_a_model_cannot_take_is_left_out_in_words():
    classes(150)
    spec(models={"m": {"estimator": "KNeighborsClassifier", "params": {"n_neighbors": 15}}})
    found = report("curve data.csv spec.yaml --repeats 1")
    assert [point["rows"] for point in points(found)] == [30, 60, 90, 120]
    assert "Sizes of up to 12 rows are left out" in found["answer"]
    refused("curve data.csv spec.yaml --sizes 10,1.0", "about 10 training rows", code=4)


def test_a_candidate_that_fails_only_at_a_small_size_is_named():
    classes()
    spec(models={"m": {"estimator": "KNeighborsClassifier", "search": {"n_neighbors": [1, 15]}}})
    found = report("curve data.csv spec.yaml --repeats 1 --sizes 10,96")
    assert "n_neighbors=15" in warning(found, "candidate-failed")


def test_sizes_that_cannot_answer_the_question():
    values()
    refused("curve data.csv Ridge --target y --sizes 10,20 --require 'mae < 9'", "End --sizes")
    assert "too close" in report("curve data.csv Ridge --target y --sizes 0.98,1")["answer"]
