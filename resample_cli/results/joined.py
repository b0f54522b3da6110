"""For `score`: the tables of several models, matched by item, and checked against each other."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.data import labels
from resample_cli.data.marked_rows import marks_training_rows
from resample_cli.data.roles import Roles
from resample_cli.data.subgroups import factors_of
from resample_cli.data.suspects import COLUMNS
from resample_cli.errors import InputError
from resample_cli.options.names import Name
from resample_cli.records import Dataset, Ints
from resample_cli.results.backtest import is_cutoff
from resample_cli.results.column_names import ANSWER, GOLD
from resample_cli.results.items import Items, Results, labels_of, match_items
from resample_cli.tables.cells import Table, origins_of
from resample_cli.text.phrases import counted, folded, quoted

# Among so many items, this share of the texts may have moved, and this share counts as all of them.
MANY_ITEMS, MOVED, SAME_TEXTS = 20, 0.02, 0.99
# Under this share of the right answers may have been corrected between two runs.
CHANGED_TARGETS = 0.1

_ONE_VALUE = "An item has one value of it. If these are different items, add a second --id."
_SAME_FOLDS = "Give every model the same folds, such as those that `resample split` writes."


@dataclass(frozen=True, eq=False)
class Joined:
    results: Sequence[Results]
    # The table that has the target and the other columns of an item. It comes first in `items`.
    base: Table
    items: Items
    # The position of the first model's table in `items`.
    start: int
    ids: Sequence[str]

    def name(self, results: Results, column: str, columns_count: int) -> str:
        if results.name and columns_count > 1:
            return f"{results.name}.{column}"
        return results.name or column

    def table_of(self, items: Ints, outputs: Mapping[str, Any], scored: Collection[str]) -> Table:
        """The base's row for each of these items, with what only a model's file says of them.

        `outputs` are further columns, and `scored` the files' own names for them.
        """
        own: dict[str, Any] = {}
        # In a long table, a column may be filled only for one model.
        is_filled = self.base.frame.notna().any()
        known = {folded(name) for name in self.base.names if self.start or is_filled[name]}
        # Without a file of truths, the first model's table is the base.
        for number, results in enumerate(self.results[1 - self.start :], 1):
            table, rows = results.table, self.items.first_rows(number)[items]
            for name in table.names[:COLUMNS]:
                is_new = folded(name) not in known
                if name not in scored and (is_new or marks_training_rows(table, name)):
                    own[name] = table.frame[name].to_numpy()[rows]
                elif is_cutoff(name):
                    own[f"{name} of {results.name}"] = table.frame[name].to_numpy()[rows]
        return self.base.take(self.items.first_rows(0)[items], own | dict(outputs))

    def id_frame(self, items: Ints) -> pd.DataFrame:
        """The id's columns for these items or, without an id, their rows."""
        rows = self.items.first_rows(0)[items]
        ids = {name: labels_of(self.base, Name(name)).to_numpy()[rows] for name in self.ids}
        return pd.DataFrame(ids or {"row": self.base.row_numbers[rows]})

    def summarised(self, dataset: Dataset) -> Dataset:
        """The dataset under the names of all its files."""
        files: dict[str, int] = {}
        for table in [self.base][: self.start] + [results.table for results in self.results]:
            files[table.source] = files.get(table.source, 0) + len(table)
        is_plain = len(files) == 1 and sum(files.values()) == len(self.items.ids)
        return replace(
            dataset,
            files={} if is_plain else files,
            items=len(self.items.ids),
            origins=origins_of([self.base, *(results.table for results in self.results)]),
        )


def join(
    results: Sequence[Results], truth: Table | None, id_columns: Sequence[str], roles: Roles
) -> Joined:
    tables = list(results) if truth is None else [Results("", truth), *results]
    items = match_items(tables, id_columns)
    named = [roles.target, roles.group, roles.time, roles.weight, roles.fold_column]
    for subgroups in roles.subgroups:
        factors = factors_of(subgroups, tables[0].table)
        named += [Name(factor.column, subgroups.where) for factor in factors]
    for name in filter(None, named):
        remedy = _SAME_FOLDS if name is roles.fold_column else _ONE_VALUE
        _check_constant(name, tables[:1] if truth is not None else tables, items, remedy)
    _check_questions(results, items, len(tables) - len(results), id_columns)
    _check_pairing(tables, items, id_columns)
    start = 0 if truth is None else 1
    return Joined(results, tables[0].table, items, start, id_columns)


