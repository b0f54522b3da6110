"""Each column cut into a few bins, and the conditions on them that a slice is made of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resample_cli.records import Categories, Floats, Ints, Mask, SliceColumn

# A column has at most this many bins. The last is for missing values and, in a column of labels,
# the one before it for all the rare ones.
BINS = 34
MISSING, RARE = BINS - 1, BINS - 2


@dataclass(frozen=True, eq=False)
class Binned:
    name: str
    codes: NDArray[np.uint8]
    # Each bin's label or, in an ordered column, its upper edge. The highest bin has no edge.
    texts: Sequence[str]
    is_ordered: bool


class Condition(NamedTuple):
    """The rows whose bin of a column lies from `first` to `last`."""

    column: Binned
    first: int
    last: int

    def holds(self, rows: Ints | slice = slice(None)) -> Mask:
        codes = self.column.codes[rows]
        return (codes >= self.first) & (codes <= self.last)

    @property
    def text(self) -> str:
        name, texts = self.column.name, self.column.texts
        if self.first == MISSING:
            return f"{name} is missing"
        if not self.column.is_ordered:
            return f"{name} = {texts[self.first]}"
        if self.first == 0:
            return f"{name} <= {texts[self.last]}"
        return f"{name} > {texts[self.first - 1]}"


def binned(column: SliceColumn, tested: Ints) -> Binned:
    """Cut a column by its values in the tested rows. The errors have no part in that."""
    values = column.values
    if isinstance(values, Categories):
        counts = np.bincount(values.codes[tested], minlength=len(values.levels) + 1)[:-1]
        common = np.argsort(-counts, kind="stable")[:RARE]
        bins = np.full(len(counts) + 1, RARE, dtype=np.uint8)
        bins[common], bins[-1] = np.arange(len(common)), MISSING
        return Binned(column.name, bins[values.codes], [values.names[c] for c in common], False)
    present = values[tested][~np.isnan(values[tested])]
    distinct = np.unique(present)
    edges = distinct if len(distinct) <= RARE else _round_quantiles(present, column.are_dates)
    codes = np.where(np.isnan(values), MISSING, np.searchsorted(edges, values)).astype(np.uint8)
    if column.are_dates:
        moments = np.round(edges * 86_400).astype("datetime64[s]")
        texts = [text.removesuffix("T00:00:00") for text in moments.astype(str).tolist()]
    else:
        texts = [np.format_float_positional(edge + 0.0, trim="-") for edge in edges]
    return Binned(column.name, codes, texts, len(distinct) > 2)


def _round_quantiles(values: Floats, are_dates: bool) -> Floats:
    """Edges with no more digits than the width of the bins beside them calls for."""
    quantiles = np.quantile(values, np.arange(1, RARE) / RARE, method="inverted_cdf")
    marks = np.unique([values.min(), *quantiles, values.max()])
    widths = np.minimum(np.diff(marks, prepend=-np.inf), np.diff(marks, append=np.inf))
    edges = []
    for mark, width in zip(marks.tolist(), widths.tolist(), strict=True):
        decimals = -math.floor(math.log10(width / 2))
        if mark in quantiles:
            edges.append(round(mark, max(decimals, 0) if are_dates else decimals))
    return np.unique(edges)
