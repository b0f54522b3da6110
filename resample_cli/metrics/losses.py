"""Losses that are computed row by row, each with its value under random pairing."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from scipy import special

from resample_cli.metrics.scorers import LossScorer, UnexplainedScorer, divide
from resample_cli.records import Floats, Mask, Outcomes
from resample_cli.records.arrays import at_precision_of


def squared_error(outcomes: Outcomes) -> LossScorer:
    truth, predicted = outcomes.truth, outcomes.predicted
    return LossScorer(
        (truth - predicted) ** 2, lambda: (truth - predicted.mean()) ** 2 + predicted.var()
    )


def squared_log_error(outcomes: Outcomes) -> LossScorer:
    def logged(values: Floats) -> Floats:
        return np.log1p(np.where(values > -1, values, np.nan))

    return squared_error(
        replace(outcomes, truth=logged(outcomes.truth), predicted=logged(outcomes.predicted))
    )


def unexplained(outcomes: Outcomes) -> LossScorer:
    return UnexplainedScorer(squared_error(outcomes), outcomes.truth)


def absolute_error(outcomes: Outcomes) -> LossScorer:
    return LossScorer(np.abs(outcomes.truth - outcomes.predicted), lambda: _mean_gap(outcomes))


def percentage_error(outcomes: Outcomes) -> LossScorer:
    sizes = np.abs(outcomes.truth)
    return LossScorer(
        divide(absolute_error(outcomes).losses, sizes), lambda: divide(_mean_gap(outcomes), sizes)
    )


def weighted_percentage_error(outcomes: Outcomes) -> LossScorer:
    return LossScorer(
        absolute_error(outcomes).losses, lambda: _mean_gap(outcomes), np.abs(outcomes.truth)
    )


def _mean_gap(outcomes: Outcomes) -> Floats:
    """Each truth's mean distance from all predictions, without forming the n² pairs."""
    ranked = np.sort(outcomes.predicted)
    sums = np.concatenate([[0.0], np.cumsum(ranked)])
    below = np.searchsorted(ranked, outcomes.truth)
    gaps = outcomes.truth * (2 * below - len(ranked)) + sums[-1] - 2 * sums[below]
    return np.asarray(gaps / len(ranked))


def log_loss(outcomes: Outcomes) -> LossScorer:
    """As in scikit-learn, probabilities are kept from 0 and 1 by the precision that they have."""
    least = float(np.finfo(np.float32 if outcomes.single_precision else np.float64).eps)
    return _of_probabilities(outcomes, lambda p: -np.log(np.clip(p, least, 1 - least)))


def brier(outcomes: Outcomes) -> LossScorer:
    def by_class(p: Floats) -> Floats:
        if outcomes.class_count == 2:
            return np.column_stack([p[:, 1] ** 2, (1 - p[:, 1]) ** 2])
        return np.asarray((p**2).sum(axis=1, keepdims=True) - p**2 + (1 - p) ** 2)

    return _of_probabilities(outcomes, by_class)


def _of_probabilities(outcomes: Outcomes, by_class: Callable[[Floats], Floats]) -> LossScorer:
    """`by_class` gives the loss that each row would have if it were of each class."""
    assert outcomes.probabilities is not None
    losses = by_class(outcomes.probabilities)
    return LossScorer(
        losses[np.arange(len(outcomes)), outcomes.truth],
        lambda: losses.mean(axis=0)[outcomes.truth],
    )


