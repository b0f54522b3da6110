"""`init`: a starter spec for a file."""

import json
import re
import shlex
import textwrap
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import yaml

from resample_cli.checks import undeclared
from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.numbers_as_text import measurements_in, numbers_as_text_warning
from resample_cli.data.roles import FeatureChoice, Roles
from resample_cli.data.suspects import find_suspects
from resample_cli.errors import InputError
from resample_cli.options.arguments import Inputs, Source
from resample_cli.options.names import Name, flag_values, flagged_roles
from resample_cli.options.parsing import Options, flag_words
from resample_cli.records import Dataset, Feature, Progress, Target, Task
from resample_cli.tables import columns
from resample_cli.tables.cells import Table
from resample_cli.tables.edges import read_checked_table
from resample_cli.text.phrases import listing
from resample_cli.text.printable import printable

_MODELS = {
    "classification": ("DummyClassifier", "LogisticRegression", "HistGradientBoostingClassifier"),
    "regression": ("DummyRegressor", "Ridge", "HistGradientBoostingRegressor"),
}


_SUGGESTIONS = {
    "group": "{} looks like a repeated subject. If new ones will come, uncomment:",
    "time": "{} looks like a time. If the model will predict later rows, uncomment:",
    "fold_column": "To use the folds that the column {} gives, uncomment:",
}


class _Dumper(yaml.SafeDumper):
    """Writes lists as [a, b], and mappings a key to a line."""


_Dumper.add_representer(
    list, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
)


def run(inputs: Inputs, options: Options, progress: Progress) -> str:
    table = read_checked_table(inputs.data, options.file, target=options.roles.target)
    roles = _roles(table, options)
    builder = DatasetBuilder([table], roles)
    suggested = _suggested_roles(builder)
    features = _features(builder, options, list(suggested.values()))
    dataset = builder.build()
    lines = [
        *_comment("A starter spec. Save it as model.yaml, and run:"),
        f"#   {printable(_command('compare', inputs.data, options))}",
        *_comment("To gate later changes, measure the margin that they need, and paste its rule:"),
        f"#   {printable(_command('margin', inputs.data, options))}",
        *_speed_lines(dataset),
        "",
        *_target_lines(dataset.target),
        *_role_lines(dataset, suggested),
        "",
        *_feature_lines(builder, dataset, features, suggested.values()),
        "",
        *_model_lines(dataset.target),
    ]
    return "\n".join(lines) + "\n"


def _roles(table: Table, options: Options) -> Roles:
    named: dict[str, Any] = flagged_roles(options.roles)
    if "target" not in named:
        raise InputError(
            "No target is named.", f"Add --target with one of {listing(table.names, 20)}."
        )
    task = options.predictions.task or _likely_task(table, named)
    return Roles(**named, task=task)


def _suggested_roles(builder: DatasetBuilder) -> dict[str, str]:
    """The columns that look like a group, a time or folds, and were not declared."""
    dataset = builder.build()
    suspects, targets = find_suspects(builder, dataset), undeclared.targets_of(dataset.target)
    groups = undeclared.group_findings(suspects.groups, targets) + undeclared.group_notes(
        suspects.groups
    )
    times = [
        *undeclared.time_findings(suspects.times, targets),
        *undeclared.time_notes(suspects.times),
    ]
    folds = (name for name in builder.table.names if re.fullmatch(r"(?i)(k|cv.?)?fold", name))
    found = {
        "group": next((one.column for one in groups), None),
        "time": next((one.column for one in times), None),
        "fold_column": next(folds, None),
    }
    return {role: name for role, name in found.items() if name}


def _features(
    builder: DatasetBuilder, options: Options, suggested: Sequence[str]
) -> tuple[Feature, ...]:
    """The usable columns. Those suggested for a role are left out, if others remain."""
    features, drop, categorical, text = (
        flag_values(options.models, name) for name in ("features", "drop", "categorical", "text")
    )
    taken = len(suggested) + len(flagged_roles(options.roles)) + len(drop)
    if len(builder.table.names) > taken and not features:
        drop += map(Name, suggested)
    return builder.features(FeatureChoice(features, drop, categorical, text), "linear")


