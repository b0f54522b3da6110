"""The tests of two models: one function each."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from resample_cli.inference import default, limits, textbook
from resample_cli.inference.components import halving_variance
from resample_cli.inference.estimands import reduction
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.estimand import Estimand, Evaluation, delong_variance
from resample_cli.inference.estimands.held_out import Clustering
from resample_cli.inference.estimands.intervals import estimate_of
from resample_cli.inference.limits import UNDEFINED, Limits, quantile, two_sided_p
from resample_cli.options.values import ADJUSTED_T, CONSERVATIVE_Z
from resample_cli.records import Floats, Outcomes
from resample_cli.report import Interval

IDENTICAL = "identical predictions"
SAME_SCORES = "identical scores"
SAME_RANKING = "identical ranking"
# Two models do not put so many different scores in one order by chance.
MANY_SCORES = 50
SAME_GAP = "the same difference every time, so there is no variance to test against"


@dataclass(frozen=True)
class TestResult:
    """What a test says of a difference."""

    difference: float
    limits: Limits
    method: str
    statistic: float
    p: float
    df: float = math.inf
    note: str | None = None
    table: Floats | None = None
    # Positive where the first model's values are the higher, if the difference does not say so.
    direction: float | None = None
    # Whether the variance between rows had a part in the adjusted t's.
    floored: bool = False
    # Whether the difference is the same every time, and not 0.
    has_same_gap: bool = False
    # The rules that set the limits, where the method alone does not say.
    rules: tuple[str, ...] = ()

    def interval(self) -> Interval:
        low, high = self.limits
        rules = list(self.rules or [self.method])
        return Interval(
            estimate=self.difference, low=low, high=high, method=self.method, limits_set_by=rules
        )


def t_test(difference: float, variance: float, df: float, level: float, method: str) -> TestResult:
    """Test a difference against its variance, and give its interval."""
    if math.isnan(variance) or df < 1:
        note = "too few rows or groups to test"
        return TestResult(difference, UNDEFINED, method, math.nan, math.nan, df, note)
    if variance <= 1e-30 and abs(difference) <= 1e-15:
        return TestResult(0.0, (0.0, 0.0), method, 0.0, 1.0, df, SAME_SCORES)
    if textbook.is_rounding(variance, np.array([difference])):
        return TestResult(
            difference, UNDEFINED, method, math.nan, math.nan, df, SAME_GAP, has_same_gap=True
        )
    statistic = difference / math.sqrt(variance)
    found = limits.symmetric(difference, variance, quantile(level, df))
    return TestResult(difference, found, method, statistic, two_sided_p(statistic, df), df)


def with_five_by_two(result: TestResult, differences: Floats, combined: bool) -> TestResult:
    """Give a result the statistic and p of a 5x2cv test, which has no interval of its own."""
    if not differences.any():
        return result
    statistic, p = textbook.five_by_two(differences, combined)
    result = replace(result, statistic=statistic, p=p, df=5, floored=False)
    return replace(result, note=SAME_GAP if math.isnan(p) else None, has_same_gap=math.isnan(p))


@dataclass(frozen=True, eq=False)
class Pair:
    """Two models' scores by one metric, on the same rows."""

    first: Evaluation
    second: Evaluation
    # The difference is first − factor × second.
    factor: float = 1.0

    @property
    def design(self) -> Design:
        return self.first.design

    @cached_property
    def estimand(self) -> Estimand:
        return self.first.shown - self.second.shown.times(self.factor)

    @property
    def _outcomes(self) -> tuple[Outcomes, Outcomes]:
        """Those of all rows: agreeing on a subgroup does not make two models one."""
        first, second = self.first.held_out, self.second.held_out
        return (
            (first.whole or first).predictions.outcomes,
            (second.whole or second).predictions.outcomes,
        )

    @property
    def has_same_outputs(self) -> bool:
        """Whether the two agree, to rounding, in all that this test would have in any run."""
        one, other = self._outcomes
        reads = self.first.metric.reads
        if self.first.metric.needs_bounds:
            return _agree(one.bounds, other.bounds)
        if reads == "ranking" and one.margins is not None and other.margins is not None:
            return _agree(one.margins, other.margins)
        return _agree(_scores(one), _scores(other)) and (reads != "labels" or self.has_same_labels)

    @property
    def has_same_labels(self) -> bool:
        one, other = self._outcomes
        return _agree(one.predicted, other.predicted)

    @property
    def is_identical(self) -> bool:
        """Whether the two are one model.

        Equal labels or marks do not show that: two models can miss the same few rows, and differ
        on the next. Scores of only two values are labels too, unless both models were fitted here.
        """
        if not self.design.dataset.target.exists:
            one, other = self._outcomes
            return one.margins is not None and _agree(one.margins, other.margins)
        if not self.has_same_outputs:
            return False
        outcomes = self._outcomes[0]
        if not outcomes.class_count:
            return True
        scores = _scores(outcomes)
        return scores is not None and (self.design.plan.train_size > 0 or _are_graded(scores))

    @property
    def has_same_ranking(self) -> bool:
        """Whether the metric reads only an order, and one model is a recalibration of the other."""
        one, other = self._outcomes
        if self.first.metric.reads != "ranking" or one.class_count != 2:
            return False
        if self.design.plan.is_unpaired:
            return False
        first, second = one.ranking(1), other.ranking(1)
        order = np.argsort(first, kind="stable")
        steps = [np.sign(np.diff(scores[order])) for scores in (first, second)]
        return bool(np.count_nonzero(steps[0]) >= MANY_SCORES and (steps[0] == steps[1]).all())

    @cached_property
    def right_wrong(self) -> Floats:
        one, other = (side.held_out.predictions.outcomes for side in (self.first, self.second))
        are_wrong = self.first.metric.are_wrong
        return textbook.cross_table(are_wrong(one).astype(int), are_wrong(other), 2)

    def t_test(self, variance: float, method: str, df: float, clustering: Clustering) -> TestResult:
        if clustering is not None or self.design.dataset.target.is_weighted:
            df = min(df, self.first.held_out.degrees_of_freedom(clustering))
        if variance <= 1e-16 and df >= 1:
            variance = self._unseen_variance(df) or variance
        return t_test(self.estimand.estimate, variance, df, self.design.level, method)

    def most_cautious(
        self, variance_of: Callable[[Clustering], float], method: str, df: float = math.inf
    ) -> TestResult:
        """A t test under each way in which the rows depend on one another."""
        clusterings = self.first.held_out.clusterings
        return _least_clear([self.t_test(variance_of(one), method, df, one) for one in clusterings])

    def _unseen_variance(self, df: float) -> float:
        """The variance to assume where a bounded score's difference shows none.

        That happens on five rows that both models get right. The rows of a kind that the sample
        missed could all go the other way.
        """
        metric, q = self.first.metric, quantile(self.design.level, df)
        reach = metric.highest - metric.lowest + abs(self.estimand.estimate)
        if metric.scale in ("loss", "free"):
            # Of these, only a cost of wrong labels has a known size.
            reach = metric.miss_cost if metric.reads == "labels" else 0.0
        unseen = limits.unseen_share(
            min(self.first.shape.informative, self.second.shape.informative), q
        )
        return (unseen * reach / q) ** 2


