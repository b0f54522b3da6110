"""Two runs that agree on a few items may still differ on the next."""

import numpy as np
import pytest
from harness import limits, report, table
from scipy import stats


def gate(line, rule, code):
    return report(f"score {line} --require '{rule}'", code)["gates"][0]["measured"]


@pytest.mark.parametrize(("items", "code"), [(100, 3), (400, 0)])
def test_a_factor_does_not_make_the_same_marks_certain(items, code):
    right = 1 * (np.arange(items) % 10 > 0)
    table(old=right, new=right)
    gate("data.csv --value old --value new", "new.mean >= 0.98 * old.mean", code)


def test_a_factor_does_not_make_the_same_recall_certain():
    y = np.arange(300) % 10 == 0
    said = y ^ (np.arange(300) % 70 < 2)
    table(y=1 * y, old=1 * said, new=1 * (said | (np.arange(300) == 5)))
    line = "data.csv --target y --pred old --pred new"
    assert gate(line, "new.recall >= 0.95 * old.recall", 3)["low"] < -0.05


@pytest.mark.parametrize("scale", [1, 5, 100])
@pytest.mark.parametrize("noise", [0, 0.002])
def test_grades_that_nearly_agree_leave_room_for_a_collapse(scale, noise):
    rng = np.random.default_rng(0)
    old = scale * rng.uniform(0.6, 0.98, 50)
    frame = table(old=old, new=old + scale * noise * rng.normal(size=50))
    found = gate("data.csv --value old --value new", f"new.mean >= old.mean - {0.02 * scale}", 3)
    q = stats.t.ppf(0.975, 49)
    assert found["estimate"] - found["low"] >= q**2 / (50 + q**2) * frame.old.mean() * 0.999


def test_runs_that_differ_as_usual_keep_the_paired_t():
    old, new = np.random.default_rng(0).uniform(size=(2, 100))
    table(old=old, new=new)
    (pair,) = report("score data.csv --value new --value old")["comparisons"]
    expected = stats.ttest_rel(new, old).confidence_interval()
    assert limits(pair["difference"]) == pytest.approx(tuple(expected))


def test_the_room_for_a_collapse_excuses_no_clear_drop():
    rng = np.random.default_rng(0)
    old = rng.uniform(0.6, 0.9, 50)
    table(old=old, new=old - rng.normal(0.04, 0.01, 50))
    gate(
        "data.csv --value old --value new --on-inconclusive pass", "new.mean >= old.mean - 0.02", 1
    )
