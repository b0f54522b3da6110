"""Scores that a few rare rows decide, of which a small sample may hold none."""

import numpy as np
import pytest
from harness import report, table, write
from statsmodels.stats.proportion import proportion_confint


def test_a_share_of_your_own_gets_about_wilsons_limits():
    y = np.random.default_rng(0).normal(0, 10, 150)
    table(y=y, p=y + np.where(np.arange(150) == 7, 9, np.sin(np.arange(150))))
    write("mine.py", "def misses(y_true, y_pred): return (abs(y_true - y_pred) > 3).mean()")
    found = report("score data.csv --target y --pred p --metric mine:misses:lower:0..1")
    (high,) = (one["high"] for one in found["models"]["p"]["metrics"].values())
    assert high == pytest.approx(proportion_confint(1, 150, method="wilson")[1], rel=0.1)
