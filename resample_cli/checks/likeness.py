"""How alike the rows of one group are, or rows that follow one another."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from resample_cli.records import Floats, Ints, Target

# A likeness counts if it is at least this strong, and this unlikely by chance.
LEAST_LIKENESS, CHANCE = 0.1, 0.001
# The commonest classes stand for all.
CLASSES = 10
# To show a slow drift, an order is cut into this many stretches.
STRETCHES = 10


class Likeness(NamedTuple):
    """A correlation between rows, and its one-sided p."""

    correlation: float = 0.0
    p: float = 1.0

    def is_clear(self, least: float = LEAST_LIKENESS) -> bool:
        return self.correlation >= least and self.p < CHANCE


def columns_of(target: Target, rows: Ints) -> Floats:
    """The targets of these rows as a matrix: their ranks, or an indicator for each class."""
    values = target.values[rows]
    if target.classes is None:
        return ranks_of(values)
    common = np.argsort(-np.bincount(values), kind="stable")[:CLASSES]
    return np.asarray(values[:, None] == common, dtype=float)


def ranks_of(values: Floats) -> Floats:
    """As one column. Ranks keep a few extreme rows from deciding."""
    return np.asarray(pd.Series(values).rank().to_numpy()[:, None])


def _varies(values: Floats) -> bool:
    """Whether at least five rows differ from the usual one. Fewer can be neighbours by chance."""
    return bool((values != np.median(values, axis=0)).any(axis=1).sum() >= 5)


def _means(codes: Ints, values: Floats) -> tuple[Floats, Floats, float]:
    """Each group's size and means, and the mean square within the groups."""
    codes = np.unique(codes, return_inverse=True)[1]
    sizes = np.bincount(codes).astype(float)
    means = np.column_stack([np.bincount(codes, column) for column in values.T]) / sizes[:, None]
    return sizes, means, float(((values - means[codes]) ** 2).sum() / (len(codes) - len(sizes)))


def within_groups(codes: Ints, values: Floats) -> Likeness:
    """The intraclass correlation, by a one-way analysis of variance, and its F test."""
    rows, groups = len(codes), len(np.unique(codes))
    if not 1 < groups < rows or not _varies(values):
        return Likeness()
    sizes, means, within = _means(codes, values)
    between = float(sizes @ ((means - values.mean(axis=0)) ** 2).sum(axis=1)) / (groups - 1)
    usual_size = (rows - sizes @ sizes / rows) / (groups - 1)
    correlation = (between - within) / (between + (usual_size - 1) * within)
    ratio = between / within if within > 1e-12 * between else math.inf
    return Likeness(float(correlation), float(special.fdtrc(groups - 1, rows - groups, ratio)))


def beyond_a_trend(codes: Ints, values: Floats) -> float:
    """The part of the intraclass correlation that no smooth curve through the codes explains.

    The means of ages or of counts lie on such a curve, and those of numbered subjects do not.
    For three neighbouring means, (m₁ − 2m₂ + m₃)²/6 estimates the variance off the curve.
    """
    sizes, means, within = _means(codes, values)
    if len(sizes) < 3:
        return 0.0
    bends = (np.diff(means, 2, axis=0) ** 2).sum(axis=1) / 6
    noise = (1 / sizes[:-2] + 4 / sizes[1:-1] + 1 / sizes[2:]) / 6
    variance = np.average(bends - within * noise, weights=1 / noise)
    return float(variance / values.var(axis=0).sum())


def in_order(codes: Ints, values: Floats) -> Likeness:
    """The correlation of each row with the next, or within long stretches if that is stronger."""
    if len(codes) < 2 * STRETCHES or not _varies(values):
        return Likeness()
    # Rows with one code come in random order, since the file may be sorted by anything.
    shuffled = np.random.default_rng(0).permutation(len(codes))
    ordered = values[shuffled[np.argsort(codes[shuffled], kind="stable")]] - values.mean(axis=0)
    correlation = float((ordered[1:] * ordered[:-1]).sum() / (ordered**2).sum())
    nearby = Likeness(correlation, float(special.ndtr(-correlation * math.sqrt(len(codes)))))
    slow = within_groups(np.arange(len(codes)) * STRETCHES // len(codes), ordered)
    return max(nearby, slow, key=lambda one: (one.p < CHANCE, one.correlation))


def centred_within(values: Floats, codes: Ints) -> Floats:
    """Each value minus the mean of its category."""
    with np.errstate(invalid="ignore"):
        return np.asarray(values - (np.bincount(codes, values) / np.bincount(codes))[codes])
