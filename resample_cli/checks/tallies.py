"""Features that are computed from the events of a category in the whole file.

A weight of evidence, a count of defaults and a smoothed rate all have one value for any two
categories with as many rows and as many events. An encoding from other rows does not.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from resample_cli.checks.some_columns import at_both_ends
from resample_cli.records import Dataset, Suspect

# So many columns are tried, for each of so many columns of categories.
COLUMNS, KEYS = 100, 10
# So many categories must differ from others of their size, and agree with their twins.
FEWEST_TWINS = 30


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
