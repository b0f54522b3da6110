"""For `rank`: a table of scores, with a column for each model, a row for each, or in long form."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from resample_cli.errors import InputError
from resample_cli.metrics.items import Value
from resample_cli.options.names import Name
from resample_cli.records import Finding, Floats, Ints
from resample_cli.results.filters import named_measures
from resample_cli.results.items import Results, labels_of, match_items, values_of
from resample_cli.results.marking import training_score_stops
from resample_cli.results.reading import RowColumns
from resample_cli.results.score_layouts import (
    DATASET,
    check_are_alike,
    check_kinds_of_rows,
    check_last_row,
    holds_words,
    is_named_average,
    without_averages,
)
from resample_cli.results.tries import check_one_metric, check_rows, unequal_tries
from resample_cli.results.unlike_files import unlike_scorers
from resample_cli.tables import columns
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import folded, listing, quoted

# The names that the manual gives a meaning.
_FOLD = re.compile(r"(?i)(cv.?|k.?)?fold(.?(no|id|number))?")
_REPEAT = re.compile(r"(?i)repeat(.?(no|id|number))?")
_NAMED_REPEAT = r"(?i)^(?=.*fold).*rep(?:eat)?\W?(\d+)"
_SPLIT_SCORE = re.compile(r"split\d+_test_\w+")
LABELS = "labels the rows"


class Scores(NamedTuple):
    # A row for each score of a model, with the columns that label it.
    table: Table
    by_model: dict[str, Floats]
    # The columns that hold no scores, each with the reason.
    ignored: dict[str, str]
    # 1 where higher is better, −1 where lower is, and 0 where nobody has said.
    sign: int = 0
    # What the scores are of, where the files said so and the user did not.
    metric: str | None = None
    # What a column such as `metric` says that they are.
    measures: Sequence[Value] = ()
    findings: Sequence[Finding] = ()
    # The labels of the rows that were left out, such as Average rank.
    summary_rows: Sequence[str] = ()

    @property
    def labels(self) -> list[str]:
        return [name for name, why in self.ignored.items() if why == LABELS]


def _named_labels(table: Table) -> list[str]:
    return [n for n in table.names if any(p.fullmatch(n) for p in (DATASET, _REPEAT, _FOLD))]


def _first_labels_rows(table: Table) -> bool:
    """Whether the first column has other words in each row, or consecutive numbers."""
    name = table.names[0]
    if name in table.unnamed or holds_words(table, name):
        return name in table.unnamed or bool(table.frame[name].is_unique)
    values = columns.loose_numbers(table, name)
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def scores_by_column(table: Table, ids: Sequence[Name], drop: Sequence[Name]) -> Scores:
    """Read a table with a column for each model."""
    ignored = {table.find(name): "dropped" for name in drop}
    # A column such as `metric` says what the scores are, also if it is dropped.
    measures = named_measures(table)
    table, averages = without_averages(
        replace(table, frame=table.frame.drop(columns=list(ignored)))
    )
    check_one_metric(table)
    _check_has_no_row_for_each_model(table)
    labels = [*map(table.find, ids), *_named_labels(table)]
    ignored |= dict.fromkeys([*table.names[: _first_labels_rows(table)], *labels], LABELS)
    words = [name for name in table.names if name not in ignored and holds_words(table, name)]
    ignored |= dict.fromkeys(words, "words, not scores")
    numbered = [name for name in table.names if name not in ignored]
    check_kinds_of_rows(table, words, numbered)
    scores = {name: _complete(table, name) for name in numbered}
    left_out = listing(f"{quoted(name)} ({why})" for name, why in ignored.items())
    _check_size(scores, table.source, f" Left out: {left_out}." if left_out else "")
    found = Scores(table, scores, ignored, measures=measures, summary_rows=averages)
    check_last_row(table, scores, found.labels)
    check_are_alike(scores, table.source, "model", "If all are, give each as a --value.")
    return found


def _check_has_no_row_for_each_model(table: Table) -> None:
    names = [name for name in table.names if folded(name) in ("model", "method", "params")]
    is_by_model = bool(names) and table.frame[names[0]].is_unique
    if is_by_model or any(map(_SPLIT_SCORE.fullmatch, table.names)):
        raise InputError(
            "This table has a row for each model.",
            f"If its columns are folds or data sets, add --model-column "
            f"{quoted([*names, *table.names][0])}. One score of a model cannot be tested.",
            table.source,
        )


def _check_size(scores: Mapping[str, Floats], source: str, remark: str = "") -> None:
    if len(scores) < 2 or len(next(iter(scores.values()))) < 2:
        raise InputError(
            f"There is nothing to compare.{remark}",
            "It takes two or more models, each with two or more scores. For one model, give its "
            "predictions to `resample score`.",
            source,
        )


def _complete(table: Table, name: str) -> Floats:
    values = columns.read_numbers(table, name, may_lack=False)
    if np.isnan(values).any():
        raise InputError(
            f"{quoted(name)} has no score here.",
            "Every model needs one in every row: fill it in, or remove the row.",
            table.at(int(np.isnan(values).argmax())),
        )
    return values


def scores_by_row(table: Table, model_column: Name, drop: Sequence[Name]) -> Scores:
    """Read a table with a row for each model, such as scikit-learn's `cv_results_`."""
    named = table.find(model_column)
    models = labels_of(table, model_column).astype(str)
    if not models.is_unique:
        raise InputError("The column of scores is not named.", "Add --value COL.", table.source)
    ignored = {table.find(name): "dropped" for name in drop}
    names = [name for name in table.names if name != named and name not in ignored]
    names = list(filter(_SPLIT_SCORE.fullmatch, names)) or names
    ignored |= dict.fromkeys(filter(is_named_average, names), "an average of the others")
    names = [name for name in names if name not in ignored]
    by_column = {name: _complete(table, name) for name in names if not holds_words(table, name)}
    _check_size(by_column, table.source)
    otherwise = "If all are, give the table a column for each model instead."
    # Data sets may well differ in scale.
    check_are_alike(by_column, table.source, "fold or a data set", otherwise, by_scale=False)
    scores = dict(zip(models, np.array(list(by_column.values())).T, strict=True))
    return Scores(replace(table, frame=pd.DataFrame(index=range(len(by_column)))), scores, ignored)


