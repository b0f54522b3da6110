"""Own code that opens the tested table, or a copy, can read the targets of the test rows."""

import ast
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from filecmp import cmp
from pathlib import Path
from typing import Any

import pandas as pd

from resample_cli.checks.lookups import lookup_doubts
from resample_cli.engine.own_code.held import own_functions
from resample_cli.engine.own_code.modules import syntax_tree
from resample_cli.engine.own_code.settings import configured
from resample_cli.errors import InputError
from resample_cli.records import Dataset, Finding
from resample_cli.report import Code
from resample_cli.tables.cells import Table
from resample_cli.tables.reading import read_table
from resample_cli.text.phrases import quoted

# A function that uses one of these reads a table for the names and types of its columns.
_OF_COLUMNS = ("nrows", "dtypes", "select_dtypes")
# A value that comes from one of these calls has learned from a table's rows.
_LEARNS = re.compile(r"\.(corr|corrwith|groupby|fit|fit_transform)\(|mutual_info|f_classif")
# Another table is compared up to this size. It must have so many of the rows, and this share.
_TABLES, LARGEST_FILE = (".csv", ".tsv", ".parquet", ".csv.gz"), 100_000_000
FEWEST_ROWS, LEAST_SHARE = 10, 0.02
_QUOTED = re.compile(r"""["']([^"'\s]+)["']""")


def reader_doubts(model: str, parts: Any, table: Table, dataset: Dataset) -> Iterator[Finding]:
    """A doubt if the code of the model's parts names the table, or a file of its target's means."""
    texts = (one for one in dict.fromkeys(_texts_in(parts)) if _is_path_of(one, table))
    if (text := next(texts, None)) is None:
        yield from lookup_doubts(model, _texts_in(parts, with_all_sources=True), dataset)
    else:
        yield Finding(
            Code.LEAKAGE,
            f"The code of {quoted(model)} names {quoted(text, 200)}, which holds the targets of "
            "the test rows.",
            remedy="Let it learn only from its training rows.",
            column=table.source,
            models=[model],
        )


def _is_path_of(text: str, table: Table) -> bool:
    """A pattern such as data/*.csv counts too."""
    if re.fullmatch(r"[\w./-]+/[\w.-]*\*[\w.-]*", text):
        return Path(table.source).resolve().match(os.path.realpath(text))
    return holds_tested_rows(text, table)


def holds_tested_rows(path: str, table: Table) -> bool:
    return is_table_or_copy(path, table.source) or _shares_rows(path, table)


def _shares_rows(path: str, table: Table) -> bool:
    """Whether a file has some of these rows with all their columns, as an earlier export may."""
    if not path.lower().endswith(_TABLES) or not os.path.isfile(path):  # noqa: PTH113
        return False
    if Path(path).stat().st_size > LARGEST_FILE:
        return False
    try:
        other = read_table(path, table.options.with_defaults({"where": []})).frame
    except InputError:
        return False
    if not set(table.names) <= set(other.columns):
        return False
    own, others = (_hashes(one[table.names]) for one in (table.frame, other))
    # Rows that repeat within the table would also do so elsewhere by chance.
    by_chance = own.duplicated(keep=False).mean() * max(len(others) / len(own), 1)
    shared = own.isin(others)
    return bool(shared.sum() >= FEWEST_ROWS and shared.mean() > LEAST_SHARE + 3 * by_chance)


def _hashes(frame: pd.DataFrame) -> pd.Series:
    """A gap in one file turns whole numbers into floats."""
    numbers = dict.fromkeys(frame.select_dtypes("number"), float)
    return pd.util.hash_pandas_object(frame.astype(numbers), index=False)


def is_table_or_copy(path: str, table: str) -> bool:
    if not os.path.isfile(path) or not os.path.isfile(table):  # noqa: PTH113
        return False
    with suppress(OSError):
        return Path(path).samefile(table) or cmp(path, table, shallow=False)
    return False


def _texts_in(parts: Any, with_all_sources: bool = False) -> Iterator[str]:
    """The texts in the user's functions, and in the statements that make their modules' values.

    By default, only those statements count that may have learned from a table's rows.
    """
    for code, named in own_functions(parts):
        keywords = [word for one in code.co_consts if isinstance(one, tuple) for word in one]
        if any(word in _OF_COLUMNS for word in (*code.co_names, *keywords)):
            continue
        texts = [one for one in (*named, *code.co_consts) if isinstance(one, str | os.PathLike)]
        yield from map(str, [*texts, *configured(texts, named)])
        source = _source_of(set(code.co_names), Path(code.co_filename))
        holds_a_table = any(isinstance(one, pd.Series | pd.DataFrame) for one in named)
        if with_all_sources or holds_a_table or _LEARNS.search(source):
            quoted_texts = _QUOTED.findall(source)
            yield from [*quoted_texts, *configured(quoted_texts)]


def _source_of(names: set[str], module: Path) -> str:
    """The assignments at the top level of a module that lead to these variables."""
    found = []
    for statement in reversed(syntax_tree(module).body):
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.With):
            used = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
            if any(node.id in names and isinstance(node.ctx, ast.Store) for node in used):
                names |= {node.id for node in used}
                found.append(ast.unparse(statement))
    return "\n".join(found)
