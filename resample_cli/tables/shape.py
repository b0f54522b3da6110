"""Whether a CSV's records have the right shape, and if not, on which line and why."""

import csv
from collections.abc import Collection
from itertools import pairwise, takewhile

from resample_cli.errors import InputError
from resample_cli.tables.layout import Layout, Record
from resample_cli.tables.numbers import MISSING, is_number
from resample_cli.text.phrases import counted, listing

_NO_QUOTES = "If quotes are plain text in this file, add --no-quotes."
# So many rows below the header may be further headers.
MORE_HEADERS = 3


def check_header_width(layout: Layout) -> None:
    """Empty fields at the end of the header, or of every row, are no fault."""
    header = layout.header
    if header is None or len(header.cells) == layout.width:
        return
    rows_reach = max(record.reach for record in layout.head)
    if header.reach > layout.width or rows_reach > len(header.cells):
        if layout.head[0].last_line > layout.first_line:
            _check_quotes(layout, layout.head[0], layout.body_lines())
        raise _wrong_width(layout, layout.head[0], len(header.cells))


def check_stacked_header(layout: Layout) -> None:
    """Refuse a header that repeats a name because the rows below it complete the names."""
    header = layout.header
    if header is None or not _repeats_a_name(header) or _has_number(header):
        return
    more = list(takewhile(lambda record: not _has_number(record), layout.head))
    if not more or len(more) > min(MORE_HEADERS, len(layout.head) - 1):
        return
    rows = [header, *more]
    lines = [line for row in rows for line in range(row.line, row.last_line + 1)]
    names = max(rows, key=lambda row: (not _repeats_a_name(row), row.filled))
    if _repeats_a_name(names) or names.filled < layout.width - 1:
        skipped, result = lines, "--no-header, which names the columns c1, c2, ..."
    else:
        skipped = [line for line in lines if not names.line <= line <= names.last_line]
        result = f"to take the names from line {names.line}."
    flags = " ".join(f"--skip-line {line}" for line in skipped)
    raise InputError(
        f"Lines {listing(lines)} look like one header of several rows.",
        f"Join them into one row of distinct names, or add {flags} {result}",
        layout.at(header.line),
    )


def _repeats_a_name(record: Record) -> bool:
    return len({cell.strip() for cell in record.cells} - {""}) < record.filled


def _has_number(record: Record) -> bool:
    return any(is_number(cell.strip()) for cell in record.cells)


def check_records(layout: Layout) -> list[int]:
    """Stop at the first record of the wrong shape. Return the positions of the blank ones."""
    names = [cell.strip() for cell in layout.header.cells] if layout.header else None
    blank: list[int] = []
    fault: InputError | None = None
    lines: list[bytes] = []
    # A second table may have a title, so a lone cell is judged by what follows it.
    title: Record | None = None
    for position, record in enumerate(layout.records()):
        if record.blank:
            blank.append(position)
            continue
        if record.last_line > record.line:
            lines = lines or layout.body_lines()
            _check_quotes(layout, record, lines)
        repeats_header = (
            names is not None
            and len(names) > 1
            and record.cells[0].strip() == names[0]
            and [cell.strip() for cell in record.cells] == names
        )
        after_gap = title is not None or blank[-1:] == [position - 1]
        if repeats_header or (after_gap and record.filled > 1 and _is_misfit(layout, record)):
            raise second_table(layout, (title or record).line, record.line)
        lone = after_gap or len(record.cells) != layout.width
        if lone and record.filled == 1 and layout.width > 1:
            title = title or record
        elif fault is not None:
            break
        else:
            title = None
        if len(record.cells) != layout.width and fault is None:
            fault = _wrong_width(layout, record, layout.width)
            if title is None:
                break
    if fault is not None:
        raise fault
    return blank


def missing_cells(layout: Layout, skipped_lines: Collection[int]) -> set[int]:
    """The positions of the blank lines that are rows: in a lone column, those among the values.

    A file in which every other line is blank is only spaced so.
    """
    records = list(layout.records()) if layout.width == 1 else []
    written = [position for position, record in enumerate(records) if record.cells]
    if len(written) > 2 and {later - earlier for earlier, later in pairwise(written)} == {2}:
        return set()
    among = enumerate(records[: max(written, default=-1) + 1])
    return {at for at, record in among if record.blank and record.line not in skipped_lines}


def _is_misfit(layout: Layout, record: Record) -> bool:
    return len(record.cells) != layout.width and not any(
        cell.strip()[:1].isdigit() for cell in record.cells
    )


def second_table(layout: Layout, start: int, header_line: int) -> InputError:
    header = "" if header_line == start else f", with its header on line {header_line}"
    return InputError(
        f"A second table starts here{header}.",
        "Keep one table in the file: remove the second header, or save the tables apart.",
        layout.at(start),
    )


def _check_quotes(layout: Layout, record: Record, lines: list[bytes]) -> None:
    """A stray quote swallows the lines up to the next one, and with them whole rows."""
    span = lines[record.line - layout.first_line : record.last_line - layout.first_line + 1]
    texts = [line.decode() + "\n" for line in span]
    try:
        list(csv.reader(texts, delimiter=layout.separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(
            "A double quote opens here and is not closed at the end of its field.",
            f"{_NO_QUOTES} Otherwise close it; within a quoted field it is written twice: "
            '"5"" disk".',
            layout.at(record.line),
        ) from None
    if _are_rows(layout, texts):
        raise InputError(
            f"The double quotes on line {record.line} and line {record.last_line} make one cell of "
            f"all that lies between, although these {len(texts):,} lines look like rows.",
            f"{_NO_QUOTES} Otherwise remove the two.",
            layout.at(record.line),
        )


def _are_rows(layout: Layout, texts: list[str]) -> bool:
    """Whether these lines would fit the table, were their quotes plain text.

    The lines of a real cell may hold as many separators by chance, so their fields must also be
    what their columns hold elsewhere: numbers, or one of a few labels.
    """
    rows = [text.split(layout.separator) for text in texts if text.strip()]
    count, rows = len(rows), [row for row in rows if len(row) == layout.width]
    if layout.width == 1 or count < 2 or len(rows) <= 0.8 * count:
        return False
    plain = [r.cells for r in layout.head if r.line == r.last_line and len(r.cells) == layout.width]
    fitting = []
    for position, column in enumerate(zip(*plain, strict=True)):
        known = {cell.strip() for cell in column} - MISSING
        cells = [row[position].strip() for row in rows if '"' not in row[position]]
        if known and all(map(is_number, known)):
            fitting += [cell in MISSING or is_number(cell) for cell in cells]
        elif len(known) <= len(column) / 4:
            fitting += [cell in MISSING or cell in known for cell in cells]
    return sum(fitting) > 0.8 * len(fitting) if fitting else len(rows) > 3


def _wrong_width(layout: Layout, record: Record, expected: int) -> InputError:
    found = len(record.cells)
    remedy = (
        "Remove the extra field, or put double quotes round a value that holds the separator."
        if found > expected
        else "Add the missing field, empty if its value is unknown, or remove the line."
    )
    if record.line == layout.first_line:
        remedy += f" If the separator is not {layout.separator!r}, give --sep."
    return InputError(
        f"This row has {counted(found, 'field')}, but the table has {counted(expected, 'column')}.",
        remedy,
        layout.at(record.line),
    )
