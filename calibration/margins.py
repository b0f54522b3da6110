"""Whether the rule that `margin` gives passes harmless changes, and stops a loss of one margin."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import optimize, special
from sklearn.base import BaseEstimator, clone

from calibration import truth
from calibration.gating import LARGER, UNBLOCKED
from calibration.learners import model_spec
from calibration.simulated import Array
from calibration.trial import Record, Trial

LOSS = "a true loss of one margin"


class BlurredRegressor(BaseEstimator):
    """Learns without the last column, which is noise, and then adds that to its answers."""

    def __init__(self, model: Any = None, amount: float = 0.0) -> None:
        self.model, self.amount = model, amount

    def fit(self, features: Array, targets: Array) -> Self:
        self.fitted_ = clone(self.model).fit(features[:, :-1], targets)
        self.scale_ = targets.std()
        return self

    def predict(self, features: Array) -> Array:
        return self.fitted_.predict(features[:, :-1]) + self.amount * self.scale_ * features[:, -1]


class BlurredClassifier(BlurredRegressor):
    classes_ = np.array([0, 1])

    def predict_proba(self, features: Array) -> Array:
        chances = np.clip(self.fitted_.predict_proba(features[:, :-1])[:, 1], 1e-9, 1 - 1e-9)
        chances = special.expit(special.logit(chances) + self.amount * features[:, -1])
        return np.column_stack([1 - chances, chances])

    def predict(self, features: Array) -> Array:
        return self.predict_proba(features).argmax(axis=1)


def _with_noise(frame: pd.DataFrame, trial: Trial) -> pd.DataFrame:
    return frame.assign(noise=trial.rng.normal(size=len(frame)))


def _blurred_by(trial: Trial, metric: str, loss: float) -> BlurredRegressor | None:
    """The model whose true score is worse by just that much, if noise can make it so."""
    features = truth.feature_names(trial.sample)
    own = trial.fit(trial.sample, columns=features)
    if set(features) - set(own.preprocessing.numeric):
        raise ValueError("the noise must be the last column, so every feature must be a number")
    kind = BlurredClassifier if trial.population.classifies else BlurredRegressor
    preprocessing = truth.Preprocessing.of(trial.sample[[*features, "noise"]])
    blurred = kind(own.estimator).fit(
        preprocessing.apply(trial.sample), trial.sample["y"].to_numpy()
    )
    fitted = replace(own, estimator=blurred, preprocessing=preprocessing)
    everyone = _with_noise(trial.everyone, trial)
    true = own.scores(everyone, [metric])[metric]

    def excess(amount: float) -> float:
        blurred.amount = amount
        return abs(fitted.scores(everyone, [metric])[metric] - true) - loss

    if excess(0.0) >= 0 or excess(20.0) <= 0:
        return None
    blurred.amount = optimize.brentq(excess, 0.0, 20.0, xtol=1e-3)
    return blurred


def margin(trial: Trial) -> Iterator[Record]:
    """The loss is in the metric that is recommended."""
    trial.sample = trial.sample.drop(columns=trial.sample.select_dtypes(exclude="number").columns)
    features = truth.feature_names(trial.sample)
    measured = trial.run("margin").models["m"]
    trial.sample = _with_noise(trial.sample, trial)
    keys = model_spec(trial.cell.learner, trial.population.classifies) | {"features": features}
    params = keys.get("params", {})
    changes = {
        "a larger model": keys | {"params": params | LARGER[trial.cell.learner]},
        "a column of noise": keys | {"features": [*features, "noise"]},
    }
    if trial.cell.learner in ("forest", "lightgbm"):
        changes["another seed"] = keys | {"params": params | {"random_state": trial.number + 9}}
    judged = [(change, metric) for change in changes for metric in measured.margins]
    steadiest = str(measured.steadiest)
    if (blurred := _blurred_by(trial, steadiest, measured.margins[steadiest])) is not None:
        own = {"model": clone(blurred.model), "amount": blurred.amount}
        changes[LOSS] = {
            "estimator": type(blurred),
            "params": own,
            "features": [*features, "noise"],
        }
        judged.append((LOSS, steadiest))
    rules = [
        measured.margin_details[metric].rule.replace("new.", f'"{change}".')
        for change, metric in judged
    ]
    models = {"old": keys, **changes}
    report = trial.run_models("compare", models, require=rules, ignore=UNBLOCKED, baseline="old")
    for (change, metric), gate in zip(judged, report.gates, strict=True):
        assert gate.measured is not None and gate.measured.low is not None
        worst = -gate.measured.low if report.higher_is_better[metric] else gate.measured.high
        yield {
            "of": "margin",
            "change": change,
            "metric": metric,
            "found": gate.outcome == "pass",
            "needed": worst,
            "margin": measured.margins[metric],
        }
