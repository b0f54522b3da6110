"""`rank`: tests for a table of scores."""

import re
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from resample_cli.checks.names import assumed_direction
from resample_cli.checks.rules import form_findings
from resample_cli.checks.scores import NAIVE_T
from resample_cli.data.missing_codes import missing_code_warnings
from resample_cli.errors import InputError
from resample_cli.gates.binding import bind_models, check_gate_options
from resample_cli.gates.judge import judge
from resample_cli.gates.measure import Measurement, subject_of
from resample_cli.gates.syntax import flagged_rules
from resample_cli.inference.comparisons.pairwise import PairTests
from resample_cli.inference.comparisons.score_table import ScoreTable
from resample_cli.inference.comparisons.verdict import verdict_of
from resample_cli.inference.estimands.design import Conditions
from resample_cli.inference.methods import INTERVALS, TESTS, valid_names, why_invalid
from resample_cli.metrics import METRICS
from resample_cli.metrics.items import Value
from resample_cli.options.arguments import Inputs
from resample_cli.options.groups import GateOptions, SplitOptions
from resample_cli.options.names import Name, flag_values
from resample_cli.options.parsing import Options
from resample_cli.options.values import FIVE_BY_TWO
from resample_cli.records import Appendix, Dataset, Finding, Floats, Progress, Rule
from resample_cli.report import Code, Contents, Interval, ModelResult, PlanSummary
from resample_cli.results.damaged_marks import free_failure_doubts, zero_baseline_doubts
from resample_cli.results.filters import success_filter_doubts
from resample_cli.results.items import stem
from resample_cli.results.own_results import read_own_results
from resample_cli.results.reading import is_labelled, read_results, row_columns_of
from resample_cli.results.score_columns import (
    Scores,
    dataset_column,
    fold_columns,
    means_by_dataset,
    names_datasets,
    repeat_by_repeat,
    scores_by_column,
    scores_by_item,
    scores_by_row,
    stated_folds,
)
from resample_cli.results.score_layouts import (
    check_all_are_held_out,
    check_are_no_runs,
    copied_repeat_doubts,
)
from resample_cli.results.unlike_files import negated_loss_stops, percentages_in_some_rows
from resample_cli.results.unscored import lost_fold_doubts
from resample_cli.steps.judge import find_baseline
from resample_cli.steps.part import Part, data_summary
from resample_cli.tables import columns
from resample_cli.tables.cells import Table, origins_of
from resample_cli.tables.edges import read_checked_table
from resample_cli.text.phrases import listing, quoted

METRIC = "score"
_STAGE = re.compile(r"(?i)epoch|(global_)?step|checkpoint")
# What each kind of row gets by default.
_DEFAULT_TESTS = {"folds": "corrected-t", "datasets": "wilcoxon"}
_DEFAULT_INTERVALS = {"folds": "nadeau-bengio", "datasets": "t"}


