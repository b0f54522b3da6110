"""A report's sections, in parts, and the order in which each format shows those parts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import cast

from resample_cli.output.blocks import Block, Heading
from resample_cli.output.plots.pictures import Callout, CalloutKind, PageBlock
from resample_cli.output.sections import (
    comparisons,
    confusions,
    diagnosis,
    explanations,
    gates,
    history,
    in_a_line,
    margins,
    methods,
    outcome,
    risks,
    scores,
    searches,
    split_scores,
    subgroups,
    what_was_run,
)
from resample_cli.output.view import View

# A section gives nothing for a report that it has nothing to say about.
Section = Callable[[View], Iterable[PageBlock]]
Part = Sequence[Section]

RUN: Part = [what_was_run.what_was_run]
SCORES: Part = [
    scores.scores,
    scores.curves,
    explanations.importance,
    explanations.weak_slices,
    margins.margins,
    history.scores_over_time,
]
RISKS: Part = [risks.bootstrap_risks, diagnosis.decompositions, risks.distributions]
BREAKDOWN: Part = [
    searches.searches,
    subgroups.subgroups,
    confusions.confusions,
    confusions.predictions,
]
SPLITS: Part = [split_scores.pictures, split_scores.tables]
INFERENCE: Part = [
    diagnosis.permutation_tests,
    risks.statistics,
    comparisons.pairs,
    comparisons.within_subgroups,
    comparisons.standings,
]
WARNINGS: Part = [outcome.warnings]
FAILURES: Part = [outcome.failures]
ANSWER: Part = [explanations.summary, margins.rules_to_paste, history.summary, outcome.answer]
VERDICT: Part = [comparisons.verdict, *ANSWER]
FINAL_TEST: Part = [scores.final_test, outcome.saved_model]
GATES: Part = [gates.reasons]
OUTCOME: Part = [gates.headline]
METHODS: Part = [methods.methods]

_DETAILS = (RUN, SCORES, RISKS, BREAKDOWN, SPLITS, INFERENCE)
# The parts that stand out at the top of a page, each in a box of this kind.
_CALLOUTS: list[tuple[Part, CalloutKind]] = [
    (OUTCOME, "gates"),
    (GATES, "gates"),
    (VERDICT, "verdict"),
    (FAILURES, "trouble"),
    (WARNINGS, "trouble"),
]


# What a terminal shows without --verbose, before its answer.
_ASKED_FOR: Part = [
    in_a_line.what_was_run,
    *SCORES,
    diagnosis.decompositions,
    searches.searches,
    searches.settings,
    subgroups.subgroups,
    split_scores.tables,
    *INFERENCE,
    scores.final_test,
    *WARNINGS,
    *FAILURES,
    outcome.saved_model,
]
_ENDING: Part = [gates.lines, gates.conclusion]


def for_terminal(view: View) -> list[Block]:
    """A terminal is read from its last line, so the answer comes last."""
    if view.is_verbose:
        judged = view.report.judged()
        suffix = "" if judged is None else f": {judged.upper()}"
        title = Heading(f"resample {view.report.command}{suffix}")
        ending = (WARNINGS, FAILURES, VERDICT, FINAL_TEST, GATES, [gates.conclusion])
        return [title, *_text(view, *_DETAILS, *ending)]
    # Where there are rules, they decide, and a verdict beside them could only mislead.
    verdict = [] if view.report.gates else [comparisons.verdict]
    return _text(view, _ASKED_FOR, verdict, ANSWER, _ENDING)


def for_document(view: View) -> list[Block]:
    """Everything, with the conclusion first."""
    lead = _text(view, GATES, VERDICT, FINAL_TEST, FAILURES, WARNINGS)
    details = _text(view, *_DETAILS)
    if lead and details:
        lead.append(Heading("What was run"))
    return [*lead, *details, *_text(view, METHODS)]


def for_page(view: View) -> Iterator[PageBlock]:
    """The conclusion and any trouble, then the pictures, how to repeat the run, and its methods."""
    view = replace(view, has_pictures=True)
    for part, kind in _CALLOUTS:
        if blocks := _blocks(view, part):
            yield Callout(kind, blocks)
    yield from _blocks(view, FINAL_TEST, SCORES, INFERENCE, RISKS, SPLITS, BREAKDOWN, RUN, METHODS)


def _blocks(view: View, *parts: Part) -> list[PageBlock]:
    return [block for part in parts for section in part for block in section(view)]


def _text(view: View, *parts: Part) -> list[Block]:
    """For a view without pictures, whose blocks every format can show."""
    return cast(list[Block], _blocks(view, *parts))
