"""How many rows, groups and independent trials a score rests on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from resample_cli.metrics import Metric
from resample_cli.metrics.scorers import Tally, divide
from resample_cli.metrics.sizes import Counts
from resample_cli.records import Categories, Floats, Ints, Outcomes, Predictions, effective_size

# The rows of one group count as at least this alike, whatever their classes show.
LEAST_CORRELATION = 0.02


@dataclass(frozen=True, eq=False)
class Trials:
    predictions: Predictions
    distinct_rows: Ints
    effective_rows: float
    group: Categories | None
    # Whether each group is one trial, whatever its rows and their classes are.
    are_units: bool

    def most(self, metric: Metric) -> float:
        """The most independent trials that an interval may assume."""
        if metric.scale in ("loss", "free"):
            return self.effective_rows
        return metric.trials(self._row_counts)

    def cases(self, metric: Metric) -> float:
        """How many rows can move a metric: for recall, the positive ones."""
        if metric.scale in ("loss", "free"):
            return self.effective_rows
        informative = metric.informative or metric.trials
        return min(self.most(metric), informative(self._row_counts))

    def informative(self, metric: Metric) -> float:
        """The rows or groups that would have to be wrong for a perfect score to be luck."""
        if self.group is None or self.are_units:
            return self.cases(metric)
        groups = self._group_counts.total
        if metric.scale not in ("loss", "free"):
            groups = min(groups, (metric.informative or metric.trials)(self._group_counts))
        worth = self._units_per_group
        if metric.needs_bounds and metric.scale == "rate":
            firsts = np.unique(self.predictions.rows, return_index=True)[1]
            are_covered = metric.by_line(self.predictions.outcomes)[firsts]
            worth = self._worth_of_a_group(are_covered.astype(np.intp), 2)
        return min(self.cases(metric), groups * worth)

    def chance_of_no_miss(self, metric: Metric, score: float) -> float:
        """The chance that these rows lack the rare misses that set the score, if any do."""
        chance = metric.chance_of_no_miss
        return 0.0 if chance is None else chance(self._row_counts, score)

    @cached_property
    def _row_counts(self) -> Counts:
        """Each row counts once, however many repeats tested it."""
        outcomes, rows = self.predictions.outcomes, len(self.distinct_rows)
        if not outcomes.class_count or self.are_units:
            return _without_classes(self.effective_rows)
        if (weights := outcomes.weights) is not None:
            return _effective_counts(outcomes, weights, rows / len(outcomes))
        tally, share = Tally.of(outcomes), rows / len(outcomes)
        actual, predicted = tally.actual * share, tally.predicted * share
        either = actual + predicted - tally.hits * share
        return Counts(
            rows,
            actual,
            predicted,
            either,
            rows - actual,
            outcomes.target.positive,
            rows - predicted,
        )

    @cached_property
    def _group_counts(self) -> Counts:
        group, outcomes = self.group, self.predictions.outcomes
        assert group is not None
        count = np.count_nonzero(np.bincount(group.codes[self.distinct_rows]))
        if not outcomes.class_count:
            return _without_classes(int(count))
        groups = group.codes[self.predictions.rows]
        actual, predicted = np.zeros((2, len(group.levels), outcomes.class_count), dtype=bool)
        actual[groups, outcomes.truth] = True
        predicted[groups, outcomes.predicted] = True
        others = actual.sum(axis=1, keepdims=True) > actual
        return Counts(
            int(count),
            actual.sum(axis=0, dtype=float),
            predicted.sum(axis=0, dtype=float),
            (actual | predicted).sum(axis=0, dtype=float),
            others.sum(axis=0, dtype=float),
            outcomes.target.positive,
            (predicted.sum(axis=1, keepdims=True) > predicted).sum(axis=0, dtype=float),
        )

    @cached_property
    def _units_per_group(self) -> float:
        outcomes = self.predictions.outcomes
        if not outcomes.class_count:
            return 1.0
        return self._worth_of_a_group(
            outcomes.target.values[self.distinct_rows], outcomes.class_count
        )

    def _worth_of_a_group(self, labels: Ints, classes: int) -> float:
        """How many independent units a group is worth: n/(G·D), and at least one.

        D is the design effect of the classes. It is the size of a group where each group has one
        label, and near 1 where the groups mix the classes alike.
        """
        group, rows = self.group, self.distinct_rows
        assert group is not None
        cells = group.codes[rows] * classes + labels
        table = np.bincount(cells, minlength=len(group.levels) * classes).reshape(-1, classes)
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        count, sizes, shares = len(table), table.sum(axis=1), table.sum(axis=0) / len(rows)
        if min(table.shape) < 2:
            return 1.0
        between = ((table - np.outer(sizes, shares)) ** 2).sum(axis=0) * count / (count - 1)
        effect = float((between / (len(rows) * shares * (1 - shares))).max())
        least = 1 + LEAST_CORRELATION * (float(sizes @ sizes) / len(rows) - 1)
        return max(self.effective_rows / (count * max(effect, least)), 1.0)


def _without_classes(total: float) -> Counts:
    none = np.empty(0)
    return Counts(total, none, none, none, none, None, none)


def _effective_counts(outcomes: Outcomes, weights: Floats, share: float) -> Counts:
    """Kish's size of each set of rows. `share` undoes the repeats."""

    def sums(values: Floats) -> Floats:
        actual, predicted, hits = (
            np.bincount(codes, own, outcomes.class_count)
            for codes, own in (
                (outcomes.truth, values),
                (outcomes.predicted, values),
                (outcomes.truth, values * (outcomes.truth == outcomes.predicted)),
            )
        )
        rest = [values.sum() - actual, values.sum() - predicted]
        return np.array([actual, predicted, actual + predicted - hits, *rest])

    sizes = np.clip(np.nan_to_num(divide(sums(weights) ** 2, sums(weights**2))), 0, len(weights))
    actual, predicted, either, others, unflagged = sizes * share
    total = effective_size(weights) * share
    return Counts(total, actual, predicted, either, others, outcomes.target.positive, unflagged)
