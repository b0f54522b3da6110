"""A column of existing predictions, as a model."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from resample_cli.data import labels
from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.labels import label_key
from resample_cli.data.target import as_probabilities
from resample_cli.engine.given_model import GivenModel
from resample_cli.engine.job import Job
from resample_cli.engine.model import Model
from resample_cli.engine.probes.probe import Arrays
from resample_cli.errors import InputError
from resample_cli.models.written import InSpec, Setting
from resample_cli.options.names import Name
from resample_cli.records import (
    Dataset,
    Feature,
    Finding,
    Floats,
    Ints,
    Mask,
    Plan,
    Split,
    Target,
    Task,
    tested_lines,
)
from resample_cli.records.arrays import at_precision_of
from resample_cli.report import Code, ModelSource
from resample_cli.text.phrases import counted, listing, quoted

DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class ColumnValues:
    """Its methods take the numbers of rows, where an estimator's take their features."""

    name: str
    predicted: NDArray[Any]
    has_value: Mask
    locate: Callable[[int], str]
    # One column for each class, or else scores for the second class.
    probabilities: Floats | None = None
    margins: Floats | None = None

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


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnModel(GivenModel):
    predictor: ColumnValues

    def query(self, dataset: Dataset, rows: Ints) -> Ints:
        return rows

    def probed(self, job: Job, split: Split) -> Arrays:
        """It has no features to be asked about."""
        return {}

    def rows_for_training_scores(self) -> Ints:
        return np.flatnonzero(self.predictor.has_value)

    def check(self, plans: Iterable[Plan]) -> None:
        """Refuse a gap in the tested rows. A lag has none for the first, which are never tested."""
        for plan in plans:
            rows = np.unique(tested_lines(plan.splits)[0])
            gaps = rows[~self.predictor.has_value[rows]]
            if len(gaps):
                raise InputError(
                    f"The column {quoted(self.predictor.name)} has no prediction here, but the row "
                    f"is tested ({counted(len(gaps), 'such row')} in all).",
                    "Fill it in or remove the row: all models must be scored on the same rows.",
                    self.predictor.locate(int(gaps[0])),
                )


@dataclass(frozen=True)
class ColumnSpec(InSpec):
    needs_matching = True
    takes_keys = ("proba",)

    @property
    def where(self) -> str:
        return self.at("column")

    def column(self, builder: DatasetBuilder) -> str:
        return builder.table.find(Name(str(self.keys.column), self.at("column")))

    def predicted_columns(self, builder: DatasetBuilder) -> list[str]:
        return [self.column(builder)]

    def suggested_task(self, builder: DatasetBuilder, target: Name) -> Task:
        names = (builder.table.find(target), self.column(builder))
        if self.keys.proba or builder.content(names[0]) == "words":
            return "classification"
        if builder.roles.prefers_values:
            return "regression"
        truth, own = (builder.reader.labels(name, are_codes=False).levels for name in names)
        are_classes = "f" not in (truth.dtype.kind, own.dtype.kind) and len(truth) <= 20
        return "classification" if are_classes else "regression"

    def build(self, features: tuple[Feature, ...], setting: Setting) -> Model:
        builder, target = setting.builder, setting.dataset.target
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
            model = ColumnValues(name, values, ~np.isnan(values), builder.locate)
        else:
            model = self._of_labels(name, builder, target)
        return ColumnModel(
            name=self.name,
            predictor=model,
            source=ModelSource(kind="column", column=name),
            gives_probabilities=model.probabilities is not None,
            gives_ranking=self.keys.proba,
            gives_labels=model.margins is None or self.keys.threshold is not None,
            scores_the_positive=self.keys.proba,
        )

    def findings(self, models: Mapping[str, Model], setting: Setting) -> Iterator[Finding]:
        """Warn where this column is another model's feature, and nobody asked for that."""
        name = self.column(setting.builder)
        users = [
            one.name
            for one in setting.written
            if isinstance(one, InSpec) and one.can_refit and not one.columns.features
            if name in models[one.name].columns
        ]
        if users:
            yield Finding(
                Code.COLUMN_AS_FEATURE,
                f"{quoted(name)} holds the predictions of {quoted(self.name)}, and is also a "
                f"feature of {listing(map(quoted, users))}. If it will be known at the time of "
                "prediction, list it under `features`.",
                advice=[{"drop": [name]}],
                remedy="If not, drop it.",
                column=name,
                models=users,
            )

    def _of_labels(self, name: str, builder: DatasetBuilder, target: Target) -> ColumnValues:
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
        return ColumnValues(name, predicted, ~labels.is_missing(column), builder.locate)

    def _of_scores(self, name: str, builder: DatasetBuilder, target: Target) -> ColumnValues:
        if len(target.class_names) != 2 or target.positive is None:
            raise InputError(
                "`proba` needs a target with two classes.", "Remove it.", self.at("proba")
            )
        scores, positive = builder.numbers(name), target.positive
        threshold = DEFAULT_THRESHOLD if self.keys.threshold is None else self.keys.threshold
        predicted = target.decode(
            np.where(scores >= at_precision_of(scores, threshold), positive, 1 - positive)
        )
        model = ColumnValues(name, predicted, ~np.isnan(scores), builder.locate)
        if (probabilities := as_probabilities(scores)) is None:
            return replace(model, margins=scores if positive == 1 else -scores)
        both = np.column_stack([1 - probabilities, probabilities])
        return replace(model, probabilities=both if positive == 1 else both[:, ::-1])
