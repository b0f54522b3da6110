"""The section of a learning curve."""

from resample_cli.output.blocks import Cell, Column, Heading, Styled, TextTable
from resample_cli.output.plots import resampling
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
from resample_cli.output.view import View
from resample_cli.report import ModelResult


def curves(view: View) -> Blocks:
    found = {name: model for name, model in view.report.models.items() if model.curve}
    for name, model in found.items():
        title = f"Scores by training rows: {name}"
        if view.has_pictures:
            yield from gallery(title, resampling.of_curve(view, name, model))
        else:
            yield Heading(title)
        yield _table(model, view)
    if found:
        yield from methods_note(view, list(view.fitted.values()))


def _table(model: ModelResult, view: View) -> TextTable:
    report = view.report
    columns = [
        Column("rows"),
        *interval_columns(report.level, "held out"),
        *interval_columns(report.level, "train"),
        BAR,
    ]
    rows: list[list[Cell]] = []
    for metric in view.metrics:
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
