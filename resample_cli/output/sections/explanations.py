"""The sections of `explain`: importances, the columns that a step kept, and weak slices."""

from collections.abc import Iterator, Mapping
from statistics import NormalDist

from resample_cli.output.blocks import Axis, Bar, Block, Cell, Column, Heading, Paragraph, TextTable
from resample_cli.output.plots.forests import span_of
from resample_cli.output.plots.pictures import Blocks, Forest, Key
from resample_cli.output.sections.interval_tables import (
    BAR,
    around_zero_table,
    axis_for,
    bar,
    interval_cells,
    interval_columns,
    shared_decimals,
)
from resample_cli.output.view import View
from resample_cli.report import Explained, Importance, ModelResult, ReportData, WeakSlice
from resample_cli.text.formatting import decimals_for, format_number, format_numbers, percent
from resample_cli.text.phrases import counted, listing

# The most columns that are listed as text, and on the page.
LISTED, DRAWN = 10, 25


def _explained(report: ReportData) -> Iterator[tuple[str, ModelResult, Explained]]:
    for name, model in report.models.items():
        if model.explained is not None:
            label = report.label(model.explained.metric)
            yield name, model, model.explained.model_copy(update={"metric": label})


def _helps(importance: Importance) -> bool:
    return importance.low is not None and importance.low > 0


def _shown(importances: Mapping[str, Importance], most: int) -> dict[str, Importance]:
    return {n: one for n, one in list(importances.items())[:most] if one.estimate is not None}


def _meaning(how: Explained) -> str:
    change = "shuffled" if how.importance == "permute" else "dropped, and the model fitted again"
    return f"How much worse the {how.metric} gets on held-out rows when a column is {change}."


def _importance_notes(importances: Mapping[str, Importance], shown: int) -> Iterator[Paragraph]:
    rest = [one for one in list(importances.values())[shown:] if one.estimate is not None]
    if rest:
        highest = format_number(rest[0].estimate, decimals_for(rest[0]))
        helping = sum(map(_helps, rest))
        yield Paragraph(
            f"Not shown: {counted(len(rest), 'column')} at {highest} or less. The interval lies "
            f"above 0 for {helping or 'none'} of them. The JSON and CSV results have them all.",
            "muted",
        )
    reasons: dict[str, list[str]] = {}
    for column, importance in importances.items():
        if importance.note is not None:
            reasons.setdefault(importance.note, []).append(column)
    for reason, columns in list(reasons.items())[:3]:
        yield Paragraph(f"n/a for {listing(columns)}: {reason}.", "muted")


def importance(view: View) -> Blocks:
    most = DRAWN if view.has_pictures else LISTED
    for name, model, how in _explained(view.report):
        if model.importance:
            shown = _shown(model.importance, most)
            yield Heading(f"What it relies on: {name}")
            if shown and not view.has_pictures:
                yield around_zero_table(shown, "column", "importance", view.report.level)
            yield Paragraph(_meaning(how), "muted")
            if shown and view.has_pictures:
                yield _importance_forest(view, name, shown, how)
            yield from _importance_notes(model.importance, len(shown))
        yield from _selected(name, model, most)


def _importance_forest(
    view: View, name: str, shown: Mapping[str, Importance], how: Explained
) -> Forest:
    decimals, ink = shared_decimals(list(shown.values())), view.ink(name)
    spans = [
        span_of(column, one, decimals, ink if _helps(one) else "grey")
        for column, one in shown.items()
    ]
    legend = [Key("clearly helps", ink, "dot"), Key("not shown to help", "grey", "dot")]
    axis = f"importance in {how.metric}, with its {percent(view.report.level)} interval"
    return Forest("", axis, spans, [0.0], legend=legend)


def _selected(name: str, model: ModelResult, most: int) -> Iterator[Block]:
    shares = model.selected_features
    if not shares:
        return
    kept = [(column, share) for column, share in shares.items() if share > 0]
    axis = Axis(0.0, 1.0, ("0%", "100%"))
    rows: list[list[Cell]] = [
        [column, f"{share:.0%}", Bar(0.0, share, share, axis, labelled=True)]
        for column, share in kept[:most]
    ]
    yield Heading(f"Columns that its selecting step kept: {name}")
    yield TextTable([Column("column"), *Column.numbers("of the splits"), BAR], rows)
    always = sum(share == 1 for share in shares.values())
    text = f"Of {counted(len(shares), 'column')}, {always:,} were kept in every split"
    if len(kept) > always:
        text += f" and {len(kept) - always:,} in only some, so the data do not settle the set"
    yield Paragraph(f"{text}.", "muted")


