"""What a model holds: fitted parts, the files of trained models, and the user's functions."""

import dis
import inspect
import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.engine.own_code.modules import is_installed
from resample_cli.engine.own_code.settings import configured
from resample_cli.estimators.boosters import booster_library
from resample_cli.estimators.introspection import is_estimator

_MODEL_FILES = (".joblib", ".pkl", ".pickle", ".sav", ".skops", ".cbm", ".ubj", ".onnx")
# These hold a model only if they start as LightGBM's or XGBoost's files do.
_MAY_BE_MODELS = (".txt", ".json", ".model", ".bst", ".lgb", ".xgb")
_BOOSTER = re.compile(rb'tree\s+version=|\{\s*"learner"|\{L\0{7}\x07learner')
# The start of a plain pickle names one of these, unless it holds something else, such as a dict.
_LIBRARIES = (b"sklearn", b"lightgbm", b"xgboost", b"catboost", b"statsmodels")


def fitted_part(value: Any) -> Any:
    """An estimator within that has learned something, or None."""
    return next((part for part in _within(value, set()) if _is_fitted(part)), None)


def shared_by_instances(kind: type) -> list[Any]:
    """What the user's class holds itself, and what its methods use of their module."""
    members = list(vars(kind).values())
    used = [one for method in filter(_is_own_function, members) for one in _variables_of(method)]
    return [one for one in (*members, *used) if isinstance(one, list | dict) or is_estimator(one)]


def rereads_rows(model: Any) -> bool:
    """Whether a method adds tables to a list of its class or module, and also reads that list.

    A log is only added to.
    """
    for method in filter(_is_own_function, _own_members(type(model))):
        added: set[int] = set()
        read: set[int] = set()
        for step, following in pairwise(dis.get_instructions(method)):
            shared = None
            if step.opname == "LOAD_GLOBAL":
                shared = method.__globals__.get(step.argval)
            elif step.opname == "LOAD_ATTR" and step.argval not in getattr(model, "__dict__", ()):
                shared = inspect.getattr_static(type(model), step.argval, None)
            if _is_a_list_of_tables(shared):
                (added if following.argval == "append" else read).add(id(shared))
        if added & read:
            return True
    return False


def _is_a_list_of_tables(value: Any) -> bool:
    if not isinstance(value, list) or not value:
        return False
    members = value[0] if isinstance(value[0], tuple | list) else value[:1]
    return any(np.ndim(one) == 2 for one in members if hasattr(one, "shape"))


def held_estimators(value: Any) -> list[Any]:
    """The estimators that a function or an object of the user's holds, also in a dict or a list."""
    held = [*_held_by(value), *(_variables_of(value) if inspect.isfunction(value) else ())]
    bundles = (one for one in held if isinstance(one, list | tuple | dict))
    found = [*held, *(member for bundle in bundles for member in _held_by(bundle))]
    return list({id(one): one for one in found if is_estimator(one)}.values())


def held_tables(model: Any) -> Iterator[pd.DataFrame]:
    """The dicts of numbers, Series and frames in a model, each with its keys as a column."""
    for part in _within(model, set()):
        if isinstance(part, dict) and part and isinstance(next(iter(part.values())), float):
            yield pd.DataFrame({"key": list(part), "value": list(part.values())})
        elif isinstance(part, pd.Series | pd.DataFrame):
            yield pd.DataFrame(part).reset_index(allow_duplicates=True)


def model_file(value: Any) -> str | None:
    """The file of a trained model that a parameter, or a method of the user's class, names."""
    texts = (part for part in _within(value, set()) if isinstance(part, str | os.PathLike))
    return next((str(text) for text in texts if _holds_a_model(str(text))), None)


def own_functions(value: Any) -> Iterator[tuple[CodeType, list[Any]]]:
    """The code of each function of the user's within, and the values of its outer variables."""
    for function in filter(_is_own_function, _within(value, set())):
        yield function.__code__, _variables_of(function)


def _within(value: Any, seen: set[int]) -> Iterator[Any]:
    if id(value) in seen or isinstance(value, type):
        return
    seen.add(id(value))
    yield value
    for held in _held_by(value):
        yield from _within(held, seen)


def _held_by(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | dict):
        return list(value.values() if isinstance(value, dict) else value)
    if is_estimator(value) or _is_own_function(getattr(type(value), "predict", None)):
        return [*getattr(value, "__dict__", {}).values(), *_own_members(type(value))]
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if inspect.isfunction(value):
        return _named_by(value)
    return [getattr(value, "__self__", None)] if callable(value) else []


def _own_members(kind: type) -> list[Any]:
    """The methods and attributes of a class, as far as the user wrote them."""
    parents = (parent for parent in kind.__mro__ if not parent.__module__.startswith("sklearn."))
    members = [member for parent in parents for member in vars(parent).values()]
    return [one for one in members if _is_own_function(one) or is_estimator(one)]


def _is_own_function(value: Any) -> bool:
    if not inspect.isfunction(value):
        return False
    file = value.__code__.co_filename
    return not file.startswith("<frozen") and not is_installed(Path(file))


def _variables_of(function: Any) -> list[Any]:
    """The values of the variables that a function uses from its module and its closure."""
    try:
        variables = inspect.getclosurevars(function)
    except ValueError:
        # A variable of the enclosing function has no value yet.
        return []
    # Those globals include any whose name is also an attribute's, as `model` is in `self.model`.
    loaded = [
        step.argval for step in dis.get_instructions(function) if step.opname == "LOAD_GLOBAL"
    ]
    named = [value for name, value in variables.globals.items() if name in loaded]
    return [*named, *variables.nonlocals.values()]


def _named_by(function: Any) -> list[Any]:
    """The estimators and texts that a function names, and the user's functions that it calls."""
    named = _variables_of(function)
    held = [one for one in named if is_estimator(one) or inspect.ismethod(one)]
    if not _is_own_function(function):
        return held
    named += function.__code__.co_consts
    calls = " ".join(function.__code__.co_names).lower()
    if re.search("dump|save", calls) and not re.search("load|read|booster|fit|train", calls):
        # A method that only writes a model may name the file of an earlier one.
        named = list(filter(_is_own_function, named))
    texts = [one for one in named if isinstance(one, str | os.PathLike)]
    texts += configured(texts, named)
    return [*held, *texts, *filter(_is_own_function, named)]


def _is_fitted(value: Any) -> bool:
    """By scikit-learn's trailing underscore. Boosters keep what they learn under other names."""
    if not is_estimator(value):
        return type(value).__name__ == "Booster" and booster_library(value) is not None
    if booster_library(value) == "catboost":
        return bool(value.is_fitted())
    members = getattr(value, "__dict__", {})
    given = inspect.signature(type(value).__init__).parameters
    learned = [name for name in members if name.endswith("_") and name[0] != "_"]
    return any(
        members.get(name) is not None for name in (*learned, "_Booster") if name not in given
    )


def _holds_a_model(path: str) -> bool:
    if not path.endswith(_MODEL_FILES + _MAY_BE_MODELS) or not os.path.isfile(path):  # noqa: PTH113
        return False
    with Path(path).open("rb") as file:
        start = file.read(2**16)
    if path.endswith(_MAY_BE_MODELS):
        return _BOOSTER.match(start) is not None
    return not start.startswith(b"\x80") or any(library in start for library in _LIBRARIES)
