"""The first step of a saved model whose columns need resample's own reading.

Saved models hold `ReadColumns` and `with_gaps`, so their names, their place and their parameters
are a stored format.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from resample_cli.data.schema import ColumnSchema, DateColumn, LabelColumn, NumberColumn, TextColumn
from resample_cli.errors import InputError
from resample_cli.options.arguments import Frame
from resample_cli.options.groups import FileOptions
from resample_cli.options.names import Name
from resample_cli.tables import dates
from resample_cli.tables.cells import Table
from resample_cli.tables.reading import read_table
from resample_cli.text.phrases import quoted

# What pandas reads as a number.
NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"

_KINDS: dict[str, Any] = {
    "number": NumberColumn,
    "date": DateColumn,
    "label": LabelColumn,
    "text": TextColumn,
}


def stored(schema: ColumnSchema) -> dict[str, Any]:
    """A column's schema in plain values, so that no other class of ours is in the file."""
    kind = next(name for name, own in _KINDS.items() if isinstance(schema, own))
    return {"kind": kind, **asdict(schema)}


class ReadColumns(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Reads units, dates and labels in a data frame as they were read in the training table.

    `na` and `not_na` are those flags' values. With `as_categories`, labels come out as pandas'
    categories. A label that the training table lacked is then missing, unless its column says
    `keeps_new`.
    """

    def __init__(
        self,
        columns: Sequence[Mapping[str, Any]],
        na: Sequence[str] = (),
        not_na: Sequence[str] = (),
        as_categories: bool = False,
    ) -> None:
        self.columns = columns
        self.na = na
        self.not_na = not_na
        self.as_categories = as_categories

    @property
    def feature_names_in_(self) -> Any:
        return np.array([column["name"] for column in self.columns], dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        options = FileOptions(na=list(self.na), not_na=list(self.not_na))
        table = read_table(Frame("the data frame", X), options)
        read = {column["name"]: self._read(table, **column) for column in self.columns}
        return pd.DataFrame(read).set_axis(X.index)

    def labels_in(self, X: pd.DataFrame) -> dict[str, tuple[Sequence[Any], pd.Series]]:
        """For each column of labels: those of the training table, and these rows' own."""
        columns = [column for column in self.columns if column["kind"] == "label"]
        read = ReadColumns(columns, self.na, self.not_na).transform(X) if columns else X
        return {column["name"]: (column["levels"], read[column["name"]]) for column in columns}

    def _read(
        self, table: Table, kind: str, gap_means: Any = None, keeps_new: bool = False, **facts: Any
    ) -> Any:
        """`gap_means` is a label, such as None, that pandas would have read as a gap."""
        dotted_range = facts.pop("dotted_range", None)
        schema = _KINDS[kind](**facts)
        name = table.find(Name(schema.name))
        if dotted_range and table.kinds[name] == "f":
            _check_thousands_are_kept(table.frame[name], *dotted_range)
        if kind == "number" and not table.holds_numbers(name):
            # A frame has no separator to tell its decimal mark by.
            options = table.options.with_defaults({"decimal": schema.decimal})
            return schema.read(replace(table, options=options))
        if kind == "date" and table.originals[name].dtype.kind == "M":
            return DateColumn(name, dates.ISO).read(table)
        if kind != "label":
            return schema.read(table)
        column = schema.read(table)
        # pandas reads a code such as 007 as a number.
        codes = {float(text): text for text in schema.levels if _is_code(text)}
        if table.holds_numbers(name):
            _check_codes_differ(schema, codes, table.frame[name])
        levels = [
            codes.get(float(level), level)
            if _is_code(level) and level not in schema.levels
            else level
            for level in column.levels.tolist()
        ]
        gap = np.nan if gap_means is None else gap_means
        values = pd.Series([*levels, gap], dtype=object).to_numpy()[column.codes]
        if not self.as_categories:
            return pd.Series(values, dtype=object)
        added = [level for level in levels if keeps_new and level not in schema.levels]
        known = pd.Index([*schema.levels, *dict.fromkeys(added)])
        return pd.Categorical.from_codes(known.astype(object).get_indexer(values), known)


def with_gaps(frame: pd.DataFrame, marks: Sequence[str], floats: Sequence[str]) -> pd.DataFrame:
    """What --na does for a pipeline of the user's own. `floats` names the columns of numbers."""
    as_numbers = pd.to_numeric(pd.Series(marks), errors="coerce").dropna().tolist()
    # pandas reads a column of numbers as text if a mark such as ? is among them.
    return frame.mask(frame.isin([*marks, *as_numbers])).astype(dict.fromkeys(floats, float))


def _check_thousands_are_kept(values: pd.Series, least: float, most: float) -> None:
    """Refuse numbers that are far below the training sizes, and would fit them times 1,000."""
    sizes = values[values.abs() > 0].abs()
    if ((sizes < least / 10) & (1_000 * sizes).between(least / 2, 2 * most)).mean() > 0.5:
        raise InputError(
            f"In the training table, a dot parts the thousands of {quoted(values.name)}. Here it "
            "seems to have been read as a decimal point.",
            "Read the file with decimal=',' and thousands='.', or that column as text.",
        )


def _is_code(level: Any) -> bool:
    return isinstance(level, str) and re.fullmatch(NUMBER, level) is not None


def _check_codes_differ(schema: LabelColumn, codes: Mapping[float, str], cells: pd.Series) -> None:
    """Once pandas has read 1.10 as a number, nothing tells it from 1.1."""
    for text in filter(_is_code, schema.levels):
        if (other := codes[float(text)]) != text and (cells == float(text)).any():
            raise InputError(
                f"In {quoted(schema.name)}, the number {float(text):g} could be the label "
                f"{quoted(text)} or {quoted(other)}.",
                "Give the model that column as text, or put a letter before every label.",
            )
