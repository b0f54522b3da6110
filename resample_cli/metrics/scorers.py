"""Scorers: a metric bound to one set of outcomes, as a function of the rows' weights.

Weights of one give the score, counts give a bootstrap draw, and the derivative gives each row's
influence, from which every analytic variance follows.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from resample_cli.records import Floats, Ints, Outcomes, effective_size


def divide(numerator: Floats | float, denominator: Floats | float) -> Floats:
    """A ratio that is undefined, not infinite, where the denominator is zero."""
    return np.asarray(numerator / np.where(denominator == 0, np.nan, denominator))


class Scorer(ABC):
    size: int

    @abstractmethod
    def weighted(self, weights: Floats) -> Floats:
        """One score for each line of `weights`, which has one column per row."""

    @cached_property
    def value(self) -> float:
        return self.at(np.ones(self.size))

    def influence(self) -> Floats | None:
        """How much each row moves the score: its weight times the derivative by that weight."""
        return self.derivative(np.ones(self.size))

    def derivative(self, weights: Floats) -> Floats | None:
        """The derivative of the score by each row's weight, at these weights, where it is known."""
        return None

    def at(self, weights: Floats) -> float:
        return float(self.weighted(weights[None])[0])

    def with_weights(self, weights: Floats) -> "Scorer":
        """The scorer for rows that have these weights of their own."""
        return WeightedScorer(self, weights)

    def chance(self) -> float:
        """The score when truths and predictions are paired at random. A metric's `base` has it."""
        raise NotImplementedError


class WeightedScorer(Scorer):
    """A draw's count of a row multiplies that row's own weight."""

    def __init__(self, inner: Scorer, weights: Floats) -> None:
        self.size = inner.size
        self._inner, self._weights = inner, weights

    def weighted(self, weights: Floats) -> Floats:
        scaled = weights * self._weights
        return np.where(scaled.any(axis=1), self._inner.weighted(scaled), np.nan)

    def influence(self) -> Floats | None:
        derivative = self._inner.derivative(self._weights)
        if derivative is None:
            return None
        return np.where(self._weights > 0, derivative, 0) * self._weights


@dataclass(frozen=True)
class Tally:
    """Counts per class, on the last axis."""

    hits: Floats
    actual: Floats
    predicted: Floats

    @property
    def total(self) -> Floats:
        return np.asarray(self.actual.sum(axis=-1, keepdims=True))

    @classmethod
    def of(cls, outcomes: Outcomes) -> "Tally":
        def count(codes: Ints) -> Floats:
            return np.bincount(codes, minlength=outcomes.class_count).astype(float)

        truth, predicted = outcomes.truth, outcomes.predicted
        return cls(count(truth[truth == predicted]), count(truth), count(predicted))


class TallyScorer(Scorer):
    """Any metric of the confusion matrix."""

    def __init__(self, outcomes: Outcomes, formula: Callable[[Tally], Floats]) -> None:
        self.size = len(outcomes)
        self._outcomes = outcomes
        self._formula = formula
        self._tally = Tally.of(outcomes)

    @cached_property
    def value(self) -> float:
        return float(self._formula(self._tally))

    @cached_property
    def _contributions(self) -> sparse.csr_array:
        """What each row adds to the hits, actual and predicted counts, side by side."""
        truth, predicted = self._outcomes.truth, self._outcomes.predicted
        classes = self._outcomes.class_count
        columns = np.column_stack([truth, truth + classes, predicted + 2 * classes])
        amounts = np.column_stack([truth == predicted, np.ones((self.size, 2))])
        return sparse.csr_array(
            (amounts.ravel(), columns.ravel(), np.arange(self.size + 1) * 3),
            shape=(self.size, 3 * classes),
        )

    def _of_counts(self, counts: Floats) -> Floats:
        return self._formula(Tally(*np.split(counts, 3, axis=-1)))

    def weighted(self, weights: Floats) -> Floats:
        return self._of_counts(weights @ self._contributions)

    def derivative(self, weights: Floats) -> Floats:
        truth, predicted = self._outcomes.truth, self._outcomes.predicted
        parts = (truth, weights * (truth == predicted)), (truth, weights), (predicted, weights)
        classes = self._outcomes.class_count
        counts = np.concatenate([np.bincount(codes, own, classes) for codes, own in parts])
        steps = np.diag(counts * 1e-6)
        change = self._of_counts(counts + steps) - self._of_counts(counts - steps)
        by_hit, by_actual, by_predicted = np.split(divide(change, 2e-6 * counts), 3)
        hit = np.where(truth == predicted, by_hit[truth], 0.0)
        return np.asarray(hit + by_actual[truth] + by_predicted[predicted])

    def chance(self) -> float:
        actual, predicted = self._tally.actual, self._tally.predicted
        return float(self._formula(Tally(actual * predicted / self.size, actual, predicted)))


