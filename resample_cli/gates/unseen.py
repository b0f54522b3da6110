"""What a small sample may not have shown, as far as one rule is concerned."""

import math
from typing import NamedTuple

from resample_cli.inference.comparisons.paired_tests import Pair
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.limits import quantile, unseen_share
from resample_cli.records import Rule
from resample_cli.report import Interval

UNSEEN_CHANGES = "unseen-changes"
# Under 1/NEAREST of a half-width from the bound, it would take over 90,000 times the rows.
NEAREST = 100


class Room(NamedTuple):
    """Why a limit lies so far out, and by what factor the rows must grow for that to end."""

    reason: str
    growth: float


def with_unseen_changes(rule: Rule, pair: Pair, found: Interval) -> tuple[Interval, Room | None]:
    """Two models may agree on all 50 items, and one may yet break on 3% of the next.

    Only the limit that guards against a wrong pass moves, so a clear failure stays one.
    """
    estimate, low, high = found.estimate, found.low, found.high
    if estimate is None or low is None or high is None or not _may_hide_changes(pair):
        return found, None
    is_floor, is_on_left = ">" in rule.operator, rule.subject == rule.left.model
    subject = pair.first if is_on_left else pair.second
    rows, q = _cases(pair), quantile(pair.design.level)
    share, loss = unseen_share(rows, q), _largest_loss(subject, is_floor == is_on_left)
    seen = estimate - low if is_floor else high - estimate
    is_wider = share * loss > seen
    if is_wider:
        moved = {"low": estimate - share * loss} if is_floor else {"high": estimate + share * loss}
        found = found.model_copy(update={**moved, "limits_set_by": [UNSEEN_CHANGES]})
    lead = estimate - rule.bound if is_floor else rule.bound - estimate
    # Where two models agree on every row, the test's own interval is only such room.
    agree = pair.has_same_labels and pair.factor == 1
    if not loss or not (is_wider or agree) or NEAREST * lead <= max(share * loss, seen):
        return found, None
    # This room shrinks as 1/n, and the rest of an interval as 1/√n.
    growth = max(2 * q * q * loss / lead / rows, 0 if agree else (3 * seen / lead) ** 2)
    reason = f"so small a sample cannot rule out that {rule.subject} breaks on {share:.1%} of cases"
    return found, Room(reason, growth)


def room_for_changes(pair: Pair) -> float:
    """The least reach of a gate on whether the first model is no worse than the second."""
    if not _may_hide_changes(pair):
        return 0.0
    share = unseen_share(_cases(pair), quantile(pair.design.level))
    return share * _largest_loss(pair.first, pair.first.metric.higher_is_better)


def _cases(pair: Pair) -> float:
    return min(side.held_out.counts.cases(side.metric) for side in (pair.first, pair.second))


def _may_hide_changes(pair: Pair) -> bool:
    """Scores of labels or marks move in steps. Over several fits, such steps show."""
    metric, design = pair.first.metric, pair.design
    is_of_labels = metric.reads == "labels" and design.dataset.target.classes is not None
    is_of_marks = metric.has_whole_units or not design.dataset.target.exists
    if pair.is_identical or design.plan.is_unpaired or not (is_of_labels or is_of_marks):
        return False
    return design.plan.kind == "test-set" or (is_of_labels and pair.has_same_labels)


def _largest_loss(subject: Evaluation, should_be_high: bool) -> float:
    """How far a case can move the wrong way. A latency has no worst value."""
    metric = subject.metric
    if metric.scale == "rate":
        return metric.highest - metric.lowest
    worst = metric.lowest if should_be_high else metric.highest
    return abs(subject.shown.estimate - worst) if math.isfinite(worst) else metric.miss_cost


def room_for_a_constraint(evaluation: Evaluation) -> Room | None:
    """For a metric such as recall(precision=0.99)."""
    metric, tail = evaluation.metric, (1 - evaluation.design.level) / 2
    chance = evaluation.held_out.counts.chance_of_no_miss(metric, evaluation.base.estimate)
    if not tail < chance < 1 or metric.is_of_errors:
        return None
    return Room("too few rows bear on its constraint to prove it", 2 * math.log(tail, chance))
