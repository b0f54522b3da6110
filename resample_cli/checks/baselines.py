"""Baselines that are easy to beat because they are broken, as by rows that do not line up."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Finding, Floats, Outcomes, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

ROWS = 20_000
# A baseline says nothing where its correlation with the truth is under this, and under this share
# of the subject's. The subject's must lie so many standard errors above 0.
LEAST_CORRELATION, LEAST_SHARE, CLEAR = 0.1, 0.2, 4


def relative_rules(rules: Sequence[Rule]) -> Iterator[tuple[Rule, str, str]]:
    """Each rule on two models whose subject has no fixed bound, its subject and its baseline."""
    bounded = {rule.subject for rule in rules if rule.is_fixed_bound}
    for rule in rules:
        if rule.is_of_two_models and rule.subject not in bounded:
            for term in rule.terms:
                if term.model != rule.subject:
                    yield rule, str(rule.subject), str(term.model)


def broken_baseline(rule: Rule, baseline: str, evidence: str, remedy: str) -> Finding:
    return Finding(
        Code.BROKEN_BASELINE,
        f"{quoted(baseline)} {evidence}, so it is easy to beat.",
        remedy=f"{remedy}, or add a rule with a fixed bound.",
        models=[baseline],
        rules=[rule],
    )


def baseline_doubts(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    if not board.design.dataset.target.exists:
        return
    for rule, subject, baseline in relative_rules(rules):
        if baseline in board.constants or not {subject, baseline} <= set(board.held_outs):
            continue
        if evidence := _why_broken(board.held_outs[baseline], board.held_outs[subject]):
            yield broken_baseline(rule, baseline, evidence, "Check its rows, columns and classes")


def _why_broken(baseline: HeldOut, subject: HeldOut) -> str | None:
    own, other = (one.repeats[0].outcomes for one in (baseline, subject))
    if all(not np.ptp(_scores(split.outcomes), axis=0).any() for split in baseline.splits):
        # One value for all rows is a fair baseline, if the truth can have that value.
        value = own.predicted[0]
        if own.class_count or own.truth.min() <= value <= own.truth.max():
            return None
        return f"predicts {value:.3g} for every row, which is outside the range of the target"
    correlation, reached = _correlation(own), _correlation(other)
    is_clear = reached * math.sqrt(min(len(other), ROWS)) > CLEAR
    if is_clear and correlation < min(LEAST_CORRELATION, LEAST_SHARE * reached):
        return f"does not follow the truth (rank correlation {correlation:.2f})"
    return None


def _scores(outcomes: Outcomes) -> Floats:
    """A column for each class, or the one of the predicted values."""
    scores = outcomes.margins if outcomes.probabilities is None else outcomes.probabilities
    if not outcomes.class_count:
        return outcomes.predicted[:, None]
    if scores is None:
        return np.asarray(outcomes.predicted[:, None] == np.arange(outcomes.class_count), float)
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores


def _correlation(outcomes: Outcomes) -> float:
    """Spearman's, of the predictions with the truth. For classes, its mean over them."""
    outcomes = outcomes.take(np.random.default_rng(0).permutation(len(outcomes))[:ROWS])
    truth = outcomes.truth[:, None]
    if outcomes.class_count:
        truth = truth == np.arange(outcomes.class_count)
    said, true = (pd.DataFrame(one).rank() for one in (_scores(outcomes), truth))
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(np.nan_to_num(said.corrwith(true).mean()))
