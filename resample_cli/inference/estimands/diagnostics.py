"""ROC, precision–recall and calibration curves, predicted against actual values, and confusion."""

from dataclasses import replace

import numpy as np

from resample_cli.inference.limits import quantile, wilson
from resample_cli.inference.textbook import cross_table
from resample_cli.metrics import confusion
from resample_cli.metrics.losses import risks_of_positive
from resample_cli.metrics.scorers import Tally, divide
from resample_cli.records import (
    CalibrationBin,
    DecisionCurve,
    Diagnostics,
    Floats,
    Mask,
    Outcomes,
    Points,
    Predictions,
    RankingCurves,
    effective_size,
)
from resample_cli.report import ClassScores, Confusion

# More than this changes no picture that an eye could tell from the last.
CURVE_CELLS, CURVE_POINTS, SCATTER_ROWS = 400_000, 200, 1_500
MOST_CURVES = 50
MOST_BINS, ROWS_PER_BIN = 10, 15
SPREAD_BINS = 50
# The smooth curve: the share of the rows behind each of its points, and how many points it has.
SPAN, SMOOTH_POINTS, SMOOTHED_ROWS = 0.75, 30, 20_000


def diagnostics_of(
    predictions: Predictions, level: float, with_decisions: bool = False
) -> Diagnostics:
    """The curves and points that a page draws. Each row counts once, with its first prediction."""
    _, lines = np.unique(predictions.rows, return_index=True)
    classes = predictions.outcomes.class_count
    most = CURVE_CELLS // min(classes, MOST_CURVES) if classes else SCATTER_ROWS
    weights = predictions.outcomes.weights
    if weights is not None:
        lines = lines[weights[lines] > 0]
    if len(lines) > most:
        # Dots have no weight, so the heavier rows are the likelier to be shown.
        chances = None if weights is None or classes else weights[lines] / weights[lines].sum()
        lines = np.random.default_rng(0).choice(lines, most, replace=False, p=chances)
    outcomes = predictions.outcomes.take(lines)
    if not classes:
        return Diagnostics(len(lines), scatter=Points(outcomes.predicted, outcomes.truth))
    found = Diagnostics(len(lines), _curves(outcomes))
    if outcomes.probabilities is not None:
        stated, happened, own = *_stated_and_happened(outcomes), _weights(outcomes)
        found = replace(
            found,
            calibration=_bins(stated, happened, own, level),
            smooth_calibration=loess(stated, happened, own),
        )
    if outcomes.probabilities is None or outcomes.target.positive is None:
        return found
    positive, risks = risks_of_positive(outcomes)
    shares = _weights(outcomes) / _weights(outcomes).sum()
    heights, edges = np.histogram(risks, SPREAD_BINS, (0, 1), weights=shares)
    decisions = _decision_curve(positive, risks, shares) if with_decisions else None
    return replace(found, spread=Points((edges[:-1] + edges[1:]) / 2, heights), decisions=decisions)


def _weights(outcomes: Outcomes) -> Floats:
    weights = outcomes.weights
    return np.ones(len(outcomes)) if weights is None else weights


def _decision_curve(positive: Mask, risks: Floats, shares: Floats) -> DecisionCurve:
    thresholds = np.arange(1, 100) / 100
    hits, alarms = (
        np.array([shares[side & (risks >= threshold)].sum() for threshold in thresholds])
        for side in (positive, ~positive)
    )
    odds, prevalence = thresholds / (1 - thresholds), shares[positive].sum()
    return DecisionCurve(thresholds, hits - odds * alarms, prevalence - odds * (1 - prevalence))


def _curves(outcomes: Outcomes) -> dict[str, RankingCurves]:
    if outcomes.probabilities is None and outcomes.margins is None:
        return {}
    target = outcomes.target
    labels = range(outcomes.class_count) if target.positive is None else [target.positive]
    return {
        target.class_names[label]: ranking_curves(
            members, outcomes.ranking(label), outcomes.weights
        )
        for label in (labels if len(labels) <= MOST_CURVES else ())
        if (members := outcomes.truth == label).any() and not members.all()
    }


