"""The few plain numbers that every estimand is reduced to, and the formulas behind them."""

import math
from typing import Protocol

import numpy as np

from resample_cli.inference.reach import Shape
from resample_cli.inference.tails import Tail
from resample_cli.records import Floats, Ints

# Repeats bring no new rows, so an interval counts at most this many splits.
CREDITED_SPLITS = 25


class Components(Protocol):
    """A score, a difference, a gain or an importance, under one way in which its rows cluster.

    A costly number is computed only if a rule reads it.
    """

    level: float
    # For a score: the estimates that its interval must lie round, and what else sets its limits.
    centres: list[float]
    shape: Shape
    # The tail of each model's errors.
    tails: list[Tail]

    # s², the variance between the splits' values.
    split_variance: float
    # v_row, the variance that other rows would cause, with the models held fixed.
    row_variance: float
    # v_row if the rows were independent.
    independent_variance: float
    # v_mean, that variance once each row's influence is averaged over the fits that tested it.
    averaged_variance: float
    # v_series, what the groups add to the variance of independent rows. It is 0 unless these
    # components are those of time, and groups are declared too.
    series_variance: float
    # On one test set: v_row by the bootstrap, and by DeLong's formula.
    bootstrap_variance: float
    delong_variance: float
    # With --method bbc: the variance over the draws, which holds that of the choice too.
    draw_variance: float

    # b, how far the models' counts of the positive class lie from the true count: from 0 to 1.
    # It is 0 for a metric that a model's usual threshold is best for, and for one of no labels.
    miscount: float

    # The splits that have a value, and J, those of them that may be counted.
    splits: int
    credited: int
    # K, the splits of one repeat.
    folds: int
    # n_test/n_train.
    overlap: float
    # n, the distinct tested rows.
    row_count: int
    # The degrees of freedom of the clusters or, without any, of the rows.
    df: float
    is_clustered: bool
    has_weights: bool

    # Whether the subject is the score on the next stretch of time, as long as one test window.
    is_of_next_stretch: bool
    # T, the tested periods, and W, the test windows that they fill.
    periods: int
    windows: float
    # d, how far each of B blocks of consecutive periods lies from the estimate, in order.
    deviations: list[float]

    is_one_test_set: bool
    is_bootstrap: bool
    # K-fold of independent rows, which resample shuffled.
    has_independent_folds: bool
    # Folds from a column, which may be sites.
    has_given_folds: bool
    # Whether the splits show nothing of its variation that the rows do not.
    splits_say_nothing: bool
    # Whether it was chosen on these very rows, and is corrected for that.
    is_chosen: bool
    # Whether the subject is the mean over all samples of a size, and not one fitted model.
    is_of_average_model: bool

    # A rate of independent, unweighted rows: the number of trials then gives v_row.
    counts_trials: bool
    is_mean_loss: bool
    is_plain_auc: bool
    # Whether each row's influence has a formula, and whether that agrees with the bootstrap.
    has_influence: bool
    needs_bootstrap: bool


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
    sizes = weights if units is None else np.bincount(units, weights)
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
