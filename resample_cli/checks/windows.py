"""Features and forecasts that are computed from a window of the target which was not shifted.

A rolling mean of the target is fair only if its window ends before the row's own time.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.checks.least_squares import left_by
from resample_cli.checks.some_columns import at_both_ends
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Dataset, Finding, Floats, Ints
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# A window may reach so many periods back, and half as many ahead.
REACH = 31
# So many columns are tried, each on so many rows. A fit needs so many rows for each of its terms.
COLUMNS, ROWS, ROWS_PER_TERM = 50, 400, 4
# The window must leave under this share of what the past leaves, and of what the own target leaves.
LEAVES = 0.01
# Among so many values, this share of the rows does not meet its own target first by chance.
MANY_VALUES, OWN_SHARE = 20, 0.03

UNSHIFTED = "is computed from a window of the target that reaches each row's own time or later"


def unshifted_windows(dataset: Dataset, columns: Mapping[str, Floats]) -> Iterator[str]:
    """The columns x that the targets y give, but only with the help of y[t] or later ones.

    The fit has x[t−1] too, so that it also finds an exponential mean and a running total.
    """
    if dataset.time is None or not columns or len(dataset.target.class_names) > 2:
        return
    order = in_order_of_time(dataset)
    back = min(REACH, int(np.median(np.bincount(dataset.series))) // 3)
    ahead, series = back // 2, dataset.series[order]
    middles = np.arange(back, len(order) - ahead)
    middles = middles[series[middles - back] == series[middles + ahead]][-ROWS:]
    windows = order[middles[:, None] + np.arange(-back, ahead + 1)]
    targets = dataset.target.values[windows].astype(float)
    for name, values in at_both_ends(columns, COLUMNS).items() if back > 1 else ():
        own, last = values[windows[:, back]], values[windows[:, back - 1]]
        is_known = np.isfinite(own) & np.isfinite(last)
        terms = np.column_stack([last, targets])[is_known]
        if len(terms) < ROWS_PER_TERM * terms.shape[1]:
            continue
        known = targets[is_known], own[is_known], back
        if _is_picked_from(*known) or _is_a_ratio(*known):
            yield name
            continue
        left = left_by(terms, own[is_known]) + np.finfo(float).eps * own[is_known].var()
        past, present = terms[:, : back + 1], terms[:, [back + 1]]
        if all(left < LEAVES * left_by(part, own[is_known]) for part in (past, present)):
            yield name


def lag_of(dataset: Dataset, values: NDArray[Any]) -> int | None:
    """How many periods earlier the column was its series' target, wherever that has changed."""
    if dataset.time is None:
        return None
    order = in_order_of_time(dataset)
    targets, own = dataset.target.decode(dataset.target.values[order]), values[order]
    series, times = dataset.series[order], dataset.time.codes[order]
    for lag in range(1, REACH + 1):
        periods = times[lag:] - times[:-lag]
        has_changed = (series[lag:] == series[:-lag]) & (periods > 0)
        has_changed &= (targets[lag:] != targets[:-lag]) & pd.notna(own[lag:])
        are_equal = (own[lag:] == targets[:-lag])[has_changed]
        if len(are_equal) >= MANY_VALUES and are_equal.mean() >= 1 - LEAVES:
            return int(np.median(periods[has_changed]))
    return None


def _is_picked_from(windows: Floats, values: Floats, back: int) -> bool:
    """A rolling maximum, minimum or median is one of its window's targets, at times the row's own.

    Stock that limits sales equals them at times too, but is otherwise none of them.
    """
    is_equal = np.isclose(windows, values[:, None], rtol=1e-6, atol=0)
    is_only_own = is_equal[:, back] & ~is_equal[:, :back].any(axis=1)
    is_picked = is_equal.any(axis=1).mean() >= 1 - LEAVES and is_only_own.mean() >= OWN_SHARE
    return bool(is_picked and len(np.unique(values)) >= MANY_VALUES)


def _is_a_ratio(windows: Floats, values: Floats, back: int) -> bool:
    """A percentage change, a ratio to a rolling mean or a rolling z-score of the own target."""
    own = windows[:, back]
    with np.errstate(all="ignore"):
        for length in range(2, back + 2):
            window = windows[:, back + 1 - length : back + 1]
            mean = window.mean(axis=1)
            ratios = own / window[:, 0], own / mean, (own - mean) / window.std(axis=1)
            with_own, *with_ratios = np.asarray(np.corrcoef([values, own, *ratios]))[0, 1:] ** 2
            if with_own < 1 - LEAVES and any(share > 1 - LEAVES / 10 for share in with_ratios):
                return len(np.unique(values)) >= MANY_VALUES
    return False


def forecasts_by_row(held_out: HeldOut) -> Floats:
    """For each row of the dataset. NaN where a row was not tested."""
    forecasts = np.full(len(held_out.design.dataset), np.nan)
    forecasts[held_out.predictions.rows] = held_out.predictions.outcomes.predicted
    return forecasts


def window_doubts(board: Scoreboard) -> Iterator[Finding]:
    dataset = board.design.dataset
    if dataset.time is None or dataset.target.classes is not None or not dataset.target.exists:
        return
    forecasts = {name: forecasts_by_row(held_out) for name, held_out in board.held_outs.items()}
    for name in unshifted_windows(dataset, forecasts):
        yield Finding(
            Code.LEAKAGE,
            f"The forecast of {quoted(name)} {UNSHIFTED}.",
            remedy="Shift the window, so that it ends before the time that is forecast.",
            models=[name],
        )


def in_order_of_time(dataset: Dataset) -> Ints:
    """Where a time repeats within a series, only the file's order can tell the series apart."""
    assert dataset.time is not None
    cells = dataset.series * len(dataset.time.levels) + dataset.time.codes
    order = np.argsort(cells, kind="stable")
    return order if np.diff(cells[order]).all() else np.arange(len(dataset))
