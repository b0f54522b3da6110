"""The one table of a report's sections, and the order in which each format shows its parts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from resample_cli.output.blocks import Block, Heading
from resample_cli.output.plots.page import Page
from resample_cli.output.plots.pictures import Callout, CalloutKind, PageBlock
from resample_cli.output.sections import (
    comparisons,
    confusions,
    curves,
    diagnosis,
    explanations,
    methods,
    outcome,
    risks,
    scores,
    searches,
    split_scores,
    subgroups,
    what_was_run,
)
from resample_cli.report import ReportData

Part = Literal[
    "run", "scores", "risks", "breakdown", "splits", "inference", "warnings", "failures",
    "verdict", "final test", "gates", "methods", "outcome",
]  # fmt: skip


@dataclass(frozen=True)
class Section:
    """One section. Each function gives nothing for a report that it has nothing to say about."""

    part: Part
    text: Callable[[ReportData], Iterable[Block]] | None = None
    # Its form with pictures. Without one, the page shows the text.
    on_page: Callable[[Page], Iterable[PageBlock]] | None = None
    only_per_split: bool = False


SECTIONS = (
    Section("run", what_was_run.what_was_run, what_was_run.reproduction),
    Section("scores", scores.scores, scores.scores_on_page),
    Section("scores", curves.curves, curves.curves_on_page),
    Section("scores", explanations.importance, explanations.importance_on_page),
    Section("scores", explanations.weak_slices, explanations.weak_slices_on_page),
    Section("risks", risks.bootstrap_risks),
    Section("risks", diagnosis.decompositions),
    Section("risks", on_page=risks.distributions_on_page),
    Section("breakdown", searches.searches, searches.searches_on_page),
    Section("breakdown", subgroups.subgroups, subgroups.subgroups_on_page),
    Section("breakdown", confusions.confusions, confusions.predictions_on_page),
    Section("splits", on_page=split_scores.splits_on_page),
    Section("splits", split_scores.split_scores, only_per_split=True),
    Section("inference", diagnosis.permutation_tests),
    Section("inference", risks.statistics),
    Section("inference", comparisons.pairs, comparisons.pairs_on_page),
    Section("inference", comparisons.standings),
    Section("warnings", outcome.warnings),
    Section("failures", outcome.failures),
    Section("verdict", comparisons.verdict),
    Section("verdict", explanations.summary),
    Section("verdict", outcome.answer),
    Section("final test", scores.final_test, scores.final_test_on_page),
    Section("final test", outcome.saved_model),
    Section("gates", outcome.gates),
    Section("outcome", outcome.headline),
    Section("methods", methods.methods),
)

_DETAILS: tuple[Part, ...] = ("run", "scores", "risks", "breakdown", "splits", "inference")
# The parts that stand out at the top of a page, each in a box of this kind.
_CALLOUTS: dict[Part, CalloutKind] = {
    "outcome": "gates",
    "gates": "gates",
    "verdict": "verdict",
    "failures": "trouble",
    "warnings": "trouble",
}
_BELOW_CALLOUTS: tuple[Part, ...] = (
    "final test", "scores", "inference", "risks", "splits", "breakdown", "run", "methods",
)  # fmt: skip


def for_terminal(report: ReportData, per_split: bool) -> list[Block]:
    """A terminal is read from its last line, so the conclusion comes last."""
    parts: tuple[Part, ...] = (*_DETAILS, "warnings", "failures", "verdict", "final test", "gates")
    judged = report.judged()
    title = _title(report, "" if judged is None else f": {judged.upper()}")
    return [title, *_text(report, parts, per_split)]


def for_document(report: ReportData, per_split: bool) -> list[Block]:
    """A document is read from its first line, so the conclusion comes first."""
    first: tuple[Part, ...] = ("outcome", "gates", "verdict", "final test", "failures", "warnings")
    lead = _text(report, first, per_split)
    details = _text(report, _DETAILS, per_split)
    if lead and details:
        lead.append(Heading("What was run"))
    return [_title(report), *lead, *details, *_text(report, ["methods"], per_split)]


def for_page(page: Page, per_split: bool) -> Iterator[PageBlock]:
    """The conclusion and any trouble, then the pictures, how to repeat the run, and its methods."""
    for part, kind in _CALLOUTS.items():
        if blocks := _text(page.report, [part], per_split):
            yield Callout(kind, blocks)
    for section in _sections(_BELOW_CALLOUTS, per_split):
        if section.on_page is not None:
            yield from section.on_page(page)
        elif section.text is not None:
            yield from section.text(page.report)


def _sections(parts: Sequence[Part], per_split: bool) -> list[Section]:
    shown = [section for section in SECTIONS if per_split or not section.only_per_split]
    return [section for part in parts for section in shown if section.part == part]


def _text(report: ReportData, parts: Sequence[Part], per_split: bool) -> list[Block]:
    sections = _sections(parts, per_split)
    return [block for section in sections if section.text for block in section.text(report)]


def _title(report: ReportData, ending: str = "") -> Heading:
    return Heading(f"resample {report.command}{ending}", is_title=True)
