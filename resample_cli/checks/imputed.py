"""Features whose gaps were filled by a regression that had the target among its terms.

The filled cells stand out by their many decimals.
"""

from collections.abc import Iterator

import numpy as np

from resample_cli.checks.least_squares import left_by
from resample_cli.checks.some_columns import at_both_ends
from resample_cli.records import Dataset, Floats, Mask

# So many columns are tried, on the first rows of the table.
COLUMNS, ROWS = 50, 2_000
# A fit needs so many rows, and so many for each of its terms.
FEWEST_ROWS, ROWS_PER_TERM = 30, 3
# The measured cells have fewer decimals than this, and so many values. Zeros are round anyway.
DECIMALS, FEWEST_VALUES = 5, 5
# Of what the other features leave unexplained, the target leaves so many times less in the
# filled cells than in the measured ones. In those it leaves at least this share.
CLOSER, IN_MEASURED = 20, 0.1


def imputed_from_the_target(dataset: Dataset) -> Iterator[str]:
    if len(dataset.target.class_names) > 2:
        return
    truth = dataset.target.values[:ROWS].astype(float)
    numbers = {
        name: values[:ROWS] for name, values in at_both_ends(dataset.numbers, COLUMNS).items()
    }
    numbers = {name: values for name, values in numbers.items() if np.isfinite(values).all()}
    least = max(FEWEST_ROWS, ROWS_PER_TERM * (len(numbers) + 1))
    for name, values in numbers.items():
        is_filled = _with_more_decimals(values, least)
        if not is_filled.any() or len(np.unique(values[~is_filled])) < FEWEST_VALUES:
            continue
        terms = np.column_stack([*(numbers[other] for other in numbers if other != name), truth])
        in_filled, in_measured = (
            _share_left(terms[rows], values[rows]) for rows in (is_filled, ~is_filled)
        )
        if in_measured > max(CLOSER * in_filled, IN_MEASURED):
            yield name


def _with_more_decimals(values: Floats, least: int) -> Mask:
    """The cells with at least two decimals more than the rest, if both kinds are common."""
    for decimals in range(DECIMALS):
        is_finer: Mask = values.round(decimals) != values
        are_common = min(is_finer.sum(), np.count_nonzero(values[~is_finer])) >= least
        if are_common and np.mean(values[is_finer].round(decimals + 1) == values[is_finer]) < 0.3:
            return is_finer
    return np.zeros(len(values), dtype=bool)


def _share_left(terms: Floats, values: Floats) -> float:
    """1 − the partial R² of the last term. It is 1 where the other terms leave nothing."""
    without = left_by(terms[:, :-1], values)
    return left_by(terms, values) / without if without > 1e-6 * values.var() else 1.0
