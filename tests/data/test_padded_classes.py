"""Classes that are written as codes with leading zeros."""

import numpy as np
import pytest
from harness import refused, report, table

LINES = [
    "holdout data.csv LogisticRegression --target y --drop guess",
    "score data.csv --target y --pred guess",
]


def coded(codes):
    rng = np.random.default_rng(0)
    y = np.tile(codes, 40)
    table(x=rng.normal(size=len(y)), y=y, guess=rng.permutation(y))


@pytest.mark.parametrize("line", LINES)
def test_two_spellings_of_one_number_are_not_merged(line):
    coded(["01", "1", "2"])
    refused(line, "one class or two")


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("codes", [["01", "02", "10"], ["c01", "c1", "c2"], ["01", "1", "other"]])
def test_codes_with_one_reading_stay_apart(line, codes):
    coded(codes)
    assert len(report(line)["data"]["classes"]) == 3