def _no_slice(how: Explained) -> str:
    if how.slices_judged is None:
        return "There are too few rows or groups to find a weak slice, and confirm it on others."
    return (
        f"No slice of the rows has a clearly higher {how.loss} than the others. The search is "
        "cautious, and can miss one that --by would show."
    )


def _slices_note(how: Explained) -> Paragraph:
    return Paragraph(
        f"The {how.loss} inside each slice, and outside it. One part of the rows suggested "
        f"{counted(how.slices_judged or 0, 'slice')}, and those shown held up on the other part. "
        "The figures rest on that part alone: the rows that were checked.",
        "muted",
    )


def _slice_table(slices: list[WeakSlice], level: float) -> TextTable:
    axis = axis_for([one.difference for one in slices], also=[0.0])
    rows: list[list[Cell]] = []
    for one in slices:
        decimals = decimals_for(one.difference)
        losses = format_numbers((one.inside, one.outside), decimals)
        figures = interval_cells(one.difference, decimals, signed=True)
        counts = f"{one.rows:,}", f"{one.confirmed_on:,}"
        rows.append([one.rule, *counts, *losses, *figures, bar(one.difference, axis)])
    numbers = Column.numbers("rows", "checked", "inside", "outside")
    return TextTable([Column("slice"), *numbers, *interval_columns(level, "diff."), BAR], rows)


def weak_slices(view: View) -> Blocks:
    for name, model, how in _explained(view.report):
        if model.weak_slices:
            yield Heading(f"Where it fails: {name}")
            if view.has_pictures:
                yield _slice_forest(view, name, model.weak_slices, how)
            else:
                yield _slice_table(model.weak_slices, view.report.level)
            yield _slices_note(how)


def _slice_forest(view: View, name: str, slices: list[WeakSlice], how: Explained) -> Forest:
    decimals, ink = shared_decimals([one.difference for one in slices]), view.ink(name)
    spans = []
    for one in slices:
        detail = f"{counted(one.rows, 'row')}, {one.confirmed_on:,} checked; {_against(one)}"
        spans.append(span_of(one.rule, one.difference, decimals, ink, detail, signed=True))
    axis = f"{how.loss} inside minus outside, with its {percent(view.report.level)} interval"
    return Forest("", axis, spans, [0.0], legend=[Key("no difference", "grey", "dashed")])


def _against(found: WeakSlice) -> str:
    inside, outside = format_numbers((found.inside, found.outside), decimals_for(found.difference))
    return f"{found.loss} {inside} against {outside}"


def _beyond_chance(importances: Mapping[str, Importance], level: float) -> list[str]:
    """The columns that help even after allowing for how many there are, by Bonferroni's bound."""
    tail, normal = (1 - level) / 2, NormalDist()
    widening = normal.inv_cdf(tail / max(len(importances), 1)) / normal.inv_cdf(tail)
    return [
        column
        for column, one in importances.items()
        if one.estimate and one.low and one.estimate > widening * (one.estimate - one.low) >= 0
    ]


def summary(view: View) -> Iterator[Block]:
    """The answer to the command's question, in a sentence or two for each model."""
    explained = list(_explained(view.report))
    if explained and view.is_verbose:
        yield Heading("In short")
    for name, model, how in explained:
        sentences = []
        if helping := _beyond_chance(model.importance or {}, view.report.level):
            sentences.append(f"{name} relies most on {listing(helping[:3])}.")
        elif model.importance:
            allowing = ""
            if any(map(_helps, model.importance.values())):
                allowing = ", once the number of columns is allowed for"
            sentences.append(
                f"No single column clearly helps the {how.metric} of {name}{allowing}."
            )
        else:
            sentences.append(f"{name} takes no columns.")
        if model.weak_slices:
            worst = model.weak_slices[0]
            sentences.append(f"It does worst where {worst.rule}: {_against(worst)} elsewhere.")
        elif how.slices_wanted:
            sentences.append(_no_slice(how))
        sentences += _clear_gaps(model, view)
        yield Paragraph(" ".join(sentences), "strong")


def _clear_gaps(model: ModelResult, view: View) -> Iterator[str]:
    """For each column of --by, the first metric in which its subgroups clearly differ."""
    for column, gaps in model.gaps.items():
        for metric, gap in view.shown(gaps).items():
            if gap.low is not None and gap.low > 0:
                size = format_number(gap.estimate, decimals_for(gap))
                yield (
                    f"Its {view.report.label(metric)} clearly differs by {column}: it is {size} "
                    f"higher for {gap.highest} than for {gap.lowest}."
                )
                break
