"""Baselines that are easy to beat because they are broken, as by rows that do not line up."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from resample_cli.checks.damaged_rows import (
    why_filled_at_the_bottom,
    why_out_of_step,
    why_partly_filled,
)
from resample_cli.checks.windows import forecasts_by_row, lag_of
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import Metric
from resample_cli.records import Finding, Floats, Mask, Outcomes, Rule
from resample_cli.records.target import FAILED_LABEL, UNBALANCED
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

ROWS = 20_000
# A baseline says nothing where its correlation with the truth is under so many standard errors,
# and under this share of the subject's. The subject's must be clear, by so many.
BY_CHANCE, LEAST_SHARE, CLEAR = 2.5, 0.2, 4
# Predictions with this rank correlation that are off by this factor are in another unit.
FOLLOWS, OTHER_UNIT = 0.5, 1.8
# An outage lasts at least so many rows.
OUTAGE = 30
# A baseline may have so many more failed calls than the model that is held against it.
FEWEST_FAILURES = 5
# A baseline of such a name is meant to be no better than chance.
_CHANCE = re.compile(r"(?i)(.*[._])?(rand|random|chance|dummy|shuffled)")
# And one of such a name is meant to be constant.
_PLAIN = re.compile(r"(?i)base|const|mean|median|average|major|naive|prior|null|zero|always")
_CHECK = "Check how its predictions were made"


def relative_rules(rules: Sequence[Rule]) -> Iterator[tuple[Rule, str, str]]:
    """Each rule on two models, its subject and its baseline."""
    for rule in rules:
        for term in rule.terms:
            if rule.is_of_two_models and term.model != rule.subject:
                yield rule, str(rule.subject), str(term.model)


def unbacked_rules(rules: Sequence[Rule]) -> Iterator[tuple[Rule, str, str]]:
    """The same, for the rules that no fixed bound backs up."""
    return (own for own in relative_rules(rules) if not any(one.backs_up(own[0]) for one in rules))


def broken_baseline(rule: Rule, baseline: str, evidence: str, remedy: str) -> Finding:
    return Finding(
        Code.BROKEN_BASELINE,
        f"{quoted(baseline)} {evidence}, so it is easy to beat.",
        remedy=f"{remedy}.",
        models=[baseline],
        rules=[rule],
    )


def baseline_doubts(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    if not board.design.dataset.target.exists:
        return
    for rule, subject, baseline in relative_rules(rules):
        is_chance = baseline in board.constants or _CHANCE.fullmatch(baseline)
        if is_chance or not {subject, baseline} <= set(board.held_outs):
            continue
        pair = board.held_outs[baseline], board.held_outs[subject]
        metric = board.evaluation(rule.left).metric
        # The scores of a ranker have no unit.
        evidence = None if metric.has_whole_units else _why_impossible(*pair)
        if metric.reads != "ranking" and list(map(_always_says_the_rarer, pair)) == [True, False]:
            evidence = evidence or "gives the rarer class a probability over 0.5 in every row"
        outcomes = [one.repeats[0].outcomes for one in pair]
        evidence = evidence or why_partly_filled(*outcomes)
        if not board.design.plan.train_size and not metric.has_whole_units:
            evidence = evidence or why_filled_at_the_bottom(*outcomes)
        if board.design.dataset.time is None and not metric.has_whole_units:
            evidence = evidence or why_out_of_step(*outcomes)
        if _allows_a_drop(rule) and not _PLAIN.search(baseline) and _has_collapsed(*pair):
            evidence = evidence or "predicts the same for every row"
        if not evidence and (unrelated := _why_unrelated(*pair)) and not _is_naive(pair[0]):
            evidence = unrelated
        if evidence:
            yield broken_baseline(rule, baseline, evidence, _CHECK)
        elif evidence := _why_too_sure(*pair, metric):
            bounds = [one for one in rules if one.backs_up(rule)]
            remedy = _CHECK if bounds else f"{_CHECK}, or add a fixed bound on {rule.left.measure}"
            finding = broken_baseline(rule, baseline, evidence, remedy)
            yield replace(finding, is_only_a_note=bool(bounds), lifted_by=bounds)


def _why_too_sure(baseline: HeldOut, subject: HeldOut, metric: Metric) -> str | None:
    """A full tree and naive Bayes are honestly so, and a fixed bound then makes up for that."""
    if (
        metric.reads != "labels"
        and _gives_only_labels(baseline)
        and not _gives_only_labels(subject)
    ):
        return f"has only the labels 0 and 1, where {metric.name} needs scores"
    if _is_sure_and_wrong(baseline) and not _is_sure_and_wrong(subject):
        return "is sure of its labels, and yet no more accurate than a constant"
    return None


def _is_constant(held_out: HeldOut) -> bool:
    return not any(np.ptp(_scores(split.outcomes), axis=0).any() for split in held_out.splits)


def _has_collapsed(baseline: HeldOut, subject: HeldOut) -> bool:
    return _is_constant(baseline) and not _is_constant(subject)


def _allows_a_drop(rule: Rule) -> bool:
    """Whether it has a margin, so that two equal scores meet it with room to spare."""
    return rule.holds([1.0, 1.0]) and (rule.bound != 0 or rule.factor != 1)


def _is_naive(held_out: HeldOut) -> bool:
    """An earlier value is the usual baseline, also of a series whose values are unrelated."""
    dataset = held_out.design.dataset
    if dataset.target.classes is not None:
        return False
    return lag_of(dataset, forecasts_by_row(held_out)) is not None


def _gives_only_labels(held_out: HeldOut) -> bool:
    """As `predict` does, where `predict_proba` was meant. A fitted tree may really be so sure."""
    own = held_out.repeats[0].outcomes
    if own.probabilities is None or held_out.design.plan.train_size:
        return False
    return bool(np.isin(own.probabilities, (0, 1)).all() and np.ptp(own.probabilities[:, 0]))


def _always_says_the_rarer(held_out: HeldOut) -> bool:
    """As after a second sigmoid."""
    own = held_out.repeats[0].outcomes
    if own.class_count != 2 or own.probabilities is None or len(own) < OUTAGE:
        return False
    return bool((own.probabilities[:, int(own.truth.mean() < 0.5)] > 0.5).all())


def _is_sure_and_wrong(held_out: HeldOut) -> bool:
    """As a trained linear model is whose scaler was left behind."""
    own = held_out.repeats[0].outcomes
    if own.probabilities is None or held_out.design.plan.train_size or len(own) < OUTAGE:
        return False
    is_sure = np.mean(own.probabilities.max(axis=1) > 0.99) > 0.8
    is_graded = len(np.unique(own.probabilities[:ROWS])) > OUTAGE
    commonest = np.bincount(own.truth).max() / len(own)
    # Where one class has nearly all rows, a sound model is sure of most, and no more accurate.
    return bool(is_sure and is_graded and 1 - own.errors.mean() <= commonest < UNBALANCED)


def _share_in_range(own: Outcomes) -> float:
    return float(np.mean((own.truth.min() <= own.predicted) & (own.predicted <= own.truth.max())))


def _unit_of(own: Outcomes) -> float | None:
    """The factor between the predictions and the truth, if both their mean and median show one."""
    if own.truth.min() <= 0 or len(own) < OUTAGE:
        return None
    factors = [float(level(own.predicted) / level(own.truth)) for level in (np.median, np.mean)]
    is_off = min(factors) > OTHER_UNIT or max(factors) < 1 / OTHER_UNIT
    return factors[0] if is_off and _correlation(own) > FOLLOWS else None


def _why_impossible(baseline: HeldOut, subject: HeldOut) -> str | None:
    """Values in another unit, or the zeros that a run leaves where it failed."""
    own, other = (one.repeats[0].outcomes for one in (baseline, subject))
    if not own.class_count and _share_in_range(own) < _share_in_range(other) / 10:
        return f"predicts about {np.median(own.predicted):.3g}, outside the range of the target"
    if not own.class_count and (factor := _unit_of(own)) and not _unit_of(other):
        level = f"about {factor:.2g} times as much" if factor > 0 else "mostly negative values"
        return f"follows the target, but predicts {level}"
    if own.class_count and own.probabilities is None:
        return _failed_labels(own, other)
    # Of two classes, either may have lost its probability.
    is_zero = (_scores(own)[:, : 1 + (own.class_count == 2)] == 0).any(axis=1)
    run = longest_run(is_zero)
    others = _scores(own)[~is_zero, -1]
    if own.class_count == 2 and not np.ptp(_scores(own)[:, 0]) and is_zero.all():
        return "gives one class a probability of 0 in every row"
    is_graded = len(np.unique(others)) > max(len(others) / 2, OUTAGE)
    # In a file that is sorted by the truth, or in a quiet season, zeros may well be right.
    is_wrong = is_zero.any() and np.mean(own.errors[is_zero] > 0) > 0.1
    is_one_run = is_zero.sum() == run.stop - run.start >= OUTAGE
    if is_graded and is_wrong and is_one_run and not _is_sorted(own):
        return f"predicts exactly 0 for {is_zero.sum():,} rows in a row, and for no other"
    if is_graded and not own.class_count and is_zero.sum() >= OUTAGE and own.truth.min() > 0:
        # A model that is cut off at 0 has its zeros where the truth is small.
        is_typical = np.median(own.truth[is_zero]) > np.quantile(own.truth, 0.25)
        if is_typical and np.mean(other.predicted == 0) < is_zero.mean() / 10:
            return f"predicts exactly 0 for {is_zero.sum():,} rows, where the target is never 0"
    return None


def _failed_labels(own: Outcomes, other: Outcomes) -> str | None:
    """A label such as ERROR, which a run writes in the place of an answer."""
    for code, label in enumerate(own.target.class_names):
        if FAILED_LABEL.search(label) and not (own.truth == code).any():
            failed, usual = (int((one.predicted == code).sum()) for one in (own, other))
            if are_far_more(failed, usual):
                return f"predicts {quoted(label)} in {failed:,} rows"
    return None


def are_far_more(failed: int, usual: int) -> bool:
    """Whether a baseline's count of failures is beyond that of the model held against it."""
    return failed - usual >= max(FEWEST_FAILURES, 2 * math.sqrt(failed + usual))


