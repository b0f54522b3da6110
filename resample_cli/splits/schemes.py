"""The ways in which a command can ask for its rows to be split."""

from dataclasses import dataclass
from typing import Protocol

from resample_cli.errors import InputError
from resample_cli.options.values import AUTO
from resample_cli.records import Ints, Plan, Split
from resample_cli.splits.planner import Planner


class Scheme(Protocol):
    """Groups, time and the options decide the details: see the Planner."""

    def size(self, planner: Planner) -> tuple[int, int]:
        """The splits and the repeats of the plan, known without making it."""

    def plan(self, planner: Planner, rows: Ints) -> Plan:
        """Split these rows."""


@dataclass(frozen=True)
class Holdout:
    """One test set or, with repeats, several that are drawn independently."""

    # For a test that needs one test set: a spec's `repeats` is then not used.
    single: bool = False

    def size(self, planner: Planner) -> tuple[int, int]:
        repeats = planner.options.repeat_count or 1
        return repeats, repeats

    def plan(self, planner: Planner, rows: Ints) -> Plan:
        options = planner.options
        options.refuse(("folds",), "--test-size and --test-data make a holdout, not folds")
        if options.repeats == AUTO:
            options.refuse(("repeats",), "a holdout is one split unless a number is given")
        if self.single and not options.given("repeats"):
            return planner.holdout(rows, 1)
        return planner.holdout(rows, options.repeat_count or 1)


@dataclass(frozen=True)
class Folds:
    """Cross-validation. Without --repeats, it is repeated until there are `least_splits`."""

    least_splits: int = 25
    # Whether a fold column of train and test will do, which makes it a holdout.
    takes_two_sides: bool = False

    def size(self, planner: Planner) -> tuple[int, int]:
        dataset = planner.dataset
        if planner.options.folds == "loo":
            splits = len(dataset) if dataset.group is None else len(dataset.group.levels)
            return splits, planner.options.repeat_count or 1
        folds, repeats = planner.fold_counts(self.least_splits)
        return min(folds, len(dataset)) * repeats, repeats

    def plan(self, planner: Planner, rows: Ints) -> Plan:
        return planner.cross_validation(rows, self.least_splits, self.takes_two_sides)


@dataclass(frozen=True)
class FiveByTwo:
    """Two folds, five times: the plan that a 5x2cv test brings."""

    test: str

    def size(self, planner: Planner) -> tuple[int, int]:
        return 10, 5

    def plan(self, planner: Planner, rows: Ints) -> Plan:
        options = planner.options
        reason = f"--test {self.test} brings its own plan, 2 folds × 5 repeats"
        own = {"folds": 2, "repeats": 5}
        differing = [option for option in own if getattr(options, option) != own[option]]
        options.refuse((*differing, "fold_column"), reason)
        if planner.timeline is not None:
            raise InputError(
                f"--test {self.test} does not apply: its random halves would train on the future.",
                "Leave --test out.",
            )
        return planner.checked(planner.k_fold(rows, 2, 5))


@dataclass(frozen=True)
class Supplied:
    """The splits of --splits, which take the place of a command's own."""

    given: Plan

    def size(self, planner: Planner) -> tuple[int, int]:
        return len(self.given.splits), self.given.repeat_count

    def plan(self, planner: Planner, rows: Ints) -> Plan:
        return self.given


def or_supplied(scheme: Scheme, planner: Planner) -> Scheme:
    if planner.supplied is None:
        return scheme
    if not isinstance(scheme, Holdout | Folds):
        planner.options.refuse(("splits",), "this test or trained model brings its own splits")
    return Supplied(planner.supplied)


@dataclass(frozen=True)
class Unsplit:
    """For trained models: every row is tested, or those that --test-data or a column names."""

    def size(self, planner: Planner) -> tuple[int, int]:
        return 1, 1

    def plan(self, planner: Planner, rows: Ints) -> Plan:
        options = planner.options
        options.refuse(
            ("test_size", "folds", "final_test", "gap", "horizon", "window"),
            "a trained model may have seen any of these rows, so they are not split",
            "Leave it out, and give only rows that the model has never seen.",
        )
        if options.repeats != 1:
            options.refuse(("repeats",), "a trained model is tested once, on every row")
        if options.test_data is not None or options.given("fold_column"):
            return planner.holdout(rows, 1)
        return Plan("all-rows", "tested on all rows", "test-set", [Split.of(rows[:0], rows)])
