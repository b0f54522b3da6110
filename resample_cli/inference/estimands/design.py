"""How predictions came about, and how their intervals are to be made."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from resample_cli.inference.components import CREDITED_SPLITS
from resample_cli.metrics.metric import Unit
from resample_cli.metrics.scorers import mean_of_unit
from resample_cli.options.groups import IntervalOptions
from resample_cli.options.values import BATCH_MEANS
from resample_cli.records import (
    Dataset,
    Floats,
    Ints,
    Mask,
    Plan,
    PlanKind,
    Suspects,
)

# Rows out of bag per distinct row in the bag: 0.368 / 0.632.
BOOTSTRAP_OVERLAP = 0.582

# Beside the designs of a Plan: a bootstrapped statistic, and the two kinds of table in `rank`.
Basis = PlanKind | Literal["statistic", "folds", "datasets"]


@dataclass(frozen=True)
class Conditions:
    """What decides whether a method may be used, apart from the metric."""

    basis: Basis
    has_groups: bool = False
    has_time: bool = False
    has_classes: bool = False
    is_k_fold: bool = False
    has_weights: bool = False
    is_unpaired: bool = False


@dataclass(frozen=True, eq=False)
class Design:
    """How the predictions came about, and how their intervals are to be made."""

    dataset: Dataset
    plan: Plan
    options: IntervalOptions
    seed: int
    # Whether other rows were set aside for a final test.
    has_final_test: bool = False
    # The columns that may be a group, a time or an identifier.
    suspects: Suspects = field(default_factory=Suspects)
    # For a curve: whether the subject is the mean over all samples of a size, and not one model.
    is_of_average_model: bool = False
    # False to leave out what the tested rows do not show: drift to come, and larger errors.
    allows_for_the_unseen: bool = True
    # Names the file and the line of a row, while the tables are still at hand.
    locate: Callable[[int], str] | None = None
    # For a metric of whole units: each unit's weight at the row that stands for it, and else 0.
    unit_weights: Floats | None = None

    @property
    def folds(self) -> int:
        """The splits of one repeat."""
        return len(self.plan.splits) // self.plan.repeat_count

    @property
    def level(self) -> float:
        return self.options.level

    @property
    def overlap(self) -> float:
        """Nadeau and Bengio's allowance for training sets that share rows."""
        plan = self.plan
        return BOOTSTRAP_OVERLAP if plan.kind == "bootstrap" else plan.test_size / plan.train_size

    def row_weights(self, rows: Ints | Mask) -> Floats | None:
        """What these rows count for. None where each counts the same."""
        if self.unit_weights is None:
            return self.dataset.target.uneven_weights(rows)
        return self.unit_weights[rows]

    def by_whole_units(self, unit: Unit, rows: Ints) -> "Design":
        """The design in which, of these sorted rows, only the first of each unit counts."""
        units, weights = unit.codes[rows], self.dataset.target.uneven_weights(rows)
        firsts, found = np.unique(units, return_index=True)[1], np.zeros(len(self.dataset))
        found[rows[firsts]] = 1.0 if weights is None else mean_of_unit(units, weights)[firsts]
        return replace(self, unit_weights=found)

    def unit_sizes(self, units: Ints, rows: Ints | Mask) -> Floats:
        """How many of these rows each unit has or, with weights, their total weight."""
        sizes = np.bincount(units[rows], self.row_weights(rows)).astype(float)
        return sizes[sizes > 0]

    def credited(self, splits: int) -> int:
        """How many of these splits an interval may count. Repeats steady the estimate, but bring
        no new rows, and the overlap alone is too little allowance for an unstable model."""
        if self.plan.kind == "bootstrap":
            return splits
        return min(splits, max(CREDITED_SPLITS, self.folds))

    @property
    def has_independent_folds(self) -> bool:
        """The folds of a fold column may be sites, so only those that were shuffled here count."""
        conditions = self.conditions
        return conditions.is_k_fold and not conditions.has_groups and not conditions.has_time

    @property
    def is_of_next_stretch(self) -> bool:
        """Whether the default interval is for the next stretch of time, not for those tested."""
        is_of_tested = self.options.interval == BATCH_MEANS or self.is_of_average_model
        return self.dataset.time is not None and self.allows_for_the_unseen and not is_of_tested

    @property
    def conditions(self) -> Conditions:
        dataset = self.dataset
        return Conditions(
            self.plan.kind,
            has_groups=dataset.group is not None,
            has_time=dataset.time is not None,
            has_classes=dataset.target.classes is not None,
            is_k_fold=self.plan.is_k_fold,
            has_weights=dataset.target.is_weighted,
            is_unpaired=self.plan.is_unpaired,
        )
