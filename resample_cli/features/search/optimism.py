"""How much a search flatters itself."""

from collections.abc import Sequence

import numpy as np

from resample_cli.inference.estimands.estimand import Scored
from resample_cli.report import Optimism


def optimism_of(scored: Scored, best_inner_scores: Sequence[float]) -> Optimism:
    """Compare the winning inner scores with the outer score.

    Like the inner score, the outer one is here a plain mean over folds, where it has one.
    """
    metric, inner = scored.metric, float(np.mean(best_inner_scores))
    is_complete = (
        np.isfinite(scored.scores).all() and not scored.sample.context.plan.has_single_rows
    )
    outer = float(scored.scores.mean()) if is_complete else scored.shown.estimate
    return Optimism(
        metric=metric.name, inner=inner, outer=outer, optimism=metric.sign * (inner - outer)
    )
