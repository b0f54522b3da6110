"""What a model is built from: its candidates, each with its steps and its estimator."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from resample_cli.process import same_folder
from resample_cli.records.columns import Feature, Verbatim

# The key of a model's search that tunes its decision threshold, not its estimator.
THRESHOLD = "threshold"
# Built in, to a dense or a sparse matrix; or none: on our typed columns, or on pandas' own.
Preprocess = Literal["auto", "sparse", "none", "raw"]


@dataclass(frozen=True, eq=False)
class Component:
    """An estimator or a step, ready to be constructed."""

    # A class, or the user's function that returns an estimator.
    factory: Callable[..., Any]
    params: Mapping[str, Any]
    # The class and its parameters as written: components with equal keys give equal fits.
    key: str
    # Where the class is defined, and where the spec found it.
    modules: frozenset[str] = frozenset()
    # The caller's own object, which is cloned where a spec's class would be constructed.
    prototype: Any = None

    @property
    def sklearn_name(self) -> str | None:
        """The name of a class of scikit-learn's own, of which `params` tell everything."""
        is_plain = self.prototype is None and self.factory.__module__.startswith("sklearn.")
        return self.factory.__name__ if is_plain else None

    def with_params(self, params: Mapping[str, Any], written: str) -> "Component":
        return replace(self, params={**self.params, **params}, key=f"{self.key} {written}")

    def objects(self) -> list[Any]:
        """The caller's own objects in it, at any depth."""
        return [self.prototype, *_objects_in(list(self.params.values()))]

    def constructed(self) -> Any:
        """What the class or function returns, which may be fitted."""
        with same_folder():
            return self.factory(**{n: _built(v) for n, v in self.params.items() if "__" not in n})

    def build(self) -> Any:
        """A new, unfitted instance. A name such as `estimator__alpha` reaches a nested one."""
        is_given = self.prototype is not None
        instance = self.prototype if is_given else self.constructed()
        # A function may hand out the same object each time.
        if is_given or not isinstance(self.factory, type):
            instance = cloned(instance)
        later = {n: _built(value) for n, value in self.params.items() if is_given or "__" in n}
        if later:
            instance.set_params(**later)
        _forget_memory(instance)
        return instance


def _forget_memory(estimator: Any) -> None:
    """A pipeline's `memory` knows a step by its name, and so serves the fits of its older code."""
    from sklearn.base import BaseEstimator
    from sklearn.pipeline import Pipeline

    parts = [estimator]
    # A class of the user's need not keep its parameters under their names.
    with suppress(AttributeError):
        parts += estimator.get_params().values() if isinstance(estimator, BaseEstimator) else ()
    for part in parts:
        if isinstance(part, Pipeline):
            part.memory = None


def cloned(value: Any) -> Any:
    from sklearn.base import clone

    try:
        return clone(value, safe=False)
    except RuntimeError as error:
        # CatBoost copies a list such as `cat_features`, which scikit-learn takes for a change.
        if "CatBoost" not in str(error):
            raise
        return deepcopy(value)


def _objects_in(value: Any) -> list[Any]:
    if isinstance(value, Component):
        return value.objects()
    items = value.values() if isinstance(value, dict) else value
    return (
        [o for item in items for o in _objects_in(item)]
        if isinstance(value, list | tuple | dict)
        else []
    )


def _built(value: Any) -> Any:
    if isinstance(value, Component):
        return value.build()
    if isinstance(value, list | tuple):
        return type(value)(_built(item) for item in value)
    if isinstance(value, dict):
        return {key: _built(item) for key, item in value.items()}
    return value


class EarlyStopping(NamedTuple):
    # The share or number of training rows that are set aside.
    size: float | int
    # How many rounds without a gain end the fit.
    rounds: int


@dataclass(frozen=True, eq=False)
class Candidate:
    """One complete setting of a model. A model without a search has a single one."""

    features: tuple[Feature, ...]
    preprocess: Preprocess
    target_transform: str | None
    steps: tuple[Component, ...]
    estimator: Component
    threshold: float | None
    # The searched values, as they are reported.
    params: Mapping[str, Any]
    early_stopping: EarlyStopping | None = None
    # Whether it is fitted with the rows' weights.
    weighted: bool = False
    # A column that it gets with one value throughout, so that it can learn nothing from it.
    blanked: Feature | None = None
    # The raw columns that it gets as they are written.
    verbatim: Verbatim | None = None

    @property
    def is_encoded(self) -> bool:
        """Whether it gets the built-in preprocessing."""
        return self.preprocess in ("auto", "sparse")

    def without(self, feature: Feature) -> "Candidate":
        """Code that takes a frame may ask for the column by name, so there it is only blanked."""
        if not self.is_encoded or len(self.features) == 1:
            return replace(self, blanked=feature)
        return replace(self, features=tuple(other for other in self.features if other != feature))


def not_to_be_fitted(
    features: tuple[Feature, ...] = (),
    preprocess: Preprocess = "raw",
    threshold: float | None = None,
) -> tuple[Candidate]:
    """The only candidate of a model that is not fitted in this process."""
    return (Candidate(features, preprocess, None, (), Component(object, {}, ""), threshold, {}),)


@dataclass(frozen=True)
class Failure:
    """Why a model or a candidate could not be fitted."""

    message: str
    trace: str = ""
