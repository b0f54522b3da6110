"""Train on the past and test on the future. Cuts fall between distinct time values."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from resample_cli.errors import InputError
from resample_cli.records import Categories, Ints, Plan, Split
from resample_cli.splits.holdout import held_out_count
from resample_cli.text.phrases import counted


def _between(pool: Ints, positions: Ints, start: int, end: int) -> Ints:
    return pool[(positions >= start) & (positions < end)]


@dataclass(frozen=True)
class Timeline:
    time: Categories
    gap: int
    horizon: int | None
    window: int | None

    def forward(self, pool: Ints, folds: int, flag: str) -> Plan:
        values, positions = np.unique(self.time.codes[pool], return_inverse=True)
        splitter = TimeSeriesSplit(
            folds, gap=self.gap, test_size=self.horizon, max_train_size=self.window
        )
        try:
            periods = list(splitter.split(values))
        except ValueError as error:
            each = f" of {self.horizon}" if self.horizon else ""
            raise InputError(
                f"{folds} test periods{each}{self._limits_phrase()} leave nothing to train on: "
                f"there are {counted(len(values), 'distinct time value')}.",
                f"Give a smaller {flag}, --horizon or --gap.",
            ) from error
        splits = [
            self._split(pool, positions, int(test[0]), int(test[-1]) + 1) for _, test in periods
        ]
        first = periods[0][1]
        description = (
            f"{folds} periods forward in {self.time.name}, each of "
            f"{counted(len(first), 'time value')}{self._stretch(values[first[0] :])}"
            f"{self._limits_phrase()}"
        )
        return Plan("time-series", description, "resampled", splits, self._limits(), gap=self.gap)

    def latest(self, pool: Ints, size: float | int, flag: str) -> Plan:
        """The fewest latest time values that hold the rows asked for, or else the horizon."""
        values, positions, sizes = np.unique(
            self.time.codes[pool], return_inverse=True, return_counts=True
        )
        tested = self.horizon
        if tested is None:
            wanted = held_out_count(size, len(pool), "row", flag)
            tested = int(np.searchsorted(np.cumsum(sizes[::-1]), wanted)) + 1
        if tested + self.gap >= len(values):
            raise InputError(
                f"Testing on the latest {tested} of {counted(len(values), 'time value')}"
                f"{self._limits_phrase()} leaves nothing to train on.",
                f"Give a smaller {flag}, --horizon or --gap.",
            )
        description = f"the latest {counted(tested, 'value')} of {self.time.name}"
        description += self._stretch(values[-tested:])
        splits = [self._split(pool, positions, len(values) - tested, len(values))]
        description += self._limits_phrase()
        return Plan("time-holdout", description, "test-set", splits, self._limits(), gap=self.gap)

    def _split(self, pool: Ints, positions: Ints, start: int, end: int) -> Split:
        last = start - self.gap
        first = 0 if self.window is None else last - self.window
        train = partial(_between, pool, positions, first, last)
        return Split(_between(pool, positions, start, end), train, len(train()))

    def _stretch(self, tested: Ints) -> str:
        """The first and last time tested, so that a wrong order cannot go unseen."""
        return f" ({self.time.levels[tested[0]]} to {self.time.levels[tested[-1]]})"

    def _limits(self) -> str:
        limits = {"gap": self.gap, "window": self.window}
        return " ".join(f"{name}={value}" for name, value in limits.items() if value)

    def _limits_phrase(self) -> str:
        return "".join(f", {limit.replace('=', ' ')}" for limit in self._limits().split())
