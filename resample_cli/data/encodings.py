"""Whether a column of numbers is a target encoding that includes each row's own target."""

import numpy as np
import pandas as pd

from resample_cli.records import Floats, Ints, Target

# With fewer values, a mean of the target owes little to any one row.
FEWEST_LEVELS = 10
# So many values do not all lie on one side of their rows' means by chance.
SMOOTHED_LEVELS = 14


def is_an_encoding(values: Floats, target: Target, tested: Ints | None = None) -> bool:
    """`values` has a number for each row of the target.

    An encoding of only the rows that are not `tested` is fair, although it can look much the same.
    """
    if len(target.class_names) > 2:
        return False
    truths = [target.values, 1 - target.values] if target.classes else [target.values]
    mean, near = values.mean(), target.values.std() / 20
    for truth in truths:
        if abs(mean - truth.mean()) < near and _has_own_means(values, truth):
            return tested is None or not _has_own_means(
                np.delete(values, tested), np.delete(truth, tested), fewest_smoothed=0
            )
    return False


def _has_own_means(values: Floats, truth: Floats, fewest_smoothed: int = SMOOTHED_LEVELS) -> bool:
    """Each value is the mean of its own rows' targets, or lies between that and the overall mean.

    A mean of other rows would fall on either side of theirs, where it is within their noise.
    """
    codes, levels = pd.factorize(values)
    sizes, spread = np.bincount(codes), truth.std()
    means = np.bincount(codes, truth) / sizes
    # A few rows may have been dropped since the means were taken, as for a lag.
    if len(levels) >= FEWEST_LEVELS and np.mean(np.abs(means - levels) < spread / 50) >= 0.95:
        return True
    lowest, highest = np.minimum(means, truth.mean()), np.maximum(means, truth.mean())
    is_between = (lowest - spread / 500 <= levels) & (levels <= highest + spread / 500)
    is_within_noise = (sizes > 1) & (np.abs(means - levels) < 1.5 * spread / np.sqrt(sizes))
    return bool(is_between.all() and is_within_noise.sum() >= fewest_smoothed)
