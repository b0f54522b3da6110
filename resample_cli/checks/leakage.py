"""Features that give the target away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from resample_cli.checks.likeness import ranks_of
from resample_cli.engine.model import Model
from resample_cli.records import Dataset, Finding, Floats, Ints
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# A sample shows so strong a pattern as well as the whole file, if it has enough of a rare class.
SAMPLE_ROWS, RARE_ROWS, MOST_ROWS = 3_000, 50, 200_000
FEWEST_ROWS = 20
# The share of the target's variation that may remain between neighbours in one feature.
LEAK_OF_CLASSES, LEAK_OF_VALUES = 0.06, 0.02


def leakage_findings(dataset: Dataset, models: Sequence[Model]) -> Iterator[Finding]:
    """One for each column, so that accepting one leak does not hide the next."""
    for name, left in leaking_columns(dataset).items():
        if users := [model.name for model in models if name in model.columns]:
            yield Finding(
                Code.LEAKAGE,
                f"{quoted(name)} gives away {min(1 - left, 1):.0%} of the target's variation.",
                advice=[{"drop": [name]}],
                remedy="Unless it is known at the time of prediction, train the model without it.",
                column=name,
                models=users,
            )


def leaking_columns(dataset: Dataset) -> dict[str, float]:
    """The share of the target's variation that each leak leaves, the worst leak first."""
    target = dataset.target
    left = _leaks_of(dataset)
    if target.positive is not None and len(target.class_names) > 2:
        # The metrics then judge this class against the rest.
        is_positive = (target.values == target.positive).astype(np.intp)
        left = _leaks_of(replace(dataset, target=replace(target, values=is_positive))) | left
    if target.classes is None and dataset.time is None:
        left = _near_copies(dataset) | left
    return dict(sorted(left.items(), key=lambda entry: entry[1]))


def _near_copies(dataset: Dataset) -> dict[str, float]:
    """The columns that equal the target in nearly all rows, beside those of its commonest value."""
    rows = np.random.default_rng(0).permutation(len(dataset))[:SAMPLE_ROWS]
    levels, counts = np.unique(dataset.target.values[rows], return_counts=True)
    rows = rows[dataset.target.values[rows] != levels[counts.argmax()]]
    if len(rows) < FEWEST_ROWS:
        return {}
    columns = {name: raw.values for name, raw in dataset.raw.items() if raw.is_numeric}
    left = {
        name: float(np.mean(values[rows] != dataset.target.values[rows]))
        for name, values in (columns | dict(dataset.numeric)).items()
    }
    return {name: share for name, share in left.items() if share < LEAK_OF_CLASSES}


def _leaks_of(dataset: Dataset) -> dict[str, float]:
    sample = _Sample.of(dataset)
    if sample is None:
        return {}
    left = {name: sample.unexplained(column, True) for name, column in dataset.numeric.items()}
    for name, column in dataset.categorical.items():
        left[name] = sample.unexplained(column.codes, False)
    for name, texts in dataset.text.items():
        left[name] = sample.unexplained(pd.factorize(texts)[0], False)
    for name, raw in dataset.raw.items():
        if name not in left:
            comparable = raw.values if raw.is_numeric else pd.factorize(raw.values)[0]
            left[name] = sample.unexplained(comparable, raw.is_numeric)
    limit = LEAK_OF_CLASSES if sample.classes else LEAK_OF_VALUES
    if dataset.time is not None:
        # Any column with a trend sorts a smooth series as well as its time does.
        limit = min(limit, sample.unexplained(dataset.time.codes, True) / 2)
    return {name: share for name, share in left.items() if share < limit}


@dataclass(frozen=True, eq=False)
class _Sample:
    rows: Ints
    # Their classes, or the ranks of their values.
    targets: Floats | Ints
    groups: Ints | None
    # How many classes they have, or 0.
    classes: int
    # The mean change from one row to the next, in a random order.
    by_chance: float

    @classmethod
    def of(cls, dataset: Dataset) -> "_Sample | None":
        """None where the rows are too few to show a leak."""
        target, size = dataset.target, SAMPLE_ROWS
        if target.classes is not None:
            rare = len(dataset) - np.bincount(target.values).max()
            if rare < 5:
                return None
            size = int(np.clip(RARE_ROWS * len(dataset) // rare, SAMPLE_ROWS, MOST_ROWS))
        rows = np.random.default_rng(0).permutation(len(dataset))[:size]
        values = target.values[rows]
        groups = None if dataset.group is None else dataset.group.codes[rows]
        if len(rows) < FEWEST_ROWS:
            return None
        if target.classes is None:
            ranks = ranks_of(values)[:, 0]
            return cls(rows, ranks, groups, 0, 2 * float(ranks.var()))
        shares = np.bincount(values) / len(rows)
        return cls(rows, values, groups, int(np.count_nonzero(shares)), float(1 - shares @ shares))

    def unexplained(self, feature: Floats | Ints, is_ordered: bool) -> float:
        """Sorted by a leak, neighbouring rows nearly always share their target."""
        order = np.argsort(feature[self.rows], kind="stable")
        are_neighbours = np.ones(len(order) - 1, dtype=bool)
        if not is_ordered:
            are_neighbours = np.diff(feature[self.rows][order]) == 0
        if are_neighbours.sum() < len(order) / 2 or self.by_chance == 0:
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
        return float(changes / len(steps) / self.by_chance)
