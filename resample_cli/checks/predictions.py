"""Warnings of predictions that are too good to be true, or name what the truth never has."""

from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Finding, Floats, Mask, Outcomes, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import counted, listing, quoted

# The share of the target's variance that a regression is expected to leave unexplained, at least.
LEAST_ERROR = 0.001
# Without a single error, so many rows in all and outside the largest class are no luck.
FLAWLESS_ROWS, FLAWLESS_OTHERS = 200, 20
# Up to this share of errors is no luck either, if the probabilities expect so many times more.
NEARLY_FLAWLESS, TOO_MODEST = 0.003, 50
# Predictions that equal the truth stand out from this count, and this share of the rows.
COPIES, COPIED_SHARE = 20, 0.02
# So many different predictions, in the first rows, do not all repeat by chance.
REPEATED_VALUES, MOST_ROWS = 50, 200_000
# Shuffled folds are alike, so one with this many errors is not so many times worse by chance.
CARRIED_ERRORS, CARRIED_RATIO = 15, 5
# A model that expects a class in this share of the rows did not learn it as the rare one.
MOSTLY = 0.6


def too_good_warnings(board: Scoreboard, rules: Sequence[Rule]) -> Iterator[Finding]:
    """Several columns together can give the target away, although none does alone."""
    if not board.design.dataset.target.exists:
        return
    for name, held_out in board.held_outs.items():
        own_rules = [rule for rule in rules if rule.subject == name]
        if copies := _copies_of_the_truth(held_out.repeats[0].outcomes):
            yield Finding(
                Code.LEAKAGE,
                f"{quoted(name)} gives exactly the truth in {counted(copies, 'row')}, and is far "
                "from that in the others.",
                remedy="Check whether missing predictions were filled with the truth.",
                models=[name],
                rules=own_rules,
            )
        elif evidence := _too_good(held_out):
            yield Finding(
                Code.LEAKAGE,
                f"{quoted(name)} {evidence}, which is seldom true.",
                remedy="Check whether the target can be computed from its features, as a total can "
                "from its parts, whether all of them are known at the time of prediction, and "
                "whether it was trained on these rows.",
                models=[name],
                rules=own_rules,
            )


def repeated_prediction_doubts(board: Scoreboard) -> Iterator[Finding]:
    """Without features or ids, only the predictions show that a join has multiplied some rows."""
    dataset = board.design.dataset
    if dataset.features or dataset.group is not None or not dataset.target.exists:
        return
    for name, held_out in board.held_outs.items():
        outcomes = held_out.repeats[0].outcomes
        if not outcomes.class_count:
            said, parts = outcomes.predicted, {"": np.ones(len(outcomes), dtype=bool)}
        elif outcomes.probabilities is not None:
            said, names = outcomes.probabilities[:, -1], dataset.target.class_names
            parts = {f" of the class {quoted(names[c])}": outcomes.truth == c for c in range(2)}
        else:
            continue
        for which, is_in in parts.items():
            if _all_repeat(said[:MOST_ROWS], outcomes.truth[:MOST_ROWS], is_in[:MOST_ROWS]):
                yield Finding(
                    Code.DUPLICATE_ROWS,
                    f"Nearly every row{which} has a copy, with the same truth and the same "
                    f"prediction of {quoted(name)} to many digits.",
                    remedy="Remove the repeats, or name each item's column with --id.",
                )
                return


def _all_repeat(said: Floats, truth: Floats, is_in: Mask) -> bool:
    """A tree repeats its predictions too, but for rows with other truths."""
    levels, first, counts = np.unique(said[is_in], return_index=True, return_counts=True)
    if len(levels) < REPEATED_VALUES or np.mean(counts > 1) < 0.9 or _decimals(levels) < 4:
        return False
    is_alike = np.isin(said, levels)
    usual = truth[is_in][first][np.searchsorted(levels, said[is_alike])]
    return bool(np.mean(truth[is_alike] == usual) > 0.95)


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


