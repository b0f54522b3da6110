"""The frozen records that the stages hand to one another."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
Task = Literal["classification", "regression"]


def digest(parts: Iterable[object]) -> str:
    """A short fingerprint of arrays and plain values."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype.kind in "biuf":
            state.update(np.ascontiguousarray(part).data)
        else:
            state.update(repr(part.tolist() if isinstance(part, np.ndarray) else part).encode())
        state.update(b"\0")
    return state.hexdigest()[:32]


@dataclass(frozen=True, eq=False)
class Categories:
    """A column as integer codes into its sorted levels. Code `len(levels)` means missing."""

    name: str
    codes: Ints
    levels: NDArray[Any]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(str(level) for level in self.levels.tolist())

    def name_of(self, code: int) -> str:
        return self.names[code] if code < len(self.names) else "(missing)"


@dataclass(frozen=True, eq=False)
class Target:
    """What is predicted: values, or codes into `classes`."""

    name: str
    values: NDArray[Any]
    classes: Categories | None = None
    positive: int | None = None

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def class_names(self) -> tuple[str, ...]:
        return () if self.classes is None else self.classes.names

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
    group: Categories | None = None
    time: Categories | None = None
    folds: Categories | None = None
    subgroups: Mapping[str, Categories] = field(default_factory=dict)
    ignored: Mapping[str, str] = field(default_factory=dict)
    rows_without_target: int = 0
    # With a separate test file, its rows are the last ones.
    test_file_rows: int = 0

    def __len__(self) -> int:
        return len(self.file_rows)

    @property
    def outcome(self) -> Target:
        """The target, for code that only runs when there is one."""
        assert self.target is not None
        return self.target

    def column_digest(self, feature: "Feature") -> str | None:
        """None where the dataset does not hold the column as that kind."""
        name, kind = feature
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
        for name, values in [*self.numeric.items(), *self.text.items()]:
            parts += [name, values]
        for column in [*self.categorical.values(), self.group, self.time, self.folds]:
            if column is not None:
                parts += [column.name, column.codes, column.levels]
        return digest(parts)


@dataclass(frozen=True, eq=False)
class Split:
    """Rows to test on. The training rows are made on demand, as they take far more room."""

    test: Ints
    train: Callable[[], Ints]
    train_size: int
    repeat: int = 0

    @classmethod
    def of(cls, train: Ints, test: Ints, repeat: int = 0) -> Self:
        return cls(test, train.view, len(train), repeat)


def tested_lines(splits: Sequence[Split]) -> tuple[Ints, Ints]:
    """Every split's test rows, end to end, and the number of the split that each belongs to."""
    tests = [split.test for split in splits]
    return np.concatenate(tests), np.repeat(np.arange(len(tests)), [len(test) for test in tests])


Design = Literal["test-set", "resampled", "leave-one-out", "bootstrap"]


@dataclass(frozen=True, eq=False)
class Plan:
    """Which rows train and which test, split by split. Splits are in the order of their repeats."""

    scheme: str
    description: str
    design: Design
    splits: Sequence[Split]
    # What else decides the training rows, where the test rows alone do not.
    limits: str = ""

    @cached_property
    def repeats(self) -> Ints:
        return np.array([split.repeat for split in self.splits])

    @property
    def repeat_count(self) -> int:
        return int(self.repeats[-1]) + 1

    @cached_property
    def test_size(self) -> float:
        return float(np.mean([len(split.test) for split in self.splits]))

    @property
    def has_single_rows(self) -> bool:
        return self.design == "leave-one-out" and self.test_size == 1

    @cached_property
    def train_size(self) -> float:
        return float(np.mean([split.train_size for split in self.splits]))

    @cached_property
    def digest(self) -> str:
        return digest([self.scheme, self.limits, *(split.test for split in self.splits)])


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a model said about some rows, beside the truth. Classes are codes."""

    target: Target
    truth: NDArray[Any]
    predicted: NDArray[Any]
    probabilities: Floats | None = None
    # Scores that only rank: one column per class or, for two classes, a vector for the second.
    margins: Floats | None = None

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def class_count(self) -> int:
        return len(self.target.class_names)

    def ranking(self, label: int) -> Floats:
        """Scores that are higher for rows more likely to be of the class `label`."""
        if self.margins is None:
            assert self.probabilities is not None
            return self.probabilities[:, label]
        if self.margins.ndim == 2:
            return self.margins[:, label]
        return self.margins if label == 1 else -self.margins

    def take(self, lines: Ints | Mask | slice) -> "Outcomes":
        return Outcomes(
            self.target,
            self.truth[lines],
            self.predicted[lines],
            None if self.probabilities is None else self.probabilities[lines],
            None if self.margins is None else self.margins[lines],
        )

    @staticmethod
    def join(parts: "Sequence[Outcomes]") -> "Outcomes":
        def joined(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            return None if any(a is None for a in arrays) else np.concatenate(arrays)

        names = ("truth", "predicted", "probabilities", "margins")
        return Outcomes(parts[0].target, *map(joined, names))


@dataclass(frozen=True, eq=False)
class Predictions:
    """One model's held-out outcomes: a line per split and row, in the order of the splits."""

    outcomes: Outcomes
    rows: Ints
    splits: Ints

    def take(self, lines: Mask | slice) -> "Predictions":
        return Predictions(self.outcomes.take(lines), self.rows[lines], self.splits[lines])

    @staticmethod
    def of_splits(parts: Sequence[Outcomes], splits: Sequence[Split]) -> "Predictions":
        return Predictions(Outcomes.join(parts), *tested_lines(splits))

    def between(self, first_split: int, end_split: int) -> "Predictions":
        start, end = np.searchsorted(self.splits, [first_split, end_split])
        return self.take(slice(start, end))


