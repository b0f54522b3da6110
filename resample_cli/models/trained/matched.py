"""A trained model that knows its columns, matched to the labels of the data and built."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from resample_cli.checks.table_readers import reader_doubts
from resample_cli.checks.twin_files import beside_spec_doubts
from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.labels import label_key
from resample_cli.data.misreadings import scale_findings, unseen_warnings
from resample_cli.engine.model import Model
from resample_cli.engine.probes.faults import (
    may_run_own_code,
)
from resample_cli.errors import InputError
from resample_cli.estimators.introspection import libraries_of, reads_cells
from resample_cli.models.trained.adapter import Adapter, Numbered, unwrapped
from resample_cli.models.trained.classes import match_classes
from resample_cli.models.trained.column_order import misplaced_stops
from resample_cli.models.trained.expected import Expected
from resample_cli.models.trained.loading import Loaded
from resample_cli.models.trained.model import TrainedModel, with_held
from resample_cli.models.trained.reading import ColumnsReader
from resample_cli.models.trained.remembered import (
    overlap_findings,
    same_mean_findings,
    seen_groups,
    share_seen,
)
from resample_cli.models.trained.split_points import other_unit_stops
from resample_cli.models.trained.wrappers import scales_learned
from resample_cli.models.written import InSpec, Setting, check_threshold
from resample_cli.options.names import Name
from resample_cli.records import (
    Categories,
    Dataset,
    Feature,
    Finding,
    RawColumn,
    Task,
)
from resample_cli.records.model import Preprocess, not_to_be_fitted
from resample_cli.report import Code
from resample_cli.saving.provenance import Provenance
from resample_cli.spec.keys import LoaderKeys
from resample_cli.spec.objects import reportable
from resample_cli.text.phrases import listing, quoted


@dataclass(frozen=True)
class Matched(InSpec):
    loaded: Loaded
    adapter: Adapter
    # The columns that it takes, as the table names them.
    taken: Sequence[str]
    expected: Mapping[str, Expected]
    # Its own classes, as far as they are known. None for a regression.
    classes: Sequence[Any] | None = None
    came_trained = True

    @property
    def where(self) -> str:
        return self.loaded.source.file or self.at("trained")

    @cached_property
    def scales(self) -> dict[str, tuple[float, float]]:
        return scales_learned(self.loaded.model, self.taken)

    @cached_property
    def provenance(self) -> Provenance | None:
        if (own := Provenance.of_model(self.loaded.model)) is not None:
            return own
        held = next(filter(None, map(Provenance.of_model, with_held(self.loaded.model))), None)
        # The user's wrapper may well give its classes other meanings.
        return held and held._replace(positive=None)

    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    def read(self, builder: DatasetBuilder) -> dict[str, pd.Series]:
        """The tested table's columns, as this model takes them."""
        choice = self.columns
        texts = {builder.table.find(name) for name in (*choice.categorical, *choice.text)}
        numbers = {builder.table.find(name) for name in choice.numeric}
        return ColumnsReader(builder, self.adapter, self.expected, texts, numbers).read(self.taken)

    def labelled(self, target: Categories, positive: Name | None) -> Self:
        classes = list(self.classes or ())
        if not hasattr(self.adapter.model, "classes_"):
            # Only its answers are known, and those need not show every class that it has.
            keys, levels = set(map(label_key, classes)), target.levels.tolist()
            if keys <= set(map(label_key, levels)) and not self.keys.labels:
                classes += [level for level in levels if label_key(level) not in keys]
            elif keys < {0, 1}:
                classes = [0, 1]
        is_numbered = isinstance(self.adapter.model, Numbered) and len(classes) > 2
        if is_numbered and not self.keys.labels and target.levels.tolist() != classes:
            raise InputError(
                f"The model knows its {len(classes)} classes only by their numbers, from 0, and "
                f"the target has {listing(target.names)}.",
                "In a spec, give the model the label of each: `labels: {0: LABEL, 1: LABEL, ...}`.",
                self.where,
            )
        labels = match_classes(classes, target, self.keys.labels, positive, self.where)
        return replace(self, adapter=replace(self.adapter, labels=labels))

    def labels(self) -> Mapping[Any, Any]:
        return self.adapter.labels

    def remembered_positive(self) -> Name | None:
        positive = self.provenance and self.provenance.positive
        for own, label in self.labels().items():
            if positive is not None and label_key(own) == label_key(positive):
                return Name(str(label), self.where)
        return None

    def features(self, builder: DatasetBuilder, beside_refits: bool) -> tuple[Feature, ...]:
        if self.keys.features or self.keys.drop or not beside_refits:
            self._refuse_leaving_out(builder)
        if self.keys.preprocess != "none":
            return tuple(map(builder.load_raw, self.taken))
        choice = replace(self.columns, features=list(map(Name, self.taken)), drop=())
        by_name = {feature.name: feature for feature in builder.features(choice, self.name)}
        return tuple(by_name[name] for name in self.taken)

    def _refuse_leaving_out(self, builder: DatasetBuilder) -> None:
        dropped = {builder.table.find(name) for name in self.columns.drop}
        named = {builder.table.find(name) for name in self.columns.features}
        excluded = [name for name in self.taken if name in dropped or (named and name not in named)]
        if excluded:
            raise InputError(
                f"{quoted(self.name)} was trained on {listing(map(quoted, excluded))}, so it "
                "cannot do without.",
                "Leave out --drop and --feature, or `drop` and `features`; or train it again.",
                self.where,
            )

    def build(self, features: tuple[Feature, ...], setting: Setting) -> Model:
        adapter, source = self.adapter, self.loaded.source
        builder, target = setting.builder, setting.dataset.target
        if reads_cells(adapter.model):
            adapter = replace(adapter, cells=builder.cells_frame(self.taken))
        gives_probabilities = target.classes is not None and hasattr(adapter, "predict_proba")
        if self.keys.threshold is not None:
            check_threshold(self.name, target, gives_probabilities, self.at("threshold"))
        mapped = {
            str(own): str(label)
            for own, label in adapter.labels.items()
            if label_key(own) != label_key(label)
        }
        by_position = list(self.taken) if adapter.by_position else []
        source = source.model_copy(update={"labels": mapped, "columns": by_position})
        written = self.keys.trained
        reads_by_itself = adapter.cells is not None or self.keys.preprocess == "none"
        preprocess: Preprocess = "none" if self.keys.preprocess == "none" else "raw"
        known = self.provenance
        return TrainedModel(
            name=self.name,
            predictor=adapter,
            is_constant=type(adapter.model).__module__ == "sklearn.dummy",
            own_columns={} if reads_by_itself else self._own_columns(builder),
            sketched_share=None if known is None else share_seen(self.name, known, builder),
            scales=self.scales,
            source=source,
            candidates=not_to_be_fitted(features, preprocess, self.keys.threshold),
            gives_probabilities=gives_probabilities,
            gives_ranking=gives_probabilities or hasattr(adapter, "decision_function"),
            # It is saved again only where it predicts this target from these columns itself.
            can_be_saved=hasattr(adapter.model, "fit") and not mapped,
            fixed_params=reportable(written.params) if isinstance(written, LoaderKeys) else {},
            libraries=libraries_of(self.loaded.model),
        )

    def _own_columns(self, builder: DatasetBuilder) -> dict[str, RawColumn]:
        """Only the last table is predicted, so any first one stays as pandas reads it."""
        read = self.read(builder).items()
        return {name: RawColumn([*builder.raw_parts(name)[:-1], own]) for name, own in read}

    def origin(self, beside_trained: bool) -> object:
        return self.loaded.source.digest if self.loaded.source.file else None

    def findings(self, models: Mapping[str, Model], setting: Setting) -> Iterator[Finding]:
        for text in self.loaded.warnings:
            yield Finding(Code.MODEL_VERSION, f"{quoted(self.name)} {text}")
        is_order_known = self.adapter.names or self.columns.features
        if self.adapter.by_position and len(self.taken) > 1 and not is_order_known:
            flags = " ".join(f"--feature {quoted(name)}" for name in self.taken[:20])
            message = (
                f"{quoted(self.name)} does not know its columns' names, and in any other order "
                "than it was trained on, its scores would be wrong. Name them in that order. The "
                f"file's order is: {flags}{' ...' if len(self.taken) > 20 else ''}"
            )
            yield Finding(Code.COLUMN_ORDER, message, models=[self.name])
        model = models[self.name]
        assert isinstance(model, TrainedModel)
        table = setting.builder.tables[-1]
        yield from reader_doubts(self.name, self._own_code(), table, setting.dataset)
        file = self.loaded.source.file
        yield from beside_spec_doubts(self.name, self.document.source, [file] if file else [])
        if self.provenance is not None:
            share = model.sketched_share
            yield from overlap_findings(self.name, self.provenance, share, setting.builder)
        else:
            tested = (setting.builder.raw_parts(name)[-1] for name in self.taken)
            yield from same_mean_findings(
                self.name, with_held(self.loaded.model), tested, table.source
            )
        yield from self._scale_findings(setting.builder)
        dataset = setting.dataset
        if self.provenance is None:
            yield from self._known_groups(model, dataset)
        yield from self._unseen_categories(model, dataset.test_file_rows or len(dataset))

    def _known_groups(self, model: TrainedModel, dataset: Dataset) -> Iterator[Finding]:
        """An encoder lists the groups that it learned. In time, they are meant to recur."""
        name = dataset.group.name if dataset.group and dataset.time is None else ""
        known = self.expected[name].categories if name in self.expected else None
        if known is None or name not in model.own_columns:
            return
        if share := model.own_columns[name].parts[-1].drop_duplicates().isin(known).mean():
            yield seen_groups(self.name, name, share)

    def _scale_findings(self, builder: DatasetBuilder) -> Iterator[Finding]:
        """The tested columns, held against what its scaler or its trees learned of their sizes."""
        model, columns = self.loaded.model, {n: builder.raw_parts(n)[-1] for n in self.taken}
        scales = self.scales
        if self.adapter.by_position:
            yield from misplaced_stops(self.name, scales, {name: columns[name] for name in scales})
        for name, scale in scales.items():
            yield from scale_findings(name, *scale, columns[name])
        numbers = {
            name: column
            for name, column in columns.items()
            if column.dtype.kind in "iuf" and name not in self.expected
        }
        yield from other_unit_stops(self.name, unwrapped(model), self.taken, numbers)

    def _own_code(self) -> list[Any]:
        """Its loader, and the model unless that is wholly a library's, which may be very large."""
        model = unwrapped(self.loaded.model)
        return [self.loaded.loader, model] if may_run_own_code(model) else [self.loaded.loader]

    def _unseen_categories(self, model: TrainedModel, tested: int) -> Iterator[Finding]:
        """`tested` counts the rows of the last table."""
        columns = {
            name: (self.expected[name].categories, column.parts[-1])
            for name, column in model.own_columns.items()
            if name in self.expected
        }
        if model.predictor.cells is not None:
            cells = model.predictor.query(model.predictor.cells.tail(tested))
            columns = model.predictor.model.steps[0][1].labels_in(cells)
        for name, (known, values) in columns.items():
            if known is not None:
                # Its training rows are not at hand. The more categories, the more are rare.
                found = unseen_warnings(name, known, values, min(len(known) / 500, 0.5))
                yield from (replace(one, models=[self.name]) for one in found)
