"""`margin`: measure how much a harmless change moves each score, on the splits of `compare`."""

from dataclasses import replace

from resample_cli.errors import InputError
from resample_cli.features.compared_splits import scheme_of_comparison
from resample_cli.features.margins import CHANGES, margins_of
from resample_cli.features.search.inner import fit_tuning_inside
from resample_cli.features.search.tuners import inner_tuner
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.records import Progress
from resample_cli.splits.schemes import Folds
from resample_cli.steps.fit import engine
from resample_cli.steps.part import Part
from resample_cli.steps.report import dry_run, report
from resample_cli.steps.request import Request, read_request
from resample_cli.steps.schedule import schedule_for, with_more_fits
from resample_cli.steps.study import build_study, read_data, with_default_folds, with_rules


def run(inputs: Inputs, options: Options, progress: Progress) -> Part:
    # A spec's rules are for the gate, and may name an `old` that this run lacks.
    request = replace(read_request(inputs, options), rules=[])
    scheme = scheme_of_comparison(request.options.splits, None)
    data = read_data(request, "folds" if isinstance(scheme, Folds) else "holdout")
    study = with_rules(with_default_folds(build_study(data, request)), request)
    if all(model.is_constant for model in study.to_fit):
        raise InputError(
            "A margin is measured by fitting a model again, and none of these learns anything.",
            "Give the unfitted model and its training table, with --test-data for the gate's rows. "
            "For marks that were given elsewhere, use `resample size --margin`.",
        )
    for metric in study.metrics[: all(metric.ideal is not None for metric in study.metrics)]:
        metric.require_direction("have a margin")
    can_set_aside = request.options.splits.test_data is None
    schedule = schedule_for(study, scheme, inner_tuner(study), final_test=can_set_aside)
    schedule = replace(schedule, final=None)
    schedule = with_more_fits(study, schedule, CHANGES * schedule.fit_count)
    if options.run.dry_run:
        return dry_run(study, schedule)
    reseeded = [
        replace(build_study(data, _reseeded(request, number)), metrics=study.metrics)
        for number in range(1, CHANGES + 1)
    ]
    with engine(study, schedule, progress, compares=True) as fitter:
        fitted = fit_tuning_inside(fitter)
        return report(fitted, [margins_of(fitted, reseeded)])


def _reseeded(request: Request, number: int) -> Request:
    seed = (request.options.splits.seed + number) % 2**32
    return replace(request, options=request.options.with_defaults({"seed": seed}))
