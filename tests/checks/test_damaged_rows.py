"""A baseline of which only some rows are damaged, so that a worse model looks no worse."""

import numpy as np
import pytest
from harness import report, table, warning

LINE = "score data.csv --target y --pred old --pred new --require 'new.mae <= 1.02 * old.mae'"


@pytest.mark.parametrize(
    ("damage", "evidence"),
    [
        ("filled", "gives exactly 50 in 20% of the rows"),
        ("shuffled", "rows 1,001 to 1,100"),
        ("shifted", "rows 2,701 to 2,800"),
        ("cut off", ""),
        ("none", ""),
    ],
)
def test_a_worse_model_against_a_damaged_baseline(damage, evidence):
    rng = np.random.default_rng(0)
    y = rng.normal(50, 10, 3_000)
    old, new = y + rng.normal(0, [[1], [1.3]], (2, 3_000))
    if damage == "filled":
        old[::5] = 50
    elif damage == "shuffled":
        rng.shuffle(old[1_000:1_300])
    elif damage == "shifted":
        old[2_700:] = np.roll(old[2_700:], 1)
    elif damage == "cut off":
        old = old.clip(42)
    table(y=y, old=old, new=new)
    said = warning(report(LINE, int(damage != "cut off")), "broken-baseline")
    assert evidence in said if evidence else not said


@pytest.mark.parametrize("direction", [1, -1])
def test_a_file_that_is_sorted_by_a_coarse_baseline(direction):
    rng = np.random.default_rng(0)
    y = rng.normal(50, 10, 3_000)
    old, new = y + rng.normal(0, [[6], [3]], (2, 3_000))
    order = np.argsort(direction * (old := old.round(-1).clip(50)), kind="stable")
    table(y=y[order], old=old[order], new=new[order])
    assert not warning(report(LINE), "broken-baseline")


@pytest.mark.parametrize(
    ("bound", "is_blocked"),
    [
        ("'new.mae <= 2'", False),
        ("'new.mae <= 9'", True),
        ("'new.mae[side=*] <= 2'", False),
        ("'new.mae[side=l] <= 2'", True),
        ("'new.mae <= 2' --on-inconclusive pass", False),
        ("'new.mae <= 0.8' --on-inconclusive pass", True),
    ],
)
def test_a_bound_must_hold_in_all_rows_to_make_up_for_identical_sides(bound, is_blocked):
    rng = np.random.default_rng(0)
    y = rng.normal(50, 10, 600)
    table(item=range(600), y=y, p=y + rng.normal(size=600), side=list("lr") * 300)
    line = "score old=data.csv new=data.csv --id item --target y --pred p"
    found = report(
        f"{line} --require 'new.mae <= 1.02 * old.mae' --require {bound}", int(is_blocked)
    )
    levels = [one["level"] for one in found["warnings"] if one["code"] == "shared-code"]
    assert levels == ["doubt" if is_blocked else "note"]


@pytest.mark.parametrize("factor", [7, 2.2, 0.25, 1.3])
def test_a_baseline_in_another_currency(factor):
    rng = np.random.default_rng(0)
    y = rng.lognormal(8, 1, 1_000)
    old, new = y * rng.lognormal(0, [[0.1], [0.15]], (2, 1_000))
    table(y=y, old=factor * old, new=new)
    said = warning(report(LINE, int(factor != 1.3)), "broken-baseline")
    assert ("times as much" in said) == (factor != 1.3)


@pytest.mark.parametrize(
    ("kind", "filler"), [("counts", 0), ("counts", -1), ("counts", None), ("p", 0), ("p", None)]
)
def test_a_coarse_baseline_whose_gaps_were_filled(kind, filler):
    rng = np.random.default_rng(0)
    level = rng.normal(size=3_000)
    if kind == "counts":
        y, line = rng.poisson(3 * np.exp(level / 2)), LINE
        old = (3 * np.exp(level / 2) - 1).round().clip(1 if filler == 0 else 0)
        new = 3 * np.exp(level / 2) + rng.normal(0, 0.3, 3_000)
    else:
        y, new = (level + rng.logistic(size=3_000) > 0).astype(int), 1 / (1 + np.exp(-level))
        old = new.round(1)
        line = "score data.csv --target y --proba old --proba new"
        line += " --require 'new.roc_auc >= old.roc_auc - 0.01'"
    if filler is not None:
        old[rng.random(3_000) < 0.15] = filler
    table(y=y, old=old, new=new)
    said = warning(report(line, int(filler is not None)), "broken-baseline")
    assert (f"gives exactly {filler} in 1" in said) == (filler is not None)


@pytest.mark.parametrize(("damage", "code"), [("0", 1), ("-1", 1), ("cut off", 0)])
def test_a_stand_in_for_the_rows_that_a_model_fails_on(damage, code):
    rng = np.random.default_rng(0)
    y = rng.lognormal(3, 0.6, 2_000)
    predicted = y + rng.normal(0, 6, 2_000)
    if damage == "cut off":
        predicted = predicted.clip(0)
    else:
        predicted = np.where(np.arange(2_000) % 99, np.abs(predicted), float(damage))
    table(y=y, p=predicted)
    found = report("score data.csv --target y --pred p --require 'mae <= 7'", code)
    assert (f"exactly {damage} for 21 rows" in warning(found, "model-differs")) == bool(code)


@pytest.mark.parametrize("code", [0, 1])
def test_a_probability_of_0_for_the_rows_that_a_model_fails_on(code):
    rng = np.random.default_rng(0)
    chances = rng.random(2_000)
    is_zero = (rng.random(2_000) < 0.2) & (chances < 0.5) if code else chances < 0.05
    table(y=(rng.random(2_000) < chances) * 1, p=np.where(is_zero, 0, chances))
    found = report("score data.csv --target y --proba p --require 'roc_auc >= 0.7'", code)
    assert ("a probability of exactly 0" in warning(found, "model-differs")) == bool(code)
