"""Differences between subgroups of one model's rows, and the largest of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import Self

import numpy as np

from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.limits import mover
from resample_cli.inference.methods import score_of
from resample_cli.records import Floats
from resample_cli.report import Gap, Interval
from resample_cli.text.phrases import counted

# A score that rests on fewer rows than this cannot pass a rule, and is no part of a gap.
FEWEST_CASES = 10


def why_too_small(evaluation: Evaluation) -> str | None:
    """Why a metric cannot be judged on a subgroup, or None if it can."""
    held_out = evaluation.held_out
    rows = len(held_out.distinct_rows)
    cases = math.floor(held_out.counts.cases(evaluation.metric) + 1e-9) if rows else 0
    if rows < FEWEST_CASES:
        few = f", of which {cases} count for {evaluation.metric.name}" if cases < rows else ""
        return f"it has {counted(rows, 'tested row')}{few}, and needs {FEWEST_CASES}"
    if cases < FEWEST_CASES and evaluation.metric.has_whole_units:
        return f"it has {counted(cases, 'query', 'queries')}, and needs {FEWEST_CASES}"
    if cases < FEWEST_CASES:
        return (
            f"its {evaluation.metric.name} rests on {counted(cases, 'row')} in effect, and needs "
            f"{FEWEST_CASES}"
        )
    return None


def has_positives_and_negatives(evaluation: Evaluation) -> bool:
    """If so, a score that is undefined there is the model's fault, and no lack of rows."""
    held_out = evaluation.held_out
    target = held_out.design.dataset.target
    if target.positive is None:
        return False
    is_positive = target.values[held_out.distinct_rows] == target.positive
    return bool(min(is_positive.sum(), (~is_positive).sum()) >= FEWEST_CASES)


@dataclass(frozen=True, eq=False)
class Side:
    """One side of a difference: a score on some rows, with its interval."""

    evaluation: Evaluation
    interval: Interval

    @classmethod
    def at_level(cls, evaluation: Evaluation, level: float) -> Self:
        """The side with its interval at another confidence level."""
        options = evaluation.design.options.with_defaults({"level": level})
        held_out = replace(evaluation.held_out, design=replace(evaluation.design, options=options))
        return cls(evaluation, score_of(Evaluation(evaluation.metric, held_out)))

    @cached_property
    def shocks(self) -> list[Floats]:
        """How far each group, and each block of time, moves the score. Scaled to length 1."""
        held_out, found = self.evaluation.held_out, []
        repeat, scorer = next(iter(self.evaluation.shown.scorers.items()))
        influence = scorer.influence()
        for clustering in (held_out.whole or held_out).clusterings:
            if clustering is not None and influence is not None:
                units = clustering[held_out.repeats[repeat].rows]
                totals = np.nan_to_num(np.bincount(units, influence, clustering.max() + 1))
                found.append(totals / (np.linalg.norm(totals) or 1.0))
        return found


def difference(first: Side, second: Side, factor: float = 1.0) -> Interval:
    """The interval of first − factor × second, for scores on different rows."""
    a, b = first.interval, second.interval
    assert a.estimate is not None and b.estimate is not None
    estimate = a.estimate - factor * b.estimate
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return Interval(estimate=estimate, low=None, high=None, method="mover")
    # Subgroups share their groups and periods. Where those move them apart, the difference varies
    # more. Moving them together earns no credit, since few units estimate that badly.
    pairs = zip(first.shocks, second.shocks, strict=False)
    correlation = min([0.0, *(float(one @ other) for one, other in pairs)])
    scaled = (factor * b.low, factor * b.high)
    low, high = mover(a.estimate, (a.low, a.high), factor * b.estimate, scaled, correlation)
    rules = list(dict.fromkeys([*a.limits_set_by, *b.limits_set_by, "mover"]))
    return Interval(estimate=estimate, low=low, high=high, method="mover", limits_set_by=rules)


def gap_of(subgroups: Mapping[str, Side], level: float, with_small: bool = False) -> Gap:
    """The largest difference between two of the subgroups that are large enough to judge.

    The largest of many differences is too large on average. So for the lower limit, each pair's
    interval is widened until all hold at once, by Bonferroni's bound, and equal subgroups give 0.
    The upper limit needs no widening: it holds if that of the truly most distant pair does.
    """
    sides = {
        name: side
        for name, side in subgroups.items()
        if (side.interval.low is not None and with_small)
        or (side.interval.estimate is not None and why_too_small(side.evaluation) is None)
    }
    too_small = [name for name in subgroups if name not in sides]
    if len(sides) < 2:
        return Gap(
            estimate=None, low=None, high=None, method="undefined", highest=None, lowest=None,
            too_small=too_small,
        )  # fmt: skip
    pairs = {(a, b): difference(sides[a], sides[b]) for a, b in permutations(sides, 2)}
    highest, lowest = max(pairs, key=lambda pair: pairs[pair].estimate or 0.0)
    low, high = np.array([(one.low, one.high) for one in pairs.values()], dtype=float).max(axis=0)
    if len(sides) > 2 and low > 0:
        strict = 1 - (1 - level) / math.comb(len(sides), 2)
        wide = {name: Side.at_level(side.evaluation, strict) for name, side in sides.items()}
        low = np.array([difference(wide[a], wide[b]).low for a, b in pairs], dtype=float).max()
    metric = sides[highest].evaluation.metric
    return Gap(
        estimate=pairs[highest, lowest].estimate,
        low=np.maximum(low, 0.0),
        high=np.minimum(high, metric.highest - metric.lowest),
        method="mover+bonferroni",
        limits_set_by=[*pairs[highest, lowest].limits_set_by, "bonferroni"],
        highest=highest,
        lowest=lowest,
        too_small=too_small,
    )
