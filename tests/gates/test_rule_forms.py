"""Relative rules, and what the grammar suggests for a rule that it cannot read."""

import numpy as np
import pandas as pd
import pytest
from harness import classes, refused, report, room, run, table, write
from scipy import stats

from resample_cli.errors import InputError
from resample_cli.gates.syntax import parse_rule


def test_a_relative_rule_is_judged_on_the_paired_interval():
    rng = np.random.default_rng(0)
    old = rng.exponential(size=4_000)
    new = old * rng.normal(1.05, 0.3, 4_000).clip(0)
    table(y=np.zeros(4_000), old=old, new=new)
    line = "score data.csv --target y --task regression --pred old --pred new --require"
    report(f"{line} 'new.mae <= 1.1 * old.mae'")
    report(f"{line} 'new.mae <= old.mae * 1.02'", code=1)
    (gate,) = report(f"{line} 'new.mae <= 1.05 * old.mae'", code=3)["gates"]
    centre, high = (
        np.mean(new - 1.05 * old),
        stats.ttest_rel(new, 1.05 * old).confidence_interval().high,
    )
    tail = max(room(np.arange(9.0), errors) for errors in (old, new)) * 0.4
    expected = centre + (high - centre) * (1 + tail)
    assert gate["margin_needed"] == pytest.approx(expected)
    assert "minus 1.05 times that of old" in gate["reason"]
    report(f"{line} 'new.mae <= 1.05 * old.mae + {expected * 1.01}'")


def test_a_relative_rule_on_accuracy_and_in_rank():
    table(y=[0, 1] * 100, old=[0, 1] * 90 + [1, 0] * 10, new=[0, 1] * 90 + [1, 0] * 10)
    line = "score data.csv --target y --pred old --pred new --require"
    report(f"{line} 'new.accuracy >= 0.97 * old.accuracy'")
    report(f"{line} 'new.accuracy >= 1.02 * old.accuracy'", code=1)
    write("folds.csv", "old,new\n10,10.4\n11,11.6\n12,12.5\n10.5,11.1\n11.5,12")
    report("rank folds.csv --rows folds --require 'new.score <= 1.1 * old.score'")
    report("rank folds.csv --rows folds --require 'new.score <= 1.01 * old.score'", code=1)
    refused(f"{line} '0.9 <= accuracy <= 0.8'", "lower limit")


@pytest.mark.parametrize(
    "typed",
    [
        "accuracy => 0.8",
        "accuracy >= 80%",
        "accuracy >= 0,8",
        "0.8 <= accuracy",
        "new.mae <= old.mae + 2%",
        "new.mae / old.mae <= 1.02",
        "new.mae <= 1.02 old.mae",
        "new.f1 - old.f1 >= -0.01",
        "oe_ratio between 0.8 and 1.2",
        "oe_ratio >= 0.8 and oe_ratio <= 1.2",
    ],
)
def test_a_rule_in_another_form_is_refused_with_examples(typed):
    with pytest.raises(InputError) as raised:
        parse_rule(typed, "")
    assert "new.mae <= 1.02 * old.mae" in raised.value.remedy


def test_a_rule_may_name_an_own_metric_without_its_module_and_columns():
    classes(300, labels=(0, 1), amount=np.random.default_rng(1).uniform(1, 9, 300))
    write("m.py", "def profit(y_true, y_pred, amount): return ((y_true == y_pred) * amount).mean()")
    line = "cv data.csv LogisticRegression --target y --metric 'm:profit(amount=amount):higher'"
    gate = report(f"{line} --require 'profit >= 3'")["gates"][0]
    assert gate["metric"] == "m:profit(amount=amount)"


@pytest.mark.parametrize(
    ("typed", "advised"),
    [
        ("champion.r2<=challenger.r2+0.01", "challenger.r2 >= champion.r2 - 0.01"),
        ("champion.mae ≥ 0.8 * challenger.mae - 2", "challenger.mae <= 1.25 * champion.mae + 2.5"),
        ("champion.mae > challenger.mae", "challenger.mae < champion.mae"),
    ],
)
def test_a_rule_with_the_baseline_on_the_left_is_given_from_the_other_side(typed, advised):
    rng = np.random.default_rng(0)
    y = rng.normal(50, 10, 300)
    table(y=y, champion=y + rng.normal(0, 4, 300), challenger=y + rng.normal(0, 2, 300))
    line = "score data.csv --target y --pred champion --pred challenger"
    refused(f"{line} --require '{typed}'", advised)
    assert report(f"{line} --require '{advised}'")["outcome"] == "pass"


@pytest.mark.parametrize("ending", ["xlsx", "parquet"])
def test_a_rule_names_a_day_alike_in_every_format(ending):
    frame = classes(400).assign(day=pd.to_datetime(["2024-02-01", "2024-02-02"] * 200))
    frame.to_csv("data.csv", index=False)
    getattr(frame, "to_excel" if ending == "xlsx" else "to_parquet")(f"data.{ending}", index=False)
    rest = "GaussianNB --target y --drop day --require 'accuracy[day=2024-02-02] > 0.6'"
    plain, typed = (report(f"cv data.{one} {rest}")["gates"][0] for one in ("csv", ending))
    assert typed["measured"] == plain["measured"]


@pytest.mark.parametrize("flag", ["--ignore", "--na"])
@pytest.mark.parametrize("following", ["--require='accuracy > 0.99'", "-o"])
def test_a_flag_whose_variable_is_empty_swallows_no_other(flag, following):
    classes()
    refused(f"cv data.csv GaussianNB --target y {flag} {following}", f"{flag} has no value")


@pytest.mark.parametrize(("margin", "code"), [(2, 2), (0.02, 0)])
def test_a_factor_does_not_hide_a_margin_that_nothing_could_break(margin, code):
    classes()
    line = "compare data.csv old=GaussianNB new=LogisticRegression --target y --dry-run"
    found = run(f"{line} --require 'new.accuracy >= 0.99 * old.accuracy - {margin}'")
    assert (found.code, "[vacuous-rule]" in found.err) == (code, bool(code))
