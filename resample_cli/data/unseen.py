"""Categories of the test rows that the model has never seen."""

from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd

from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted

# The share of the test rows that may be new, beyond what the training rows lead one to expect.
TOLERATED = 0.1
FEW_ROWS = 5


def between_files(name: str, training: pd.Series, tested: pd.Series) -> Iterator[Finding]:
    """As many new values are to be expected as there are lone ones (Good and Turing)."""
    counts = training.value_counts(dropna=False)
    counts = counts[counts > 0]
    expected = float((counts == 1).sum() / len(training))
    yield from unseen_warnings(name, counts.index.tolist(), tested, 2 * expected)


def unseen_warnings(
    name: str, known: Collection[Any], tested: pd.Series, expected: float
) -> Iterator[Finding]:
    tested = tested.astype(object)
    is_new = tested.notna() & ~tested.isin(list(known))
    # A few rows of a small file can be new by chance.
    if is_new.sum() < min(FEW_ROWS, len(tested) / 3) or is_new.mean() < TOLERATED + expected:
        return
    new = listing(map(quoted, tested[is_new].value_counts().index), 3)
    old = listing((quoted(value) for value in known if not pd.isna(value)), 3) or "none"
    yield Finding(
        Code.UNSEEN_CATEGORIES,
        f"In {is_new.mean():.0%} of the test rows, {quoted(name)} has a value that the "
        f"model has never seen: {new}, where it learned from {old}. It can make nothing of them. "
        "If they mean the same, write them as in the training data.",
        column=name,
    )
