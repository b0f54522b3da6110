"""The leaves of a trained model's trees: how large each was in training, and which rows it gets."""

import json
import math
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from resample_cli.estimators.introspection import library_of
from resample_cli.records import Floats, Ints, Mask

# Up to so many trees are read, from as many first rounds as keep rounds × rows under the budget.
TREES, BUDGET = 60, 10_000_000


class Tree(NamedTuple):
    # The training rows that each leaf had, by the leaf's number.
    sizes: pd.Series
    # The leaf of each tested row.
    leaves: Ints
    # XGBoost counts a row by the second derivative of its loss. The others count it as 1.
    weights: Floats | None = None
    # And a row of the second class so many times more, by its `scale_pos_weight`.
    positive_weight: float = 1.0

    def for_classes(self, is_second: Mask) -> "Tree":
        if self.weights is None:
            return self
        return self._replace(weights=self.weights * np.where(is_second, self.positive_weight, 1))

    @property
    def places(self) -> Ints:
        """Where each tested row's leaf stands in `sizes`."""
        return self.sizes.index.get_indexer(pd.Index(self.leaves))

    @property
    def filled(self) -> Floats:
        """The tested rows that each leaf gets."""
        return np.bincount(self.places, self.weights, len(self.sizes)).astype(float)


def reader_of(model: Any) -> Callable[[Any, Any], Iterator[Tree]] | None:
    """The function that gives the trees of this model, for some rows. None if it has no trees."""
    readers = {"lightgbm": _lightgbm, "xgboost": _xgboost, "catboost": _catboost}
    if library := library_of(model, readers):
        return readers[library]
    if hasattr(model, "_predictors"):
        return _histogram
    return _sklearn if hasattr(members_of(model)[0], "tree_") else None


def halfway_and_last(model: Any, rows: Any) -> tuple[Floats, Floats] | None:
    """A booster's predictions after half of its rounds, and after all. None for other models."""
    library = library_of(model, ("lightgbm", "xgboost", "catboost"))
    if library == "lightgbm":
        rounds = getattr(model, "booster_", model).current_iteration()
        halfway = model.predict(rows, num_iteration=max(rounds // 2, 1))
    elif library == "xgboost" and hasattr(model, "get_booster"):
        rounds = model.get_booster().num_boosted_rounds()
        halfway = model.predict(rows, iteration_range=(0, max(rounds // 2, 1)))
    elif library == "catboost":
        halfway = model.predict(rows, ntree_end=max(model.tree_count_ // 2, 1))
    elif hasattr(model, "staged_predict"):
        rounds = getattr(model, "n_iter_", None) or len(model.estimators_)
        halfway = next(islice(model.staged_predict(rows), rounds // 2, None))
    else:
        return None
    return halfway, model.predict(rows)


def _some(trees: int, rows: Any) -> range:
    last = min(trees, max(BUDGET // rows.shape[0], 1))
    return range(0, last, math.ceil(last / TREES))


def members_of(model: Any) -> Any:
    members = getattr(model, "estimators_", [model])
    return members.ravel() if isinstance(members, np.ndarray) else members


def _sklearn(model: Any, rows: Any) -> Iterator[Tree]:
    trees = members_of(model)
    rows = rows if hasattr(rows, "tocsr") else np.asarray(rows, dtype=np.float32)
    for number in _some(len(trees), rows):
        nodes = trees[number].tree_
        sizes = pd.Series(nodes.n_node_samples)[nodes.children_left < 0]
        # Bagging gives each of its trees the columns in another order.
        is_bagged = hasattr(model, "estimators_features_")
        own = rows[:, model.estimators_features_[number]] if is_bagged else rows
        yield Tree(sizes, trees[number].apply(own))


def _histogram(model: Any, rows: Any) -> Iterator[Tree]:
    """These trees do not name a row's leaf, but each leaf adds another value to the score."""
    staged = getattr(model, "staged_decision_function", model.staged_predict)
    wanted, before = _some(len(model._predictors), rows), model._baseline_prediction.ravel()[0]
    for number, scores in zip(range(wanted.stop), staged(rows), strict=False):
        after = scores.reshape(len(scores), -1)[:, 0].copy()
        if number in wanted:
            nodes = model._predictors[number][0].nodes
            leaves = nodes[nodes["is_leaf"] == 1]
            sizes = pd.Series(leaves["count"].astype(int)).groupby(leaves["value"].round(12)).sum()
            nearest = sizes.index.get_indexer(pd.Index(after - before), method="nearest")
            yield Tree(sizes.reset_index(drop=True), nearest)
        before = after


def _lightgbm(model: Any, rows: Any) -> Iterator[Tree]:
    booster = getattr(model, "booster_", model)
    counts = re.findall(r"^leaf_count=(.*)", booster.model_to_string(), re.MULTILINE)
    wanted = _some(len(counts), rows)
    leaves = booster.predict(rows, pred_leaf=True, num_iteration=wanted.stop)
    for number in wanted:
        yield Tree(pd.Series(np.array(counts[number].split(), dtype=int)), leaves[:, number])


def _xgboost(model: Any, rows: Any) -> Iterator[Tree]:
    import xgboost

    booster = model.get_booster() if hasattr(model, "get_booster") else model
    settings = json.loads(booster.save_config())["learner"]["objective"]
    objective = settings["name"]
    dumps = booster.get_dump(with_stats=True)
    if objective not in ("binary:logistic", "reg:squarederror"):
        return
    matrix = xgboost.DMatrix(rows, enable_categorical=True)
    wanted = _some(booster.num_boosted_rounds(), rows)
    leaves = booster.predict(matrix, pred_leaf=True, iteration_range=(0, wanted.stop))
    leaves = leaves.astype(np.intp).reshape(matrix.num_row(), -1)
    for number in wanted:
        covers = re.findall(r"(\d+):leaf=.*cover=(.*)", dumps[number])
        sizes = pd.Series({int(leaf): float(cover) for leaf, cover in covers})
        if objective == "reg:squarederror":
            yield Tree(sizes, leaves[:, number])
        elif number:
            earlier = booster.predict(matrix, iteration_range=(0, number))
            positive_weight = float(settings["reg_loss_param"]["scale_pos_weight"])
            yield Tree(sizes, leaves[:, number], earlier * (1 - earlier), positive_weight)


def _catboost(model: Any, rows: Any) -> Iterator[Tree]:
    import catboost

    sizes = np.split(model.get_leaf_weights(), np.cumsum(model.get_tree_leaf_counts())[:-1])
    wanted = _some(len(sizes), rows)
    pool = catboost.Pool(rows, cat_features=model.get_cat_feature_indices())
    leaves = model.calc_leaf_indexes(pool, ntree_end=wanted.stop)
    for number in wanted:
        yield Tree(pd.Series(sizes[number]), leaves[:, number])
