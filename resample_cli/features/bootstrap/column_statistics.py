"""`--statistic`: the statistics of columns."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from resample_cli.data.builder import DatasetBuilder
from resample_cli.errors import InputError
from resample_cli.features.bootstrap.known_limits import Known, of_deviation, of_mean, of_quantile
from resample_cli.features.bootstrap.own_statistics import WHERE, own_statistic
from resample_cli.options.names import Name
from resample_cli.records import ColumnStatistic, Floats, Ints
from resample_cli.tables import numbers
from resample_cli.text.phrases import quoted, suggestion

Formula = Callable[[Floats, Ints, float], Known]

COEFFICIENTS = "coef"
_FORMS = ("coef", "mean(COL)", "median(COL)", "std(COL)", "quantile(COL, Q)", "corr(A, B)")


def _correlation(first: Floats, second: Floats) -> float:
    if first.min() == first.max() or second.min() == second.max():
        return math.nan
    return float(np.corrcoef(first, second)[0, 1])


_OF_ONE_COLUMN: dict[str, Callable[..., Any]] = {
    "mean": np.mean,
    "median": np.median,
    "std": lambda values: values.std(ddof=1) if len(values) > 1 else math.nan,
}


_FORMULAS: dict[str, Formula] = {
    "mean": of_mean,
    "median": partial(of_quantile, 0.5),
    "std": of_deviation,
}


def read_statistic(
    text: str, builder: DatasetBuilder, dropped: Sequence[Name] | None
) -> ColumnStatistic:
    """A function of the user's gets every column but the `dropped` ones.

    That is None where --drop is about the features of a model.
    """
    call = re.fullmatch(r"\s*(\w+)\s*\((.*)\)\s*", text, re.DOTALL)
    if call is None and ":" in text:
        return own_statistic(text, builder, dropped)
    if call is None or call[1] not in (*_OF_ONE_COLUMN, "quantile", "corr"):
        raise InputError(
            f"There is no statistic {quoted(text)}.",
            suggestion(text, (*_FORMS, "module:function")),
            WHERE,
        )
    kind, inside = call[1], call[2].strip()
    formula = _FORMULAS.get(kind)
    function: Callable[..., Any]
    if kind == "corr":
        names, function = _two_names(inside, text, builder.table.names), _correlation
    elif kind == "quantile":
        name, _, share = (part.strip() for part in inside.rpartition(","))
        level = float(numbers.plain(share, ".") or "nan")
        if not (name and 0 <= level <= 1):
            raise InputError(
                f"{quoted(text)} needs a column and a share from 0 to 1.",
                "As in: quantile(salary, 0.9)",
                WHERE,
            )
        names, function = [name], partial(np.quantile, q=level)
        formula = partial(of_quantile, level)
    else:
        names, function = [inside], _OF_ONE_COLUMN[kind]
    found = [builder.table.find(Name(name.strip().strip("\"'"), WHERE)) for name in names]
    values = np.array([builder.numbers(name) for name in found])
    builder.other_numbers |= dict(zip(found, values, strict=True))
    compute = partial(_of_columns, text.strip(), function, values)
    limits = None if formula is None else partial(_of_filled, formula, values[0])
    return ColumnStatistic(text.strip(), compute, found, limits)


def _of_filled(formula: Formula, values: Floats, units: Ints, level: float) -> Known:
    is_filled = ~np.isnan(values)
    if len(np.unique(units[is_filled])) < 2:
        return Known((-math.inf, math.inf), ())
    return formula(values[is_filled], units[is_filled], level)


def _two_names(inside: str, text: str, known: list[str]) -> list[str]:
    """A name may itself hold a comma, so the cut that gives known names wins."""
    cuts = [[inside[: m.start()], inside[m.end() :]] for m in re.finditer(",", inside)]
    if not cuts:
        raise InputError(f"{quoted(text)} needs two columns.", "As in: corr(gpa, salary)", WHERE)
    return max(cuts, key=lambda pair: sum(name.strip(" \"'") in known for name in pair))


def _of_columns(
    name: str, function: Callable[..., Any], values: Floats, rows: Ints
) -> Mapping[str, float]:
    drawn = values[:, rows]
    complete = drawn[:, ~np.isnan(drawn).any(axis=0)]
    return {name: float(function(*complete)) if complete.size else math.nan}
