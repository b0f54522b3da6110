"""A column's importance: the paired difference between the scores with it and without it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from resample_cli.inference.comparisons.paired_tests import Pair, TestResult
from resample_cli.inference.components import analytic_variance
from resample_cli.inference.estimands.estimand import Estimand, Evaluation
from resample_cli.inference.estimands.held_out import Clustering
from resample_cli.inference.estimands.undefined import why_undefined
from resample_cli.inference.methods import default_test, run_test
from resample_cli.records import Floats, Ints
from resample_cli.report import Importance


def no_importance(note: str) -> Importance:
    return Importance(estimate=None, low=None, high=None, method="undefined", note=note)


def importance_of(
    own: Evaluation, without: Sequence[Evaluation], donors: Sequence[Ints] = ()
) -> Importance:
    """`without` has the score of the refitted model, or one for each shuffle.

    On one test set, `donors` has for each shuffle the row that gave each line its value.
    """
    for evaluation in (own, *without):
        if math.isnan(evaluation.shown.estimate):
            return no_importance(why_undefined(evaluation))
    if donors:
        result = _on_one_test_set(Shuffles(own, without[0], others=without), donors)
    else:
        result = run_test(default_test(own.held_out.design, own.metric), Pair(own, without[0]))
    sign = own.metric.sign
    low, high = np.sort(sign * np.array(result.limits)) + 0.0
    estimate = sign * result.difference + 0.0
    if own.held_out.group is not None and own.metric.scale == "loss":
        high = _with_long_tail(estimate, high)
    note = result.note if math.isnan(low) else None
    return Importance(estimate=estimate, low=low, high=high, method=result.method, note=note)


def _with_long_tail(estimate: float, high: float) -> float:
    """The upper limit on the log scale, as for a loss, and at most twice as far.

    A rise in a loss is skewed, and few groups often lack the extremes that make it large.
    """
    if not 0 < estimate < high:
        return high
    reach = high - estimate
    return estimate + min(estimate * math.expm1(min(reach / estimate, 50.0)), 2 * reach)


@dataclass(frozen=True, eq=False)
class Shuffles(Pair):
    """A score, against its mean over several shuffles of the same rows."""

    others: Sequence[Evaluation] = ()

    @cached_property
    def each(self) -> list[Estimand]:
        return [self.first.shown - other.shown for other in self.others]

    @cached_property
    def estimand(self) -> Estimand:
        estimand = self.first.shown
        for other in self.others:
            estimand -= other.shown.times(1 / len(self.others))
        return estimand


def _on_one_test_set(pair: Shuffles, donors: Sequence[Ints]) -> TestResult:
    if all(Pair(pair.first, other).has_same_outputs for other in pair.others):
        return TestResult(0.0, (0.0, 0.0), "paired-shuffles", 0.0, 1.0)
    df = len(pair.first.held_out.distinct_rows) - 1
    return pair.most_cautious(partial(_variance, pair, donors), "paired-shuffles", df)


def _variance(pair: Shuffles, donors: Sequence[Ints], clustering: Clustering) -> float:
    """The variance of the mean difference, where a row both takes a value and gives one.

    Counting only the takers would miss up to three quarters of it.
    """
    influences = [estimand.scorer.influence() for estimand in pair.each]
    known = [influence for influence in influences if influence is not None]
    if not known:
        # Giving can add at most as much as one shuffle's own variance.
        return 2 * pair.each[0].test_set_variance(clustering)
    takers = np.tile(pair.first.held_out.predictions.rows, len(donors))
    ends = np.array([takers, np.concatenate(donors)])
    units = np.unique(ends if clustering is None else clustering[ends], return_inverse=True)[1]
    return dyadic_variance(np.concatenate(known) / len(known), *units.reshape(2, -1))


def dyadic_variance(influence: Floats, takers: Ints, givers: Ints) -> float:
    """Sum the products of every two lines that share a unit, as taker or as giver.

    This is the variance for dyadic data. It can come out negative, so that of the takers alone is
    its floor.
    """
    count, crosses = int(takers.max()) + 1, takers != givers
    by_unit = np.bincount(takers, influence) + np.bincount(givers, influence * crosses, count)
    dyads = np.minimum(takers, givers) * count + np.maximum(takers, givers)
    # Two lines that share both of their units were counted twice.
    by_dyad = np.bincount(np.unique(dyads, return_inverse=True)[1], influence * crosses)
    floor = analytic_variance(influence, takers)
    if math.isnan(floor):
        return floor
    return max(floor, float(by_unit @ by_unit - by_dyad @ by_dyad) * count / (count - 1))
