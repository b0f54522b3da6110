"""Follows the table's columns through pipelines and wrappers, to whatever knows about them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from resample_cli.estimators.boosters import booster_library
from resample_cli.models.trained import boosters
from resample_cli.models.trained.expected import CellsOf, Expected, Sources

# Each gives what a model of its library expects, by the position of the column.
_LIBRARIES: dict[str | None, Callable[[Any, Sources, CellsOf], dict[int, Expected]]] = {
    "lightgbm": boosters.of_lightgbm,
    "xgboost": boosters.of_xgboost,
    "catboost": boosters.of_catboost,
}
# The fitted estimators of these get the very columns that the ensemble does.
_ENSEMBLES = ("Voting", "Stacking", "OneVsRest")


def inner_models(model: Any) -> list[Any]:
    """The fitted estimators that a wrapper hands its columns to as they are. Empty for others."""
    kind = type(model).__name__
    if kind in ("FrozenEstimator", "FixedThresholdClassifier"):
        return [vars(model).get("estimator_", model.estimator)]
    if isinstance(model, Pipeline):
        return [step for _, step in model.steps if step not in (None, "passthrough")][:1]
    if hasattr(model, "calibrated_classifiers_"):
        return [model.calibrated_classifiers_[0].estimator]
    if kind.startswith(_ENSEMBLES):
        return list(getattr(model, "estimators_", ()))
    names = ["native", "best_estimator_", "regressor_"]
    if kind == "TunedThresholdClassifierCV":
        names.append("estimator_")
    return [getattr(model, name) for name in names if hasattr(model, name)][:1]


def reached(model: Any, sources: Sources) -> Iterator[tuple[Any, Sources]]:
    """Each fitted part that gets some of the table's columns unchanged, with those columns."""
    if isinstance(model, Pipeline):
        for step in (step for _, step in model.steps if step not in (None, "passthrough")):
            yield from reached(step, sources)
            if not any(sources := _passed_on(step, sources)):
                break
    elif inner := inner_models(model):
        for one in inner:
            yield from reached(one, sources)
    elif hasattr(model, "transformers_"):
        for _, step, own in _parts(model, sources):
            yield from reached(step, own)
    else:
        yield model, sources


def expected_by(model: Any, sources: Sources, cells_of: CellsOf) -> Iterator[tuple[str, Expected]]:
    """What the records of the model's parts say of the table's columns."""
    for part, own in reached(model, sources):
        for at, expected in _of_one(part, own, cells_of).items():
            if at < len(own) and (name := own[at]):
                yield name, expected


def merged(found: Iterable[tuple[str, Expected]]) -> dict[str, Expected]:
    """The first to list a column's categories speaks for all, or else the first to say anything."""
    result: dict[str, Expected] = {}
    for name, later in found:
        first = result.get(name, later)
        is_better = first.categories is None and later.categories is not None
        as_category = first.as_category or later.as_category
        result[name] = replace(later if is_better else first, as_category=as_category)
    return result


def scales_learned(model: Any, sources: Sources) -> dict[str, tuple[float, float]]:
    """The mean and the standard deviation of each column that a StandardScaler saw."""
    return {
        name: (mean, deviation)
        for part, own in reached(model, sources)
        if isinstance(part, StandardScaler) and part.with_std
        for name, mean, deviation in zip(own, part.mean_, part.scale_, strict=False)
        if name
    }


def _of_one(model: Any, sources: Sources, cells_of: CellsOf) -> dict[int, Expected]:
    if of_library := _LIBRARIES.get(booster_library(model)):
        return of_library(model, sources, cells_of)
    if hasattr(model, "expected_columns"):
        return dict(model.expected_columns())
    # scikit-learn's histogram boosting keeps an encoder of its own.
    if (encoder := getattr(model, "_preprocessor", None)) is not None:
        lists = encoder.named_transformers_["encoder"].categories_
        positions = np.flatnonzero(model.is_categorical_).tolist()
        return {at: _of_encoder(own) for at, own in zip(positions, lists, strict=True)}
    lists = getattr(model, "categories_", None)
    if isinstance(lists, dict):
        # Our own Converted, which goes by name.
        return {
            at: Expected(lists[name], is_text=lists[name] is None)
            for at, name in enumerate(sources)
            if name in lists
        }
    return {at: _of_encoder(own) for at, own in enumerate(lists or ())}


def _of_encoder(categories: NDArray[Any]) -> Expected:
    if categories.dtype.kind == "M":
        return Expected(dtype=categories.dtype)
    return Expected(categories.tolist(), as_objects=categories.dtype == object)


def _parts(transformer: Any, sources: Sources) -> list[tuple[str, Any, Sources]]:
    """Each fitted part of a ColumnTransformer: its name, its step, and the columns that it gets."""
    positions = transformer._transformer_to_input_indices
    return [
        (name, step, [sources[at] for at in positions[name]])
        for name, step, _ in transformer.transformers_
        if len(positions[name]) and max(positions[name]) < len(sources)
    ]


def _passed_on(step: Any, sources: Sources) -> Sources:
    """For each column that comes out of a step: the table's column, if it is unchanged."""
    kind = type(step).__name__
    if step == "passthrough":
        return sources
    if kind == "FunctionTransformer":
        return sources if step.func in (None, np.asarray, pd.DataFrame) else []
    if isinstance(step, Pipeline):
        for _, inner in step.steps:
            sources = _passed_on(inner or "passthrough", sources)
        return sources
    if kind == "SimpleImputer":
        # It drops a column that was wholly empty.
        return sources if len(step.get_feature_names_out()) >= len(sources) else []
    if not hasattr(step, "transformers_"):
        return []
    passed: list[str | None] = [None] * max(one.stop for one in step.output_indices_.values())
    for name, part, own in _parts(step, sources):
        place, kept = step.output_indices_[name], _passed_on(part, own)
        if len(kept) == place.stop - place.start:
            passed[place] = kept
    return passed
