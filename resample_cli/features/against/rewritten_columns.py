"""Features that were prepared in another way since a revision, for the very same rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from resample_cli.features.against.changed_target import CORRECTED, FEWEST_ROWS
from resample_cli.tables.cells import Table

# Numbers were only rounded, or put in another unit, if their squared correlation is over this.
SAME_NUMBERS = 0.995


def rewritten_columns(earlier: Table, table: Table, target: str) -> Iterator[tuple[str, str]]:
    """Each column, and what has happened to it. Rows may have been added at the end."""
    rows = min(len(earlier), len(table))
    if target not in earlier.names or rows < FEWEST_ROWS:
        return
    then, now = (one.frame.head(rows).reset_index(drop=True) for one in (earlier, table))
    if _differs(then[target], now[target]).any():
        return
    names = [name for name in table.names if name in earlier.names and name != target]
    shares = {name: _share_rewritten(then[name], now[name]) for name in names}
    changed = {name: share for name, share in shares.items() if share > CORRECTED}
    # Two samples that are sorted by a class have the same targets too, but nothing else.
    is_sorted = (np.diff(pd.factorize(now[target])[0]) != 0).mean() < CORRECTED
    if not is_sorted or len(changed) < len(names):
        for name, share in changed.items():
            yield name, f"has other values in {share:.0%} of the same rows"


def _differs(then: pd.Series, now: pd.Series) -> pd.Series:
    return (then.astype(object) != now.astype(object)) & (then.notna() | now.notna())


def _share_rewritten(then: pd.Series, now: pd.Series) -> float:
    """Another unit or spelling says the same of each row, and does not count."""
    if then.dtype.kind in "iuf" and now.dtype.kind in "iuf":
        with np.errstate(all="ignore"):
            is_alike = then.corr(now) ** 2 > SAME_NUMBERS
    else:
        pairs = pd.DataFrame({"then": then, "now": now}).dropna().drop_duplicates()
        is_alike = pairs["then"].is_unique and pairs["now"].is_unique
    return float((then.isna() != now.isna() if is_alike else _differs(then, now)).mean())
