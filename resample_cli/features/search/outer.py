"""The search of `cv`: every candidate is scored on the same splits, and one is chosen."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resample_cli.engine.gather import ModelRun
from resample_cli.engine.model import Model
from resample_cli.engine.tuning.tuner import ScoreMatrix, Tuner
from resample_cli.errors import InputError
from resample_cli.features.search.checks import (
    edge_warnings,
    failed_candidates,
    failure_warnings,
    selection_bias_warning,
)
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.estimands.undefined import ranking_obstacle
from resample_cli.inference.methods import score_of
from resample_cli.metrics import Metric
from resample_cli.records import Failure, Plan, Predictions
from resample_cli.records.arrays import Floats
from resample_cli.report import CandidateResult, ModelPart, Score
from resample_cli.steps.fit import Fits, FittedStudy, Fitter, scoreboard_of, with_train_scores
from resample_cli.steps.fit_log import FitLog
from resample_cli.steps.part import Part
from resample_cli.steps.schedule import MAIN
from resample_cli.text.phrases import quoted

# Candidates run in batches whose predictions take at most this much memory.
BATCH_BYTES = 64 * 2**20


class Standing(NamedTuple):
    """What the choice among candidates needs of one candidate's first metric."""

    estimate: float
    scores: Floats
    # Under leave-one-out: the standard error of the pooled score.
    pooled_error: float

    @classmethod
    def of(cls, evaluation: Evaluation) -> "Standing":
        is_pooled = evaluation.held_out.design.plan.has_single_rows
        error = math.sqrt(evaluation.shown.row_variance(None)) if is_pooled else math.nan
        return cls(evaluation.shown.estimate, evaluation.scores, error)


class OuterSearch(NamedTuple):
    """The chosen candidate's run, and what the report says of the search."""

    run: ModelRun
    part: Part = Part()
    # For --method bbc: the predictions of each candidate that could be fitted.
    predictions: Mapping[int, Predictions] = {}


def fit_tuning_outside(fitter: Fitter) -> FittedStudy:
    fits, searches = fit_and_search(fitter, will_correct=False)
    parts = [search.part for search in searches.values()]
    return FittedStudy(fitter, fits, scoreboard_of(fitter, fits), parts)


def fit_and_search(fitter: Fitter, will_correct: bool) -> tuple[Fits, dict[str, OuterSearch]]:
    """Fit the plain models, then search the others. A searched model's run is its winner's."""
    study, design = fitter.study, fitter.schedule.design
    # Announced now, so that the time left allows for the later batches.
    later = len(design.plan.splits) * sum(len(_batches(m, design)) for m in study.searched)
    fitter.progress.add(later)
    fits = fitter.fit([model for model in study.to_run if not model.searched])
    runs, log, searches = dict(fits.runs), fits.log, {}
    for model in study.searched:
        search, log = _search(fitter, model, log, will_correct)
        log = log.with_failures_of([search.run], len(study.models))
        if search.run.failure is None:
            runs[model.name] = search.run
            searches[model.name] = search
    return Fits(runs, log), searches


def _batches(model: Model, design: Design) -> list[range]:
    plan, count = design.plan, len(model.candidates)
    line_bytes = 8 * (5 + len(design.dataset.target.class_names))
    per_candidate = len(plan.splits) * (plan.test_size * line_bytes + 2_000)
    size = max(1, int(BATCH_BYTES / per_candidate))
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def _search(
    fitter: Fitter, model: Model, log: FitLog, will_correct: bool
) -> tuple[OuterSearch, FitLog]:
    design, plans, tuner = fitter.schedule.design, fitter.schedule.plans, fitter.schedule.tuner
    assert tuner is not None
    scores: dict[int, dict[str, Score]] = {}
    failures: dict[int, Failure] = {}
    standings: dict[int, Standing] = {}
    runs: dict[int, ModelRun] = {}
    kept: dict[int, Predictions] = {}
    # The correction needs every candidate's predictions, and none of their training scores.
    trains = not will_correct or fitter.study.options.output.train_score
    for batch in _batches(model, design):
        fitter.progress.add(-len(design.plan.splits))
        found = fitter.attempt([model.fixed(index) for index in batch], plans, train_scores=trains)
        runs, log = dict(zip(batch, found, strict=True)), log.with_warnings_of(found)
        for index, run in runs.items():
            if run.failure is not None:
                failures[index] = run.failure
                continue
            held_out = HeldOut(run.plans[MAIN].predictions, design)
            evaluation = [Evaluation(metric, held_out) for metric in fitter.study.metrics]
            tested = {entry.metric.name: score_of(entry) for entry in evaluation}
            scores[index] = with_train_scores(tested, run.plans[MAIN])
            standings[index] = Standing.of(evaluation[0])
            if will_correct:
                kept[index] = held_out.predictions
    matrix = score_matrix(model, design.plan, standings, failures)
    if matrix.failure is not None:
        return OuterSearch(ModelRun(model, failure=matrix.failure)), log
    if matrix.is_undefined:
        raise undefined_for_tuning(model, design, tuner.metric)
    chosen = tuner.choose(model, matrix)
    if chosen not in runs:
        (runs[chosen],) = fitter.attempt([model.fixed(chosen)], plans, train_scores=trains)
        log = log.with_warnings_of([runs[chosen]])
    part = _describe(model, tuner, matrix, scores)
    if not will_correct:
        part = replace(part, findings=[*part.findings, selection_bias_warning(model)])
    return OuterSearch(runs[chosen], part, kept), log


def score_matrix(
    model: Model, plan: Plan, standings: Mapping[int, Standing], failures: Mapping[int, Failure]
) -> ScoreMatrix:
    """Candidates go by their mean over the splits or, under leave-one-out, their pooled score."""
    count = len(model.candidates)
    if plan.has_single_rows:
        means, errors = np.full((2, count), np.nan)
        for index, standing in standings.items():
            means[index], errors[index] = standing.estimate, standing.pooled_error
        return ScoreMatrix(means, errors, failures)
    table = np.full((count, len(plan.splits)), np.nan)
    for index, standing in standings.items():
        table[index] = np.where(np.isfinite(standing.scores), standing.scores, np.nan)
    return ScoreMatrix.of_splits(table, len(plan.splits) // plan.repeat_count, failures)


def _describe(
    model: Model, tuner: Tuner, matrix: ScoreMatrix, scores: Mapping[int, dict[str, Score]]
) -> Part:
    best, one_se = tuner.best(matrix), tuner.one_se(model, matrix)
    errors = {index: failure.message for index, failure in matrix.failures.items()}
    failed = failed_candidates(model, errors)
    keys = ModelPart(
        selected=model.params(tuner.choose(model, matrix)),
        failed_candidates=failed,
        candidates=[CandidateResult(params=model.params(i), metrics=scores[i]) for i in scores],
        best=model.params(best),
        one_se=None if one_se is None else model.params(one_se),
        standard_error=float(matrix.standard_errors[best]),
    )
    warnings = [*edge_warnings(model, best), *failure_warnings(model, failed)]
    return Part.of_models({model.name: keys}, warnings)


def undefined_for_tuning(model: Model, design: Design, metric: Metric) -> InputError:
    reason = ranking_obstacle(design, metric) or metric.undefined_when
    return InputError(
        f"{quoted(model.name)} cannot be tuned by {metric.name}: {reason}.",
        "Mend that, or put another metric first with --metric.",
    )
