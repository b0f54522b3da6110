"""`--statistic module:function`: the user's own function of the drawn rows."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.data.builder import DatasetBuilder
from resample_cli.errors import USER_FAILURES, InputError
from resample_cli.options.names import Name
from resample_cli.process import same_folder
from resample_cli.records import ColumnStatistic, Ints
from resample_cli.spec import code
from resample_cli.text.phrases import cause, quoted

WHERE = "--statistic"

OfFrame = Callable[[pd.DataFrame], Mapping[str, float]]


def own_statistic(
    text: str, builder: DatasetBuilder, dropped: Sequence[Name] | None
) -> ColumnStatistic:
    """A function that adds up each group's rows must not merge the copies of a group in a draw."""
    compute = partial(_of_frame, text, code.load_function(Name(text, WHERE)))
    frame = _frame(builder, dropped)
    groups = (name for name in frame if builder.role_of.get(str(name)) == "group")
    group = next((str(one) for one in groups if _ignores_the_names(compute, frame, str(one))), None)
    return ColumnStatistic(text, partial(_of_rows, compute, frame, group))


def _frame(builder: DatasetBuilder, dropped: Sequence[Name] | None) -> pd.DataFrame:
    """The columns, as numbers or as labels."""
    content: dict[str, Any] = {}
    unwanted = set(map(builder.table.find, dropped or ()))
    for name in (name for name in builder.table.names if name not in unwanted):
        if builder.content(name) == "words":
            column = builder.labels(name)
            content[name] = np.array([*column.levels.tolist(), None], dtype=object)[column.codes]
        else:
            remedy = "" if dropped is None else f"If it is not needed, add --drop {quoted(name)}."
            content[name] = builder.numbers(name, remedy)
    return pd.DataFrame(content).infer_objects()


def _of_rows(
    compute: OfFrame, frame: pd.DataFrame, group: str | None, rows: Ints
) -> Mapping[str, float]:
    drawn = frame.take(rows).reset_index(drop=True)
    if group is not None:
        copies = pd.Series(rows).groupby(rows).cumcount()
        drawn[group] = _renamed(drawn[group], np.asarray(copies, np.intp))
    return compute(drawn)


def _renamed(names: pd.Series, copies: Ints) -> pd.Series:
    """Each further copy of a group gets a name of its own. A number moves by its last bit."""
    if names.dtype.kind == "f":
        return pd.Series(names + copies * np.spacing(names))
    return names.astype(str) + np.char.multiply(" ", copies).astype(object)


def _ignores_the_names(compute: OfFrame, frame: pd.DataFrame, group: str) -> bool:
    """A function may look each group up, and would then miss a renamed one."""
    renamed = frame.assign(**{group: _renamed(frame[group], np.ones(len(frame), np.intp))})
    before = compute(frame.copy())
    try:
        after = compute(renamed)
    except InputError:
        return False
    return list(before) == list(after) and np.allclose([*before.values()], [*after.values()])


def _of_frame(name: str, function: Callable[..., Any], frame: pd.DataFrame) -> Mapping[str, float]:
    try:
        with warnings.catch_warnings(action="ignore"), same_folder():
            result = function(frame)
        if isinstance(result, Mapping | pd.Series):
            return {f"{name}[{key}]": float(value) for key, value in result.items()}
        return {name: math.nan if result is None else float(result)}
    except USER_FAILURES as error:
        raise InputError(
            f"The statistic {quoted(name)} failed: {cause(error)}",
            "It is called with a data frame, and returns a number or a dict of numbers.",
            WHERE,
        ) from error
