"""The room that a mean loss gets for errors which the sample lacks."""

import numpy as np
import pytest
from harness import ANY_MODEL, limits, metric, report, room, run, table, warning
from scipy import stats

from resample_cli.inference.tails import l_moment_ratios

SCORE = "score data.csv --target y --pred guess"


def upper_limit(losses):
    n, mean = len(losses), losses.mean()
    lean = (2 * stats.norm.ppf(0.975) ** 2 + 1) * stats.skew(losses) / np.sqrt(n) / 6
    return mean * np.exp((stats.t.ppf(0.975, n - 1) + lean) * stats.sem(losses) / mean)


@pytest.fixture
def costs():
    """A sample of lognormal costs that happens to lack the largest twentieth."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.sort(rng.lognormal(0, 0.8, 420))[:400])
    table(y=y, guess=np.full(400, y.mean()), other=0.5 * y + 0.4)
    return y, y - y.mean()


def test_l_moments_are_scipys():
    sample = np.random.default_rng(0).lognormal(size=50)
    assert l_moment_ratios(sample) == pytest.approx(stats.lmoment(sample, order=[3, 4]))


def test_the_upper_limit_of_a_loss_has_room_for_the_tail(costs):
    y, errors = costs
    found = report(f"{SCORE} --metric rmse --metric mae")
    expected = upper_limit(errors**2) * np.exp(room(y, errors))
    assert metric(found, "rmse")["high"] == pytest.approx(np.sqrt(expected))
    assert metric(found, "mae")["high"] == pytest.approx(
        upper_limit(np.abs(errors)) * np.exp(room(y, errors) / 10)
    )
    assert metric(found, "rmse")["limits_set_by"] == ["rows-alone", "log", "skewness", "long-tail"]


def test_a_gate_does_not_pass_a_bound_that_only_the_sample_meets(costs):
    y, errors = costs
    bound = 1.02 * np.sqrt(upper_limit(errors**2))
    assert bound < np.sqrt(stats.lognorm(0.8).expect(lambda cost: (cost - y.mean()) ** 2))
    (gate,) = report(f"{SCORE} --require 'rmse <= {bound}' --ignore no-better-than-constant", 3)[
        "gates"
    ]
    assert gate["outcome"] == "inconclusive"


def test_a_difference_is_widened_on_both_sides(costs):
    y, errors = costs
    other = y - (0.5 * y + 0.4)
    (pair,) = report(f"{SCORE} --pred other --metric mse")["comparisons"]
    gaps, factor = errors**2 - other**2, 1 + max(room(y, errors), room(y, other))
    reach = stats.t.ppf(0.975, 399) * stats.sem(gaps) * factor
    assert limits(pair["difference"]) == pytest.approx(gaps.mean() + np.array([-reach, reach]))
    assert (pair["test"], pair["difference"]["limits_set_by"][-1]) == ("adjusted-t", "long-tail")


def test_near_gaussian_errors_pay_next_to_nothing():
    rng = np.random.default_rng(0)
    y = rng.normal(size=2_000)
    table(y=y, guess=np.zeros(2_000))
    found = report(f"{SCORE} --metric mse")
    assert metric(found, "mse")["high"] == pytest.approx(upper_limit(y**2), rel=0.005)
    assert not found["warnings"]


def test_a_tail_without_a_mean_blocks_the_rules_on_that_loss_alone():
    table(y=stats.t(1.5).rvs(500, random_state=0), guess=np.linspace(-0.1, 0.1, 500))
    rules = "--require 'rmse <= 1e9' --require 'median_ae <= 2' --ignore no-better-than-constant"
    found = report(f"{SCORE} {rules}", code=1)
    assert [gate["outcome"] for gate in found["gates"]] == ["blocked", "pass"]
    assert "may be far worse" in warning(found, "dominated-loss")


def test_a_tail_that_no_rule_rests_on_is_a_note():
    table(y=np.random.default_rng(0).pareto(0.7, 3000), p=0.0)
    line = "score data.csv --target y --pred p --metric rmse --require 'median_ae <= 9'"
    levels = {one["code"]: one["level"] for one in report(f"{line} {ANY_MODEL}")["warnings"]}
    assert levels["dominated-loss"] == "note"


def test_a_note_explains_a_wide_interval_of_a_loss_that_was_asked_for():
    rng = np.random.default_rng(0)
    size = rng.exponential(size=200)
    table(size=size, y=1 + size + rng.uniform(-0.3, 0.3, 200))
    line = "holdout data.csv Ridge --target y"
    (note,) = report(f"{line} --metric rmse")["warnings"]
    assert (note["code"], note["level"]) == ("dominated-loss", "note")
    assert "use mae or median_ae" in note["message"]
    assert not run(line).err and not report(f"{line} --metric mae")["warnings"]


def test_the_room_does_not_excuse_a_model_that_is_clearly_worse():
    rng = np.random.default_rng(0)
    good = rng.lognormal(0, 1, 200)
    table(y=good * rng.lognormal(0, 0.5, 200), good=good, triple=3 * good)
    line = "score data.csv --target y --pred good --pred triple --metric rmse"
    flags = "--require 'triple.rmse <= good.rmse' --on-inconclusive pass --ignore dominated-loss"
    found = report(f"{line} {flags}", code=1)
    assert found["comparisons"][0]["p"] > 0.05 and found["gates"][0]["outcome"] == "fail"
