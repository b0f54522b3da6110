"""A report's numbers are right, and its words say what was really computed."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from harness import classes, metric, refused, report, run, spec, table, values, warning, write
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint

import resample_cli
from resample_cli.inference.comparisons.score_table import signed_rank_test
from resample_cli.inference.estimands.risk import point_632_plus


def words(line):
    return " ".join(run(f"{line} --verbose").out.split())


def test_632_plus_where_the_out_of_bag_loss_is_worse_than_chance():
    assert point_632_plus(0.0, 0.6, 0.5) == pytest.approx(0.5632)
    assert point_632_plus(0.1, 0.3, 0.5) == pytest.approx(0.1 + 0.2 * 0.632 / (1 - 0.368 * 0.5))


def test_each_file_is_credited_with_its_own_rows():
    values(80)
    values(30, name="test.csv", seed=1)
    line = "holdout data.csv Ridge --target y --test-data test.csv"
    assert report(line)["data"]["files"] == {"data.csv": 80, "test.csv": 30}
    for form in ("table", "html"):
        assert "data.csv: 80 rows; test.csv: 30 rows" in words(f"{line} --format {form}")


def test_an_intervals_name_says_what_set_its_limits():
    table(y=[0] * 15 + [1] * 15, p=[*range(14), 16.5, *range(15, 30)])
    line = "score data.csv --target y --proba p --metric roc_auc"
    auc = metric(report(line), "roc_auc")
    trials = 3 * 15 * 15 / 30
    low = proportion_confint(auc["estimate"] * trials, trials, method="wilson")[0]
    assert (auc["method"], auc["low"] <= low + 1e-12) == ("size+wilson", True)
    assert "DeLong" not in words(line)
    rng = np.random.default_rng(0)
    table(y=[0] * 200 + [1] * 20, p=[*rng.normal(size=200), *rng.normal(0, 5, 20)])
    assert metric(report(line), "roc_auc")["method"] == "delong+wilson"


@pytest.mark.slow
def test_compare_says_when_it_credits_fewer_splits_and_rank_credits_all():
    values()
    line = "compare data.csv Ridge Lasso --target y --metric mae --folds 10 --repeats 10"
    found = report(line)
    one, other = (np.array(metric(found, "mae", name)["scores"]) for name in ("Ridge", "Lasso"))
    table("scores.csv", one=one, other=other)
    ranked = report("rank scores.csv --folds 10 --lower-is-better")
    textbook = (one - other).mean() / math.sqrt((one - other).var(ddof=1) * (1 / 100 + 1 / 9))
    assert ranked["comparisons"][0]["statistic"] == pytest.approx(textbook)
    assert "credited_splits" not in ranked["plan"]
    (pair,) = found["comparisons"]
    assert pair["p"] == pytest.approx(2 * stats.t.sf(abs(pair["statistic"]), 24))
    assert found["plan"]["credited_splits"] == 25
    assert "counts 25 of the 100 splits" in words(line)


@pytest.mark.slow
def test_a_test_says_when_the_rows_set_its_variance():
    values(200, seed=3)
    line = "compare data.csv Ridge Lasso --target y --metric mae --folds 2 --repeats 1 --seed"
    seen = set()
    for seed in range(8):
        found = report(f"{line} {seed}")
        gaps = np.subtract(*(metric(found, "mae", name)["scores"] for name in ("Ridge", "Lasso")))
        textbook = gaps.mean() / math.sqrt(gaps.var(ddof=1) * 1.5)
        (pair,) = found["comparisons"]
        seen.add(floored := pair.get("floored", False))
        assert floored == ("row-floor" in pair["difference"]["limits_set_by"])
        (published,) = report(f"{line} {seed} --test corrected-t")["comparisons"]
        assert published["statistic"] == pytest.approx(textbook)
        assert floored == ("from the rows" in words(f"{line} {seed}"))
    assert seen == {True, False}


def test_a_rule_on_a_metric_is_not_taken_for_a_misspelt_statistic():
    values()
    line = "bootstrap data.csv LinearRegression --target y --statistic coef --draws 9"
    assert report(f"{line} --require 'LinearRegression.mae <= 6'")["gates"][0]["outcome"] == "pass"
    refused(f"{line} --require 'LinearRegression.intercep > 0'", "Did you mean")


def test_a_final_test_in_the_spec_is_named_in_the_gate():
    values()
    spec(plan={"final_test": 0.2}, models={"m": "Ridge"}, require=["r2 > 0"])
    assert "over the splits" in report("cv data.csv spec.yaml")["gates"][0]["reason"]


def test_with_time_and_groups_the_periods_are_named_as_the_limit():
    rng = np.random.default_rng(0)
    x, week = rng.normal(size=360), np.arange(360) // 72
    table(x=x, store=np.arange(360) % 12, week=week, y=x * (1 + week**2) + rng.normal(size=360))
    line = "compare data.csv Ridge DummyRegressor --target y --group store --time week --folds 4"
    found = report(f"{line} --metric mae --by store --require 'mae < 6' --interval batch-means", 3)
    assert "periods would settle it, against 4 now" in found["gates"][0]["reason"]
    assert "tested on 4 periods" in warning(found, "no-better-than-constant")
    stores = found["models"]["Ridge"]["slices"].values()
    assert all(part["metrics"]["mae"]["low"] < part["metrics"]["mae"]["high"] for part in stores)


@pytest.mark.slow
def test_every_missing_figure_has_its_reason():
    classes(site=np.arange(120) // 10, region=["far"] * 10 + ["near"] * 110)
    line = "cv data.csv GaussianNB --target y --group site --by region --by y --drop region"
    slices = report(line)["models"]["GaussianNB"]["slices"]
    for score in (score for part in slices.values() for score in part["metrics"].values()):
        assert (score["low"] is None) == ("note" in score)
    for form in ("table", "html"):
        assert "of region=far: it rests on one group" in words(f"{line} --format {form}")


def test_groups_that_can_each_be_ranked_are_not_pooled():
    rng = np.random.default_rng(0)
    centre, x = np.arange(400) // 100, rng.normal(size=400)
    frame = table(x=x, centre=centre, y=(x + centre - 1.5 + rng.normal(size=400) > 0).astype(int))
    found = report(
        "cv data.csv LogisticRegression --target y --group centre --folds loo --metric roc_auc "
        "--by centre"
    )
    each = [roc_auc_score(part.y, part.x) for _, part in frame.groupby("centre")]
    assert metric(found, "roc_auc")["estimate"] == pytest.approx(np.mean(each))
    assert not warning(found, "pooled-auc")
    for own, part in zip(
        each, found["models"]["LogisticRegression"]["slices"].values(), strict=True
    ):
        assert own - 0.25 < part["metrics"]["roc_auc"]["low"] < own


def test_with_a_rule_the_gate_leads_and_the_table_has_its_sign():
    classes(400)
    line = "compare data.csv old=GaussianNB new=LogisticRegression --target y --repeats 1"
    line += " --metric roc_auc --require 'new.roc_auc >= old.roc_auc - 0.1'"
    (pair,) = report(line)["comparisons"]
    assert (pair["a"], pair["b"]) == ("old", "new")
    for form in ("markdown", "html"):
        text = words(f"{line} --format {form}")
        assert text.index("Gates") < text.index("Verdict")
        assert ("new − old" in text, "old − new" in text, "choose old" in text) == (
            True,
            False,
            False,
        )
    shown = float(re.search(r"new − old (\S+)", words(line))[1])
    assert shown == pytest.approx(-pair["difference"]["estimate"], abs=1e-3)


def test_the_words_for_one_test_set_and_for_a_choice():
    classes()
    text = words("compare data.csv GaussianNB KNeighborsClassifier --target y --test-size 0.5")
    assert "rows that only one model gets right" in text
    assert [word for word in ("wins", "statistic", "simplest") if word in text] == []
    step = {"estimator": "SelectKBest", "search": {"k": [1]}}
    spec(models={"m": {"estimator": "GaussianNB", "steps": [step]}})
    text = words("nested data.csv spec.yaml --repeats 1")
    assert ("how many features to keep, not which" in text, "stable" in text) == (True, False)


OWN = """
    import numpy as np

    def brier(truth, said):
        return np.mean((truth - said) ** 2)

    def total(truth, said):
        return np.sum(truth != said)
