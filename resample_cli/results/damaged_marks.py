"""Scores per item in which a failure was written as 0."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from resample_cli.checks.baselines import broken_baseline, relative_rules
from resample_cli.metrics.items import Value
from resample_cli.records import Finding, Floats, Mask, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# An outage is a run of at least so many zeros, which is this unlikely by chance.
OUTAGE, CHANCE = 30, 1e-6
# So many zeros among at least so many different losses are no accident.
FEWEST_ZEROS, MANY_VALUES = 5, 20


def mark_doubts(
    marks: Mapping[str, Floats], values: Sequence[Value], rules: Sequence[Rule]
) -> Iterator[Finding]:
    """`marks` has for each model a row for each item, and a column for each of the values."""
    yield from free_failure_doubts(marks, values)
    for position, value in enumerate(values):
        for rule, subject, baseline in relative_rules(rules) if value.sign >= 0 else ():
            if length := _outage(marks[baseline][:, position], marks[subject][:, position]):
                evidence = f"has a {quoted(value.column)} of 0 for {length:,} items in a row"
                yield broken_baseline(rule, baseline, evidence, "Run those items again")


def _longest_run(is_in: Mask) -> slice:
    edges = np.flatnonzero(np.diff(is_in, prepend=False, append=False)).reshape(-1, 2)
    return slice(*edges[np.diff(edges).argmax()]) if len(edges) else slice(0, 0)


def _outage(baseline: Floats, subject: Floats) -> int:
    """The length of a run of zeros in the baseline, on items that are not hard for the subject."""
    run = _longest_run(baseline == 0)
    length, others = run.stop - run.start, np.delete(baseline, run)
    if length < OUTAGE or len(others) < OUTAGE or subject[run].mean() <= subject.mean() / 2:
        return 0
    # A file that is sorted by the baseline's mark has all its zeros in one run.
    is_sorted = not (others == 0).any() and (np.sort(others) == others)[:: len(others) // 9].all()
    is_chance = len(baseline) * np.mean(others == 0) ** length > CHANCE
    return 0 if is_sorted or is_chance else int(length)


def free_failure_doubts(marks: Mapping[str, Floats], values: Sequence[Value]) -> Iterator[Finding]:
    """A call that failed takes no time and costs nothing."""
    for position, value in enumerate(values):
        if value.sign < 0:
            yield from _zeros({name: own[:, position] for name, own in marks.items()}, value.column)


def _zeros(losses: Mapping[str, Floats], column: str) -> Iterator[Finding]:
    if all((own <= 0).any() for own in losses.values()):
        return
    for name, own in losses.items():
        rest, zeros = own[own != 0], np.count_nonzero(own == 0)
        is_measured = zeros >= FEWEST_ZEROS and len(np.unique(rest)) >= MANY_VALUES
        if is_measured and rest.min() > np.median(rest) / 10:
            yield Finding(
                Code.POSSIBLE_MISSING,
                f"Only {quoted(name)} has a {quoted(column)} of 0, for {zeros:,} items. Its other "
                f"values start at {rest.min():.3g}.",
                remedy="If those items failed, fill in what a failure should count as.",
                column=column,
                models=[name],
            )
