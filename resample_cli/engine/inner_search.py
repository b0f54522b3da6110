"""The search inside one split's training rows."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from resample_cli.engine.cache.watch import Dependencies
from resample_cli.engine.fitting.shared_fits import SharedFits
from resample_cli.engine.fitting.stats import FitStats
from resample_cli.engine.job import Job, SplitResult, needs_of
from resample_cli.engine.model import Model
from resample_cli.engine.tuning.tuner import ScoreMatrix, Tuner
from resample_cli.errors import InputError
from resample_cli.records import Failure, Ints, Split


def search_inside(job: Job, train: Ints, positions: Sequence[int]) -> dict[int, SplitResult]:
    """Score every candidate of these models on the inner folds, and let the tuner choose.

    Only the scores are kept, never the predictions. The results have no outcomes yet.
    """
    if not positions:
        return {}
    assert job.tuner is not None and job.tuner.inner is not None
    folds: list[dict[int, SplitResult]] = []
    for split in job.tuner.inner(train):
        failed = {(p, i) for fold in folds for p in positions for i in fold[p].inner_failures}
        folds.append(score_fold(job, split, positions, failed))
    return {p: chosen_by(job.models[p], job.tuner, [fold[p] for fold in folds]) for p in positions}


def score_fold(
    job: Job, split: Split, positions: Sequence[int], failed: Collection[tuple[int, int]] = ()
) -> dict[int, SplitResult]:
    """Score these models' candidates on one inner fold, but for those that have `failed`."""
    assert job.tuner is not None
    metric = job.tuner.metric
    scores = {p: np.full(len(job.models[p].candidates), np.nan) for p in positions}
    failures: dict[int, dict[int, Failure]] = {position: {} for position in positions}
    # By identity, so that work which candidates share is counted once.
    stats: dict[int, dict[int, FitStats]] = {position: {} for position in positions}
    entries = [(p, i) for p in positions for i in range(len(scores[p])) if (p, i) not in failed]
    candidates = [job.models[position].candidates[index] for position, index in entries]
    fits = SharedFits(job, candidates, split.train(), [split.test], needs_of([metric]))
    for member, fit in fits.results():
        position, index = entries[member]
        if isinstance(fit, Failure):
            failures[position][index] = fit
        else:
            scores[position][index] = metric.score(fit.outcomes[0])
            stats[position].update((id(one), one) for one in fit.stats)
    return {
        p: SplitResult(inner_scores=scores[p], inner_failures=failures[p]).with_stats(
            stats[p].values(), tuning=True
        )
        for p in positions
    }


def chosen_by(model: Model, tuner: Tuner, folds: Sequence[SplitResult]) -> SplitResult:
    """Sum up a model's results on the inner folds, in their order, and make the choice."""
    failures: dict[int, Failure] = {}
    for fold in folds:
        failures |= {i: one for i, one in fold.inner_failures.items() if i not in failures}
    scores = np.column_stack([fold.inner_scores for fold in folds])
    scores[list(failures)] = np.nan
    # A fold on which no candidate has a score, as for AUC without a positive row, favours none.
    scores = scores[:, ~np.isnan(scores).all(axis=0)]
    matrix = ScoreMatrix.of_splits(scores, scores.shape[1], failures)
    result = SplitResult(
        fit_seconds=sum(fold.fit_seconds for fold in folds),
        preprocess_seconds=sum(fold.preprocess_seconds for fold in folds),
        warnings=sum((fold.warnings for fold in folds), Counter()),
        dependencies=Dependencies.joined([fold.dependencies for fold in folds]),
    )
    if matrix.failure is not None:
        return replace(result, failure=matrix.failure)
    if matrix.is_undefined:
        raise InputError(
            f"{model.name} cannot be tuned by {tuner.metric.name}, which is undefined on the inner "
            f"splits: {tuner.metric.undefined_when}.",
            "Put another metric first, or give fewer --inner-folds.",
        )
    return replace(
        result,
        choice=tuner.choose(model, matrix),
        best_inner_score=float(matrix.means[tuner.best(matrix)]),
        failed_candidates={index: failure.message for index, failure in failures.items()},
    )