def _check_questions(
    results: Sequence[Results], items: Items, start: int, ids: Sequence[str]
) -> None:
    """Two runs are paired by id, which says nothing if the questions have changed."""
    first: tuple[Results, Any] | None = None
    for one, codes in zip(results, items.codes[start:], strict=True):
        name = "question" if one.log is None else one.log.question
        if name in ids or name not in one.table.names or len(results) == 1:
            continue
        asked = one.table.frame[name].astype(str).str.strip().fillna("").to_numpy(object)
        by_item = asked[np.unique(codes, return_index=True)[1]]
        first = first or (one, by_item)
        if (differs := asked != first[1][codes]).any():
            raise InputError(
                f"The question of the item {quoted(items.ids[codes[differs.argmax()]])} is not "
                f"that in {first[0].title} ({counted(len(set(codes[differs])), 'item')} in all).",
                "Run both models on the same questions. If they are meant to differ, add "
                "--unpaired.",
                one.table.at(int(differs.argmax())),
            )


def _check_pairing(tables: Sequence[Results], items: Items, ids: Sequence[str]) -> None:
    """The texts and the right answers of two files show whether an id names one item in both."""
    if len(tables) < 2 or len(items.ids) < MANY_ITEMS:
        return
    first, first_rows = tables[0], items.first_rows(0)
    compared = [
        name
        for name in first.table.names
        if name not in ids
        and (
            GOLD.fullmatch(name) or not (ANSWER.fullmatch(name) or first.table.holds_numbers(name))
        )
    ]
    for number, one in enumerate(tables[1:], 1) if compared else ():
        rows = items.first_rows(number)
        for name in (name for name in compared if name in one.table.names):
            texts, own = first.table.frame[name].iloc[first_rows], one.table.frame[name].iloc[rows]
            _check_column(name, texts, own, first.title, one.title)


def _check_column(name: str, texts: pd.Series, own: pd.Series, first: str, title: str) -> None:
    """`texts` has each item's cell in the file `first`, and `own` that in the file `title`."""
    if GOLD.fullmatch(name) and (share := np.mean(_plain(texts) != _plain(own))) > CHANGED_TARGETS:
        raise InputError(
            f"For {share:.0%} of the items, {title} has another {quoted(name)} than {first}.",
            "Mark both models by the same questions and answers. If the questions are meant to "
            "differ, add --unpaired.",
        )
    if name == "target_hash" and not _are_one_key(texts, own):
        raise InputError(
            f"{title} was marked by other targets than {first}.",
            "Mend the task's targets, and run both models on it.",
        )
    if not texts.head(1_000).is_unique:
        return
    is_moved = own.to_numpy(object, na_value="") != texts.to_numpy(object, na_value="")
    if is_moved.mean() > MOVED and own.isin(texts).mean() > SAME_TEXTS:
        raise InputError(
            f"{title} has the same values of {quoted(name)} as {first}, but "
            f"{is_moved.mean():.0%} of them at other items. The rows would be paired wrongly.",
            f"Pair them with --id {quoted(name)}.",
        )


def _are_one_key(one: pd.Series, other: pd.Series) -> bool:
    """Another prompt may write every target otherwise, as B for 1, but merges no two of them."""
    pairs = pd.DataFrame({"one": _plain(one), "other": _plain(other)})
    is_renaming = len(pairs.drop_duplicates()) == pairs.one.nunique() == pairs.other.nunique()
    return bool(is_renaming or np.mean(pairs.one != pairs.other) < CHANGED_TARGETS)


def _plain(answers: pd.Series) -> Any:
    """As text in which 7 and 7.0, and Paris and paris, are equal."""
    texts = answers.astype(str).str.strip().str.casefold().str.removesuffix(".0")
    return texts.to_numpy(object, na_value="")


def _check_constant(name: Name, tables: Sequence[Results], items: Items, remedy: str) -> None:
    """What is said of an item must be the same in each of its rows, in each file that says it."""
    tables[0].table.find(name)
    having = [
        n for n, one in enumerate(tables) if folded(name.text) in map(folded, one.table.names)
    ]
    if having == [0] and len(items.codes[0]) == len(items.ids):
        return
    sources = [(tables[n].table, tables[n].table.find(name)) for n in having]
    column, _ = labels.read_labels(sources)
    parts = np.split(column.codes, np.cumsum([len(table) for table, _ in sources])[:-1])
    expected = parts[0][items.first_rows(0)]
    for number, codes in zip(having, parts, strict=True):
        own = items.codes[number]
        if (differs := codes != expected[own]).any():
            row = int(differs.argmax())
            raise InputError(
                f"For the item {quoted(items.ids[own[row]])}, {quoted(name.text)} is "
                f"{quoted(column.name_of(codes[row]))} here, but "
                f"{quoted(column.name_of(expected[own[row]]))} in {tables[0].title}.",
                remedy,
                tables[number].table.at(row),
            )
