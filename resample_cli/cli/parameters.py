"""A command's arguments and options, as the parameters that typer reads."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

import typer

from resample_cli.commands.table import Argument, Command
from resample_cli.errors import InputError
from resample_cli.options.flags import (
    FLAGS,
    GROUP_OF,
    choices_in,
    field_of,
    flag_name,
    is_repeatable,
    option_help,
)
from resample_cli.report import CODES
from resample_cli.text.phrases import listing, quoted

_MORE = Argument("[FILE]...", "Further files, one model each. NAME=FILE renames.", "many")
_FLAG_NAMES = {name for option in FLAGS for name in GROUP_OF[option].flag_names(option)}


def parameter(name: str, kind: Any, details: Any, default: Any) -> inspect.Parameter:
    """What typer would read from `name: Annotated[kind, details] = default` in a signature."""
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=Annotated[kind, details])


def _completing(words: Sequence[str]) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        return [word for word in words if word.startswith(incomplete)]

    return complete


def _option(option: str) -> inspect.Parameter:
    """Every value arrives as text or not at all: its group checks it and knows the default."""
    flag, field = FLAGS[option], field_of(option)
    # Every option may be repeated here, so that `given_values` can see when one was.
    kind: Any = bool if field.annotation is bool else list[str]
    words = list(CODES) if option == "ignore" else choices_in(field.annotation)
    details = typer.Option(
        *GROUP_OF[option].flag_names(option),
        help=option_help(option),
        metavar=flag.metavar or None,
        rich_help_panel=flag.panel,
        show_default=False,
        autocompletion=_completing(words) if words else None,
    )
    return parameter(option, kind | None, details, None)


def _argument(name: str, argument: Argument) -> inspect.Parameter:
    kinds: dict[str, Any] = {"one": str, "optional": str | None, "many": list[str]}
    details = typer.Argument(metavar=argument.metavar, help=argument.help, show_default=False)
    default = None if argument.count == "optional" else inspect.Parameter.empty
    return parameter(name, kinds[argument.count], details, default)


def parameters_of(command: Command) -> list[inspect.Parameter]:
    arguments = {"data": command.data, "specs": command.specs}
    more = [_argument("specs", _MORE).replace(default=None)] if command.takes_more_data else []
    return [
        *(_argument(name, argument) for name, argument in arguments.items() if argument),
        *more,
        *map(_option, command.options),
    ]


def given_values(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given. One that takes a single value may not have two."""
    given = {}
    for option, value in flags.items():
        if not value:
            continue
        words = () if value is True else (word.partition("=")[0] for word in value)
        if swallowed := _FLAG_NAMES.intersection(words):
            raise InputError(
                f"{flag_name(option)} has no value: it is followed by {min(swallowed)}.",
                "Give it one. In a script, a variable may be empty.",
            )
        if value is True or is_repeatable(option) or FLAGS[option].several:
            given[option] = value
        elif len(set(value)) > 1:
            values = listing(map(quoted, value))
            raise InputError(
                f"{flag_name(option)} takes one value, but was given {values}.", "Keep one."
            )
        else:
            given[option] = value[0]
    return given
