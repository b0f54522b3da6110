"""Features that are a fraction of the target: a price per unit, or a fee at a fixed rate."""

from collections.abc import Iterator

import numpy as np

from resample_cli.checks.some_columns import at_both_ends
from resample_cli.records import Dataset, Floats

# So many columns are tried on up to so many rows, and it takes so many distinct values of each.
COLUMNS, MOST_ROWS, FEWEST_VALUES = 100, 1_000, 50
# The quotient must be whole in this share of the rows, and could be so by chance in at most this.
WHOLE, BY_CHANCE = 0.95, 0.3
# Numbers with more decimals than this were not rounded, except perhaps to single precision.
MOST_DECIMALS, SINGLE_PRECISION = 5, 2e-7
FEWEST_COUNTS = 5
# Ratios within this relative width are one rate. It must hold in this share of the rows, and in so
# many times as many as any other rate, or as all those up to NEARBY away.
SAME_RATE, OF_THE_ROWS, SPIKE, NEARBY = 0.002, 0.1, 4, 0.05
# A target may well be a feature less a discount, or a tip on it. A fee is less than this share.
HIGHEST_RATE = 0.45


def fractions_of_the_target(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Each such column, and the evidence."""
    if dataset.target.classes is not None:
        return
    rows = slice(None, None, 1 + len(dataset) // MOST_ROWS)
    truth = dataset.target.values[rows]
    for name, values in at_both_ends(dataset.numbers, COLUMNS).items():
        is_usable = (truth > 0) & (values[rows] > 0) & np.isfinite(values[rows])
        totals, prices = truth[is_usable], values[rows][is_usable]
        if min(len(np.unique(totals)), len(np.unique(prices))) < FEWEST_VALUES:
            continue
        if _were_divided(totals, prices):
            yield name, "is the target divided by a whole number, as a price per unit is"
        elif rate := _fixed_rate(totals, prices):
            yield name, f"is {rate:.3g} times the target in many rows"


def _fixed_rate(totals: Floats, fees: Floats) -> float | None:
    """The value of an order is its unit price times one of several counts, which is no leak."""
    distinct = np.unique(totals, return_index=True)[1]
    ratios = np.sort(np.log(fees[distinct]) - np.log(totals[distinct]))
    counts = np.searchsorted(ratios, ratios + SAME_RATE) - np.arange(len(ratios))
    count = counts.max()
    rate = ratios[counts.argmax() + count // 2]
    is_near = np.abs(ratios - rate) < NEARBY
    others = max(is_near.sum() - count, counts[~is_near].max(initial=0))
    stands_out = count >= max(FEWEST_VALUES, OF_THE_ROWS * len(ratios), SPIKE * others)
    return float(np.exp(rate)) if stands_out and rate < np.log(HIGHEST_RATE) else None


def _were_divided(totals: Floats, prices: Floats) -> bool:
    """Whether price = total / count, and not total = price × count, which would be no leak."""
    counts, step_of_total = np.maximum((totals / prices).round(), 1), rounding_step(totals)
    if step_of_total is None or len(np.unique(counts)) < FEWEST_COUNTS:
        return False
    step = rounding_step(prices)
    rounding = SINGLE_PRECISION * prices + (step or 0) / 2
    is_whole = np.abs(totals / counts - prices) <= rounding
    if is_whole.mean() < WHOLE or np.mean(2 * rounding * counts / prices) > BY_CHANCE:
        return False
    if step is None:
        # A list price in single precision only seems to have many decimals.
        return bool(np.mean(np.abs(prices - prices.round(2)) > rounding) > BY_CHANCE)
    return bool(np.mean(np.abs(prices * counts - totals) > step_of_total) > BY_CHANCE)


def rounding_step(values: Floats) -> float | None:
    """What the values were rounded to, such as 0.01."""
    for decimals in range(MOST_DECIMALS + 1):
        if np.allclose(values, values.round(decimals), rtol=1e-13, atol=0):
            return 10.0**-decimals
    return None
