"""The subgroups of --by: a column's values, bins of its numbers, or several of those crossed."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from resample_cli import limits
from resample_cli.data import labels
from resample_cli.errors import InputError
from resample_cli.options.names import Name
from resample_cli.records import Categories, Floats
from resample_cli.records.arrays import at_precision_of
from resample_cli.tables import dates
from resample_cli.tables.cells import Table
from resample_cli.tables.columns import local_dates
from resample_cli.text.phrases import folded, quoted

if TYPE_CHECKING:
    from resample_cli.data.builder import DatasetBuilder


class Factor(NamedTuple):
    """A column, and what follows its colon: a number of bins, or their edges."""

    column: str
    bins: str | None = None

    @property
    def name(self) -> str:
        return self.column if self.bins is None else f"{self.column}:{self.bins}"


def factors_of(named: Name, table: Table) -> list[Factor]:
    """Read `sex`, `age:4` or `sex+age:18,65`. A column that really has such a name wins."""
    known = set(map(folded, table.names))

    def factor(text: str) -> Factor:
        column, colon, bins = text.rpartition(":")
        if folded(text) in known or not colon:
            return Factor(table.find(Name(text, named.where)))
        return Factor(table.find(Name(column, named.where)), "".join(bins.split()))

    column, _, bins = named.text.rpartition(":")
    if folded(named.text) in known or (folded(column) in known and "+" not in bins):
        return [factor(named.text)]
    return [factor(text.strip()) for text in named.text.split("+")]


def read_subgroups(builder: "DatasetBuilder", named: Name) -> Categories:
    """The subgroup of every row of the tables, also of those without a target."""
    factors = factors_of(named, builder.table)
    columns = [
        builder.labels_of_all_rows(factor.column)
        if factor.bins is None
        else _binned(builder, factor, named)
        for factor in factors
    ]
    column = columns[0] if len(columns) == 1 else _crossed(columns)
    count = len(labels.keep_rows(column, builder.rows).levels)
    if count > min(limits.SUBGROUPS, max(20, len(builder.rows) // 2)):
        first, remedy = factors[0], "Use fewer bins, or columns with fewer values."
        if factors == [Factor(first.column)]:
            remedy = "Add a column that sorts them into bands, and use that."
            if builder.content(first.column) != "words":
                remedy = f"Cut it into bins: {quoted(f'{first.column}:4')} makes four."
        raise InputError(
            f"{quoted(column.name)} has {count:,} values, too many for subgroups: "
            f"those are at most {limits.SUBGROUPS}, with several rows each.",
            remedy,
            named.where,
        )
    return column


def _crossed(columns: Sequence[Categories]) -> Categories:
    """Each combination that occurs. A missing value is one more value of its column."""
    table = np.column_stack([column.codes for column in columns])
    combinations, codes = np.unique(table, axis=0, return_inverse=True)
    levels = [
        "+".join(column.name_of(code) for column, code in zip(columns, own, strict=True))
        for own in combinations.tolist()
    ]
    name = "+".join(column.name for column in columns)
    if len(set(levels)) < len(levels):
        raise InputError(
            f"Two subgroups of {quoted(name)} would have one name, since the values hold a +.",
            "Add a column that joins them in another way, and use that.",
        )
    return Categories(name, codes.ravel(), np.array(levels, dtype=object))


def _binned(builder: "DatasetBuilder", factor: Factor, named: Name) -> Categories:
    """A bin holds its lower edge. The first and the last are open, so every row has one."""
    content = builder.content(factor.column)
    if content == "words":
        raise InputError(
            f"{quoted(factor.column)} holds words, which cannot be cut into bins.",
            "Give its name alone.",
            named.where,
        )
    values, are_dates = builder.reader.numbers(factor.column), content == "dates"
    if are_dates:
        ends = np.cumsum([len(table) for table in builder.tables])[:-1]
        parts = zip(builder.reader.sources(factor.column), np.split(values, ends), strict=True)
        values = np.concatenate([local_dates(*source, days) for source, days in parts])
    edges = _edges(factor, values[builder.rows[builder.rows_of_last_table]], are_dates, named.where)
    if are_dates:
        texts = dates.as_text(edges).tolist()
        words = ("before {}", "{} to before {}", "{} and later")
    else:
        texts = [np.format_float_positional(edge, trim="-") for edge in edges]
        words = ("under {}", "{} to under {}", "{} and over")
    names = ["all"]
    if texts:
        between = [words[1].format(*pair) for pair in pairwise(texts)]
        names = [words[0].format(texts[0]), *between, words[2].format(texts[-1])]
    edges = edges if are_dates else at_precision_of(values, edges)
    codes = np.where(np.isnan(values), len(names), np.searchsorted(edges, values, side="right"))
    column = Categories(factor.name, codes, np.array(names, dtype=object))
    return labels.keep_rows(column, np.arange(len(codes)))


def _edges(factor: Factor, values: Floats, are_dates: bool, where: str) -> Floats:
    bins = factor.bins or ""
    if re.fullmatch("[0-9]{1,9}", bins) and 2 <= int(bins) <= limits.SUBGROUPS:
        return _equal_edges(np.sort(values[~np.isnan(values)]), int(bins))
    try:
        texts = bins.removesuffix(",").split(",")
        if are_dates:
            edges = np.array(texts, dtype="datetime64[D]").astype(float)
        else:
            edges = np.array(texts, dtype=float)
    except ValueError:
        edges = np.array([np.nan])
    if (
        bins.isdecimal()
        or not all(texts)
        or not np.isfinite(edges).all()
        or (np.diff(edges) <= 0).any()
    ):
        example = "2024-01-01,2024-07-01" if are_dates else "18,40,65"
        raise InputError(
            f"The bins in {quoted(factor.name)} cannot be read.",
            f"After the colon, give their number, from 2 to {limits.SUBGROUPS}, or their edges in "
            f"rising order, such as {example}. A comma follows a single edge.",
            where,
        )
    return edges


def _equal_edges(ranked: Floats, count: int) -> Floats:
    """Edges for bins of equal size, as far as tied values allow, each with few digits."""
    starts = np.flatnonzero(np.diff(ranked) > 0) + 1
    if len(starts) == 0:
        return np.empty(0)
    wanted = np.arange(1, count) * len(ranked) / count
    chosen = np.unique([starts[np.abs(starts - place).argmin()] for place in wanted])
    return np.array([_roundest(*ranked[start - 1 : start + 1].tolist()) for start in chosen])


def _roundest(below: float, value: float) -> float:
    """The number with the fewest digits that is above `below`, and at most `value`."""
    for decimals in range(-15, 16):
        edge = round(float(np.floor(value * 10.0**decimals) / 10.0**decimals), decimals)
        if below < edge <= value:
            return edge
    return value
