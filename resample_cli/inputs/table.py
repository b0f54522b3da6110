"""A file as a Table: named columns of cells, which know their lines."""

import io
import re
import warnings
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from resample_cli.errors import InputError, cause, quoted
from resample_cli.inputs import files, limits, numbers
from resample_cli.inputs.layout import Layout, check_header_width, check_records, find_layout
from resample_cli.inputs.names import Name, find
from resample_cli.records import Ints
from resample_cli.settings import Frame, Settings, Source

_OF_TEXT = ("sep", "decimal", "encoding", "no_header", "header")


class Cells(NamedTuple):
    """A column as codes into its distinct cells, without their padding. -1 is a missing one."""

    codes: Ints
    texts: list[str]
    # The same cells with their padding.
    written: list[str]


@dataclass(eq=False)
class Table:
    source: str
    # Indexed by the position of each row among the records below the header.
    frame: pd.DataFrame
    settings: Settings
    layout: Layout | None = None
    positions: dict[str, int] = field(default_factory=dict)
    unnamed: frozenset[str] = frozenset()
    # For a data frame or a Parquet file: its columns as they came, and which were its index.
    originals: dict[str, pd.Series] = field(default_factory=dict)
    index_names: frozenset[str] = frozenset()
    _cells: dict[tuple[str, bool], Cells] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def find(self, name: Name) -> str:
        hint = ""
        if re.fullmatch(r"c\d+", name.text) and not self.settings.no_header:
            hint = "If the file has no header, add --no-header."
        elif len(self.names) == 1 and self.layout is not None:
            hint = "The file was read as a single column: name its separator with --sep."
        return find(name, self.names, f"There is no column {{}} in {self.source}.", hint)

    def at(self, row: int) -> str:
        position = int(self.frame.index[row])
        if self.layout is None:
            return f"{self.source}, row {position + 1}"
        return self.layout.at(next(islice(self.layout.records(), position, None)).line)

    def holds_numbers(self, name: str) -> bool:
        return bool(self.frame[name].dtype.kind in "iuf")

    def holds_categories(self, name: str) -> bool:
        """Whether the column's own type says so."""
        return name in self.originals and self.originals[name].dtype.name == "category"

    def holds_text(self, name: str) -> bool:
        """Whether the column's own type does, so that 01 and 1 are meant to differ."""
        if name not in self.originals:
            return False
        column = self.originals[name]
        values = column.cat.categories if self.holds_categories(name) else column
        return bool(pd.api.types.infer_dtype(values) == "string")

    def head_cells(self, name: str) -> list[str]:
        """The first cells of a column, as written."""
        if self.layout is None:
            return []
        position = self.positions[name]
        return [record.cells[position].strip() for record in self.layout.head]

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark of the file as a whole, where its first rows show one."""
        if self.settings.decimal or self.layout is None or self.layout.separator == ",":
            return self.settings.decimal or "."
        # An address such as 192.168.100.101 has no fraction, and says nothing of other columns.
        cells = (cell for name in self.names for cell in self.head_cells(name))
        return numbers.decimal_mark(c for c in cells if c.count(".") == 1 or c.count(",") == 1)

    @cached_property
    def has_decimal_commas(self) -> bool:
        marks = {numbers.decimal_mark(self.head_cells(name)) for name in self.names}
        return "," in marks and "." not in marks

    def cells(self, name: str, as_written: bool = False) -> Cells:
        """With `as_written`, a column of numbers keeps its spelling, such as 007 or 1.200."""
        as_written = as_written and self.layout is not None and self.holds_numbers(name)
        if (name, as_written) not in self._cells:
            self._cells[name, as_written] = self._read_cells(name, as_written)
        return self._cells[name, as_written]

    def _read_cells(self, name: str, as_written: bool) -> Cells:
        column = self.frame[name]
        if as_written:
            assert self.layout is not None
            position = self.positions[name]
            column = _parse(self.layout, self.settings, usecols=[position], dtype=str)[position][
                column.index
            ]
        codes, distinct = pd.factorize(column)
        written = [str(cell) for cell in distinct.tolist()]
        texts = [cell.strip() for cell in written]
        missing = _missing_marks(self.settings).union(self.settings.na)
        if self.layout is None and "NA" not in self.settings.na:
            # A frame has gaps of its own, so an NA that is left in it is meant: Namibia, say.
            missing -= {"NA"}
        present = np.array([text not in missing for text in texts], dtype=bool)
        renumbered = np.append(np.where(present, np.cumsum(present) - 1, -1), -1)
        kept = np.flatnonzero(present).tolist()
        texts = numbers.without_unit([texts[i] for i in kept])
        return Cells(renumbered[codes], texts, [written[i] for i in kept])


def read_table(path: Source, settings: Settings, content: bytes | None = None) -> Table:
    """`content` is for a caller that has read the file already, as a pipe allows only once."""
    if isinstance(path, Frame):
        settings.refuse(_OF_TEXT, "a data frame is read already")
        return _from_frame(path.content, path.name, settings)
    source = files.source_name(path)
    extension = Path(path).suffix.lower()
    if settings.no_header:
        settings.refuse(("header",), "--no-header says the opposite", "Give one of the two.")
    if extension in (".parquet", ".pq"):
        settings.refuse(_OF_TEXT, f"{source} is a Parquet file")
        return _from_frame(_read_with_extra(path, "parquet"), source, settings)
    if extension in (".xlsx", ".xlsm"):
        settings.refuse(("sep", "encoding"), f"{source} is an Excel file")
        sheet = _read_with_extra(path, "excel")
        return _from_text(sheet.to_csv(index=False, header=False), source, ",", settings)
    text = files.decode(
        files.read_bytes(path) if content is None else content, source, settings.encoding
    )
    return _from_text(text, source, settings.sep, settings)


def _read_with_extra(path: str, extra: str) -> pd.DataFrame:
    content = io.BytesIO(files.read_bytes(path))
    try:
        if extra == "parquet":
            from pyarrow.parquet import ParquetFile

            # pandas' own reader leaves threads behind, which would rule out forking the workers.
            table = ParquetFile(content, pre_buffer=False).read(use_threads=False)
            return table.to_pandas(use_threads=False)
        return pd.read_excel(
            content, header=None, dtype=object, keep_default_na=False, engine="openpyxl"
        )
    except ImportError as error:
        raise InputError(
            f"Reading this file needs the {extra} extra.",
            f"In the folder of resample's source, run: pip install '.[{extra}]'",
            path,
        ) from error
    except Exception as error:
        raise InputError(
            f"The file cannot be read: {cause(error)}",
            "Check that it is what its extension says.",
            path,
        ) from error


def _from_frame(frame: pd.DataFrame, source: str, settings: Settings) -> Table:
    if len(frame) == 0:
        raise InputError("The table has no rows.", "Give a table with rows.", source)
    # A named index can be a group or a time, unless a column of that name is there too.
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels).set_axis(frame.index) if levels else frame
    if frame.shape[1] > limits.COLUMNS:
        raise InputError(
            f"The table has more than {limits.COLUMNS:,} columns.",
            "Keep only the columns that the models need.",
            source,
        )
    names, unnamed = _column_names([str(name) for name in frame.columns], source)
    originals = {name: column for name, (_, column) in zip(names, frame.items(), strict=True)}
    try:
        cells = pd.DataFrame({name: _as_cells(column) for name, column in originals.items()})
    except UnicodeDecodeError as error:
        raise InputError(
            "A column holds bytes that are not text.", "Decode or drop that column.", source
        ) from error
    index_names = frozenset(names[: len(levels)])
    return Table(source, cells, settings, None, {}, unnamed, originals, index_names)


def _as_cells(column: pd.Series) -> pd.Series:
    """Numbers, or else text, as a CSV would give."""
    column = column.reset_index(drop=True)
    if column.dtype.kind == "m":
        return column / pd.Timedelta(days=1)
    return column if column.dtype.kind in "iuf" else column.astype(str).where(column.notna())


def _from_text(text: str, source: str, separator: str | None, settings: Settings) -> Table:
    layout = find_layout(text, source, separator, not settings.no_header)
    check_header_width(layout)
    try:
        frame = _parse(layout, settings)
    except ValueError as error:
        check_records(layout)
        raise InputError(
            f"The table cannot be read: {cause(error)}", "Check its quotes and separator.", source
        ) from error
    # pandas pads a short row with gaps, so a table with none in its last column needs no check.
    suspect = frame[layout.width - 1].isna().any() or len(frame) != layout.body.count(b"\n") + 1
    if suspect or _may_repeat_header(layout, frame):
        frame = frame.drop(index=check_records(layout), errors="ignore")
    header = layout.header.cells if layout.header else []
    written = (header + [""] * layout.width)[: layout.width]
    names, unnamed = _column_names(written, layout.at((layout.header or layout.head[0]).line))
    if not header:
        unnamed = frozenset()
    kept = {
        name: position
        for position, name in enumerate(names)
        if name not in unnamed or frame[position].notna().any()
    }
    if len(kept) < layout.width:
        frame = frame[list(kept.values())]
    frame.columns = list(kept)
    return Table(source, frame, settings, layout, kept, unnamed)


def _missing_marks(settings: Settings) -> frozenset[str]:
    return numbers.MISSING.difference(settings.not_na) | {""}


def _parse(layout: Layout, settings: Settings, **options: Any) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):
        return pd.read_csv(
            io.BytesIO(layout.body),
            sep=layout.separator,
            header=None,
            names=range(layout.width),
            keep_default_na=False,
            na_values=list(_missing_marks(settings)),
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            **options,
        )


def _may_repeat_header(layout: Layout, frame: pd.DataFrame) -> bool:
    """A repeated header leaves no column of numbers."""
    return layout.header is not None and not any(dtype.kind in "iuf" for dtype in frame.dtypes)


def _column_names(written: list[str], where: str) -> tuple[list[str], frozenset[str]]:
    """A column without a name is called by its position: c1, c2, ..."""
    stripped = [" ".join(name.split()) for name in written]
    names = [name or f"c{position + 1}" for position, name in enumerate(stripped)]
    unnamed = frozenset(name for name, given in zip(names, stripped, strict=True) if not given)
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        remedy = "Rename one of them."
        if any(map(numbers.is_number, names)) or len(repeated) > 1:
            remedy = "If this line is data, not a header, add --no-header. Otherwise rename one."
        raise InputError(f"The column name {quoted(repeated[0])} appears twice.", remedy, where)
    return names, unnamed
