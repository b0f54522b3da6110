"""Two runs that agree on a few items may still differ on the next."""

import numpy as np
import pytest
from harness import limits, report, table
from scipy import stats


def gate(line, rule, code):
    return report(f"score {line} --require '{rule}'", code)["gates"][0]["measured"]


@pytest.mark.parametrize(("items", "code"), [(100, 3), (400, 0)])
def test_a_factor_does_not_make_the_same_marks_certain(items, code):
    right = 1 * (np.arange(items) % 10 > 0)
    table(old=right, new=right)
    gate("data.csv --value old --value new", "new.mean >= 0.98 * old.mean", code)


def test_a_factor_does_not_make_the_same_recall_certain():
    y = np.arange(300) % 10 == 0
    said = y ^ (np.arange(300) % 70 < 2)
    table(y=1 * y, old=1 * said, new=1 * (said | (np.arange(300) == 5)))
    line = "data.csv --target y --pred old --pred new"
    assert gate(line, "new.recall >= 0.95 * old.recall", 3)["low"] < -0.05


@pytest.mark.parametrize("scale", [1, 5, 100])
@pytest.mark.parametrize("noise", [0, 0.002])
def test_grades_that_nearly_agree_leave_room_for_a_collapse(scale, noise):
    rng = np.random.default_rng(0)
    old = scale * rng.uniform(0.6, 0.98, 50)
    frame = table(old=old, new=old + scale * noise * rng.normal(size=50))
    found = gate("data.csv --value old --value new", f"new.mean >= old.mean - {0.02 * scale}", 3)
    z = stats.norm.ppf(0.975)
    assert found["estimate"] - found["low"] >= z**2 / (50 + z**2) * frame.new.mean() * 0.999


def test_runs_that_differ_as_usual_keep_the_paired_t():
    old, new = np.random.default_rng(0).uniform(size=(2, 100))
    table(old=old, new=new)
    (pair,) = report("score data.csv --value new --value old")["comparisons"]
    expected = stats.ttest_rel(new, old).confidence_interval()
    assert limits(pair["difference"]) == pytest.approx(tuple(expected))


def test_the_room_for_a_collapse_excuses_no_clear_drop():
    rng = np.random.default_rng(0)
    old = rng.uniform(0.6, 0.9, 50)
    table(old=old, new=old - rng.normal(0.04, 0.01, 50))
    gate(
        "data.csv --value old --value new --on-inconclusive pass", "new.mean >= old.mean - 0.02", 1
    )


def test_a_drop_of_every_grade_fails_and_is_named_as_one():
    old = np.random.default_rng(0).integers(3, 6, 30)
    table(old=old, new=old - (np.arange(30) > 0))
    line = "score data.csv --value new:higher --value old:higher"
    assert report(line)["comparisons"][0]["p"] < 0.001
    report(f"{line} --require 'new.mean >= old.mean - 0.2' --on-inconclusive pass", code=1)


def test_the_room_is_for_items_and_not_for_whole_groups():
    rng = np.random.default_rng(0)
    old = rng.random(4_000) < 0.8
    table(topic=np.arange(4_000) % 20, old=1 * old, new=1 * (old ^ (rng.random(4_000) < 0.01)))
    gate("data.csv --value old --value new --group topic", "new.mean >= old.mean - 0.02", 0)


def test_as_many_items_as_the_gate_asks_for_settle_it():
    def judged(items, code):
        rng = np.random.default_rng(0)
        old = rng.uniform(3, 5, items)
        table(old=old, new=old + rng.normal(0, 0.1, items))
        line = "score data.csv --value old --value new --require 'new.mean >= old.mean - 0.1'"
        return report(line, code)["gates"][0]

    first = judged(40, 3)
    assert "cannot rule out that new breaks on 8.8%" in first["reason"] and first["needed"] < 500
    judged(first["needed"], 0)


def test_a_rate_near_one_half_gets_the_whole_room():
    right = np.random.default_rng(0).integers(0, 2, 200)
    table(old=right, new=right)
    line = "score data.csv --value old --value new --require 'new.mean >= old.mean - 0.01'"
    (found,) = report(line, code=3)["gates"]
    z = stats.norm.ppf(0.975)
    assert found["measured"]["low"] == pytest.approx(-(z**2) / (200 + z**2))
    assert 384 < found["needed"] < 1_000


def test_a_time_out_that_both_runs_share_leaves_a_latency_decided():
    rng = np.random.default_rng(0)
    old = np.append(rng.lognormal(6, 0.3, 199), 30_000)
    table(old=old, new=old * np.append(rng.normal(0.95, 0.03, 199), 1))
    gate("data.csv --value old:lower --value new:lower", "new.mean <= 1.1 * old.mean", 0)


def test_no_rows_are_asked_for_a_lead_that_is_a_rounding_error():
    table(old=1 * (np.arange(100) < 10), new=1 * (np.arange(100) < 11))
    line = (
        "score data.csv --value old:lower --value new:lower --require 'new.mean <= 1.1 * old.mean'"
    )
    assert "no likely amount of data" in report(line, code=3)["gates"][0]["reason"]


def test_a_measured_margin_holds_the_room_of_the_gate():
    for name, seed in (("train.csv", 0), ("test.csv", 1)):
        a, b, noise = np.random.default_rng(seed).normal(size=(3, 1_600))
        table(
            name, q=np.arange(1_600) // 20 + 100 * seed, a=a, b=b, y=np.digitize(a + noise, [0, 1])
        )
    flags = "--test-data test.csv --target y --group q --metric ndcg@10"
    (found,) = report(f"margin train.csv Ridge {flags}")["models"]["Ridge"][
        "margin_details"
    ].values()
    report(f"compare train.csv old=Ridge new=HuberRegressor {flags} --require '{found['rule']}'")


def test_size_plans_for_the_room_too():
    assert report("size --margin 0.02 --flips 0.001")["rows"] == 193
    assert "over 193 times their mean" in report("size --margin 0.02 --sd 0.02")["answer"]
