"""Each command's Plan, how its searches are tuned, and how many fits that takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from resample_cli.analysis import selection
from resample_cli.analysis.tests import TESTS
from resample_cli.api import curve
from resample_cli.api.study import Study
from resample_cli.engine.task import Tuning
from resample_cli.errors import InputError, quoted
from resample_cli.inputs import limits
from resample_cli.records import Ints, Model, Plan
from resample_cli.settings import CONSERVATIVE_Z, FIVE_BY_TWO, FLAGS, Settings
from resample_cli.splitting.curve import DEFAULT_SIZES
from resample_cli.splitting.planner import Planner

LEAST_SPLITS = {"cv": 25, "compare": 25, "curve": 25, "nested": 10}
HALVINGS = 10
_FOLD_OPTIONS = ("folds", "fold_column")


@dataclass(frozen=True)
class Schedule:
    plan: Plan
    # The rows that the plan may use, and the test on those that were set aside.
    pool: Ints
    final: Plan | None = None
    # For a curve: the plan at each training size, from the smallest up.
    sized: Sequence[Plan] = ()
    # For the conservative Z: the same scheme on each half of the rows.
    halves: Sequence[Plan] = ()

    @property
    def fitted(self) -> list[Plan]:
        """Every plan that the models are fitted on. The first gives their scores."""
        return [*self.sized[::-1], *self.halves] if self.sized else [self.plan, *self.halves]


def uses_holdout(command: str, settings: Settings) -> bool:
    if command != "compare":
        return command == "holdout"
    if settings.given("test_size", "test_data"):
        return True
    if settings.given(*_FOLD_OPTIONS):
        return False
    if settings.test in TESTS and (
        TESTS[settings.test].on_test_set or settings.test in FIVE_BY_TWO
    ):
        return TESTS[settings.test].on_test_set
    return settings.test_size is not None and not (settings.folds or settings.fold_column)


def make_schedule(command: str, study: Study, planner: Planner, tuning: Tuning | None) -> Schedule:
    settings = study.settings
    holdout = uses_holdout(command, settings)
    _check_size(
        study, planner, 0 if holdout else LEAST_SPLITS[command], _plan_count(command, settings)
    )
    # A spec's `final_test` does not apply where the test rows are given, or a model is saved.
    sets_aside = (
        command in FLAGS["final_test"].commands
        and settings.test_data is None
        and study.models == study.entrants
    )
    pool, final = planner.set_aside() if sets_aside else (planner.all_rows, None)

    def plan_for(rows: Ints) -> Plan:
        if holdout:
            return _holdout(planner, rows)
        if settings.test in FIVE_BY_TWO:
            return _five_by_two(planner, rows)
        return planner.cross_validation(rows, LEAST_SPLITS[command])

    plan = plan_for(pool)
    tunes_inside = command != "cv" and study.searched
    if not (
        "stratified" in plan.scheme
        or plan.scheme.endswith(("k-fold", "holdout"))
        or tunes_inside
        or final
    ):
        settings.refuse(("no_stratify",), "these splits are not random")
    halves: list[Plan] = []
    if settings.interval == CONSERVATIVE_Z and plan.design != "test-set" and not planner.timeline:
        _check_halving(command, study)
        halves = [_on_half(plan_for, half) for half in planner.halves(pool, HALVINGS)]
    sized = curve.sized_plans(plan, planner, tuning, study.rules) if command == "curve" else ()
    return Schedule(plan, pool, final, sized, halves)


def _plan_count(command: str, settings: Settings) -> int:
    if command == "curve":
        return len(settings.sizes or DEFAULT_SIZES)
    return 1 + 2 * HALVINGS * (settings.interval == CONSERVATIVE_Z)


def _holdout(planner: Planner, pool: Ints) -> Plan:
    settings = planner.settings
    settings.refuse(_FOLD_OPTIONS, "--test-size and --test-data make a holdout, not folds")
    one_test_set = settings.test in TESTS and TESTS[settings.test].on_test_set
    spec_only = not settings.given("repeats")
    return planner.holdout(pool, 1 if one_test_set and spec_only else settings.repeats or 1)


def _check_halving(command: str, study: Study) -> None:
    obstacles = {
        "a curve would need halves of every size": command == "curve",
        "a saved model cannot be fitted on halves of the data": study.models != study.entrants,
        "`cv` with a search has no honest score to give it to; `nested` has": (
            command == "cv" and bool(study.searched)
        ),
    }
    for reason in (reason for reason, applies in obstacles.items() if applies):
        raise InputError(f"--interval {CONSERVATIVE_Z} does not apply: {reason}.", "Leave it out.")


def _on_half(plan_for: Callable[[Ints], Plan], rows: Ints) -> Plan:
    try:
        plan = plan_for(rows)
    except InputError as error:
        raise InputError(
            f"--interval {CONSERVATIVE_Z} splits each half of the data too. {error.problem}",
            error.remedy,
        ) from error
    note = f"on half of the data, for --interval {CONSERVATIVE_Z}"
    return replace(plan, splits=[replace(split, note=note) for split in plan.splits])


def _five_by_two(planner: Planner, pool: Ints) -> Plan:
    settings = planner.settings
    reason = f"--test {settings.test} brings its own plan, 2 folds × 5 repeats"
    differing = [o for o, own in (("folds", 2), ("repeats", 5)) if getattr(settings, o) != own]
    settings.refuse((*differing, "fold_column"), reason)
    if planner.timeline is not None:
        raise InputError(
            f"--test {settings.test} does not apply: its random halves would train on the future.",
            "Leave --test out.",
        )
    return planner.five_by_two(pool)


def _check_size(study: Study, planner: Planner, least_splits: int, plans: int) -> None:
    """Before the splits are made, since making them takes time too."""
    settings, dataset = study.settings, study.dataset
    splits = repeats = settings.repeats or 1
    if least_splits and settings.folds == "loo":
        splits = len(dataset) if dataset.group is None else len(dataset.group.levels)
    elif least_splits:
        folds, repeats = planner.fold_counts(least_splits)
        splits = min(folds, len(dataset)) * repeats
    check_splits(plans * splits, plans * repeats * len(dataset) * len(study.entrants))


def check_splits(splits: int, predictions: int) -> None:
    if splits > limits.SPLITS or predictions > limits.PREDICTIONS:
        raise InputError(
            f"This plan has {splits:,} splits and would keep {predictions:,} predictions; the "
            f"limits are {limits.SPLITS:,} and {limits.PREDICTIONS:,}.",
            "Use fewer --repeats, --folds or --draws: beyond 25 splits, more add little.",
        )


def make_tuning(command: str, study: Study, planner: Planner) -> Tuning | None:
    settings, inner_options = study.settings, ("inner_folds", "validation_size")
    if not study.searched:
        settings.refuse((*inner_options, "select"), "no model has a search")
        return None
    metric = study.metrics[0]
    for model in study.searched:
        if (
            len({candidate.threshold for candidate in model.candidates}) > 1
            and metric.reads != "labels"
        ):
            raise InputError(
                f"{quoted(model.name)} searches for a threshold, but {metric.name}, the first "
                "metric, is the same at every threshold.",
                "Put a metric of the labels first, such as f1 or balanced_accuracy.",
            )
    if settings.select == "one-se":
        for model in study.searched:
            selection.require_order(model)
    if command == "cv":
        reason = "`cv` scores every candidate on its own folds"
        settings.refuse(inner_options, reason, "Use `resample nested` to tune inside them.")
        return None
    if settings.given("validation_size"):
        settings.refuse(("inner_folds",), "--validation-size replaces the inner folds")
    if planner.validation_size is not None and settings.select == "one-se":
        raise InputError(
            "--select one-se needs inner folds: one validation split has no standard error.",
            "Give --inner-folds instead of --validation-size, or --select best.",
        )
    options = ("select", "inner_folds", "no_stratify", "gap", "horizon", "window")
    shaping = [metric.function or metric.name, metric.sign, metric.reads, planner.validation_size]
    description = repr([*shaping, *(getattr(settings, option) for option in options)])
    choose = partial(selection.choose, settings.select, metric)
    return Tuning(metric, planner.inner, choose, description)


def describe_tuning(study: Study, planner: Planner, tuning: Tuning | None) -> str | None:
    if not study.searched:
        return None
    metric, size = study.metrics[0].name, planner.validation_size
    rule = f"the best mean {metric}"
    if study.settings.select == "one-se":
        rule = f"the simplest within one standard error of {rule}"
    if tuning is None:
        return f"{rule} over the splits"
    if size is None:
        return f"{rule} on {study.settings.inner_folds} inner folds"
    return f"the best {metric} on one validation split of size {size}"


def count_fits(
    models: Sequence[Model], splits: int, planner: Planner, tuning: Tuning | None
) -> int:
    """Each candidate counts as a fit, although some share one."""
    inner = 1 if planner.validation_size is not None else planner.settings.inner_folds
    if tuning is None:
        return splits * sum(len(model.candidates) for model in models)
    return splits * sum(1 + model.searched * inner * len(model.candidates) for model in models)


def check_fits(fits: int) -> int:
    if fits > limits.FITS:
        raise InputError(
            f"This run would take {fits:,} fits; the limit is {limits.FITS:,}.",
            "Sample a large search with `trials`, or use fewer --repeats, --folds or --draws.",
        )
    return fits
