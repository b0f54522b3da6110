"""`score`: the analysis of a holdout, for predictions that were made elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.checks.data import data_warnings
from resample_cli.checks.names import assumed_direction, swapped_columns
from resample_cli.checks.predictions import unknown_label_warnings
from resample_cli.checks.rules import rule_findings, weighed_by_rules
from resample_cli.checks.scores import reversed_warnings
from resample_cli.checks.sizes import few_units_warnings
from resample_cli.checks.undeclared import group_notes, training_item_doubts
from resample_cli.checks.unjudged_labels import label_doubts
from resample_cli.data.roles import Roles
from resample_cli.errors import InputError
from resample_cli.features.comparison import compare_models, compared_metric
from resample_cli.gates.binding import Binder, check_gate_options, subgroup_columns
from resample_cli.gates.syntax import flagged_rules
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.methods import check_interval
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import Metric
from resample_cli.metrics.items import ItemMetrics
from resample_cli.metrics.requests import prefer_values, request_from_flag
from resample_cli.options.arguments import Inputs
from resample_cli.options.names import flagged_roles
from resample_cli.options.parsing import Options
from resample_cli.output.formats.predictions_file import write_changes
from resample_cli.records import Acceptance, Finding, Progress, Rule, digest
from resample_cli.report import Code, Contents, ModelPart
from resample_cli.results.bounds import other_level_stops
from resample_cli.results.changes import ItemResults
from resample_cli.results.filters import success_filter_doubts
from resample_cli.results.gather import gather
from resample_cli.results.given import ExternalPredictions
from resample_cli.steps.default_metrics import default_metrics
from resample_cli.steps.judge import find_baseline, judged
from resample_cli.steps.part import Part, data_summary, joined, plan_summary
from resample_cli.text.phrases import quoted


def run(inputs: Inputs, options: Options, progress: Progress) -> Part:
    rules = flagged_rules(options.gates)
    check_gate_options(options.gates, rules)
    named: dict[str, Any] = flagged_roles(options.roles)
    roles = Roles(
        **named,
        prefers_values=prefer_values([*options.metrics.metrics, *(r.left.measure for r in rules)]),
        subgroups=subgroup_columns(options.subgroups, rules),
    )
    given = gather(inputs, roles, options)
    metrics, rules = _binder(given, options).bind(rules)
    _check_units(given, metrics)
    known = list(weighed_by_rules(given.warnings, rules))
    known += rule_findings(rules, metrics, given.dataset, given.models)
    known += assumed_direction(given.values)
    known += other_level_stops(options.predictions, metrics)
    known += swapped_columns(given.dataset.target.name, [model.name for model in given.models])
    known += success_filter_doubts(given.dataset, metrics, options)
    known += (found for check in given.rule_checks for found in check(rules))
    Acceptance(options.warnings.ignore).stop_at(known)
    board = _scoreboard(given, metrics, options)
    design, comparison = board.design, _comparison(given, board, rules, options)
    data = data_summary(given.dataset)
    if not given.dataset.target.exists:
        # Those numbers are the scores themselves, and no features.
        is_logged = not options.items.value
        values = [value.column for value in given.values] if is_logged else []
        data = data.model_copy(update={"numeric": [], "values": values})
    contents = Contents(data=data, plan=plan_summary(design.plan, design.seed))
    # Scores that are cut into labels only here may be meant for a ranking alone.
    known += label_doubts(board, [one for one in given.models if one.threshold is None], rules)
    start = Part(contents, [*known, *_data_warnings(given, board)])
    scores = judged(board, given.models, rules, options)
    counts = Part(
        Contents(
            queries=given.queries or scores.contents.queries,
            tested_rows=scores.contents.tested_rows or _digest_of_items(given),
        )
    )
    return joined([start, comparison, scores, counts, _as_given(given, scores, design)])


def _digest_of_items(given: ExternalPredictions) -> str | None:
    """The marks differ from run to run, but the items and any judgements stay."""
    if given.id_frame is None or given.items is None or given.queries:
        return None
    ids = pd.util.hash_pandas_object(given.id_frame(given.items).astype(str), index=False)
    return digest([np.sort(ids.to_numpy())])


def _check_units(given: ExternalPredictions, metrics: Sequence[Metric]) -> None:
    has_tries = given.items is not None and np.bincount(given.items).max() > 1
    for metric in metrics:
        if metric.has_whole_units and has_tries:
            problem = f"{metric.name} ranks each document once, but some --id has several rows."
            raise InputError(problem, "Name both the query and the document with --id.")
        if metric.has_whole_units and (name := given.repeated_document):
            raise InputError(
                f"{metric.name} ranks each document once, but a query has one {quoted(name)} in "
                "several rows.",
                "Keep the first of those rows. If they are different documents, rename the column.",
            )
        if metric.unit and not metric.unit.is_whole and given.dataset.history is None:
            problem = f"{metric.name} scales the errors by each series' earlier values."
            raise InputError(problem, "Give those with --train-data FILE.")


def _binder(given: ExternalPredictions, options: Options) -> Binder:
    of_items = given.of_items
    if given.values:
        marks = [one.outcomes.marks for one in given.tested.values()]
        of_items = ItemMetrics(given.values, np.concatenate([m for m in marks if m is not None]))
    requests = [request_from_flag(name, ()) for name in options.metrics.metrics]
    if not requests and of_items is None:
        requests = default_metrics(options, given.dataset, given.models)
    elif not requests and of_items is not None:
        # A column that the user named is asked for, and the metrics of runs are our choice.
        requests = [
            replace(request_from_flag(name, ()), is_default=not given.values)
            for name in of_items.names
        ]
    return Binder(given.dataset, given.models, given.read_column, requests, of_items=of_items)


def _comparison(
    given: ExternalPredictions, board: Scoreboard, rules: Sequence[Rule], options: Options
) -> Part:
    if len(given.models) != 2:
        options.refuse(("changes",), f"it takes two models, and there are {len(given.models):,}")
    if len(given.models) == 1:
        options.comparison.refuse(options.comparison.names(), "there is only one model")
        return Part()
    metric = compared_metric(board.design, board.metrics, rules, options.comparison)
    baseline = find_baseline(options.comparison, list(board.held_outs))
    part = compare_models(board, metric, baseline, options.comparison, rules, None)
    if board.design.plan.is_unpaired:
        return part
    items = ItemResults(given, board, metric)
    counted = Contents(comparisons=items.counted(part.contents.comparisons))
    write = partial(write_changes, items.changes()) if options.output.changes else None
    return joined([part, Part(counted, write_changes=write)])


def _as_given(given: ExternalPredictions, scores: Part, design: Design) -> Part:
    """Each model's parameters, and where its scores were cut into labels."""
    models = {}
    warnings: list[Finding] = []
    for model in given.models:
        keys = scores.contents.models[model.name]
        threshold = model.threshold if keys.confusion else None
        models[model.name] = ModelPart(params=model.params, threshold=threshold)
        if model.threshold is not None:
            warnings += reversed_warnings(model.name, keys.metrics, design)
    return Part.of_models(models, warnings)


def _data_warnings(given: ExternalPredictions, board: Scoreboard) -> list[Finding]:
    if not given.dataset.target.exists:
        notes = group_notes(given.suspects.groups)
        doubts = training_item_doubts(board, given.suspects.training_rows)
        return [*few_units_warnings(board.design), *doubts, *notes]
    unknown = list(unknown_label_warnings(board))
    others = data_warnings(board.design, board.metrics, ())
    # In one test set, a class is missing only if the truth never has it.
    return [*unknown, *(one for one in others if not (unknown and one.code is Code.RARE_CLASS))]


def _scoreboard(
    given: ExternalPredictions, metrics: Sequence[Metric], options: Options
) -> Scoreboard:
    assert given.plan is not None
    seed, intervals = options.splits.seed, options.intervals
    design = Design(
        given.dataset, given.plan, intervals, seed, suspects=given.suspects, locate=given.locate
    )
    check_interval(intervals.interval, design.conditions, metrics)
    held_outs = {name: HeldOut(own, design) for name, own in given.tested.items()}
    return Scoreboard(design, metrics, held_outs)
