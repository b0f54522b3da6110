"""The variance of a mean over splits, behind the default interval and the default test.

It starts from Nadeau and Bengio's. For folds of independent rows, the rows' own influences refine
it. The constants are from the calibration study.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from resample_cli.inference.estimands.estimand import Estimand
from resample_cli.inference.estimands.held_out import CREDITED_SPLITS, Clustering
from resample_cli.inference.textbook import corrected_variance

# Folds differ by more than their rows explain if chance would do that in under this share of runs.
SURPRISING = 0.05
# A difference varies more than with the models held fixed, since each row trains them too.
ROW_VARIANCE_FLOOR = 1.3
# The share of the rows' variance that is refitting noise, from which two models count as similar.
# It is about 0.8 for a booster under two seeds, and 0.4 for shallow trees on different features.
MOSTLY_NOISE = 0.6
# The variance between folds, over what their rows explain, from which similar models are unstable.
UNSTABLE = 1.2


class SplitVariance(NamedTuple):
    variance: float
    df: float
    # Whether the rows had a part in it, so that it is not the textbook's.
    is_from_rows: bool = False


def of_score(estimand: Estimand) -> SplitVariance:
    held_out, design = estimand.held_out, estimand.held_out.design
    if _is_of_independent_folds(estimand) and _rows_stand_for_folds(estimand):
        variance = corrected_variance(_from_rows(estimand), CREDITED_SPLITS, design.overlap)
        return SplitVariance(variance, min(CREDITED_SPLITS, held_out.unit_count(None)) - 1, True)
    return _from_splits(estimand)


def _from_splits(estimand: Estimand) -> SplitVariance:
    design, between_splits = estimand.held_out.design, estimand.split_variance
    count = design.credited(len(estimand.split_values))
    if _is_of_independent_folds(estimand) and design.is_of_average_model:
        # No one fitted model is the subject, so its own noise averages out over the splits.
        variance = estimand.averaged_row_variance + corrected_variance(between_splits, count, 0)
        return SplitVariance(variance, count - 1, True)
    return SplitVariance(corrected_variance(between_splits, count, design.overlap), count - 1)


def of_choice(estimand: Estimand) -> SplitVariance:
    """For --method bbc: that of the draws, which cannot see that a fold column's sites differ."""
    variance = estimand.selection_variance
    if not estimand.held_out.design.plan.is_from_column:
        return SplitVariance(variance, estimand.held_out.unit_count(None) - 1)
    between_folds = _from_splits(estimand)
    return SplitVariance(float(np.fmax(variance, between_folds.variance)), between_folds.df)


def of_difference(estimand: Estimand, clustering: Clustering) -> SplitVariance:
    """That of the splits, with a floor, and changed for what refitting does.

    Few folds cannot show that a model is unstable, so the rows never stand for them here.
    """
    design, between_rows = estimand.held_out.design, estimand.row_variance(clustering)
    variance, df, is_from_rows = _from_splits(estimand)
    if estimand.drawn is not None:
        variance, df, _ = of_choice(estimand)
    elif design.plan.has_single_rows and df < 1:
        df = len(design.plan.splits) - 1
    is_refined = _is_of_independent_folds(estimand) and math.isfinite(between_rows)
    if is_refined and design.is_of_average_model:
        return SplitVariance(variance, df, is_from_rows)
    if (floor := ROW_VARIANCE_FLOOR * between_rows) > variance or math.isnan(variance):
        variance, is_from_rows = floor, not math.isnan(variance)
    if is_refined and len(estimand.split_values) >= CREDITED_SPLITS:
        change = _change_for_refitting(estimand)
        variance, is_from_rows = variance + change, is_from_rows or abs(change) > 1e-9 * variance
    return SplitVariance(variance, df, is_from_rows)


def _change_for_refitting(estimand: Estimand) -> float:
    """What a difference's variance gains for instability, less the noise between similar models.

    An unstable model's true score changes from fit to fit, and the model that is shipped is one
    more such fit. Two similar models disagree mostly by chance, on other rows in each repeat, and
    the mean over the repeats has little of that noise. Other pairs need it in order to cover.
    """
    are_similar = estimand.refitting_noise > MOSTLY_NOISE * estimand.row_variance(None)
    allowed, noise = (UNSTABLE, estimand.refitting_noise) if are_similar else (1.0, 0.0)
    instability = max(estimand.split_variance - allowed * _from_rows(estimand), 0.0)
    # Small folds show it less surely, so it counts in full only for five folds or fewer.
    return min(4 * estimand.held_out.design.overlap, 1.0) * instability - noise


def _is_of_independent_folds(estimand: Estimand) -> bool:
    return estimand.held_out.design.has_independent_folds and estimand.drawn is None


def _from_rows(estimand: Estimand) -> float:
    """The variance between folds that their rows alone would cause."""
    return estimand.held_out.design.folds * estimand.row_variance(None)


def _rows_stand_for_folds(estimand: Estimand) -> bool:
    """Whether there are so few folds that the rows show the variance between them better."""
    is_few = 1 < len(estimand.split_values) < CREDITED_SPLITS
    return is_few and _from_rows(estimand) > 0 and not folds_differ(estimand)


def folds_differ(estimand: Estimand) -> bool:
    """Whether a χ² test finds that they differ by more than their rows explain, as sites do, or
    the folds of an unstable model."""
    df = len(estimand.split_values) - 1
    return (
        df > 0
        and estimand.split_variance
        > _from_rows(estimand) * float(special.chdtri(df, SURPRISING)) / df
    )
