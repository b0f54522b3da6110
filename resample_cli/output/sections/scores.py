"""The models' scores, or their learning curves instead, and the final test."""

from collections.abc import Iterator, Mapping

from resample_cli.output.blocks import Block, Cell, Column, Heading, Paragraph, Styled, TextTable
from resample_cli.output.plots import forests, resampling
from resample_cli.output.plots.pictures import Blocks, gallery
from resample_cli.output.sections.interval_tables import (
    BAR,
    axis_for,
    bar,
    interval_cells,
    interval_columns,
    methods_note,
    missing_notes,
    one_model_table,
    shared_decimals,
    side_by_side_table,
)
from resample_cli.output.view import View
from resample_cli.report import ModelResult, ReportData, Score
from resample_cli.text.formatting import decimals_for, describe_params, format_numbers, percent
from resample_cli.text.phrases import counted, listing


def scores(view: View) -> Blocks:
    report, fitted = view.report, view.fitted
    if not fitted or view.has_curves:
        return
    if view.is_verbose:
        yield _heading(report, list(fitted))
    if view.has_pictures:
        yield Paragraph(f"Each estimate with its {percent(report.level)} interval.", "muted")
        yield from forests.of_scores(view, fitted, ruled=True)
    elif len(fitted) == 1:
        ((model, own),) = fitted.items()
        yield one_model_table(own, view, model)
    else:
        yield side_by_side_table(fitted, report)
    yield from methods_note(view, list(fitted.values()))
    if report.ideal and not view.has_pictures:
        ideals = (f"{name} is best at {value:g}" for name, value in report.ideal.items())
        yield Paragraph(f"{listing(ideals)}.", "muted")
    yield from missing_notes(fitted, report)
    if view.is_verbose:
        yield from _split_spread(report, fitted)


def _heading(report: ReportData, models: list[str]) -> Heading:
    assert report.plan is not None
    title = "Scores" if report.plan.is_external else "Scores on held-out rows"
    if report.plan.estimate is not None:
        name = report.plan.estimate.replace("optimism", "optimism-corrected")
        title = f"Scores by the {name} estimate"
    return Heading(title if len(models) > 1 else f"{title}: {models[0]}")


def _split_spread(report: ReportData, fitted: Mapping[str, Mapping[str, Score]]) -> Iterator[Block]:
    if report.plan is None or not report.plan.scheme.startswith("repeated-"):
        return
    rows: list[list[Cell]] = []
    for model, metrics in fitted.items():
        for name, score in metrics.items():
            values = [value for value in score.scores if value is not None]
            figures = [min(values, default=None), max(values, default=None), score.sd]
            rows.append([model, report.label(name), *format_numbers(figures, decimals_for(score))])
    yield Heading("How much the split matters")
    numbers = Column.numbers("lowest", "highest", "sd")
    yield TextTable([Column("model"), Column("metric"), *numbers], rows)


def curves(view: View) -> Blocks:
    found = {name: model for name, model in view.report.models.items() if model.curve}
    for name, model in found.items():
        title = f"Scores by training rows: {name}"
        if view.has_pictures:
            yield from gallery(title, resampling.of_curve(view, name, model))
        else:
            yield Heading(title)
        yield _curve_table(model, view)
    if found:
        yield from methods_note(view, list(view.fitted.values()))


def _curve_table(model: ModelResult, view: View) -> TextTable:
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
            cells = interval_cells(score, decimals) + interval_cells(point.train[metric], decimals)
            rows.append([f"  {point.rows:,}", *cells, bar(score, axis)])
    return TextTable(columns, rows)


def final_test(view: View) -> Blocks:
    report, final = view.report, view.report.final_test
    if final is None:
        return
    setting = f" ({describe_params(final.selected)})" if final.selected else ""
    yield Heading(f"Final test: {final.model}{setting}, on {counted(final.rows, 'row')} set aside")
    own = view.shown(final.metrics)
    if view.has_pictures:
        yield from forests.of_scores(view, {final.model: own}, ruled=False)
    else:
        yield one_model_table(own, view, final.model)
    yield from methods_note(view, [own])
    yield from missing_notes({final.model: own}, report)
