"""Bootstrapped statistics: standard error, bias and interval."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from resample_cli.engine.gather import ModelRun
from resample_cli.errors import InputError
from resample_cli.features.bootstrap.known_limits import Known
from resample_cli.inference import limits
from resample_cli.options.groups import IntervalOptions
from resample_cli.records import ColumnStatistic, Finding, Floats, Ints, Progress, Split
from resample_cli.report import Code, Statistic
from resample_cli.splits.bootstrap import Bootstrap
from resample_cli.text.formatting import percent
from resample_cli.text.phrases import listing, quoted

StatisticValues = Mapping[str, float]
ENDLESS = 1e300


@dataclass(frozen=True)
class Drawn:
    """The values of some statistics. `left_out` is None unless the intervals are BCa."""

    full: StatisticValues
    drawn: Sequence[StatisticValues]
    left_out: Sequence[StatisticValues] | None
    # The limits that some of the intervals must hold too.
    known: Mapping[str, Known] = field(default_factory=dict)


def _with_a_value(draws: Sequence[StatisticValues], name: str) -> Floats:
    values: Floats = np.array([draw.get(name, math.nan) for draw in draws], dtype=float)
    return values[~np.isnan(values)]


def defined(draws: Sequence[StatisticValues], name: str) -> Floats:
    values = _with_a_value(draws, name)
    return values[np.isfinite(values)]


def summarise(found: Drawn, draws: int, level: float) -> dict[str, Statistic]:
    """Percentile intervals or, given the jackknife's values, BCa."""
    statistics = {}
    for name, estimate in found.full.items():
        drawn = _with_a_value(found.drawn, name)
        values = drawn[np.isfinite(drawn)]
        # An infinite value lies beyond all others, but quantiles need it finite.
        ranked = np.clip(drawn, -ENDLESS, ENDLESS)
        if math.isnan(estimate):
            low, high = limits.UNDEFINED
        elif found.left_out is None:
            low, high = limits.percentile(ranked, level)
        else:
            low, high = limits.bca(estimate, ranked, defined(found.left_out, name), level)
        if len(values) < len(ranked) and max(-low, high) > np.abs(values).max(initial=0):
            low, high = limits.UNDEFINED
        rules: Sequence[str] = ()
        if estimate < low or estimate > high:
            # Every draw is shifted, as a count of distinct values is. The sample may be so too.
            low, high = limits.outermost([(low, high), (2 * estimate - high, 2 * estimate - low)])
            rules = ("reflection",)
        if name in found.known:
            wider = limits.outermost([(low, high), found.known[name].limits])
            rules = found.known[name].rules if wider != (low, high) or low == high else rules
            low, high = wider if np.isfinite(wider).all() else limits.UNDEFINED
        enough, method = len(values) > 1, "percentile" if found.left_out is None else "bca"
        statistics[name] = Statistic(
            estimate=estimate,
            low=low,
            high=high,
            method=method,
            limits_set_by=[method, *rules] if rules else [],
            se=values.std(ddof=1) if enough else None,
            bias=values.mean() - estimate if enough else None,
            undefined_draws=draws - len(values),
        )
    return statistics


def few_rows_warnings(found: Drawn) -> Iterator[Finding]:
    for name, known in found.known.items():
        if np.isinf(known.limits).any() and not math.isnan(found.full[name]):
            yield Finding(
                Code.MISLEADING_INTERVAL,
                f"{quoted(name)} has no interval: with so few rows, it may well lie beyond all of "
                "them. Use more rows, or a quantile nearer to 0.5.",
            )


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
        f"Some of the {draws:,} draws gave no finite value: {listing(gaps, 5)}. If they "
        "are many, the interval describes only the luckier draws, and more rows are needed."
    )
    return [Finding(Code.UNDEFINED_DRAWS, message, is_only_a_note=True)]


def lost_draws_doubts(
    statistics: Mapping[str, Statistic], draws: int, level: float
) -> Iterator[Finding]:
    """The draws without a value could all lie beyond one limit, and are more than may."""
    for name, statistic in statistics.items():
        if statistic.undefined_draws > draws * (1 - level) / 2:
            yield Finding(
                Code.UNDEFINED_DRAWS,
                f"{quoted(name)} has no finite value in {statistic.undefined_draws:,} of the "
                f"{draws:,} draws, so no interval of it can be trusted.",
                remedy="Use more rows, or a statistic that always has a value.",
                metrics=[name],
            )


def draw_columns(
    statistics: Sequence[ColumnStatistic],
    full: StatisticValues,
    scheme: Bootstrap,
    jackknife: Sequence[Split],
    options: IntervalOptions,
    progress: Progress,
) -> Drawn:
    """Compute the statistics of the columns on every draw, and on every part of the jackknife."""

    def on(rows: Ints) -> StatisticValues:
        values: dict[str, float] = {}
        for statistic in statistics:
            # It worked on all rows, so a failure here is a draw on which it is undefined.
            with suppress(InputError):
                values |= statistic.compute(rows)
        progress.advance()
        return values

    progress.add(scheme.draws + len(jackknife))
    left_out = [on(split.train()) for split in jackknife]
    known = {
        one.name: Known(*one.formula(scheme.units, options.level))
        for one in statistics
        if one.formula is not None and options.interval == "default"
    }
    return Drawn(full, [on(rows) for rows in scheme.rows()], left_out or None, known)


def coefficients_of(run: ModelRun) -> list[StatisticValues]:
    """A linear model's coefficients on each split, under its name. Empty if it failed."""
    return [
        {f"{run.model.name}.{name}": value for name, value in split.coefficients.items()}
        for split in run.results
    ]


def linear_models(apparent: Mapping[str, ModelRun]) -> tuple[list[str], list[Finding]]:
    """Name the models that have coefficients, and warn of the others."""
    warnings = []
    linear = [name for name, run in apparent.items() if run.results[0].coefficients]
    others = [
        quoted(n) for n, run in apparent.items() if n not in linear and not run.model.is_constant
    ]
    why = (
        "only a linear model has them, without free text, and with steps that are linear in "
        "numeric columns"
    )
    if not linear:
        raise InputError(
            f"No model has coefficients in the data's units: {why}.",
            "Use one such as LinearRegression or LogisticRegression.",
            "--statistic coef",
        )
    if others:
        message = f"No coefficients are shown for {listing(others)}: {why}. --model picks models."
        warnings.append(Finding(Code.NO_COEFFICIENTS, message))
    logged = [quoted(n) for n in linear if apparent[n].model.candidates[0].target_transform]
    if logged:
        message = (
            f"The coefficients of {listing(logged)} are changes in the log of the target, "
            "not in its own units: 0.05 means about 5% more."
        )
        warnings.append(Finding(Code.LOG_COEFFICIENTS, message))
    return linear, warnings
