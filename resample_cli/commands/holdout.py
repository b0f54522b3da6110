"""`holdout`: fit each model on some rows, and score it on the others."""

from resample_cli.features.search.inner import fit_tuning_inside
from resample_cli.features.search.tuners import inner_tuner
from resample_cli.features.shipping import check_saving, shipped
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.records import Progress
from resample_cli.splits.schemes import Holdout
from resample_cli.steps.fit import engine
from resample_cli.steps.part import Part
from resample_cli.steps.report import dry_run, report
from resample_cli.steps.request import read_request
from resample_cli.steps.schedule import schedule_for
from resample_cli.steps.study import read_study


def run(inputs: Inputs, options: Options, progress: Progress) -> Part:
    study = read_study(read_request(inputs, options, takes_trained=True), folds_for="holdout")
    schedule = schedule_for(study, Holdout(), inner_tuner(study))
    check_saving(study)
    if options.run.dry_run:
        return dry_run(study, schedule)
    with engine(study, schedule, progress) as fitter:
        evaluated = fit_tuning_inside(fitter)
        return report(evaluated, [shipped(evaluated)])
