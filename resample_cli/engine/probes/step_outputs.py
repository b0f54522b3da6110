"""The features that a model makes or looks up may be means of the tested targets."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from resample_cli.data.lookups import looked_up
from resample_cli.engine.own_code.held import held_tables
from resample_cli.errors import USER_FAILURES
from resample_cli.records import Dataset, Floats

# A table of up to so many rows is searched for means of the target.
ENCODED_ROWS = 20_000


def makes_a_feature(
    steps: Pipeline, frame: pd.DataFrame, is_such: Callable[[Floats], bool]
) -> bool:
    """Whether `is_such` holds for a column of numbers that one of the steps makes of these rows."""
    with suppress(*USER_FAILURES), warnings.catch_warnings(action="ignore"):
        # A later step may scale the feature, so each step's output is examined.
        for step in steps:
            frame = step.transform(frame) if hasattr(step, "transform") else frame
            if sparse.issparse(frame):
                break
            numbers = pd.DataFrame(frame).infer_objects().select_dtypes("number")
            if any(is_such(column.to_numpy(float)) for _, column in numbers.items()):
                return True
    return False


def holds_a_feature(model: Any, dataset: Dataset, is_such: Callable[[Floats], bool]) -> bool:
    """Whether `is_such` holds for the numbers that the rows would find in a table of the model."""
    with suppress(*USER_FAILURES):
        found = (one for table in held_tables(model) for _, one in looked_up(table, dataset))
        return any(map(is_such, found))
    return False
