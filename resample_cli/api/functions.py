"""The Python API: one function per command."""

import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar, Unpack

import numpy as np
import pandas as pd

from resample_cli.api import commands, keywords
from resample_cli.api.keywords import FilePath, settings_of, source_of
from resample_cli.api.presentation import Report
from resample_cli.errors import InputError
from resample_cli.records import Progress
from resample_cli.settings import FLAGS, option_help


class Estimator(Protocol):
    def fit(self, *arguments: Any, **options: Any) -> Any: ...


Data: TypeAlias = FilePath | pd.DataFrame
Spec = FilePath | Mapping[str, Any] | Estimator | type
# With a name, as NAME=FILE on the command line.
Entry = Spec | tuple[str, Spec]
Function = TypeVar("Function", bound=Callable[..., Any])

_FITTING_DOC = """
`data` is a path or a data frame. `spec` is the path of a YAML spec, the same as a dict, an
estimator's name, or an unfitted estimator or pipeline. Such an object is used as it is, gets the
columns as they are, and is named "model".
"""
_ERRORS_DOC = """
Raises InputError if the data, the spec or an option cannot be used, and ModelError if no model can
be fitted. A rule that fails raises nothing: see `Report.gates` and `Report.exit_code`.
"""


def _documented(function: Function) -> Function:
    """Adds the options, in the words of --help."""
    name = function.__name__
    summary, _, details = (function.__doc__ or "").partition("\n")
    parts = [summary, textwrap.dedent(details)]
    if name in FLAGS["jobs"].commands:
        parts += [_FITTING_DOC, _ERRORS_DOC]
    lines = (
        textwrap.fill(
            f"{option}: {option_help(option).replace('Repeatable.', 'Takes a list.')}",
            96,
            initial_indent="    ",
            subsequent_indent="        ",
        )
        for option in keywords.options_of(name)
    )
    parts.append("\n".join(["Keyword arguments:", *lines]))
    function.__doc__ = "\n\n".join(part.strip("\n") for part in parts if part.strip())
    return function


def _run(
    command: str, data: Data | None, specs: Sequence[Any], options: Mapping[str, Any]
) -> Report:
    # The caller may ask for the page later, when the predictions are gone.
    settings = settings_of(command, options).with_defaults({"format": "html"})
    source = "" if command == "size" else source_of(data)
    entries = [os.fspath(spec) if isinstance(spec, os.PathLike) else spec for spec in specs]
    # Each fit seeds numpy's global generator, which is the caller's too.
    state = np.random.get_state()
    try:
        return commands.run(command, source, entries, settings, Progress()).report
    finally:
        np.random.set_state(state)


@_documented
def holdout(data: Data, spec: Spec, **options: Unpack[keywords.HoldoutOptions]) -> Report:
    """How good is this model on rows it has never seen?"""
    return _run("holdout", data, [spec], options)


@_documented
def cv(data: Data, spec: Spec, **options: Unpack[keywords.FoldOptions]) -> Report:
    """How good is this method, and which setting of it?"""
    return _run("cv", data, [spec], options)


@_documented
def nested(data: Data, spec: Spec, **options: Unpack[keywords.FoldOptions]) -> Report:
    """How good is the method, tuning included?"""
    return _run("nested", data, [spec], options)


@_documented
def bootstrap(
    data: Data, spec: Spec | None = None, **options: Unpack[keywords.BootstrapOptions]
) -> Report:
    """Out-of-bag risk, and the uncertainty of any statistic."""
    return _run("bootstrap", data, [] if spec is None else [spec], options)


@_documented
def compare(
    data: Data,
    spec: Entry | Sequence[Entry],
    *more: Entry,
    **options: Unpack[keywords.CompareOptions],
) -> Report:
    """Is one model really better than another?

    Give several specs one after another, or in a list. One may be a file of saved predictions.
    A pair such as ("old", spec) gives it a name; several bare estimators go by their classes.
    """
    is_named = isinstance(spec, tuple) and len(spec) == 2 and _is_label(spec[0])
    listed = list(spec) if isinstance(spec, list | tuple) and not is_named else [spec]
    if not listed and not more:
        raise InputError("There is no spec to compare.", "Give two or more models.")
    return _run("compare", data, [*listed, *more], options)


def _is_label(first: object) -> bool:
    """("old.yaml", "new.yaml") is two specs, and ("old", "main.yaml") is one."""
    return isinstance(first, str) and not os.path.isfile(first) and "=" not in first  # noqa: PTH113


@_documented
def curve(data: Data, spec: Spec, **options: Unpack[keywords.CurveOptions]) -> Report:
    """Would more data help?"""
    return _run("curve", data, [spec], options)


@_documented
def score(data: Data, **options: Unpack[keywords.ScoreOptions]) -> Report:
    """Intervals and tests for predictions made elsewhere.

    `data` is a path or a data frame, with the truth and each model's predictions as columns.
    """
    return _run("score", data, [], options)


@_documented
def rank(data: Data, **options: Unpack[keywords.RankOptions]) -> Report:
    """Tests for a table of scores, by fold or by data set.

    `data` is a path or a data frame, with one column per model.
    """
    return _run("rank", data, [], options)


@_documented
def size(**options: Unpack[keywords.SizeOptions]) -> Report:
    """How many test rows does a given precision need? The answer is the Report's `rows`."""
    return _run("size", None, [], options)


@_documented
def init(data: Data, **options: Unpack[keywords.InitOptions]) -> str:
    """A starter spec for a path or a data frame, as YAML."""
    from resample_cli.api.starter import starter_spec

    return starter_spec(source_of(data), settings_of("init", options))
