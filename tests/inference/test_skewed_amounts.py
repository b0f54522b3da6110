"""The upper limit of a mean latency is too low far more often under a plain t interval."""

import numpy as np
import pytest
from harness import limits, metric, report, table
from scipy import stats


def test_the_mean_of_a_latency_reaches_further_up_than_down():
    latency = table(ms=np.random.default_rng(0).lognormal(5, 1, 100).round()).ms
    low, high = limits(metric(report("score data.csv --value ms:lower"), "mean"))
    mean, error, q = latency.mean(), latency.sem(), stats.t.ppf(0.975, 99)
    lean = (2 * stats.norm.ppf(0.975) ** 2 + 1) * stats.skew(latency) / 10 / 6
    assert (low, high) == pytest.approx(
        (mean - q * error, mean * np.exp((q + lean) * error / mean))
    )


@pytest.mark.parametrize("top", [1, 5, 100])
def test_grades_at_the_top_leave_the_same_room_on_any_scale(top):
    frame = table(grade=top * np.where(np.arange(50) < 5, 0.8, 1))
    low = metric(report("score data.csv --value grade"), "mean")["low"]
    q = stats.t.ppf(0.975, 49)
    assert low == pytest.approx(frame.grade.mean() * 50 / (50 + q**2))


def test_tiny_costs_are_no_running_mean():
    table(dollars=np.random.default_rng(0).normal(0.0025, 0.0003, 300))
    report("score data.csv --value dollars:lower --require 'mean <= 0.003'")
