"""What a command is given beside its options: the data and the specs."""

from collections.abc import Collection, Sequence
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
class Trained:
    """A fitted model, to be scored as it is on every row of the data, and never fitted again."""

    model: Any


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
