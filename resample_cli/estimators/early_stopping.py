"""Fits a booster until its loss on other rows stops falling. Each library has its own way."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from resample_cli.estimators.boosters import Training, booster_library, by_query, last_step
from resample_cli.estimators.converted import Converted
from resample_cli.records import Floats, Ints


class Stopping(NamedTuple):
    """The validation rows, and how many rounds without a gain on them end the fit."""

    features: Any
    targets: NDArray[Any]
    weights: Floats | None
    rounds: int
    groups: Ints | None = None


def fit_and_stop(estimator: Any, training: Training, stopping: Stopping, positive: Any) -> Any:
    """Fit a booster, or a pipeline that ends in one, and return what predicts."""
    if not isinstance(estimator, Pipeline):
        return _fit_booster(Converted(estimator, positive), training, stopping)
    *steps, (name, booster) = estimator.steps
    X, y = training.features, training.targets
    held_out = stopping.features.copy()
    for _, step in steps:
        if hasattr(step, "fit_resample"):
            X, y = step.fit_resample(X, y)
        elif step not in (None, "passthrough"):
            X, held_out = step.fit_transform(X, y), step.transform(held_out)
    stopping = stopping._replace(features=held_out)
    training = training._replace(features=X, targets=y)
    estimator.steps[-1] = name, _fit_booster(Converted(booster, positive), training, stopping)
    return estimator


def _fit_booster(converted: Converted, rows: Training, stopping: Stopping) -> Converted:
    X, y, weights, sizes = rows
    converted.prepare(X, y)
    features, targets, own_weights, _, groups = stopping
    queries = {}
    if sizes is not None and groups is not None:
        features, targets, own_weights, own_sizes = by_query(
            converted.estimator, features, targets, own_weights, groups
        )
        queries = {"group": sizes, "eval_group": [own_sizes]}
    # A class that only the validation rows have has no loss to go by.
    if hasattr(converted, "classes_"):
        known = np.isin(targets, converted.classes_)
        features, targets = features[known], targets[known]
        own_weights = None if own_weights is None else own_weights[known]
    held_out = converted.columns(features), converted.codes(targets)
    booster, training = converted.estimator, (converted.columns(X), converted.codes(y))
    library, listed = booster_library(booster), None if own_weights is None else [own_weights]
    if library == "xgboost":
        booster.set_params(early_stopping_rounds=stopping.rounds)
        booster.fit(
            *training,
            sample_weight=weights,
            eval_set=[held_out],
            sample_weight_eval_set=listed,
            verbose=False,
            **queries,
        )
        # With the setting left on, a saved copy could not be fitted again without such rows.
        booster.early_stopping_rounds = None
    elif library == "lightgbm":
        from lightgbm import early_stopping

        callback = early_stopping(stopping.rounds, verbose=False)
        # LightGBM 4.7 wants eval_X and eval_y instead, but does not encode the labels of those.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*eval_set.* deprecated")
            booster.fit(
                *training,
                sample_weight=weights,
                eval_set=[held_out],
                eval_sample_weight=listed,
                callbacks=[callback],
                **queries,
            )
    else:
        from catboost import Pool

        given = booster.get_params()
        kinds = {name: given.get(name) for name in ("cat_features", "text_features")}
        pool = Pool(*held_out, weight=own_weights, **kinds)
        booster.fit(
            *training, sample_weight=weights, eval_set=pool, early_stopping_rounds=stopping.rounds
        )
    return converted


def rounds_used(fitted: Any) -> int:
    """The rounds that a model from `fit_and_stop` predicts with."""
    booster = last_step(fitted).estimator
    library = booster_library(booster)
    if library == "xgboost":
        return int(booster.best_iteration) + 1
    if library == "lightgbm":
        return int(booster.best_iteration_ or booster.n_estimators_)
    return int(booster.tree_count_)
