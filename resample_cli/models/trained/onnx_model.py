"""An ONNX file behind scikit-learn's methods."""

import re
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_TYPES = {"float": np.float32, "double": np.float64, "string": object}


class OnnxModel:
    """A classifier has two outputs: the labels, and then a map or a matrix of scores."""

    def __init__(self, runtime: ModuleType, path: str) -> None:
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        # A pool of threads would keep the other models' workers from being forked.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._inputs = self._session.get_inputs()
        if len(self._inputs) > 1:
            self.feature_names_in_ = [entry.name for entry in self._inputs]
        elif isinstance(self._inputs[0].shape[-1], int):
            self.n_features_in_ = self._inputs[0].shape[-1]
        self._estimator_type = "classifier" if len(self._session.get_outputs()) > 1 else None

    def _run(self, X: Any) -> list[Any]:
        frame = pd.DataFrame(X)
        feed = {}
        for position, entry in enumerate(self._inputs):
            part = frame.iloc[:, [position]] if len(self._inputs) > 1 else frame
            kind = re.sub(r"tensor\((.*)\)", r"\1", entry.type)
            if kind == "string":
                part = part.astype(object).fillna("").map(str)
            elif kind.startswith("int") and (part.to_numpy(float) % 1 != 0).any():
                raise ValueError(f"its input {entry.name!r} takes whole numbers, without gaps")
            values = part.to_numpy().astype(_TYPES.get(kind, kind))
            feed[entry.name] = values.ravel() if len(entry.shape) == 1 else values
        return list(self._session.run(None, feed))

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self._run(X)[0])

    def _scores(self, X: Any) -> NDArray[Any]:
        return np.asarray(pd.DataFrame(self._run(X)[1]))

    def look_at(self, X: Any) -> None:
        """Learn the classes, and whether the scores are probabilities, from answers to these rows.

        The file says neither in a way that the runtime shows.
        """
        if self._estimator_type is None:
            return
        predicted, answer = self._run(X)[:2]
        table = pd.DataFrame(answer)
        scores, seen = table.to_numpy(), np.unique(predicted)
        if isinstance(answer, list):
            self.classes_ = np.array(table.columns.tolist())
        elif len(seen) == scores.shape[1]:
            self.classes_ = seen
        elif seen.dtype.kind in "iu" and (np.ravel(predicted) == scores.argmax(axis=1)).all():
            self.classes_ = np.arange(scores.shape[1])
        else:
            return
        if scores.min() >= -1e-6 and np.allclose(scores.sum(axis=1), 1, atol=1e-3):
            self.predict_proba = self._scores
        elif (self.classes_[scores.argmax(axis=1)] == np.ravel(predicted)).all():
            self.decision_function = self._scores
