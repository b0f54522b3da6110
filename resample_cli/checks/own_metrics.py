"""A function of the user's that is no mean over the rows, or was given the wrong direction."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from resample_cli.errors import InputError
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import Metric
from resample_cli.records import Finding, Outcomes, Rule, Term
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# The error of a sum of floats, as a share of their size.
ROUNDING = 1e-12
# A mean does not change by this share with the number of rows.
CHANGED = 0.3
TRIED_ROWS = 1_000


def own_metrics_on_trial(design: Design, metrics: Sequence[Metric]) -> list[Finding]:
    """Before any fit, on made-up predictions. A function may well refuse those."""
    own = [metric for metric in metrics if metric.function]
    target, rows = design.dataset.target, np.arange(min(len(design.dataset), TRIED_ROWS))
    truth, classes = target.values[rows], len(target.class_names)
    predicted = np.random.default_rng(0).permutation(truth)
    probabilities = (np.eye(classes)[predicted] + 1 / classes) / 2 if classes else None
    wrong = Outcomes(target, truth, predicted, probabilities, rows=rows)
    right = replace(
        wrong, predicted=truth, probabilities=np.eye(classes)[truth] if classes else None
    )
    found: list[Finding] = []
    with suppress(InputError):
        found += _summed(own, wrong)
        found += _backward(own, wrong, right)
    return found


def own_metric_stops(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    own = [metric for metric in board.metrics if metric.function]
    for model, held_out in board.held_outs.items() if own else ():
        yield from _summed(own, held_out.repeats[0].outcomes)
        yield from _flattered_by_folds(own, model, board)
        yield from _better_than_right(board, [one for one in rules if one.subject == model])


def _summed(metrics: Sequence[Metric], outcomes: Outcomes) -> Iterator[Finding]:
    """A function of the user's that grows with the rows, as counting each twice shows."""
    for metric in metrics:
        scorer = metric.scorer(outcomes) if metric.function else None
        if scorer is None or scorer.value == 0:
            continue
        doubled = float(scorer.weighted(np.full((1, scorer.size), 2.0))[0])
        # A mean of signed errors may be 0 but for rounding.
        is_rounding = abs(doubled - scorer.value) < ROUNDING * np.abs(outcomes.truth).mean()
        if abs((ratio := doubled / scorer.value) - 1) > CHANGED and not is_rounding:
            yield Finding(
                Code.SUMMED_METRIC,
                f"{quoted(metric.name)} depends on the number of rows: with each row twice, it is "
                f"{ratio:.2g} times as large. So it changes with the size of the folds, and "
                "subgroups cannot be compared. Let the function return a mean per row, not a sum.",
                metrics=[metric.name],
            )


def _flattered_by_folds(
    metrics: Sequence[Metric], model: str, board: Scoreboard
) -> Iterator[Finding]:
    """The largest error of all rows is far above its mean over small folds."""
    plan = board.design.plan
    for metric in metrics if plan.repeat_count < len(plan.splits) else ():
        term = Term(metric.name, model)
        evaluation, score = board.evaluation(term), board.score(term)
        worst = score.low if metric.higher_is_better else score.high
        if evaluation.pooled or worst is None or score.estimate is None:
            continue
        whole = metric.score(evaluation.held_out.repeats[0].outcomes)
        is_far = abs(whole - score.estimate) > CHANGED * abs(score.estimate)
        if is_far and metric.sign * (worst - whole) > 0:
            yield Finding(
                Code.SUMMED_METRIC,
                f"{quoted(metric.name)} depends on the number of rows: for {quoted(model)}, it is "
                f"{whole:.3g} on all of them together, but {score.estimate:.3g} over the splits. "
                "Declare it `pooled`, or let the function return a mean per row.",
                metrics=[metric.name],
            )


def _backward(metrics: Sequence[Metric], wrong: Outcomes, right: Outcomes) -> Iterator[Finding]:
    """Right predictions make a loss 0, and a share 1. A gap in fairness may be best by chance."""
    for metric in metrics:
        of_wrong, of_right = metric.score(wrong), metric.score(right)
        is_at_an_end = abs(of_right - (0 if metric.higher_is_better else 1)) < 1e-9
        margin = max(1e-6, ROUNDING * float(np.abs(wrong.truth).max()))
        if is_at_an_end and metric.sign * (of_wrong - of_right) > margin:
            said, other = ("higher", "lower") if metric.higher_is_better else ("lower", "higher")
            yield Finding(
                Code.BACKWARD_RULE,
                f"{quoted(metric.name)} is declared better when {said}, but it is {of_right:.3g} "
                f"for right predictions and {of_wrong:.3g} for random ones. Declare it `{other}`.",
                metrics=[metric.name],
            )


def _better_than_right(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    """A loss that lacks its `abs` is 0 for right predictions, and below 0 for biased ones."""
    two_sided = {rule.left.measure for rule in rules if rule.upper}
    for rule in rules:
        if not rule.is_fixed_bound or rule.bound < 0 or rule.left.measure in two_sided:
            continue
        own = board.evaluation(rule.left)
        metric, tested = own.metric, own.held_out.repeats[0].outcomes
        if not metric.function or metric.sign >= 0 or tested.class_count or not len(tested):
            continue
        with suppress(InputError):
            right, *biased = (
                metric.score(replace(tested, predicted=tested.truth * factor))
                for factor in (1, 0.9, 1.1)
            )
            if abs(right) < 1e-9 and min(biased) < -1e-6:
                yield Finding(
                    Code.VACUOUS_RULE,
                    f"The rule {quoted(rule.text)} is met by any model that errs far enough to one "
                    f"side: {quoted(metric.name)} is 0 for right predictions, and negative for "
                    "biased ones. Take the size of each error, or bound it on both sides.",
                )
