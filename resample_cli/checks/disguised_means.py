"""Target encodings in disguise: scaled, as weights of evidence, or of the target's logarithm.

The values of such a column lie on a straight line with their own rows' mean targets. An honest
feature may have a straight effect too, but its means scatter round that line by their noise.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from resample_cli.checks.least_squares import left_by
from resample_cli.data.encodings import DISTINCT, ROWS_PER_MEAN, SMOOTHED_LEVELS
from resample_cli.records import Dataset, Floats, Target

# The line may leave this share of the variance of the means, and this share of their noise.
OF_VARIANCE, OF_NOISE = 1e-4, 0.01
# What is added to each class's count for a weight of evidence.
ADDED = (0, 0.5)
# How far rounding may have moved such a weight.
ROUNDING = 0.001


def disguised_means(dataset: Dataset) -> Iterator[str]:
    """Beside a test file, the means of the training rows alone are fair."""
    start, has_classes = dataset.first_file_rows, dataset.target.classes is not None
    forms = list(_averaged_forms(dataset.target))
    if not forms:
        return

    def is_leak(values: Floats, truth: Floats) -> bool:
        if not _are_own_means(values, truth, has_classes):
            return False
        has_test_file = dataset.test_file_rows > 0
        return not (has_test_file and _are_own_means(values[:start], truth[:start], has_classes))

    centred = forms[-1] - forms[-1].mean()
    for name, values in dataset.numbers.items():
        if _goes_with(values, centred) and any(is_leak(values, truth) for truth in forms):
            yield name


def _averaged_forms(target: Target) -> Iterator[Floats]:
    values = target.values.astype(float)
    if len(target.class_names) > 2 or not len(values):
        return
    yield values
    if target.classes is None and values.min() > 0:
        yield np.log(values)
    if target.classes is None and values.min() >= 0:
        yield np.log1p(values)


def _goes_with(values: Floats, centred: Floats) -> bool:
    """A quick look. Means of k rows explain about 1/k of the variance, if only by their noise."""
    is_known = ~np.isnan(values)
    if not is_known.all():
        values, centred = values[is_known], centred[is_known]
    with np.errstate(all="ignore"):
        own = values - values.sum() / len(values)
        return bool((own @ centred) ** 2 * ROWS_PER_MEAN > (own @ own) * (centred @ centred))


def _are_own_means(values: Floats, truth: Floats, has_classes: bool) -> bool:
    is_known = ~np.isnan(values)
    (codes, levels), truth = pd.factorize(values[is_known]), truth[is_known]
    # Years and serial numbers may well lie on a line with a smooth trend.
    if not SMOOTHED_LEVELS <= len(levels) <= DISTINCT * len(truth) or not (levels % 1).any():
        return False
    sizes, sums = np.bincount(codes), np.bincount(codes, truth).astype(float)
    within = np.sum((truth - (sums / sizes)[codes]) ** 2) / (len(truth) - len(levels))
    left = left_by(levels[:, None], sums / sizes)
    if left < min(OF_VARIANCE * np.var(sums / sizes), OF_NOISE * np.mean(within / sizes)):
        return True
    return has_classes and _are_log_odds(levels, sums, sizes - sums)


def _are_log_odds(levels: Floats, events: Floats, others: Floats) -> bool:
    """Up to their sign and a constant. A value that several categories share may be off."""
    is_mixed = (events > 0) & (others > 0)
    if is_mixed.sum() < SMOOTHED_LEVELS:
        return False
    for added, sign in product(ADDED, (1, -1)):
        log_odds = np.log((events[is_mixed] + added) / (others[is_mixed] + added))
        shifts = levels[is_mixed] - sign * log_odds
        is_exact = np.abs(shifts - np.median(shifts)) < ROUNDING
        if is_exact.mean() > 0.5 and np.ptp(log_odds[is_exact]) > 100 * ROUNDING:
            return True
    return False
