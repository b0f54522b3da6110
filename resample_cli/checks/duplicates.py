"""Tested rows that are copies of training rows, or of one another."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.checks.joined_rows import columns_of_one_case
from resample_cli.checks.near_copies import near_copy_findings
from resample_cli.checks.off_grid import off_grid_doubts
from resample_cli.inference.estimands.design import Design
from resample_cli.records import Finding, Ints, Mask
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted

Hashes = NDArray[np.uint64]

# The share of the tested rows that may have a copy among the training rows, or repeat another.
COPIED, REPEATED = 0.02, 0.2
FEWEST_COPIES = 3
# The first repeat's splits are looked at, up to this many.
SPLITS = 5
# Features with fewer combinations than this for each row repeat by design.
COMBINATIONS_PER_ROW = 5
# So do the factors of an experiment, which may use only a fraction of their combinations.
FACTORS, FACTOR_LEVELS = 8, 12
# Copies share their target. Beyond chance, this share of rows with equal features must do so.
AGREEMENT = 0.8
# Copies may differ in this many of the most varied columns. One may be the time at which a row was
# loaded, or have had noise added.
DIFFERING = 2
# A column with this share of distinct values is such a stamp.
NEARLY_DISTINCT = 0.95
# A column's distinct values are counted in this many rows.
SAMPLED = 30_000
# So many of the most varied columns tell one case from another. So many rows show which they are.
TELLING, FEW_SAMPLED = 2, 2_000
# Where some columns are left out, up to so many combinations of the others may be usual states,
# such as an empty account, if each has so many rows.
STATES, STATE_ROWS = 5, 20


def duplicate_findings(design: Design) -> list[Finding]:
    """The first doubt of several searches, each for less exact copies. Failing that, any note."""
    features = _features(design)
    findings = []
    for finding in chain(
        _copies(design, list(features.values()), "", COPIED),
        _copies_but_for_some_columns(design, features),
        _copies_in_the_most_varied_columns(design, features),
        _copies_made_by_a_join(design, features),
        near_copy_findings(design),
        off_grid_doubts(design),
    ):
        if not finding.is_only_a_note:
            return [finding]
        findings.append(finding)
    return findings[:1]


def _copies_but_for_some_columns(
    design: Design, features: Mapping[str, NDArray[Any]]
) -> Iterator[Finding]:
    # Copies agree in at least one of three sets of columns, and most wide files end here.
    columns = list(features.values())
    if len(columns) >= 9 and not any(_have_repeats(columns[at : at + 3]) for at in (0, 3, 6)):
        return
    rows = np.sort(np.random.default_rng(0).permutation(len(design.dataset))[:SAMPLED])
    variety = {name: len(pd.unique(values[rows])) for name, values in features.items()}
    by_variety = sorted(features, key=lambda name: -variety[name])
    for count in range(1, min(DIFFERING, (len(features) - 1) // 2) + 1):
        differing = listing(map(quoted, by_variety[:count]))
        others = [features[name] for name in by_variety[count:]]
        if _repeat_only_in_usual_states(others):
            continue
        # Some rows differ in one measurement by chance, so it takes many more of those.
        are_stamps = variety[by_variety[count - 1]] >= NEARLY_DISTINCT * len(rows)
        remark = f" Copies differ only in {differing}."
        yield from _copies(design, others, remark, COPIED if are_stamps else REPEATED)


def _copies_in_the_most_varied_columns(
    design: Design, features: Mapping[str, NDArray[Any]]
) -> Iterator[Finding]:
    """In a later snapshot of a customer, small counts such as an age or a tenure have moved on."""
    if len(features) <= TELLING or not design.dataset.test_file_rows:
        return
    step = 1 + len(design.dataset) // FEW_SAMPLED
    variety = {name: len(pd.unique(values[::step])) for name, values in features.items()}
    names = sorted(features, key=lambda name: -variety[name])[:TELLING]
    remark = f" Copies agree in {listing(map(quoted, names))}, and in their target."
    yield from _copies(design, [features[name] for name in names], remark, REPEATED)


def _copies_made_by_a_join(
    design: Design, features: Mapping[str, NDArray[Any]]
) -> Iterator[Finding]:
    """A customer's columns and target repeat for each of the customer's transactions."""
    if design.dataset.group is None and (
        own := columns_of_one_case(features, design.dataset.target)
    ):
        differing = listing((quoted(name) for name in features if name not in own), 4)
        remark = f" Copies agree in {len(own)} columns, and differ in {differing}."
        yield from _copies(design, [features[name] for name in own], remark, REPEATED)


def _copies(
    design: Design, features: Sequence[NDArray[Any]], remark: str, least: float
) -> Iterator[Finding]:
    """`least` is the share of the tested rows from which copies of training rows are reported."""
    dataset, plan = design.dataset, design.plan
    # Rows that differ in a few columns cannot be copies, and most files end here.
    if not features or not _have_repeats(features[:3]):
        return
    splits = [split for split in plan.splits[:SPLITS] if split.repeat == 0]

    def has_trained_copy(hashes: Hashes) -> Mask:
        if plan.has_single_rows:
            return np.asarray(pd.Series(hashes).duplicated(keep=False))
        return np.concatenate([pd.Series(hashes[s.test]).isin(hashes[s.train()]) for s in splits])

    def repeats_another(hashes: Hashes) -> Mask:
        return np.concatenate([pd.Series(hashes[split.test]).duplicated() for split in splits])

    target = dataset.target
    remedy = "Remove the copies, or add a group column that gives a row and its copies one id."
    if dataset.time is not None and plan.train_size:
        # Splits in time keep no group apart.
        remedy = "Remove the copies, so that each case is in the table once."
    tested = [split.test for split in (plan.splits if plan.has_single_rows else splits)]
    truth = target.values if plan.has_single_rows else target.values[np.concatenate(tested)]
    # Oversampling copies only the rare class, whose rows are few among all.
    subsets = {"": np.ones(len(truth), dtype=bool)}
    if target.classes is not None:
        rarest = int(np.bincount(target.values).argmin())
        subsets[f" of the class {quoted(target.class_names[rarest])}"] = truth == rarest
    repeat = sum(len(split.test) for split in plan.splits if split.repeat == 0)
    for which, subset in subsets.items():
        if plan.train_size and subset.any():
            share = _share(has_trained_copy, subset, features, target.values, least)
            if share is None:
                continue
            # Copies add at most share/2 to an accuracy, whose standard error is at most 1/(2√n).
            is_slight = share < 1 / math.sqrt(repeat * subset.mean())
            yield Finding(
                Code.DUPLICATE_ROWS,
                f"{share:.0%} of the test rows{which} have a copy among the training rows, which a "
                f"model can simply remember.{remark}",
                remedy=remedy,
                is_only_a_note=is_slight,
            )
    if dataset.group is not None or plan.has_single_rows:
        return
    for which, subset in subsets.items():
        if not subset.any():
            continue
        if share := _share(repeats_another, subset, features, target.values, REPEATED):
            yield Finding(
                Code.DUPLICATE_ROWS,
                f"{share:.0%} of the test rows{which} repeat another test row. Each counts as new "
                f"evidence, so the interval is too narrow.{remark}",
                remedy=remedy,
            )


def _features(design: Design) -> dict[str, NDArray[Any]]:
    """Without the identifiers, in which even copies differ."""
    dataset = design.dataset
    identifiers = {suspect.name for suspect in design.suspects.identifiers}
    identifiers |= {
        name
        for name, raw in dataset.raw.items()
        if not raw.is_numeric and len(pd.unique(raw.values)) == len(dataset)
    }
    return {name: values for name, values in dataset.features.items() if name not in identifiers}


def _hashes(columns: Sequence[NDArray[Any]]) -> Hashes:
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes *= np.uint64(1_000_003)
        hashes ^= pd.util.hash_array(column, categorize=False)
    return hashes


def _have_repeats(columns: Sequence[NDArray[Any]]) -> bool:
    return len(columns[0]) - len(pd.unique(_hashes(columns))) >= FEWEST_COPIES


def _repeat_only_in_usual_states(columns: Sequence[NDArray[Any]]) -> bool:
    counts = pd.Series(_hashes(columns)).value_counts().to_numpy()
    in_states = counts[:STATES][counts[:STATES] >= STATE_ROWS].sum()
    return bool(counts[counts > 1].sum() - in_states < COPIED * len(columns[0]) < in_states)


def _repeat_by_design(features: Sequence[NDArray[Any]], target: NDArray[Any]) -> bool:
    """Whether the columns have so few values that equal rows are to be expected."""
    levels = [len(pd.unique(column)) for column in (*features, target)]
    are_factors = len(features) <= FACTORS and max(levels) <= FACTOR_LEVELS
    return are_factors or math.prod(levels) < COMBINATIONS_PER_ROW * len(target)


def _shuffled_within(column: NDArray[Any], classes: Ints, rng: np.random.Generator) -> NDArray[Any]:
    order, shuffled = rng.permutation(len(column)), np.empty_like(column)
    in_turn = order[np.argsort(classes[order], kind="stable")]
    shuffled[np.argsort(classes, kind="stable")] = column[in_turn]
    return shuffled


def _share(
    are_copied: Callable[[Hashes], Mask],
    subset: Mask,
    features: Sequence[NDArray[Any]],
    target: NDArray[Any],
    least: float,
) -> float | None:
    """The share of these tested rows that are copies. None if chance or a design explains them."""

    def are_copies(hashes: Hashes) -> Mask:
        return np.asarray(are_copied(hashes)[subset])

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
    if target.dtype.kind in "iu":
        # The rows of one class may share a few usual values, as healthy patients do.
        within = [_shuffled_within(column, target, rng) for column in features]
        if copies.sum() < 3 * are_copies(_hashes([*within, target])).sum():
            return None
    by_chance = are_copies(_hashes([of_features, shuffled[-1]])).sum()
    if copies.sum() - by_chance < AGREEMENT * (are_copies(of_features).sum() - by_chance):
        return None
    return float(copies.mean())
