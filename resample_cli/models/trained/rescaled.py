"""A trained baseline that learned a column on another scale than the tested table has it."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd

from resample_cli.records import Finding, Floats
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# So many columns are tried, if they have so many values and lie so many deviations off.
COLUMNS, FEWEST_VALUES, SHIFTED = 10, 20, 0.5
# On the learned scale, the model's error must fall under this share. Drift seldom does that.
MENDED = 0.7
ROWS = 2_000


def other_scale_doubts(
    name: str,
    scales: Mapping[str, tuple[float, float]],
    frame: pd.DataFrame,
    error_on: Callable[[pd.DataFrame], Floats],
) -> Iterator[Finding]:
    """`scales` has the mean and the deviation that the model's scaler learned of each column."""
    shifted = (one for one in scales if one in frame and _is_shifted(frame[one], *scales[one]))
    as_given = cache(lambda: np.mean(error_on(frame)))
    for column in islice(shifted, COLUMNS):
        (mean, deviation), values = scales[column], frame[column]
        rescaled = frame.copy()
        rescaled[column] = mean + deviation * (values - values.mean()) / values.std()
        share = np.mean(error_on(rescaled)) / as_given()
        if share < MENDED:
            yield Finding(
                Code.BROKEN_BASELINE,
                f"{quoted(name)} learned {quoted(column)} with a mean of {mean:.3g}, and gets one "
                f"of {values.mean():.3g}. On the scale that it learned, its error is "
                f"{1 - share:.0%} smaller.",
                remedy="Give it that column as it gets it where it is served. If the column has "
                "really drifted, add a fixed bound.",
                column=column,
                models=[name],
                is_only_for_baselines=True,
            )
            return


def _is_shifted(values: pd.Series, mean: float, deviation: float) -> bool:
    is_graded = values.dtype.kind in "iuf" and values.nunique() >= FEWEST_VALUES
    return bool(is_graded and abs(values.mean() - mean) > SHIFTED * deviation)
