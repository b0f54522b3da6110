"""`size --margin`: the paired items with which a harmless change passes."""

import math

import pytest
from harness import refused, report
from statsmodels.stats.power import TTestPower


@pytest.mark.parametrize(
    ("flips", "margin", "power"),
    [(0.02, 0.01, 0.8), (0.05, 0.02, 0.8), (0.1, 0.02, 0.9), (0.3, 0.4, 0.8)],
)
def test_the_items_are_those_of_statsmodels(flips, margin, power):
    sd = math.sqrt(flips)
    wanted = TTestPower().solve_power(margin / sd, None, 0.025, power, "larger")
    for spread in (f"--flips {flips}", f"--sd {sd}"):
        assert report(f"size --margin {margin} {spread} --power {power}")["rows"] == math.ceil(
            wanted
        )


def test_flags_that_do_not_go_together_are_refused():
    refused("size --margin 0.01", "one of --flips and --sd")
    refused("size --margin 0.01 --rate 0.8", "--rate does not apply")
    refused("size --margin 2 --flips 0.1", "as a share")
    refused("size --rate 0.5 --half-width 0.1 --flips 0.1", "Add --margin")
