"""Columns of measurements that a few odd cells have turned into text."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import counted, listing, quoted

_MEASURED = re.compile(
    r"(?P<before>[<>≤≥~]=?|[A-Z]{0,2}[$€£]|(?:Rs\.?|[A-Z]{3}) )?\s*"
    r"[-+−]?(?!0\d)\d[\d.,]*(?:\s\d{3}(?!\d))*\s*"
    r"(?P<unit>[^\d\s.,:/-]\D{0,14}(?:[23]|(?<=/)10+ ?[a-z]+)?)?"
)
# So many distinct cells show the pattern.
SAMPLE = 2_000


class Measurements(NamedTuple):
    # A usual cell, and the rows whose cells are unlike it.
    example: str
    odd_rows: list[int]


def measurements_in(table: Table, name: str) -> Measurements | None:
    """For a column of words: whether most are numbers in one form, and few are no numbers."""
    cells = table.cells(name)
    if len(cells.texts) <= 10 or table.holds_categories(name):
        return None
    counts = np.where(cells.are_gaps(), 0, cells.counts())
    step = max(1, len(cells.texts) // SAMPLE)
    forms: Counter[tuple[str, str] | None] = Counter()
    for text, count in zip(cells.texts[::step], counts[::step].tolist(), strict=True):
        forms[_form(text)] += count
    total, words = forms.total(), forms.pop(None, 0)
    if words >= 0.2 * total:
        return None
    usual, rows = forms.most_common(1)[0]
    is_usual = np.array([_form(text) == usual for text in cells.texts])
    # Bare numbers beside many such as 11D are codes.
    if rows < (0.8 if usual == ("", "") else 0.5) * total or is_usual.sum() <= 10:
        return None
    is_odd = cells.by_row(~is_usual & (counts > 0), False)
    return Measurements(cells.texts[int(is_usual.argmax())], np.flatnonzero(is_odd).tolist())


def _form(cell: str) -> tuple[str, str] | None:
    """What stands before and after the number. None if there is no number."""
    match = _MEASURED.fullmatch(cell)
    return None if match is None else (match["before"] or "", match["unit"] or "")


def numbers_as_text_warning(table: Table, name: str, found: Measurements, is_used: bool) -> Finding:
    cells = table.cells(name)
    odd = [
        f"{quoted(cells.texts[cells.codes[row]])} ({table.at(row).rpartition(', ')[2]})"
        for row in found.odd_rows[:3]
    ]
    cause, remedy = "", "Write each as a plain number"
    if odd:
        cause = f", since {counted(len(found.odd_rows), 'cell is', 'cells are')} unlike the rest, "
        cause += f"{'such as' if len(found.odd_rows) > 3 else 'namely'} {listing(odd)}"
        remedy = "Write those like the rest, or leave them empty"
    return Finding(
        Code.NUMBERS_AS_TEXT,
        f"{quoted(name)} holds numbers such as {quoted(found.example)}, but was "
        f"{'read as categories' if is_used else 'left out as text'}{cause}. {remedy}. If these "
        f"are categories, add --categorical {quoted(name)}.",
        column=name,
    )
