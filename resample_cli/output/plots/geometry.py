"""From values to places: axes with round ticks, and the shapes of a plot."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from resample_cli.output.plots.pictures import Forest, Layer, Plot, Scale
from resample_cli.text.formatting import format_number

# A plot's own units. They are about one pixel each on a phone.
WIDTH, HEIGHT, TOP, RIGHT, BOTTOM = 360, 264, 10, 16, 42
CHARACTER = 7.0
MOST_TICKS = 6
_SUFFIXES = ((1e12, ""), (1e9, "G"), (1e6, "M"), (1e4, "k"))


class Tick(NamedTuple):
    place: float
    text: str


@dataclass(frozen=True)
class Ruler:
    """Maps values to shares of an axis."""

    low: float
    high: float
    is_log: bool
    marks: Sequence[tuple[float, str]]

    def share(self, value: float) -> float:
        scaled = math.log if self.is_log else float
        low, high = scaled(self.low), scaled(self.high)
        # Far outside, a shape need only leave the plot in about the right direction.
        return min(max((scaled(value) - low) / (high - low), -5.0), 5.0)

    def percent(self, value: float) -> str:
        return f"{100 * self.share(value):.2f}%"


def _labels(values: Sequence[float], step: float) -> list[str]:
    size = max(map(abs, values))
    unit, suffix = next(((u, s) for u, s in _SUFFIXES if size >= u), (1.0, ""))
    unit = 1e3 if suffix == "k" else unit
    if not suffix or step < unit / 100:
        unit, suffix = 1.0, ""
    decimals = max(-math.floor(math.log10(step / unit) + 1e-9), 0)
    if decimals > 8 or size >= 1e12:
        digits = math.floor(math.log10(size or step)) - math.floor(math.log10(step) + 1e-9)
        return [f"{value:.{max(digits, 0)}e}" if value else "0" for value in values]
    return [format_number(value / unit, decimals) + suffix if value else "0" for value in values]


def _linear(low: float, high: float, is_whole: bool) -> list[tuple[float, str]]:
    power = 10.0 ** math.floor(math.log10((high - low) / MOST_TICKS))
    for step in (factor * power for factor in (1, 2, 5, 10, 20)):
        step = max(step, 1.0) if is_whole else step
        numbers = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        if len(numbers) <= MOST_TICKS:
            break
    values = [number * step for number in numbers] or [(low + high) / 2]
    return list(zip(values, _labels(values, step), strict=True))


def _logarithmic(low: float, high: float) -> list[tuple[float, str]]:
    powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
    shown = powers[:: math.ceil(len(powers) / MOST_TICKS) or 1]
    return [(10.0**n, f"{10.0**n:,g}" if -4 < n < 5 else f"1e{n}") for n in shown]


def text_width(text: str) -> float:
    return CHARACTER * sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _title(text: str, room: float) -> str:
    """Where room is short, a metric's name gives way to its direction: the heading has it too."""
    direction = re.search(r"\((\w+ is better)\)$", text)
    return direction[1] if direction and shortened(text, room) != text else shortened(text, room)


