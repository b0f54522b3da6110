"""Gives a command the flags that the settings declare for it."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from resample_cli.report import WARNING_CODES
from resample_cli.settings import FLAGS, Settings, choices_in, flag_names, option_help


def _completing(words: Sequence[str]) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        return [word for word in words if word.startswith(incomplete)]

    return complete


def _parameter(option: str) -> inspect.Parameter:
    """Every value arrives as text or not at all: the settings validate it and know the default."""
    flag, field = FLAGS[option], Settings.model_fields[option]
    kind: Any = bool if field.annotation is bool else list[str] if field.default == [] else str
    words = WARNING_CODES if option == "ignore" else choices_in(field.annotation)
    details = typer.Option(
        *flag_names(option),
        help=option_help(option),
        # A switch takes no value, so it must not show one.
        metavar=flag.metavar or " ",
        rich_help_panel=flag.panel,
        show_default=False,
        autocompletion=_completing(words) if words else None,
    )
    return inspect.Parameter(
        option,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, details],
    )


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace `**options` in the signature that typer reads."""
    own = list(inspect.signature(command).parameters.values())[:-1]
    added = [
        _parameter(option) for option, flag in FLAGS.items() if command.__name__ in flag.commands
    ]
    command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return command
