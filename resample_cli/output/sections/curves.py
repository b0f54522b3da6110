"""The section of a learning curve."""

from collections.abc import Iterator

from resample_cli.output.blocks import Block, Cell, Column, Heading, Styled, TextTable
from resample_cli.output.plots import resampling
from resample_cli.output.plots.page import Page
from resample_cli.output.plots.pictures import Blocks, gallery
from resample_cli.output.sections.interval_tables import (
    BAR,
    axis_for,
    bar,
    interval_cells,
    interval_columns,
    methods_note,
    shared_decimals,
)
from resample_cli.report import ModelResult, ReportData


def curves(report: ReportData) -> Iterator[Block]:
    found = {name: model for name, model in report.models.items() if model.curve}
    for name, model in found.items():
        yield Heading(f"Scores by training rows: {name}")
        yield curve_table(model, report)
    if found:
        yield methods_note(report, [model.metrics for model in found.values()])


def curve_table(model: ModelResult, report: ReportData) -> TextTable:
    columns = [
        Column("rows"),
        *interval_columns(report.level, "held out"),
        *interval_columns(report.level, "train"),
        BAR,
    ]
    rows: list[list[Cell]] = []
    for metric in model.metrics:
        held_out = [point.metrics[metric] for point in model.curve]
        axis, decimals = axis_for(held_out), shared_decimals(held_out)
        rows.append([Styled(report.label(metric), "strong"), "", "", "", "", axis or ""])
        for point, score in zip(model.curve, held_out, strict=True):
            cells = [
                *interval_cells(score, decimals),
                *interval_cells(point.train[metric], decimals),
            ]
            rows.append([f"  {point.rows:,}", *cells, bar(score, axis)])
    return TextTable(columns, rows)


def curves_on_page(page: Page) -> Blocks:
    for name, model in page.report.models.items():
        if model.curve:
            plots = resampling.of_curve(page, name, model)
            yield from gallery(f"Scores by training rows: {name}", plots)
            yield curve_table(model, page.report)
    if has_curves(page.report):
        yield methods_note(page.report, list(page.fitted.values()))


def has_curves(report: ReportData) -> bool:
    """Whether the report is of learning curves, which stand in for the usual scores."""
    return any(model.curve for model in report.models.values())
