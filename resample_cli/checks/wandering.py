"""A doubt about few test windows on a series whose level wanders, as a price does."""

from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.engine.model import Model
from resample_cli.inference.estimands.design import Design
from resample_cli.options.values import BATCH_MEANS
from resample_cli.records import Finding, Floats, Ints
from resample_cli.report import Code
from resample_cli.text.phrases import counted, quoted

# The series is cut into this many stretches, each of at least two time values.
STRETCHES = 20
# Von Neumann's ratio is 2 ± 0.43 for so many independent stretches, and near 0.2 for a random walk.
WANDERS = 0.7
# This many windows show how a model copes when the level moves on.
ENOUGH_WINDOWS = 5


def von_neumann_ratio(values: Floats, periods: Ints) -> float:
    """The mean squared step between the levels of adjacent stretches, over their variance."""
    stretches = periods * STRETCHES // (periods.max() + 1)
    levels = np.bincount(stretches, values) / np.bincount(stretches)
    if np.ptp(levels) <= 1e-9 * np.abs(levels).max():
        return 2.0
    return float(np.mean(np.diff(levels) ** 2) / levels.var(ddof=1))


def wandering_doubts(design: Design, models: Sequence[Model]) -> Iterator[Finding]:
    """The next stretch may reach levels that a model never saw, and no tree can predict those."""
    time, target, plan = design.dataset.time, design.dataset.target, design.plan
    learned = [model.name for model in models if model.can_refit or model.came_trained]
    has_few_windows = design.is_of_next_stretch and len(plan.splits) < ENOUGH_WINDOWS
    if time is None or target.classes is not None or not learned or not has_few_windows:
        return
    tested, periods = np.unique(time.codes, return_inverse=True)
    if len(tested) < 2 * STRETCHES or von_neumann_ratio(target.values, periods) >= WANDERS:
        return
    remedy = f"For the tested periods alone, use --interval {BATCH_MEANS}."
    if any(model.can_refit for model in models):
        remedy = f"Test on {ENOUGH_WINDOWS} windows or more, as `cv` does, or predict the change."
    yield Finding(
        Code.WANDERING_SERIES,
        f"The level of {quoted(target.name)} wanders over {quoted(time.name)}, so the next stretch "
        f"may leave the range that was learned. {counted(len(plan.splits), 'test window')} cannot "
        "show how a model copes with that.",
        remedy=remedy,
        models=learned,
    )
