"""A table for look-up. Its cells are Markdown, with `code` and links into the manual."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Reference(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


class Topic(NamedTuple):
    # What comes before the tables in a terminal. The manual has its own words round them.
    opening: str
    references: Sequence[Reference]
    # The page of the manual that says more.
    page: str


def without_markup(text: str) -> str:
    return re.sub(r"\[([^\]]+)\]\([\w.-]*#?[\w-]*\)", r"\1", text).replace("`", "")
