"""Intervals against published values, other implementations and their own promises."""

import math

import numpy as np
import pandas as pd
import pytest
from harness import (
    classes,
    limits,
    metric,
    refused,
    report,
    room,
    spied,
    spy_spec,
    table,
    values,
    warning,
)
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score, r2_score
from statsmodels.stats.proportion import proportion_confint

from resample_cli.inference.reach import Shape, reach_of
from resample_cli.metrics import METRICS

SCORE = "score data.csv --target truth --pred said"


def right_and_wrong(right, wrong):
    truth = np.arange(right + wrong) % 2
    table(truth=truth, said=np.where(np.arange(right + wrong) < right, truth, 1 - truth))


@pytest.mark.parametrize(
    ("count", "rows", "method", "expected"),
    [
        (30, 200, "wald", (0.1005, 0.1995)),
        (12, 80, "wald", (0.0718, 0.2282)),
        (30, 200, "wilson", (0.1071, 0.2061)),
        (12, 80, "default", (0.0879, 0.2441)),
        (13, 16, "wilson", (0.5699, 0.9341)),
        (13, 16, "clopper-pearson", (0.5435, 0.9595)),
        (30, 30, "default", (0.8865, 1.0)),
    ],
)
def test_published_intervals_of_a_rate(count, rows, method, expected):
    right_and_wrong(rows - count, count)
    found = report(f"{SCORE} --metric error --interval {method}")
    assert limits(metric(found, "error")) == pytest.approx(expected, abs=5e-5)


def test_recall_and_f1_count_their_own_trials():
    table(truth=[1] * 20 + [0] * 180, said=[1] * 15 + [0] * 5 + [1] * 10 + [0] * 170)
    found = report(f"{SCORE} --metric recall --metric precision --metric f1 --level 0.9")
    assert limits(metric(found, "recall")) == pytest.approx(
        proportion_confint(15, 20, 0.1, "wilson")
    )
    assert limits(metric(found, "precision")) == pytest.approx(
        proportion_confint(15, 25, 0.1, "wilson")
    )
    jaccard = np.array(proportion_confint(15, 30, 0.1, "wilson"))
    assert limits(metric(found, "f1")) == pytest.approx(2 * jaccard / (1 + jaccard))


def test_delong_against_the_pairwise_definition():
    rng = np.random.default_rng(0)
    truth = rng.random(90) < 0.3
    scores = rng.integers(0, 6, 90) + 2 * truth
    table(truth=truth, s=scores / 10)
    wins = np.sign(scores[truth][:, None] - scores[~truth]) / 2 + 0.5
    error = math.sqrt(
        wins.mean(1).var(ddof=1) / truth.sum() + wins.mean(0).var(ddof=1) / (~truth).sum()
    )
    found = report("score data.csv --target truth --proba s --metric roc_auc --interval delong")
    assert limits(metric(found, "roc_auc")) == pytest.approx(
        stats.norm.interval(0.95, wins.mean(), error)
    )


def test_the_auc_interval_does_not_jump_as_it_reaches_one():
    lows = []
    for misranked in (40, 20, 5, 1, 0):
        scores = np.arange(200.0)
        scores[180] -= misranked + 0.5 * bool(misranked)
        table(truth=np.arange(200) >= 180, s=scores / 200)
        lows.append(metric(report("score data.csv --target truth --proba s"), "roc_auc")["low"])
    assert lows == sorted(lows)
    assert lows[-1] - lows[-2] < 0.001
    assert lows[-1] == pytest.approx(proportion_confint(20, 20, method="wilson")[0])


@pytest.mark.slow
@given(
    name=st.sampled_from([name for name, entry in METRICS.items() if entry.scale != "loss"]),
    share=st.floats(0, 1),
    step=st.floats(0, 0.1),
    trials=st.floats(1, 1e5),
    carried=st.floats(0.01, 1),
)
def test_limits_stay_in_range_and_rise_with_the_score(name, share, step, trials, carried):
    entry = METRICS[name]
    facts = (entry.scale, entry.lowest, entry.highest, 0.0, "")
    shape = Shape(*facts, trials=trials, informative=trials * carried)
    scores = [
        entry.lowest + (entry.highest - entry.lowest) * min(s, 1) for s in (share, share + step)
    ]
    worse, better = (reach_of(shape, score, 0.0, 2.0).limits for score in scores)
    assert (
        entry.lowest - 1e-12
        <= worse[0]
        <= scores[0] + 1e-12
        <= worse[1] + 2e-12
        <= entry.highest + 3e-12
    )
    assert worse[0] < worse[1]
    assert better[0] >= worse[0] - 1e-12
    assert better[1] >= worse[1] - 1e-12


