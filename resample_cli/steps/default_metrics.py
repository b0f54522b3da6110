"""The metrics of a run that names none. They are chosen so that none needs a warning."""

from collections.abc import Sequence

from resample_cli.inference.methods import TESTS
from resample_cli.metrics import METRICS
from resample_cli.metrics.queries import DEFAULT_NAMES
from resample_cli.metrics.requests import MetricRequest, Predictor
from resample_cli.options.parsing import Options
from resample_cli.records import Dataset
from resample_cli.spec.keys import MetricKeys


def default_metrics(
    options: Options, dataset: Dataset, models: Sequence[Predictor], has_threshold: bool = False
) -> list[MetricRequest]:
    """`has_threshold` says whether a model has one, which an AUC can neither tune nor judge."""
    names = _names(options, dataset, models, has_threshold) if models else []
    return [MetricRequest(MetricKeys(function=name), "--metric", is_default=True) for name in names]


def _names(
    options: Options, dataset: Dataset, models: Sequence[Predictor], has_threshold: bool
) -> list[str]:
    target, test = dataset.target, options.comparison.test
    if any(model.only_ranks for model in models):
        return DEFAULT_NAMES
    if not all(model.gives_labels for model in models):
        if all(model.gives_ranking for model in models):
            return ["roc_auc", "average_precision"]
    elif test == "delong":
        return ["roc_auc", "accuracy"]
    # Leaving one row out at a time biases an AUC low.
    has_single_rows = options.splits.folds == "loo" and dataset.group is None
    can_rank = all(model.gives_ranking and not model.may_lack_scores for model in models)
    with_auc = can_rank and not has_single_rows
    names = target.default_metrics(with_auc, auc_may_lead=not has_threshold)
    if test is None or not names:
        return names
    # The first metric is the one that is tested.
    return sorted(names, key=lambda name: not TESTS[test].suits(METRICS[name]))
