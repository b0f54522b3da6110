"""The arguments of a Python function become the Inputs and Options of a run."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.commands.table import Command
from resample_cli.errors import InputError
from resample_cli.options.arguments import Frame, OwnMetric, Source, Splitter
from resample_cli.options.flags import is_repeatable
from resample_cli.options.parsing import Options, parse_options
from resample_cli.text.phrases import quoted, suggestion

# These are about the standard streams, which the functions leave alone.
_OF_THE_TERMINAL = ("format", "quiet", "debug")
# A repeatable flag goes by its plural, and by its own name where a spec has that as a key.
PLURALS = {"drops": "drop", "requires": "require", "ignores": "ignore"}


def source_of(data: object, name: str = "data frame") -> Source:
    if isinstance(data, pd.DataFrame):
        return Frame(name, data)
    if isinstance(data, str | os.PathLike):
        return os.fspath(data)
    raise InputError(
        f"The data must be a path or a pandas DataFrame, not of type {type(data).__name__}.",
        "Put the features and the target in one frame, as in pd.DataFrame(X).assign(y=y).",
    )


def results_of(first: object, more: Sequence[object]) -> list[Any]:
    """Tables of results, given one by one, in a list or by name. A pair names one."""
    if isinstance(first, Mapping) and all(
        isinstance(one, pd.DataFrame | str | os.PathLike) for one in first.values()
    ):
        first = list(first.items())
    given = [*(first if isinstance(first, list) and first else [first]), *more]
    found: list[Any] = []
    for number, one in enumerate(given, 1):
        if isinstance(one, tuple) and len(one) == 2:
            found.append((str(one[0]), source_of(one[1], str(one[0]))))
        else:
            found.append(source_of(one, f"data frame {number}" if len(given) > 1 else "data frame"))
    return found


def keywords_of(command: Command) -> list[str]:
    """The options that a command's function takes."""
    return [option for option in command.options if option not in _OF_THE_TERMINAL]


def parse_keywords(command: Command, keywords: Mapping[str, Any]) -> Options:
    """Check a call's keyword arguments, and give the Options that the same flags would."""
    known, values = keywords_of(command), {}
    for keyword, value in keywords.items():
        option = PLURALS.get(keyword, keyword)
        if option in _OF_THE_TERMINAL:
            raise InputError(
                f"{quoted(keyword)} is for the command line, since {command.name}() prints "
                "nothing.",
                "Leave it out. The Report has a method for each format, such as to_json().",
            )
        if option not in known:
            raise InputError(
                f"{command.name}() has no option {quoted(keyword)}.", suggestion(keyword, known)
            )
        if option in values:
            raise InputError(f"{quoted(option)} is given under two names.", "Keep one.")
        plain = None if value is None else _plain(option, value)
        if plain == [] and option in ("features", "models"):
            raise InputError(
                f"The list of {option} is empty.", "Name some, or leave it out for all."
            )
        # As on the command line, a switch that is off and an empty list are not given at all.
        if not (plain is None or plain is False or (isinstance(plain, list) and not plain)):
            values[option] = plain
    return parse_options(values, f"{command.name}()")


def _plain(option: str, value: Any) -> Any:
    if option == "test_data":
        return source_of(value, "test data frame")
    if option == "splits":
        if isinstance(value, str | os.PathLike | pd.DataFrame):
            return source_of(value, "the data frame of splits")
        return Splitter(list(value) if isinstance(value, Iterator) else value)
    if option == "train_data":
        return source_of(value, "training data frame")
    if option == "truth":
        return source_of(value, "truth data frame")
    if option == "metrics":
        is_one = isinstance(value, str | Mapping) or callable(value) or _is_directed(value)
        return [_metric(one) for one in ([value] if is_one else value)]
    if option == "positive":
        return str(value)
    if isinstance(value, Mapping):
        raise InputError(
            f"{quoted(option)} takes no dict, whose values would be lost.",
            "Write each entry as its flag takes it, such as 'leakage:cost', in a list.",
        )
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_scalar(item) for item in value]
    return [_scalar(value)] if is_repeatable(option) else _scalar(value)


def _is_directed(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and callable(value[0])


def _metric(value: Any) -> Any:
    """A name, a callable with its direction, or the keys that a spec takes for a metric."""
    if _is_directed(value):
        return OwnMetric({"function": value[0], "direction": value[1]})
    if callable(value):
        return OwnMetric({"function": value})
    return OwnMetric(value) if isinstance(value, Mapping) else _scalar(value)


def _scalar(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if callable(value):
        name = f"{getattr(value, '__module__', 'module')}:{getattr(value, '__name__', 'function')}"
        raise InputError(
            "A function is given by its name, so that the Report can say what was run.",
            f"Write {quoted(name)}.",
        )
    return value.item() if isinstance(value, np.generic) else value
