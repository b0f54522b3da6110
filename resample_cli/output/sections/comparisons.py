"""The sections of a comparison: the tests, and the verdict."""

from collections.abc import Iterator

from resample_cli.inference.methods import TESTS
from resample_cli.options.values import ADJUSTED_T
from resample_cli.output.blocks import Block, Cell, Column, Facts, Heading, Paragraph, TextTable
from resample_cli.output.orientation import as_ruled
from resample_cli.output.plots import forests
from resample_cli.output.plots.pictures import Blocks
from resample_cli.output.sections.interval_tables import (
    around_zero_table,
    credited_phrase,
    interval_cells,
    interval_columns,
)
from resample_cli.output.view import View
from resample_cli.report import Comparison, ReportData, Verdict
from resample_cli.text.formatting import (
    decimals_for,
    decimals_of,
    format_number,
    format_p,
    p_phrase,
)
from resample_cli.text.phrases import counted, listing

_OMNIBUS_NAMES = {
    "cochran-q": "Cochran's Q",
    "tukey-range": "Tukey's range",
    "friedman": "Friedman",
}
_ITEM_NOUNS = {"item": ("item", ""), "query": ("query", "queries"), "series": ("series", "series")}
CORRECTION_NAMES = {"holm": "Holm", "bonferroni": "Bonferroni", "bh": "Benjamini–Hochberg"}


def pairs(view: View) -> Blocks:
    report = view.report
    if not report.comparisons or report.verdict is None:
        return
    if view.is_verbose:
        yield from _tests_used(report, report.verdict)
    yield forests.of_differences(view) if view.has_pictures else _table(view)
    if meaning := TESTS[report.comparisons[0].test].p_is_for:
        yield Paragraph(f"p is for {meaning}.", "muted")
    yield from _notes(view, report.verdict.margin)
    if view.is_verbose:
        yield from _mcnemar_tables(report)


def _table(view: View) -> TextTable:
    report, ruled = view.report, as_ruled(view.report)
    figures: dict[str, list[str]] = {}
    if view.is_verbose or len(ruled) == 1:
        figures["p"] = [format_p(pair.p) for pair in ruled]
    if view.is_verbose or len(ruled) > 1:
        is_adjusted = view.is_verbose or (report.verdict and report.verdict.correction != "none")
        figures["adj. p" if is_adjusted else "p"] = [format_p(pair.p_adjusted) for pair in ruled]
    # One test set has no splits to win.
    if view.is_verbose and report.plan is not None and report.plan.splits > 1:
        figures["wins"] = [f"{pair.wins.a}:{pair.wins.b}" for pair in ruled]
    columns = [
        Column("a − b" if view.is_verbose else report.label(ruled[0].metric)),
        *interval_columns(report.level, "difference"),
        *Column.numbers(*figures),
    ]
    rows = [
        [
            f"{pair.a} − {pair.b}",
            *interval_cells(pair.difference, decimals_for(pair.difference), signed=True),
            *own,
        ]
        for pair, *own in zip(ruled, *figures.values(), strict=True)
    ]
    return TextTable(columns, rows)


def within_subgroups(view: View) -> Iterator[Block]:
    report = view.report
    for pair in as_ruled(report):
        if pair.slices:
            title = f"{report.label(pair.metric)}, {pair.a} − {pair.b}"
            yield around_zero_table(pair.slices, title, "difference", report.level, signed=True)


def _statistic_phrase(pair: Comparison) -> str:
    """What the test's statistic is, by its own name."""
    symbol = TESTS[pair.test].symbol
    if symbol is None and pair.table is not None:
        rows = counted(pair.table[0][1] + pair.table[1][0], "row")
        return f"on the {rows} that only one model gets right"
    return f"{symbol} = {format_number(pair.statistic, 2)}"


