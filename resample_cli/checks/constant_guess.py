"""Whether a model does better than a guess that ignores the features."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from resample_cli.inference.comparisons.paired_tests import Pair, TestResult
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.estimands.intervals import estimate_of
from resample_cli.inference.methods import default_test, run_test
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import METRICS, Metric
from resample_cli.options.values import ADJUSTED_T
from resample_cli.records import Finding, Ints, Outcomes, Predictions, Split, Term
from resample_cli.report import Code
from resample_cli.text.formatting import decimals_of, format_number
from resample_cli.text.phrases import quoted


def constant_outcomes(
    tested: Outcomes, rows: Ints, metric: Metric, label: int | None = None
) -> Outcomes:
    """The tested rows, with the best guess from the targets of `rows`, or with this class."""
    guess, prior = tested.target.constant_guess(rows, metric.squares)
    predicted = np.full(len(tested), guess if label is None else label)
    if prior is None:
        return replace(tested, predicted=predicted)
    probabilities = np.tile(prior, (len(tested), 1))
    margins = np.zeros(len(tested) if len(prior) == 2 else probabilities.shape)
    return replace(tested, predicted=predicted, probabilities=probabilities, margins=margins)


def chance_of(board: Scoreboard) -> dict[str, float]:
    """What the best constant scores on the tested rows, by each metric that has a direction."""
    found = {}
    for held_out in list(board.held_outs.values())[:1]:
        for metric in board.metrics:
            if metric.has_direction and not metric.function and not metric.needs_bounds:
                tested = held_out.by(metric.unit).repeats[0]
                guesses = constant_outcomes(tested.outcomes, tested.rows, metric)
                found[metric.name] = metric.shown(metric.scorer(guesses).value)
    return {name: value for name, value in found.items() if np.isfinite(value)}


def _guess(design: Design, split: Split, metric: Metric) -> Outcomes:
    target = design.dataset.target
    truth = target.values[split.test]
    # Predictions made elsewhere come without their training rows.
    rows = split.train() if split.train_size else split.test
    return constant_outcomes(Outcomes(target, truth, truth), rows, metric)


def _against_guess(pair: Pair) -> TestResult:
    """On the tested rows. A guess is not made on the halves that a conservative Z would need."""
    sides = (pair.first, pair.second)
    first, second = (Evaluation(one.metric, one.held_out.of_tested_rows()) for one in sides)
    pair = Pair(first, second)
    usual = default_test(pair.design, pair.first.metric)
    return run_test(ADJUSTED_T if pair.first.held_out.halves else usual, pair)


def constant_warnings(name: str, held_out: HeldOut, metric: Metric) -> list[Finding]:
    """Note if the best model does not clearly beat a guess that ignores the features."""
    target = held_out.design.dataset.target
    if not target.exists:
        return []
    # A constant can be perfect, or undefined, on a one-sided or unknown metric.
    is_unknown = metric.scale == "free" or metric.is_of_family or metric.function
    if (metric.needs_positive or is_unknown) and not metric.unit:
        metric = METRICS[target.fair_metric]
    if (evidence := why_no_better(held_out, metric)) is None:
        return []
    message = f"The best model, {quoted(name)}, {evidence}"
    return [Finding(Code.NO_BETTER_THAN_CONSTANT, message, is_only_a_note=True)]


def why_no_better(held_out: HeldOut, metric: Metric) -> str | None:
    """The end of a sentence on the model. None if it clearly beats a constant guess."""
    design = held_out.design
    splits = design.plan.splits
    guesses = Predictions.of_splits([_guess(design, split, metric) for split in splits], splits)
    if design.plan.is_unpaired:
        guesses = guesses.take(np.isin(guesses.rows, held_out.distinct_rows))
    apparent, in_bag = (
        one and replace(one, outcomes=constant_outcomes(one.outcomes, one.rows, metric))
        for one in (held_out.apparent, held_out.in_bag)
    )
    of_guesses = HeldOut(guesses, design, apparent=apparent, in_bag=in_bag)
    pair = Pair(Evaluation(metric, held_out), Evaluation(metric, of_guesses))
    result = _against_guess(pair)
    ahead = metric.sign * result.difference > 0
    if np.isnan(result.difference) or (ahead and not result.p >= 1 - design.level):
        return None
    own, guessed = pair.first.shown.estimate, pair.second.shown.estimate
    perfect = metric.highest if metric.higher_is_better else metric.lowest
    # Few periods or groups can leave a test unclear, however large the lead.
    if abs(own - perfect) < abs(guessed - perfect) / 2:
        return None
    decimals = decimals_of(abs(guessed) or abs(own))
    explanation = (
        "The features may say little about the target, or the rows are too few to show it."
    )
    units, noun = held_out.scarcest_units
    if ahead and noun != "rows":
        explanation = f"It was tested on {units:,} {noun}, which may be too few to show it."
    return (
        f"does not clearly beat a constant guess: {metric.name} {format_number(own, decimals)} "
        f"against {format_number(guessed, decimals)}. {explanation}"
    )


def _acting_on_all(predictions: Predictions) -> Predictions:
    outcomes = predictions.outcomes
    certain = np.zeros((len(outcomes), outcomes.class_count))
    certain[:, outcomes.target.positive] = 1.0
    return replace(predictions, outcomes=replace(outcomes, probabilities=certain, margins=None))


def net_benefit_warnings(board: Scoreboard) -> Iterator[Finding]:
    """Warn where no model clearly beats acting on every case, which needs no model at all."""
    for metric in board.metrics:
        if not metric.is_net_benefit or not board.held_outs:
            continue
        evaluations = {
            model: board.evaluation(Term(metric.name, model)) for model in board.held_outs
        }
        best = max(
            evaluations,
            key=lambda model: np.nan_to_num(evaluations[model].shown.estimate, nan=-1e9),
        )
        held_out, design = evaluations[best].held_out, board.design
        apparent, in_bag = (
            one and _acting_on_all(one) for one in (held_out.apparent, held_out.in_bag)
        )
        of_all = HeldOut(
            _acting_on_all(held_out.predictions), design, None, apparent, in_bag=in_bag
        )
        pair = Pair(evaluations[best], Evaluation(metric, of_all))
        result = _against_guess(pair)
        if pair.second.shown.estimate > 0 and result.limits[0] <= 0:
            own, other = (format_number(estimate_of(one), 3) for one in (pair.first, pair.second))
            yield Finding(
                Code.NO_BETTER_THAN_CONSTANT,
                f"{quoted(best)} does not clearly beat acting on every case: {metric.name} "
                f"{own} against {other}. At this threshold, the model may add nothing.",
                is_only_a_note=True,
            )
