"""--proba-prefix: a column of probabilities for each class."""

from collections.abc import Sequence

import numpy as np

from resample_cli.data.labels import label_key
from resample_cli.data.target import SLACK
from resample_cli.options.names import Name
from resample_cli.records import Categories, Floats, Mask
from resample_cli.tables import columns
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import folded

# Rounding to two decimals leaves each class so far off.
ROUNDING = 0.005


def _named_classes(table: Table, prefix: str) -> dict[str, str]:
    """What follows the prefix, by the name of each column that starts with it."""
    names = (name for name in table.names if folded(name).startswith(folded(prefix)))
    return {name: name[len(prefix) :] for name in names}


def columns_of_classes(table: Table, prefix: str, classes: Sequence[str]) -> list[str]:
    """The class 1 may have the column p_01, as its cells are written."""
    by_key = {label_key(label): name for name, label in _named_classes(table, prefix).items()}
    known = set(map(folded, table.names))
    written = (
        prefix + name
        if folded(prefix + name) in known
        else by_key.get(label_key(name), prefix + name)
        for name in classes
    )
    return [table.find(Name(name, "--proba-prefix")) for name in written]


def are_probabilities(values: Floats) -> Mask:
    """For each row, with a column for each class."""
    adds_up = np.abs(values.sum(axis=1) - 1) <= ROUNDING * values.shape[1] + 1e-9
    return np.asarray(adds_up & (values >= -SLACK).all(axis=1))


def absent_classes(table: Table, prefix: str, classes: Categories, truth: str) -> Categories:
    """Those that no row has, although the probabilities add up to 1 only with their columns."""
    present = columns_of_classes(table, prefix, classes.names)
    # Beside 1.1, the column of 1.10 is of a class that the truth's numbers have merged with it.
    keys = set(map(label_key, classes.names)) if classes.levels.dtype.kind in "iuf" else set()
    others = {
        name: label
        for name, label in _named_classes(table, prefix).items()
        if name not in (*present, truth) and label_key(label) not in keys
    }

    def add_up(names: list[str]) -> bool:
        values = np.column_stack([columns.loose_numbers(table, name) for name in names])
        return bool(are_probabilities(values[~np.isnan(values[:, 0])]).all())

    are_classes = others and not add_up(present) and add_up([*present, *others])
    levels = np.array(list(others.values()) if are_classes else [], dtype=str)
    if classes.levels.dtype.kind == "i" and np.char.isdecimal(levels).all():
        levels = levels.astype(int)
    return Categories(classes.name, np.empty(0, np.intp), levels)
