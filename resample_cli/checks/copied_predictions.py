"""Predictions that are copies: of the truth, or of one another."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from resample_cli.checks.duplicates import REPEATED
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics.queries import grades_of, scores_to_rank
from resample_cli.records import Categories, Finding, Floats, Ints, Mask, Outcomes
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# Predictions that equal the truth stand out from this count, and this share of the rows.
COPIES, COPIED_SHARE = 20, 0.02
# A rounded truth has under so many decimals, and is so many times as common as a near miss,
# in a sample of so many rows.
MOST_DECIMALS, SPIKE, SAMPLED = 3, 5, 20_000
# Values with so many decimals do not stay the same from one time to the next, as a price does.
UNROUNDED = 3
# Under this share of such predictions are the truth of some other row.
FEW_KNOWN = 0.2
# From this share of copies, it is enough that the other predictions are some row's truth only so
# many times as often as their own truths are.
MANY_COPIES, FEWER_KNOWN = 0.1, 0.85
# Probabilities are graded if they have so many values.
GRADED_VALUES = 200
# So many different predictions, in the first rows, do not all repeat by chance.
REPEATED_VALUES, MOST_ROWS = 50, 200_000
# Rows in which so many errors were to be expected do not have so many times fewer by chance.
EXPECTED_ERRORS, FEWER_ERRORS = 10, 5


def copies_of_the_truth(outcomes: Outcomes, has_time: bool) -> int:
    """How many predictions equal the truth, if the model's other predictions never could."""
    truth = outcomes.truth
    if not outcomes.class_count:
        # A copy may have passed through an array of float32.
        is_copy = np.isclose(outcomes.predicted, truth, rtol=1e-7, atol=0)
        stand_out = len(np.unique(truth[is_copy])) >= COPIES
        stand_out = stand_out and _stand_apart(outcomes, is_copy, has_time)
        if not stand_out:
            is_copy = _rounded_copies(truth, outcomes.predicted)
            stand_out = len(np.unique(outcomes.predicted[is_copy])) >= COPIES
        if not stand_out:
            # Or a missing truth was filled with the rounded prediction.
            is_copy = _rounded_copies(outcomes.predicted, truth) & (
                decimals_of_most(truth[~is_copy]) > 0
            )
            stand_out = len(np.unique(truth[is_copy])) >= COPIES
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


def _stand_apart(outcomes: Outcomes, is_copy: Mask, has_time: bool) -> bool:
    """A forecast that carries a value forward hits some too, but all its values are as round."""
    if is_copy.all():
        return False
    decimals = decimals_of_most(outcomes.predicted[~is_copy])
    near_misses = np.sum(~is_copy & (outcomes.errors < 1.5 / 10**decimals))
    # A full tree, or the nearest neighbour, predicts only values that the target has.
    are_new = np.isin(outcomes.predicted[~is_copy][:1_000], outcomes.truth).mean() < FEW_KNOWN
    fewest = UNROUNDED if has_time else UNROUNDED - 1
    is_finer = decimals > decimals_of_most(outcomes.truth) or (are_new and decimals >= fewest)
    is_finer = is_finer or (not has_time and _avoid_usual_values(outcomes, is_copy))
    return bool(is_finer and is_copy.sum() > SPIKE * near_misses)


def _avoid_usual_values(outcomes: Outcomes, is_copy: Mask) -> bool:
    """Prices heap up at some values, as do earlier prices. A model's rounded output does not."""
    if is_copy.mean() < MANY_COPIES:
        return False
    truth = pd.Series(outcomes.truth[:SAMPLED])
    is_other = ~is_copy[:SAMPLED]
    repeated = truth.duplicated(keep=False)[is_other].sum()
    known = np.isin(outcomes.predicted[:SAMPLED][is_other], truth).sum()
    return bool(known < FEWER_KNOWN * repeated and repeated - known > 3 * (repeated + known) ** 0.5)


def _rounded_copies(truth: Floats, predicted: Floats) -> Mask:
    """The predictions that are the truth with fewer decimals, if hardly any is one unit off."""
    step = 1 + len(truth) // SAMPLED
    for decimals in range(min(decimals_of_most(truth), MOST_DECIMALS)):
        units = np.abs(predicted[::step] - truth[::step].round(decimals)) * 10**decimals
        are_near = (units > 1e-6) & (units < 1.5)
        # A price that is round and stays the same is hit exactly by any forecast.
        are_equal = (units <= 1e-6) & (predicted[::step] != truth[::step])
        if are_equal.sum() > max(COPIES, SPIKE * are_near.sum()) and (units > 1.5).mean() > 0.1:
            return np.isclose(predicted, truth.round(decimals), rtol=0, atol=1e-9)
    return np.zeros(len(truth), dtype=bool)


