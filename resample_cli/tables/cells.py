"""A Table: named columns of cells, which know their lines."""

import codecs
import copy
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from resample_cli.errors import InputError
from resample_cli.options.groups import FileOptions
from resample_cli.options.names import Name, find
from resample_cli.records import Ints, Mask, Origin
from resample_cli.tables import numbers
from resample_cli.tables.layout import Layout
from resample_cli.tables.parsing import missing_marks, parse_as_text
from resample_cli.text.phrases import cause


class Cells(NamedTuple):
    """A column as codes into its distinct cells, without their padding. -1 is a missing one."""

    codes: Ints
    texts: list[str]
    # The same cells with their padding.
    written: list[str]
    # What was taken off the end of the texts, such as kg.
    unit: str = ""

    def counts(self) -> Ints:
        """How many rows have each distinct cell."""
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def are_gaps(self) -> Mask:
        """Which distinct cells, such as a dash, would be missing among numbers or dates."""
        return np.array([text.lower() in numbers.MISSING_NUMBER for text in self.texts], dtype=bool)

    def by_row(self, values: ArrayLike, missing: Any) -> NDArray[Any]:
        """One value per distinct cell, as one per row."""
        return np.append(values, missing)[self.codes]


@dataclass(eq=False)
class Table:
    source: str
    # Indexed by the position of each row among the records below the header.
    frame: pd.DataFrame
    options: FileOptions
    layout: Layout | None = None
    positions: dict[str, int] = field(default_factory=dict)
    unnamed: frozenset[str] = frozenset()
    # For a data frame or a Parquet file: its columns as they came, and which were its index.
    originals: dict[str, pd.Series] = field(default_factory=dict)
    index_names: frozenset[str] = frozenset()
    # For JSON Lines and ARFF: the line of each record.
    lines: Sequence[int] = ()
    # For a file of text: what it was decoded from. For a workbook: the sheet, if it has several.
    encoding: str = "utf-8"
    sheet: str | None = None
    # As in `Loaded`.
    codes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    marks_all_gaps: bool = False
    # After --where: each row's number among the file's, and how many others there were.
    file_rows: Ints | None = None
    unselected: int = 0
    # Some of those others, from all over the file.
    left_out: pd.DataFrame | None = None
    # For tables that were put one below the other: those, which know their lines.
    parts: "Sequence[Table]" = ()
    # For the columns whose unit another table has decided.
    _units: dict[str, str] = field(default_factory=dict)
    _cells: dict[tuple[str, bool], Cells] = field(default_factory=dict)
    _raw: dict[bool, dict[str, pd.Series]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def encoding_hint(self) -> str:
        """For a name or a label that is not found: nearly any bytes pass for Windows-1252."""
        if self.encoding.lower().startswith(("utf", "ascii")):
            return ""
        return (
            f"The file was read as {self.encoding}. If its text looks garbled, name its encoding, "
            "as in --encoding cp949, gbk, shift_jis or cp1251."
        )

    def find(self, name: Name) -> str:
        hint = self.encoding_hint
        if re.fullmatch(r"c\d+", name.text) and self.layout and self.layout.header:
            hint = "If the file has no header, add --no-header."
        elif len(self.names) == 1 and self.layout is not None:
            hint = "The file was read as a single column: name its separator with --sep."
        place = self.source if self.sheet is None else f"the sheet {self.sheet} of {self.source}"
        return find(name, self.names, f"There is no column {{}} in {place}.", hint)

    def at(self, row: int) -> str:
        position = int(self.frame.index[row])
        for part in self.parts:
            if position < len(part):
                return part.at(position)
            position -= len(part)
        if self.lines:
            return f"{self.source}, line {self.lines[position]}"
        if self.layout is None:
            return f"{self.source}, row {position + 1}"
        return self.layout.at(next(islice(self.layout.records(), position, None)).line)

    def take(self, rows: Ints, more: Mapping[str, Any] | None = None) -> "Table":
        """Some rows, which still know their lines, with further columns beside them."""
        originals = {name: column.take(rows) for name, column in self.originals.items()}
        frame = self.frame.take(rows).assign(**(more or {}))
        file_rows = None if self.file_rows is None else self.file_rows[rows]
        return replace(
            self, frame=frame, originals=originals, file_rows=file_rows, _cells={}, _raw={}
        )

    @property
    def row_numbers(self) -> Ints:
        """From 0, as a predictions file counts them."""
        return np.arange(len(self)) if self.file_rows is None else self.file_rows

    @cached_property
    def kinds(self) -> dict[str, str]:
        """NumPy's letter for the type of each column. To take a column from the frame is slow."""
        return {str(name): dtype.kind for name, dtype in self.frame.dtypes.items()}

    def holds_numbers(self, name: str) -> bool:
        return self.kinds[name] in "iuf"

    def holds_categories(self, name: str) -> bool:
        """Whether the column's own type says so."""
        return name in self.originals and self.originals[name].dtype.name == "category"

    def declared_order(self, name: str) -> list[Any]:
        """The categories of a column whose own type puts them in order. Otherwise empty."""
        if self.holds_categories(name) and self.originals[name].cat.ordered:
            return list(self.originals[name].cat.categories)
        return []

    def holds_text(self, name: str) -> bool:
        """Whether the column's own type does, so that 01 and 1 are meant to differ."""
        if name not in self.originals:
            return False
        column = self.originals[name]
        values = column.cat.categories if self.holds_categories(name) else column
        return bool(pd.api.types.infer_dtype(values) == "string")

    def head_cells(self, name: str) -> list[str]:
        """The first cells of a column, as written."""
        if self.layout is None or name not in self.positions:
            return []
        position = self.positions[name]
        return [record.cells[position].strip() for record in self.layout.head]

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark of the file as a whole, where its first rows show one."""
        if self.options.decimal or self.layout is None or self.layout.separator == ",":
            return self.options.decimal or "."
        # An address such as 192.168.100.101 has no fraction, and says nothing of other columns.
        cells = (cell for name in self.names for cell in self.head_cells(name))
        return numbers.decimal_mark(c for c in cells if c.count(".") == 1 or c.count(",") == 1)

    @cached_property
    def has_decimal_commas(self) -> bool:
        marks = {numbers.decimal_mark(self.head_cells(name)) for name in self.names}
        return "," in marks and "." not in marks

    def unit(self, name: str) -> str:
        return "" if self.holds_numbers(name) else self.cells(name).unit

    def with_unit(self, name: str, unit: str) -> "Table":
        """The same table, with this unit for one column, whatever its own cells suggest."""
        table = copy.copy(self)
        table._units, table._cells = {name: unit}, {}
        return table

    def cells(self, name: str, as_written: bool = False) -> Cells:
        """With `as_written`, a column of numbers keeps its spelling, such as 007 or 1.200."""
        as_written = as_written and name in self.positions and self.holds_numbers(name)
        if (name, as_written) not in self._cells:
            self._cells[name, as_written] = self._read_cells(name, as_written)
        return self._cells[name, as_written]

    def written(self, name: str) -> pd.Series:
        """Each cell of a column as its own text, such as 01 or NA. A true gap is empty."""
        return next(self.written_columns([name]))

    def written_columns(self, names: Sequence[str]) -> Iterator[pd.Series]:
        """The same for several columns, from one reading of the file."""
        if self.layout is None:
            for name in names:
                text = self.originals[name].astype(object).map(str, na_action="ignore")
                yield text.astype(object).fillna("")
        elif names:
            positions = [self.positions[name] for name in names]
            cells = parse_as_text(self.layout, self.options, positions, with_gaps=False)
            for name, position in zip(names, positions, strict=True):
                raw, texts = self.raw()[name], cells[position][self.frame.index].to_numpy(object)
                text = pd.Series(texts, raw.index, dtype=object, name=raw.name)
                text = text.mask(text.isin(self.options.na))
                if raw.dtype.kind == "O":
                    is_text = raw.map(lambda cell: isinstance(cell, str)).astype(bool)
                    text = text.mask(is_text, raw.astype(object))
                yield text.fillna("")

    def raw(self, with_marks: bool = True) -> dict[str, pd.Series]:
        """The columns as `pandas.read_csv` gives them, each under pandas' own name for it.

        `with_marks` says whether --na and --not-na apply.
        """
        if self.layout is None:
            return self.originals
        if with_marks not in self._raw:
            self._raw[with_marks] = self._read_raw(self.layout, with_marks)
        return self._raw[with_marks]

    def _read_raw(self, layout: Layout, with_marks: bool) -> dict[str, pd.Series]:
        details: dict[str, Any] = {}
        if with_marks and self.options.not_na:
            marks = [*missing_marks(self.options), *self.options.na]
            details = {"keep_default_na": False, "na_values": marks}
        elif with_marks:
            details = {"na_values": self.options.na}
        kept = np.unique(self.frame.index)
        try:
            frame = pd.read_csv(
                layout.body(),
                sep=layout.separator,
                quoting=layout.quoting,
                decimal=self.decimal or ".",
                header=None,
                names=range(layout.width),
                skiprows=np.setdiff1d(np.arange(kept[-1]), kept).tolist(),
                nrows=len(kept),
                skip_blank_lines=False,
                low_memory=False,
                **details,
            )
            if layout.header is not None:
                header = pd.read_csv(
                    io.BytesIO(layout.header_text), sep=layout.separator, quoting=layout.quoting
                )
                frame = frame.rename(columns=dict(enumerate(header.columns)))
        except ValueError as error:
            raise InputError(
                f"pandas cannot read this file for a model that takes it raw: {cause(error)}",
                "Remove any space between a separator and an opening quote.",
                self.source,
            ) from error
        frame = frame.take(np.searchsorted(kept, self.frame.index))
        return {name: frame.iloc[:, position] for name, position in self.positions.items()}

    def _read_cells(self, name: str, as_written: bool) -> Cells:
        column = self.frame[name]
        if as_written:
            assert self.layout is not None
            position = self.positions[name]
            column = parse_as_text(self.layout, self.options, [position])[position][column.index]
        codes, distinct = pd.factorize(column)
        written = [str(cell) for cell in distinct.tolist()]
        texts = [cell.strip() for cell in written]
        missing = missing_marks(self.options).union(self.options.na)
        if self.marks_all_gaps and "NA" not in self.options.na:
            missing -= {"NA"}
        present = np.array([text not in missing for text in texts], dtype=bool)
        renumbered = np.append(np.where(present, np.cumsum(present) - 1, -1), -1)
        kept = np.flatnonzero(present).tolist()
        texts = [texts[i] for i in kept]
        unit = self._units[name] if name in self._units else numbers.unit_of(texts)
        return Cells(
            renumbered[codes], numbers.without_unit(texts, unit), [written[i] for i in kept], unit
        )


def origins_of(tables: Iterable[Table]) -> dict[str, Origin]:
    """By their names, the files that were not plain UTF-8, had several sheets, or lost rows."""
    origins = {}
    for table in tables:
        is_utf8 = codecs.lookup(table.encoding).name in ("utf-8", "utf-8-sig", "ascii")
        if table.sheet is not None or not is_utf8 or table.options.where:
            encoding = None if is_utf8 else table.encoding
            where = tuple(table.options.where)
            origins[table.source] = Origin(encoding, table.sheet, where, table.unselected)
    return origins
