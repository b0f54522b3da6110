"""Ranking the scores of several folds together, although each fold's model has its own scale.

A strongly regularised model varies less between rows than its intercept does between fits. Its
pooled scores then sort the rows by fold, and say little of the model.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from resample_cli.metrics import METRICS
from resample_cli.records import Floats, Predictions


def _ranks(scores: Floats) -> Floats:
    """From 0 to 1. Tied scores share their mean rank."""
    ordered = np.sort(scores)
    ends = np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")
    return np.asarray(ends / (2 * len(scores)))


def ranked_within_folds(predictions: Predictions) -> Predictions:
    """The same predictions, with each score replaced by its rank in its own fold."""
    outcomes = predictions.outcomes
    starts = [0, *(np.flatnonzero(np.diff(predictions.splits)) + 1).tolist(), len(outcomes)]

    def of_class(label: int) -> Floats:
        scores = outcomes.ranking(label)
        return np.concatenate([_ranks(scores[start:end]) for start, end in pairwise(starts)])

    count = outcomes.class_count
    margins = of_class(1) if count == 2 else np.column_stack([of_class(c) for c in range(count)])
    return replace(predictions, outcomes=replace(outcomes, margins=margins))


def loss_by_pooling(repeat: Predictions) -> float:
    """By how much the AUC of one repeat's scores lies below that of their ranks within folds.

    It is 0 if that is under an AUC's standard error, about 1/√(12m) for m rows of the rarest class.
    """
    auc, outcomes = METRICS["roc_auc"], repeat.outcomes
    loss = auc.scorer(ranked_within_folds(repeat).outcomes).value - auc.scorer(outcomes).value
    return loss if loss * math.sqrt(12 * np.bincount(outcomes.truth).min()) > 1 else 0.0
