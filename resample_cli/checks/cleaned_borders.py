"""Rows at the border of two classes that were removed, as by edited nearest neighbours.

That method removes each row of the commoner class that lies next to one of the rarer class. Those
are the hard cases, which the model will still meet. It leaves two signs. A row of the rarer class
may have a nearest neighbour of the other, but hardly the reverse. And so few rows of different
classes are each other's nearest neighbour, which is called a Tomek link.
"""

from collections.abc import Iterator

import numpy as np

from resample_cli.records import Dataset, Finding, Floats, Ints
from resample_cli.report import Code

# Larger tables are not examined, since a sample of the rows has other neighbours.
FEWEST_ROWS, MOST_ROWS, MOST_COLUMNS = 300, 20_000, 30
# The neighbours of as many rows are sought as take so many distances, in batches of so many rows.
DISTANCES, BATCH = 8_000_000, 100
# Rows that have an equal one say nothing. They may be this share of all.
TIED = 0.1
# So many links were to be expected, and under this share of them is there.
EXPECTED, LEFT = 25, 0.3
# One class has a neighbour of the other less often than the reverse, by this factor.
ONE_SIDED = 0.5


def cleaned_border_doubts(dataset: Dataset) -> Iterator[Finding]:
    rows = slice(dataset.first_file_rows if dataset.test_file_rows else 0, None)
    classes = dataset.target.values[rows]
    if len(dataset.target.class_names) != 2 or not FEWEST_ROWS <= len(classes) <= MOST_ROWS:
        return
    columns = [own[rows] for own in dataset.numbers.values() if np.isfinite(own[rows]).all()]
    if not 2 <= len(columns) <= MOST_COLUMNS:
        return
    # The method takes the columns as they are, without scaling them.
    points = np.column_stack(columns).astype(float)
    probes = np.arange(0, len(points), len(points) ** 2 // DISTANCES + 1)
    nearest = _nearest(points, probes)
    is_apart = (points[probes] != points[nearest]).any(axis=1)
    if is_apart.mean() < 1 - TIED:
        return
    probes, nearest = probes[is_apart], nearest[is_apart]
    differs = classes[probes] != classes[nearest]
    fewer, more = np.sort(np.bincount(classes[probes[differs]], minlength=2))
    if fewer >= ONE_SIDED * more:
        return
    is_mutual = _nearest(points, nearest) == probes
    links = differs[is_mutual].sum() / 2
    expected = is_mutual.sum() / 2 * differs[~is_mutual].sum() / max((~is_mutual).sum(), 1)
    if expected >= EXPECTED and links < LEFT * expected:
        yield Finding(
            Code.UNEQUAL_SELECTION,
            f"Rows of different classes are each other's nearest neighbour {links / expected:.0%} "
            "as often as is to be expected. The hard rows seem to have been removed, as by "
            "EditedNearestNeighbours.",
            remedy="Clean the rows in a step of the model, so that only training rows are removed.",
            is_only_for_bounds=True,
        )


def _nearest(points: Floats, rows: Ints) -> Ints:
    """The nearest other point of each of these rows."""
    points = points / (np.abs(points).max() or 1)
    points = points - points.mean(axis=0)
    squares, found = (points**2).sum(axis=1), []
    for batch in np.array_split(rows, len(rows) // BATCH + 1):
        distances = squares - 2 * points[batch] @ points.T
        distances[np.arange(len(batch)), batch] = np.inf
        found.append(distances.argmin(axis=1))
    return np.concatenate(found)
