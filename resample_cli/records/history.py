"""The values of each series in order of time, by which its errors are scaled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from resample_cli.errors import InputError
from resample_cli.records.arrays import Floats, Ints

if TYPE_CHECKING:
    from resample_cli.records.data import Dataset


@dataclass(frozen=True, eq=False)
class History:
    """One entry for each series and period, sorted by both."""

    series: Ints
    periods: Ints
    values: Floats
    # The period of each of the dataset's times. The history may have many more.
    period_of: Ints

    @classmethod
    def of(cls, dataset: "Dataset") -> Self:
        assert dataset.time is not None
        periods = np.arange(len(dataset.time.levels))
        return cls.of_parts(dataset, [np.arange(len(dataset))], dataset.series, periods)

    @classmethod
    def of_parts(
        cls, dataset: "Dataset", parts: Sequence[Ints], series: Ints, period_of: Ints
    ) -> Self:
        """From the rows of some tables. Where two tables have a value, the first one's counts."""
        time, values = dataset.time, dataset.target.values
        assert time is not None
        cells = series * len(time.levels) + time.codes
        for rows in parts:
            _, firsts, alike = np.unique(cells[rows], return_index=True, return_inverse=True)
            if (differs := values[rows] != values[rows[firsts[alike]]]).any():
                moment = time.names[time.codes[rows[differs.argmax()]]]
                raise InputError(
                    f"A series has two values at the time {moment}, so it has no scale.",
                    "Name the column that tells the series apart with --group, and with --time "
                    "the time that each value is of.",
                )
        rows = np.concatenate(parts)
        rows = rows[np.unique(cells[rows], return_index=True)[1]]
        return cls(series[rows], time.codes[rows], values[rows], period_of)

    def last_before(self, series: Ints, times: Ints) -> Ints:
        """The entry of each series' last value before one of the dataset's times, or −1."""
        count = max(self.periods.max(), self.period_of.max()) + 1
        cells = self.series * count + self.periods
        last = np.searchsorted(cells, series * count + self.period_of[times]) - 1
        return np.where((last >= 0) & (self.series[last] == series), last, -1)
