"""Cells that a command must get as the user's file has them, since pandas' spelling is another.

R reads True as a word, and an empty cell of a text column as "" and not as NA. So a script that
works on the file would go wrong in silence.
"""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from resample_cli.data.builder import DatasetBuilder
from resample_cli.options.names import Name

# By column: the text for a value. That for a gap is under None.
Spellings = dict[str, dict[Any, str]]

# For a table that is no text. Both R and pandas read these.
_BOOLEANS: dict[Any, str] = {True: "TRUE", False: "FALSE"}


def spellings_of(builder: DatasetBuilder, names: Iterable[str]) -> Spellings:
    """Under the names that pandas gives these columns."""
    spellings: Spellings = {}
    for name in names:
        raw = pd.concat(builder.raw_parts(name), ignore_index=True)
        if own := _spelling(builder, name, raw):
            spellings[str(raw.name)] = own
    return spellings


def _spelling(builder: DatasetBuilder, name: str, raw: pd.Series) -> dict[Any, str]:
    kind, table = pd.api.types.infer_dtype(raw), builder.table
    if table.layout is None:
        return _BOOLEANS if kind == "boolean" else {}
    head = table.head_cells(table.find(Name(name)))
    are_padded = kind != "string" and any(re.fullmatch(r"0\d+", cell) for cell in head)
    if not (kind == "boolean" or are_padded or (kind == "string" and raw.hasnans)):
        return {}
    written = pd.concat(builder.written_parts(name), ignore_index=True)
    spelling: dict[Any, str] = {}
    if kind != "string":
        is_first = raw.notna() & ~raw.duplicated()
        spelling = dict(zip(raw[is_first].tolist(), written[is_first], strict=True))
    if (written[raw.isna()] == "NA").mean() > 0.5:
        spelling[None] = "NA"
    return spelling
