"""What would decide an inconclusive rule on two scores: a wider margin, or a steadier metric."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import replace

from resample_cli.gates.measure import Measurement, measure
from resample_cli.inference.comparisons.paired_tests import Pair
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.methods import default_test, run_test
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import METRICS, Metric
from resample_cli.records import Outcomes, Rule
from resample_cli.report import Gate, Interval
from resample_cli.text.formatting import decimals_for, format_number

# Another metric is named if its interval is at most this share as wide.
MUCH_STEADIER = 0.6
MEASURE, PLAN = "To measure a margin, use `resample margin`.", "See `resample size --margin`."
FACTOR_STEP, MOST_STEPS = 0.001, 1_000


def with_remedies(
    gate: Gate,
    rule: Rule,
    measurement: Measurement,
    board: Scoreboard,
    test: str | None,
    can_refit: bool,
) -> Gate:
    """Add to the reason of an inconclusive gate what may decide it."""
    if gate.margin_needed is None:
        is_open = gate.outcome == "inconclusive"
        return _with(gate, [_latest_period_sentence(rule, board)]) if is_open else gate
    interval = measurement.interval
    assert interval is not None
    sentences = [
        _clear_gap_sentence(rule, interval),
        _margin_sentence(gate.margin_needed, decimals_for(interval))
        if rule.factor == 1
        else _factor_sentence(rule, board, test),
    ]
    if rule.is_of_two_models:
        sentences += [MEASURE if can_refit else PLAN, _steadier_sentence(rule, board)]
    return _with(gate, sentences)


def _with(gate: Gate, sentences: Sequence[str | None]) -> Gate:
    if not any(sentences):
        return gate
    reason = " ".join(filter(None, [gate.reason, *sentences]))
    advice = " ".join(filter(None, [gate.advice, *sentences]))
    return gate.model_copy(update={"reason": reason, "advice": advice})


def _latest_period_sentence(rule: Rule, board: Scoreboard) -> str | None:
    """More periods are no remedy for a model that has just stopped working."""
    if board.design.dataset.time is None or not rule.is_fixed_bound or rule.left.column:
        return None
    model = rule.left.model
    if model is None or model not in board.held_outs or board.design.plan.repeat_count > 1:
        return None
    scores = board.scores(model)[rule.left.measure].scores or []
    holds = [rule.holds([score]) for score in scores]
    if len(holds) < 3 or holds[-1] or not all(holds[:-1]):
        return None
    return f"Only the latest period misses the rule, with {format_number(scores[-1], 3)}."


def _clear_gap_sentence(rule: Rule, interval: Interval) -> str | None:
    """Say so if the whole interval lies on the wrong side of 0: a margin then excuses a loss."""
    low, high = interval.low, interval.high
    if not rule.is_of_two_models or rule.factor != 1 or low is None or high is None:
        return None
    side, is_clear = ("lower", high < 0) if ">" in rule.operator else ("higher", low > 0)
    sentence = f"The score of {rule.left.model} is clearly {side}, but perhaps within the margin."
    return sentence if is_clear else None


def _margin_sentence(margin: float, decimals: int) -> str:
    enough = (math.floor(margin * 10**decimals) + 1) / 10**decimals
    if enough < 0:
        return f"It would pass if it asked for a lead of {format_number(-enough, decimals)}."
    return f"It would pass with a margin of {format_number(enough, decimals)}."


def _factor_sentence(rule: Rule, board: Scoreboard, test: str | None) -> str | None:
    """For a relative rule. The interval's width changes with the factor, so this is a search."""
    assert rule.right is not None
    score, is_floor = board.score(rule.right).estimate, ">" in rule.operator
    if score is None or score <= 0:
        return None

    def factor(steps: int) -> float:
        return round(rule.factor + (-steps if is_floor else steps) * FACTOR_STEP, 9)

    def passes(steps: int) -> bool:
        found = measure(replace(rule, factor=factor(steps)), board, test).interval
        if found is None or found.low is None or found.high is None:
            return False
        return found.low > rule.bound if is_floor else found.high < rule.bound

    most = math.floor(rule.factor / FACTOR_STEP) - 1 if is_floor else MOST_STEPS
    steps = bisect.bisect_left(range(most + 1), True, key=passes)
    return f"It would pass with a factor of {factor(steps):g}." if steps <= most else None


def _steadier_sentence(rule: Rule, board: Scoreboard) -> str | None:
    """Name the first of the usual metrics whose paired interval is much shorter."""
    own = [board.evaluation(term) for term in rule.terms]
    if own[0].metric.scale == "free" or own[0].metric.ideal is not None:
        return None
    if (spread := _spread(*own)) is None:
        return None
    outcomes = [evaluation.held_out.predictions.outcomes for evaluation in own]
    for metric in _usual_metrics(own[0].metric, outcomes):
        other = _spread(*(Evaluation(metric, evaluation.held_out) for evaluation in own))
        if other is not None and 0 < other[0] <= MUCH_STEADIER * spread[0]:
            return (
                f"{metric.name} is much steadier on these rows: its difference is known to "
                f"{other[1]}, against {spread[1]}."
            )
    return None


def _usual_metrics(metric: Metric, outcomes: list[Outcomes]) -> list[Metric]:
    if metric.unit or metric.needs_bounds:
        return []
    names = ["mae"] if metric.task == "regression" else []
    if metric.task == "classification" and metric.name not in ("roc_auc", "log_loss"):
        if all(one.probabilities is not None or one.margins is not None for one in outcomes):
            names.append("roc_auc")
        if all(one.probabilities is not None for one in outcomes):
            names.append("log_loss")
    return [METRICS[name] for name in names if name != metric.name]


def _spread(first: Evaluation, second: Evaluation) -> tuple[float, str] | None:
    """The half-width of the paired interval, and that in words.

    For a loss it is a share of the loss, since that is how its margin is chosen.
    """
    design, metric = first.held_out.design, first.metric
    found: Interval = run_test(default_test(design, metric), Pair(first, second)).interval()
    if found.low is None or found.high is None:
        return None
    reach = (found.high - found.low) / 2
    if metric.scale != "loss" or metric.higher_is_better:
        return reach, f"±{reach:.2g}"
    if not second.shown.estimate > 0:
        return None
    share = reach / second.shown.estimate
    return share, f"±{100 * share:.2g}%" if share < 0.995 else f"±{share:.0%}"
