"""Weights that go with a model's results, so that its failures count for little or nothing."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Finding, Floats, Outcomes
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# So many rows without weight matter if they are worse by so many standard errors, and if they
# would move the mean result by this share of its spread. Or if so few all have the worst result.
FEWEST_ROWS, CLEARLY, LEAST_SHIFT = 5, 5, 0.05
# From this rank correlation, in so many first rows, a weight is the model's own confidence.
ONE_COLUMN, MOST_ROWS = 0.99, 20_000


def flattering_weight_doubts(board: Scoreboard) -> Iterator[Finding]:
    weights = board.design.dataset.target.weights
    for name, held_out in board.held_outs.items() if weights and weights.are_uneven else ():
        outcomes = held_out.repeats[0].outcomes
        assert weights is not None and outcomes.weights is not None
        if count := _weightless_failures(outcomes, outcomes.weights):
            evidence = f"{count:,} rows have the weight 0, and {quoted(name)} does worse in those."
            remedy = "Give failures a weight too."
        elif _is_confidence(outcomes, outcomes.weights):
            evidence = f"{quoted(weights.name)} only says how sure {quoted(name)} is of each row."
            remedy = "Weight rows only by what is known before the prediction."
        elif _falls_with_the_error(outcomes, outcomes.weights):
            evidence = f"{quoted(weights.name)} is lowest exactly where {quoted(name)} errs most."
            remedy = "Weight rows only by what is known before the prediction."
        else:
            continue
        yield Finding(Code.UNEVEN_WEIGHTS, evidence, remedy=remedy, models=[name])


def _weightless_failures(outcomes: Outcomes, weights: Floats) -> int:
    """A weight such as the count of tokens is 0 for a failed call, which then does not count."""
    # Marks stand in the place of errors, and are mostly better high.
    losses = outcomes.errors if outcomes.target.exists else -outcomes.errors
    own, others = losses[weights == 0], losses[weights > 0]
    if len(own) < FEWEST_ROWS or len(others) < FEWEST_ROWS:
        return 0
    lead = own.mean() - others.mean()
    is_clear = lead > CLEARLY * losses.std() * np.sqrt(1 / len(own) + 1 / len(others))
    matters = losses.mean() - others.mean() > LEAST_SHIFT * losses.std()
    return len(own) if is_clear and (matters or own.min() == losses.max()) else 0


def _falls_with_the_error(outcomes: Outcomes, weights: Floats) -> bool:
    if not outcomes.target.exists or len(weights) < 10 * FEWEST_ROWS:
        return False
    pairs = pd.DataFrame({"weight": weights[:MOST_ROWS], "error": outcomes.errors[:MOST_ROWS]})
    return bool(pairs.corr("spearman").to_numpy()[0, 1] < -ONE_COLUMN)


def _is_confidence(outcomes: Outcomes, weights: Floats) -> bool:
    if outcomes.probabilities is None or len(np.unique(weights[:MOST_ROWS])) < 20:
        return False
    chances = outcomes.probabilities[:MOST_ROWS]
    of_truth = chances[np.arange(len(chances)), outcomes.truth[:MOST_ROWS]]
    said = [chances.max(axis=1), of_truth, chances[:, outcomes.target.positive or 0]]
    columns = pd.DataFrame(np.column_stack([weights[:MOST_ROWS], *said]))
    return bool((columns.corr("spearman").to_numpy()[0, 1:] > ONE_COLUMN).any())
