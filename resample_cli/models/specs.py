"""The SPEC arguments of one run, taken together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from resample_cli.errors import InputError
from resample_cli.metrics.requests import MetricRequest
from resample_cli.models.kinds import WHOLE_FILES
from resample_cli.models.spec import Spec, labelled_names, read_spec
from resample_cli.models.written import Written
from resample_cli.options.arguments import Trained, split_label
from resample_cli.options.groups import ModelOptions, RoleOptions
from resample_cli.options.names import Name, find, flag_values, flagged_roles
from resample_cli.records import Rule
from resample_cli.spec import objects
from resample_cli.text.phrases import folded, quoted


@dataclass(frozen=True)
class Specs:
    """What the SPEC arguments say, taken together."""

    specs: Sequence[Spec]
    # In the order of the arguments, and only those that --model chose.
    models: Sequence[Written]
    rules: Sequence[Rule]

    @property
    def trained(self) -> list[Written]:
        return [model for model in self.models if model.came_trained]

    @property
    def saved(self) -> list[Written]:
        return [model for model in self.models if not model.can_predict]

    @property
    def blank_requires(self) -> list[str]:
        """The file and line of each `require:` that has nothing after it."""
        documents = (spec.document for spec in self.specs if spec.is_file)
        return [one.at("require") for one in documents if one.content.get("require", []) is None]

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
    models: list[Written] = []
    for label, source in _labelled(arguments):
        readers = [
            read for is_one, read in WHOLE_FILES if isinstance(source, str) and is_one(source)
        ]
        if readers:
            own = readers[0](source)
            names = labelled_names([model.name for model in own], label)
            models += [replace(model, name=names[model.name]) for model in own]
        else:
            specs.append(replace(read_spec(source), label=label))
            models += specs[-1].models(options)
    found = Specs(
        specs,
        _chosen(models, options),
        [rule for spec in specs for rule in spec.rules()],
    )
    used = set().union(*(model.options_used() for model in found.models))
    reasons = {"trust": "no model is a skops file", "model_output": "no trained model needs it"}
    if any(model.can_refit for model in found.models):
        reasons["features"] = "every model lists its own features"
        reasons["categorical"] = reasons["text"] = "every model gets the columns as they are"
    for option, reason in reasons.items():
        if option not in used:
            options.refuse((option,), reason)
    return found


def _chosen(models: list[Written], options: ModelOptions) -> list[Written]:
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
    pairs = [split_label(argument) for argument in arguments]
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


def _disagreement(key: str, first: Spec, one: Any, second: Spec, other: Any) -> InputError:
    def shown(value: Any) -> str:
        return quoted(value) if value else "none"

    return InputError(
        f"The specs disagree on `{key}`: {shown(other)} here, but {shown(one)} in "
        f"{first.document.source}.",
        "Make them agree, or settle it with a flag: a comparison needs the very same splits.",
        second.document.at(key),
    )
