"""--method bbc: one search on the outer folds, and its winner's score corrected for the choice."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from resample_cli import limits
from resample_cli.engine.model import Model
from resample_cli.engine.tuning.tuner import ScoreMatrix, Tuner
from resample_cli.features.search.outer import OuterSearch, Standing, fit_and_search, score_matrix
from resample_cli.inference.estimands.bbc import Draws, Winners
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Ints, Predictions, Term
from resample_cli.report import ModelPart, Optimism
from resample_cli.steps.fit import FittedStudy, Fitter, scoreboard_of
from resample_cli.steps.part import Part
from resample_cli.steps.schedule import Schedule, numbers_per_prediction
from resample_cli.steps.study import Study


def check_correction(study: Study) -> None:
    options = study.options
    if not study.searched:
        options.refuse(("method",), "no model has a search")
    if study.dataset.time is not None:
        reason = "it draws rows as if they had no order, so it would choose by the future"
        options.tuning.refuse(("method",), reason, "Leave it out: the inner folds keep the order.")
    options.refuse(("inner_folds", "validation_size"), "--method bbc makes no inner splits")
    options.diagnosis.refuse(
        ("permutations",), "it would test the uncorrected score", "Give it to `resample cv`."
    )
    if options.intervals.interval != "default":
        options.refuse(("interval",), "--method bbc takes its interval from its own draws")


def with_tip_on_correction(study: Study, schedule: Schedule) -> Schedule:
    """Suggest --method bbc for a search inside the splits, where the run would accept it."""
    options, design = study.options, schedule.design
    is_default = not options.given("method") and schedule.tunes_inside
    in_the_way = options.given("inner_folds", "validation_size", "permutations", "interval")
    if not is_default or in_the_way or study.dataset.time is not None:
        return schedule
    splits = design.folds * (options.splits.repeat_count or 1)
    fits = splits * sum(len(model.candidates) for model in study.to_fit)
    if fits * design.plan.test_size * numbers_per_prediction(study) > limits.PREDICTIONS:
        return schedule
    tip = f"--method bbc makes {fits:,} fits in place of {schedule.fit_count:,}"
    return replace(schedule, speed_advice=f"To shorten this run: {tip}.")


def fit_correcting_the_choice(fitter: Fitter) -> FittedStudy:
    fits, searches = fit_and_search(fitter, will_correct=True)
    assert fitter.schedule.tuner is not None
    plain = scoreboard_of(fitter, fits)
    board = _corrected_board(plain, fitter.study.to_run, searches, fitter.schedule.tuner)
    optimism = {name: ModelPart(optimism=_optimism_of(name, board)) for name in searches}
    parts = [*(search.part for search in searches.values()), Part.of_models(optimism)]
    return FittedStudy(fitter, fits, board, parts)


def _corrected_board(
    board: Scoreboard, models: Sequence[Model], searches: Mapping[str, OuterSearch], tuner: Tuner
) -> Scoreboard:
    """Give each model the choices of the same draws, so that two models can be paired."""
    design, held_outs = board.design, {}
    lines = sum(len(split.test) for split in design.plan.splits)
    most = max(len(model.candidates) for model in models)
    draws = Draws.of(design.dataset, lines * most, design.seed)
    for model in models:
        if model.name not in board.held_outs:
            continue
        held_out, winners = board.held_outs[model.name], np.zeros(len(draws.counts), dtype=np.intp)
        candidates: Mapping[int, Predictions] = {0: held_out.predictions}
        if model.searched:
            candidates = searches[model.name].predictions
            evaluations = {
                i: Evaluation(tuner.metric, HeldOut(p, design)) for i, p in candidates.items()
            }
            winners = _winners(model, evaluations, draws, tuner)
        chosen = {index: candidates[index] for index in np.unique(winners).tolist()}
        held_outs[model.name] = replace(held_out, choices=Winners(draws, winners, chosen))
    return Scoreboard(design, board.metrics, held_outs, board.constants)


def _winners(
    model: Model, evaluations: Mapping[int, Evaluation], draws: Draws, tuner: Tuner
) -> Ints:
    """What the tuner's own rule chooses on each draw's rows."""
    plan = next(iter(evaluations.values())).held_out.design.plan
    overall = score_matrix(model, plan, {i: Standing.of(one) for i, one in evaluations.items()}, {})
    means = np.full((len(draws.counts), len(model.candidates)), np.nan)
    # As for the candidate that is shipped, even a pooled metric goes by its mean over the splits.
    each_split = np.arange(len(plan.splits) + 1)
    for index, one in evaluations.items():
        if not np.isnan(overall.means[index]):
            metric, parts = one.metric, one.parts if plan.has_single_rows else each_split
            found = draws.scores(metric, one.held_out.predictions, parts, True, slice(None))
            means[:, index] = found if metric.link is None else metric.link.forward(found)
    matrices = (ScoreMatrix(line, overall.standard_errors, {}) for line in means)
    return np.array([tuner.choose(model, overall if m.is_undefined else m) for m in matrices])


def _optimism_of(model: str, board: Scoreboard) -> Optimism:
    metric = board.metrics[0]
    evaluation = board.evaluation(Term(metric.name, model))
    plain = Evaluation(metric, replace(evaluation.held_out, choices=None)).shown.estimate
    corrected = evaluation.shown.estimate
    return Optimism(
        metric=metric.name, inner=plain, outer=corrected, optimism=metric.sign * (plain - corrected)
    )
