"""A Report as tidy CSV: one line per estimate, test, gate or warning."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from resample_cli.report import Interval, ModelResult, ReportData
from resample_cli.text.printable import printable

COLUMNS = (
    "section", "model", "metric", "estimate", "low", "high", "level", "method", "against",
    "subgroup", "params", "split", "rows", "statistic", "p", "p_adjusted", "name", "outcome",
    "message",
)  # fmt: skip
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")

Line = dict[str, Any]


def inert(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula. A reader removes one."""
    risky = text.lstrip()[:1] in ("=", "+", "-", "@") or text[:1] in ("'", "\t", "\r")
    return "'" + text if risky and not _NUMBER.fullmatch(text) else text


def _line(section: str, interval: Interval | None = None, **cells: Any) -> Line:
    figures = (
        {}
        if interval is None
        else interval.model_dump(include={"estimate", "low", "high", "method"})
    )
    return {"section": section, **figures, **cells}


def _metrics(section: str, metrics: Mapping[str, Interval], **cells: Any) -> Iterator[Line]:
    for name, interval in metrics.items():
        yield _line(section, interval, metric=name, **cells)


def lines_of(report: ReportData, per_split: bool) -> Iterator[Line]:
    """Each line with its filled cells. One with an interval also has the level."""
    for line in _lines(report, per_split):
        yield {**line, "level": report.level} if "low" in line else line


def _lines(report: ReportData, per_split: bool) -> Iterator[Line]:
    if (outcome := report.judged()) is not None:
        yield _line("outcome", outcome=outcome)
    for name, model in report.models.items():
        own = chain(_scores(model, per_split), _risks(report, name), _details(model))
        yield from ({**line, "model": name} for line in own)
    yield from _metrics("statistic", report.statistics)
    if (final := report.final_test) is not None:
        yield from _metrics("final_test", final.metrics, model=final.model, rows=final.rows)
    if (omnibus := report.omnibus) is not None:
        yield _line("omnibus", name=omnibus.test, statistic=omnibus.statistic, p=omnibus.p)
    for pair in report.comparisons:
        yield _line(
            "comparison",
            pair.difference,
            model=pair.a,
            against=pair.b,
            metric=pair.metric,
            name=pair.test,
            statistic=pair.statistic,
            p=pair.p,
            p_adjusted=pair.p_adjusted,
            outcome=pair.better,
            message=pair.note,
        )
        for label, found in pair.slices.items():
            names: Line = {"model": pair.a, "against": pair.b, "metric": pair.metric}
            yield _line("subgroup_comparison", found, subgroup=label, **names)
    for run in report.history:
        for name, past in run.models.items():
            when: Line = {"name": run.file, "outcome": run.outcome, "message": run.started}
            yield from _metrics("history", past.metrics, model=name, **when)
    if report.verdict is not None:
        yield _line("verdict", model=report.verdict.choice, message=report.verdict.text)
    if report.answer is not None:
        yield _line("answer", rows=report.rows, estimate=report.half_width, message=report.answer)
    for gate in report.gates:
        yield _line(
            "gate",
            model=gate.model,
            name=gate.rule,
            outcome=gate.outcome,
            subgroup=gate.subgroup,
            rows=gate.needed,
            message=gate.reason,
        )
    for section, notices in (("warning", report.warnings), ("accepted", report.accepted)):
        for notice in notices:
            yield _line(section, name=notice.code, outcome=notice.level, message=notice.message)


def _scores(model: ModelResult, per_split: bool) -> Iterator[Line]:
    params = model.selected and json.dumps(model.selected)
    yield from _metrics("metric", model.metrics, params=params)
    for metric, score in model.metrics.items():
        if score.train is not None:
            yield _line("train", metric=metric, estimate=score.train)
        for split, value in enumerate(score.scores if per_split else ()):
            yield _line("split", metric=metric, split=split, estimate=value)


def _risks(report: ReportData, model: str) -> Iterator[Line]:
    for metric, risk in report.bootstrap.get(model, {}).items():
        for method, value in risk:
            yield _line("risk", metric=metric, method=method, estimate=value)


def _details(model: ModelResult) -> Iterator[Line]:
    for candidate in model.candidates:
        yield from _metrics("candidate", candidate.metrics, params=json.dumps(candidate.params))
    for point in model.curve:
        yield from _metrics("curve", point.metrics, rows=point.rows)
        yield from _metrics("curve_train", point.train, rows=point.rows)
    if (gain := model.gain) is not None:
        sizes: Line = {"rows": gain.to_rows, "against": f"{gain.from_rows} rows"}
        yield _line("gain", gain.difference, metric=gain.metric, p=gain.p, **sizes)
    for label, part in model.slices.items():
        yield from _metrics("subgroup", part.metrics, subgroup=label, rows=part.rows)
    for column, gaps in model.gaps.items():
        for metric, gap in gaps.items():
            yield _line(
                "gap", gap, metric=metric, name=column, subgroup=gap.highest, against=gap.lowest
            )
    yield from _explanation(model)
    yield from _diagnosis(model)
    for metric, margin in model.margins.items():
        yield _line(
            "margin", metric=metric, estimate=margin, name=model.margin_details[metric].rule
        )
    if model.mean_rank is not None:
        yield _line("rank", estimate=model.mean_rank)
    if model.error is not None:
        yield _line("error", message=model.error)


def _explanation(model: ModelResult) -> Iterator[Line]:
    metric = model.explained and model.explained.metric
    for column, importance in (model.importance or {}).items():
        yield _line("importance", importance, metric=metric, name=column, message=importance.note)
    for column, share in model.selected_features.items():
        yield _line("selected_feature", name=column, estimate=share)
    for weak in model.weak_slices or ():
        place: Line = {"subgroup": weak.rule, "rows": weak.rows}
        yield _line("weak_slice", weak.difference, metric=weak.loss, **place)
        yield from _metrics("weak_slice_metric", weak.metrics, **place)


def _diagnosis(model: ModelResult) -> Iterator[Line]:
    if (test := model.permutation) is not None:
        null: Line = {"name": "null_mean", "estimate": test.null_mean}
        yield _line("permutation", metric=test.metric, p=test.p, method=test.shuffled, **null)
    if (parts := model.decomposition) is not None:
        for name in ("loss", "bias", "variance"):
            yield _line(
                "decomposition", metric=parts.metric, name=name, estimate=getattr(parts, name)
            )


def to_csv(report: ReportData, per_split: bool) -> str:
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, COLUMNS, lineterminator="\n")
    writer.writeheader()
    for line in lines_of(report, per_split):
        writer.writerow(
            {k: inert(printable(v)) if isinstance(v, str) else v for k, v in line.items()}
        )
    return buffer.getvalue()
