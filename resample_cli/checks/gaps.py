"""Features whose filled cells are the target, or whose gaps were filled with its help."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from resample_cli.records import Dataset, Floats, Ints

# Only the start of a long table is examined, and a class's commonest value is sought in a sample.
MOST_ROWS, SAMPLE_ROWS = 200_000, 3_000
FEWEST_ROWS, FEWEST_EVENTS = 100, 50
# A filler stands out among so many other values, if it occurs so often.
FEWEST_VALUES, FEWEST_FILLED = 10, 10


def telling_gaps(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Each such column, and the evidence in words."""
    for name in _the_target_where_filled(dataset):
        yield name, "equals the target wherever it is filled"
    for name in _filled_by_class(dataset):
        yield name, "seems to have gaps that were filled with each class's average"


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
