"""One output of a fitted estimator, checked and aligned to the full list of classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from resample_cli.engine.fitting.split_data import given_to
from resample_cli.estimators.introspection import parts_of
from resample_cli.records import Floats, Ints, Target

# The score of a class that the training rows lacked.
LOWEST = -np.finfo(np.float64).max
# Probabilities that were rounded to two decimals leave each class up to this far off.
ROUNDING = 0.005


def predicted_by(estimator: Any, query: Any, target: Target, rows: int) -> NDArray[Any]:
    """The predicted values, or the codes of the predicted classes."""
    answer = _answer(estimator, "predict", query, rows).reshape(rows)
    return answer.astype(float) if target.classes is None else codes_of(answer, target)


def probabilities_by(estimator: Any, query: Any, target: Target, rows: int) -> NDArray[Any]:
    """One column per class, in single precision if the estimator's are."""
    answer = _answer(estimator, "predict_proba", query, rows)
    values = _aligned(finite(answer), _seen(estimator, target), target, 0)
    if values.min() < -1e-6 or values.max() > 1 + 1e-6:
        raise ValueError(
            f"predict_proba gave values from {values.min():.4g} to {values.max():.4g}, but "
            "probabilities lie between 0 and 1"
        )
    totals = values.sum(axis=1)
    worst = totals[np.abs(totals - 1).argmax()]
    if abs(worst - 1) > ROUNDING * values.shape[1] + 1e-6:
        raise ValueError(f"predict_proba gave a row that adds up to {worst:.4g}, not to 1")
    return values.astype(np.float32) if answer.dtype == np.float32 else values


def margins_by(estimator: Any, query: Any, target: Target, rows: int) -> Floats:
    """The decision function: one column per class or, for two classes, a vector for the second."""
    seen = _seen(estimator, target)
    shapes = (getattr(part, "decision_function_shape", None) for part in parts_of(estimator))
    answer = finite(_answer(estimator, "decision_function", query, rows))
    # With three classes there are three pairs too, so the answer's own shape does not tell.
    if len(seen) > 2 and "ovo" in shapes and not _combines_pairs(estimator):
        raise ValueError(
            "its decision_function scores pairs of classes, not classes: set "
            "decision_function_shape to ovr, which predicts the same"
        )
    return _margins(answer, seen, target)


def _combines_pairs(estimator: Any) -> bool:
    """These give the estimator within them only two classes at a time."""
    names = {type(part).__name__ for part in parts_of(estimator)}
    return bool(names & {"OneVsRestClassifier", "OneVsOneClassifier"})


def _answer(estimator: Any, method: str, query: Any, rows: int) -> NDArray[Any]:
    answer = np.asarray(getattr(estimator, method)(given_to(estimator, query)))
    if answer.ndim == 0 or len(answer) != rows:
        raise ValueError(f"{method} gave an answer of shape {answer.shape} for {rows} rows")
    if answer.dtype.kind == "c":
        raise ValueError(f"{method} gave complex numbers")
    return answer


def finite(values: NDArray[Any]) -> Floats:
    if not np.isfinite(values).all():
        raise ValueError("its predictions hold NaN or infinite values")
    return values.astype(float, copy=False)


def codes_of(labels: NDArray[Any], target: Target) -> Ints:
    assert target.classes is not None
    levels = target.classes.levels
    if levels.dtype.kind == "U":
        labels = labels.astype(str, copy=False)
    codes = np.minimum(np.searchsorted(levels, labels), len(levels) - 1)
    unknown = levels[codes] != labels
    if unknown.any():
        raise ValueError(f"it predicted {labels[unknown].tolist()[0]!r}, which is not a class")
    return np.asarray(codes)


def _seen(estimator: Any, target: Target) -> Ints:
    """The classes that the estimator's columns stand for."""
    if not hasattr(estimator, "classes_"):
        return np.arange(len(target.class_names))
    return codes_of(np.asarray(estimator.classes_), target)


def _aligned(values: Floats, seen: Ints, target: Target, unseen: float) -> Floats:
    if values.shape[1:] != (len(seen),):
        raise ValueError(
            f"it gave scores of shape {values.shape} for {len(seen)} classes, and not a column for "
            "each"
        )
    aligned = np.full((len(values), len(target.class_names)), float(unseen))
    aligned[:, seen] = values
    return aligned


def _margins(values: Floats, seen: Ints, target: Target) -> Floats:
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim == 1:
        if len(target.class_names) == 2:
            return values if seen[-1] == 1 else -values
        values = np.column_stack([-values, values])
    aligned = _aligned(values, seen, target, float(LOWEST))
    return aligned[:, 1] - aligned[:, 0] if len(target.class_names) == 2 else aligned
