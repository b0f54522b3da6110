"""Searches inside each training part, and what they chose."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from resample_cli.engine.gather import ModelRun
from resample_cli.engine.probes.probe import Probe
from resample_cli.features.search.checks import edge_warnings, failed_candidates, failure_warnings
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.records import Term
from resample_cli.report import ModelPart, Optimism
from resample_cli.steps.fit import Fits, FittedStudy, Fitter, scoreboard_of
from resample_cli.steps.part import Part
from resample_cli.steps.schedule import MAIN


def fit_tuning_inside(fitter: Fitter, probes: Sequence[Probe] = ()) -> FittedStudy:
    """Fit every model on every split. One with a search is tuned within each training part."""
    fits = fitter.fit(probes=probes)
    to_ship = {n: run.chosen_on_all.choice for n, run in fits.runs.items() if run.chosen_on_all}
    return FittedStudy(fitter, fits, scoreboard_of(fitter, fits), searches_of(fits, to_ship))


def searches_of(fits: Fits, to_ship: Mapping[str, int]) -> list[Part]:
    """What each search chose. `to_ship` has the candidates that were chosen on all rows."""
    return [_describe(run, to_ship.get(n)) for n, run in fits.runs.items() if run.model.searched]


def _describe(run: ModelRun, to_ship: int | None) -> Part:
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
    keys = ModelPart(
        selected=None if selected is None else model.params(selected),
        failed_candidates=failed,
        selections=[model.params(choice) for choice in choices],
        stability=stability,
    )
    return Part.of_models({model.name: keys}, warnings)


def optimism(fitted: FittedStudy) -> Part:
    board, models = fitted.board, {}
    for name, run in fitted.fits.runs.items():
        if run.model.searched:
            inner_scores = [split.best_inner_score for split in run.plans[MAIN].results]
            outer = board.evaluation(Term(board.metrics[0].name, name))
            models[name] = ModelPart(optimism=_optimism_of(outer, inner_scores))
    return Part.of_models(models)


def _optimism_of(evaluation: Evaluation, best_inner_scores: Sequence[float]) -> Optimism:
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
