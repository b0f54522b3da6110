"""A model that gives a stand-in such as 0 or -1 for the rows that it fails on."""

from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Finding, Outcomes, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# It takes so many such rows, beside so many different real answers.
FEWEST_FAILED, GRADED = 10, 100
# A probability of 0 is no answer if so many such rows have that class, and if it is so many times
# as common there as in the rows with the next lowest probabilities.
FEWEST_WRONG, MORE_OFTEN = 15, 2


def failed_answer_doubts(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    if not board.design.dataset.target.exists:
        return
    for name, held_out in board.held_outs.items():
        own = [rule for rule in rules if rule.subject == name]
        # The scores of a ranker have no unit.
        if not own or any(metric.has_whole_units for metric in board.metrics):
            continue
        outcomes = held_out.repeats[0].outcomes
        find = _impossible_probability if outcomes.class_count else _impossible_value
        if evidence := find(outcomes):
            yield Finding(
                Code.MODEL_DIFFERS,
                f"{quoted(name)} {evidence}. It seems to fail on those rows.",
                remedy="Unless a rule of yours sets that, check how it treats blanks and errors.",
                models=[name],
                rules=own,
            )


def _impossible_value(outcomes: Outcomes) -> str | None:
    """A model that is cut off at 0 has its zeros where the truth is small."""
    truth, predicted = outcomes.truth, outcomes.predicted
    is_failed = predicted <= 0
    if truth.min() <= 0 or is_failed.sum() < FEWEST_FAILED or np.ptp(predicted[is_failed]):
        return None
    is_typical = np.median(truth[is_failed]) > np.quantile(truth, 0.25)
    if not is_typical or len(np.unique(predicted)) < GRADED:
        return None
    return (
        f"predicts exactly {predicted[is_failed][0]:g} for {is_failed.sum():,} rows with usual "
        "targets, which are always above 0"
    )


def _impossible_probability(outcomes: Outcomes) -> str | None:
    """A forest's votes have few values. A probability that has saturated has neighbours."""
    if outcomes.class_count != 2 or outcomes.probabilities is None:
        return None
    for label, chances in enumerate(outcomes.probabilities.T):
        is_failed, is_of_class = chances == 0, outcomes.truth == label
        others, wrong = chances[~is_failed], int(is_of_class[is_failed].sum())
        if wrong < FEWEST_WRONG or len(np.unique(others)) <= max(len(others) / 2, GRADED):
            continue
        next_lowest = is_of_class[~is_failed][np.argsort(others)[: is_failed.sum()]]
        if others.min() > 1e-6 and wrong / is_failed.sum() > MORE_OFTEN * next_lowest.mean():
            return (
                f"gives {quoted(outcomes.target.class_names[label])} a probability of exactly 0 in "
                f"{is_failed.sum():,} rows, of which {wrong:,} are of that class"
            )
    return None
