"""--by step: how many periods after its cutoff each forecast lies."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli import limits
from resample_cli.data import labels
from resample_cli.errors import InputError
from resample_cli.records import Categories, Dataset, Ints, Plan
from resample_cli.tables.dates import ISO_DATE

STEP = "step"
# Series share no calendar if that gives so many times as many steps as the longest forecast has.
SCATTERED = 1.5
# Larger numbers, or those with longer gaps, may be dates: 202212 is followed by 202301.
COUNTS_UP_TO, LONGEST_GAP = 10_000, 20
# Friday to Sunday, of which some are free wherever work rests.
WEEKEND = {4, 5, 6}
SHORTEST_MONTH = 28


def with_steps(dataset: Dataset, plan: Plan, cutoffs: Categories | None) -> Dataset:
    """Add the subgroups `step`. A row that is missing or left out does not move the later ones."""
    assert dataset.time is not None
    windows = np.zeros(len(dataset), np.intp)
    for number, split in enumerate(plan.splits):
        windows[split.test] = number
    if cutoffs is not None:
        windows = cutoffs.codes
    times = pd.Series(dataset.time.codes)
    in_turn = times.groupby([windows, dataset.series]).rank(method="dense").to_numpy(np.intp)
    steps = _by_the_calendar(dataset, windows, cutoffs)
    if steps is None or len(np.unique(steps)) > SCATTERED * in_turn.max():
        steps = in_turn
    column = labels.from_values(STEP, steps)
    if (count := len(column.levels)) > limits.SUBGROUPS:
        raise InputError(
            f"There are {count:,} steps, and subgroups are at most {limits.SUBGROUPS}.",
            "If the rows are of several forecasts, name their cutoffs with --fold-column.",
        )
    return replace(dataset, subgroups={**dataset.subgroups, STEP: column})


def _by_the_calendar(dataset: Dataset, windows: Ints, cutoffs: Categories | None) -> Ints | None:
    """None where no series has two times, which would show the length of a period."""
    time = dataset.time
    assert time is not None
    time_places, cutoff_places = _places(time.levels, (cutoffs or time).levels)
    places = time_places[time.codes]
    order = np.lexsort((places, dataset.series))
    period = np.gcd.reduce(np.diff(places[order])[np.diff(dataset.series[order]) == 0])
    if not period:
        return None
    if cutoffs is None:
        return np.asarray((places - _starts(places, windows, dataset.series)) // period + 1)
    steps = np.ceil((places - cutoff_places[cutoffs.codes]) / period).astype(np.intp)
    # Some tools call the first time that is forecast the cutoff.
    return np.asarray(steps + max(1 - steps.min(), 0))


def _starts(places: Ints, windows: Ints, series: Ints) -> Ints:
    """The first time of each row's window or, where the series start apart, of its series there."""
    own = pd.Series(places).groupby([windows, series]).transform("min")
    shared = own.groupby(windows).transform("min")
    return np.asarray(shared if (own == shared).mean() > 0.5 else own)


def _places(times: NDArray[Any], cutoffs: NDArray[Any]) -> tuple[Ints, Ints]:
    """Both as whole numbers: of plain periods if those show, or else of the times that occur."""
    if times.dtype.kind in "iu" and cutoffs.dtype.kind in "iu":
        if times.max() < COUNTS_UP_TO and np.diff(times).max(initial=0) <= LONGEST_GAP:
            return times, cutoffs
    elif pd.Series([*times, *cutoffs], dtype=str).str.fullmatch(ISO_DATE.pattern).all():
        days, cutoff_days = times.astype("datetime64[D]"), cutoffs.astype("datetime64[D]")
        if unit := _plain_unit(days):
            return days.astype(unit).astype(np.intp), cutoff_days.astype(unit).astype(np.intp)
    if cutoffs is times:
        return np.arange(len(times)), np.arange(len(times))
    return np.arange(len(times)), np.searchsorted(times, cutoffs, side="right") - 1


def _plain_unit(days: NDArray[Any]) -> str | None:
    """None where some days may not count, such as weekends, or the periods differ in length."""
    gaps, weekdays = np.diff(days).astype(int), set(pd.DatetimeIndex(days).day_of_week)
    is_daily = weekdays >= WEEKEND and gaps.min() == 1
    # No two months in a row have 30 days each.
    if len(weekdays) == 1 or is_daily or (gaps == 30).all():
        return "datetime64[D]"
    return "datetime64[M]" if gaps.min() >= SHORTEST_MONTH else None
