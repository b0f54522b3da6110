"""A command gets each cell as the user's file has it, and not as pandas would write its value.

R reads True as a word, and 1.0 is another code than 1. So a script that works on the file would
go wrong in silence. But numbers lose their local format, and a gap among them is empty.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.data.builder import DatasetBuilder
from resample_cli.options.names import Name
from resample_cli.records import RawColumn
from resample_cli.tables import columns
from resample_cli.tables.numbers import MISSING_NUMBER, is_number

# For a table that is no text. Both R and pandas read these.
_BOOLEANS: dict[Any, str] = {True: "TRUE", False: "FALSE"}
# Fractions with more values than this are measurements, and no codes.
MOST_CODES = 5_000


@dataclass
class Spellings:
    """Both are by the names that pandas gives the columns."""

    headers: dict[Any, str] = field(default_factory=dict)
    # The text of each value that would be written otherwise. That of a gap is under None.
    cells: dict[Any, dict[Any, str]] = field(default_factory=dict)


def spellings_of(
    builder: DatasetBuilder, features: Sequence[str], others: Sequence[str]
) -> tuple[Spellings, dict[str, RawColumn]]:
    """Also the texts of the features in which one value stands for several, as 1 for 01 and 1.

    The `others` are the target and the weights, whose whole numbers may be handed on as floats.
    """
    names = list(dict.fromkeys([*features, *others]))
    table, spellings, verbatim = builder.table, Spellings(), {}
    raws = {name: pd.concat(builder.raw_parts(name), ignore_index=True) for name in names}
    if table.layout is None:
        booleans = (raw for raw in raws.values() if pd.api.types.infer_dtype(raw) == "boolean")
        return Spellings({}, {raw.name: _BOOLEANS for raw in booleans}), {}
    for name, raw in raws.items():
        if table.layout.header is None:
            spellings.headers[raw.name] = name
        elif not table.layout.header.cells[table.positions[table.find(Name(name))]]:
            spellings.headers[raw.name] = ""
    for name in features:
        if (numbers := _without_separators(builder, name)) is not None:
            verbatim[name] = numbers
    may_be_codes = [name for name in names if not (name in verbatim or _is_measured(raws[name]))]
    for name, parts in zip(may_be_codes, builder.written_columns(may_be_codes), strict=True):
        raw = raws[name]
        if raw.dtype.kind in "iuf":
            parts = [
                texts.str.replace(",", ".").mask(values.isna(), "")
                for texts, values in zip(parts, builder.raw_parts(name), strict=True)
            ]
        values = raw.astype(object).where(raw.notna(), None)
        pairs = pd.DataFrame({"value": values, "text": pd.concat(parts, ignore_index=True)})
        pairs = pairs.drop_duplicates("text")
        if name in features and not pairs["value"].is_unique:
            verbatim[name] = RawColumn(parts)
        spellings.cells[raw.name] = {
            value: text
            for value, text in pairs.drop_duplicates("value").itertuples(index=False)
            if name in others or text != ("" if value is None else str(value))
        }
    return spellings, verbatim


def _without_separators(builder: DatasetBuilder, name: str) -> RawColumn | None:
    """Numbers such as 4.220 or "4,220", which a program would misread in a plain CSV."""
    sources, raws = builder.reader.sources(name), builder.raw_parts(name)
    if all(columns.pandas_is_right(*source) or source[0].layout is None for source in sources):
        return None
    if builder.content(name) != "numbers" or any(table.unit(own) for table, own in sources):
        return None
    texts = [text for table, own in sources for text in table.cells(own, as_written=True).texts]
    are_gaps = (text.lower() in MISSING_NUMBER for text in texts if not is_number(text))
    if not all(are_gaps) or not any(re.search(r"\d\D\d{3}(?!\d)|,", text) for text in texts):
        return None
    values = np.concatenate([columns.loose_numbers(*source) for source in sources])[builder.rows]
    cells = ["" if np.isnan(one) else np.format_float_positional(one, trim="-") for one in values]
    parts = np.split(np.array(cells, dtype=object), [len(raws[0])])
    return RawColumn(
        [
            pd.Series(part, raw.index, object, raw.name)
            for part, raw in zip(parts, raws, strict=False)
        ]
    )


def _is_measured(raw: pd.Series) -> bool:
    return raw.dtype.kind == "f" and bool((raw % 1 > 0).any()) and raw.nunique() > MOST_CODES
