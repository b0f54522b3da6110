"""For `score`: what a table of forecasts lacks, which is its history and each row's step."""

from dataclasses import replace

import numpy as np
import pandas as pd

from resample_cli import limits
from resample_cli.data import labels
from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.roles import Roles
from resample_cli.errors import InputError
from resample_cli.records import Dataset, History, Plan
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import quoted

STEP = "step"


def history_of(earlier: Table, tested: Table, roles: Roles, dataset: Dataset) -> History:
    """The values of --train-data, and after their end those of the tested rows.

    Both tables are read together, so that they spell the series and the times alike.
    """
    if dataset.time is None:
        raise InputError(
            "--train-data gives earlier values, and no time is declared.", "Add --time."
        )
    own = Roles(roles.target, "regression", group=roles.group, time=roles.time)
    both = DatasetBuilder([earlier, tested], own).build()
    assert both.time is not None and both.test_file_rows == len(dataset)
    start = len(both) - len(dataset)
    series_of = np.full(both.series.max() + 1, -1)
    series_of[both.series[start:]] = dataset.series
    period_of = np.zeros(len(dataset.time.levels), np.intp)
    period_of[dataset.time.codes] = both.time.codes[start:]
    series = series_of[both.series]
    # A series that the history lacks gets no scale from its few tested values.
    is_known = (series >= 0) & np.isin(series, series[:start])
    if not is_known.any():
        name = quoted(dataset.group.names[0]) if dataset.group else "the series"
        problem = f"It has no value of any tested series, such as {name}."
        raise InputError(problem, "Name the series alike in both files.", earlier.source)
    parts = [np.flatnonzero(is_known[:start]), start + np.flatnonzero(is_known[start:])]
    return History.of_parts(both, parts, series, period_of)


def with_steps(dataset: Dataset, plan: Plan) -> Dataset:
    """Add the subgroups `step`: 1 for a series' first time in a split, 2 for its next."""
    assert dataset.time is not None
    steps = np.ones(len(dataset), np.intp)
    for split in plan.splits:
        times = pd.Series(dataset.time.codes[split.test])
        steps[split.test] = times.groupby(dataset.series[split.test]).rank(method="dense")
    if steps.max() > limits.SUBGROUPS:
        raise InputError(
            f"There are {steps.max():,} steps, and subgroups are at most {limits.SUBGROUPS}.",
            "If the rows are of several forecasts, name their cutoffs with --fold-column.",
        )
    return replace(dataset, subgroups={**dataset.subgroups, STEP: labels.from_values(STEP, steps)})
