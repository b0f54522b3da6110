"""The intervals and tests that a user can name: one row each, and the code that applies them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from resample_cli.errors import InputError
from resample_cli.inference import limits, textbook
from resample_cli.inference.comparisons import paired_tests as tests
from resample_cli.inference.comparisons.paired_tests import (
    IDENTICAL,
    SAME_RANKING,
    SAME_SCORES,
    Pair,
    TestResult,
)
from resample_cli.inference.default import Found
from resample_cli.inference.estimands import intervals
from resample_cli.inference.estimands.design import Basis, Conditions, Design
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.estimands.held_out import Clustering
from resample_cli.inference.estimands.intervals import estimate_of
from resample_cli.inference.limits import UNDEFINED, Limits
from resample_cli.metrics import Metric
from resample_cli.metrics.scorers import divide
from resample_cli.options.values import ADJUSTED_T, BATCH_MEANS, CONSERVATIVE_Z
from resample_cli.report import Score
from resample_cli.text.phrases import listing


@dataclass(frozen=True)
class Method:
    # What a report calls it.
    words: str
    # The function of an interval, or that of a test of two models.
    limits: Callable[[Evaluation, Clustering], Limits] | None = None
    test: Callable[[Pair], TestResult] | None = None

    # Where it was published: a key of topics/citations.py.
    source: str = ""

    # Where it is valid.
    bases: tuple[Basis, ...] = ("test-set",)
    # Which metrics it is for, as a check and in words.
    suits: Callable[[Metric], bool] = lambda _: True
    metrics: str = ""
    needs_independent_rows: bool = False
    needs_classes: bool = False
    needs_five_by_two: bool = False
    needs_time: bool = False
    halves_the_rows: bool = False
    # Whether it is the test for models that were scored on different rows.
    is_unpaired: bool = False
    # Whether it can test a − c·b, and not only a − b.
    takes_factor: bool = False
    # What is wrong with it, for one that is offered only to reproduce published work.
    caveat: str = ""

    # The symbol of a test's statistic. None for a count of the rows that one model gets right.
    symbol: str | None = "t"
    # False for a test of whether the predictions differ, and not of whose are better.
    ranks_models: bool = True
    # What p is for, where that is not the difference that stands beside it.
    p_is_for: str = ""

    @property
    def is_signed(self) -> bool:
        """Whether the statistic changes its sign when the two models change places."""
        return self.symbol in ("t", "z")


def _stuart_maxwell(pair: Pair) -> TestResult:
    """It has no interval of its own, so it takes that of the default test."""
    one, other = (side.held_out.predictions.outcomes for side in (pair.first, pair.second))
    table = textbook.cross_table(one.predicted, other.predicted, one.class_count)
    statistic, p = textbook.stuart_maxwell(table)
    usual = run_test(default_test(pair.design, pair.first.metric), pair)
    return replace(usual, statistic=statistic, p=p, df=math.inf, table=None)


def _mover(pair: Pair) -> TestResult:
    """For independent samples: the limits of the difference, from those of each score.

    z is the difference over the standard error that the limit on the side of 0 implies.
    """
    first, second, factor = score_of(pair.first), score_of(pair.second), pair.factor
    numbers = np.array([[one.estimate, one.low, one.high] for one in (first, second)], dtype=float)
    (a, *of_a), (b, *of_b) = numbers[0], factor * numbers[1]
    low, high = limits.mover(a, (of_a[0], of_a[1]), b, (of_b[0], of_b[1]), 0.0)
    reach = a - b - low if a > b else high - (a - b)
    z = float(divide(a - b, reach)) * limits.quantile(pair.design.level)
    return TestResult(float(a - b), (low, high), "mover", z, limits.two_sided_p(z, math.inf))


_ROWS: tuple[Basis, ...] = ("test-set", "leave-one-out")
_SPLITS: tuple[Basis, ...] = ("resampled", "leave-one-out")

_NADEAU_BENGIO = "Nadeau and Bengio 2003"

# fmt: off
_of_rates = partial(Method, bases=_ROWS, suits=lambda metric: metric.scale == "rate",
                    metrics="rates such as accuracy, precision and recall",
                    needs_independent_rows=True)
_of_auc = partial(Method, suits=lambda metric: metric.is_plain_auc, metrics="roc_auc",
                  source="DeLong et al. 1988")
_of_right_rows = partial(Method, suits=lambda metric: metric.counts_right_rows,
                         metrics="accuracy or error", needs_independent_rows=True)
_five_by_two = partial(
    Method, bases=(*_SPLITS, "folds"), needs_five_by_two=True,
    caveat="has only five degrees of freedom, and raises more false alarms than it should")

INTERVALS: dict[str, Method] = {
    "wald": Method("Wald", intervals.wald, bases=_ROWS),
    "wilson": _of_rates("Wilson", intervals.wilson, source="Wilson 1927"),
    "clopper-pearson": _of_rates("Clopper–Pearson", intervals.clopper_pearson,
                                 source="Clopper and Pearson 1934"),
    "delong": _of_auc("DeLong", intervals.delong, bases=_ROWS),
    "percentile": Method("percentile bootstrap", intervals.percentile, bases=(*_ROWS, "statistic"),
                         source="Efron 1979"),
    "bca": Method("BCa bootstrap", intervals.bca, bases=(*_ROWS, "statistic"), source="Efron 1987"),
    "t": Method("t", partial(intervals.over_folds, False), bases=(*_SPLITS, "folds", "datasets")),
    "nadeau-bengio": Method("corrected t (Nadeau–Bengio)", partial(intervals.over_folds, True),
                            bases=(*_SPLITS, "folds"), source=_NADEAU_BENGIO),
    CONSERVATIVE_Z: Method("conservative Z (Nadeau–Bengio)", intervals.conservative_z,
                           bases=_SPLITS, halves_the_rows=True, source=_NADEAU_BENGIO),
    # It has no function: it is the default interval, without the rule for the next stretch.
    BATCH_MEANS: Method("batch means", bases=("test-set", "resampled"), needs_time=True),
}

TESTS: dict[str, Method] = {
    ADJUSTED_T: Method("resample's adjusted t test", test=tests.adjusted_t,
                       bases=("test-set", *_SPLITS, "bootstrap"), takes_factor=True,
                       source=f"after {_NADEAU_BENGIO}"),
    "corrected-t": Method("Nadeau and Bengio's corrected t test", test=tests.corrected_t,
                          bases=(*_SPLITS, "bootstrap", "folds"), takes_factor=True,
                          source=_NADEAU_BENGIO),
    CONSERVATIVE_Z: Method("Nadeau and Bengio's conservative Z test", test=tests.conservative_z,
                           bases=_SPLITS, halves_the_rows=True, takes_factor=True, symbol="z",
                           source=_NADEAU_BENGIO),
    # It is only for a table of scores, which has its own function.
    "wilcoxon": Method("Wilcoxon's signed-rank test", bases=("datasets",), symbol="W",
                       source="Wilcoxon 1945",
                       p_is_for="the ranks of the differences. The interval is for their mean"),
    "paired-t": Method(
        "the paired t test", test=tests.paired_t, bases=(*_SPLITS, "folds", "datasets"),
        caveat="is too optimistic: it takes splits that share their rows for independent, and so "
        "finds many differences that are not there"),
    "5x2cv-t": _five_by_two("Dietterich's 5x2cv t test", test=partial(tests.five_by_two, False),
                            source="Dietterich 1998"),
    "5x2cv-f": _five_by_two("Alpaydin's 5x2cv F test", test=partial(tests.five_by_two, True),
                            symbol="F", source="Alpaydin 1999"),
    "mcnemar": _of_right_rows("McNemar's mid-p test", symbol=None, source="Fagerland et al. 2013",
                              test=partial(tests.mcnemar, textbook.mcnemar_mid_p)),
    "mcnemar-exact": _of_right_rows("McNemar's exact test", symbol=None, source="McNemar 1947",
                                    test=partial(tests.mcnemar, textbook.mcnemar_exact)),
    "mcnemar-chi2": _of_right_rows("McNemar's χ² test", symbol="χ²", source="McNemar 1947",
                                   test=partial(tests.mcnemar, textbook.mcnemar_chi2)),
    "mcnemar-corrected": _of_right_rows(
        "McNemar's χ² test with a continuity correction", symbol="χ²", source="McNemar 1947",
        test=partial(tests.mcnemar, partial(textbook.mcnemar_chi2, correction=1))),
    "delong": _of_auc("DeLong's test", test=tests.delong, takes_factor=True, symbol="z"),
    "bootstrap": Method("the paired bootstrap test", test=tests.bootstrap, takes_factor=True,
                        source="Efron 1979"),
    "proportions": _of_right_rows(
        "the test of two proportions", test=tests.proportions, symbol="z",
        caveat="ignores that both models were scored on the same rows, so its p is off"),
    "stuart-maxwell": Method("the Stuart–Maxwell test", test=_stuart_maxwell, symbol="χ²",
                             needs_independent_rows=True, needs_classes=True, ranks_models=False,
                             p_is_for="whether the classes are predicted at different rates, not "
                             "for the difference"),
    "mover": Method("Zou and Donner's MOVER for independent samples", test=_mover, symbol="z",
                    takes_factor=True, is_unpaired=True, source="Zou and Donner 2008"),
}
# fmt: on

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
    if method.test is not None and method.is_unpaired != conditions.is_unpaired:
        return "it is for --unpaired" if method.is_unpaired else "it needs the same rows for both"
    if metric is not None and not method.suits(metric):
        return f"it is for {method.metrics}, and the first metric is {metric.name}"
    if method.needs_classes and not conditions.has_classes:
        return "it compares predicted classes, and this is a regression"
    if method.needs_time and not conditions.has_time:
        return "it is for rows in time order, and no time is declared"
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


def default_test(design: Design, metric: Metric, is_relative: bool = False) -> str:
    """The first valid test, in the order of preference. A conservative Z is the test too."""
    preferred = ["mcnemar", "delong", "bootstrap", ADJUSTED_T, "mover"]
    if is_relative:
        preferred.remove("mcnemar")
    conditions = design.conditions
    if design.is_of_next_stretch or metric.is_of_errors or metric.unit:
        # No published test allows for drift, or for errors that the sample lacks. Over units on
        # one test set, ours is the paired t test.
        preferred.insert(0, ADJUSTED_T)
    if design.options.interval == CONSERVATIVE_Z:
        preferred.insert(0, CONSERVATIVE_Z)
    return next(name for name in preferred if why_invalid(TESTS[name], conditions, metric) is None)


def score_of(evaluation: Evaluation) -> Score:
    """The estimate with its interval, by the method asked for wherever that is valid."""
    metric, design = evaluation.metric, evaluation.design
    name: str = design.options.interval
    is_valid = name != "default" and why_invalid(INTERVALS[name], design.conditions, metric) is None
    chosen = INTERVALS[name].limits if is_valid else None
    estimate = estimate_of(evaluation)
    if math.isnan(estimate):
        (low, high), name, rules = Found(UNDEFINED, "undefined", ())
    elif chosen:
        found = [chosen(evaluation, clustering) for clustering in evaluation.held_out.clusterings]
        low, high = np.clip(limits.outermost(found), metric.lowest, metric.highest).tolist()
        rules = (name,)
    else:
        (low, high), name, rules = intervals.default_interval(evaluation)
        low, high = min(low, estimate), max(high, estimate)
    defined = evaluation.scores[np.isfinite(evaluation.scores)]
    return Score(
        estimate=estimate,
        low=low,
        high=high,
        method=name,
        limits_set_by=list(rules),
        pooled=evaluation.pooled,
        sd=defined.std(ddof=1) if len(defined) > 1 else None,
        scores=evaluation.scores.tolist(),
    )


def run_test(name: str, pair: Pair) -> TestResult:
    """Test a pair's difference by the named test. Two identical models get 0 and p = 1."""
    if math.isnan(pair.first.shown.estimate - pair.second.shown.estimate):
        return TestResult(
            math.nan, UNDEFINED, "undefined", math.nan, math.nan, note="undefined metric"
        )
    method = TESTS[name]
    assert method.test is not None
    result = method.test(pair)
    if pair.factor != 1:
        return result
    is_identical = pair.is_identical
    if (is_identical or pair.has_same_ranking) and (method.ranks_models or result.p == 1):
        note = IDENTICAL if pair.has_same_labels else SAME_SCORES
        note = note if is_identical else SAME_RANKING
        result = replace(result, note=note, rules=("identical",))
        return replace(result, difference=0.0, limits=(0.0, 0.0), statistic=0.0, p=1.0)
    metric = pair.first.metric
    span = metric.highest - metric.lowest
    low, high = np.clip(result.limits, -span, span).tolist()
    return replace(result, limits=(low, high))
