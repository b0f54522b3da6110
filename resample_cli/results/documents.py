"""A table of rankings lists each document once for its query."""

import re

import pandas as pd

from resample_cli.records import Categories, Ints
from resample_cli.tables.cells import Table

_DOCUMENT = re.compile(r"(?i)(doc(ument)?|item|product|passage).?(id|no)?|url")


def repeated_document(table: Table, rows: Ints, queries: Categories | None) -> str | None:
    """A column such as `doc_id`, in which one of these rows' queries has a value twice."""
    if queries is None:
        return None
    for name in filter(_DOCUMENT.fullmatch, table.names):
        pairs = pd.DataFrame({"query": queries.codes, "document": table.cells(name).codes[rows]})
        if name != queries.name and pairs[pairs.document >= 0].duplicated().any():
            return name
    return None
