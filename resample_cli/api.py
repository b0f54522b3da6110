"""The Python functions: one for each row of the table of commands.

Their types are in __init__.pyi, which `make generated` writes from the same table.
"""

import os
import textwrap
from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Any

from resample_cli.commands.around.execute import execute, failure_written
from resample_cli.commands.around.keywords import keywords_of, parse_keywords, results_of, source_of
from resample_cli.commands.around.presentation import Report
from resample_cli.commands.table import COMMANDS, Command
from resample_cli.errors import InputError
from resample_cli.options.arguments import Inputs, Trained
from resample_cli.options.flags import option_help
from resample_cli.records import Progress

_FITTING_DOC = (
    "`data` is a path or a data frame. `spec` is the path of a YAML spec, the same as a dict, an "
    "estimator's name, or an unfitted estimator or pipeline. Such an object is used as it is, gets "
    'the columns as they are, and is named "model". `holdout`, `compare` and `explain` also '
    "take a trained model: its file, or `Trained(model)`."
)
_ERRORS_DOC = (
    "Raises InputError if the data, the spec or an option cannot be used, and ModelError if no "
    "model can be fitted. A rule that fails raises nothing: see `Report.gates` and "
    "`Report.exit_code`."
)


def _run(command: Command, arguments: Mapping[str, Any]) -> Report | str:
    options = parse_keywords(command, arguments.get("options", {}))
    if command.takes_more_data:
        data, *others = results_of(arguments["data"], arguments.get("more", ()))
    else:
        data = source_of(arguments["data"]) if command.data else ""
        others = _specs(command, arguments)
    inputs = Inputs(command.name, data, others, command.options)
    if not command.gives_text:
        # Nothing is printed, and the Report keeps what any format would need.
        options = options.with_defaults({"format": None})
    return execute(command, inputs, options, Progress())


def _specs(command: Command, arguments: Mapping[str, Any]) -> list[Any]:
    """The specs of a call as a list, whether they came as one, as several or in a list."""
    spec = arguments.get("spec")
    if command.specs is None or (spec is None and command.specs.count == "optional"):
        return []
    specs = [spec]
    if command.specs.count == "many":
        is_named = isinstance(spec, tuple) and len(spec) == 2 and _is_label(spec[0])
        specs = list(spec) if isinstance(spec, list | tuple) and not is_named else [spec]
        specs += arguments.get("more", ())
        if not specs:
            raise InputError("There is no spec to compare.", "Give two or more models.")
    return [os.fspath(one) if isinstance(one, os.PathLike) else one for one in specs]


def _is_label(first: object) -> bool:
    """("old.yaml", "new.yaml") is two specs, and ("old", "main.yaml") is one."""
    return isinstance(first, str) and not os.path.isfile(first) and "=" not in first  # noqa: PTH113


def _positional(command: Command) -> list[Parameter]:
    parameters = []
    if command.data is not None:
        parameters.append(Parameter("data", Parameter.POSITIONAL_OR_KEYWORD))
    if command.takes_more_data:
        parameters.append(Parameter("more", Parameter.VAR_POSITIONAL))
    if command.specs is not None:
        default = None if command.specs.count == "optional" else Parameter.empty
        parameters.append(Parameter("spec", Parameter.POSITIONAL_OR_KEYWORD, default=default))
        if command.specs.count == "many":
            parameters.append(Parameter("more", Parameter.VAR_POSITIONAL))
    return parameters


def _docstring(command: Command) -> str:
    """The command's question, and its options in the words of --help."""
    paragraphs = [command.question, command.in_python]
    if command.specs is not None:
        paragraphs += [_FITTING_DOC, _ERRORS_DOC]
    lines = [
        textwrap.fill(
            f"{option}: {option_help(option).replace('Repeatable.', 'Takes a list.')}",
            96,
            initial_indent="    ",
            subsequent_indent="        ",
        )
        for option in keywords_of(command)
    ]
    filled = [textwrap.fill(paragraph, 96) for paragraph in paragraphs if paragraph]
    return "\n\n".join([*filled, "\n".join(["Keyword arguments:", *lines])])


def _function(command: Command) -> Callable[..., Report | str]:
    # Any keyword is let through, so that a misspelt one gets our own message.
    lenient = Signature([*_positional(command), Parameter("options", Parameter.VAR_KEYWORD)])

    def function(*arguments: Any, **keywords: Any) -> Report | str:
        bound = lenient.bind(*arguments, **keywords).arguments
        with failure_written(command, bound.get("options", {}), Progress().note):
            return _run(command, bound)

    function.__name__ = function.__qualname__ = command.name
    function.__module__, function.__doc__ = "resample_cli", _docstring(command)
    function.__signature__ = lenient  # type: ignore[attr-defined]
    return function


PUBLIC = {"Report": Report, "Trained": Trained} | {
    name: _function(command) for name, command in COMMANDS.items()
}
