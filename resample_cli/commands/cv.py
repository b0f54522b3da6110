"""`cv`: score each model, and each candidate of a search, on the same repeated folds."""

from resample_cli.errors import InputError
from resample_cli.features.auto_repeats.stopping import check_early_stop, stop_early
from resample_cli.features.choice import in_order_of_choice
from resample_cli.features.final_test import run_final_test
from resample_cli.features.permutations import run_permutations, with_permutations
from resample_cli.features.save_model.saver import check_saving, saver
from resample_cli.features.search.outer import fit_and_search, undefined_for_tuning
from resample_cli.features.search.tuners import outer_tuner
from resample_cli.inference.estimands.held_out import Design
from resample_cli.inference.estimands.undefined import ranking_obstacle
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.records import Progress
from resample_cli.splits.schemes import Folds
from resample_cli.steps.fit import Fitter
from resample_cli.steps.judge import analyse
from resample_cli.steps.report import assemble, dry_run
from resample_cli.steps.request import read_request
from resample_cli.steps.result import Result
from resample_cli.steps.schedule import schedule_for
from resample_cli.steps.study import Study, read_study
from resample_cli.text.phrases import quoted


def run(inputs: Inputs, options: Options, progress: Progress) -> Result:
    study = read_study(read_request(inputs, options), uses_fold_column=True)
    schedule = schedule_for(study, Folds(), outer_tuner(study), final_test=True)
    schedule = with_permutations(study, schedule)
    _check_searches(study, schedule.design)
    check_early_stop(study, schedule)
    check_saving(study)
    if options.run.dry_run:
        return dry_run(study, schedule)
    with Fitter(study, schedule, progress) as fitter:
        schedule = stop_early(fitter, lambda: fitter.board(fit_and_search(fitter)[0]))
        fits, searches = fit_and_search(fitter)
        analysis = analyse(fitter.board(fits), study.rules, study.options)
        permutations = run_permutations(fitter, Folds(), analysis.board)
        choices = in_order_of_choice(study, analysis.board.ranked_models())
        final_test, fits = run_final_test(fitter, fits, choices)
    save = saver(fitter, fits, choices)
    return assemble(
        study,
        schedule,
        fits,
        analysis,
        searches,
        final_test=final_test,
        permutations=permutations,
        save=save,
    )


def _check_searches(study: Study, design: Design) -> None:
    """Refuse a rule on a searched model, and a search by a metric that some fold cannot give."""
    searched = [model.name for model in study.searched]
    for rule in study.rules:
        for term in (rule.left, rule.right):
            if term is not None and term.model in searched:
                raise InputError(
                    f"The rule {quoted(rule.text)} cannot be judged by `cv`: the score of "
                    f"{quoted(term.model)} chose its own winner, so it is too good.",
                    "Run `resample nested`, which tunes inside each split.",
                )
    if searched and ranking_obstacle(design, study.metrics[0]):
        raise undefined_for_tuning(study.searched[0], design, study.metrics[0])
