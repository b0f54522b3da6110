"""The kind of model that comes trained: it is loaded, and finds its columns and its task."""

from dataclasses import dataclass, fields, replace
from functools import cache, cached_property

import numpy as np

from resample_cli.data.builder import DatasetBuilder
from resample_cli.errors import USER_FAILURES, InputError
from resample_cli.estimators.introspection import takes_texts, task_of
from resample_cli.models.trained import columns
from resample_cli.models.trained.adapter import Adapter, Plain
from resample_cli.models.trained.expected import Expected
from resample_cli.models.trained.loading import Loaded, load_trained
from resample_cli.models.trained.matched import Matched
from resample_cli.models.trained.outputs import with_output
from resample_cli.models.trained.statsmodels_results import StatsmodelsResults
from resample_cli.models.trained.wrappers import expected_by, merged
from resample_cli.models.written import InSpec
from resample_cli.options.names import Name
from resample_cli.text.phrases import cause, counted, listing, quoted


@dataclass(frozen=True)
class TrainedSpec(InSpec):
    came_trained = True
    needs_matching = True
    takes_keys = ("trusted", "output", "labels", "features", "drop", "preprocess")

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
        used = {"trust"} if str(self.keys.trained).lower().endswith(".skops") else set()
        if self.keys.output is None:
            used.add("model_output")
        used |= {"categorical", "text"}
        return used if self.keys.features else {*used, "features"}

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
        expected = self._expected(builder, adapter, found)
        written = {field.name: getattr(self, field.name) for field in fields(self)}
        matched = Matched(
            **written, loaded=self.loaded, adapter=adapter, taken=found, expected=expected
        )
        model = adapter.model
        task = None if isinstance(model, Plain | StatsmodelsResults) else task_of(model)
        if task == "regression" or hasattr(model, "classes_"):
            classes = np.asarray(getattr(model, "classes_", ())).tolist()
            matched = replace(matched, classes=classes or None)
            if self.keys.output is None or classes:
                return matched
        try:
            output = self.keys.output or self.options.model_output
            return with_output(matched, output, task, builder, name)
        except InputError:
            raise
        except USER_FAILURES as error:
            raise InputError(
                f"The model cannot predict from {listing(map(quoted, found))}: {cause(error)}",
                "Check that the data have the columns that it was trained on.",
                self._file_or_place,
            ) from error

    def _expected(
        self, builder: DatasetBuilder, adapter: Adapter, found: list[str]
    ) -> dict[str, Expected]:
        """What the model's records, and any signature, say of the table's columns."""
        model = self.loaded.model
        by_name = dict(zip(adapter.names or found, found, strict=True))
        # A column that the model saw and dropped still has its place.
        names = columns.feature_names(model) or list(by_name)

        @cache
        def cells_of(name: str) -> list[str]:
            cells = builder.written_parts(name)[-1].head(10_000).unique()
            return [cell for cell in cells if cell]

        try:
            own = list(expected_by(model, [by_name.get(name) for name in names], cells_of))
        except InputError as error:
            error.where = self._file_or_place
            raise
        signed = {by_name[n]: one for n, one in self.loaded.signature.items() if n in by_name}
        return merged([*own, *signed.items()])

    def _columns(self, builder: DatasetBuilder, target: str) -> tuple[Adapter, list[str]]:
        model, table = self.loaded.model, builder.table
        adapter = Adapter(model, code=self.loaded.code)
        names, count = columns.feature_names(model), columns.feature_count(model)
        if names is None and self.loaded.signature:
            names = list(self.loaded.signature)
            adapter = replace(adapter, by_position=count is not None)
        if names is not None:
            unused = columns.unused_names(model)
            names = [name for name in names if name not in unused]
            found = columns.columns_for(names, table, self._file_or_place)
            return replace(adapter, names=names), found
        dropped = {table.find(name) for name in self.columns.drop}
        found = [table.find(name) for name in self.columns.features] or [
            name for name in builder.without_role() if name != target
        ]
        found = [name for name in found if name not in dropped]
        if takes_texts(model) and len(found) != 1:
            raise InputError(
                f"The model takes one column of text, but the data give it {len(found):,}.",
                "Name that column with --feature.",
                self._file_or_place,
            )
        if count not in (None, len(found)):
            raise InputError(
                f"The model takes {counted(count, 'column')} and does not know their names, but "
                f"the data give it {len(found):,}: {listing(map(quoted, found))}.",
                "Name its columns with --feature, in the order that it was trained on.",
                self._file_or_place,
            )
        return replace(adapter, by_position=count is not None), found
