"""The pieces that a report is made of, whatever its format. All text in them is plain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["plain", "strong", "muted", "good", "bad", "unsure"]


@dataclass(frozen=True)
class Styled:
    text: str
    tone: Tone


@dataclass(frozen=True)
class Axis:
    """The scale of the bars below it."""

    low: float
    high: float
    labels: tuple[str, str]


# How a rule's bound is drawn on a bar.
BOUND = "▲"


@dataclass(frozen=True)
class Bar:
    """An interval, drawn."""

    low: float
    estimate: float
    high: float
    axis: Axis
    labelled: bool = False
    # The bounds of the rules on it.
    bounds: Sequence[float] = ()


Cell = str | Styled | Bar | Axis


@dataclass(frozen=True)
class Column:
    title: str
    numeric: bool = False
    # Holds only bars and axes, so a format that cannot draw leaves it out.
    drawn: bool = False

    @classmethod
    def numbers(cls, *titles: str) -> list["Column"]:
        return [cls(title, numeric=True) for title in titles]


@dataclass(frozen=True)
class TextTable:
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = "plain"
    # Whether it follows the block above it without a blank line, as muted text always does.
    is_attached: bool = False
    # A word or two that stand out before the text.
    label: Styled | None = None


@dataclass(frozen=True)
class Facts:
    entries: Sequence[tuple[str | Styled, str]]


Block = TextTable | Heading | Paragraph | Facts
