"""Tables, and the roles of their columns, become a Dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.data import labels
from resample_cli.data.column_reader import ColumnReader
from resample_cli.data.feature_columns import FeatureColumns
from resample_cli.data.roles import FeatureChoice, Roles
from resample_cli.data.subgroups import read_subgroups
from resample_cli.data.target import read_target
from resample_cli.errors import InputError
from resample_cli.options.names import Name
from resample_cli.records import Categories, Dataset, Feature, Floats, Ints, Target, Weights
from resample_cli.records.data import Shortfall, Subgroup
from resample_cli.tables import columns, dates
from resample_cli.tables.cells import Table, origins_of
from resample_cli.tables.columns import check_zones_are_named
from resample_cli.tables.digit_dates import spells_dates
from resample_cli.text.phrases import counted, quoted


@dataclass
class DatasetBuilder:
    """Reads each column once, when it is first needed. The first table decides the types."""

    tables: Sequence[Table]
    roles: Roles

    def __post_init__(self) -> None:
        self.table = self.tables[0]
        self.reader = ColumnReader(self.tables)
        # The usable rows, numbered through all the tables.
        self.rows: Ints = np.arange(sum(len(table) for table in self.tables))
        self._chosen = FeatureColumns(self)
        self._read_dates = False
        # The columns that were read as numbers for a statistic, and not as features.
        self.other_numbers: dict[str, Floats] = {}
        self.role_of = self._find_roles()
        self.target = Target()
        if self.roles.target is not None:
            self.target, self.rows = read_target(self.reader, self.roles.target, self.roles)
            self.target = replace(self.target, weights=self.weights())

    def _find_roles(self) -> dict[str, str]:
        roles = self.roles
        named = {
            "weight": roles.weight,
            "fold column": roles.fold_column,
            "time": roles.time,
            "group": roles.group,
        }
        role_of = {self.table.find(name): role for role, name in named.items() if name}
        if roles.target is not None:
            target = self.table.find(roles.target)
            if target in role_of:
                raise InputError(
                    f"{quoted(target)} cannot be both the target and the {role_of[target]}.",
                    "Give the two roles to different columns.",
                    roles.target.where,
                )
            role_of[target] = "target"
        return role_of

    def has_role(self, name: str) -> bool:
        return name in self.role_of

    def without_role(self) -> list[str]:
        """The columns that are features unless a model says otherwise."""
        taken = {*self.role_of, *self.table.index_names}
        return [name for name in self.table.names if name not in taken]

    def content(self, name: str) -> columns.Content:
        return self.reader.content(name)

    def locate(self, row: int) -> str:
        row = int(self.rows[row])
        if row < len(self.table):
            return self.table.at(row)
        return self.tables[1].at(row - len(self.table))

    def numbers(self, name: str, remedy: str = "") -> Floats:
        return self._of_kept(self.reader.numbers(name, remedy))

    def text(self, name: str) -> NDArray[Any]:
        return self._of_kept(self.reader.text(name))

    def _of_kept(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if len(values) == len(self.rows) else values[self.rows]

    def labels(self, name: str) -> Categories:
        return labels.keep_rows(self.labels_of_all_rows(name), self.rows)

    def labels_of_all_rows(self, name: str) -> Categories:
        return self.reader.labels(name, are_codes=self.role_of.get(name) not in ("target", "time"))

    def cells_at(self, name: str, rows: Ints) -> pd.Series:
        """These rows of a column, for a check that must neither fail nor warn.

        The column is missing in the rows of a test file that lacks it.
        """
        chosen, parts = self.rows[rows], []
        for table, start in zip(self.tables, (0, len(self.table)), strict=False):
            own = chosen[(chosen >= start) & (chosen < start + len(table))] - start
            if name not in table.names:
                parts.append(pd.Series(np.full(len(own), np.nan)))
            elif self.content(name) == "numbers" and not table.holds_numbers(name):
                parts.append(pd.Series(columns.loose_numbers(table, name)[own]))
            else:
                parts.append(table.frame[name].take(own))
        return pd.concat([part for part in parts if len(part)], ignore_index=True)

    def complete_numbers(self, name: str, noun: str) -> Floats:
        """A column that must have a number in every row. `noun` says what that number is."""
        if self.content(name) == "dates":
            raise InputError(f"{quoted(name)} holds dates, not {noun}s.", "Name another column.")
        values = self._of_kept(self.reader.numbers(name, may_lack=False))
        if (missing := np.isnan(values)).any():
            raise InputError(
                f"The {noun} in {quoted(name)} is missing here "
                f"({counted(int(missing.sum()), 'row')} in all).",
                "Fill it in, or remove the row.",
                self.locate(int(missing.argmax())),
            )
        return values

    def weights(self) -> Weights | None:
        if self.roles.weight is None:
            return None
        name = self.table.find(self.roles.weight)
        values = self.complete_numbers(name, "weight")
        if values.min() < 0 or values.max() == 0:
            row = int((values < 0).argmax())
            raise InputError(
                f"The weight in {quoted(name)} is {values[row]:g} here.",
                "Weights are zero or more, and not all zero.",
                self.locate(row),
            )
        return Weights(name, values)

    def metric_column(self, named: Name, needs_numbers: bool) -> NDArray[Any]:
        """A column that a metric reads: as numbers if it holds those, or else as pandas has it."""
        name = self.table.find(named)
        if needs_numbers:
            return self.complete_numbers(name, "amount")
        if self.content(name) == "numbers":
            return self.numbers(name)
        return np.concatenate([part.to_numpy(dtype=object) for part in self.raw_parts(name)])

    @property
    def rows_of_last_table(self) -> Ints:
        """Those of the test file, if there is one, and otherwise all."""
        start = len(self.table) if len(self.tables) > 1 else 0
        return np.flatnonzero(self.rows >= start)

    def keep_only(self, rows: Ints) -> None:
        self.rows = rows

    def features(self, choice: FeatureChoice, model: str) -> tuple[Feature, ...]:
        return self._chosen.choose(choice, model)

    def why_unusable(self, name: str) -> str | None:
        return self._chosen.why_unusable(name)

    @property
    def said_to_be_categories(self) -> set[str]:
        return self._chosen.said_to_be_categories

    def load_raw(self, name: str) -> Feature:
        return self._chosen.load(Feature(name, "raw"))

    def raw_parts(self, name: str, with_marks: bool = True) -> list[pd.Series]:
        """A column of each table as pandas has it. Joining the two would change their types."""
        return self._kept_parts(self.reader.raw(name, with_marks))

    def written_parts(self, name: str) -> list[pd.Series]:
        """The same, with each cell as the text that it is written in."""
        return next(self.written_columns([name]))

    def written_columns(self, names: Sequence[str]) -> Iterator[list[pd.Series]]:
        by_table = [
            table.written_columns([table.find(Name(name)) for name in names])
            for table in self.tables
        ]
        return map(self._kept_parts, zip(*by_table, strict=True))

    def _kept_parts(self, parts: Sequence[pd.Series]) -> list[pd.Series]:
        rows = np.split(self.rows, [np.searchsorted(self.rows, len(self.table))])
        return [
            pd.Series(part.take(own - start), name=parts[0].name)
            for part, own, start in zip(parts, rows, (0, len(self.table)), strict=False)
        ]

    def cells_frame(self, names: Sequence[str]) -> pd.DataFrame:
        """These columns of all tables, with only our own marks read as gaps."""

        def cells(table: Table, name: str) -> pd.Series:
            # pandas takes 5.850 for a fraction, also where the dot parts the thousands.
            is_misread = table.holds_numbers(name) and not columns.pandas_is_right(table, name)
            return table.written(name) if is_misread else table.frame[name]

        parts = {name: starmap(cells, self.reader.sources(name)) for name in names}
        frame = pd.DataFrame({n: pd.concat(own, ignore_index=True) for n, own in parts.items()})
        return frame.take(self.rows)

    def _key(self, named: Name | None, role: str) -> Categories | None:
        if named is None:
            return None
        name = self.table.find(named)
        column = self.moments(name) if role == "time" else self.labels(name)
        return labels.require_complete(column, role, self.locate)

    def moments(self, name: str) -> Categories:
        """Numbers order themselves, unless they spell dates."""
        if self.table.declared_order(name):
            return labels.keep_rows(labels.in_declared_order(self.reader.sources(name)), self.rows)
        if self.content(name) != "numbers" or spells_dates(self.table, name):
            self._read_dates = True
            check_zones_are_named(self.reader.sources(name))
            moments = labels.from_values(name, self._of_kept(self.reader.dates(name)))
            return Categories(name, moments.codes, dates.as_text(moments.levels))
        # Reading the numbers names any stray word; the labels keep long timestamps exact.
        self.numbers(name)
        return self.labels(name)

    def build(self) -> Dataset:
        order, chosen = self.table.names, self._chosen
        tested = int(np.count_nonzero(self.rows >= len(self.table)))
        subgroups_of_all = [read_subgroups(self, name) for name in self.roles.subgroups]
        subgroups = [labels.keep_rows(column, self.rows) for column in subgroups_of_all]
        time, group = self._key(self.roles.time, "time"), self._key(self.roles.group, "group")
        lacking = sum(map(len, self.tables)) - len(self.rows)
        lost_groups = 0
        if group and lacking:
            lost_groups = len(self.labels_of_all_rows(group.name).levels) - len(group.levels)
        if (
            self.table.options.date_format
            and not self._read_dates
            and "dates" not in map(self.content, order)
        ):
            self.table.options.refuse(("date_format",), "no column holds such dates")
        return Dataset(
            source=self.table.source,
            file_rows=np.concatenate([table.row_numbers for table in self.tables])[self.rows],
            target=self.target,
            numeric={name: chosen.numeric[name] for name in order if name in chosen.numeric},
            categorical={n: chosen.categorical[n] for n in order if n in chosen.categorical},
            text={name: chosen.text[name] for name in order if name in chosen.text},
            raw={name: chosen.raw[name] for name in order if name in chosen.raw},
            group=group,
            time=time,
            folds=self._folds(),
            subgroups={column.name: column for column in subgroups},
            ignored=chosen.ignored(),
            tested_without_target=self._tested_without_target(subgroups_of_all),
            rows_without_target=lacking,
            groups_without_target=lost_groups,
            test_file_rows=tested,
            files=self._file_rows(tested),
            dates=[n for n in order if n in chosen.numeric and self.content(n) == "dates"],
            missing=self.reader.missing_cells([*chosen.used, *self.other_numbers, *self.role_of]),
            origins=origins_of(self.tables),
        )

    def _tested_without_target(self, subgroups: Sequence[Categories]) -> dict[Subgroup, Shortfall]:
        total = sum(map(len, self.tables))
        start = total - len(self.tables[-1])
        is_lost = np.ones(total, dtype=bool)
        is_lost[self.rows] = False
        is_lost = is_lost[start:]
        if not is_lost.any():
            return {}
        share = 0.0
        if self.roles.weight is not None:
            table = self.tables[-1]
            weights = np.nan_to_num(columns.loose_numbers(table, table.find(self.roles.weight)))
            share = weights[is_lost].sum() / (weights.sum() or 1)
        whole = Shortfall(int(is_lost.sum()), len(is_lost), share)
        found: dict[Subgroup, Shortfall] = {None: whole}
        for column in subgroups:
            sizes, lost = (np.bincount(column.codes[start:], own) for own in (None, is_lost))
            for code in np.flatnonzero(lost).tolist():
                shortfall = Shortfall(int(lost[code]), int(sizes[code]))
                found[column.name, column.name_of(code)] = shortfall
        return found

    def _folds(self) -> Categories | None:
        named, use = self.roles.fold_column, self.roles.fold_use
        if named is None or use == "none":
            return None
        if use == "if-two-sides" and self.labels(self.table.find(named)).test_side is None:
            return None
        return self._key(named, "fold")

    def _file_rows(self, tested: int) -> dict[str, int]:
        if len(self.tables) == 1:
            return {}
        first, second = (table.source for table in self.tables)
        second = f"{second} (as the test file)" if second == first else second
        return {first: len(self.rows) - tested, second: tested}