class LossScorer(Scorer):
    """Σ losses / Σ bases: a mean loss, unless `bases` are given.

    `unpaired` gives each row's loss averaged over all predictions. Without it, chance is NaN.
    """

    def __init__(
        self,
        losses: Floats,
        unpaired: Callable[[], Floats] | None = None,
        bases: Floats | None = None,
    ) -> None:
        self.size = len(losses)
        self.losses = losses
        self.bases = np.ones(self.size) if bases is None else bases
        self._unpaired = unpaired or (lambda: np.full(len(losses), np.nan))
        # The rows' own weights, by which `losses` and `bases` are multiplied already.
        self.weights: Floats | None = None

    @cached_property
    def value(self) -> float:
        return float(divide(self.losses.sum(), self.bases.sum()))

    def weighted(self, weights: Floats) -> Floats:
        return divide(weights @ self.losses, weights @ self.bases)

    def influence(self) -> Floats:
        return divide(self.losses - self.value * self.bases, self.bases.sum())

    def chance(self) -> float:
        return float(divide(self._unpaired().sum(), self.bases.sum()))

    def with_weights(self, weights: Floats) -> "LossScorer":
        # A row without weight counts for nothing, even if its loss is undefined.
        losses = np.where(weights > 0, self.losses, 0.0) * weights
        scorer = LossScorer(losses, self._unpaired, self.bases * weights)
        scorer.weights = weights
        return scorer

    @property
    def centred_losses(self) -> Floats:
        if self.weights is None:
            return np.asarray(self.losses - self.losses.mean())
        return self.losses - self.weights * divide(self.losses.sum(), self.weights.sum())


class UnexplainedScorer(LossScorer):
    """1 − R². Its base, the spread of the truth, moves with the weights."""

    def __init__(self, squared: LossScorer, truth: Floats, own: Floats | None = None) -> None:
        self._squared, self._truth = squared, truth
        counted = truth if own is None else truth[own > 0]
        constant = len(counted) == 0 or counted.min() == counted.max()
        centred = np.zeros(len(truth)) if constant else truth - np.average(truth, weights=own)
        self._own = np.ones(len(truth)) if own is None else own
        self._centred = self._own * centred
        super().__init__(self._own * squared.losses, squared._unpaired, self._centred * centred)
        self.weights = own

    def weighted(self, weights: Floats) -> Floats:
        squares = weights @ self.bases
        spread = squares - divide((weights @ self._centred) ** 2, weights @ self._own)
        return divide(weights @ self.losses, np.where(spread > 1e-12 * squares, spread, 0.0))

    def with_weights(self, weights: Floats) -> LossScorer:
        return UnexplainedScorer(self._squared, self._truth, weights)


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


