"""Every model's estimates of risk, and its out-of-bag loss split into bias and variance."""

import math

import numpy as np
from scipy import sparse

from resample_cli.inference.estimands.risk import risk_of
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import METRICS
from resample_cli.metrics.scorers import divide
from resample_cli.records import Floats, Predictions, Term
from resample_cli.report import BootstrapRisk, Decomposition, ModelPart
from resample_cli.steps.part import Part


def risks_of(
    board: Scoreboard, draws: int
) -> tuple[dict[str, dict[str, BootstrapRisk]], dict[str, int]]:
    """The estimates by model and metric, and for each MODEL.METRIC the draws without a score."""
    risks: dict[str, dict[str, BootstrapRisk]] = {model: {} for model in board.held_outs}
    undefined = {}
    for model in board.held_outs:
        for metric in board.metrics:
            evaluation = board.evaluation(Term(metric.name, model))
            apparent, oob, b632, b632_plus, corrected = map(metric.shown, risk_of(evaluation))
            risks[model][metric.name] = BootstrapRisk(
                apparent=apparent,
                oob=oob,
                b632=b632,
                b632_plus=b632_plus,
                optimism_corrected=corrected,
            )
            if not math.isnan(evaluation.base.estimate):
                undefined[f"{model}.{metric.name}"] = draws - len(evaluation.base.scorers)
    return risks, undefined


def decompositions(board: Scoreboard) -> Part:
    """For --bias-variance."""
    models = {
        name: ModelPart(decomposition=_decomposition_of(one.predictions, one.apparent))
        for name, one in board.held_outs.items()
        if one.apparent is not None
    }
    return Part.of_models(models)


def _decomposition_of(predictions: Predictions, apparent: Predictions) -> Decomposition:
    """Compare each row's out-of-bag predictions with their mean, or with their commonest class.

    Bias is the loss of that central prediction, and variance is the loss of the others against it.
    Each row counts once, or by its weight, however many draws left it out.
    """
    outcomes = predictions.outcomes
    _, rows, counts = np.unique(predictions.rows, return_inverse=True, return_counts=True)
    shares = (1 if outcomes.weights is None else outcomes.weights) / counts[rows]
    if outcomes.class_count:
        votes = sparse.csr_array((np.ones(len(rows)), (rows, outcomes.predicted)))
        central = np.ravel(votes.argmax(axis=1))[rows].astype(np.float64)
    else:
        central = (np.bincount(rows, outcomes.predicted) / counts)[rows]

    def loss(one: Floats, other: Floats) -> float:
        losses = one != other if outcomes.class_count else (one - other) ** 2
        return float(divide(shares @ losses, shares.sum()))

    metric = METRICS[outcomes.target.plain_loss]
    return Decomposition(
        metric=metric.name,
        apparent=metric.score(apparent.outcomes),
        loss=loss(outcomes.predicted, outcomes.truth),
        bias=loss(central, outcomes.truth),
        variance=loss(outcomes.predicted, central),
    )