def _tests_used(report: ReportData, verdict: Verdict) -> Iterator[Block]:
    first = as_ruled(report)[0]
    yield Heading(f"Differences in {report.label(first.metric)}")
    test = first.test
    if len(report.comparisons) > 1:
        correction = CORRECTION_NAMES.get(verdict.correction)
        test += f"; p adjusted by {correction}, intervals not" if correction else "; p not adjusted"
    elif first.statistic is not None:
        test += f", {_statistic_phrase(first)}"
    if first.test == ADJUSTED_T and report.plan is not None and report.plan.credited_splits:
        test += f"; it {credited_phrase(report.plan)}"
    facts = [("Test", test)]
    if floored := [f"{pair.a} − {pair.b}" for pair in as_ruled(report) if pair.floored]:
        which = "" if len(floored) == len(report.comparisons) else f" for {listing(floored)}"
        facts.append(("Variance", f"from the rows as well as the splits{which}"))
    if report.omnibus is not None:
        omnibus = report.omnibus
        statistic = format_number(omnibus.statistic, 2)
        text = f"{_OMNIBUS_NAMES[omnibus.test]} {statistic}, {p_phrase(omnibus.p)}"
        facts.insert(0, ("Omnibus", text))
    yield Facts(facts)


def _notes(view: View, margin: float | None) -> Iterator[Block]:
    ruled = as_ruled(view.report)
    notes = [(f"{pair.a} − {pair.b}", _note(pair, margin)) for pair in ruled]
    notes = [(names, text) for names, text in notes if text]
    if len(ruled) == 1 and notes:
        yield Paragraph(
            f"{notes[0][1]}." if ruled[0].note is None else f"Note: {notes[0][1]}.", "muted"
        )
    elif notes:
        yield Facts(notes)


def _mcnemar_tables(report: ReportData) -> Iterator[Block]:
    for pair in as_ruled(report):
        if pair.table is not None and pair.test.startswith("mcnemar"):
            titles = Column.numbers(f"{pair.b} right", f"{pair.b} wrong")
            sides = zip(("right", "wrong"), pair.table, strict=True)
            rows = [
                [f"{pair.a} {side}", *(f"{count:,}" for count in counts)] for side, counts in sides
            ]
            yield TextTable([Column("test rows"), *titles], rows)


def _note(pair: Comparison, margin: float | None) -> str:
    parts = [pair.note] if pair.note else []
    if pair.gained is not None and pair.lost is not None:
        gained = counted(pair.gained, *_ITEM_NOUNS[pair.unit])
        measure = f" (by {pair.counted_by})" if pair.counted_by else ""
        parts.append(f"{pair.a} is better on {gained}, and worse on {pair.lost:,}{measure}")
    if margin is not None:
        shown = "practically equivalent" if pair.equivalent else "not shown to be equivalent"
        parts.append(f"{shown} within ±{margin:g}")
    return "; ".join(parts)


def verdict(view: View) -> Iterator[Block]:
    if view.report.verdict is not None:
        if view.is_verbose:
            yield Heading("Verdict")
        yield Paragraph(view.report.verdict.text, "strong")


def standings(view: View) -> Iterator[Block]:
    """What may settle a tie: each model's cost, or its mean rank."""
    report = view.report
    if report.verdict is None:
        return
    if report.timing.models and view.is_verbose:
        splits = report.plan.splits if report.plan else 1
        rows: list[list[Cell]] = []
        for name in view.fitted:
            timing = report.timing.models.get(name)
            seconds = (
                (None, None) if timing is None else (timing.fit_seconds, timing.predict_seconds)
            )
            rows.append([name, *(_duration(total and total / splits) for total in seconds)])
        yield TextTable([Column("time per split"), *Column.numbers("fit", "predict")], rows)
    ranks = {name: m.mean_rank for name, m in report.models.items() if m.mean_rank is not None}
    if ranks:
        rows = [[name, f"{ranks[name]:.2f}"] for name in sorted(ranks, key=ranks.__getitem__)]
        yield TextTable([Column("model"), *Column.numbers("mean rank")], rows)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "saved"
    value, unit = (seconds, "s") if seconds >= 1 else (1000 * seconds, "ms")
    return f"{format_number(value, min(decimals_of(value) - 1, 2))} {unit}"
