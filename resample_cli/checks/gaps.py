"""Features whose gaps, or the values that fill those, give the class away."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.records import Dataset, Floats, Ints, Mask
from resample_cli.text.phrases import quoted

# Only the start of a long table is examined, and a class's commonest value is sought in a sample.
MOST_ROWS, SAMPLE_ROWS = 200_000, 3_000
FEWEST_ROWS, FEWEST_EVENTS = 100, 50
# A filler stands out among so many other values, if it occurs so often.
FEWEST_VALUES, FEWEST_FILLED = 10, 10
# Blanks, or values, in one class alone matter from this share of its rows.
ONE_CLASS_SHARE = 0.25
# The other rows may have a few too, if those are so many times fewer, and as much rarer.
RARER = 100
# So many groups that have both classes do not all show one pattern by chance.
MIXED_GROUPS = 10


def telling_gaps(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Each such column, and the evidence in words."""
    target = dataset.target
    if target.positive is not None:
        # Of two classes, either may be the event, whichever is called positive.
        is_of_two = len(target.class_names) == 2
        for label in (0, 1) if is_of_two else [target.positive]:
            is_event = target.values == label
            is_rare = is_event.mean() <= 0.5
            which = f"rows of the class {quoted(target.class_names[label])}"
            if label == target.positive or is_rare:
                yield from _with_the_event(dataset, is_event, which)
            else:
                yield from _without_the_event(dataset, is_event, which)
    elif target.classes is None:
        # A grade, a count or an amount is often 0.
        yield from _with_the_event(dataset, target.values != 0, "rows whose target is not 0")
    for name in _the_target_where_filled(dataset):
        yield name, "equals the target wherever it is filled"
    for name in _filled_by_class(dataset):
        yield name, "seems to have gaps that were filled with each class's average"


def _with_the_event(dataset: Dataset, is_event: Mask, which: str) -> Iterator[tuple[str, str]]:
    """`which` names the rows with the event."""
    events, others = _events_and_others(dataset, is_event)
    if len(others) < FEWEST_ROWS or len(events) < FEWEST_EVENTS:
        return
    is_rare = bool(is_event.mean() < 0.5)
    for name, values in dataset.features.items():
        if _is_filled_only_in(events, others, values):
            yield name, f"varies almost only in the {which}, which suggests a leak"
        elif values.dtype.kind == "f":
            if emptied := _emptied_only_in(events, others, values, is_rare):
                yield name, f"is {emptied} almost only in {which}"
        elif is_rare and (value := _category_only_in(events, others, values)) is not None:
            column = dataset.categorical.get(name)
            word = value.strip("'") if column is None else column.name_of(value)
            yield name, f"is {quoted(word)} almost only in {which}"


def _without_the_event(dataset: Dataset, is_usual: Mask, which: str) -> Iterator[tuple[str, str]]:
    """As an amount that was repaid. A flag or a category may rightly rule the rare class out."""
    usual, others = _events_and_others(dataset, is_usual)
    for name, values in dataset.numbers.items() if len(others) >= FEWEST_ROWS else ():
        is_empty = not np.nan_to_num(values[others[:FEWEST_ROWS]]).any()
        if is_empty and not np.nan_to_num(values[others]).any():
            filled = values[usual][np.nan_to_num(values[usual]) != 0]
            if len(filled) > len(usual) / 2 and len(np.unique(filled)) >= FEWEST_EVENTS:
                yield name, f"is filled only in the {which}, which suggests a leak"


