"""A service asks about one row at a time, so a row's answer may depend on nothing but its cells."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.errors import USER_FAILURES
from resample_cli.records import Floats, Ints

# Of a batch of so many rows, every so many-th is also asked about alone.
BATCH, EVERY = 48, 4
# In so many first rows, those with gaps are sought for that batch.
SEARCHED_FOR_GAPS = 2_000
# Seeded random draws may move the answers by this share of their mean deviation, or change this
# share of the labels.
DRAWN = 0.2

DEPENDS_ON_BATCH, DEPENDS_ON_ORDER = "depends_on_batch", "depends_on_order"
DEPENDS_ON_INDEX, FAILS_ALONE = "depends_on_index", "fails_alone"

Answerer = Callable[[pd.DataFrame], Any]


def some_of(rows: Ints) -> Ints:
    """A batch from all over these rows, since a file may be sorted."""
    return rows[:: max(len(rows) // BATCH, 1)][:BATCH]


def batch_of(frame_of: Callable[[Ints], pd.DataFrame], rows: Ints) -> pd.DataFrame:
    return frame_of(rows_of_batch(frame_of, rows))


def rows_of_batch(frame_of: Callable[[Ints], pd.DataFrame], rows: Ints) -> Ints:
    """Those that are asked about alone include a row with each column's gap."""
    first, chosen = rows[:SEARCHED_FOR_GAPS], some_of(rows)
    is_gap = frame_of(first).isna().to_numpy()
    with_gaps = pd.unique(first[is_gap.argmax(axis=0)[is_gap.any(axis=0)]])[: BATCH // EVERY]
    batch = chosen[~np.isin(chosen, with_gaps)].tolist()
    for place, row in enumerate(with_gaps):
        batch.insert(place * EVERY, row)
    return np.array(batch, dtype=np.intp)


def batch_faults(answers: Sequence[Answerer], batch: pd.DataFrame) -> list[str]:
    """The name of the first fault that one of a model's ways to answer shows, if any."""
    faults = (_batch_fault(answer, batch, answers) for answer in answers)
    return list(islice(filter(None, faults), 1))


def _batch_fault(answer: Answerer, batch: pd.DataFrame, ways: Sequence[Answerer]) -> str | None:
    """An answer that is random anyway shows nothing."""
    try:
        together, again = _numbers(answer, batch), _numbers(answer, batch)
    except USER_FAILURES:
        return None
    # A merge or a sort is harmless only while the table happens to be in its order.
    try:
        backwards = _numbers(answer, batch.iloc[::-1])[::-1]
    except USER_FAILURES:
        return DEPENDS_ON_ORDER
    try:
        rows = range(0, len(batch), EVERY)
        alone = np.vstack([_numbers(answer, batch.iloc[[row]]) for row in rows])
    except USER_FAILURES:
        return FAILS_ALONE
    if not _is_same(again, together):
        return None
    if _has_moved(backwards, together, ways, batch):
        return DEPENDS_ON_ORDER
    return DEPENDS_ON_BATCH if _has_moved(alone, together, ways, batch, EVERY) else None


def depends_on_later_rows(answer: Answerer, batch: pd.DataFrame) -> bool:
    """Whether the first rows get other answers without the rest."""
    try:
        own, first = _numbers(answer, batch), _numbers(answer, batch.head(EVERY))
        rest = own[len(first) :]
        have_moved = _has_moved(np.vstack([first, rest]), own, [answer], batch)
        return have_moved and _is_same(_numbers(answer, batch), own)
    except USER_FAILURES:
        return False


def depends_on_index(answer: Answerer, batch: pd.DataFrame) -> bool:
    """As after `reset_index()` without `drop`. An index with a name, or of dates, may be meant."""
    if batch.index.name is not None or not pd.api.types.is_integer_dtype(batch.index):
        return False
    try:
        own = _numbers(answer, batch)
        renumbered = _numbers(answer, batch.set_axis(batch.index[::-1]))
        return not _is_same(renumbered, own) and _is_same(_numbers(answer, batch), own)
    except USER_FAILURES:
        return False


def _numbers(answer: Answerer, rows: pd.DataFrame) -> Floats:
    with warnings.catch_warnings(action="ignore"):
        said = answer(rows.copy())
    cells = np.asarray(said.toarray() if hasattr(said, "toarray") else said).ravel()
    return np.asarray(pd.to_numeric(cells, errors="coerce"), float).reshape(len(rows), -1)


def _has_moved(
    found: Floats, usual: Floats, ways: Sequence[Answerer], batch: pd.DataFrame, every: int = 1
) -> bool:
    """By more than the random draws of a model that takes them from a seed in each call."""
    if _is_same(found, usual, every):
        return False
    if found.shape != usual[::every].shape:
        return True
    moved, spread = np.abs(found - usual[::every]), np.abs(usual - usual.mean(axis=0)).mean()
    is_little = moved.mean() < DRAWN * spread or np.mean(moved > 0) < DRAWN
    return not (is_little and _draws_at_random(ways, batch))


def _draws_at_random(ways: Sequence[Answerer], batch: pd.DataFrame) -> bool:
    """Such a model answers even copies of one row differently."""
    with suppress(*USER_FAILURES):
        said = (_numbers(way, batch.iloc[[0] * EVERY]) for way in ways)
        return any(not np.allclose(one, one[0], rtol=1e-5) for one in said)
    return False


def _is_same(found: Floats, usual: Floats, every: int = 1) -> bool:
    """Whether they are the usual answers for every so many-th row, to 1% of their spread."""
    tolerance = np.nan_to_num(usual, posinf=0, neginf=0).std(axis=0) / 100 + 1e-6
    usual = usual[::every]
    return found.shape == usual.shape and np.allclose(found, usual, 1e-4, tolerance, equal_nan=True)
