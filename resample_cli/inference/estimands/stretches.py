"""How a score varies from one stretch of time to the next."""

import numpy as np

from resample_cli.inference.estimands.estimand import Estimand
from resample_cli.inference.estimands.held_out import HeldOut

FEWEST_BLOCKS = 5


def window_count(held_out: HeldOut) -> float:
    """W, how many test windows the tested rows fill."""
    return len((held_out.whole or held_out).distinct_rows) / held_out.design.plan.test_size


def block_deviations(estimand: Estimand, windows: float) -> list[float]:
    """How far each block of consecutive periods lies from the score of all, in order.

    Enough test windows are the blocks themselves: on a trend, the R² of each is far below that of
    all. A smaller block's own ratio could be wild, so it is linearised where that is possible.
    """
    if len(estimand.per_split) >= FEWEST_BLOCKS and np.isfinite(estimand.per_split).all():
        return list(map(float, estimand.per_split - estimand.estimate))
    time = estimand.held_out.design.dataset.time
    assert time is not None
    repeat, scorer = next(iter(estimand.scorers.items()))
    part = estimand.held_out.repeats[repeat]
    tested, periods = np.unique(time.codes[part.rows], return_inverse=True)
    count = min(max(FEWEST_BLOCKS, round(windows)), len(tested))
    blocks = periods * count // len(tested)
    if (influence := scorer.influence()) is None:
        own = [scorer.at((blocks == block).astype(float)) for block in range(count)]
        deviations = np.array(own) - scorer.value
    else:
        sizes = np.bincount(blocks, estimand.held_out.design.row_weights(part.rows))
        deviations = np.bincount(blocks, influence)[sizes > 0] * sizes.sum() / sizes[sizes > 0]
    return list(map(float, deviations[np.isfinite(deviations)]))
