"""The models that came from elsewhere complete the roles: the task, and the classes."""

from collections.abc import Sequence
from dataclasses import replace

from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.roles import Roles
from resample_cli.errors import InputError
from resample_cli.models.written import Written
from resample_cli.options.names import Name
from resample_cli.records import Task
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import listing, quoted


def matched(
    models: Sequence[Written], tables: Sequence[Table], roles: Roles
) -> tuple[Sequence[Written], Roles]:
    """The models once they have met the tables, and the roles with what those models know."""
    target = roles.target
    if target is None or not any(model.needs_matching for model in models):
        return models, roles
    builder = DatasetBuilder(tables, replace(roles, target=None))
    models = [model.matched(builder, target) for model in models]
    task = shared_task(models) or roles.task
    if task is None:
        tasks = {model.suggested_task(builder, target) for model in models}
        task = "regression" if "regression" in tasks else "classification"
    if task == "regression":
        return models, replace(roles, task=task)
    labels = builder.reader.labels(builder.table.find(target), are_codes=False)
    models = [model.labelled(labels, roles.positive) for model in models]
    known = dict.fromkeys(label for model in models for label in model.labels().values())
    absent = [label for label in known if label not in labels.levels.tolist()]
    positive = roles.positive or _remembered_positive(models)
    return models, replace(roles, task=task, more_classes=absent, positive=positive)


def shared_task(models: Sequence[Written]) -> Task | None:
    """Saved predictions count only if no other model has a task. Their own error says more."""
    tasks = [(model, task) for model in models if model.can_predict and (task := model.task())]
    if len({task for _, task in tasks}) > 1:
        kinds = listing(f"{quoted(model.name)} is for {task}" for model, task in tasks)
        raise InputError(
            f"The models do not share one task: {kinds}.",
            "Use only classifiers or only regressors.",
            tasks[-1][0].where,
        )
    return tasks[0][1] if tasks else next(filter(None, (model.task() for model in models)), None)


def _remembered_positive(models: Sequence[Written]) -> Name | None:
    names = {name.text: name for model in models if (name := model.remembered_positive())}
    if len(names) > 1:
        raise InputError(
            f"The models were saved with different positive classes: "
            f"{listing(map(quoted, names))}.",
            "Name one with --positive.",
        )
    return next(iter(names.values()), None)
