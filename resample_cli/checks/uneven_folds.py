"""Folds of very unlike size, whose mean score is not the score of the rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import Metric
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# The largest fold has so many times the mean number of rows.
UNEVEN = 2


def uneven_fold_doubts(board: Scoreboard) -> Iterator[Finding]:
    """Each fold counts once, so twenty small sites can hide a large one where the model fails."""
    plan = board.design.plan
    if not plan.is_from_column:
        return
    weights = board.design.dataset.target.weights
    sizes = [len(s.test) if weights is None else weights.values[s.test].sum() for s in plan.splits]
    if max(sizes) * len(sizes) < UNEVEN * sum(sizes):
        return
    for name, held_out in board.held_outs.items():
        scores = board.scores(name)
        for metric in (one for one in board.metrics if one.unit is None and not one.pooled):
            score, pooled = scores[metric.name], _of_all_rows(metric, held_out, sizes)
            if np.isnan(pooled):
                continue
            if score.low is None or score.high is None or score.low <= pooled <= score.high:
                continue
            yield Finding(
                Code.FEW_GROUPS,
                f"One fold has {max(sizes) / sum(sizes) * plan.repeat_count:.0%} of the "
                f"{'rows' if weights is None else 'weight'}, but counts as any other. If each "
                f"counts by its size, the {metric.name} of {quoted(name)} is {pooled:.3g}, which "
                "lies outside its interval.",
                remedy="To count every row, declare the column as the group.",
                models=[name],
                metrics=[metric.name],
            )


def _of_all_rows(metric: Metric, held_out: HeldOut, sizes: Sequence[float]) -> float:
    """An AUC of all rows together would also rank the folds against one another."""
    if metric.by_row:
        return metric.score(held_out.repeats[0].outcomes)
    scores = np.array([metric.score(fold.outcomes) for fold in held_out.splits])
    weights = np.where(np.isnan(scores), 0, sizes)
    return float(np.nan_to_num(scores) @ weights / weights.sum()) if weights.any() else np.nan
