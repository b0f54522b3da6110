"""The section of --by: each subgroup's scores, and the gaps between them."""

import re
from collections.abc import Iterator

from resample_cli.output.blocks import Block, Cell, Column, Heading, Paragraph, Styled, TextTable
from resample_cli.output.plots import forests
from resample_cli.output.plots.pictures import Blocks
from resample_cli.output.sections.interval_tables import (
    interval_cells,
    interval_columns,
    missing_notes,
    side_by_side_table,
)
from resample_cli.output.view import View
from resample_cli.report import ModelResult, ReportData
from resample_cli.text.formatting import decimals_for
from resample_cli.text.phrases import listing

_OPERATING_POINT = re.compile(r"(recall|precision|lift)\(")


def subgroups(view: View) -> Blocks:
    report = view.report
    for name, model in report.models.items():
        if model.slices:
            model = _with_shown_metrics(model, view)
            yield Heading(f"Subgroups: {name}")
            if view.has_pictures:
                yield from forests.of_subgroups(view, name)
            else:
                yield from (_table(column, model, report) for column in model.gaps)
            yield from _notes(model, report)
            yield from _gaps(name, model, report)


def _with_shown_metrics(model: ModelResult, view: View) -> ModelResult:
    slices = {
        label: part.model_copy(
            update={"metrics": view.shown(part.metrics), "too_small": view.shown(part.too_small)}
        )
        for label, part in model.slices.items()
    }
    gaps = {column: view.shown(own) for column, own in model.gaps.items()}
    return model.model_copy(update={"slices": slices, "gaps": gaps})


def _table(column: str, model: ModelResult, report: ReportData) -> TextTable:
    """The name of bins or of a cross is long, so it stands once, above their values."""
    prefix = f"{column}="
    title = column if ":" in column or "+" in column else ""
    parts = {
        label.removeprefix(prefix) if title else label: part
        for label, part in model.slices.items()
        if label.startswith(prefix)
    }
    counts = {"rows": {label: part.rows for label, part in parts.items()}}
    if any(part.positives is not None for part in parts.values()):
        counts["positives"] = {label: part.positives or 0 for label, part in parts.items()}
    table = side_by_side_table(
        {label: part.metrics for label, part in parts.items()}, report, counts
    )
    return TextTable([Column(title), *table.columns[1:]], table.rows)


def _notes(model: ModelResult, report: ReportData) -> Iterator[Paragraph]:
    yield from missing_notes({label: part.metrics for label, part in model.slices.items()}, report)
    small = [
        label
        if len(part.too_small) == len(part.metrics)
        else f"{label} ({listing(map(report.label, part.too_small))})"
        for label, part in model.slices.items()
        if part.too_small
    ]
    metrics = next(iter(model.slices.values())).metrics
    if points := [name for name in metrics if _OPERATING_POINT.match(name)]:
        yield Paragraph(f"For {listing(points)}, each subgroup has its own threshold.", "muted")
    if small:
        yield Paragraph(f"Too small to judge, and left out of the gaps: {listing(small)}.", "muted")


def _gaps(name: str, model: ModelResult, report: ReportData) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    for column, gaps in model.gaps.items():
        rows.append([Styled(column, "strong"), "", "", "", ""])
        for metric, gap in gaps.items():
            shown = f"  {report.label(metric)}"
            cells = interval_cells(gap, decimals_for(gap))
            label = f"{shown} ({len(gap.too_small)} left out)" if gap.too_small else shown
            rows.append([label, *cells, gap.highest or "", gap.lowest or ""])
    if any(gap.estimate is not None for gaps in model.gaps.values() for gap in gaps.values()):
        yield Heading(f"Gaps between subgroups: {name}")
        ends = [Column("highest"), Column("lowest")]
        yield TextTable([Column(""), *interval_columns(report.level, "gap"), *ends], rows)
        yield Paragraph(
            "Chance alone makes a gap, and the interval allows for that. "
            "Where the interval starts at 0, the subgroups may be equal.",
            "muted",
        )
