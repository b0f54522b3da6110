"""The plans of a permutation test: the labels are shuffled, and the rows split again by them."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from resample_cli.records import Ints, Plan, Relabelled
from resample_cli.splits.planner import Planner
from resample_cli.splits.schemes import Scheme

# Groups swap their labels among at least so many, and among all that differ by this factor or less.
FEWEST_PARTNERS, SIMILAR_SIZE = 6, 1.25


def _shuffled_within(codes: Ints, rng: np.random.Generator) -> Ints:
    """For each place, a place with the same code."""
    places = np.empty(len(codes), dtype=np.intp)
    places[np.argsort(codes, kind="stable")] = np.lexsort((rng.random(len(codes)), codes))
    return places


def _size_classes(sizes: Ints) -> Ints:
    """Sort groups into classes of similar size, so that a swap keeps the shares of the labels."""
    ranked, ends, start = np.sort(sizes), [], 0
    while start + FEWEST_PARTNERS <= len(ranked):
        largest = max(ranked[start + FEWEST_PARTNERS - 1], SIMILAR_SIZE * ranked[start])
        ends.append(largest)
        start = int(np.searchsorted(ranked, largest, side="right"))
    return np.asarray(np.searchsorted(ends[:-1], sizes))


@dataclass(frozen=True, eq=False)
class Permutations:
    """Shuffles the labels of the rows in `pool`. Any others are set aside, and keep theirs."""

    planner: Planner
    pool: Ints

    @cached_property
    def shuffled(self) -> Literal["rows", "groups", "within-groups"]:
        """What is exchanged. Whole groups can swap labels only if each has a single one."""
        if self.planner.dataset.group is None:
            return "rows"
        firsts, groups = self._groups
        labels = self.planner.dataset.target.values[self.pool]
        return "groups" if np.array_equal(labels, labels[firsts[groups]]) else "within-groups"

    @cached_property
    def _groups(self) -> tuple[Ints, Ints]:
        """The first place of each group in the pool, and the group of each place."""
        group = self.planner.dataset.group
        assert group is not None
        _, firsts, groups = np.unique(
            group.codes[self.pool], return_index=True, return_inverse=True
        )
        return firsts, groups

    def _givers(self, number: int) -> Ints:
        """For each place in the pool, the place whose label it gets."""
        rng = np.random.default_rng([self.planner.options.seed, 2, number])
        if self.shuffled == "rows":
            return rng.permutation(len(self.pool))
        _, groups = self._groups
        if self.shuffled == "within-groups":
            return _shuffled_within(groups, rng)
        sizes = np.bincount(groups)
        partners = _shuffled_within(_size_classes(sizes), rng)[groups]
        # The first row of a group takes from the first row of its partner, and so on.
        by_group, starts = np.argsort(groups, kind="stable"), np.cumsum(sizes) - sizes
        turns = np.argsort(by_group) - starts[groups]
        return np.asarray(by_group[starts[partners] + turns % sizes[partners]])

    def _planner(self, number: int) -> Planner:
        """A weight goes with its label: only the link to the features is to be broken."""
        dataset, givers = self.planner.dataset, self.planner.all_rows
        givers[self.pool] = self.pool[self._givers(number)]
        target, values = dataset.target, dataset.target.values[givers]
        classes = target.classes and replace(target.classes, codes=values)
        weights = target.weights and replace(target.weights, values=target.weights.values[givers])
        target = replace(target, values=values, classes=classes, weights=weights, givers=givers)
        return Planner(replace(dataset, target=target), self.planner.options)

    def relabelled(self, number: int) -> Relabelled:
        planner = self._planner(number)
        return Relabelled(planner.dataset, planner.inner, planner.validation)

    def plan(self, scheme: Scheme, number: int) -> Plan:
        """Split anew: on folds stratified by the true labels, shuffled ones score too low."""
        plan = scheme.plan(self._planner(number), self.pool)
        relabel, note = partial(self.relabelled, number), f"in permutation {number}"
        return replace(plan, splits=[replace(s, relabel=relabel, note=note) for s in plan.splits])
