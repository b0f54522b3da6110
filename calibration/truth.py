"""The true score of a model: fitted apart from the product, and scored on the whole population."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from calibration.learners import model_spec
from calibration.populations import Population
from calibration.simulated import Array
from resample_cli.data.labels import from_values
from resample_cli.metrics import METRICS, Metric
from resample_cli.metrics.calls import metric_from_call
from resample_cli.records import (
    Categories,
    ClassTarget,
    Dataset,
    Outcomes,
    Target,
    ValueTarget,
    Weights,
)


@dataclass(frozen=True)
class Preprocessing:
    """Numbers are filled with their median and scaled. Each category gets a column, as do gaps."""

    numeric: list[str]
    median: Array
    mean: Array
    sd: Array
    levels: dict[str, list[str]]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        numeric = list(frame.select_dtypes("number"))
        median = frame[numeric].median().to_numpy()
        filled = _filled(frame[numeric], median)
        sd = filled.std(axis=0)
        levels = {c: sorted(_labels(frame[c]).unique()) for c in frame if c not in numeric}
        return cls(numeric, median, filled.mean(axis=0), np.where(sd == 0, 1, sd), levels)

    def apply(self, frame: pd.DataFrame) -> Array:
        parts = [(_filled(frame[self.numeric], self.median) - self.mean) / self.sd]
        for name, levels in self.levels.items():
            codes = pd.Index(levels).get_indexer(_labels(frame[name]))
            parts.append(codes[:, None] == np.arange(len(levels)))
        return np.hstack(parts)


def _filled(frame: pd.DataFrame, median: Array) -> Array:
    values = frame.to_numpy(float)
    return np.where(np.isnan(values), median, values)


def _labels(column: pd.Series) -> pd.Series:
    """The tilde sorts last."""
    return column.fillna("~")


def metric_named(name: str, target: Target, frame: pd.DataFrame) -> Metric:
    if name in METRICS:
        return METRICS[name]
    group = from_values("unit", frame["unit"].to_numpy()) if "unit" in frame else None
    dataset = Dataset("", np.arange(len(frame)), target, group=group)
    return metric_from_call(name, dataset, lambda *_: np.empty(0), "")


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    preprocessing: Preprocessing
    threshold: float | None = None
    is_weighted: bool = False

    def on_columns(self, numeric: list[str]) -> "Fitted":
        """The same fit, reading other columns."""
        return replace(self, preprocessing=replace(self.preprocessing, numeric=numeric))

    def predict(self, frame: pd.DataFrame) -> Array:
        return self.estimator.predict(self.preprocessing.apply(frame))

    def probabilities(self, frame: pd.DataFrame, classes: int) -> Array:
        found = np.zeros((len(frame), classes))
        found[:, self.estimator.classes_] = self.estimator.predict_proba(
            self.preprocessing.apply(frame)
        )
        return found

    def scores(self, frame: pd.DataFrame, metrics: Sequence[str]) -> dict[str, float]:
        """By the product's own formulas, which its tests hold to scikit-learn's."""
        truth, rows = frame["y"].to_numpy(), np.arange(len(frame))
        weights = Weights("w", frame["w"].to_numpy(float)) if self.is_weighted else None
        if hasattr(self.estimator, "classes_"):
            count = int(max(truth.max(), self.estimator.classes_.max())) + 1
            classes = Categories("y", truth, np.arange(count))
            target = ClassTarget("y", truth, classes, 1 if count == 2 else None, weights)
            chances = self.probabilities(frame, count)
            labels = chances.argmax(axis=1)
            if self.threshold is not None:
                labels = (chances[:, 1] >= self.threshold).astype(int)
            outcomes = Outcomes(target, truth, labels, chances, rows=rows)
        else:
            target = ValueTarget("y", truth, weights=weights)
            outcomes = Outcomes(target, truth, self.predict(frame), rows=rows)
        return {name: metric_named(name, target, frame).score(outcomes) for name in metrics}


def feature_names(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if name.startswith("x")]


def fit(
    population: Population,
    learner: str,
    frame: pd.DataFrame,
    seed: int,
    columns: Sequence[str] = (),
    selected: Mapping[str, Any] | None = None,
    is_weighted: bool = False,
) -> Fitted:
    spec = model_spec(learner, population.classifies)
    params = {**spec.get("params", {}), **(selected or {})}
    threshold = params.pop("threshold", None)
    estimator = spec["estimator"](**params)
    if hasattr(estimator, "random_state") and "random_state" not in params:
        estimator.random_state = seed
    preprocessing = Preprocessing.of(frame[list(columns) or feature_names(frame)])
    weights = {"sample_weight": frame["w"].to_numpy(float)} if is_weighted else {}
    estimator.fit(preprocessing.apply(frame), frame["y"].to_numpy(), **weights)
    return Fitted(estimator, preprocessing, threshold, is_weighted)
