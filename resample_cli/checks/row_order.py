"""Predictions that only follow the order of the rows, in a file that is sorted by the target."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics.queries import grades_of, scores_to_rank
from resample_cli.records import Finding, Floats, Mask, Outcomes
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# So many steps from one row to the next do not go one way by chance, even with a few exceptions.
LEAST_STEPS, ONE_WAY = 30, 0.98
ROWS = 50_000


def _direction(values: Floats, follows: Mask, least: int) -> int:
    """1 if the values rise from row to row, −1 if they fall, and otherwise 0."""
    steps = np.sign(np.diff(values)[follows])
    steps = steps[steps != 0]
    is_sorted = len(steps) >= least and abs(steps.mean()) >= 2 * ONE_WAY - 1
    return int(np.sign(steps.mean())) if is_sorted else 0


def _never_starts_again(outcomes: Outcomes) -> bool:
    """In a file that was sorted by class and then by score, each class has low and high scores."""
    ranks = pd.Series(scores_to_rank(outcomes)).rank()
    return bool(abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) > ONE_WAY)


def _can_be_ranked(outcomes: Outcomes, are_queries: bool) -> bool:
    target, has_chances = outcomes.target, outcomes.probabilities is not None
    if target.classes is None:
        return target.exists
    if target.positive is None:
        return are_queries and has_chances
    return has_chances or outcomes.margins is not None


def row_order_doubts(board: Scoreboard) -> Iterator[Finding]:
    """A script that sorts its output, or returns the rows' numbers, then looks perfect."""
    dataset = board.design.dataset
    are_queries = any(metric.has_whole_units for metric in board.metrics)
    for name, held_out in board.held_outs.items() if dataset.time is None else ():
        first = held_out.splits[0]
        # Of a long file, rows at even distances show the same order.
        step = 1 if are_queries else max(len(first.rows) // ROWS, 1)
        order = np.argsort(first.rows, kind="stable")[::step]
        outcomes = first.outcomes.take(order)
        if not _can_be_ranked(outcomes, are_queries):
            continue
        follows = np.diff(dataset.series[first.rows[order]] * are_queries) == 0
        if not outcomes.class_count and not are_queries:
            # Rows with one target may stand in any order.
            follows &= np.diff(outcomes.truth) != 0
        predicted = _direction(scores_to_rank(outcomes), follows, LEAST_STEPS)
        true = _direction(grades_of(outcomes.target, outcomes.truth), follows, 1)
        if predicted and predicted == true and (are_queries or _never_starts_again(outcomes)):
            yield Finding(
                Code.LEAKAGE,
                f"The file is sorted by the target, and the predictions of {quoted(name)} follow "
                "the order of its rows.",
                remedy="Shuffle the rows, and check that each prediction is on its own row's line.",
                models=[name],
            )
