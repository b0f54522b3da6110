"""Reads a column of the training table, and the same column of any test table by its schema."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.data import labels
from resample_cli.data.schema import ColumnSchema, DateColumn, LabelColumn, NumberColumn, TextColumn
from resample_cli.options.names import Name
from resample_cli.records import Categories, Feature, Finding, Floats
from resample_cli.tables import columns
from resample_cli.tables.cells import Table


class ColumnReader:
    """Each method gives one column of all the tables, end to end."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self.tables, self.table = tables, tables[0]
        self.warnings: list[Finding] = []
        # What was decided, by the column and the kind of feature that it was read as.
        self.schemas: dict[Feature, ColumnSchema] = {}
        self._contents: dict[str, columns.Content] = {}
        self._labels: dict[str, Categories] = {}
        self._missing: dict[str, int] = {}

    def content(self, name: str) -> columns.Content:
        if name not in self._contents:
            self._contents[name] = columns.content(self.table, name)
        return self._contents[name]

    def sources(self, name: str) -> list[columns.TableColumn]:
        return [(table, table.find(Name(name))) for table in self.tables]

    def numbers(self, name: str, remedy: str = "", may_lack: bool = True) -> Floats:
        """Numbers or, from a column of dates, days since 1970."""
        if self.content(name) == "dates":
            return self.dates(name)
        values = columns.read_numbers(self.table, name, remedy, may_lack=may_lack)
        schema = NumberColumn(name, self.table.unit(name), columns.decimal_mark(self.table, name))
        self.schemas[Feature(name, "numeric")] = schema
        later = [schema.read(table, remedy, may_lack) for table in self.tables[1:]]
        if later:
            columns.check_same_scale(self.sources(name), [values, *later])
        return self._counted(name, np.concatenate([values, *later]) if later else values)

    def dates(self, name: str) -> Floats:
        schema = self.schemas[Feature(name, "numeric")] = DateColumn.of(self.sources(name))
        return self._counted(name, np.concatenate([schema.read(table) for table in self.tables]))

    def _counted(self, name: str, values: Floats) -> Floats:
        self._missing[name] = int(np.count_nonzero(np.isnan(values)))
        return values

    def missing_cells(self, names: Collection[str]) -> dict[str, int]:
        """How many cells were read as missing, for those of these columns that have any."""
        wanted = set(names)
        return {
            n: self._missing[n] for n in self.table.names if n in wanted and self._missing.get(n)
        }

    def raw(self, name: str, with_marks: bool) -> list[pd.Series]:
        """The column of each table, as pandas reads it."""
        parts = [table.raw(with_marks)[column] for table, column in self.sources(name)]
        self._missing.setdefault(name, sum(int(part.isna().sum()) for part in parts))
        return parts

    def text(self, name: str) -> NDArray[Any]:
        schema = self.schemas[Feature(name, "text")] = TextColumn(name, self.table.unit(name))
        texts = np.concatenate([schema.read(table) for table in self.tables])
        self._missing[name] = int(np.count_nonzero(texts == ""))
        return texts

    def labels(self, name: str, are_codes: bool) -> Categories:
        """With `are_codes`, numbers that are written differently, as 1.1 and 1.10, differ."""
        if name in self._labels:
            return self._labels[name]
        column, spellings = labels.read_labels([(self.table, name)], are_codes)
        schema = LabelColumn(name, self.table.unit(name), tuple(column.levels.tolist()))
        self.schemas[Feature(name, "categorical")] = schema
        for table, own_name in self.sources(name)[1:]:
            column = labels.joined(column, schema.read(table))
            if spellings:
                cells = table.with_unit(own_name, schema.unit).cells(own_name, as_written=True)
                spellings = labels.with_spellings(spellings, cells)
        self.warnings += labels.variant_warnings(name, spellings)
        self._labels[name] = column
        self._missing[name] = int(np.count_nonzero(labels.is_missing(column)))
        return column
