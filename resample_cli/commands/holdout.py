"""`holdout`: fit each model on some rows, and score it on the others."""

from resample_cli.features.choice import in_order_of_choice
from resample_cli.features.save_model.saver import check_saving, saver
from resample_cli.features.search.inner import describe_searches
from resample_cli.features.search.tuners import inner_tuner
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.records import Progress
from resample_cli.splits.schemes import Holdout
from resample_cli.steps.fit import Fitter, scoreboard_of
from resample_cli.steps.judge import analyse
from resample_cli.steps.report import assemble, dry_run
from resample_cli.steps.request import read_request
from resample_cli.steps.result import Result
from resample_cli.steps.schedule import schedule_for
from resample_cli.steps.study import read_study


def run(inputs: Inputs, options: Options, progress: Progress) -> Result:
    study = read_study(read_request(inputs, options), uses_fold_column=False)
    schedule = schedule_for(study, Holdout(), inner_tuner(study))
    check_saving(study)
    if options.run.dry_run:
        return dry_run(study, schedule)
    with Fitter(study, schedule, progress) as fitter:
        fits = fitter.fit()
    analysis = analyse(scoreboard_of(study, schedule, fits), study.rules, study.options)
    save = saver(fitter, fits, in_order_of_choice(study, analysis.board.ranked_models()))
    return assemble(study, schedule, fits, analysis, describe_searches(fits), save=save)
