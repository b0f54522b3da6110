"""Columns that are no features unless they are named: identifiers, and those with no variety."""

import re
from collections.abc import Callable

import numpy as np

from resample_cli.data import labels
from resample_cli.records import Floats
from resample_cli.tables import columns
from resample_cli.tables.cells import Table

_IDENTIFIER = re.compile(
    r"(?i:(row.?)?(idx|index)|(.*[^a-z])?(id|uuid|key|rowid|rownames|rownumber|row.?(no|num|number))"
    r"|id[^a-z].*|row|no\.?|nr\.?|#|unnamed: ?[\d.]+|(customer|user|patient|passenger|order)id)"
    r"|.*[a-z](Id|ID)|(id|Id|ID)[A-Z].*"
)
_NUMBERED = (
    "s|sl|sr|ser|serial|record|rec|case|obs|observation|seq|sequence|entry|line|sample|item|"
    "customer|order|patient|subject|participant|respondent|employee|invoice|account|"
    "transaction|roll|lfd"
)
_SERIAL_NUMBER = re.compile(
    rf"(?i)({_NUMBERED})[\W_]*(no|nr|num|number|#)\.?|s[./]?n\.?|serial|seqn?|obs|counter"
)
_TIME = re.compile(
    r"(?i)t|(.*[^a-z])?(time|date|year|yr|quarter|qtr|month|week|wk|day|hour|minute|second|sec|"
    r"period|trend|step|tick|epoch|cycle|age|season|instant|timestamp|timestep|jahr|monat|tag)s?"
    r"([^a-z].*)?"
)
DISTINCT_TEXT = "identifier: text that is nearly all distinct"


def why_no_labels(table: Table, name: str, count_labels: Callable[[], int]) -> str | None:
    """Why a column of words is unusable. `count_labels` counts them with their variants merged."""
    cells = table.cells(name)
    present, distinct = np.count_nonzero(cells.codes >= 0), len(cells.texts)
    if distinct > 0.9 * present and present >= min(10, len(table)):
        return DISTINCT_TEXT
    if present == 0:
        return "empty"
    is_one_label = distinct <= 20 and count_labels() == 1
    return "constant" if is_one_label and present == len(table) else None


def is_numbered_identifier(table: Table, name: str) -> bool:
    """Whether a column has an identifier's name, or none, and nearly all distinct whole numbers."""
    is_named = _IDENTIFIER.fullmatch(name) or _SERIAL_NUMBER.fullmatch(name)
    if name not in table.unnamed and not is_named:
        return False
    if (columns.loose_numbers(table, name) % 1 > 0).any():
        return False
    column, _ = labels.read_labels([(table, name)])
    return len(column.levels) >= len(table) - _slips_allowed(len(table))


def _slips_allowed(rows: int) -> int:
    """How many gaps and repeats a real identifier may have."""
    return max(min(2, rows // 10), rows // 20)


def names_a_time(name: str) -> bool:
    return _TIME.fullmatch(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)) is not None


def counts_the_rows(values: Floats, file_rows: int) -> bool:
    """Whether the values are 1, 2, 3 and so on from some start, in any order, and are no years."""
    if len(values) < 20 or (values[:100] > np.floor(values[:100])).any():
        return False
    low, high, slips = np.fmin.reduce(values), np.fmax.reduce(values), _slips_allowed(len(values))
    if not len(values) - slips - 1 <= high - low < file_rows + slips or 1000 < low < high < 2200:
        return False
    distinct = np.unique(values[~np.isnan(values)])
    return len(distinct) >= len(values) - slips and not (distinct % 1).any()


def are_serial_numbers(values: Floats) -> bool:
    """Whether they are whole, and nearly all distinct."""
    if len(values) < 20 or (values % 1 > 0).any():
        return False
    return len(np.unique(values[~np.isnan(values)])) >= len(values) - _slips_allowed(len(values))


def why_no_numbers(values: Floats) -> str | None:
    present = values[~np.isnan(values)]
    if len(present) == 0:
        return "empty"
    return "constant" if present.min() == present.max() else None
