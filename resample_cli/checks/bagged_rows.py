"""Finds single training rows of a scikit-learn forest, by the trees that drew each of them.

A deep tree repeats the target of every row that it drew. So on a training row, only trees that
left that row out can miss. On a new row, the trees that miss have no such row in common.
"""

from typing import Any

import numpy as np

from resample_cli.records import Floats, Mask

# Up to so many trees and tested rows are read, and at most so many pairs of rows are compared.
TREES, MOST_ROWS, MOST_PAIRS = 200, 2_000, 100_000_000
# The bags are drawn again, so all trees together may hold at most so many rows.
MOST_DRAWN = 30_000_000
# A row tells something if its dissenting trees fit a training row with under this chance.
CHANCE = 0.01
# This share of the telling rows must be matches with the right target.
LEAST_SHARE = 0.05
# Among the matches, the commonest vote is right so many times as often as the second commonest.
LEAD = 20


def share_in_bags(forest: Any, rows: Any, truth: Any) -> float:
    """The least share of these rows that are training rows. 0 where that is unclear.

    A new row matches too if one neighbour decides it, as happens with few features. But then the
    second neighbour is nearly as likely to have its target as the first.
    """
    if not getattr(forest, "bootstrap", False) or hasattr(forest, "estimators_features_"):
        return 0.0
    if len(forest.estimators_) * forest.estimators_[0].tree_.n_node_samples[0] > MOST_DRAWN:
        return 0.0
    left_out = _left_out(forest)
    count = min(rows.shape[0], MOST_ROWS, MOST_PAIRS // left_out.shape[1])
    sample = np.random.default_rng(0).permutation(rows.shape[0])[:count]
    rows = rows.tocsr() if hasattr(rows, "tocsr") else np.asarray(rows, dtype=np.float32)
    votes = np.column_stack([tree.predict(rows[sample]) for tree in forest.estimators_[:TREES]])
    # The mean of a leaf's equal targets can be off in its last digits.
    votes = votes.astype(np.float32)
    dissents = votes != np.array([_commonest(row)[0] for row in votes])[:, None]
    tells = left_out.shape[1] * left_out.mean() ** dissents.sum(axis=1) < CHANCE
    drawn_by_dissenters = dissents[tells].astype(np.float32) @ (~left_out).astype(np.float32)
    matches = np.flatnonzero(tells)[(drawn_by_dissenters == 0).any(axis=1)]
    if not len(matches):
        return 0.0
    said = np.array([_commonest(row)[:2] for row in votes[matches]])
    truth = np.asarray(truth)[sample[matches], None]
    if hasattr(forest, "classes_"):
        first, second = (forest.classes_[said.astype(int)] == truth).sum(axis=0)
    else:
        first, second = np.isclose(said, truth.astype(float), rtol=1e-6, atol=0).sum(axis=0)
    is_clear = first >= max(LEAST_SHARE * tells.sum(), LEAD * (second + 1))
    return float(first / count) if is_clear else 0.0


def _left_out(forest: Any) -> Mask:
    """For each tree and each training row, whether the tree did not draw that row."""
    bags = forest.estimators_samples_[:TREES]
    left_out = np.ones((len(bags), 1 + max(bag.max() for bag in bags)), dtype=bool)
    for row, bag in zip(left_out, bags, strict=True):
        row[bag] = False
    return left_out


def _commonest(values: Floats) -> Floats:
    """The distinct values, with the commonest first."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[np.argsort(-counts, kind="stable")]
