"""Which of two candidates is the simpler, for the one-standard-error rule."""

import math
from typing import Any

import numpy as np

from resample_cli.engine.model import Model
from resample_cli.errors import InputError
from resample_cli.metrics import Metric
from resample_cli.records import THRESHOLD, Floats
from resample_cli.text.phrases import listing, quoted


def simplest_within(model: Model, means: Floats, error: float, metric: Metric) -> int:
    """The simplest candidate whose mean lies within `error` of the best; of equals, the better."""
    merits = metric.sign * means
    near = np.flatnonzero(merits >= np.nanmax(merits) - error).tolist()

    def complexity(index: int) -> list[float]:
        params = model.candidates[index].params
        sizes = [
            _size(model, name, params[name]) * (1 if lower else -1)
            for name, lower in model.lower_is_simpler.items()
        ]
        return [*sizes, -merits[index]]

    return int(min(near, key=complexity))


def _size(model: Model, name: str, value: Any) -> float:
    """A value that is no number ranks by its place in the list."""
    # For no limit, scikit-learn has None, LightGBM −1 and XGBoost 0.
    is_a_limit = name.endswith(("max_depth", "max_leaves"))
    if value is None or (is_a_limit and is_numeric(value) and value <= 0):
        return math.inf
    if isinstance(value, list) and all(map(is_numeric, value)):
        return float(sum(value))
    if is_numeric(value):
        return float(value)
    values = [candidate.params[name] for candidate in model.candidates]
    return math.inf if any(map(is_numeric, values)) else float(values.index(value))


def is_numeric(value: Any) -> bool:
    return type(value) in (int, float)


def unordered_parameters(model: Model) -> list[str]:
    """Searched parameters that the one-standard-error rule would need an order for."""
    unknown = [
        n for n in model.candidates[0].params if n not in model.lower_is_simpler and n != THRESHOLD
    ]
    if not model.lower_is_simpler:
        return unknown
    return [n for n in unknown if any(is_numeric(c.params[n]) for c in model.candidates)]


def require_order(model: Model) -> None:
    unknown = unordered_parameters(model)
    if unknown:
        raise InputError(
            f"--select one-se must know which values of {listing(map(quoted, unknown))} make "
            f"{quoted(model.name)} simpler.",
            f"Add to the model: simpler: {{{unknown[0]}: lower}} (or higher).",
        )
