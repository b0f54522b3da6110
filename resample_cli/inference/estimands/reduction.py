"""An estimand's Components, each computed when a rule first reads it."""

from collections.abc import Callable
from typing import Any, cast

from resample_cli.inference.components import Components
from resample_cli.inference.estimands.estimand import BOOTSTRAP_UNITS, Estimand, delong_variance
from resample_cli.inference.estimands.held_out import Clustering
from resample_cli.metrics import Metric
from resample_cli.metrics.scorers import LossScorer


class _Lazy:
    def __init__(self, **formulas: Callable[[], Any]) -> None:
        self._formulas = formulas

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, self._formulas[name]())
        return getattr(self, name)


def components_of(estimand: Estimand, metric: Metric, clustering: Clustering) -> Components:
    held_out = estimand.held_out
    design, plan = held_out.design, held_out.design.plan
    # One group lies in one fold, so the folds show nothing of its variation.
    is_in_one_fold = held_out.is_one_group and design.dataset.time is None
    leaves_rows_out = plan.kind == "leave-one-out" and held_out.group is None
    is_smooth = metric.scale == "rate" or metric.ideal is not None
    lazy = _Lazy(
        split_variance=lambda: estimand.split_variance,
        row_variance=lambda: estimand.row_variance(clustering),
        independent_variance=lambda: estimand.row_variance(None),
        averaged_variance=lambda: estimand.averaged_row_variance,
        bootstrap_variance=lambda: estimand.test_set_variance(clustering),
        delong_variance=lambda: delong_variance(estimand, clustering),
        draw_variance=lambda: estimand.selection_variance,
        splits=lambda: len(estimand.split_values),
        credited=lambda: design.credited(len(estimand.split_values)),
        folds=lambda: design.folds,
        overlap=lambda: design.overlap,
        row_count=lambda: held_out.unit_count(None),
        df=lambda: held_out.degrees_of_freedom(clustering),
        is_clustered=lambda: clustering is not None,
        is_one_test_set=lambda: plan.kind == "test-set",
        is_bootstrap=lambda: plan.kind == "bootstrap",
        has_single_rows=lambda: plan.has_single_rows,
        has_independent_folds=lambda: design.has_independent_folds and estimand.drawn is None,
        has_given_folds=lambda: plan.is_from_column,
        splits_say_nothing=lambda: is_in_one_fold or leaves_rows_out,
        is_chosen=lambda: estimand.drawn is not None,
        is_of_average_model=lambda: design.is_of_average_model,
        counts_trials=lambda: held_out.counts_trials(metric, clustering),
        is_mean_loss=lambda: isinstance(estimand.scorer, LossScorer),
        is_plain_auc=lambda: metric.is_plain_auc,
        has_influence=lambda: estimand.scorer.influence() is not None,
        needs_bootstrap=lambda: not is_smooth and estimand.scorer.size <= BOOTSTRAP_UNITS,
    )
    return cast(Components, lazy)
