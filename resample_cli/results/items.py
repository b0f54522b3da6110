"""Results from several files or a long table, matched item by item. None is dropped in silence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from resample_cli.errors import InputError
from resample_cli.options.names import Name
from resample_cli.records import Floats, Ints
from resample_cli.results.logs.log import Log
from resample_cli.tables import columns, numbers
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import counted, quoted

_MARKS = {
    **dict.fromkeys(("true", "yes"), 1.0),
    **dict.fromkeys(("false", "no"), 0.0),
    # Correct, partly correct, incorrect and no answer, as Inspect writes them.
    **{"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0},
}
_EXTENSIONS = re.compile(r"(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Results:
    """One model's rows."""

    # Empty for a lone file, whose models are named after their columns.
    name: str
    table: Table
    # For a harness's log: what its columns mean.
    log: Log | None = None

    def column(self, name: str) -> str:
        """The table's name for a --value, which may be a log's short one. That comes first."""
        short = {} if self.log is None else self.log.values
        return self.table.find(Name(short.get(name, name), "--value"))

    @property
    def title(self) -> str:
        source = self.table.source
        return source if self.name in ("", stem(source)) else f"{quoted(self.name)} in {source}"


@dataclass(frozen=True, eq=False)
class Items:
    """The items that all tables have, in the order of the first."""

    ids: pd.Index
    # For each table: the item of each row.
    codes: Sequence[Ints]

    @cached_property
    def in_order_of_ids(self) -> Ints:
        """The items, sorted so that q9 comes before q10."""
        order = self.ids.argsort()
        if self.ids.dtype.kind in "iu":
            return order
        return order[np.argsort(self.ids.str.len()[order], kind="stable")]

    def first_rows(self, table: int) -> Ints:
        return np.unique(self.codes[table], return_index=True)[1]

    def tries(self, table: int) -> Ints:
        return np.bincount(self.codes[table])

    def means(self, table: int, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.codes[table], values) / self.tries(table))


def stem(source: str) -> str:
    return Path(_EXTENSIONS.sub("", source, count=1)).stem


def labels_of(table: Table, named: Name) -> pd.Series:
    """A column that names things: as whole numbers if it spells just those, and else as text."""
    name = table.find(named)
    column = table.frame[name]
    is_padded = any(re.match(r"0\d", cell) for cell in table.head_cells(name))
    if (
        name in table.positions
        and table.holds_numbers(name)
        and (is_padded or column.dtype.kind == "f")
    ):
        cells = table.cells(name, as_written=True)
        column = pd.Series(np.array([*map(_in_full, cells.written), None], object)[cells.codes])
    missing = column.isna().to_numpy()
    if column.dtype.kind == "f" and not missing.any() and (column % 1 == 0).all():
        column = column.astype(np.int64)
    if column.dtype.kind not in "iu":
        column = column.astype(str).str.strip()
        missing = missing | (column == "").to_numpy()
    if missing.any():
        raise InputError(
            f"{quoted(name)} is empty here ({counted(int(missing.sum()), 'row')} in all).",
            "Fill it in, or remove the row. If a word such as NA is a name, add --not-na NA.",
            table.at(int(missing.argmax())),
        )
    return column.reset_index(drop=True)


def _in_full(text: str) -> str:
    """R writes the id 300000 as 3e+05."""
    return str(int(float(text))) if re.fullmatch(r"\d(\.\d+)?e\+(0\d|1[0-4])", text) else text


def match_items(tables: Sequence[Results], id_columns: Sequence[str]) -> Items:
    """Refuse an item that one table has and another lacks. A lone table needs no id."""
    if not id_columns:
        if len(tables) > 1:
            raise InputError(
                "The models' rows must be matched, and their order cannot be relied on.",
                "Add --id with the column that names each item. If they are different rows, such "
                "as two periods, add --unpaired.",
            )
        rows = np.arange(len(tables[0].table))
        return Items(pd.Index(rows), [rows])
    keys = [ids_of(results.table, id_columns) for results in tables]
    if len({key.dtype.kind in "iu" for key in keys}) > 1:
        # Read as a number, the id +4915 has lost its plus.
        keys = [key.astype(str).str.replace(r"^\+(?=\d+$)", "", regex=True) for key in keys]
    joined, ids = pd.factorize(pd.concat(keys, ignore_index=True))
    codes = np.split(joined, np.cumsum([len(key) for key in keys])[:-1])
    for lacking, own in zip(tables, codes, strict=True):
        absent = np.flatnonzero(np.bincount(own, minlength=len(ids)) == 0)
        if len(absent):
            if lacking.table.unselected and not tables[0].table.unselected:
                raise InputError(
                    f"--where left {counted(len(absent), 'item')} out of {lacking.title}, but not "
                    f"out of {tables[0].title}.",
                    "Choose items by a column of that file too. Leaving out a model's failures "
                    "would flatter it.",
                )
            holder = next(number for number, other in enumerate(codes) if absent[0] in other)
            remedy = "Add what is missing. Leaving out a model's failures would flatter it."
            # A file of truths has no name.
            if tables[0].name:
                remedy += " For files of different rows, add --unpaired."
            raise InputError(
                f"The item {quoted(ids[absent[0]])} is here, but not in {lacking.title}, which "
                f"lacks {counted(len(absent), 'item')} of {len(ids):,}.",
                remedy,
                tables[holder].table.at(int((codes[holder] == absent[0]).argmax())),
            )
    return Items(ids, codes)


def ids_of(table: Table, id_columns: Sequence[str]) -> pd.Series:
    first, *others = (labels_of(table, Name(column, "--id")) for column in id_columns)
    for other in others:
        first = first.astype(str) + " / " + other.astype(str)
    return first


def values_of(table: Table, named: Name) -> Floats:
    """A number in every row. True and False, yes and no, and the marks C, P, I and N count too."""
    name = table.find(named)
    texts = [] if table.holds_numbers(name) else table.cells(name).texts
    marks = np.array([_MARKS.get(text, _MARKS.get(text.lower(), np.nan)) for text in texts])
    if set(texts) == {"P", "N"}:
        raise InputError(
            f"In {quoted(name)}, P and N could be positive and negative, or Inspect's marks for "
            "partly correct and no answer.",
            "Write the marks as numbers.",
            table.source,
        )
    if np.isnan(marks).all():
        values = columns.read_numbers(table, name, may_lack=False)
    else:
        marks = np.where(np.isnan(marks), numbers.to_floats(texts, table.decimal or "."), marks)
        codes = table.cells(name).codes
        if (is_unknown := np.append(~np.isfinite(marks), False)[codes]).any():
            raise InputError(
                f"{quoted(name)} has the unknown mark {quoted(texts[codes[is_unknown][0]])} here.",
                "A mark is a number, true or false, yes or no, or one of C, P, I and N.",
                table.at(int(is_unknown.argmax())),
            )
        values = np.append(marks, np.nan)[codes]
    if (missing := np.isnan(values)).any():
        raise InputError(
            f"{quoted(name)} has no value here ({int(missing.sum()):,} missing in all).",
            "Fill in what it should count as. Leaving such rows out would flatter the model.",
            table.at(int(missing.argmax())),
        )
    return values
