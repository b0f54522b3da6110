"""A booster that stopped early keeps its score on the rows by which it chose its last round."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn import metrics

from resample_cli.errors import USER_FAILURES
from resample_cli.estimators.boosters import booster_library, last_step
from resample_cli.records import Finding, Floats
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# Other rows do not give a score that agrees so closely, if there are so many.
AGREEMENT, FEWEST_ROWS = 1e-7, 100


def best_scores(model: Any) -> list[float]:
    booster = last_step(model)
    library = booster_library(booster)
    with suppress(*USER_FAILURES):
        if library == "xgboost":
            return [float(booster.best_score)]
        native = getattr(booster, "booster_", booster)
        if library == "lightgbm" and native.best_iteration > 0:
            return [float(one) for rows in native.best_score.values() for one in rows.values()]
    return []


def stopped_on_doubts(
    name: str, kept: list[float], truth: Floats, said: Floats
) -> Iterator[Finding]:
    """`said` has the predicted values or, for two classes, the probabilities of the second."""
    errors = truth - said
    own = [np.mean(errors**2), np.mean(errors**2) ** 0.5, np.abs(errors).mean()]
    if set(np.unique(truth)) == {0, 1} and 0 <= said.min() <= said.max() <= 1:
        own += [metrics.roc_auc_score(truth, said), metrics.log_loss(truth, said)]
    is_met = np.isclose(np.array(kept)[:, None], own, rtol=AGREEMENT, atol=0).any(axis=1)
    if len(truth) >= FEWEST_ROWS and (is_met & ~np.isin(kept, (0, 1))).any():
        yield Finding(
            Code.LEAKAGE,
            f"{quoted(name)} chose its number of rounds by these very rows: the best score that it "
            "keeps is its score on them.",
            remedy="Stop early on other rows than those of the test.",
            models=[name],
        )
