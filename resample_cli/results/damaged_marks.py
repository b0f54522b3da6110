"""Scores per item in which a failed call was given a mark."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from resample_cli.checks.baselines import (
    FEWEST_FAILURES,
    OUTAGE,
    are_far_more,
    broken_baseline,
    longest_run,
    relative_rules,
)
from resample_cli.checks.rules import share_of_marks_stops
from resample_cli.metrics.items import Value
from resample_cli.records import Finding, Floats, Ints, Rule
from resample_cli.report import Code
from resample_cli.results.column_names import TIMING
from resample_cli.results.failed_calls import (
    CRASHED,
    CUT_OFF,
    EMPTY,
    FAILED,
    NO_KEY,
    UNREAD,
    failures_in,
    mishaps_in,
    says_yes,
)
from resample_cli.results.items import Items, Results
from resample_cli.results.logs.log import CACHED, GRADED
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import counted, quoted

# An outage is this unlikely by chance.
CHANCE = 1e-6
# So many zeros among at least so many different losses are no accident.
FEWEST_ZEROS, MANY_VALUES = 5, 20
# A baseline that ends in an error for this share of the items was not run as it should be.
MANY_FAILURES = 0.1
# Nearly all means all but this share, which must be so many times smaller than among the others.
FEW_MISSES, FEWER_MISSES = 0.1, 5

_OF_ATTEMPTS = re.compile(r"(?i)(n_|num_)?(attempts?|retry|retries|try|tries)(_count)?")
_OF_CACHE = re.compile(rf"(?i)(is_|was_)?{CACHED}|cache_?hit|from_?cache")


def ungraded_doubts(name: str, results: Results, values: Sequence[Value]) -> Iterator[Finding]:
    graded = results.log.graded if results.log else ()
    if any(results.column(value.column) in graded for value in values):
        cells = results.table.frame[GRADED].astype(str)
        if count := int((cells.str.lower() == "false").sum()):
            yield Finding(
                Code.POSSIBLE_MISSING,
                f"{quoted(name)} has the best mark in {counted(count, 'test')} without assertions "
                "or a target.",
                remedy=f"Add those, or --where {GRADED}=True.",
                column=GRADED,
                models=[name],
            )


def free_call_doubts(name: str, table: Table, value: Value, marks: Floats) -> Iterator[Finding]:
    """A call that is refused, or answered from a cache, takes no time and costs nothing."""
    if value.sign >= 0:
        return
    kinds = [(value.column, failures_in(table)[FAILED], f"have {FAILED}", "Run them again.")]
    for column in filter(_OF_CACHE.fullmatch, table.names):
        remedy = "Run it again without its cache."
        kinds.append((column, says_yes(table, column), "came from the harness's cache", remedy))
    for column, is_free, what, remedy in kinds:
        free, others = marks[is_free], marks[~is_free]
        if len(free) >= FEWEST_FAILURES and len(others) and np.median(free) < np.median(others) / 5:
            yield Finding(
                Code.POSSIBLE_MISSING,
                f"{len(free):,} rows of {quoted(name)} {what}, with a far lower "
                f"{quoted(value.column)}.",
                remedy=remedy,
                column=column,
                models=[name],
            )


def retry_doubts(name: str, marks: Floats, table: Table) -> Iterator[Finding]:
    """A harness may try again until the answer is right, and keep only the last row."""
    for column in filter(table.holds_numbers, filter(_OF_ATTEMPTS.fullmatch, table.names)):
        attempts = table.frame[column]
        # It stops at the first right try, or picks the first of the best.
        sides = {
            f"under {attempts.max():g}": attempts < attempts.max(),
            f"over {attempts.min():g}": attempts > attempts.min(),
        }
        for side, is_in in sides.items():
            if nearly_all_have_the_best(marks, np.flatnonzero(is_in)):
                yield Finding(
                    Code.UNEQUAL_TRIES,
                    f"Nearly all {is_in.sum():,} rows with {quoted(column)} {side} have the best "
                    f"mark for {quoted(name)}. Each item seems to have been tried until it was "
                    "right.",
                    remedy="Score the first attempt at each item.",
                    column=column,
                    models=[name],
                )


def right_failures(name: str, errors: Floats, table: Table, rows: Ints) -> Iterator[Finding]:
    """For predictions: a failed call fell back to the truth. `errors` are those of the `rows`."""
    for what, is_failed in failures_in(table).items():
        failed = np.flatnonzero(is_failed[rows])
        if all_have_the_best(-errors, failed):
            yield Finding(
                Code.LEAKAGE,
                f"{len(failed):,} rows of {quoted(name)} have {what}, and yet each is right.",
                remedy="Check whether their predictions were filled with the truth.",
                models=[name],
            )


def all_have_the_best(marks: Floats, failed: Ints, chance: float = CHANCE) -> bool:
    """Whether these items all have the highest mark, and that is no chance."""
    if not FEWEST_FAILURES <= len(failed) < len(marks) or marks[failed].min() < marks.max():
        return False
    return bool(np.mean(np.delete(marks, failed) == marks.max()) ** len(failed) <= chance)


def nearly_all_have_the_best(marks: Floats, failed: Ints) -> bool:
    """The same, but for a few, since a judge is seldom unanimous."""
    if not FEWEST_FAILURES <= len(failed) < len(marks):
        return False
    misses = np.count_nonzero(marks[failed] < marks.max())
    usual = np.mean(np.delete(marks, failed) < marks.max())
    are_few = misses <= len(failed) * min(FEW_MISSES, usual / FEWER_MISSES)
    return bool(are_few and special.bdtr(misses, len(failed), usual) <= CHANCE)


class Trace(NamedTuple):
    """What a model's file shows of its run, beside the marks."""

    # The items in each order in which they may have been run.
    orders: Sequence[Ints]
    # The items that have a row with each kind of failure.
    failures: Mapping[str, Ints]

    @classmethod
    def of(cls, table: Table, items: Items, number: int, others: Collection[str]) -> Self:
        """`number` is the place of the table in `items`."""
        orders = [np.argsort(items.first_rows(number)), items.in_order_of_ids]
        codes = items.codes[number]
        found = failures_in(table, others) | mishaps_in(table, others)
        failures = {what: np.unique(codes[rows]) for what, rows in found.items()}
        return cls(orders, failures)


