"""Array types, and their fingerprint."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

Ints = NDArray[np.intp]

Mask = NDArray[np.bool_]


def digest(parts: Iterable[object]) -> str:
    """A short fingerprint of arrays and plain values."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype.kind in "biuf":
            state.update(np.ascontiguousarray(part).data)
        else:
            state.update(repr(part.tolist() if isinstance(part, np.ndarray) else part).encode())
        state.update(b"\0")
    return state.hexdigest()[:32]


def label_array(labels: Sequence[Any]) -> NDArray[Any]:
    """Labels as an array, which is then copied for every row.

    Estimators sort fixed-width strings much faster than objects, but one long label would make
    every row's that wide.
    """
    is_long = any(isinstance(label, str) and len(label) > 64 for label in labels)
    return np.array(labels, dtype=object if is_long else None)


def dense(matrix: Any) -> Any:
    """A sparse matrix as an array, and anything else as it is."""
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def at_precision_of(values: Floats, bounds: Any) -> Any:
    """Lower bounds that the values which equal them reach. As float32, 0.7 lies below 0.7."""
    some = values[:: len(values) // 1_000 + 1]
    some = some[np.isfinite(some)]
    if not (some % 1).any() or not are_single(some).all():
        return bounds
    with np.errstate(over="ignore"):
        single = np.asarray(bounds, np.float32).astype(float)
    return single - 1e-13 * np.abs(single)


def are_single(values: Floats) -> Mask:
    """Whether each is a float32, although a file may have changed its last digit."""
    with np.errstate(over="ignore"):
        return np.isclose(values, values.astype(np.float32), rtol=1e-13, atol=0)
