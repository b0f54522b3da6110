"""For `score`: from the arguments and the flags to the predictions, in any layout."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from resample_cli.checks.names import assumed_direction, predicted_target_stops, swapped_sides
from resample_cli.data.roles import Roles
from resample_cli.errors import InputError
from resample_cli.options.arguments import Inputs
from resample_cli.options.names import Name
from resample_cli.options.parsing import Options
from resample_cli.records import PREDICTION_COLUMNS, Finding
from resample_cli.results import trec
from resample_cli.results.bounds import check_bounds
from resample_cli.results.damaged_marks import right_failures
from resample_cli.results.external import ExternalReader
from resample_cli.results.filters import dropped_error_doubts, dropped_mark_doubts, named_measures
from resample_cli.results.given import ExternalPredictions
from resample_cli.results.horizons import STEP, with_steps
from resample_cli.results.items import Results, ids_of
from resample_cli.results.joined import join
from resample_cli.results.marking import marking_findings, partial_credit_doubts
from resample_cli.results.mixed_models import mixed_version_doubts, pooled_model_doubts
from resample_cli.results.out_of_fold import out_of_fold, unused_fold_notes
from resample_cli.results.per_item import output_columns, predictions_per_item, scores_per_item
from resample_cli.results.reading import RowColumns, is_labelled, read_results, row_columns_of
from resample_cli.results.saved import (
    from_saved,
    no_saved_column,
    saved_doubts,
    several_splits_error,
    side_by_side,
    with_saved_positive,
    with_saved_roles,
)
from resample_cli.results.stale_answers import stale_answer_doubts
from resample_cli.results.tries import (
    check_rows,
    copied_item_doubts,
    own_model_name,
)
from resample_cli.results.two_truths import moved_subgroups
from resample_cli.results.unlike_files import (
    mixed_scales,
    negated_losses,
    same_file,
    same_run,
    unequal_selection,
    unlike_scorers,
    unlike_values,
)
from resample_cli.results.unpaired import unpaired
from resample_cli.saving.predictions import is_predictions_file, read_saved
from resample_cli.tables import files
from resample_cli.tables.cells import Table
from resample_cli.tables.edges import read_checked_table, without_target_check
from resample_cli.tables.selection import Condition, selected
from resample_cli.text.phrases import folded

_SOURCES = ("preds", "probas", "proba_prefixes")


def gather(inputs: Inputs, roles: Roles, options: Options) -> ExternalPredictions:
    """The result has its plan, and each model's tested lines."""
    truth = options.items.truth
    file = files.read_file(truth) if isinstance(truth, str) else None
    if file is not None and not options.given("target", "value") and trec.are_judgements(file):
        return _runs(inputs, str(truth), file, roles, options)
    check_bounds(options.predictions)
    table = _truth(options, file)
    steps = [name for name in roles.subgroups if roles.time and folded(name.text) == STEP]
    return _tables(inputs, table, roles, options, steps)


def _runs(
    inputs: Inputs, truth: str, file: files.File, roles: Roles, options: Options
) -> ExternalPredictions:
    unused = [
        *options.roles.names(),
        *options.predictions.names(),
        *options.items.names(without=["truth"]),
        *options.file.names(without=["encoding"]),
        *("by", "fold_column", "lower_is_better"),
    ]
    options.refuse(unused, "TREC files have no columns")
    for name in roles.subgroups:
        raise InputError("TREC files have no column for a subgroup.", where=name.where)
    arguments = [inputs.data, *inputs.specs]
    given = trec.read_runs(arguments, truth, file, options.file.encoding)
    return replace(given, warnings=[*given.warnings, *same_file(arguments)])


