"""Tested rows among those that a trained model has kept."""

import numpy as np
import pandas as pd

from resample_cli.records import Finding, Floats
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

FEWEST_COPIES, LEAST_SHARE = 5, 0.02


def share_of_copies(kept: Floats, tested: Floats) -> float:
    """A new row is a copy by chance about as often as a kept row has a twin (Good and Turing), or
    as independent columns would make it one."""
    known, asked = (
        pd.util.hash_pandas_object(pd.DataFrame(one.astype(np.float32)), index=False)
        for one in (kept, tested)
    )
    ties = [np.sum(pd.Series(one).value_counts(normalize=True) ** 2) for one in kept.T]
    by_chance = max(known.duplicated(keep=False).mean(), len(kept) * np.prod(ties))
    copies = asked.isin(known)
    is_clear = copies.sum() >= FEWEST_COPIES and copies.mean() > LEAST_SHARE + 3 * by_chance
    return float(copies.mean()) if is_clear else 0.0


def seen_rows(model: str, share: float, rows: str) -> Finding:
    return Finding(
        Code.SEEN_ROWS if share > 0.5 else Code.DUPLICATE_ROWS,
        f"{quoted(model)} was trained on {rows}, so its scores on them are too good.",
        remedy="Test it on rows that it has never seen.",
        models=[model],
    )


def seen_at_least(model: str, share: float) -> Finding:
    in_words = "some" if share < 0.1 else f"at least {share:.0%}" if share < 1 else "all"
    return seen_rows(model, share, f"{in_words} of the tested rows")