def is_clipped_to_the_truth(truth: Floats, predicted: Floats) -> bool:
    """Whether the errors, absolute or relative, pile up at both of their extremes."""
    step = 1 + len(truth) // SAMPLED
    truth, predicted = truth[::step], predicted[::step]
    relative = np.divide(predicted, truth, out=np.ones(len(truth)), where=truth != 0)
    for errors in (predicted - truth, relative):
        if len(np.unique(errors.round(6))) < GRADED_VALUES:
            continue
        margin = np.ptp(errors) / 500
        ends = (errors <= errors.min() + margin, errors >= errors.max() - margin)
        least = max(COPIES, COPIED_SHARE * len(truth))
        if all(len(np.unique(predicted[is_at_end])) >= least for is_at_end in ends):
            return True
    return False


def _padding_rows(outcomes: Outcomes) -> int:
    """How many last rows have 0 for both truth and prediction, if no earlier row has."""
    is_zero = (outcomes.truth == 0) & (outcomes.predicted == 0)
    count = int(is_zero.sum())
    if outcomes.class_count or count < max(COPIES, COPIED_SHARE * len(outcomes)):
        return 0
    are_last = is_zero[-count:].all() and np.count_nonzero(outcomes.truth == 0) == count
    is_sorted = (np.diff(outcomes.truth) <= 0).all()
    return count if are_last and not is_sorted else 0


def decimals_of_most(values: Floats) -> int:
    """The fewest decimals, up to 8, that write half of the first values exactly."""
    values = values[:1_000]
    return next((n for n in range(8) if 2 * np.sum(values.round(n) == values) >= len(values)), 8)


