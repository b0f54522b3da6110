"""Limits that a formula gives for a column's statistic. The default interval holds them too.

A draw has only the values of the sample, so percentile limits miss a rare event or a long tail.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from resample_cli.inference.components import analytic_variance, by_unit
from resample_cli.inference.limits import ORDER_STATISTICS, Limits, cornish_fisher, quantile
from resample_cli.inference.reach import Shape, reach_of
from resample_cli.records import Floats, Ints, Mask


class Known(NamedTuple):
    """A limit is infinite where the rows are too few to give one."""

    limits: Limits
    rules: tuple[str, ...]


def of_mean(values: Floats, units: Ints, level: float) -> Known:
    """By the rules for a score: as a rate if the values are 0 and one other, or as an amount."""
    count, (least, most) = len(np.unique(units)), (values.min(), values.max())
    if least == most:
        return Known((least, most), ())
    totals = by_unit((values - values.mean()) / (most - least), units)
    skewness = float(np.sum(totals**3) / np.sum(totals**2) ** 1.5) if totals.any() else 0.0
    lowest, lean = 0.0 if least >= 0 else -math.inf, cornish_fisher(skewness, level)
    shape = Shape("free", lowest, math.inf, 0.0, "", math.inf, count, lean)
    if least == 0 and np.isin(values, (0, most)).all():
        shape = Shape("rate", least, most, 0.0, "", len(values), count)
    variance = analytic_variance((values - values.mean()) / len(values), units)
    reach = reach_of(shape, values.mean(), variance, quantile(level, count - 1))
    return Known((max(reach.limits[0], shape.lowest), reach.limits[1]), reach.rules)


def of_deviation(values: Floats, units: Ints, level: float) -> Known:
    """A variance is the mean of the squared deviations."""
    squares = (values - values.mean()) ** 2 * len(values) / (len(values) - 1)
    (low, high), rules = of_mean(squares, units, level)
    return Known((math.sqrt(low), math.sqrt(high)), rules)


def of_quantile(share: float, values: Floats, units: Ints, level: float) -> Known:
    """The number of values below the true quantile is binomial, whatever their distribution."""
    trials = _trials(values <= np.quantile(values, share), units)
    at_most = special.bdtr(np.arange(trials + 1), trials, share)
    below, above = np.searchsorted(at_most, [(1 - level) / 2, (1 + level) / 2])
    ranked = np.concatenate([[-math.inf], np.sort(values), [math.inf]])
    rows_each = len(values) / trials
    lower = math.floor(below * rows_each)
    upper = min(math.ceil((above + 1) * rows_each), len(values) + 1)
    return Known((ranked[lower], ranked[upper]), (ORDER_STATISTICS,) if np.ptp(values) else ())


def _trials(is_below: Mask, units: Ints) -> int:
    """As many independent rows as would give this share the variance that its units give it."""
    rows, count = len(is_below), len(np.unique(units))
    if count == rows:
        return rows
    variance = analytic_variance((is_below - is_below.mean()) / rows, units)
    if not variance > 0:
        return rows
    return int(np.clip(is_below.var() / variance, count, rows))
