"""A table that the change itself has broken. Both sides get today's, so both lose alike."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from filecmp import cmp
from pathlib import Path

import pandas as pd

from resample_cli.errors import InputError
from resample_cli.features.against.revision import Revision
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.tables.cells import Table
from resample_cli.tables.reading import read_table
from resample_cli.text.phrases import quoted

# A column is emptied if under this share of the cells that were not its commonest value are left.
# It must have had so many of them.
LEFT, FEWEST = 0.1, 30


def emptied_column_doubts(revision: Revision, tables: Sequence[Table]) -> Iterator[Finding]:
    today, old = revision.untracked.today, revision.untracked.old
    for table in tables:
        file = Path(table.source).resolve()
        if not file.is_relative_to(today) or not file.is_file():
            continue
        earlier = old / file.relative_to(today)
        if earlier.is_file() and not cmp(earlier, file, shallow=False):
            # The earlier file may well need other flags.
            with suppress(InputError):
                yield from _emptied(read_table(str(earlier), table.options), table, revision.name)


def _emptied(earlier: Table, table: Table, revision: str) -> Iterator[Finding]:
    for name in (name for name in table.names if name in earlier.names):
        before, now = _unusual_share(earlier.frame[name]), _unusual_share(table.frame[name])
        if now < LEFT * before and before * min(len(earlier), len(table)) >= FEWEST:
            yield Finding(
                Code.SHARED_CODE,
                f"{quoted(name)} varied at {quoted(revision)}, and today {1 - now:.0%} of its "
                "cells are blank or the same. Both sides get today's table, so this comparison "
                "cannot show that loss.",
                remedy="Mend the table, or gate a fixed bound.",
                column=name,
            )


def _unusual_share(column: pd.Series) -> float:
    """The share of the cells that differ from the commonest value, which may be a blank."""
    return 1 - float(column.value_counts(dropna=False, normalize=True).iloc[0])
