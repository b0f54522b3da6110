"""Out-of-fold predictions of a series whose folds were drawn without regard to its time."""

from collections.abc import Iterator

import numpy as np

from resample_cli.inference.estimands.design import Design
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# It takes so many steps from one time to the next.
FEWEST_STEPS = 50


def shuffled_fold_doubts(design: Design) -> Iterator[Finding]:
    """Folds of a backtest are stretches of time, or steps that take turns."""
    dataset, plan = design.dataset, design.plan
    splits = [split for split in plan.splits if split.repeat == 0]
    if dataset.time is None or not (plan.is_from_column or plan.is_k_fold) or len(splits) < 2:
        return
    rows = np.concatenate([split.test for split in splits])
    folds = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
    order = np.lexsort((dataset.time.codes[rows], dataset.series[rows]))
    rows, folds = rows[order], folds[order]
    follows = np.diff(dataset.series[rows]) == 0
    # Where a time repeats within a series, the folds may be sites, or windows that overlap.
    if follows.sum() < FEWEST_STEPS or not np.diff(dataset.time.codes[rows])[follows].all():
        return
    # Of k shuffled folds, about 1/k of the neighbours are in the same one.
    steps = np.diff(folds)[follows]
    goes_both_ways = min(np.mean(steps > 0), np.mean(steps < 0)) > 0.1
    if goes_both_ways and 0.5 < len(splits) * np.mean(steps == 0) < 1.5:
        yield Finding(
            Code.POSSIBLE_TIME,
            f"The folds are shuffled over {quoted(dataset.time.name)}, so each row was predicted "
            "by a model that had seen later ones.",
            remedy="Make the predictions forward in time, as `resample cv --time` does.",
            column=dataset.time.name,
        )