def longest_run(is_in: Mask) -> slice:
    edges = np.flatnonzero(np.diff(is_in, prepend=False, append=False)).reshape(-1, 2)
    return slice(*edges[np.diff(edges).argmax()]) if len(edges) else slice(0, 0)


def _why_unrelated(baseline: HeldOut, subject: HeldOut) -> str | None:
    if _is_constant(baseline):
        # One value for all rows is a fair baseline to beat.
        return None
    own, other = (one.repeats[0].outcomes for one in (baseline, subject))
    if _says_nothing(own, other):
        correlation = _correlation(own)
        is_reversed = correlation < -CLEAR / math.sqrt(min(len(own), ROWS))
        relation = "runs against" if is_reversed else "is unrelated to"
        return f"{relation} the target (rank correlation {correlation:.2f})"
    if len(own) != len(other) or len(baseline.splits) > 1 or _is_sorted(own):
        return None
    # After a lost line, the rest of a file is out of step. The rows before it show what it can do.
    for quarters in (1, 2, 3):
        before, rest = np.split(np.arange(len(own)), [len(own) * quarters // 4])
        is_lost = _says_nothing(own.take(rest), other.take(rest))
        if is_lost and _says_nothing(own.take(rest), own.take(before)):
            return f"is unrelated to the target in its last {len(rest):,} rows, but not before"
    return None


def _is_sorted(outcomes: Outcomes) -> bool:
    """A file in the order of a model's predictions has that model's ties together."""
    steps = np.diff(_scores(outcomes)[:, -1])
    return bool(min(np.sum(steps > 0), np.sum(steps < 0)) == 0)


def _says_nothing(own: Outcomes, other: Outcomes) -> bool:
    """Whether the first predictions are as good as chance, and the second clearly better."""
    correlation, reached = _correlation(own), _correlation(other)
    error = 1 / math.sqrt(max(min(len(own), len(other), ROWS), 1))
    return reached > CLEAR * error and correlation < min(BY_CHANCE * error, LEAST_SHARE * reached)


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