def _errs_where_it_is_surest(chances: Floats, truth: Floats, certain: int) -> bool:
    """Whether graded probabilities stay far from 0 and 1, so that `certain` rows stand apart.

    A forest or a saturated model is certain of some rows too, and nearly certain of many more.
    """
    if len(np.unique(chances)) < max(len(chances) / 2, GRADED_VALUES):
        return False
    for label, distances in enumerate((chances, 1 - chances)):
        surest = np.argsort(distances)[: max(min(certain, len(chances)) // 4, COPIES)]
        if distances[surest].mean() > 0.1 and np.mean(truth[surest] != label) > 0.1:
            return True
    return False


def guessed_target_doubts(board: Scoreboard) -> Iterator[Finding]:
    """A model agrees with the targets that it wrote itself."""
    for marked in board.design.suspects.guessed_targets:
        for name, held_out in board.held_outs.items():
            are_marked = marked.are_marked[held_out.repeats[0].rows]
            errors = held_out.repeats[0].outcomes.errors
            if not board.design.dataset.target.exists:
                # Marks stand in the place of errors, and are mostly better high.
                errors = errors.max() - errors
            if min(are_marked.sum(), (~are_marked).sum()) < COPIES:
                continue
            errors = _at_the_best_cut(held_out.repeats[0].outcomes, are_marked, errors)
            own, others = errors[are_marked], errors[~are_marked]
            expected_errors = len(own) * np.mean(others > 0)
            if own.mean() < others.mean() / FEWER_ERRORS and expected_errors >= EXPECTED_ERRORS:
                yield Finding(
                    Code.LEAKAGE,
                    f"{quoted(name)} hardly errs in the {len(own):,} rows whose "
                    f"{quoted(marked.name)} is {quoted(marked.word)}, unlike in the others. Those "
                    "targets may be its own predictions.",
                    remedy=f"Use --where {quoted(f'{marked.name}!={marked.word}')}.",
                    column=marked.name,
                    models=[name],
                )


def _at_the_best_cut(outcomes: Outcomes, are_marked: Mask, errors: Floats) -> Floats:
    """Labels that a model wrote may have been cut at another threshold than the tested one."""
    if outcomes.class_count != 2 or outcomes.probabilities is None:
        return errors
    chances, is_second = outcomes.probabilities[:, 1], outcomes.truth == 1
    if min(np.bincount(is_second[are_marked], minlength=2)) < EXPECTED_ERRORS:
        return errors
    cut = np.quantile(chances[are_marked], 1 - is_second[are_marked].mean())
    at_cut = ((chances > cut) != is_second).astype(float)
    return at_cut if at_cut[are_marked].sum() < errors[are_marked].sum() else errors


def repeated_prediction_doubts(board: Scoreboard) -> Iterator[Finding]:
    """Without features, only the predictions show that a join has multiplied some rows."""
    dataset = board.design.dataset
    if dataset.features or dataset.target.is_weighted or not dataset.target.exists:
        return
    for name, held_out in board.held_outs.items():
        outcomes = held_out.repeats[0].outcomes
        if dataset.time is None and (count := _padding_rows(outcomes)):
            yield Finding(
                Code.DUPLICATE_ROWS,
                f"The last {count:,} rows, and no others, have 0 as both truth and prediction.",
                remedy="If they only fill up a batch, remove them.",
                models=[name],
            )
        if any(metric.has_whole_units for metric in board.metrics):
            yield from _doubled_documents(name, outcomes, dataset.series[held_out.repeats[0].rows])
            continue
        if dataset.group is not None:
            yield from _flattering_copies(name, outcomes, dataset.group, held_out.repeats[0].rows)
            continue
        if which := _which_repeat(outcomes.take(slice(MOST_ROWS))):
            yield Finding(
                Code.DUPLICATE_ROWS,
                f"{which} a copy, with the same truth and the same prediction of {quoted(name)}.",
                remedy="Remove the repeats, or name each item's column with --id.",
            )
            return


def _which_repeat(outcomes: Outcomes) -> str | None:
    """The start of a sentence on the rows that are copies."""
    said = outcomes.predicted if outcomes.probabilities is None else outcomes.probabilities[:, -1]
    counts = pd.DataFrame({"said": said, "truth": outcomes.truth}).value_counts().to_numpy()
    if len(counts) >= REPEATED_VALUES and np.gcd.reduce(counts) > 1:
        return "Every row has"
    if not outcomes.class_count:
        share = _share_of_repeated_values(outcomes.predicted, outcomes.truth)
        return f"{share:.0%} of the rows have" if share else None
    if outcomes.probabilities is None:
        return None
    for label in range(2):
        if _all_repeat(outcomes.probabilities[:, -1], outcomes.truth, outcomes.truth == label):
            return f"Nearly every row of the class {quoted(outcomes.target.class_names[label])} has"
    return None


def _share_of_repeated_values(said: Floats, truth: Floats) -> float:
    """0 unless many rows repeat both values, and those have too many levels to do so by chance."""
    rows = pd.DataFrame({"said": said, "truth": truth})
    # Whole predictions that are nearly all right repeat with their truth too.
    rows = rows[said != truth]
    distinct = rows.drop_duplicates()
    are_varied = distinct.nunique().min() >= max(COPIES, len(distinct) / 2)
    has_many = len(rows) - len(distinct) >= REPEATED * len(said)
    return rows.duplicated(keep=False).sum() / len(said) if are_varied and has_many else 0.0


def _doubled_documents(name: str, outcomes: Outcomes, queries: Ints) -> Iterator[Finding]:
    """A join with the judgements can repeat just the relevant documents."""
    scores, grades = scores_to_rank(outcomes), grades_of(outcomes.target, outcomes.truth)
    lines = pd.DataFrame({"query": queries, "score": scores, "grade": grades}).head(MOST_ROWS)
    is_copy, is_relevant = lines.duplicated().to_numpy(), (lines.grade > 0).to_numpy()
    copies = int((is_copy & is_relevant).sum())
    if copies < max(COPIES, is_relevant.sum() / 10) or is_relevant.all():
        return
    # A tree gives its best documents one score, and a rounded score repeats by chance.
    if decimals_of_most(scores) < 4 or lines.score.nunique() < len(lines) / 2:
        return
    if is_copy[is_relevant].mean() > SPIKE * is_copy[~is_relevant].mean():
        yield Finding(
            Code.DUPLICATE_ROWS,
            f"{copies:,} relevant rows repeat another of their query, down to the score of "
            f"{quoted(name)}. Hardly any other rows do.",
            remedy="Keep one row of each document.",
            models=[name],
        )


def _flattering_copies(
    name: str, outcomes: Outcomes, group: Categories, rows: Ints
) -> Iterator[Finding]:
    """A group widens the interval, but each of its copies still counts in the score."""
    _, first, codes = np.unique(group.codes[rows], return_index=True, return_inverse=True)
    said = outcomes.predicted if outcomes.probabilities is None else outcomes.probabilities[:, -1]
    errors = outcomes.errors
    are_copies = (said == said[first][codes]).all() and (errors == errors[first][codes]).all()
    if not are_copies or len(first) < REPEATED_VALUES or decimals_of_most(said) < 4:
        return
    once = errors[first]
    if errors.mean() < once.mean() - 3 * once.std() / len(first) ** 0.5:
        yield Finding(
            Code.DUPLICATE_ROWS,
            f"The rows of each {quoted(group.name)} are copies, and there are more of them where "
            f"{quoted(name)} does well.",
            remedy="Keep one row of each.",
            column=group.name,
            models=[name],
        )


def _all_repeat(said: Floats, truth: Floats, is_in: Mask) -> bool:
    """A tree repeats its predictions too, but for rows with other truths."""
    levels, first, counts = np.unique(said[is_in], return_index=True, return_counts=True)
    if len(levels) < REPEATED_VALUES or np.mean(counts > 1) < 0.9 or decimals_of_most(levels) < 4:
        return False
    is_alike = np.isin(said, levels)
    usual = truth[is_in][first][np.searchsorted(levels, said[is_alike])]
    return bool(np.mean(truth[is_alike] == usual) > 0.95)
