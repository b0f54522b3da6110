"""A learning curve's splits: the same test rows, with ever more of the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from resample_cli.errors import InputError
from resample_cli.records import Dataset, Floats, Ints, Plan, Split
from resample_cli.text.phrases import counted

DEFAULT_SIZES = (0.1, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True, eq=False)
class Thinning:
    dataset: Dataset
    plan: Plan
    stratify: bool
    seed: int

    def at(self, size: float | int) -> Plan:
        """A share of each split's training rows, or a number of them."""
        fewest = min(split.train_size for split in self.plan.splits)
        if size > fewest:
            raise InputError(
                f"--sizes asks for {size:,} training rows, but a split has only {fewest:,}.",
                f"Give at most {fewest}, or shares such as 0.5,1.",
            )
        splits = []
        for number, split in enumerate(self.plan.splits):
            wanted = size if isinstance(size, int) else max(round(size * split.train_size), 1)
            train = partial(self._first, split, number, wanted)
            splits.append(replace(split, train=train, train_size=len(train())))
        rows = counted(
            round(float(np.mean([split.train_size for split in splits]))), "training row"
        )
        note = "" if size == 1.0 else f"with about {rows}, which larger --sizes avoid"
        return replace(
            self.plan,
            description=f"about {rows}",
            splits=[replace(split, note=note) for split in splits],
        )

    def _first(self, split: Split, number: int, wanted: int) -> Ints:
        """Each size holds the smaller ones, and no group or time value is cut."""
        train = split.train()
        if wanted >= len(train):
            return train
        turns = self._turns(train, np.random.default_rng([self.seed, number]))
        return train.compress(turns <= np.partition(turns, wanted - 1)[wanted - 1])

    def _turns(self, train: Ints, rng: np.random.Generator) -> Floats:
        """When each row joins: the latest first, or else at random."""
        time, group = self.dataset.time, self.dataset.group
        if time is not None:
            return -time.codes[train].astype(float)
        if group is not None:
            return rng.random(len(group.levels))[group.codes[train]]
        turns = rng.random(len(train))
        if self.stratify:
            classes = self.dataset.target.values[train]
            for label in np.unique(classes):
                members = classes == label
                # Evenly spaced from the start, so that even a small size has every class.
                turns[members] = (rng.permutation(members.sum()) + 1e-6 * turns[members]) / (
                    members.sum()
                )
        return turns


def largest_first(plans: Sequence[Plan]) -> list[Plan]:
    """The plans from the largest size down, with each size once."""
    distinct = {round(plan.train_size): plan for plan in sorted(plans, key=lambda p: p.train_size)}
    return list(reversed(distinct.values()))
