"""Bootstrapped statistics: standard error, bias and interval."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from resample_cli.inference import limits as bounds
from resample_cli.records import Finding, Floats
from resample_cli.report import BootstrapRisk, Code, Statistic
from resample_cli.report.models import Decomposition
from resample_cli.text.formatting import percent
from resample_cli.text.phrases import listing, quoted

StatisticValues = Mapping[str, float]


def defined(samples: Sequence[StatisticValues], name: str) -> Floats:
    values: Floats = np.array([sample.get(name, math.nan) for sample in samples], dtype=float)
    return values[np.isfinite(values)]


def summarise(
    full: StatisticValues,
    drawn: Sequence[StatisticValues],
    left_out: Sequence[StatisticValues] | None,
    draws: int,
    level: float,
) -> dict[str, Statistic]:
    """Percentile intervals or, given the jackknife's values in `left_out`, BCa."""
    statistics = {}
    for name, estimate in full.items():
        values = defined(drawn, name)
        if math.isnan(estimate):
            low, high = bounds.UNDEFINED
        elif left_out is None:
            low, high = bounds.percentile(values, level)
        else:
            low, high = bounds.bca(estimate, values, defined(left_out, name), level)
        enough = len(values) > 1
        statistics[name] = Statistic(
            estimate=estimate,
            low=low,
            high=high,
            method="percentile" if left_out is None else "bca",
            se=values.std(ddof=1) if enough else None,
            bias=values.mean() - estimate if enough else None,
            undefined_draws=draws - len(values),
        )
    return statistics


def few_draws_warnings(draws: int, level: float) -> list[Finding]:
    # Fewer than five draws beyond each limit.
    if draws * (1 - level) / 2 >= 5 - 1e-9:
        return []
    message = (
        f"{draws:,} draws are too few to place the limits of a {percent(level)} interval, which "
        f"will be too narrow. Give at least --draws {min(round(10 / (1 - level)), 100_000)}."
    )
    return [Finding(Code.MISLEADING_INTERVAL, message)]


def undefined_draws_warnings(counts: Mapping[str, int], draws: int) -> list[Finding]:
    """`counts` has, for each statistic or metric, the draws on which it had no value."""
    gaps = [f"{quoted(name)} in {count:,}" for name, count in counts.items() if count]
    if not gaps:
        return []
    message = (
        f"Some of the {draws:,} draws gave no value and were left out: {listing(gaps, 5)}. If they "
        "are many, the interval describes only the luckier draws, and more rows are needed."
    )
    return [Finding(Code.UNDEFINED_DRAWS, message)]


@dataclass(frozen=True)
class Bootstrapped:
    """What `bootstrap` adds to the report."""

    # By model and metric.
    risks: dict[str, dict[str, BootstrapRisk]] = field(default_factory=dict)
    statistics: dict[str, Statistic] = field(default_factory=dict)
    # Each statistic's value in every draw, for the page.
    draws: Mapping[str, Floats] = field(default_factory=dict)
    warnings: Sequence[Finding] = ()
    decompositions: Mapping[str, Decomposition] = field(default_factory=dict)