def _tables(
    inputs: Inputs, truth: Table | None, roles: Roles, options: Options, steps: Sequence[Name]
) -> ExternalPredictions:
    """`steps` are the subgroups that are made here, unless a table has such a column."""
    data, items = inputs.data, options.items
    is_lone = not inputs.specs and not is_labelled(data)
    is_plain = is_lone and not options.given(*items.names())
    file = files.read_file(data) if is_plain and isinstance(data, str) else None
    arguments = [data, *inputs.specs]
    has_flags = options.given(*_SOURCES, "group", "time", "weight") or roles.subgroups
    saved = []
    if file is not None and is_predictions_file(file.content):
        saved = read_saved(str(data), file.content)
    elif file is None and not has_flags and not options.given(*items.names()):
        saved = side_by_side(arguments)
    if saved:
        roles = with_saved_positive(saved, roles)
        if not has_flags:
            _refuse_for_saved(options)
            given = from_saved(saved, roles).as_one_test_set()
            return replace(given, warnings=[*given.warnings, *same_file(arguments)])
        roles = with_saved_roles(saved, roles)
    of_truth = [] if truth is None else [c for c in options.file.where if _is_of(c, truth)]
    reading = options.file.with_defaults(
        {"where": [c for c in options.file.where if c not in of_truth]}
    )
    of_truth = without_target_check(of_truth, options.roles.target)
    results = read_results(arguments, items.model_column, reading, options.roles.target, file)
    if STEP in map(folded, (results[0].table if truth is None else truth).names):
        steps = ()
    roles = replace(roles, subgroups=[name for name in roles.subgroups if name not in steps])
    clusters = (Name(one.log.cluster) for one in results if one.log and one.log.cluster)
    roles = replace(roles, group=roles.group or next(clusters, None))
    columns = row_columns_of(results, options)
    _check_flags(columns, roles, options, results[0].table)
    if truth is not None and of_truth and columns.ids:
        results, truth = _with_selected_items(results, truth, of_truth, columns.ids)
    if not is_plain:
        roles = _with_saved_weights(results, roles)
    for one in results:
        check_rows(one, columns, _differing_between_tries(one.table, options))
    findings = [
        *unlike_values(results, columns),
        *mixed_scales(results, columns),
        *negated_losses(results, columns),
        *swapped_sides({one.name: own_model_name(one.table) for one in results}),
        *unlike_scorers(results, columns),
        *stale_answer_doubts(results),
        *marking_findings(results, columns.values),
        *(list(same_file(arguments)) or same_run(results, columns, options.roles.target)),
    ]
    findings += (found for one in results for found in _doubts_of_one(one, columns, options))
    if truth is None:
        scored = output_columns(results[0].table, options.predictions)
        unused = [name for name in results[0].table.names if name not in scored]
        findings += predicted_target_stops(options.roles.target, unused)
    if columns.values and not any(value.sign for value in columns.values):
        findings += assumed_direction(named_measures(results[0].table))
    if len(results) == 1:
        outputs = map(Name, [*columns.ids, *options.predictions.preds, *options.predictions.probas])
        findings += pooled_model_doubts(results[0].table, [*outputs, roles.group, *roles.subgroups])
    # In a backtest, or over folds, the model is meant to have been trained again.
    for one in results if roles.time is None and options.splits.fold_column is None else ():
        findings += mixed_version_doubts(one.table, [roles.group, *roles.subgroups])
    are_models = is_lone and len(results) == 1 and results[0].log is None
    are_models &= len({value.sign < 0 for value in columns.values}) == 1
    read = partial(_one_test_set, options, truth, _earlier(options), is_plain, are_models)
    if items.unpaired:
        options.refuse(
            ("truth", "fold_column", "changes", "train_data"), "with --unpaired, no row is in both"
        )
        given = unpaired(results, columns, roles, read)
    elif options.splits.fold_column is None:
        given = read(results, columns, roles).as_one_test_set()
        findings += unused_fold_notes(results[0].table, [roles.group, roles.time, *roles.subgroups])
    else:
        fold = Name(options.splits.fold_column, "--fold-column")
        roles = replace(roles, fold_column=fold, fold_use="always")
        given = out_of_fold(results, fold, columns, lambda own: read(own, columns, roles))
    if items.unpaired or len({len(one.table) for one in results}) > 1:
        findings += unequal_selection(results)
    if steps and given.plan is not None:
        given = replace(given, dataset=with_steps(given.dataset, given.plan, given.cutoffs))
    return replace(given, warnings=[*given.warnings, *findings])


def _doubts_of_one(results: Results, columns: RowColumns, options: Options) -> Iterator[Finding]:
    """What one model's rows show, before they are matched with any others."""
    yield from saved_doubts(results.name, results.table)
    yield from dropped_mark_doubts(results, columns.values)
    yield from dropped_error_doubts(results.table, options)
    if columns.values and not options.items.value:
        yield from partial_credit_doubts(results)
    if not columns.ids:
        yield from copied_item_doubts(results.table, options.roles.group)


def _one_test_set(
    options: Options,
    truth: Table | None,
    earlier: Table | None,
    is_plain: bool,
    are_models: bool,
    results: Sequence[Results],
    columns: RowColumns,
    roles: Roles,
) -> ExternalPredictions:
    if is_plain and results[0].log is None:
        reader = ExternalReader(results[0].table, roles, options.predictions, earlier)
        given = reader.read()
        for model in given.models:
            found = right_failures(model.name, model.outcomes.errors, reader.table, reader.rows)
            given = replace(given, warnings=[*given.warnings, *found])
        return given
    joined = join(results, truth, columns.ids, roles)
    if columns.values:
        given = scores_per_item(joined, columns.values, roles, are_models)
    else:
        given = predictions_per_item(joined, roles, options.predictions, earlier)
    # A file of predictions may well have them under the name of the target.
    names = [name for name in given.dataset.subgroups if name != given.dataset.target.name]
    for number, one in enumerate(results, 1) if truth is not None and names else ():
        rows = joined.items.first_rows(0), joined.items.first_rows(number)
        found = moved_subgroups(joined.base, one.table, rows, names)
        given = replace(given, warnings=[*given.warnings, *found])
    return given


