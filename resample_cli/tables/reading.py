"""Reads a file of any format, or a data frame, into a Table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from resample_cli.errors import InputError
from resample_cli.options.arguments import Frame, Source
from resample_cli.options.groups import FileOptions
from resample_cli.tables import files, numbers
from resample_cli.tables.cells import Table
from resample_cli.tables.formats import FORMATS, reading
from resample_cli.tables.json_lines import read_json_lines
from resample_cli.tables.layout import HEAD_RECORDS, Layout, Record, check_width, find_layout
from resample_cli.tables.loaded import Loaded
from resample_cli.tables.other_formats import check_is_delimited
from resample_cli.tables.parsing import parse_body
from resample_cli.tables.shape import (
    check_header_width,
    check_records,
    check_stacked_header,
    missing_cells,
)
from resample_cli.tables.workbook import WORKBOOKS, Workbook
from resample_cli.text.phrases import cause, folded, quoted

_OF_LINES = ("sep", "decimal", "no_header", "header", "skip_line", "no_quotes")
_OF_TEXT = (*_OF_LINES, "encoding")
_STATED_SEPARATORS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_NULLABLE = {"i": pd.Int64Dtype(), "u": pd.UInt64Dtype(), "f": pd.Float64Dtype()}


def read_table(
    path: Source, options: FileOptions, file: files.File | None = None, target: str | None = None
) -> Table:
    """Read a file, by its extension, or a data frame.

    `file` is for a caller that has read it already, since a pipe can be read only once. `target`
    picks the sheet of a workbook.
    """
    if isinstance(path, Frame):
        options.refuse((*_OF_TEXT, "sheet", "keep_last_row"), "a data frame is read already")
        return from_frame(Loaded(path.content), path.name, options)
    source, file = files.source_name(path), file or files.read_file(path)
    if options.no_header:
        options.refuse(("header",), "--no-header says the opposite", "Give one of the two.")
    if file.extension in WORKBOOKS:
        book = Workbook(file.content, source, options.decimal)
        return _from_workbook(book, source, options, target)
    options.refuse(("sheet",), f"{source} is no workbook")
    if (known := FORMATS.get(file.extension)) is not None:
        options.refuse(_OF_LINES if known.takes_encoding else _OF_TEXT, f"{source} is {known.name}")
        with reading(known.name, known.extra, source):
            loaded = known.read(file, source, options.encoding)
        return from_frame(loaded, source, options)
    is_json = file.extension in (".jsonl", ".ndjson") or (
        path == "-" and file.content[:100].lstrip(b"\xef\xbb\xbf \r\n").startswith(b'{"')
    )
    if not is_json:
        check_is_delimited(file, source)
    content, encoding = files.as_utf8(file.content, source, options.encoding)
    if is_json:
        options.refuse(_OF_LINES, f"{source} is JSON Lines")
        frame, lines = read_json_lines(content.decode(), source)
        return from_frame(Loaded(frame, lines=lines, encoding=encoding), source, options)
    stated = _STATED_SEPARATORS.get(file.extension, "")
    separator = options.sep or (stated if stated.encode() in content else None)
    layout = find_layout(content, source, separator, options)
    # If the layout had to rewrite the content, the original need not wait for the parser.
    del file, content
    return replace(_from_layout(layout, options), encoding=encoding)


def _from_workbook(book: Workbook, source: str, options: FileOptions, target: str | None) -> Table:
    options.refuse(("sep", "encoding", "no_quotes"), f"{source} is an Excel workbook")

    def has_table(sheet: str) -> bool:
        """Whether its header names the target. A sheet of notes may only mention it."""
        unskipped = options.with_defaults({"skip_line": []})
        try:
            header = find_layout(book.as_csv(sheet, HEAD_RECORDS), source, ",", unskipped).header
        except InputError:
            return False
        return target is None or header is None or folded(target) in map(folded, header.cells)

    if options.sheet is not None:
        sheet = book.find(options.sheet)
    elif not book.visible:
        raise InputError("The workbook shows no sheet of cells.", "Name one with --sheet.", source)
    elif len(book.visible) == 1:
        sheet = book.visible[0]
    else:
        sheet = next(filter(has_table, book.visible), book.visible[0])
    table = _from_layout(find_layout(book.as_csv(sheet), source, ",", options), options)
    return replace(table, sheet=sheet if len(book.sheets) > 1 else None)


def from_frame(loaded: Loaded, source: str, options: FileOptions) -> Table:
    frame = loaded.frame
    if len(frame) == 0:
        raise InputError("The table has no rows.", "Give a table with rows.", source)
    # A named index can be a group or a time, unless a column of that name is there too.
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels).set_axis(frame.index) if levels else frame
    check_width(frame.shape[1], source)
    names, unnamed = _column_names([str(name) for name in frame.columns], source)
    originals = {name: column for name, (_, column) in zip(names, frame.items(), strict=True)}
    cells = pd.DataFrame({name: _as_cells(column) for name, column in originals.items()})
    return Table(
        source,
        cells,
        options,
        unnamed=unnamed,
        originals=originals,
        index_names=frozenset(names[: len(levels)]),
        lines=loaded.lines,
        encoding=loaded.encoding,
        codes=loaded.codes,
        marks_all_gaps=loaded.marks_all_gaps,
    )


def _as_cells(column: pd.Series) -> pd.Series:
    """Numbers, or else text, as a CSV would give."""
    column = column.reset_index(drop=True)
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind in "iuf":
        # Arrow's numbers lack some of the arithmetic, such as the remainder.
        return column.astype(_NULLABLE[column.dtype.kind])
    if column.dtype.kind == "m":
        return pd.to_timedelta(column) / pd.Timedelta(days=1)
    if column.dtype == object and pd.api.types.infer_dtype(column) == "bytes":
        return column.str.decode("utf-8", "backslashreplace")
    return column if column.dtype.kind in "iuf" else column.astype(str).where(column.notna())


def _from_layout(layout: Layout, options: FileOptions) -> Table:
    source = layout.source
    check_header_width(layout)
    try:
        frame = parse_body(layout, options)
    except ValueError as error:
        check_records(layout)
        raise InputError(
            f"The table cannot be read: {cause(error)}", "Check its quotes and separator.", source
        ) from error
    # pandas pads a short row with gaps, so a table with none in its last column needs no check.
    suspect = frame[layout.width - 1].isna().any() or len(frame) != layout.line_count
    if suspect or _may_repeat_header(layout, frame):
        empty = set(check_records(layout)) - missing_cells(layout, options.skip_line)
        frame = frame.drop(index=sorted(empty), errors="ignore")
    header = layout.header.cells if layout.header else []
    written = (header + [""] * layout.width)[: layout.width]
    check_stacked_header(layout)
    names, unnamed = _column_names(
        written, layout.at((layout.header or layout.head[0]).line), layout.head
    )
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
    return Table(source, frame, options, layout, kept, unnamed)


def _may_repeat_header(layout: Layout, frame: pd.DataFrame) -> bool:
    """A repeated header leaves no column of numbers."""
    return layout.header is not None and not any(dtype.kind in "iuf" for dtype in frame.dtypes)


def _column_names(
    written: list[str], where: str, rows: Sequence[Record] = ()
) -> tuple[list[str], frozenset[str]]:
    """A column without a name is called by its position: c1, c2, ..."""
    stripped = [" ".join(name.split()) for name in written]
    names = [name or f"c{position + 1}" for position, name in enumerate(stripped)]
    unnamed = frozenset(name for name, given in zip(names, stripped, strict=True) if not given)
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        remedy = "Rename one of them."
        below = {cell.strip() for record in rows for cell in record.cells}
        if rows and (any(map(numbers.is_number, names)) or repeated[0] in below):
            remedy = "If this line is data, not a header, add --no-header. Otherwise rename one."
        raise InputError(f"The column name {quoted(repeated[0])} appears twice.", remedy, where)
    return names, unnamed
