"""Features that are the target relative to others of its area or the like.

A rank, a z-score and a ratio to the area's median may each explain little of the target. But
within an area, they put the rows in the very order of their targets.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from resample_cli.checks.some_columns import at_both_ends
from resample_cli.records import Dataset, Floats, Ints

# So many columns are tried, in so many first rows.
COLUMNS, MOST_ROWS = 100, 5_000
# A step leads to the row with the area's next higher target. Up to so many steps are read.
MOST_STEPS = 500
# A column must move one way in so many steps, and the other way in under this share of as many.
FEWEST_STEPS, EXCEPTIONS = 100, 0.01
# Growth is in the order of its dates: this share of steps follows the file, or stays in a group.
OF_GROWTH = 0.9
# It takes so many values of the column, and the areas explain under this share of it.
FEWEST_VALUES, BY_AREA = 10, 0.1


def relative_targets(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Each such column, and the feature that names the areas."""
    if dataset.target.classes is not None or not dataset.numbers:
        return
    truth, numbers = dataset.target.values[:MOST_ROWS], at_both_ends(dataset.numbers, COLUMNS)
    names, table = list(numbers), np.column_stack([one[:MOST_ROWS] for one in numbers.values()])
    by_target = np.argsort(truth, kind="stable")
    for key, values in at_both_ends(dataset.features, COLUMNS).items():
        areas = pd.factorize(values[:MOST_ROWS])[0]
        order = by_target[np.argsort(areas[by_target], kind="stable")]
        steps = np.flatnonzero((np.diff(areas[order]) == 0) & (np.diff(truth[order]) > 0))
        if len(steps) < FEWEST_STEPS:
            continue
        steps = steps[:: 1 + len(steps) // MOST_STEPS]
        lower, higher = order[steps], order[steps + 1]
        if _is_growth(dataset, lower, higher):
            continue
        before, after = table[lower], table[higher]
        rises, falls = (after > before).sum(axis=0), (after < before).sum(axis=0)
        usual, other = np.maximum(rises, falls), np.minimum(rises, falls)
        for place in np.flatnonzero((usual >= FEWEST_STEPS) & (other < EXCEPTIONS * usual)):
            if _is_relative(table[:, place], areas):
                yield names[place], key


def _is_growth(dataset: Dataset, lower: Ints, higher: Ints) -> bool:
    group, time = dataset.group, dataset.time
    if group is not None and np.mean(group.codes[lower] == group.codes[higher]) >= OF_GROWTH:
        return True
    is_later = higher > lower if time is None else time.codes[higher] > time.codes[lower]
    return bool(max(is_later.mean(), 1 - is_later.mean()) >= OF_GROWTH)


def _is_relative(values: Floats, areas: Ints) -> bool:
    """Whether the column has about one level in all areas, by the adjusted R² of its ranks."""
    ranks = pd.Series(values).rank().dropna()
    by_area = ranks.groupby(areas[ranks.index])
    if ranks.nunique() < FEWEST_VALUES or by_area.ngroups < 2:
        return False
    within = ((ranks - by_area.transform("mean")) ** 2).sum() / (len(ranks) - by_area.ngroups)
    return bool(within > (1 - BY_AREA) * ranks.var())
