"""Which columns each model gets as features, and why the others are left out."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from resample_cli.data import unusable
from resample_cli.data.roles import FeatureChoice
from resample_cli.errors import InputError
from resample_cli.records import Categories, Feature, Floats, RawColumn
from resample_cli.tables.columns import loose_numbers
from resample_cli.text.phrases import listing, quoted

if TYPE_CHECKING:
    from resample_cli.data.builder import DatasetBuilder


class FeatureColumns:
    """The columns that the models have asked for so far, each read once for each kind."""

    def __init__(self, builder: "DatasetBuilder") -> None:
        self._builder, self.table = builder, builder.table
        self.numeric: dict[str, Floats] = {}
        self.categorical: dict[str, Categories] = {}
        self.text: dict[str, NDArray[Any]] = {}
        self.raw: dict[str, RawColumn] = {}
        self.said_to_be_categories: set[str] = set()
        self._unusable: dict[str, str | None] = {}
        self._dropped: set[str] = set()

    @property
    def used(self) -> set[str]:
        return {*self.numeric, *self.categorical, *self.text, *self.raw}

    def ignored(self) -> dict[str, str]:
        """The columns that no model gets, each with the reason."""
        reasons = dict.fromkeys(self._dropped, "dropped") | {
            name: why for name, why in self._unusable.items() if why
        }
        used = self.used
        return {n: reasons[n] for n in self.table.names if n in reasons and n not in used}

    def choose(self, choice: FeatureChoice, model: str) -> tuple[Feature, ...]:
        """One model's columns, in file order."""
        named, dropped, categorical, text, numeric = (
            {self.table.find(name): name for name in names}
            for names in (
                choice.features,
                choice.drop,
                choice.categorical,
                choice.text,
                choice.numeric,
            )
        )
        for name, written in (named | text).items():
            if self._builder.role_of.get(name) == "target":
                raise InputError(
                    f"The target {quoted(name)} cannot also be a feature.",
                    "Take it off the list: a model that sees its target proves nothing.",
                    written.where,
                )
        self._dropped |= dropped.keys()
        self.said_to_be_categories |= categorical.keys()
        features = []
        for name in self.table.names:
            is_picked = name in choice.picked and self._builder.role_of.get(name) != "target"
            wanted = name in named if named else is_picked or not self._builder.has_role(name)
            if not wanted or name in dropped:
                continue
            if choice.form == "raw":
                if name in named or name not in self.table.index_names:
                    features.append(self.load(Feature(name, "raw")))
            elif name in text:
                features.append(self.load(Feature(name, "text")))
            elif name in categorical:
                features.append(self.load(Feature(name, "categorical")))
            elif name in numeric:
                features.append(self.load(Feature(name, "numeric")))
            elif name in named or self.why_unusable(name) is None:
                words = self._builder.content(name) == "words" or self.table.holds_categories(name)
                features.append(self.load(Feature(name, "categorical" if words else "numeric")))
        if not features:
            reasons = [f"{quoted(name)}: {why}" for name, why in self._unusable.items() if why]
            raise InputError(
                f"The model {quoted(model)} is left with no feature."
                + (f" Left out: {listing(reasons, 4)}." if reasons else ""),
                "Name the columns to use under `features`, or with --feature.",
                self.table.source,
            )
        return tuple(features)

    def load(self, feature: Feature) -> Feature:
        name, kind = feature
        if kind == "numeric" and name not in self.numeric:
            self.numeric[name] = self._numeric_feature(name)
        elif kind == "categorical" and name not in self.categorical:
            self.categorical[name] = self._builder.labels(name)
        elif kind == "text" and name not in self.text:
            self.text[name] = self._builder.text(name)
        elif kind == "raw" and name not in self.raw:
            self.raw[name] = RawColumn(self._builder.raw_parts(name))
        return feature

    def _numeric_feature(self, name: str) -> Floats:
        return self._builder.numbers(
            name, f"If these are categories, add --categorical {quoted(name)}."
        )

    def why_unusable(self, name: str) -> str | None:
        """Why a column is no feature unless it is named."""
        if name not in self._unusable:
            self._unusable[name] = self._judge(name)
        return self._unusable[name]

    def _judge(self, name: str) -> str | None:
        if name in self.table.index_names:
            return "the index"
        if self._builder.content(name) == "words" or self.table.holds_categories(name):
            return unusable.why_no_labels(
                self.table, name, lambda: len(self._builder.labels(name).levels)
            )
        if self._builder.content(name) == "numbers" and unusable.is_numbered_identifier(
            self.table, name
        ):
            return "identifier: distinct numbers"
        if self.table.holds_numbers(name) and np.isnan(loose_numbers(self.table, name)).all():
            return "empty"
        values = self._numeric_feature(name)
        reason = unusable.why_no_numbers(values)
        if reason is None:
            self.numeric[name] = values
        return reason
