"""The order of the sections. A terminal is read from its last line, a document from its first."""

from collections.abc import Iterator

from resample_cli.render import comparisons, curves, searches, sections
from resample_cli.render.blocks import Block, Heading
from resample_cli.report import Report


def title(report: Report) -> Heading:
    return Heading(f"resample {report.command}", is_title=True)


def _details(report: Report, per_split: bool) -> Iterator[Block]:
    yield from sections.what_was_run(report)
    yield from sections.scores(report)
    yield from curves.curves(report)
    yield from sections.bootstrap_risks(report)
    yield from searches.searches(report)
    yield from sections.subgroups(report)
    yield from sections.confusions(report)
    yield from sections.split_scores(report) if per_split else ()
    yield from sections.statistics(report)
    yield from comparisons.pairs(report)
    yield from comparisons.standings(report)


def _conclusion(report: Report) -> Iterator[Block]:
    yield from comparisons.verdict(report)
    yield from sections.final_test(report)
    yield from sections.answer(report)
    yield from sections.gates(report)


def for_terminal(report: Report, per_split: bool) -> list[Block]:
    troubles = [*sections.warnings(report), *sections.failures(report)]
    return [title(report), *_details(report, per_split), *troubles, *_conclusion(report)]


def for_document(report: Report, per_split: bool) -> list[Block]:
    lead = [*_conclusion(report), *sections.failures(report), *sections.warnings(report)]
    details = list(_details(report, per_split))
    return [title(report), *lead, *[Heading("What was run")] * bool(lead and details), *details]
