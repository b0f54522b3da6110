"""A score, or a difference of scores, across splits and rows: its estimate and its variances."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from resample_cli.inference.components import CREDITED_SPLITS, analytic_variance, by_unit
from resample_cli.inference.estimands import draws
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.errors import tail_of
from resample_cli.inference.estimands.held_out import Clustering, HeldOut, units_of
from resample_cli.inference.reach import Shape
from resample_cli.inference.tails import Tail
from resample_cli.metrics import Metric
from resample_cli.metrics.scorers import DifferenceScorer, LossScorer, MappedScorer, Scorer
from resample_cli.records import Floats, Ints, Outcomes

# The variance between rows is much the same in every repeat, so a few of them are enough.
VARIANCE_REPEATS = 25
# Above this many rows or groups, the analytic variance agrees with the bootstrap's.
BOOTSTRAP_UNITS = 3_000


@dataclass(frozen=True, eq=False)
class Estimand:
    """A score, or a difference of two, on each split and as an estimate."""

    held_out: HeldOut
    estimate: float
    per_split: Floats
    pooled: bool
    # By the number of each repeat that has rows and a score.
    scorers: dict[int, Scorer]
    # With --method bbc: the score in each draw, on the rows that it left out.
    drawn: Floats | None = None

    def __sub__(self, other: "Estimand") -> "Estimand":
        scorers: dict[int, Scorer] = {
            repeat: DifferenceScorer(scorer, other.scorers[repeat])
            for repeat, scorer in self.scorers.items()
            if repeat in other.scorers
        }
        difference = self.per_split - other.per_split
        drawn = None if self.drawn is None or other.drawn is None else self.drawn - other.drawn
        estimate = self.estimate - other.estimate
        return Estimand(self.held_out, estimate, difference, self.pooled, scorers, drawn)

    def times(self, factor: float) -> "Estimand":
        return self if factor == 1 else self.mapped(lambda x: factor * x, lambda _: factor)

    def mapped(
        self, function: Callable[[Floats], Floats], slope: Callable[[float], float]
    ) -> "Estimand":
        """A smooth function of the score, such as the root of a mean square."""
        scorers: dict[int, Scorer] = {
            repeat: MappedScorer(scorer, function, slope) for repeat, scorer in self.scorers.items()
        }
        estimate = float(function(np.asarray(self.estimate)))
        per_split = function(self.per_split)
        drawn = None if self.drawn is None else function(self.drawn)
        return Estimand(self.held_out, estimate, per_split, self.pooled, scorers, drawn)

    @property
    def scorer(self) -> Scorer:
        """The scorer of the first repeat."""
        return next(iter(self.scorers.values()))

    @cached_property
    def split_values(self) -> Floats:
        """What each split says of the estimate.

        A pooled ratio is linearised: a fold moves it by the influence of its rows. The fold's own
        ratio, such as the R² of one small group, could be wild or undefined.
        """
        plan = self.held_out.design.plan
        if not self.pooled:
            return self.per_split[np.isfinite(self.per_split)]
        values = []
        for repeat, scorer in self.scorers.items():
            influence = scorer.influence()
            if influence is None:
                return self.per_split[np.isfinite(self.per_split)]
            folds = np.flatnonzero(plan.repeats == repeat)
            lines = self.held_out.repeats[repeat].splits - folds[0]
            values.append(scorer.value + len(folds) * np.bincount(lines, influence, len(folds)))
        return np.concatenate(values)

    @property
    def split_variance(self) -> float:
        values = self.split_values
        return float(values.var(ddof=1)) if len(values) > 1 else math.nan

    @property
    def selection_variance(self) -> float:
        """The variance over the draws of --method bbc, which holds that of the choice too."""
        assert self.drawn is not None
        defined = self.drawn[np.isfinite(self.drawn)]
        return float(defined.var(ddof=1)) if len(defined) > 1 else math.nan

    def row_variance(self, clustering: Clustering) -> float:
        """The variance that drawing other rows would cause, with the models held fixed."""
        return self._independent_variance if clustering is None else self._row_variance(clustering)

    @cached_property
    def _independent_variance(self) -> float:
        return self._row_variance(None)

    def _row_variance(self, clustering: Clustering) -> float:
        variances = []
        for repeat, scorer in list(self.scorers.items())[:VARIANCE_REPEATS]:
            part = self.held_out.repeats[repeat]
            units, influence = units_of(part, clustering), scorer.influence()
            if influence is None:
                variance = self.drawn_variance(scorer, units)
            else:
                weights = self.held_out.design.row_weights(part.rows)
                variance = analytic_variance(influence, units, weights)
            variances.append(variance * scorer.size / len(self.held_out.distinct_rows))
            if influence is None:
                break
        defined = [variance for variance in variances if math.isfinite(variance)]
        return float(np.mean(defined)) if defined else math.nan

    @cached_property
    def averaged_row_variance(self) -> float:
        """The variance between independent rows, once each row's influence is averaged over the
        repeats or draws that tested it. That leaves out most of the noise of refitting."""
        held_out = self.held_out
        totals, counts = np.zeros((2, len(held_out.design.dataset)))
        for repeat in list(self.scorers)[: math.ceil(CREDITED_SPLITS / held_out.design.folds)]:
            if (influence := self.scorers[repeat].influence()) is None:
                return self.row_variance(None)
            rows = held_out.repeats[repeat].rows
            totals[rows] += influence * len(rows) / len(held_out.distinct_rows)
            counts[rows] += 1
        averaged = analytic_variance((totals / np.maximum(counts, 1))[held_out.distinct_rows], None)
        return float(np.fmin(averaged, self.row_variance(None)))

    def row_skewness(self, clustering: Clustering) -> float:
        """The skewness of the mean of the rows' losses, which falls as 1/√n.

        For a ratio such as 1 − R², it is that of the numerator: the skewness of the whole ratio
        would hide a long tail of errors.
        """
        found = []
        for repeat, scorer in list(self.scorers.items())[:VARIANCE_REPEATS]:
            if not isinstance(scorer, LossScorer):
                break
            units = units_of(self.held_out.repeats[repeat], clustering)
            totals = by_unit(scorer.centred_losses, units)
            # Rounding errors have a skewness too.
            if np.abs(totals).sum() > 1e-9 * scorer.losses.sum():
                scaled = totals / np.abs(totals).max()
                share = scorer.size / len(self.held_out.distinct_rows)
                found.append(scaled**2 @ scaled / (scaled @ scaled) ** 1.5 * math.sqrt(share))
        return float(np.mean(found)) if found else 0.0

    def drawn_variance(self, scorer: Scorer, units: Ints | None) -> float:
        scores = draws.bootstrap(scorer, units, self.held_out.design.seed)
        count = draws.unit_count(units, scorer.size)
        if count < 2 or len(scores) < 2:
            return math.nan
        return float(scores.var(ddof=1) * count / (count - 1))

    def test_set_variance(self, clustering: Clustering) -> float:
        """The variance on one test set: by the bootstrap, or analytic where the two would agree."""
        units = units_of(self.held_out.predictions, clustering)
        # For a mean of marks, the analytic variance is the bootstrap's without its noise.
        if self.scorer.size > BOOTSTRAP_UNITS or not self.held_out.design.dataset.target.exists:
            return self.row_variance(clustering)
        return self.drawn_variance(self.scorer, units)


def delong_variance(estimand: Estimand, clustering: Clustering) -> float:
    """DeLong's variance of an AUC, or of a difference of two; with groups, Obuchowski's."""
    outcomes = estimand.held_out.predictions.outcomes
    if clustering is not None or outcomes.target.positive is None:
        return estimand.row_variance(clustering)
    influence = estimand.scorer.influence()
    assert influence is not None
    positive = outcomes.truth == outcomes.target.positive
    sides = [analytic_variance(influence[side], None) for side in (positive, ~positive)]
    return float(np.nansum(sides))


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One metric of one model's held-out predictions."""

    metric: Metric
    held_out: HeldOut

    def __post_init__(self) -> None:
        object.__setattr__(self, "held_out", self.held_out.by(self.metric.unit))

    @property
    def design(self) -> Design:
        return self.held_out.design

    @cached_property
    def shape(self) -> Shape:
        return self.held_out.shape(self.metric)

    @cached_property
    def tail(self) -> Tail:
        return tail_of(self.metric, self.held_out)

    @cached_property
    def pooled(self) -> bool:
        """Whether each repeat's predictions are scored together, and not split by split."""
        plan = self.design.plan
        if plan.repeat_count == len(plan.splits):
            return False
        if self.metric.is_within_groups and self.held_out.tests_large_groups_apart:
            return False
        if self.metric.pooled or self.held_out.whole is not None:
            return True
        if plan.kind == "leave-one-out":
            # Scores from different fits do not rank against one another, so a group that can be
            # ranked by itself is.
            ranks_groups = self.metric.reads == "ranking" and not plan.has_single_rows
            return not ranks_groups or self.held_out.lacks_a_class_in_a_split
        return self.metric.needs_every_class and self.held_out.lacks_a_class_in_a_split

    @cached_property
    def _repeat_scorers(self) -> dict[int, Scorer]:
        held_out, metric = self.held_out, self.metric
        parts = held_out.repeats
        if metric.ranks_rows and self.pooled:
            parts = held_out.by_repeat(held_out.rankable)
        return {r: metric.scorer(part.outcomes) for r, part in enumerate(parts) if len(part.rows)}

    @cached_property
    def _split_bases(self) -> Floats:
        plan = self.design.plan
        values = np.full(len(plan.splits), np.nan)
        if plan.repeat_count == len(plan.splits):
            for split, scorer in self._repeat_scorers.items():
                values[split] = scorer.value
        elif plan.has_single_rows:
            if self.metric.by_row and self._repeat_scorers:
                predictions = self.held_out.predictions
                values[predictions.splits] = self.metric.by_line(predictions.outcomes)
                if (weights := predictions.outcomes.weights) is not None:
                    values[predictions.splits[weights == 0]] = np.nan
        else:
            for split, part in enumerate(self.held_out.splits):
                if len(part.rows):
                    values[split] = self.metric.scorer(part.outcomes).value
        return values

    @cached_property
    def scores(self) -> Floats:
        """Each split's score, as scikit-learn gives it. One row has no F1, so that is NaN."""
        metric = self.metric
        scores = self._split_bases.copy()
        scores = scores if metric.link is None else metric.link.forward(scores)
        if not self.design.plan.has_single_rows:
            for split in np.flatnonzero(np.isnan(scores)):
                scores[split] = metric.score(self.held_out.splits[split].outcomes)
        return scores

    @cached_property
    def undefined_splits(self) -> list[int]:
        """The splits, or with pooling the repeats, that have rows but no score."""
        if self.pooled:
            return [r for r, scorer in self._repeat_scorers.items() if math.isnan(scorer.value)]
        missing = np.flatnonzero(np.isnan(self._split_bases)).tolist()
        return [split for split in missing if len(self.held_out.splits[split].rows)]

    @cached_property
    def base(self) -> Estimand:
        """On the scale on which the metric is averaged, such as the MSE for RMSE."""
        scorers = {r: s for r, s in self._repeat_scorers.items() if not math.isnan(s.value)}
        values = self._split_bases
        if self.pooled:
            values = np.array([scorer.value for scorer in scorers.values()])
        values = values[~np.isnan(values)]
        # A bootstrap draw that lacks a class is counted and left out. A fold never is, and
        # neither is a draw with a row whose own loss is undefined.
        excused = self.design.plan.kind == "bootstrap" and not self.metric.by_row
        spoilt = self.undefined_splits and not excused
        estimate = math.nan if spoilt or len(values) == 0 else float(values.mean())
        estimand = Estimand(self.held_out, estimate, self._split_bases, self.pooled, scorers)
        return estimand if self.held_out.choices is None else self._corrected(estimand)

    @property
    def parts(self) -> Ints:
        """The splits at which the parts that are scored together start, and then their number."""
        plan = self.design.plan
        if self.pooled:
            return np.searchsorted(plan.repeats, np.arange(plan.repeat_count + 1))
        return np.arange(len(plan.splits) + 1)

    def _corrected(self, estimand: Estimand) -> Estimand:
        """Take off what the chosen candidate gains by having been chosen on these rows.

        That is how far it leads each draw's winner on the rows left out. Being paired, this has
        less noise than the winners' mean score, and is 0 if every draw makes the same choice.
        No score is made better: where other candidates beat the chosen one on a metric that did
        not choose, that is not its merit.
        """
        choices, metric = self.held_out.choices, self.metric
        assert choices is not None
        drawn = choices.left_out_scores(metric, self.parts)
        own = choices.draws.scores(
            metric, self.held_out.predictions, self.parts, False, slice(None)
        )
        leads = (own - drawn)[np.isfinite(own - drawn)]
        estimate = estimand.estimate - float(leads.mean()) if len(leads) else math.nan
        ends = (metric.lowest, metric.highest) if metric.link is None else (0.0, math.inf)
        estimate = float(np.clip(estimate, *ends))
        if metric.is_better(metric.shown(estimate), metric.shown(estimand.estimate)):
            estimate = estimand.estimate
        return replace(estimand, estimate=estimate, drawn=drawn)

    @cached_property
    def shown(self) -> Estimand:
        """On the scale on which the metric is reported."""
        link = self.metric.link
        return self.base if link is None else self.base.mapped(link.forward, link.slope)

    @cached_property
    def optimism(self) -> float:
        """How much higher a draw's model scores on its draw than on all rows, on average.

        NaN unless the draws' own rows were predicted. From Harrell, Lee and Mark (1996).
        """
        in_bag, metric, gaps = self.held_out.in_bag, self.metric, []
        for number, out_of_bag in enumerate(self.held_out.splits):
            drawn = None if in_bag is None else in_bag.between(number, number + 1)
            if drawn is not None and len(drawn.rows):
                once = drawn.outcomes.take(np.unique(drawn.rows, return_index=True)[1])
                everyone = Outcomes.join([once, out_of_bag.outcomes])
                own, overall = (metric.scorer(part).value for part in (drawn.outcomes, everyone))
                gaps.append(metric.shown(own) - metric.shown(overall))
        defined = [gap for gap in gaps if math.isfinite(gap)]
        return float(np.mean(defined)) if defined else math.nan

    def by_half(self, shown: bool) -> Floats:
        """The estimate on each half of the data."""
        halves = (Evaluation(self.metric, half) for half in self.held_out.halves)
        return np.array([(half.shown if shown else half.base).estimate for half in halves])
