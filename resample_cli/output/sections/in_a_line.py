"""What was run, in a line or two. It holds all that changes what the numbers mean."""

from collections.abc import Iterator
from pathlib import PurePath

from resample_cli.inference.variance import NEXT_STRETCH
from resample_cli.output.blocks import Block, Paragraph
from resample_cli.output.sections.what_was_run import sources_phrase, unit_sentences
from resample_cli.output.view import View
from resample_cli.report import DataSummary, PlanSummary
from resample_cli.text.phrases import conditions, counted, listing

NAMED_COLUMNS = 3


def what_was_run(view: View) -> Iterator[Block]:
    data, plan = view.report.data, view.report.plan
    if data is None or plan is None:
        return
    subject = f"{_as_typed(view, next(iter(view.fitted)))} on " if len(view.fitted) == 1 else ""
    clauses = [*_rows(data, view), *_target(view, data), *_splits(view, plan)]
    sentences = [f"{subject}{sources_phrase(data)}{''.join(clauses)}."]
    commits = {
        name.partition(".")[0]: model.source.commit
        for name, model in view.report.models.items()
        if model.source and model.source.commit
    }
    sentences += [f"The {side} side is commit {commit[:8]}." for side, commit in commits.items()]
    sentences += unit_sentences(view.report)
    if left_out := list(_left_out(data)):
        sentences.append(f"Left out: {'; '.join(left_out)}.")
    yield Paragraph(" ".join(sentences), "muted")


def _as_typed(view: View, name: str) -> str:
    """A model that has its name from its file is shown as that file."""
    source = view.report.models[name].source
    file = PurePath(source.file or "").name if source else ""
    return file if file.startswith(f"{name}.") else name


def _rows(data: DataSummary, view: View) -> Iterator[str]:
    if data.where:
        yield f" where {conditions(data.where)}"
    if data.items is not None and data.files and not view.report.queries:
        yield f"; {counted(data.items, 'item')}"
    if data.groups is not None:
        yield "; together" if data.files else ","
        yield f" in {counted(data.groups, 'group')} of {data.group}"
    if data.time is not None:
        yield f", in order of {data.time}"
    if data.weight is not None:
        yield f", weighted by {data.weight}"
    if data.sheets:
        yield f", from the sheet {listing(dict.fromkeys(data.sheets.values()))}"


def _target(view: View, data: DataSummary) -> Iterator[str]:
    if data.values:
        yield f"; scored by {listing(data.values)}"
    if data.target is None:
        # Nothing in such scores says which way is better.
        signs = {view.sign(metric) for metric in view.metrics}
        if len(signs) == 1:
            yield f"; {'higher' if signs == {1} else 'lower'} is better"
        return
    yield f"; target {data.target}"
    if data.positive is not None:
        yield f" (positive class: {data.positive}{_thresholds(view)})"
    elif data.classes:
        yield f" ({len(data.classes):,} classes)"


def _thresholds(view: View) -> str:
    models = view.report.models
    cuts = {name: one.threshold for name, one in models.items() if one.threshold is not None}
    if len(cuts) == len(models) and len(set(cuts.values())) == 1:
        return f", from {next(iter(cuts.values())):g} up"
    each = listing(f"from {cut:g} up for {name}" for name, cut in cuts.items())
    return each and f", {each}"


def _splits(view: View, plan: PlanSummary) -> Iterator[str]:
    yield f"; {plan.description}"
    if plan.splits == 1 and plan.train_rows is not None:
        yield f", with {counted(plan.test_rows or 0, 'test row')}"
    if plan.estimate is not None and view.fitted:
        yield f", {plan.estimate.replace('optimism', 'optimism-corrected')} estimate"
    if plan.set_aside is not None:
        yield f", after {plan.set_aside:,} rows were set aside"
    scores = (score for own in view.fitted.values() for score in own.values())
    if any(NEXT_STRETCH in score.limits_set_by for score in scores):
        yield "; intervals for the next stretch of time"


def _left_out(data: DataSummary) -> Iterator[str]:
    if data.rows_without_target:
        yield f"{counted(data.rows_without_target, 'row')} without a target"
    if data.rows_not_selected:
        yield f"{counted(data.rows_not_selected, 'row')} by --where"
    if data.summary_rows:
        noun = "row" if len(data.summary_rows) == 1 else "rows"
        yield f"the summary {noun} {listing(data.summary_rows, NAMED_COLUMNS)}"
    if data.ignored:
        noun = "column" if len(data.ignored) == 1 else "columns"
        yield f"the {noun} {listing(data.ignored, NAMED_COLUMNS)}"
