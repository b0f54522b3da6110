"""Bootstrap draws, of rows or of whole groups."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from resample_cli.errors import InputError
from resample_cli.records import JACKKNIFE_PARTS, Dataset, Ints, Plan, Split
from resample_cli.splits.folds import by_group_phrase
from resample_cli.splits.given import leaving_out, members
from resample_cli.text.phrases import quoted


@dataclass(frozen=True, eq=False)
class Bootstrap:
    # The unit of each row: its group, or the row itself.
    units: Ints
    draws: int
    seed: int

    @cached_property
    def unit_count(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def _groups(self) -> list[Ints] | None:
        ungrouped = np.array_equal(self.units, np.arange(len(self.units)))
        return None if ungrouped else members(self.units)

    @property
    def expected_out_of_bag(self) -> float:
        return float((1 - 1 / self.unit_count) ** self.unit_count)

    def _draw(self, rng: np.random.Generator) -> Ints:
        drawn = rng.integers(0, self.unit_count, self.unit_count)
        if self._groups is None:
            return drawn
        return np.concatenate([self._groups[group] for group in drawn])

    def _redraw(self, state: Mapping[str, Any]) -> Ints:
        rng = np.random.default_rng(0)
        rng.bit_generator.state = state
        return self._draw(rng)

    def rows(self) -> Iterator[Ints]:
        rng = np.random.default_rng(self.seed)
        return (self._draw(rng) for _ in range(self.draws))

    def plan(self, dataset: Dataset) -> Plan:
        """The draws on which a model can be fitted and scored; tiny data may have others."""
        rng = np.random.default_rng(self.seed)
        splits: list[Split] = []
        for _ in range(self.draws):
            # The generator's state stands in for the rows, which are drawn again when needed.
            redraw = partial(self._redraw, rng.bit_generator.state)
            train = self._draw(rng)
            test = np.flatnonzero(np.bincount(train, minlength=len(dataset)) == 0)
            targets = dataset.target.values[train]
            if len(test) and (dataset.target.classes is None or targets.min() < targets.max()):
                splits.append(Split(test, redraw, len(train), len(splits)))
        if len(splits) < 2:
            raise InputError("Too few draws leave a row out of bag.", "More rows are needed.")
        return Plan(self.scheme(dataset), self.description(dataset), "bootstrap", splits)

    def scheme(self, dataset: Dataset) -> str:
        return "bootstrap" if dataset.group is None else "group-bootstrap"

    def description(self, dataset: Dataset) -> str:
        return f"{self.draws:,} bootstrap draws{by_group_phrase(dataset)}"

    def jackknife(self) -> list[Split]:
        everything = np.arange(len(self.units))
        return [leaving_out(everything, part) for part in members(self.units % JACKKNIFE_PARTS)]


def bootstrap_of(dataset: Dataset, draws: int, seed: int) -> Bootstrap:
    if dataset.time is not None:
        raise InputError(
            f"The bootstrap draws rows as if they had no order, but {quoted(dataset.time.name)} "
            "is declared as time: a model would train on the future, and neighbouring rows "
            "would count as independent.",
            "Use `resample cv`, which tests forward in time. For a statistic, declare a column of "
            "periods, such as weeks, as the group instead.",
        )
    units = np.arange(len(dataset)) if dataset.group is None else dataset.group.codes
    if units.max() == 0:
        noun = "row" if dataset.group is None else "group"
        raise InputError(f"There is only one {noun} to draw.", "Two or more are needed.")
    return Bootstrap(units, draws, seed)