def scores_by_item(results: Sequence[Results], named: RowColumns) -> Scores:
    """Read several files or a long table. Without --id, a fold or a data set names the item."""
    kept = [without_averages(one.table) for one in results]
    averages = list(dict.fromkeys(label for _, labels in kept for label in labels))
    results = [replace(one, table=table) for one, (table, _) in zip(results, kept, strict=True)]
    first = results[0].table
    if not named.values:
        raise InputError("The column of scores is not named.", "Add --value COL.", first.source)
    if len({value.sign < 0 for value in named.values}) > 1 or len(named.values) > 1 < len(results):
        raise InputError("`rank` compares the models by one measure.", "Give one --value.")
    ids = [first.find(Name(name, "--id")) for name in named.ids] or _named_labels(first)
    if not ids and len(results) > 1:
        labels = [name for name in first.names if holds_words(first, name)]
        ids = [name for name in labels if first.frame[name].is_unique][:1]
    for one in results:
        check_rows(one, replace(named, ids=ids))
    items = match_items(results, ids)
    scores = {
        one.name if len(results) > 1 else value.column: items.means(
            number, values_of(one.table, Name(one.column(value.column)))
        )
        for number, one in enumerate(results)
        for value in named.values
    }
    _check_size(scores, first.source)
    tries = (items.tries(number) for number in range(len(results)) for _ in named.values)
    doubts = [
        doubt
        for (name, own), counts in zip(scores.items(), tries, strict=True)
        for doubt in unequal_tries(name, counts, own)
    ]
    doubts += [*training_score_stops(first, named.values), *unlike_scorers(results, named)]
    table = first.take(items.first_rows(0))
    return Scores(
        replace(table, frame=table.frame[ids]),
        scores,
        ignored=dict.fromkeys(ids, LABELS),
        sign=named.values[0].sign,
        measures=named_measures(first),
        findings=doubts,
        summary_rows=averages,
    )


def stated_folds(table: Table) -> int | None:
    """The folds per repeat, where a column such as `fold` or `repeat` shows them."""
    counts = [table.frame[name].nunique() for name in table.names if _FOLD.fullmatch(name)]
    repeats = [table.frame[name].nunique() for name in table.names if _REPEAT.fullmatch(name)]
    for name in (name for name in table.names if not table.holds_numbers(name)):
        # caret names the repeat and the fold in one cell, as Fold1.Rep2.
        repeats.append(table.frame[name].astype(str).str.extract(_NAMED_REPEAT)[0].nunique())
    counts += [len(table) // count for count in repeats if 0 < count < len(table)]
    return min((int(count) for count in counts if count > 1), default=None)


def repeat_by_repeat(table: Table) -> Ints:
    """The order in which the folds of each repeat stand together."""
    repeats = [table.frame[name] for name in table.names if _REPEAT.fullmatch(name)]
    repeats += (table.frame.groupby(name).cumcount() for name in fold_columns(table))
    if not repeats:
        return np.arange(len(table))
    return np.argsort(pd.factorize(repeats[0])[0], kind="stable")


def fold_columns(table: Table) -> list[str]:
    return list(filter(_FOLD.fullmatch, table.names))


def dataset_column(found: Scores) -> str | None:
    """The label that says that some data sets have several rows, if one does."""
    table = found.table
    labels = [n for n in found.labels if not (_FOLD.fullmatch(n) or _REPEAT.fullmatch(n))]
    for name in list(filter(DATASET.fullmatch, labels)) or labels:
        cells = table.cells(name)
        if 1 < len(cells.texts) < len(table) and (cells.codes >= 0).all():
            return name
    return None


def means_by_dataset(scores: Mapping[str, Floats], codes: Ints) -> dict[str, Floats]:
    return {
        name: np.bincount(codes, values) / np.bincount(codes) for name, values in scores.items()
    }


def names_datasets(table: Table, name: str) -> bool:
    return DATASET.fullmatch(name) is not None or holds_words(table, name)
