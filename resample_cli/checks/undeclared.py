"""Findings of a group, a time or an identifier that nobody declared, judged by the evidence.

Rows with like targets on both sides of a split make a score too good. Rows with like results make
its interval too narrow.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resample_cli.checks import likeness
from resample_cli.checks.likeness import Likeness
from resample_cli.checks.unused_weights import unbalancing_weight_doubts, weighted_result_doubts
from resample_cli.engine.model import Model
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Finding, Floats, Ints, Split, Suspect, Target
from resample_cli.records.suspects import MarkedRows
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted

# The correlation that a number needs, where only its name makes it look like a time.
STRONG_TIME = 0.5
# An identifier should have none at all.
FAINT = 0.02
# With fewer values than this, even a subject may be meant as a category.
MANY_SUBJECTS = 10
MOST_GROUPS = 3


class Evidence(NamedTuple):
    """What may be alike among the rows."""

    # Such as "targets".
    noun: str
    # For some rows: which of them have a value, and those values as a matrix.
    of_rows: Callable[[Ints], tuple[Ints, Floats]]
    # The correlation that a place needs, or any column that may as well be a category.
    strong: float
    # Empty where it is about every model.
    models: Sequence[str] = ()


def targets_of(target: Target) -> Evidence:
    def of_rows(rows: Ints) -> tuple[Ints, Floats]:
        return np.arange(len(rows)), likeness.columns_of(target, rows)

    return Evidence("targets", of_rows, strong=0.4)


def numbers_as_evidence(noun: str, values: Floats, models: Sequence[str] = ()) -> Evidence:
    def of_rows(rows: Ints) -> tuple[Ints, Floats]:
        known = np.flatnonzero(~np.isnan(values[rows]))
        return known, likeness.ranks_of(values[rows[known]])

    return Evidence(noun, of_rows, strong=0.2, models=models)


def before_the_fits(design: Design, models: Sequence[Model]) -> Iterator[Finding]:
    """What the targets show, where a split could carry them from its training to its test rows."""
    suspects, targets = design.suspects, targets_of(design.dataset.target)
    yield from _identifier_findings(suspects.identifiers, targets, models)
    crossing = [one for one in suspects.groups if _is_on_both_sides(one, design)]
    crossing += [one for one in suspects.groups if _repeats_one_case(one, design)]
    yield from group_findings(crossing, targets)
    yield from group_notes(suspects.groups)
    mixed = [one for one in _unpurged_times(design) if _trains_on_later_rows(one, design)]
    yield from time_findings(mixed, targets)
    yield from time_notes(mixed)
    yield from _training_row_doubts(design, models)
    yield from unbalancing_weight_doubts(design)
    yield from _unused_fold_doubts(design)


def _unused_fold_doubts(design: Design) -> Iterator[Finding]:
    """Random folds have like targets. Folds that differ keep sites or subjects apart."""
    for folds in design.suspects.unused_folds:
        targets = likeness.columns_of(design.dataset.target, folds.rows)
        are_unlike = likeness.within_groups(folds.codes, targets).is_clear(0)
        if are_unlike and design.plan.train_size and _is_on_both_sides(folds, design):
            yield Finding(
                Code.POSSIBLE_GROUP,
                f"The spec's folds in {quoted(folds.name)} clearly differ in their targets, but "
                "this run mixes their rows.",
                advice=[{"group": folds.name}],
                remedy="Use `resample cv`, which keeps them apart.",
                column=folds.name,
            )


def _training_row_doubts(design: Design, models: Sequence[Model]) -> Iterator[Finding]:
    """A model that is fitted here has its own training rows. Any other may have had these."""
    given = [model.name for model in models if not model.can_refit]
    if not given and design.plan.train_size:
        return
    marked = [one for one in design.suspects.training_rows if one.is_sure]
    yield from _marked_row_doubts(design, marked, given)


def _marked_row_doubts(
    design: Design, training_rows: Sequence[MarkedRows], given: Sequence[str]
) -> Iterator[Finding]:
    tested = np.concatenate([split.test for split in design.plan.splits])
    for marked in training_rows:
        if share := marked.are_marked[tested].mean():
            yield marked_row_doubt(marked, share, given)


def marked_row_doubt(marked: MarkedRows, share: float, models: Sequence[str] = ()) -> Finding:
    return Finding(
        Code.DUPLICATE_ROWS,
        f"{quoted(marked.name)} says {quoted(marked.word)} for {share:.0%} of the tested "
        "rows. A score on a model's own training rows is too good.",
        remedy=f"Use --where {quoted(f'{marked.name}!={marked.word}')}.",
        column=marked.name,
        models=models,
    )


def in_the_results(board: Scoreboard) -> Iterator[Finding]:
    """What each model's errors show."""
    design, suspects = board.design, board.design.suspects
    # The targets have shown whether those on both sides matter, if there are targets.
    is_judged = design.dataset.target.exists
    groups = [one for one in suspects.groups if not (is_judged and _is_on_both_sides(one, design))]
    times = _unpurged_times(design)
    for name, held_out in board.held_outs.items() if groups or times else ():
        errors = np.full(len(design.dataset), np.nan)
        errors[held_out.predictions.rows] = held_out.predictions.outcomes.errors
        results = numbers_as_evidence("results", errors, [name])
        yield from group_findings(groups, results)
        yield from time_findings(times, results)
    yield from weighted_result_doubts(board)
    if design.dataset.target.exists and not design.plan.train_size:
        yield from training_item_doubts(board, [m for m in suspects.training_rows if not m.is_sure])


