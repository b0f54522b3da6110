"""A Report as bare lines: for a log or grep, and as annotations for GitHub Actions."""

from collections.abc import Iterator
from dataclasses import replace

from resample_cli.output.blocks import Paragraph
from resample_cli.output.sections import history
from resample_cli.output.sections.at_a_glance import figures
from resample_cli.output.sections.gates import answer_of, line_of
from resample_cli.output.view import View
from resample_cli.report import Interval, ReportData
from resample_cli.text.formatting import decimals_for
from resample_cli.text.printable import printable, without_ci_commands


def to_brief(view: View) -> str:
    lines = _lines(replace(view, is_verbose=False))
    return without_ci_commands("".join(f"{printable(line)}\n" for line in lines))


def _fails_beside_the_gates(report: ReportData) -> bool:
    has_failed_gate = any(gate.outcome in ("fail", "blocked") for gate in report.gates)
    is_too_strict = report.strict and bool(report.warnings) and not has_failed_gate
    return report.judged() == "error" or is_too_strict


def _lines(view: View) -> Iterator[str]:
    report = view.report
    if _fails_beside_the_gates(report):
        yield f"{str(report.judged()).upper()}  {answer_of(report)}"
    if report.gates:
        yield from (f"{gate.outcome.upper()}  {line_of(gate)}" for gate in report.gates)
        return
    if rules := [own.rule for one in report.models.values() for own in one.margin_details.values()]:
        yield from rules
        return
    yield from (block.text for block in history.summary(view) if isinstance(block, Paragraph))
    found: dict[str, Interval] = {
        f"{model}  {report.label(metric)}": score
        for model, scores in view.fitted.items()
        for metric, score in scores.items()
    }
    for name, interval in (found | report.statistics).items():
        yield f"{name}  {figures(interval, decimals_for(interval))}"
    if not found and report.answer is not None:
        yield from report.answer.split("\n")


def to_annotations(report: ReportData) -> str:
    """A workflow command for each doubt, each model that failed and each gate that did not pass."""
    unmet, kind = report.unmet_gates(), "error" if report.strict else "warning"
    lines = [
        annotation(kind, f"{notice.level} {notice.code}", notice.message)
        for notice in report.warnings
        if notice.level == "doubt" or report.strict
    ]
    lines += [
        annotation("error", f"{name} could not be fitted", model.error)
        for name, model in report.models.items()
        if model.error
    ]
    lines += [
        annotation(
            "error" if gate in unmet else "warning", f"{gate.outcome} {gate.rule}", gate.reason
        )
        for gate in report.gates
        if gate.outcome != "pass"
    ]
    return "".join(lines)


def annotation(kind: str, title: str, message: str) -> str:
    """The runner decodes %25, and in a property also the colon and the comma that would end it."""
    title, message = (
        without_ci_commands(printable(text)).replace("%", "%25") for text in (title, message)
    )
    title = title.replace(":", "%3A").replace(",", "%2C")
    return f"::{kind} title=resample%3A {title}::{message}\n"
