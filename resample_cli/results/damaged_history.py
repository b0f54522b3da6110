"""Earlier values of --train-data that would make every scaled error look small."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from resample_cli.errors import InputError
from resample_cli.records import Dataset, Finding, Ints
from resample_cli.report import Code
from resample_cli.text.phrases import counted, quoted

# The factors by which the history may differ from the tested values: at the same times and, where
# it has none of those, in its latest values.
REVISED, GROWN, LATEST = 1.1, 20, 12
# A smaller fall counts if it comes at once, by at least this factor, and lasts.
STEP = 4
# And the factor by which all of a series' past may exceed all of its tested values.
HIGHER = 1.5
# Among so many series, the past and the tested levels have at least this rank correlation.
MANY_SERIES, LEAST_LIKENESS = 10, 0.5


def history_findings(
    both: Dataset, series: Ints, earlier: Ints, tested: Ints, source: str
) -> Iterator[Finding]:
    """`both` has the rows of the history and the tested ones, and `series` the series of each."""
    assert both.time is not None
    _check_one_unit(both, series, earlier, tested)
    before = earlier[both.time.codes[earlier] < both.time.codes[tested].min()]
    yield from _changed_unit_stops(both, series, before, source)
    yield from _higher_history_stops(both, series, before, tested, source)
    yield from _other_series_stops(both, series, before, tested, source)
    yield from _filled_zero_doubts(both, series, before, tested, source)


def _check_one_unit(both: Dataset, series: Ints, earlier: Ints, tested: Ints) -> None:
    """A history in other units would make any error look small, or large."""
    assert both.time is not None
    sizes = pd.Series(np.abs(both.target.values), [series, both.time.codes])
    known, own = (sizes.iloc[rows].groupby(level=[0, 1]).first() for rows in (earlier, tested))
    ratios, most = (known / own).replace([0, np.inf], np.nan).dropna(), REVISED
    lowest, highest = ratios.groupby(level=0).min(), ratios.groupby(level=0).max()
    are_off = ((lowest > GROWN) | (highest < 1 / GROWN)) & (highest < REVISED * lowest)
    if are_off.any():
        # A few series in another unit leave the median of all at 1.
        ratios = lowest[are_off]
    elif ratios.empty:
        latest = known.groupby(level=0).tail(LATEST).groupby(level=0).mean()
        ratios = (latest / own.groupby(level=0).mean()).replace([0, np.inf], np.nan).dropna()
        most = GROWN
    if not ratios.empty and not 1 / most < (ratio := ratios.median()) < most:
        raise InputError(
            f"Its values of {quoted(both.target.name)} are about {ratio:.3g} times those of "
            "tested rows, so they cannot scale their errors.",
            "Write both files in one unit, and name the series alike.",
            both.source,
        )


def _changed_unit_stops(both: Dataset, series: Ints, rows: Ints, source: str) -> Iterator[Finding]:
    """A history that was once kept in cents has the errors of those years as its scale."""
    assert both.time is not None
    rows = rows[np.argsort(both.time.codes[rows], kind="stable")]
    sizes = pd.Series(np.abs(both.target.values[rows]), series[rows]).groupby(level=0)
    falls = sizes.max() / sizes.tail(LATEST).groupby(level=0).median()
    fall = falls.replace(np.inf, 1).median()
    if fall > 2 * GROWN or (fall > STEP and sizes.apply(_largest_step).median() > STEP):
        yield Finding(
            Code.UNLIKE_SCALES,
            f"In {source}, most series once had about {fall:.0f} times their latest values, which "
            "makes every scaled error look small. Write them in one unit.",
            column=both.target.name,
        )


def _largest_step(values: pd.Series) -> float:
    """The largest factor by which all earlier values exceed all later ones."""
    own = values.to_numpy()[values.to_numpy() > 0]
    if len(own) < LATEST:
        return 1.0
    earlier, later = np.minimum.accumulate(own), np.maximum.accumulate(own[::-1])[::-1]
    # Each side has at least two values.
    return float(np.max(earlier[1:-2] / later[2:-1]))


def _higher_history_stops(
    both: Dataset, series: Ints, before: Ints, tested: Ints, source: str
) -> Iterator[Finding]:
    """Series do not all fall, just where the backtest starts, far below anything in their past."""
    sizes = pd.Series(np.abs(both.target.values), series)
    past, own = (sizes.iloc[rows].groupby(level=0) for rows in (before, tested))
    is_higher = (past.min() / own.max()).dropna() > HIGHER
    if len(is_higher) and is_higher.mean() > 0.5:
        yield Finding(
            Code.UNLIKE_SCALES,
            f"In {source}, most series always had over {HIGHER} times their largest tested value, "
            "which makes every scaled error look small. Write them in one unit.",
            column=both.target.name,
        )


def _other_series_stops(
    both: Dataset, series: Ints, before: Ints, tested: Ints, source: str
) -> Iterator[Finding]:
    """Series that lie far apart in the backtest were in about that order before it.

    Over many years they may overtake one another, so their last values count too.
    """
    assert both.time is not None
    before = before[np.argsort(both.time.codes[before], kind="stable")]
    values = pd.Series(both.target.values, series)
    past, own = (values.iloc[rows].groupby(level=0) for rows in (before, tested))
    are_apart = own.ngroups >= MANY_SERIES and own.mean().std() > 2 * own.std().mean()
    levels = pd.DataFrame({"mean": past.mean(), "last": past.last(), "tested": own.mean()})
    if are_apart and levels.corr("spearman").tested.drop("tested").max() < LEAST_LIKENESS:
        yield Finding(
            Code.UNLIKE_SCALES,
            f"The levels of the series in {source} are unrelated to their tested levels. Check "
            "that each value is written under its own series.",
            column=both.target.name,
        )


def _filled_zero_doubts(
    both: Dataset, series: Ints, before: Ints, tested: Ints, source: str
) -> Iterator[Finding]:
    """Zeros for an outage, or for the time before a launch, are errors of the naive forecast.

    Closing days and slow sellers are no such thing, since the backtest has their zeros too.
    """
    assert both.time is not None
    values = both.target.values
    rows = before[np.lexsort((both.time.codes[before], series[before]))]
    if not values[tested].all() or values[rows].all():
        return

    def scales(rows: Ints) -> pd.Series:
        changes = pd.Series(values[rows], series[rows]).groupby(level=0).diff().abs()
        return changes.groupby(level=0).mean()

    if (scales(rows) / scales(rows[values[rows] != 0])).replace(np.inf, 1).mean() > REVISED:
        yield Finding(
            Code.POSSIBLE_MISSING,
            f"{source} has {counted(int(np.sum(values[rows] == 0)), 'zero')}, and the tested "
            "rows have none. That makes the scaled errors look small.",
            remedy="If nothing was recorded then, leave those rows out.",
            column=both.target.name,
            is_only_for_bounds=True,
        )
