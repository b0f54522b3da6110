"""The models that need no fit, brought together with the data and with the other models."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.roles import Roles
from resample_cli.errors import InputError
from resample_cli.models.specs import Specs
from resample_cli.models.trained.classes import label_key
from resample_cli.models.trained.written import Matched
from resample_cli.options.names import Name
from resample_cli.records import Finding, Model, Task
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted


def match_trained(
    specs: Specs, untargeted: DatasetBuilder, roles: Roles
) -> tuple[Roles, dict[str, Matched]]:
    """Match each trained model to the data, and complete the roles with what the models know.

    They give the task, and any class that the rows at hand do not have.
    """
    assert roles.target is not None
    matched = {spec.name: spec.match(untargeted, roles.target) for spec in specs.trained}
    task = _shared_task(specs, matched, roles.task)
    if task is None:
        tasks = {spec.task(untargeted, roles.target) for spec in specs.columns}
        task = "regression" if "regression" in tasks else "classification"
    if task == "regression":
        return replace(roles, task=task), matched
    target = untargeted.reader.labels(untargeted.table.find(roles.target), are_codes=False)
    more = []
    for spec in specs.trained:
        own = matched[spec.name]
        found = spec.labels(own, target, roles.positive)
        more += [label for label in found.values() if label not in target.levels.tolist()]
        matched[spec.name] = replace(own, adapter=replace(own.adapter, labels=found))
    positive = roles.positive or _remembered_positive(specs, matched)
    more_classes = list(dict.fromkeys(more))
    return replace(roles, task=task, more_classes=more_classes, positive=positive), matched


def _remembered_positive(specs: Specs, matched: Mapping[str, Matched]) -> Name | None:
    """The class that was positive when the models were saved, as the data spell it."""
    remembered: dict[str, str] = {}
    for spec in specs.trained:
        if spec.provenance is not None and spec.provenance.positive is not None:
            for own, label in matched[spec.name].adapter.labels.items():
                if label_key(own) == label_key(spec.provenance.positive):
                    remembered[str(label)] = spec.where
    if len(remembered) > 1:
        raise InputError(
            f"The models were saved with different positive classes: "
            f"{listing(map(quoted, remembered))}.",
            "Name one with --positive.",
        )
    return next((Name(label, where) for label, where in remembered.items()), None)


def _shared_task(specs: Specs, matched: Mapping[str, Matched], task: Task | None) -> Task | None:
    for spec in specs.trained:
        own = matched[spec.name].task
        if task not in (None, own):
            raise InputError(
                f"The models do not share one task: {quoted(spec.name)} is for {own}, and another "
                f"for {task}.",
                "Use only classifiers or only regressors.",
                spec.where,
            )
        task = own
    return task


def check_column_flags(
    specs: Specs, matched: Mapping[str, Matched], builder: DatasetBuilder
) -> None:
    """Refuse to leave out a column that a trained model needs, unless that is for others."""
    for spec in specs.trained:
        taken, own = matched[spec.name].columns, spec.keys.features or spec.keys.drop
        dropped = {builder.table.find(name) for name in spec.columns.drop}
        named = {builder.table.find(name) for name in spec.columns.features}
        excluded = [name for name in taken if name in dropped or (named and name not in named)]
        if excluded and (own or not specs.to_fit):
            raise InputError(
                f"{quoted(spec.name)} was trained on {listing(map(quoted, excluded))}, so it "
                "cannot do without.",
                "Leave out --drop and --feature, or `drop` and `features`; or train it again.",
                spec.where,
            )


def column_warnings(
    specs: Specs, models: Sequence[Model], builder: DatasetBuilder
) -> Iterator[Finding]:
    """Warn where one model's predictions are another's feature, and nobody asked for that."""
    unasked = {spec.name for spec in specs.to_fit if not spec.columns.features}
    for spec in specs.columns:
        name = spec.column(builder)
        users = [model.name for model in models if model.name in unasked and name in model.columns]
        if users:
            yield Finding(
                Code.COLUMN_AS_FEATURE,
                f"{quoted(name)} holds the predictions of {quoted(spec.name)}, and is also a "
                f"feature of {listing(map(quoted, users))}. If it will be known at the time of "
                "prediction, list it under `features`.",
                advice=[{"drop": [name]}],
                remedy="If not, drop it.",
                column=name,
                models=users,
            )
