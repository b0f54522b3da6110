"""Finds the tested rows in a trained model that keeps its training rows, or counts them."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.pipeline import Pipeline

from resample_cli.errors import USER_FAILURES
from resample_cli.estimators.introspection import library_of
from resample_cli.models.trained.adapter import Numbered, Plain
from resample_cli.records import Floats, Ints

# The attributes in which neighbours, support vector machines and kernel models keep rows.
_ROWS = ("_fit_X", "support_vectors_", "X_fit_", "X_train_")
FEWEST_COPIES, LEAST_SHARE = 5, 0.02
TREES, CHANCE = 10, 1e-6
# How many training rows each leaf had, and the function that gives the leaves of rows.
_Tree = tuple[pd.Series, Callable[[Any], Ints]]


def seen_share(model: Any, tested: Any) -> float:
    """The least share of these rows that the model was trained on. 0 where nothing shows that."""
    while isinstance(model, Numbered | Plain):
        model = model.model if isinstance(model, Numbered) else model.native
    model = getattr(model, "best_estimator_", model)
    is_pipeline = isinstance(model, Pipeline) and len(model) > 1
    last = model[-1] if isinstance(model, Pipeline) else model
    members = getattr(last, "__dict__", {})
    kept = [members[name] for name in _ROWS if isinstance(members.get(name), np.ndarray)]
    # Rows that the model cannot take, or warns of, are reported when it predicts.
    with suppress(*USER_FAILURES), warnings.catch_warnings(action="ignore"):
        trees = list(_trees(last))
        rows = model[:-1].transform(tested) if is_pipeline and (kept or trees) else tested
        shares = [_share_of_copies(own, np.asarray(rows, dtype=float)) for own in kept]
        return max([*shares, _share_by_leaves(trees, rows) if trees else 0.0])
    return 0.0


def _share_of_copies(kept: Floats, tested: Floats) -> float:
    """A new row is a copy by chance about as often as a kept row has a twin (Good and Turing), or
    as independent columns would make it one."""
    known, asked = (
        pd.util.hash_pandas_object(pd.DataFrame(one.astype(np.float32)), index=False)
        for one in (kept, tested)
    )
    ties = [np.sum(pd.Series(one).value_counts(normalize=True) ** 2) for one in kept.T]
    by_chance = max(known.duplicated(keep=False).mean(), len(kept) * np.prod(ties))
    copies = asked.isin(known)
    is_clear = copies.sum() >= FEWEST_COPIES and copies.mean() > LEAST_SHARE + 3 * by_chance
    return float(copies.mean()) if is_clear else 0.0


def _trees(model: Any) -> Iterator[_Tree]:
    """Only the first tree, unless the trees drew their rows and so tell different things."""
    if library_of(model, ["lightgbm"]):
        booster = getattr(model, "booster_", model)
        lines = booster.model_to_string(num_iteration=1).splitlines()
        counts = next(line for line in lines if line.startswith("leaf_count="))
        sizes = pd.Series(np.array(counts.partition("=")[2].split(), dtype=int))
        yield sizes, lambda rows: booster.predict(rows, num_iteration=1, pred_leaf=True)[:, 0]
        return
    trees = getattr(model, "estimators_", [model])
    count = TREES if getattr(model, "bootstrap", False) else 1
    for one in (trees.ravel() if isinstance(trees, np.ndarray) else trees)[:count]:
        if hasattr(one, "tree_"):
            sizes = pd.Series(one.tree_.n_node_samples)[one.tree_.children_left < 0]
            yield sizes, partial(_leaves_in, one)


def _leaves_in(tree: Any, rows: Any) -> Any:
    return tree.apply(np.asarray(rows, dtype=np.float32))


def _share_by_leaves(trees: Sequence[_Tree], rows: Any) -> float:
    """Rows that include the training rows fill every leaf again, and some of the training rows
    overfill none. New rows leave some leaves short, and overfill others."""
    by_chance = 1.0
    for sizes, leaves_of in trees:
        filled = pd.Series(leaves_of(rows)).value_counts().reindex(sizes.index, fill_value=0)
        expected, more = sizes * len(rows) / sizes.sum(), len(rows) - sizes.sum()
        if (filled < sizes).any() if more >= 0 else (filled > sizes).any():
            return 0.0
        if more == 0:
            by_chance *= stats.multinomial.pmf(list(sizes), len(rows), list(sizes / len(rows)))
        elif more > 0:
            by_chance *= np.prod(stats.poisson.sf(sizes - 1, expected))
        else:
            by_chance *= np.prod(stats.poisson.cdf(sizes, expected))
    return min(float(sizes.sum() / len(rows)), 1.0) if by_chance < CHANCE else 0.0
