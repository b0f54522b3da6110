"""The scores split by split."""

from collections.abc import Iterator, Mapping

from resample_cli.output.blocks import Block, Column, Heading, Paragraph, TextTable
from resample_cli.output.orientation import as_ruled
from resample_cli.output.plots import forests, resampling
from resample_cli.output.plots.pictures import Blocks, Gallery
from resample_cli.output.sections.interval_tables import shared_decimals
from resample_cli.output.view import View
from resample_cli.text.formatting import format_numbers

NAMED_SPLITS = 50


def tables(view: View) -> Iterator[Block]:
    if not view.per_split:
        return
    report, fitted = view.report, view.fitted
    series: dict[str, tuple[list[float | None], int]] = {}
    for metric in view.metrics:
        decimals = shared_decimals([metrics[metric] for metrics in fitted.values()]) + 1
        for model, metrics in fitted.items():
            series[report.label(metric) if len(fitted) == 1 else model] = (
                metrics[metric].scores,
                decimals,
            )
        for pair in as_ruled(report):
            if pair.metric == metric:
                both = zip(
                    fitted[pair.a][metric].scores, fitted[pair.b][metric].scores, strict=True
                )
                gaps = [None if a is None or b is None else a - b for a, b in both]
                series[f"{pair.a} − {pair.b}"] = (gaps, decimals)
        if len(fitted) > 1:
            yield from _by_split(f"Split by split: {report.label(metric)}", series)
            series = {}
    if series:
        yield from _by_split("Split by split", series)


def _by_split(title: str, series: Mapping[str, tuple[list[float | None], int]]) -> Iterator[Block]:
    columns = [format_numbers(values, decimals) for values, decimals in series.values()]
    rows = [[str(number), *cells] for number, cells in enumerate(zip(*columns, strict=True))]
    yield Heading(title)
    yield TextTable(Column.numbers("split", *series), rows)


def pictures(view: View) -> Blocks:
    # The bootstrap has its distributions instead, and a curve its sizes.
    if view.report.bootstrap or view.has_curves or not view.has_pictures:
        return
    column, names = view.appendix.split_names or ("", ())
    if len(view.fitted) == 1 and 1 < len(names) <= NAMED_SPLITS:
        yield Heading(f"Each {column} by itself")
        yield from forests.of_named_splits(view, names)
    elif plots := list(resampling.by_split(view)):
        yield Heading("Split by split")
        yield Paragraph(resampling.split_note(view), "muted")
        yield Gallery(plots)
