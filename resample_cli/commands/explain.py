"""`explain`: what each model relies on, and where it fails, both on held-out rows."""

from collections.abc import Sequence
from dataclasses import replace

from resample_cli import limits
from resample_cli.engine.probes.probe import Probe
from resample_cli.engine.probes.selection import Selection
from resample_cli.engine.probes.shuffling import Shuffling
from resample_cli.errors import InputError
from resample_cli.features.explain.correlated import correlated_warnings
from resample_cli.features.explain.explanations import explanations_of, features_of, shuffling_for
from resample_cli.features.explain.weak_slices import read_slice_columns
from resample_cli.features.permutations import permutation_tests, with_permutations
from resample_cli.features.search.inner import fit_tuning_inside
from resample_cli.features.search.tuners import inner_tuner
from resample_cli.features.shipping import check_saving, shipped
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.options.values import AUTO, CONSERVATIVE_Z
from resample_cli.records import Progress, SliceColumn
from resample_cli.splits.schemes import Folds, Holdout, Scheme
from resample_cli.steps.fit import engine
from resample_cli.steps.part import Part
from resample_cli.steps.report import dry_run, report
from resample_cli.steps.request import read_request
from resample_cli.steps.schedule import (
    MAIN,
    Schedule,
    fits_per_split,
    numbers_per_prediction,
    schedule_for,
    with_more_fits,
)
from resample_cli.steps.study import Study, build_study, read_data, with_rules
from resample_cli.text.phrases import quoted

# The default is 10 splits, and not 25, where each holds a search, a refit for every column, or
# more columns than this.
FEWER_SPLITS, MANY_COLUMNS = 10, 100


def run(inputs: Inputs, options: Options, progress: Progress) -> Part:
    request = read_request(inputs, options, takes_trained=True)
    is_holdout = bool(options.given("test_size", "test_data") or request.specs.trained)
    data = read_data(request, "holdout" if is_holdout else "folds")
    study = with_rules(build_study(data, request), request)
    study = _without_cut_queries(study)
    columns = read_slice_columns(data.builder, study.dataset)
    scheme = Holdout() if is_holdout else _folds_for(study)
    schedule, shuffling = _schedule(study, scheme, columns)
    check_saving(study)
    if options.run.dry_run:
        return dry_run(study, schedule)
    probes: list[Probe] = [Selection()] if shuffling is None else [Selection(), shuffling]
    with engine(study, schedule, progress, compares=True) as fitter:
        evaluated = fit_tuning_inside(fitter, probes)
        explanations = explanations_of(evaluated, shuffling, columns)
        permutations = permutation_tests(evaluated, scheme)
        return report(evaluated, [explanations, permutations, shipped(evaluated)])


def _without_cut_queries(study: Study) -> Study:
    options = study.options
    if not any(metric.has_whole_units for metric in study.metrics):
        return study
    if options.explain.slices:
        options.explain.refuse(
            ("slices",), "a slice of rows would cut queries in two", "Use --by instead."
        )
    return replace(study, options=options.with_defaults({"slices": 0}))


def _folds_for(study: Study) -> Folds:
    columns = sum(len(features_of(model)) for model in study.to_run)
    is_slow = study.options.explain.importance == "drop" or study.searched or columns > MANY_COLUMNS
    return Folds(FEWER_SPLITS if is_slow else Folds.least_splits, takes_two_sides=True)


def _check_options(study: Study, is_holdout: bool) -> None:
    options = study.options
    study.metrics[0].require_direction("say how much a column helps")
    if options.explain.importance == "drop" and study.trained:
        raise InputError(
            f"--importance drop fits again, but {quoted(study.trained[0].name)} came trained.",
            "Leave it out: shuffling needs no fit.",
        )
    if options.intervals.interval == CONSERVATIVE_Z:
        options.refuse(("interval",), "importances are not measured on halves of the data")
    if options.splits.repeats == AUTO:
        options.refuse(("repeats",), "the scores do not show when the importances are steady")
    if is_holdout:
        options.refuse(("final_test", "permutations"), "it is for folds, and this is a holdout")


def _schedule(
    study: Study, scheme: Scheme, columns: Sequence[SliceColumn]
) -> tuple[Schedule, Shuffling | None]:
    """Split the rows, and check the work that the importances will add."""
    options, has_folds = study.options, isinstance(scheme, Folds)
    _check_options(study, not has_folds)
    ships = has_folds and bool(options.splits.final_test or options.output.save_model)
    schedule = schedule_for(
        study,
        scheme,
        inner_tuner(study),
        final_test=has_folds,
        chooses_on_all_rows=ships,
    )
    used = [feature.name for model in study.to_run for feature in features_of(model)]
    names = set(used)
    features = [column for column in columns if column.name in names]
    correlated = correlated_warnings(features, study.planner.all_rows)
    schedule = replace(schedule, warnings=[*schedule.warnings, *correlated])
    schedule, plan = with_permutations(study, schedule), schedule.plans[MAIN]
    if options.explain.importance == "drop":
        refits = (len(features_of(m)) * fits_per_split(study, schedule, m) for m in study.to_fit)
        return with_more_fits(study, schedule, len(plan.splits) * sum(refits)), None
    shuffling = shuffling_for(study, schedule)
    predictions = round(len(used) * shuffling.shuffles * len(plan.splits) * plan.test_size)
    if study.metrics[0].reads != "labels":
        predictions *= numbers_per_prediction(study)
    if predictions > limits.PREDICTIONS:
        raise InputError(
            f"Shuffling {len(used):,} columns would keep {predictions:,} predictions; the limit is "
            f"{limits.PREDICTIONS:,}.",
            "Test on fewer rows, or explain a model with fewer columns.",
        )
    return schedule, shuffling
