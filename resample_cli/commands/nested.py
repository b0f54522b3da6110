"""`nested`: repeat each search inside every training part, and once more on all rows.

With --method bbc: search once, and correct the winner's score for having been chosen.
"""

from dataclasses import replace

from resample_cli.features.auto_repeats.stopping import check_early_stop, stop_early
from resample_cli.features.choice import in_order_of_choice
from resample_cli.features.final_test import run_final_test
from resample_cli.features.permutations import run_permutations, with_permutations
from resample_cli.features.save_model.saver import check_saving, saver
from resample_cli.features.search.bias_correction import (
    check_correction,
    corrected_board,
    corrected_searches,
)
from resample_cli.features.search.inner import SearchResult, describe_searches, optimism_of
from resample_cli.features.search.outer import fit_and_search
from resample_cli.features.search.tuners import inner_tuner, outer_tuner
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.options.values import AUTO
from resample_cli.records import Progress, Term
from resample_cli.splits.schemes import Folds
from resample_cli.steps.fit import Fits, Fitter
from resample_cli.steps.judge import analyse
from resample_cli.steps.report import assemble, dry_run
from resample_cli.steps.request import read_request
from resample_cli.steps.result import Result
from resample_cli.steps.schedule import MAIN, Schedule, check_kept_candidates, schedule_for
from resample_cli.steps.study import Study, read_study

# Fewer than for `cv`, since each split holds a whole search.
LEAST_SPLITS = 10


def run(inputs: Inputs, options: Options, progress: Progress) -> Result:
    study = read_study(read_request(inputs, options), uses_fold_column=True)
    is_corrected = options.tuning.method == "bbc"
    schedule = _schedule_once(study) if is_corrected else _schedule_inside(study)
    check_early_stop(study, schedule)
    check_saving(study)
    if options.run.dry_run:
        return dry_run(study, schedule)
    with Fitter(study, schedule, progress) as fitter:
        search = _search_once if is_corrected else _search_inside
        schedule = stop_early(fitter, lambda: search(fitter)[1])
        fits, board, searches = search(fitter)
        analysis = analyse(board, study.rules, study.options)
        permutations = run_permutations(fitter, Folds(LEAST_SPLITS), board)
        choices = in_order_of_choice(study, board.ranked_models())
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


def _schedule_inside(study: Study) -> Schedule:
    schedule = schedule_for(
        study, Folds(LEAST_SPLITS), inner_tuner(study), final_test=True, chooses_on_all_rows=True
    )
    return with_permutations(study, schedule)


def _schedule_once(study: Study) -> Schedule:
    """One run of folds, unless --repeats asks for more: the fits of one search."""
    check_correction(study)
    scheme = Folds(LEAST_SPLITS if study.options.splits.repeats == AUTO else 1)
    schedule = schedule_for(study, scheme, outer_tuner(study), final_test=True)
    check_kept_candidates(study, schedule)
    return schedule


def _search_once(fitter: Fitter) -> tuple[Fits, Scoreboard, dict[str, SearchResult]]:
    (fits, searches), tuner = fit_and_search(fitter), fitter.schedule.tuner
    assert tuner is not None
    board = corrected_board(fitter.board(fits), fitter.study.to_run, searches, tuner)
    return fits, board, corrected_searches(searches, board)


def _search_inside(fitter: Fitter) -> tuple[Fits, Scoreboard, dict[str, SearchResult]]:
    """Fit, and describe each search with the setting to ship and the optimism of its scores."""
    fits = fitter.fit()
    board = fitter.board(fits)
    to_ship = {
        name: run.chosen_on_all.choice for name, run in fits.runs.items() if run.chosen_on_all
    }
    searches = {}
    for name, search in describe_searches(fits, to_ship).items():
        inner_scores = [split.best_inner_score for split in fits.runs[name].plans[MAIN].results]
        outer = board.evaluation(Term(board.metrics[0].name, name))
        searches[name] = replace(search, optimism=optimism_of(outer, inner_scores))
    return fits, board, searches
