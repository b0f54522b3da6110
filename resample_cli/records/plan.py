"""Which rows train and which test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from resample_cli.records.arrays import Ints, Mask, digest
from resample_cli.records.data import Dataset

PlanKind = Literal["test-set", "resampled", "leave-one-out", "bootstrap"]


# Beyond this many rows or groups, a jackknife leaves out several at a time.
JACKKNIFE_PARTS = 1_000


@dataclass(frozen=True, eq=False)
class Split:
    """Rows to test on. The training rows are made on demand, as they take far more room."""

    test: Ints
    train: Callable[[], Ints]
    train_size: int
    repeat: int = 0
    # Says which split this is in a message, where its number would not.
    note: str = ""
    # For a permutation test: the other labels that this split is fitted and scored on.
    relabel: "Callable[[], Relabelled] | None" = None

    @classmethod
    def of(cls, train: Ints, test: Ints, repeat: int = 0) -> Self:
        return cls(test, train.view, len(train), repeat)


class Validation(NamedTuple):
    """Sets rows of a training part aside, for early stopping."""

    # From the training rows, and the share or number to set aside.
    split: Callable[[Ints, float | int], Split]
    # The options that decide which rows those are.
    key: str


class Relabelled(NamedTuple):
    """A dataset with its labels shuffled, and the ways to split training rows by those labels."""

    dataset: Dataset
    inner: Callable[[Ints], Sequence[Split]]
    validation: Validation


def tested_lines(splits: Sequence[Split]) -> tuple[Ints, Ints]:
    """Every split's test rows, end to end, and the number of the split that each belongs to."""
    tests = [split.test for split in splits]
    return np.concatenate(tests), np.repeat(np.arange(len(tests)), [len(test) for test in tests])


@dataclass(frozen=True, eq=False)
class Plan:
    """Which rows train and which test, split by split. Splits are in the order of their repeats."""

    # These two are for the report. Code asks the facts below.
    scheme: str
    description: str
    kind: PlanKind
    splits: Sequence[Split]
    # What else decides the training rows, where the test rows alone do not.
    limits: str = ""
    # Whether resample shuffled the rows or groups to make it.
    is_random: bool = False
    # Whether its folds are those of the user's column, which may be sites or periods.
    is_from_column: bool = False
    is_k_fold: bool = False
    # Whether each model was tested on rows of its own.
    is_unpaired: bool = False
    # For K-fold: one repeat in words, such as "5 stratified folds".
    one_repeat: str = ""
    # For splits that were made elsewhere: how many rows come after the last that they name.
    unused_at_end: int = 0
    # In time order: how many time values lie between the training and the test rows.
    gap: int = 0

    @cached_property
    def repeats(self) -> Ints:
        return np.array([split.repeat for split in self.splits])

    @property
    def repeat_count(self) -> int:
        return int(self.repeats[-1]) + 1

    def is_tested(self, rows: int) -> Mask:
        """For each of the dataset's rows: whether some split tests it."""
        found = np.zeros(rows, dtype=bool)
        for split in self.splits:
            found[split.test] = True
        return found

    @cached_property
    def test_size(self) -> float:
        return float(np.mean([len(split.test) for split in self.splits]))

    @property
    def has_single_rows(self) -> bool:
        return self.kind == "leave-one-out" and self.test_size == 1

    @cached_property
    def train_size(self) -> float:
        return float(np.mean([split.train_size for split in self.splits]))

    @cached_property
    def digest(self) -> str:
        return digest([self.scheme, self.limits, *(split.test for split in self.splits)])


class Progress:
    """Told of the work as it is planned and done. This one shows nothing."""

    def add(self, steps: int) -> None:
        """More steps lie ahead or, if negative, fewer."""

    def advance(self) -> None:
        """One step is done."""

    def advise(self, message: str, is_long: bool) -> None:
        """How to shorten the run, if it is known to be long, or its first steps show that."""

    def note(self, message: str) -> None:
        """Something about the run that changes no result."""
