"""Scores per item in which a failure was written as 0."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from resample_cli.checks.baselines import OUTAGE, broken_baseline, longest_run, relative_rules
from resample_cli.metrics.items import Value
from resample_cli.records import Finding, Floats, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# An outage is this unlikely by chance.
CHANCE = 1e-6
# So many zeros among at least so many different losses are no accident.
FEWEST_ZEROS, MANY_VALUES = 5, 20


def mark_doubts(
    marks: Mapping[str, Floats], values: Sequence[Value], rules: Sequence[Rule]
) -> Iterator[Finding]:
    """`marks` has for each model a row for each item, and a column for each of the values."""
    yield from free_failure_doubts(marks, values)
    for position, value in enumerate(values):
        for rule, subject, baseline in relative_rules(rules):
            if value.sign < 0 or (len(values) > 1 and rule.left.measure != value.column):
                continue
            own = marks[baseline][:, position]
            if length := _outage(own, marks[subject][:, position]):
                evidence = f"has the lowest mark, {own.min():g}, for {length:,} items in a row"
                yield broken_baseline(rule, baseline, evidence, "Run those items again")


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
            yield from (replace(one, metrics=metrics) for one in _zeros(losses, value.column))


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
