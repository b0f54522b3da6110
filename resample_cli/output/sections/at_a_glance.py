"""The opening of a pull-request comment: one line for the outcome, and one table."""

import math
from collections.abc import Iterator
from dataclasses import replace

from resample_cli.output.blocks import Block, Cell, Column, Paragraph, TextTable
from resample_cli.output.orientation import negated
from resample_cli.output.sections import explanations, gates, history, in_a_line, margins, risks
from resample_cli.output.sections.interval_tables import shared_decimals
from resample_cli.output.sections.outcome import beside_the_gates
from resample_cli.output.view import View
from resample_cli.report import Interval
from resample_cli.text.formatting import decimals_for, format_number, percent, span
from resample_cli.text.phrases import counted, listing


def at_a_glance(view: View) -> list[Block]:
    view = replace(view, is_verbose=False)
    tables = [_scores(view)] if view.fitted else list(risks.statistics(view))
    return [_outcome(view), *tables]


def _outcome(view: View) -> Paragraph:
    report = view.report
    warnings = len(beside_the_gates(report))
    ending = f" The details have {counted(warnings, 'warning')}." if warnings else ""
    if (outcome := report.judged()) is None:
        return Paragraph(" ".join(_answers(view)) + ending)
    whether, why, next_step = gates.answer_of(report)
    worst = gates.worst_last(report.unmet_gates())[-1:]
    causes = [f"{gates.line_of(gate).removesuffix('.')}." for gate in worst]
    if outcome == "pass" and report.gates:
        causes = [f"Asked for: {listing(dict.fromkeys(gate.rule for gate in report.gates), 3)}."]
    text = " ".join(filter(None, [whether, why, *causes, next_step]))
    return Paragraph(text + ending, label=gates.styled(outcome))


def _answers(view: View) -> Iterator[str]:
    """Of a run without rules: its verdict or its answer, or else what was run."""
    report = view.report
    if report.verdict is not None:
        yield report.verdict.text
    elif report.answer is not None:
        yield from report.answer.split("\n")
    else:
        own = (explanations.summary, margins.rules_to_paste, history.summary)
        blocks = [block for section in own for block in section(view)] or in_a_line.what_was_run(
            view
        )
        yield from (block.text for block in blocks if isinstance(block, Paragraph))


def figures(interval: Interval, decimals: int, signed: bool = False) -> str:
    estimate = format_number(interval.estimate, decimals, signed)
    return estimate if interval.low is None else f"{estimate} ({span(interval, decimals, signed)})"


def _scores(view: View) -> TextTable:
    """A row for each metric, where one model is held against the others, or else for each model."""
    report, fitted = view.report, view.fitted
    cells: dict[tuple[str, str], str] = {}
    for metric in view.metrics:
        decimals = shared_decimals([scores[metric] for scores in fitted.values()])
        cells |= {(name, metric): figures(own[metric], decimals) for name, own in fitted.items()}
    corner = Column(f"with {percent(report.level)} intervals")
    rows: list[list[Cell]]
    *olds, new = names = _old_and_new(view)
    if len(olds) > 1 and not set(olds) <= {gate.against for gate in report.gates}:
        rows = [[name, *(cells[name, metric] for metric in view.metrics)] for name in fitted]
        return TextTable([corner, *Column.numbers(*map(report.label, view.metrics))], rows)
    rows = [
        [
            report.label(metric),
            *(cells[name, metric] for name in names),
            *(_difference(view, metric, old, new) for old in olds),
        ]
        for metric in view.metrics
    ]
    titles = [*names, *(f"{new} − {old}" for old in olds)]
    return TextTable([corner, *Column.numbers(*titles)], rows)


def _old_and_new(view: View) -> list[str]:
    """The models, with the one that the rules judge as the last."""
    judged = {gate.model for gate in view.report.gates if gate.against}
    return sorted(view.fitted, key=lambda name: (name.casefold() == "new", name in judged))


def _difference(view: View, metric: str, old: str, new: str) -> str:
    """New minus old. It has an interval where the comparison, or a rule, made one."""
    report = view.report
    first, second = (view.fitted[name][metric] for name in (new, old))
    if first.estimate is None or second.estimate is None:
        return "n/a"
    plain = Interval(estimate=first.estimate - second.estimate, low=None, high=None, method="")
    paired = [
        (pair.metric, pair.a, pair.difference)
        for pair in report.comparisons
        if {pair.a, pair.b} == {old, new}
    ]
    paired += [
        (str(gate.metric), str(gate.model), gate.measured)
        for gate in report.gates
        if {gate.model, gate.against} == {old, new} and gate.measured and not gate.subgroup
    ]
    for name, left, found in paired:
        found = found if left == new else negated(found)
        # A rule with a factor, or one that the final test overruled, measured something else.
        if name == metric and math.isclose(found.estimate or 0.0, plain.estimate or 0.0):
            return figures(found, decimals_for(found), signed=True)
    return figures(plain, shared_decimals([first, second]), signed=True)
