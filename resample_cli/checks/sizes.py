"""Warnings that there are too few groups, periods or rows for the interval to be trusted."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from resample_cli.engine.model import Model
from resample_cli.inference.estimands.design import Design
from resample_cli.options.values import BATCH_MEANS, CONSERVATIVE_Z, DEFAULT_FOLDS
from resample_cli.records import (
    MAX_CATEGORIES,
    Candidate,
    Categories,
    Dataset,
    Feature,
    Finding,
    Floats,
    Ints,
    effective_size,
)
from resample_cli.records.finding import Advice
from resample_cli.report import Code
from resample_cli.text.phrases import counted, listing, quoted

FEW_GROUPS, FEW_PERIODS = 10, 5
# Groups that count as this many times fewer than they are have a few that dominate.
UNEQUAL = 1.5
ROWS_PER_COLUMN = 4
# With this many folds, a split's model is nearly the one that is fitted on all rows.
MANY_FOLDS = 25


def few_units_warnings(design: Design) -> Iterator[Finding]:
    group, time, target = design.dataset.group, design.dataset.time, design.dataset.target
    if group is None and time is None and target.weights is None:
        return
    is_tested = design.plan.is_tested(len(design.dataset))

    def tested_sizes(column: Categories) -> Floats:
        return design.unit_sizes(column.codes, is_tested)

    if group is not None:
        yield from few_groups_warnings(group.name, tested_sizes(group))
    elif (weights := target.weights) is not None:
        yield from _uneven_weight_warnings(weights.name, weights.values[is_tested])
    if time is not None and (periods := len(tested_sizes(time))) < FEW_PERIODS:
        is_blind = periods == 1 and design.is_of_next_stretch
        yield Finding(
            Code.FEW_PERIODS,
            f"The test rows cover only {counted(periods, 'value')} of "
            f"{quoted(time.name)}, which shows {'nothing' if is_blind else 'little'} of how the "
            "score varies over time.",
            advice=[{"interval": BATCH_MEANS}] if is_blind else [],
            remedy="Test on a longer stretch.",
            is_only_a_note=not is_blind,
        )


def few_groups_warnings(name: str, sizes: Ints | Floats) -> list[Finding]:
    """`sizes` has the rows or the weight of each group. Groups of unequal size count as fewer."""
    exact = effective_size(sizes.astype(float))
    effective, is_dominated = round(exact), exact < len(sizes) / UNEQUAL
    if effective >= FEW_GROUPS:
        return []
    groups = f"only {counted(len(sizes), 'group')} of {quoted(name)},"
    if len(sizes) >= FEW_GROUPS or is_dominated:
        groups = (
            f"{len(sizes):,} groups of {quoted(name)}, so unequal in size that they count as "
            f"{effective}. That is"
        )
    message = (
        f"The result rests on {groups} too few for an interval that can be trusted. Test on more "
        "groups."
    )
    return [Finding(Code.FEW_GROUPS, message, column=name, is_only_a_note=not is_dominated)]


def _uneven_weight_warnings(name: str, weights: Floats) -> Iterator[Finding]:
    exact = effective_size(weights)
    if round(exact) < FEW_GROUPS and exact < np.count_nonzero(weights) / UNEQUAL:
        yield Finding(
            Code.UNEVEN_WEIGHTS,
            f"The weights in {quoted(name)} are so uneven that {len(weights):,} tested rows count "
            f"as {round(exact)}. That is too few for an interval that can be trusted.",
            remedy="Cap the largest weights, or test on more rows like the heavy ones. If they "
            "count like cases, give each case its own row.",
            column=name,
        )


def _column_count(dataset: Dataset, features: Sequence[Feature]) -> int:
    """Each category counts as a column."""
    return sum(
        min(len(dataset.categorical[feature.name].levels), MAX_CATEGORIES)
        if feature.kind == "categorical"
        else 1
        for feature in features
    )


def _allows_many_folds(dataset: Dataset, rows: Ints) -> bool:
    """Whether each of that many folds of these rows would get a row of every class."""
    target, group = dataset.target, dataset.group
    if dataset.time is not None or dataset.folds is not None:
        return False
    units = np.arange(len(dataset)) if group is None else group.codes
    if target.classes is None:
        return len(np.unique(units[rows])) >= MANY_FOLDS
    labels = target.values[rows]
    return all(len(np.unique(units[rows][labels == one])) >= MANY_FOLDS for one in set(labels))


def needs_many_folds(dataset: Dataset, models: Sequence[Model], pool: Callable[[], Ints]) -> bool:
    """Whether the default folds would leave a model few training rows per column, and can be more.

    `pool` gives the rows to be split. Saved predictions settle it, since their splits must match.
    """
    if saved := [model.saved_folds for model in models if model.saved_folds is not None]:
        return saved[0] == MANY_FOLDS
    widths = _widths(dataset, [model for model in models if model.can_refit])
    training_rows = len(dataset) * (1 - 1 / DEFAULT_FOLDS)
    is_wide = max(widths.values(), default=0) * ROWS_PER_COLUMN >= training_rows
    return is_wide and _allows_many_folds(dataset, pool())


def many_features_warnings(design: Design, models: Sequence[Model]) -> Iterator[Finding]:
    """Warn where a model has few training rows per column.

    The rows that a split holds out then change the model much, and all splits err the same way.
    """
    dataset, plan = design.dataset, design.plan
    # K folds train on K − 1 times the rows that they test. The half allows for uneven folds.
    holds_out_little = plan.test_size * (MANY_FOLDS - 1.5) <= plan.train_size
    if plan.kind == "test-set" or design.options.interval == CONSERVATIVE_Z or holds_out_little:
        return
    widths = _widths(dataset, models)
    wide = [name for name in widths if widths[name] * ROWS_PER_COLUMN >= plan.train_size]
    if wide:
        yield Finding(
            Code.MANY_FEATURES,
            f"{listing(map(quoted, wide), 4)} learned from about "
            f"{counted(round(plan.train_size), 'row')} with "
            f"{counted(max(widths.values()), 'column')}. With so few rows per column, the model "
            "fitted on all rows can differ much from those of the splits, so the interval may miss "
            "its score.",
            advice=[*_many_folds(design), {"interval": CONSERVATIVE_Z}],
            remedy="Use fewer features or more rows.",
            models=wide,
        )


def _widths(dataset: Dataset, models: Sequence[Model]) -> dict[str, int]:
    learning = (model for model in models if not model.is_constant)
    return {model.name: _width(dataset, model.candidates[0]) for model in learning}


def _width(dataset: Dataset, candidate: Candidate) -> int:
    """Only the built-in preprocessing is known to make a column of each category."""
    if candidate.is_encoded:
        return _column_count(dataset, candidate.features)
    return len(candidate.features)


def _many_folds(design: Design) -> list[Advice]:
    """No check refuses folds that lack a class, but they would leave scores undefined."""
    split = design.plan.splits[0]
    if _allows_many_folds(design.dataset, np.concatenate([split.train(), split.test])):
        return [{"folds": MANY_FOLDS, "repeats": 1}]
    return []
