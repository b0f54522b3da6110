"""In time order, the default interval is for the next stretch, as long as one test window."""

import numpy as np
import pytest
from harness import limits, metric, refused, report, table, values
from scipy import signal, stats

SCORE = "score data.csv --value mark --time day"


def marks(drift):
    mark = 3 + drift * np.linspace(-1, 1, 200) + np.random.default_rng(0).normal(size=200)
    table(day=np.arange(200), mark=mark)
    return mark


@pytest.mark.parametrize("drift", [0, 2])
def test_the_limits_are_those_of_the_formula(drift):
    # Marks of both signs get no room for skewness.
    mark = table(day=np.arange(200), mark=marks(drift) - 3).mark.to_numpy()
    rows, squares = stats.sem(mark) ** 2, (mark.reshape(5, 40).mean(axis=1) - mark.mean()) ** 2
    beyond = 3 * max(squares.sum() / 4 - 5 * rows, 0) + max(squares[-1] - 5 * rows, 0)
    reach = stats.t.ppf(0.975, 9) * np.sqrt(2 * rows + beyond)
    found = metric(report(SCORE), "mean")
    assert limits(found) == pytest.approx(mark.mean() + np.array([-reach, reach]))
    assert found["limits_set_by"] == ["next-stretch", "t"]


def test_it_holds_the_next_stretch_of_a_trend_and_batch_means_do_not():
    mark = marks(2)
    following = mark.mean() + 4
    assert metric(report(SCORE), "mean")["high"] > following
    tested = metric(report(f"{SCORE} --interval batch-means"), "mean")
    blocks = np.bincount(np.arange(200) * 6 // 200, mark) / np.bincount(np.arange(200) * 6 // 200)
    reach = stats.t.ppf(0.975, 5) * stats.sem(blocks)
    assert tested["high"] == pytest.approx(mark.mean() + reach, rel=0.01)


def test_a_lead_that_has_faded_does_not_pass_a_gate():
    rng = np.random.default_rng(0)
    y, noise = rng.normal(size=(2, 1_000))
    fading = np.where(np.arange(1_000) < 800, 0.4, 1.0)
    table(day=np.arange(1_000), y=y, old=y + noise, new=y + fading * noise)
    line = "score data.csv --target y --pred old --pred new --time day --metric mae"
    rule = "--require 'new.mae < old.mae'"
    (gate,) = report(f"{line} {rule}", code=3)["gates"]
    assert gate["outcome"] == "inconclusive" and "needed" not in gate
    assert report(f"{line} {rule} --interval batch-means")["gates"][0]["outcome"] == "pass"


def test_batch_means_need_a_time():
    values()
    refused("cv data.csv Ridge --target y --interval batch-means", "no time is declared")


def test_a_clear_miss_on_the_tested_periods_fails_although_the_next_could_differ():
    marks(1)
    assert metric(report(SCORE), "mean")["high"] > 4.5
    (gate,) = report(f"{SCORE} --require 'mean >= 4.5' --on-inconclusive pass", code=1)["gates"]
    assert gate["outcome"] == "fail" and "tested rows alone" in gate["reason"]


def test_one_period_cannot_speak_for_the_next():
    table(day=np.ones(50), mark=np.random.default_rng(0).normal(3, 1, 50))
    line = f"{SCORE} --require 'mean >= 1'"
    assert report(line, code=1)["gates"][0]["blocked_by"] == ["few-periods"]
    assert report(f"{line} --interval batch-means")["gates"][0]["outcome"] == "pass"


def prices(memory):
    price = 100 + signal.lfilter([1], [1, -memory], np.random.default_rng(1).normal(size=401))
    table(day=np.arange(400), yesterday=price[:-1], y=price[1:])
    return "data.csv DecisionTreeRegressor --target y --time day --require 'mae <= 500'"


def test_one_window_cannot_speak_for_a_level_that_wanders():
    line = f"{prices(memory=1.0)} --ignore no-better-than-constant --ignore leakage"
    assert report(f"holdout {line}", code=1)["gates"][0]["blocked_by"] == ["wandering-series"]
    assert report(f"holdout {line} --interval batch-means")["outcome"] == "pass"
    assert report(f"cv {line}")["outcome"] == "pass"


def test_a_level_that_returns_to_its_mean_does_not_wander():
    line = f"holdout {prices(memory=0.6)} --ignore no-better-than-constant"
    assert report(line)["outcome"] == "pass"
