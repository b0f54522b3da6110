"""The Schedule: every fit that a run will make, checked before any is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from resample_cli import limits
from resample_cli.checks.data import data_warnings
from resample_cli.checks.rules import weighed_by_rules
from resample_cli.engine.model import Model
from resample_cli.engine.parallel.runner import check_engine_options
from resample_cli.engine.tuning.tuner import Tuner
from resample_cli.errors import InputError
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.methods import INTERVALS, check_interval, why_invalid
from resample_cli.options.flags import flag_name
from resample_cli.options.values import CONSERVATIVE_Z
from resample_cli.records import Finding, Ints, Plan, Predictions, Split
from resample_cli.splits.schemes import FiveByTwo, Scheme, Unsplit, or_supplied
from resample_cli.steps.study import Study
from resample_cli.text.phrases import quoted

# The name of the plan whose test rows give the models' scores.
MAIN = "main"
HALVINGS = 10


@dataclass(frozen=True, eq=False)
class Schedule:
    # Its plan governs the intervals. That is the main plan or, for a curve, the uncut one.
    design: Design
    # Every plan that the models are fitted on, by name.
    plans: Mapping[str, Plan]
    tuner: Tuner | None
    # The test on the rows that --final-test set aside.
    final: Plan | None = None
    # A split of all rows, on which the searches only choose the setting to ship.
    choosing: Split | None = None
    # For the conservative Z: the names of the plans on half of the rows, partner after partner.
    halves: Sequence[str] = ()
    # For the bootstrap: the share of rows that a draw should leave out of bag.
    expected_out_of_bag: float | None = None
    # How many workers one split can keep busy.
    tasks_per_split: int = 1
    # Whether the run may end after some of the main plan's repeats.
    stops_early: bool = False
    # What would shorten this run, as a sentence.
    speed_advice: str = ""
    # These three come from `checked`. `saved` has the saved models' predictions on the main plan.
    fit_count: int = 0
    saved: Mapping[str, Predictions] = field(default_factory=dict)
    warnings: Sequence[Finding] = ()

    @property
    def tunes_inside(self) -> bool:
        return self.tuner is not None and self.tuner.inner is not None


def schedule_for(
    study: Study,
    scheme: Scheme,
    tuner: Tuner | None,
    *,
    final_test: bool = False,
    chooses_on_all_rows: bool = False,
) -> Schedule:
    """Split the study's rows by a scheme, and check all that can be known without a fit.

    With `final_test`, the rows that --final-test asks for are set aside first. With
    `chooses_on_all_rows`, each search is made once more, on all the other rows.
    """
    planner = study.planner
    if study.trained:
        _check_trained(study, scheme)
        scheme, final_test = Unsplit(), False
    scheme = or_supplied(scheme, planner)
    wants_halves = study.options.intervals.interval == CONSERVATIVE_Z
    check_size(study, scheme, plans=1 + 2 * HALVINGS if wants_halves else 1)
    pool, final = planner.set_aside() if final_test else (planner.all_rows, None)
    main = scheme.plan(planner, pool)
    obstacle = _halving_obstacle(study, tuner)
    design = design_of(study, main)
    schedule = Schedule(replace(design, has_final_test=bool(final)), {MAIN: main}, tuner, final)
    if wants_halves and why_invalid(INTERVALS[CONSERVATIVE_Z], schedule.design.conditions) is None:
        if obstacle is not None:
            raise halving_error(obstacle)
        halves = _halves(study, scheme, pool)
        schedule = replace(schedule, plans={MAIN: main, **halves}, halves=list(halves))
    if chooses_on_all_rows and tuner is not None:
        # Only the choice is wanted, so one row serves as the test.
        rows = planner.rows_to_ship(pool, main)
        schedule = replace(schedule, choosing=Split.of(rows, rows[:1]))
    schedule = checked(study, schedule)
    _check_inner_splits(study, schedule)
    return schedule


def _check_trained(study: Study, scheme: Scheme) -> None:
    """Refuse whatever would split the rows for the sake of another model, or of a test."""
    options, name = study.options, quoted(study.trained[0].name)
    if isinstance(scheme, FiveByTwo):
        raise InputError(
            f"--test {scheme.test} does not apply: it fits each model ten times, and {name} is "
            "trained already.",
            "Leave --test out.",
        )
    if not study.to_fit:
        options.refuse(("train_score",), "a trained model's training rows are not known")
    elif options.splits.test_data is None and not options.given("fold_column"):
        raise InputError(
            f"{name} is trained already, and may have seen any of these rows, so they cannot be "
            f"split to fit {quoted(study.to_fit[0].name)}.",
            "Give the training rows as DATA, and rows that no model has seen as --test-data.",
        )


def design_of(study: Study, plan: Plan) -> Design:
    intervals, locate = study.options.intervals, study.builder.locate if study.builder else None
    return Design(
        study.dataset, plan, intervals, study.seed, suspects=study.suspects, locate=locate
    )


def _halving_obstacle(study: Study, tuner: Tuner | None) -> str | None:
    if study.saved or study.trained:
        return "a saved model cannot be fitted on halves of the data"
    if study.planner.supplied is not None:
        return "the splits of --splits cannot be made again on halves of the data"
    if tuner is not None and tuner.inner is None:
        return "`cv` with a search has no honest score to give it to; `nested` has"
    return None


def checked(study: Study, schedule: Schedule) -> Schedule:
    """Refuse what does not fit the schedule, and return it with its count of fits and warnings."""
    design = schedule.design
    if not (design.plan.is_random or schedule.tunes_inside or schedule.final):
        study.options.splits.refuse(("no_stratify",), "these splits are not random")
    check_engine_options(study.options.engine)
    if len(study.models) > 1 and (schedule.final or study.options.output.save_model):
        study.metrics[0].require_direction("choose the best model")
    schedule = with_more_fits(study, replace(schedule, fit_count=0), _count_fits(study, schedule))
    check_interval(design.options.interval, design.conditions, study.metrics)
    for model in study.models:
        model.check(filter(None, [*schedule.plans.values(), schedule.final]))
    saved = {one.name: one.known_predictions(study.dataset, design.plan) for one in study.saved}
    warnings = [
        *data_warnings(design, study.metrics, study.to_run),
        *weighed_by_rules(
            (
                one
                for model in study.models
                for one in model.findings_on(study.dataset, design.plan)
            ),
            study.rules,
        ),
    ]
    study.acceptance.stop_at([*study.warnings, *warnings])
    return replace(schedule, saved=saved, warnings=warnings)


def with_more_fits(study: Study, schedule: Schedule, more: int) -> Schedule:
    """Count further fits, and refuse too many."""
    fit_count = schedule.fit_count + more
    if fit_count > limits.FITS:
        raise InputError(
            f"This run would take {fit_count:,} fits; the limit is {limits.FITS:,}.",
            f"Sample a large search with `trials`, or use fewer {_size_flags(study)}.",
        )
    return replace(schedule, fit_count=fit_count)


def check_size(study: Study, scheme: Scheme, plans: int) -> None:
    """Refuse too many splits before they are made, since making them takes time too."""
    splits, repeats = scheme.size(study.planner)
    check_splits(study, plans * splits, plans * repeats * len(study.dataset) * len(study.models))


def numbers_per_prediction(study: Study) -> int:
    """One, or with more than two classes one for each, where their scores will be kept."""
    classes = len(study.dataset.target.class_names) if study.models else 0
    is_read = any(metric.reads != "labels" for metric in study.metrics) or len(study.models) > 1
    has_scores = any(model.gives_ranking for model in study.models)
    return classes if classes > 2 and has_scores and (is_read or study.keeps_every_output) else 1


def check_splits(study: Study, splits: int, predictions: int) -> None:
    each = numbers_per_prediction(study)
    if splits > limits.SPLITS or predictions * each > limits.PREDICTIONS:
        counting = f", counting one for each of the {each:,} classes" if each > 1 else ""
        raise InputError(
            f"This plan has {splits:,} splits and would keep {predictions * each:,} predictions"
            f"{counting}; the limits are {limits.SPLITS:,} and {limits.PREDICTIONS:,}.",
            f"Use fewer {_size_flags(study)}: beyond 25 splits, more add little.",
        )


def check_kept_candidates(study: Study, schedule: Schedule) -> None:
    """Refuse a search on the outer splits that must keep too many candidates' predictions."""
    plan, count = schedule.design.plan, sum(len(model.candidates) for model in study.to_run)
    check_splits(study, len(plan.splits), round(count * len(plan.splits) * plan.test_size))


