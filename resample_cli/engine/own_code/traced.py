"""What a model is built from, and its modules as they are in memory.

A module's file may have changed since it was imported, and the module may have read other files.
"""

import inspect
import os
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePath
from types import FunctionType, ModuleType
from typing import Any

from resample_cli.engine.model import Model
from resample_cli.engine.own_code.modules import MACHINERY, Closure, file_of, import_closure
from resample_cli.engine.tuning.tuner import Tuner
from resample_cli.pickling import BOOKKEEPING, Traced, code_parts, trace


def traced_model(model: Model, tuner: Tuner | None) -> Traced:
    """Digest every class, function and value that the model is built from, or tuned by."""
    content = model.code()
    named = {module for part in model.components for module in part.modules}
    if model.searched and tuner is not None and tuner.metric.function:
        content.append(tuner.metric.function)
        named |= tuner.metric.modules
    found = trace(content)
    modules = {name for name in found.modules | named if name.partition(".")[0] not in MACHINERY}
    return found._replace(modules=frozenset(modules))


def imports_of(models: Iterable[Model], tuner: Tuner | None = None) -> Closure:
    """The modules that these models use, directly or not."""
    return import_closure(name for model in models for name in traced_model(model, tuner).modules)


# A list or a class can hold itself, so the description of one must end somewhere.
_DEPTH = 10


def as_loaded(module: str) -> Any:
    """Describe a module's code and values. Raises what pickling would, if one cannot be."""
    members = vars(sys.modules[module]) if module in sys.modules else {}
    return _described({n: item for n, item in members.items() if n[:2] != "__"}, module, _DEPTH)


def _described(value: Any, module: str, depth: int) -> Any:
    if isinstance(value, str | bytes | int | float | None):
        return value
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, PurePath):
        # A path made from __file__ differs between checkouts. What it leads to is watched.
        return _relative_to_module(value, module)
    if isinstance(value, set | frozenset):
        return sorted(repr(_described(item, module, depth - 1)) for item in value)
    inner = _members(value, module)
    if inner is None:
        return trace(value).digest
    return [_described(item, module, depth - 1) for item in inner] if depth > 0 else None


def _members(value: Any, module: str) -> Iterable[Any] | None:
    """What a container, or a function or class of this module, consists of."""
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, property | cached_property):
        return [value.fget if isinstance(value, property) else value.func]
    if isinstance(value, classmethod | staticmethod):
        return [value.__func__]
    if getattr(value, "__module__", None) != module:
        return None
    if isinstance(value, type):
        return [entry for entry in vars(value).items() if entry[0] not in BOOKKEEPING]
    if isinstance(value, FunctionType):
        enclosed = inspect.getclosurevars(value).nonlocals
        held = [item for name, item in enclosed.items() if name != "__class__"]
        return [repr(code_parts(value.__code__)), value.__defaults__, value.__kwdefaults__, held]
    if hasattr(value, "cache_info") and hasattr(value, "__wrapped__"):
        # What it remembers cannot be seen, so a filled memory must not pass for an empty one.
        return [value.__wrapped__, value.cache_info().currsize]
    return None


def _relative_to_module(path: PurePath, module: str) -> str:
    file = file_of(module)
    if file is None or not path.is_absolute() or path.anchor != file.anchor:
        return str(path)
    return os.path.relpath(path, file.parent)
