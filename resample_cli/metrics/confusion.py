"""Formulas over the confusion matrix. Each takes any number of tallies at once."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from resample_cli.metrics.scorers import Scorer, Tally, TallyScorer, divide
from resample_cli.records import Floats, Outcomes

Formula = Callable[[Tally], Floats]
# A per-class ratio as its numerator and denominator, so that it can be averaged either way.
Ratio = Callable[[Tally], tuple[Floats, Floats]]


def precision(tally: Tally) -> tuple[Floats, Floats]:
    return tally.hits, tally.predicted


def recall(tally: Tally) -> tuple[Floats, Floats]:
    return tally.hits, tally.actual


def f1(tally: Tally) -> tuple[Floats, Floats]:
    return 2 * tally.hits, tally.actual + tally.predicted


def fbeta(beta: float, tally: Tally) -> tuple[Floats, Floats]:
    return (1 + beta**2) * tally.hits, beta**2 * tally.actual + tally.predicted


def npv(tally: Tally) -> tuple[Floats, Floats]:
    # With weights, the total of the actual classes may differ from this one by rounding.
    unflagged = tally.predicted.sum(axis=-1, keepdims=True) - tally.predicted
    return unflagged - (tally.actual - tally.hits), unflagged


def selection_rate(tally: Tally) -> tuple[Floats, Floats]:
    return tally.predicted, tally.total


def jaccard(tally: Tally) -> tuple[Floats, Floats]:
    return tally.hits, tally.actual + tally.predicted - tally.hits


def fnr(tally: Tally) -> tuple[Floats, Floats]:
    return tally.actual - tally.hits, tally.actual


def fpr(tally: Tally) -> tuple[Floats, Floats]:
    return tally.predicted - tally.hits, tally.total - tally.actual


def specificity(tally: Tally) -> tuple[Floats, Floats]:
    false_alarms, negatives = fpr(tally)
    return negatives - false_alarms, negatives


def accuracy(tally: Tally) -> Floats:
    return divide(tally.hits.sum(axis=-1), tally.actual.sum(axis=-1))


def error(tally: Tally) -> Floats:
    total = tally.actual.sum(axis=-1)
    return divide(total - tally.hits.sum(axis=-1), total)


def balanced_accuracy(tally: Tally) -> Floats:
    return _mean_over(recall, tally, tally.actual > 0)


def kappa(tally: Tally) -> Floats:
    total = tally.actual.sum(axis=-1)
    return divide(_agreement(tally), total**2 - (tally.actual * tally.predicted).sum(axis=-1))


def mcc(tally: Tally) -> Floats:
    def spread(counts: Floats) -> Floats:
        return np.asarray(counts.sum(axis=-1) ** 2 - (counts**2).sum(axis=-1))

    scale = np.sqrt(np.maximum(spread(tally.actual) * spread(tally.predicted), 0))
    # A constant prediction has no correlation with the truth: 0, as in scikit-learn.
    return np.nan_to_num(divide(_agreement(tally), scale))


def _agreement(tally: Tally) -> Floats:
    observed = tally.hits.sum(axis=-1) * tally.actual.sum(axis=-1)
    return np.asarray(observed - (tally.actual * tally.predicted).sum(axis=-1))


def _mean_over(ratio: Ratio, tally: Tally, weights: Floats | np.ndarray) -> Floats:
    # Within an average, scikit-learn counts a class's 0/0 as 0.
    per_class = np.nan_to_num(divide(*ratio(tally)))
    return divide((per_class * weights).sum(axis=-1), weights.sum(axis=-1))


def macro(ratio: Ratio) -> Formula:
    return lambda tally: _mean_over(ratio, tally, tally.actual + tally.predicted > 0)


def weighted(ratio: Ratio) -> Formula:
    return lambda tally: _mean_over(ratio, tally, tally.actual)


def micro(ratio: Ratio) -> Formula:
    return lambda tally: divide(*(part.sum(axis=-1) for part in ratio(tally)))


def overall(formula: Formula) -> Callable[[Outcomes], Scorer]:
    return lambda outcomes: TallyScorer(outcomes, formula)


def of_positive(ratio: Ratio) -> Callable[[Outcomes], Scorer]:
    def scorer(outcomes: Outcomes) -> Scorer:
        if ratio in (specificity, fpr, npv):
            outcomes = outcomes.with_unknown_labels_wrong()
        return TallyScorer(
            outcomes, lambda tally: divide(*ratio(tally))[..., outcomes.target.positive]
        )

    return scorer


class WeightedKappaScorer(Scorer):
    """Cohen's kappa for ordered classes: a miss counts by its distance, to this power."""

    def __init__(self, power: int, outcomes: Outcomes) -> None:
        self.size = len(outcomes)
        pairs = np.array([outcomes.truth, outcomes.predicted])
        if (classes := outcomes.target.classes) is not None and classes.places:
            pairs = np.array(classes.places)[pairs]
        # A class that these rows lack keeps its place, so all folds and subgroups have one scale.
        places, codes = np.unique(pairs, return_inverse=True)
        self._truth, self._predicted = codes.reshape(2, -1)
        self._distances = np.abs(places[:, None] - places).astype(float) ** power
        self._misses = self._distances[self._truth, self._predicted]

    def _margins(self, weights: Floats) -> list[Floats]:
        classes = sparse.eye_array(len(self._distances), format="csr")
        return [np.asarray(weights @ classes[codes]) for codes in (self._truth, self._predicted)]

    def weighted(self, weights: Floats) -> Floats:
        actual, predicted = self._margins(weights)
        expected = (actual @ self._distances * predicted).sum(axis=-1)
        return 1 - divide(weights @ self._misses * weights.sum(axis=-1), expected)

    def derivative(self, weights: Floats) -> Floats:
        actual, predicted = self._margins(weights)
        by_truth, by_prediction = self._distances @ predicted, actual @ self._distances
        of_observed = self._misses * weights.sum() + weights @ self._misses
        of_expected = by_truth[self._truth] + by_prediction[self._predicted]
        return divide((1 - self.at(weights)) * of_expected - of_observed, actual @ by_truth)

    def chance(self) -> float:
        return 0.0
