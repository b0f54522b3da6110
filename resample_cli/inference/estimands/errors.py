"""The errors behind a mean loss of values, and their tail."""

import numpy as np

from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.tails import Tail
from resample_cli.metrics import Metric
from resample_cli.metrics.scorers import LossScorer, Scorer

# Costs have a tail if their total is as skewed as if fewer rows than this made it.
DOMINANT_ROWS = 8


def _tail_of_costs(scorer: Scorer, rows: float) -> Tail:
    """Costs of wrong labels, which can differ by row as the amounts of frauds do."""
    if not isinstance(scorer, LossScorer) or len(np.unique(scorer.losses)) <= 4:
        return Tail()
    centred = scorer.centred_losses
    if not centred**2 @ centred / (centred @ centred) ** 1.5 > DOMINANT_ROWS**-0.5:
        return Tail()
    return Tail.of(scorer.losses, rows)


def tail_of(metric: Metric, held_out: HeldOut) -> Tail:
    outcomes = held_out.counted_outcomes
    # The losses of probabilities are meant to come from the few rows that are wrong.
    is_of_mistakes = metric.scale == "loss" and metric.reads == "labels"
    if outcomes is None or not is_of_mistakes or not held_out.design.allows_for_the_unseen:
        return Tail()
    if not metric.is_of_errors:
        return _tail_of_costs(metric.base(outcomes), held_out.effective_rows)
    scorer = metric.base(outcomes)
    if not isinstance(scorer, LossScorer) or not np.isfinite(scorer.value):
        return Tail()
    tail = held_out.tail_of_errors
    if metric.is_relative and tail != Tail():
        sizes = np.sqrt(scorer.losses) if metric.squares else scorer.losses
        errors = np.sign(outcomes.truth - outcomes.predicted) * sizes
        tail = Tail.of(errors, held_out.effective_rows)
    return tail._replace(is_squared=metric.squares)
