"""Features that give the target away."""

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

from resample_cli.checks.bands import bands_of_the_target
from resample_cli.checks.class_borders import borders_of_the_class, main_term_of_the_class
from resample_cli.checks.event_traces import traces_of_the_event
from resample_cli.checks.formulas import formulas_of_the_target
from resample_cli.checks.fractions import fractions_of_the_target
from resample_cli.checks.gaps import telling_gaps
from resample_cli.checks.imputed import imputed_from_the_target
from resample_cli.checks.likeness import ranks_of
from resample_cli.checks.relative_targets import relative_targets
from resample_cli.checks.running_totals import totals_of_the_target
from resample_cli.checks.tallies import means_of_the_others, tallies_of_the_target
from resample_cli.checks.windows import UNSHIFTED, lag_of, unshifted_windows
from resample_cli.data.encodings import is_an_encoding, is_never_wrong_at_its_ends
from resample_cli.engine.model import Model
from resample_cli.metrics import Metric
from resample_cli.metrics.queries import grades_of
from resample_cli.records import Dataset, Finding, Floats, Ints, Suspect
from resample_cli.report import Code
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
# A column that puts so many queries in the right order, and no query in a wrong one, is no luck.
ORDERED_QUERIES = 50

_DROP_IT = "Unless it is known at the time of prediction, train the model without it."
_DROP_ONE_OF_THEM = "Drop each of these columns that is not known at the time of prediction."


def leakage_findings(
    dataset: Dataset, keys: Sequence[Suspect], metrics: Sequence[Metric], models: Sequence[Model]
) -> Iterator[Finding]:
    """One for each column, so that accepting one leak does not hide the next.

    `keys` are the columns with many categories, also those that are no features.
    """
    if not models:
        return
    evidence: dict[str, str] = {}
    for where, rows in _parts(dataset):
        for name, left in _leaking_columns(dataset, rows).items():
            if _is_a_lag(dataset, name):
                continue
            text = f"looks like a leak: it explains {min(1 - left, 1):.0%} of the target{where}"
            evidence.setdefault(name, text)
    tested = dataset.rows_of_test_file
    for name, values in dataset.numbers.items() if len(dataset) >= PART_ROWS else ():
        if is_an_encoding(values, dataset.target, tested) and not _is_a_lag(dataset, name):
            evidence.setdefault(name, "is a median or a mean of the target, with each row's own")
        elif is_never_wrong_at_its_ends(values, dataset.target):
            evidence.setdefault(name, "equals the target wherever it is exactly 0 or 1")
    for name, key in tallies_of_the_target(dataset, keys):
        evidence.setdefault(name, f"counts the targets of each {quoted(key)}, with each row's own")
    for name, key in means_of_the_others(dataset, keys):
        text = f"is a mean of the other targets of each {quoted(key)}, which gives a row's own away"
        evidence.setdefault(name, text)
    for earlier, later in _telling_durations(dataset):
        evidence.setdefault(later, f"gives the target away by its distance from {quoted(earlier)}")
    # With these, the data do not say which of several columns was computed from the target.
    of_several: set[str] = set()
    for name, formula in formulas_of_the_target(dataset):
        if name not in evidence:
            evidence[name] = f"gives the target away: the target equals {formula}"
            of_several.add(name)
    for name, text in fractions_of_the_target(dataset):
        if not _is_a_lag(dataset, name):
            evidence.setdefault(name, text)
    for name, quantity in borders_of_the_class(dataset, list(evidence)):
        evidence[name] = f"gives the target away: one cut on {quantity} parts the classes"
        of_several.add(name)
    if term := main_term_of_the_class(dataset, evidence):
        evidence[term] = (
            "gives the target away: a weighted sum of it and other columns is the class"
        )
        of_several.add(term)
    for name, key in relative_targets(dataset):
        if not {name, key} & evidence.keys():
            evidence[name] = f"puts the rows of each {quoted(key)} in the order of the target"
            of_several |= {name} if key in dataset.numbers else set()
    for name, quantity in bands_of_the_target(dataset):
        evidence.setdefault(name, f"cuts {quantity} into bands that do not overlap")
    for name in imputed_from_the_target(dataset):
        evidence.setdefault(name, "seems to have gaps that were filled with the help of the target")
    for name in unshifted_windows(dataset, dataset.numbers):
        evidence.setdefault(name, UNSHIFTED)
    for name, text in totals_of_the_target(dataset, keys):
        evidence.setdefault(name, text)
    for name, text in chain(traces_of_the_event(dataset), telling_gaps(dataset)):
        if not _is_a_lag(dataset, name):
            evidence.setdefault(name, text)
    if any(metric.has_whole_units for metric in metrics):
        for name in _in_order_of_the_grades(dataset):
            evidence.setdefault(name, "puts the rows of every query in the order of their grades")
    for name, text in evidence.items():
        if users := [model.name for model in models if name in model.columns]:
            yield Finding(
                Code.LEAKAGE,
                f"{quoted(name)} {text}.",
                advice=[] if name in of_several else [{"drop": [name]}],
                remedy=_DROP_ONE_OF_THEM if name in of_several else _DROP_IT,
                column=name,
                models=users,
            )


def _is_a_lag(dataset: Dataset, name: str) -> bool:
    """An earlier target is known in time, however well it predicts the next."""
    if dataset.time is None:
        return False
    if name in dataset.numbers:
        values = dataset.numbers[name]
    elif (column := dataset.categorical.get(name)) is not None:
        values = np.append(column.levels.astype(object), np.nan)[column.codes]
    elif name in dataset.raw:
        values = pd.concat(dataset.raw[name].parts).to_numpy(object, na_value=np.nan)
    else:
        return False
    return lag_of(dataset, values) is not None


def _parts(dataset: Dataset) -> Iterator[tuple[str, Ints]]:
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


def _leaking_columns(dataset: Dataset, rows: Ints) -> dict[str, float]:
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


def _telling_durations(dataset: Dataset) -> Iterator[tuple[str, str]]:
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


def _in_order_of_the_grades(dataset: Dataset) -> Iterator[str]:
    """Columns such as the position in a list that was sorted by the grades."""
    queries = dataset.series[:MOST_ROWS]
    grades = grades_of(dataset.target, dataset.target.values[:MOST_ROWS])
    order = np.lexsort((grades, queries))
    is_same_query = np.diff(queries[order]) == 0
    is_step = is_same_query & (np.diff(grades[order]) != 0)
    if len(np.unique(queries[order][1:][is_step])) < ORDERED_QUERIES:
        return
    # A block is the rows of one query that have one grade.
    starts = np.flatnonzero(np.append(True, is_step | ~is_same_query))
    follows = is_step[starts[1:] - 1]
    for name, values in dataset.numbers.items():
        lowest, highest = (end.reduceat(values[order], starts) for end in (np.fmin, np.fmax))
        rises, falls = lowest[1:] > highest[:-1], highest[1:] < lowest[:-1]
        are_known = follows & ~np.isnan(lowest[1:] + lowest[:-1])
        is_enough = are_known.sum() >= max(ORDERED_QUERIES, FILLED * follows.sum())
        if is_enough and (rises[are_known].all() or falls[are_known].all()):
            yield name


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
