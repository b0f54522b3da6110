"""An estimand's Components, of which the costly ones are computed when a rule first reads them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from resample_cli.inference.components import Components
from resample_cli.inference.estimands.estimand import (
    BOOTSTRAP_UNITS,
    Estimand,
    Evaluation,
    delong_variance,
)
from resample_cli.inference.estimands.held_out import Clustering, HeldOut
from resample_cli.inference.estimands.risk import risk_of
from resample_cli.inference.limits import cornish_fisher
from resample_cli.inference.reach import Shape
from resample_cli.metrics.scorers import LossScorer

Value = TypeVar("Value")
FEWEST_BLOCKS = 5


def _lazy(formula: Callable[["_Reduced"], Value]) -> cached_property[Value]:
    return cached_property(formula)


def _miscount(side: Evaluation) -> float:
    """|flagged − positives| over the larger of the two."""
    metric, outcomes = side.metric, side.held_out.predictions.outcomes
    positive = outcomes.target.positive
    if metric.reads != "labels" or metric.counts_right_rows or positive is None:
        return 0.0
    flagged, actual = (int((own == positive).sum()) for own in (outcomes.predicted, outcomes.truth))
    return abs(flagged - actual) / max(flagged, actual, 1)


def _window_count(held_out: HeldOut) -> float:
    """W, how many test windows the tested rows fill."""
    return len((held_out.whole or held_out).distinct_rows) / held_out.design.plan.test_size


def _block_deviations(estimand: Estimand, windows: float) -> list[float]:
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


class _Reduced:
    def __init__(
        self, estimand: Estimand, sides: Sequence[Evaluation], clustering: Clustering
    ) -> None:
        held_out, metric = estimand.held_out, sides[0].metric
        design, plan = held_out.design, held_out.design.plan
        self.estimand, self.sides, self.clustering = estimand, sides, clustering
        self.level = design.level
        self.folds = design.folds
        self.is_clustered = clustering is not None
        self.has_weights = design.dataset.target.is_weighted
        self.is_one_test_set = plan.kind == "test-set"
        self.is_bootstrap = plan.kind == "bootstrap"
        self.has_independent_folds = design.has_independent_folds and estimand.drawn is None
        self.has_given_folds = plan.is_from_column
        # One group lies in one fold, so the folds show nothing of its variation.
        is_in_one_fold = held_out.is_one_group and design.dataset.time is None
        leaves_rows_out = plan.kind == "leave-one-out" and held_out.group is None
        # Out-of-bag calibration varies far more than that of the model on all rows, which the
        # correction for optimism is of.
        is_corrected = self.is_bootstrap and design.options.estimate == "optimism"
        is_corrected_calibration = is_corrected and metric.ideal is not None
        self.splits_say_nothing = is_in_one_fold or leaves_rows_out or is_corrected_calibration
        self.is_chosen = estimand.drawn is not None
        self.is_of_average_model = design.is_of_average_model
        self.is_of_next_stretch = design.is_of_next_stretch and clustering is None
        self.counts_trials = held_out.counts_trials(metric, clustering)
        self.is_plain_auc = metric.is_plain_auc
        self.is_smooth = metric.scale == "rate" or metric.ideal is not None

    # These take time, or have a value only under some designs.
    split_variance = _lazy(lambda c: c.estimand.split_variance)
    row_variance = _lazy(lambda c: c.estimand.row_variance(c.clustering))
    independent_variance = _lazy(lambda c: c.estimand.row_variance(None))
    averaged_variance = _lazy(lambda c: c.estimand.averaged_row_variance)
    series_variance = _lazy(lambda c: c._series_variance())
    bootstrap_variance = _lazy(lambda c: c.estimand.test_set_variance(c.clustering))
    delong_variance = _lazy(lambda c: delong_variance(c.estimand, c.clustering))
    draw_variance = _lazy(lambda c: c.estimand.selection_variance)
    splits = _lazy(lambda c: len(c.estimand.split_values))
    credited = _lazy(lambda c: c.estimand.held_out.design.credited(c.splits))
    overlap = _lazy(lambda c: c.estimand.held_out.design.overlap)
    row_count = _lazy(lambda c: c.estimand.held_out.unit_count(None))
    df = _lazy(lambda c: c.estimand.held_out.degrees_of_freedom(c.clustering))
    is_mean_loss = _lazy(lambda c: isinstance(c.sides[0].base.scorer, LossScorer))
    has_influence = _lazy(lambda c: c.estimand.scorer.influence() is not None)
    needs_bootstrap = _lazy(lambda c: not c.is_smooth and c.estimand.scorer.size <= BOOTSTRAP_UNITS)
    tails = _lazy(lambda c: [side.tail for side in c.sides])
    miscount = _lazy(lambda c: sum(map(_miscount, c.sides)) / len(c.sides))
    windows = _lazy(lambda c: _window_count(c.estimand.held_out))
    periods = _lazy(lambda c: c.estimand.held_out.period_count)
    deviations = _lazy(lambda c: _block_deviations(c.estimand, c.windows))
    centres = _lazy(lambda c: c._centres())
    shape = _lazy(lambda c: c._shape())

    def _series_variance(self) -> float:
        group = self.estimand.held_out.group
        is_of_time = self.is_of_next_stretch or self.is_clustered
        if group is None or self.clustering is group.codes or not is_of_time:
            return 0.0
        excess = self.estimand.row_variance(group.codes) - self.independent_variance
        return excess if excess > 0 else 0.0

    def _centres(self) -> list[float]:
        held_out, design = self.estimand.held_out, self.estimand.held_out.design
        if not self.is_bootstrap or held_out.is_one_group:
            return [self.estimand.estimate]
        return [self.estimand.estimate, risk_of(self.sides[0]).headline(design.options.estimate)]

    def _shape(self) -> Shape:
        shape = self.sides[0].shape
        if self.is_of_next_stretch:
            # The next stretch's own trials vary too.
            shape = shape._replace(trials=shape.trials / (1 + self.windows))
        metric, held_out = self.sides[0].metric, self.estimand.held_out
        if held_out.counts.chance_of_no_miss(metric, self.estimand.estimate) > (1 - self.level) / 2:
            outcomes = held_out.predictions.outcomes
            if shape.is_loss:
                deviation = float(np.std(outcomes.truth - outcomes.predicted))
                shape = shape._replace(miss_cost=metric.miss_deviations * deviation)
            else:
                shape = shape._replace(proven=metric.chance(outcomes))
        return shape._replace(
            lean=cornish_fisher(self.estimand.row_skewness(self.clustering), self.level),
            is_of_next_stretch=self.is_of_next_stretch,
        )


def components_of(estimand: Estimand, sides: Sequence[Evaluation]) -> list[Components]:
    """One set for each way in which the rows cluster. `sides` are the scores in the estimand."""
    held_out = estimand.held_out
    clusterings = held_out.clusterings
    if held_out.design.is_of_next_stretch:
        # That rule has blocks of its own.
        clusterings = [None] if held_out.group is None else [None, held_out.group.codes]
    return [_Reduced(estimand, sides, clustering) for clustering in clusterings]