def _events_and_others(dataset: Dataset, is_event: Mask) -> tuple[Ints, Ints]:
    """The rows with the event and those without.

    A group gives one row of either kind, or a few where many groups have both kinds.
    """
    rows = np.arange(min(len(dataset), MOST_ROWS))
    if dataset.group is not None:
        cells = pd.Series(2 * dataset.group.codes[rows] + is_event[rows])
        mixed = cells.nunique() - (cells // 2).nunique()
        each = math.ceil(2 * FEWEST_ROWS / mixed) if mixed >= MIXED_GROUPS else 1
        rows = rows[cells.groupby(cells).cumcount() < each]
    return rows[is_event[rows]], rows[~is_event[rows]]


def _is_only_in_events(of_events: Mask, of_others: Mask) -> bool:
    """Whether many events have a trait, and no more other rows than wrong labels would explain."""
    share, strays = of_events.mean(), of_others.sum()
    are_few = strays <= min(of_events.sum(), share * len(of_others)) / RARER
    return bool(share > ONE_CLASS_SHARE and are_few)


def _is_filled_only_in(events: Ints, others: Ints, values: NDArray[Any]) -> bool:
    """A column such as a refund, which is blank or 0 until the event, and then often filled."""
    # The first rows rule out nearly every column.
    if len(pd.unique(values[others[:FEWEST_ROWS]])) > FEWEST_VALUES:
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
    for words, is_empty in [("blank", np.isnan), ("0", np.logical_not)][: 1 + is_rare]:
        is_common = is_empty(first).mean() > ONE_CLASS_SHARE
        if is_common and _is_only_in_events(is_empty(values[events]), is_empty(values[others])):
            return words
    return None


def _category_only_in(events: Ints, others: Ints, values: NDArray[Any]) -> Any:
    """A category such as "cancelled", which many rows with a rare event have. Otherwise None."""
    counts = pd.Series(values[events[:SAMPLE_ROWS]]).value_counts()
    for value in counts.index[counts.to_numpy() > FEWEST_EVENTS][:3]:
        if _is_only_in_events(values[events] == value, values[others] == value):
            return value
    return None


def _the_target_where_filled(dataset: Dataset) -> Iterator[str]:
    truth = dataset.target.decode(dataset.target.values[:SAMPLE_ROWS])
    for name, values in dataset.numbers.items() if truth.dtype.kind in "biuf" else ():
        own = values[:SAMPLE_ROWS]
        known = own[own == truth]
        if not FEWEST_ROWS <= len(known) == np.count_nonzero(~np.isnan(own)) < len(own):
            continue
        if len(known) - np.unique(known, return_counts=True)[1].max() >= FEWEST_EVENTS:
            yield name


def _filled_by_class(dataset: Dataset) -> Iterator[str]:
    """In two classes, the mean or the median is the commonest value, and is rare in the others."""
    classes = dataset.target.values[:MOST_ROWS]
    if dataset.target.classes is None or len(classes) < FEWEST_ROWS:
        return
    largest = [np.flatnonzero(classes == label) for label in np.argsort(-np.bincount(classes))[:2]]
    for name, values in dataset.numbers.items():
        if all(_is_filled(values[:MOST_ROWS], rows) for rows in largest) or (
            dataset.group is None and _has_pure_fillers(values[:MOST_ROWS], classes)
        ):
            yield name


def _has_pure_fillers(values: Floats, classes: Ints) -> bool:
    """Averages by class and category: fractions in a column of whole numbers, each of one class.

    The whole numbers must mix the classes, or else the column is simply strong.
    """
    is_fraction = values[:SAMPLE_ROWS] % 1 > 0
    if not FEWEST_FILLED <= is_fraction.sum() < len(is_fraction) / 2:
        return False
    of_value = pd.Series(classes).groupby(values).agg(["size", "min", "max"])
    common = of_value[of_value["size"] >= FEWEST_FILLED]
    is_pure, is_whole = common["min"] == common["max"], common.index.to_numpy() % 1 == 0
    fillers = common[~is_whole]
    if not is_pure[~is_whole].all() or fillers["min"].nunique() < 2:
        return False
    are_many = fillers["size"].sum() >= FEWEST_ROWS and is_whole.sum() >= FEWEST_VALUES
    return bool(are_many and is_pure[is_whole].mean() < 0.25)


def _is_filled(values: Floats, rows: Ints) -> bool:
    levels, counts = np.unique(values[rows[:SAMPLE_ROWS]], return_counts=True)
    if len(levels) < FEWEST_VALUES or counts.max() < FEWEST_FILLED:
        return False
    filler, own, others = levels[counts.argmax()], values[rows], np.delete(values, rows)
    is_mean = abs(filler - own.mean()) < own.std() / 500
    # The commonest value is often the median anyway, so it must stand far above the next.
    is_median = filler == np.median(own) and counts.max() >= 3 * np.sort(counts)[-2]
    return bool((is_mean or is_median) and np.mean(others == filler) < np.mean(own == filler) / 10)