def run(inputs: Inputs, options: Options, progress: Progress) -> Part:
    own = read_own_results([inputs.data, *inputs.specs], options)
    kind = _kind_of_rows(options) if own is None else "datasets"
    _check_methods(kind, options)
    test = options.comparison.test or _DEFAULT_TESTS[kind]
    level, is_naive = options.intervals.level, options.intervals.interval == "t"
    found = own or _read(inputs, options)
    source, read = found.table, found.by_model
    check_all_are_held_out(source, found.labels)
    sign = -1 if options.score_table.lower_is_better else found.sign
    folds = None
    if kind == "folds":
        _check_are_folds(found)
        scores, (folds, warnings) = read, _folds(source, options.splits, test)
        if test in FIVE_BY_TWO:
            order = repeat_by_repeat(source)
            scores = {name: own[order] for name, own in read.items()}
        warnings += copied_repeat_doubts(read, folds)
        for name in fold_columns(source):
            warnings += lost_fold_doubts(name, source.cells(name).texts)
    else:
        scores, warnings = _by_dataset(found, bool(flagged_rules(options.gates)))
    table = ScoreTable(scores, sign or 1, level, folds)
    rules = _rules(options.gates, list(scores))
    baseline = find_baseline(options.comparison, list(scores))
    ranks = table.mean_ranks() if folds is None else {}
    models = {
        name: ModelResult(
            metrics={METRIC: table.score(name, corrected=not is_naive)},
            params={},
            mean_rank=ranks.get(name),
        )
        for name in scores
    }
    pair_tests = PairTests(
        metric=METRIC,
        sign=table.sign,
        estimates={name: float(values.mean()) for name, values in scores.items()},
        per_split=scores,
        test=test,
        run=partial(table.test, test),
        options=options.comparison,
        level=level,
        baseline=baseline,
        special_omnibus=table.friedman if folds is None else None,
        is_in_order_of_simplicity=False,
        standings={name: -rank for name, rank in ranks.items()} if test == "wilcoxon" else None,
    )
    if folds is not None:
        warnings += pair_tests.warnings()
        if is_naive:
            warnings.append(NAIVE_T)
    dataset = Dataset(
        source.source,
        np.arange(len(source)),
        numeric=read,
        ignored=found.ignored,
        origins=origins_of([source]),
    )
    contents = Contents(
        data=data_summary(dataset).model_copy(
            update={
                "values": list(filter(None, [found.metric])),
                "summary_rows": list(found.summary_rows),
            }
        ),
        plan=_plan_summary(dataset, table, kind),
        higher_is_better={METRIC: table.sign > 0},
        models=models,
        omnibus=pair_tests.omnibus,
        comparisons=pair_tests.comparisons,
        verdict=verdict_of(pair_tests, rules, None),
        gates=[
            judge(rule, _measure(rule, table, test, models), options.gates, level) for rule in rules
        ],
    )
    warnings += [*found.findings, *success_filter_doubts(dataset, (), options)]
    codes = missing_code_warnings(read, lambda row: f"score {row + 1}")
    warnings += [replace(one, models=[one.column or ""]) for one in codes]
    if sign >= 0:
        warnings += [*percentages_in_some_rows(read), *zero_baseline_doubts(read, rules)]
    if sign < 0:
        measure = found.metric or [*options.items.value, METRIC][0].removesuffix(":lower")
        warnings += negated_loss_stops(measure, np.concatenate([*read.values()]), source.source)
    marks = {name: own[:, None] for name, own in read.items()}
    warnings += free_failure_doubts(marks, [Value(METRIC, sign)])
    warnings += [one for rule in rules for one in form_findings(rule, None, sign)]
    measures = [Value(text.removesuffix(":lower"), sign) for text in options.items.value]
    if not sign:
        # Columns such as new_rmse name the measure too.
        measures += [*found.measures, *map(Value, () if measures else scores)]
        # So may a file such as cv_rmse.csv, but house_price.csv is named after its data.
        title = stem(source.source)
        if not options.items.value and re.split(r"[_. -]", title.lower())[-1] in METRICS:
            measures.append(Value(title))
    warnings += assumed_direction(measures)
    return Part(contents, warnings, Appendix(rules=rules))


def _read(inputs: Inputs, options: Options) -> Scores:
    """Read the scores by the layout that the arguments and the flags imply."""
    items, drop = options.items, flag_values(options.models, "drop")
    arguments = [inputs.data, *inputs.specs]
    if inputs.specs or is_labelled(inputs.data) or items.value:
        options.refuse(("drop",), "--value names the only column of scores")
        results = read_results(arguments, items.model_column, options.file)
        return scores_by_item(results, row_columns_of(results, options))
    options.refuse(("try_column",), "no --value is named")
    table = read_checked_table(inputs.data, options.file, checks_totals=False)
    if items.model_column is not None:
        return scores_by_row(table, Name(items.model_column, "--model-column"), drop)
    return scores_by_column(table, flag_values(items, "id"), drop)


def _kind_of_rows(options: Options) -> Literal["folds", "datasets"]:
    """What --rows says or, without it, what --folds or the test implies."""
    test = options.comparison.test
    if options.score_table.rows is not None:
        return options.score_table.rows
    if options.splits.folds or test in ("corrected-t", *FIVE_BY_TWO):
        return "folds"
    if test == "wilcoxon":
        return "datasets"
    raise InputError(
        "The right test depends on what the rows are.",
        "Add --rows folds (folds of one data set; with repeats, also --folds K) or "
        "--rows datasets.",
    )


def _check_methods(kind: Literal["folds", "datasets"], options: Options) -> None:
    """Refuse a test or an interval that is not for this kind of row."""
    conditions = Conditions(kind, is_k_fold=kind == "folds")
    test, interval = options.comparison.test, options.intervals.interval
    if test is not None and (reason := why_invalid(TESTS[test], conditions)):
        remedy = f"Choose from {listing(valid_names(TESTS, conditions))}."
        options.comparison.refuse(("test",), reason, remedy)
    if interval != "default" and (reason := why_invalid(INTERVALS[interval], conditions)):
        valid = dict.fromkeys(
            ["default", _DEFAULT_INTERVALS[kind], *valid_names(INTERVALS, conditions)]
        )
        options.intervals.refuse(("interval",), reason, f"Choose from {listing(valid)}.")
    if kind == "datasets":
        options.splits.refuse(("folds",), "the rows are data sets")


