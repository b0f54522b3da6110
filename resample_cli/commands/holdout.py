"""`holdout`: fit each model on some rows, and score it on the others."""

from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.records import Progress
from resample_cli.splitting.schemes import Holdout
from resample_cli.workflow.analysis import analyse
from resample_cli.workflow.assemble import assemble, dry_run
from resample_cli.workflow.choice import in_order_of_choice
from resample_cli.workflow.fit import Fitter, scoreboard_of
from resample_cli.workflow.request import read_request
from resample_cli.workflow.result import Result
from resample_cli.workflow.save_model import check_saving, saver
from resample_cli.workflow.schedule import schedule_for
from resample_cli.workflow.searches import describe_searches
from resample_cli.workflow.study import read_study
from resample_cli.workflow.tuners import inner_tuner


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
