"""Finds the columns that a join has repeated, where no identifier shows which rows are one case."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.checks.some_columns import at_both_ends
from resample_cli.records import Target

# So many columns are examined, in so many first rows.
COLUMNS, MOST_ROWS = 100, 10_000
# Two columns together tell the cases apart. So many are tried, of those with so many values.
KEYS, FEWEST_VALUES = 6, 20
# Such a column repeats, so at most this share of its values are distinct.
DISTINCT = 0.7
# At least this share of the rows follow another row of their case, and so many are compared.
REPEATED, PAIRS = 0.1, 300
# A case has at least so many columns, each of which agrees in this share of those pairs.
FEWEST_COLUMNS, AGREEMENT = 5, 0.85


def columns_of_one_case(features: Mapping[str, NDArray[Any]], target: Target) -> list[str]:
    """The most features that stay the same with the target. Empty if those are few, or all."""
    if len(features) <= FEWEST_COLUMNS:
        return []
    truth, columns = target.values[:MOST_ROWS], at_both_ends(features, COLUMNS)
    codes = {name: pd.factorize(values[:MOST_ROWS])[0] + 1 for name, values in columns.items()}
    keys = [own for own in codes.values() if FEWEST_VALUES <= own.max() <= DISTINCT * len(truth)]
    found: list[str] = []
    for first, second in combinations(sorted(keys, key=lambda own: -own.max())[:KEYS], 2):
        cases = first * (len(truth) + 1) + second
        # Blanks have the code 0, and rows that lack the same tests are not one case.
        order = np.flatnonzero(first * second)
        order = order[np.argsort(cases[order])]
        steps = np.flatnonzero(np.diff(cases[order]) == 0)
        if len(steps) < REPEATED * len(truth):
            continue
        steps = steps[:: 1 + len(steps) // PAIRS]
        one, other = order[steps], order[steps + 1]
        if np.mean(truth[one] == truth[other]) >= AGREEMENT:
            same = [n for n, own in codes.items() if np.mean(own[one] == own[other]) >= AGREEMENT]
            found = max(found, same, key=len)
    return found if FEWEST_COLUMNS <= len(found) < len(features) else []
