"""Features that are bands of the target, or of the target relative to another feature.

A price class, or a decile of price per area, explains too little to be found as a copy. But its
values follow one another without any overlap, even where the targets lie close together.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.checks.some_columns import at_both_ends
from resample_cli.records import Dataset, Floats, Ints
from resample_cli.text.phrases import quoted

# So many columns are tried, on up to so many rows with different targets, from a table's start.
COLUMNS, ROWS, MOST_ROWS = 100, 1_000, 20_000
FEWEST_ROWS = 100
# A border has so many rows on either side, which lie at most so many times as far apart as usual.
NEIGHBOURS, SPARSE = 10, 2
# By any other order, the bands must be mixed: so many more changes from row to row.
MIXED = 10


def bands_of_the_target(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Each such column, and the quantity that it cuts into bands."""
    if dataset.target.classes is not None:
        return
    rows = np.sort(np.unique(dataset.target.values[:MOST_ROWS], return_index=True)[1])
    rows = rows[:: 1 + len(rows) // ROWS]
    if len(rows) < FEWEST_ROWS:
        return
    columns = at_both_ends(dataset.features, COLUMNS).items()
    codes = {name: _codes(dataset, name, values[rows]) for name, values in columns}
    codes = {name: own for name, own in codes.items() if 0 < own.max() < len(rows) / NEIGHBOURS}
    if not codes:
        return
    numbers = {
        name: values[rows] for name, values in at_both_ends(dataset.numbers, COLUMNS).items()
    }
    names, table = list(codes), np.column_stack(list(codes.values()))
    borders = table.max(axis=0)
    for words, term, quantity in _quantities(dataset.target.values[rows], numbers):
        order = np.argsort(quantity)[: np.isfinite(quantity).sum()]
        for place in np.flatnonzero(_changes(table[order]) == borders):
            name, bands = names[place], table[:, place]
            filled = order[bands[order] >= 0]
            # The outermost bands may be small.
            sizes = np.bincount(bands[filled], minlength=borders[place] + 1)
            if name == term or sizes.min() == 0 or np.sum(sizes >= NEIGHBOURS) < 2:
                continue
            others = [rows, *(values for other, values in numbers.items() if other != name)]
            is_mixed = all(
                _changes(bands[np.argsort(values)]) >= borders[place] + MIXED for values in others
            )
            if is_mixed and has_a_sharp_border(quantity[filled], bands[filled]):
                yield name, words


def _codes(dataset: Dataset, name: str, values: NDArray[Any]) -> Ints:
    """From 0, and −1 for a blank."""
    if name in dataset.numbers:
        return pd.factorize(values)[0]
    blank = len(dataset.categorical[name].levels) if name in dataset.categorical else repr(np.nan)
    return pd.factorize(pd.Series(values).mask(values == blank))[0]


def _quantities(truth: Floats, numbers: dict[str, Floats]) -> Iterator[tuple[str, str, Floats]]:
    """Each with the words for it, and the feature that it is relative to."""
    yield "the target", "", truth
    for name, values in numbers.items():
        # A column of few values, such as a flag, would sort the rows by itself.
        if len(np.unique(values)) >= 2 * NEIGHBOURS:
            yield f"the target ÷ {quoted(name)}", name, truth / np.where(values > 0, values, np.nan)
            yield f"the target − {quoted(name)}", name, truth - values


def _changes(bands: Ints) -> Ints:
    """For each column, how often a row is in another band than the row before.

    A blank cell, which is −1, counts as in the band of the last filled one.
    """
    if bands.size and bands.min() < 0:
        places = np.arange(len(bands)).reshape(-1, *[1] * (bands.ndim - 1))
        first = (bands >= 0).argmax(axis=0)
        last_filled = np.maximum.accumulate(np.where(bands >= 0, places, first), axis=0)
        bands = np.take_along_axis(bands, last_filled, axis=0)
    return np.asarray(np.count_nonzero(np.diff(bands, axis=0), axis=0))


def has_a_sharp_border(quantity: Floats, bands: Ints) -> bool:
    """Both are in the order of the quantity. Two species of unlike size part where rows are few."""
    reach = 2 * NEIGHBOURS
    spans = quantity[reach:] - quantity[:-reach]
    is_border = np.diff(bands)[NEIGHBOURS - 1 : -NEIGHBOURS] != 0
    return len(quantity) >= FEWEST_ROWS and bool(
        (spans[is_border] <= SPARSE * np.median(spans)).any()
    )
