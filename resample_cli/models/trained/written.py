"""A trained model of a spec: loaded, and matched to the columns and labels of the data."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.misreadings import unseen_warnings
from resample_cli.errors import USER_FAILURES, InputError
from resample_cli.estimators.introspection import libraries_of, task_of
from resample_cli.models.estimator.written import WrittenModel, check_threshold
from resample_cli.models.trained import columns
from resample_cli.models.trained.adapter import Adapter, FromProbabilities, Plain
from resample_cli.models.trained.classes import label_key, match_classes
from resample_cli.models.trained.loading import Loaded, load_trained
from resample_cli.options.names import Name
from resample_cli.records import Categories, Feature, Finding, Model, Task
from resample_cli.report import Code
from resample_cli.saving.provenance import Provenance
from resample_cli.spec.keys import LoaderKeys
from resample_cli.spec.objects import reportable
from resample_cli.text.phrases import cause, counted, listing, quoted

# A target with more values than this is a quantity, unless the model says otherwise.
MOST_CLASSES = 20


@dataclass(frozen=True)
class Matched:
    """A trained model that knows its columns."""

    adapter: Adapter
    columns: Sequence[str]
    task: Task
    # Its own classes, as far as they are known.
    classes: Sequence[Any] = ()


@dataclass(frozen=True)
class TrainedSpec(WrittenModel):
    # The types that --trust lists.
    trusted: Sequence[str] = ()

    @cached_property
    def loaded(self) -> Loaded:
        trusted = [*self.trusted, *self.keys.trusted]
        return load_trained(self.keys.trained, trusted, self.at("trained"))

    @cached_property
    def provenance(self) -> Provenance | None:
        return Provenance.of_model(self.loaded.model)

    @property
    def where(self) -> str:
        return self.loaded.source.file or self.at("trained")

    def match(self, builder: DatasetBuilder, target: Name) -> Matched:
        """Find the model's columns and its task. `builder` has every role but the target."""
        name = builder.table.find(target)
        adapter, found = self._columns(builder, name)
        if name in found:
            raise InputError(
                f"The model was trained with the target {quoted(name)} among its features.",
                "A model that sees its target proves nothing. Check --target, or train it again.",
                self.where,
            )
        model = adapter.model
        task = None if isinstance(model, Plain) else task_of(model)
        if task == "regression" or hasattr(model, "classes_"):
            classes = np.asarray(getattr(model, "classes_", ())).tolist()
            return Matched(adapter, found, "classification" if classes else "regression", classes)
        frame = pd.DataFrame(
            {part.name: part for part in (builder.raw_parts(c)[-1] for c in found)}
        )
        try:
            return _by_its_answers(
                Matched(adapter, found, task or "regression"), frame, builder, name
            )
        except USER_FAILURES as error:
            raise InputError(
                f"The model cannot predict from {listing(map(quoted, found))}: {cause(error)}",
                "Check that the data have the columns that it was trained on.",
                self.where,
            ) from error

    def _columns(self, builder: DatasetBuilder, target: str) -> tuple[Adapter, list[str]]:
        model, table = self.loaded.model, builder.table
        native = getattr(model, "native", model)
        names = columns.feature_names(native)
        if names is not None:
            unused = columns.unused_names(native)
            names = [name for name in names if name not in unused]
            return Adapter(model, names), columns.columns_for(names, table, self.where)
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
                self.where,
            )
        return Adapter(model, by_position=count is not None), found

    def labels(self, matched: Matched, target: Categories, positive: Name | None) -> dict[Any, Any]:
        """The target's label for each of the model's classes."""
        classes = list(matched.classes)
        if not hasattr(matched.adapter.model, "classes_"):
            # Only its answers are known, and those need not show every class that it has.
            keys, levels = set(map(label_key, classes)), target.levels.tolist()
            if keys <= set(map(label_key, levels)) and not self.keys.labels:
                classes += [level for level in levels if label_key(level) not in keys]
            elif keys < {0, 1}:
                classes = [0, 1]
        is_numbered = isinstance(matched.adapter.model, FromProbabilities) and len(classes) > 2
        if is_numbered and not self.keys.labels and target.levels.tolist() != classes:
            raise InputError(
                f"The model knows its {len(classes)} classes only by their numbers, from 0, and "
                f"the target has {listing(target.names)}.",
                "In a spec, give the model the label of each: `labels: {0: LABEL, 1: LABEL, ...}`.",
                self.where,
            )
        return match_classes(classes, target, self.keys.labels, positive, self.where)

    def features(self, matched: Matched, builder: DatasetBuilder) -> tuple[Feature, ...]:
        if self.keys.preprocess != "none":
            return tuple(map(builder.load_raw, matched.columns))
        choice = replace(self.columns, features=list(map(Name, matched.columns)), drop=())
        by_name = {feature.name: feature for feature in builder.features(choice, self.name)}
        return tuple(by_name[name] for name in matched.columns)

    def build(
        self, matched: Matched, builder: DatasetBuilder, features: tuple[Feature, ...]
    ) -> Model:
        adapter, source, target = matched.adapter, self.loaded.source, builder.target
        assert target is not None
        if reads_cells(adapter.model):
            adapter = replace(adapter, cells=builder.cells_frame(matched.columns))
        if self.keys.threshold is not None:
            gives_probabilities = hasattr(adapter, "predict_proba")
            check_threshold(self.name, target, gives_probabilities, self.at("threshold"))
        mapped = {
            str(own): str(label)
            for own, label in adapter.labels.items()
            if label_key(own) != label_key(label)
        }
        by_position = list(matched.columns) if adapter.by_position else []
        source = source.model_copy(update={"labels": mapped, "columns": by_position})
        written = self.keys.trained
        return Model.without_fit(
            self.name,
            adapter,
            source,
            features,
            "none" if self.keys.preprocess == "none" else "raw",
            self.keys.threshold,
            fixed_params=reportable(written.params) if isinstance(written, LoaderKeys) else {},
            libraries=libraries_of(self.loaded.model),
        )

    def warnings(self, matched: Matched) -> Iterator[Finding]:
        for text in self.loaded.warnings:
            yield Finding(Code.MODEL_VERSION, f"{quoted(self.name)} {text}")
        if matched.adapter.by_position and len(matched.columns) > 1 and not self.columns.features:
            flags = " ".join(f"--feature {quoted(name)}" for name in matched.columns[:20])
            message = (
                f"{quoted(self.name)} does not know its columns' names, and in any other order "
                "than it was trained on, its scores would be wrong. Name them in that order. The "
                f"file's order is: {flags}{' ...' if len(matched.columns) > 20 else ''}"
            )
            yield Finding(Code.COLUMN_ORDER, message, models=[self.name])

    def seen_rows(self, builder: DatasetBuilder) -> Iterator[Finding]:
        """Whether a model that --save-model wrote is being tested on its own training rows."""
        if self.provenance is None:
            return
        try:
            names = columns.columns_for(self.provenance.columns, builder.table, self.where)
            tested = [builder.raw_parts(name)[-1] for name in names]
        except InputError:
            # The user has wrapped it in something that makes those columns.
            return
        if (share := self.provenance.seen_share(tested)) is not None:
            yield Finding(
                Code.SEEN_ROWS if share > 0.5 else Code.DUPLICATE_ROWS,
                f"{quoted(self.name)} was trained on about {round(share, 1) or share:.0%} of the "
                f"rows of {builder.tables[-1].source}, so its scores on them are too good.",
                remedy="Test it on rows that it has never seen.",
                models=[self.name],
            )

    def unseen_categories(self, matched: Matched, builder: DatasetBuilder) -> Iterator[Finding]:
        known = columns.known_categories(matched.adapter.model)
        for own, name in zip(matched.adapter.names or (), matched.columns, strict=False):
            if own in known and self.keys.preprocess != "none":
                # Its training rows are not at hand. The more categories, the more are rare.
                expected = min(len(known[own]) / 500, 0.5)
                found = unseen_warnings(name, known[own], builder.raw_parts(name)[-1], expected)
                yield from (replace(one, models=[self.name]) for one in found)


