"""Array types, and their fingerprint."""

import hashlib
from collections.abc import Iterable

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
