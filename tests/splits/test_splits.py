"""No command lets a group, the future or the final test reach the training rows."""

import numpy as np
import pandas as pd
import pytest
from harness import classes, metric, refused, report, spied, spy_spec, table, values, warning

SERIAL = np.arange(80)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "holdout",
        "holdout --repeats 3 --validation-size 0.3",
        "cv --final-test 0.2",
        "cv --folds loo",
        "nested --repeats 1 --inner-folds 3",
        "bootstrap --draws 5 --inner-folds 2",
    ],
)
def test_no_group_is_on_both_sides_of_any_split(command):
    values(serial=SERIAL, g=SERIAL % 16)
    spy_spec(searched=True, group="g")
    report(f"{command} data.csv spec.yaml")
    # The fits on all rows, for the setting to ship and the apparent score, have no test side.
    splits = [(train, test) for train, test in spied() if len(train) < 80 or len(set(train)) < 80]
    assert len(splits) >= 9
    assert not any(set(train % 16) & set(test % 16) for train, test in splits)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["holdout", "holdout --validation-size 0.2", "nested --folds 3", "cv --final-test 8"]
)
def test_no_split_trains_on_the_future(command):
    order = np.random.default_rng(0).permutation(SERIAL)
    values(serial=order, t=order // 2)
    spy_spec(searched=True, time="t", plan={"gap": 1, "inner_folds": 2})
    report(f"{command} data.csv spec.yaml")
    splits = [(train // 2, test // 2) for train, test in spied() if len(train) < 80]
    assert len(splits) >= 3
    assert all(train.max() + 1 < test.min() for train, test in splits)


def test_holdout_in_time_tests_the_latest_whole_dates():
    values(serial=SERIAL, t=SERIAL // 8)
    spy_spec(time="t")
    report("holdout data.csv spec.yaml --test-size 20")
    ((train, test),) = spied()
    assert (train.tolist(), test.tolist()) == (list(range(56)), list(range(56, 80)))


@pytest.mark.slow
@pytest.mark.parametrize("command", ["cv", "nested"])
def test_the_final_test_rows_are_touched_once_and_last(command):
    values(serial=SERIAL)
    spy_spec(searched=True)
    found = report(f"{command} data.csv spec.yaml --repeats 1 --final-test 20")
    *earlier, (train, final) = spied()
    assert (len(train), len(final), found["final_test"]["rows"]) == (60, 20, 20)
    assert not any(set(final) & set(np.concatenate(split)) for split in earlier)
    assert found["final_test"]["selected"] == {"level": 0}
    assert found["final_test"]["metrics"]["mae"]["low"] > 0


def test_holdout_with_a_search_touches_the_test_rows_once():
    values(serial=SERIAL)
    spy_spec(searched=True)
    found = report("holdout data.csv spec.yaml --validation-size 0.25")
    assert [(len(train), len(test)) for train, test in spied()] == [(45, 15), (45, 15), (60, 20)]
    assert not set(spied()[0][1]) & set(spied()[-1][1])
    assert found["models"]["spy"]["selected"] == {"level": 0}


@pytest.mark.parametrize(
    ("flags", "splits"),
    [
        ("cv", 25),
        ("cv --folds 10", 30),
        ("cv --folds 2", 26),
        ("nested", 10),
        ("cv --folds loo", 80),
        ("cv --time b", 5),
    ],
)
def test_default_numbers_of_splits(flags, splits):
    values()
    assert report(f"{flags} data.csv Ridge --target y --dry-run")["plan"]["splits"] == splits


def test_a_file_sorted_by_class_is_shuffled():
    classes(labels="abc", signal=9).sort_values("y").to_csv("data.csv", index=False)
    found = report("cv data.csv SVC --target y --folds 3 --no-stratify")
    assert metric(found, "accuracy")["estimate"] > 0.7


def test_an_unseen_category_and_a_column_empty_in_training_give_finite_scores():
    table(
        x=range(10),
        kind=list("aaaaabbbbc"),
        rare=[np.nan] * 9 + [1],
        y=[3, 1, 4, 1, 5, 9, 2, 6, 5, 3],
    )
    found = report("cv data.csv Ridge --target y --feature x --feature kind --feature rare")
    assert None not in metric(found, "mae")["scores"]


def test_auc_names_the_class_that_some_folds_lack():
    table(x=range(10), y=[1, 0, 0, 0, 0, 0, 0, 1, 0, 0])
    found = report("cv data.csv LogisticRegression --target y --repeats 1")
    assert metric(found, "roc_auc")["estimate"] is None
    for phrase in ("'1'", "3 folds (2, 3 and 4)", "fewer folds"):
        assert phrase in warning(found, "undefined-metric")


def test_probabilities_stay_aligned_when_training_lacks_a_class():
    table(x=range(13), y=["b"] * 6 + ["c"] * 6 + ["a"])
    found = report(
        "cv data.csv LogisticRegression --target y --folds 3 --metric log_loss --predictions p.csv"
    )
    lines = pd.read_csv("p.csv")
    assert (lines.p_a[lines.truth == "a"] == 0).all()
    assert (lines.p_b[lines.row == 0] > 0.5).all()
    assert metric(found, "log_loss")["estimate"] > 1
    assert "'a' (1 row) is missing from the training rows" in warning(found, "rare-class")


def test_an_empty_group_fold_is_never_scored():
    table(x=range(10), y=[1, 2, 0, 1, 0, 2, 0, 2, 0, 1], g=[0, 0, 0, 1, 1, 1, 2, 2, 2, 3])
    refused("cv data.csv SVC --target y --group g --folds 4", "empty", "--no-stratify")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("cv --folds 1", "2 or more"),
        ("cv --folds 81", "--folds 80 or fewer"),
        ("cv --group g", "4 groups"),
        ("cv --level 95", "0.95"),
        ("holdout --test-size 80", "nothing to train on"),
        ("holdout --test-size 1.0", "share"),
        ("cv --gap 1", "--time"),
        ("cv --time a --repeats 2", "--repeats does not apply"),
        ("cv --time a --folds loo", "future"),
        ("cv --time g --folds 4", "4 distinct time values"),
        ("cv --fold-column g --folds 3", "--folds does not apply"),
        ("cv --fold-column g --group h", "more than one fold"),
        ("cv --no-stratify", "regression"),
        ("cv --select one-se", "no model has a search"),
        ("holdout --test-data data.csv --test-size 5", "--test-size does not apply"),
        ("holdout --test-data data.csv --group g", "both"),
        ("holdout --test-data data.csv --time g", "later"),
        ("bootstrap --time a", "resample cv"),
    ],
)
def test_a_plan_that_cannot_work_is_refused_with_the_remedy(flags, phrase):
    values(g=SERIAL % 4, h=SERIAL // 8)
    refused(f"{flags} data.csv Ridge --target y", phrase)


def test_the_final_test_refits_within_the_window():
    values(serial=SERIAL, t=SERIAL)
    spy_spec(time="t")
    report("cv data.csv spec.yaml --window 10 --horizon 10 --final-test 10")
    assert [(train[0], len(train), test[0]) for train, test in spied()] == [
        (t - 10, 10, t) for t in range(20, 80, 10)
    ]
