"""Every model's estimates of risk, side by side."""

import math

from resample_cli.inference.estimands.risk import risk_of
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Term
from resample_cli.report import BootstrapRisk


def risks_of(
    board: Scoreboard, draws: int
) -> tuple[dict[str, dict[str, BootstrapRisk]], dict[str, int]]:
    """The estimates by model and metric, and for each MODEL.METRIC the draws without a score."""
    risks: dict[str, dict[str, BootstrapRisk]] = {model: {} for model in board.samples}
    undefined = {}
    for model in board.samples:
        for metric in board.metrics:
            scored = board.scored(Term(metric.name, model))
            apparent, oob, b632, b632_plus, corrected = map(metric.shown, risk_of(scored))
            risks[model][metric.name] = BootstrapRisk(
                apparent=apparent,
                oob=oob,
                b632=b632,
                b632_plus=b632_plus,
                optimism_corrected=corrected,
            )
            if not math.isnan(scored.base.estimate):
                undefined[f"{model}.{metric.name}"] = draws - len(scored.base.scorers)
    return risks, undefined
