"""A model that is not reset between folds has seen the test rows of every later fold."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from resample_cli.checks.predictions import lead_in_rank
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Finding, Floats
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
    if not (design.plan.is_k_fold or design.plan.is_from_column):
        return
    for name, held_out in board.held_outs.items():
        if len(held_out.splits) < 2:
            return
        errors = [part.outcomes.errors[:MOST_ROWS] for part in held_out.splits[:SPLITS]]
        means = pd.Series([one.mean() for one in errors])
        is_first_worst = design.has_independent_folds and means.idxmax() == 0
        if _first_errs_far_more(errors) and (is_first_worst or _fall_steadily(means)):
            yield Finding(
                Code.ALREADY_FITTED,
                f"{quoted(name)} errs over twice as much on the first fold as on "
                "the last ones, which that fold trained on. It seems to keep an earlier fit.",
                remedy="Let each fit start afresh, without a checkpoint or other shared state.",
                models=[name],
            )


def _first_errs_far_more(errors: Sequence[Floats]) -> bool:
    first, *later = errors
    last = np.concatenate(later[len(later) // 2 :])
    is_first = np.arange(len(first) + len(last)) < len(first)
    return bool(
        first.mean() > RATIO * last.mean()
        and np.count_nonzero(first) >= FEWEST_ERRORS
        and lead_in_rank(np.append(first, last), is_first) > LEAD
    )


def _fall_steadily(means: pd.Series) -> bool:
    return len(means) >= FEWEST_FOLDS and means.rank().corr(pd.Series(means.index)) < FALLING
