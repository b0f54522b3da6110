"""--fold-column in `score`: predictions that another tool's cross-validation made."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from resample_cli.errors import InputError
from resample_cli.options.names import Name
from resample_cli.records import Finding, Ints, Predictions, Split
from resample_cli.report import Code
from resample_cli.results.given import GIVEN, ExternalPredictions
from resample_cli.results.items import Results, ids_of, labels_of
from resample_cli.results.reading import RowColumns
from resample_cli.results.unscored import lost_fold_doubts
from resample_cli.splits.given import given_folds, members
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import folded, quoted

# Reads the results of one repeat as one test set.
Read = Callable[[Sequence[Results]], ExternalPredictions]


def unused_fold_notes(table: Table, used: Sequence[Name | None]) -> Iterator[Finding]:
    """`used` has the columns that were given a role."""
    for name in table.names:
        is_free = all(one is None or folded(one.text) != folded(name) for one in used)
        if (
            folded(name) in ("fold", "resample", "cutoff")
            and is_free
            and table.frame[name].nunique() > 1
        ):
            yield Finding(
                Code.POSSIBLE_FOLDS,
                f"The rows were scored as one test set, but {quoted(name)} looks like their folds. "
                f"For out-of-fold predictions, add --fold-column {quoted(name)}.",
                column=name,
            )


def out_of_fold(
    results: Sequence[Results], fold: Name, columns: RowColumns, read: Read
) -> ExternalPredictions:
    """Each repeat is read by itself, and its folds become splits."""
    by_model = [_by_repeat(one, fold, columns) for one in results]
    if len(set(map(len, by_model))) > 1:
        raise InputError(
            "The models have different numbers of repeats.", "Give both the same folds and repeats."
        )
    repeats = [read(own) for own in zip(*by_model, strict=True)]
    first, splits = repeats[0], list[Split]()
    for number, repeat in enumerate(repeats):
        if not _have_same_rows(first, repeat):
            raise InputError(
                "The repeats differ in their rows, or in the truth of a row.",
                "Every repeat must test every row once, and --id must name the row.",
                first.dataset.source,
            )
        plan = given_folds(repeat.dataset, np.arange(len(repeat.dataset)))
        splits += [replace(split, repeat=number) for split in plan.splits]
    tested = {}
    for position, model in enumerate(first.models):
        parts = [repeats[one.repeat].models[position].outcomes.take(one.test) for one in splits]
        tested[model.name] = Predictions.of_splits(parts, splits)
    dataset, description = first.dataset, plan.description
    if len(repeats) > 1:
        # Folds that differ between repeats were shuffled, and are no sites.
        dataset, description = (
            replace(dataset, folds=None),
            f"{description} × {len(repeats)} repeats",
        )
        plan = replace(plan, is_from_column=False, is_k_fold=True)
    description += ", predicted elsewhere"
    plan = replace(plan, scheme=GIVEN, description=description, splits=splits)
    folds = first.dataset.folds
    assert folds is not None
    warnings = [*first.warnings, *lost_fold_doubts(folds.name, folds.names)]
    return replace(first, dataset=dataset, plan=plan, tested=tested, warnings=warnings)


def _have_same_rows(one: ExternalPredictions, other: ExternalPredictions) -> bool:
    if one is other:
        return True
    assert one.id_frame and other.id_frame and one.items is not None and other.items is not None
    targets = one.dataset.target.values, other.dataset.target.values
    return one.id_frame(one.items).equals(other.id_frame(other.items)) and np.array_equal(*targets)


def _by_repeat(results: Results, fold: Name, columns: RowColumns) -> list[Results]:
    """A model's rows of each repeat, all in one order of the items."""
    table = results.table
    named = columns.try_column or next((n for n in table.names if folded(n) == "repeat"), None)
    if not columns.ids:
        if named is not None and table.frame[named].nunique() > 1:
            raise InputError(
                f"By {quoted(named)}, each row was tested several times, and would count as new.",
                "Add --id with the column that names the row.",
                table.source,
            )
        return [results]
    items = pd.factorize(ids_of(table, columns.ids))[0]
    folds = pd.factorize(labels_of(table, fold))[0]
    pairs = len(pd.unique(items * (folds.max() + 1) + folds))
    # Rows that stay in one fold are tries on the same splits, and no repeats.
    if pairs == items.max() + 1:
        return [results]
    repeats = None
    if named is not None:
        repeats = pd.factorize(labels_of(table, Name(named, "--try-column")), sort=True)[0]
    elif pairs == len(table):
        repeats = _repeats_of_folds(items, folds)
    if pairs == (items.max() + 1) * (folds.max() + 1) and named is None:
        raise InputError(
            f"Every item has a row for each {quoted(fold.text)}, so those are no folds.",
            f"If they are tries, give --try-column {quoted(fold.text)} instead.",
            table.source,
        )
    if repeats is None or (np.bincount(repeats) != items.max() + 1).any():
        raise InputError(
            "Each row is tested in several folds, but it is not clear which folds make one repeat.",
            "Name the column that numbers the repeats with --try-column. Every repeat must test "
            "every row once.",
            table.source,
        )
    ordered = (rows[np.argsort(items[rows], kind="stable")] for rows in members(repeats))
    return [replace(results, table=table.take(rows)) for rows in ordered]


def _repeats_of_folds(items: Ints, folds: Ints) -> Ints:
    """For folds with names of their own, as Fold1.Rep2: each joins the first repeat with room."""
    repeats = np.zeros(len(items), dtype=np.intp)
    is_tested = np.zeros((np.bincount(items).max() + 1, items.max() + 1), dtype=bool)
    for rows in members(folds):
        repeat = int(is_tested[:, items[rows]].any(axis=1).argmin())
        repeats[rows], is_tested[repeat, items[rows]] = repeat, True
    return repeats
