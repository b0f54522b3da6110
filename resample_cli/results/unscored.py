"""Results that cover only a part of what was to be tested, and not a random part."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from resample_cli.checks.rules import MISSING_TARGETS
from resample_cli.checks.selective_blanks import are_lost_more_often
from resample_cli.records import Dataset, Finding, Ints, Mask
from resample_cli.report import Code
from resample_cli.results.items import Results
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import folded, listing, quoted

# Predictions with more values are scores.
FEW_LABELS = 20


def unrun_item_doubts(name: str, results: Results) -> Iterator[Finding]:
    if results.log is None or results.log.picked is None:
        return
    run, planned = results.log.picked
    if run < (1 - MISSING_TARGETS) * planned:
        yield Finding(
            Code.UNUSED_ROWS,
            f"{quoted(name)} ran only {run:,} of the task's {planned:,} samples, and they were not "
            "drawn at random.",
            remedy="Run them all, or add Inspect's --sample-shuffle.",
            models=[name],
            is_only_for_bounds=True,
        )


def lost_fold_doubts(column: str, folds: Sequence[str]) -> Iterator[Finding]:
    """Folds are numbered without a gap, unlike the sites or the years that may serve as folds."""
    found = [re.fullmatch(r"(?i)(?:fold\D?)?(\d{1,2})", name) for name in folds]
    if "fold" not in folded(column + folds[0]) or not all(found):
        return
    numbers = {int(match[1]) for match in found if match}
    if lost := sorted(set(range(1, max(numbers))) - numbers):
        yield Finding(
            Code.UNUSED_ROWS,
            f"{quoted(column)} counts up to {max(numbers)}, but no row is of fold "
            f"{listing(map(str, lost), 3)}. If a fit failed there, the rest flatter the model.",
            remedy="Give the results of every fold.",
            column=column,
            is_only_for_bounds=True,
        )


def unforecast_series_doubts(both: Dataset, is_tested: Mask, source: str) -> Iterator[Finding]:
    """`both` has the rows of the history, and then the tested ones. Ended series do not count."""
    assert both.time is not None
    times = both.time.codes
    latest = min(times[~is_tested].max(), times[is_tested].max())
    tested = np.unique(both.series[is_tested & (times >= latest)])
    # A value from after the backtest shows nothing: that at its end may be blank.
    is_due = (times >= latest) & (times <= times[is_tested].max())
    lacking = np.setdiff1d(both.series[is_due], tested)
    if len(lacking) > MISSING_TARGETS * (len(lacking) + len(tested)):
        evidence = (
            f"{len(tested):,} series have forecasts up to the last time, and {len(lacking):,} more "
            f"in {source} do not"
        )
    elif (share := _holes(both, is_tested)) > MISSING_TARGETS:
        evidence = f"At the tested times, {share:.0%} of the values in {source} have no forecast"
    else:
        return
    yield Finding(
        Code.UNUSED_ROWS,
        f"{evidence}. If the model failed on those, the rest flatter it.",
        remedy="Give each a forecast, if only a naive one.",
        is_only_for_bounds=True,
    )


def _holes(both: Dataset, is_tested: Mask) -> float:
    """The share of the known values within a series' backtest that have no forecast."""
    assert both.time is not None
    cells = pd.DataFrame({"series": both.series, "time": both.time.codes})
    forecast, known = cells[is_tested].drop_duplicates(), cells.drop_duplicates()
    first = known.series.map(forecast.groupby("series").time.min())
    last = known.series.map(forecast.groupby("series").time.max())
    is_due = known.time.between(first, last) & known.time.isin(forecast.time)
    return float(1 - len(forecast) / is_due.sum())


def selective_target_doubts(
    table: Table, truth: str, kept: Ints, outputs: Sequence[str]
) -> Iterator[Finding]:
    """Targets that are missing by what was predicted, as where only approved loans have one."""
    is_lost = np.ones(len(table), dtype=bool)
    is_lost[kept] = False
    for name in outputs if is_lost.any() else ():
        for which, is_in in _kinds_of_prediction(table, name):
            if are_lost_more_often(is_lost, is_in):
                own, others = is_lost[is_in], is_lost[~is_in]
                yield Finding(
                    Code.MISSING_TARGETS,
                    f"Where {quoted(name)} is {which}, {own.mean():.0%} of the rows have no "
                    f"{quoted(truth)}, against {others.mean():.0%} elsewhere. They were left out.",
                    remedy="Fill in the targets.",
                    column=truth,
                )
                return


def _kinds_of_prediction(table: Table, name: str) -> Iterator[tuple[str, Mask]]:
    """Each of a few labels, or the highest fifth of the scores."""
    cells = table.cells(name)
    if len(cells.texts) <= FEW_LABELS:
        yield from ((quoted(text), cells.codes == code) for code, text in enumerate(cells.texts))
    elif table.holds_numbers(name):
        yield "highest", (table.frame[name].rank(pct=True) > 0.8).to_numpy()