def _size_flags(study: Study) -> str:
    names = ("repeats", "folds", "draws", *study.options.given("permutations"))
    return " or ".join(flag_name(name) for name in names if name in study.offered)


def fits_per_split(study: Study, schedule: Schedule, model: Model) -> int:
    """Count each candidate as a fit, although some share one."""
    inner = 1 if study.planner.validation_size is not None else study.options.splits.inner_folds
    if model.searched and schedule.tunes_inside:
        return inner * len(model.candidates) + 1
    return len(model.candidates)


def _count_fits(study: Study, schedule: Schedule) -> int:
    splits = sum(len(plan.splits) for plan in schedule.plans.values())
    count = splits * sum(fits_per_split(study, schedule, m) for m in study.to_fit)
    if schedule.choosing is not None:
        count += sum(fits_per_split(study, schedule, model) for model in study.searched)
    if schedule.final is not None:
        ruled = {term.model for rule in study.rules for term in rule.terms}
        count += max(sum(model.name in ruled for model in study.to_fit), 1)
    return count


def _check_inner_splits(study: Study, schedule: Schedule) -> None:
    """Make the inner folds of the smallest training part or, in a dry run, of every one."""
    if not schedule.tunes_inside:
        return
    splits = [split for plan in schedule.plans.values() for split in plan.splits]
    if not study.options.run.dry_run:
        splits = [min(splits, key=lambda split: split.train_size)]
    for split in splits:
        study.planner.inner(split.train())


def halving_error(reason: str) -> InputError:
    return InputError(f"--interval {CONSERVATIVE_Z} does not apply: {reason}.", "Leave it out.")


def _halves(study: Study, scheme: Scheme, pool: Ints) -> dict[str, Plan]:
    """The same scheme on each half of the rows, for the conservative Z."""
    note, plans = f"on half of the data, for --interval {CONSERVATIVE_Z}", {}
    for number, rows in enumerate(study.planner.halves(pool, HALVINGS)):
        try:
            plan = scheme.plan(study.planner, rows)
        except InputError as error:
            raise InputError(
                f"--interval {CONSERVATIVE_Z} splits each half of the data too. {error.problem}",
                error.remedy,
            ) from error
        splits = [replace(split, note=note) for split in plan.splits]
        plans[f"half {number}"] = replace(plan, splits=splits)
    return plans
