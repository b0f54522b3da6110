"""A bootstrapped statistic's values: on all rows, in each draw, and in the jackknife."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from resample_cli.engine.gather import ModelRun
from resample_cli.errors import InputError
from resample_cli.features.bootstrap.statistics import StatisticValues
from resample_cli.records import ColumnStatistic, Finding, Ints, Progress, Split
from resample_cli.report import Code
from resample_cli.splits.bootstrap import Bootstrap
from resample_cli.text.phrases import listing, quoted


@dataclass(frozen=True)
class Drawn:
    """The values of some statistics. `left_out` is None unless the intervals are BCa."""

    full: StatisticValues
    drawn: Sequence[StatisticValues]
    left_out: Sequence[StatisticValues] | None


def draw_columns(
    statistics: Sequence[ColumnStatistic],
    full: StatisticValues,
    scheme: Bootstrap,
    jackknife: Sequence[Split],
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
    return Drawn(full, [on(rows) for rows in scheme.rows()], left_out or None)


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
