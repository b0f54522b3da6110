"""A picture on a sheet of its own, with the title, legend and note that the page gives as HTML."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from resample_cli.output.blocks import Heading
from resample_cli.output.plots import geometry
from resample_cli.output.plots.geometry import text_width
from resample_cli.output.plots.pictures import Forest, Gallery, Heatmap, Key, PageBlock, Plot

# In pixels: round the sheet, for its title, and for a line of its legend or note.
MARGIN, TITLE, LINE = 10, 30, 16
# A row of a forest or a matrix, its longest name, a forest's axis, and a matrix's cell.
ROW, NAMES, TRACK, CELL = 32, 320, 340, 64
# The path that stands for each shape in a legend.
KEYS = {
    "line": "M0 0h16",
    "dashed": "M0 0h16",
    "band": "M0 -5h16v10h-16z",
    "dot": "M8 0h0",
    "ring": "M3 0a5 5 0 1 0 10 0a5 5 0 1 0 -10 0",
    "square": "M3 -5h10v10h-10z",
    "tick": "M8 -6v12",
}


@dataclass(frozen=True)
class Sheet:
    title: str
    picture: Plot | Forest | Heatmap

    @cached_property
    def left(self) -> int:
        """Where a forest's axis or a matrix starts, to the right of the names and figures."""
        if isinstance(self.picture, Forest):
            spans = self.picture.spans
            names = max(text_width(text) for row in spans for text in (row.label, row.detail))
            figures = max(text_width(" ".join(row.figures)) for row in spans)
            return round(min(names, NAMES) + figures) + 24
        if isinstance(self.picture, Heatmap):
            return round(min(max(map(text_width, self.picture.labels)), NAMES)) + 40
        return 0

    @property
    def is_numbered(self) -> bool:
        """Whether a matrix's columns go by number, since their names would not fit."""
        assert isinstance(self.picture, Heatmap)
        return max(map(text_width, self.picture.labels)) > CELL

    @cached_property
    def _size(self) -> tuple[int, int]:
        """Of the picture alone."""
        if isinstance(self.picture, Forest):
            return self.left + TRACK + 16, ROW * len(self.picture.spans) + 20
        if isinstance(self.picture, Heatmap):
            count = len(self.picture.labels)
            return max(self.left + CELL * count, geometry.WIDTH), ROW * (count + 1)
        return geometry.WIDTH, geometry.HEIGHT

    @property
    def width(self) -> int:
        return self._size[0] + 2 * MARGIN

    @cached_property
    def legend(self) -> list[tuple[Key, float, int]]:
        """Each key with its place. They flow from left to right, below the picture."""
        keys: Sequence[Key] = () if isinstance(self.picture, Heatmap) else self.picture.legend
        placed, x, y = [], float(MARGIN), TITLE + self._size[1] + LINE
        for key in keys:
            width = text_width(key.text) + 30
            if x > MARGIN and x + width > self.width:
                x, y = MARGIN, y + LINE
            placed.append((key, x, y))
            x += width
        return placed

    @cached_property
    def notes(self) -> list[tuple[str, int]]:
        """Each line of the note, with its height on the sheet."""
        text = "Cells are shaded by their share of the row: blue where right, orange where wrong."
        if not isinstance(self.picture, Heatmap):
            text = self.picture.note if isinstance(self.picture, Plot) else self.picture.axis
        lines = textwrap.wrap(text, round(self._size[0] / 5.8))
        return [(line, self._below_legend + LINE * n) for n, line in enumerate(lines, 1)]

    @property
    def _below_legend(self) -> int:
        return self.legend[-1][2] + 4 if self.legend else TITLE + self._size[1]

    @property
    def height(self) -> int:
        return self._below_legend + LINE * len(self.notes) + MARGIN


def sheets_of(blocks: Iterable[PageBlock]) -> Iterator[Sheet]:
    """A page's pictures. Each title also has the heading that the picture stands under."""
    heading = ""
    for block in blocks:
        if isinstance(block, Heading):
            heading = block.text
        elif isinstance(block, Gallery):
            yield from (Sheet(_joined(plot.title, heading), plot) for plot in block.plots)
        elif isinstance(block, Forest):
            is_one_score = len(block.spans) == 1 and not block.axis
            title = block.spans[0].label if is_one_score else block.title
            yield Sheet(_joined(title, heading), block)
        elif isinstance(block, Heatmap):
            yield Sheet(heading, block)


def _joined(title: str, heading: str) -> str:
    return f"{title} ({heading[:1].lower()}{heading[1:]})" if title else heading