def test_a_perfect_probability_model_keeps_some_doubt():
    table(truth=[0, 1] * 15, p=[0.0, 1.0] * 15)
    found = report("score data.csv --target truth --proba p --metric brier --metric log_loss")
    assert metric(found, "brier")["high"] > 1 - 0.8865
    assert metric(found, "log_loss")["high"] > 0.05


@pytest.mark.parametrize("method", ["percentile", "bca"])
def test_bootstrap_intervals_equal_scipys(method):
    rng = np.random.default_rng(0)
    frame = table(truth=rng.normal(size=70), said=rng.exponential(size=70))
    errors = (frame.truth - frame.said).abs().to_numpy()
    expected = stats.bootstrap(
        [errors], np.mean, n_resamples=2000, method=method, rng=np.random.default_rng(0)
    )
    found = report(f"{SCORE} --metric mae --interval {method}")
    assert limits(metric(found, "mae")) == pytest.approx(tuple(expected.confidence_interval))


def lean(losses):
    return (2 * stats.norm.ppf(0.975) ** 2 + 1) / 6 * stats.skew(losses) / math.sqrt(len(losses))


@pytest.mark.slow
@pytest.mark.parametrize("rows", [20, 60, 3200])
@pytest.mark.parametrize("long_tail", ["up", "down"])
def test_a_mean_loss_reaches_further_to_the_side_of_its_long_tail(rows, long_tail):
    errors = np.random.default_rng(1).exponential(size=rows)
    errors = table(truth=errors if long_tail == "up" else 20 - errors, said=np.zeros(rows)).truth
    q = stats.t.ppf(0.975, rows - 1)
    quantiles = [-q, q + lean(errors)] if long_tail == "up" else [-q + lean(errors), q]
    found = metric(report(f"{SCORE} --metric mae"), "mae")
    expected = errors.mean() * np.exp(np.array(quantiles) * stats.sem(errors) / errors.mean())
    assert limits(found) == pytest.approx(expected * [1, np.exp(room(errors, errors) / 10)])


