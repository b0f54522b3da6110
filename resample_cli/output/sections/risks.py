"""The sections of `bootstrap`: the estimates of risk, and the statistics."""

from collections.abc import Iterator

from resample_cli.output.blocks import Block, Cell, Column, Heading, Paragraph, TextTable
from resample_cli.output.plots import resampling
from resample_cli.output.plots.pictures import Blocks, gallery
from resample_cli.output.sections.interval_tables import (
    METHOD_WORDS,
    WIDENED,
    interval_cells,
    interval_columns,
)
from resample_cli.output.view import View
from resample_cli.text.formatting import decimals_for, decimals_of, format_number, format_numbers


def bootstrap_risks(view: View) -> Iterator[Block]:
    report = view.report
    is_corrected = report.plan is not None and report.plan.estimate == "optimism"
    titles = ["apparent", "out of bag", *(["corrected"] if is_corrected else [".632", ".632+"])]
    rows: list[list[Cell]] = []
    for model, risks in report.bootstrap.items():
        for metric, risk in risks.items():
            decimals = max(
                decimals_for(report.models[model].metrics[metric]), decimals_of(risk.oob)
            )
            adjusted = [risk.optimism_corrected] if is_corrected else [risk.b632, risk.b632_plus]
            values = [risk.apparent, risk.oob, *adjusted]
            rows.append([model, report.label(metric), *format_numbers(values, decimals)])
    if rows:
        yield Heading("Estimates of risk")
        yield TextTable([Column("model"), Column("metric"), *Column.numbers(*titles)], rows)


def statistics(view: View) -> Iterator[Block]:
    report = view.report
    rows: list[list[Cell]] = []
    for name, found in report.statistics.items():
        decimals = decimals_for(found)
        spread = [
            format_number(found.se, max(decimals, decimals_of(found.se) - 1)),
            format_number(found.bias, decimals),
        ]
        rows.append([name, *interval_cells(found, decimals), *spread])
    if rows:
        if view.is_verbose:
            yield Heading("Statistics")
        columns = [*interval_columns(report.level), *Column.numbers("se", "bias")]
        yield TextTable([Column("statistic"), *columns], rows)
        if view.is_verbose:
            method = next(iter(report.statistics.values())).method
            is_widened = any(len(one.limits_set_by) > 1 for one in report.statistics.values())
            yield Paragraph(f"Intervals: {METHOD_WORDS[method]}{WIDENED * is_widened}.", "muted")
        if any(".coef[" in name and "=" in name for name in report.statistics):
            text = "Every category has a coefficient: read them as differences from one another."
            yield Paragraph(text, "muted")


def distributions(view: View) -> Blocks:
    if view.has_pictures:
        yield from gallery("Bootstrap distributions", resampling.distributions(view))
