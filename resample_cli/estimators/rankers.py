"""LightGBM's and XGBoost's rankers, which learn from whole queries."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from resample_cli.estimators.boosters import booster_library
from resample_cli.records import Floats, Ints


def is_ranker(estimator: Any) -> bool:
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return any(kind.__name__ in ("LGBMRanker", "XGBRanker") for kind in type(last).__mro__)


class Training(NamedTuple):
    """Rows to learn from. A ranker has those of each query together, and the queries' sizes."""

    features: Any
    targets: NDArray[Any]
    weights: Floats | None
    sizes: Ints | None


def by_query(
    ranker: Any, features: Any, targets: NDArray[Any], weights: Floats | None, groups: Ints
) -> Training:
    if len(groups) != len(targets):
        raise ValueError("a step changed the rows, so their queries are no longer known")
    order = np.argsort(groups, kind="stable")
    _, queries, sizes = np.unique(groups[order], return_inverse=True, return_counts=True)
    if weights is not None:
        weights = weights[order]
        if booster_library(ranker[-1] if isinstance(ranker, Pipeline) else ranker) == "xgboost":
            # It takes a weight for each query.
            weights = np.bincount(queries, weights) / sizes
    return Training(_safe_indexing(features, order), targets[order], weights, sizes)


def group_argument(ranker: Any) -> str:
    return f"{ranker.steps[-1][0]}__group" if isinstance(ranker, Pipeline) else "group"
