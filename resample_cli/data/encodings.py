"""Whether a column of numbers is a target encoding that includes each row's own target."""

import numpy as np
import pandas as pd

from resample_cli.records import Floats, Ints, Target

# With fewer values, or more rows for each, a mean of the target owes little to any one row.
FEWEST_LEVELS, ROWS_PER_MEAN = 10, 200
# With more distinct values than this share, a column near the target is no mean, but may be a lag.
DISTINCT = 0.95
# So many values do not all lie on one side of their rows' means by chance.
SMOOTHED_LEVELS = 14
# Rows in which so many errors were to be expected do not have none by chance.
EXPECTED_ERRORS = 15
# So many rows show whether a column has the target's level.
SAMPLED = 2_000


def is_an_encoding(values: Floats, target: Target, tested: Ints | None = None) -> bool:
    """`values` has a number for each row of the target.

    An encoding of only the rows that are not `tested` is fair, although it can look much the same.
    """
    if len(target.class_names) > 2:
        return False
    # A row whose category is missing has no mean.
    is_known = ~np.isnan(values)
    if not is_known.any():
        return False
    known = slice(None) if is_known.all() else is_known
    if target.classes is None and tested is None and _has_own_medians(values, target.values):
        return True
    # Smoothing moves the mean. A long tail of values would let any column come that near.
    mean, near = values[known].mean(), target.values.std() / (5 if target.classes else 20)
    for truth in [target.values, 1 - target.values] if target.classes else [target.values]:
        if abs(mean - truth[known].mean()) < near and _has_own_means(values[known], truth[known]):
            if tested is None:
                return True
            is_known[tested] = False
            return not is_known.any() or not _has_own_means(values[is_known], truth[is_known], 0)
    return False


def _has_own_means(values: Floats, truth: Floats, fewest_smoothed: int = SMOOTHED_LEVELS) -> bool:
    """Each value is the mean of its own rows' targets, or lies between that and the overall mean.

    A mean of other rows would fall on either side of theirs, where it is within their noise.
    """
    codes, levels = pd.factorize(values)
    if len(levels) > DISTINCT * len(values):
        return False
    sizes, spread = np.bincount(codes), truth.std()
    means = np.bincount(codes, truth) / sizes
    # A few rows may have been dropped since the means were taken, as for a lag.
    if len(levels) >= FEWEST_LEVELS and np.mean(np.abs(means - levels) < spread / 50) >= 0.95:
        return True
    lowest, highest = np.minimum(means, truth.mean()), np.maximum(means, truth.mean())
    is_between = (lowest - spread / 500 <= levels) & (levels <= highest + spread / 500)
    is_within_noise = (sizes > 1) & (np.abs(means - levels) < 1.5 * spread / np.sqrt(sizes))
    return bool(is_between.all() and is_within_noise.sum() >= fewest_smoothed)


def _has_own_medians(values: Floats, truth: Floats) -> bool:
    """An earlier rating may be the median of its rows too, but is not midway between two."""
    step = 1 + len(values) // SAMPLED
    some = values[::step][~np.isnan(values[::step])]
    low, high = np.quantile(truth[::step], [0.3, 0.7])
    if not len(some) or not low <= np.median(some) <= high:
        return False
    codes, levels = pd.factorize(values)
    if len(levels) > DISTINCT * len(values):
        return False
    is_known, near = codes >= 0, truth.std() / 1_000
    codes, truth = codes[is_known], truth[is_known]
    is_median = np.abs(pd.Series(truth).groupby(codes).median().to_numpy() - levels) < near
    is_midway = np.bincount(codes, np.abs(truth - levels[codes]) < near) == 0
    return bool(is_median.mean() >= 0.95 and np.sum(is_median & is_midway) >= FEWEST_LEVELS)


def is_never_wrong_at_its_ends(values: Floats, target: Target) -> bool:
    """In a test file, that is what is left to see of a mean over all rows of the table.

    A fair mean of a few rows is 0 or 1 at times too, and then errs as often as its neighbours do.
    """
    if len(target.class_names) != 2:
        return False
    if not 0 <= np.fmin.reduce(values) < np.fmax.reduce(values) <= 1:
        return False
    is_end, is_between = (values == 0) | (values == 1), (values > 0) & (values < 1)
    others, truth = values[is_between], target.values[is_between]
    if len(np.unique(others)) < FEWEST_LEVELS or len(np.unique(values[is_end])) < 2:
        return False
    expected = 0.0
    for label, distances in enumerate((others, 1 - others)):
        nearest = np.argsort(distances)[: max(len(others) // 10, FEWEST_LEVELS)]
        expected += np.sum(values == label) * np.mean(truth[nearest] != label)
    return bool(expected >= EXPECTED_ERRORS and (values[is_end] == target.values[is_end]).all())
