"""Judging a rule against an interval."""

import math
from typing import Literal, NamedTuple

from resample_cli.gates.measure import Measurement, where
from resample_cli.gates.unseen import NEAREST
from resample_cli.inference.limits import ORDER_STATISTICS
from resample_cli.inference.variance import NEXT_STRETCH
from resample_cli.options.groups import GateOptions
from resample_cli.records import Rule
from resample_cli.records.rule import HOLDS
from resample_cli.report import Gate, Interval
from resample_cli.text.formatting import decimals_for, format_number, percent, span
from resample_cli.text.phrases import sentence

_WORDS = {">=": "at least", ">": "above", "<=": "at most", "<": "below"}
BEYOND_CHANCE = "The whole interval misses the bound, so this is not noise."
MEND = "Mend the model or its data."
# Beyond this growth, the estimate lies within about half a standard error of the bound, and says
# little of the side on which the truth lies.
TELLING_GROWTH = 144
TOO_NEAR = "the estimate is so near the limit that no likely amount of data would settle it"
FOR_THE_NEXT_STRETCH = (
    "more data may not help, since the interval predicts the next test window; to judge only the "
    "tested periods, add --interval batch-means"
)


Outcome = Literal["pass", "fail", "inconclusive"]


class Decision(NamedTuple):
    outcome: Outcome
    # The whole case, in a sentence.
    reason: str
    # The numbers alone, and what to do about them.
    figure: str | None = None
    advice: str | None = None
    needed: int | None = None


def judge(rule: Rule, measurement: Measurement, options: GateOptions, level: float) -> Gate:
    """Pass a rule if its whole interval satisfies it, and fail it if none of the interval does."""
    decision = _decide(rule, measurement, options, level)
    if decision.outcome == "inconclusive" and measurement.of_tested_rows is not None:
        # The room for what was not seen guards against a wrong pass, and excuses no clear miss.
        of_tested_rows = measurement.of_tested_rows()
        seen = _decide(rule, of_tested_rows, options, level)
        if seen.outcome == "fail":
            measurement = of_tested_rows
            decision = seen._replace(
                reason=f"{seen.reason} That interval is for the tested rows alone.",
                figure=seen.figure and f"{seen.figure}, on the tested rows alone",
            )
    margin, interval = None, measurement.interval
    could_pass = decision.outcome == "inconclusive" and measurement.too_small is None
    if could_pass and rule.right is not None and interval is not None:
        margin = -(interval.low or 0.0) if ">" in rule.operator else interval.high
    return Gate(
        rule=rule.text,
        model=rule.left.model,
        metric=rule.left.measure,
        measured=interval and Interval(**interval.model_dump(include=set(Interval.model_fields))),
        margin_needed=margin,
        against=rule.terms[-1].model if rule.is_of_two_models else None,
        subgroup=rule.left.subgroup and "=".join(rule.left.subgroup),
        **decision._asdict(),
    )


