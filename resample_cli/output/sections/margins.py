"""The sections of `margin`: each metric's margin, and the rule to paste."""

import shlex
from collections.abc import Iterator

from resample_cli.output.blocks import Block, Cell, Column, Heading, Paragraph, Styled, TextTable
from resample_cli.output.view import View
from resample_cli.text.formatting import decimals_of, format_numbers
from resample_cli.text.phrases import listing


def margins(view: View) -> Iterator[Block]:
    models = {name: model for name, model in view.report.models.items() if model.margins}
    if not models:
        return
    rows: list[list[Cell]] = []
    for name, model in models.items():
        if len(models) > 1:
            rows.append([Styled(name, "strong"), "", "", ""])
        for metric, margin in model.margins.items():
            own, decimals = model.margin_details[metric], max(decimals_of(margin) - 1, 0)
            label = "  " * (len(models) > 1) + view.report.label(metric)
            share = "n/a" if own.share_of_lead is None else f"{own.share_of_lead:.0%}"
            rows.append([label, *format_numbers((margin, own.catches), decimals), share])
    if view.is_verbose:
        yield Heading("Margins")
    figures = Column.numbers("margin", "catches a loss of", "share of lead")
    yield TextTable([Column("metric"), *figures], rows)
    yield Paragraph(
        "The rule passes nine in ten harmless changes, and stops nine in ten losses of that size. "
        "The lead is how far the model beats a constant guess.",
        "muted",
    )
    for name, model in models.items():
        whose = f" of {name}" if len(models) > 1 else ""
        others = [
            own.rule for metric, own in model.margin_details.items() if metric != model.steadiest
        ]
        if others:
            yield Paragraph(f"The rules for the other metrics{whose}:")
            yield from (Paragraph(rule, is_attached=True) for rule in others)


def rules_to_paste(view: View) -> Iterator[Block]:
    models = {name: one for name, one in view.report.models.items() if one.steadiest}
    if not models:
        return
    if doubts := [one.code for one in view.report.warnings if one.level == "doubt"]:
        text = f"Mend {listing(dict.fromkeys(doubts))} first, and measure again: a doubt can"
        yield Paragraph(f"{text} distort the margin, and would block its rule.", "unsure")
    own = [model.margin_details[str(model.steadiest)] for model in models.values()]
    text = "Gate on the steadiest metric. Add this to `resample compare --against`, with these data"
    yield Paragraph(f"{text} and flags. For a pin, repeat it with that name for `old`:", "strong")
    yield from (Paragraph(f"--require {shlex.quote(one.rule)}", is_attached=True) for one in own)
    if any((one.share_of_lead or 1) > 0.5 for one in own):
        yield Paragraph(
            "Such a gate could pass a model that is little better than a constant. Add a fixed "
            "bound, or test on more rows.",
            "unsure",
        )
