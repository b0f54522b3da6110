"""`curve`: fit each model on ever more of the training rows, and see whether it still gains."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from resample_cli.engine.gather import PlanRun
from resample_cli.errors import InputError
from resample_cli.features.curve import gain_of, gain_sentence, training_score
from resample_cli.features.search.inner import searches_of
from resample_cli.features.search.tuners import inner_tuner
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.methods import score_of
from resample_cli.metrics import Metric
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.options.values import AUTO, CONSERVATIVE_Z
from resample_cli.records import Plan, Progress
from resample_cli.report import Contents, CurvePoint, ModelPart
from resample_cli.splits.curve import DEFAULT_SIZES, Thinning, largest_first
from resample_cli.splits.schemes import Folds
from resample_cli.steps.fit import Fits, FittedStudy, Fitter, engine, scoreboard_of
from resample_cli.steps.fit_log import FitLog
from resample_cli.steps.part import Part
from resample_cli.steps.report import dry_run, report
from resample_cli.steps.request import read_request
from resample_cli.steps.schedule import (
    MAIN,
    Schedule,
    check_size,
    checked,
    design_of,
    halving_error,
)
from resample_cli.steps.study import Study, read_study
from resample_cli.text.phrases import counted, quoted

# A default size below this is left out. Fewer rows than that teach a model next to nothing.
LEAST_ROWS = 10


def run(inputs: Inputs, options: Options, progress: Progress) -> Part:
    study = read_study(read_request(inputs, options))
    schedule = _schedule(study)
    if options.run.dry_run:
        return dry_run(study, schedule)
    with engine(study, schedule, progress, compares=True) as fitter:
        too_small, log = _sizes_too_small(fitter)
        plans = {name: plan for name, plan in schedule.plans.items() if name not in too_small}
        fits = fitter.fit(plans=plans, log=log, train_scores=True)
    fitted = FittedStudy(fitter, fits, scoreboard_of(fitter, fits), searches_of(fits, {}))
    return report(fitted, [_curves(study, schedule, fits, too_small)])


def _schedule(study: Study) -> Schedule:
    """One plan per size, all with the test rows of `cv`. The largest is the main one."""
    study.metrics[0].require_direction("say whether more data help")
    if study.options.splits.repeats == AUTO:
        study.options.refuse(("repeats",), "a curve has no one interval to stop by")
    tuner, scheme = inner_tuner(study), Folds()
    check_size(study, scheme, plans=len(study.options.splits.sizes or DEFAULT_SIZES))
    uncut = scheme.plan(study.planner, study.planner.all_rows)
    if study.options.intervals.interval == CONSERVATIVE_Z and study.dataset.time is None:
        raise halving_error("a curve would need halves of every size")
    largest, *smaller = _sized_plans(study, uncut, tunes=tuner is not None)
    if not smaller:
        raise InputError(
            "A curve needs two or more training sizes, and there is one.",
            f"Give several as --sizes, up to about {round(uncut.train_size):,} rows.",
        )
    if largest.train_size < uncut.train_size:
        _refuse_what_needs_all_rows(study)
    plans = {MAIN: largest} | {f"size {number}": plan for number, plan in enumerate(smaller)}
    return checked(study, Schedule(design_of(study, uncut), plans, tuner))


def _sized_plans(study: Study, uncut: Plan, tunes: bool) -> list[Plan]:
    """The plan at each size, from the largest down. A default size that cannot be used is left
    out, but one that --sizes names is an error."""
    planner, sizes = study.planner, study.options.splits.sizes
    thinning = Thinning(study.dataset, uncut, planner.stratify, study.seed)

    def usable(size: float | int) -> Plan:
        sized = planner.checked(thinning.at(size))
        if tunes:
            for split in sized.splits:
                planner.inner(split.train())
        return sized

    if sizes is not None:
        return largest_first([usable(size) for size in sizes])
    plans = [usable(DEFAULT_SIZES[-1])]
    for size in DEFAULT_SIZES[:-1]:
        with suppress(InputError):
            sized = usable(size)
            if min(split.train_size for split in sized.splits) >= LEAST_ROWS:
                plans.append(sized)
    return largest_first(plans)


def _refuse_what_needs_all_rows(study: Study) -> None:
    reason = "no size has all the training rows, so these would be another model's predictions"
    study.options.output.refuse(("predictions",), reason, "End --sizes with 1.")
    if study.rules:
        raise InputError(
            f"{quoted(study.rules[0].text)} cannot be judged: no size has all the training rows.",
            "End --sizes with 1.",
        )


def _sizes_too_small(fitter: Fitter) -> tuple[list[str], FitLog]:
    """Name the default sizes that a model cannot be fitted on, from the smallest up.

    A model may want more neighbours than there are rows, say. One split of each size is tried.
    """
    plans, log = fitter.schedule.plans, FitLog()
    if fitter.study.options.splits.sizes is not None:
        return [], log
    names = [name for name in _smallest_first(plans) if name != MAIN]
    too_small, failing = [], fitter.study.to_fit
    for position, name in enumerate(names):
        shortest = min(plans[name].splits, key=lambda split: split.train_size)
        runs = fitter.attempt(failing, {name: replace(plans[name], splits=[shortest])})
        log = log.with_warnings_of(runs)
        failing = [run.model for run in runs if run.failure is not None]
        # A model that fails at every size is not short of rows, and costs the others no size.
        if len(failing) < len(runs):
            too_small = names[:position]
    return too_small, log


def _smallest_first(plans: Mapping[str, Plan]) -> list[str]:
    return sorted(plans, key=lambda name: plans[name].train_size)


def _curves(study: Study, schedule: Schedule, fits: Fits, too_small: Sequence[str]) -> Part:
    """Score each model at every size, and say what its last doubling gained."""
    # Every size is scored on the same test rows, so the uncut plan governs their variance.
    design, plans = schedule.design, schedule.plans
    sizes = [name for name in _smallest_first(plans) if name not in too_small]
    of_average = replace(design, is_of_average_model=True)
    points, gains = {}, {}
    for model, run in fits.runs.items():
        held_outs = [HeldOut(run.plans[size].predictions, of_average) for size in sizes]
        # The largest size has the interval of `cv`, which is about the model to be shipped.
        shown = [*held_outs[:-1], replace(held_outs[-1], design=design)]
        points[model] = [
            _point(study.metrics, held_out, run.plans[size], plans[size].train_size)
            for size, held_out in zip(sizes, shown, strict=True)
        ]
        gains[model] = gain_of(study.metrics[0], held_outs, [point.rows for point in points[model]])
    learners = [
        model
        for model, run in fits.runs.items()
        if run.model in study.to_fit and not run.model.is_constant
    ]
    lines = [gain_sentence(model, gains[model], design.level) for model in learners or gains]
    if too_small:
        rows = counted(round(plans[too_small[-1]].train_size), "row")
        lines.append(f"Sizes of up to {rows} are left out: a model cannot be fitted on so few.")
    models = {name: ModelPart(curve=points[name], gain=gains[name]) for name in points}
    return Part(Contents(models=models, answer="\n".join(lines)))


def _point(metrics: Sequence[Metric], held_out: HeldOut, run: PlanRun, rows: float) -> CurvePoint:
    tested, trained = {}, {}
    for metric in metrics:
        tested[metric.name] = score_of(Evaluation(metric, held_out))
        scores = np.array([split.train_scores[metric.name] for split in run.results])
        trained[metric.name] = training_score(metric, held_out, scores, rows)
    return CurvePoint(rows=round(rows), metrics=tested, train=trained)
