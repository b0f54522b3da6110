"""Which columns of a wide table the slower checks examine."""

from collections.abc import Mapping
from typing import TypeVar

Values = TypeVar("Values")


def at_both_ends(columns: Mapping[str, Values], most: int) -> dict[str, Values]:
    """The first and the last columns, since those that were derived are added at the end."""
    names = list(columns)
    if len(names) > most:
        names = names[: most // 2] + names[most // 2 - most :]
    return {name: columns[name] for name in names}
