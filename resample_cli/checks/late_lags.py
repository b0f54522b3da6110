"""Lags of the target that would not be known yet, when a forecast is made."""

from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.checks.some_columns import at_both_ends
from resample_cli.checks.windows import (
    COLUMNS,
    LEAVES,
    MANY_VALUES,
    REACH,
    ROWS,
    in_order_of_time,
    lag_of,
)
from resample_cli.engine.model import Model
from resample_cli.inference.estimands.design import Design
from resample_cli.records import Dataset, Finding
from resample_cli.report import Code
from resample_cli.text.phrases import counted, quoted


def late_lag_doubts(design: Design, models: Sequence[Model]) -> Iterator[Finding]:
    """The last period of a gap may be mere caution, so a lag of just that length is allowed."""
    dataset, gap = design.dataset, design.plan.gap
    if dataset.time is None or not dataset.target.exists or not models:
        return
    summed, length = max(_summed_windows(dataset), key=lambda one: one[1], default=("", 0))
    for name, values in dataset.numbers.items() if length or gap > 1 else ():
        users = [model.name for model in models if name in model.columns]
        if not users or (lag := lag_of(dataset, values)) is None or lag >= max(length, gap):
            continue
        if lag < length:
            reason = f"each target adds up the next {length} values of {quoted(summed)}"
            remedy = f"Use lags of at least {length} periods."
        else:
            reason = f"--gap leaves out the latest {gap}"
            remedy = f"If those are not known in time, use lags of at least {gap + 1} periods."
        yield Finding(
            Code.LEAKAGE,
            f"{quoted(name)} is the target of {counted(lag, 'period')} earlier, but {reason}.",
            remedy=remedy,
            column=name,
            models=users,
        )


def _summed_windows(dataset: Dataset) -> Iterator[tuple[str, int]]:
    """The columns x and lengths h where y[t] is the sum or the mean of x[t+1] to x[t+h].

    Then y[t] − y[t−1] is proportional to x[t+h] − x[t].
    """
    if dataset.target.classes is not None:
        return
    order = in_order_of_time(dataset)
    series, reach = dataset.series[order], min(REACH, len(order) // 3)
    middles = np.arange(1, len(order) - reach)
    middles = middles[series[middles - 1] == series[middles + reach]][-ROWS:]
    steps = np.diff(dataset.target.values[order])[middles - 1]
    if len(np.unique(steps)) < MANY_VALUES:
        return
    for name, values in at_both_ends(dataset.numbers, COLUMNS).items():
        windows = values[order[middles[:, None] + np.arange(reach + 1)]].astype(float)
        changes = windows[:, 1:] - windows[:, :1]
        with np.errstate(all="ignore"):
            likeness = np.corrcoef(steps, changes.T)[0, 1:]
        # A plain lag has h = 1 and, in a smooth series, nearly fits longer windows too.
        length = int(np.nan_to_num(likeness).argmax()) + 1
        if length > 1 and likeness[length - 1] > 1 - LEAVES / 10:
            yield name, length
