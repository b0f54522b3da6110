"""The search of `cv`: every candidate is scored on the same splits, and one is chosen."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resample_cli.engine.gather import ModelRun
from resample_cli.engine.tuning.tuner import ScoreMatrix, Tuner
from resample_cli.errors import InputError
from resample_cli.features.search.checks import (
    edge_warnings,
    failure_warnings,
    selection_bias_warning,
)
from resample_cli.features.search.inner import SearchResult, failed_candidates
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.estimands.held_out import Design, HeldOut
from resample_cli.inference.estimands.intervals import score_of
from resample_cli.inference.estimands.undefined import ranking_obstacle
from resample_cli.metrics import Metric
from resample_cli.records import Failure, Model, Plan, Predictions
from resample_cli.records.arrays import Floats
from resample_cli.report import CandidateResult, Score
from resample_cli.steps.fit import FitLog, Fits, Fitter, with_train_scores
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


def fit_and_search(fitter: Fitter) -> tuple[Fits, dict[str, SearchResult]]:
    """Fit the plain models, then search the others. A searched model's run is its winner's."""
    study, design = fitter.study, fitter.schedule.design
    # Announced now, so that the time left allows for the later batches.
    later = len(design.plan.splits) * sum(len(_batches(m, design)) for m in study.searched)
    fitter.progress.add(later)
    fits = fitter.fit([model for model in study.to_run if not model.searched])
    runs, log, searches = dict(fits.runs), fits.log, {}
    for model in study.searched:
        run, search, log = _search(fitter, model, log)
        log = log.with_failures_of([run], len(study.models))
        if search is not None:
            runs[model.name], searches[model.name] = run, search
    return Fits(runs, log), searches


def _batches(model: Model, design: Design) -> list[range]:
    plan, count = design.plan, len(model.candidates)
    line_bytes = 8 * (5 + len(design.dataset.outcome.class_names))
    per_candidate = len(plan.splits) * (plan.test_size * line_bytes + 2_000)
    size = max(1, int(BATCH_BYTES / per_candidate))
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def _search(
    fitter: Fitter, model: Model, log: FitLog
) -> tuple[ModelRun, SearchResult | None, FitLog]:
    """Return the chosen candidate's run. Of the others, only the scores are kept."""
    design, plans, tuner = fitter.schedule.design, fitter.schedule.plans, fitter.schedule.tuner
    assert tuner is not None
    scores: dict[int, dict[str, Score]] = {}
    failures: dict[int, Failure] = {}
    standings: dict[int, Standing] = {}
    runs: dict[int, ModelRun] = {}
    kept: dict[int, Predictions] = {}
    # The correction needs every candidate's predictions, and none of their training scores.
    corrects = fitter.study.options.tuning.method == "bbc"
    trains = not corrects or fitter.study.options.output.train_score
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
            if corrects:
                kept[index] = held_out.predictions
    matrix = score_matrix(model, design.plan, standings, failures)
    if matrix.failure is not None:
        return ModelRun(model, failure=matrix.failure), None, log
    if matrix.is_undefined:
        raise undefined_for_tuning(model, design, tuner.metric)
    chosen = tuner.choose(model, matrix)
    if chosen not in runs:
        (runs[chosen],) = fitter.attempt([model.fixed(chosen)], plans, train_scores=trains)
        log = log.with_warnings_of([runs[chosen]])
    if runs[chosen].failure is not None:
        return runs[chosen], None, log
    return runs[chosen], replace(_describe(model, tuner, matrix, scores), predictions=kept), log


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
) -> SearchResult:
    best, one_se = tuner.best(matrix), tuner.one_se(model, matrix)
    errors = {index: failure.message for index, failure in matrix.failures.items()}
    failed = failed_candidates(model, errors)
    return SearchResult(
        selected=model.params(tuner.choose(model, matrix)),
        failed_candidates=failed,
        warnings=[
            *edge_warnings(model, best),
            *failure_warnings(model, failed),
            selection_bias_warning(model),
        ],
        candidates=[CandidateResult(params=model.params(i), metrics=scores[i]) for i in scores],
        best=model.params(best),
        one_se=None if one_se is None else model.params(one_se),
        standard_error=float(matrix.standard_errors[best]),
    )


def undefined_for_tuning(model: Model, design: Design, metric: Metric) -> InputError:
    reason = ranking_obstacle(design, metric) or metric.undefined_when
    return InputError(
        f"{quoted(model.name)} cannot be tuned by {metric.name}: {reason}.",
        "Mend that, or put another metric first with --metric.",
    )
