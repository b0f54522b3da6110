"""For metrics of queries and of series: what would cut a unit, and which units were left out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from resample_cli.checks.rules import MISSING_TARGETS
from resample_cli.errors import InputError
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import Metric
from resample_cli.metrics.queries import grades_of
from resample_cli.metrics.scorers import LossScorer
from resample_cli.records import Dataset, Finding, Rule, Term
from resample_cli.report import Code, QueryCounts, SeriesCounts
from resample_cli.text.phrases import listing, quoted

# From this share of gaps among the tested rows, each series has a calendar of its own.
ALL_GAPS = 0.8


def with_queries_kept(findings: Iterable[Finding], metrics: Sequence[Metric]) -> Iterator[Finding]:
    """For a ranking metric, the group is the query. Another one would change what is measured."""
    has_queries = any(metric.has_whole_units for metric in metrics)
    for one in findings:
        if has_queries and one.code is Code.POSSIBLE_GROUP and one.advice:
            remedy = "Keep each of its values on one side of a split, with --splits."
            yield replace(one, advice=(), remedy=remedy)
        else:
            yield one


def check_whole_units(design: Design, metrics: Sequence[Metric]) -> None:
    """Refuse a column or a split that would cut a query in two."""
    dataset, group = design.dataset, design.dataset.group
    metric = next((metric for metric in metrics if metric.has_whole_units), None)
    if metric is None or group is None:
        return

    def refuse(query: int, how: str, remedy: str) -> None:
        problem = f"{metric.name} needs whole queries, but {quoted(group.names[query])} {how}."
        raise InputError(problem, remedy, dataset.source)

    for column in filter(None, [dataset.time, *dataset.subgroups.values()]):
        of_query = np.zeros(len(group.levels), np.intp)
        of_query[group.codes] = column.codes
        if (differs := of_query[group.codes] != column.codes).any():
            how = f"has several values of {quoted(column.name)}"
            refuse(group.codes[differs.argmax()], how, "Use a column with one value for a query.")
    sizes = np.bincount(group.codes)
    for split in design.plan.splits:
        tested = np.bincount(group.codes[split.test], minlength=len(sizes))
        if (is_cut := (tested > 0) & (tested < sizes)).any():
            remedy = "Put all the rows of a query on one side of each split."
            refuse(int(is_cut.argmax()), "is only partly tested", remedy)


def _of_first_model(board: Scoreboard, are_whole: bool) -> Iterator[Evaluation]:
    for model in list(board.held_outs)[:1]:
        for metric in board.metrics:
            if metric.unit is not None and metric.unit.is_whole == are_whole:
                yield board.evaluation(Term(metric.name, model))


def query_counts(board: Scoreboard) -> QueryCounts | None:
    dataset = board.design.dataset
    for evaluation in _of_first_model(board, are_whole=True):
        rows = evaluation.held_out.distinct_rows
        is_relevant = grades_of(dataset.target, dataset.target.values[rows]) > 0
        count, useful = (len(np.unique(dataset.series[own])) for own in (rows, rows[is_relevant]))
        return QueryCounts(
            scored=count,
            nothing_relevant=count - useful,
            unanswered=dict.fromkeys(board.held_outs, 0),
            unjudged=dict.fromkeys(board.held_outs, dataset.groups_without_target),
        )
    return None


def _series_counts(evaluation: Evaluation) -> SeriesCounts:
    predictions = evaluation.held_out.predictions
    scorer = evaluation.metric.base(predictions.outcomes)
    assert isinstance(scorer, LossScorer)
    series = evaluation.design.dataset.series[predictions.rows]
    return SeriesCounts(
        tested=len(np.unique(series)), without_scale=len(np.unique(series[scorer.bases == 0]))
    )


def series_counts(board: Scoreboard) -> SeriesCounts | None:
    counts = map(_series_counts, _of_first_model(board, are_whole=False))
    return max(counts, key=lambda one: one.without_scale, default=None)


def one_cutoff_doubts(design: Design, rules: Sequence[Rule]) -> Iterator[Finding]:
    """The errors of one forecast all start from its cutoff, so its steps are no replications."""
    is_one_forecast = design.dataset.history is not None and len(design.plan.splits) == 1
    compared = [rule for rule in rules if rule.is_of_two_models]
    if is_one_forecast and design.is_of_next_stretch and compared:
        yield Finding(
            Code.FEW_PERIODS,
            "Forecasts from one cutoff do not show which model will be better from the next.",
            remedy="Give several cutoffs with --fold-column or, to judge only these forecasts, add "
            "--interval batch-means.",
            rules=compared,
        )


def _absent_series(evaluation: Evaluation) -> list[str]:
    dataset = evaluation.design.dataset
    if dataset.history is None or dataset.group is None:
        return []
    absent = np.setdiff1d(dataset.series[evaluation.held_out.distinct_rows], dataset.history.series)
    return [dataset.group.names[code] for code in absent]


def _gaps_in_history(dataset: Dataset) -> float:
    """The share of the values before the first tested time that follow a gap in their series."""
    if (history := dataset.history) is None:
        return 0.0
    follows, is_gap = np.diff(history.series) == 0, np.diff(history.periods) > 1
    is_earlier = history.periods[1:] < history.period_of.min()
    earlier, later = (is_gap[follows & own] for own in (is_earlier, ~is_earlier))
    if not len(earlier):
        return 0.0
    return float(earlier.mean()) if not len(later) or later.mean() < ALL_GAPS else 0.0


def unscaled_doubts(board: Scoreboard) -> Iterator[Finding]:
    for evaluation in _of_first_model(board, are_whole=False):
        counts, name = _series_counts(evaluation), evaluation.metric.name
        if absent := _absent_series(evaluation):
            yield Finding(
                Code.MISSING_TARGETS,
                f"{name} leaves out {listing(map(quoted, absent), 3)}, which --train-data lacks.",
                remedy="Add their earlier values, or gate them by another metric.",
                metrics=[name],
            )
            continue
        if (gaps := _gaps_in_history(board.design.dataset)) > MISSING_TARGETS:
            yield Finding(
                Code.MISSING_TARGETS,
                f"In --train-data, {gaps:.0%} of the values follow a gap, so the changes that "
                f"scale {name} span more than a season.",
                remedy="Give every series a value at every time.",
                metrics=[name],
            )
            continue
        scorers = evaluation.base.scorers.values()
        bases = [one.bases for one in scorers if isinstance(one, LossScorer)]
        if bases and (share := float(np.mean(bases[0] == 0))) > MISSING_TARGETS:
            yield Finding(
                Code.MISSING_TARGETS,
                f"{name} leaves out {share:.0%} of the tested rows, in {counts.without_scale:,} of "
                f"{counts.tested:,} series, whose earlier values are too few, or flat.",
                remedy="Give each series over a season of earlier values.",
                metrics=[name],
            )
        else:
            yield from _unscaled_error_doubts(board, evaluation.metric)


def _unscaled_error_doubts(board: Scoreboard, metric: Metric) -> Iterator[Finding]:
    """A few series without a scale may hold most of a model's errors."""
    for name, held_out in board.held_outs.items():
        outcomes = held_out.predictions.outcomes
        scorer = metric.base(outcomes)
        assert isinstance(scorer, LossScorer)
        lost, total = outcomes.errors[scorer.bases == 0].sum(), outcomes.errors.sum()
        if lost > total / 2:
            yield Finding(
                Code.MISSING_TARGETS,
                f"{metric.name} leaves out the series whose earlier values are too few, or flat, "
                f"and those have {lost / total:.0%} of the errors of {quoted(name)}.",
                remedy="Gate those series by another metric.",
                models=[name],
                metrics=[metric.name],
            )
