"""A metric's unit: the query or the series that it is computed for, and averaged over."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from resample_cli.metrics.scorers import LossScorer
from resample_cli.records import Floats, Ints


@dataclass(frozen=True, eq=False)
class Unit:
    noun: Literal["query", "series"]
    # The unit of each row of the dataset.
    codes: Ints
    # Whether its rows have a score only together. Its first row then stands for it.
    is_whole: bool


class UnitScorer(LossScorer):
    """A mean over units, written as one over lines, so that units can be drawn and paired.

    `shares` says how much of its unit each line stands for, and `values` what it says of it.
    """

    def __init__(
        self,
        units: Ints,
        values: Floats,
        shares: Floats,
        by_chance: Callable[[], Floats] | None = None,
    ) -> None:
        unpaired = by_chance or (lambda: np.full(len(units), np.nan))
        super().__init__(values * shares, lambda: unpaired() * shares, shares)
        self.units, self.weights = units, shares

    def with_weights(self, weights: Floats) -> LossScorer:
        scorer = super().with_weights(mean_of_unit(self.units, weights))
        scorer.weights = scorer.bases
        return scorer


def mean_of_unit(units: Ints, values: Floats) -> Floats:
    """For each line, the mean over its unit's lines."""
    return np.asarray(np.bincount(units, values)[units] / np.bincount(units)[units])
