"""A file that starts or ends with a model's training rows, as after two files were joined."""

from collections.abc import Iterator

import numpy as np

from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Finding, Floats, Outcomes
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# The stretches that are tried, in tenths of the rows.
TENTHS = (1, 2, 3, 4, 5, 6, 7)
# A stretch has so many times less error than the rest, in which so many rows of it would be wrong.
BETTER, EXPECTED_ERRORS = 10, 30
# Its targets vary as much as the others, within this factor, unlike those of a sorted file.
ALIKE = 1.25


def seen_stretch_doubts(board: Scoreboard) -> Iterator[Finding]:
    """For models that were not fitted here. In time, one period may well be calm."""
    design = board.design
    if design.plan.train_size or design.dataset.time is not None:
        return
    # The report shows by itself that one subgroup is far easier, if the file is sorted by those.
    for column in design.dataset.subgroups.values():
        if 0 < np.count_nonzero(np.diff(column.codes)) <= len(column.levels):
            return
    for name, held_out in board.held_outs.items() if design.dataset.target.exists else ():
        tested = held_out.repeats[0]
        outcomes = tested.outcomes.take(np.argsort(tested.rows, kind="stable"))
        for end, step in (("first", 1), ("last", -1)):
            if count := _flawless_rows(outcomes, step):
                yield Finding(
                    Code.DUPLICATE_ROWS,
                    f"{quoted(name)} hardly errs in the {end} {count:,} tested rows, unlike in the "
                    "others, whose targets are alike. It may have been trained on those.",
                    remedy="Test it on rows that it has never seen.",
                    models=[name],
                )
                break


def _flawless_rows(outcomes: Outcomes, step: int) -> int:
    """The length of the longest such stretch at the start or, with a step of −1, at the end."""
    errors, truth = outcomes.errors[::step], outcomes.truth[::step]
    sums, wrong = np.cumsum(errors), np.mean(errors > 0)
    for count in (len(errors) * tenth // 10 for tenth in reversed(TENTHS)):
        if count * wrong < EXPECTED_ERRORS:
            break
        own, others = sums[count - 1] / count, (sums[-1] - sums[count - 1]) / (len(errors) - count)
        if BETTER * own < others:
            spreads = [spread_of(part, outcomes.class_count) for part in np.split(truth, [count])]
            if max(spreads) < ALIKE * min(spreads):
                return count
    return 0


def spread_of(truth: Floats, classes: int) -> float:
    """For classes, the chance that two rows differ."""
    shares = np.bincount(truth.astype(np.intp)) / len(truth) if classes else None
    return float(truth.std() if shares is None else 1 - shares @ shares)