def tweedie_deviance(power: float, outcomes: Outcomes) -> LossScorer:
    """Poisson's for the power 1, and gamma's for 2. Undefined where scikit-learn refuses it."""

    def deviance(truth: Floats, predicted: Floats) -> Floats:
        if power == 0:
            return np.asarray((truth - predicted) ** 2)
        mean = np.where(predicted > 0, predicted, np.nan)
        if power >= 1:
            truth = np.where(truth > 0 if power >= 2 else truth >= 0, truth, np.nan)
        if power == 1:
            return np.asarray(2 * (special.xlogy(truth, truth / mean) - truth + mean))
        if power == 2:
            return np.asarray(2 * (np.log(mean / truth) + truth / mean - 1))
        one, two = 1 - power, 2 - power
        own = np.maximum(truth, 0) ** two / (one * two)
        return np.asarray(2 * (own - truth * mean**one / one + mean**two / two))

    return _of_pairs(outcomes, deviance)


def pinball(quantile: float, outcomes: Outcomes) -> LossScorer:
    def loss(truth: Floats, predicted: Floats) -> Floats:
        return np.maximum(quantile * (truth - predicted), (1 - quantile) * (predicted - truth))

    return _of_pairs(outcomes, loss)


def _of_pairs(outcomes: Outcomes, loss: Callable[[Floats, Floats], Floats]) -> LossScorer:
    """Under random pairing, 200 quantiles stand for all the predictions."""

    def unpaired() -> Floats:
        typical = np.quantile(outcomes.predicted, (np.arange(200) + 0.5) / 200)
        return np.asarray(sum(loss(outcomes.truth, value) for value in typical) / len(typical))

    return LossScorer(loss(outcomes.truth, outcomes.predicted), unpaired)


def cost(amounts: Mapping[str, float | Floats], outcomes: Outcomes) -> LossScorer:
    """`amounts` has a number, or a column of the dataset, for each of tp, fp, fn and tn."""
    tp, fp, fn, tn = (
        outcomes.of_rows(amount) if isinstance(amount, np.ndarray) else amount
        for amount in (amounts[cell] for cell in ("tp", "fp", "fn", "tn"))
    )
    positive = outcomes.truth == outcomes.target.positive
    flagged = outcomes.with_unknown_labels_wrong().predicted == outcomes.target.positive
    return _of_decisions(flagged, np.where(positive, tp, fp), np.where(positive, fn, tn))


def net_benefit(threshold: float, outcomes: Outcomes) -> LossScorer:
    """TP/n − FP/n · t/(1 − t), of treating from the risk t up. From Vickers and Elkin (2006)."""
    positive, risks = risks_of_positive(outcomes)
    gains = np.where(positive, 1.0, -threshold / (1 - threshold))
    return _of_decisions(risks >= at_precision_of(risks, threshold), gains, np.zeros(len(gains)))


def _of_decisions(flagged: Mask, if_flagged: Floats, if_not: Floats) -> LossScorer:
    return LossScorer(
        np.where(flagged, if_flagged, if_not).astype(float),
        lambda: if_not + flagged.mean() * (if_flagged - if_not),
    )


def risks_of_positive(outcomes: Outcomes) -> tuple[Mask, Floats]:
    """Which rows are of the positive class, and the probability that each was given for it."""
    assert outcomes.probabilities is not None
    label = outcomes.target.positive
    return outcomes.truth == label, outcomes.probabilities[:, label]


def observed_over_expected(outcomes: Outcomes) -> LossScorer:
    positive, risks = risks_of_positive(outcomes)
    return LossScorer(positive.astype(float), lambda: positive.astype(float), risks)


def top_k_hits(k: int, outcomes: Outcomes) -> LossScorer:
    """Classes that tie at the cut share the places that are left, so their names do not matter."""
    scores = np.column_stack([outcomes.ranking(label) for label in range(outcomes.class_count)])
    cut = np.sort(scores, axis=1)[:, -k:][:, :1]
    is_above, is_tied = scores > cut, scores == cut
    left = min(k, outcomes.class_count) - is_above.sum(axis=1, keepdims=True)
    among = is_above + is_tied * left / is_tied.sum(axis=1, keepdims=True)
    hits = among[np.arange(len(outcomes)), outcomes.truth]
    return LossScorer(hits, lambda: among.mean(axis=0)[outcomes.truth])
