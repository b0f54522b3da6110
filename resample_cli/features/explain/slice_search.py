"""The search for conditions under which the loss is high. What it finds is not yet evidence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from resample_cli.features.explain.conditions import BINS, MISSING, RARE, Binned, Condition
from resample_cli.records import Floats, Ints, Mask

# A slice, and the rest, each need this many of the rows that are searched.
FEWEST_ROWS = 15
# So many of the best single conditions are each tried with every second one.
BEAM = 24
# A slice is worth judging if its mean loss lies this many standard errors above the rest.
LEAST_Z = 2.5

Slice = tuple[Condition, ...]

# Every range of bins that a condition can have: one bin, or all those to one side of an edge.
_FIRST = np.array([*range(BINS), *[0] * RARE, *range(1, RARE + 1)])
_LAST = np.array([*range(BINS), *range(RARE), *[RARE] * RARE])


def members(conditions: Slice, rows: Ints | slice = slice(None)) -> Mask:
    return np.asarray(np.all([condition.holds(rows) for condition in conditions], axis=0))


def find_slices(
    columns: Sequence[Binned], rows: Ints, losses: Floats, weights: Floats
) -> Iterator[Slice]:
    """Yield the worst slice of these rows, then the worst of those that are left, and so on."""
    if losses.max() > losses.min():
        # One huge error must not make a slice of whichever rows lie round it.
        losses = np.minimum(losses, np.quantile(losses[losses > losses.min()], 0.99))
    while (found := SliceSearch(columns, rows, losses, weights).best()) is not None:
        yield found
        left = ~members(found, rows)
        rows, losses, weights = rows[left], losses[left], weights[left]


@dataclass(frozen=True, eq=False)
class SliceSearch:
    """Rates a slice as a regression tree rates a split: by how far its mean stands out."""

    columns: Sequence[Binned]
    rows: Ints
    losses: Floats
    weights: Floats

    def best(self) -> Slice | None:
        if len(self.rows) < 2 * FEWEST_ROWS or not self.weights.any() or self._spread == 0:
            return None
        singles = self._ratings(np.ones(len(self.rows), dtype=bool))
        # Each column enters with its two best conditions, so that one cannot fill the beam.
        own_best = np.argsort(-singles, axis=1, kind="stable")[:, :2]
        beam = [(column, int(option)) for column, two in enumerate(own_best) for option in two]
        beam = sorted(beam, key=lambda entry: -singles[entry])[:BEAM]
        single = float(singles[beam[0]])
        if single <= 0:
            return None
        firsts = [self._condition(*entry) for entry in beam if singles[entry] > 0]
        double, pair = max(map(self._with_second, firsts), key=lambda entry: entry[0])
        # The best edge of the first condition moves once there is a second.
        for _ in range(2):
            double, pair = max((double, pair), self._with_second(pair[1]), key=lambda one: one[0])
        # The best of many second conditions gains about this much by chance.
        if double > 0 and double**2 - single**2 > 2 * math.log(self._allowed.sum()):
            ordered = sorted(pair, key=lambda one: (self.columns.index(one.column), -one.first))
            return tuple(ordered) if double >= LEAST_Z else None
        return (firsts[0],) if single >= LEAST_Z else None

    def _with_second(self, first: Condition) -> tuple[float, Slice]:
        ratings = self._ratings(first.holds(self.rows))
        column, option = np.unravel_index(ratings.argmax(), ratings.shape)
        return float(ratings.max()), (first, self._condition(int(column), int(option)))

    def _condition(self, column: int, option: int) -> Condition:
        return Condition(self.columns[column], int(_FIRST[option]), int(_LAST[option]))

    @cached_property
    def _excess(self) -> Floats:
        return np.asarray(
            self.weights * (self.losses - np.average(self.losses, None, self.weights))
        )

    @cached_property
    def _spread(self) -> float:
        if np.ptp(self.losses[self.weights > 0]) <= 1e-9 * np.abs(self.losses).max():
            return 0.0
        return math.sqrt(self._excess @ self._excess / (self.weights @ self.weights))

    @cached_property
    def _cells(self) -> Ints:
        """Each row's bin of each column, numbered through all columns."""
        codes = np.column_stack([column.codes[self.rows] for column in self.columns])
        return np.asarray(codes + np.arange(len(self.columns), dtype=np.int32) * BINS)

    @cached_property
    def _allowed(self) -> Mask:
        """Which ranges of bins are conditions, for each column."""
        allowed = np.zeros((len(self.columns), len(_FIRST)), dtype=bool)
        for own, column in zip(allowed, self.columns, strict=True):
            for start in (BINS, BINS + RARE) if column.is_ordered else (0,):
                own[start : start + len(column.texts)] = True
            own[MISSING] = True
        return allowed

    def _ratings(self, within: Mask) -> Floats:
        """The z value of every condition together with `within`, by column and range of bins."""
        cells, shape = self._cells[within].ravel(), (len(self.columns), BINS)

        def totals(values: Floats | None) -> Floats:
            each = None if values is None else np.repeat(values[within], len(self.columns))
            by_bin = np.bincount(cells, each, math.prod(shape)).reshape(shape)
            running = np.pad(np.cumsum(by_bin, axis=1), ((0, 0), (1, 0)))
            return np.asarray(running[:, _LAST + 1] - running[:, _FIRST], dtype=float)

        counts, is_weighted = totals(None), np.ptp(self.weights) > 0
        squares = totals(self.weights**2) if is_weighted else counts * self.weights[0] ** 2
        variance = squares * (1 - squares / (self.weights @ self.weights))
        fits = (counts >= FEWEST_ROWS) & (counts <= len(self.rows) - FEWEST_ROWS) & (variance > 0)
        errors = self._spread * np.sqrt(np.where(fits, variance, 1.0))
        return np.where(fits & self._allowed, totals(self._excess) / errors, -np.inf)