@dataclass(frozen=True, eq=False)
class Component:
    """An estimator or a step, ready to be constructed."""

    factory: Callable[..., Any]
    params: Mapping[str, Any]
    # The class and its parameters as written: components with equal keys give equal fits.
    key: str
    # Where the class is defined, and where the spec found it.
    modules: frozenset[str] = frozenset()

    def with_params(self, params: Mapping[str, Any], written: str) -> "Component":
        return replace(self, params={**self.params, **params}, key=f"{self.key} {written}")

    def build(self) -> Any:
        """A new, unfitted instance. A name such as `estimator__alpha` reaches a nested one."""
        values = {name: _built(value) for name, value in self.params.items()}
        nested = {name: values.pop(name) for name in self.params if "__" in name}
        instance = self.factory(**values)
        if nested:
            instance.set_params(**nested)
        return instance


def _built(value: Any) -> Any:
    if isinstance(value, Component):
        return value.build()
    if isinstance(value, list | tuple):
        return type(value)(_built(item) for item in value)
    if isinstance(value, dict):
        return {key: _built(item) for key, item in value.items()}
    return value


class Feature(NamedTuple):
    name: str
    kind: Literal["numeric", "categorical", "text"]


@dataclass(frozen=True, eq=False)
class Candidate:
    """One complete setting of a model. A model without a search has a single one."""

    features: tuple[Feature, ...]
    preprocess: bool
    target_transform: str | None
    steps: tuple[Component, ...]
    estimator: Component
    threshold: float | None
    # The searched values, as they are reported.
    params: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    candidates: tuple[Candidate, ...]
    searched: bool
    # For each searched parameter whose order is known: are its lower values the simpler ones?
    lower_is_simpler: Mapping[str, bool]
    is_constant: bool
    gives_probabilities: bool
    gives_ranking: bool


@dataclass(frozen=True)
class Term:
    """What a rule is about: a metric, perhaps of one model or one subgroup, or a statistic."""

    measure: str
    model: str | None = None
    subgroup: tuple[str, str] | None = None


@dataclass(frozen=True)
class Rule:
    """`left OPERATOR right + bound`. Without `right`, the bound is a plain threshold."""

    text: str
    left: Term
    operator: str
    right: Term | None
    bound: float
    where: str = ""


@dataclass(frozen=True, eq=False)
class ColumnStatistic:
    """A statistic of the data alone. `compute` takes the rows of a draw."""

    name: str
    compute: Callable[[Ints], Mapping[str, float]]


@dataclass(frozen=True, eq=False)
class Export:
    """What `--predictions` writes. `about` holds each model's SavedFacts, as JSON."""

    dataset: Dataset
    predictions: Mapping[str, Predictions]
    about: Mapping[str, str]


PREDICTION_COLUMNS = ("model", "split", "row", "truth", "prediction")

# The key of a model's search that tunes its decision threshold, not its estimator.
THRESHOLD = "threshold"

# Beyond this many rows or groups, a jackknife leaves out several at a time.
JACKKNIFE_PARTS = 1_000

# A categorical column is encoded in at most this many columns; the rarest share the last.
MAX_CATEGORIES = 100


class Progress:
    """Told of the work as it is planned and done. This one shows nothing."""

    def add(self, steps: int) -> None:
        """More steps lie ahead or, if negative, fewer."""

    def advance(self) -> None:
        """One step is done."""

    def note(self, message: str) -> None:
        """Something about the run that changes no result."""
