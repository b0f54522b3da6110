"""An ONNX file behind scikit-learn's methods."""

import math
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.extras import extra
from resample_cli.models.trained.expected import Expected

_TYPES = {"float": np.float32, "double": np.float64, "string": object}


_LABEL_ATTRIBUTES = ("classlabels_strings", "classlabels_ints", "classlabels_int64s")


class OnnxModel:
    """A classifier gives the labels, and then its scores: as a map, a matrix or a column each."""

    def __init__(self, path: str) -> None:
        runtime, onnx = extra("onnxruntime", "onnx", path), extra("onnx", "onnx", path)
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        # A pool of threads would keep the other models' workers from being forked.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        graph = onnx.load(path, load_external_data=False).graph
        stored = (entry for tensor in graph.initializer for entry in tensor.external_data)
        names = sorted({entry.value for entry in stored if entry.key == "location"})
        self.external_files = [Path(path).parent / name for name in names]
        # Of several classifiers, as in a stack, the last gives the answer.
        lists = [
            [one.decode() for one in attribute.strings] or list(attribute.ints)
            for node in graph.node
            for attribute in node.attribute
            if attribute.name in _LABEL_ATTRIBUTES
        ]
        self._labels = lists[-1] if lists else []
        self._inputs = self._session.get_inputs()
        if len(self._inputs) > 1:
            self.feature_names_in_ = [entry.name for entry in self._inputs]
        elif isinstance(self._inputs[0].shape[-1], int):
            self.n_features_in_ = self._inputs[0].shape[-1]
        self._estimator_type = "classifier" if len(self._session.get_outputs()) > 1 else None

    def expected_columns(self) -> dict[int, Expected]:
        """Text cannot be missing here. An encoder that was exported has learned a gap as `nan`."""
        width = getattr(self, "n_features_in_", 1)
        kinds = [entry.type for entry in self._inputs] * width
        text = Expected(is_text=True, gaps=("nan", "", "None"))
        return {at: text for at, kind in enumerate(kinds) if kind == "tensor(string)"}

    def _run(self, X: Any) -> list[Any]:
        """Each output for all rows. A file may take only a fixed number of rows at a time."""
        frame, size = pd.DataFrame(X), self._inputs[0].shape[0]
        if not isinstance(size, int):
            return self._run_batch(frame)
        padded = frame.iloc[np.arange(math.ceil(len(frame) / size) * size) % len(frame)]
        batches = [
            self._run_batch(padded.iloc[at : at + size]) for at in range(0, len(padded), size)
        ]
        return [
            [row for part in parts for row in part][: len(frame)]
            for parts in zip(*batches, strict=True)
        ]

    def _run_batch(self, frame: pd.DataFrame) -> list[Any]:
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
        # skl2onnx can add the list of classes, which is not of the rows.
        wanted = [one.name for one in self._session.get_outputs() if one.name != "class_labels"]
        return list(self._session.run(wanted, feed))

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self._run(X)[0])

    def all_scores(self, X: Any) -> NDArray[Any]:
        """Whatever numbers it gives beside any labels."""
        outputs = self._run(X)
        return np.hstack([self._by_class(one) for one in outputs[1:] or outputs])

    def _by_class(self, scores: Any) -> NDArray[Any]:
        """A map has its labels sorted, whatever the order of the classes."""
        frame = pd.DataFrame(scores)
        is_a_map = isinstance(scores[0], dict) and set(frame.columns) == set(self._labels)
        return np.asarray(frame[self._labels] if is_a_map else frame)

    def look_at(self, X: Any) -> None:
        """Learn from its answers to these rows whether the scores are probabilities.

        The file does not say so, nor which way round a margin is.
        """
        if self._estimator_type is None:
            return
        predicted, scores = np.ravel(self.predict(X)), self.all_scores(X)
        for classes in map(np.array, (self._labels, np.unique(predicted), range(scores.shape[1]))):
            # One score serves two classes.
            is_wide_enough = len(classes) in (scores.shape[1], max(scores.shape[1], 2))
            if is_wide_enough and {*predicted.tolist()} <= {*classes.tolist()}:
                self.classes_ = classes
                break
        else:
            return
        if (
            scores.shape[1] > 1
            and scores.min() >= -1e-6
            and np.allclose(scores.sum(axis=1), 1, atol=1e-3)
        ):
            self.predict_proba = self.all_scores
        elif len(self.classes_) == 2:
            for sign in (1, -1):
                if ((sign * _margin(scores) > 0) == (predicted == self.classes_[1])).all():
                    self.decision_function = partial(self._signed_margin, sign)
        elif (self.classes_[scores.argmax(axis=1)] == predicted).all():
            self.decision_function = partial(self.all_scores)

    def _signed_margin(self, sign: int, X: Any) -> NDArray[Any]:
        return np.asarray(sign * _margin(self.all_scores(X)))


def _margin(scores: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0])
