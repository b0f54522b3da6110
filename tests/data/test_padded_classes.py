"""Classes, groups and categories that are written as codes with leading zeros."""

import numpy as np
import pandas as pd
import pytest
from harness import refused, report, spec, table

from resample_cli.data.labels import label_key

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


def test_a_group_that_lost_its_zeros_is_still_on_both_sides():
    rng, people = np.random.default_rng(0), np.arange(120) % 40
    for name, width in (("train.csv", 4), ("test.csv", 1)):
        ids = [f"{one:0{width}}" for one in people]
        table(name, x=rng.normal(size=120), person=ids, y=rng.normal(size=120))
    refused("holdout train.csv Ridge --target y --group person --test-data test.csv", "both")


def test_a_category_that_lost_its_zeros_keeps_its_effect():
    rng, codes = np.random.default_rng(0), np.arange(200) % 5
    y, found = codes**2 + rng.normal(size=200), []
    table("train.csv", town=[f"{one:03}" for one in codes], y=y)
    spec(models={"m": {"estimator": "Ridge"}}, categorical=["town"])
    for width in (3, 1):
        table("test.csv", town=[f"{one:0{width}}" for one in codes], y=y + 0.1)
        found.append(report("holdout train.csv spec.yaml --test-data test.csv")["models"]["m"])
    assert found[0]["metrics"] == found[1]["metrics"]


def test_the_region_na_of_a_parquet_file_is_no_gap_in_a_test_file():
    rng, codes = np.random.default_rng(0), np.arange(200) % 3
    frame = pd.DataFrame({"region": np.array(["EU", "NA", "AS"])[codes]})
    frame.assign(y=codes + rng.random(200)).to_parquet("train.parquet")
    frame.assign(y=codes + rng.random(200)).to_csv("test.csv", index=False)
    line = "holdout train.parquet Ridge --target y --test-data test.csv --metric mae"
    refused(line, "--not-na NA")
    assert report(f"{line} --not-na NA")["models"]["Ridge"]["metrics"]["mae"]["estimate"] < 0.3


def test_a_code_too_long_for_python_to_convert_is_still_a_label():
    assert label_key("7" * 5_000) == "7" * 5_000
