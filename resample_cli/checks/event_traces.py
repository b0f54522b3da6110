"""Features that are filled in, wiped or changed only after the event that is to be predicted."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.records import Dataset, Floats, Ints, Mask
from resample_cli.text.phrases import quoted

# Only the start of a long table is examined, and a sample of it rules out most columns.
MOST_ROWS, SAMPLE_ROWS = 200_000, 3_000
FEWEST_ROWS, FEWEST_EVENTS = 100, 50
# A column with more values than this, in the first rows without the event, is not empty in them.
STRAY_VALUES = 5
# A trace matters from this share of the rows with the event.
ONE_CLASS_SHARE = 0.25
# The other rows may have a few too, if those are so many times fewer, and as much rarer.
RARER = 100
# So many groups that have both classes do not all show one pattern by chance.
MIXED_GROUPS = 10

# The rows with the event, and those without.
Sample = tuple[Ints, Ints]


def traces_of_the_event(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Each such column, and the evidence in words."""
    target = dataset.target
    if target.classes is None:
        # A grade, a count or an amount is often 0.
        yield from _with_the_event(dataset, target.values != 0, "rows whose target is not 0")
    if target.positive is None:
        return
    # Of two classes, the rarer may be the event, although the other is called positive.
    for label in (0, 1) if len(target.class_names) == 2 else [target.positive]:
        is_of_class = target.values == label
        which = f"rows of the class {quoted(target.class_names[label])}"
        if label == target.positive or is_of_class.mean() <= 0.5:
            yield from _with_the_event(dataset, is_of_class, which)
        else:
            yield from _without_the_event(dataset, is_of_class, which)


def _with_the_event(dataset: Dataset, is_event: Mask, which: str) -> Iterator[tuple[str, str]]:
    """`which` names the rows with the event."""
    samples, is_rare = _samples(dataset, is_event), bool(is_event.mean() < 0.5)
    if any(len(others) < FEWEST_ROWS or len(events) < FEWEST_EVENTS for events, others in samples):
        return
    for name, values in dataset.features.items():
        if all(_is_filled_only_in(*sample, values) for sample in samples):
            yield name, f"varies almost only in the {which}, which suggests a leak"
        elif values.dtype.kind == "f":
            if emptied := _in_all(samples, partial(_emptied_only_in, is_rare=is_rare), values):
                yield name, f"is {emptied} almost only in {which}"
        elif is_rare and (found := _in_all(samples, _categories_only_in, values)) is not None:
            column = dataset.categorical.get(name)
            words = (one.strip("'") if column is None else column.name_of(one) for one in found)
            yield name, f"is {' or '.join(map(quoted, words))} almost only in {which}"


def _in_all(samples: Sequence[Sample], find: Callable[..., Any], values: NDArray[Any]) -> Any:
    """What is found in the first sample, if something is in each. Otherwise None."""
    found = find(*samples[0], values)
    is_in_each = found is not None and all(find(*one, values) is not None for one in samples[1:])
    return found if is_in_each else None


def _without_the_event(dataset: Dataset, is_usual: Mask, which: str) -> Iterator[tuple[str, str]]:
    """As an amount that was repaid, or a reason for closing that every other row lacks.

    A flag, or one category among others, may rightly rule the rare class out.
    """
    samples = _samples(dataset, is_usual)
    if any(len(others) < FEWEST_ROWS for _, others in samples):
        return
    usual, others = samples[0]
    for name, values in dataset.numbers.items():
        # The gaps may be blank or 0, or have been filled with a mean or a -1.
        filler = np.nan_to_num(values[others[0]])
        is_empty = (np.nan_to_num(values[others[:FEWEST_ROWS]]) == filler).all()
        if is_empty and (np.nan_to_num(values[others]) == filler).all():
            filled = values[usual][np.nan_to_num(values[usual]) != filler]
            if len(filled) > len(usual) / 2 and len(np.unique(filled)) >= FEWEST_EVENTS:
                yield name, f"is filled only in the {which}, which suggests a leak"
    for name, is_blank in _blanks_of_words(dataset):
        if is_blank[others].all() and is_blank[usual].mean() < 0.5:
            yield name, f"is filled only in the {which}, which suggests a leak"


