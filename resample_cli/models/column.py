"""A column of existing predictions, as a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from resample_cli.data import labels
from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.target import as_probabilities
from resample_cli.errors import InputError
from resample_cli.models.estimator.written import WrittenModel
from resample_cli.models.trained.classes import label_key
from resample_cli.options.names import Name
from resample_cli.records import Floats, Ints, Mask, Model, Target, Task
from resample_cli.report import ModelSource
from resample_cli.text.phrases import counted, listing, quoted

DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class ColumnModel:
    """Its methods take the numbers of rows, where an estimator's take their features."""

    name: str
    predicted: NDArray[Any]
    has_value: Mask
    locate: Callable[[int], str]
    # One column for each class, or else scores for the second class.
    probabilities: Floats | None = None
    margins: Floats | None = None

    def check(self, rows: Ints) -> None:
        """Refuse a gap in these rows. A lag has none for the first rows, which are never tested."""
        gaps = rows[~self.has_value[rows]]
        if len(gaps):
            raise InputError(
                f"The column {quoted(self.name)} has no prediction here, but the row is tested "
                f"({counted(len(gaps), 'such row')} in all).",
                "Fill it in or remove the row: all models must be scored on the same rows.",
                self.locate(int(gaps[0])),
            )

    def predict(self, rows: Ints) -> NDArray[Any]:
        return self.predicted[rows]

    @available_if(lambda self: self.probabilities is not None)  # type: ignore[untyped-decorator]
    def predict_proba(self, rows: Ints) -> Floats:
        assert self.probabilities is not None
        return self.probabilities[rows]

    @available_if(lambda self: self.margins is not None)  # type: ignore[untyped-decorator]
    def decision_function(self, rows: Ints) -> Floats:
        assert self.margins is not None
        return self.margins[rows]


@dataclass(frozen=True)
class ColumnSpec(WrittenModel):
    def column(self, builder: DatasetBuilder) -> str:
        return builder.table.find(Name(str(self.keys.column), self.at("column")))

    def task(self, builder: DatasetBuilder, target: Name) -> Task:
        """The task that the values suggest, for a run in which no other model has one."""
        names = (builder.table.find(target), self.column(builder))
        if self.keys.proba or builder.content(names[0]) == "words":
            return "classification"
        truth, own = (builder.reader.labels(name, are_codes=False).levels for name in names)
        are_classes = "f" not in (truth.dtype.kind, own.dtype.kind) and len(truth) <= 20
        return "classification" if are_classes else "regression"

    def build(self, builder: DatasetBuilder, target: Target) -> Model:
        name = self.column(builder)
        if name == target.name:
            raise InputError(
                f"The column {quoted(name)} is the target itself.",
                "Name the column that holds the predictions.",
                self.at("column"),
            )
        if self.keys.proba:
            model = self._of_scores(name, builder, target)
        elif self.keys.threshold is not None:
            raise InputError(
                "A threshold needs scores.", "Add `proba: true`.", self.at("threshold")
            )
        elif target.classes is None:
            values = builder.numbers(name)
            model = ColumnModel(name, values, ~np.isnan(values), builder.locate)
        else:
            model = self._of_labels(name, builder, target)
        return Model.without_fit(
            self.name,
            model,
            ModelSource(kind="column", column=name),
            gives_labels=model.margins is None or self.keys.threshold is not None,
            scores_the_positive=self.keys.proba,
        )

    def _of_labels(self, name: str, builder: DatasetBuilder, target: Target) -> ColumnModel:
        column = builder.labels(name)
        code_of = {label_key(level): code for code, level in enumerate(target.class_names)}
        codes = np.array([*(code_of.get(label_key(level), -1) for level in column.names), 0])
        if codes.min() < 0:
            row = int((codes[column.codes] < 0).argmax())
            raise InputError(
                f"The column {quoted(name)} has {quoted(column.names[column.codes[row]])}, which "
                f"is none of the target's classes ({listing(target.class_names)}).",
                "Write the labels as the target does. If these are scores, add `proba: true`.",
                builder.locate(row),
            )
        predicted = target.decode(codes[column.codes])
        return ColumnModel(name, predicted, ~labels.is_missing(column), builder.locate)

    def _of_scores(self, name: str, builder: DatasetBuilder, target: Target) -> ColumnModel:
        if len(target.class_names) != 2 or target.positive is None:
            raise InputError(
                "`proba` needs a target with two classes.", "Remove it.", self.at("proba")
            )
        scores, positive = builder.numbers(name), target.positive
        threshold = DEFAULT_THRESHOLD if self.keys.threshold is None else self.keys.threshold
        predicted = target.decode(np.where(scores >= threshold, positive, 1 - positive))
        model = ColumnModel(name, predicted, ~np.isnan(scores), builder.locate)
        if (probabilities := as_probabilities(scores)) is None:
            return replace(model, margins=scores if positive == 1 else -scores)
        both = np.column_stack([1 - probabilities, probabilities])
        return replace(model, probabilities=both if positive == 1 else both[:, ::-1])
