"""What reading the training table decided about each column, to be applied to any later table.

A later table must not decide for itself: its few rows could show another unit, date format or
kind of label, and the same cell would then mean something else to the model.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.data import labels
from resample_cli.errors import InputError
from resample_cli.options.names import Name
from resample_cli.records import Categories, Floats
from resample_cli.tables import columns, dates, numbers
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import folded, quoted


@dataclass(frozen=True)
class NumberColumn:
    name: str
    # What every cell ended in, such as kg.
    unit: str
    # Used where a later table shows no decimal mark of its own.
    decimal: str | None

    def read(self, table: Table, remedy: str = "", may_lack: bool = True) -> Floats:
        """`remedy` is what else the user can do about a word in this column."""
        name = table.find(Name(self.name))
        table = table.with_unit(name, self.unit) if self.unit else table
        return columns.read_numbers(table, name, remedy, self.decimal, may_lack)


@dataclass(frozen=True)
class DateColumn:
    name: str
    format: str | None
    # For two-digit years: the middle of the training dates, which settles their century.
    middle: float | None = None

    @classmethod
    def of(cls, sources: Sequence[columns.TableColumn]) -> Self:
        """The sources after the first only settle whether the day or the month comes first."""
        (table, name), found = sources[0], columns.date_format_of(sources)
        if found is None or "%y" not in found:
            return cls(name, found)
        days = columns.read_dates(table, name, found)
        known = days[np.isfinite(days)]
        return cls(name, found, float(known.min() + known.max()) / 2 if len(known) else None)

    def read(self, table: Table) -> Floats:
        """2024-01-31 has one reading, whatever the format of the training table."""
        name = table.find(Name(self.name))
        is_iso = any(map(dates.ISO_DATE.match, table.cells(name).texts[:1]))
        if is_iso and not str(self.format).startswith("%Y-"):
            return columns.read_dates(table, name, dates.ISO)
        if self.format == dates.ISO and columns.fits_date_format(table, table.cells(name).texts):
            return columns.read_dates(table, name, table.options.date_format)
        days = columns.read_dates(table, name, self.format)
        return days if self.middle is None else dates.near(days, self.middle)


@dataclass(frozen=True)
class LabelColumn:
    name: str
    unit: str
    # Numbers, True and False, or each label in its usual spelling.
    levels: tuple[Any, ...]

    def read(self, table: Table) -> Categories:
        """Read each cell as the level that it means. One that means none is a new level."""
        name = table.find(Name(self.name))
        self._check_na_is_no_label(table, name)
        table = table.with_unit(name, self.unit)
        are_numbers = bool(self.levels) and not isinstance(self.levels[0], str | bool)
        if are_numbers and labels.all_numbers(table, name):
            return labels.from_values(self.name, labels.exact_numbers(table, name))
        cells = table.cells(name, as_written=True)
        known = {folded(str(level)): level for level in self.levels}
        if self.unit and not are_numbers:
            bare = numbers.without_unit([str(level) for level in self.levels], self.unit)
            known = dict(zip(map(folded, bare), self.levels, strict=True))
        known = _without_padding(known) | known
        found = [
            self._level(text, written.strip(), known, are_numbers)
            for text, written in zip(cells.texts, cells.written, strict=True)
        ]
        codes, levels = pd.factorize(np.array(found, dtype=object))
        codes = cells.by_row(codes, -1)
        return Categories(self.name, np.where(codes < 0, len(levels), codes), levels)

    def _check_na_is_no_label(self, table: Table, name: str) -> None:
        """Parquet can tell the label NA from a gap, and a file of text cannot."""
        if "NA" not in self.levels or table.layout is None or "NA" in table.options.not_na:
            return
        if (table.written(name) == "NA").any():
            raise InputError(
                f"In the training table, NA is a value of {quoted(name)}. Here it would be a gap.",
                "Add --not-na NA.",
                table.source,
            )

    @staticmethod
    def _level(text: str, written: str, known: dict[str, Any], are_numbers: bool) -> Any:
        """`known` has the levels by their folded text, and remembers each new one."""
        key = folded(text)
        if are_numbers and key in numbers.MISSING_NUMBER:
            return None
        if are_numbers and (number := numbers.plain(key, ".")) is not None:
            value = float(number)
            return int(value) if value.is_integer() else value
        # Beside True and False, 1 and 0 mean the same.
        for synonyms in ({"1", "1.0", "true"}, {"0", "0.0", "false"}):
            if key in synonyms and known.keys() <= {"0", "1", "false", "true"}:
                key = next((other for other in known if other in synonyms), key)
        return known.setdefault(key, written)


def _without_padding(known: dict[str, Any]) -> dict[str, Any]:
    """A spreadsheet writes the code 007 as 7. That is the same code, unless 07 is one too."""
    bare = {key: key.lstrip("0") or "0" for key in known if key.isdecimal()}
    uses = Counter(bare.values())
    return {short: known[key] for key, short in bare.items() if uses[short] == 1}


@dataclass(frozen=True)
class TextColumn:
    name: str
    unit: str

    def read(self, table: Table) -> NDArray[Any]:
        """A missing cell is empty text."""
        name = table.find(Name(self.name))
        cells = table.with_unit(name, self.unit).cells(name, as_written=True)
        return np.asarray(np.array([*cells.texts, ""], dtype=object)[cells.codes])


ColumnSchema = NumberColumn | DateColumn | LabelColumn | TextColumn
