"""A trained model behind the methods that the engine calls, speaking of the file's own labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from resample_cli.estimators.boosters import booster_library
from resample_cli.records.arrays import label_array


def _offers(method: str) -> Any:
    return available_if(lambda self: hasattr(self.model, method))


@dataclass(frozen=True, eq=False)
class Adapter:
    model: Any
    # What it calls the columns that it is given. None where it gets them under their own names.
    names: Sequence[str] | None = None
    # Whether it was trained on a bare matrix.
    by_position: bool = False
    # The file's label for each of the model's. Empty for a regression.
    labels: Mapping[Any, Any] = field(default_factory=dict)
    # For a model that reads cells in our own way: those of all rows. pandas has lost some of them.
    cells: pd.DataFrame | None = None

    @property
    def classes_(self) -> NDArray[Any]:
        return self._in_the_files_words(self.model.classes_)

    def query(self, frame: pd.DataFrame) -> Any:
        """The columns as the model was trained on them."""
        if self.by_position:
            return frame.to_numpy()
        frame = frame.copy() if self.names is None else frame.set_axis(list(self.names), axis=1)
        return frame.astype(dict.fromkeys(_category_columns(self.model, frame), "category"))

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        predicted = np.asarray(self.model.predict(self.query(frame)))
        return self._in_the_files_words(predicted) if self.labels else predicted

    @_offers("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, frame: pd.DataFrame) -> Any:
        return self.model.predict_proba(self.query(frame))

    @_offers("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, frame: pd.DataFrame) -> Any:
        return self.model.decision_function(self.query(frame))

    def _in_the_files_words(self, labels: Any) -> NDArray[Any]:
        codes, distinct = pd.factorize(np.ravel(labels), use_na_sentinel=False)
        # CatBoost predicts True and False as words.
        by_text = {str(label): own for label, own in self.labels.items()}
        words = [self.labels.get(one, by_text.get(str(one), one)) for one in distinct.tolist()]
        return np.asarray(label_array(words)[codes])


def _category_columns(model: Any, frame: pd.DataFrame) -> list[Any]:
    """The columns that a booster had as pandas' categories, which a CSV cannot hold."""
    booster = _innermost(model)
    library = booster_library(booster)
    if library == "lightgbm":
        booster = getattr(booster, "booster_", booster)
        if booster.pandas_categorical:
            params = booster.params
            positions = params.get("categorical_column") or params.get("categorical_feature")
            names = {booster.feature_name()[position] for position in positions or ()}
            return [name for name in frame.columns if str(name).replace(" ", "_") in names]
    if library == "xgboost":
        booster = booster.get_booster() if hasattr(booster, "get_booster") else booster
        kinds = zip(booster.feature_names or (), booster.feature_types or (), strict=False)
        columns = [name for name, kind in kinds if kind == "c" and name in frame.columns]
        if columns and (not hasattr(booster, "get_categories") or booster.get_categories().empty()):
            raise ValueError(
                "it does not know which category each of its codes stands for. Train it with "
                "XGBoost 3.1 or later, or load it through a function that encodes the columns"
            )
        return columns
    return []


def _innermost(model: Any) -> Any:
    """The fitted estimator within wrappers that pass the columns on as they are."""
    if booster_library(model):
        return model
    if hasattr(model, "calibrated_classifiers_"):
        return _innermost(model.calibrated_classifiers_[0].estimator)
    if isinstance(model, Pipeline):
        passes_on = all(step in (None, "passthrough") for _, step in model.steps[:-1])
        return _innermost(model[-1]) if passes_on else model
    names = ("native", "best_estimator_", "estimator_", "regressor_")
    inner = next((getattr(model, name) for name in names if hasattr(model, name)), None)
    return model if inner is None else _innermost(inner)


@dataclass(frozen=True, eq=False)
class Plain:
    """Gives `predict` to a function, or to a booster in its library's own form."""

    native: Any

    def predict(self, X: Any) -> Any:
        if type(self.native).__module__ == "xgboost.core":
            best = self.native.attr("best_iteration")
            return self.native.inplace_predict(
                X, iteration_range=(0, 0 if best is None else int(best) + 1)
            )
        return getattr(self.native, "predict", self.native)(X)


@dataclass(frozen=True, eq=False)
class FromProbabilities:
    """A classifier made of a model whose `predict` gives the probabilities of classes 0, 1, ..."""

    model: Any
    classes_: NDArray[Any]

    @property
    def native(self) -> Any:
        return getattr(self.model, "native", self.model)

    def predict_proba(self, X: Any) -> NDArray[Any]:
        values = np.asarray(self.model.predict(X)).reshape(len(X), -1)
        return np.hstack([1 - values, values]) if values.shape[1] == 1 else values

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
