"""`explain`: what each model relies on, and where it fails, both on held-out rows."""

from collections.abc import Sequence
from dataclasses import replace

from resample_cli import limits
from resample_cli.engine.probes.probe import Probe
from resample_cli.engine.probes.selection import Selection
from resample_cli.engine.probes.shuffling import Shuffling
from resample_cli.errors import InputError
from resample_cli.features.choice import in_order_of_choice
from resample_cli.features.explain.correlated import correlated_warnings
from resample_cli.features.explain.explanations import explain_models, features_of, shuffling_for
from resample_cli.features.explain.slice_columns import read_slice_columns
from resample_cli.features.final_test import run_final_test
from resample_cli.features.permutations import run_permutations, with_permutations
from resample_cli.features.save_model.saver import check_saving, saver
from resample_cli.features.search.inner import describe_searches
from resample_cli.features.search.tuners import inner_tuner
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.options.values import AUTO, CONSERVATIVE_Z
from resample_cli.records import Progress, SliceColumn
from resample_cli.splits.schemes import Folds, Holdout, Scheme
from resample_cli.steps.fit import Fitter, scoreboard_of
from resample_cli.steps.judge import analyse
from resample_cli.steps.report import assemble, dry_run
from resample_cli.steps.request import read_request
from resample_cli.steps.result import Result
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


def run(inputs: Inputs, options: Options, progress: Progress) -> Result:
    request = read_request(inputs, options)
    is_holdout = bool(options.given("test_size", "test_data") or request.specs.trained)
    data = read_data(request, uses_fold_column=not is_holdout)
    study = with_rules(build_study(data, request), request)
    columns = read_slice_columns(data.builder, study.dataset)
    scheme = Holdout() if is_holdout else _folds_for(study)
    schedule, shuffling = _schedule(study, scheme, columns)
    check_saving(study)
    if options.run.dry_run:
        return dry_run(study, schedule)
    probes: list[Probe] = [Selection()] if shuffling is None else [Selection(), shuffling]
    with Fitter(study, schedule, progress, compares=True) as fitter:
        fits = fitter.fit(probes=probes)
        board = scoreboard_of(study, schedule, fits)
        explanations = explain_models(fitter, fits.runs, board, shuffling, columns)
        permutations = run_permutations(fitter, scheme, board)
        choices = in_order_of_choice(study, board.ranked_models())
        final_test, fits = run_final_test(fitter, fits, choices)
    analysis = analyse(board, study.rules, study.options)
    to_ship = {n: run.chosen_on_all.choice for n, run in fits.runs.items() if run.chosen_on_all}
    return assemble(
        study,
        schedule,
        fits,
        analysis,
        describe_searches(fits, to_ship or None),
        final_test=final_test,
        explanations=explanations,
        permutations=permutations,
        save=saver(fitter, fits, choices),
    )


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
