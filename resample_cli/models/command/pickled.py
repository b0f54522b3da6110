"""A trained Python command that serves a pickled estimator, which may know its training rows."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.checks.kept_rows import modesty_of, seen_share
from resample_cli.checks.lookups import PICKLES
from resample_cli.checks.seen_rows import seen_at_least
from resample_cli.engine.own_code.mentions import with_mentioned
from resample_cli.errors import USER_FAILURES
from resample_cli.records import Finding

# A larger file is not loaded a second time.
LARGEST_FILE = 200_000_000


def pickled_model_findings(
    name: str, words: Sequence[str], frame: pd.DataFrame, truth: NDArray[Any]
) -> Iterator[Finding]:
    """To load a pickle runs code. So this is only for a command that would load it here anyway."""
    if not re.fullmatch(r"python[\d.]*", Path(words[0]).name):
        return
    for file in with_mentioned(filter(os.path.isfile, words[1:])):
        if file.endswith(PICKLES) and Path(file).stat().st_size <= LARGEST_FILE:
            share = 0.0
            # It may need other libraries than these, or other columns than the table has.
            with suppress(*USER_FAILURES), warnings.catch_warnings(action="ignore"):
                share = _share_seen(joblib.load(file), frame, truth)
            if share:
                yield seen_at_least(name, share)


def _share_seen(model: Any, frame: pd.DataFrame, truth: NDArray[Any]) -> float:
    tested = frame[list(getattr(model, "feature_names_in_", frame.columns))]
    if not hasattr(model, "predict_proba"):
        targets, said = truth[:, None], np.asarray(model.predict(tested)).reshape(-1, 1)
        is_second = np.zeros(len(truth), dtype=bool)
    else:
        targets, said = truth[:, None] == model.classes_, model.predict_proba(tested)
        if not targets.any():
            # The script has coded the classes, most likely in their sorted order.
            truth = np.asarray(model.classes_)[np.unique(truth, return_inverse=True)[1]]
            targets = truth[:, None] == model.classes_
        is_second = targets[:, -1]
    return seen_share(model, tested, truth, is_second, lambda: modesty_of(targets * 1.0, said))
