"""The confusion matrices and, on a page, the plots of the predictions."""

from resample_cli.output.blocks import Cell, Column, Heading, Paragraph, TextTable
from resample_cli.output.plots import diagnostic_plots
from resample_cli.output.plots.pictures import Blocks, Heatmap, gallery
from resample_cli.output.view import View
from resample_cli.report import Confusion, ReportData
from resample_cli.text.formatting import format_numbers

# More classes or models than this would bury the rest of the report under confusion matrices.
MATRIX_CLASSES, MATRIX_MODELS = 25, 3
HEATMAP_CLASSES = 40


def confusions(view: View) -> Blocks:
    if view.has_curves:
        return
    shown = _shown(view.report)
    for name, confusion in list(shown.items())[:MATRIX_MODELS]:
        yield _heading(name, view.report)
        if view.has_pictures:
            yield from _heatmap(confusion)
            title = f"Each class against the rest: {name}"
            yield from gallery(title, diagnostic_plots.of_each_class(view, name))
        else:
            yield _table(confusion, len(confusion.labels) <= MATRIX_CLASSES)
    if len(shown) > MATRIX_MODELS and not view.has_pictures:
        yield Paragraph("The JSON result has every model's confusion matrix.", "muted")


def predictions(view: View) -> Blocks:
    data = view.report.data
    if data is None or view.has_curves or not view.has_pictures:
        return
    if data.positive is not None:
        title = f"Positive class: {data.positive}"
        yield from gallery(title, diagnostic_plots.of_positive_class(view))
    yield from gallery("Predicted against actual", diagnostic_plots.scatters(view))


def _shown(report: ReportData) -> dict[str, Confusion]:
    found = {name: model.confusion for name, model in report.models.items() if model.confusion}
    if report.verdict is not None and report.plan is not None and not report.plan.is_external:
        return {name: c for name, c in found.items() if name == report.verdict.choice}
    # A model that always says one class needs no matrix beside those that do not.
    varied = {n: c for n, c in found.items() if sum(map(any, zip(*c.counts, strict=True))) > 1}
    return varied or found


def _heading(name: str, report: ReportData) -> Heading:
    splits = report.plan.splits if report.plan else 1
    summed = f", summed over {splits:,} splits" if splits > 1 else ""
    weighted = "; the shares are weighted" if report.data and report.data.weight else ""
    return Heading(f"Confusion matrix: {name}{summed}{weighted}")


def _table(confusion: Confusion, with_cells: bool) -> TextTable:
    rows: list[list[Cell]] = []
    for label, counts, shares in zip(
        confusion.labels, confusion.counts, confusion.shares, strict=True
    ):
        cells = [
            f"{count:,} {share or 0:4.0%}" for count, share in zip(counts, shares, strict=True)
        ]
        own = confusion.per_class[label]
        rates = format_numbers((own.precision, own.recall, own.f1), 2)
        rows.append([label, *(cells if with_cells else [f"{own.rows:,}"]), *rates])
    titles = [f"→ {label}" for label in confusion.labels] if with_cells else ["rows"]
    return TextTable([Column("truth"), *Column.numbers(*titles, "precision", "recall", "f1")], rows)


def _heatmap(confusion: Confusion) -> Blocks:
    table = _table(confusion, with_cells=False)
    if len(confusion.labels) <= HEATMAP_CLASSES:
        yield (heatmap := Heatmap(confusion.labels, confusion.counts, confusion.shares))
        if heatmap.is_numbered:
            rows = [[str(number), *row] for number, row in enumerate(table.rows, 1)]
            table = TextTable([*Column.numbers(""), *table.columns], rows)
    yield table
