"""The metrics of a run that names none. They are chosen so that none needs a warning."""

from collections.abc import Sequence

import numpy as np

from resample_cli.inference.methods import TESTS
from resample_cli.metrics import METRICS
from resample_cli.metrics.requests import MetricRequest, Predictor
from resample_cli.options.parsing import Options
from resample_cli.records import Dataset
from resample_cli.records.data import UNBALANCED
from resample_cli.spec.keys import MetricKeys

# With fewer rows of the rarer class, some fold may have no AUC to tune or compare by.
ROWS_FOR_AUC = 10


def default_metrics(
    options: Options, dataset: Dataset, models: Sequence[Predictor], has_threshold: bool = False
) -> list[MetricRequest]:
    """`has_threshold` says whether a model has one, which an AUC can neither tune nor judge."""
    names = _names(options, dataset, models, has_threshold) if models else []
    return [MetricRequest(MetricKeys(function=name), "--metric", is_default=True) for name in names]


def _names(
    options: Options, dataset: Dataset, models: Sequence[Predictor], has_threshold: bool
) -> list[str]:
    target, test = dataset.outcome, options.comparison.test
    if not all(model.gives_labels for model in models):
        if all(model.gives_ranking for model in models):
            return ["roc_auc", "average_precision"]
    elif test == "delong":
        return ["roc_auc", "accuracy"]
    if target.classes is None:
        return ["rmse", "mae", "r2"]
    is_binary = len(target.class_names) == 2
    names = ["accuracy", "balanced_accuracy", "f1" if is_binary else "f1_macro"]
    # Leaving one row out at a time biases an AUC low.
    has_single_rows = options.splits.folds == "loo" and dataset.group is None
    if is_binary and not has_single_rows and all(model.gives_ranking for model in models):
        names.append("roc_auc")
    if target.largest_class()[1] < UNBALANCED:
        return names
    has_enough = np.bincount(target.values).min() >= ROWS_FOR_AUC
    by_auc = "roc_auc" in names and has_enough and not has_threshold
    first = "roc_auc" if by_auc else "balanced_accuracy"
    if test is not None and not TESTS[test].suits(METRICS[first]):
        return names
    return [first, *(name for name in names if name != first)]
