"""Published formulas, as their authors gave them."""

import itertools
import math

import numpy as np
from scipy import special

from resample_cli.inference.limits import Limits, mover, quantile, two_sided_p, wilson
from resample_cli.records import Floats

# A statistic and its p value.
StatisticAndP = tuple[float, float]


def cross_table(
    rows: np.ndarray, columns: np.ndarray, size: int, weights: Floats | None = None
) -> Floats:
    cells = np.bincount(rows * size + columns, weights, minlength=size * size)
    return cells.reshape(size, size).astype(float)


def _binomial_tail(successes: int, trials: int) -> float:
    return float(special.bdtr(successes, trials, 0.5)) if successes >= 0 else 0.0


def mcnemar_exact(b: int, c: int) -> StatisticAndP:
    return min(b, c), min(1.0, 2 * _binomial_tail(min(b, c), b + c)) if b + c else 1.0


def mcnemar_mid_p(b: int, c: int) -> StatisticAndP:
    if b + c == 0:
        return 0, 1.0
    fewer = min(b, c)
    at_most, below = _binomial_tail(fewer, b + c), _binomial_tail(fewer - 1, b + c)
    return fewer, 1 - (at_most - below) / 2 if b == c else at_most + below


def mcnemar_chi2(b: int, c: int, correction: int = 0) -> StatisticAndP:
    statistic = max(abs(b - c) - correction, 0) ** 2 / (b + c) if b + c else 0.0
    return statistic, float(special.chdtrc(1, statistic))


def newcombe(table: Floats, q: float, paired: bool = True) -> Limits:
    """Newcombe's (1998) limits for the first model's share of right rows minus the second's."""
    total, firsts, seconds = table.sum(), table.sum(axis=1), table.sum(axis=0)
    first, second = firsts[0] / total, seconds[0] / total
    agreement = table[0, 0] * table[1, 1] - table[0, 1] * table[1, 0]
    if agreement > 0:
        agreement = max(agreement - total / 2, 0.0)
    margins = firsts.prod() * seconds.prod()
    phi = agreement / math.sqrt(margins) if paired and margins else 0.0
    return mover(first, wilson(first, total, q), second, wilson(second, total, q), phi)


def two_proportions(first: float, second: float, total: float) -> StatisticAndP:
    pooled = (first + second) / 2
    if first == second:
        return 0.0, 1.0
    z = (first - second) / math.sqrt(2 * pooled * (1 - pooled) / total)
    return z, two_sided_p(z)


def stuart_maxwell(table: Floats) -> StatisticAndP:
    """Whether a square table's row and column totals differ."""
    differences = table.sum(axis=1) - table.sum(axis=0)
    both_ways = table + table.T
    covariance = np.diag(both_ways.sum(axis=1)) - both_ways
    # Classes on which the models never disagree add no degree of freedom.
    df = np.linalg.matrix_rank(covariance)
    if df == 0:
        return 0.0, 1.0
    statistic = float(differences @ np.linalg.pinv(covariance, 1e-12, hermitian=True) @ differences)
    return statistic, float(special.chdtrc(df, max(statistic, 0.0)))


def five_by_two(differences: Floats, combined: bool) -> StatisticAndP:
    """Dietterich's t or, `combined`, Alpaydin's F. NaN where no repeat's two folds differ."""
    pairs = differences.reshape(5, 2)
    variance = float(((pairs[:, 0] - pairs[:, 1]) ** 2 / 2).mean())
    if is_rounding(variance, differences):
        return math.nan, math.nan
    if combined:
        statistic = float((pairs**2).mean() / variance)
        return statistic, float(special.fdtrc(10, 5, statistic))
    statistic = float(pairs[0, 0] / math.sqrt(variance))
    return statistic, two_sided_p(statistic, 5)


def is_rounding(variance: float, values: Floats) -> bool:
    """Whether a variance is only the rounding error of values that are all the same."""
    return math.sqrt(variance) <= 1e-9 * float(np.abs(values).max())


def cochran_q(right: Floats) -> StatisticAndP:
    """`right` has a line per model and a column per row."""
    models, by_model, by_row = len(right), right.sum(axis=1), right.sum(axis=0)
    disagreement = models * by_row.sum() - by_row @ by_row
    if disagreement == 0:
        return 0.0, 1.0
    statistic = (models - 1) * (models * by_model @ by_model - by_model.sum() ** 2) / disagreement
    return float(statistic), float(special.chdtrc(models - 1, statistic))


def range_test(p: float, models: int, df: float) -> StatisticAndP:
    """Tukey's studentized range, from the p value of the clearest pair."""
    from scipy.stats import studentized_range

    if p >= 1 or math.isnan(p):
        return 0.0, p
    tail = max(p, 1e-300) / 2
    statistic = -math.sqrt(2) * float(
        special.ndtri(tail) if math.isinf(df) else special.stdtrit(df, tail)
    )
    # Bonferroni's bound takes over far out in the tail, where the integral runs out of digits.
    bound = p * models * (models - 1) / 2
    if bound < 1e-8:
        return statistic, bound
    return statistic, float(np.clip(studentized_range.sf(statistic, models, df), p, min(bound, 1)))


def adjust(p_values: list[float], correction: str) -> list[float]:
    """Adjust p values for being several. An undefined one stays so, but counts in the family."""
    raw = np.array(p_values)
    order = np.argsort(raw, kind="stable")
    ranked, count = np.nan_to_num(raw[order], nan=1.0), len(raw)
    if correction == "bonferroni":
        ranked = ranked * count
    elif correction == "holm":
        ranked = np.maximum.accumulate(ranked * np.arange(count, 0, -1))
    elif correction == "bh":
        ranked = np.minimum.accumulate((ranked * count / np.arange(1, count + 1))[::-1])[::-1]
    adjusted = np.empty(count)
    adjusted[order] = np.minimum(ranked, 1.0)
    return [float(p) for p in np.where(np.isnan(raw), np.nan, adjusted)]


def corrected_variance(split_variance: float, splits: int, overlap: float) -> float:
    """The variance of a mean over splits: s²(1/J + n_test/n_train).

    Splits share their training rows, so their scores agree more than independent ones would.
    `overlap` is the second term, and 0 gives the naive variance. From Nadeau and Bengio (2003).
    """
    return split_variance * (1 / max(splits, 1) + overlap)


def rows_needed(variance: float, half_width: float, level: float) -> int:
    """From half-width = z·sd/√n, where `variance` is that of one row."""
    return max(1, math.ceil(variance * (quantile(level) / half_width) ** 2))


def items_for_margin(effect: float, level: float, power: float) -> int:
    """The fewest pairs for which a t interval round a true difference of 0 clears a margin of
    `effect` standard deviations, with this chance. That chance is from the noncentral t."""

    def is_enough(count: int) -> bool:
        critical = quantile(level, count - 1)
        return not special.nctdtr(count - 1, effect * math.sqrt(count), critical) > 1 - power

    by_normal = math.floor(((quantile(level) + special.ndtri(power)) / effect) ** 2)
    return next(filter(is_enough, itertools.count(max(by_normal, 2))))


def half_width_of(variance: float, rows: int, level: float) -> float:
    return quantile(level) * math.sqrt(variance / rows)
