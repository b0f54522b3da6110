"""Tested rows that are copies of training rows, or of one another."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.inference.estimands.held_out import Design
from resample_cli.records import Finding, Mask
from resample_cli.report import Code

Hashes = NDArray[np.uint64]

# The share of the tested rows that may have a copy among the training rows, or repeat another.
COPIED, REPEATED = 0.02, 0.2
FEWEST_COPIES = 3
# The first repeat's splits are looked at, up to this many.
SPLITS = 5
# Features with fewer combinations than this for each row repeat by design.
COMBINATIONS_PER_ROW = 20
# So do the factors of an experiment, which may use only a fraction of their combinations.
FACTORS, FACTOR_LEVELS = 8, 12
# Copies share their target. Beyond chance, this share of rows with equal features must do so.
AGREEMENT = 0.8


def duplicate_findings(design: Design) -> Iterator[Finding]:
    dataset, plan = design.dataset, design.plan
    features = _features(design)
    # Rows that differ in a few columns cannot be copies, and most files end here.
    if not features or len(dataset) - len(pd.unique(_hashes(features[:3]))) < FEWEST_COPIES:
        return
    splits = [split for split in plan.splits[:SPLITS] if split.repeat == 0]

    def has_trained_copy(hashes: Hashes) -> Mask:
        if plan.has_single_rows:
            return np.asarray(pd.Series(hashes).duplicated(keep=False))
        return np.concatenate([pd.Series(hashes[s.test]).isin(hashes[s.train()]) for s in splits])

    def repeats_another(hashes: Hashes) -> Mask:
        return np.concatenate([pd.Series(hashes[split.test]).duplicated() for split in splits])

    target = dataset.outcome.values
    tested = sum(len(split.test) for split in plan.splits if split.repeat == 0)
    if plan.train_size and (share := _share(has_trained_copy, features, target, COPIED)):
        yield Finding(
            Code.DUPLICATE_ROWS,
            f"{share:.0%} of the test rows have a copy among the training rows, which a model can "
            "simply remember.",
            remedy="Remove the repeats, or give them one value of a group column.",
            # Copies add at most share/2 to an accuracy, whose standard error is at most 1/(2√n).
            is_only_a_note=share < 1 / math.sqrt(tested),
        )
    elif dataset.group is None and (share := _share(repeats_another, features, target, REPEATED)):
        yield Finding(
            Code.DUPLICATE_ROWS,
            f"{share:.0%} of the test rows repeat another test row. Each counts as new evidence, "
            "so the interval is too narrow.",
            remedy="Remove the repeats, or give them one value of a group column.",
        )


def _features(design: Design) -> list[NDArray[Any]]:
    """Without the identifiers, in which even copies differ."""
    dataset = design.dataset
    columns = {name: raw.values for name, raw in dataset.raw.items()}
    columns |= {name: column.codes for name, column in dataset.categorical.items()}
    columns |= {**dataset.numeric, **dataset.text}
    identifiers = {suspect.name for suspect in design.suspects.identifiers}
    identifiers |= {
        name
        for name, raw in dataset.raw.items()
        if not raw.is_numeric and len(pd.unique(raw.values)) == len(dataset)
    }
    return [values for name, values in columns.items() if name not in identifiers]


def _hashes(columns: Sequence[NDArray[Any]]) -> Hashes:
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes *= np.uint64(1_000_003)
        hashes ^= pd.util.hash_array(column, categorize=False)
    return hashes


def _repeat_by_design(features: Sequence[NDArray[Any]], target: NDArray[Any]) -> bool:
    """Whether the columns have so few values that equal rows are to be expected."""
    levels = [len(pd.unique(column)) for column in (*features, target)]
    are_factors = len(features) <= FACTORS and max(levels) <= FACTOR_LEVELS
    return are_factors or math.prod(levels) < COMBINATIONS_PER_ROW * len(target)


def _share(
    are_copies: Callable[[Hashes], Mask],
    features: Sequence[NDArray[Any]],
    target: NDArray[Any],
    least: float,
) -> float | None:
    """The share of the tested rows that are copies. None if chance or a design explains them."""
    of_features = _hashes(features)
    copies = are_copies(_hashes([of_features, target]))
    if copies.mean() < least or copies.sum() < FEWEST_COPIES:
        return None
    if _repeat_by_design(features, target):
        return None
    rng = np.random.default_rng(0)
    shuffled = [rng.permutation(column) for column in (*features, target)]
    if copies.sum() < 3 * are_copies(_hashes(shuffled)).sum():
        return None
    by_chance = are_copies(_hashes([of_features, shuffled[-1]])).sum()
    if copies.sum() - by_chance < AGREEMENT * (are_copies(of_features).sum() - by_chance):
        return None
    return float(copies.mean())
