"""The steps of `explain`: what each fit is asked, and what is made of its answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from resample_cli.engine.gather import ModelRun
from resample_cli.engine.job import needs_of
from resample_cli.engine.model import Model
from resample_cli.engine.probes.shuffling import Shuffling, shuffled_outcomes
from resample_cli.features.explain.importance import importance_of, no_importance
from resample_cli.features.explain.weak_slices import loss_for, weak_slices_of
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.records import Feature, SliceColumn, Term, tested_lines
from resample_cli.report import Explained, Importance, ModelPart
from resample_cli.steps.fit import FittedStudy, Fitter
from resample_cli.steps.part import Part
from resample_cli.steps.schedule import MAIN, Schedule
from resample_cli.steps.study import Study

# One test set of up to this many rows is shuffled several times. With more rows, or with several
# splits, the luck of a shuffle matters little.
SHUFFLES, SHUFFLED_OFTEN = 5, 10_000
# With --importance drop, this many refitted models' predictions are in memory at a time.
REFIT_LINES = 5_000_000


def features_of(model: Model) -> Sequence[Feature]:
    """The columns that have an importance. A constant baseline relies on none."""
    return () if model.is_constant else model.candidates[0].features


def shuffling_for(study: Study, schedule: Schedule) -> Shuffling:
    plan = schedule.plans[MAIN]
    pool = np.unique(tested_lines(plan.splits)[0])
    is_small = plan.kind == "test-set" and len(pool) <= SHUFFLED_OFTEN
    needs, group = needs_of(study.metrics[:1]), study.dataset.group
    groups = None if group is None else group.codes
    return Shuffling(pool, SHUFFLES if is_small else 1, needs, study.seed, groups)


def by_shuffling(run: ModelRun, own: Evaluation, shuffling: Shuffling) -> Iterator[Importance]:
    """Each feature's importance, from what the probe brought back."""
    held_out, count = own.held_out, len(features_of(run.model))
    plan, probed = held_out.design.plan, [result.probed for result in run.plans[MAIN].results]
    donors = shuffling.donors(plan.splits[0].test) if plan.kind == "test-set" else []
    for position in range(count):
        shuffles = []
        for line in range(position, shuffling.shuffles * count, count):
            outcomes = shuffled_outcomes(probed, held_out.predictions.outcomes, line)
            if isinstance(outcomes, str):
                yield no_importance(f"with it shuffled, the model could not predict: {outcomes}")
                break
            predictions = replace(held_out.predictions, outcomes=outcomes)
            shuffles.append(Evaluation(own.metric, HeldOut(predictions, held_out.design)))
        else:
            yield importance_of(own, shuffles, donors)


def by_refitting(fitter: Fitter, model: Model, own: Evaluation) -> Iterator[Importance]:
    """Each feature's importance, from the model fitted and tuned again without it."""
    features, design = features_of(model), own.held_out.design
    step = max(1, REFIT_LINES // len(own.held_out.predictions.rows))
    for start in range(0, len(features), step):
        lesser = [
            replace(model, candidates=tuple(one.without(feature) for one in model.candidates))
            for feature in features[start : start + step]
        ]
        for run in fitter.attempt(lesser, {MAIN: design.plan}):
            if run.failure is not None:
                reason = run.failure.message
                yield no_importance(f"without it, the model could not be fitted: {reason}")
            else:
                held_out = HeldOut(run.plans[MAIN].predictions, design)
                yield importance_of(own, [Evaluation(own.metric, held_out)])


def explanations_of(
    fitted: FittedStudy, shuffling: Shuffling | None, columns: Sequence[SliceColumn]
) -> Part:
    """Explain each model but the constant baselines. Without `shuffling`, columns are dropped."""
    fitter, runs, board = fitted.fitter, fitted.fits.runs, fitted.board
    options, metric, explanations = fitter.study.options.explain, board.metrics[0], {}
    for name, run in runs.items():
        if run.model.is_constant and len(runs) > 1:
            continue
        own = board.evaluation(Term(metric.name, name))
        if shuffling is None:
            found = by_refitting(fitter, run.model, own)
        else:
            found = by_shuffling(run, own, shuffling)
        importances = zip((feature.name for feature in features_of(run.model)), found, strict=True)
        slices, judged = weak_slices_of(own.held_out, board.metrics, columns, options.slices)
        explanations[name] = ModelPart(
            explained=Explained(
                metric=metric.name,
                importance=options.importance,
                loss=loss_for(own.held_out, metric).name,
                slices_wanted=options.slices,
                slices_judged=judged,
            ),
            importance=dict(sorted(importances, key=lambda entry: _rank(entry[1]))),
            weak_slices=slices,
            selected_features=_selected_features(run),
        )
    return Part.of_models(explanations)


def _rank(importance: Importance) -> float:
    return np.inf if importance.estimate is None else -importance.estimate


def _selected_features(run: ModelRun) -> dict[str, float]:
    """The share of splits that kept each column, the highest first, if all of them can say."""
    probed = [result.probed for result in run.plans[MAIN].results]
    if not all("kept" in arrays for arrays in probed):
        return {}
    shares = np.mean([arrays["kept"] for arrays in probed], axis=0).tolist()
    names = (feature.name for feature in run.model.candidates[0].features)
    return dict(sorted(zip(names, shares, strict=True), key=lambda entry: -entry[1]))
