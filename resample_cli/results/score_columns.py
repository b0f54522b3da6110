"""For `rank`: a table with one column of scores per model."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from resample_cli.errors import InputError
from resample_cli.options.groups import ItemOptions
from resample_cli.options.names import Name
from resample_cli.records import Floats, Ints
from resample_cli.results.items import Results, labels_of, match_items, values_of
from resample_cli.results.score_layouts import (
    asides,
    check_layout,
    check_one_metric,
    check_one_scale,
    ends_in_means,
    holds_words,
    is_summary,
    split_columns,
    without_summary_rows,
)
from resample_cli.tables import columns
from resample_cli.tables.cells import Table
from resample_cli.tables.edges import check_totals
from resample_cli.text.phrases import listing, quoted

_FOLD = re.compile(r"(cv.?|k.?)?(fold|split)(.?(no|id|number))?", re.IGNORECASE)
_REPEAT = re.compile(r"(repeat|repetition|rep|run|seed)(.?(no|id|number))?", re.IGNORECASE)
_DATASET = re.compile(r"(data.?set|task|benchmark|problem)s?(.?(name|id))?", re.IGNORECASE)
_OTHER_LABEL = re.compile(r"data.?set|index|id|unnamed: ?\d+", re.IGNORECASE)
LABELS = "labels the rows"


class Scores(NamedTuple):
    # A row for each score of a model, with the columns that label it.
    table: Table
    by_model: dict[str, Floats]
    # The columns and rows that hold no scores, each with the reason.
    ignored: dict[str, str]

    @property
    def labels(self) -> list[str]:
        return [name for name, why in self.ignored.items() if why == LABELS]


def stated_folds(table: Table) -> int | None:
    """The folds per repeat, where a column such as `fold` or `repeat` shows them."""
    counts = [table.frame[name].nunique() for name in table.names if _FOLD.fullmatch(name)]
    repeats = [table.frame[name].nunique() for name in table.names if _REPEAT.fullmatch(name)]
    counts += [len(table) // count for count in repeats if 0 < count < len(table)]
    return min((int(count) for count in counts if count > 1), default=None)


def _labels_rows(table: Table, name: str) -> bool:
    if any(pattern.fullmatch(name) for pattern in (_FOLD, _REPEAT, _OTHER_LABEL)):
        return True
    if _DATASET.fullmatch(name) and columns.content(table, name) == "words":
        return True
    if name != table.names[0]:
        return False
    if name in table.unnamed or holds_words(table, name):
        return True
    values = columns.loose_numbers(table, name)
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def read_scores(table: Table, drop: Sequence[Name], lower_is_better: bool) -> Scores:
    """Read a table with a column for each model."""
    ignored = {table.find(name): "dropped" for name in drop}
    table = replace(table, frame=table.frame.drop(columns=list(ignored)))
    table, summaries = without_summary_rows(table)
    check_layout(table)
    numbered = {}
    for name in table.names:
        if _labels_rows(table, name):
            ignored[name] = LABELS
        elif holds_words(table, name):
            ignored[name] = "words, not scores"
        else:
            numbered[name] = columns.loose_numbers(table, name)
    ignored |= asides(numbered)
    scores = {name: _complete(table, name) for name in numbered if name not in ignored}
    if len(scores) < 2 or len(table) < 2:
        left_out = listing(f"{quoted(name)} ({why})" for name, why in ignored.items())
        raise InputError(
            f"There is nothing to compare.{f' Left out: {left_out}.' if left_out else ''}",
            "The table needs two or more columns of scores, one per model, and two or more rows.",
            table.source,
        )
    check_one_scale(scores, table.source, lower_is_better)
    _check_last_row(table, scores, [name for name, why in ignored.items() if why == LABELS])
    return Scores(table, scores, ignored | summaries)


def _complete(table: Table, name: str) -> Floats:
    values = columns.read_numbers(table, name, may_lack=False)
    if np.isnan(values).any():
        raise InputError(
            f"{quoted(name)} has no score here.",
            "Every model needs one in every row: fill it in, or remove the row.",
            table.at(int(np.isnan(values).argmax())),
        )
    return values


def _check_last_row(table: Table, scores: Mapping[str, Floats], labels: Sequence[str]) -> None:
    if table.options.keep_last_row:
        return
    check_totals(table)
    is_bare = table.frame[list(labels)].isna().all(axis=1).to_numpy()
    values = np.array(list(scores.values()))
    are_ranks = values[:, :-1].max() <= 1 <= values[:, -1].min() < values[:, -1].max()
    signs = {
        "alone lies above 1": are_ranks,
        "alone has no label": labels and is_bare[-1] and not is_bare[:-1].any(),
        "equals the mean of those above": ends_in_means(values),
    }
    if sign := next((sign for sign, holds in signs.items() if holds), None):
        raise InputError(
            f"The last row {sign}, so it may sum up the others.",
            "Remove the line. If it is data, add --keep-last-row.",
            table.at(len(table) - 1),
        )


def scores_by_row(table: Table, model_column: Name, drop: Sequence[Name]) -> Scores:
    """Read a table with a row for each model, such as scikit-learn's `cv_results_`."""
    named = table.find(model_column)
    models = labels_of(table, model_column).astype(str)
    if not models.is_unique:
        raise InputError("The column of scores is not named.", "Add --value COL.", table.source)
    ignored = {table.find(name): "dropped" for name in drop}
    names = split_columns(table) or [n for n in table.names if not holds_words(table, n)]
    names = [name for name in names if name != named and name not in ignored]
    ignored |= asides({name: columns.loose_numbers(table, name) for name in names})
    ignored |= {name: "sums up other columns" for name in names if is_summary(name)}
    names = [name for name in names if name not in ignored]
    if len(names) < 2 or len(table) < 2:
        raise InputError(
            "There is nothing to compare.",
            "It takes two or more models, each with two or more scores.",
            table.source,
        )
    values = np.array([_complete(table, name) for name in names])
    turned = replace(table, frame=pd.DataFrame(index=range(len(names))))
    return Scores(turned, dict(zip(models, values.T, strict=True)), ignored)


