"""Undeclared groups, times and training rows, as the column behind a statistic shows them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from resample_cli.checks import likeness
from resample_cli.checks.undeclared import (
    FAINT,
    group_findings,
    group_notes,
    marked_row_doubt,
    numbers_as_evidence,
    time_findings,
)
from resample_cli.records import Categories, Finding, Floats, Suspect, Suspects
from resample_cli.records.suspects import MarkedRows
from resample_cli.text.phrases import quoted


def in_the_values(
    suspects: Suspects, columns: Mapping[str, Floats], group: Categories | None
) -> Iterator[Finding]:
    """What the columns behind a bootstrapped statistic show. Its groups may be blocks of time."""
    times = [one if group is None else _across_blocks(one, group) for one in suspects.times]
    remedy = "Add a column of longer periods, such as weeks or months, and declare it as the group."
    for name, values in columns.items():
        evidence = numbers_as_evidence(f"values of {quoted(name)}", values)
        yield from group_findings([one for one in suspects.groups if one.name != name], evidence)
        yield from (
            replace(one, advice=(), remedy=remedy) for one in time_findings(times, evidence)
        )
        yield from _training_value_doubts(suspects.training_rows, values)
    yield from group_notes(suspects.groups)


def _training_value_doubts(
    training_rows: Sequence[MarkedRows], values: Floats
) -> Iterator[Finding]:
    """A random split leaves a column of the data alike on both sides, but not one of results."""
    is_known = ~np.isnan(values)
    for marked in training_rows:
        sides = marked.are_marked[is_known].astype(np.intp)
        if likeness.within_groups(sides, likeness.ranks_of(values[is_known])).is_clear(FAINT):
            yield marked_row_doubt(marked, float(sides.mean()))


def _across_blocks(time: Suspect, group: Categories) -> Suspect:
    """One row of each group, if no time is in two groups."""
    groups = group.codes[time.rows]
    if len(np.unique(groups * time.levels + time.codes)) > len(np.unique(time.codes)):
        return time
    firsts = np.unique(groups, return_index=True)[1]
    return replace(time, rows=time.rows[firsts], codes=time.codes[firsts])
