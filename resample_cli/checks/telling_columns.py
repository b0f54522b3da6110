"""Single columns that explain nearly all of the target."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations, compress, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.checks.likeness import ranks_of
from resample_cli.records import Dataset, Floats, Ints
from resample_cli.text.phrases import quoted

# A sample shows so strong a pattern as well as the whole file, if it has enough of a rare class.
SAMPLE_ROWS, RARE_ROWS, MOST_ROWS = 3_000, 50, 200_000
FEWEST_ROWS = 20
# The durations between so many columns of dates are examined.
DATES = 6
# A part of the rows is examined by itself from this size, and so many subgroups of each column.
PART_ROWS, SUBGROUPS = 100, 20
# Words are sought for up to this many classes, in so many characters of each text.
WORD_CLASSES, TEXT_LENGTH = 20, 5_000
# The share of the target's variation that may remain between neighbours in one feature.
LEAK_OF_CLASSES, LEAK_OF_VALUES = 0.06, 0.02
# From this share of filled cells, a column is also judged by those alone.
FILLED = 0.5


def parts_of_the_rows(dataset: Dataset) -> Iterator[tuple[str, Ints]]:
    """The sets of rows that a score rests on, each with the words for it."""
    yield "", np.arange(len(dataset))
    parts = {}
    if (weights := dataset.target.weights) is not None:
        parts[" in the rows that carry the weight"] = np.flatnonzero(weights.matters)
    for column in dataset.subgroups.values():
        for code in np.argsort(-np.bincount(column.codes), kind="stable")[:SUBGROUPS]:
            where = f" where {quoted(column.name)} is {quoted(column.name_of(code))}"
            parts[where] = np.flatnonzero(column.codes == code)
    for where, rows in parts.items():
        commonest = np.unique(dataset.target.values[rows], return_counts=True)[1].max(initial=0)
        if PART_ROWS <= len(rows) < len(dataset) and len(rows) - commonest >= FEWEST_ROWS:
            yield where, rows


def leaking_columns(dataset: Dataset, rows: Ints) -> dict[str, float]:
    """The share of the target's variation that each leak leaves, the worst leak first."""
    target, rows = dataset.target, np.random.default_rng(0).permutation(rows)
    left = _leaks_of(dataset, rows)
    if target.positive is not None and len(target.class_names) > 2:
        # The metrics then judge this class against the rest.
        is_positive = (target.values == target.positive).astype(np.intp)
        left = _leaks_of(replace(dataset, target=replace(target, values=is_positive)), rows) | left
    if target.classes is None and dataset.time is None:
        left = _near_copies(dataset, rows[:SAMPLE_ROWS]) | left
    return dict(sorted(left.items(), key=lambda entry: entry[1]))