def _likely_task(table: Table, named: Mapping[str, Name]) -> Task:
    target = table.find(named["target"])
    if "positive" in named or columns.content(table, target) == "words":
        return "classification"
    values = columns.loose_numbers(table, target)
    distinct = np.unique(values[np.isfinite(values)])
    few = len(distinct) <= max(2, min(10, len(table) // 5))
    return "classification" if few and (distinct == np.round(distinct)).all() else "regression"


def _command(name: str, data: Source, options: Options) -> str:
    if not isinstance(data, str):
        return f'resample_cli.{name}(frame, "model.yaml")'
    return shlex.join(
        ["resample", name, data, "model.yaml", *flag_words(options, options.file.names())]
    )


def _speed_lines(dataset: Dataset) -> list[str]:
    """The option does not apply to rows in time order."""
    if dataset.time is not None:
        return []
    return _comment(
        "Once a model has a search, `resample nested --method bbc` scores it for the fits of one "
        "search."
    )


def _target_lines(target: Target) -> list[str]:
    lines = _yaml({"target": target.name})
    if target.weights is not None:
        lines += _yaml({"weight": target.weights.name})
    classes = target.classes
    if classes is not None and len(classes.levels) > 2 and classes.levels.dtype.kind == "i":
        lines += _comment(
            "Its numbers are read as classes. For a quantity, run init with --task regression."
        )
    if target.positive is not None:
        lines += _yaml({"positive": target.class_names[target.positive]})
    return lines


def _role_lines(dataset: Dataset, suggested: Mapping[str, str]) -> list[str]:
    lines = []
    for role, column in (("group", dataset.group), ("time", dataset.time)):
        if column is not None:
            lines += _yaml({role: column.name})
    for role, name in suggested.items():
        lines += _comment(_SUGGESTIONS[role].format(name))
        keys: dict[str, Any] = {"plan": {role: name}} if role == "fold_column" else {role: name}
        lines += _yaml(keys, comment_out=True)
    return lines


def _feature_lines(
    builder: DatasetBuilder,
    dataset: Dataset,
    features: Sequence[Feature],
    suggested: Collection[str],
) -> list[str]:
    measured = {
        name: found
        for name in (*dataset.categorical, *dataset.ignored)
        if name not in builder.said_to_be_categories
        and builder.content(name) == "words"
        and (found := measurements_in(builder.table, name))
    }
    lists = {"features": [feature.name for feature in features]}
    for kind in ("numeric", "categorical", "text"):
        lists[kind] = [feature.name for feature in features if feature.kind == kind]
    lists["categorical"] = [name for name in lists["categorical"] if name not in measured]
    lines = _comment("The columns and their types are pinned, so new data cannot change them.")
    lines += _yaml({key: names for key, names in lists.items() if names})
    for name, reason in dataset.ignored.items():
        if name not in suggested:
            lines += _comment(f"Left out: {name} ({reason})")
    for name, found in measured.items():
        warning = numbers_as_text_warning(builder.table, name, found, name in dataset.categorical)
        lines += _comment(f"Not pinned: {warning.message}")
    return lines


def _model_lines(target: Target) -> list[str]:
    constant, linear, boosted = _MODELS[target.task or "regression"]
    models: dict[str, dict[str, Any]] = {
        "baseline": {"estimator": constant},
        "linear": {"estimator": linear},
        "boosted": {"estimator": boosted},
    }
    metrics = ["rmse", "mae", "r2"]
    if target.classes is not None:
        others = ["roc_auc", "f1"] if len(target.class_names) == 2 else ["f1_macro"]
        metrics = ["balanced_accuracy", "accuracy", *others]
        models["linear"]["params"] = {"max_iter": 1000}
    return [
        *_comment("The first metric drives tuning and comparison."),
        *_yaml({"metrics": metrics}),
        "",
        *_comment("Simplest first: of models that tie, the first is chosen."),
        *_yaml({"models": models}),
        "    # search: {learning_rate: [0.03, 0.1, 0.3], max_depth: [2, 4, 8]}",
    ]


def _yaml(content: Mapping[str, Any], comment_out: bool = False) -> list[str]:
    """Keys and their values as lines of YAML, with lists of names on one line."""
    text = yaml.dump(
        content,
        Dumper=_Dumper,
        sort_keys=False,
        width=96,
        # Otherwise PyYAML escapes them, so that none can act on a terminal.
        allow_unicode=json.dumps(content, ensure_ascii=False).isprintable(),
    )
    return [f"# {line}" if comment_out else line for line in text.splitlines()]


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(printable(text), 96)]
