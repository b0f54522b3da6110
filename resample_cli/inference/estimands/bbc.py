"""Bootstrap bias-corrected cross-validation: the choice of a candidate, made again in each draw.

Each draw chooses on its own rows, and its winner is scored on the rows that it left out. From
Tsamardinos, Greasidou and Borboudakis (2018).
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from resample_cli.inference.estimands.draws import CHUNK
from resample_cli.metrics import Metric
from resample_cli.metrics.scorers import divide
from resample_cli.records import Dataset, Floats, Ints, Mask, Predictions

# Use 100 to 1,000 draws, so that draws × predictions stays under BUDGET.
FEWEST_DRAWS, MOST_DRAWS, BUDGET = 100, 1_000, 10_000_000


@dataclass(frozen=True, eq=False)
class Draws:
    """Bootstrap draws of the rows or of whole groups. A row's repeats are drawn together."""

    # By draw and unit: how often it was drawn.
    counts: NDArray[np.uint8]
    # The unit of each row.
    units: Ints

    @classmethod
    def of(cls, dataset: Dataset, predictions: int, seed: int) -> Self:
        units = np.arange(len(dataset)) if dataset.group is None else dataset.group.codes
        count, rng = int(units.max()) + 1, np.random.default_rng([seed, 3])
        counts = np.empty(
            (np.clip(BUDGET // predictions, FEWEST_DRAWS, MOST_DRAWS), count), np.uint8
        )
        for line in counts:
            line[:] = np.bincount(rng.integers(0, count, count), minlength=count)
        return cls(counts, units)

    def scores(
        self,
        metric: Metric,
        predictions: Predictions,
        parts: Ints,
        drawn: bool,
        which: Mask | slice,
    ) -> Floats:
        """The score in `which` draws, on the drawn rows or on the others.

        It is the mean over the parts that have one. `parts` has the split at which each starts,
        and then the number of splits.
        """
        counts = self.counts[which]
        totals, defined = np.zeros((2, len(counts)))
        for first, end in pairwise(parts.tolist()):
            part = predictions.between(first, end)
            if not len(part.rows):
                continue
            scorer, units = metric.scorer(part.outcomes), self.units[part.rows]
            step = max(1, CHUNK // len(units))
            for start in range(0, len(counts), step):
                times = counts[start : start + step].take(units, axis=1)
                weights = (times if drawn else times == 0).astype(float)
                lines = start + np.flatnonzero(weights.any(axis=1))
                if len(lines):
                    values = scorer.weighted(weights[lines - start])
                    totals[lines] += np.where(np.isfinite(values), values, 0.0)
                    defined[lines] += np.isfinite(values)
        return divide(totals, defined)


@dataclass(frozen=True, eq=False)
class Winners:
    """The candidate that each draw chose, and the predictions of those candidates."""

    draws: Draws
    winners: Ints
    candidates: Mapping[int, Predictions]

    def of_rows(self, members: Mask) -> "Winners":
        candidates = {i: one.take(members[one.rows]) for i, one in self.candidates.items()}
        return replace(self, candidates=candidates)

    def left_out_scores(self, metric: Metric, parts: Ints) -> Floats:
        """Each draw's winner, scored on the rows that the draw left out."""
        scores = np.empty(len(self.winners))
        for index, predictions in self.candidates.items():
            which = self.winners == index
            scores[which] = self.draws.scores(metric, predictions, parts, False, which)
        return scores
