"""Intervals that rest on few groups, few events or a few heavy rows."""

import numpy as np
import pandas as pd
import pytest
from harness import limits, metric, report, table, warning
from scipy import special, stats
from sklearn.linear_model import LogisticRegression

RISKS = "score data.csv --target y --proba p"


def test_large_centres_that_agree_get_about_the_interval_of_their_rows():
    rng = np.random.default_rng(0)
    p = special.expit(rng.normal(-1, 1.5, 5_000))
    table(p=p, y=rng.binomial(1, p), centre=np.arange(5_000) % 10)
    line = f"{RISKS} --metric roc_auc --metric brier"
    grouped, plain = report(f"{line} --group centre"), report(line)
    for name in ("roc_auc", "brier"):
        ratio = np.ptp(limits(metric(grouped, name))) / np.ptp(limits(metric(plain, name)))
        assert 0.9 < ratio < 1.7


def test_groups_with_one_label_each_count_as_one_trial():
    y = np.repeat([0, 1], 500)
    table(p=0.1 + 0.8 * y, y=y, patient=np.arange(1_000) // 100)
    found = metric(report(f"{RISKS} --group patient --metric accuracy"), "accuracy")
    q = stats.t.ppf(0.975, 9)
    assert found["low"] == pytest.approx(10 / (10 + q * q))
    assert found["limits_set_by"][-1] == "unseen-units"


def test_no_event_where_few_were_expected_gets_about_poissons_limit():
    y = np.r_[np.arange(40) % 4 == 0, np.zeros(30)].astype(int)
    table(site=["a"] * 40 + ["b"] * 30, y=y, p=[0.25] * 40 + [0.04] * 30)
    (model,) = report(f"{RISKS} --metric oe_ratio --by site")["models"].values()
    found = model["slices"]["site=b"]["metrics"]["oe_ratio"]
    assert limits(found) == pytest.approx([0, stats.gamma.ppf(0.975, 1) / 1.2], abs=0.1)


def test_one_heavy_weight_gives_no_confident_interval_and_blocks_a_gate():
    y = np.r_[0.01, np.random.default_rng(0).normal(size=399)]
    table(y=y, p=np.zeros(400), w=np.r_[1e6, np.ones(399)])
    line = "score data.csv --target y --pred p --weight w --metric mae --require 'mae <= 100'"
    found = report(line, code=1)
    assert metric(found, "mae")["high"] > np.abs(y).mean()
    assert "400 tested rows count as 1" in warning(found, "uneven-weights")
    assert "uneven-weights" in found["gates"][0]["blocked_by"]


def test_uneven_weights_get_the_jackknife_and_kishs_degrees_of_freedom():
    rng = np.random.default_rng(0)
    mark, w = rng.normal(0, 1, 100), rng.lognormal(0, 1.2, 100)
    table(mark=mark, w=w)
    mean = np.average(mark, weights=w)
    left_out = (w @ mark - w * mark) / (w.sum() - w)
    error = np.sqrt(99 / 100 * ((left_out - mean) ** 2).sum())
    reach = stats.t.ppf(0.975, w.sum() ** 2 / (w @ w) - 1) * error
    found = metric(report("score data.csv --value mark --weight w"), "mean")
    assert limits(found) == pytest.approx([mean - reach, mean + reach])


def test_an_outcome_whose_risk_was_zero_leaves_the_slope_undefined():
    rng = np.random.default_rng(0)
    p = rng.uniform(0.05, 0.95, 300)
    y, line = rng.binomial(1, p), f"{RISKS} --metric brier --metric calibration_slope"
    table(y=y, p=p)
    usual = metric(report(line), "calibration_slope")["estimate"]
    table(y=np.r_[y, 0, 0], p=np.r_[p, 0, 0])
    assert metric(report(line), "calibration_slope")["estimate"] == pytest.approx(usual)
    table(y=np.r_[y, 1, 1], p=np.r_[p, 0, 0])
    found = metric(report(line), "calibration_slope")
    assert found["estimate"] is None
    assert found["note"].endswith(
        "risk of exactly 0 in 2 rows (data.csv, line 302; data.csv, line 303)"
    )


def test_the_slope_of_centres_that_are_left_out_in_turn_is_their_mean():
    rng, centre = np.random.default_rng(0), np.arange(1_600) % 4
    x = rng.normal(size=1_600)
    table(x=x, centre=centre, y=rng.binomial(1, special.expit(1.5 * x + centre - 1.5)))
    line = "cv data.csv LogisticRegression --target y --positive 1 --group centre --folds loo"
    found = report(f"{line} --metric brier --metric calibration_slope --predictions p.csv")
    plain = LogisticRegression(C=1e12, tol=1e-10)
    slopes = [
        plain.fit(special.logit(own[["p_1"]]), own["truth"]).coef_.item()
        for _, own in pd.read_csv("p.csv").groupby("split")
    ]
    assert metric(found, "calibration_slope")["estimate"] == pytest.approx(np.mean(slopes), 1e-4)


def test_a_gap_among_many_subgroups_ends_where_their_own_intervals_allow():
    rng, city = np.random.default_rng(0), np.arange(780) % 26
    table(city=city, day=np.arange(780) // 26, y=rng.normal(0, 1 + city / 26), p=np.zeros(780))
    line = "score data.csv --target y --pred p --time day --by city --metric mae"
    (model,) = report(line)["models"].values()
    ends = np.array([limits(one["metrics"]["mae"]) for one in model["slices"].values()])
    gap = model["gaps"]["city"]["mae"]
    assert gap["estimate"] < gap["high"] <= np.ptp(ends)


@pytest.mark.parametrize(
    "rule", ["mae[side=*] <= 9", "rmse[side=*] <= 9", "accuracy[side=*] >= 0.1"]
)
def test_a_rule_on_a_subgroup_without_any_weight_fails(rule):
    rng, side = np.random.default_rng(0), np.arange(200) % 2
    y = rng.integers(0, 2, 200) if "accuracy" in rule else rng.normal(size=200)
    table(y=y, p=np.roll(y, 1), side=side, w=side * rng.uniform(1, 2, 200))
    found = report(f"score data.csv --target y --pred p --weight w --require '{rule}'", code=1)
    assert found["gates"][0]["outcome"] == "fail"
