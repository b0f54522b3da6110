"""A table that the change itself has broken. Both sides get today's, so both lose alike."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from filecmp import cmp
from pathlib import Path

import numpy as np
import pandas as pd

from resample_cli.checks.likeness import Likeness, ranks_of, within_groups
from resample_cli.errors import InputError
from resample_cli.features.against.changed_target import changed_target_doubts
from resample_cli.features.against.removed_rows import removed_row_doubts
from resample_cli.features.against.revision import Revision
from resample_cli.features.against.rewritten_columns import rewritten_columns
from resample_cli.records import Finding, Ints
from resample_cli.report import Code
from resample_cli.tables.cells import Table
from resample_cli.tables.reading import read_table
from resample_cli.text.phrases import quoted

# A column is emptied if under this share of the cells that were not its commonest value are left.
# It must have had so many of them.
LEFT, FEWEST = 0.1, 30
# Or if its share of blanks has grown by this much.
MORE_GAPS = 0.2
# A column predicts the target from this intraclass correlation, within so many bands of its values.
PREDICTS, BANDS = 0.01, 10
# It has lost that if so many times less is left. On the very same rows, chance plays no part.
LOST, LOST_ON_SAME_ROWS = 5, 1.5
ROWS = 20_000
# A table has shrunk if under this share of its rows is left.
ROWS_LEFT = 0.5


def changed_table_doubts(
    revision: Revision, tables: Sequence[Table], target: str
) -> Iterator[Finding]:
    today, old = revision.untracked.today, revision.untracked.old
    for table in tables:
        file = Path(table.source).resolve()
        if not file.is_relative_to(today) or not file.is_file():
            continue
        earlier = old / file.relative_to(today)
        if earlier.is_file() and not cmp(earlier, file, shallow=False):
            # The earlier file may well need other flags.
            with suppress(InputError):
                before = read_table(str(earlier), table.options)
                damages = dict(_unrelated(before, table, target)) | dict(_emptied(before, table))
                losses = dict(rewritten_columns(before, table, target)) | damages
                for name, loss in losses.items():
                    is_damage = name in damages and name in table.names
                    yield _doubt(name, loss, revision, is_damage)
                yield from _lost_row_doubts(before, table, revision)
                if keyed := _by_other_cells(before, table, target):
                    yield from changed_target_doubts(before, table, keyed, target, revision.name)
                    yield from removed_row_doubts(before, table, keyed, target, revision.name)


def _by_other_cells(earlier: Table, table: Table, target: str) -> list[pd.DataFrame]:
    """The rows of each, by a hash of the columns that they share beside the target.

    Rows that look alike cannot be matched. The list is empty where none can be.
    """
    others = [name for name in table.names if name in earlier.names and name != target]
    if target not in earlier.names or not others:
        return []
    keyed = []
    for frame in (one.frame[[*others, target]] for one in (earlier, table)):
        keys = pd.util.hash_pandas_object(frame[others], index=False)
        keyed.append(frame.set_axis(keys.to_numpy())[~keys.duplicated(keep=False).to_numpy()])
    return keyed


def _lost_row_doubts(earlier: Table, table: Table, revision: Revision) -> Iterator[Finding]:
    then, now = (len(one) + one.unselected for one in (earlier, table))
    if now < ROWS_LEFT * then:
        yield Finding(
            Code.SHARED_CODE,
            f"Since {quoted(revision.name)}, {table.source} has shrunk from {then:,} rows "
            f"to {now:,}. Both sides get today's table, so this comparison cannot show that "
            "change.",
            remedy="If that is meant, gate a fixed bound.",
        )


def _doubt(column: str, loss: str, revision: Revision, is_damage: bool) -> Finding:
    """A column may be dropped or rewritten on purpose. A fixed bound then stands in."""
    return Finding(
        Code.BROKEN_BASELINE if is_damage else Code.SHARED_CODE,
        f"Since {quoted(revision.name)}, {quoted(column)} {loss}. Both sides get today's table, so "
        "this comparison cannot show that change.",
        remedy="Mend the table." if is_damage else "If that is meant, gate a fixed bound.",
        column=column,
    )


def _emptied(earlier: Table, table: Table) -> Iterator[tuple[str, str]]:
    for name in (name for name in table.names if name in earlier.names):
        before, now = _unusual_share(earlier.frame[name]), _unusual_share(table.frame[name])
        lost, rows = _gaps(table, name) - _gaps(earlier, name), min(len(earlier), len(table))
        if now < LEFT * before and before * rows >= FEWEST:
            yield name, f"has become blank or the same in {1 - now:.0%} of its cells"
        elif lost > MORE_GAPS and lost * rows >= FEWEST:
            yield name, f"has become blank in {lost:.0%} more of its cells"


def _gaps(table: Table, name: str) -> float:
    return float(table.frame[name].isna().mean())


def _unrelated(earlier: Table, table: Table, target: str) -> Iterator[tuple[str, str]]:
    """Columns that predicted the target, and are gone or no longer do, as after a wrong join."""
    if target not in earlier.names:
        return
    before, now = (_links(one.frame, target) for one in (earlier, table))
    # A new column may be the old one under another name.
    best_new = max((now[name].correlation for name in now if name not in before), default=0.0)
    are_same_rows = earlier.frame[target].equals(table.frame[target])
    for name, link in before.items():
        left = now[name].correlation if name in now else best_new
        # A smaller table may not show a faint link.
        is_clear = link.is_clear(max(PREDICTS, BANDS * LOST / len(table)))
        if is_clear and left < link.correlation / LOST:
            yield name, "no longer predicts the target" if name in now else "has left the table"
        elif is_clear and are_same_rows and left < link.correlation / LOST_ON_SAME_ROWS:
            yield name, "says far less of the target" if name in now else "has left the table"


def _links(frame: pd.DataFrame, target: str) -> dict[str, Likeness]:
    """How alike the targets are among the rows with similar values of each other column."""
    frame = frame[frame[target].notna()].sample(frac=1, random_state=0).head(ROWS)
    targets = ranks_of(pd.factorize(frame[target], sort=True)[0].astype(float))
    return {
        str(name): within_groups(_bands(column), targets)
        for name, column in frame.drop(columns=target).items()
    }


def _bands(column: pd.Series) -> Ints:
    if column.dtype.kind in "iuf" and column.nunique() > BANDS:
        column = column.rank(pct=True) * BANDS // 1
    return np.asarray(pd.factorize(column, use_na_sentinel=False)[0])


def _unusual_share(column: pd.Series) -> float:
    """The share of the cells that differ from the commonest value, which may be a blank."""
    return 1 - float(column.value_counts(dropna=False, normalize=True).iloc[0])
