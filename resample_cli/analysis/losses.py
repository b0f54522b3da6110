"""Limits for a mean loss on one test set. Losses are skewed, so their limits must be too."""

import math

import numpy as np

from resample_cli.analysis import draws
from resample_cli.analysis.limits import UNDEFINED, Limits, quantile
from resample_cli.metrics.scorers import LossScorer, divide
from resample_cli.records import Floats, Ints


def _totals(scorer: LossScorer, units: Ints | None) -> tuple[Floats, Floats]:
    """Each unit's distance from the estimate, and its weight in the mean."""
    excess = scorer.losses - scorer.value * scorer.bases
    if units is None:
        return excess, scorer.bases
    return np.bincount(units, excess).astype(float), np.bincount(units, scorer.bases).astype(float)


def bootstrap_t(scorer: LossScorer, units: Ints | None, level: float, seed: int) -> Limits:
    """Undefined where too many draws have no spread, as when nearly every loss is the same."""
    excess, bases = _totals(scorer, units)
    terms = np.column_stack([excess, bases, excess**2, excess * bases, bases**2])
    sums = np.vstack([weights @ terms for weights in draws.unit_weights(len(excess), seed)]).T
    shift = divide(sums[0], sums[1])
    squares = sums[2] - 2 * shift * sums[3] + shift**2 * sums[4]
    has_spread = squares > 1e-10 * sums[2]
    if has_spread.mean() < 0.99:
        return UNDEFINED
    pivots = sums[0][has_spread] / np.sqrt(squares[has_spread])
    below, above = np.quantile(pivots, [(1 - level) / 2, (1 + level) / 2])
    error = math.sqrt(excess @ excess) / bases.sum()
    return float(scorer.value - above * error), float(scorer.value - below * error)


def skew_corrected_t(scorer: LossScorer, units: Ints | None, level: float) -> Limits:
    """Hall's (1992) cubic transformation: the bootstrap-t's correction, without the draws."""
    excess, bases = _totals(scorer, units)
    squares = float(excess @ excess)
    if squares == 0:
        return UNDEFINED
    # The skewness of the mean, which is that of one unit over √n.
    skew = float(excess**2 @ excess) / squares**1.5
    error = math.sqrt(squares * len(excess) / (len(excess) - 1)) / bases.sum()
    pivots = np.array([1, -1]) * quantile(level, len(excess) - 1)
    if abs(skew) > 1e-9:
        pivots = 3 / skew * (np.cbrt(1 + skew * (pivots - skew / 6)) - 1)
    low, high = scorer.value - error * pivots
    return float(low), float(high)
