"""What the order of the rows gives away: predictions that only follow it, or a subject's rows."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from resample_cli.checks import likeness
from resample_cli.checks.undeclared import group_findings, targets_of
from resample_cli.inference.estimands.held_out import Design
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics.queries import grades_of, scores_to_rank
from resample_cli.records import Finding, Floats, Mask, Outcomes
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# So many steps from one row to the next do not go one way by chance, even with a few exceptions.
LEAST_STEPS, ONE_WAY = 30, 0.98
ROWS, COLUMNS = 50_000, 20
# Rows lie in blocks from this correlation between neighbours, if it is gone so many rows later.
IN_BLOCKS, FAR = 0.5, 50


def _direction(values: Floats, follows: Mask, least: int) -> int:
    """1 if the values rise from row to row, −1 if they fall, and otherwise 0."""
    steps = np.sign(np.diff(values)[follows])
    steps = steps[steps != 0]
    is_sorted = len(steps) >= least and abs(steps.mean()) >= 2 * ONE_WAY - 1
    return int(np.sign(steps.mean())) if is_sorted else 0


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
        if predicted and predicted == true:
            yield Finding(
                Code.LEAKAGE,
                f"The file is sorted by the target, and the predictions of {quoted(name)} follow "
                "the order of its rows.",
                remedy="Shuffle the rows, and check that each prediction is on its own row's line.",
                models=[name],
            )


def block_doubts(design: Design) -> Iterator[Finding]:
    """A subject's rows may follow one another in a file that no longer names the subject.

    In a file that is sorted by its target, or by a slow time, rows far apart are alike too.
    """
    dataset, count = design.dataset, min(design.dataset.first_file_rows, ROWS)
    has_role = dataset.group or dataset.time or design.suspects.times or design.plan.is_from_column
    if has_role or not design.plan.train_size or dataset.test_file_rows or count < 5 * FAR:
        return
    targets = likeness.columns_of(dataset.target, np.arange(count))
    if (alike := _at_lag(targets, 1)) < IN_BLOCKS or abs(_at_lag(targets, FAR)) > alike / 4:
        return
    if group_findings(design.suspects.groups, targets_of(dataset.target)):
        return
    columns = [values[:count] for values in islice(dataset.numbers.values(), COLUMNS)]
    if columns and np.median([_at_lag(likeness.ranks_of(own), 1) for own in columns]) >= IN_BLOCKS:
        yield Finding(
            Code.POSSIBLE_GROUP,
            f"Neighbouring rows have similar features and targets (correlation {alike:.2f}), "
            "unlike rows that are further apart. They may be of one subject, which a model can "
            "remember.",
            remedy="Add the column that names the subject or the time, and declare its role.",
        )


def _at_lag(values: Floats, lag: int) -> float:
    """The correlation of each row with the one so many rows later."""
    centred = np.nan_to_num(values - pd.DataFrame(values).mean().to_numpy())
    return float((centred[lag:] * centred[:-lag]).sum() / max((centred**2).sum(), 1e-300))
