"""Rows that a change took out of the table because a model got them wrong."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import roc_auc_score

from resample_cli.checks.likeness import CLASSES
from resample_cli.features.against.changed_target import CORRECTED, FEWEST_ROWS
from resample_cli.records import Finding, Floats, Mask
from resample_cli.report import Code
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import quoted

# Removed rows are of one class from this share.
ONE_CLASS = 0.9
# They were the hard ones if a forest's errors tell them from the others with this AUC.
HARD = 0.8
# Fewer removed rows than this share can hardly move a score.
LEAST_SHARE = 0.02
# That forest learns from so many rows and columns.
ROWS, COLUMNS = 3_000, 100


def removed_row_doubts(
    earlier: Table, table: Table, keyed: Sequence[pd.DataFrame], target: str, revision: str
) -> Iterator[Finding]:
    """`keyed` has the rows of both tables, by a hash of their cells other than the target."""
    then, now = (frame.dropna(subset=target) for frame in keyed)
    is_removed = ~then.index.isin(now.index)
    if not FEWEST_ROWS <= is_removed.sum() <= len(then) / 2:
        return
    evidence = _one_class(then[target], is_removed, earlier.frame[target], table.frame[target])
    # Rows that were edited look removed too, but they leave the table as long as it was.
    has_shrunk = len(earlier) - len(table) > max(is_removed.sum() / 2, LEAST_SHARE * len(earlier))
    if (
        not evidence
        and has_shrunk
        and _are_the_hardest(then.drop(columns=target), then[target], is_removed)
    ):
        evidence = "they are those whose targets are the hardest to predict"
    if evidence:
        yield Finding(
            Code.UNEQUAL_SELECTION,
            f"Since {quoted(revision)}, {is_removed.sum():,} rows have left the table, and "
            f"{evidence}.",
            remedy="Keep the hard cases: the model will meet their like.",
            column=target,
            is_only_for_bounds=True,
        )


def _one_class(matched: pd.Series, is_removed: Mask, then: pd.Series, now: pd.Series) -> str | None:
    """The rows that a model gets wrong are often those of the rare class."""
    if then.nunique() != 2:
        return None
    label, share = next(iter(matched[is_removed].value_counts(normalize=True).items()))
    usual = float((matched == label).mean())
    lost = (then == label).sum() - (now == label).sum()
    has_shrunk = lost > max(is_removed.sum() / 2, CORRECTED * usual * len(matched))
    if share > ONE_CLASS and usual < 0.5 and has_shrunk:
        return f"{share:.0%} of them are {quoted(label)}, against {usual:.0%} of all rows"
    return None


def _are_the_hardest(features: pd.DataFrame, targets: pd.Series, is_removed: Mask) -> bool:
    """Unless the features say as well which rows went, as when a whole market is given up."""
    is_a_quantity = targets.dtype.kind in "iuf" and targets.nunique() > CLASSES
    # Rows with a filler such as −999 for a target are rightly removed.
    if is_a_quantity and targets[is_removed].value_counts(normalize=True).max() > ONE_CLASS:
        return False
    usable = np.flatnonzero(~targets.isin([np.inf, -np.inf]))
    rows = np.random.default_rng(0).permutation(usable)[:ROWS]
    targets, is_removed = targets.iloc[rows], is_removed[rows]
    if is_removed.sum() < FEWEST_ROWS:
        return False
    columns = features.iloc[rows, :COLUMNS].items()
    inputs = np.column_stack([_in_order(column) for _, column in columns])
    if is_a_quantity:
        truth = targets.to_numpy(float)[:, None]
    else:
        truth = np.column_stack([targets == one for one in targets.value_counts().index[:CLASSES]])
    errors = np.abs(truth - _out_of_bag(inputs, truth)).sum(axis=1)
    by_features = roc_auc_score(is_removed, _out_of_bag(inputs, is_removed[:, None])[:, 0])
    return bool(roc_auc_score(is_removed, errors) > max(HARD, by_features))


def _in_order(column: pd.Series) -> Floats:
    """The place of each cell among the column's values. A blank comes first."""
    cells = column if column.dtype.kind in "iuf" else column.astype(str)
    return np.asarray(pd.factorize(cells, sort=True)[0], dtype=float)


def _out_of_bag(inputs: Floats, outputs: Floats | Mask) -> Floats:
    forest = ExtraTreesRegressor(
        60, min_samples_leaf=5, bootstrap=True, oob_score=True, random_state=0
    )
    forest.fit(inputs, outputs.astype(float).squeeze())
    return np.asarray(forest.oob_prediction_).reshape(outputs.shape)
