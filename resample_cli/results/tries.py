"""Whether the number of tries at an item depends on how the tries went."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from resample_cli.records import Finding, Floats, Ints
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# The correlation of tries and marks must be at least this strong, and this unlikely by chance.
LEAST_CORRELATION, CHANCE = 0.1, 0.001


def unequal_tries(model: str, tries: Ints, marks: Floats) -> Iterator[Finding]:
    """`marks` has each item's mean over its tries. Lost failures, or retries, tie the two."""
    if len(tries) < 4 or np.ptp(tries) == 0 or np.ptp(marks) == 0:
        return
    correlation = float(np.corrcoef(tries, marks)[0, 1])
    t = abs(correlation) * math.sqrt((len(tries) - 2) / max(1 - correlation**2, 1e-12))
    if abs(correlation) >= LEAST_CORRELATION and 2 * special.stdtr(len(tries) - 2, -t) < CHANCE:
        yield Finding(
            Code.UNEQUAL_TRIES,
            f"{quoted(model)} has from {tries.min():,} to {tries.max():,} tries at an item, and "
            f"their number goes with the mark (correlation {abs(correlation):.2f}). Lost failures, "
            "or tries until one succeeds, bias its mean.",
            remedy="Give every item the same number of tries, with those that failed.",
            models=[model],
        )
