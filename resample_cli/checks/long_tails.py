"""Warnings about a mean loss that rare, large errors decide, whether or not the sample has them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from resample_cli.checks.tail_measures import (
    errors_of,
    l_moment_ratios,
    may_have_no_mean,
    stretched,
)
from resample_cli.gates.judge import judge
from resample_cli.gates.measure import measure
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics.scorers import LossScorer
from resample_cli.options.groups import GateOptions
from resample_cli.records import Finding, Floats, Rule, Term
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted

# The losses' variance over their squared mean. It is 2 for the squares of Gaussian errors.
HEAVY_TAIL = 4
DOMINANT_ROWS = 8
FEWEST_ROWS = 20
# The L-skewness and L-kurtosis from which errors count as skewed or as long-tailed, each with the
# number of rows from which a sample shows enough of such a tail. Gaussian errors have 0 and 0.123.
SKEWED, SKEWED_ROWS = 0.1, 1_000
LONG_TAILED, LONG_TAILED_ROWS = 0.175, 20_000
# With fewer errors than this, the target's L-skewness speaks for them, from the second number on.
TOO_FEW_ERRORS, SKEWED_TARGET = 200, 0.12
# The same for a mean of absolute errors, which only a far longer tail misleads. An exponential
# target has an L-skewness of 0.33, and medical costs have about 0.7.
TOO_FEW_ABSOLUTE_ERRORS, VERY_SKEWED_TARGET = 1_000, 0.5

Found = dict[tuple[str, str], Evaluation]


def tail_findings(
    board: Scoreboard, rules: Sequence[Rule], options: GateOptions, test: str | None
) -> Iterator[Finding]:
    """A doubt where a mean loss has no upper limit, or its tail could overturn a rule."""

    def could_be_overturned(rule: Rule, found: Found) -> bool:
        own = measure(rule, board, test)
        if own.interval is None or not rule.left.model:
            return False
        evaluation = next(found[_key(term)] for term in rule.terms if _key(term) in found)
        wider = replace(own, interval=stretched(own.interval, evaluation, not rule.is_fixed_bound))
        now, then = (judge(rule, one, options, board.design.level) for one in (own, wider))
        return (
            now.outcome == "pass" and then.outcome != "pass" and options.on_inconclusive != "pass"
        )

    left = {
        (model, metric.name): board.evaluation(Term(metric.name, model))
        for model in board.held_outs
        for metric in board.metrics
    }
    for is_so, message_of in (
        (_is_unbounded, _dominated_message),
        (_is_dominated, _dominated_message),
        (_has_long_tail, _long_tail_message),
        (_may_hide_a_tail, _hidden_tail_message),
    ):
        is_mild = is_so is not _is_unbounded
        found = {
            key: one
            for key, one in left.items()
            if not (is_mild and one.metric.is_default) and is_so(one)
        }
        if not found:
            continue
        left = {key: one for key, one in left.items() if key not in found}
        concerned = [rule for rule in rules if any(_key(term) in found for term in rule.terms)]
        if is_mild:
            concerned = [rule for rule in concerned if could_be_overturned(rule, found)]
        yield Finding(
            Code.DOMINATED_LOSS,
            message_of(found),
            models=list(dict.fromkeys(model for model, _ in found)),
            metrics=list(dict.fromkeys(metric for _, metric in found)),
            rules=concerned,
            is_only_a_note=is_mild and not concerned,
        )


def _key(term: Term) -> tuple[str, str]:
    return term.model or "", term.measure


def _is_unbounded(evaluation: Evaluation) -> bool:
    is_of_values = evaluation.metric.task == "regression" and _has_errors(evaluation)
    return (
        is_of_values
        and _rows_of_a_repeat(evaluation) >= FEWEST_ROWS
        and may_have_no_mean(evaluation)
    )


def _rows_of_a_repeat(evaluation: Evaluation) -> int:
    return next(iter(evaluation.base.scorers.values())).size


def _is_dominated(evaluation: Evaluation) -> bool:
    """Whether the losses have a heavy tail of which the sample holds only a few rows."""
    scorer = next(iter(evaluation.base.scorers.values()), None)
    # The losses of probabilities are meant to come from the few rows that are wrong.
    metric = evaluation.metric
    is_of_errors = metric.scale == "loss" and metric.reads == "labels"
    if not isinstance(scorer, LossScorer) or not is_of_errors or scorer.size < FEWEST_ROWS:
        return False
    losses = scorer.losses
    is_heavy = losses.mean() > 1e-18 and losses.var() > HEAVY_TAIL * losses.mean() ** 2
    # k equal outliers alone give a mean the skewness 1/√k.
    return bool(is_heavy and evaluation.base.row_skewness(None) > DOMINANT_ROWS**-0.5)


def _has_errors(evaluation: Evaluation) -> bool:
    """Whether it is a mean of losses that are more than rounding."""
    scorer = next(iter(evaluation.base.scorers.values()), None)
    rounding = 1e-18 if evaluation.metric.squares else 1e-9
    return isinstance(scorer, LossScorer) and bool(scorer.losses.mean() > rounding)


def _is_of_squares(evaluation: Evaluation) -> bool:
    return evaluation.metric.squares and _has_errors(evaluation)


def _is_skewed(skewness: float, count: int, least: float) -> bool:
    """In a small sample, it must also lie some 2.5 standard errors from that of a Gaussian."""
    return abs(skewness) > max(least, 1.1 / math.sqrt(count))


def _has_long_tail(evaluation: Evaluation) -> bool:
    """Whether a mean of squares is of errors whose shape suggests larger ones than were drawn."""
    if not _is_of_squares(evaluation):
        return False
    if not FEWEST_ROWS <= (count := _rows_of_a_repeat(evaluation)) < LONG_TAILED_ROWS:
        return False
    errors = errors_of(evaluation)
    skewness, kurtosis = l_moment_ratios(errors)
    is_long_tailed = kurtosis > max(LONG_TAILED, 0.123 + 0.75 / math.sqrt(count))
    return is_long_tailed or (_is_skewed(skewness, count, SKEWED) and count < SKEWED_ROWS)


def _may_hide_a_tail(evaluation: Evaluation) -> bool:
    """Whether the target is skewed, and the errors are too few to show whether they are too."""
    if evaluation.metric.is_absolute:
        return _has_errors(evaluation) and _misleads_absolute_errors(evaluation)
    # A logarithm takes the target's tail away.
    if not _is_of_squares(evaluation) or evaluation.metric.is_relative:
        return False
    return _has_few_of_a_skewed_target(evaluation, TOO_FEW_ERRORS, SKEWED_TARGET)


def _misleads_absolute_errors(evaluation: Evaluation) -> bool:
    return _has_few_of_a_skewed_target(evaluation, TOO_FEW_ABSOLUTE_ERRORS, VERY_SKEWED_TARGET)


def _has_few_of_a_skewed_target(evaluation: Evaluation, enough: int, least: float) -> bool:
    targets = evaluation.held_out.design.dataset.target.values
    if len(evaluation.held_out.distinct_rows) >= enough or len(targets) < FEWEST_ROWS:
        return False
    # A tail to the right, as of costs. One to the left is mostly that of a score with a ceiling.
    return _is_skewed(max(l_moment_ratios(targets)[0], 0.0), len(targets), least)


def _losses_by_row(evaluation: Evaluation) -> Floats:
    """Each row's loss, summed over the repeats.

    An unstable model's large errors come in only some repeats.
    """
    rows = evaluation.held_out.distinct_rows
    totals = np.zeros(len(rows))
    for repeat, scorer in evaluation.base.scorers.items():
        assert isinstance(scorer, LossScorer)
        np.add.at(
            totals, np.searchsorted(rows, evaluation.held_out.repeats[repeat].rows), scorer.losses
        )
    return totals


def _subject(found: Found) -> str:
    """The first model's metrics, and then the other models."""
    first = next(iter(found))[0]
    metrics = [metric for model, metric in found if model == first]
    others = dict.fromkeys(quoted(model) for model, _ in found if model != first)
    likewise = f", and likewise for {listing(others, 4)}" if others else ""
    return f"behind the {listing(metrics)} of {quoted(first)}{likewise}"


