"""Targets that are missing from one kind of row, such as those with the largest values."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from resample_cli.checks.rules import MISSING_TARGETS
from resample_cli.checks.some_columns import at_both_ends
from resample_cli.data.builder import DatasetBuilder
from resample_cli.records import Dataset, Finding, Mask
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# Fewer rows without a target show no pattern.
FEWEST_LOST = 20
# Targets are missing by kind from such a share, if that is so many times the other rows' share.
SELECTIVE = (MISSING_TARGETS, 2), (0.05, 10)
# Of so many features, those with this rank correlation stand in for the target.
COLUMNS, STANDS_IN = 100, 0.5


def are_lost_more_often(is_lost: Mask, is_of_kind: Mask) -> bool:
    own, others = is_lost[is_of_kind], is_lost[~is_of_kind]
    if own.sum() < FEWEST_LOST or not len(others):
        return False
    return any(own.mean() > max(least, times * others.mean()) for least, times in SELECTIVE)


def selective_blank_doubts(builder: DatasetBuilder, dataset: Dataset) -> Iterator[Finding]:
    """No model is asked about a row without a target, but a feature shows where that lay."""
    shortfall, table = dataset.tested_without_target.get(None), builder.tables[-1]
    if shortfall is None or not FEWEST_LOST <= shortfall.missing <= MISSING_TARGETS * len(table):
        return
    start = sum(map(len, builder.tables)) - len(table)
    is_lost = ~np.isin(start + np.arange(len(table)), builder.rows)
    truth = pd.Series(dataset.target.values[builder.rows >= start]).rank()
    for name in at_both_ends(dataset.numbers, COLUMNS):
        if name not in table.names or not table.holds_numbers(name):
            continue
        places = table.frame[name].rank(pct=True).to_numpy(float, na_value=np.nan)
        for end, is_at_end in (("highest", places > 0.8), ("lowest", places <= 0.2)):
            if not are_lost_more_often(is_lost, is_at_end):
                continue
            with np.errstate(all="ignore"):
                relation = truth.corr(pd.Series(places[~is_lost]))
            if abs(relation) > STANDS_IN:
                yield Finding(
                    Code.MISSING_TARGETS,
                    f"Where {quoted(name)} is {end}, {is_lost[is_at_end].mean():.0%} of the rows "
                    f"have no {quoted(dataset.target.name)}, against "
                    f"{is_lost[~is_at_end].mean():.0%} elsewhere. They were left out.",
                    remedy="Fill in the targets.",
                    column=dataset.target.name,
                    is_only_for_bounds=True,
                )
                return
