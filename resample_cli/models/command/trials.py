"""What two runs of a command show about it."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.engine.own_code.mentions import scripts_text
from resample_cli.models.command.files import Answer
from resample_cli.records import Floats, Ints

# So many different predictions do not all agree by chance.
MANY_VALUES = 20
# So many test rows are asked about again by themselves.
FEW_ROWS = 6
# A prediction has moved from this share of the spread of all predictions.
MOVED = 0.1
# And by so many times what its randomness alone does.
BEYOND_NOISE = 5

# A script with one of these may give its answers in another order than that of the rows.
_REORDERS = re.compile(r"\b(merge|arrange|sort_values)\(")

# Gives the places of the rows to ask about again, among these test rows.
BatchTrial = Callable[[pd.DataFrame], Ints]


def batch_trial(words: Iterable[str], has_time: bool) -> BatchTrial:
    if has_time:
        return _first
    return _backwards if _REORDERS.search(scripts_text(words)) else _with_gaps


def _first(rows: pd.DataFrame) -> Ints:
    """A forecast needs its rows in their own places."""
    return np.arange(min(FEW_ROWS, len(rows)))


def _backwards(rows: pd.DataFrame) -> Ints:
    return np.linspace(len(rows) - 1, 0, FEW_ROWS).astype(np.intp)


def _with_gaps(rows: pd.DataFrame) -> Ints:
    """A script may fill gaps with its batch's mean. So all but one row have a gap, if any do."""
    numbers = rows.select_dtypes("number")
    gaps = numbers.isna().sum()[numbers.notna().any()]
    if gaps.empty or gaps.max() < FEW_ROWS - 1:
        return _of_one_category(rows)
    column = numbers[gaps.idxmax()].to_numpy(float, na_value=np.nan)
    return np.append(np.flatnonzero(np.isnan(column))[: FEW_ROWS - 1], np.nanargmax(column))


def _of_one_category(rows: pd.DataFrame) -> Ints:
    """A script may number its batch's categories. So these rows have the last ones, if any."""
    words = rows.select_dtypes(exclude=["number", "datetime"]).reset_index(drop=True).astype(str)
    categories: list[Any] = [
        name for name in words if words[name].nunique() <= len(rows) / FEW_ROWS
    ]
    if not categories:
        return _first(rows)
    return np.sort(words.sort_values(categories, ascending=False, kind="stable").index[:FEW_ROWS])


def numbers_of(answer: Answer) -> Floats:
    return answer.predicted if answer.probabilities is None else answer.probabilities


def is_graded(answer: Answer) -> bool:
    """Labels, or a few values, can agree or differ by chance."""
    numbers = numbers_of(answer)
    return numbers.dtype.kind == "f" and len(np.unique(numbers)) >= MANY_VALUES


def are_the_same(one: Answer | None, other: Answer | None) -> bool:
    return (
        one is not None and other is not None and np.array_equal(numbers_of(one), numbers_of(other))
    )


def have_moved(few: Answer, whole: Answer, rows: Ints) -> bool:
    """Whether at least half of these rows are predicted otherwise by themselves."""
    alone, together = numbers_of(few), numbers_of(whole)
    if not is_graded(whole) or alone.shape != together[rows].shape:
        return False
    is_moved = np.abs(alone - together[rows]) > MOVED * together.std(axis=0) + 1e-9
    return bool(is_moved.reshape(FEW_ROWS, -1).any(axis=1).mean() >= 0.5)


def are_relabelled(few: Answer, whole: Answer, rows: Ints) -> bool:
    """Whether a row has its probabilities but another label, as after a cut at a quantile."""
    if few.probabilities is None or whole.probabilities is None or not is_graded(whole):
        return False
    are_steady = np.allclose(few.probabilities, whole.probabilities[rows], rtol=0, atol=1e-9)
    # A tie may be broken by chance.
    is_clear = np.ptp(np.sort(few.probabilities, axis=1)[:, -2:], axis=1) > 0
    return are_steady and bool((is_clear & (few.predicted != whole.predicted[rows])).any())


def is_beyond_noise(few: Answer, whole: Answer, rows: Ints, again: Iterable[Answer | None]) -> bool:
    """Whether these rows moved far more than they do between runs of a script that is random."""
    alone = numbers_of(few)
    moved = np.abs(alone - numbers_of(whole)[rows]).mean()
    for other in again:
        if other is None or numbers_of(other).shape != alone.shape:
            return False
        noise = np.abs(numbers_of(other) - alone).mean()
        if noise == 0 or BEYOND_NOISE * noise > moved:
            return bool(noise == 0)
    return True
