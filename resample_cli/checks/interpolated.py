"""A target that was measured now and then, with straight lines drawn in between."""

from collections.abc import Iterator

import numpy as np

from resample_cli.checks.windows import MANY_VALUES, in_order_of_time
from resample_cli.records import Dataset, Finding
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

MOST_ROWS = 20_000
# A row lies on a line if its two slopes differ by under this share. A smooth curve also has rows
# between that and a sharp bend, whereas here most of the others differ by ten times as much.
STRAIGHT, MOSTLY = 0.02, 0.7
# From this share of the rows that lie on a slope. Rounded values do so by chance, but less often.
LEAST_SHARE = 0.45


def interpolated_doubts(dataset: Dataset) -> Iterator[Finding]:
    """Each value on such a line was made from the next measurement, so its lags know the future."""
    target = dataset.target
    if dataset.time is None or not target.exists or target.classes is not None:
        return
    order = in_order_of_time(dataset)[:MOST_ROWS]
    slopes, series = np.diff(target.values[order]), dataset.series[order]
    is_sloped = (series[2:] == series[:-2]) & (slopes[1:] != 0)
    bends = np.abs(np.diff(slopes))[is_sloped]
    sizes = np.abs(slopes[1:])[is_sloped]
    # Each row is judged by its own slope, since series differ in size.
    is_straight = bends < STRAIGHT * sizes
    are_sharp = np.sum(bends > 10 * STRAIGHT * sizes) > MOSTLY * np.sum(~is_straight)
    is_varied = len(np.unique(sizes[is_straight])) >= MANY_VALUES
    if is_varied and are_sharp and is_straight.mean() >= LEAST_SHARE:
        yield Finding(
            Code.LEAKAGE,
            f"{is_straight.mean():.0%} of the values of {quoted(target.name)} lie on a straight "
            "line between their neighbours in time. They seem to be interpolated from later ones.",
            remedy="Use only the times at which it was measured.",
            column=target.name,
        )