def telling_durations(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Two dates whose difference is a leak, as those of admission and discharge are of a stay."""
    pairs = list(combinations(islice(dataset.dates, DATES), 2))
    if not pairs:
        return
    sample = _Sample.of(dataset, np.random.default_rng(0).permutation(len(dataset)))
    if sample is None:
        return
    for first, second in pairs:
        days = (dataset.numeric[second] - dataset.numeric[first])[sample.rows]
        if sample.unexplained(days, True) < (LEAK_OF_CLASSES if sample.classes else LEAK_OF_VALUES):
            yield (second, first) if (days < 0).sum() > (days > 0).sum() else (first, second)


def _near_copies(dataset: Dataset, rows: Ints) -> dict[str, float]:
    """The columns that equal the target in nearly all rows, beside those of its commonest value."""
    levels, counts = np.unique(dataset.target.values[rows], return_counts=True)
    rows = rows[dataset.target.values[rows] != levels[counts.argmax()]]
    if len(rows) < FEWEST_ROWS:
        return {}
    left = {
        name: float(np.mean(values[rows] != dataset.target.values[rows]))
        for name, values in dataset.numbers.items()
    }
    return {name: share for name, share in left.items() if share < LEAK_OF_CLASSES}


def _leaks_of(dataset: Dataset, shuffled: Ints) -> dict[str, float]:
    sample = _Sample.of(dataset, shuffled)
    if sample is None:
        return {}
    rows = sample.rows
    left = {
        name: sample.unexplained(column[rows], True) for name, column in dataset.numeric.items()
    }
    for name, column in dataset.categorical.items():
        left[name] = sample.unexplained(column.codes[rows], False)
    for name, texts in dataset.text.items():
        left[name] = sample.unexplained_by_text(texts[rows])
    for name, raw in dataset.raw.items():
        if name not in left and raw.is_numeric:
            left[name] = sample.unexplained(raw.finite[rows], True)
        elif name not in left:
            left[name] = sample.unexplained_by_text(raw.values[rows])
    limit = LEAK_OF_CLASSES if sample.classes else LEAK_OF_VALUES
    if dataset.time is not None:
        # Any column with a trend sorts a smooth series as well as its time does.
        limit = min(limit, sample.unexplained(dataset.time.codes[rows], True) / 2)
    return {name: share for name, share in left.items() if share < limit}


@dataclass(frozen=True, eq=False)
class _Sample:
    rows: Ints
    # Their classes, or the ranks of their values.
    targets: Floats | Ints
    groups: Ints | None
    # How many classes they have, or 0.
    classes: int

    @classmethod
    def of(cls, dataset: Dataset, shuffled: Ints) -> "_Sample | None":
        """None where the rows are too few to show a leak."""
        target, size = dataset.target, SAMPLE_ROWS
        if target.classes is not None:
            rare = len(shuffled) - np.bincount(target.values[shuffled]).max()
            if rare < 5:
                return None
            size = int(np.clip(RARE_ROWS * len(shuffled) // rare, SAMPLE_ROWS, MOST_ROWS))
        rows = shuffled[:size]
        values = target.values[rows]
        groups = None if dataset.group is None else dataset.group.codes[rows]
        if len(rows) < FEWEST_ROWS:
            return None
        targets = values if target.classes else ranks_of(values)[:, 0]
        classes = len(np.unique(values)) if target.classes else 0
        return cls(rows, targets, groups, classes)

    def unexplained_by_text(self, texts: NDArray[Any]) -> float:
        """By the whole texts or, if that leaves less, by one word for each class."""
        codes, distinct = pd.factorize(texts, use_na_sentinel=False)
        whole = self.unexplained(codes, False)
        # A few phrases are categories, and were judged as such.
        if not 2 <= self.classes <= WORD_CLASSES or len(distinct) < len(texts) / 10:
            return whole
        words = [set(re.findall(r"[^\W_]+", str(text)[:TEXT_LENGTH].casefold())) for text in texts]
        telling = _telling_words(words, self.targets)
        found = pd.factorize(np.array([" ".join(sorted(own & telling)) for own in words]))[0]
        return min(whole, self.unexplained(found, False))

    def unexplained(self, feature: Floats | Ints, is_ordered: bool) -> float:
        """Sorted by a leak, neighbouring rows nearly always share their target.

        Blank cells may give the class away too, or may just hide what the others do.
        """
        order = np.argsort(feature, kind="stable")
        left = self._unexplained_in(order, feature, is_ordered)
        filled = order[~np.isnan(feature[order])]
        if max(len(order) * FILLED, PART_ROWS) <= len(filled) < len(order):
            left = min(left, self._unexplained_in(filled, feature, is_ordered))
        return left

    def _unexplained_in(self, order: Ints, feature: Floats | Ints, is_ordered: bool) -> float:
        are_neighbours = np.ones(len(order) - 1, dtype=bool)
        if not is_ordered:
            are_neighbours = np.diff(feature[order]) == 0
        by_chance = self._by_chance if len(order) == len(self.rows) else self._by_chance_in(order)
        if are_neighbours.sum() < len(order) / 2 or by_chance == 0:
            return 1.0
        if self.groups is not None:
            # The rows of a declared group stay together, so their likeness gives nothing away.
            are_neighbours &= np.diff(self.groups[order]) != 0
        steps = np.diff(self.targets[order])[are_neighbours]
        if len(steps) < FEWEST_ROWS / 2:
            return 1.0
        changes = np.count_nonzero(steps) if self.classes else steps @ steps
        if is_ordered and self.classes:
            # Even a perfect order must pass from each class to the next.
            changes -= self.classes - 1
        return float(changes / len(steps) / by_chance)

    @cached_property
    def _by_chance(self) -> float:
        return self._by_chance_in(np.arange(len(self.rows)))

    def _by_chance_in(self, places: Ints) -> float:
        """The mean change from one of these rows to the next, in a random order.

        It is 0 where blanks have left too few rows outside the largest class.
        """
        targets = self.targets[places]
        if not self.classes:
            return 2 * float(targets.var())
        counts = np.unique(targets, return_counts=True)[1]
        if len(places) < len(self.rows) and len(places) - counts.max() < FEWEST_ROWS:
            return 0.0
        return float(1 - counts @ counts / len(places) ** 2)


def _telling_words(words: Sequence[set[str]], classes: Floats | Ints) -> set[str]:
    """For each class, the word whose share of the rows is furthest above that in the others."""
    overall, telling = Counter(chain(*words)), set()
    for label, size in zip(*np.unique(classes, return_counts=True), strict=True):
        own = Counter(chain(*compress(words, classes == label)))
        leads = {word: own[word] / size - overall[word] / len(words) for word in sorted(own)}
        telling.add(max(leads, key=leads.__getitem__, default=""))
    return telling