def training_item_doubts(board: Scoreboard, rows: Sequence[MarkedRows]) -> Iterator[Finding]:
    """A benchmark's split `train` may be new to a model, so its marks must also differ."""
    for marked in rows:
        for name, held_out in board.held_outs.items():
            own = held_out.repeats[0]
            sides = marked.are_marked[own.rows].astype(np.intp)
            marks = likeness.ranks_of(own.outcomes.errors)
            if likeness.within_groups(sides, marks).is_clear(FAINT):
                yield from _marked_row_doubts(board.design, [marked], [name])


def _sides(suspect: Suspect, design: Design, split: Split | None = None) -> tuple[Ints, Ints]:
    """The suspect's codes in the training rows, and in the test rows, of a split or the first."""
    split, sides = split or design.plan.splits[0], np.zeros(len(design.dataset), dtype=np.int8)
    sides[split.train()], sides[split.test] = 1, 2
    return suspect.codes[sides[suspect.rows] == 1], suspect.codes[sides[suspect.rows] == 2]


def _is_on_both_sides(suspect: Suspect, design: Design) -> bool:
    """In time order, a subject's past is meant to predict its future."""
    if design.dataset.time is not None:
        return False
    return design.plan.has_single_rows or bool(np.isin(*_sides(suspect, design)).any())


def _repeats_one_case(suspect: Suspect, design: Design) -> bool:
    """Among predictions made elsewhere: whether an identifier's rows all have one truth."""
    if design.plan.train_size or suspect.named_like != "identifier":
        return False
    truths = likeness.columns_of(design.dataset.target, suspect.rows)
    return likeness.within_groups(suspect.codes, truths).correlation > 0.999


def _unpurged_times(design: Design) -> list[Suspect]:
    times = (one for one in design.suspects.times if not _is_purged(one, design))
    return [_once_for_each_group(one, design) for one in times]


def _once_for_each_group(time: Suspect, design: Design) -> Suspect:
    """The samples of one visit are alike through their patient, who is declared already."""
    if design.dataset.group is None:
        return time
    pairs = design.dataset.group.codes[time.rows] * time.levels + time.codes
    firsts = np.sort(np.unique(pairs, return_index=True)[1])
    return replace(time, rows=time.rows[firsts], codes=time.codes[firsts])


def _is_purged(suspect: Suspect, design: Design) -> bool:
    """Whether the splits were made for this time: in each, unused times part the two sides."""

    def has_gaps(split: Split) -> bool:
        trained, tested = _sides(suspect, design, split)
        return bool(len(trained)) and not np.isin([tested - 1, tested, tested + 1], trained).any()

    return len(design.plan.splits) > 1 and all(map(has_gaps, design.plan.splits))


def _trains_on_later_rows(suspect: Suspect, design: Design) -> bool:
    trained, tested = _sides(suspect, design)
    is_mixed = len(trained) and len(tested) and trained.max() > tested.min()
    return len(design.plan.splits) > 1 or bool(is_mixed)


def _group_likeness(suspect: Suspect, evidence: Evidence) -> Likeness | None:
    """None unless it is clear. A category or a quantity may well predict the target, too."""
    known, values = evidence.of_rows(suspect.rows)
    codes = suspect.codes[known]
    found = likeness.within_groups(codes, values)
    if not found.is_clear(
        likeness.LEAST_LIKENESS if suspect.levels >= MANY_SUBJECTS else evidence.strong
    ):
        return None
    has_attributes = len(suspect.fixes) >= (1 if _lies_together(suspect) else 2)
    if suspect.named_like == "identifier" or has_attributes:
        return found
    if suspect.is_numeric and likeness.beyond_a_trend(codes, values) < found.correlation / 2:
        return None
    if suspect.named_like == "subject":
        return found
    if suspect.named_like == "place":
        # A few countries or cities are categories, and too few to be groups.
        are_many = suspect.levels >= MANY_SUBJECTS
        return found if are_many and found.is_clear(evidence.strong) else None
    has_many_values = suspect.levels**2 >= len(suspect.rows)
    return found if has_many_values and found.is_clear(evidence.strong + 0.1) else None


def _lies_together(suspect: Suspect) -> bool:
    """Whether the rows of each value follow one another in the file."""
    return bool(np.count_nonzero(np.diff(suspect.codes)) < 1.1 * suspect.levels)


def _repeats(suspect: Suspect) -> str:
    each = len(suspect.rows) / suspect.levels
    noun = "groups" if suspect.counts_groups else "rows"
    return f"its {suspect.levels:,} values have {round(each, 1):,g} {noun} each on average"


