"""The kind of model that comes trained: it is loaded, and finds its columns and its task."""

import warnings
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.data.builder import DatasetBuilder
from resample_cli.errors import USER_FAILURES, InputError
from resample_cli.estimators.introspection import task_of
from resample_cli.models.trained import columns
from resample_cli.models.trained.adapter import Adapter, FromProbabilities, Plain
from resample_cli.models.trained.loading import Loaded, load_trained
from resample_cli.models.trained.matched import Matched
from resample_cli.models.written import InSpec
from resample_cli.options.names import Name
from resample_cli.records import Task
from resample_cli.text.phrases import cause, counted, listing, quoted

# A target with more values than this is a quantity, unless the model says otherwise.
MOST_CLASSES = 20


@dataclass(frozen=True)
class TrainedSpec(InSpec):
    came_trained = True
    needs_matching = True
    takes_keys = ("trusted", "labels", "features", "drop", "preprocess")

    def stray_keys(self, own_key: str) -> dict[str, str]:
        stray, preprocess = super().stray_keys(own_key), self.keys.preprocess
        if "preprocess" in self.keys.model_fields_set and preprocess in ("auto", "sparse"):
            stray["preprocess"] = f"preprocess: {preprocess}"
        return stray

    @property
    def where(self) -> str:
        return self.at("trained")

    @cached_property
    def loaded(self) -> Loaded:
        trusted = [*self.options.trust, *self.keys.trusted]
        return load_trained(self.keys.trained, trusted, self.where)

    @property
    def _file_or_place(self) -> str:
        return self.loaded.source.file or self.where

    def options_used(self) -> set[str]:
        trust = {"trust"} if str(self.keys.trained).lower().endswith(".skops") else set()
        return trust if self.keys.features else {*trust, "features"}

    def model_file(self) -> str | None:
        return self.loaded.source.file

    def matched(self, builder: DatasetBuilder, target: Name) -> Matched:
        name = builder.table.find(target)
        adapter, found = self._columns(builder, name)
        if name in found:
            raise InputError(
                f"The model was trained with the target {quoted(name)} among its features.",
                "A model that sees its target proves nothing. Check --target, or train it again.",
                self._file_or_place,
            )
        model = adapter.model
        task = None if isinstance(model, Plain) else task_of(model)
        written = {field.name: getattr(self, field.name) for field in fields(self)}
        matched = Matched(**written, loaded=self.loaded, adapter=adapter, taken=found, classes=None)
        if task == "regression" or hasattr(model, "classes_"):
            classes = np.asarray(getattr(model, "classes_", ())).tolist()
            return replace(matched, classes=classes or None)
        frame = pd.DataFrame(
            {part.name: part for part in (builder.raw_parts(c)[-1] for c in found)}
        )
        try:
            return _by_its_answers(matched, task, frame, builder, name)
        except USER_FAILURES as error:
            raise InputError(
                f"The model cannot predict from {listing(map(quoted, found))}: {cause(error)}",
                "Check that the data have the columns that it was trained on.",
                self._file_or_place,
            ) from error

    def _columns(self, builder: DatasetBuilder, target: str) -> tuple[Adapter, list[str]]:
        model, table = self.loaded.model, builder.table
        native = getattr(model, "native", model)
        names = columns.feature_names(native)
        if names is not None:
            unused = columns.unused_names(native)
            names = [name for name in names if name not in unused]
            return Adapter(model, names), columns.columns_for(names, table, self._file_or_place)
        dropped = {table.find(name) for name in self.columns.drop}
        found = [table.find(name) for name in self.columns.features] or [
            name for name in builder.without_role() if name != target
        ]
        found = [name for name in found if name not in dropped]
        count = _feature_count(native)
        if count not in (None, len(found)):
            raise InputError(
                f"The model takes {counted(count, 'column')} and does not know their names, but "
                f"the data give it {len(found):,}: {listing(map(quoted, found))}.",
                "Name its columns with --feature, in the order that it was trained on.",
                self._file_or_place,
            )
        return Adapter(model, by_position=count is not None), found


def _feature_count(model: Any) -> Any:
    """How many columns a model took that was trained on a bare matrix. None if it does not say."""
    for attribute in ("n_features_in_", "num_feature", "num_features"):
        if (count := getattr(model, attribute, None)) is not None:
            return count() if callable(count) else count
    return None


def _by_its_answers(
    matched: Matched, stated: Task | None, frame: pd.DataFrame, builder: DatasetBuilder, target: str
) -> Matched:
    """Tell the task and the classes of a model that states neither, from what it predicts."""
    adapter, model = matched.adapter, matched.adapter.model
    with warnings.catch_warnings(action="ignore"):
        if hasattr(model, "look_at"):
            model.look_at(adapter.query(frame))
        answers = adapter.predict(frame).reshape(len(frame), -1)
    if hasattr(model, "classes_"):
        return replace(matched, classes=model.classes_.tolist())
    levels = builder.reader.labels(target, are_codes=False).levels
    has_classes = levels.dtype.kind not in "iuf" or (
        levels.dtype.kind != "f" and len(levels) <= MOST_CLASSES
    )
    are_labels = answers.dtype.kind != "f" or (answers % 1 == 0).all()
    if answers.shape[1] == 1 and are_labels and (has_classes or stated == "classification"):
        return replace(matched, classes=pd.unique(answers[:, 0]).tolist())
    are_shares = answers.dtype.kind == "f" and answers.min() >= 0 and answers.max() <= 1
    if has_classes and are_shares and (answers.shape[1] > 1 or len(levels) == 2):
        classes = np.arange(max(answers.shape[1], 2))
        adapter = replace(adapter, model=FromProbabilities(model, classes))
        return replace(matched, adapter=adapter, classes=classes.tolist())
    return matched
