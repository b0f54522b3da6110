"""Features whose gaps, or the values that fill those, give the class away."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.records import Dataset, Floats, Ints, Mask
from resample_cli.text.phrases import quoted

# Only the start of a long table is examined, and a class's commonest value is sought in a sample.
MOST_ROWS, SAMPLE_ROWS = 200_000, 3_000
FEWEST_ROWS, FEWEST_EVENTS = 100, 50
# A filler stands out among so many other values, if it occurs so often.
FEWEST_VALUES, FEWEST_FILLED = 10, 10
# Blanks, or values, in one class alone matter from this share of its rows.
ONE_CLASS_SHARE = 0.25
# The other rows may have stray blanks, if those are so many times rarer.
RARER = 30


def telling_gaps(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Each such column, and the evidence in words."""
    target = dataset.target
    if target.positive is not None:
        which = f"rows of the class {quoted(target.class_names[target.positive])}"
        yield from _with_the_event(dataset, target.values == target.positive, which)
    elif target.classes is None:
        # A grade, a count or an amount is often 0.
        yield from _with_the_event(dataset, target.values != 0, "rows whose target is not 0")
    for name in _the_target_where_filled(dataset):
        yield name, "equals the target wherever it is filled"
    for name in _filled_by_class(dataset):
        yield name, "seems to have gaps that were filled with each class's average"


def _with_the_event(dataset: Dataset, is_event: Mask, which: str) -> Iterator[tuple[str, str]]:
    """`which` names the rows with the event."""
    events, others = _events_and_others(dataset, is_event)
    if len(others) < FEWEST_ROWS or len(events) < FEWEST_EVENTS:
        return
    for name in _filled_only_in(events, others, dataset):
        yield name, f"varies only in the {which}, which suggests a leak"
    for name in _blank_only_in(events, others, dataset):
        yield name, f"is blank almost only in {which}"
    for name, value in _category_only_in(events, others, dataset):
        yield name, f"is {quoted(value)} only in {which}"


def _events_and_others(dataset: Dataset, is_event: Mask) -> tuple[Ints, Ints]:
    """The rows with the event and those without. Each group has at most one row of either kind."""
    rows = np.arange(min(len(dataset), MOST_ROWS))
    if dataset.group is not None:
        rows = np.unique(2 * dataset.group.codes[rows] + is_event[rows], return_index=True)[1]
    return rows[is_event[rows]], rows[~is_event[rows]]


def _blank_only_in(events: Ints, others: Ints, dataset: Dataset) -> Iterator[str]:
    """Columns that are wiped after the event, as when an account is closed."""
    for name, values in dataset.numbers.items():
        share = np.isnan(values[events[:SAMPLE_ROWS]]).mean()
        if share > ONE_CLASS_SHARE and np.isnan(values[others]).mean() < share / RARER:
            yield name


def _filled_only_in(events: Ints, others: Ints, dataset: Dataset) -> Iterator[str]:
    """Columns such as a refund, which are blank or 0 until the event, and then often filled."""
    for name, values in dataset.features.items():
        # The first rows rule out nearly every column.
        if all(len(_distinct(values[own])) <= 1 for own in (others[:FEWEST_ROWS], others)):
            is_usual = pd.Series(values[events]).isin(pd.unique(values[others]))
            if np.mean(~is_usual) > ONE_CLASS_SHARE:
                yield name


def _distinct(values: NDArray[Any]) -> NDArray[Any]:
    """A blank beside zeros says the same as they do."""
    return np.asarray(pd.unique(np.nan_to_num(values) if values.dtype.kind == "f" else values))


def _category_only_in(events: Ints, others: Ints, dataset: Dataset) -> Iterator[tuple[str, str]]:
    """A category such as "cancelled", which many rows with a rare event have, and no other."""
    for name, column in dataset.categorical.items() if len(events) < len(others) else ():
        counts = pd.Series(column.codes[events]).value_counts()
        for code in counts.index[counts > max(ONE_CLASS_SHARE * len(events), FEWEST_EVENTS)]:
            if not (column.codes[others] == code).any():
                yield name, column.name_of(code)


def _the_target_where_filled(dataset: Dataset) -> Iterator[str]:
    truth = dataset.target.decode(dataset.target.values[:SAMPLE_ROWS])
    for name, values in dataset.numbers.items() if truth.dtype.kind in "biuf" else ():
        own = values[:SAMPLE_ROWS]
        known = own[own == truth]
        if not FEWEST_ROWS <= len(known) == np.count_nonzero(~np.isnan(own)) < len(own):
            continue
        if len(known) - np.unique(known, return_counts=True)[1].max() >= FEWEST_EVENTS:
            yield name


def _filled_by_class(dataset: Dataset) -> Iterator[str]:
    """In two classes, the mean or the median is the commonest value, and is rare in the others."""
    classes = dataset.target.values[:MOST_ROWS]
    if dataset.target.classes is None or len(classes) < FEWEST_ROWS:
        return
    largest = [np.flatnonzero(classes == label) for label in np.argsort(-np.bincount(classes))[:2]]
    for name, values in dataset.numbers.items():
        if all(_is_filled(values[:MOST_ROWS], rows) for rows in largest) or (
            dataset.group is None and _has_pure_fillers(values[:MOST_ROWS], classes)
        ):
            yield name


def _has_pure_fillers(values: Floats, classes: Ints) -> bool:
    """Averages by class and category: fractions in a column of whole numbers, each of one class.

    The whole numbers must mix the classes, or else the column is simply strong.
    """
    is_fraction = values[:SAMPLE_ROWS] % 1 > 0
    if not FEWEST_FILLED <= is_fraction.sum() < len(is_fraction) / 2:
        return False
    of_value = pd.Series(classes).groupby(values).agg(["size", "min", "max"])
    common = of_value[of_value["size"] >= FEWEST_FILLED]
    is_pure, is_whole = common["min"] == common["max"], common.index.to_numpy() % 1 == 0
    fillers = common[~is_whole]
    if not is_pure[~is_whole].all() or fillers["min"].nunique() < 2:
        return False
    are_many = fillers["size"].sum() >= FEWEST_ROWS and is_whole.sum() >= FEWEST_VALUES
    return bool(are_many and is_pure[is_whole].mean() < 0.25)


def _is_filled(values: Floats, rows: Ints) -> bool:
    levels, counts = np.unique(values[rows[:SAMPLE_ROWS]], return_counts=True)
    if len(levels) < FEWEST_VALUES or counts.max() < FEWEST_FILLED:
        return False
    filler, own, others = levels[counts.argmax()], values[rows], np.delete(values, rows)
    is_mean = abs(filler - own.mean()) < own.std() / 500
    # The commonest value is often the median anyway, so it must stand far above the next.
    is_median = filler == np.median(own) and counts.max() >= 3 * np.sort(counts)[-2]
    return bool((is_mean or is_median) and np.mean(others == filler) < np.mean(own == filler) / 10)