def _by_dataset(found: Scores, has_rules: bool) -> tuple[dict[str, Floats], list[Finding]]:
    """One score per data set: the mean of its rows, where it has several."""
    scores = found.by_model
    if (name := dataset_column(found)) is not None:
        return means_by_dataset(scores, found.table.cells(name).codes), []
    check_are_no_runs(found.table, found.labels)
    if not fold_columns(found.table):
        return scores, []
    message = (
        "A column says that these rows are folds, but they were taken for independent data sets, "
        "which makes p too small. For folds of one data set, use --rows folds; for several, add a "
        "column `dataset`."
    )
    return scores, [Finding(Code.ASSUMED_FOLDS if has_rules else Code.MISLEADING_TEST, message)]


def _check_are_folds(found: Scores) -> None:
    table, name = found.table, dataset_column(found)
    if name is not None and names_datasets(table, name):
        raise InputError(
            f"The rows are folds of several data sets, by the column {quoted(name)}. They cannot "
            "be tested as the folds of one.",
            "Use --rows datasets, which takes the mean of each, or choose one with --where.",
            table.source,
        )
    if fold_columns(table):
        return
    for name in filter(_STAGE.fullmatch, found.labels):
        raise InputError(
            f"By {quoted(name)}, the rows are stages of one training run, and no folds.",
            "Give each fold's final score.",
            table.source,
        )
    for name in found.labels:
        cells = table.cells(name).texts
        is_counted = len({re.sub(r"\d+", "0", cell) for cell in cells}) == 1
        if not is_counted or columns.content(table, name) == "dates":
            raise InputError(
                f"The rows are labelled {listing(map(quoted, cells), 3)}, which do not look like "
                "folds.",
                f"If they are the models, add --model-column {quoted(name)}. If they are folds, "
                "call that column `fold`.",
                table.source,
            )


def _folds(source: Table, options: SplitOptions, test: str) -> tuple[int, list[Finding]]:
    """The folds in one repeat: from --folds, from the table, from the test, or else all rows."""
    five_by_two, rows, warnings = test in FIVE_BY_TWO, len(source), []
    stated = stated_folds(source)
    known = rows if options.folds == "loo" else options.folds or stated
    if known and stated and known > stated:
        raise InputError(
            f"--folds is {known}, but the table's own columns show {stated} folds in a repeat.",
            "Give the scores of every fold. If none is missing, leave --folds out.",
        )
    if known is None and five_by_two:
        known = 2
    folds = known or rows
    if not known and rows > 10:
        message = (
            f"The {rows} rows could be one run of {rows} folds, or several repeats, whose "
            f"intervals are much wider. Give the folds per repeat, as with --folds 5 or "
            f"--folds {rows}."
        )
        warnings.append(Finding(Code.ASSUMED_FOLDS, message))
    if five_by_two and (folds, rows) != (2, 10):
        raise InputError(
            f"--test {test} needs 2 folds × 5 repeats, but there are {rows} rows of {folds} folds.",
            "Give ten rows, with the two folds of each repeat together.",
        )
    if rows % folds:
        raise InputError(
            f"{rows} rows are not whole repeats of {folds} folds.",
            "Give the number of folds in one repeat as --folds.",
        )
    return folds, warnings


def _rules(options: GateOptions, names: list[str]) -> list[Rule]:
    rules = flagged_rules(options)
    check_gate_options(options, rules)
    bound = []
    for rule in rules:
        for term in (rule.left, rule.right):
            if term is not None and (term.measure != METRIC or term.column):
                raise InputError(
                    f"In the rule {quoted(rule.text)}, the table's values must be called `score`.",
                    f"Write it like '\"{names[0]}\".score >= 0.8'.",
                    rule.where,
                )
        bound += bind_models(rule, names, ())
    return bound


def _measure(
    rule: Rule, table: ScoreTable, test: str, models: dict[str, ModelResult]
) -> Measurement:
    model = rule.left.model
    assert model is not None
    interval: Interval = models[model].metrics[METRIC]
    if rule.right is not None and rule.right.model is not None:
        scaled = {model: table.scores[model], "": rule.factor * table.scores[rule.right.model]}
        interval = replace(table, scores=scaled).test(test, model, "").interval()
    # More folds of the same rows would settle nothing, so only data sets are counted.
    units = len(table.scores[model]) if table.folds is None else 0
    return Measurement(subject_of(rule), interval, units=units, noun="data sets")


def _plan_summary(dataset: Dataset, table: ScoreTable, kind: str) -> PlanSummary:
    count, folds = len(next(iter(table.scores.values()))), table.folds
    description = f"{count} data sets" if folds is None else f"{folds} folds"
    if folds is not None and count > folds:
        description += f" × {count // folds} repeats"
    if count < len(dataset):
        description += ", each by the mean of its rows"
    return PlanSummary(
        scheme=kind, description=description, splits=count, seed=0, digest=dataset.digest
    )
