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
