"""A booster that takes any labels, any column names, and categories as text with gaps.

A saved model may hold this class, so its name, its place and its attributes are a stored format.
"""

import re
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from resample_cli.estimators.boosters import booster_library, boosters_in
from resample_cli.estimators.introspection import parts_of, tags_of, task_of

# XGBoost refuses the first three in a column's name, and LightGBM all but the third.
_REFUSED_IN_NAMES = re.compile(r'[\[\]<{}":,]')
MISSING = "(missing)"


def _passes_on(method: str) -> Any:
    return available_if(lambda self: hasattr(self.estimator, method))


class Converted(BaseEstimator):  # type: ignore[misc]
    """Converts what a booster would refuse, and nothing else. `estimator` is fitted in place.

    `estimator` may also hold the booster, as a pipeline or a calibrator does. `positive` is the
    label that `scale_pos_weight` is meant for.
    """

    def __init__(self, estimator: Any, positive: Any = None) -> None:
        self.estimator = estimator
        self.positive = positive

    def __sklearn_tags__(self) -> Any:
        return tags_of(self.estimator) or super().__sklearn_tags__()

    def prepare(self, X: Any, y: Any) -> Self:
        """Decide what has to be converted, from the training rows."""
        boosters = boosters_in(self.estimator)
        libraries = {booster_library(booster) for booster in boosters}
        # Each label at the position of its code, or None where the labels are passed as they are.
        self.coded_labels_: NDArray[Any] | None = None
        if task_of(self.estimator) == "classification":
            self.classes_ = np.unique(y)
            self.coded_labels_ = self._labels_to_code(boosters, libraries)
        self.new_names_: dict[Any, str] = {}
        # The values that each categorical column had, or None where they are passed as text.
        self.categories_: dict[Any, list[Any] | None] = {}
        # A pipeline's own steps may pick columns by name, and encode the categories.
        has_steps = any(isinstance(part, Pipeline) for part in parts_of(self.estimator))
        if isinstance(X, pd.DataFrame) and not has_steps:
            self._prepare_columns(X, boosters, libraries)
        return self

    def _labels_to_code(self, boosters: list[Any], libraries: set[str | None]) -> Any:
        classes, settings = self.classes_, [booster.get_params() for booster in boosters]
        is_first_positive = len(classes) == 2 and classes[0] == self.positive
        if is_first_positive and any(own.get("scale_pos_weight") for own in settings):
            if any(isinstance(own.get("class_weight"), dict) for own in settings):
                raise ValueError("give scale_pos_weight or a class_weight by label, not both")
            # Each library weighs the class that sorts last.
            return classes[::-1]
        if "catboost" in libraries and classes.dtype.kind == "b":
            # It would predict them as the words True and False.
            return classes
        are_codes = classes.dtype.kind in "iu" and (classes == np.arange(len(classes))).all()
        return classes if "xgboost" in libraries and not are_codes else None

    def _prepare_columns(
        self, frame: pd.DataFrame, boosters: list[Any], libraries: set[str | None]
    ) -> None:
        if libraries != {"catboost"}:
            self.new_names_ = {
                name: f"{_REFUSED_IN_NAMES.sub('_', name)}_{position}"
                for position, name in enumerate(frame.columns)
                if isinstance(name, str) and _REFUSED_IN_NAMES.search(name)
            }
        names = [name for name, dtype in frame.dtypes.items() if dtype.kind in "OU"]
        for booster in boosters if names else ():
            library, given = booster_library(booster), booster.get_params()
            if library == "xgboost":
                booster.set_params(enable_categorical=True)
            elif library == "catboost" and not given.get("cat_features"):
                words = [name for name in names if name not in (given.get("text_features") or ())]
                booster.set_params(cat_features=tuple(map(frame.columns.get_loc, words)))
        for name in names:
            column = frame[name]
            if "catboost" in libraries:
                self.categories_[name] = None
            elif libraries != {"lightgbm"} or column.dtype.name != "category":
                # A split's column also lists the categories that only its test rows have.
                seen = column.astype("category").cat.remove_unused_categories()
                self.categories_[name] = seen.cat.categories.tolist()

    @property
    def converts_nothing(self) -> bool:
        return self.coded_labels_ is None and not self.new_names_ and not self.categories_

    def columns(self, X: Any) -> Any:
        """The features as the booster takes them. A category that it never saw is missing."""
        if not self.new_names_ and not self.categories_:
            return X
        frame = X.copy()
        for name, known in self.categories_.items():
            values = frame[name].astype(object)
            if known is None:
                frame[name] = values.where(values.notna(), MISSING).map(as_word).astype(object)
            else:
                codes = pd.Index(known, dtype=object).get_indexer(values)
                frame[name] = pd.Categorical.from_codes(codes, pd.Index(list(range(len(known)))))
        return frame.rename(columns=self.new_names_)

    def codes(self, y: Any) -> Any:
        """The targets as the booster takes them."""
        if self.coded_labels_ is None:
            return y
        codes = pd.Index(self.coded_labels_).get_indexer(y)
        return pd.Series(codes, y.index, name=y.name) if isinstance(y, pd.Series) else codes

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        self.prepare(X, y)
        self.estimator.fit(self.columns(X), self.codes(y), **fit_params)
        return self

    def predict(self, X: Any) -> Any:
        predicted = np.ravel(self._ask("predict", X))
        if self.coded_labels_ is None:
            return predicted
        return self.coded_labels_[predicted.astype(int)]

    @_passes_on("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        probabilities = self._ask("predict_proba", X)
        return probabilities[:, ::-1] if self._is_reversed else probabilities

    @_passes_on("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        margins = self._ask("decision_function", X)
        return -margins if self._is_reversed else margins

    @property
    def _is_reversed(self) -> bool:
        return self.coded_labels_ is not None and bool(self.coded_labels_[0] != self.classes_[0])

    def _ask(self, method: str, X: Any) -> Any:
        limits = {}
        if type(self.estimator).__module__.startswith("catboost"):
            # Its predictions do not keep to the threads that it was given for fitting.
            limits = {"thread_count": self.estimator.get_params().get("thread_count", -1)}
        return getattr(self.estimator, method)(self.columns(X), **limits)


def as_word(value: Any) -> str:
    """A whole number is the same category in a column that its gaps have made one of floats."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
