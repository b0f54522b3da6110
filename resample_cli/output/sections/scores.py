"""The models' scores, and the final test."""

from collections.abc import Iterator, Mapping

from resample_cli.output.blocks import Block, Cell, Column, Heading, Paragraph, TextTable
from resample_cli.output.plots import forests
from resample_cli.output.plots.page import Page
from resample_cli.output.plots.pictures import Blocks
from resample_cli.output.sections.curves import has_curves
from resample_cli.output.sections.interval_tables import (
    methods_note,
    missing_notes,
    one_model_table,
    side_by_side_table,
)
from resample_cli.report import FinalTest, ReportData, Score
from resample_cli.text.formatting import decimals_for, describe_params, format_number, percent
from resample_cli.text.phrases import counted, listing


def scores_by_model(report: ReportData) -> dict[str, Mapping[str, Score]]:
    return {name: model.metrics for name, model in report.models.items() if model.metrics}


def scores(report: ReportData) -> Iterator[Block]:
    fitted = scores_by_model(report)
    if not fitted or has_curves(report):
        return
    yield scores_heading(report)
    if len(fitted) == 1:
        yield one_model_table(next(iter(fitted.values())), report)
    else:
        yield side_by_side_table(fitted, report)
    yield methods_note(report, list(fitted.values()))
    if report.ideal:
        ideals = (f"{name} is best at {value:g}" for name, value in report.ideal.items())
        yield Paragraph(f"{listing(ideals)}.", "muted")
    yield from missing_notes(fitted, report)
    yield from split_spread(report)


def scores_heading(report: ReportData) -> Heading:
    assert report.plan is not None
    title = "Scores" if report.plan.is_external else "Scores on held-out rows"
    if report.plan.estimate is not None:
        name = report.plan.estimate.replace("optimism", "optimism-corrected")
        title = f"Scores by the {name} estimate"
    first, *others = scores_by_model(report)
    return Heading(title if others else f"{title}: {first}")


def split_spread(report: ReportData) -> Iterator[Block]:
    if report.plan is None or not report.plan.scheme.startswith("repeated-"):
        return
    fitted = scores_by_model(report)
    rows: list[list[Cell]] = []
    for model, metrics in fitted.items():
        for name, score in metrics.items():
            values = [value for value in score.scores if value is not None]
            figures = [min(values, default=None), max(values, default=None), score.sd]
            rows.append(
                [
                    model,
                    report.label(name),
                    *(format_number(value, decimals_for(score)) for value in figures),
                ]
            )
    yield Heading("How much the split matters")
    numbers = [Column(title, True) for title in ("lowest", "highest", "sd")]
    yield TextTable([Column("model"), Column("metric"), *numbers], rows)


def final_test(report: ReportData) -> Iterator[Block]:
    final = report.final_test
    if final is not None:
        yield final_test_heading(final)
        yield one_model_table(final.metrics, report)
        yield methods_note(report, [final.metrics])
        yield from missing_notes({final.model: final.metrics}, report)


def final_test_heading(final: FinalTest) -> Heading:
    setting = f" ({describe_params(final.selected)})" if final.selected else ""
    return Heading(f"Final test: {final.model}{setting}, on {counted(final.rows, 'row')} set aside")


def scores_on_page(page: Page) -> Blocks:
    if page.fitted and not has_curves(page.report):
        yield scores_heading(page.report)
        yield Paragraph(f"Each estimate with its {percent(page.report.level)} interval.", "muted")
        yield from forests.of_scores(page, page.fitted, ruled=True)
        yield methods_note(page.report, list(page.fitted.values()))
        yield from missing_notes(page.fitted, page.report)
        yield from split_spread(page.report)


def final_test_on_page(page: Page) -> Blocks:
    final = page.report.final_test
    if final is not None:
        yield final_test_heading(final)
        yield from forests.of_scores(page, {final.model: final.metrics}, ruled=False)
        yield methods_note(page.report, [final.metrics])
        yield from missing_notes({final.model: final.metrics}, page.report)