def _robust_metrics(found: Found) -> list[str]:
    """The metrics to recommend: none that this target would mislead too."""
    (first, _), entry = next(iter(found.items()))
    is_regression = entry.metric.task == "regression"
    if (first, "mae") in found or (is_regression and _misleads_absolute_errors(entry)):
        return ["median_ae"]
    return ["mae", "median_ae"]


def _dominated_message(found: Found) -> str:
    entry = next(iter(found.values()))
    losses = _losses_by_row(entry)
    few = int(np.clip(math.ceil(len(losses) / 100), 2, DOMINANT_ROWS))
    share = np.partition(losses, -few)[-few:].sum() / losses.sum()
    robust = ", ".join(_robust_metrics(found))
    instead = f", or use {robust}" if entry.metric.task == "regression" else ", or get more rows"
    return (
        f"{few} of {len(losses):,} rows make up {share:.0%} of the loss {_subject(found)}. "
        "A sample easily misses errors as rare as these, so the interval cannot be trusted. Check "
        f"those rows for mistakes{instead}."
    )


def _long_tail_message(found: Found) -> str:
    return (
        f"There is a long tail to the errors {_subject(found)}. A mean of squares then "
        "depends on rare errors larger than any in this sample, so the true score may be worse "
        f"than the interval says. Report and gate {' or '.join(_robust_metrics(found))} instead."
    )


def _hidden_tail_message(found: Found) -> str:
    return (
        f"The target is skewed, and there are too few test rows to show the tail of the "
        f"errors {_subject(found)}. The true score may be worse than the interval says. Report "
        f"and gate {' or '.join(_robust_metrics(found))} instead, or test on more rows."
    )
