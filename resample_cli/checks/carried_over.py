"""A model that is not reset between folds has seen the test rows of every later fold."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from resample_cli.checks.predictions import lead_in_rank
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Finding, Floats, Outcomes
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# So many first splits are examined, each by so many rows.
SPLITS, MOST_ROWS = 10, 20_000
# The first fold is not so many times worse by chance, if it has this many errors, and those rank
# higher by so many standard errors.
RATIO, FEWEST_ERRORS, LEAD = 2, 15, 5
# Errors fall steadily if their rank correlation with the fold's number is under this, in so many.
FALLING, FEWEST_FOLDS = -0.85, 5


def carried_over_doubts(board: Scoreboard) -> Iterator[Finding]:
    """Shuffled folds are alike. Other folds may be sites, but those come in no order of ease."""
    design = board.design
    if design.dataset.time is not None or not design.dataset.target.exists:
        return
    for name, held_out in board.held_outs.items():
        if len(errors := _errors_by_fold(held_out)) < 2:
            return
        means = pd.Series([one.mean() for one in errors])
        is_first_worst = design.has_independent_folds and means.idxmax() == 0
        is_in_order = is_first_worst or _fall_steadily(means)
        if _first_errs_far_more(errors) and is_in_order and not _was_tuned_otherwise(held_out):
            yield Finding(
                Code.ALREADY_FITTED,
                f"{quoted(name)} errs over twice as much on the first fold as on "
                "the last ones, which that fold trained on. It seems to keep an earlier fit.",
                remedy="Let each fit start afresh, without a checkpoint or other shared state.",
                models=[name],
            )


def _errors_by_fold(held_out: HeldOut) -> list[Floats]:
    """Predictions that were made elsewhere may have a column of folds that was not declared."""
    plan, columns = held_out.design.plan, held_out.design.suspects.numbered_folds
    if plan.is_k_fold or plan.is_from_column:
        return [part.outcomes.errors[:MOST_ROWS] for part in held_out.splits[:SPLITS]]
    if plan.train_size or not columns:
        return []
    tested, folds = held_out.repeats[0], pd.Series(columns[0].codes, columns[0].rows)
    by_fold = pd.Series(tested.outcomes.errors).groupby(folds.reindex(tested.rows).to_numpy())
    return [np.asarray(errors, dtype=float) for _, errors in islice(by_fold, SPLITS)]


def _first_errs_far_more(errors: Sequence[Floats]) -> bool:
    first, *later = errors
    last = np.concatenate(later[len(later) // 2 :])
    is_first = np.arange(len(first) + len(last)) < len(first)
    return bool(
        first.mean() > RATIO * last.mean()
        and np.count_nonzero(first) >= FEWEST_ERRORS
        and lead_in_rank(np.append(first, last), is_first) > LEAD
    )


def _was_tuned_otherwise(held_out: HeldOut) -> bool:
    """Class weights that only some folds chose make them predict a rare class far too often."""

    def overpredicts(outcomes: Outcomes) -> bool:
        said, true = (
            np.bincount(labels, minlength=outcomes.class_count)
            for labels in (outcomes.predicted, outcomes.truth)
        )
        return bool((said > RATIO * true + FEWEST_ERRORS).any())

    folds = [part.outcomes for part in held_out.splits[:SPLITS]]
    return folds[0].class_count > 0 and overpredicts(folds[0]) and not all(map(overpredicts, folds))


def _fall_steadily(means: pd.Series) -> bool:
    return len(means) >= FEWEST_FOLDS and means.rank().corr(pd.Series(means.index)) < FALLING
