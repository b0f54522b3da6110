"""Some rows of a baseline's predictions are damaged, which the other model's predictions show."""

import math

import numpy as np
import pandas as pd

from resample_cli.checks.predictions import lead_in_rank
from resample_cli.records import Floats, Outcomes

MOST_ROWS = 200_000
# A filler stands in this share of the rows, among predictions that have over so many other values.
FILLED, GRADES, FEWEST_GRADES = 0.1, 200, 30
# A model that is cut off repeats its lowest or highest value. This share lies beyond a filler.
BEYOND = 0.05
# A filler at the bottom stands in at least so many rows, and this share of them.
FEWEST_FILLED, RARELY_FILLED = 30, 0.02
# In standard errors: how little its rows differ from all others, and how far their targets lie
# above those of the next lowest predictions.
TYPICAL, ABOVE_THE_NEXT = 3, 4
# A file is cut into up to so many blocks, of at least so many rows.
BLOCKS, BLOCK_ROWS = 30, 100
# The two models' rank correlation: at least this in most blocks, and under this in a lost one.
ALIKE, UNLIKE = 0.7, 0.25
# In standard errors: how clearly the other model still follows the truth in that block.
CLEAR = 3


def _one_column(outcomes: Outcomes) -> Floats | None:
    """The predicted values, or the probabilities of the second of two classes."""
    if not outcomes.class_count:
        return outcomes.predicted[:MOST_ROWS]
    if outcomes.class_count == 2 and outcomes.probabilities is not None:
        return outcomes.probabilities[:MOST_ROWS, 1]
    return None


def why_partly_filled(baseline: Outcomes, subject: Outcomes) -> str | None:
    """As after missing predictions were filled with 0.5, or with the mean."""
    own, other = _one_column(baseline), _one_column(subject)
    if own is None:
        return None
    levels, counts = np.unique(own, return_counts=True)
    filler, count = levels[counts.argmax()], counts.max()
    is_graded = len(levels) > max(min((len(own) - count) / 2, GRADES), FEWEST_GRADES)
    if not is_graded or count <= FILLED * len(own):
        return None
    # A tree has other large leaves too.
    stands_out = count > 5 * np.sort(counts)[-2]
    is_inside = min(np.mean(own < filler), np.mean(own > filler)) > BEYOND
    is_half = bool(baseline.class_count) and filler == 0.5
    is_shared = other is not None and np.unique(other, return_counts=True)[1].max() > count / 2
    if (is_half or (stands_out and is_inside)) and not is_shared:
        return f"gives exactly {filler:.4g} in {count / len(own):.0%} of the rows"
    return None


def why_filled_at_the_bottom(baseline: Outcomes, subject: Outcomes) -> str | None:
    """As after missing predictions were filled with 0 or −1.

    A model that is cut off at 0 has its zeros where the truth is lowest, and a tree has them in a
    few regions, which the subject tells apart too. A filler is anywhere.
    """
    own, other = _one_column(baseline), _one_column(subject)
    if own is None or other is None or len(own) != len(other) or own.min() > 0:
        return None
    is_lowest = own == own.min()
    if not max(FEWEST_FILLED, RARELY_FILLED * len(own)) <= is_lowest.sum() <= len(own) / 2:
        return None
    is_next = ~is_lowest & (own <= np.quantile(own[~is_lowest], 1 / 3))
    is_low = is_lowest | is_next
    truth = baseline.truth[:MOST_ROWS].astype(float)
    ranks = pd.Series(other).rank().to_numpy(float)
    signs = np.array([truth, ranks, np.abs(ranks - ranks.mean())])
    is_typical = all(abs(lead_in_rank(sign, is_lowest)) < TYPICAL for sign in signs)
    if is_typical and lead_in_rank(truth[is_low], is_lowest[is_low]) > ABOVE_THE_NEXT:
        return (
            f"gives exactly {own.min():.4g} in {is_lowest.mean():.0%} of the rows, whose targets "
            "are as high as the others'"
        )
    return None


def why_out_of_step(baseline: Outcomes, subject: Outcomes) -> str | None:
    """As after one batch came back in another order, or a line was lost near the end."""
    own, other = _one_column(baseline), _one_column(subject)
    if own is None or other is None or len(baseline) != len(subject) or len(own) < 5 * BLOCK_ROWS:
        return None
    table = pd.DataFrame({"own": own, "other": other, "truth": baseline.truth[:MOST_ROWS]})
    blocks = np.array_split(np.arange(len(own)), min(len(own) // BLOCK_ROWS, BLOCKS))
    correlations = [table.iloc[rows].corr("spearman") for rows in blocks]
    if not np.median([one["own"]["other"] for one in correlations]) >= ALIKE:
        return None
    for rows, one in zip(blocks, correlations, strict=True):
        is_lost = max(one["own"]["other"], one["own"]["truth"]) < UNLIKE
        if is_lost and one["other"]["truth"] > max(CLEAR / math.sqrt(len(rows)), UNLIKE):
            where = f"the tested rows {rows[0] + 1:,} to {rows[-1] + 1:,}"
            return f"is unrelated to the target in {where}, unlike elsewhere"
    return None
