"""--by step gives the subgroups that a column of the true horizons gives."""

import numpy as np
import pandas as pd
import pytest
from harness import report

LINE = "score cv.csv --target y --pred p --group shop --time ds --metric mae"
CALENDARS = {
    "months": pd.date_range("2015-01-01", periods=40, freq="MS"),
    "ends of quarters": pd.date_range("2015-01-01", periods=40, freq="QE"),
    "weeks": pd.date_range("2015-01-01", periods=40, freq="W"),
    "days": pd.date_range("2015-01-01", periods=40),
    "numbers": np.arange(40),
    "working days": pd.bdate_range("2015-01-01", periods=41).delete(9),
    "hours": pd.date_range("2015-01-01", periods=40, freq="h"),
    "months as numbers": pd.date_range("2015-09-01", periods=40, freq="MS").strftime("%Y%m"),
    "days as numbers": pd.date_range("2015-01-28", periods=40).strftime("%Y%m%d"),
    "thirty days": pd.date_range("2015-01-01", periods=40, freq="30D"),
    "halves of months": pd.date_range("2015-01-01", periods=40, freq="SMS"),
    "weeks with a holiday": pd.to_datetime("2015-01-02")
    + pd.to_timedelta(7 * np.arange(40) - (np.arange(40) == 3), "D"),
}


def backtest(calendar, shifts=(0,) * 8):
    """Six steps from each of four cutoffs. Each series may lie later by its shift."""
    times = CALENDARS[calendar]
    frame = pd.DataFrame(
        {
            "shop": f"s{shop}",
            "cutoff": times[at + shift],
            "ds": times[at + shift + h],
            "h": h,
            "fold": at,
        }
        for shop, shift in enumerate(shifts)
        for at in (0, 6, 12, 18)
        for h in range(1, 7)
    )
    rng = np.random.default_rng(0)
    frame["y"] = rng.normal(100, 20, len(frame))
    return frame.assign(p=frame.y + frame.h * rng.normal(size=len(frame)))


def assert_steps_are_the_horizons(frame, flags="--fold-column cutoff"):
    frame.to_csv("cv.csv", index=False)
    slices = report(f"{LINE} {flags} --by step")["models"]["p"]["slices"]
    errors = (frame.y - frame.p).abs().groupby(frame.h).mean()
    found = {name: one["metrics"]["mae"]["estimate"] for name, one in slices.items()}
    assert found == pytest.approx({f"step={h}": error for h, error in errors.items()})


@pytest.mark.parametrize("calendar", CALENDARS)
def test_a_blank_target_moves_no_later_step(calendar):
    frame = backtest(calendar)
    frame.loc[frame.sample(20, random_state=0).index, "y"] = np.nan
    assert_steps_are_the_horizons(frame)


@pytest.mark.parametrize("calendar", list(CALENDARS)[:5])
@pytest.mark.parametrize("horizons", [[1, 3, 6], [3, 4]])
def test_some_of_the_horizons_keep_their_numbers(calendar, horizons):
    frame = backtest(calendar)
    assert_steps_are_the_horizons(frame[frame.h.isin(horizons)])


@pytest.mark.parametrize("shifts", [(0,) * 8, range(8)])
def test_without_cutoffs_a_window_starts_at_its_first_time(shifts):
    frame = backtest("months", shifts).drop(columns="cutoff").drop(index=[2, 26])
    assert_steps_are_the_horizons(frame, "--fold-column fold")


def test_series_with_times_of_their_own_count_their_rows():
    frame = backtest("numbers").query("fold == 0").drop(columns=["cutoff", "fold"])
    frame["ds"] = np.random.default_rng(0).integers(1, 50, len(frame)).cumsum()
    assert_steps_are_the_horizons(frame, "")


@pytest.mark.parametrize("calendar", CALENDARS)
def test_one_short_forecast_counts_from_one(calendar):
    assert_steps_are_the_horizons(backtest(calendar).query("fold == 0 and h <= 5"), "")
