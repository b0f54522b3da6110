"""Runs of like rows, in a file that does not name their subject."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from resample_cli.checks import likeness
from resample_cli.checks.undeclared import group_findings, targets_of
from resample_cli.inference.estimands.design import Design
from resample_cli.records import Finding, Floats
from resample_cli.report import Code

# The first so many rows and numeric columns are examined.
ROWS, COLUMNS = 50_000, 20
# Rows lie in blocks from this correlation between neighbours, if it is gone so many rows later.
IN_BLOCKS, FAR = 0.5, 50


def block_doubts(design: Design) -> Iterator[Finding]:
    """A subject's rows may follow one another in a file that no longer names the subject.

    In a file that is sorted by its target, or by a slow time, rows far apart are alike too.
    """
    dataset, count = design.dataset, min(design.dataset.first_file_rows, ROWS)
    has_role = dataset.group or dataset.time or design.suspects.times or design.plan.is_from_column
    if has_role or not design.plan.train_size or dataset.test_file_rows or count < 5 * FAR:
        return
    targets = likeness.columns_of(dataset.target, np.arange(count))
    if (alike := _at_lag(targets, 1)) < IN_BLOCKS or abs(_at_lag(targets, FAR)) > alike / 4:
        return
    if group_findings(design.suspects.groups, targets_of(dataset.target)):
        return
    columns = [values[:count] for values in islice(dataset.numbers.values(), COLUMNS)]
    if columns and np.median([_at_lag(likeness.ranks_of(own), 1) for own in columns]) >= IN_BLOCKS:
        yield Finding(
            Code.POSSIBLE_GROUP,
            f"Neighbouring rows have similar features and targets (correlation {alike:.2f}), "
            "unlike rows that are further apart. They may be of one subject, which a model can "
            "remember.",
            remedy="Add the column that names the subject or the time, and declare its role.",
        )


def _at_lag(values: Floats, lag: int) -> float:
    """The correlation of each row with the one so many rows later."""
    centred = np.nan_to_num(values - pd.DataFrame(values).mean().to_numpy())
    return float((centred[lag:] * centred[:-lag]).sum() / max((centred**2).sum(), 1e-300))
