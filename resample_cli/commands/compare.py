"""`compare`: score several models on the same splits, and test their differences."""

from dataclasses import replace
from functools import partial

from resample_cli.errors import InputError
from resample_cli.features.auto_repeats.stopping import on_enough_repeats, with_auto_repeats
from resample_cli.features.compared_splits import scheme_of_comparison
from resample_cli.features.comparison import (
    choose_test,
    compare_models,
    compared_metric,
    differences,
)
from resample_cli.features.search.inner import fit_tuning_inside
from resample_cli.features.search.tuners import inner_tuner
from resample_cli.features.shipping import check_saving, shipped
from resample_cli.metrics import Metric
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.records import Progress
from resample_cli.splits.schemes import Folds, Scheme
from resample_cli.steps.fit import FittedStudy, engine
from resample_cli.steps.judge import find_baseline
from resample_cli.steps.part import Part
from resample_cli.steps.report import dry_run, report
from resample_cli.steps.request import Request, read_request
from resample_cli.steps.schedule import schedule_for
from resample_cli.steps.study import FoldsFor, Study, read_study

# It names no flag, since a run with saved predictions or a test file cannot set rows aside.
OPTIMISM = "The best of several scores is a little optimistic, unlike a final test on other rows."


def run(inputs: Inputs, options: Options, progress: Progress) -> Part:
    request = _read_models(inputs, options)
    scheme = scheme_of_comparison(request.options.splits, options.comparison.test)
    folds_for: FoldsFor = "folds" if isinstance(scheme, Folds) else "holdout"
    if not options.revision.against:
        return _compare(read_study(request, folds_for), scheme, progress)
    from resample_cli.features.against.study import study_with_revisions

    with study_with_revisions(request, folds_for) as study:
        return _compare(study, scheme, progress)


def _compare(study: Study, scheme: Scheme, progress: Progress) -> Part:
    options = study.options
    # A spec's `final_test` does not apply where the test rows are given, or a model is saved.
    can_set_aside = options.splits.test_data is None and not study.saved
    schedule = schedule_for(study, scheme, inner_tuner(study), final_test=can_set_aside)
    metric = compared_metric(schedule.design, study.metrics, study.rules, options.comparison)
    # A test that cannot apply is refused before any fit.
    choose_test(schedule.design, metric, options.comparison)
    baseline = find_baseline(options.comparison, [model.name for model in study.models])
    schedule = with_auto_repeats(study, schedule)
    check_saving(study)
    if options.run.dry_run:
        return dry_run(study, schedule)
    with engine(study, schedule, progress, compares=True) as fitter:
        tested = partial(differences, metric=metric, baseline=baseline)
        fitted = on_enough_repeats(fitter, fit_tuning_inside, tested)
        comparison = _comparison(fitted, metric, baseline)
        verdict = comparison.contents.verdict
        fitted = replace(fitted, parts=[*fitted.parts, comparison, _unchanged(fitted)])
        return report(fitted, [shipped(fitted, verdict.tied if verdict else ())])


def _comparison(fitted: FittedStudy, metric: Metric, baseline: str | None) -> Part:
    study, board = fitted.study, fitted.board
    # Models that could not be fitted may leave nothing to compare.
    if len(board.held_outs) < 2 or baseline not in (None, *board.held_outs):
        return Part()
    caveat = OPTIMISM if fitted.schedule.final is None else None
    return compare_models(board, metric, baseline, study.options.comparison, study.rules, caveat)


def _unchanged(fitted: FittedStudy) -> Part:
    if not fitted.study.options.revision.against:
        return Part()
    from resample_cli.features.against.unchanged import unchanged_doubts

    return Part(findings=list(unchanged_doubts(fitted)))


def _read_models(inputs: Inputs, options: Options) -> Request:
    """Read the specs and any saved predictions, which must hold two or more models in all."""
    request = read_request(inputs, options, takes_trained=True, takes_saved=True)
    if request.specs.saved:
        reason = "a saved model cannot be fitted again"
        options.splits.refuse(("final_test",), reason, "Compare the two specs instead.")
    if len(request.specs.models) < 2 and not options.revision.against:
        raise InputError(
            "A comparison needs two or more models, and there is one.",
            "Add a model to the spec, name another spec or estimator after it, or add --against.",
        )
    return request
