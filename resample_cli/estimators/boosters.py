"""XGBoost, LightGBM and CatBoost: the settings that they need, and the rows of a ranker."""

import sys
import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from resample_cli.estimators.introspection import library_of, parts_of
from resample_cli.records import Floats, Ints

BOOSTERS = ("xgboost", "lightgbm", "catboost")
_CATBOOST_VERBOSITY = {"verbose", "silent", "logging_level", "verbose_eval"}


def booster_library(estimator: Any) -> str | None:
    return library_of(estimator, BOOSTERS)


def last_step(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def boosters_in(estimator: Any) -> list[Any]:
    """The boosters in an estimator, at any depth."""
    if not any(library in sys.modules for library in BOOSTERS):
        return []
    return [part for part in parts_of(estimator) if booster_library(part)]


@cache
def lightgbm_parameters() -> frozenset[str]:
    """Every name that LightGBM follows, aliases included. It ignores any other in silence."""
    from lightgbm import LGBMModel
    from lightgbm.basic import _ConfigAliases

    aliases = _ConfigAliases._get_all_param_aliases().values()
    return frozenset(LGBMModel().get_params()).union(*aliases)


def warn_of_unknown_parameters(booster: Any) -> None:
    """XGBoost and CatBoost say so themselves. A subclass may have parameters of its own."""
    if type(booster).__module__.startswith("lightgbm."):
        for name in sorted(booster.get_params().keys() - lightgbm_parameters()):
            warnings.warn(f"LightGBM has no parameter {name!r}, and ignores it", stacklevel=1)


def set_defaults(booster: Any, threads: int) -> None:
    """Give an unfitted booster its threads, and keep CatBoost from writing files and logs.

    Unlike scikit-learn, the three take every core unless they are told. The user's settings stay.
    """
    if booster_library(booster) != "catboost":
        if getattr(booster, "n_jobs", 0) is None:
            booster.n_jobs = threads
        return
    given = booster.get_params()
    defaults: dict[str, Any] = {"thread_count": threads}
    if "train_dir" not in given:
        defaults["allow_writing_files"] = False
    if not _CATBOOST_VERBOSITY & given.keys():
        defaults["verbose"] = False
    booster.set_params(**{name: value for name, value in defaults.items() if name not in given})


def is_ranker(estimator: Any) -> bool:
    """Whether it learns from whole queries."""
    kinds = type(last_step(estimator)).__mro__
    return any(kind.__name__ in ("LGBMRanker", "XGBRanker") for kind in kinds)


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
        if booster_library(last_step(ranker)) == "xgboost":
            # It takes a weight for each query.
            weights = np.bincount(queries, weights) / sizes
    return Training(_safe_indexing(features, order), targets[order], weights, sizes)


def group_argument(ranker: Any) -> str:
    return f"{ranker.steps[-1][0]}__group" if isinstance(ranker, Pipeline) else "group"
