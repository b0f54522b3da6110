"""The bootstrap's estimates of risk: apparent, out-of-bag, .632, .632+ and optimism-corrected."""

import math
from typing import NamedTuple

import numpy as np

from resample_cli.inference.estimands.estimand import Evaluation


class Risk(NamedTuple):
    """On the scale on which the metric is averaged."""

    apparent: float
    oob: float
    b632: float
    b632_plus: float
    # NaN unless the draws' own rows were predicted too.
    optimism_corrected: float

    def headline(self, name: str) -> float:
        if name == "optimism":
            return self.optimism_corrected
        return {".632+": self.b632_plus, ".632": self.b632, "oob": self.oob}[name]


def risk_of(evaluation: Evaluation) -> Risk:
    """The bootstrap's estimates of one metric."""
    assert evaluation.held_out.apparent is not None
    metric, oob = evaluation.metric, evaluation.base.estimate
    outcomes = evaluation.held_out.apparent.outcomes
    apparent = metric.scorer(outcomes).value
    # The formula is for losses, and a linked metric such as R² is averaged as one.
    sign = -1 if metric.higher_is_better and metric.link is None else 1
    plus = plain = 0.368 * apparent + 0.632 * oob
    # Without a direction, overfitting has no share to be measured by.
    if metric.ideal is None:
        plus = sign * point_632_plus(sign * apparent, sign * oob, sign * metric.chance(outcomes))
    corrected = metric.shown(apparent) - evaluation.optimism
    if metric.link is not None:
        corrected = float(metric.link.backward(np.clip(corrected, metric.lowest, metric.highest)))
    elif metric.scale != "free":
        corrected = float(np.clip(corrected, metric.lowest, metric.highest))
    return Risk(apparent, oob, plain, plus, corrected)


def point_632_plus(apparent: float, oob: float, no_information: float) -> float:
    """The .632 estimate of a loss, raised by as much as the model overfits.

    Only the raise uses the out-of-bag loss capped at the no-information rate; the .632 part has it
    uncapped. From Efron and Tibshirani (1997).
    """
    if math.isnan(apparent + oob + no_information):
        return math.nan
    capped = min(oob, no_information)
    overfitting = (capped - apparent) / (no_information - apparent) if capped > apparent else 0.0
    weight = 0.368 * 0.632 * overfitting / (1 - 0.368 * overfitting)
    return 0.368 * apparent + 0.632 * oob + (capped - apparent) * weight
