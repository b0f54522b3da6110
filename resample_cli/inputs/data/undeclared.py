"""Columns that look like a group or a time that nobody declared."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from resample_cli.inputs.data.builder import DatasetBuilder
from resample_cli.records import Categories, Ints
from resample_cli.text.phrases import listing, quoted

# Enough rows to see the pattern, however long the file is.
_ROWS = 20_000
_COLUMNS = 200
_SUBJECTS = (
    "subject|subj|patient|person|participant|individual|user|customer|client|account|household|"
    "student|school|firm|company|hospital|site|store|device|machine|session|speaker|author|player|"
    "animal|clone|batch|cluster"
)
_SUBJECT_NAME = re.compile(
    rf"(?i:({_SUBJECTS})[ _.-]?(#|id|no|nr|nbr|num|number|name|code|key)?|(.*[ _.-])?id|pid|mrn)"
    r"|.*[a-z](Id|ID)"
)


def likely_time(builder: DatasetBuilder) -> str | None:
    for name in builder.table.names[:_COLUMNS]:
        is_target = builder.target is not None and name == builder.target.name
        if not is_target and "birth" not in name.lower() and builder.content(name) == "dates":
            return name
    return None


def likely_group(builder: DatasetBuilder, scored: Collection[str] = ()) -> tuple[str, str] | None:
    """A column and the evidence that its rows are repeated measurements.

    `scored` has the columns of a truth and its predictions, which are no evidence.
    """
    frame = builder.table.frame.iloc[:_ROWS, :_COLUMNS].drop(columns=scored, errors="ignore")
    roles = builder.roles
    taken = {
        builder.table.find(n)
        for n in (roles.target, roles.time, roles.fold_column, roles.weight)
        if n
    }
    codes = {name: pd.factorize(column)[0] for name, column in frame.items()}
    for name, values in codes.items():
        levels = int(values.max()) + 1
        if name in taken or levels < 5 or np.count_nonzero(values >= 0) < 1.5 * levels:
            continue
        whole = not builder.table.holds_numbers(name) or (frame[name].dropna() % 1 == 0).all()
        if not whole or builder.content(name) == "dates":
            continue
        each = np.count_nonzero(values >= 0) / levels
        repeats = f"its {levels:,} values have {each:.3g} rows each on average"
        if _SUBJECT_NAME.fullmatch(name):
            return name, repeats
        if levels < 20 or np.count_nonzero(values >= 0) < 3 * levels:
            continue
        fixed = [other for other in codes if _is_fixed_by(codes[other], values) and other != name]
        together = np.count_nonzero(np.diff(values)) < 1.1 * levels
        if len(fixed) >= 2 or (fixed and together):
            return name, f"{repeats}, and {listing(map(quoted, fixed), 3)} never change within one"
    return None


def _is_fixed_by(column: Ints, key: Ints) -> bool:
    """Whether `column` varies freely between the values of `key`, but never within one."""
    known = key >= 0
    column, key = column[known], key[known]
    first = np.zeros(key.max() + 1, dtype=np.intp)
    first[key] = column
    return bool((first[key] == column).all() and np.bincount(column + 1).max() < 0.9 * len(column))


@dataclass(frozen=True)
class Undeclared:
    """The columns that look like a group or a time. Each is None where there is none."""

    group: Categories | None = None
    # Why it looks like one.
    evidence: str = ""
    time: str | None = None
    time_has_gaps: bool = False


def find_undeclared(builder: DatasetBuilder, scored: Collection[str] = ()) -> Undeclared:
    group = None if builder.roles.group else likely_group(builder, scored)
    time = None if builder.roles.time else likely_time(builder)
    return Undeclared(
        None if group is None else builder.labels_if_present(group[0]),
        "" if group is None else group[1],
        time,
        time is not None and bool((builder.table.cells(time).codes < 0).any()),
    )
