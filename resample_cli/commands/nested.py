"""`nested`: repeat each search inside every training part, and once more on all rows.

With --method bbc: search once, and correct the winner's score for having been chosen.
"""

from dataclasses import replace

from resample_cli.features.auto_repeats.stopping import on_enough_repeats, with_auto_repeats
from resample_cli.features.permutations import permutation_tests, with_permutations
from resample_cli.features.search.bias_correction import (
    check_correction,
    fit_correcting_the_choice,
    with_tip_on_correction,
)
from resample_cli.features.search.inner import fit_tuning_inside, optimism
from resample_cli.features.search.tuners import inner_tuner, outer_tuner
from resample_cli.features.shipping import check_saving, shipped
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.options.values import AUTO
from resample_cli.records import Progress
from resample_cli.splits.schemes import Folds
from resample_cli.steps.fit import engine
from resample_cli.steps.part import Part
from resample_cli.steps.report import dry_run, report
from resample_cli.steps.request import read_request
from resample_cli.steps.schedule import Schedule, check_kept_candidates, schedule_for
from resample_cli.steps.study import Study, read_study

# Fewer than for `cv`, since each split holds a whole search.
LEAST_SPLITS = 10


def run(inputs: Inputs, options: Options, progress: Progress) -> Part:
    study = read_study(read_request(inputs, options))
    is_corrected = options.tuning.method == "bbc"
    schedule = _schedule_once(study) if is_corrected else _schedule_inside(study)
    schedule = with_auto_repeats(study, schedule, by_default=not is_corrected)
    check_saving(study)
    if options.run.dry_run:
        return dry_run(study, schedule)
    with engine(study, schedule, progress) as fitter:
        if is_corrected:
            evaluated = on_enough_repeats(fitter, fit_correcting_the_choice)
            return report(evaluated, [shipped(evaluated)])
        evaluated = on_enough_repeats(fitter, fit_tuning_inside)
        permutations = permutation_tests(evaluated, Folds(LEAST_SPLITS))
        return report(evaluated, [optimism(evaluated), permutations, shipped(evaluated)])


def _schedule_inside(study: Study) -> Schedule:
    schedule = schedule_for(
        study, Folds(LEAST_SPLITS), inner_tuner(study), final_test=True, chooses_on_all_rows=True
    )
    return with_tip_on_correction(study, with_permutations(study, schedule))


def _schedule_once(study: Study) -> Schedule:
    """One run of folds, unless --repeats asks for more: the fits of one search."""
    check_correction(study)
    scheme = Folds(LEAST_SPLITS if study.options.splits.repeats == AUTO else 1)
    schedule = schedule_for(study, scheme, outer_tuner(study), final_test=True)
    check_kept_candidates(study, schedule)
    # There are few splits, but the candidates of each can run side by side.
    candidates = max((len(model.candidates) for model in study.to_fit), default=1)
    return replace(schedule, tasks_per_split=candidates)
