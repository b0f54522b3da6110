"""The sections of `history`: each score over time, and what the runs say together."""

from collections.abc import Iterator, Sequence

from resample_cli.output.blocks import Block, Cell, Column, Heading, Paragraph, Styled, TextTable
from resample_cli.output.plots.pictures import Blocks, Gallery, Key, Layer, Plot, Scale
from resample_cli.output.sections import gates
from resample_cli.output.sections.interval_tables import (
    BAR,
    axis_for,
    bar,
    interval_cells,
    shared_decimals,
)
from resample_cli.output.view import View
from resample_cli.report import Interval, PastRun, Trend
from resample_cli.text.formatting import decimals_of, format_number
from resample_cli.text.phrases import counted

# Without --verbose, a table has only so many of the latest runs.
LATEST = 20
_MARKS = {
    "rows": "data changed: rows",
    "positive": "other positive class",
    "weights": "other weights",
    "columns": "other columns used",
}

# Each run that has a score, with its place among all.
Scored = Sequence[tuple[int, PastRun, Interval]]


def _scored(runs: Sequence[PastRun], trend: Trend) -> Scored:
    """A run in which the model failed is kept, without figures."""
    nothing = Interval(estimate=None, low=None, high=None, method="undefined")
    return [
        (place, run, run.models[trend.model].metrics.get(trend.metric, nothing))
        for place, run in enumerate(runs, 1)
        if trend.model in run.models
    ]


def scores_over_time(view: View) -> Blocks:
    for trend in view.report.trends:
        scored = _scored(view.report.history, trend)
        yield Heading(f"{trend.model}: {view.direction(trend.metric)}")
        if view.has_pictures:
            yield Gallery([_plot(view, trend, scored)])
        shown = scored if view.is_verbose and not view.has_pictures else scored[-LATEST:]
        yield _table(view.report.history, shown)
        if len(shown) < len(scored):
            yield Paragraph(f"These are the latest {LATEST} of {len(scored):,} runs.", "muted")


def _table(runs: Sequence[PastRun], scored: Scored) -> TextTable:
    scores = [score for _, _, score in scored]
    axis, decimals = axis_for(scores), shared_decimals(scores)
    rows: list[list[Cell]] = []
    before = scored[0][0]
    for place, run, score in scored:
        changes = {one.data_changed for one in runs[before:place]}
        for mark in [text for change, text in _MARKS.items() if change in changes][:1]:
            rows.append([Styled(mark, "unsure"), "", "", "", "", ""])
        rows.append(
            [
                run.started[:16].replace("T", " ") if run.started else run.file,
                (run.commit or "")[:7] + "+" * bool(run.dirty),
                gates.styled(run.outcome) if run.outcome else "",
                *interval_cells(score, decimals),
                bar(score, axis),
            ]
        )
        before = place
    figures = [*Column.numbers("estimate", "interval"), BAR]
    return TextTable([Column("started (UTC)"), Column("commit"), Column("outcome"), *figures], rows)


def _plot(view: View, trend: Trend, scored: Scored) -> Plot:
    known = [(x, run, one.estimate) for x, run, one in scored if one.estimate is not None]
    reach = [(x, s.low, s.high) for x, _, s in scored if s.low is not None and s.high is not None]
    unmet = [(x, estimate) for x, run, estimate in known if run.exit_code != 0]
    changes = [
        x - 0.5 for x, run in enumerate(view.report.history, 1) if run.data_changed == "rows"
    ]
    layers = [
        Layer("whisker", 0, *zip(*reach, strict=True)),
        Layer("dot", 0, [x for x, _, _ in known], [estimate for _, _, estimate in known]),
        Layer("ring", "limit", *zip(*unmet, strict=True)),
        Layer("upright", "grey", changes),
    ]
    legend = [Key("estimate and interval", 0, "dot")]
    legend += [Key("did not pass", "limit", "ring")] * bool(unmet)
    legend += [Key("other rows from here", "grey", "dashed")] * bool(changes)
    return Plot(
        "", Scale("run", is_whole=True), Scale(view.direction(trend.metric)), layers, legend
    )


def summary(view: View) -> Iterator[Block]:
    runs = view.report.history
    if not runs:
        return
    for place, trend in enumerate(one for one in view.report.trends if one.runs > 1):
        change = format_number(trend.change, decimals_of(abs(trend.change)), signed=True)
        text = f"The {trend.metric} of {trend.model} changed by {change} over the latest "
        text += f"{trend.runs:,} runs on the same rows"
        if trend.metric not in view.report.ideal:
            text += f": {trend.worse:,} did worse than the run before, and {trend.better:,} better"
        yield Paragraph(f"{text}.", "strong", is_attached=place > 0)
    unmet = sum(run.exit_code != 0 for run in runs)
    sentences = [
        f"Of {counted(len(runs), 'run')}, {unmet:,} did not pass.",
        f"The latest test rows were used in {counted(runs[-1].row_uses, 'run')}.",
    ]
    if runs[-1].row_uses > 1:
        sentences.append("Each choice that is made on them makes their scores a little too good.")
    if changes := sum(run.data_changed == "rows" for run in runs):
        times = counted(changes, "time")
        sentences.append(f"The rows changed {times}, and scores on other rows are not comparable.")
    if undated := sum(run.started is None for run in runs):
        sentences.append(f"{counted(undated, 'result')} without a time came first, as given.")
    yield Paragraph(" ".join(sentences))