def mark_doubts(
    marks: Mapping[str, Floats],
    traces: Mapping[str, Callable[[], Trace]],
    values: Sequence[Value],
    rules: Sequence[Rule],
) -> Iterator[Finding]:
    """`marks` has for each model a row for each item, and a column for each of the values."""
    # Each independent sample is checked by itself.
    rules = [rule for rule in rules if rule.subject in marks]
    yield from free_failure_doubts(marks, values)
    for name in (name for name in marks if any(rule.subject == name for rule in rules)):
        for what in (FAILED, UNREAD, EMPTY, NO_KEY):
            items = traces[name]().failures[what]
            # In a table with a column for each model, `values` has only the first one's.
            found = _rewarded_failures(name, marks[name], items, what, values)
            yield from (replace(one, column=name) if one.column in marks else one for one in found)
    for position, value in enumerate(values):
        of_value = [rule for rule in rules if len(values) == 1 or rule.left.measure == value.column]
        scores = {name: own[:, position] for name, own in marks.items()}
        for rule in of_value:
            yield from share_of_marks_stops(rule, scores[str(rule.subject)])
        for rule, subject, baseline in relative_rules(of_value):
            if baseline not in marks:
                continue
            own, other = scores[baseline], scores[subject]
            trace = traces[baseline]()
            length = max(_outage(own[order], other[order]) for order in trace.orders)
            if evidence := _more_failures(trace, traces[subject](), own * (value.sign or 1)):
                yield broken_baseline(rule, baseline, evidence, "Run those items again")
            elif length and value.sign >= 0:
                evidence = f"has the lowest mark, {own.min():g}, for {length:,} items in a row"
                yield broken_baseline(rule, baseline, evidence, "Run those items again")
            elif value.sign >= 0:
                yield from zero_baseline_doubts(scores, [rule])


def _more_failures(baseline: Trace, subject: Trace, marks: Floats) -> str | None:
    """In words: the failures that the baseline, whose marks these are, has far more of."""
    for what in (FAILED, EMPTY):
        items = baseline.failures[what]
        failed, usual = len(items), len(subject.failures[what])
        are_many = are_far_more(failed, usual)
        # An empty response may be an answer, and then it earns a mark.
        if are_many and (what == FAILED or marks[items].max() == marks.min()):
            return f"has {what} for {failed:,} items"
    # These may be a model's own fault. It is broken if it has many, and the other none.
    for what in (UNREAD, CRASHED, CUT_OFF):
        items = baseline.failures[what]
        are_many = len(items) >= max(OUTAGE, MANY_FAILURES * len(marks))
        if are_many and not len(subject.failures[what]) and marks[items].max() == marks.min():
            return f"has {what} for {len(items):,} items"
    return None


def _rewarded_failures(
    name: str, marks: Floats, failed: Ints, what: str, values: Sequence[Value]
) -> Iterator[Finding]:
    """A judge that fails open gives every failed call the best mark, or a middling one."""
    for position, value in enumerate(values):
        own = marks[:, position]
        better_high = -own if value.sign < 0 else own
        # An empty response, or an item without a right answer, may be easy and yet fair.
        is_best = nearly_all_have_the_best if what in (FAILED, UNREAD) else all_have_the_best
        if is_best(better_high, failed) or _have_a_kind_default(better_high, failed):
            yield Finding(
                Code.POSSIBLE_MISSING,
                f"{len(failed):,} items of {quoted(name)} have {what}, and yet nearly all have "
                f"the good mark {np.median(own[failed]):g}.",
                remedy="Run those items again.",
                column=value.column,
                models=[name],
                metrics=[value.column] if len(values) > 1 else [],
            )