def _truth(options: Options, file: files.File | None) -> Table | None:
    truth = options.items.truth
    every_row = options.file.with_defaults({"where": []})
    return (
        None if truth is None else read_checked_table(truth, every_row, file, options.roles.target)
    )


def _earlier(options: Options) -> Table | None:
    earlier = options.predictions.train_data
    if earlier is None:
        return None
    every_row = options.file.with_defaults({"where": []})
    table = read_checked_table(earlier, every_row, None, options.roles.target)
    # `split=test` must not cut the history. `kind=units` chooses one of several values at a time.
    roles = (folded(name) for name in (options.roles.group, options.roles.time) if name)
    keys = [name for role in roles for name in table.names if folded(name) == role]
    if not keys or not table.frame.duplicated(keys).any():
        return table
    where = [one for one in options.file.where if _is_of(one, table)]
    where = [one for one in where if folded(Condition.parse(one).column) not in map(folded, keys)]
    return selected(replace(table, options=table.options.with_defaults({"where": where})), where)


def _with_selected_items(
    results: Sequence[Results], truth: Table, where: list[str], ids: Sequence[str]
) -> tuple[list[Results], Table]:
    """Conditions on the truth's columns choose items, whose results go with them."""
    kept = selected(replace(truth, options=truth.options.with_defaults({"where": where})), where)
    others = set(ids_of(truth, ids).astype(str)) - set(ids_of(kept, ids).astype(str))
    tables = (one.table for one in results)
    rows = (np.flatnonzero(~ids_of(table, ids).astype(str).isin(others)) for table in tables)
    chosen = [
        replace(one, table=one.table.take(own)) for one, own in zip(results, rows, strict=True)
    ]
    return chosen, kept


def _is_of(condition: str, table: Table) -> bool:
    return folded(Condition.parse(condition).column) in map(folded, table.names)


def _refuse_for_saved(options: Options) -> None:
    unused = [
        "threshold",
        "task",
        "train_data",
        "fold_column",
        *options.file.names(without=["not_na"]),
    ]
    options.refuse(unused, "a file from --predictions describes itself")
    if options.roles.target != "truth":
        options.refuse(("target",), "in a file from --predictions, the target is `truth`")


def _check_flags(columns: RowColumns, roles: Roles, options: Options, table: Table) -> None:
    if columns.values:
        unused = (*options.predictions.names(), "target", "positive")
        options.refuse(unused, "--value is a score already")
        return
    options.refuse(("lower_is_better",), "each metric has its own direction")
    if roles.target is not None and options.given(*_SOURCES):
        return
    remedy = (
        "Give the truth with --target COL, and each model with --pred COL (labels or values), "
        "--proba COL (scores for the positive class) or --proba-prefix P. For a score per "
        "item, give --value COL alone, and for TREC runs --truth with their judgements."
    )
    if table.names[:5] == list(PREDICTION_COLUMNS):
        if table.frame["split"].nunique() > 1:
            raise several_splits_error(table.source)
        for name in roles.subgroups:
            if folded(name.text) not in map(folded, table.names):
                no_saved_column(name, needs_numbers=False)
        remedy = (
            "With these flags, a file from --predictions is read as any table. Add --target truth, "
            "and --pred prediction or, for probabilities, --proba-prefix p_."
        )
    raise InputError("The columns to score are not named.", remedy, table.source)


def _with_saved_weights(results: Sequence[Results], roles: Roles) -> Roles:
    """Files from --predictions that are matched by item keep their weights."""
    for table in (one.table for one in results):
        if "about" in table.names and "weight" in table.names and roles.weight is None:
            roles = replace(roles, weight=Name("weight"))
        if table.names[:5] == list(PREDICTION_COLUMNS) and table.frame["split"].nunique() > 1:
            raise several_splits_error(table.source)
    return roles


def _differing_between_tries(table: Table, options: Options) -> list[str]:
    fold = folded(options.splits.fold_column or "")
    folds = [name for name in table.names if folded(name) == fold]
    return [*output_columns(table, options.predictions), *folds]
