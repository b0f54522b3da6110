"""A model of a bare matrix has no names for its columns, but its scaler knows their sizes."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# A column fits a place up to the first distance, and does not fit from the second.
NEAR, FAR = 0.25, 0.75
# Among more columns than this, some would fit another's place by chance.
MOST_COLUMNS = 200


def misplaced_stops(
    model: str, scales: Mapping[str, tuple[float, float]], tested: Mapping[str, pd.Series]
) -> Iterator[Finding]:
    """`scales` has the mean and the deviation that were learned at the place of each column.

    distance = |mean − learned mean| / learned deviation + |log(deviation / learned deviation)|
    """
    names = [name for name, own in tested.items() if own.dtype.kind in "iuf" and own.std() > 0]
    if not 1 < len(names) <= MOST_COLUMNS:
        return
    means, deviations = np.array([(tested[name].mean(), tested[name].std()) for name in names]).T
    learned = np.array([scales[name] for name in names])
    # A line for each place, and a column for each of the table's.
    distances = np.abs(means - learned[:, :1]) / learned[:, 1:]
    distances += np.abs(np.log(deviations / learned[:, 1:]))
    misfits = np.flatnonzero(distances.diagonal() > FAR)
    among = distances[np.ix_(misfits, misfits)]
    places = np.flatnonzero((among < NEAR).any(axis=1))
    if len(places) > 1:
        given, fitting = names[misfits[places[0]]], names[misfits[among[places[0]].argmin()]]
        yield Finding(
            Code.COLUMN_ORDER,
            f"{quoted(model)} gets {quoted(given)} in the place where its scaler learned the mean "
            f"and the spread of {quoted(fitting)}. Name its columns in the order of its training.",
            models=[model],
        )