def reads_cells(model: Any) -> bool:
    """Whether a model that --save-model wrote starts with our own reading."""
    steps = getattr(model, "steps", None)
    return bool(steps) and type(model.steps[0][1]).__module__ == "resample_cli.saving.read_columns"


def _feature_count(model: Any) -> Any:
    """How many columns a model took that was trained on a bare matrix. None if it does not say."""
    for attribute in ("n_features_in_", "num_feature", "num_features"):
        if (count := getattr(model, attribute, None)) is not None:
            return count() if callable(count) else count
    return None


def _by_its_answers(
    matched: Matched, frame: pd.DataFrame, builder: DatasetBuilder, target: str
) -> Matched:
    """Tell the task and the classes of a model that states neither, from what it predicts."""
    adapter, model = matched.adapter, matched.adapter.model
    with warnings.catch_warnings(action="ignore"):
        if hasattr(model, "look_at"):
            model.look_at(adapter.query(frame))
        answers = adapter.predict(frame).reshape(len(frame), -1)
    if hasattr(model, "classes_"):
        return replace(matched, task="classification", classes=model.classes_.tolist())
    levels = builder.reader.labels(target, are_codes=False).levels
    has_classes = levels.dtype.kind not in "iuf" or (
        levels.dtype.kind != "f" and len(levels) <= MOST_CLASSES
    )
    are_labels = answers.dtype.kind != "f" or (answers % 1 == 0).all()
    if answers.shape[1] == 1 and are_labels and (has_classes or matched.task == "classification"):
        return replace(matched, task="classification", classes=pd.unique(answers[:, 0]).tolist())
    are_shares = answers.dtype.kind == "f" and answers.min() >= 0 and answers.max() <= 1
    if has_classes and are_shares and (answers.shape[1] > 1 or len(levels) == 2):
        classes = np.arange(max(answers.shape[1], 2))
        adapter = replace(adapter, model=FromProbabilities(model, classes))
        return Matched(adapter, matched.columns, "classification", classes.tolist())
    return replace(matched, task="regression")
