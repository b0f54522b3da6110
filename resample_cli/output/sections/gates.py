"""The gates, and the answer that they give: whether to ship, why, and what to do next."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from resample_cli.output.blocks import Block, Facts, Heading, Paragraph, Styled, Tone
from resample_cli.output.view import View
from resample_cli.report import Gate, ReportData
from resample_cli.text.phrases import counted

# From the best outcome to the worst.
_TONES: dict[str, Tone] = {
    "pass": "good",
    "inconclusive": "unsure",
    "blocked": "bad",
    "fail": "bad",
    "error": "bad",
}
_WHY = {
    "fail": "{} failed.",
    "blocked": "a check found a problem, which blocks {}.",
    "inconclusive": "the data cannot decide {}.",
}
# Of more passed gates than this, as a rule on every subgroup gives, only the number is shown.
LISTED_PASSES = 6
LONGEST_ERROR = 160
OLD_CODE_FAILS = (
    "The old code gets today's table and libraries. If those have changed, as by a renamed column, "
    "gate this one change with a fixed bound."
)
YES, NOT_YET, NO = "OK to ship:", "Do not ship yet:", "Do not ship:"


class Answer(NamedTuple):
    """Read in order, these are one or more sentences."""

    whether: str
    why: str
    next_step: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, self))


def styled(outcome: str) -> Styled:
    return Styled(outcome.upper(), _TONES[outcome])


def line_of(gate: Gate) -> str:
    """The rule and its figure or, where that is not the point, the reason."""
    return f"{gate.rule}: {gate.reason if gate.blocked_by else gate.figure or gate.reason}"


def worst_last(gates: Sequence[Gate]) -> list[Gate]:
    return sorted(gates, key=lambda gate: list(_TONES).index(gate.outcome))


def in_order(gates: Sequence[Gate]) -> list[tuple[Gate, str]]:
    """Each gate with its line. Of those that the same doubts block, the last gives the evidence."""
    ordered, found = worst_last(gates), []
    for place, gate in enumerate(ordered):
        is_repeated = gate.blocked_by and any(gate.figure == g.figure for g in ordered[place + 1 :])
        whose = ", ".join(filter(None, [gate.model, gate.subgroup]))
        short = f"{gate.rule}: for {whose}, for the reason below"
        found.append((gate, short if is_repeated else line_of(gate)))
    return found


def answer_of(report: ReportData) -> Answer:
    """For a run that judged something."""
    unmet = worst_last(report.unmet_gates())
    if report.judged() == "error":
        name, error = next((n, one.error) for n, one in report.models.items() if one.error)
        why = f"{name} could not be fitted: {textwrap.shorten(error, LONGEST_ERROR).rstrip('.')}."
        source = report.models[name].source
        if source is not None and source.kind == "revision":
            return Answer(NO, why, OLD_CODE_FAILS)
        return Answer(NO, why, "Mend it; --debug shows where it broke.")
    is_only_undecided = all(gate.outcome == "inconclusive" for gate in unmet)
    if report.strict and report.warnings and is_only_undecided:
        flags = " ".join(dict.fromkeys(f"--ignore {notice.code}" for notice in report.warnings))
        return Answer(
            NO, "--strict fails on any warning.", f"Mend each, or add {flags} to accept them."
        )
    if unmet:
        worst = unmet[-1]
        count = sum(gate.outcome == worst.outcome for gate in unmet)
        why = _WHY[worst.outcome].format(_share(count, report))
        next_step = worst.advice or "The line of each rule says why."
        return Answer(NOT_YET if is_only_undecided else NO, why, next_step)
    if undecided := sum(gate.outcome != "pass" for gate in report.gates):
        why = f"no rule failed, but {_WHY['inconclusive'].format(_share(undecided, report))}"
        return Answer(YES, why, "--on-inconclusive pass allows that.")
    if not report.gates:
        return Answer("Not judged:", "there was no rule, and --strict found no warning.")
    accepted = f", with {counted(len(report.accepted), 'accepted finding')}"
    return Answer(
        YES, f"{_share(len(report.gates), report)} passed{accepted if report.accepted else ''}."
    )


def _share(count: int, report: ReportData) -> str:
    """A rule on several models or subgroups makes a check of each."""
    total = len(report.gates)
    noun = "rule" if len({gate.rule for gate in report.gates}) == total else "check"
    if count < total:
        return f"{count:,} of {total:,} {noun}s"
    return {1: "the rule", 2: f"both {noun}s"}.get(total, f"all {total:,} {noun}s")


def lines(view: View) -> Iterator[Block]:
    entries = [(styled(gate.outcome), text) for gate, text in in_order(view.report.gates)]
    passed = sum(gate.outcome == "pass" for gate in view.report.gates)
    if passed > LISTED_PASSES:
        entries[:passed] = [(styled("pass"), f"{passed:,} checks, which --verbose lists")]
    if entries:
        yield Facts(entries)


def conclusion(view: View) -> Iterator[Block]:
    if (outcome := view.report.judged()) is not None:
        whether, *rest = answer_of(view.report)
        text, label = " ".join(filter(None, rest)), Styled(whether, _TONES[outcome])
        yield Paragraph(text, is_attached=bool(view.report.gates), label=label)


def headline(view: View) -> Iterator[Block]:
    """The outcome of the whole run, at the top of a page."""
    if (outcome := view.report.judged()) is not None:
        yield Facts([(styled(outcome), str(answer_of(view.report)))])


def reasons(view: View) -> Iterator[Block]:
    """Each gate with its whole case."""
    if judged := view.report.gates:
        yield Heading("Gates")
        yield Facts([(styled(gate.outcome), f"{gate.rule}: {gate.reason}") for gate in judged])
