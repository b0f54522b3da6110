"""The usable rows of a table, with each column in its role."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from resample_cli.errors import InputError
from resample_cli.records.arrays import Floats, Ints, digest
from resample_cli.records.calendar import MOST_MISSING, places_of
from resample_cli.records.columns import Categories, Feature, RawColumn
from resample_cli.records.target import Target

# A categorical column is encoded in at most this many columns; the rarest share the last.
MAX_CATEGORIES = 100


class Origin(NamedTuple):
    """What was decided in opening a file."""

    encoding: str | None
    sheet: str | None
    # The conditions of --where, and how many rows did not meet them.
    where: tuple[str, ...]
    unselected: int


# A column and one of its values. None stands for all rows.
Subgroup = tuple[str, str] | None


class Shortfall(NamedTuple):
    missing: int
    rows: int
    # The share of the weight that the missing rows have.
    weight: float = 0.0


@dataclass(frozen=True, eq=False)
class History:
    """The values of each series in order of time, by which its errors are scaled.

    It has one entry for each series and period, sorted by both.
    """

    series: Ints
    periods: Ints
    values: Floats
    # The period of each of the dataset's times. The history may have many more.
    period_of: Ints
    # Each entry's place on the calendar, which also counts the periods that no series has.
    places: Ints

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
        periods = time.codes[rows]
        return cls(series[rows], periods, values[rows], period_of, places_of(time.levels)[periods])

    def season_before(self, season: int) -> Ints:
        """For each entry, that of its series one season earlier, or −1.

        A series that skips many of the periods has a calendar of its own, and counts its entries.
        """
        is_skip = np.append(False, (np.diff(self.series) == 0) & (np.diff(self.places) > 1))
        skips, sizes = np.bincount(self.series, is_skip), np.bincount(self.series)
        has_own_calendar = skips > MOST_MISSING * sizes
        places = np.where(has_own_calendar[self.series], np.arange(len(self.series)), self.places)
        cells = self.series * (places.max() + season + 1) + places
        earlier = np.searchsorted(cells, cells - season)
        return np.where(cells[earlier] == cells - season, earlier, -1)

    def last_before(self, series: Ints, times: Ints) -> Ints:
        """The entry of each series' last value before one of the dataset's times, or −1."""
        count = max(self.periods.max(), self.period_of.max()) + 1
        cells = self.series * count + self.periods
        last = np.searchsorted(cells, series * count + self.period_of[times]) - 1
        return np.where((last >= 0) & (self.series[last] == series), last, -1)


@dataclass(frozen=True, eq=False)
class Dataset:
    """The usable rows of a table, with each column in its role."""

    source: str
    file_rows: Ints
    target: Target = field(default_factory=Target)
    numeric: Mapping[str, Floats] = field(default_factory=dict)
    categorical: Mapping[str, Categories] = field(default_factory=dict)
    text: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    raw: Mapping[str, RawColumn] = field(default_factory=dict)
    group: Categories | None = None
    time: Categories | None = None
    folds: Categories | None = None
    subgroups: Mapping[str, Categories] = field(default_factory=dict)
    ignored: Mapping[str, str] = field(default_factory=dict)
    rows_without_target: int = 0
    groups_without_target: int = 0
    # The same of the file that is tested, where it has any, and of each of its subgroups.
    tested_without_target: Mapping[Subgroup, Shortfall] = field(default_factory=dict)
    # With a separate test file, its rows are the last ones.
    test_file_rows: int = 0
    # With several files: the usable rows of each, by its name.
    files: Mapping[str, int] = field(default_factory=dict)
    # The numeric features that were read from dates.
    dates: Sequence[str] = ()
    # For results that were joined by item: how many items there are.
    items: int | None = None
    # By column: how many cells of the files were read as missing.
    missing: Mapping[str, int] = field(default_factory=dict)
    origins: Mapping[str, Origin] = field(default_factory=dict)
    # For forecasts that were made elsewhere: the series' values, earlier ones included.
    history: History | None = None

    def __len__(self) -> int:
        return len(self.file_rows)

    @property
    def series(self) -> Ints:
        """The group of each row. Without groups, the table is one series."""
        return np.zeros(len(self), np.intp) if self.group is None else self.group.codes

    def column_digest(self, feature: Feature) -> str | None:
        """None where the dataset does not hold the column as that kind."""
        name, kind = feature
        if kind == "raw":
            return digest([self.raw[name].values])[:12] if name in self.raw else None
        if kind == "categorical":
            column = self.categorical.get(name)
            return None if column is None else digest([column.codes, column.names])[:12]
        values = (self.numeric if kind == "numeric" else self.text).get(name)
        return None if values is None else digest([values])[:12]

    @property
    def numbers(self) -> dict[str, Floats]:
        """Every feature that holds numbers, in whichever form a model takes it."""
        raw = {name: column.finite for name, column in self.raw.items() if column.is_numeric}
        return raw | dict(self.numeric)

    @property
    def features(self) -> dict[str, NDArray[Any]]:
        """The values of every feature. A category is its code."""
        raw = {name: column.finite for name, column in self.raw.items()}
        codes = {name: column.codes for name, column in self.categorical.items()}
        return {**raw, **codes, **self.numeric, **self.text}

    @property
    def first_file_rows(self) -> int:
        """Those that stand before the rows of --test-data. Without that file, all."""
        return len(self) - self.test_file_rows

    @property
    def rows_of_test_file(self) -> Ints | None:
        """None without --test-data."""
        return np.arange(self.first_file_rows, len(self)) if self.test_file_rows else None

    def name_of_row(self, row: int) -> str:
        """Its place in its file, counting from 1 below the header."""
        of_file = " of the test file" if row >= self.first_file_rows else ""
        return f"data row {self.file_rows[row] + 1:,}{of_file}"

    @cached_property
    def target_digest(self) -> str:
        return digest([self.file_rows, self.target.values, self.target.class_names])

    @cached_property
    def with_gaps(self) -> frozenset[str]:
        return frozenset(name for name, values in self.numeric.items() if np.isnan(values).any())

    @cached_property
    def digest(self) -> str:
        parts: list[object] = [len(self)]
        if self.target.exists:
            parts += [self.target.name, self.target.values, self.target.class_names]
        if self.target.classes is not None and len(self.target.classes.places) > 2:
            parts += [self.target.classes.places]
        if self.target.weights is not None:
            parts += [self.target.weights.name, self.target.weights.values]
        for name, values in [*self.numeric.items(), *self.text.items()]:
            parts += [name, values]
        for name, raw in self.raw.items():
            parts += [name, raw.values]
        for column in [*self.categorical.values(), self.group, self.time, self.folds]:
            if column is not None:
                parts += [column.name, column.codes, column.levels]
        return digest(parts)


@dataclass(frozen=True, eq=False)
class ColumnStatistic:
    """A statistic of the data alone. `compute` takes the rows of a draw."""

    name: str
    compute: Callable[[Ints], Mapping[str, float]]
    # The columns whose missing cells it skips. A function of the user's names none.
    columns: Sequence[str] = ()
    # From each row's unit and the level: the limits that a formula gives, and the rules for them.
    formula: Callable[[Ints, float], tuple[tuple[float, float], tuple[str, ...]]] | None = None
