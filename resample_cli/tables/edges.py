"""A table's first and last lines: a header that is data, and data that is a header or a total."""

import re
from collections.abc import Sequence

import numpy as np

from resample_cli.errors import InputError
from resample_cli.options.arguments import Frame, Source
from resample_cli.options.groups import FileOptions
from resample_cli.tables import columns, dates, numbers
from resample_cli.tables.cells import Table
from resample_cli.tables.files import File, read_file
from resample_cli.tables.layout import Record
from resample_cli.tables.reading import read_table
from resample_cli.tables.selection import Condition, selected
from resample_cli.tables.shape import MORE_HEADERS
from resample_cli.tables.workbook import WORKBOOKS
from resample_cli.text.phrases import folded, listing, quoted

_SUMMARY = re.compile(
    r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|somme|gesamt|average|avg|mean)( ?:)?",
    re.IGNORECASE,
)


def read_checked_table(
    data: Source,
    options: FileOptions,
    file: File | None = None,
    target: str | None = None,
    checks_totals: bool = True,
) -> Table:
    """Read a table, and refuse a header that is data, or a row that is a header or a total."""
    table = read_table(data, options, file, target)
    if not options.header:
        _check_header(table)
        _check_more_headers(table)
    table = selected(table, without_target_check(options.where, target))
    if checks_totals and not (options.keep_last_row or isinstance(data, Frame)):
        check_totals(table)
    return table


def without_target_check(where: Sequence[str], target: str | None) -> list[str]:
    """Drop `TARGET!=`: rows without a target are left out later, where they are checked."""
    has_target = Condition(folded(target or ""), True, "")
    conditions = ((text, Condition.parse(text)) for text in where)
    return [text for text, c in conditions if c._replace(column=folded(c.column)) != has_target]


def read_checked_tables(
    sources: Sequence[Source], options: FileOptions, target: str | None
) -> list[Table]:
    """Read a table, and any table of test rows, by the same flags.

    --sheet is for those that are workbooks. --skip-line is for those that cannot be read without
    it, and otherwise for the first: it must not cost the other file a row of data.
    """
    if len(sources) == 1:
        return [read_checked_table(sources[0], options, target=target)]
    contents = [None if isinstance(source, Frame) else read_file(source) for source in sources]
    are_books = [file is not None and file.extension in WORKBOOKS for file in contents]

    def read(number: int, *unused: str) -> Table:
        if any(are_books) and not are_books[number]:
            unused += ("sheet",)
        own = FileOptions(**{o: getattr(options, o) for o in options.given(*options.names(unused))})
        return read_checked_table(sources[number], own, contents[number], target)

    if not options.skip_line:
        return [read(number) for number in range(len(sources))]
    tables, is_used = [], False
    for number in range(len(sources)):
        try:
            tables.append(read(number, "skip_line"))
        except InputError:
            tables.append(read(number))
            is_used = True
    return tables if is_used else [read(0), *tables[1:]]


def _check_header(table: Table) -> None:
    if table.layout is None or table.layout.header is None:
        return
    header = table.layout.header
    names = [name for name in table.names if name not in table.unnamed]
    # pandas names the columns of a bare array 0, 1, 2, ...
    if names[:3] == ["0", "1", "2"] and all(
        name == str(position) for position, name in enumerate(names) if name.isdigit()
    ):
        return
    data_like = []
    for name in names:
        head = [cell for cell in table.head_cells(name) if cell not in numbers.MISSING]
        if name in numbers.MISSING or not head:
            continue
        if sum(map(_is_value, head[:20])) > len(head[:20]) / 2:
            if not _is_value(name):
                return
            data_like.append(name)
        elif name in table.cells(name).texts:
            data_like.append(name)
        elif len(table.cells(name).texts) <= min(5, len(table) / 4):
            return
    if data_like:
        raise InputError(
            f"The first line looks like data, not like column names: {quoted(data_like[0])} is "
            "like the values below it.",
            f"Add --no-header, which names the columns c1 to c{table.layout.width}. "
            "If these are the names, add --header.",
            table.layout.at(header.line),
        )


def _is_value(cell: str) -> bool:
    return numbers.is_number(cell) or dates.looks_like_date(cell)


