"""Reads files of results, and settles which of their columns are the id, the try and the values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.errors import InputError
from resample_cli.metrics.items import Value
from resample_cli.options.arguments import Source, split_label
from resample_cli.options.groups import FileOptions
from resample_cli.options.names import Name
from resample_cli.options.parsing import Options
from resample_cli.results.items import Results, labels_of, stem
from resample_cli.results.logs import lm_eval, read_log
from resample_cli.results.logs.log import ERROR, Log
from resample_cli.tables import files
from resample_cli.tables.cells import Table
from resample_cli.tables.edges import read_checked_table
from resample_cli.tables.json_lines import flattened
from resample_cli.tables.loaded import Loaded
from resample_cli.tables.reading import from_frame
from resample_cli.tables.selection import selected
from resample_cli.text.phrases import counted, listing, quoted

# The names of marks of right and wrong. `success` is not one: it may be an attack's.
IS_RIGHT = re.compile(
    r"(?i)(is_?)?(correct|right|pass(ed)?|(re)?solved|acc(uracy|_norm)?|em|exact|(exact_)?match)"
)
# Those of other marks that are better high.
_GAIN = re.compile(r"(?i)f1|bleu|rouge\w*|choice|model_graded_(qa|fact)")
_SIGNS = {"lower": -1, "higher": 1}


@dataclass(frozen=True)
class RowColumns:
    """Which columns say what a row is. The flags decide, and then a harness's log."""

    ids: Sequence[str]
    try_column: str | None
    values: Sequence[Value]


def is_labelled(argument: Any) -> bool:
    return split_label(argument)[0] is not None


def read_results(
    arguments: Sequence[Any],
    model_column: str | None,
    options: FileOptions,
    target: str | None = None,
    file: files.File | None = None,
) -> list[Results]:
    """Each file is one model or, with a column of models, holds several.

    `file` is the content of a lone argument that has been read already.
    """
    found: list[Results] = []
    for label, source in map(split_label, arguments):
        table, log = _read(source, options, target, file)
        column = model_column
        if log is not None:
            has_several = log.model_column and len(table.cells(log.model_column).texts) > 1
            column = column or (log.model_column if has_several else None)
        if column is None:
            is_named = len(arguments) > 1 or log is not None
            found.append(Results(label or (stem(table.source) if is_named else ""), table, log))
            continue
        codes, models = pd.factorize(labels_of(table, Name(column, "--model-column")))
        for code, model in enumerate(models):
            own = f"{label}.{model}" if label else str(model)
            found.append(Results(own, table.take(np.flatnonzero(codes == code)), log))
    _check_one_marking(found, model_column)
    check_names_apart([results.name for results in found])
    return found


def check_names_apart(names: list[str]) -> None:
    if len(set(names)) < len(names):
        raise InputError(
            f"Two models are named {quoted(max(names, key=names.count))}.",
            "Name the files apart, as in: old=main/results.jsonl new=results.jsonl",
        )


def _read(
    data: Source, options: FileOptions, target: str | None, file: files.File | None
) -> tuple[Table, Log | None]:
    if isinstance(data, str):
        source, file = files.source_name(data), file or files.read_file(data)
        if (found := read_log(file, source)) is not None:
            options.refuse(options.names(without=["where"]), f"{source} is a harness's log")
            table = from_frame(Loaded(flattened(found[0], source)), source, options)
            table = selected(table, options.where)
            _check_errors(table, found[1])
            return table, found[1]
    table = read_checked_table(data, options, file, target)
    return table, lm_eval.log_of(table)


def _check_errors(table: Table, log: Log) -> None:
    errors = table.frame[ERROR]
    if (failed := errors.notna().to_numpy()).any():
        row = int(failed.argmax())
        raise InputError(
            f"The item {quoted(str(table.frame[log.id].iloc[row]))} ended in an error "
            f"({counted(int(failed.sum()), 'such row')} in all): {quoted(errors.iloc[row], 200)}.",
            "Run those items again. Leaving them out would flatter the model.",
            table.source,
        )


def _check_one_marking(results: Sequence[Results], model_column: str | None) -> None:
    log = results[0].log
    if log is None or log.marking in (None, model_column):
        return
    tables = [one.table for one in results if log.marking in one.table.names]
    kinds = list(
        dict.fromkeys(text for one in tables for text in one.cells(str(log.marking)).texts)
    )
    if len(kinds) > 1:
        mixed = [one.source for one in tables if len(one.cells(str(log.marking)).texts) > 1]
        choice = f"Choose one, as with --where {quoted(f'{log.marking}={kinds[0]}', 200)}."
        raise InputError(
            f"The lines have different values of {quoted(log.marking)}: "
            f"{listing(map(quoted, kinds))}. Those mark the same answers in different ways, and "
            "cannot be mixed.",
            choice if mixed else "Run every model with one of them.",
            listing(mixed or [one.source for one in tables]),
        )


def row_columns_of(results: Sequence[Results], options: Options) -> RowColumns:
    items, log = options.items, results[0].log
    values = [_value(text, results[0].table, options) for text in items.value]
    if len({value.column for value in values}) < len(values):
        raise InputError("A --value is given twice.", "Name each column once.")
    if log is None:
        if not items.id:
            items.refuse(("try_column",), "no column names the items", "Add --id.")
        return RowColumns(items.id, items.try_column, values)
    if not values and not options.given("preds", "probas", "proba_prefixes"):
        if len(log.values) != 1:
            raise InputError(
                f"The log has {counted(len(log.values), 'mark')} for each item: "
                f"{listing(map(quoted, log.values), 20) or 'none that is a number'}.",
                "Choose with --value. Several are scored as metrics, side by side.",
                results[0].table.source,
            )
        values = [_undirected(next(iter(log.values)), options)]
    values = [one._replace(sign=one.sign or int(one.column in log.gains)) for one in values]
    return RowColumns(items.id or [log.id], items.try_column or log.try_column, values)


def _value(text: str, table: Table, options: Options) -> Value:
    column, colon, direction = text.rpartition(":")
    if colon and direction.lower() in _SIGNS and text not in table.names:
        return Value(column, _SIGNS[direction.lower()])
    return _undirected(text, options)


def _undirected(column: str, options: Options) -> Value:
    """A value without `:higher` or `:lower`. Its name may leave no doubt."""
    is_one_of_several = len(options.items.value) > 1
    if options.score_table.lower_is_better and is_one_of_several and IS_RIGHT.fullmatch(column):
        raise InputError(
            f"--lower-is-better would make {quoted(column)} a loss too.",
            "Leave it out, and write each loss as --value COLUMN:lower.",
        )
    if options.score_table.lower_is_better:
        return Value(column, -1)
    return Value(column, 1 if IS_RIGHT.fullmatch(column) or _GAIN.fullmatch(column) else 0)
