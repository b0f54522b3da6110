"""Errors that cancel more exactly than those of new rows can.

A linear model's errors on its training rows add up to 0, also when weighted by any one feature.
So do those of forecasts that were rescaled to the true totals. Those of a tree, or of an isotonic
calibration, add up to 0 among the rows that share a prediction.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import special

from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Dataset, Finding, Floats, Ints, Outcomes
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# It takes so many different predictions. So many features are tried, each with so many rows.
MANY_VALUES, FEATURES, ROWS_EACH = 20, 30, 2
# The chance that the errors of new rows cancel so well.
CHANCE = 1e-6
# Errors whose sum is over so many standard errors from 0 are not examined further.
NEAR_ZERO = 0.2
# A probability in a file may have been rounded by so much. It takes so many rows that share one.
ROUNDING, AT_A_STEP = 6e-4, 5


def balanced_error_doubts(board: Scoreboard) -> Iterator[Finding]:
    """In shuffled folds, each tested row has trained the other models, so errors may cancel."""
    dataset, is_one_set = board.design.dataset, len(board.design.plan.splits) == 1
    if not dataset.target.exists or not (is_one_set or dataset.time is not None):
        return
    for name, held_out in board.held_outs.items():
        outcomes, rows = held_out.predictions.outcomes, held_out.predictions.rows
        errors = _signed_errors(outcomes)
        if is_one_set and _cancel_at_each_step(outcomes):
            evidence = "add up to 0 at each of its probabilities, more exactly than chance allows"
        elif errors is None or abs(errors.sum()) > NEAR_ZERO * np.linalg.norm(errors):
            continue
        elif is_one_set and _cancel_along_features(errors, dataset, rows):
            evidence = "are unrelated to every feature, more exactly than chance allows"
        elif _cancel(errors) and (dataset.time is not None or _fit_exactly(errors, outcomes)):
            evidence = "add up to exactly 0"
        else:
            continue
        yield Finding(
            Code.LEAKAGE,
            f"The errors of {quoted(name)} {evidence}. So it was fitted on these rows, or "
            "adjusted to their targets.",
            remedy="Test it on rows that it has never seen.",
            models=[name],
        )


def _cancel(values: Floats) -> bool:
    return bool(abs(values.sum()) < CHANCE * np.linalg.norm(values))


def _cancel_at_each_step(outcomes: Outcomes) -> bool:
    """On new rows, the events among those with one probability are binomial."""
    if outcomes.class_count != 2 or outcomes.probabilities is None:
        return False
    steps, codes, sizes = np.unique(
        outcomes.probabilities[:, 1], return_inverse=True, return_counts=True
    )
    is_used = (sizes >= AT_A_STEP) & (steps > 0) & (steps < 1)
    events = np.bincount(codes, outcomes.truth)[is_used]
    steps, sizes = steps[is_used], sizes[is_used]
    if (np.abs(events - sizes * steps) > sizes * ROUNDING).any():
        return False
    log_ways = -np.log(sizes + 1) - special.betaln(events + 1, sizes - events + 1)
    log_chances = log_ways + events * np.log(steps) + (sizes - events) * np.log1p(-steps)
    counts_that_match = np.ceil(2 * sizes * ROUNDING)
    return bool(np.sum(log_chances + np.log(counts_that_match)) < np.log(CHANCE))


def _fit_exactly(errors: Floats, outcomes: Outcomes) -> bool:
    """Out-of-fold errors of a balanced design cancel too, but not along the predictions."""
    if outcomes.probabilities is None:
        return _cancel(errors * outcomes.predicted)
    return _cancel(errors * special.logit(outcomes.probabilities[:, 1].clip(1e-15, 1 - 1e-15)))


def _signed_errors(outcomes: Outcomes) -> Floats | None:
    """None for few or round predictions, whose errors may cancel exactly by chance."""
    if not outcomes.class_count:
        said = outcomes.predicted
    elif outcomes.class_count == 2 and outcomes.probabilities is not None:
        said = outcomes.probabilities[:, 1]
    else:
        return None
    first = said[:1_000]
    unrounded = first[first.round(3) != first]
    return outcomes.truth - said if len(np.unique(unrounded)) >= MANY_VALUES else None


def _cancel_along_features(errors: Floats, dataset: Dataset, rows: Ints) -> bool:
    """With u = error × (1, features) for each row, (Σu)ᵀ(Σuuᵀ)⁻¹(Σu) is χ² on new rows."""
    columns = (values[rows].astype(float) for values in islice(dataset.numbers.values(), FEATURES))
    varied = [one for one in columns if np.isfinite(one).all() and np.ptp(one) > 0]
    if not varied or len(rows) < ROWS_EACH * len(varied):
        return False
    scaled = [(one - one.mean()) / one.std() for one in varied]
    products = errors[:, None] * np.column_stack([np.ones(len(rows)), *scaled])
    solution, _, degrees, _ = np.linalg.lstsq(products, np.ones(len(rows)), rcond=1e-6)
    statistic = max(float(products.sum(axis=0) @ solution), 0.0)
    # A stratified split has balanced the classes, which takes one degree of freedom.
    return bool(degrees > 1 and special.chdtr(degrees - 1, statistic) < CHANCE)
