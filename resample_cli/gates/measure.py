"""What a rule is judged on: the interval of a score, of a difference, or of a statistic."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from resample_cli.gates.unseen import Room, room_for_a_constraint, with_unseen_changes
from resample_cli.inference.comparisons.paired_tests import Pair
from resample_cli.inference.components import CREDITED_SPLITS
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.estimands.reduction import components_of
from resample_cli.inference.estimands.undefined import why_undefined
from resample_cli.inference.limits import quantile
from resample_cli.inference.methods import TESTS, default_test, run_test, why_invalid
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.inference.subgroups import (
    difference,
    gap_of,
    has_positives_and_negatives,
    why_too_small,
)
from resample_cli.inference.variance import LONG_TAIL, NEXT_STRETCH, folds_differ
from resample_cli.records import Rule
from resample_cli.records.rule import Term
from resample_cli.report import Interval
from resample_cli.text.phrases import listing, quoted


@dataclass(frozen=True)
class Measurement:
    """What a rule is judged on."""

    subject: str
    interval: Interval | None
    # Why there is no value, where there is none.
    absence: str = "it is undefined"
    # How many independent units the interval rests on (0 if unknown), and what they are.
    units: int = 0
    noun: str = "rows"
    # Whether more repeats of the same rows would steady it.
    has_few_splits: bool = False
    # Why it cannot pass, if a subgroup is too small for that.
    too_small: str | None = None
    # Where the interval allows for drift or for larger errors: measures the rule without that.
    of_tested_rows: Callable[[], "Measurement"] | None = None
    # Where a limit rests on the number of rows alone.
    room: Room | None = None


def measure(rule: Rule, board: Scoreboard, test: str | None) -> Measurement:
    """Measure a rule by a score, by the difference of two, or by the gap between subgroups.

    `test` is the one that --test asks for. Where it does not suit the metric, or cannot take the
    rule's factor, the default is used.
    """
    found = _measure(rule, board, test)
    if found.interval is None or {LONG_TAIL, NEXT_STRETCH}.isdisjoint(found.interval.limits_set_by):
        return found
    return replace(found, of_tested_rows=lambda: _measure(rule, board.of_tested_rows(), test))


def _measure(rule: Rule, board: Scoreboard, test: str | None) -> Measurement:
    design, subject = board.design, subject_of(rule) + _of_class(rule, board)
    if design.has_final_test:
        subject += " over the splits"
    for term in rule.terms:
        if term.model not in board.held_outs:
            return Measurement(subject, None, f"{quoted(term.model)} could not be fitted")
        if term.gap is None and board.score(term).estimate is None:
            return Measurement(subject, None, why_undefined(board.evaluation(term)))
    left = board.evaluation(replace(rule.left, gap=None))
    units, noun = _short_units(rule, left, board)
    if rule.left.gap is not None:
        return replace(_of_gap(subject, rule.left, board), units=units, noun=noun)
    interval: Interval = board.score(rule.left)
    room = room_for_a_constraint(left) if rule.right is None else None
    if rule.right is not None and rule.is_of_two_subgroups:
        interval = difference(board.side(rule.left), board.side(rule.right), rule.factor)
        # Both subgroups would have to grow, so only the factor can be given.
        units = 0
    elif rule.right is not None:
        asked = test
        if test is None or why_invalid(TESTS[test], design.conditions, left.metric):
            test = default_test(design, left.metric)
        if rule.factor != 1 and not TESTS[test].takes_factor:
            test = default_test(design, left.metric, is_relative=True)
        pair = Pair(left, board.evaluation(rule.right), rule.factor)
        interval = run_test(test, pair).interval()
        if test != asked:
            interval, room = with_unseen_changes(rule, pair, interval)
    is_few = (
        design.plan.is_k_fold
        and design.plan.is_random
        and len(design.plan.splits) < CREDITED_SPLITS
    )
    return Measurement(
        subject,
        interval,
        units=units,
        noun=noun,
        has_few_splits=is_few,
        too_small=_too_small(rule, board),
        room=room,
    )


def _of_class(rule: Rule, board: Scoreboard) -> str:
    target = board.design.dataset.target
    metric = next(metric for metric in board.metrics if metric.name == rule.left.measure)
    if target.positive is None or not metric.rests_on_positive:
        return ""
    return f" for the class {target.class_names[target.positive]}"


def _short_units(rule: Rule, left: Evaluation, board: Scoreboard) -> tuple[int, str]:
    """How many rows, groups, periods or sites limit the interval, and what they are called."""
    if rule.is_of_two_models and board.design.plan.is_unpaired:
        # Both samples would have to grow, so only the factor can be given.
        return 0, "rows"
    held_out, time = left.held_out, board.design.dataset.time
    count, noun = held_out.scarcest_units
    estimand, sites = left.shown, board.design.dataset.folds
    if rule.right is not None and rule.is_of_two_models:
        estimand = Pair(left, board.evaluation(rule.right), rule.factor).estimand
    if (
        sites is not None
        and held_out.group is None
        and folds_differ(components_of(estimand, [left])[0])
    ):
        return len(estimand.split_values), f"values of {quoted(sites.name)}"
    if time is not None and held_out.group is not None and len(held_out.clusterings) > 2:
        # The score can vary more between many groups than between few periods, or the reverse.
        by_time, by_group = (
            quantile(board.design.level, held_out.degrees_of_freedom(one)) ** 2
            * estimand.row_variance(one)
            for one in held_out.clusterings[1:]
        )
        if by_time > by_group:
            count, noun = held_out.unit_count(time.codes), "periods"
        elif by_group > by_time:
            count, noun = held_out.independent_units, "groups"
    if noun == "rows" and not board.design.dataset.target.exists:
        noun = "items"
    if board.design.plan.kind == "test-set" or (time is not None and noun != "groups"):
        noun = f"test {noun}"
    return count, noun if rule.left.subgroup is None else f"{noun} of that subgroup"


def _too_small(rule: Rule, board: Scoreboard) -> str | None:
    for term in rule.terms:
        if term.subgroup is not None and (reason := why_too_small(board.evaluation(term))):
            return f"the subgroup {'='.join(term.subgroup)} is too small to judge: {reason}"
    return None


def _of_gap(subject: str, term: Term, board: Scoreboard) -> Measurement:
    """A small subgroup bars a pass. It can still be so far from another that the rule fails."""
    gap, too_small, fate = board.gap(term), None, "left out"
    for name, side in board.sides(term).items() if gap.too_small else ():
        if side.interval.estimate is None and has_positives_and_negatives(side.evaluation):
            absence = f"where {term.gap}={name}, {why_undefined(side.evaluation)}"
            return Measurement(subject, None, absence)
    if gap.too_small:
        verb = "is" if len(gap.too_small) == 1 else "are"
        too_small = f"{listing(map(quoted, gap.too_small), 4)} {verb} too small to judge"
        of_all = gap_of(board.sides(term), board.design.level, with_small=True)
        if gap.estimate is None or (of_all.low or 0.0) > (gap.low or 0.0):
            gap, fate = of_all, "counted only against the rule"
    if gap.estimate is None:
        return Measurement(subject, None, too_small or "there is only one subgroup")
    subject += f" ({gap.highest} minus {gap.lowest})"
    return Measurement(subject, gap, too_small=too_small and f"{too_small}, and {fate}")


def subject_of(rule: Rule) -> str:
    term, other = rule.left, rule.right
    if term.gap is not None:
        return f"The gap in the {term.measure} of {term.model} by {term.gap}"
    subject = f"The {term.measure} of {term.model}"
    if other is None:
        return subject + where(term)
    times = "" if rule.factor == 1 else f"{rule.factor:g} times "
    if rule.is_of_two_subgroups:
        return f"{subject}{where(term)} minus {times}that{where(other)}"
    return f"{subject} minus {times}that of {other.model}{where(term)}"


def where(term: Term) -> str:
    return "" if term.subgroup is None else f" where {'='.join(term.subgroup)}"
