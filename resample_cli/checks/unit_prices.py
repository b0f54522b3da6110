"""A feature that is the target divided by a count which the table lacks, as a price per unit is."""

from collections.abc import Iterator

import numpy as np

from resample_cli.checks.some_columns import at_both_ends
from resample_cli.records import Dataset, Floats

# So many columns are tried on up to so many rows, and it takes so many distinct values of each.
COLUMNS, MOST_ROWS, FEWEST_VALUES = 100, 300, 50
# The quotient must be whole in this share of the rows, and could be so by chance in at most this.
WHOLE, BY_CHANCE = 0.95, 0.3
# Numbers with more decimals than this were not rounded, except perhaps to single precision.
MOST_DECIMALS, SINGLE_PRECISION = 5, 2e-7
FEWEST_COUNTS = 5


def prices_per_unit(dataset: Dataset) -> Iterator[str]:
    if dataset.target.classes is not None:
        return
    rows = slice(None, None, 1 + len(dataset) // MOST_ROWS)
    truth = dataset.target.values[rows]
    for name, values in at_both_ends(dataset.numbers, COLUMNS).items():
        is_usable = (truth > 0) & (values[rows] > 0) & np.isfinite(values[rows])
        totals, prices = truth[is_usable], values[rows][is_usable]
        are_varied = min(len(np.unique(totals)), len(np.unique(prices))) >= FEWEST_VALUES
        if are_varied and _were_divided(totals, prices):
            yield name


def _were_divided(totals: Floats, prices: Floats) -> bool:
    """Whether price = total / count, and not total = price × count, which would be no leak."""
    counts, step_of_total = np.maximum((totals / prices).round(), 1), _step(totals)
    if step_of_total is None or len(np.unique(counts)) < FEWEST_COUNTS:
        return False
    step = _step(prices)
    rounding = SINGLE_PRECISION * prices + (step or 0) / 2
    is_whole = np.abs(totals / counts - prices) <= rounding
    if is_whole.mean() < WHOLE or np.mean(2 * rounding * counts / prices) > BY_CHANCE:
        return False
    if step is None:
        # A list price in single precision only seems to have many decimals.
        return bool(np.mean(np.abs(prices - prices.round(2)) > rounding) > BY_CHANCE)
    return bool(np.mean(np.abs(prices * counts - totals) > step_of_total) > BY_CHANCE)


def _step(values: Floats) -> float | None:
    """What the values were rounded to, such as 0.01."""
    for decimals in range(MOST_DECIMALS + 1):
        if np.allclose(values, values.round(decimals), rtol=1e-13, atol=0):
            return 10.0**-decimals
    return None
