"""Tables of estimates with their intervals and bars."""

import math
from collections.abc import Iterator, Mapping, Sequence

from resample_cli.inference.methods import INTERVALS
from resample_cli.inference.variance import ORIGINS
from resample_cli.output.blocks import BOUND, Axis, Bar, Cell, Column, Paragraph, Styled, TextTable
from resample_cli.output.view import View
from resample_cli.records import Term
from resample_cli.report import Interval, PlanSummary, ReportData, Score
from resample_cli.text.formatting import decimals_for, decimals_of, format_number, percent, span
from resample_cli.text.phrases import listing


def interval_columns(level: float, first: str = "estimate") -> list[Column]:
    return Column.numbers(first, f"{percent(level)} interval")


BAR = Column("", drawn=True)
METHOD_WORDS = ORIGINS | {name: method.words for name, method in INTERVALS.items()}
WIDENED = ", widened to the limits of a formula"
_SIZE_WORDS = {
    "size+wilson": "Wilson (effective sample size)",
    "size+log": "the least variance that this many rows allow, on the log scale",
}
_SCALE_WORDS = {"wilson": " with Wilson limits", "log": " on the log scale"}


def shared_decimals(intervals: Sequence[Interval]) -> int:
    """One precision for rows that are read against one another: that of the typical row."""
    known = [i for i in intervals if i.low is not None and i.high is not None and i.high > i.low]
    decimals = sorted(decimals_for(interval) for interval in known or intervals)
    return decimals[len(decimals) // 2]


def axis_for(intervals: Sequence[Interval], also: Sequence[float] = ()) -> Axis | None:
    """A range with round ends that holds every interval, and `also` some other values."""
    ends = [end for i in intervals for end in (i.low, i.estimate, i.high) if end is not None]
    ends += also
    if not ends or max(ends) - min(ends) <= 1e-12 * max(map(abs, ends)):
        return None
    decimals = -math.floor(math.log10((max(ends) - min(ends)) / 2))
    step = 10.0**-decimals
    low, high = (
        math.floor(min(ends) / step + 1e-9) * step,
        math.ceil(max(ends) / step - 1e-9) * step,
    )
    return Axis(
        low,
        high,
        (format_number(low, decimals if low else 0), format_number(high, decimals if high else 0)),
    )


def bar(
    interval: Interval, axis: Axis | None, labelled: bool = False, bounds: Sequence[float] = ()
) -> Cell:
    if axis is None or interval.estimate is None or interval.low is None or interval.high is None:
        return ""
    return Bar(interval.low, interval.estimate, interval.high, axis, labelled, bounds)


def interval_cells(interval: Interval, decimals: int, signed: bool = False) -> list[Cell]:
    return [format_number(interval.estimate, decimals, signed), span(interval, decimals, signed)]


def around_zero_table(
    intervals: Mapping[str, Interval], title: str, quantity: str, level: float, signed: bool = False
) -> TextTable:
    """A row per interval, on one scale that includes 0."""
    found = list(intervals.values())
    axis, decimals = axis_for(found, also=[0.0]), shared_decimals(found)
    rows = [
        [name, *interval_cells(one, decimals, signed), bar(one, axis, labelled=True)]
        for name, one in intervals.items()
    ]
    return TextTable([Column(title), *interval_columns(level, quantity), BAR], rows)


def _train_cell(score: Score, decimals: int) -> str:
    return format_number(score.train, max(decimals, min(decimals_of(score.train), 0)))


def _is_share(score: Score) -> bool:
    return "wilson" in score.method or score.method in ("clopper-pearson", "delong")


def one_model_table(scores: Mapping[str, Score], view: View, model: str) -> TextTable:
    """A row per metric. Shares are drawn on one scale, and anything else on its own, from zero.

    Each scale reaches the bounds of the rules.
    """
    report = view.report
    with_train = any(score.train is not None for score in scores.values())
    bounds = {name: view.limits(Term(name, model)) for name in scores}
    shares = [name for name, score in scores.items() if _is_share(score)]
    shared = axis_for([scores[name] for name in shares], [b for n in shares for b in bounds[n]])
    rows: list[list[Cell]] = []
    for name, score in scores.items():
        decimals = decimals_for(score)
        axis = shared if _is_share(score) else axis_for([score], [0.0, *bounds[name]])
        train = [_train_cell(score, decimals)] if with_train else []
        drawn = bar(score, axis, labelled=True, bounds=bounds[name])
        cells = [*interval_cells(score, decimals), *train, drawn]
        rows.append([report.label(name), *cells])
    train_column = Column.numbers("train") if with_train else []
    marked = [bound for own in bounds.values() for bound in own]
    key = f"{marked[0]:g}" if len(marked) == 1 else "bound"
    plot = Column(f"plot ({BOUND} = {key})", drawn=True) if marked else BAR
    return TextTable([Column("metric"), *interval_columns(report.level), *train_column, plot], rows)


def side_by_side_table(
    entries: Mapping[str, Mapping[str, Score]],
    report: ReportData,
    counts: Mapping[str, Mapping[str, int]] | None = None,
) -> TextTable:
    """Under each metric, a row per model or subgroup, on one scale.

    `counts` has further columns by their titles, such as each subgroup's rows.
    """
    counts = counts or {}
    every = [score for scores in entries.values() for score in scores.values()]
    with_train = any(score.train is not None for score in every)
    size_columns = Column.numbers(*counts)
    train_column = Column.numbers("train") if with_train else []
    columns = [Column(""), *size_columns, *interval_columns(report.level), *train_column, BAR]
    rows: list[list[Cell]] = []
    for metric in next(iter(entries.values())):
        scores = {name: found[metric] for name, found in entries.items()}
        axis, decimals = axis_for(list(scores.values())), shared_decimals(list(scores.values()))
        rows.append(
            [Styled(report.label(metric), "strong"), *[""] * (len(columns) - 2), axis or ""]
        )
        for name, score in scores.items():
            own = max(decimals, min(decimals_for(score), decimals_of(score.estimate)))
            size = [f"{column[name]:,}" for column in counts.values()]
            train = [_train_cell(score, own)] if with_train else []
            rows.append([f"  {name}", *size, *interval_cells(score, own), *train, bar(score, axis)])
    return TextTable(columns, rows)


def methods_phrase(models: Sequence[Mapping[str, Interval]], report: ReportData) -> str:
    """The method of each interval, with the metrics that it was used for if there are several."""
    users: dict[str, dict[str, None]] = {}
    for metrics in models:
        for name, score in metrics.items():
            source, _, scale = score.method.partition("+")
            words = METHOD_WORDS.get(source, source) + _SCALE_WORDS.get(scale, "")
            words = _SIZE_WORDS.get(score.method, words)
            if score.estimate is not None:
                users.setdefault(words, {})[report.label(name)] = None
    parts = [
        words if len(users) == 1 else f"{words} for {listing(names)}"
        for words, names in users.items()
    ]
    named = [name for names in users.values() for name in names]
    if len(set(named)) < len(named):
        parts[-1] += " (where a metric has two, each score got the wider)"
    return "; ".join(parts)


def methods_note(view: View, models: list[Mapping[str, Score]]) -> Iterator[Paragraph]:
    """Say what the user's own metrics were given and, if asked, how the intervals were made."""
    report = view.report
    for name, given in report.own_metrics.items():
        yield Paragraph(f"{name} is given the predicted {given}.", "muted")
    if not view.is_verbose:
        return
    text = f"Intervals: {methods_phrase(models, report) or 'none'}."
    is_corrected = any("nadeau-bengio+" in s.method for metrics in models for s in metrics.values())
    if is_corrected and report.plan is not None and report.plan.credited_splits is not None:
        text += f" The corrected t {credited_phrase(report.plan)}."
    pooled = dict.fromkeys(n for metrics in models for n, score in metrics.items() if score.pooled)
    if pooled:
        text += f" Pooled over the folds, not averaged: {listing(map(report.label, pooled))}."
    yield Paragraph(text, "muted")


def credited_phrase(plan: PlanSummary) -> str:
    return f"counts {plan.credited_splits:,} of the {plan.splits:,} splits"


def missing_notes(
    entries: Mapping[str, Mapping[str, Score]], report: ReportData
) -> Iterator[Paragraph]:
    """Give the reason for each n/a among the scores of some models or subgroups."""
    owners: dict[str, dict[str, dict[str, None]]] = {}
    for owner, scores in entries.items():
        for metric, score in scores.items():
            if score.note is not None:
                owners.setdefault(score.note, {}).setdefault(owner, {})[metric] = None
    for note, missing in owners.items():
        metrics = dict.fromkeys(report.label(metric) for own in missing.values() for metric in own)
        yield Paragraph(f"n/a for the {listing(metrics)} of {listing(missing)}: {note}.", "muted")
