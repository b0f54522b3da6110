"""Finds the tested rows in a trained model that keeps its training rows, or counts them."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse, stats
from sklearn.pipeline import Pipeline

from resample_cli.checks.bagged_rows import share_in_bags
from resample_cli.checks.seen_rows import share_of_copies
from resample_cli.errors import USER_FAILURES
from resample_cli.estimators.trees import Tree, halfway_and_last, reader_of
from resample_cli.records import Floats, Mask

# The attributes in which neighbours, support vector machines and kernel models keep rows.
_ROWS = ("_fit_X", "support_vectors_", "X_fit_", "X_train_")
# The chance that new rows fit the leaves so well, and that they fill them so evenly.
CHANCE, CHANCE_OF_EVEN = 1e-6, 1e-3
# So many trees of a forest are searched for leaves that the rows fit, and so many draws show how
# much the filling of leaves varies.
FOREST, DRAWS = 10, 50
# In standard errors: how much more sure of these rows an ensemble could be, and a lone tree.
MODESTY_OF_MANY, MODESTY_OF_ONE = 1, -2
# In standard errors: how clearly the late rounds of a booster move towards its training targets.
LATE_GAIN = 3


def seen_share(
    model: Any, tested: Any, truth: Any, is_second: Mask, modesty: Callable[[], float]
) -> float:
    """The least share of these rows that the model was trained on. 0 where nothing shows that.

    `truth` has their targets, and `is_second` marks the rows of the model's second class.
    `modesty` gives `modesty_of` the model's predictions.
    """
    is_pipeline = isinstance(model, Pipeline) and len(model) > 1
    last = model[-1] if isinstance(model, Pipeline) else model
    members, inner = getattr(last, "__dict__", {}), _models_within(last)
    kept = [members[name] for name in _ROWS if isinstance(members.get(name), np.ndarray)]
    # Rows that the model cannot take, or warns of, are reported when it predicts.
    with suppress(*USER_FAILURES), warnings.catch_warnings(action="ignore"):
        if is_pipeline and (share := _share_in_samplers(model, tested)):
            return share
        read_trees = reader_of(last)
        needs_rows = kept or read_trees or inner
        rows = _prepared(model.steps[:-1], tested) if is_pipeline and needs_rows else tested
        if inner:
            return max(seen_share(one, rows, truth, is_second, modesty) for one in inner)
        if read_trees is None:
            copies = [share_of_copies(own, np.asarray(rows, dtype=float)) for own in kept]
            return max(copies, default=0.0)
        trees = [tree.for_classes(is_second) for tree in read_trees(last, rows)]
        # Unless the trees drew their rows, all count the same rows, and one says enough.
        if share := _share_by_fit(trees[: FOREST if getattr(last, "bootstrap", False) else 1]):
            return share
        share = _share_by_evenness(trees) if trees else 0.0
        # New rows are as even where they follow a design, but their targets surprise the model.
        if share and modesty() > (MODESTY_OF_MANY if len(trees) > 1 else MODESTY_OF_ONE):
            return share
        is_regressor = not hasattr(last, "predict_proba")
        if share and is_regressor and _late_gain(last, rows, truth) > LATE_GAIN:
            return share
        return share_in_bags(last, rows, truth)
    return 0.0


def _share_in_samplers(pipeline: Pipeline, tested: Any) -> float:
    """SMOTE keeps the rows of the rare class, among which it sought neighbours."""
    for position, (_, step) in enumerate(pipeline.steps):
        if (kept := getattr(getattr(step, "nn_k_", None), "_fit_X", None)) is not None:
            rows = _prepared(pipeline.steps[:position], tested)
            is_dense = isinstance(kept, np.ndarray) and not sparse.issparse(rows)
            # SMOTENC keeps other columns than it is given.
            if is_dense and kept.shape[1] == rows.shape[1]:
                return share_of_copies(kept, np.asarray(rows, dtype=float))
    return 0.0


def _prepared(steps: Sequence[tuple[str, Any]], rows: Any) -> Any:
    """What the next step gets. A step that resamples, such as SMOTE, acts only in the fit."""
    for _, step in steps:
        rows = step.transform(rows) if hasattr(step, "transform") else rows
    return rows


def _models_within(model: Any) -> list[Any]:
    """The fitted models in a wrapper of scikit-learn, such as a calibration or a vote."""
    kind = type(model).__name__
    if isinstance(model, Pipeline):
        return [model]
    for name in ("regressor_", "best_estimator_"):
        if hasattr(model, name):
            return [getattr(model, name)]
    if kind == "CalibratedClassifierCV":
        return [model.calibrated_classifiers_[0].estimator]
    if kind.startswith(("Voting", "Stacking", "OneVsRest")):
        return list(getattr(model, "estimators_", ()))
    if kind in ("FrozenEstimator", "TunedThresholdClassifierCV", "FixedThresholdClassifier"):
        return [getattr(model, "estimator_", model.estimator)]
    return []


def modesty_of(truth: Floats, predicted: Floats) -> float:
    """The z of the slope of the errors on the predictions, with a column for each class.

    Shrinkage makes it positive on an ensemble's training rows. Overfitting makes it negative on
    new rows.
    """
    products = ((truth - predicted) * (predicted - predicted.mean(axis=0))).sum(axis=1)
    return float(products.sum() / max(np.linalg.norm(products), 1e-300))


def _late_gain(model: Any, rows: Any, truth: Any) -> float:
    """The z of the slope of the errors on what the later half of a booster's rounds has added.

    Those rounds fit the noise of the training rows, and stop short of it. On new rows they do harm.
    """
    if (said := halfway_and_last(model, rows)) is None:
        return 0.0
    products = (truth - said[1]) * (said[1] - said[0])
    return float(products.sum() / max(np.linalg.norm(products), 1e-300))


def _share_by_fit(trees: Sequence[Tree]) -> float:
    """Rows that include the training rows fill every leaf again, and some of the training rows
    overfill none. New rows leave some leaves short, and overfill others."""
    by_chance, share = 1.0, 0.0
    for tree in trees:
        sizes, count = tree.sizes.to_numpy(), len(tree.leaves)
        expected, more = sizes * count / sizes.sum(), count - sizes.sum()
        is_misfit = tree.filled < sizes if more >= 0 else tree.filled > sizes
        if tree.weights is not None or is_misfit.any():
            return 0.0
        if more == 0:
            by_chance *= float(stats.multinomial.pmf(sizes, count, sizes / count))
        elif more > 0:
            by_chance *= np.prod(stats.poisson.sf(sizes - 1, expected))
        else:
            by_chance *= np.prod(stats.poisson.cdf(sizes, expected))
        share = min(sizes.sum() / count, 1.0)
    return share if by_chance < CHANCE else 0.0


def _share_by_evenness(trees: Sequence[Tree]) -> float:
    """Pearson's χ² of the leaves by tested and training rows is too small where those overlap.

    With n tested rows, of which k are among the N training rows, χ² shrinks to 1 − 2k/(n + N) of
    its mean. The trees are alike, so its distribution is found by giving the rows random signs.
    """
    count = len(trees[0].leaves)
    signs = np.sign(np.random.default_rng(0).random((count, DRAWS), np.float32) - 0.5)
    observed, drawn, ratios = 0.0, np.zeros(DRAWS), []
    for tree in trees:
        filled, sizes = tree.filled, tree.sizes.to_numpy()
        both = np.maximum(filled + sizes, 1e-12)
        ratio = filled.sum() / both.sum()
        weights: Any = np.ones(count, np.float32) if tree.weights is None else tree.weights
        members = sparse.csr_array((weights, (tree.places, np.arange(count))), (len(both), count))
        sums = members @ signs
        sums -= np.outer(both / both.sum(), sums.sum(axis=0))
        observed += np.sum((filled - ratio * both) ** 2 / both)
        drawn += (1 - ratio) * (sums**2 / both[:, None]).sum(axis=0)
        ratios.append(ratio)
    shrinkage, degrees = observed / drawn.mean(), 2 * drawn.mean() ** 2 / drawn.var()
    highest = shrinkage * degrees / stats.chi2.ppf(CHANCE_OF_EVEN, degrees)
    return float(np.clip((1 - highest) / (2 * np.mean(ratios)), 0, 1))
