"""A trained model behind the methods that the engine calls, speaking of the file's own labels."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from resample_cli.estimators.introspection import takes_texts
from resample_cli.models.trained.mlflow_folder import OwnCode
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
    code: OwnCode = field(default_factory=OwnCode)

    @property
    def classes_(self) -> NDArray[Any]:
        """Those of its columns of probabilities. If it does not say: its own labels, sorted."""
        own = self.model.classes_ if hasattr(self.model, "classes_") else sorted(self.labels)
        return self._in_the_files_words(own)

    def query(self, frame: pd.DataFrame) -> Any:
        """The columns as the model was trained on them."""
        if self.by_position:
            return frame.to_numpy()
        if takes_texts(self.model):
            return frame.iloc[:, 0].copy()
        return frame.copy() if self.names is None else frame.set_axis(list(self.names), axis=1)

    def _ask(self, method: str, frame: pd.DataFrame) -> Any:
        with self.code.in_use():
            return getattr(self.model, method)(self.query(frame))

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        predicted = np.asarray(self._ask("predict", frame))
        return self._in_the_files_words(predicted) if self.labels else predicted

    @_offers("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, frame: pd.DataFrame) -> Any:
        return self._ask("predict_proba", frame)

    @_offers("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, frame: pd.DataFrame) -> Any:
        return self._ask("decision_function", frame)

    def _in_the_files_words(self, labels: Any) -> NDArray[Any]:
        codes, distinct = pd.factorize(np.ravel(labels), use_na_sentinel=False)
        # CatBoost predicts True and False as words.
        by_text = {str(label): own for label, own in self.labels.items()}
        words = [self.labels.get(one, by_text.get(str(one), one)) for one in distinct.tolist()]
        return np.asarray(label_array(words)[codes])


@dataclass(frozen=True, eq=False)
class Plain:
    """Gives `predict` to a function, or to a booster in its library's own form."""

    native: Any

    def predict(self, X: Any) -> Any:
        if type(self.native).__module__ == "xgboost.core":
            # A linear booster cannot predict in place.
            X = sys.modules["xgboost"].DMatrix(X, enable_categorical=True)
        return getattr(self.native, "predict", self.native)(X)


@dataclass(frozen=True, eq=False)
class Numbered:
    """A classifier made of a model whose `predict` gives numbers for the classes 0, 1, ...

    A single number is for the class 1.
    """

    model: Any
    classes_: NDArray[Any]

    def numbers(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.model.predict(X)).reshape(len(X), -1)


class FromProbabilities(Numbered):
    def predict_proba(self, X: Any) -> NDArray[Any]:
        values = self.numbers(X)
        return np.hstack([1 - values, values]) if values.shape[1] == 1 else values

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])


class FromScores(Numbered):
    """For logits, and any other score whose sign or maximum gives the class."""

    def decision_function(self, X: Any) -> NDArray[Any]:
        values = self.numbers(X)
        if values.shape[1] > 2:
            return values
        return np.asarray(values[:, 0] if values.shape[1] == 1 else values[:, 1] - values[:, 0])

    def predict(self, X: Any) -> NDArray[Any]:
        scores = self.decision_function(X)
        codes = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[codes])


def unwrapped(model: Any) -> Any:
    """The model as it was loaded."""
    while isinstance(model, Numbered | Plain):
        model = model.model if isinstance(model, Numbered) else model.native
    return model
