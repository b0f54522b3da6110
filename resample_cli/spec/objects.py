"""Specs that come from Python: dicts, and scikit-learn objects."""

import math
import os
import pprint
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn import config_context

from resample_cli import limits
from resample_cli.errors import USER_FAILURES, InputError
from resample_cli.estimators.introspection import is_estimator
from resample_cli.options.arguments import Trained
from resample_cli.pickling import trace
from resample_cli.records.model import cloned
from resample_cli.spec.document import Document, Location
from resample_cli.text.phrases import cause, quoted

SOURCE = "the spec"


def checked_estimator(value: Any, where: str) -> Any:
    """A class as it is; an object as an unfitted copy, which the caller can no longer change."""
    if isinstance(value, type) and hasattr(value, "fit"):
        return value
    if not is_estimator(value):
        raise InputError(
            f"{quoted(value)} is not an estimator.",
            "Give a name, or an object with scikit-learn's interface.",
            where,
        )
    try:
        return cloned(value)
    except USER_FAILURES as error:
        raise InputError(
            f"{class_name(value)} cannot be cloned: {cause(error)}",
            "Each split fits a copy, so its constructor must store its parameters unchanged.",
            where,
        ) from error


def class_name(estimator: Any) -> str:
    """A pipeline goes by its last step."""
    if isinstance(estimator, type):
        return estimator.__name__
    if isinstance(estimator, Trained):
        return class_name(estimator.model)
    steps = getattr(estimator, "steps", None)
    return class_name(steps[-1][1]) if steps else type(estimator).__name__


def name_of(value: Any) -> str:
    """A value as a report shows it: on one line, and without an address in memory."""
    if isinstance(value, str):
        return value
    return getattr(value, "__name__", None) or " ".join(repr(value).split())


def key_of(value: Any, where: str) -> str:
    """Equal keys mean equal fits. An object's repr may leave things out, so it is pickled."""
    if isinstance(value, str | int | float | None):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"{type(value).__name__}({', '.join(key_of(item, where) for item in value)})"
    if isinstance(value, dict):
        return "dict" + key_of(list(value.items()), where)
    if isinstance(value, type) and value.__module__ != "__main__" and "<" not in value.__qualname__:
        return f"{value.__module__}.{value.__qualname__}"
    try:
        return trace(value).digest
    except USER_FAILURES as error:
        raise InputError(
            f"{quoted(name_of(value))} cannot be pickled: {cause(error)}",
            "Workers get a copy of it, so it must hold no open file, lock or connection.",
            where,
        ) from error


def document_of(spec: Any) -> Document:
    if isinstance(spec, Mapping):
        content = _as_written(spec, (), typed=False)
    elif hasattr(spec, "fit") or isinstance(spec, Trained):
        content = {"models": {"model": spec}}
    else:
        raise InputError(
            f"A spec cannot be of type {type(spec).__name__}.",
            "Give a path, a dict, an estimator's name, or an unfitted estimator or pipeline. "
            "Several go to compare().",
        )
    with config_context(print_changed_only=True):
        return Document(SOURCE, content, text=pprint.pformat(spec, width=88, sort_dicts=False))


def _as_written(value: Any, location: Location, typed: bool) -> Any:
    """As a YAML file would give it: lists and dicts, and text everywhere but in parameters."""
    if len(location) > limits.SPEC_DEPTH:
        raise InputError(
            f"The spec nests more than {limits.SPEC_DEPTH} deep.",
            "Look for a dict or a list that holds itself.",
        )
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, os.PathLike) and not typed:
        value = os.fspath(value)
    if isinstance(value, Mapping):
        return {
            (key if typed else str(key)): _as_written(
                item,
                (*location, key),
                typed or (key in ("params", "search") and location != ("models",)),
            )
            for key, item in value.items()
        }
    # Among parameters, a tuple or an array is one value, unless it lists a search's choices.
    is_a_list = not typed or location[-2:-1] == ("search",)
    if isinstance(value, list) or (is_a_list and _is_collection(value)):
        return [_as_written(item, (*location, i), typed) for i, item in enumerate(value)]
    return str(value) if not typed and isinstance(value, int | float) else value


def _is_collection(value: Any) -> bool:
    return isinstance(value, tuple | range) or hasattr(value, "tolist")


def reportable(written: Any) -> Any:
    """A parameter's value as strict JSON can hold it."""
    if isinstance(written, float) and not math.isfinite(written):
        return str(written)
    if isinstance(written, list | tuple):
        return [reportable(item) for item in written]
    if isinstance(written, dict):
        return {str(key): reportable(item) for key, item in written.items()}
    return written if isinstance(written, str | int | float | None) else name_of(written)
