"""Measures of how long the tail of a loss is, and of how far that could move an interval."""

import math

import numpy as np

from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.metrics import Metric
from resample_cli.metrics.scorers import LossScorer
from resample_cli.records import Floats
from resample_cli.report import Interval

GAUSSIAN_L_KURTOSIS = 0.123
# The heaviness τ from which the largest losses are examined.
HEAVY = 0.15


def l_moment_ratios(values: Floats) -> tuple[float, float]:
    """The L-skewness and the L-kurtosis, which the bulk of a sample decides, and not its extremes.

    They are from the sorted values' probability-weighted moments (Hosking, 1990).
    """
    ordered, count = np.sort(values), len(values)
    weights, moments = np.ones(count), []
    for power in range(4):
        moments.append(float(weights @ ordered) / count)
        weights = weights * (np.arange(count) - power) / (count - 1 - power)
    b0, b1, b2, b3 = moments
    scale = 2 * b1 - b0
    if scale <= 1e-9 * np.abs(ordered).max():
        return 0.0, 0.0
    return (6 * b2 - 6 * b1 + b0) / scale, (20 * b3 - 30 * b2 + 12 * b1 - b0) / scale


def errors_of(evaluation: Evaluation) -> Floats:
    """One repeat's signed errors. Weights would give even Gaussian errors a long tail."""
    outcomes = evaluation.held_out.repeats[next(iter(evaluation.base.scorers))].outcomes
    plain = evaluation.metric.base(outcomes)
    assert isinstance(plain, LossScorer)
    sizes = np.sqrt(plain.losses) if evaluation.metric.squares else plain.losses
    return np.asarray(np.sign(outcomes.truth - outcomes.predicted) * sizes)


def heaviness(evaluation: Evaluation) -> float:
    """τ = max(L-skewness(y), 2(L-kurtosis(y) − 0.123), 2(L-kurtosis(errors) − 0.123), 0)."""
    return max(0.0, *(value for value, _ in _terms(evaluation)))


def _terms(evaluation: Evaluation) -> list[tuple[float, float]]:
    """Those of τ, each with its standard error in a Gaussian sample."""

    def of(values: Floats) -> list[tuple[float, float]]:
        skewness, kurtosis = l_moment_ratios(values)
        root = math.sqrt(len(values))
        return [(2 * (kurtosis - GAUSSIAN_L_KURTOSIS), 0.6 / root), (skewness, 0.44 / root)]

    target, terms = evaluation.held_out.design.dataset.target, of(errors_of(evaluation))[:1]
    return (
        terms + of(target.values)
        if target.classes is None and not evaluation.metric.is_relative
        else terms
    )


def may_have_no_mean(evaluation: Evaluation) -> bool:
    """Whether Hill's estimate g of the tail, from the k = ⌊2√n⌋ largest losses, could reach 1."""
    errors = np.abs(errors_of(evaluation))
    count = math.floor(2 * math.sqrt(len(errors)))
    losses = np.sort(np.partition(errors, -count - 1)[-count - 1 :])
    losses = losses**2 if evaluation.metric.squares else losses
    if not losses[0] > 1e-12 * losses[-1]:
        return False
    hill = float(np.log(losses[1:] / losses[0]).mean())
    return hill * (1 + 2 / math.sqrt(count)) >= 1 and _is_clearly_heavy(evaluation)


def _is_clearly_heavy(evaluation: Evaluation) -> bool:
    """Whether a term of τ is over HEAVY, and 2.5 standard errors from that of a Gaussian sample."""
    return any(value > max(HEAVY, 2.5 * error) for value, error in _terms(evaluation))


def stretched(interval: Interval, evaluation: Evaluation, is_difference: bool) -> Interval:
    """The interval, with room for larger errors than the sample holds.

    With h = clip(2(τ − 0.1), 0, τ), a difference gets 1 + 3h times its width. A mean loss gets an
    upper limit that is exp(x) times as high: x = 10h/n^¼ for squares, and 5h/√n otherwise.
    """
    if interval.estimate is None or interval.low is None or interval.high is None:
        return interval
    tau, rows = heaviness(evaluation), len(evaluation.held_out.distinct_rows)
    h, low, high = min(max(2 * (tau - 0.1), 0.0), tau), interval.low, interval.high
    factor = math.exp(10 * h / rows**0.25 if evaluation.metric.squares else 5 * h / math.sqrt(rows))
    if is_difference:
        low, high = (
            interval.estimate + (1 + 3 * h) * (end - interval.estimate) for end in (low, high)
        )
    elif evaluation.metric.higher_is_better:
        # R², of which 1 − R² is the loss. More variation in the target raises both of its parts.
        loss = 1 - low
        low = 1 - loss * factor / (1 + min(loss, 1.0) * (factor - 1))
    else:
        high = _times(evaluation.metric, high, factor)
    return interval.model_copy(update={"low": low, "high": high})


def _times(metric: Metric, value: float, factor: float) -> float:
    """The metric's value if its mean loss were `factor` times as large."""
    loss = value if metric.link is None else float(metric.link.backward(np.asarray(value)))
    return metric.shown(loss * factor)