def shortened(text: str, room: float) -> str:
    """Cut in the middle, since long names tend to differ at their ends."""
    if text_width(text) <= room:
        return text
    keep = max(int(len(text) * room / text_width(text)) - 1, 1)
    return text[: keep - keep // 2] + "…" + text[len(text) - keep // 2 :]


def ruler_of(scale: Scale, values: Iterable[float]) -> Ruler:
    if scale.categories:
        count = len(scale.categories)
        every = math.ceil(count / 10)
        room = (WIDTH - 70) / count * every - 8
        names = [(i, shortened(name, room)) for i, name in enumerate(scale.categories)]
        return Ruler(-0.5, count - 0.5, False, names[::every])
    finite = [value for value in values if math.isfinite(value)] or [0.0, 1.0]
    low, high = scale.ends or (min(finite), max(finite))
    if scale.is_log:
        slack = (high / low) ** 0.05
        low, high = low / slack, high * slack
        return Ruler(low, high, True, _logarithmic(low, high))
    if high - low <= 1e-12 * max(abs(low), abs(high)) or high - low < 1e-300:
        low, high = low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
    slack = (high - low) * (0.02 if scale.ends else 0.06)
    low, high = low - slack, high + slack
    return Ruler(low, high, False, _linear(low, high, scale.is_whole))


def forest_ruler(forest: Forest) -> Ruler:
    values = [v for s in forest.spans for v in (s.low, s.estimate, s.high, *s.limits)]
    known = [value for value in values if value is not None]
    return ruler_of(Scale(""), [*known, *forest.lines, *(forest.band or ())])


def name_width(forest: Forest) -> int:
    """In characters. Short names get one width, so that plots below one another line up."""
    widths = (max(text_width(row.label), 0.85 * text_width(row.detail)) for row in forest.spans)
    return max(round(max(widths) / CHARACTER) + 1, 18)


class Drawing:
    """A plot in its own units, ready for the template."""

    def __init__(self, plot: Plot) -> None:
        self._y = ruler_of(plot.y, (v for one in plot.layers for v in (*one.y, *one.top)))
        self._x = ruler_of(plot.x, (v for layer in plot.layers for v in layer.x))
        self.left = round(26 + max(text_width(text) for _, text in self._y.marks))
        self.right, self.top, self.bottom = WIDTH - RIGHT, TOP, HEIGHT - BOTTOM
        self.x_ticks = [Tick(self._across(value), text) for value, text in self._x.marks]
        self.y_ticks = [Tick(self._down(value), text) for value, text in self._y.marks]
        self.x_title = shortened(plot.x.title, self.right - self.left)
        self.y_title = _title(plot.y.title, self.bottom - self.top)

    def _across(self, value: float) -> float:
        return round(self.left + self._x.share(value) * (self.right - self.left), 1)

    def _down(self, value: float) -> float:
        return round(self.bottom - self._y.share(value) * (self.bottom - self.top), 1)

    def path(self, layer: Layer) -> Iterator[str]:
        """The pieces of a layer's SVG path."""
        xs = [self._across(value) for value in layer.x]
        ys = [self._down(value) for value in layer.y]
        tops = [self._down(value) for value in layer.top]
        points, shape = list(zip(xs, ys, strict=False)), layer.shape
        if shape in ("line", "dashed", "faint", "band"):
            points += list(zip(xs, tops, strict=False))[::-1]
            yield from (f"{'L' if i else 'M'}{x} {y}" for i, (x, y) in enumerate(points))
        elif shape in ("dot", "speck"):
            # A stroke without length is a dot, by its round cap.
            yield from (f"M{x} {y}h0" for x, y in points)
        elif shape == "ring":
            yield from (f"M{x} {y}m-7 0a7 7 0 1 0 14 0a7 7 0 1 0 -14 0" for x, y in points)
        elif shape == "square":
            yield from (f"M{x} {y}m-9 -9h18v18h-18z" for x, y in points)
        elif shape == "whisker":
            yield from (f"M{x} {y}V{top}" for (x, y), top in zip(points, tops, strict=True))
        elif shape == "column":
            floor = self._down(0)
            for (start, end), y in zip(pairwise(xs), ys, strict=True):
                yield f"M{start} {floor}V{y}H{end}V{floor}z"
        elif shape == "across":
            yield from (f"M{self.left} {y}H{self.right}" for y in ys)
        elif shape == "upright":
            yield from (f"M{x} {self.top}V{self.bottom}" for x in xs)
        elif shape == "row":
            yield f"M{self.left} {ys[0]}H{self.right}V{ys[1]}H{self.left}z"
        else:
            yield f"M{xs[0]} {self.top}V{self.bottom}H{xs[1]}V{self.top}z"
