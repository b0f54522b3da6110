"""Features that add up the targets of a row's group, or take their largest, with the row's own."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from resample_cli.checks.some_columns import at_both_ends
from resample_cli.checks.tallies import COLUMNS, KEYS
from resample_cli.records import Dataset, Floats, Ints, Suspect
from resample_cli.text.phrases import quoted

# The column must agree in this share of the groups. So many of them must differ from the rest.
AGREEING, FEWEST_GROUPS = 0.98, 10
# Without the groups, its sums must be this unlikely by chance. Rows of 0 add to the evidence.
CHANCE, CHANCE_WITH_ZEROS = 0.001, 0.01


def totals_of_the_target(dataset: Dataset, keys: Sequence[Suspect]) -> Iterator[tuple[str, str]]:
    """Each such column, and its evidence. A running total ends at the total, in any order."""
    target = dataset.target
    if not target.exists or (target.classes is not None and target.positive is None):
        return
    truth = target.values if target.classes is None else 1.0 * (target.values == target.positive)
    complete = islice((one for one in keys if len(one.rows) == len(dataset)), KEYS)
    groups = {one.name: one.codes[np.argsort(one.rows)] for one in complete}
    if dataset.group is not None:
        groups[dataset.group.name] = dataset.group.codes
    for name, values in at_both_ends(dataset.numbers, COLUMNS).items():
        # A total of earlier rows alone is below the target of a group's first event.
        if (values < truth).any() or np.isnan(values).all():
            continue
        for key, codes in groups.items():
            if word := _kind_of_total(values, truth, codes):
                yield name, f"is the {word} of the target by {quoted(key)}, with each row's own"
        if _is_a_sum_by_any_key(values, truth):
            yield name, "is the sum of the target in some groups of rows, with each row's own"


def _is_a_sum_by_any_key(values: Floats, truth: Floats) -> bool:
    """The rows with one value are whole groups, so their targets add up to a multiple of it."""
    codes, levels = pd.factorize(values)
    if (codes < 0).any() or truth.min() < 0:
        return False
    sums, is_zero = np.bincount(codes, truth), levels == 0
    groups = sums[~is_zero] / levels[~is_zero]
    if (
        sums[is_zero].any()
        or (groups < 0.5).any()
        or not np.allclose(groups, groups.round(), 0, 1e-6)
    ):
        return False
    # Where a target reaches the value, as the last place in a race does, a multiple says little.
    is_shared = np.bincount(codes, truth >= values) == 0
    # A sum of whole numbers is a multiple of k with the chance 1/k.
    step = 1 if (truth % 1 == 0).all() else 0.01
    log_chance = -np.log(np.maximum(levels[is_shared] / step, 1)).sum()
    return bool(log_chance < np.log(CHANCE_WITH_ZEROS if is_zero.any() else CHANCE))


def _kind_of_total(values: Floats, truth: Floats, codes: Ints) -> str | None:
    largest, targets = pd.Series(values).groupby(codes).max(), pd.Series(truth).groupby(codes)
    if len(largest) - largest.value_counts().max() < FEWEST_GROUPS:
        return None
    totals = {"sum": targets.sum(), "maximum": targets.max()}
    agreeing = (word for word, one in totals.items() if np.isclose(largest, one).mean() >= AGREEING)
    return next(agreeing, None)
