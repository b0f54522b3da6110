"""Asks a model of the user's, as it was fitted on a split, about tested rows in other batches."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.engine.fitting.outputs import predicted_by, probabilities_by
from resample_cli.engine.fitting.preprocess import frame_for
from resample_cli.engine.fitting.split_data import given_to
from resample_cli.engine.probes.batches import (
    BATCH,
    DEPENDS_ON_BATCH,
    DEPENDS_ON_ORDER,
    batch_faults,
    depends_on_later_rows,
    rows_of_batch,
    some_of,
)
from resample_cli.engine.probes.probe import Fitted
from resample_cli.records import Dataset

NEEDS_ORDER_OF_TIME = "needs_order_of_time"


def batch_faults_of_model(fitted: Fitted) -> list[str]:
    dataset, candidate = fitted.dataset, fitted.candidate
    # A model that is given the group may weigh its rows against each other, as a ranker does.
    if dataset.group and any(one.name == dataset.group.name for one in candidate.features):
        return []
    ways = [predicted_by, *[probabilities_by] * hasattr(fitted.estimator, "predict_proba")]
    answers = [partial(_answer, fitted, way) for way in ways]
    if dataset.time is not None:
        # A forecast needs its rows in their own places.
        first = pd.DataFrame({"row": fitted.test[:BATCH]})
        if not _is_in_order_of_time(dataset) and DEPENDS_ON_ORDER in batch_faults(answers, first):
            return [NEEDS_ORDER_OF_TIME]
        return [DEPENDS_ON_BATCH] * any(depends_on_later_rows(one, first) for one in answers)
    if candidate.is_encoded:
        rows = some_of(fitted.test)
    else:
        rows = rows_of_batch(partial(frame_for, dataset, candidate), fitted.test)
    return batch_faults(answers, pd.DataFrame({"row": rows}))


def _is_in_order_of_time(dataset: Dataset) -> bool:
    """Within each series."""
    assert dataset.time is not None
    order = np.argsort(dataset.series, kind="stable")
    goes_back = np.diff(dataset.time.codes[order]) < 0
    return not (goes_back & (np.diff(dataset.series[order]) == 0)).any()


def _answer(fitted: Fitted, way: Callable[..., Any], batch: pd.DataFrame) -> Any:
    """The batch holds the numbers of the rows, which reach the model as they did in the split."""
    rows = batch["row"].to_numpy()
    if fitted.encoder is None:
        query = frame_for(fitted.dataset, fitted.candidate, rows)
    else:
        query = fitted.encoder.transform(rows)
    for step in fitted.steps:
        query = step.transform(given_to(step, query))
    return way(
        fitted.estimator, given_to(fitted.estimator, query), fitted.dataset.target, len(rows)
    )
