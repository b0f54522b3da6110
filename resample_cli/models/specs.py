"""The SPEC arguments of one run, taken together."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from resample_cli.errors import InputError
from resample_cli.metrics.requests import MetricRequest
from resample_cli.models.column import ColumnSpec
from resample_cli.models.estimator.written import ModelSpec, WrittenModel
from resample_cli.models.trained.written import TrainedSpec
from resample_cli.options.arguments import Trained
from resample_cli.options.groups import ModelOptions, RoleOptions
from resample_cli.options.names import Name, find, flag_values, flagged_roles
from resample_cli.records import Finding, Rule, Task
from resample_cli.saving.predictions import SavedPredictions, is_predictions_path, read_saved
from resample_cli.spec import objects
from resample_cli.spec.spec import Spec, labelled_names, read_spec
from resample_cli.text.phrases import folded, listing, quoted


@dataclass(frozen=True)
class Specs:
    """What the SPEC arguments say, taken together."""

    specs: Sequence[Spec]
    # In the order of the arguments, and only those that --model chose.
    models: Sequence[WrittenModel | SavedPredictions]
    rules: Sequence[Rule]
    warnings: Sequence[Finding]

    @property
    def to_fit(self) -> list[ModelSpec]:
        return [model for model in self.models if isinstance(model, ModelSpec)]

    @property
    def trained(self) -> list[TrainedSpec]:
        return [model for model in self.models if isinstance(model, TrainedSpec)]

    @property
    def columns(self) -> list[ColumnSpec]:
        return [model for model in self.models if isinstance(model, ColumnSpec)]

    @property
    def saved(self) -> list[SavedPredictions]:
        return [model for model in self.models if isinstance(model, SavedPredictions)]

    @property
    def metrics(self) -> list[MetricRequest]:
        return [
            MetricRequest(metric, spec.document.at("metrics", position))
            for spec in self.specs
            for position, metric in enumerate(spec.keys.metrics)
        ]

    @property
    def texts(self) -> list[tuple[str, str]]:
        """Each spec's title and text, for whoever wants to repeat the run."""
        written = (spec for spec in self.specs if spec.document.text)
        return [(spec.title, spec.document.text_without_comments) for spec in written]

    def task(self) -> Task | None:
        tasks = {spec.name: spec.task() for spec in self.to_fit}
        if len(set(tasks.values())) > 1:
            kinds = listing(f"{quoted(name)} is for {task}" for name, task in tasks.items())
            raise InputError(
                f"The models do not share one task: {kinds}.",
                "Use only classifiers or only regressors.",
                self.to_fit[-1].at("estimator"),
            )
        saved = (model.task for model in self.saved)
        return next(iter(tasks.values()), None) or next(saved, None)

    def roles(self, options: RoleOptions) -> dict[str, Name]:
        """The column of each role. A flag settles it; otherwise the specs must agree."""
        roles, specs = flagged_roles(options), [spec for spec in self.specs if spec.is_file]
        for role in options.names(without=list(roles)):
            values = [getattr(spec.keys, role) for spec in specs]
            for spec, value in zip(specs, values, strict=True):
                if folded(value or "") != folded(values[0] or ""):
                    raise _disagreement(role, specs[0], values[0], spec, value)
            if values and values[0] is not None:
                roles[role] = Name(values[0], specs[0].document.at(role))
        return roles

    def plan(self, flagged: Collection[str]) -> dict[str, Any]:
        """The `plan` that the specs agree on, without the options that a flag has settled."""
        specs = [spec for spec in self.specs if spec.is_file]
        plans = [
            {option: value for option, value in spec.plan().items() if option not in flagged}
            for spec in specs
        ]
        for spec, plan in zip(specs, plans, strict=True):
            if plan != plans[0]:
                raise _disagreement("plan", specs[0], plans[0], spec, plan)
        return plans[0] if plans else {}


def read_specs(arguments: Sequence[Any], options: ModelOptions) -> Specs:
    """Read each SPEC argument: a spec, an estimator, or a file of saved predictions."""
    specs: list[Spec] = []
    models: list[WrittenModel | SavedPredictions] = []
    for label, source in _labelled(arguments):
        if isinstance(source, str) and is_predictions_path(source):
            saved = read_saved(source)
            names = labelled_names([model.name for model in saved], label)
            models += [replace(model, name=names[model.name]) for model in saved]
        else:
            specs.append(replace(read_spec(source), label=label))
            models += specs[-1].models(options)
    found = Specs(
        specs,
        _chosen(models, options),
        [rule for spec in specs for rule in spec.rules()],
        [warning for spec in specs for warning in spec.document.warnings],
    )
    if not any(str(model.keys.trained).lower().endswith(".skops") for model in found.trained):
        options.refuse(("trust",), "no model is a skops file")
    if found.to_fit and all(model.keys.features for model in (*found.to_fit, *found.trained)):
        options.refuse(("features",), "every model lists its own features")
    if found.to_fit and all(model.choice.form != "typed" for model in found.to_fit):
        options.refuse(("categorical", "text"), "every model gets the columns as they are")
    return found


def _chosen(
    models: list[WrittenModel | SavedPredictions], options: ModelOptions
) -> list[WrittenModel | SavedPredictions]:
    """The models that --model names or, without it, all."""
    names = [model.name for model in models]
    for name in names:
        if names.count(name) > 1:
            raise InputError(
                f"Two models are named {quoted(name)}.",
                "Name the files apart, as in: old=main.yaml new=model.yaml",
            )
    chosen = {find(name, names, "There is no model {}.") for name in flag_values(options, "models")}
    return [model for model in models if not chosen or model.name in chosen]


def _labelled(arguments: Sequence[Any]) -> list[tuple[str | None, Any]]:
    """One estimator object is named `model`. Several go by their classes."""
    pairs = [_split_label(argument) for argument in arguments]
    bare = [
        position
        for position, (label, spec) in enumerate(pairs)
        if label is None and (hasattr(spec, "fit") or isinstance(spec, Trained))
    ]
    names = [objects.class_name(pairs[position][1]) for position in bare]
    for number, (position, name) in enumerate(zip(bare, names, strict=True)):
        if names.count(name) > 1:
            name += f"-{names[: number + 1].count(name)}"
        pairs[position] = (name if len(bare) > 1 else None, pairs[position][1])
    return pairs


def _split_label(argument: Any) -> tuple[str | None, Any]:
    """`NAME=FILE` in its parts, unless the whole is the name of a file."""
    if isinstance(argument, tuple) and len(argument) == 2 and isinstance(argument[0], str):
        name, spec = argument
        return name, os.fspath(spec) if isinstance(spec, os.PathLike) else spec
    if not isinstance(argument, str):
        return None, argument
    label, equals, source = argument.partition("=")
    if not (label and equals and source) or os.path.exists(argument):  # noqa: PTH110
        return None, argument
    return label, source


def _disagreement(key: str, first: Spec, one: Any, second: Spec, other: Any) -> InputError:
    def shown(value: Any) -> str:
        return quoted(value) if value else "none"

    return InputError(
        f"The specs disagree on `{key}`: {shown(other)} here, but {shown(one)} in "
        f"{first.document.source}.",
        "Make them agree, or settle it with a flag: a comparison needs the very same splits.",
        second.document.at(key),
    )