def _least_clear(results: list[TestResult]) -> TestResult:
    return max(results, key=lambda result: math.inf if math.isnan(result.p) else result.p)


def _scores(outcomes: Outcomes) -> Floats | None:
    return outcomes.margins if outcomes.probabilities is None else outcomes.probabilities


def _are_graded(scores: Floats) -> bool:
    return bool(((scores > scores.min()) & (scores < scores.max())).any())


def _agree(one: Floats | None, other: Floats | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.shape == other.shape and bool(np.abs(one - other).max() <= 1e-12 * np.abs(one).max())


def corrected_t(pair: Pair) -> TestResult:
    """As Nadeau and Bengio published it, with every split counted."""
    design, values = pair.design, pair.estimand.split_values
    variance = textbook.corrected_variance(
        pair.estimand.split_variance, len(values), design.overlap
    )
    result = t_test(pair.estimand.estimate, variance, len(values) - 1, design.level, "corrected-t")
    return _round_headline(pair, result)


def adjusted_t(pair: Pair) -> TestResult:
    """A t test with the variance that resample's own rules give."""
    components = reduction.components_of(pair.estimand, [pair.first, pair.second])
    variance, df, origin, rules = default.of_difference(components)
    result = pair.t_test(variance, ADJUSTED_T, df, None)
    is_floored = origin == "delta" and not components[0].is_one_test_set and bool(result.statistic)
    return _round_headline(pair, replace(result, floored=is_floored, rules=rules))


def _round_headline(pair: Pair, result: TestResult) -> TestResult:
    """A bootstrap's interval also spans that round the difference of its headlines."""
    if pair.design.plan.kind != "bootstrap":
        return result
    headline = estimate_of(pair.first) - pair.factor * estimate_of(pair.second)
    low, high = (limit + headline - result.difference for limit in result.limits)
    return replace(
        result, difference=headline, limits=limits.outermost([result.limits, (low, high)])
    )


def conservative_z(pair: Pair) -> TestResult:
    variance = halving_variance(pair.first.by_half(True) - pair.factor * pair.second.by_half(True))
    return pair.most_cautious(lambda _: variance, CONSERVATIVE_Z)


def paired_t(pair: Pair) -> TestResult:
    estimand, count = pair.estimand, len(pair.estimand.split_values)
    variance = estimand.split_variance / max(count, 1)
    return t_test(estimand.estimate, variance, count - 1, pair.design.level, "paired-t")


def five_by_two(combined: bool, pair: Pair) -> TestResult:
    return with_five_by_two(adjusted_t(pair), pair.first.scores - pair.second.scores, combined)


def _of_right_rows(pair: Pair, outcome: textbook.StatisticAndP, is_paired: bool) -> TestResult:
    low, high = textbook.newcombe(pair.right_wrong, quantile(pair.design.level), is_paired)
    found = (low, high) if pair.first.metric.higher_is_better else (-high, -low)
    method = "newcombe" if is_paired else "newcombe-unpaired"
    return TestResult(pair.estimand.estimate, found, method, *outcome, table=pair.right_wrong)


def mcnemar(form: Callable[[int, int], textbook.StatisticAndP], pair: Pair) -> TestResult:
    table = pair.right_wrong
    return _of_right_rows(pair, form(int(table[0, 1]), int(table[1, 0])), is_paired=True)


def proportions(pair: Pair) -> TestResult:
    shares = pair.first.shown.estimate, pair.second.shown.estimate
    return _of_right_rows(pair, textbook.two_proportions(*shares, pair.right_wrong.sum()), False)


def delong(pair: Pair) -> TestResult:
    return pair.most_cautious(partial(delong_variance, pair.estimand), "delong")


def bootstrap(pair: Pair) -> TestResult:
    rows = len(pair.first.held_out.distinct_rows)
    return pair.most_cautious(pair.estimand.test_set_variance, "paired-bootstrap", rows - 1)
