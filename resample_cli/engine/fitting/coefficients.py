"""A linear model's coefficients in the data's own units, under the columns' names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from resample_cli.engine.fitting.outputs import codes_of
from resample_cli.engine.fitting.preprocess import Encoder
from resample_cli.engine.fitting.split_data import SplitData
from resample_cli.estimators.boosters import booster_library
from resample_cli.estimators.converted import Converted
from resample_cli.records import Candidate, Dataset, Floats, Target
from resample_cli.records.arrays import dense


def coefficient_names(dataset: Dataset, candidate: Candidate) -> list[str]:
    """The names that `coefficients` can give, known before any fit."""
    columns = [feature.name for feature in candidate.features]
    if candidate.is_encoded:
        plain = [feature for feature in candidate.features if feature.kind != "text"]
        columns = Encoder(dataset, plain, np.arange(len(dataset))).names()
    classes = dataset.target.class_names
    return [
        n for label in (classes if len(classes) > 2 else [None]) for n in _names(columns, label)
    ]


def _names(columns: Sequence[str], label: str | None) -> list[str]:
    if label is None:
        return ["intercept", *(f"coef[{column}]" for column in columns)]
    return [f"intercept[{label}]", *(f"coef[{label}: {column}]" for column in columns)]


def coefficients(estimator: Any, data: SplitData, target: Target) -> dict[str, float]:
    """A fitted model's coefficients by name. Empty for one that is not linear in its columns."""
    encoder, steps = data.encoder, list(data.fitted_steps)
    if isinstance(estimator, Converted) and estimator.converts_nothing:
        estimator = estimator.estimator
    if isinstance(estimator, Pipeline):
        if len(estimator) > 1:
            steps.append(estimator[:-1])
        estimator = estimator[-1]
    if not hasattr(estimator, "coef_"):
        return {}
    slopes = np.atleast_2d(np.asarray(estimator.coef_, dtype=float))
    intercepts = np.zeros(len(slopes)) + np.ravel(getattr(estimator, "intercept_", 0.0))
    if booster_library(estimator) == "xgboost":
        # Its `intercept_` leaves out the base score.
        origin = np.zeros((1, slopes.shape[1]))
        margins = estimator.predict(origin, output_margin=True, validate_features=False)
        intercepts = np.ravel(margins).astype(float)
    matrix = data.first_features
    columns = list(matrix.columns) if encoder is None else encoder.names()
    if len(columns) != matrix.shape[1]:
        return {}
    if steps:
        undone = _before_steps(slopes, intercepts, steps, matrix)
        if undone is None:
            return {}
        slopes, intercepts = undone
    if encoder is not None:
        numeric = len(encoder.scale)
        slopes = np.hstack([slopes[:, :numeric] / encoder.scale, slopes[:, numeric:]])
        intercepts = intercepts - slopes[:, :numeric] @ encoder.mean
    table = np.column_stack([intercepts, slopes])
    labels: list[str | None] = [None]
    if len(target.class_names) > 2:
        seen = codes_of(np.asarray(estimator.classes_), target)
        # A support vector machine has one line per pair of classes, not per class.
        if len(seen) != len(table) or hasattr(estimator, "n_support_"):
            return {}
        labels = [target.class_names[code] for code in seen]
    elif target.positive == 0:
        table = -table
    names = [name for label in labels for name in _names(columns, label)]
    return dict(zip(names, table.ravel().tolist(), strict=True))


def _before_steps(
    slopes: Floats, intercepts: Floats, steps: Sequence[Any], matrix: Any
) -> tuple[Floats, Floats] | None:
    """Probe the steps at the origin and along each axis; give up unless the result is linear."""

    def response(rows: Any) -> Floats:
        if isinstance(matrix, pd.DataFrame):
            rows = pd.DataFrame(rows, columns=matrix.columns)
        for step in steps:
            rows = step.transform(rows.copy())
        return np.asarray(np.asarray(dense(rows)) @ slopes.T + intercepts)

    width = matrix.shape[1]
    try:
        probed = response(np.vstack([np.zeros(width), np.eye(width)]))
        rows = np.asarray(dense(matrix[:200]), np.float64)
        rows = np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows)
        actual = response(rows)
    except (ValueError, TypeError):
        return None
    origin, along = probed[0], probed[1:] - probed[0]
    linear = np.allclose(rows @ along + origin, actual, 1e-7, 1e-7 * np.abs(actual).max())
    return (along.T, origin) if linear else None
