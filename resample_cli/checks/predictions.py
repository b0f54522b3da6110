"""Warnings of predictions that are too good to be true, or name what the truth never has."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from resample_cli.checks.copied_predictions import (
    copies_of_the_truth,
    is_clipped_to_the_truth,
)
from resample_cli.checks.knowing_bounds import why_bounds_know_the_truth
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Finding, Floats, Ints, Mask, Outcomes, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import counted, listing, quoted

# The share of the target's variance that a regression is expected to leave unexplained, at least.
LEAST_ERROR = 0.001
# Without a single error, so many rows in all and outside the largest class are no luck.
FLAWLESS_ROWS, FLAWLESS_OTHERS = 200, 20
# Up to this share of errors is no luck either, if the probabilities expect so many times more.
NEARLY_FLAWLESS, TOO_MODEST = 0.003, 50
# Only so many rows are examined for their order, and both columns need so many values.
MOST_ROWS, ORDERED_VALUES = 20_000, 30
# A model that expects a class in this share of the rows did not learn it as the rare one.
MOSTLY = 0.6
# In up to this many rows, labels contradict the scores from this many standard errors.
LABELLED_ROWS, CONTRADICTED = 5_000, -4


def too_good_warnings(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    """Several columns together can give the target away, although none does alone."""
    if not board.design.dataset.target.exists:
        return
    has_time = board.design.dataset.time is not None
    for name, held_out in board.held_outs.items():
        own_rules = [rule for rule in rules if rule.subject == name]
        if copies := copies_of_the_truth(held_out.repeats[0].outcomes, has_time):
            yield Finding(
                Code.LEAKAGE,
                f"{quoted(name)} gives exactly the truth in {counted(copies, 'row')}, and is far "
                "from that in the others.",
                remedy="Check whether it was trained on those rows, or whether gaps in the "
                "predictions or in the truth were filled from the other.",
                models=[name],
                rules=own_rules,
            )
        elif evidence := _too_good(held_out):
            yield Finding(
                Code.LEAKAGE,
                f"{quoted(name)} {evidence}. That suggests a leak.",
                remedy="Check whether the target can be computed from its features, as a total can "
                "from its parts, whether all of them are known at the time of prediction, and "
                "whether it was trained on these rows.",
                models=[name],
                rules=own_rules,
            )


def contradicted_positive(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    """A test set may be enriched with the event, so that the other class is the rarer one in it."""
    target = board.design.dataset.target
    if not target.is_positive_guessed or target.positive is None or board.design.plan.train_size:
        return
    for rule in (
        rule for rule in rules if rule.left.model in board.held_outs and not rule.left.gap
    ):
        own = board.evaluation(rule.left)
        outcomes = own.held_out.predictions.outcomes
        shares = outcomes.predicted == target.positive
        if outcomes.probabilities is not None:
            shares = outcomes.probabilities[:, target.positive]
        if own.metric.rests_on_positive and len(shares) and shares.mean() > MOSTLY:
            guess, other = (
                quoted(target.class_names[c]) for c in (target.positive, 1 - target.positive)
            )
            yield Finding(
                Code.GUESSED_POSITIVE,
                f"{guess} was taken for the positive class, as the rarer one in these rows. But "
                f"{quoted(rule.left.model)} expects it in most of them. Add --positive {guess} or "
                f"--positive {other}.",
            )


def contradicted_labels(board: Scoreboard) -> Iterator[Finding]:
    """A rule on the scores says nothing of labels that run against those scores."""
    # The metrics decide, since a page or the cache adds scores that nothing else reads.
    reads = {metric.reads for metric in board.metrics}
    if not reads & {"ranking", "probabilities"}:
        return
    for name, held_out in board.held_outs.items():
        outcomes = held_out.repeats[0].outcomes
        if outcomes.probabilities is None and outcomes.margins is None:
            continue
        outcomes = outcomes.take(slice(None, None, 1 + len(outcomes) // LABELLED_ROWS))
        if "ranking" not in reads:
            outcomes = replace(outcomes, margins=None)
        for label in np.unique(outcomes.predicted):
            if lead_in_rank(outcomes.ranking(label), outcomes.predicted == label) < CONTRADICTED:
                said = quoted(outcomes.target.class_names[label])
                yield Finding(
                    Code.MODEL_DIFFERS,
                    f"The labels of {quoted(name)} contradict its scores: it predicts {said} where "
                    f"its scores make {said} unlikely.",
                    remedy="Check the order of its classes, and how it turns scores into labels.",
                    models=[name],
                )
                break


def lead_in_rank(scores: Floats, chosen: Mask) -> float:
    """How many standard errors the chosen rows rank above the others, as in a rank-sum test."""
    ranks, share = pd.Series(scores).rank().to_numpy(), chosen.mean()
    error = ranks.std() * math.sqrt(len(ranks) * share * (1 - share))
    return float((ranks[chosen] - ranks.mean()).sum() / error) if error else 0.0


def _too_good(held_out: HeldOut) -> str | None:
    outcomes, time = held_out.predictions.outcomes, held_out.design.dataset.time
    rows, weights = held_out.distinct_rows, outcomes.target.weights
    if weights is not None:
        rows = rows[weights.matters[rows]]
        outcomes = outcomes.take(np.flatnonzero(weights.matters[held_out.predictions.rows]))
    truth = outcomes.truth
    if len(rows) < 10:
        return None
    if evidence := why_bounds_know_the_truth(outcomes):
        return evidence
    if outcomes.class_count:
        counts = np.bincount(outcomes.target.values[rows])
        if counts.sum() < FLAWLESS_ROWS or counts.sum() - counts.max() < FLAWLESS_OTHERS:
            return None
        wrong = np.mean(truth != outcomes.predicted)
        if not wrong:
            return f"is right on every one of {counts.sum():,} held-out rows"
        if outcomes.probabilities is None or wrong > NEARLY_FLAWLESS:
            return None
        # A forest is unsure of its own training rows, and yet right on nearly all.
        expected = np.mean(1 - outcomes.probabilities.max(axis=1))
        if wrong > expected / TOO_MODEST:
            return None
        return f"errs in {wrong:.2%} of the rows, where its own probabilities expect {expected:.0%}"
    if is_clipped_to_the_truth(truth, outcomes.predicted):
        return "has many errors of exactly the largest size, as if it was clipped round the truth"
    error, variance = np.mean((truth - outcomes.predicted) ** 2), truth.var()
    if error >= LEAST_ERROR * variance:
        is_in_order = time is None and _is_in_order(truth, outcomes.predicted)
        return "puts every pair of rows in the right order" if is_in_order else None
    if time is not None:
        # A smooth series is easy: there the measure is the change from one time to the next.
        series = held_out.design.dataset.series
        order = rows[np.lexsort((time.codes[rows], series[rows]))]
        steps = np.diff(outcomes.target.values[order])[np.diff(series[order]) == 0]
        if len(steps) and error >= LEAST_ERROR * np.mean(steps**2):
            return None
    return f"explains over {1 - LEAST_ERROR:.1%} of the target's variance on held-out rows"


def _is_in_order(truth: Floats, predicted: Floats) -> bool:
    """As after the two columns were sorted, each by itself."""
    truth, predicted = truth[:MOST_ROWS], predicted[:MOST_ROWS]
    said = predicted[np.lexsort((predicted, truth))]
    are_many = min(len(np.unique(truth)), len(np.unique(said))) >= ORDERED_VALUES
    return bool(are_many and len(truth) >= FLAWLESS_ROWS and (np.diff(said) >= 0).all())


def unknown_label_warnings(board: Scoreboard) -> Iterator[Finding]:
    """A stray label is one more class, whose score of 0 pulls a mean over the classes down."""
    for name, held_out in board.held_outs.items():
        outcomes = held_out.predictions.outcomes
        if not outcomes.class_count:
            return
        is_real = np.bincount(outcomes.truth, minlength=outcomes.class_count) > 0
        strays = outcomes.predicted[~is_real[outcomes.predicted]]
        if not len(strays) or is_real.sum() < 2:
            continue
        labels = (quoted(outcomes.target.class_names[code]) for code in np.unique(strays))
        means = _macro_means(outcomes)
        asked = [metric.name for metric in board.metrics if metric.name in means] or ["f1_macro"]
        scores = listing(f"{metric} is {means[metric]:.3f}" for metric in asked)
        yield Finding(
            Code.UNKNOWN_LABELS,
            f"In {counted(len(strays), 'row')}, {quoted(name)} predicts a label that the "
            f"truth never has: {listing(labels, 4)}. Those rows count as wrong, and each such "
            "label as one more class, with a score of 0. Over the "
            f"{is_real.sum():,} real classes, {scores}. Map each to the class that it means.",
            is_only_a_note=True,
        )
        yield from _unknown_word_doubts(board, name, strays)


def _unknown_word_doubts(board: Scoreboard, name: str, strays: Ints) -> Iterator[Finding]:
    """A word that the truth lacks may be a rare class, or a refusal. Only the user knows."""
    target = board.design.dataset.target
    metrics = [one.name for one in board.metrics if one.counts_true_negatives]
    words = [
        quoted(target.class_names[code])
        for code in np.unique(strays)
        if target.is_real_class[code] and not target.class_names[code].isdecimal()
    ]
    if metrics and words and target.has_free_answers:
        yield Finding(
            Code.UNKNOWN_LABELS,
            f"{quoted(name)} predicts {listing(words, 4)}, which the truth never has. On a "
            f"negative row, {listing(metrics, 3)} takes that for a true negative.",
            remedy="If it is no class, write ERROR in its place.",
            models=[name],
            metrics=metrics,
        )


def _macro_means(outcomes: Outcomes) -> dict[str, float]:
    """The means over the classes that the truth has."""
    truth, count, weights = outcomes.truth, outcomes.class_count, outcomes.weights
    is_right = truth == outcomes.predicted
    hits = np.bincount(truth, is_right if weights is None else is_right * weights, count)
    actual, said = (np.bincount(one, weights, count) for one in (truth, outcomes.predicted))
    hits, said, actual = (counts[actual > 0] for counts in (hits, said, actual))
    return {
        "f1_macro": float(np.mean(2 * hits / (actual + said))),
        "precision_macro": float(np.mean(hits / np.where(said > 0, said, 1))),
        "recall_macro": float(np.mean(hits / actual)),
    }
