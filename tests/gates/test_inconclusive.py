"""What an inconclusive gate advises, and that following it works."""

import re

import numpy as np
import pytest
from harness import ANY_MODEL, classes, limits, metric, report, spec, table, values

CLASSIFIERS = {
    "old": "LogisticRegression",
    "new": {"estimator": "LogisticRegression", "params": {"C": 0.3}},
}


def gate(rule, code, flags=""):
    return report(f"compare data.csv spec.yaml --require '{rule}' {flags}", code)["gates"][0]


@pytest.mark.slow
def test_the_margin_that_is_named_passes_and_the_next_smaller_does_not():
    classes(200)
    spec(models=CLASSIFIERS)
    reason = gate("new.f1 >= old.f1 - 0.001", 3)["reason"]
    margin = re.search(r"It would pass with a margin of (0\.\d+)\.", reason)[1]
    assert gate(f"new.f1 >= old.f1 - {margin}", 0)["outcome"] == "pass"
    less = float(margin) - 10.0 ** (2 - len(margin))
    assert gate(f"new.f1 >= old.f1 - {less:.6f}", 3)["outcome"] == "inconclusive"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "step"), [("new.mae <= {} * old.mae", -1), ("old.mae >= {} * new.mae", 1)]
)
def test_a_relative_rule_is_told_its_factor(rule, step):
    values(100)
    spec(models={"old": "Ridge", "new": "HuberRegressor"})
    reason = gate(rule.format(1 - step / 1_000), 3)["reason"]
    factor = float(re.search(r"with a factor of (\d\.\d+)\.", reason)[1])
    assert gate(rule.format(factor), 0)["outcome"] == "pass"
    assert gate(rule.format(round(factor + step / 1_000, 3)), 3)["outcome"] == "inconclusive"


@pytest.mark.slow
def test_a_steadier_metric_is_named_with_the_width_that_it_really_has():
    classes(200)
    spec(models=CLASSIFIERS)
    reason = gate("new.f1 >= old.f1 - 0.001", 3, "--metric f1")["reason"]
    reach = re.search(r"roc_auc is much steadier on these rows: .* known to ±([\d.]+),", reason)[1]
    pair = report("compare data.csv spec.yaml --metric roc_auc --repeats 5")["comparisons"][0]
    low, high = limits(pair["difference"])
    assert float(reach) == pytest.approx((high - low) / 2, rel=0.05)
    assert "steadier" not in gate("new.roc_auc >= old.roc_auc", 3)["reason"]


def test_the_rows_that_are_asked_for_would_bring_the_limit_a_third_of_the_way_to_the_bound():
    table(right=(np.arange(200) < 170).astype(int))
    found = report("score data.csv --value right --require 'mean >= 0.82'", 3)
    reach = 0.85 - metric(found, "mean")["low"]
    assert found["gates"][0]["needed"] == pytest.approx(200 * (reach / 0.01) ** 2, rel=0.05)


@pytest.mark.parametrize(("varying", "noun"), [("store", "groups"), ("week", "test periods")])
def test_in_a_panel_the_unit_that_the_score_varies_by_is_the_short_one(varying, noun):
    rng = np.random.default_rng(0)
    store, week = np.divmod(np.arange(30 * 20), 20)
    scale = rng.uniform(1, 9, 30)[store] if varying == "store" else 1.0 + week // 4 * 2
    table(store=store, week=week, y=scale * rng.normal(size=600), guess=np.zeros(600))
    line = "score data.csv --target y --pred guess --group store --time week --metric mae "
    line += f"{ANY_MODEL} --interval batch-means"
    bound = 1.05 * metric(report(line), "mae")["estimate"]
    reason = report(f"{line} --require 'mae <= {bound}'", 3)["gates"][0]["reason"]
    assert f" {noun} would settle it" in reason


@pytest.mark.parametrize(("spread", "noun"), [(1, "values of 'site'"), (0, "rows")])
def test_the_sites_of_a_fold_column_are_the_short_unit_where_they_differ(spread, noun):
    frame = values(600, site=np.arange(600) % 6)
    noise = spread * frame["site"] * np.random.default_rng(1).normal(size=600)
    table(**frame.assign(y=frame["y"] + noise))
    line = "cv data.csv Ridge --target y --fold-column site --metric mae"
    bound = 1.02 * metric(report(line), "mae")["estimate"]
    reason = report(f"{line} --require 'mae <= {bound}'", 3)["gates"][0]["reason"]
    assert f" {noun} would settle it" in reason


@pytest.mark.slow
def test_a_real_loss_is_called_so_before_a_wider_margin_is_named():
    values(200)
    spec(
        models={"old": "Ridge", "new": "DummyRegressor"},
        metrics=["mae"],
        ignore=ANY_MODEL.split()[1:],
    )
    loss = abs(report("compare data.csv spec.yaml")["comparisons"][0]["difference"]["estimate"])
    reason = gate(f"new.mae <= old.mae + {loss}", 3)["reason"]
    assert (
        "The score of new is clearly higher, but perhaps within the margin. It would pass" in reason
    )
    spec(models=CLASSIFIERS)
    classes(200)
    reason = gate("new.f1 >= old.f1 - 0", 3)["reason"]
    assert "clearly" not in reason and "at least 0;" in reason


def test_no_number_of_rows_is_asked_for_a_score_that_sits_on_its_bound():
    values(300)
    line = "holdout data.csv Ridge --target y --metric mae"
    bound = 1.0005 * metric(report(line), "mae")["estimate"]
    reason = report(f"{line} --require 'mae <= {bound}'", 3)["gates"][0]["reason"]
    assert "no likely amount of data would settle it" in reason
