"""Variances from the rows' influences, and from halves of the data."""

import math

import numpy as np

from resample_cli.records import Floats, Ints


def by_unit(influence: Floats, units: Ints | None) -> Floats:
    return influence if units is None else np.bincount(units, influence).astype(float)


def analytic_variance(
    influence: Floats, units: Ints | None, weights: Floats | None = None
) -> float:
    """The delta method's variance, from each row's influence, summed within its unit.

    A large unit pulls the estimate towards itself, which hides how much it differs. Dividing its
    total by the share of rows, or of weight, outside it undoes that, as in a jackknife.
    """
    totals = by_unit(influence, units)
    count = len(totals)
    sizes = None if units is None else np.bincount(units, weights)
    if (count if sizes is None else np.count_nonzero(sizes)) < 2:
        return math.nan
    totals = totals / (1 - (1 / count if sizes is None else sizes / sizes.sum()))
    return float(totals @ totals * (count - 1) / count)


def halving_variance(by_half: Floats) -> float:
    """The conservative Z's variance, from the estimates on halves of the data.

    Two halves share no row, so nothing correlates them; being half the size, they overstate the
    variance. It is Nadeau and Bengio's Σ(half₁ − half₂)²/2M.
    """
    gaps = by_half[::2] - by_half[1::2]
    gaps = gaps[np.isfinite(gaps)]
    return float(np.mean(gaps**2) / 2) if 4 * len(gaps) >= len(by_half) else math.nan
