"""A class that several features give away: by one cut on two of them, or as a sum of many."""

from collections.abc import Collection, Iterator
from itertools import combinations, product

import numpy as np
import pandas as pd

from resample_cli.checks.bands import has_a_sharp_border
from resample_cli.checks.formulas import OPERATIONS
from resample_cli.checks.least_squares import left_by
from resample_cli.checks.some_columns import at_both_ends
from resample_cli.records import Dataset, Floats, Mask
from resample_cli.text.phrases import quoted

# The pairs of so many columns are tried on so many rows of each class, and then on more.
COLUMNS, TRIED_ROWS, MOST_ROWS = 40, 100, 20_000
FEWEST_OF_A_CLASS = 30
# A column of fewer values, such as a flag, would sort the rows by itself.
MANY_VALUES = 20
# A weighted sum of up to so many columns is fitted to so many rows, and needs so many for each.
SUMMED, SUM_ROWS, ROWS_PER_COLUMN = 100, 1_000, 4
# It gives the class if it leaves less than this share of the variance.
SUM_LEAVES = 0.02


def borders_of_the_class(dataset: Dataset, leaks: Collection[str]) -> Iterator[tuple[str, str]]:
    """As `late` is defined by an arrival minus its scheduled time.

    Yields the later column of each such pair, and the quantity that parts the classes.

    A pair with one of the known `leaks`, or with a column that was named before, says nothing new.
    """
    target = dataset.target
    if target.positive is None:
        return
    rows = np.arange(0, len(dataset), 1 + len(dataset) // MOST_ROWS)
    is_event = target.values[rows] == target.positive
    if min(is_event.sum(), (~is_event).sum()) < FEWEST_OF_A_CLASS:
        return
    numbers = {name: own[rows] for name, own in at_both_ends(dataset.numbers, COLUMNS).items()}
    # A column that parts them alone is found as a copy of the target.
    numbers = {name: own for name, own in numbers.items() if _overlap(own, is_event)}
    numbers = {name: own for name, own in numbers.items() if len(pd.unique(own)) >= MANY_VALUES}
    tried = np.concatenate([np.flatnonzero(side)[:TRIED_ROWS] for side in (is_event, ~is_event)])
    few, are_events = {name: own[tried] for name, own in numbers.items()}, is_event[tried]
    named = set(leaks)
    for (first, second), (sign, operation) in product(combinations(numbers, 2), OPERATIONS.items()):
        if first in named or second in named:
            continue
        with np.errstate(all="ignore"):
            if _overlap(operation(few[first], few[second]), are_events):
                continue
            quantity = operation(numbers[first], numbers[second])
        if _is_a_border(quantity, is_event):
            yield second, f"{quoted(first)} {sign} {quoted(second)}"
            named.add(second)


def main_term_of_the_class(dataset: Dataset, leaks: Collection[str]) -> str | None:
    """If a weighted sum of features is the class, as after a PCA of the whole table."""
    target = dataset.target
    if target.positive is None:
        return None
    rows = np.arange(0, len(dataset), 1 + len(dataset) // SUM_ROWS)
    is_event = (target.values[rows] == target.positive).astype(float)
    numbers = {
        name: own[rows]
        for name, own in at_both_ends(dataset.numbers, SUMMED).items()
        if name not in leaks and np.isfinite(own[rows]).all()
    }
    names = [name for name, own in numbers.items() if len(pd.unique(own)) >= MANY_VALUES]
    are_enough = min(is_event.sum(), (1 - is_event).sum()) >= FEWEST_OF_A_CLASS
    if not are_enough or not 2 <= len(names) <= len(rows) / ROWS_PER_COLUMN:
        return None
    terms = np.column_stack([numbers[name] for name in names])
    if left_by(terms, is_event) >= SUM_LEAVES * is_event.var():
        return None
    left = [left_by(np.delete(terms, place, axis=1), is_event) for place in range(len(names))]
    return names[int(np.argmax(left))]


def _overlap(values: Floats, is_event: Mask) -> bool:
    """Blanks are passed over."""
    low, high = np.fmin.reduce, np.fmax.reduce
    events, others = values[is_event], values[~is_event]
    return not (high(events) < low(others) or high(others) < low(events))


def _is_a_border(quantity: Floats, is_event: Mask) -> bool:
    """Two species may well lie apart, but they do not meet where the rows are dense."""
    known = np.flatnonzero(np.isfinite(quantity))
    order = known[np.argsort(quantity[known])]
    classes = is_event[order].astype(np.intp)
    if np.bincount(classes, minlength=2).min() < FEWEST_OF_A_CLASS or _overlap(quantity, is_event):
        return False
    return has_a_sharp_border(quantity[order], classes)
