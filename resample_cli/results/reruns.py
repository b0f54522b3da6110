"""Files in which the items that failed were run again, and their new rows put at the end."""

from collections.abc import Iterator

import numpy as np

from resample_cli.records import Finding, Floats
from resample_cli.report import Code
from resample_cli.results.damaged_marks import all_have_the_best
from resample_cli.results.items import Items
from resample_cli.text.phrases import quoted

# Sorting the ids takes long, and is spared unless so many first rows have the best mark.
FIRST_ROWS = 30


def rerun_doubts(name: str, items: Items, number: int, marks: Floats) -> Iterator[Finding]:
    """`marks` are better high, and are of the rows of the table at place `number` in `items`.

    A file that is merely sorted by its marks has no good mark after a bad one.
    """
    starts_well = marks[:FIRST_ROWS].min() == marks.max()
    if not starts_well or len(marks) != len(items.ids) or not (np.diff(marks) > 0).any():
        return
    restarts = np.flatnonzero(np.diff(items.in_order_of_ids.argsort()[items.codes[number]]) < 0) + 1
    if len(restarts) == 1 and all_have_the_best(marks, np.arange(restarts[0])):
        yield Finding(
            Code.UNEQUAL_TRIES,
            f"The first {restarts[0]:,} rows of {quoted(name)} all have the best mark, and then "
            "the ids start again. The items that failed seem to have had a second try.",
            remedy="Score the first attempt at each item.",
            models=[name],
        )