def ranking_curves(positive: Mask, scores: Floats, weights: Floats | None = None) -> RankingCurves:
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    ends = np.append(np.flatnonzero(ranked[1:] != ranked[:-1]), len(scores) - 1)
    own = np.ones(len(scores)) if weights is None else weights[order]
    hits, flagged = np.cumsum(own * positive[order])[ends], np.cumsum(own)[ends]
    recall = np.append(0.0, hits / hits[-1])
    false_alarms = np.append(0.0, (flagged - hits) / (flagged[-1] - hits[-1]))
    precision = hits / flagged
    # Even steps along the ROC curve, so that a rare class keeps its steep start.
    walked = recall + false_alarms
    kept = np.unique(np.searchsorted(walked, np.linspace(0, walked[-1], CURVE_POINTS)))
    kept = np.arange(len(walked)) if len(walked) <= CURVE_POINTS else kept
    return RankingCurves(
        Points(false_alarms[kept], recall[kept]),
        Points(recall[kept], np.append(precision[0], precision)[kept]),
        float(np.trapezoid(recall, false_alarms)),
        float(hits[-1] / flagged[-1]),
    )


def _stated_and_happened(outcomes: Outcomes) -> tuple[Floats, Mask]:
    """Of the positive class or, without one, of the class that each row is most likely to be."""
    assert outcomes.probabilities is not None
    positive, count = outcomes.target.positive, len(outcomes)
    labels = outcomes.probabilities.argmax(axis=1) if positive is None else np.full(count, positive)
    return outcomes.probabilities[np.arange(count), labels], outcomes.truth == labels


def loess(stated: Floats, happened: Mask, weights: Floats) -> Points | None:
    """Cleveland's local linear fit with tricube weights, from the 1st percentile to the 99th.

    None where a few distinct probabilities, as a shallow tree gives, leave nothing to smooth.
    """
    step = -(-len(stated) // SMOOTHED_ROWS)
    x, y, weights = stated[::step], happened[::step], weights[::step]
    if len(np.unique(x)) <= MOST_BINS:
        return None
    low, high = np.quantile(x, [0.01, 0.99])
    grid, nearest = np.linspace(low, high, SMOOTH_POINTS), int(SPAN * len(x)) - 1
    offsets = x - grid[:, None]
    radii = np.partition(abs(offsets), nearest, axis=1)[:, nearest, None]
    closeness = 1 - np.minimum(abs(offsets) / np.maximum(radii, 1e-12), 1) ** 3
    local = weights * closeness**3
    with np.errstate(divide="ignore", invalid="ignore"):
        local /= local.sum(axis=1, keepdims=True)
        centres = (local * offsets).sum(axis=1)
        deviations = offsets - centres[:, None]
        slopes = (local * deviations) @ y / (local * deviations**2).sum(axis=1)
    fitted = local @ y - np.nan_to_num(slopes, posinf=0, neginf=0) * centres
    is_known = np.isfinite(fitted)
    return Points(grid[is_known], fitted[is_known].clip(0, 1))


def _bins(stated: Floats, happened: Mask, weights: Floats, level: float) -> list[CalibrationBin]:
    count = len(stated)
    # Bins of equal size, as far as ties allow.
    shares = np.linspace(0, 1, int(np.clip(count // ROWS_PER_BIN, 2, MOST_BINS)) + 1)[1:-1]
    places = np.searchsorted(np.quantile(stated, shares), stated)
    bins = []
    for members in (places == place for place in np.unique(places)):
        own = weights[members]
        mean, observed = (float(np.average(v[members], weights=own)) for v in (stated, happened))
        limits = wilson(observed, effective_size(own), quantile(level))
        bins.append(CalibrationBin(mean, observed, *limits))
    return bins


def confusion_of(outcomes: Outcomes) -> Confusion:
    """The counts are of rows. The shares and the scores have the rows' weights."""
    weighted = counts = cross_table(outcomes.truth, outcomes.predicted, outcomes.class_count)
    if outcomes.weights is not None:
        weighted = cross_table(outcomes.truth, outcomes.predicted, len(counts), outcomes.weights)
    tally = Tally(weighted.diagonal(), weighted.sum(axis=1), weighted.sum(axis=0))
    precision, recall, f1 = (
        divide(*ratio(tally)) for ratio in (confusion.precision, confusion.recall, confusion.f1)
    )
    names = outcomes.target.class_names
    return Confusion(
        labels=list(names),
        counts=counts.astype(int).tolist(),
        shares=divide(weighted, tally.actual[:, None]).tolist(),
        per_class={
            name: ClassScores(
                rows=int(counts[i].sum()), precision=precision[i], recall=recall[i], f1=f1[i]
            )
            for i, name in enumerate(names)
        },
    )
