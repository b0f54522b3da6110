"""Reads the target, and with it decides which rows can be used."""

import numpy as np

from resample_cli.data import labels
from resample_cli.data.column_reader import ColumnReader
from resample_cli.data.roles import Roles
from resample_cli.errors import InputError
from resample_cli.options.names import Name
from resample_cli.options.values import DEFAULT_FOLDS
from resample_cli.records import Categories, Floats, Ints, Mask, Target, Task, ValueTarget
from resample_cli.tables import columns
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import listing, quoted

# Up to this many distinct whole numbers are taken for classes.
MOST_CLASSES = 10


def read_target(reader: ColumnReader, named: Name, roles: Roles) -> tuple[Target, Ints]:
    """The target, and the rows of all the tables that have one."""
    read = _read_values if roles.task == "regression" else _read_classes
    return read(reader, named, roles)


def task_by_target(table: Table, named: Name, roles: Roles) -> Task:
    """For a model that does not say whether it predicts classes or values."""
    name = table.find(named)
    if roles.positive is not None or columns.content(table, name) == "words":
        return "classification"
    if roles.prefers_values:
        return "regression"
    values = columns.loose_numbers(table, name)
    return task_of_numbers(np.unique(values[np.isfinite(values)]), table, DEFAULT_FOLDS)


def task_of_numbers(distinct: Floats, table: Table, rows_of_a_class: int = 2) -> Task:
    """Many whole numbers are a quantity if they have under `rows_of_a_class` rows on average."""
    if (distinct != np.round(distinct)).any():
        return "regression"
    if len(distinct) <= MOST_CLASSES:
        return "classification"
    if len(distinct) > len(table) / rows_of_a_class:
        return "regression"
    raise InputError(
        f"{len(distinct)} distinct whole numbers could be classes or a quantity.",
        "Add --task classification or --task regression.",
        table.source,
    )


def _read_classes(reader: ColumnReader, named: Name, roles: Roles) -> tuple[Target, Ints]:
    name = reader.table.find(named)
    labels.check_classes_are_clear(reader.table, name)
    column = reader.labels(name, are_codes=False)
    rows = _rows_with_target(reader, ~labels.is_missing(column), name)
    column = labels.keep_rows(column, rows)
    if roles.more_classes:
        absent = Categories(name, np.empty(0, dtype=np.intp), np.array(roles.more_classes))
        column = labels.joined(column, absent)
    classes = labels.as_classes(column, named.where)
    training, tested = np.split(classes.codes, [np.searchsorted(rows, len(reader.table))])
    if len(tested) and not np.isin(tested, training).any():
        raise InputError(
            f"The two files have no label of {quoted(name)} in common (they hold "
            f"{listing(map(quoted, classes.names), 6)}).",
            "Write the classes the same way in both.",
            reader.tables[-1].source,
        )
    return labels.declared_target(classes, roles.positive, (reader.table, name)), rows


def _read_values(reader: ColumnReader, named: Name, roles: Roles) -> tuple[Target, Ints]:
    name = reader.table.find(named)
    if reader.content(name) == "words":
        examples = listing(map(quoted, reader.table.cells(name).texts), 3)
        raise InputError(
            f"The target {quoted(name)} holds labels ({examples}), but a regression needs numbers.",
            "Use a classifier, such as LogisticRegression, or another target.",
            named.where,
        )
    if roles.positive is not None:
        raise InputError(
            "A positive class does not apply to a regression.",
            "Leave it out, or use a classifier.",
            roles.positive.where,
        )
    values = reader.numbers(name)
    rows = _rows_with_target(reader, ~np.isnan(values), name)
    values = values[rows]
    if values.min() == values.max():
        raise InputError(
            f"The target {quoted(name)} is {values[0]:g} in every row.",
            "There is nothing to predict: choose another target.",
            reader.table.source,
        )
    return ValueTarget(name, values), rows


def _rows_with_target(reader: ColumnReader, has_target: Mask, name: str) -> Ints:
    parts = np.split(has_target, [len(reader.table)])
    for table, part in zip(reader.tables, parts, strict=False):
        if not part.any():
            raise InputError(
                f"The target {quoted(name)} is empty in every row.",
                "Rows need a known target to be trained or scored on.",
                table.source,
            )
    return np.flatnonzero(has_target)


# Rounding, or a sum of float32, can leave a probability this far outside 0 to 1.
SLACK = 0.001


def as_probabilities(scores: Floats) -> Floats | None:
    """The scores, clipped to lie from 0 to 1. None if any lies clearly outside."""
    return None if (np.abs(scores - 0.5) > 0.5 + SLACK).any() else np.clip(scores, 0, 1)
