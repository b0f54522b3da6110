"""What models said about held-out rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from resample_cli.records.arrays import Floats, Ints, Mask
from resample_cli.records.data import Dataset
from resample_cli.records.plan import Split, tested_lines
from resample_cli.records.target import Target

PREDICTION_COLUMNS = ("model", "split", "row", "truth", "prediction")


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a model said about some rows, beside the truth. Classes are codes."""

    target: Target
    truth: NDArray[Any]
    predicted: NDArray[Any]
    probabilities: Floats | None = None
    # Scores that only rank: one column per class or, for two classes, a vector for the second.
    margins: Floats | None = None
    # Whether the model gave its probabilities as float32, whose log loss is clipped sooner.
    single_precision: bool = False
    # Each line's row of the dataset, by which its weight and any other column are looked up.
    rows: Ints | None = None
    # For items without a truth: the mean of each value over the tries, and last their number.
    marks: Floats | None = None
    # The lower and the upper limit of each line's prediction interval.
    bounds: Floats | None = None
    # In time order: the first tested time of each line's split. None where they are of one split.
    origins: Ints | None = None

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def class_count(self) -> int:
        return len(self.target.class_names)

    @property
    def errors(self) -> Floats:
        return self.target.errors(self.truth, self.predicted)

    def with_unknown_labels_wrong(self) -> "Outcomes":
        """A label such as ERROR becomes a false alarm. It would pass for a true negative."""
        target = self.target
        if target.is_real_class.all():
            return self
        is_alarm = ~target.is_real_class[self.predicted] & (self.truth != target.positive)
        return replace(self, predicted=np.where(is_alarm, target.positive or 0, self.predicted))

    def of_rows(self, column: NDArray[Any]) -> NDArray[Any]:
        """Each line's value in a column that a metric reads, which goes wherever the label goes."""
        assert self.rows is not None
        givers = self.target.givers
        return column[self.rows if givers is None else givers[self.rows]]

    @property
    def weights(self) -> Floats | None:
        """None where every line counts the same."""
        weights = self.target.weights
        if weights is None or not weights.are_uneven:
            return None
        assert self.rows is not None
        return weights.values[self.rows]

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
            self.single_precision,
            None if self.rows is None else self.rows[lines],
            None if self.marks is None else self.marks[lines],
            None if self.bounds is None else self.bounds[lines],
            None if self.origins is None else self.origins[lines],
        )

    @staticmethod
    def join(parts: "Sequence[Outcomes]") -> "Outcomes":
        def joined(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            return None if any(a is None for a in arrays) else np.concatenate(arrays)

        names = ("truth", "predicted", "probabilities", "margins", "rows", "marks", "bounds")
        return replace(parts[0], origins=None, **{name: joined(name) for name in names})


@dataclass(frozen=True, eq=False)
class Predictions:
    """One model's held-out outcomes: a line per split and row, in the order of the splits."""

    outcomes: Outcomes
    rows: Ints
    splits: Ints

    def __post_init__(self) -> None:
        if self.outcomes.rows is not self.rows:
            object.__setattr__(self, "outcomes", replace(self.outcomes, rows=self.rows))

    def take(self, lines: Mask | slice) -> "Predictions":
        outcomes = self.outcomes.take(lines)
        assert outcomes.rows is not None
        return Predictions(outcomes, outcomes.rows, self.splits[lines])

    @staticmethod
    def of_splits(parts: Sequence[Outcomes], splits: Sequence[Split]) -> "Predictions":
        return Predictions(Outcomes.join(parts), *tested_lines(splits))

    def between(self, first_split: int, end_split: int) -> "Predictions":
        start, end = np.searchsorted(self.splits, [first_split, end_split])
        return self.take(slice(start, end))


@dataclass(frozen=True, eq=False)
class Export:
    """What `--predictions` writes. `about` holds each model's SavedFacts, as JSON."""

    dataset: Dataset
    predictions: Mapping[str, Predictions]
    about: Mapping[str, str]
    # For a model with doubts: that cell on each line but its first.
    reminders: Mapping[str, str]