def dataset_codes(table: Table, ignored: Collection[str]) -> Ints | None:
    """The data set of each row, if a column of labels says that some have several rows."""
    labels = [name for name in ignored if not (_FOLD.fullmatch(name) or _REPEAT.fullmatch(name))]
    named = [name for name in labels if _DATASET.fullmatch(name)]
    for name in named or labels:
        cells = table.cells(name)
        if 1 < len(cells.texts) < len(table) and (cells.codes >= 0).all():
            return cells.codes
    return None


def means_by_dataset(scores: Mapping[str, Floats], codes: Ints) -> dict[str, Floats]:
    return {
        name: np.bincount(codes, values) / np.bincount(codes) for name, values in scores.items()
    }


def names_folds(table: Table) -> bool:
    return any(_FOLD.fullmatch(name) for name in table.names)


def is_dataset_column(name: str) -> bool:
    return _DATASET.fullmatch(name) is not None


def scores_by_item(results: Sequence[Results], options: ItemOptions) -> Scores:
    """Read several files or a long table. Without --id, a fold or a data set names the item."""
    for one in results if not options.id else ():
        check_one_metric(one.table)
    kept = [without_summary_rows(one.table) for one in results]
    summaries = {label: why for _, left_out in kept for label, why in left_out.items()}
    results = [replace(one, table=table) for one, (table, _) in zip(results, kept, strict=True)]
    first = results[0].table
    if not options.value:
        raise InputError("The column of scores is not named.", "Add --value COL.", first.source)
    patterns = (_DATASET, _REPEAT, _FOLD)
    usual = [name for name in first.names if any(p.fullmatch(name) for p in patterns)]
    ids = [first.find(Name(name, "--id")) for name in options.id] or usual
    if not ids and len(results) > 1:
        labels = [name for name in first.names if holds_words(first, name)]
        ids = [name for name in labels if first.frame[name].is_unique][:1]
    items = match_items(results, ids)
    scores = {}
    for number, own in enumerate(results):
        for column in options.value:
            name = f"{own.name}.{column}" if own.name and len(options.value) > 1 else own.name
            scores[name or column] = items.means(
                number, values_of(own.table, Name(column, "--value"))
            )
    if len(scores) < 2 or len(items.ids) < 2:
        raise InputError(
            "There is nothing to compare.",
            "It takes two or more models, each with two or more items.",
            first.source,
        )
    table = first.take(items.first_rows(0))
    ignored = dict.fromkeys(ids, LABELS) | summaries
    return Scores(replace(table, frame=table.frame[ids]), scores, ignored)
