"""The kinds of block that only a page can show. They hold values; `geometry` places them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from resample_cli.output.blocks import Block, Heading

# A colour of the palette by its number, or one with a meaning.
Ink = int | Literal["grey", "limit"]
COLOURS = 8
Values = Sequence[float]


@dataclass(frozen=True)
class Key:
    """One entry of a legend."""

    text: str
    ink: Ink
    shape: Literal["line", "dashed", "band", "dot", "ring", "square", "tick"] = "line"


@dataclass(frozen=True)
class Span:
    """One row of a forest plot."""

    label: str
    estimate: float | None
    low: float | None
    high: float | None
    figures: tuple[str, str]
    ink: Ink = 0
    detail: str = ""
    # The thresholds that rules set for this row.
    limits: Values = ()


@dataclass(frozen=True)
class Forest:
    """Intervals, one below the other, on one axis."""

    title: str
    axis: str
    spans: Sequence[Span]
    # Values marked by a line, and a range that is shaded, through all rows.
    lines: Values = ()
    band: tuple[float, float] | None = None
    legend: Sequence[Key] = ()


@dataclass(frozen=True)
class Scale:
    title: str
    # Without them, the range is that of what is drawn.
    ends: tuple[float, float] | None = None
    is_log: bool = False
    is_whole: bool = False
    # Names for the positions 0, 1, 2, ...
    categories: Sequence[str] = ()


@dataclass(frozen=True)
class Layer:
    """Points, and how to draw them. A band or a whisker reaches from `y` to `top`, and a
    rectangle is given by two corners."""

    shape: Literal[
        "line", "dashed", "faint", "dot", "speck", "ring", "square", "band", "whisker", "column",
        "across", "upright", "row", "strip",
    ]  # fmt: skip
    ink: Ink
    x: Values = ()
    y: Values = ()
    top: Values = ()


@dataclass(frozen=True)
class Plot:
    title: str
    x: Scale
    y: Scale
    layers: Sequence[Layer]
    legend: Sequence[Key] = ()
    note: str = ""


@dataclass(frozen=True)
class Gallery:
    """Plots, side by side where there is room."""

    plots: Sequence[Plot]


@dataclass(frozen=True)
class Heatmap:
    """A confusion matrix, shaded by each cell's share of its row."""

    labels: Sequence[str]
    counts: Sequence[Sequence[int]]
    shares: Sequence[Sequence[float | None]]

    @property
    def is_dense(self) -> bool:
        return len(self.labels) > 6

    @property
    def is_numbered(self) -> bool:
        """Columns go by number where their names would not fit."""
        return self.is_dense or max(map(len, self.labels)) > 12


@dataclass(frozen=True)
class Listing:
    title: str
    text: str


CalloutKind = Literal["verdict", "gates", "trouble"]


@dataclass(frozen=True)
class Callout:
    """Blocks that stand out as the conclusion, or as trouble."""

    kind: CalloutKind
    blocks: "Sequence[PageBlock]"


PageBlock = Block | Forest | Gallery | Heatmap | Listing | Callout


Blocks = Iterator[PageBlock]


def gallery(title: str, plots: Iterable[Plot]) -> Blocks:
    """Plots under a heading, or nothing if there are none."""
    if content := list(plots):
        if title:
            yield Heading(title)
        yield Gallery(content)
