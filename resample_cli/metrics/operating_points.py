"""Scorers for one point of a ranking: the best under a constraint, or a top share of the rows."""

from typing import Literal

import numpy as np

from resample_cli.metrics.ranking import RankScorer
from resample_cli.metrics.scorers import divide
from resample_cli.records import Floats, Outcomes

Quantity = Literal["recall", "precision", "specificity", "lift", "share"]
# A share that equals its limit meets it, whatever the rounding.
SLACK = 1e-12
# On so many rows the bootstrap is slow, and the slope of the curve can be measured instead.
MANY_ROWS = 20_000
# That needs so many rows of each class near the threshold, and no tie with over 1/that of them.
NEAR_ROWS = 100


def _at_each_level(quantity: Quantity, hits: Floats, alarms: Floats) -> Floats:
    """From the weight of the positives and of the negatives down to each level."""
    if quantity == "specificity":
        return 1 - divide(alarms, alarms[..., -1:])
    if quantity == "share":
        return divide(hits + alarms, hits[..., -1:] + alarms[..., -1:])
    return divide(hits, hits[..., -1:] if quantity == "recall" else hits + alarms)


class _PointScorer(RankScorer):
    def __init__(self, outcomes: Outcomes) -> None:
        label = outcomes.target.positive
        assert label is not None
        super().__init__(outcomes.truth == label, outcomes.ranking(label))

    def _derivative(
        self, weights: Floats, wanted: Quantity, limited: Quantity, limit: float
    ) -> Floats | None:
        """d(wanted) − slope × d(limited) at a fixed threshold, where slope = Δwanted / Δlimited
        between two thresholds on either side. None where that slope cannot be measured."""
        if self.size < MANY_ROWS:
            return None
        positives, negatives = self._levels(weights[self._order])
        hits, alarms = np.cumsum(positives), np.cumsum(negatives)
        gains, costs = (_at_each_level(one, hits, alarms) for one in (wanted, limited))
        meets = costs <= limit if limited == "share" else costs >= limit - SLACK
        merit = hits + alarms if limited == "share" else np.nan_to_num(gains)
        level = int(np.where(meets, merit, -1).argmax())
        reach = int(min(level, len(hits) - 1 - level) ** 0.8)
        first, last = level - reach, level + reach
        counts = self._levels((weights > 0)[self._order].astype(float))
        near = np.array([side[first : last + 1] for side in counts])
        is_smooth = near.sum(axis=0).max() * NEAR_ROWS <= near.sum()
        if near.sum(axis=1).min() < NEAR_ROWS or not is_smooth or meets[first] == meets[last]:
            return None
        slope = (gains[last] - gains[first]) / (costs[last] - costs[first])
        flagged = (np.arange(len(hits)) <= level).astype(float)

        def by_class(quantity: Quantity, value: float) -> Floats:
            """What a positive and a negative at each level do to the quantity."""
            nothing = np.zeros(len(hits))
            if quantity == "recall":
                sides, total = [flagged - value, nothing], hits[-1]
            elif quantity == "specificity":
                sides, total = [nothing, 1 - flagged - value], alarms[-1]
            elif quantity == "share":
                sides, total = [flagged - value] * 2, hits[-1] + alarms[-1]
            else:
                sides, total = (
                    [flagged * (1 - value), -flagged * value],
                    hits[level] + alarms[level],
                )
            return divide(np.array(sides), total)

        moved = by_class(wanted, gains[level]) - slope * by_class(limited, costs[level])
        return self._per_row(*moved)


class ConstrainedScorer(_PointScorer):
    """The best `wanted` over the thresholds at which `limited` is at least `least`; else 0."""

    def __init__(
        self, wanted: Quantity, limited: Quantity, least: float, outcomes: Outcomes
    ) -> None:
        super().__init__(outcomes)
        self._wanted, self._limited, self._least = wanted, limited, least

    def weighted(self, weights: Floats) -> Floats:
        hits, alarms = (np.cumsum(side, axis=1) for side in self._levels(weights[:, self._order]))
        meets = _at_each_level(self._limited, hits, alarms) >= self._least - SLACK
        gains = np.nan_to_num(_at_each_level(self._wanted, hits, alarms))
        best = np.where(meets, gains, 0.0).max(axis=1)
        return np.where((hits[:, -1] > 0) & (alarms[:, -1] > 0), best, np.nan)

    def derivative(self, weights: Floats) -> Floats | None:
        return self._derivative(weights, self._wanted, self._limited, self._least)

    def chance(self) -> float:
        prevalence = float(self.positive.mean())
        if self._limited == "specificity":
            return 1 - self._least
        return prevalence if self._wanted == "precision" else float(prevalence >= self._least)


class TopShareScorer(_PointScorer):
    """Among the share of the rows with the highest scores. Rows at its edge count in part."""

    def __init__(self, wanted: Quantity, share: float, outcomes: Outcomes) -> None:
        super().__init__(outcomes)
        self._wanted, self._share = wanted, share

    def weighted(self, weights: Floats) -> Floats:
        positives, negatives = self._levels(weights[:, self._order])
        sizes = positives + negatives
        top = self._share * sizes.sum(axis=1)
        room = top[:, None] - (np.cumsum(sizes, axis=1) - sizes)
        hits = (positives * np.clip(np.nan_to_num(divide(room, sizes)), 0, 1)).sum(axis=1)
        if self._wanted == "precision":
            return divide(hits, top)
        return divide(hits, positives.sum(axis=1) * (self._share if self._wanted == "lift" else 1))

    def derivative(self, weights: Floats) -> Floats | None:
        if self._wanted != "lift":
            return self._derivative(weights, self._wanted, "share", self._share)
        of_recall = self._derivative(weights, "recall", "share", self._share)
        return None if of_recall is None else of_recall / self._share

    def chance(self) -> float:
        by_chance = {"precision": float(self.positive.mean()), "recall": self._share}
        return by_chance.get(self._wanted, 1.0)
