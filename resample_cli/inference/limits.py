"""The formulas of confidence limits, from a variance, a count or draws."""

import math

import numpy as np
from scipy import special

from resample_cli.records import Floats

Limits = tuple[float, float]
UNDEFINED: Limits = (math.nan, math.nan)
# These limits hold with ties too, so they may rightly be one value.
ORDER_STATISTICS = "order-statistics"


def quantile(level: float, df: float = math.inf) -> float:
    """The two-sided t quantile; the normal one for infinite degrees of freedom."""
    share = (1 + level) / 2
    return float(special.ndtri(share) if math.isinf(df) else special.stdtrit(df, share))


def two_sided_p(statistic: float, df: float = math.inf) -> float:
    tail = -abs(statistic)
    return float(2 * (special.ndtr(tail) if math.isinf(df) else special.stdtr(df, tail)))


def symmetric(estimate: float, variance: float, q: float) -> Limits:
    return estimate - q * math.sqrt(variance), estimate + q * math.sqrt(variance)


def outermost(candidates: list[Limits]) -> Limits:
    lows, highs = zip(*candidates, strict=True)
    return float(np.min(lows)), float(np.max(highs))


def wilson(share: float, trials: float, q: float) -> Limits:
    weight = q * q / trials
    centre = (share + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return (0.0 if share == 0 else centre - reach), (1.0 if share == 1 else centre + reach)


def clopper_pearson(share: float, trials: float, level: float) -> Limits:
    hits, tail = round(share * trials), (1 - level) / 2
    low = special.betaincinv(hits, trials - hits + 1, tail) if hits else 0.0
    high = special.betaincinv(hits + 1, trials - hits, 1 - tail) if hits < trials else 1.0
    return float(low), float(high)


def percentile(draws: Floats, level: float) -> Limits:
    if len(draws) < 2:
        return UNDEFINED
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)


def bca(estimate: float, draws: Floats, left_out: Floats, level: float) -> Limits:
    """Efron's bias-corrected and accelerated limits. `left_out` holds the jackknife values."""
    if len(draws) < 2 or np.ptp(draws) == 0:
        return percentile(draws, level)
    below = (np.mean(draws < estimate) + np.mean(draws <= estimate)) / 2
    if not 0 < below < 1 or len(left_out) < 2:
        return UNDEFINED
    bias = special.ndtri(below)
    deviations = left_out.mean() - left_out
    spread = (deviations**2).sum()
    acceleration = (deviations**3).sum() / (6 * spread**1.5) if spread > 0 else 0.0
    shifted = bias + np.array([-1, 1]) * quantile(level)
    low, high = np.quantile(draws, special.ndtr(bias + shifted / (1 - acceleration * shifted)))
    return float(low), float(high)


def unseen_share(units: float, q: float) -> float:
    """u, the largest share of units that could be of a kind that a sample of so many missed.

    It is Wilson's upper limit for no event in that many trials. Allowing for it at every score,
    and not just at a perfect one, keeps the limits continuous and monotone.
    """
    return q * q / (units + q * q)


def cornish_fisher(skewness: float, level: float) -> float:
    """What the skewness of an estimate adds to the quantile of its t statistic, to first order."""
    return (2 * quantile(level) ** 2 + 1) * skewness / 6


def mover(
    first: float, of_first: Limits, second: float, of_second: Limits, correlation: float
) -> Limits:
    """The limits of first − second, from those of each: Zou and Donner's MOVER.

    Each limit adds the squared reaches of the two intervals, so it keeps their skew.
    """

    def reach(x: float, y: float) -> float:
        return math.sqrt(max(x * x + y * y - 2 * correlation * abs(x) * abs(y), 0.0))

    difference = first - second
    return (
        difference - reach(first - of_first[0], of_second[1] - second),
        difference + reach(of_first[1] - first, second - of_second[0]),
    )
