"""An estimator or step of the spec becomes a Component, with its parameters checked."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from resample_cli.data import labels
from resample_cli.errors import USER_FAILURES, InputError
from resample_cli.estimators.boosters import lightgbm_parameters
from resample_cli.estimators.introspection import check_params, is_estimator
from resample_cli.options.names import Name
from resample_cli.records import Categories, Component
from resample_cli.spec import code, objects
from resample_cli.spec.document import Document, Location
from resample_cli.text.phrases import cause, nearest, quoted, suggestion

# The names of parameters that count something.
_COUNT = re.compile(
    r"(n|num)_\w+|\w*(depth|leaves|iterations|iter|_bins?|_count|_rounds|_in_leaf|_samples|_freq)"
)


@dataclass(frozen=True)
class ComponentReader:
    document: Document
    seed: int
    # Unknown until the data are read, which in turn needs the task of the estimators.
    classes: Categories | None = None

    def read(
        self,
        estimator: Any,
        params: Mapping[str, Any],
        location: Location,
        search: Mapping[str, Any] | None = None,
    ) -> Component:
        """Load an estimator, given as a name, a class or an object, and check its parameters.

        An argument that has no default takes its first value from `search`, until a candidate
        gives it another.
        """
        where = self.document.at(*location, "estimator")
        found, module = estimator, ""
        if isinstance(estimator, str):
            found, module = code.load_estimator(Name(estimator, where)), code.module_of(estimator)
        if is_estimator(found) or not module:
            found = objects.checked_estimator(found, where)
        prototype = found if is_estimator(found) else None
        factory = found if prototype is None else type(found)
        accepted = _signature(factory)
        if prototype is None:
            params = {**_first_required(accepted, search or {}), **params}
        for parameter in params:
            if prototype is None and "__" not in str(parameter):
                self._check_name(factory, accepted, str(parameter), (*location, "params"))
        values = {
            parameter: self.value(factory, parameter, value, (*location, "params", parameter))
            for parameter, value in params.items()
        }
        if isinstance(found, type) and _wants_seed(accepted, {**(search or {}), **params}):
            values.setdefault("random_state", self.seed)
        key = objects.key_of([found, dict(sorted(params.items()))], where)
        modules = frozenset({factory.__module__, module or factory.__module__})
        component = Component(factory, values, key, modules, prototype)
        self._check_values(component, location)
        return component

    def check_searched(self, component: Component, parameter: str, location: Location) -> None:
        nested = "__" in parameter and hasattr(component.build(), "get_params")
        accepted = component.build().get_params() if nested else _signature(component.factory)
        self._check_name(component.factory, accepted, parameter, location)

    def _check_name(
        self, factory: Any, accepted: Mapping[str, Any], parameter: str, location: Location
    ) -> None:
        signature = inspect.signature(factory).parameters.values()
        takes_any = any(entry.kind is entry.VAR_KEYWORD for entry in signature)
        if factory.__module__.startswith("lightgbm."):
            accepted, takes_any = dict.fromkeys(sorted(lightgbm_parameters())), False
        if parameter in accepted:
            return
        # XGBoost and the like take any name, so only a near miss can be called a mistake.
        if not takes_any or nearest(parameter, accepted, 0.85):
            raise InputError(
                f"{factory.__name__} has no parameter {quoted(parameter)}.",
                suggestion(parameter, accepted) or "It takes none.",
                self.document.at(*location, parameter),
            )

    def _check_values(self, component: Component, location: Location) -> None:
        try:
            check_params(component.build())
        except USER_FAILURES as error:
            if not isinstance(component.factory, type):
                raise InputError(
                    f"{component.factory.__name__}() gave no usable estimator. {cause(error)}",
                    "Its arguments go under `params` or `search`.",
                    self.document.at(*location, "params"),
                    is_in_code=True,
                ) from error
            blamed = [name for name in component.params if f"'{name}'" in str(error)][:1]
            listed = any(isinstance(component.params[name], list) for name in blamed)
            raise InputError(
                f"{component.factory.__name__} does not accept these parameters. {cause(error)}",
                "To try several values, move it from `params` to `search`."
                if listed
                else "Correct them under `params`.",
                self.document.at(*location, "params", *blamed),
            ) from error

    def value(self, factory: Any, parameter: str, written: Any, location: Location) -> Any:
        """A parameter's value as the estimator wants it."""
        value = self._resolve(written, location)
        if isinstance(value, list) and _wants_tuple(factory, parameter):
            return tuple(value)
        if self.classes is None or value is None:
            return value
        if parameter in ("class_weight", "sampling_strategy") and isinstance(value, dict):
            by_label = {self._label(key, (*location, key)): item for key, item in value.items()}
            if getattr(factory, "__name__", "") != "HistGradientBoostingClassifier":
                return by_label
            # It looks the weights up by the classes' places, from 0, and not by their labels.
            labels_in_order = np.unique(self.classes.levels).tolist()
            return {place: by_label.get(one, 1) for place, one in enumerate(labels_in_order)}
        if parameter in ("constant", "pos_label"):
            return self._label(value, location)
        return value

    def _label(self, written: Any, location: Location) -> Any:
        assert self.classes is not None
        name = Name(str(written), self.document.at(*location))
        problem = f"There is no class {{}} in {quoted(self.classes.name)}."
        return self.classes.levels[labels.find_level(name, self.classes, problem)].item()

    def _resolve(self, written: Any, location: Location) -> Any:
        if isinstance(written, list):
            return [self._resolve(item, (*location, i)) for i, item in enumerate(written)]
        if isinstance(written, tuple):
            return tuple(self._resolve(list(written), location))
        if is_estimator(written):
            return self.read(written, {}, location)
        if not isinstance(written, dict):
            return written
        where = self.document.at(*location)
        if set(written) == {"function"}:
            function = written["function"]
            return (
                function if callable(function) else code.load_function(Name(str(function), where))
            )
        if "estimator" not in written:
            return {key: self._resolve(item, (*location, key)) for key, item in written.items()}
        params = written.get("params") or {}
        well_formed = isinstance(params, dict) and all(isinstance(name, str) for name in params)
        if set(written) - {"estimator", "params"} or not well_formed:
            raise InputError(
                "A nested estimator takes only `estimator` and a mapping of `params`.",
                "To tune it, search for a name such as estimator__max_depth in the model.",
                where,
            )
        return self.read(written["estimator"], params, location)


