"""Features that are computed from the targets of a category in the whole file.

A weight of evidence, a count of defaults and a smoothed rate all have one value for any two
categories with as many rows and as many events. An encoding from other rows does not.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from resample_cli.checks.likeness import centred_within
from resample_cli.checks.some_columns import at_both_ends
from resample_cli.records import Dataset, Suspect

# So many columns are tried, for each of so many columns of categories.
COLUMNS, KEYS = 100, 10
# So many categories must differ from others of their size, and agree with their twins.
FEWEST_TWINS = 30
# So many categories of so many rows must show a mean of the others, in a table of up to so many.
FEWEST_KEYS, KEY_ROWS, MOST_ROWS = 10, 4, 200_000
# Within this share of them, the feature has a correlation with the target under this.
OF_THE_KEYS, OPPOSED = 0.95, -0.999


def tallies_of_the_target(dataset: Dataset, keys: Sequence[Suspect]) -> Iterator[tuple[str, str]]:
    """Each such column, and that of its categories."""
    if dataset.target.positive is None:
        return
    for key in islice((one for one in keys if len(one.rows) == len(dataset)), KEYS):
        sizes = np.bincount(key.codes)
        events = np.bincount(key.codes, dataset.target.values[key.rows] == dataset.target.positive)
        for name, values in at_both_ends(dataset.numbers, COLUMNS).items():
            # Each category's value is that of any of its rows that has one.
            cells, of_category = values[key.rows], np.full(len(sizes), np.nan)
            is_known = ~np.isnan(cells)
            of_category[key.codes[is_known]] = cells[is_known]
            if (cells != of_category[key.codes])[is_known].any():
                continue
            own = pd.Series(of_category)
            # A category's size alone may give the value, as in a frequency encoding.
            is_telling = own.notna() & (own != own.groupby(sizes).transform("median"))
            twins = own.groupby([sizes, events])
            agreeing = (is_telling & (twins.transform("size") > 1)).sum()
            if twins.nunique().max() == 1 and agreeing >= FEWEST_TWINS:
                yield name, key.name


def means_of_the_others(dataset: Dataset, keys: Sequence[Suspect]) -> Iterator[tuple[str, str]]:
    """Each leave-one-out encoding, and the column of its categories.

    It is (sum − own target) / (rows − 1), so within a category it falls as the own target rises.
    """
    target = dataset.target
    if len(target.class_names) > 2 or len(dataset) > MOST_ROWS:
        return
    for key in islice((one for one in keys if len(one.rows) == len(dataset)), KEYS):
        truth = centred_within(target.values[key.rows].astype(float), key.codes)
        of_truth = np.bincount(key.codes, truth**2)
        is_telling = (np.bincount(key.codes) >= KEY_ROWS) & (of_truth > 1e-9 * of_truth.max())
        if is_telling.sum() < FEWEST_KEYS:
            continue
        for name, values in at_both_ends(dataset.numbers, COLUMNS).items():
            own = centred_within(values[key.rows], key.codes)
            products, squares = (np.bincount(key.codes, own * one) for one in (truth, own))
            is_opposed = products < OPPOSED * np.sqrt(squares * of_truth)
            if is_opposed[is_telling].mean() >= OF_THE_KEYS:
                yield name, key.name
