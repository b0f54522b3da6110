"""One spec: its models, rules and plan."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from resample_cli.data.roles import FeatureChoice
from resample_cli.errors import InputError
from resample_cli.gates.binding import with_terms
from resample_cli.gates.syntax import parse_rule
from resample_cli.models.kinds import BY_KEY, KEY_OF_ARGUMENT
from resample_cli.models.written import InSpec
from resample_cli.options.flags import GROUP_OF, PLAN_OPTIONS, parse_group
from resample_cli.options.groups import ModelOptions
from resample_cli.options.names import Name, flag_values
from resample_cli.records import Rule, Term
from resample_cli.spec import objects
from resample_cli.spec.document import Document, read_document
from resample_cli.spec.keys import SpecKeys, validate
from resample_cli.text.phrases import listing, quoted, suggestion


@dataclass(frozen=True)
class Spec:
    """A spec as it was written."""

    document: Document
    keys: SpecKeys
    # False for an estimator's bare name, which says nothing about roles or the plan.
    is_file: bool
    # The NAME of NAME=FILE.
    label: str | None = None

    @property
    def model_names(self) -> dict[str, str]:
        """Each model's name in this run, by its name in the spec."""
        return labelled_names(list(self.keys.models), self.label)

    def models(self, options: ModelOptions) -> Iterator[InSpec]:
        """The models, each with the columns that it and the flags ask for."""
        for written, keys in self.keys.models.items():
            location = ("models", written)
            own_features, own_drop = (
                [Name(text, self.document.at(*location, key, i)) for i, text in enumerate(texts)]
                for key, texts in (("features", keys.features), ("drop", keys.drop))
            )
            # A model's own list outranks the spec's `drop`, but not the flag.
            shared_drop = [] if own_features else self._written("drop")
            choice = FeatureChoice(
                own_features or self.names("features", options),
                [*shared_drop, *own_drop, *flag_values(options, "drop")],
                self.names("categorical", options),
                self.names("text", options),
                self.names("numeric", options),
            )
            name = self.model_names[written]
            kind = next((key for key in BY_KEY if getattr(keys, key) not in (None, "")), None)
            if kind is None:
                raise InputError(
                    "The key 'estimator' is missing.",
                    "As in: models: {line: {estimator: LinearRegression}}. A fitted model goes "
                    "under `trained`, a program under `command`, and existing predictions under "
                    "`column`.",
                    self.document.at(*location),
                )
            model = BY_KEY[kind](name, keys, self.keys, self.document, location, choice, options)
            for key, shown in model.stray_keys(kind).items():
                reason = "" if model.can_refit else ", which is never fitted here"
                raise InputError(
                    f"`{shown}` does not go with `{kind}`{reason}.",
                    "Remove one of the two.",
                    model.at(key),
                )
            yield model

    def rules(self) -> Iterator[Rule]:
        """The rules, about the models as this run names them."""

        def renamed(term: Term) -> Term:
            return replace(term, model=self.model_names.get(term.model or "", term.model))

        for position, text in enumerate(self.keys.require):
            yield with_terms(parse_rule(text, self.document.at("require", position)), renamed)

    @property
    def title(self) -> str:
        """What the page calls this spec."""
        if self.label is not None:
            return self.label
        from_python = self.document.source == objects.SOURCE
        return listing(self.keys.models) if from_python else self.document.source

    def names(self, key: str, options: ModelOptions) -> list[Name]:
        if key in options.names() and options.given(key):
            return flag_values(options, key)
        return self._written(key)

    def _written(self, key: str) -> list[Name]:
        written = getattr(self.keys, key)
        return [Name(text, self.document.at(key, i)) for i, text in enumerate(written)]

    def plan(self) -> dict[str, Any]:
        values = {}
        for key, value in self.keys.plan.items():
            option, where = key.replace("-", "_"), self.document.at("plan", key)
            if option not in PLAN_OPTIONS:
                raise InputError(
                    f"`plan` has no key {quoted(key)}.", suggestion(key, PLAN_OPTIONS), where
                )
            values[option] = getattr(parse_group(GROUP_OF[option], {option: value}, where), option)
        return values


def labelled_names(names: list[str], label: str | None) -> dict[str, str]:
    """The names of a file's models under NAME=FILE: NAME for one, and NAME.model for several."""
    if label is None:
        return {name: name for name in names}
    return {name: label if len(names) == 1 else f"{label}.{name}" for name in names}


def read_spec(source: Any) -> Spec:
    """Read a path, an estimator's name or, from Python, a dict or an estimator."""
    if not isinstance(source, str):
        document = objects.document_of(source)
        return Spec(document, validate(document), isinstance(source, Mapping))
    if "\n" in source:
        raise InputError(
            "A spec is the path of a file, not its text.",
            "Save the text as a .yaml file, or give yaml.safe_load(text).",
        )
    for key, (is_its_argument, name) in KEY_OF_ARGUMENT.items():
        if is_its_argument(source) and (is_file(source) or not _is_estimator_name(source)):
            name = name or (Path(source).resolve().name if Path(source).is_dir() else _stem(source))
            document = Document("", {"models": {name: {key: source}}})
            return Spec(document, validate(document), False)
    is_path = Path(source).suffix.lower() in (".yaml", ".yml", ".json") or is_file(source)
    if is_path or "/" in source or "\\" in source:
        document = read_document(source)
        return Spec(document, validate(document), True)
    document = Document("", {"models": {source: source}})
    return Spec(document, validate(document), False)


def _stem(path: str) -> str:
    return Path(re.sub(r"(?i)\.(gz|bz2|xz|z)$", "", path)).stem


def _is_estimator_name(source: str) -> bool:
    """A folder of results may well be called Ridge."""
    return source.isidentifier() and source[0].isupper() and not Path(source, "MLmodel").exists()


def is_file(path: str) -> bool:
    """Unlike Path's methods, these do not raise on text that cannot be a path."""
    return os.path.exists(path) and not os.path.isdir(path)  # noqa: PTH110, PTH112
