"""Groups, times and means of the target that no column names as such."""

import numpy as np
import pandas as pd
import pytest
from harness import classes, doubt_codes, report, table, warning


@pytest.mark.parametrize("smoothing", [2, 20])
def test_a_smoothed_encoding_of_the_whole_file_is_a_leak(smoothing):
    rng = np.random.default_rng(0)
    town = rng.integers(0, 300, 4000)
    y = pd.Series(rng.random(4000) < rng.beta(3, 6, 300)[town]).astype(int)
    for source, found in ((slice(2000), ["leakage"]), (slice(2000, None), [])):
        by_town, mean = y[source].groupby(town[source]), y[source].mean()
        rates = (by_town.sum() + smoothing * mean) / (by_town.size() + smoothing)
        table(rate=rates.reindex(town[:2000], fill_value=mean).round(4).to_numpy(), y=y[:2000])
        assert ("leakage" in doubt_codes("cv data.csv GaussianNB --target y --dry-run")) == bool(
            found
        )


@pytest.mark.parametrize(("drift", "found"), [(1, ["possible-time"]), (0, [])])
def test_a_date_in_three_columns_is_a_time(drift, found):
    rng, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=900)
    y = drift * rng.normal(size=900).cumsum() + rng.normal(size=900)
    frame = pd.DataFrame({"Day": days.day, "Month": days.month, "Year": days.year, "y": y})
    frame.sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    assert doubt_codes("cv data.csv Ridge --target y --dry-run") == found


def test_blocks_of_like_rows_are_subjects_although_no_column_names_them():
    rng, line = np.random.default_rng(0), "cv data.csv GaussianNB --target y --dry-run"
    patients = classes(120, c=rng.normal(size=120))
    visits = patients.loc[patients.index.repeat(6)].reset_index(drop=True)
    visits[list("abc")] += rng.normal(0, 0.5, (720, 3))
    visits.to_csv("data.csv", index=False)
    assert "Neighbouring rows" in warning(report(line), "possible-group")
    for key in ("y", "a"):
        classes(720, signal=4).sort_values(key).to_csv("data.csv", index=False)
        assert not doubt_codes(line)
