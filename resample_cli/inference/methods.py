"""Where each interval and each test is valid. Refusals, defaults and advice all ask here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from resample_cli.errors import InputError
from resample_cli.metrics import Metric
from resample_cli.options.values import CONSERVATIVE_Z
from resample_cli.records import PlanKind
from resample_cli.text.phrases import listing

# Beside the designs of a Plan: a bootstrapped statistic, and the two kinds of table in `rank`.
Basis = PlanKind | Literal["statistic", "folds", "datasets"]


@dataclass(frozen=True)
class Conditions:
    """What decides whether a method may be used, apart from the metric."""

    basis: Basis
    has_groups: bool = False
    has_time: bool = False
    has_classes: bool = False
    is_k_fold: bool = False
    has_weights: bool = False


@dataclass(frozen=True)
class Method:
    """What an interval or a test needs."""

    bases: tuple[Basis, ...]
    # Which metrics it is for, as a check and in words.
    suits: Callable[[Metric], bool] = lambda _: True
    metrics: str = ""
    needs_independent_rows: bool = False
    needs_classes: bool = False
    needs_five_by_two: bool = False
    halves_the_rows: bool = False
    # Whether it can test a − c·b, and not only a − b.
    takes_factor: bool = False
    # What is wrong with it, for one that is offered only to reproduce published work.
    caveat: str = ""


_OF_ROWS: tuple[Basis, ...] = ("test-set", "leave-one-out")
_OF_SPLITS: tuple[Basis, ...] = ("resampled", "leave-one-out")

_OF_RATES = Method(
    _OF_ROWS,
    lambda metric: metric.scale == "rate",
    "rates such as accuracy, precision and recall",
    needs_independent_rows=True,
)
_OF_AUC = Method(_OF_ROWS, lambda metric: metric.is_plain_auc, "roc_auc")
_OF_RIGHT_ROWS = Method(
    ("test-set",),
    lambda metric: metric.counts_right_rows,
    "accuracy or error",
    needs_independent_rows=True,
)
_FIVE_BY_TWO = Method(
    (*_OF_SPLITS, "folds"),
    needs_five_by_two=True,
    caveat="has only five degrees of freedom, and raises more false alarms than it should",
)

INTERVALS: dict[str, Method] = {
    "wald": Method(_OF_ROWS),
    "wilson": _OF_RATES,
    "clopper-pearson": _OF_RATES,
    "delong": _OF_AUC,
    "percentile": Method((*_OF_ROWS, "statistic")),
    "bca": Method((*_OF_ROWS, "statistic")),
    "t": Method((*_OF_SPLITS, "folds", "datasets")),
    "nadeau-bengio": Method((*_OF_SPLITS, "folds")),
    CONSERVATIVE_Z: Method(_OF_SPLITS, halves_the_rows=True),
}

TESTS: dict[str, Method] = {
    "corrected-t": Method((*_OF_SPLITS, "bootstrap", "folds"), takes_factor=True),
    CONSERVATIVE_Z: Method(_OF_SPLITS, halves_the_rows=True, takes_factor=True),
    "wilcoxon": Method(("datasets",)),
    "paired-t": Method(
        (*_OF_SPLITS, "folds", "datasets"),
        caveat="is too optimistic: it takes splits that share their rows for independent, and so "
        "finds many differences that are not there",
    ),
    "5x2cv-t": _FIVE_BY_TWO,
    "5x2cv-f": _FIVE_BY_TWO,
    "mcnemar": _OF_RIGHT_ROWS,
    "mcnemar-exact": _OF_RIGHT_ROWS,
    "mcnemar-chi2": _OF_RIGHT_ROWS,
    "mcnemar-corrected": _OF_RIGHT_ROWS,
    "delong": replace(_OF_AUC, bases=("test-set",), takes_factor=True),
    "bootstrap": Method(("test-set",), takes_factor=True),
    "proportions": replace(
        _OF_RIGHT_ROWS,
        caveat="ignores that both models were scored on the same rows, so its p is off",
    ),
    "stuart-maxwell": Method(("test-set",), needs_independent_rows=True, needs_classes=True),
}

# Why a method that is not for this basis cannot be used on it.
_WRONG_BASIS: dict[Basis, str] = {
    "test-set": "it needs the scores of several splits, and there is one test set",
    "resampled": "it is for one test set, and these splits share their rows",
    "leave-one-out": "it is for one test set, and these splits share their rows",
    "bootstrap": "the bootstrap's risk has an interval of its own",
    "statistic": "a statistic takes percentile or bca",
    "folds": "the rows are scores of folds, which share their training rows",
    "datasets": "the rows are scores of data sets",
}


def why_invalid(method: Method, conditions: Conditions, metric: Metric | None = None) -> str | None:
    """Why a method cannot be used here, or None if it can. `metric` is that of a test."""
    if conditions.basis not in method.bases:
        if method.bases == ("datasets",) and conditions.basis != "folds":
            return (
                "it is for scores on independent data sets, as in `resample rank --rows datasets`"
            )
        return _WRONG_BASIS[conditions.basis]
    if metric is not None and not method.suits(metric):
        return f"it is for {method.metrics}, and the first metric is {metric.name}"
    if method.needs_classes and not conditions.has_classes:
        return "it compares predicted classes, and this is a regression"
    if method.halves_the_rows and conditions.has_time:
        return "it halves the rows at random, which time order does not allow"
    if method.needs_independent_rows and (conditions.has_groups or conditions.has_time):
        return "it takes rows to be independent, but a group or time is declared"
    if method.needs_independent_rows and conditions.has_weights:
        return "it counts every row the same, but the rows have weights"
    if method.needs_five_by_two and not conditions.is_k_fold:
        return "it needs 2 folds × 5 repeats"
    return None


def valid_names(methods: Mapping[str, Method], conditions: Conditions) -> list[str]:
    return [name for name, method in methods.items() if why_invalid(method, conditions) is None]


def uses_interval(name: str, conditions: Conditions, metric: Metric) -> bool:
    """Whether a metric gets the interval of this name, and not the default."""
    return name != "default" and why_invalid(INTERVALS[name], conditions, metric) is None


def check_interval(name: str, conditions: Conditions, metrics: Sequence[Metric]) -> None:
    """Refuse an --interval that is not valid here, or that suits none of the metrics."""
    if name == "default":
        return
    reason = why_invalid(INTERVALS[name], conditions)
    if reason is None and not any(map(INTERVALS[name].suits, metrics)):
        reason = f"it is for {INTERVALS[name].metrics}"
    if reason is not None:
        valid = [
            other
            for other in valid_names(INTERVALS, conditions)
            if any(map(INTERVALS[other].suits, metrics))
        ]
        others = f", or choose from {listing(valid)}" if valid else ""
        raise InputError(f"--interval {name} does not apply: {reason}.", f"Leave it out{others}.")


def default_test(
    conditions: Conditions, metric: Metric, interval: str, is_relative: bool = False
) -> str:
    """The first valid test, in the order of preference. A conservative Z is the test too."""
    preferred = ["corrected-t", "mcnemar", "delong", "bootstrap"]
    if is_relative:
        preferred.remove("mcnemar")
    if interval == CONSERVATIVE_Z:
        preferred.insert(0, CONSERVATIVE_Z)
    return next(name for name in preferred if why_invalid(TESTS[name], conditions, metric) is None)
