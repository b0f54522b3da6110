"""Leave-one-out for LinearRegression and Ridge, from one fit on all rows.

Applies to a plain estimator whose encoded columns span the same space whichever row is left out.
That excludes imputed gaps, pooled rare categories, free text and steps.
"""

from typing import Any

import numpy as np
from scipy import linalg

from resample_cli.engine.fitting.split_data import SplitData, preprocessed
from resample_cli.engine.shortcuts.linear import LEAST_RESIDUAL, WORST_CONDITION
from resample_cli.records import MAX_CATEGORIES, Candidate, Dataset, Floats, Ints

HIGHEST_LEVERAGE = 0.99
# Singular values between these shares of the largest are neither clearly zero nor clearly not.
DOUBTFUL = (1e-13, 1e-4)
# The least share of a numeric column's variance that must remain without the row.
LEAST_VARIANCE = 0.01
# The systems of this many cells in all are solved at a time.
CELLS = 2**20


def applies(dataset: Dataset, candidate: Candidate) -> bool:
    name, params = candidate.estimator.sklearn_name, candidate.estimator.params
    plain = (name == "LinearRegression" and not params) or (
        name == "Ridge" and params.keys() <= {"alpha", "random_state"}
    )
    if not plain or candidate.weighted or candidate.steps or candidate.preprocess != "auto":
        return False
    return all(
        name not in dataset.with_gaps
        if kind == "numeric"
        else kind == "categorical" and len(dataset.categorical[name].levels) + 1 < MAX_CATEGORIES
        for name, kind in candidate.features
    )


def left_out_predictions(dataset: Dataset, candidate: Candidate, rows: Ints) -> Floats:
    """What the fit on all other rows predicts for each, or NaN where it must be refitted."""
    data = preprocessed(dataset, candidate, rows, [], seed=0, threads=1)
    if candidate.estimator.sklearn_name == "Ridge":
        return _of_ridge(data, candidate.estimator.params.get("alpha", 1.0))
    return _of_least_squares(data)


def _of_least_squares(data: SplitData) -> Floats:
    """By the hat matrix: a left-out residual is e / (1 − h).

    A row of leverage near 1, such as the only one of its category, is refitted.
    """
    centred = data.features - data.features.mean(axis=0)
    basis, singular, _ = linalg.svd(centred, full_matrices=False, check_finite=False)
    shares = singular / singular[0] if singular[0] > 0 else singular
    basis, targets = basis[:, shares > DOUBTFUL[0]], data.targets - data.targets.mean()
    residuals = targets - basis @ (basis.T @ targets)
    leverage = 1 / len(targets) + (basis**2).sum(axis=1)
    nearly_perfect = residuals @ residuals <= LEAST_RESIDUAL * (data.targets @ data.targets)
    if nearly_perfect or ((shares > DOUBTFUL[0]) & (shares < DOUBTFUL[1])).any():
        return np.full(len(targets), np.nan)
    slack = np.where(leverage > HIGHEST_LEVERAGE, np.nan, 1 - leverage)
    return np.asarray(data.targets - residuals / slack)


def _of_ridge(data: SplitData, alpha: Any) -> Floats:
    """Take each row's share out of the sums of all rows.

    The scaler is refitted too, since it decides how much each column is penalised. The hat matrix
    alone would keep the scale of all rows. A row with most of a column's variance is refitted.
    """
    assert data.encoder is not None
    (count, width), numeric = data.features.shape, len(data.encoder.scale)
    predicted = np.full(count, np.nan)
    if type(alpha) not in (int, float) or alpha <= 0 or count <= width + 1:
        return predicted
    features = data.features - data.features.mean(axis=0)
    targets = data.targets - data.targets.mean()
    gram, moments = features.T @ features, features.T @ targets
    spectrum = np.linalg.eigvalsh(gram)
    if spectrum[-1] + alpha > WORST_CONDITION * alpha:
        return predicted
    # Without a row, the means move away from it, so it lies this much farther from them.
    stretch, diagonal = count / (count - 1), np.arange(width)
    variances = (gram.diagonal() - stretch * features**2)[:, :numeric] / (count - 1)
    penalties = alpha * np.column_stack([variances, np.ones((count, width - numeric))])
    rows = np.flatnonzero((variances >= LEAST_VARIANCE).all(axis=1))
    for part in np.array_split(rows, len(rows) * width**2 // CELLS + 1):
        own = features[part]
        systems = gram - stretch * own[:, :, None] * own[:, None, :]
        systems[:, diagonal, diagonal] += penalties[part]
        sides = moments - stretch * own * targets[part, None]
        slopes = np.linalg.solve(systems, sides[:, :, None])[:, :, 0]
        predicted[part] = data.targets[part] - stretch * (
            targets[part] - (own * slopes).sum(axis=1)
        )
    residuals = (data.targets - predicted)[rows]
    is_exact = residuals @ residuals > LEAST_RESIDUAL * (data.targets @ data.targets)
    return predicted if is_exact else np.full(count, np.nan)