def _group_finding(suspect: Suspect, evidence: str) -> Finding:
    if suspect.is_prefix:
        return Finding(
            Code.POSSIBLE_GROUP,
            f"The start of {quoted(suspect.name)} looks like a repeated subject: {evidence}.",
            remedy="Put that part in a column of its own, and declare it as the group.",
            column=suspect.name,
        )
    return Finding(
        Code.POSSIBLE_GROUP,
        f"{quoted(suspect.name)} looks like a repeated subject: {evidence}.",
        advice=[{"group": suspect.name}, {"id": [suspect.name]}],
        remedy="Declare it as the group, with no gaps and with each value on one side of a split.",
        column=suspect.name,
    )


def group_findings(suspects: Sequence[Suspect], evidence: Evidence) -> list[Finding]:
    """The likeliest subjects. A column that is only an attribute of one is left out."""
    alike = {one: found for one in suspects if (found := _group_likeness(one, evidence))}

    def rank(one: Suspect) -> tuple[bool, bool, int, float]:
        is_identifier = one.named_like == "identifier"
        return is_identifier, one.named_like is not None, len(one.fixes), alike[one].correlation

    findings: list[Finding] = []
    attributes: set[str] = set()
    for suspect in sorted(alike, key=rank, reverse=True):
        if suspect.name in attributes:
            continue
        attributes.update(suspect.fixes)
        text = _repeats(suspect)
        if suspect.fixes:
            verb = "changes" if len(suspect.fixes) == 1 else "change"
            text += f", {listing(map(quoted, suspect.fixes), 3)} never {verb} within a subject"
        text += (
            f", and a subject's rows have similar {evidence.noun} (correlation "
            f"{alike[suspect].correlation:.2f}). For new subjects, the score may be too good, and "
            "its interval too narrow"
        )
        findings.append(replace(_group_finding(suspect, text), models=evidence.models))
    return findings[:MOST_GROUPS]


def group_notes(suspects: Sequence[Suspect]) -> list[Finding]:
    """For the first column with an identifier's name, or with a subject's if it is no count."""
    for suspect in suspects:
        is_no_count = not suspect.is_numeric or _lies_together(suspect)
        if suspect.named_like == "identifier" or (suspect.named_like == "subject" and is_no_count):
            text = f"{_repeats(suspect)}, with no strong sign that a subject's rows are alike"
            return [replace(_group_finding(suspect, text), is_only_a_note=True)]
    return []


def _time_in_words(suspect: Suspect) -> str:
    others = f" with {listing(map(quoted, suspect.parts))}" if suspect.parts else ""
    return f"{quoted(suspect.name)}{others}"


def _time_finding(suspect: Suspect, message: str) -> Finding:
    return Finding(
        Code.POSSIBLE_TIME,
        message,
        advice=[{"time": suspect.name}],
        remedy="Declare it as the time, with no gaps, in a run that tests on later rows.",
        column=suspect.name,
    )


def time_findings(suspects: Sequence[Suspect], evidence: Evidence) -> Iterator[Finding]:
    for suspect in suspects:
        known, values = evidence.of_rows(suspect.rows)
        found = likeness.in_order(suspect.codes[known], values)
        if found.is_clear(STRONG_TIME if suspect.is_numeric else likeness.LEAST_LIKENESS):
            message = (
                f"{_time_in_words(suspect)} looks like a time, and rows that are near in it have "
                f"similar {evidence.noun} (correlation {found.correlation:.2f}). They were treated "
                "as unordered, so for later rows the score may be too good, and its interval too "
                "narrow."
            )
            yield replace(_time_finding(suspect, message), models=evidence.models)


def time_notes(suspects: Sequence[Suspect]) -> list[Finding]:
    """For the first column of dates."""
    for suspect in suspects:
        if not suspect.is_numeric:
            message = (
                f"{_time_in_words(suspect)} holds dates, but the rows were treated as unordered. "
                "Nothing shows that the order matters, unless the model will predict later rows."
            )
            return [replace(_time_finding(suspect, message), is_only_a_note=True)]
    return []


def _identifier_findings(
    suspects: Sequence[Suspect], targets: Evidence, models: Sequence[Model]
) -> Iterator[Finding]:
    for suspect in suspects:
        users = [model.name for model in models if suspect.name in model.columns]
        if not users:
            continue
        found = likeness.in_order(suspect.codes, targets.of_rows(suspect.rows)[1])
        message = f"{quoted(suspect.name)} only numbers the rows, and yet it is a feature."
        if found.is_clear(FAINT):
            message += (
                f" Rows with near numbers have similar targets (correlation "
                f"{found.correlation:.2f}), which new rows will not share unless it is a trend."
            )
        yield Finding(
            Code.POSSIBLE_ID,
            message,
            advice=[{"drop": [suspect.name]}],
            remedy="Train the model without it.",
            column=suspect.name,
            models=users,
            is_only_a_note=not found.is_clear(FAINT),
        )
