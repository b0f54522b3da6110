"""What else a run has to say: its warnings, the models that failed, and an answer in words."""

from collections.abc import Iterator

from resample_cli.output.blocks import Block, Facts, Heading, Paragraph, Styled
from resample_cli.output.view import View
from resample_cli.report import Notice, ReportData
from resample_cli.text.phrases import counted, listing


def warnings(view: View) -> Iterator[Block]:
    if notices := beside_the_gates(view.report):
        if view.is_verbose:
            yield Heading("Warnings")
        yield Facts([(_label(notice), notice.message) for notice in notices])
    if view.report.accepted and view.is_verbose:
        yield Heading("Accepted")
        yield Facts([(_code(notice), notice.message) for notice in view.report.accepted])
    elif view.report.accepted:
        codes = listing(dict.fromkeys(map(_code, view.report.accepted)))
        yield Paragraph(f"Accepted with --ignore: {codes}.", "unsure")


def beside_the_gates(report: ReportData) -> list[Notice]:
    """The warnings, without the doubts that a blocked gate gives already."""
    blocking = {code for gate in report.gates for code in gate.blocked_by}
    return [one for one in report.warnings if one.level != "doubt" or one.code not in blocking]


def _label(notice: Notice) -> Styled:
    if notice.level == "doubt":
        return Styled(f"{notice.code} (doubt)", "bad")
    return Styled(notice.code, "unsure")


def _code(notice: Notice) -> str:
    return notice.code if notice.column is None else f"{notice.code}:{notice.column}"


def failures(view: View) -> Iterator[Block]:
    models = view.report.models
    if failed := [(Styled(name, "bad"), one.error) for name, one in models.items() if one.error]:
        yield Heading("Could not be fitted")
        yield Facts(failed)


def saved_model(view: View) -> Iterator[Block]:
    saved = view.report.saved_model
    if saved is not None:
        fitted = f"fitted on {counted(saved.rows, 'row')}" if saved.rows else "without a new fit"
        if view.is_verbose:
            yield Heading("Saved model")
        yield Paragraph(f"{saved.file} holds {saved.model}, {fitted}. {saved.note or ''}".strip())


def answer(view: View) -> Iterator[Block]:
    if view.report.answer is not None:
        if view.has_curves and view.is_verbose:
            yield Heading("Verdict")
        yield from (Paragraph(line, "strong") for line in view.report.answer.split("\n"))