def _first_required(accepted: Mapping[str, Any], search: Mapping[str, Any]) -> dict[str, Any]:
    first = {}
    for name, choices in search.items():
        if accepted.get(name) is inspect.Parameter.empty and choices:
            is_list = isinstance(choices, list)
            first[name] = (
                choices[0] if is_list else isinstance(choices, dict) and choices.get("low")
            )
    return first


def _signature(factory: Any) -> dict[str, Any]:
    """The named parameters and their defaults, with those that `**kwargs` passes to a parent."""
    if not isinstance(factory, type):
        arguments = inspect.signature(factory).parameters.values()
        return {
            a.name: a.default for a in arguments if a.kind not in (a.VAR_KEYWORD, a.VAR_POSITIONAL)
        }
    defaults: dict[str, Any] = {}
    for parent in factory.__mro__[:-1]:
        if "__init__" not in vars(parent):
            continue
        entries = list(inspect.signature(vars(parent)["__init__"]).parameters.values())[1:]
        named = [e for e in entries if e.kind not in (e.VAR_KEYWORD, e.VAR_POSITIONAL)]
        defaults = {entry.name: entry.default for entry in named} | defaults
        if not any(entry.kind is entry.VAR_KEYWORD for entry in entries):
            break
    return defaults


def _wants_seed(accepted: Mapping[str, Any], params: Mapping[str, Any]) -> bool:
    """Whether to give an estimator the run's seed as its `random_state`.

    Not where the spec gives a seed under a booster's other name for it, nor where scikit-learn has
    deprecated the parameter. The global generator is seeded in any case.
    """
    has_own_seed = ("seed" in params and "seed" not in accepted) or "random_seed" in params
    return accepted.get("random_state", "deprecated") != "deprecated" and not has_own_seed


def _constraints(factory: Any, parameter: str) -> list[Any]:
    constraints = getattr(factory, "_parameter_constraints", {}).get(parameter, [])
    return constraints if isinstance(constraints, list) else []


def _wants_tuple(factory: Any, parameter: str) -> bool:
    constraints = _constraints(factory, parameter)
    by_default = isinstance(_signature(factory).get(parameter), tuple)
    return by_default or (tuple in constraints and list not in constraints)


def takes_whole_numbers(component: Component, parameter: str) -> bool | None:
    """Whether a range such as 1 to 100 means whole numbers here. None if nothing says."""
    owner: Any = component.factory
    if "__" in parameter:
        path, _, parameter = parameter.rpartition("__")
        owner = type(component.build().get_params()[path])
    constraints = _constraints(owner, parameter)
    if constraints:
        return any(getattr(entry, "type", entry) is Integral for entry in constraints)
    default = _signature(owner).get(parameter)
    if type(default) in (int, float):
        return type(default) is int
    return True if _COUNT.fullmatch(parameter) else None