def _decide(rule: Rule, measurement: Measurement, options: GateOptions, level: float) -> Decision:
    interval, subject = measurement.interval, measurement.subject
    if interval is None or interval.estimate is None:
        return Decision("fail", f"{subject} cannot be judged: {measurement.absence}.")
    on_estimate = options.gate_on == "estimate"
    ends = [interval.estimate] if on_estimate else [interval.low, interval.high]
    limits = [end for end in ends if end is not None]
    decimals = max(_enough_decimals(decimals_for(interval), limits, b) for _, b in rule.sides)
    wanted = " and ".join(f"{_WORDS[sign]} {bound + 0.0:.10g}" for sign, bound in rule.sides)
    estimate = format_number(interval.estimate, decimals)
    stated = f"{subject} is {estimate}"
    if not limits:
        reason = f"{stated}, but it has no interval, so it cannot be shown to be {wanted}."
        return Decision("fail", reason)
    by_side = [
        [HOLDS[sign](_snapped(limit, bound), bound) for limit in limits]
        for sign, bound in rule.sides
    ]
    holds = [all(side) for side in by_side]
    reach = "the estimate alone" if on_estimate else span(interval, decimals)
    figure = f"{_lead_in(rule)} {estimate} ({reach})"
    if not on_estimate:
        stated += f" ({percent(level)} interval {reach})"
    if measurement.too_small is not None and all(map(any, by_side)):
        advice = f"{sentence(measurement.too_small)} Test on more such rows."
        return Decision("inconclusive", f"{stated}, but {measurement.too_small}.", figure, advice)
    has_width = not math.isclose(limits[0], limits[-1], rel_tol=1e-12)
    proves_nothing = not has_width and ORDER_STATISTICS not in interval.limits_set_by
    if all(holds) and rule.right is None and not on_estimate and proves_nothing:
        advice = "an interval without width proves nothing; more data are needed"
        return Decision("inconclusive", f"{stated}, but {advice}.", figure, sentence(advice))
    if all(holds):
        reason = f"{stated}, {'which' if on_estimate else 'all of which'} is {wanted}."
        return Decision("pass", reason, figure)
    if not all(map(any, by_side)):
        reason = f"{stated}, {'which is not' if on_estimate else 'none of which is'} {wanted}."
        return Decision("fail", reason, figure, MEND if on_estimate else f"{BEYOND_CHANCE} {MEND}")
    open_bounds = [bound for (_, bound), met in zip(rule.sides, holds, strict=True) if not met]
    growths = [_growth(interval.estimate, limits, bound) for bound in open_bounds]
    if measurement.room is not None:
        growths = [measurement.room.growth]
    advice, needed = _what_would_settle(measurement, interval, growths)
    if measurement.room is not None:
        advice = f"{measurement.room.reason}; {advice}"
    if needed is not None and max(filter(None, growths), default=1.0) <= TELLING_GROWTH:
        is_met = all(HOLDS[sign](interval.estimate, bound) for sign, bound in rule.sides)
        advice += f". With those, the rule would probably {'pass' if is_met else 'fail'}"
    reason = f"{stated}, only part of which is {wanted}; {advice}."
    if measurement.has_few_splits:
        advice = f"try more --repeats first. Without them, {advice}"
    return Decision("inconclusive", reason, figure, sentence(advice), needed)


def _lead_in(rule: Rule) -> str:
    """The words before a rule's figure. The rule stands beside them, and names the metric."""
    left, right = rule.left, rule.right
    if left.model is None:
        return "it is"
    if left.gap is not None:
        return f"the gap of {left.model} is"
    if right is None:
        return f"{left.model}{where(left)} has"
    times = "" if rule.factor == 1 else f"{rule.factor:g} × "
    if left.subgroup and right.subgroup and rule.is_of_two_subgroups:
        return f"for {left.model}, {left.subgroup[1]} − {times}{right.subgroup[1]} is"
    return f"{left.model} − {times}{right.model}{where(left)} is"


def _what_would_settle(
    measurement: Measurement, interval: Interval, growths: list[float | None]
) -> tuple[str, int | None]:
    """In words and, where that can be told, as a number of rows, groups or periods."""
    if NEXT_STRETCH in interval.limits_set_by:
        return FOR_THE_NEXT_STRETCH, None
    if None in growths:
        return TOO_NEAR, None
    growth = max(filter(None, growths), default=1.0)
    if measurement.units == 0:
        return f"about {format_number(growth, 1)} times as many rows would settle it", None
    needed = _rounded_up(max(measurement.units * growth, measurement.units + 1))
    words = f"about {needed:,} {measurement.noun} would settle it"
    return f"{words}, against {measurement.units:,} now", needed


def _snapped(value: float, bound: float) -> float:
    """A mean of fold scores can miss the 0.8 that it equals by a rounding error."""
    return bound if math.isclose(value, bound, rel_tol=1e-12) else value


def _enough_decimals(decimals: int, limits: list[float], bound: float) -> int:
    """A limit that misses the bound must not be printed as the bound."""
    for extra in range(5):
        near = [limit for limit in limits if _snapped(limit, bound) != bound]
        if all((round(n, decimals + extra) - bound) * (n - bound) > 0 for n in near):
            return decimals + extra
    return decimals + 5


def _growth(estimate: float, limits: list[float], bound: float) -> float | None:
    """How much n must grow for an interval that shrinks as 1/√n to reach a third of the way to the
    bound.

    The estimate moves too. Reaching just to the bound would settle about half of such rules, and
    reaching half-way a little under four in five.
    """
    reach = estimate - limits[0] if estimate > bound else limits[1] - estimate
    distance = abs(estimate - bound)
    return None if distance * NEAREST <= reach or distance == 0 else (3 * reach / distance) ** 2


def _rounded_up(count: float) -> int:
    """To two significant digits."""
    step = 10 ** max(math.floor(math.log10(count)) - 1, 0)
    return int(math.ceil(count / step) * step)
