"""Blocks for a terminal. Users' text goes in as `Text`, so rich never reads it as markup."""

import io
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console, JustifyMethod, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from resample_cli.output.blocks import (
    BOUND,
    Axis,
    Bar,
    Block,
    Cell,
    Facts,
    Heading,
    Paragraph,
    Styled,
    TextTable,
)
from resample_cli.text.printable import printable, without_ci_commands

_STYLES = {
    "plain": "",
    "strong": "bold",
    "muted": "dim",
    "good": "bold green",
    "bad": "bold red",
    "unsure": "yellow",
}
GAP = 2
BAR_WIDTHS = range(10, 33)
# A wider column of names is folded.
NAME_WIDTH = 24


def to_text(blocks: Sequence[Block], width: int, coloured: bool) -> str:
    buffer = io.StringIO()
    console = Console(
        file=buffer,
        width=width,
        force_terminal=coloured,
        force_jupyter=False,
        color_system="standard" if coloured else None,
    )
    after_heading = True
    for block in blocks:
        is_footnote = isinstance(block, Paragraph) and (block.is_attached or block.tone == "muted")
        for part in _renderables(block, console.width):
            if not after_heading and not is_footnote:
                console.print()
            for line in console.render_lines(part, pad=False):
                text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
                text.rstrip()
                console.print(text, soft_wrap=True)
            after_heading = isinstance(block, Heading)
    return without_ci_commands(buffer.getvalue())


def _text(cell: str | Styled) -> Text:
    if isinstance(cell, str):
        return Text(printable(cell))
    return Text(printable(cell.text), _STYLES[cell.tone])


def _renderables(block: Block, width: int) -> Iterator[RenderableType]:
    if isinstance(block, Heading):
        yield _text(Styled(block.text, "strong"))
    elif isinstance(block, Paragraph):
        text = _text(Styled(block.text, block.tone))
        yield Text.assemble(_text(block.label), " ", text) if block.label else text
    elif isinstance(block, Facts):
        grid = RichTable.grid(padding=(0, GAP, 0, 0))
        grid.add_column(
            max_width=NAME_WIDTH + 6,
            min_width=min(_key_width(block), NAME_WIDTH + 6),
            overflow="fold",
        )
        grid.add_column(overflow="fold")
        for key, value in block.entries:
            grid.add_row(_text(key), _text(value))
        yield grid
    else:
        yield from _tables(block, width)


def _key_width(facts: Facts) -> int:
    return max((_text(key).cell_len for key, _ in facts.entries), default=0)


def _tables(table: TextTable, width: int) -> Iterator[RichTable]:
    """One table, or several side by side pieces of it that each repeat the first column."""
    texts = [i for i, column in enumerate(table.columns) if not column.drawn]
    widths = {i: _natural_width(table, i) for i in texts}
    drawn = [i for i, column in enumerate(table.columns) if column.drawn]
    excess = (
        sum(size + GAP for size in widths.values()) + (BAR_WIDTHS[0] if drawn else -GAP) - width
    )
    if excess > 0:
        names = max(widths[0] - excess, min(widths[0], NAME_WIDTH))
        widths = {i: min(size, names if i == 0 else NAME_WIDTH + 6) for i, size in widths.items()}
    spare = width - sum(widths.values()) - GAP * (len(texts) - 1)
    if drawn and spare - GAP >= BAR_WIDTHS[0]:
        widths[drawn[0]] = min(spare - GAP, BAR_WIDTHS[-1])
    pages: list[list[int]] = [[0]]
    for index in sorted(widths)[1:]:
        used = sum(widths[i] + GAP for i in pages[-1])
        if used + widths[index] > width and len(pages[-1]) > 1:
            pages.append([0])
        pages[-1].append(index)
    for page in pages:
        yield _page(table, {index: widths[index] for index in page})


def _natural_width(table: TextTable, index: int) -> int:
    cells = [table.columns[index].title, *(row[index] for row in table.rows)]
    return max(1, *(_text(cell).cell_len for cell in cells if isinstance(cell, str | Styled)))


def _page(table: TextTable, widths: dict[int, int]) -> RichTable:
    page = RichTable(box=None, padding=(0, GAP, 0, 0), pad_edge=False, header_style="dim")
    for index, width in widths.items():
        column = table.columns[index]
        justify: JustifyMethod = "right" if column.numeric else "left"
        page.add_column(_text(column.title), width=width, justify=justify, overflow="fold")
    labelled = [
        c.axis.labels for row in table.rows for c in row if isinstance(c, Bar) and c.labelled
    ]
    margins = [max((len(labels[side]) + 1 for labels in labelled), default=0) for side in (0, 1)]
    for row in table.rows:
        page.add_row(*(_cell(row[index], width, margins) for index, width in widths.items()))
    return page


def _cell(cell: Cell, width: int, margins: list[int]) -> Text:
    if isinstance(cell, Axis):
        low, high = cell.labels
        room = width - cell_len(low) - cell_len(high)
        return Text(low + " " * room + high if room > 0 else "", "dim")
    if not isinstance(cell, Bar):
        return _text(cell)
    if width - sum(margins) < 8:
        return _bar(cell, width)
    low, high = cell.axis.labels if cell.labelled else ("", "")
    before = (f"{low} ".rjust(margins[0]) if low else "", "dim")
    return Text.assemble(
        before, _bar(cell, width - sum(margins)), (f" {high}" if high else "", "dim")
    )


def _bar(bar: Bar, width: int) -> Text:
    def position(value: float) -> int:
        return round((value - bar.axis.low) / (bar.axis.high - bar.axis.low) * (width - 1))

    low, middle, high = position(bar.low), position(bar.estimate), position(bar.high)
    marks = ["─" if low <= place <= high else "·" for place in range(width)]
    bounds = [(position(bound), BOUND) for bound in bar.bounds]
    for place, mark in ((low, "├"), (high, "┤"), *bounds, (middle, "●")):
        if 0 <= place < width:
            marks[place] = mark
    if not 0 <= middle < width:
        marks[0 if middle < 0 else -1] = "<" if middle < 0 else ">"
    return Text.assemble(*((mark, "dim" if mark == "·" else "cyan") for mark in marks))
