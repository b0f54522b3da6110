"""Ridge, Lasso and ElasticNet for every alpha from one Gram matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import linalg

from resample_cli.engine.fitting.split_data import SplitData
from resample_cli.engine.shortcuts.answers import Answers, catching
from resample_cli.estimators.introspection import check_params
from resample_cli.records import Component

WORST_CONDITION = 1e7
# The least share of the targets' sum of squares that the residuals must keep.
LEAST_RESIDUAL = 1e-8
# The share of the tolerance within which a duality gap is too near to call.
NEAR = 1e-7
# Below this tolerance, the Gram matrix's own rounding comes that near.
FINEST_TOLERANCE = 1e-7


def _means(data: SplitData, model: Any) -> tuple[Any, Any]:
    """What the model's intercept takes off the features, and off the targets."""
    return (data.features.mean(axis=0), data.targets.mean()) if model.fit_intercept else (0.0, 0.0)


def ridge_path(data: SplitData, ridges: Sequence[Component]) -> list[list[Answers] | None]:
    """One eigendecomposition serves every alpha.

    Applies to the default direct solver without sign constraints, and to each alpha that leaves the
    system well conditioned and the fit short of perfect. Elsewhere rounding would show in a score.
    """
    first = ridges[0].build()
    check_params(first)
    if first.solver not in ("auto", "cholesky") or first.positive:
        return [None] * len(ridges)
    centre, level = _means(data, first)
    features, targets = data.features - centre, data.targets - level
    is_tall = features.shape[0] >= features.shape[1]
    gram = features.T @ features if is_tall else features @ features.T
    spectrum, basis = linalg.eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
    alphas = np.array([ridge.params["alpha"] for ridge in ridges], dtype=float)
    rotated = basis.T @ (features.T @ targets if is_tall else targets)
    slopes = basis @ (rotated[:, None] / (np.maximum(spectrum, 0)[:, None] + alphas))
    slopes = slopes if is_tall else features.T @ slopes
    residuals = ((targets[:, None] - features @ slopes) ** 2).sum(axis=0)
    exact = (spectrum[-1] + alphas) <= WORST_CONDITION * (max(spectrum[0], 0) + alphas)
    exact &= residuals > LEAST_RESIDUAL * (data.targets @ data.targets)
    predictions = [((query - centre) @ slopes + level).T.copy() for query in data.queries]
    return [
        [Answers(predict=by_alpha[position]) for by_alpha in predictions] if is_exact else None
        for position, is_exact in enumerate(exact)
    ]


def lasso_path(data: SplitData, models: Sequence[Component]) -> list[list[Answers] | None]:
    """The estimator itself fits each alpha, from zero, so it takes the same steps as a plain fit.

    Applies to cyclic descent with more rows than columns. An alpha is refitted if rounding could
    have stopped it one pass sooner or later.
    """
    first, (rows, columns) = data.fresh(models[0]), data.features.shape
    is_usual = first.selection == "cyclic" and not first.precompute and first.l1_ratio > 0
    if not is_usual or rows <= columns or first.tol < FINEST_TOLERANCE:
        return [None] * len(models)
    centre, level = _means(data, first)
    features = np.asfortranarray(data.features - centre)
    targets = np.asarray(data.targets - level, dtype=float)
    gram = np.ascontiguousarray(features.T @ features)
    queries = [query - centre for query in data.queries]
    threshold = first.tol * (targets @ targets) / rows
    results: list[list[Answers] | None] = []
    for component in models:
        # If it passes a slightly looser test only where it clearly passes the real one, both agree.
        model = data.fresh(component).set_params(
            precompute=gram, fit_intercept=False, copy_X=False, tol=first.tol * (1 + NEAR)
        )
        with catching() as caught:
            model.fit(features, targets, check_input=False)
        residuals = targets - features @ model.coef_
        is_near = abs(model.dual_gap_ - threshold) <= NEAR * threshold
        if is_near or residuals @ residuals <= LEAST_RESIDUAL * (data.targets @ data.targets):
            results.append(None)
        else:
            results.append(
                [Answers(None, caught, predict=q @ model.coef_ + level) for q in queries]
            )
    return results
