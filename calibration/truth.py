"""The true score of a model: fitted apart from the product, and scored on the whole population."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from calibration.learners import model_spec
from calibration.populations import Array, Population
from resample_cli.metrics import METRICS
from resample_cli.records import Categories, Outcomes, Target


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    columns: list[str]
    mean: Array
    sd: Array

    def _scaled(self, frame: pd.DataFrame) -> Array:
        return (frame[self.columns].to_numpy() - self.mean) / self.sd

    def predict(self, frame: pd.DataFrame) -> Array:
        return self.estimator.predict(self._scaled(frame))

    def probabilities(self, frame: pd.DataFrame, classes: int) -> Array:
        found = np.zeros((len(frame), classes))
        found[:, self.estimator.classes_] = self.estimator.predict_proba(self._scaled(frame))
        return found

    def scores(self, frame: pd.DataFrame, metrics: Sequence[str]) -> dict[str, float]:
        """By the product's own formulas, which its tests hold to scikit-learn's."""
        truth = frame["y"].to_numpy()
        if hasattr(self.estimator, "classes_"):
            count = int(max(truth.max(), self.estimator.classes_.max())) + 1
            classes = Categories("y", truth, np.arange(count))
            target = Target("y", truth, classes, 1 if count == 2 else None)
            chances = self.probabilities(frame, count)
            outcomes = Outcomes(target, truth, chances.argmax(axis=1), chances)
        else:
            outcomes = Outcomes(Target("y", truth), truth, self.predict(frame))
        return {name: METRICS[name].score(outcomes) for name in metrics}


def feature_names(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if name.startswith("x")]


def fit(
    population: Population,
    learner: str,
    frame: pd.DataFrame,
    seed: int,
    columns: Sequence[str] = (),
    selected: Mapping[str, Any] | None = None,
) -> Fitted:
    spec = model_spec(learner, population.classifies)
    estimator = spec["estimator"](**spec.get("params", {}), **(selected or {}))
    if hasattr(estimator, "random_state"):
        estimator.random_state = seed
    columns = list(columns) or feature_names(frame)
    features = frame[columns].to_numpy()
    mean, sd = features.mean(axis=0), features.std(axis=0)
    sd[sd == 0] = 1
    estimator.fit((features - mean) / sd, frame["y"].to_numpy())
    return Fitted(estimator, columns, mean, sd)
