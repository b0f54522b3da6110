"""Weights or test rows that were balanced for training, and would also flatter the scores."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from resample_cli.metrics import Metric
from resample_cli.records import Dataset, Finding, Target
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted

# These metrics rise with the share of the rare class.
_OF_PREVALENCE = re.compile(r"precision|average_precision|f1|fbeta|jaccard|mcc|kappa|net_benefit")
_OF_PRECISION = re.compile(r"precision|average_precision|precision\(recall=.*")
# A class counts for far more from this many times its real share.
RAISED = 1.4
# Weights are those of the classes if the class explains this share of their variance.
BY_CLASS = 0.8
# The rows of balanced classes differ by under this factor, in at least so many tested rows.
EQUAL, FEWEST_ROWS = 1.15, 200
# Test rows were enriched if the positive class has so many times its share, and over so many rows.
ENRICHED, ENRICHED_ROWS = 2, 30
# Even where they are equally common, two classes seldom have so many rows each by chance.
FEWEST_OF_A_CLASS = 75
# Only one class was copied if this share of the other rows are distinct.
HARDLY_COPIED = 0.95


def balancing_doubts(dataset: Dataset, metrics: Sequence[Metric]) -> Iterator[Finding]:
    if names := [metric.name for metric in metrics if _OF_PREVALENCE.match(metric.name)]:
        yield from _by_weights(dataset.target, names)
        yield from _by_copies(dataset, names)
        yield from list(_by_test_rows(dataset, names)) or _by_equal_counts(dataset, metrics)


def _by_weights(target: Target, names: Sequence[str]) -> Iterator[Finding]:
    """Weights that undo a sampling make the rare class rarer, and not more common."""
    if target.weights is None:
        return
    weights, rows = target.weights.values, np.bincount(target.values)
    means = np.bincount(target.values, weights) / rows.clip(1)
    rarest = int(np.where(rows > 0, rows, rows.sum()).argmin())
    label = rarest if target.positive is None else target.positive
    if label >= len(rows) or means[target.values].var() < BY_CLASS * weights.var():
        return
    if (factor := means[label] / weights.mean()) > RAISED:
        share = rows[label] / rows.sum()
        yield Finding(
            Code.UNEVEN_WEIGHTS,
            f"{quoted(target.weights.name)} goes by the class, and gives "
            f"{quoted(target.class_names[label])} {factor * share:.0%} of the weight for "
            f"{share:.0%} of the rows. That flatters {listing(names, 3)}.",
            remedy="Give such weights to the estimator, as class_weight, and not with --weight.",
            column=target.weights.name,
            metrics=names,
        )


def _by_copies(dataset: Dataset, names: Sequence[str]) -> Iterator[Finding]:
    """A group keeps the copies of an oversampled class together, but they are still tested."""
    target = dataset.target
    if dataset.group is None or target.positive is None or target.is_weighted:
        return
    tested = slice(dataset.first_file_rows if dataset.test_file_rows else 0, None)
    columns = [dataset.group.codes, target.values, *dataset.features.values()]
    rows = pd.DataFrame(dict(enumerate(columns))).iloc[tested]
    is_first = ~rows.duplicated().to_numpy()
    is_positive = target.values[tested] == target.positive
    if is_positive.all() or is_first[~is_positive].mean() < HARDLY_COPIED:
        return
    share, real = is_positive.mean(), is_positive[is_first].mean()
    if share > RAISED * real:
        yield Finding(
            Code.UNEVEN_WEIGHTS,
            f"With its copies, {quoted(target.class_names[target.positive])} has {share:.0%} of "
            f"the rows, and without them {real:.0%}. That flatters {listing(names, 3)}.",
            remedy="Remove the copies, and oversample in a step of the model.",
            metrics=names,
            is_only_for_bounds=True,
        )


def _by_test_rows(dataset: Dataset, names: Sequence[str]) -> Iterator[Finding]:
    """A later period may have other shares of the classes, but hardly equal or far higher ones."""
    target, start = dataset.target, dataset.first_file_rows
    if dataset.test_file_rows < FEWEST_ROWS or target.is_weighted:
        return
    count = len(target.class_names)
    parts = np.split(target.values, [start])
    training, tested = (np.bincount(part, minlength=count) for part in parts)
    rarest = int(training.argmin())
    share, tested_share = training[rarest] / training.sum(), tested[rarest] / tested.sum()
    are_equal = tested.max() < EQUAL * tested.min() and RAISED * share < 1 / count
    is_enriched = (
        rarest == target.positive
        and tested_share > ENRICHED * share
        and tested[rarest] > ENRICHED_ROWS
    )
    if are_equal or is_enriched:
        yield Finding(
            Code.UNEVEN_WEIGHTS,
            f"{quoted(target.class_names[rarest])} has {tested_share:.0%} of the test rows, but "
            f"only {share:.0%} of the training rows. That flatters {listing(names, 3)}.",
            remedy="Test on the real shares of the classes.",
            metrics=names,
            is_only_for_bounds=True,
        )


def _by_equal_counts(dataset: Dataset, metrics: Sequence[Metric]) -> Iterator[Finding]:
    """Two classes have the very same size only by design. A benchmark may mean its F1 that way."""
    target = dataset.target
    rows = dataset.rows_of_test_file
    tested = target.values if rows is None else target.values[rows]
    names = [
        one.name for one in metrics if _OF_PRECISION.fullmatch(one.name) and not one.is_default
    ]
    counts = np.bincount(tested, minlength=2)
    # A stratified split of equal classes may leave one row over.
    are_equal = len(counts) == 2 and np.ptp(counts) <= 1 and counts.min() >= FEWEST_OF_A_CLASS
    if names and are_equal and not target.is_weighted and dataset.group is None:
        yield Finding(
            Code.UNEVEN_WEIGHTS,
            f"The classes have {counts[0]:,} and {counts[1]:,} rows, as after undersampling. If "
            f"the positive class is really rarer, that flatters {listing(names, 3)}.",
            remedy="Test on the real shares of the classes, or restore them with --weight.",
            metrics=names,
            is_only_for_bounds=True,
        )
