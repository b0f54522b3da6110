"""A table whose rows come from several models, but are scored as one model's."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from resample_cli.options.names import Name
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.results.column_names import MODEL, columns_named
from resample_cli.results.tries import FEW_KINDS
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import folded, listing, quoted

# Unlike a bare `model`, such a column does not name the model of a car.
_VERSION = re.compile(r"(?i)model[ _.-]?(version|revision|sha|hash|checkpoint)")


def pooled_model_doubts(table: Table, roles: Iterable[Name | None]) -> Iterator[Finding]:
    """A long table has as many rows for each model, unlike one of cars."""
    for name in _unused(columns_named(table, MODEL), roles):
        cells = table.cells(name)
        if 1 < len(cells.texts) <= FEW_KINDS and np.ptp(cells.counts()) == 0:
            yield _mixed(table, name, f"Add --model-column {quoted(name)}.")


def mixed_version_doubts(table: Table, roles: Iterable[Name | None]) -> Iterator[Finding]:
    """In a log of a service, the rows of an earlier version may hide those of a worse one."""
    for name in _unused(columns_named(table, _VERSION), roles):
        if len(table.cells(name).texts) > 1:
            remedy = f"Choose one with --where, or judge each with a rule on [{name}=*]."
            yield _mixed(table, name, remedy)


def _unused(names: Iterable[str], roles: Iterable[Name | None]) -> list[str]:
    used = {folded(role.text) for role in roles if role}
    return [name for name in names if folded(name) not in used]


def _mixed(table: Table, name: str, remedy: str) -> Finding:
    return Finding(
        Code.UNEQUAL_TRIES,
        f"The rows are of {listing(map(quoted, table.cells(name).texts), 4)}, by {quoted(name)}, "
        "and were scored as one model's.",
        remedy=remedy,
        column=name,
    )
