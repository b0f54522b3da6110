"""The numbers that each row would find in a table with one line for each category."""

from collections.abc import Iterator
from itertools import islice, product

import numpy as np
import pandas as pd

from resample_cli.data.encodings import FEWEST_LEVELS, ROWS_PER_MEAN
from resample_cli.records import Dataset, Floats, Ints, RawColumn

# No more of a table's columns are tried.
COLUMNS = 12


def looked_up(table: pd.DataFrame, dataset: Dataset) -> Iterator[tuple[str, Floats]]:
    """Each feature that is a key of the table, with each column of numbers that it leads to."""
    if len(table) < max(FEWEST_LEVELS, len(dataset) / ROWS_PER_MEAN):
        return
    columns = [column for _, column in islice(table.items(), COLUMNS)]
    keys = [column for column in columns if column.astype(str).is_unique]
    numbers = [column.to_numpy() for column in columns if column.dtype.kind == "f"]
    for key, (name, feature) in product(keys if numbers else (), dataset.raw.items()):
        if (places := _places(key, feature)) is not None:
            yield from ((name, np.append(values, np.nan)[places]) for values in numbers)


def _places(key: pd.Series, feature: RawColumn) -> Ints | None:
    """The table's row for each value, or −1. None unless it has most, and some repeat."""
    own = pd.concat(feature.parts)
    if feature.is_numeric:
        index = pd.Index(pd.to_numeric(key, errors="coerce"))
    else:
        index, own = pd.Index(key.astype(str)), own.astype(str)
    if not index.is_unique or not own.head(FEWEST_LEVELS).isin(index).any():
        return None
    places = index.get_indexer(pd.Index(own))
    found = places[places >= 0]
    return places if len(found) > len(own) / 2 and np.bincount(found).max() > 1 else None
