"""For `rank`: refuses a table of scores whose rows or columns may be unlike, and asks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np

from resample_cli.errors import InputError
from resample_cli.records import Finding, Floats
from resample_cli.report import Code
from resample_cli.tables import columns
from resample_cli.tables.cells import Table
from resample_cli.tables.edges import check_totals
from resample_cli.text.phrases import counted, listing, quoted

# Scores whose median is this many times another's, and which never meet, lie apart.
APART = 2.5
_TRAINING = re.compile(r"(?i)train(ing)?(.?(set|score))?|in.?sample")
_RUN = re.compile(r"(?i)(.+)[-_ /](seed|fold|run|rep|repeat)[-_ =]?\d+")
# Unlike a data set named "Average speed".
_AVERAGE = re.compile(
    r"(?i)\W*((macro|micro|weighted|overall)\W*)?(average|avg|mean|overall)\W*"
    r"((rank|score|acc|std|over |of ).*|\(.*)?"
)
DATASET = re.compile(r"(?i)(params\.|tags\.)?data.?set(.?(name|id))?")


def holds_words(table: Table, name: str) -> bool:
    """Cells such as 0.81 ± 0.02 are meant as scores, so reading them must name their fault."""
    if columns.content(table, name) == "numbers":
        return False
    texts = table.cells(name).texts
    are_scores = (re.fullmatch(r"\W*\d*[.,]\d+\s*([±+(*%].*)?", text) for text in texts)
    return sum(map(bool, are_scores)) <= len(texts) / 2


def without_averages(table: Table) -> tuple[Table, list[str]]:
    """Leave out a row such as Average rank and, near the end, those below it. Also name them."""
    first = next(filter(DATASET.fullmatch, table.names), table.names[0])
    if table.options.keep_last_row or table.holds_numbers(first):
        return table, []
    labels = table.frame[first].fillna("").astype(str).tolist()
    is_average = np.array([is_named_average(label) for label in labels])
    if is_average.all() or not is_average.any():
        return table, []
    middle = max(len(table) // 2, 2)
    is_average[middle:] = np.logical_or.accumulate(is_average[middle:])
    return table.take(np.flatnonzero(~is_average)), np.array(labels)[is_average].tolist()


def is_named_average(label: str) -> bool:
    return _AVERAGE.fullmatch(label) is not None


def check_all_are_held_out(table: Table, labels: Sequence[str]) -> None:
    """A mean over the scores of training and of test rows rewards a model for overfitting."""
    for name in (name for name in labels if not table.holds_numbers(name)):
        texts = table.cells(name).texts
        trained = [text for text in texts if _TRAINING.fullmatch(text)]
        if trained and 1 < len(texts) <= 3:
            raise InputError(
                f"By {quoted(name)}, some scores are of training rows.",
                f"Leave those out with --where {quoted(f'{name}!={trained[0]}', 200)}.",
                table.source,
            )


def check_are_no_runs(table: Table, labels: Sequence[str]) -> None:
    """Labels such as iris_seed0 and iris_seed1 are of one data set."""
    for name in (name for name in labels if not table.holds_numbers(name)):
        found = [_RUN.fullmatch(text) for text in table.cells(name).texts]
        if all(found) and (count := len({one[1] for one in found if one})) < len(found):
            raise InputError(
                f"By {quoted(name)}, these {len(found):,} rows are runs on only "
                f"{counted(count, 'data set')}.",
                "Add a column `dataset` without the run's number, so that each counts once.",
                table.source,
            )


def copied_repeat_doubts(scores: Mapping[str, Floats], folds: int) -> Iterator[Finding]:
    """With one seed, every repeat has the same folds, and adds nothing."""
    rows = np.column_stack(list(scores.values()))
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    if len(rows) > folds == len(distinct) and (counts == len(rows) // folds).all():
        yield Finding(
            Code.DUPLICATE_ROWS,
            f"All {len(rows) // folds} repeats have the very same scores.",
            remedy="Give each repeat its own seed, or keep only one.",
        )


def check_kinds_of_rows(table: Table, words: Sequence[str], numbered: Sequence[str]) -> None:
    """`words` are the columns of words that label nothing. One that repeats may name the models."""
    check_all_are_held_out(table, words)
    repeating = [name for name in words if 1 < table.frame[name].nunique() < len(table)]
    if not repeating:
        return
    name, *others = sorted(repeating, key=lambda name: table.frame[name].nunique())
    kinds = table.cells(name).texts
    fractional = [one for one in numbered if _has_fractions(columns.loose_numbers(table, one))]
    long = f"--model-column {quoted(name)} --value {quoted([*fractional, *numbered, 'COL'][0])}"
    long += "".join(f" --id {quoted(other)}" for other in others)
    raise InputError(
        f"The rows are of {len(kinds)} kinds by {quoted(name)} ({listing(map(quoted, kinds), 4)}).",
        f"If they are the models of a long table, add {long}. If they are data sets, add --id "
        f"{quoted(name)}. For one kind, add --where {quoted(f'{name}={kinds[0]}', 200)}. If they "
        f"do not matter, add --drop {quoted(name)}.",
        table.source,
    )


def check_are_alike(
    scores: Mapping[str, Floats], source: str, noun: str, otherwise: str, by_scale: bool = True
) -> None:
    """Refuse columns that the numbers or the names show to be of another kind than the rest.

    Each should be one `noun`. `otherwise` is the remedy if they all are.
    """
    reasons = _why_unlike(scores) or _crossed(list(scores)) or (_apart(scores) if by_scale else {})
    if reasons:
        flags = " ".join(f"--drop {quoted(name, 200)}" for name in reasons)
        found = listing((f"{quoted(name)} {reason}" for name, reason in reasons.items()), 4)
        raise InputError(
            f"Not every column may be a {noun}: {found}.",
            f"To leave those out, add {flags}. {otherwise}",
            source,
        )


def _why_unlike(scores: Mapping[str, Floats]) -> dict[str, str]:
    fractional = {name: own for name, own in scores.items() if _has_fractions(own)}
    reasons = {}
    for name, own in scores.items():
        others = [values for other, values in (fractional or scores).items() if other != name]
        if fractional and name not in fractional and own.max() > 1:
            reasons[name] = "has whole numbers, and the scores have not"
        elif _is_derived(own, others, is_last=name == list(scores)[-1]):
            reasons[name] = "is made of other columns"
    return reasons


def _has_fractions(values: Floats) -> bool:
    return bool((values[np.isfinite(values)] % 1).any())


def _step(values: Floats) -> float:
    """The unit of their last decimal."""
    exact = (d for d in range(9) if np.allclose(values.round(d), values, 0, 1e-12))
    return float(10.0 ** -next(exact, 9))


def _is_beyond_chance(step: float, ranges: Floats) -> bool:
    """Whether numbers within these ranges would seldom all match others to the last decimal."""
    return bool(np.prod(step / np.maximum(ranges, step)) < 1e-3)


def _is_derived(values: Floats, others: Sequence[Floats], is_last: bool) -> bool:
    """Whether they are the rounded mean of the others or, in the last column, a difference."""
    if len(others) < 2 or not _is_beyond_chance(_step(values), np.ptp(others, axis=0)):
        return False
    pairs = permutations(others[:20] if is_last else (), 2)
    derived = [np.mean(others, axis=0), *(a - b for a, b in pairs)]
    return any(np.abs(values - one).max() <= 0.51 * _step(values) for one in derived)


def _apart(scores: Mapping[str, Floats]) -> dict[str, str]:
    """The columns on another scale than the largest set of like ones, as times or spreads are."""

    def lie_apart(one: Floats, other: Floats) -> bool:
        low, high = sorted((np.abs(one), np.abs(other)), key=np.median)
        return bool(low.max() < high.min() and np.median(high) > APART * np.median(low))

    # Of sets that are equally large, the first is taken for the scores.
    unlike = (
        [name for name, other in scores.items() if lie_apart(own, other)] for own in scores.values()
    )
    return {
        name: f"runs from {scores[name].min():g} to {scores[name].max():g}, apart from the others"
        for name in min(unlike, key=len)
    }


def _crossed(names: Sequence[str]) -> dict[str, str]:
    """For names that pair each of some words with each of some others: all but the first set."""
    parts = [re.split(r"[-_ ]", name) for name in names]
    for cut in range(1, max(map(len, parts))):
        starts = [tuple(own[:cut]) for own in parts]
        ends = ["_".join(own[cut:]) for own in parts]
        counts = len(set(starts)), len(set(ends))
        if min(counts) > 1 and counts[0] * counts[1] == len(names):
            kinds = ends if counts[1] <= counts[0] else ["_".join(start) for start in starts]
            return {
                name: f"is of {quoted(kind)}, and others of {quoted(kinds[0])}"
                for name, kind in zip(names, kinds, strict=True)
                if kind != kinds[0]
            }
    return {}


def check_last_row(table: Table, scores: Mapping[str, Floats], labels: Sequence[str]) -> None:
    if table.options.keep_last_row:
        return
    check_totals(table)
    is_bare = table.frame[list(labels)].isna().all(axis=1).to_numpy()
    values = np.array(list(scores.values()))
    are_ranks = values[:, :-1].max() <= 1 <= values[:, -1].min() < values[:, -1].max()
    signs = {
        "alone lies above 1": are_ranks,
        "alone has no label": labels and is_bare[-1] and not is_bare[:-1].any(),
        "equals the mean of those above": _ends_in_means(values),
    }
    if sign := next((sign for sign, holds in signs.items() if holds), None):
        raise InputError(
            f"The last row {sign}, so it may sum up the others.",
            "Remove the line. If it is data, add --keep-last-row.",
            table.at(len(table) - 1),
        )
    if _ends_in_means(values[:, ::-1]):
        raise InputError(
            "The first row equals the mean of those below, so it may sum them up.",
            "Remove the line. If it is data, add --keep-last-row.",
            table.at(0),
        )


def _ends_in_means(values: Floats) -> bool:
    """Whether each model's last score is the rounded mean of its others, beyond likely chance."""
    last, others = values[:, -1], values[:, :-1]
    step = _step(last)
    are_means = (np.abs(others.mean(axis=1) - last) <= 0.51 * step).all()
    return bool(are_means) and _is_beyond_chance(step, np.ptp(others, axis=1))