def _blanks_of_words(dataset: Dataset) -> Iterator[tuple[str, Mask]]:
    for name, column in dataset.categorical.items():
        yield name, column.codes == len(column.levels)
    for name, raw in dataset.raw.items():
        if not raw.is_numeric and name not in dataset.categorical:
            yield name, pd.concat(raw.parts).isna().to_numpy()


def _samples(dataset: Dataset, is_event: Mask) -> list[Sample]:
    """All rows and, with groups, also a sample in which no one group can make a pattern.

    A group gives that sample one row of either kind, or a few where many groups have both kinds.
    """
    rows = np.arange(min(len(dataset), MOST_ROWS))
    parts = [rows]
    if dataset.group is not None:
        cells = pd.Series(2 * dataset.group.codes[rows] + is_event[rows])
        mixed = cells.nunique() - (cells // 2).nunique()
        each = math.ceil(2 * FEWEST_ROWS / mixed) if mixed >= MIXED_GROUPS else 1
        parts.append(rows[cells.groupby(cells).cumcount() < each])
    return [(own[is_event[own]], own[~is_event[own]]) for own in parts]


def _is_only_in_events(
    of_events: Mask, of_others: Mask, *, least_share: float = ONE_CLASS_SHARE
) -> bool:
    """Whether many events have a trait, and no more other rows than wrong labels would explain."""
    share, strays = of_events.mean(), of_others.sum()
    are_few = strays <= min(of_events.sum(), share * len(of_others)) / RARER
    return bool(share > least_share and are_few)


def _is_filled_only_in(events: Ints, others: Ints, values: NDArray[Any]) -> bool:
    """A column such as a refund, which is blank or 0 until the event, and then often filled."""
    # The first rows rule out nearly every column, also a dummy that is seldom 1 in either class.
    first = pd.unique(values[others[:FEWEST_ROWS]])
    if len(first) > STRAY_VALUES:
        return False
    sampled = values[events[:: 1 + len(events) // SAMPLE_ROWS]]
    if any(np.mean(sampled != one) < ONE_CLASS_SHARE / 2 for one in first):
        return False
    of_others = pd.Series(values[others])
    usual = [of_others.value_counts(dropna=False).index[0]]
    if values.dtype.kind == "f" and not np.nan_to_num(usual[0]):
        # A blank beside zeros says the same as they do.
        usual = [one for one in pd.unique(of_others) if not np.nan_to_num(one)]
    is_filled = (~own.isin(usual).to_numpy() for own in (pd.Series(values[events]), of_others))
    return _is_only_in_events(*is_filled)


def _emptied_only_in(events: Ints, others: Ints, values: Floats, is_rare: bool) -> str | None:
    """The blank or the 0 that closing an account leaves. A 0 may well rule a rare class out."""
    first = values[events[:SAMPLE_ROWS]]
    kinds = {"blank": np.isnan, "0": np.logical_not} if is_rare else {"blank": np.isnan}
    for words, is_empty in kinds.items():
        is_common = is_empty(first).mean() > ONE_CLASS_SHARE
        if is_common and _is_only_in_events(is_empty(values[events]), is_empty(values[others])):
            return words
    return None


def _categories_only_in(events: Ints, others: Ints, values: NDArray[Any]) -> list[Any] | None:
    """Categories such as "cancelled" and "written off", which many rows with a rare event have."""
    counts = pd.Series(values[events[:SAMPLE_ROWS]]).value_counts()
    found = [
        value
        for value in counts.index[counts.to_numpy() > FEWEST_EVENTS][:STRAY_VALUES]
        if _is_only_in_events(values[events] == value, values[others] == value, least_share=0)
    ]
    return (
        found if found and pd.Series(values[events]).isin(found).mean() > ONE_CLASS_SHARE else None
    )
