"""What a command is given beside its options: the data and the specs."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Frame:
    """A data frame in the place of a file."""

    name: str
    content: Any

    def __str__(self) -> str:
        return self.name


Source = str | Frame


@dataclass(frozen=True, eq=False)
class Splitter:
    """From Python: an object with scikit-learn's method `split`, or pairs of positions."""

    content: Any

    def __str__(self) -> str:
        return type(self.content).__name__


@dataclass(frozen=True, eq=False)
class Trained:
    """A fitted model, to be scored as it is on every row of the data, and never fitted again."""

    model: Any


@dataclass(frozen=True, eq=False)
class OwnMetric:
    """From Python: the keys of a metric as a spec has them, with a callable as the function."""

    keys: Mapping[str, Any]


@dataclass(frozen=True)
class Inputs:
    # The name that the command was called by, for messages and for the report.
    command: str
    # Empty for a command that reads no table.
    data: Source = ""
    # Paths, names or, from Python, dicts and estimators. A pair gives a spec a name.
    specs: Sequence[Any] = ()
    # The options that the command takes, so that no message advises another.
    offered: Collection[str] = ()


def split_label(argument: Any) -> tuple[str | None, Any]:
    """`NAME=FILE`, or such a pair, in its parts. A file may have = in its own name."""
    label = None
    if isinstance(argument, tuple) and len(argument) == 2 and isinstance(argument[0], str):
        label, argument = argument
    elif isinstance(argument, str) and not os.path.exists(argument):  # noqa: PTH110
        name, _, source = argument.partition("=")
        # In a command, such as `fit depth=3 {test} {out}`, a name comes before the first word.
        if name and source and not ("{test}" in argument and " " in name):
            return name, source
    return label, os.fspath(argument) if isinstance(argument, os.PathLike) else argument


def paths_in(arguments: Iterable[Any]) -> list[str]:
    """Those of the arguments that may name a file, without their labels."""
    return [
        source for _, source in map(split_label, arguments) if isinstance(source, str) and source
    ]
