"""The section that says what was run: the data and the splits, and on a page how to repeat it."""

from collections.abc import Iterator
from statistics import median_low

from resample_cli.output.blocks import Facts, Heading
from resample_cli.output.plots.pictures import Blocks, Listing
from resample_cli.output.view import View
from resample_cli.report import DataSummary, ModelSource, PlanSummary, ReportData
from resample_cli.text.phrases import conditions, counted, listing


def what_was_run(view: View) -> Blocks:
    if view.has_pictures:
        yield from _reproduction(view)
    elif facts := _facts_of_run(view.report):
        yield Facts(facts)


def _facts_of_run(report: ReportData) -> list[tuple[str, str]]:
    if report.data is None or report.plan is None:
        return []
    facts = [*_data_facts(report.data), *_plan_facts(report.plan)]
    if units := " ".join(unit_sentences(report)):
        facts.append(("Units", units))
    cuts = [
        f"{name} from {m.threshold:g} up"
        for name, m in report.models.items()
        if m.threshold is not None
    ]
    if cuts:
        facts.append(("Positive", listing(cuts, 20)))
    for name, model in report.models.items():
        if model.source is not None:
            facts.append(("Model", f"{name}: {_source(model.source)}"))
    stopped = [f"{name}: {_rounds(m.rounds)}" for name, m in report.models.items() if m.rounds]
    if stopped:
        facts.append(("Early stopping", "; ".join(stopped)))
    return facts


def _source(source: ModelSource) -> str:
    if source.kind == "column":
        return f"the column {source.column}"
    if source.kind == "revision":
        return f"the spec and the code at commit {str(source.commit)[:12]}"
    text = "trained already"
    if source.file is not None:
        text += f", from {source.file} (SHA-256 {str(source.digest)[:12]})"
    if source.function is not None:
        text += f", loaded by {source.function}"
    if source.command is not None:
        text += f", and run as {source.command}"
    if source.labels:
        text += f"; its {listing((f'{a} is {b}' for a, b in source.labels.items()), 20)}"
    if source.columns:
        text += f"; it takes {listing(source.columns, 6)} by position"
    return text


def _rounds(rounds: list[int]) -> str:
    typical = counted(median_low(rounds), "round")
    if min(rounds) == max(rounds):
        return typical
    return f"{typical} (the median; from {min(rounds):,} to {max(rounds):,})"


def sources_phrase(data: DataSummary) -> str:
    """Each file with its own number of rows."""
    if not data.files:
        return f"{data.source}: {counted(data.rows, 'row')}"
    return "; ".join(f"{name}: {counted(rows, 'row')}" for name, rows in data.files.items())


def unit_sentences(report: ReportData) -> Iterator[str]:
    """What the means over queries and series hold, and what they leave out."""
    if (queries := report.queries) is not None:
        yield f"Means are over {counted(queries.scored, 'query', 'queries')}."
        zeros = [f"{n:,} that {name} did not answer" for name, n in queries.unanswered.items() if n]
        if queries.nothing_relevant:
            zeros.append(f"{queries.nothing_relevant:,} with nothing relevant")
        if zeros:
            yield f"Scored as 0: {listing(zeros)}."
        if unjudged := [f"{n:,} from {name}" for name, n in queries.unjudged.items() if n]:
            yield f"Queries without a judgement are left out: {listing(unjudged)}."
    if (series := report.series) is not None and series.without_scale:
        yield (
            f"Scaled errors leave out {series.without_scale:,} of {series.tested:,} series, where "
            "the earlier values are too few, or flat."
        )


def _data_facts(data: DataSummary) -> Iterator[tuple[str, str]]:
    rows = sources_phrase(data)
    if data.items is not None and data.files:
        rows += f"; {counted(data.items, 'item')}"
    if data.groups is not None:
        rows += "; together" if data.files else ""
        rows += f" in {counted(data.groups, 'group')} of {data.group}"
    if data.time is not None:
        rows += f", in order of {data.time}"
    if data.where:
        rows += f"; only where {conditions(data.where)}, which left out {data.rows_not_selected:,}"
    if data.rows_without_target:
        rows += f"; {data.rows_without_target:,} more without a target were left out"
    yield "Data", rows
    opened = [f"{file} as {encoding}" for file, encoding in data.encodings.items()]
    opened += [f"the sheet {sheet} of {file}" for file, sheet in data.sheets.items()]
    if opened:
        yield "Read", "; ".join(opened)
    if data.values:
        yield "Value", listing(data.values)
    if data.weight is not None:
        effective = counted(round(data.effective_rows or 0), "effective row")
        yield (
            "Weights",
            f"{data.weight}, which leave about {effective}",
        )
    if data.target is not None:
        kind = (
            f"{len(data.classes)} classes ({listing(data.classes, 6)})"
            if data.classes
            else "regression"
        )
        positive = "" if data.positive is None else f"; the positive class is {data.positive}"
        yield "Target", f"{data.target}: {kind}{positive}"
        kinds = {"numeric": data.numeric, "categorical": data.categorical, "text": data.text}
        parts = [
            f"{len(names):,} {kind} ({listing(names, 4)})" for kind, names in kinds.items() if names
        ]
        if parts:
            yield "Features", "; ".join(parts)
        if data.dates:
            yield "Dates", f"{listing(data.dates, 4)}, as days since 1970"
    if data.missing:
        most = sorted(data.missing.items(), key=lambda entry: -entry[1])
        yield "Missing", listing((f"{counted(n, 'cell')} of {name}" for name, n in most), 4)
    left_out = {**data.ignored, **dict.fromkeys(data.summary_rows, "a row that sums up others")}
    if left_out:
        yield "Left out", listing((f"{name} ({why})" for name, why in left_out.items()), 6)


def _plan_facts(plan: PlanSummary) -> Iterator[tuple[str, str]]:
    text = plan.description if plan.is_of_scores else f"{plan.description}, seed {plan.seed}"
    if plan.oob_share is not None and plan.oob_share_expected is not None:
        text += (
            f"; {plan.oob_share:.1%} of rows out of bag (in theory {plan.oob_share_expected:.1%})"
        )
    elif plan.train_rows is not None:
        about = "about " if plan.splits > 1 else ""
        text += (
            f"; trained on {about}{counted(plan.train_rows, 'row')}, tested on {plan.test_rows:,}"
        )
    yield "Splits", text
    if plan.set_aside is not None:
        yield "Set aside", f"{counted(plan.set_aside, 'row')}, for the final test only"
    if plan.tuning is not None:
        yield "Tuning", plan.tuning


def _reproduction(view: View) -> Blocks:
    report, appendix = view.report, view.appendix
    yield Heading("To reproduce this")
    if appendix.invocation:
        yield Listing("Command", appendix.invocation)
    yield from (Listing(f"Spec: {source}", text) for source, text in appendix.specs)
    facts = _facts_of_run(report)
    if report.data is not None and report.plan is not None:
        if not report.plan.is_of_scores:
            facts.append(("Seed", str(report.plan.seed)))
        facts += [("Data digest", report.data.digest), ("Splits digest", report.plan.digest)]
    versions = ", ".join(f"{name} {version}" for name, version in report.versions.items())
    yield Facts([*facts, ("Versions", versions)])
