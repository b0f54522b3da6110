"""Tested rows that were made from training rows: by adding noise, or by interpolation as in SMOTE.

Both show in a row's nearest training rows, by the standardised columns of measurements.
"""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from resample_cli.inference.estimands.design import Design
from resample_cli.records import Dataset, Finding, Floats, Ints, Mask, Plan
from resample_cli.report import Code

# So many tested rows are examined, by so many columns, against so many training rows.
PROBES, COLUMNS, TRAINING_ROWS = 100, 12, 20_000
# The ranks of two neighbours. The distance to the first is the scale of a row's surroundings.
NEAR, FAR = 20, 80
# On a line or a plane, chance alone puts rows close together, and in a row.
LEAST_DIMENSION = 2.5
# A near copy lies within this share of the scale, where chance puts one row in a thousand at most.
CLOSE, CHANCE = 0.1, 0.001
# The cosine of the angle, at a row, between two rows that it lies between.
STRAIGHT = -0.99999
# The share of the examined rows from which there is a finding, and their least number.
LEAST_SHARE, FEWEST = 0.08, 5


def near_copy_findings(design: Design) -> Iterator[Finding]:
    dataset, target = design.dataset, design.dataset.target
    columns = _measurements(dataset)
    if len(columns) < LEAST_DIMENSION:
        return
    train, test = _two_sides(design.plan, columns[0])
    if len(train) < FAR:
        return
    samples = [test[:PROBES]]
    if target.classes is not None:
        # Oversampling copies only the rare class, whose rows may still be few among all.
        samples.append(test[target.values[test] == np.bincount(target.values).argmin()][:PROBES])
    trained = _standardised(columns, train, train)
    for rows in samples:
        tested = _standardised(columns, rows, train)
        distances = (trained**2).sum(axis=1) - 2 * tested @ trained.T
        nearest = np.argpartition(distances, FAR - 1, axis=1)[:, :FAR]
        made = [
            place
            for place, own in enumerate(nearest)
            if _is_made_from(trained[own] - tested[place], _agree(dataset, rows[place], train[own]))
        ]
        if len(made) >= max(FEWEST, LEAST_SHARE * len(rows)):
            row, source = rows[made[0]], train[distances[made[0]].argmin()]
            yield Finding(
                Code.DUPLICATE_ROWS,
                f"Of {len(rows)} test rows that were examined, {len(made)} all but equal a "
                "training row, or lie exactly between two, and share their target. For example, "
                f"{dataset.name_of_row(row)} is close to {dataset.name_of_row(source)}.",
                remedy="Augment or oversample in a step of the model, so that only training rows "
                "are used. Or add a group column that gives a row and its copies one id.",
            )
            return


def _two_sides(plan: Plan, column: Floats) -> tuple[Ints, Ints]:
    """The first split's distinct training rows, and its test rows in a random order."""
    rng, split = np.random.default_rng(0), plan.splits[0]
    train, test = pd.unique(split.train()), rng.permutation(split.test)
    if plan.has_single_rows:
        test, train = np.split(rng.permutation(train), [len(train) // 5])
    if len(train) <= TRAINING_ROWS:
        return train, test
    # Rows and their near copies stay together in a band of one column.
    from_middle = np.abs(column - np.nanmedian(column))
    reach = np.sort(from_middle[train])[TRAINING_ROWS]
    return train[from_middle[train] < reach], test[from_middle[test] < reach]


def _measurements(dataset: Dataset) -> list[Floats]:
    """The numeric features with many values. Rows of counts or codes are close by design."""
    start = np.random.default_rng(0).integers(len(dataset), size=200)
    found = (
        values
        for values in dataset.numbers.values()
        if len(pd.unique(values[start])) > len(np.unique(start)) / 3
    )
    return list(islice(found, COLUMNS))


def _standardised(columns: list[Floats], rows: Ints, train: Ints) -> Floats:
    """A gap counts as the mean."""
    frames = [pd.DataFrame(np.column_stack([one[own] for one in columns])) for own in (rows, train)]
    scaled = (frames[0] - frames[1].mean()) / frames[1].std()
    return np.asarray(np.nan_to_num(scaled.to_numpy(), posinf=0, neginf=0))


def _agree(dataset: Dataset, row: int, others: Ints) -> Mask:
    """Whether each of the other rows has this row's target, or nearly its value."""
    values = dataset.target.values
    tolerance = 0 if dataset.target.classes is not None else values[others].std() / 10
    return np.asarray(np.abs(values[others] - values[row]) <= tolerance)


def _is_made_from(offsets: Floats, agree: Mask) -> bool:
    """`offsets` lead from a tested row to its nearest training rows."""
    distances = np.linalg.norm(offsets, axis=1)
    order = np.argsort(distances)
    closest, scale, far = distances[order[[0, NEAR - 1, -1]]]
    # Exact copies have a check of their own.
    if closest == 0 or far == scale:
        return False
    # In d dimensions, the number of rows within a distance r grows as r^d.
    dimension = math.log(FAR / NEAR) / math.log(far / scale)
    if dimension < LEAST_DIMENSION:
        return False
    # Rows on a grid are close, and in a row, along one or two of its columns.
    is_source = agree & (np.count_nonzero(offsets, axis=1) >= LEAST_DIMENSION)
    ratio = closest / scale
    if ratio < CLOSE and NEAR * ratio**dimension < CHANCE:
        return bool(is_source[order[0]])
    directions = offsets[is_source] / distances[is_source, None]
    return bool((directions @ directions.T < STRAIGHT).any())
