"""Scores that a few rare rows decide, of which a small sample may hold none."""

import numpy as np
import pytest
from harness import classes, metric, report, table, write
from scipy import stats
from statsmodels.stats.proportion import proportion_confint


def test_a_share_of_your_own_gets_about_wilsons_limits():
    y = np.random.default_rng(0).normal(0, 10, 150)
    table(y=y, p=y + np.where(np.arange(150) == 7, 9, np.sin(np.arange(150))))
    write("mine.py", "def misses(y_true, y_pred): return (abs(y_true - y_pred) > 3).mean()")
    found = report("score data.csv --target y --pred p --metric mine:misses:lower:0..1")
    (high,) = (one["high"] for one in found["models"]["p"]["metrics"].values())
    assert high == pytest.approx(proportion_confint(1, 150, method="wilson")[1], rel=0.1)


@pytest.mark.parametrize(
    ("name", "positives", "negatives", "is_proven"),
    [
        ("recall(fpr=0.01)", 100, 367, False),
        ("recall(fpr=0.01)", 100, 368, True),
        ("precision(recall=0.95)", 71, 200, False),
        ("precision(recall=0.95)", 72, 200, True),
        ("recall(precision=0.99)", 300, 300, False),
        ("recall(precision=0.9)", 300, 300, True),
    ],
)
def test_a_constraint_takes_enough_rows_to_prove_it(name, positives, negatives, is_proven):
    y = np.random.default_rng(1).permutation([1] * positives + [0] * negatives)
    table(y=y, p=1 / (1 + np.exp(1.2 - np.random.default_rng(0).normal(2.5 * y))))
    found = metric(report(f"score data.csv --target y --proba p --metric '{name}'"), name)
    assert (
        found["estimate"] > 0.2
        and (found["low"] > max(0.01, y.mean() * name.startswith("precision")) + 1e-9) == is_proven
    )


def test_pinball_allows_for_a_row_beyond_an_extreme_quantile():
    y = np.random.default_rng(3).exponential(size=100).clip(max=4)
    table(y=y, p=np.log(100) + np.arange(100) / 1e4)
    line = "score data.csv --target y --pred p --metric 'pinball(quantile=0.99)'"
    # The loss of the true quantile of an exponential is (1 − q)·ln(1/(1 − q)).
    assert metric(report(line), "pinball(quantile=0.99)")["high"] > 0.01 * np.log(100)


@pytest.mark.parametrize(("rare", "blocked_by"), [(0, ["unequal-selection"]), (1, None)])
def test_a_mean_over_the_classes_needs_a_row_of_the_rare_one(rare, blocked_by):
    for name, seed, count in (("train.csv", 0, 4), ("test.csv", 1, rare)):
        frame = classes(300, seed, ("p", "q", "r"), signal=4)
        frame.assign(y=frame.y.mask(frame.index < count, "s")).to_csv(name, index=False)
    line = "holdout train.csv LogisticRegression --test-data test.csv --target y"
    found = report(f"{line} --require 'f1_macro >= 0.3'", 1 if blocked_by else 0)
    assert found["gates"][0].get("blocked_by") == blocked_by


def test_a_gate_says_how_many_rows_would_prove_a_constraint():
    y = 1 * (np.arange(1_000) % 10 == 0)
    table(y=y, p=1 / (1 + np.exp(2 - np.random.default_rng(0).normal(4 * y))))
    line = "score data.csv --target y --proba p --require 'precision(recall=0.99) >= 0.3'"
    (gate,) = report(line, code=3)["gates"]
    assert "bear on its constraint" in gate["reason"] and 3_680 <= gate["needed"] <= 2 * 3_700
    assert gate["measured"]["low"] == pytest.approx(0.1)


def test_winkler_allows_for_a_miss_that_a_short_test_lacks():
    rng = np.random.default_rng(0)
    p = rng.normal(50, 10, 25)
    table(y=p + rng.normal(size=25).clip(-1.6, 1.6), p=p, low=p - 1.645, high=p + 1.645)
    name = "winkler(level=0.9)"
    line = f"score data.csv --target y --pred p --low low --high high --metric '{name}'"
    # That of right intervals of Gaussian errors is 4 φ(z) / (1 − level).
    assert metric(report(line), name)["high"] > 4 * stats.norm.pdf(1.645) / 0.1
