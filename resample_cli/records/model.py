"""Models, ready to be fitted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from resample_cli.records.data import (
    Feature,
)

# The key of a model's search that tunes its decision threshold, not its estimator.
THRESHOLD = "threshold"


@dataclass(frozen=True, eq=False)
class Component:
    """An estimator or a step, ready to be constructed."""

    factory: Callable[..., Any]
    params: Mapping[str, Any]
    # The class and its parameters as written: components with equal keys give equal fits.
    key: str
    # Where the class is defined, and where the spec found it.
    modules: frozenset[str] = frozenset()

    def with_params(self, params: Mapping[str, Any], written: str) -> "Component":
        return replace(self, params={**self.params, **params}, key=f"{self.key} {written}")

    def build(self) -> Any:
        """A new, unfitted instance. A name such as `estimator__alpha` reaches a nested one."""
        values = {name: _built(value) for name, value in self.params.items()}
        nested = {name: values.pop(name) for name in self.params if "__" in name}
        instance = self.factory(**values)
        if nested:
            instance.set_params(**nested)
        return instance


def _built(value: Any) -> Any:
    if isinstance(value, Component):
        return value.build()
    if isinstance(value, list | tuple):
        return type(value)(_built(item) for item in value)
    if isinstance(value, dict):
        return {key: _built(item) for key, item in value.items()}
    return value


@dataclass(frozen=True, eq=False)
class Candidate:
    """One complete setting of a model. A model without a search has a single one."""

    features: tuple[Feature, ...]
    preprocess: bool
    target_transform: str | None
    steps: tuple[Component, ...]
    estimator: Component
    threshold: float | None
    # The searched values, as they are reported.
    params: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    candidates: tuple[Candidate, ...]
    searched: bool
    # For each searched parameter whose order is known: are its lower values the simpler ones?
    lower_is_simpler: Mapping[str, bool]
    is_constant: bool
    gives_probabilities: bool
    gives_ranking: bool
