"""A model's own code that opens the tested table can read the targets of the test rows."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# A larger file is data.
LARGEST_SCRIPT = 200_000
_COMMENT = re.compile(r"(#|\s//).*")
_QUOTED = re.compile(r"""["']([^"'\s\0]+)["']""")


def quoted_in(script: str) -> list[str]:
    """The words that a script has between quotes, outside its comments."""
    path = Path(script)
    if not os.path.isfile(script) or path.stat().st_size > LARGEST_SCRIPT:  # noqa: PTH113
        return []
    return _QUOTED.findall(_COMMENT.sub("", path.read_text("utf-8", "replace")))


def reader_doubts(model: str, words: Iterable[str], table: str, remedy: str) -> list[Finding]:
    """A doubt if one of the words in the model's code is the path of the table."""
    name, real = Path(table).name, os.path.realpath(table)
    if not any(word.endswith(name) and os.path.realpath(word) == real for word in words):
        return []
    message = (
        f"The code of {quoted(model)} names {quoted(table)}, which holds the targets of the test "
        "rows."
    )
    return [Finding(Code.LEAKAGE, message, remedy=remedy, column=table, models=[model])]