class MedianScorer(Scorer):
    """The median absolute error."""

    def __init__(self, outcomes: Outcomes) -> None:
        self.size = len(outcomes)
        self._outcomes = outcomes
        self._errors: Floats = np.abs(outcomes.truth - outcomes.predicted)

    @cached_property
    def value(self) -> float:
        return float(np.median(self._errors))

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self._errors)

    def weighted(self, weights: Floats) -> Floats:
        order = self._order
        reached = np.cumsum(weights[:, order], axis=1)
        half = reached[:, -1:] / 2
        # Weights that reach exactly half must do so whatever unit they are in.
        lower = (reached >= half * (1 - 1e-13)).argmax(axis=1)
        upper = (reached > half * (1 + 1e-13)).argmax(axis=1)
        return np.asarray((self._errors[order[lower]] + self._errors[order[upper]]) / 2)

    def derivative(self, weights: Floats) -> Floats:
        # Siddiqui's estimate of 1/density at the median, from the spacing of two quantiles.
        reach = min(0.45, max(effective_size(weights), 1) ** (-1 / 3))
        shares = [0.5 - reach, 0.5 + reach]
        if np.ptp(weights) == 0:
            below, above = np.quantile(self._errors, shares)
        else:
            below, above = np.quantile(self._errors, shares, weights=weights, method="inverted_cdf")
        sides = np.sign(self._errors - self.at(weights)) / 2
        centred = sides - divide((sides * weights).sum(), weights.sum())
        return divide(centred * (above - below) / (2 * reach), weights.sum())

    def chance(self) -> float:
        """From some 200,000 random pairs of a truth and a prediction."""
        rng = np.random.default_rng(0)
        shuffles = [_shuffled(self._outcomes, rng) for _ in range(1 + 200_000 // self.size)]
        return MedianScorer(Outcomes.join(shuffles)).value


class FunctionScorer(Scorer):
    """The user's own function. A draw repeats the rows, each with its own weight."""

    def __init__(self, outcomes: Outcomes, function: Callable[[Outcomes], float]) -> None:
        self.size = len(outcomes)
        self._outcomes = outcomes
        self._function = function

    def weighted(self, weights: Floats) -> Floats:
        lines = np.arange(self.size)
        samples = (self._outcomes.take(np.repeat(lines, row.astype(int))) for row in weights)
        return np.array([self._function(sample) for sample in samples])

    def with_weights(self, weights: Floats) -> Scorer:
        return self

    def chance(self) -> float:
        rng = np.random.default_rng(0)
        return float(np.mean([self._function(_shuffled(self._outcomes, rng)) for _ in range(20)]))


class MappedScorer(Scorer):
    """A smooth function of another scorer, such as the root of a mean square."""

    def __init__(
        self, inner: Scorer, function: Callable[[Floats], Floats], slope: Callable[[float], float]
    ) -> None:
        self.size = inner.size
        self._inner, self._function, self._slope = inner, function, slope

    @cached_property
    def value(self) -> float:
        return float(self._function(np.asarray(self._inner.value)))

    def weighted(self, weights: Floats) -> Floats:
        return self._function(self._inner.weighted(weights))

    def influence(self) -> Floats | None:
        inner = self._inner.influence()
        return None if inner is None else inner * self._slope(self._inner.value)


class DifferenceScorer(Scorer):
    """One model's score minus another's, on the same rows."""

    def __init__(self, first: Scorer, second: Scorer) -> None:
        self.size = first.size
        self._first, self._second = first, second

    @cached_property
    def value(self) -> float:
        return self._first.value - self._second.value

    def weighted(self, weights: Floats) -> Floats:
        return self._first.weighted(weights) - self._second.weighted(weights)

    def influence(self) -> Floats | None:
        first, second = self._first.influence(), self._second.influence()
        return None if first is None or second is None else first - second


def _shuffled(outcomes: Outcomes, rng: np.random.Generator) -> Outcomes:
    order = rng.permutation(len(outcomes))
    rows = None if outcomes.rows is None else outcomes.rows[order]
    return replace(outcomes, truth=outcomes.truth[order], rows=rows)
