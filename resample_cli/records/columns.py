"""Single columns of a dataset."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resample_cli.records.arrays import Floats, Ints, Mask, digest

_TRAINING_SIDE = ("train", "training", "-1")


class Feature(NamedTuple):
    name: str
    kind: Literal["numeric", "categorical", "text", "raw"]


@dataclass(frozen=True, eq=False)
class Categories:
    """A column as integer codes into its sorted levels. Code `len(levels)` means missing."""

    name: str
    codes: Ints
    levels: NDArray[Any]
    # For classes whose file declares their order: the place of each level in it.
    places: tuple[int, ...] = ()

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
        if code < len(self.names):
            return self.names[code]
        return "(blank)" if "(missing)" in self.names else "(missing)"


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
        """For the digests: its numbers, or else its cells as text."""
        if self.is_numeric:
            return np.concatenate([part.to_numpy(float, na_value=np.nan) for part in self.parts])
        return np.array([repr(cell) for part in self.parts for cell in part.tolist()], dtype=object)

    @property
    def is_missing(self) -> Mask:
        return np.concatenate([part.isna().to_numpy() for part in self.parts])

    @cached_property
    def finite(self) -> NDArray[Any]:
        """The same for the checks, to which an infinity says no more than a blank."""
        is_infinite = np.isinf(self.values) if self.is_numeric else np.False_
        return np.where(is_infinite, np.nan, self.values) if is_infinite.any() else self.values


@dataclass(frozen=True, eq=False)
class Verbatim:
    """Columns of texts that stand in for raw ones, by their names."""

    columns: Mapping[str, RawColumn]

    def __repr__(self) -> str:
        """This goes into the cache's key."""
        return digest([*self.columns, *(one.values for one in self.columns.values())])


@dataclass(frozen=True, eq=False)
class Weights:
    """Sampling or exposure weights, one for each row."""

    name: str
    values: Floats

    @cached_property
    def are_uneven(self) -> bool:
        return bool(np.ptp(self.values) > 0)

    @cached_property
    def matters(self) -> Mask:
        """Whether each row counts for anything: its weight is over a hundredth of the mean."""
        return np.asarray(self.values > self.values.mean() / 100)

    @cached_property
    def digest(self) -> str:
        return digest([self.values])


def effective_size(weights: Floats) -> float:
    """How many unweighted rows would give as steady a mean: Kish's (Σw)²/Σw²."""
    squares = float(weights @ weights)
    return float(weights.sum()) ** 2 / squares if squares else 0.0
