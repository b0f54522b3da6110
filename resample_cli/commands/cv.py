"""`cv`: score each model, and each candidate of a search, on the same repeated folds."""

from resample_cli.errors import InputError
from resample_cli.features.auto_repeats.stopping import on_enough_repeats, with_auto_repeats
from resample_cli.features.permutations import permutation_tests, with_permutations
from resample_cli.features.search.outer import fit_tuning_outside, undefined_for_tuning
from resample_cli.features.search.tuners import outer_tuner
from resample_cli.features.shipping import check_saving, shipped
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.undefined import ranking_obstacle
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.records import Progress
from resample_cli.splits.schemes import Folds
from resample_cli.steps.fit import engine
from resample_cli.steps.part import Part
from resample_cli.steps.report import dry_run, report
from resample_cli.steps.request import read_request
from resample_cli.steps.schedule import schedule_for
from resample_cli.steps.study import Study, read_study
from resample_cli.text.phrases import quoted


def run(inputs: Inputs, options: Options, progress: Progress) -> Part:
    study = read_study(read_request(inputs, options))
    schedule = schedule_for(study, Folds(), outer_tuner(study), final_test=True)
    schedule = with_permutations(study, schedule)
    _check_searches(study, schedule.design)
    schedule = with_auto_repeats(study, schedule)
    check_saving(study)
    if options.run.dry_run:
        return dry_run(study, schedule)
    with engine(study, schedule, progress) as fitter:
        evaluated = on_enough_repeats(fitter, fit_tuning_outside)
        return report(evaluated, [permutation_tests(evaluated, Folds()), shipped(evaluated)])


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
