"""A change to the target changes what both sides are scored on, and what each bound means."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import folded, quoted

# Targets may be corrected in this share of the rows. It takes so many rows to tell.
CORRECTED, FEWEST_ROWS = 0.1, 30
# They may also be corrected in this share of the rarer class.
OF_A_CLASS = 0.25
# A number that moves by less than this share was only rounded.
ROUNDED = 0.01
_REMEDY = "Check that the change is meant."


def other_target_doubts(then: object, table: Table, target: str) -> Iterator[Finding]:
    """`then` is the old spec's target. If its column is gone, that was only renamed."""
    if then is None or folded(str(then)) == folded(target):
        return
    if folded(str(then)) in map(folded, table.names):
        yield Finding(
            Code.TWO_TRUTHS,
            f"The spec's target was {quoted(then)}, and is now {quoted(target)}. Both sides are "
            "trained for the new one, so this comparison cannot show that change.",
            remedy=_REMEDY,
            column=target,
        )


def changed_target_doubts(
    earlier: Table, table: Table, keyed: Sequence[pd.DataFrame], target: str, revision: str
) -> Iterator[Finding]:
    """Among the rows whose other cells are the same as at that revision.

    `keyed` has the rows of both tables, by a hash of those cells.
    """
    sides = [frame[target] for frame in keyed]
    then, now = (column for _, column in pd.concat(sides, axis=1, keys=[0, 1]).dropna().items())
    if len(now) < FEWEST_ROWS:
        return
    if earlier.holds_numbers(target) and table.holds_numbers(target):
        is_changed = ~np.isclose(
            then.astype(float), now.astype(float), ROUNDED, ROUNDED * now.std()
        )
    else:
        # Labels that were written anew, as 1 for yes, are no other classes.
        then, now = then.astype(str), now.astype(str)
        is_changed = np.asarray((then != now) & now.isin(then))
    which = "rows"
    if is_changed.mean() <= CORRECTED and then.nunique() == 2:
        # A few of all rows may be most of the rare class.
        rarer = then.value_counts().idxmin()
        of_rarer = is_changed[then == rarer]
        if of_rarer.mean() > OF_A_CLASS and of_rarer.sum() >= FEWEST_ROWS:
            is_changed, which = of_rarer, f"rows of {quoted(rarer)}"
    if is_changed.mean() > CORRECTED:
        yield Finding(
            Code.TWO_TRUTHS,
            f"Since {quoted(revision)}, {quoted(target)} has changed in {is_changed.mean():.0%} of "
            f"the {which} that are otherwise the same. Both sides are scored on today's values.",
            remedy=_REMEDY,
            column=target,
        )
