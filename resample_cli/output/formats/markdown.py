"""Blocks as Markdown, for a pull-request comment or a job summary."""

import re
import sys
from collections.abc import Sequence

from resample_cli.output.blocks import Block, Cell, Facts, Heading, Paragraph, Styled, TextTable
from resample_cli.text.printable import printable, without_ci_commands

# GitHub refuses a comment of more than 65,536 characters, and a bot may add a few lines.
COMMENT_LENGTH = 65_000
_WHERE_ALL_IS = "The JSON and CSV results have everything."
_FOLDED = "\n<details>\n<summary>Details</summary>\n\n{}\n</details>\n"

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# An underscore within a word, as in roc_auc, is never emphasis.
_MARKUP = re.compile(r"[\\`*\[\]|~$#<>&]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )")
# GitHub and GitLab act on these after parsing, so only an invisible word joiner defuses them.
_LIVE = re.compile(r"@(?=\w)|:(?=//)|(?<=www)(?=\.)|(?<=[#!])(?=\d)|:(?=\w+:)", re.IGNORECASE)


def escape(text: str) -> str:
    text = _LIVE.sub(lambda match: match[0] + "\u2060", printable(text.strip()))
    return _MARKUP.sub(_escaped, text)


def _escaped(match: re.Match[str]) -> str:
    mark = match[0]
    # A minus sign starts no list, and a full stop only follows a list number at the line's start.
    if mark in "-+" and match.string[1:2].isdigit():
        return mark
    if mark in ".)" and not match.string[: match.start()].isdigit():
        return mark
    return _ENTITIES.get(mark, "\\" + mark)


def _cell(cell: Cell) -> str:
    if isinstance(cell, Styled):
        return f"**{escape(cell.text)}**" if cell.text.strip() else ""
    return escape(cell) if isinstance(cell, str) else ""


def _table(table: TextTable) -> str:
    kept = [index for index, column in enumerate(table.columns) if not column.drawn]
    lines = [
        [escape(table.columns[index].title) for index in kept],
        ["---:" if table.columns[index].numeric else "---" for index in kept],
    ]
    rows = [[_cell(row[index]) for index in kept] for row in table.rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [*lines, *filter(any, rows)])


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"### {escape(block.text)}"
    if isinstance(block, Paragraph):
        return (f"{_cell(block.label)} " if block.label else "") + escape(block.text)
    if isinstance(block, Facts):
        entries = [
            (key if isinstance(key, str) else key.text, value) for key, value in block.entries
        ]
        return "\n".join(f"- **{escape(key)}**: {escape(value)}" for key, value in entries)
    return _table(block)


def to_markdown(lead: Sequence[Block], details: Sequence[Block]) -> str:
    """The lead, and the details folded away. Long tables are cut until all fits a comment."""
    opening = _within(lead, COMMENT_LENGTH // 4)
    if not details:
        return opening
    folded = _within(details, COMMENT_LENGTH - len(opening) - len(_FOLDED))
    return opening + _FOLDED.format(folded)


def _within(blocks: Sequence[Block], length: int) -> str:
    for most in (sys.maxsize, 1_000, 300, 100, 30, 10, 3):
        text = _joined([part for block in blocks for part in _shortened(block, most)])
        if len(text) <= length:
            return text
    ending = f"\n\nThe rest is left out. {_WHERE_ALL_IS}\n"
    return text[: length - len(ending)].rpartition("\n")[0] + ending


def _joined(blocks: Sequence[Block]) -> str:
    return without_ci_commands("\n\n".join(map(_block, blocks)) + "\n")


def _shortened(block: Block, most: int) -> list[Block]:
    """Keep the first rows of a table, and any that are marked, such as the best candidate."""
    if not isinstance(block, TextTable) or len(block.rows) <= most:
        return [block]
    rows = [
        row
        for position, row in enumerate(block.rows)
        if position < most
        or any(isinstance(c, Styled) and c.tone == "good" and c.text for c in row)
    ]
    left_out = f"{len(block.rows) - len(rows):,} more rows are left out. {_WHERE_ALL_IS}"
    return [TextTable(block.columns, rows), Paragraph(left_out, "muted")]
