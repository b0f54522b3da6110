"""The usable rows of a table, with each column in its role."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resample_cli.records.arrays import Floats, Ints, digest

Task = Literal["classification", "regression"]


# A categorical column is encoded in at most this many columns; the rarest share the last.
MAX_CATEGORIES = 100
# The share of one class from which accuracy says little.
UNBALANCED = 0.85
_TRAINING_SIDE = ("train", "training", "-1")


class Origin(NamedTuple):
    """What was decided in opening a file."""

    encoding: str | None
    sheet: str | None


# A column and one of its values. None stands for all rows.
Subgroup = tuple[str, str] | None


class Shortfall(NamedTuple):
    missing: int
    rows: int


class Feature(NamedTuple):
    name: str
    kind: Literal["numeric", "categorical", "text", "raw"]


@dataclass(frozen=True, eq=False)
class Categories:
    """A column as integer codes into its sorted levels. Code `len(levels)` means missing."""

    name: str
    codes: Ints
    levels: NDArray[Any]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(str(level) for level in self.levels.tolist())

    @cached_property
    def occurring(self) -> list[str]:
        """The names of the values that some row has, with that of a missing one."""
        return [self.name_of(code) for code in np.unique(self.codes).tolist()]

    @cached_property
    def training_side(self) -> int | None:
        """In a fold column: the code of the rows that only train. scikit-learn marks them -1."""
        names = [name.casefold() for name in self.names]
        flag = re.fullmatch(r"(?i)(?:is|in)?[\W_]?(train|test|val)(?:ing|id)?", self.name)
        if flag and names in (["0", "1"], ["false", "true"]):
            return int(flag[1].lower() == "train")
        return next((code for code, name in enumerate(names) if name in _TRAINING_SIDE), None)

    @cached_property
    def test_side(self) -> int | None:
        """In a fold column of just two values, of which one only trains: the other's code."""
        if len(self.levels) != 2 or self.training_side is None:
            return None
        return 1 - self.training_side

    def name_of(self, code: int) -> str:
        return self.names[code] if code < len(self.names) else "(missing)"


class SliceColumn(NamedTuple):
    """A column by which rows can be described: labels, numbers, or dates as days since 1970."""

    name: str
    values: Categories | Floats
    are_dates: bool = False


@dataclass(frozen=True, eq=False)
class RawColumn:
    """A column as pandas reads it: one Series for each table."""

    parts: Sequence[Any]

    @property
    def is_numeric(self) -> bool:
        return all(part.dtype.kind in "iuf" for part in self.parts)

    @cached_property
    def values(self) -> NDArray[Any]:
        """For the checks and the digests: its numbers, or else its cells as text."""
        if self.is_numeric:
            return np.concatenate([part.to_numpy(float, na_value=np.nan) for part in self.parts])
        return np.array([repr(cell) for part in self.parts for cell in part.tolist()], dtype=object)


@dataclass(frozen=True, eq=False)
class Weights:
    """Sampling or exposure weights, one for each row."""

    name: str
    values: Floats

    @cached_property
    def are_uneven(self) -> bool:
        return bool(np.ptp(self.values) > 0)

    @cached_property
    def digest(self) -> str:
        return digest([self.values])


def effective_size(weights: Floats) -> float:
    """How many unweighted rows would give as steady a mean: Kish's (Σw)²/Σw²."""
    squares = float(weights @ weights)
    return float(weights.sum()) ** 2 / squares if squares else 0.0


@dataclass(frozen=True, eq=False)
class Target:
    """What is predicted: values, or codes into `classes`."""

    name: str
    values: NDArray[Any]
    classes: Categories | None = None
    positive: int | None = None
    weights: Weights | None = None
    # In a permutation: the row that each row's label came from.
    givers: Ints | None = None
    # Whether the positive class was chosen only for being the rarer one.
    is_positive_guessed: bool = False

    @property
    def is_weighted(self) -> bool:
        """Equal weights change no score, although they may change a fit."""
        return self.weights is not None and self.weights.are_uneven

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def class_names(self) -> tuple[str, ...]:
        return () if self.classes is None else self.classes.names

    @property
    def positive_label(self) -> Any:
        if self.classes is None or self.positive is None:
            return None
        return self.classes.levels.tolist()[self.positive]

    def largest_class(self, rows: Ints | slice = slice(None)) -> tuple[str, float]:
        """Its name, and its share of these rows or of their weight."""
        weights = None if self.weights is None else self.weights.values[rows]
        totals = np.bincount(self.values[rows], weights)
        return self.class_names[totals.argmax()], float(totals.max() / (totals.sum() or 1))

    def decode(self, values: NDArray[Any]) -> NDArray[Any]:
        """Codes as the user's own labels."""
        return values if self.classes is None else self.classes.levels[values]


@dataclass(frozen=True, eq=False)
class Dataset:
    """The usable rows of a table, with each column in its role."""

    source: str
    file_rows: Ints
    target: Target | None = None
    numeric: Mapping[str, Floats] = field(default_factory=dict)
    categorical: Mapping[str, Categories] = field(default_factory=dict)
    text: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    # For estimator objects: their features again, as pandas Series with the caller's own types and
    # index. A separate frame of test rows adds a second Series.
    given: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    raw: Mapping[str, RawColumn] = field(default_factory=dict)
    group: Categories | None = None
    time: Categories | None = None
    folds: Categories | None = None
    subgroups: Mapping[str, Categories] = field(default_factory=dict)
    ignored: Mapping[str, str] = field(default_factory=dict)
    rows_without_target: int = 0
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

    def __len__(self) -> int:
        return len(self.file_rows)

    @property
    def outcome(self) -> Target:
        """The target, for code that only runs when there is one."""
        assert self.target is not None
        return self.target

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

    @cached_property
    def target_digest(self) -> str:
        return digest([self.file_rows, self.outcome.values, self.outcome.class_names])

    @cached_property
    def with_gaps(self) -> frozenset[str]:
        return frozenset(name for name, values in self.numeric.items() if np.isnan(values).any())

    @cached_property
    def digest(self) -> str:
        parts: list[object] = [len(self)]
        if self.target is not None:
            parts += [self.target.name, self.target.values, self.target.class_names]
        if self.target is not None and self.target.weights is not None:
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
