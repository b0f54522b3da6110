"""Times whose spelling could put them in the wrong order."""

import numpy as np
import pandas as pd
import pytest
from harness import metric, refused, report, table

LINE = "cv data.csv Ridge --target y --time t --metric mae"
WEEKS = pd.date_range("2009-01-05", periods=150, freq="7D")


def series(times, name="data.csv"):
    rng = np.random.default_rng(0)
    table(name, t=list(times), x=rng.normal(size=len(times)), y=rng.normal(size=len(times)))


def mae(flags=""):
    return metric(report(f"{LINE} {flags}"), "mae")["estimate"]


@pytest.mark.parametrize(("point", "periods"), [("", 12), ("", 52), (".", 52)])
def test_a_period_needs_its_leading_zero(point, periods):
    pairs = [divmod(number, periods) for number in range(150)]
    series([f"{2009 + year}{point}{period + 1}" for year, period in pairs])
    refused(LINE, "two digits")
    series([f"{2009 + year}{point}{period + 1:02}" for year, period in pairs])
    padded = mae()
    series(range(150))
    assert padded == mae()


@pytest.mark.parametrize("times", [20_095 + np.arange(150), 2009 + np.arange(150) / 4])
def test_counters_and_fractions_of_years_are_numbers(times):
    series(times)
    found = mae()
    series(range(150))
    assert found == mae()


@pytest.mark.parametrize("spelling", ["%G-W%V", "%Y-W%W"])
def test_weeks_are_read_by_their_format(spelling):
    series(WEEKS)
    expected = mae()
    series(WEEKS.strftime(spelling))
    assert mae(f"--date-format {spelling}") == expected


def test_times_with_and_without_an_offset_have_no_order():
    minutes = pd.date_range("2023-10-04", periods=150, freq="min")
    series(minutes[:100], "test.csv")
    line = "holdout data.csv Ridge --target y --time t --test-data test.csv"
    series(minutes[100:].tz_localize("Asia/Tokyo"))
    refused(line, "names its offset")
    series(minutes[100:].strftime("%Y-%m-%d %H:%M:%S+09"))
    refused(line, "names its offset")
    series(minutes[100:].tz_localize("UTC") - pd.Timedelta(days=1))
    report(line)


def test_the_flag_gives_the_format_of_a_test_file_beside_iso_dates():
    line, found = "holdout data.csv Ridge --target y --time t --test-data test.csv", []
    series(WEEKS[:100])
    for spelling in ("%Y-%m-%d", "%d/%m/%Y"):
        series(WEEKS[100:].strftime(spelling), "test.csv")
        found.append(report(f"{line} --date-format {spelling}")["models"]["Ridge"]["metrics"])
    assert found[0] == found[1]
