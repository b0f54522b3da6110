"""A smaller ensemble is the first members of a larger one, so one fit serves a grid of sizes.

Applies where the seed is fixed and nothing, such as early stopping, depends on the final size.
"""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from resample_cli.engine.fitting.split_data import SplitData, given_to
from resample_cli.engine.shortcuts.answers import Answers, catching
from resample_cli.estimators.boosters import booster_library
from resample_cli.records import Component

# Above this many rows, early_stopping="auto" switches early stopping on.
AUTO_STOPPING_ROWS = 10_000
# The parameters that are known to leave the first rounds alone. LightGBM and XGBoost take any name,
# and have many for the number of rounds and for early stopping.
HARMLESS = frozenset({
    "n_estimators", "learning_rate", "max_depth", "num_leaves", "max_leaves", "min_child_samples",
    "min_child_weight", "min_split_gain", "gamma", "subsample", "subsample_freq", "max_bin",
    "colsample_bytree", "colsample_bylevel", "colsample_bynode", "reg_alpha", "reg_lambda",
    "objective", "class_weight", "scale_pos_weight", "is_unbalance", "random_state", "n_jobs",
    "verbose", "verbosity", "tree_method", "grow_policy", "enable_categorical", "max_delta_step",
    "eval_metric", "min_data_in_leaf", "feature_fraction", "bagging_fraction", "bagging_freq",
    "lambda_l1", "lambda_l2", "deterministic", "force_row_wise", "force_col_wise",
})  # fmt: skip
_PLAIN_KINDS = {"boosting_type": "gbdt", "booster": "gbtree"}
_METHODS = ("predict", "predict_proba", "decision_function")


def _largest(ensembles: Sequence[Component], parameter: str) -> tuple[Component, list[int]]:
    sizes = [ensemble.params[parameter] for ensemble in ensembles]
    return ensembles[sizes.index(max(sizes))], sizes


def forest_prefixes(data: SplitData, forests: Sequence[Component]) -> list[list[Answers] | None]:
    largest, sizes = _largest(forests, "n_estimators")
    unfitted = largest.build()
    if type(unfitted.random_state) is not int or unfitted.oob_score:
        return [None] * len(forests)
    forest = data.fit(largest)
    classes = getattr(forest, "classes_", None)
    answers: dict[int, list[Answers]] = {size: [] for size in sizes}
    for query in data.queries:
        rows, total = np.ascontiguousarray(query, dtype=np.float32), 0.0
        if not np.isfinite(rows).all():
            return [None] * len(forests)
        for count, tree in enumerate(forest.estimators_, 1):
            vote = tree.predict if classes is None else tree.predict_proba
            total = total + vote(rows, check_input=False)
            if count in answers:
                mean = np.asarray(total / count)
                answers[count].append(
                    Answers(predict=mean) if classes is None else Answers.of_votes(classes, mean)
                )
    return [answers[size] for size in sizes]


def boosting_prefixes(data: SplitData, boosters: Sequence[Component]) -> list[list[Answers] | None]:
    by_histogram = boosters[0].factory.__name__.startswith("Hist")
    largest, sizes = _largest(boosters, "max_iter" if by_histogram else "n_estimators")
    unfitted = largest.build()
    if by_histogram:
        automatic = unfitted.early_stopping == "auto"
        stops = len(data.targets) > AUTO_STOPPING_ROWS if automatic else unfitted.early_stopping
    else:
        stops = unfitted.n_iter_no_change is not None
    if stops or type(unfitted.random_state) is not int:
        return [None] * len(boosters)
    booster = data.fit(largest)
    by_query = [_stages(booster, query, set(sizes)) for query in data.queries]
    return [[answers[size] for answers in by_query] for size in sizes]


def _stages(booster: Any, query: Any, sizes: set[int]) -> dict[int, Answers]:
    found: dict[int, dict[str, Any]] = {size: {} for size in sizes}
    for method in _METHODS:
        if hasattr(booster, method):
            for count, answer in enumerate(getattr(booster, f"staged_{method}")(query), 1):
                if count in sizes:
                    # scikit-learn squeezes the answer for one row into a scalar.
                    found[count][method] = np.array(answer, ndmin=1)
    classes = getattr(booster, "classes_", None)
    return {size: Answers(classes, **answers) for size, answers in found.items()}


def round_prefixes(data: SplitData, boosters: Sequence[Component]) -> list[list[Answers] | None]:
    """For LightGBM's and XGBoost's plain boosted trees. DART rescales its earlier trees."""
    largest, sizes = _largest(boosters, "n_estimators")
    params = boosters[0].params
    is_plain = all(name in HARMLESS or _PLAIN_KINDS.get(name, 0) == params[name] for name in params)
    if not is_plain or type(params.get("random_state")) is not int:
        return [None] * len(boosters)
    with catching() as caught:
        fitted = data.fit(largest)
    if _has_empty_rounds(fitted.estimator):
        return [None] * len(boosters)
    results: list[list[Answers] | None] = []
    for size in sizes:
        # The fit is wrapped to convert labels and columns, and its copy converts them alike.
        shorter = copy.copy(fitted)
        shorter.estimator = _FirstRounds(fitted.estimator, size)
        methods = [method for method in _METHODS if hasattr(fitted, method)]
        answers = [
            {method: getattr(shorter, method)(given_to(fitted, query)) for method in methods}
            for query in data.queries
        ]
        results.append([Answers(getattr(fitted, "classes_", None), caught, **a) for a in answers])
    return results


def _has_empty_rounds(booster: Any) -> bool:
    """LightGBM keeps no tree for a round that finds no split, so its trees are not its rounds."""
    is_lightgbm = booster_library(booster) == "lightgbm"
    return is_lightgbm and booster.booster_.current_iteration() < booster.n_estimators


class _FirstRounds:
    """A fitted booster that predicts with only so many of its rounds."""

    def __init__(self, booster: Any, rounds: int) -> None:
        is_lightgbm = booster_library(booster) == "lightgbm"
        limit = {"num_iteration": rounds} if is_lightgbm else {"iteration_range": (0, rounds)}
        for method in _METHODS:
            if hasattr(booster, method):
                setattr(self, method, partial(getattr(booster, method), **limit))
