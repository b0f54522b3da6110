"""Files in which the user's code looks up a category, and finds the mean of the tested targets."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from resample_cli.checks import r_files
from resample_cli.data.encodings import (
    is_an_encoding,
    is_never_wrong_at_its_ends,
)
from resample_cli.data.lookups import looked_up
from resample_cli.errors import USER_FAILURES
from resample_cli.records import Dataset, Finding
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# A larger file is not read.
LARGEST_FILE = 5_000_000
# Of an SQLite database, so many tables are read, and so many rows of each.
MOST_TABLES, MOST_ROWS = 20, 50_000
DATABASES = (".db", ".sqlite", ".sqlite3")
PICKLES = (".pkl", ".pickle", ".joblib")
_READERS: dict[str, Callable[[str], Any]] = {
    ".csv": partial(pd.read_csv, low_memory=False),
    ".tsv": partial(pd.read_table, low_memory=False),
    ".json": lambda file: json.loads(Path(file).read_bytes()),
    ".parquet": pd.read_parquet,
    ".feather": pd.read_feather,
    ".rds": r_files.table_in,
    **dict.fromkeys(PICKLES, joblib.load),
}


def lookup_doubts(model: str, files: Iterable[str], dataset: Dataset) -> Iterator[Finding]:
    """`files` are texts from the model's code, of which some may be paths.

    A pickle among them is loaded, which runs code. So pass one only if the model runs here.
    """
    tested = dataset.rows_of_test_file
    target = dataset.target
    for file in dict.fromkeys(files):
        for name, values in (one for table in _tables(file) for one in looked_up(table, dataset)):
            if is_an_encoding(values, target, tested) or is_never_wrong_at_its_ends(values, target):
                yield Finding(
                    Code.LEAKAGE,
                    f"The code of {quoted(model)} names {quoted(file, 200)}, which has a mean of "
                    f"the target for each {quoted(name)} that includes the test rows' own.",
                    remedy="Let it learn those means from its training rows.",
                    column=file,
                    models=[model],
                )
                break


def _tables(file: str) -> list[pd.DataFrame]:
    if not file.endswith(DATABASES):
        return [_read(file)]
    try:
        with closing(sqlite3.connect(f"{Path(file).absolute().as_uri()}?mode=ro", uri=True)) as db:
            names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            escaped = (name.replace('"', '""') for (name,) in names[:MOST_TABLES])
            return [pd.read_sql(f'SELECT * FROM "{one}" LIMIT {MOST_ROWS}', db) for one in escaped]
    except USER_FAILURES:
        return []


def _read(file: str) -> pd.DataFrame:
    """Empty for anything but a small table."""
    try:
        read = _READERS.get(Path(file).suffix)
        if read is None or Path(file).stat().st_size > LARGEST_FILE:
            return pd.DataFrame()
        content = read(file)
        if isinstance(content, dict) and np.isscalar(next(iter(content.values()))):
            content = {"value": content}
        table = pd.DataFrame(content)
        return table if isinstance(table.index, pd.RangeIndex) else table.reset_index()
    except USER_FAILURES:
        return pd.DataFrame()