def _check_more_headers(table: Table) -> None:
    """Refuse rows of units, types or descriptions below the header."""
    layout = table.layout
    if layout is None or layout.header is None or len(layout.head) < 2 * MORE_HEADERS:
        return
    found: list[Record] = []
    for record in layout.head[:MORE_HEADERS]:
        if not _is_unlike_data(table, record, is_first=not found):
            break
        found.append(record)
    lines = [line for record in found for line in range(record.line, record.last_line + 1)]
    if found:
        what = "a second header row" if len(found) == 1 else "more header rows"
        example = next(cell for cell in found[0].cells if cell.strip())
        flags = " ".join(f"--skip-line {line}" for line in lines)
        if layout.header.filled < found[0].filled:
            flags = f"--skip-line {layout.header.line} if the names are here, or else {flags}"
        raise InputError(
            f"{'Line' if len(lines) == 1 else 'Lines'} {listing(lines)} "
            f"{'looks' if len(lines) == 1 else 'look'} like {what}, as of units or types, and not "
            f"like data: {quoted(example)} is unlike the values below it.",
            f"Add {flags}. If this is data, add --header.",
            layout.at(lines[0]),
        )


def _is_unlike_data(table: Table, record: Record, is_first: bool) -> bool:
    """Whether no cell of a row is what its column holds: a number, or one of a few labels."""
    assert table.layout is not None
    over_numbers: set[str] = set()
    over_labels = 0
    for name, position in table.positions.items():
        cell = record.cells[position].strip()
        if cell in numbers.MISSING or cell.lower() in numbers.MISSING_NUMBER:
            continue
        if cell in table.options.na:
            continue
        below = [
            text for text in table.head_cells(name)[MORE_HEADERS:] if text not in numbers.MISSING
        ]
        if below and sum(map(_is_value, below[:20])) > 0.8 * len(below[:20]):
            # 1 is also the unit of a ratio.
            if _is_value(cell) and cell != "1":
                return False
            over_numbers.add(cell)
        elif len(set(below)) <= len(below) / 4:
            cells = table.cells(name)
            later = {
                cells.texts[code] for code in np.unique(cells.codes[MORE_HEADERS:]) if code >= 0
            }
            if folded(cell) in map(folded, later):
                return False
            # Among many labels that occur once, one more is nothing odd.
            is_lone = cells.counts() == 1
            is_lone[[code for code in cells.codes[:MORE_HEADERS] if code >= 0]] = False
            over_labels += not is_lone.any()
    # One rare label can be the first row's by chance.
    if "1" in over_numbers:
        return len(over_numbers) > 2
    return bool(over_numbers) or over_labels >= (2 if is_first else 1)


def check_totals(table: Table) -> None:
    for row in range(max(len(table) - 3, 2), len(table)):
        evidence = _summary_label(table, row)
        if evidence is None and row == len(table) - 1 and _sums_the_rest(table):
            evidence = "its numbers are the sums of those above"
        if evidence is not None:
            raise InputError(
                f"This looks like a totals row, not an observation: {evidence}.",
                "Remove the line. If it is data, add --keep-last-row.",
                table.at(row),
            )


def _summary_label(table: Table, row: int) -> str | None:
    """A word such as Total, the first in its row, that appears nowhere else in its column."""
    cells = {str(name): str(cell).strip() for name, cell in table.frame.iloc[row].dropna().items()}
    name = next((name for name, cell in cells.items() if not numbers.is_number(cell)), None)
    if name is None or not _SUMMARY.fullmatch(cells[name]):
        return None
    codes = table.cells(name).codes
    unique = np.count_nonzero(codes == codes[row]) == 1
    return f"it is labelled {quoted(cells[name])}" if unique else None


def _sums_the_rest(table: Table) -> bool:
    sums = others = 0
    last = table.frame.iloc[-1].dropna()
    for name in [name for name, cell in last.items() if numbers.is_number(str(cell).strip())][:20]:
        values = columns.loose_numbers(table, str(name))
        above = values[:-1][np.isfinite(values[:-1])]
        if np.count_nonzero(above) >= 5 and np.abs(above).max() < abs(values[-1]):
            if np.isclose(above.sum(), values[-1], rtol=1e-4):
                sums += 1
            else:
                others += 1
    return sums > others
