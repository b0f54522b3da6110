"""What the predictions show: the scores, the findings about them, and the rules' outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from resample_cli import limits
from resample_cli.checks.constant_guess import chance_of
from resample_cli.checks.long_tails import tail_findings
from resample_cli.checks.loose_rules import loose_bounds
from resample_cli.checks.scores import score_warnings
from resample_cli.checks.units import query_counts, series_counts
from resample_cli.errors import InputError
from resample_cli.gates.inconclusive import with_remedies
from resample_cli.gates.judge import judge
from resample_cli.gates.measure import Measurement, measure
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.diagnostics import diagnostics_of
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import Metric
from resample_cli.metrics.requests import Predictor
from resample_cli.options.groups import ComparisonOptions
from resample_cli.options.names import Name, find
from resample_cli.options.parsing import Options
from resample_cli.records import Appendix, Finding, Rule, digest
from resample_cli.report import Contents, ModelPart
from resample_cli.steps.part import Part


def judged(
    board: Scoreboard,
    models: Sequence[Predictor],
    rules: Sequence[Rule],
    options: Options,
    statistics: Mapping[str, Measurement] | None = None,
) -> Part:
    """Score every model, check the scores, and judge the rules by their numbers alone.

    `statistics` has the bootstrapped statistics that a rule may name.
    """
    level = board.design.level
    gates, can_refit = [], any(model.can_refit for model in models)
    for rule in rules:
        if statistics is not None and rule.left.model is None:
            measurement = statistics[rule.left.measure]
        else:
            measurement = measure(rule, board, options.comparison.test)
        gate = judge(rule, measurement, options.gates, level)
        gates.append(
            with_remedies(gate, rule, measurement, board, options.comparison.test, can_refit)
        )
    metrics = board.metrics
    contents = Contents(
        tested_rows=_tested_digest(board.design),
        queries=query_counts(board),
        series=series_counts(board),
        higher_is_better={one.name: one.higher_is_better for one in metrics if one.ideal is None},
        ideal={one.name: one.ideal for one in metrics if one.ideal is not None},
        aliases={one.name: one.alias for one in metrics if one.alias},
        unasked=_unasked(metrics),
        own_metrics={one.name: _given_to(one, board) for one in metrics if one.function},
        models={one.name: _scores_of(one, board) for one in models if one.name in board.held_outs},
        gates=gates,
    )
    appendix = Appendix(rules=rules)
    if options.output.wants_pictures and board.design.dataset.target.exists:
        appendix = _with_pictures(appendix, board)
    return Part(
        contents, findings_in(board, rules), appendix, loose_bounds=loose_bounds(board, rules)
    )


def _tested_digest(design: Design) -> str | None:
    """It stays the same when a model gets other features, or other training rows."""
    target = design.dataset.target
    if not target.exists:
        return None
    is_tested = design.plan.is_tested(len(design.dataset))
    # Each draw of the bootstrap may test any row.
    is_tested |= design.plan.kind == "bootstrap"
    return digest([target.values[is_tested], target.class_names])


def _with_pictures(appendix: Appendix, board: Scoreboard) -> Appendix:
    has_benefit = any(metric.is_net_benefit for metric in board.metrics)
    diagnostics = {
        model: diagnostics_of(held_out.predictions, board.design.level, has_benefit)
        for model, held_out in board.held_outs.items()
        # Those pictures pool the rows of all queries.
        if not all(metric.has_whole_units or metric.is_default for metric in board.metrics)
        or not any(metric.has_whole_units for metric in board.metrics)
    }
    names = _split_names(board.design)
    return replace(appendix, diagnostics=diagnostics, chance=chance_of(board), split_names=names)


def _split_names(design: Design) -> tuple[str, list[str]] | None:
    plan, dataset = design.plan, design.dataset
    column = dataset.folds if plan.is_from_column else dataset.group
    if column is None or not (plan.is_from_column or plan.kind == "leave-one-out"):
        return None
    names = column.names
    return column.name, [names[column.codes[split.test[0]]] for split in plan.splits]


def _unasked(metrics: Sequence[Metric]) -> list[str]:
    """The default metrics, where rules have asked for others."""
    names = [metric.name for metric in metrics if metric.is_default]
    return names if len(names) < len(metrics) else []


def _scores_of(model: Predictor, board: Scoreboard) -> ModelPart:
    # Scores that were never meant to be cut into labels have no confusion matrix.
    is_cut = model.gives_labels or any(metric.reads == "labels" for metric in board.metrics)
    return ModelPart(
        metrics=board.scores(model.name),
        confusion=board.confusion(model.name) if is_cut else None,
        slices=board.slices(model.name),
        gaps=board.gaps(model.name),
    )


def _given_to(metric: Metric, board: Scoreboard) -> str:
    """What the user's own function is given as the predictions."""
    has_classes = board.design.dataset.target.classes is not None
    return "values" if metric.reads == "labels" and not has_classes else metric.reads


def findings_in(board: Scoreboard, rules: Sequence[Rule]) -> list[Finding]:
    return [*score_warnings(board, rules), *tail_findings(board, rules)]


def find_baseline(options: ComparisonOptions, names: Sequence[str]) -> str | None:
    """The model that --baseline means. Refuses more models than can be compared in good time."""
    if len(names) > (limits.MODELS if options.baseline else limits.PAIRED_MODELS):
        raise InputError(
            f"There are {len(names):,} models. Every pair is tested for at most "
            f"{limits.PAIRED_MODELS:,}, and each against a baseline for at most {limits.MODELS:,}.",
            "Compare fewer." if len(names) > limits.MODELS else "Name one with --baseline.",
        )
    if options.baseline is None:
        return None
    return find(Name(options.baseline, "--baseline"), names, "There is no model {}.")