def _have_a_kind_default(marks: Floats, failed: Ints) -> bool:
    """Whether these items all have one mark, which is better than the mean of the others."""
    if not FEWEST_FAILURES <= len(failed) < len(marks) or np.ptp(marks[failed]):
        return False
    is_default = marks == marks[failed[0]]
    is_kind = marks[failed[0]] > np.delete(marks, failed).mean()
    return bool(is_kind) and all_have_the_best(is_default.astype(float), failed)


def _outage(baseline: Floats, subject: Floats) -> int:
    """The length of a run of the lowest mark, on items that are not hard for the subject."""
    baseline, subject = baseline - baseline.min(), subject - baseline.min()
    run = longest_run(baseline == 0)
    length, others = run.stop - run.start, np.delete(baseline, run)
    if length < OUTAGE or len(others) < OUTAGE or subject[run].mean() <= subject.mean() / 2:
        return 0
    is_sorted = abs(np.sign(np.diff(baseline)).sum()) == np.count_nonzero(np.diff(baseline))
    is_chance = len(baseline) * np.mean(others == 0) ** length > CHANCE
    return 0 if is_sorted or is_chance else int(length)


def free_failure_doubts(marks: Mapping[str, Floats], values: Sequence[Value]) -> Iterator[Finding]:
    """A call that failed takes no time and costs nothing."""
    for position, value in enumerate(values):
        if value.sign < 0:
            losses = {name: own[:, position] for name, own in marks.items()}
            metrics = [value.column] if len(values) > 1 else []
            found = [*_zeros(losses, value.column), *_minus_ones(losses, value.column)]
            yield from (replace(one, metrics=metrics) for one in found)


def _minus_ones(losses: Mapping[str, Floats], column: str) -> Iterator[Finding]:
    """As a judge's failure is written. It is too near 0 and 1 to stand out as a code."""
    for name, own in losses.items():
        count = np.count_nonzero(own < 0)
        if FEWEST_ZEROS <= count == np.count_nonzero(own == -1) and 0 < own.max() <= 1:
            yield Finding(
                Code.POSSIBLE_MISSING,
                f"{quoted(name)} has a loss of -1 for {count:,} items, and 0 to 1 elsewhere.",
                remedy="If those items failed, fill in what a failure should count as.",
                column=column,
                models=[name],
            )


def _zeros(losses: Mapping[str, Floats], column: str) -> Iterator[Finding]:
    # An error may well be 0 for every model, but a call takes some time.
    is_time = TIMING.fullmatch(column) and all(own.any() for own in losses.values())
    if all((own <= 0).any() for own in losses.values()) and not is_time:
        return
    for name, own in losses.items():
        if zeros := _stray_zeros(own):
            yield Finding(
                Code.POSSIBLE_MISSING,
                f"{quoted(name)} has losses of exactly 0, for {zeros}.",
                remedy="If those items failed, fill in what a failure should count as.",
                column=column,
                models=[name],
            )


def zero_baseline_doubts(scores: Mapping[str, Floats], rules: Sequence[Rule]) -> Iterator[Finding]:
    """For scores that are better high: a baseline's failed runs were written as 0."""
    for rule, subject, baseline in relative_rules(rules):
        own = scores[baseline]
        is_all_zero = not own.any() and scores[subject].any()
        if (zeros := _stray_zeros(own)) and (is_all_zero or scores[subject].min() > 0):
            evidence = f"has exactly 0 for {zeros}"
            yield broken_baseline(rule, baseline, evidence, "Run those items again")
        elif scores[subject].min() > 0.5 and _is_often_by_chance(own):
            evidence = f"has exactly 0.5 for {np.sum(own == 0.5):,} items, and far more elsewhere"
            yield broken_baseline(rule, baseline, evidence, "Run those items again")


def _is_often_by_chance(scores: Floats) -> bool:
    """An AUC of 0.5 may stand for a fit that failed. A constant baseline has it everywhere."""
    rest = scores[scores != 0.5]
    return bool(len(rest) and rest.min() > 0.6 and _stray_zeros(scores - 0.5))


def _stray_zeros(values: Floats) -> str | None:
    """In words: the values that are exactly 0, if they are several and far from all others."""
    rest, zeros = values[values != 0], np.count_nonzero(values == 0)
    if zeros < FEWEST_ZEROS:
        return None
    if not len(rest):
        return f"all {zeros:,} items"
    # A count or a grade may well be 0. Values that never repeat are measured.
    fewest = 1 if (rest * 4 % 1).any() else FEWEST_ZEROS
    is_measured = len(np.unique(rest)) >= min(MANY_VALUES, max(len(rest), fewest))
    are_apart = is_measured and rest.min() > np.median(rest) / 10
    return f"{zeros:,} items, and at least {rest.min():.3g} elsewhere" if are_apart else None
