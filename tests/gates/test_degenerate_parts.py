"""Rules that meet a degenerate fold, subgroup, draw or baseline."""

import numpy as np
import pytest
from harness import refused, report, table, write
from scipy.special import expit


def risks(rows, seed=0):
    """Classes, and well calibrated probabilities of them."""
    rng = np.random.default_rng(seed)
    chances = expit(rng.normal(0, 2, rows))
    return (rng.random(rows) < chances).astype(int), chances


def blockers(line, code):
    return report(line, code)["gates"][0].get("blocked_by", [])


@pytest.mark.parametrize("fails_there", [True, False])
def test_an_auc_cannot_hide_a_failure_in_the_largest_fold(fails_there):
    (y, chances), site = risks(4000), np.append(np.zeros(2500, int), np.arange(1500) % 15 + 1)
    chances[:2500] = risks(2500, 1)[1] if fails_there else chances[:2500]
    table(y=y, p=chances, site=site)
    line = "score data.csv --target y --proba p --fold-column site --require 'roc_auc >= 0.65'"
    assert blockers(line, int(fails_there)) == ["few-groups"] * fails_there


@pytest.mark.parametrize(("rows", "code"), [(500, 1), (6, 0)])
def test_a_gap_fails_where_the_model_flags_nobody_in_a_large_subgroup(rows, code):
    y, chances = risks(2000)
    is_dead = np.arange(2000) < rows
    table(
        y=y,
        p=np.where(is_dead, chances / 3, chances),
        job=np.where(is_dead, 2, np.arange(2000) % 2),
    )
    line = "score data.csv --target y --proba p --require 'gap(precision, job) <= 0.3'"
    (gate,) = report(f"{line} --on-inconclusive pass", code)["gates"]
    assert ("never predicts the positive class" in gate["reason"]) == bool(code)


def test_any_scores_rank_a_subgroup_of_one_class():
    y, chances = risks(1000)
    table(y=y, p=chances, ward=np.where((y == 1) & (np.arange(1000) < 200), "acute", "other"))
    line = "score data.csv --target y --proba p --require 'average_precision[ward=acute] >= 0.9'"
    assert blockers(line, 1) == ["no-better-than-constant"]
    assert blockers(f"{line} --require 'roc_auc >= 0.7'", 0) == []


def test_a_tiny_subgroup_of_one_class_is_only_too_small():
    y, chances = risks(1000)
    ward = np.full(1000, "other")
    ward[np.flatnonzero((y == 1) & (chances > 0.5))[:2]] = "acute"
    table(y=y, p=chances, ward=ward)
    found = report("score data.csv --target y --proba p --require 'accuracy[ward=*] >= 0.6'", 3)
    assert [gate["outcome"] for gate in found["gates"]] == ["inconclusive", "pass"]


@pytest.mark.parametrize(
    ("without_events", "events", "outcome"),
    [("inf", 2, "fail"), ("nan", 2, "blocked"), ("inf", 10, "pass"), ("nan", 10, "pass")],
)
def test_draws_without_an_event_do_not_drop_out_of_the_odds(without_events, events, outcome):
    module = f"odds_{without_events}"
    write(
        f"{module}.py",
        f"""
        def against(frame):
            events = frame.x.sum()
            return (len(frame) - events) / events if events else float("{without_events}")
        """,
    )
    table(x=(np.arange(100) % (100 // events) == 7).astype(int))
    name = f"{module}:against"
    line = f"bootstrap data.csv --statistic {name} --draws 400 --require '\"{name}\" <= 120'"
    assert report(line, int(outcome != "pass"))["gates"][0]["outcome"] == outcome


def test_a_factor_on_a_negative_score_does_not_pass_a_worse_model():
    rng = np.random.default_rng(0)
    old = rng.normal(-0.45, 0.1, 500)
    table(old=old, new=old + rng.normal(-0.02, 0.01, 500))
    line = "score data.csv --value old:higher --value new:higher --require"
    refused(f"{line} 'new.mean >= 1.1 * old.mean'", "backward-rule", "loosens")
    report(f"{line} 'new.mean >= old.mean - 0.045'")


def test_blank_predictions_cannot_be_left_out_by_another_column():
    y, chances = risks(1000)
    has_failed = np.arange(1000) % 8 == 0
    label = np.where(has_failed, None, (chances > 0.5).astype(str))
    line = "score data.csv --target y --proba p --where verdict!= --require 'roc_auc >= 0.7'"
    table(y=y, p=np.where(has_failed, np.nan, chances), verdict=label)
    assert blockers(line, 1) == ["unequal-selection"]
    table(y=y, p=chances, verdict=label)
    assert blockers(line, 0) == []
    table(y=y, p=np.where(has_failed, np.nan, chances), batch=np.where(has_failed, np.nan, 1))
    assert blockers(line.replace("verdict!=", "batch!="), 0) == []


@pytest.mark.parametrize("form", ["Fold{0}.Rep{1}", "repeat{1}_fold{0}"])
def test_the_repeats_in_the_names_of_folds_count(form):
    rng = np.random.default_rng(0)
    names = [form.format(fold, repeat) for repeat in (1, 2) for fold in range(1, 6)]
    table(Resample=names, old=rng.normal(0.8, 0.02, 10), new=rng.normal(0.8, 0.02, 10))
    named, stated = (report(f"rank data.csv --rows folds {flag}") for flag in ("", "--folds 5"))
    assert named["comparisons"] == stated["comparisons"]


@pytest.mark.parametrize("copies", [1, 3])
def test_a_file_that_was_appended_to_itself_does_not_narrow_the_interval(copies):
    y, chances = risks(600)
    table(y=np.tile(y, copies), p=np.tile(chances.round(2), copies))
    line = "score data.csv --target y --proba p --require 'roc_auc >= 0.7'"
    assert blockers(line, int(copies > 1)) == ["duplicate-rows"] * (copies > 1)


def test_a_rule_on_each_class_is_no_rule_on_one():
    y, chances = risks(1000)
    table(y=y, p=chances)
    rules = "--require 'brier[y=0] <= 0.22' --require 'brier[y=1] <= 0.22'"
    report(f"score data.csv --target y --proba p {rules}")


def test_a_gap_does_not_fail_where_a_subgroup_lacks_the_positive_class():
    rng, zoo = np.random.default_rng(0), np.arange(900) % 3
    y = np.where(zoo == 0, rng.integers(0, 2, 900), rng.integers(0, 3, 900))
    table(y=y, p=np.where(rng.random(900) < 0.8, y, 0), zoo=zoo)
    report("score data.csv --target y --pred p --positive 2 --require 'gap(recall, zoo) <= 0.3'", 3)
