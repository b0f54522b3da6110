"""A statistic's default interval reaches beyond the draws, which hold only the sample's values."""

import numpy as np
import pytest
from harness import limits, report, table, warning, write
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from resample_cli.features.bootstrap.known_limits import of_deviation, of_mean, of_quantile


def interval(name, flags=""):
    found = report(f"bootstrap data.csv --statistic '{name}' --draws 400 {flags}")
    return limits(found["statistics"][name])


def test_a_rare_event_gets_at_least_wilsons_limit():
    table(bad=1 * (np.arange(200) == 0))
    wilson = proportion_confint(1, 200, method="wilson")[1]
    assert interval("mean(bad)")[1] == pytest.approx(wilson, rel=0.02)
    assert interval("mean(bad)", "--interval percentile")[1] < 0.8 * wilson


@pytest.mark.parametrize(("rows", "share"), [(40, 0.5), (72, 0.95), (500, 0.99), (300, 0.1)])
def test_the_limits_of_a_quantile_are_scipys(rows, share):
    values = np.random.default_rng(0).lognormal(size=rows)
    expected = stats.quantile_test(values, p=share).confidence_interval()
    assert of_quantile(share, values, np.arange(rows), 0.95).limits == tuple(expected)


@pytest.mark.parametrize(("rows", "code"), [(367, 1), (368, 0)])
def test_an_extreme_quantile_takes_many_rows(rows, code):
    table(ms=np.random.default_rng(0).lognormal(5, 0.5, rows).round())
    found = report("bootstrap data.csv --draws 400 --require 'quantile(ms, 0.99) <= 5000'", code)
    assert ("has no interval" in warning(found, "misleading-interval")) == bool(code)


def test_copies_within_a_group_are_no_more_trials():
    once = np.random.default_rng(0).lognormal(size=50)
    table(g=np.repeat(np.arange(50), 10), ms=np.repeat(once, 10))
    assert interval("quantile(ms, 0.95)", "--group g") == (None, None)
    assert interval("quantile(ms, 0.95)")[1] <= once.max()


@pytest.mark.parametrize("formula", [of_mean, of_deviation])
def test_the_upper_limit_of_skewed_values_seldom_falls_short(formula):
    samples = np.random.default_rng(0).exponential(size=(1_000, 100))
    highs = np.array([formula(one, np.arange(100), 0.95).limits[1] for one in samples])
    assert np.mean(highs < 1) < 0.06


@pytest.mark.parametrize("prefix", ["", "c"])
def test_a_function_sees_two_copies_of_a_group_as_two_groups(prefix):
    rng = np.random.default_rng(0)
    customers = [f"{prefix}{one}" for one in np.repeat(np.arange(10, 90), 5)]
    frame = table(g=customers, amount=rng.exponential(7, 400))
    write(
        "mine.py",
        f"""
        def spend(frame):
            return frame.groupby("g").amount.sum().mean()
        def looked_up(frame):
            return 5 * frame[frame.g.isin({frame.g.unique().tolist()})].amount.mean()
        """,
    )
    by_rows = 5 * np.array(interval("mean(amount)", "--group g --interval percentile"))
    assert interval("mine:spend", "--group g") == pytest.approx(by_rows)
    assert interval("mine:looked_up", "--group g") == pytest.approx(by_rows)


@pytest.mark.parametrize(("bound", "code"), [(80, 3), (200, 0)])
def test_a_statistic_that_every_draw_lowers(bound, code):
    table(code=np.arange(100))
    write("mine.py", "def kinds(frame): return frame.code.nunique()")
    line = "bootstrap data.csv --statistic mine:kinds --draws 400"
    report(f"""{line} --require '"mine:kinds" <= {bound}'""", code)


@pytest.mark.parametrize(
    "line",
    [
        "score data.csv --value level --require 'mean <= 260'",
        "bootstrap data.csv --draws 400 --require 'mean(level) <= 260'",
        "bootstrap data.csv --draws 400 --require 'std(level) <= 0.5'",
        "bootstrap data.csv --draws 400 --require 'mean(spent) <= 0.05'",
    ],
)
def test_a_column_that_is_stuck_passes_no_ceiling(line):
    table(level=[250.1] * 100, spent=0)
    report(line, code=3)


def test_grades_of_4_and_5_leave_room_for_a_lower_one():
    table(grade=np.where(np.arange(50) < 2, 4, 5))
    assert interval("mean(grade)")[0] < 4.7


@pytest.mark.parametrize(("others", "code"), [(150, 0), (0, 3)])
def test_a_median_among_many_ties_may_be_known_exactly(others, code):
    table(grade=np.random.default_rng(0).permutation(np.where(np.arange(1_000) < others, 3, 5)))
    found = report("bootstrap data.csv --draws 400 --require 'median(grade) >= 4'", code)
    assert bool(warning(found, "misleading-interval")) == bool(code)