"""


def test_an_own_metric_is_told_to_get_labels_and_can_ask_for_probabilities():
    rng = np.random.default_rng(0)
    frame = table(p=rng.random(99), y=rng.integers(0, 2, 99))
    write("own.py", OWN)
    line = "score data.csv --target y --proba p --metric own:brier:lower"
    assert "own:brier is given the predicted labels" in words(line)
    found = report(f"{line}:probabilities")
    assert found["own_metrics"] == {"own:brier": "probabilities"}
    assert metric(found, "own:brier")["estimate"] == pytest.approx(
        ((frame.y - frame.p) ** 2).mean()
    )
    assert not warning(found, "summed-metric")
    refused(line.replace("brier", "total"), "[summed-metric]", "2 times")
    refused(
        "cv data.csv GaussianNB --target y --metric own:total:lower --dry-run", "[summed-metric]"
    )


def test_the_report_says_how_dates_reach_a_model():
    values(day=[f"2024-01-{1 + i % 28:02}" for i in range(80)])
    assert "day, as days since 1970" in words("holdout data.csv Ridge --target y")


def test_each_score_gets_its_own_threshold():
    table(y=[0, 1] * 20, a=[0.7, 0.9] * 20, b=[0.1, 0.3] * 20, s=[1, 0] * 20)
    line = "score data.csv --target y --proba a --threshold 0.8 --proba b --threshold 0.2"
    found = report(line)
    assert [metric(found, "accuracy", name)["estimate"] for name in "ab"] == [1, 1]
    assert "a from 0.8 up and b from 0.2 up" in words(line)
    refused(f"{line} --threshold 0.5", "one for each --proba")


@pytest.mark.parametrize("flags", ["--target s", "--group a --group b", "--level 0.05"])
def test_a_flag_that_would_mean_something_else_than_was_meant_is_refused(flags):
    table(y=[0, 1] * 20, a=[0.7, 0.9] * 20, b=[0.1, 0.3] * 20, s=[1, 0] * 20)
    refused(f"holdout data.csv GaussianNB --target y {flags}", flags.split()[0])
    report("holdout data.csv GaussianNB --target y --target y --seed 1 --seed 1")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "warns"),
    [
        ({"estimator": "LassoCV"}, True),
        (
            {"estimator": "BaggingRegressor", "params": {"estimator": {"estimator": "RidgeCV"}}},
            True,
        ),
        ({"estimator": "Ridge", "steps": ["TargetEncoder"]}, True),
        ({"estimator": "SGDRegressor", "params": {"early_stopping": True}}, True),
        ({"estimator": "GradientBoostingRegressor", "params": {"n_iter_no_change": 3}}, True),
        ({"estimator": "SGDRegressor"}, False),
        ({"estimator": "HistGradientBoostingRegressor"}, False),
        ({"estimator": "Ridge", "search": {"alpha": [1, 2]}}, False),
    ],
)
def test_an_estimator_that_splits_by_itself_warns_where_rows_are_related(model, warns):
    values(g=np.arange(80) // 4)
    spec(models={"m": model})
    for line in ("cv {} --group g", "cv {} --time g", "bootstrap {}"):
        found = report(f"{line.format('data.csv spec.yaml')} --dry-run")
        assert bool(warning(found, "inner-splits")) == warns
    assert not warning(report("cv data.csv spec.yaml --dry-run"), "inner-splits")


def test_folds_of_several_data_sets_count_as_their_means():
    rng = np.random.default_rng(0)
    a = rng.uniform(0.6, 0.9, 6).repeat(5)
    b = a + rng.normal(0.02, 0.03, 6).repeat(5) + rng.normal(0, 0.002, 30)
    frame = table(dataset=np.repeat(list("uvwxyz"), 5), fold=np.arange(30) % 5, a=a, b=b)
    means = frame.groupby("dataset").mean()
    found = report("rank data.csv --rows datasets")
    assert found["plan"]["description"].startswith("6 data sets")
    assert found["comparisons"][0]["p"] == pytest.approx(stats.wilcoxon(means.a, means.b).pvalue)
    refused("rank data.csv --rows folds", "--rows datasets")
    frame.drop(columns="dataset").to_csv("data.csv", index=False)
    assert "--rows folds" in warning(report("rank data.csv --rows datasets"), "misleading-test")


@pytest.mark.parametrize("count", [3, 6, 9])
def test_the_signed_rank_test_with_ties_is_scipys(count):
    differences = np.random.default_rng(count).integers(-2, 5, count).astype(float)
    assert signed_rank_test(differences) == pytest.approx(tuple(stats.wilcoxon(differences)))


def test_markdown_for_many_candidates_fits_a_comment_and_keeps_the_best():
    values()
    spec(models={"m": {"estimator": "Ridge", "search": {"alpha": [1, 2]}}})
    found = resample_cli.cv("data.csv", "spec.yaml", repeats=1)
    model = found.models["m"]
    model.candidates = [
        model.candidates[0].model_copy(update={"params": {"alpha": n}}) for n in range(3_000)
    ]
    model.best = {"alpha": 2_999}
    text = found.to_markdown()
    assert len(text) < 65_536
    assert re.search(r"\| 2999 \|.*best", text)
    assert "more rows are left out" in text


def test_the_summary_is_flat_and_the_same_in_every_run():
    values()
    texts = set()
    for _ in range(2):
        found = report("holdout data.csv Ridge --target y --metric mae --summary s.json")
        texts.add(Path("s.json").read_text())
    mae = metric(found, "mae")
    expected = {
        "Ridge.mae": mae["estimate"],
        "Ridge.mae_low": mae["low"],
        "Ridge.mae_high": mae["high"],
    }
    assert [json.loads(text) for text in texts] == [expected]
