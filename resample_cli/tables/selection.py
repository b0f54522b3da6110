"""--where: the rows of a table that meet some conditions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resample_cli.errors import InputError
from resample_cli.options.names import Name
from resample_cli.records import Mask
from resample_cli.records.arrays import at_precision_of
from resample_cli.tables import columns, dates, numbers
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import folded, listing, nearest, quoted, suggestion

# In a column of only these, each stands for the others of its set.
YES, NO = {"true", "yes", "1"}, {"false", "no", "0"}
# Up to so many of the rows that are left out are kept for the checks.
KEPT_ASIDE = 1_000


class Condition(NamedTuple):
    column: str
    is_negated: bool
    # Empty for a missing value.
    value: str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        found = re.fullmatch(r"\s*(.*?\S)\s*(!=|==?)\s*(.*?)\s*", text, re.DOTALL)
        if found is None or found[1][-1] in "<>":
            raise InputError(
                f"{quoted(text)} is no condition.", "Write COL=VALUE or COL!=VALUE.", "--where"
            )
        return cls(found[1], found[2] == "!=", found[3])


def selected(table: Table, written: Sequence[str]) -> Table:
    """A row must have one of the values that are wanted of each column, and none that is not."""
    if not written:
        return table
    is_kept = np.ones(len(table), dtype=bool)
    wanted: dict[str, Mask] = {}
    for condition in map(Condition.parse, written):
        name = table.find(Name(condition.column, "--where"))
        matches = _has_value(table, name, condition.value)
        if condition.is_negated:
            if not matches.any():
                _check_not_mistyped(table, name, condition.value)
            is_kept &= ~matches
        elif matches.any():
            wanted[name] = wanted.get(name, matches) | matches
        else:
            raise InputError(
                f"No row has {quoted(condition.value)} in {quoted(name)}.",
                suggestion(condition.value, table.cells(name).texts[:1_000]),
                table.source,
            )
    rows = np.flatnonzero(np.all([is_kept, *wanted.values()], axis=0))
    if not len(rows):
        raise InputError(
            f"No row meets {listing(map(quoted, written))}.", "Loosen --where.", table.source
        )
    others = np.delete(np.arange(len(table)), rows)
    left_out = table.frame.take(others[:: len(others) // KEPT_ASIDE + 1])
    return replace(table.take(rows), file_rows=rows, unselected=len(others), left_out=left_out)


def _check_not_mistyped(table: Table, name: str, value: str) -> None:
    """It is fine to exclude a value that no row has today, but not by a slip."""
    texts = table.cells(name).texts[:1_000]
    are_initials = set(map(folded, texts)) <= {"y", "n", "t", "f"}
    is_switch = (
        folded(value) in (YES | NO if are_initials else ("true", "false")) and len(texts) == 2
    )
    # As 2,50 mg is to 2.5.
    amounts = [re.sub(r"\D+$", "", text).replace(",", ".") for text in (value, *texts)]
    wanted, *present = numbers.to_floats(amounts, ".")
    is_amount = numbers.is_number(value) and wanted in present
    if texts and (is_switch or is_amount) and columns.content(table, name) == "words":
        raise InputError(
            f"No row has {quoted(value)} in {quoted(name)}, so nothing would be left out.",
            f"Write it as the file does, which has {listing(map(quoted, texts), 4)}.",
            table.source,
        )
    listed = [part for part in value.split(",") if part.strip() in texts]
    # Names such as run10 and run11, or test and test_old, are meant to be alike.
    starts = (text for text in texts if len(text) > 3 and folded(value).startswith(folded(text)))
    meant = nearest(value, texts, 0.85) or next(starts, None) if value.isalpha() else None
    if meant or listed:
        raise InputError(
            f"No row has {quoted(value)} in {quoted(name)}, so nothing would be left out.",
            "Give each value its own --where." if listed else f"Did you mean {quoted(str(meant))}?",
            table.source,
        )


def _has_value(table: Table, name: str, value: str) -> Mask:
    """By the cell's number, or else by its text in any case, as labels are read."""
    cells = table.cells(name, as_written=True)
    if not value:
        return cells.codes < 0
    content = columns.content(table, name)
    is_number = content == "numbers" and numbers.is_number(value)
    if is_number and (is_equal := _has_number(table, name, value)) is not None:
        return is_equal
    is_alike = _has_text(table, name, value)
    if content == "dates" and not is_alike.any() and re.search(r"\d", value):
        return _has_date(table, name, value)
    return is_alike


def _has_text(table: Table, name: str, value: str) -> Mask:
    cells = table.cells(name, as_written=True)
    texts = [folded(text) for text in cells.texts]
    wanted = {folded(value), folded(numbers.without_unit([value], cells.unit)[0])}
    if wanted.isdisjoint(texts):
        # A file with value labels also has their codes.
        codes = table.codes.get(name, {}).items()
        wanted |= {folded(label) for label, code in codes if str(code).removesuffix(".0") == value}
    if {text.removesuffix(".0") for text in texts} <= YES | NO:
        wanted = next((words for words in (YES, NO) if wanted <= words), wanted)
        wanted = wanted | {f"{word}.0" for word in wanted}
    return np.isin(cells.codes, [code for code, text in enumerate(texts) if text in wanted])


def _has_number(table: Table, name: str, value: str) -> Mask | None:
    """None where the cells are codes, whose spelling counts."""
    if any(re.match(r"0\d", text) for text in (value, *table.head_cells(name))):
        return None
    values = columns.loose_numbers(table, name)
    # 1.500 means what it means in the file or, if no row has that, one and a half.
    for mark in (columns.decimal_mark(table, name) or ".", "."):
        (number,) = numbers.to_floats([value], mark)
        low, high = at_precision_of(values, number), -at_precision_of(values, -number)
        if (is_equal := (low <= values) & (values <= high)).any():
            break
    # Where a file has both 3.1 and 3.10, or 1 and 01, they are codes. 2.0 is still 2.
    cells = table.cells(name, as_written=True)
    spellings = (cells.texts[code] for code in np.unique(cells.codes[is_equal]))
    are_codes = len({re.sub(r"[.,]0+$", "", text) for text in spellings}) > 1
    return None if are_codes else np.asarray(is_equal)


def _has_date(table: Table, name: str, value: str) -> Mask:
    """A date without a time of day stands for the whole day."""
    own_format = columns.date_format_of([(table, name)]) or dates.ISO
    is_iso = dates.ISO_DATE.match(value) is not None
    in_utc = dates.to_days([value], dates.ISO if is_iso else own_format)
    (wanted,) = dates.on_local_clock(in_utc, [value])
    days = columns.local_dates(table, name, columns.read_dates(table, name, own_format))
    # 2023-06 is read as the first of June, which is that month only in a column of months.
    is_like_cells = len(value) == len(table.cells(name).texts[0])
    if np.isnan(wanted) or (own_format == dates.ISO and not is_iso and not is_like_cells):
        raise InputError(
            f"{quoted(name)} holds dates, and {quoted(value)} is no date.",
            "Write it as the file does, or as 2024-01-31.",
            "--where",
        )
    return np.asarray((days if ":" in value else np.floor(days)) == wanted)