def test_leaving_one_group_out_is_cross_validation_with_a_fold_for_each():
    values(g=np.arange(80) // 8)
    line = "cv data.csv Ridge --target y --group g --metric mae --metric r2"
    left_out, folded = report(f"{line} --folds loo"), report(f"{line} --folds 10 --repeats 1")
    for name in ("mae", "r2"):
        assert limits(metric(left_out, name)) == pytest.approx(limits(metric(folded, name)))


@pytest.mark.slow
def test_cv_accuracy_follows_the_documented_formula():
    classes(150)
    line = "cv data.csv DecisionTreeClassifier --target y --metric accuracy --repeats 5"
    found = metric(report(line), "accuracy")
    scores, q = np.array(found["scores"]), stats.t.ppf(0.975, 24)
    mean, variance = scores.mean(), scores.var(ddof=1) * (1 / 25 + 1 / 4)
    size = min(mean * (1 - mean) / variance, 150)
    assert limits(found) == pytest.approx(
        proportion_confint(mean * size, size, 2 * stats.norm.sf(q), "wilson")
    )
    plain = metric(report(f"{line} --interval nadeau-bengio"), "accuracy")
    assert limits(plain) == pytest.approx(stats.t.interval(0.95, 24, mean, math.sqrt(variance)))
    naive = report(f"{line} --interval t")
    assert limits(metric(naive, "accuracy")) == pytest.approx(
        stats.t.interval(0.95, 24, mean, stats.sem(scores))
    )
    assert warning(naive, "misleading-interval")


def test_cv_losses_follow_the_documented_formula():
    values()
    found = report(
        "cv data.csv Ridge --target y --metric mse --metric rmse --metric r2 --predictions p.csv"
    )
    lines, mse = pd.read_csv("p.csv"), metric(found, "mse")
    repeats = lines.groupby(lines.split // 5)
    losses = [(part.truth - part.prediction) ** 2 for _, part in repeats]
    by_row = np.mean([part.var() / 80 for part in losses])
    variance = max(np.var(mse["scores"], ddof=1) * 0.29, by_row, 2 * mse["estimate"] ** 2 / 80)
    q = stats.t.ppf(0.975, 24)
    reach = np.array([-q, q + np.mean([lean(part) for part in losses])]) * math.sqrt(variance)
    first = repeats.get_group(0)
    tail = [0, room(first.truth, first.truth - first.prediction)]
    assert limits(mse) == pytest.approx(mse["estimate"] * np.exp(reach / mse["estimate"] + tail))
    for key in ("estimate", "low", "high"):
        assert metric(found, "rmse")[key] == pytest.approx(math.sqrt(mse[key]))
    pooled = np.mean([r2_score(part.truth, part.prediction) for _, part in repeats])
    assert (metric(found, "r2")["estimate"], metric(found, "r2")["pooled"]) == (
        pytest.approx(pooled),
        True,
    )


@pytest.mark.slow
def test_leave_one_out_pools():
    table(x=range(10), y=[3, 1, 4, 1, 5, 9, 2, 6, 5, 3])
    r2 = metric(report("cv data.csv LinearRegression --target y --folds loo"), "r2")
    assert r2["estimate"] == pytest.approx(-0.2583, abs=5e-5)
    assert r2["low"] < r2["estimate"] < r2["high"]
    table(x=[0, 1, 2, 3, 4, 15, 16, 17, 18, 19], y=[0] * 5 + [1] * 5)
    found = report("cv data.csv LogisticRegression --target y --folds loo")
    assert metric(found, "f1")["estimate"] == 1
    assert found["warnings"] == []
    asked = report("cv data.csv LogisticRegression --target y --folds loo --metric roc_auc")
    assert "low" in warning(asked, "pooled-auc")


def test_f1_is_pooled_within_each_repeat():
    classes(labels=(0, 0, 0, 1))
    found = report("cv data.csv SVC --target y --predictions p.csv")
    lines = pd.read_csv("p.csv")
    expected = np.mean(
        [f1_score(part.truth, part.prediction) for _, part in lines.groupby(lines.split // 5)]
    )
    assert metric(found, "f1")["estimate"] == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["accuracy", "f1", "roc_auc", "mcc", "log_loss"])
def test_copies_of_a_row_add_no_certainty_once_grouped(name):
    rng = np.random.default_rng(0)
    truth = rng.random(40) < 0.5
    scores = (0.25 * truth + 0.05 + 0.65 * rng.random(40)).round(3)
    table(truth=np.repeat(truth, 10), p=np.repeat(scores, 10), g=np.repeat(range(40), 10))
    table("once.csv", truth=truth, p=scores)
    flags = f"--target truth --proba p --metric {name}"
    once, copied, grouped = (
        np.ptp(limits(metric(report(f"score {source} {flags}"), name)))
        for source in ("once.csv", "data.csv", "data.csv --group g")
    )
    assert copied < 0.4 * once
    assert grouped == pytest.approx(once, rel=0.2)


def test_errors_that_persist_in_time_widen_the_interval():
    drift = np.repeat(np.random.default_rng(0).normal(size=20), 20)
    table(t=range(400), truth=drift + 0.001 * np.arange(400), said=np.zeros(400))
    rows, blocks = (
        np.ptp(limits(metric(report(f"{SCORE} {flag}"), "mae"))) for flag in ("", "--time t")
    )
    assert blocks > 3 * rows


def test_with_time_a_group_only_widens():
    rng = np.random.default_rng(0)
    firm = np.tile(range(12), 20)
    table(
        year=np.repeat(range(20), 12),
        firm=firm,
        x=rng.normal(size=240),
        y=firm**2 + rng.normal(size=240),
    )
    line = "cv data.csv Ridge --target y --feature x --time year"
    plain, grouped = (metric(report(f"{line} {flag}"), "mae") for flag in ("", "--group firm"))
    assert grouped["scores"] == plain["scores"]
    assert grouped["low"] < plain["low"]
    assert grouped["high"] > plain["high"]


@pytest.mark.slow
def test_a_method_that_cannot_apply_is_refused_or_named():
    classes(g=np.arange(120) // 4)
    line = "data.csv SVC --target y --interval"
    refused(f"cv {line} wilson", "one test set")
    refused(f"holdout {line} t", "several splits")
    refused(f"holdout {line} delong --metric accuracy", "roc_auc")
    refused(f"holdout {line} wilson --group g", "independent")
    found = report(f"holdout {line} clopper-pearson")
    assert metric(found, "accuracy")["method"] == "clopper-pearson"
    assert not warning(found, "interval-fallback")
    asked = report(f"holdout {line} clopper-pearson --metric accuracy --metric roc_auc")
    assert "roc_auc" in warning(asked, "interval-fallback")


def test_a_textbook_interval_that_collapses_warns():
    right_and_wrong(30, 0)
    assert "no width" in warning(report(f"{SCORE} --interval wald"), "misleading-interval")


def test_a_median_error_of_zero_keeps_its_doubt():
    table(truth=[0] * 21 + list(range(5, 25)), said=0)
    assert metric(report(f"{SCORE} --task regression --metric median_ae"), "median_ae")["high"] > 1


@pytest.mark.slow
def test_conservative_z_refits_on_halves_and_follows_the_published_variance():
    frame = values(80, serial=range(80), g=np.arange(80) // 2)
    spy_spec(group="g", metrics=["mae"])
    line = "cv data.csv spec.yaml --folds 2 --repeats 2 --interval conservative-z -j 1"
    found = metric(report(line), "mae")
    # After the four splits of all rows come those of twenty halves.
    halves = [spied()[start : start + 4] for start in range(4, 84, 4)]
    groups = [{g for split in half for rows in split for g in rows // 2} for half in halves]
    assert all(
        len(a | b) == 40 and not a & b for a, b in zip(groups[::2], groups[1::2], strict=True)
    )
    losses = (frame.y - 20).abs().to_numpy()
    means = np.array([np.mean([losses[test].mean() for _, test in half]) for half in halves])
    reach = stats.norm.ppf(0.975) * math.sqrt(((means[::2] - means[1::2]) ** 2).sum() / 20)
    expected = found["estimate"] * np.exp(np.array([-reach, reach]) / found["estimate"])
    assert (limits(found), found["method"]) == (pytest.approx(expected), "conservative-z")
    assert report(f"{line} --dry-run")["plan"]["fits"] == len(spied()) == 84


@pytest.mark.slow
def test_conservative_z_governs_comparisons_and_subgroups_too():
    classes(sex=["f", "m"] * 60, t=range(120))
    line = "data.csv LogisticRegression GaussianNB --target y --drop t --interval conservative-z"
    found = report(f"compare {line} --repeats 1 --by sex --final-test 20")
    (pair,) = found["comparisons"]
    error = np.ptp(limits(pair["difference"])) / 2 / stats.norm.ppf(0.975)
    assert pair["test"] == "conservative-z"
    assert pair["p"] == pytest.approx(
        2 * stats.norm.sf(abs(pair["difference"]["estimate"]) / error)
    )
    part = found["models"]["GaussianNB"]["slices"]["sex=f"]["metrics"]["accuracy"]
    assert np.ptp(limits(part)) > np.ptp(limits(metric(found, "accuracy", "GaussianNB")))
    refused(f"compare {line} --time t", "time order")
    refused(f"compare {line} --test-size 30", "one test set")
    refused(f"compare {line} --test-size 70 --repeats 3", "each half of the data")


@pytest.mark.slow
def test_repeats_beyond_25_splits_do_not_narrow_the_interval():
    classes(150)
    line = "data.csv DecisionTreeClassifier --target y --metric accuracy --folds 10 --repeats 10"
    found = metric(report(f"cv {line}"), "accuracy")
    mean, variance = found["estimate"], np.var(found["scores"], ddof=1) * (1 / 25 + 1 / 9)
    size, q = mean * (1 - mean) / variance, stats.t.ppf(0.975, 24)
    assert limits(found) == pytest.approx(
        proportion_confint(mean * size, size, 2 * stats.norm.sf(q), "wilson")
    )
    both = report(f"compare {line} GaussianNB --predictions p.csv")
    gaps = np.subtract(*(metric(both, "accuracy", name)["scores"] for name in both["models"]))
    lines = pd.read_csv("p.csv")
    right = (lines.truth == lines.prediction).astype(float).groupby(lines.model, sort=False)
    by_row = lines.head(1_500).assign(gap=np.subtract(*(one.to_numpy() for _, one in right)))
    between_rows = by_row.groupby(by_row.split // 10).gap.var().mean() / 150
    # Three repeats hold the 25 splits that count.
    averaged = by_row.head(450).groupby("row").gap.mean().var() / 150
    variance = max(gaps.var(ddof=1) * (1 / 25 + 1 / 9), 1.3 * between_rows)
    # The two models are not similar, so no refitting noise comes off.
    assert averaged > 0.4 * between_rows
    variance += 4 / 9 * max(gaps.var(ddof=1) - 10 * between_rows, 0)
    assert limits(both["comparisons"][0]["difference"]) == pytest.approx(
        stats.t.interval(0.95, 24, gaps.mean(), math.sqrt(variance))
    )


@pytest.mark.parametrize("lean", [0, 0.5])
def test_more_drift_never_lowers_the_upper_limit_of_a_loss(lean):
    shape = Shape("loss", 0, np.inf, 0, "", 100, 100, lean, is_of_next_stretch=True)
    highs = [
        reach_of(shape, 1.0, error**2, 2.26).limits[1] for error in np.geomspace(0.01, 100, 200)
    ]
    assert (np.diff(highs) >= 0).all()
