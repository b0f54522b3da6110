"""What the models' searches chose, as the report tells it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from resample_cli.engine.gather import ModelRun
from resample_cli.features.search.checks import edge_warnings, failure_warnings
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.records import Finding, Model, Predictions
from resample_cli.report import CandidateResult, FailedCandidate, Optimism, Params
from resample_cli.steps.fit import Fits
from resample_cli.steps.schedule import MAIN


@dataclass(frozen=True)
class SearchResult:
    """The keys of a model's result that come from its search. The Report describes each."""

    selected: Params | None = None
    failed_candidates: list[FailedCandidate] = field(default_factory=list)
    warnings: Sequence[Finding] = ()
    # From a search inside each split.
    selections: list[Params] = field(default_factory=list)
    stability: float | None = None
    optimism: Optimism | None = None
    # From a search on the outer splits.
    candidates: list[CandidateResult] = field(default_factory=list)
    best: Params | None = None
    one_se: Params | None = None
    standard_error: float | None = None
    # For --method bbc, and no part of the report: those of each candidate that could be fitted.
    predictions: Mapping[int, Predictions] = field(default_factory=dict)


def describe_searches(
    fits: Fits, chosen_on_all: Mapping[str, int] | None = None
) -> dict[str, SearchResult]:
    """Tell what each search inside the splits chose. `chosen_on_all` has the settings to ship."""
    return {
        name: _describe(run, (chosen_on_all or {}).get(name))
        for name, run in fits.runs.items()
        if run.model.searched
    }


def _describe(run: ModelRun, to_ship: int | None) -> SearchResult:
    model = run.model
    choices = [split.choice for split in run.plans[MAIN].results]
    errors: dict[int, str] = {}
    for split in run.results:
        errors = {**split.failed_candidates, **errors}
    failed = failed_candidates(model, errors)
    warnings, stability, selected = failure_warnings(model, failed), None, to_ship
    if len(choices) == 1:
        selected = choices[0]
        warnings = [*edge_warnings(model, selected), *warnings]
    else:
        stability = max(Counter(choices).values()) / len(choices)
        if selected is not None:
            warnings = [*warnings, *edge_warnings(model, selected)]
    return SearchResult(
        selected=None if selected is None else model.params(selected),
        failed_candidates=failed,
        warnings=warnings,
        selections=[model.params(choice) for choice in choices],
        stability=stability,
    )


def failed_candidates(model: Model, errors: Mapping[int, str]) -> list[FailedCandidate]:
    return [FailedCandidate(params=model.params(i), error=errors[i]) for i in sorted(errors)]


def optimism_of(evaluation: Evaluation, best_inner_scores: Sequence[float]) -> Optimism:
    """Compare the winning inner scores with the outer score.

    Like the inner score, the outer one is here a plain mean over folds, where it has one.
    """
    metric, inner = evaluation.metric, float(np.mean(best_inner_scores))
    is_complete = (
        np.isfinite(evaluation.scores).all() and not evaluation.held_out.design.plan.has_single_rows
    )
    outer = float(evaluation.scores.mean()) if is_complete else evaluation.shown.estimate
    return Optimism(
        metric=metric.name, inner=inner, outer=outer, optimism=metric.sign * (inner - outer)
    )
