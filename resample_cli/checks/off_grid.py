"""Tested rows of one class that were interpolated, as by SMOTE before the split.

Real values are rounded, or are counts. An interpolated value falls between those that occur.
"""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pandas as pd

from resample_cli.checks.fractions import MOST_DECIMALS, SINGLE_PRECISION, rounding_step
from resample_cli.checks.some_columns import at_both_ends
from resample_cli.inference.estimands.design import Design
from resample_cli.records import Finding, Floats, Mask
from resample_cli.records.arrays import are_single
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# So many columns are examined in so many rows, for so many classes.
COLUMNS, MOST_ROWS, CLASSES = 30, 5_000, 5
# So many rows of a class show the grid.
FEWEST_ROWS = 100
# Another class needs so many different values off that grid, and in this share of its rows.
FEWEST_VALUES, LEAST_SHARE = 30, 0.1
# A grid that was scaled is known by its steps if it has no more than so many.
MOST_STEPS = 1_000
# The class keeps at least so many real rows, and this share of the other values is distinct.
FEWEST_REAL, DISTINCT = 5, 0.98


def off_grid_doubts(design: Design) -> Iterator[Finding]:
    dataset, target = design.dataset, design.dataset.target
    if not 2 <= len(target.class_names) <= CLASSES:
        return
    is_tested = design.plan.is_tested(len(dataset))
    rows = np.flatnonzero(is_tested)[:: is_tested.sum() // MOST_ROWS + 1]
    for name, column in at_both_ends(dataset.numbers, COLUMNS).items():
        known = rows[np.isfinite(column[rows])]
        by_class = {
            label: column[known[target.values[known] == code]]
            for code, label in enumerate(target.class_names)
        }
        for label, other in permutations(by_class, 2):
            values = by_class[label]
            if len(by_class[other]) < FEWEST_ROWS or len(values) < FEWEST_VALUES:
                continue
            strays = values[_is_off_the_grid(values, by_class[other])]
            if _are_interpolated(strays, len(values)):
                yield Finding(
                    Code.DUPLICATE_ROWS,
                    f"In {len(strays) / len(values):.0%} of the tested rows of {quoted(label)}, "
                    f"{quoted(name)} has more digits than {quoted(other)} ever has, such as "
                    f"{strays[0]:.12g}. Those rows seem to be interpolated, as by SMOTE.",
                    remedy="Oversample in a step of the model, which sees only training rows.",
                    column=name,
                )
                return


def _are_interpolated(strays: Floats, rows: int) -> bool:
    """Such values never repeat, and they leave the class its real rows too."""
    is_part = max(FEWEST_VALUES, LEAST_SHARE * rows) <= len(strays) <= rows - FEWEST_REAL
    return is_part and len(pd.unique(strays)) >= DISTINCT * len(strays)


def _is_off_the_grid(values: Floats, real: Floats) -> Mask:
    """For values within the range of the `real` ones, whose grid is sought."""
    is_inside = (real.min() < values) & (values < real.max())
    if rounding_step(real) is not None:
        # Another source may have kept a few more decimals, or have stored them as float32.
        is_rounded = np.isclose(values, values.round(MOST_DECIMALS), rtol=1e-13, atol=0)
        is_rounded |= np.isclose(values, values.round(2), rtol=SINGLE_PRECISION, atol=0)
        return np.asarray(is_inside & ~is_rounded)
    if are_single(real).all():
        return np.asarray(is_inside & ~are_single(values))
    levels = np.unique(real)
    step = np.diff(levels).min(initial=np.inf)

    def is_between_steps(own: Floats) -> Mask:
        counts = (own - levels[0]) / step
        return np.asarray(np.abs(counts - counts.round()) > 0.01)

    has_steps = np.ptp(levels) <= MOST_STEPS * step and not is_between_steps(levels).any()
    return np.asarray(is_inside & is_between_steps(values) & has_steps)
