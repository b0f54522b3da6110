"""One model's predictions together with the design that produced them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from resample_cli.inference.estimands.bbc import Winners
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.pooling import loss_by_pooling, ranked_within_folds
from resample_cli.inference.estimands.trials import Trials
from resample_cli.inference.reach import Shape
from resample_cli.inference.tails import Tail, heaviness_of
from resample_cli.metrics import Metric
from resample_cli.metrics.metric import Unit
from resample_cli.metrics.scorers import LossScorer, divide
from resample_cli.records import (
    Categories,
    Ints,
    Mask,
    Outcomes,
    Predictions,
    effective_size,
)

# The loss of AUC from which the scores of different folds are not ranked together as they are.
UNEVEN_SCALES = 0.02
# With fewer rows of a class, a group's own calibration slope is wild, and too high on average.
LARGE_GROUP_CLASS = 20

# The unit of each row of the dataset; None where rows are independent.
Clustering = Ints | None


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One model's held-out predictions, or those on one subgroup."""

    predictions: Predictions
    design: Design
    # For a subgroup: the predictions on all rows.
    whole: "HeldOut | None" = None
    # For the bootstrap: the model fitted on all rows, on those rows.
    apparent: Predictions | None = None
    # For the conservative Z: the same resampling on halves of the data, partner after partner.
    halves: "Sequence[HeldOut]" = ()
    # For a subgroup: whether it is one value of the group column. Its interval is then about that
    # group's rows, and not about other groups.
    is_one_group: bool = False
    # For Harrell's optimism: what each draw's model says of that draw's own rows.
    in_bag: Predictions | None = None
    # For a candidate that was chosen on these very predictions: what other rows would have chosen.
    choices: Winners | None = None

    @property
    def group(self) -> Categories | None:
        """The groups that the rows were drawn in."""
        return None if self.is_one_group else self.design.dataset.group

    def by(self, unit: Unit | None) -> "HeldOut":
        """The same predictions, as a metric with this unit counts them."""
        design, time = self.design, self.design.dataset.time
        if unit is not None and unit.is_whole:
            return replace(self, design=design.by_whole_units(unit, self.distinct_rows))
        found = self
        if design.unit_weights is not None:
            found = replace(self, design=replace(design, unit_weights=None))
        if unit is None or time is None:
            return found
        starts = np.array([time.codes[split.test].min() for split in design.plan.splits])
        outcomes = replace(self.predictions.outcomes, origins=starts[self.predictions.splits])
        return replace(found, predictions=replace(self.predictions, outcomes=outcomes))

    def of_tested_rows(self) -> "HeldOut":
        """The same, for intervals that allow for no drift to come and no larger errors."""
        return replace(self, design=replace(self.design, allows_for_the_unseen=False))

    def subgroup(self, members: Mask, is_one_group: bool) -> "HeldOut":
        predictions = self.predictions.take(members[self.predictions.rows])
        apparent = self.apparent and self.apparent.take(members[self.apparent.rows])
        halves = [half.subgroup(members, is_one_group) for half in self.halves]
        in_bag = self.in_bag and self.in_bag.take(members[self.in_bag.rows])
        choices = self.choices and self.choices.of_rows(members)
        return HeldOut(
            predictions, self.design, self, apparent, halves, is_one_group, in_bag, choices
        )

    @cached_property
    def splits(self) -> list[Predictions]:
        count = len(self.design.plan.splits)
        return [self.predictions.between(split, split + 1) for split in range(count)]

    @cached_property
    def repeats(self) -> list[Predictions]:
        return self.by_repeat(self.predictions)

    def by_repeat(self, predictions: Predictions) -> list[Predictions]:
        plan = self.design.plan
        starts = np.searchsorted(plan.repeats, np.arange(plan.repeat_count + 1)).tolist()
        return [predictions.between(*starts[r : r + 2]) for r in range(plan.repeat_count)]

    @cached_property
    def rankable(self) -> Predictions:
        """The predictions with scores that can be ranked across folds.

        Only shuffled folds of independent rows are alike, so only their ranks can stand in.
        """
        if self.whole is not None:
            of_all = self.whole.rankable
            if of_all is self.whole.predictions:
                return self.predictions
            return of_all.take(np.isin(of_all.rows, self.distinct_rows))
        if self.design.has_independent_folds and loss_by_pooling(self.repeats[0]) > UNEVEN_SCALES:
            return ranked_within_folds(self.predictions)
        return self.predictions

    @cached_property
    def counted_outcomes(self) -> Outcomes | None:
        """Those of one repeat, without the rows that have no weight."""
        outcomes = next((part.outcomes for part in self.repeats if len(part.rows)), None)
        if outcomes is None or outcomes.weights is None:
            return outcomes
        return outcomes.take(np.flatnonzero(outcomes.weights))

    @cached_property
    def tail_of_errors(self) -> Tail:
        """The errors are not weighted: that would give even Gaussian errors a long tail."""
        outcomes, target = self.counted_outcomes, self.design.dataset.target
        assert outcomes is not None
        errors = outcomes.truth - outcomes.predicted
        if np.abs(errors).sum() <= 1e-9 * np.abs(outcomes.truth).sum():
            return Tail()
        values = (
            target.values if target.weights is None else target.values[target.weights.values > 0]
        )
        return Tail.of(errors, self.effective_rows, heaviness_of(values, has_two_sides=False))

    @cached_property
    def distinct_rows(self) -> Ints:
        return np.flatnonzero(np.bincount(self.predictions.rows))

    @cached_property
    def clusterings(self) -> list[Clustering]:
        """Each way in which rows depend on one another. An interval must hold under all."""
        found: list[Clustering] = []
        time, group = self.design.dataset.time, self.group
        if time is not None:
            found.append(None)
            tested = np.unique(time.codes[self.distinct_rows])
            # Batch means: ∛T blocks of adjacent times, each long enough to be nearly independent.
            blocks = max(round(math.cbrt(len(tested))), min(len(tested), 5))
            if blocks > 1:
                found.append(np.searchsorted(tested, time.codes) * blocks // len(tested))
        if group is not None:
            found.append(group.codes)
        return found or [None]

    def unit_count(self, clustering: Clustering) -> int:
        if clustering is None:
            return len(self.distinct_rows)
        return int(np.count_nonzero(np.bincount(clustering[self.distinct_rows])))

    def degrees_of_freedom(self, clustering: Clustering) -> float:
        """One less than the units. Those of unequal sizes n count as (Σn)²/Σn², and at least 2."""
        count = self.unit_count(clustering)
        if count < 2:
            return count - 1
        if clustering is None:
            return max(self.effective_rows, 2) - 1
        sizes = self.design.unit_sizes(clustering, self.distinct_rows)
        return max(effective_size(sizes), 2.0) - 1

    @property
    def independent_units(self) -> int:
        """The groups or, without groups, the rows."""
        group = self.group
        return self.unit_count(None if group is None else group.codes)

    @property
    def period_count(self) -> int:
        time = self.design.dataset.time
        return 0 if time is None else self.unit_count(time.codes)

    @property
    def scarcest_units(self) -> tuple[int, str]:
        """How many rows, groups or periods limit the interval, and which of the three they are."""
        units = [(self.independent_units, "rows" if self.group is None else "groups")]
        if self.period_count:
            units.append((self.period_count, "periods"))
        return min(units, key=lambda entry: entry[0])

    @cached_property
    def lacks_a_class_in_a_split(self) -> bool:
        outcomes = self.predictions.outcomes
        cells = np.bincount(self.predictions.splits * outcomes.class_count + outcomes.truth)
        return int(np.count_nonzero(cells)) < len(self.design.plan.splits) * outcomes.class_count

    @cached_property
    def tests_large_groups_apart(self) -> bool:
        """Whether each split tests one group or site, with enough rows of every class."""
        plan = self.design.plan
        if self.whole is not None or not (plan.kind == "leave-one-out" or plan.is_from_column):
            return False
        outcomes = self.predictions.outcomes
        cells = self.predictions.splits * outcomes.class_count + outcomes.truth
        counts = np.bincount(cells, minlength=len(plan.splits) * outcomes.class_count)
        return bool(counts.min() >= LARGE_GROUP_CLASS)

    @cached_property
    def effective_rows(self) -> float:
        """The distinct rows or, with weights, Kish's effective number of them."""
        weights = self.design.row_weights(self.distinct_rows)
        return len(self.distinct_rows) if weights is None else effective_size(weights)

    def counts_trials(self, metric: Metric, clustering: Clustering) -> bool:
        """Whether the number of trials already gives the variance between rows."""
        counts_rows = clustering is None and not self.design.dataset.target.is_weighted
        return metric.scale in ("rate", "f1") and counts_rows

    @cached_property
    def counts(self) -> Trials:
        predictions, rows = self.predictions, self.distinct_rows
        are_units = self.design.unit_weights is not None
        return Trials(predictions, rows, self.effective_rows, self.group, are_units)

    def shape(self, metric: Metric) -> Shape:
        """A metric's range, and how many rows and independent trials it rests on."""
        miss_cost = metric.miss_cost
        if metric.counts_events and len(self.predictions.rows):
            scorer = metric.base(self.predictions.outcomes)
            assert isinstance(scorer, LossScorer)
            miss_cost = float(np.nan_to_num(divide(1.0, scorer.bases.mean())))
        return Shape(
            metric.scale,
            metric.lowest,
            metric.highest,
            miss_cost,
            link=metric.link.name if metric.link else "",
            trials=self.counts.most(metric),
            informative=self.counts.informative(metric),
            is_gain=metric.higher_is_better,
        )


def units_of(predictions: Predictions, clustering: Clustering) -> Ints | None:
    """The unit of each line, numbered from 0."""
    if clustering is None:
        return None
    codes = clustering[predictions.rows]
    return np.asarray((np.cumsum(np.bincount(codes) > 0) - 1)[codes])
