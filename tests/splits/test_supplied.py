"""`resample split` writes the splits of a run, and --splits takes those made elsewhere."""

import io

import numpy as np
import pandas as pd
import pytest
from harness import classes, limits, metric, refused, report, run, spied, spy_spec, table, values
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, cross_val_score

import resample_cli

ROWS = np.arange(80)
LINE = "data.csv LinearRegression --target y --feature a --metric mae"


def save(pairs, name="splits.csv"):
    lines = [
        (number, row, part)
        for number, sides in enumerate(pairs)
        for part, rows in zip(("train", "test"), sides, strict=True)
        for row in rows
    ]
    pd.DataFrame(lines, columns=["split", "row", "part"]).to_csv(name, index=False)


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("cv", "--repeats 5"),
        ("cv", "--folds 4 --repeats 2 --seed 3 --group site"),
        ("cv", "--time day --folds 3 --gap 2"),
        ("cv", "--where site!=3 --repeats 1"),
        ("holdout", "--test-size 0.3"),
    ],
)
def test_split_writes_the_very_splits_of_a_run(command, flags):
    frame = values(serial=ROWS, site=ROWS % 10, day=ROWS // 2)
    frame.assign(y=frame["y"].mask(ROWS == 5)).to_csv("data.csv", index=False)
    spy_spec()
    report(f"{command} data.csv spec.yaml {flags} --jobs 1")
    written = pd.read_csv(io.StringIO(run(f"split data.csv --target y {flags}").out))
    assert list(written) == ["split", "repeat", "row", "part"]
    pairs = [
        [lines["row"][lines["part"] == part].tolist() for part in ("train", "test")]
        for _, lines in written.groupby("split")
    ]
    assert pairs == [[train.tolist(), test.tolist()] for train, test in spied()]


def test_another_tool_trains_on_the_file_and_score_takes_its_predictions_back():
    frame = classes()
    run("split data.csv --target y --repeats 2 -o splits.csv")
    parts = []
    for _, lines in pd.read_csv("splits.csv").groupby("split"):
        test = lines[lines["part"] == "test"]
        parts.append(
            test.assign(y=frame["y"][test["row"]].to_numpy(), p=frame["a"][test["row"]].to_numpy())
        )
    pd.concat(parts).drop(columns="part").to_csv("predictions.csv", index=False)
    found = report(
        "score predictions.csv --target y --proba p --fold-column split --id row --metric roc_auc"
    )
    table(a=frame["a"], y=frame["y"])
    own = resample_cli.cv(
        "data.csv", {"models": {"m": {"column": "a", "proba": True}}}, target="y", repeats=2,
        metrics="roc_auc",
    )  # fmt: skip
    assert metric(found, "roc_auc")["scores"] == own.models["m"].metrics["roc_auc"].scores


@pytest.mark.parametrize(
    "splitter", [KFold(4), ShuffleSplit(6, train_size=0.5, test_size=0.2, random_state=0)], ids=str
)
def test_a_file_and_a_splitter_score_as_scikit_learn_does(splitter):
    frame = values()
    expected = -cross_val_score(
        LinearRegression(), frame[["a"]], frame["y"], cv=splitter, scoring="neg_mean_absolute_error"
    )
    save(splitter.split(frame))
    for command in ("cv", "holdout", "explain"):
        found = report(f"{command} {LINE} --splits splits.csv")
        assert metric(found, "mae")["scores"] == pytest.approx(expected)
    found = resample_cli.cv(
        frame, LinearRegression(), target="y", features="a", metrics="mae", splits=splitter
    )
    assert next(iter(found.models.values())).metrics["mae"].scores == pytest.approx(expected)


def test_pairs_of_positions_are_a_splitter():
    frame, splitter = values(), KFold(4)
    first, second = (
        resample_cli.cv(frame, LinearRegression(), target="y", splits=splits).plan.digest
        for splits in (splitter, splitter.split(frame))
    )
    assert first == second


def test_splits_of_a_shorter_table_block_the_gate():
    values()
    save(KFold(4).split(ROWS[:60]))
    found = report(f"cv {LINE} --splits splits.csv --require 'mae <= 1.5'", code=1)
    assert found["gates"][0]["blocked_by"] == ["unused-rows"]
    assert "leave 20 rows unused" in found["plan"]["description"]


def test_a_splitter_gets_the_groups():
    frame = values(site=ROWS % 8)
    found = resample_cli.cv(
        frame, LinearRegression(), target="y", group="site", splits=GroupKFold(4)
    )
    assert found.plan.splits == 4


def test_folds_in_a_file_get_the_interval_of_a_fold_column():
    values(fold=ROWS % 5)
    save((ROWS[fold != ROWS % 5], ROWS[fold == ROWS % 5]) for fold in range(5))
    by_file, by_column = (
        limits(metric(report(f"cv {LINE} {flag}"), "mae"))
        for flag in ("--splits splits.csv", "--fold-column fold")
    )
    assert by_file == pytest.approx(by_column)


def test_splits_that_share_their_test_rows_bring_no_narrower_interval():
    values()
    test = ROWS[60:]
    save([(ROWS[:60], test)], "one.csv")
    save((np.delete(ROWS[:60], row), test) for row in range(30))
    one, many = (
        np.ptp(limits(metric(report(f"cv {LINE} --splits {name}"), "mae")))
        for name in ("one.csv", "splits.csv")
    )
    assert many > 0.9 * one


@pytest.mark.parametrize(
    ("pairs", "flags", "words"),
    [
        ([(ROWS[:41], ROWS[40:])], "", "row 40 on both sides"),
        ([(ROWS[:40] + 1, ROWS[40:] + 1)], "", "no row 80"),
        ([(ROWS[:40], [-1])], "", "no row -1"),
        ([(ROWS[:40], [])], "", "no test row"),
        ([(ROWS[:40], [50, 50])], "", "tests a row twice"),
        ([(ROWS[:40], ROWS[40:])] * 2, "", "are the same"),
        ([(ROWS[:40], ROWS[40:])], "--group site", "on both sides"),
        ([(ROWS[40:], ROWS[:40])], "--time day", "no earlier"),
        ([(ROWS[:40], ROWS[40:])], "--folds 3", "--splits gives the splits"),
    ],
)
def test_splits_that_would_mislead_are_refused(pairs, flags, words):
    values(site=ROWS % 10, day=ROWS)
    save(pairs)
    refused(f"cv {LINE} --splits splits.csv {flags}", words)


@pytest.mark.parametrize(("gap", "code"), [(5, 0), (0, 1)])
def test_purged_splits_may_train_on_later_rows(gap, code):
    rows, rng = np.arange(400), np.random.default_rng(0)
    a, slow = rng.normal(size=400), np.convolve(rng.normal(size=409), np.ones(10), "valid")
    table(date=pd.date_range("2020-01-01", periods=400), a=a, y=a + slow / 2)
    blocks = np.array_split(rows, 5)
    save((rows[(rows < test[0] - gap) | (rows > test[-1] + gap)], test) for test in blocks)
    found = report(
        f"cv {LINE} --splits splits.csv --require 'mae <= 5' --ignore no-better-than-constant", code
    )
    assert found["gates"][0].get("blocked_by", []) == ["possible-time"] * code


def test_forward_splits_keep_their_time_and_a_permutation_test_keeps_the_splits():
    values(day=ROWS)
    save((ROWS[:end], ROWS[end : end + 10]) for end in (50, 60, 70))
    by_file, by_flags = (
        metric(report(f"cv {LINE} --time day {flags}"), "mae")
        for flags in ("--splits splits.csv", "--folds 3 --horizon 10")
    )
    assert limits(by_file) == pytest.approx(limits(by_flags))
    found = report(f"cv {LINE} --splits splits.csv --permutations 19 --ignore misleading-test")
    assert found["models"]["LinearRegression"]["permutation"]["p"] == 0.05


def test_rows_that_only_train_are_counted():
    values(90)
    lines = [(s, row, "test" if row // 30 == s else "train") for s in (0, 1) for row in range(90)]
    pd.DataFrame(lines, columns=["split", "row", "part"]).to_csv("two.csv", index=False)
    found = report("cv data.csv Ridge --target y --splits two.csv")
    assert found["plan"]["description"].endswith("with 30 rows in no test set")


def test_pairs_count_the_rows_without_a_target_too():
    frame = classes(120)
    frame.loc[:9, "y"] = None
    pairs = [(np.arange(80), np.arange(80, 110))]
    found = resample_cli.holdout(frame, "GaussianNB", target="y", splits=pairs)
    assert found.predictions["row"].tolist() == list(range(80, 110))
