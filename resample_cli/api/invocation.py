"""A run, written as the command or the call that would repeat it."""

import shlex
from collections.abc import Iterable, Sequence
from typing import Any

from resample_cli.settings import FLAGS, OUTPUT, RUN, Frame, Settings, Source, flag_name

_SHAPE_THE_REPORT = ("train_score", "per_split", "dry_run")


def flag_words(settings: Settings, options: Iterable[str]) -> list[str]:
    """The flags that were given, among these options."""
    words = []
    for option in settings.given(*options):
        value, flag = getattr(settings, option), flag_name(option)
        if isinstance(value, tuple):
            value = ",".join(map(str, value))
        for item in value if isinstance(value, list) else [value]:
            text = "tab" if item == "\t" else str(item)
            if item is True:
                words.append(flag)
            else:
                words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return words


def invocation(command: str, data: Source, specs: Sequence[Any], settings: Settings) -> str:
    """Without the options that only say where the work is done, or where its result goes."""
    options = [
        option
        for option, flag in FLAGS.items()
        if flag.panel not in (OUTPUT, RUN) or option in _SHAPE_THE_REPORT
    ]
    inputs = [data, *specs] if command != "size" else []
    if all(isinstance(part, str) for part in (*inputs, settings.test_data or "")):
        return shlex.join(["resample", command, *map(str, inputs), *flag_words(settings, options)])
    arguments = [_argument(part) for part in inputs]
    arguments += [
        f"{option}={_argument(getattr(settings, option))}" for option in settings.given(*options)
    ]
    return f"resample_cli.{command}({', '.join(arguments)})"


def _argument(value: Any) -> str:
    if isinstance(value, Frame):
        return value.name.replace(" ", "_")
    if isinstance(value, tuple):
        return f"({', '.join(map(_argument, value))})"
    return repr(value) if isinstance(value, str | int | float | list) else "spec"