def carried_over_doubts(board: Scoreboard) -> Iterator[Finding]:
    """What the first fit leaves behind has seen the test rows of every later fold."""
    for name, held_out in board.held_outs.items() if board.design.has_independent_folds else ():
        first, *later = (part.outcomes for part in held_out.splits[: board.design.folds])
        if not first.target.exists or np.count_nonzero(first.errors) < CARRIED_ERRORS:
            continue
        averages = (np.mean,) if first.class_count else (np.mean, np.median)
        if all(
            average(first.errors) > CARRIED_RATIO * np.median([average(o.errors) for o in later])
            for average in averages
        ):
            yield Finding(
                Code.ALREADY_FITTED,
                f"{quoted(name)} errs over {CARRIED_RATIO} times as much on the first fold as on "
                "the later ones, which that fold trained on. It seems to keep an earlier fit.",
                remedy="Let each fit start afresh, without a checkpoint or other shared state.",
                models=[name],
            )


def _copies_of_the_truth(outcomes: Outcomes) -> int:
    """How many predictions equal the truth, if the model's other predictions never could."""
    truth = outcomes.truth
    if not outcomes.class_count:
        is_copy = outcomes.predicted == truth
        # A forecast that carries a value forward hits some too, but all its values are as round.
        are_finer = _decimals(outcomes.predicted[~is_copy]) > _decimals(truth) + 1
        stand_out = len(np.unique(truth[is_copy])) >= COPIES and are_finer
    elif outcomes.class_count == 2 and outcomes.probabilities is not None:
        chances = outcomes.probabilities[:, 1]
        is_copy = (chances == 0) | (chances == 1)
        stand_out = (
            np.bincount(truth[is_copy], minlength=2).min() >= COPIES
            and (chances[is_copy] == truth[is_copy]).all()
            and _errs_where_it_is_surest(chances[~is_copy], truth[~is_copy], int(is_copy.sum()))
        )
    else:
        return 0
    return int(is_copy.sum()) if stand_out and is_copy.mean() >= COPIED_SHARE else 0


def _decimals(values: Floats) -> int:
    """The fewest decimals, up to 8, that write half of the first values exactly."""
    values = values[:1_000]
    return next((n for n in range(8) if 2 * np.sum(values.round(n) == values) >= len(values)), 8)


def _errs_where_it_is_surest(chances: Floats, truth: Floats, certain: int) -> bool:
    """Whether graded probabilities stay far from 0 and 1, so that `certain` rows stand apart.

    A forest or a saturated model is certain of some rows too, and nearly certain of many more.
    """
    if len(np.unique(chances)) < max(len(chances) / 2, FLAWLESS_ROWS):
        return False
    for label, distances in enumerate((chances, 1 - chances)):
        surest = np.argsort(distances)[: max(min(certain, len(chances)) // 4, COPIES)]
        if distances[surest].mean() > 0.1 and np.mean(truth[surest] != label) > 0.1:
            return True
    return False


def _too_good(held_out: HeldOut) -> str | None:
    outcomes, time = held_out.predictions.outcomes, held_out.design.dataset.time
    rows, weights = held_out.distinct_rows, outcomes.target.weights
    if weights is not None:
        rows = rows[weights.matters[rows]]
        outcomes = outcomes.take(np.flatnonzero(weights.matters[held_out.predictions.rows]))
    truth = outcomes.truth
    if len(rows) < 10:
        return None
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
    error, variance = np.mean((truth - outcomes.predicted) ** 2), truth.var()
    if error >= LEAST_ERROR * variance:
        return None
    if time is not None:
        # A smooth series is easy: there the measure is the change from one row to the next.
        steps = np.diff(outcomes.target.values[rows[np.argsort(time.codes[rows], kind="stable")]])
        if error >= LEAST_ERROR * np.mean(steps**2):
            return None
    return f"explains over {1 - LEAST_ERROR:.1%} of the target's variance on held-out rows"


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
