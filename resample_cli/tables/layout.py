"""Where a CSV's table is: its separator, its header and its first row."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from statistics import median_low
from typing import IO, Literal, NamedTuple

from resample_cli import limits
from resample_cli.errors import InputError
from resample_cli.options.groups import FileOptions
from resample_cli.tables.numbers import is_number

SEPARATORS = ",;\t|"
HEAD_RECORDS = 100
# The sniffer gets so many lines, of at most so many bytes together.
SNIFFED_LINES, SNIFFED_BYTES = 40, 60_000


Quoting = Literal[0, 3]


class Record(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def reach(self) -> int:
        """The number of fields up to the last that is not empty."""
        ends = (end for end in range(len(self.cells), 0, -1) if self.cells[end - 1].strip())
        return next(ends, 0)

    @property
    def blank(self) -> bool:
        return not any(cell.strip() for cell in self.cells)


def records(stream: IO[bytes], separator: str, quoting: Quoting, line: int) -> Iterator[Record]:
    """`line` is the number of the line at which the stream stands."""
    lines = io.TextIOWrapper(stream, encoding="utf-8", newline="\n")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)
    first_line = line
    for cells in reader:
        following = first_line + reader.line_num
        yield Record(line, following - 1, cells)
        line = following


@dataclass(frozen=True)
class Layout:
    source: str
    separator: str
    header: Record | None
    # The file as UTF-8 with plain line feeds, and where its rows start. It is never copied.
    content: bytes
    start: int
    first_line: int
    head: list[Record]
    # The header's own lines, as they are written.
    header_text: bytes = b""
    quoting: Quoting = csv.QUOTE_MINIMAL

    @property
    def width(self) -> int:
        return len(self.head[0].cells)

    def records(self) -> Iterator[Record]:
        return records(self.body(), self.separator, self.quoting, self.first_line)

    def body(self) -> IO[bytes]:
        """The lines below the header."""
        stream = io.BytesIO(self.content)
        stream.seek(self.start)
        return stream

    def body_lines(self) -> list[bytes]:
        return self.content[self.start :].split(b"\n")

    @cached_property
    def line_count(self) -> int:
        return self.content.count(b"\n", self.start, len(self.content) - 1) + 1

    @cached_property
    def has_even_lines(self) -> bool:
        """Whether the body has just as many separators as its lines need."""
        separators = self.content.count(self.separator.encode(), self.start)
        return separators == self.line_count * (self.width - 1)

    def at(self, line: int) -> str:
        return f"{self.source}, line {line}"


def find_layout(content: bytes, source: str, separator: str | None, options: FileOptions) -> Layout:
    """Find the separator, the header and the first row of a CSV in UTF-8."""
    content, first_line = _plain_lines(content, source, options), 1
    declared = re.match(rb'"?sep=([!#-~\t ])"?[,;\t]*\n', content, re.IGNORECASE)
    if declared:
        separator = separator or declared[1].decode()
        content, first_line = content[declared.end() :], 2
    has_header = not options.no_header
    # Of the comments at the top, only the last can be the header, as numpy.savetxt writes it.
    comments = re.match(rb"(?:\n*+[#%][^\n]*+\n(?=\n*+[#%]))*+", content[:1_000_000])
    are_rows = re.match(rb"([^\n]*\n)?[#%]\w*[,;\t|]", content[:1_000_000])
    if comments and has_header and not are_rows:
        content, first_line = content[comments.end() :], first_line + comments[0].count(b"\n")
    separator = separator or _sniff(content, source)
    content = _without_padding(content, separator)
    quoting: Quoting = csv.QUOTE_NONE if options.no_quotes else csv.QUOTE_MINIMAL
    filled = (
        r for r in records(io.BytesIO(content), separator, quoting, first_line) if not r.blank
    )
    head = list(islice(filled, HEAD_RECORDS))
    if not head:
        raise InputError("The file is empty.", "Give a table with a header and rows.", source)
    check_width(max(len(record.cells) for record in head), source)
    head = head[_titles(head, has_header) :]
    header = head.pop(0) if has_header else None
    if not head:
        raise InputError("The file has a header but no rows.", "Give a table with rows.", source)
    # In a lone column, a blank line below the header may be a missing value.
    is_lone = all(len(record.cells) == 1 for record in [header or head[0], *head])
    line = header.last_line + 1 if header and is_lone else head[0].line
    above = list(islice(io.BytesIO(content), line - first_line))
    own = above[header.line - first_line : header.last_line - first_line + 1] if header else []
    start, header_text = sum(map(len, above)), b"".join(own).removesuffix(b"\n")
    layout = Layout(source, separator, header, content, start, line, head, header_text, quoting)
    return _with_row_names(layout)


def check_width(columns: int, source: str) -> None:
    if columns > limits.COLUMNS:
        raise InputError(
            f"The table has more than {limits.COLUMNS:,} columns.",
            "Keep only the columns that the models need.",
            source,
        )


def _plain_lines(content: bytes, source: str, options: FileOptions) -> bytes:
    """The content with plain line feeds. A skipped line is emptied, so no line moves."""
    if b"\0" in content:
        is_wide = options.encoding is None and re.match(rb"([^\0]\0){4}|(\0[^\0]){4}", content)
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
        raise InputError(
            "The file holds binary data, not a table of text.",
            f"It may be UTF-16 without a byte-order mark: add --encoding {encoding}."
            if is_wide
            else "Give a CSV, or a file of another format under that format's extension.",
            source,
        )
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Ctrl-Z ends files from some old Windows programs.
    if content.endswith((b"\n\n", b"\x1a", b"\x1a\n")):
        content = content.rstrip(b"\n\x1a")
    if not options.skip_line:
        return content
    lines = content.rstrip(b"\n").split(b"\n", max(options.skip_line))
    if max(options.skip_line) > len(lines):
        raise InputError(
            f"There is no line {max(options.skip_line):,} to skip: the file has {len(lines):,}.",
            "Lines count from 1, as an editor shows them.",
            source,
        )
    for number in options.skip_line:
        lines[number - 1] = b""
    return b"\n".join(lines).rstrip(b"\n")


def _sniff(content: bytes, source: str) -> str:
    """The separator, from whole lines: a line that was cut off could leave a quote open."""
    end = content.find(b"\n", SNIFFED_BYTES) if len(content) > SNIFFED_BYTES else -1
    start = content[:end] if end > 0 else content
    lines = [line.rstrip(SEPARATORS + " ") for line in start.decode().split("\n")]
    if lines[0].startswith("#") and len(lines) > 2:
        del lines[0]
    sample = "\n".join(islice(filter(None, lines), SNIFFED_LINES))
    if not set(SEPARATORS[1:]) & set(sample):
        # There is nothing to choose between, and the sniffer takes a fifth of a second.
        return ","
    from clevercsv import Sniffer

    with warnings.catch_warnings(action="ignore"):
        dialect = Sniffer().sniff(sample, delimiters=SEPARATORS)
    if dialect is None:
        raise InputError(
            "The field separator cannot be told from the first lines.",
            "Name it, as in --sep ';'.",
            source,
        )
    # A single column has none.
    return str(dialect.delimiter or ",")


def _without_padding(content: bytes, separator: str) -> bytes:
    """A spreadsheet that took another mark for the separator pads the lines with that mark."""
    first = re.match(rb"\n*[^\n]*?([,;\t|])\n", content)
    if first is None or first[1] == separator.encode():
        return content
    return b"\n".join(line.rstrip(first[1]) for line in content.split(b"\n")).rstrip(b"\n")


def _with_row_names(layout: Layout) -> Layout:
    """R's write.table names each row in a first column, which has no field in the header."""
    header, names = layout.header, [record.cells[0] for record in layout.head]
    if header is None or layout.width != len(header.cells) + 1 or len(set(names)) < len(names):
        return layout
    is_rs = layout.separator in " \t" or layout.content.startswith(b'"', layout.start)
    if not is_rs or not all(record.reach == layout.width for record in layout.head):
        return layout
    return replace(
        layout,
        header=header._replace(cells=["", *header.cells]),
        header_text=layout.separator.encode() + layout.header_text,
    )


def _titles(head: list[Record], has_header: bool) -> int:
    """How many records stand above the table: those that stop short of its last column."""
    reach = median_low(record.reach for record in head[len(head) // 2 :])
    for position, record in enumerate(head[:30]):
        # A line straight above the numbers is the header, however short.
        above_data = any(
            is_number(c.strip()) for r in head[position + 1 : position + 2] for c in r.cells
        )
        is_above_header = has_header and not above_data and any(map(is_number, head[-1].cells))
        is_marked = record.cells[0].startswith(("#", "% "))
        comment = is_marked and (len(record.cells) != len(head[-1].cells) or is_above_header)
        nearly_full = record.filled >= (max(3, reach - 1) if has_header and not above_data else 2)
        if (record.reach >= reach or nearly_full) and not comment:
            return position
    return 0
