"""A Report as tidy CSV: one line per estimate, test, gate or warning."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from resample_cli.report import Interval, Notice, ReportData
from resample_cli.report.models import ModelResult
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


def _interval(interval: Interval, level: float) -> Line:
    return {**interval.model_dump(include=set(Interval.model_fields)), "level": level}


def _metrics(metrics: Mapping[str, Interval], level: float, **keys: Any) -> Iterator[Line]:
    for name, interval in metrics.items():
        yield {**keys, "metric": name, **_interval(interval, level)}


def _model_lines(report: ReportData, per_split: bool) -> Iterator[Line]:
    level = report.level
    for name, model in report.models.items():
        params = model.selected and json.dumps(model.selected)
        yield from _metrics(model.metrics, level, section="metric", model=name, params=params)
        for metric, score in model.metrics.items():
            keys = {"model": name, "metric": metric}
            if score.train is not None:
                yield {"section": "train", **keys, "estimate": score.train}
            for split, value in enumerate(score.scores if per_split else ()):
                yield {"section": "split", **keys, "split": split, "estimate": value}
        for metric, risk in report.bootstrap.get(name, {}).items():
            for method, value in risk:
                yield {
                    "section": "risk",
                    "model": name,
                    "metric": metric,
                    "method": method,
                    "estimate": value,
                }
        for candidate in model.candidates:
            params = json.dumps(candidate.params)
            yield from _metrics(
                candidate.metrics, level, section="candidate", model=name, params=params
            )
        for point in model.curve:
            for section, scores in (("curve", point.metrics), ("curve_train", point.train)):
                yield from _metrics(scores, level, section=section, model=name, rows=point.rows)
        if model.gain is not None:
            gain = model.gain
            yield {
                "section": "gain", "model": name, "metric": gain.metric, "rows": gain.to_rows,
                "against": f"{gain.from_rows} rows", **_interval(gain.difference, level),
                "p": gain.p,
            }  # fmt: skip
        for label, part in model.slices.items():
            yield from _metrics(
                part.metrics, level, section="subgroup", model=name, subgroup=label, rows=part.rows
            )
        for column, gaps in model.gaps.items():
            for metric, gap in gaps.items():
                yield {
                    "section": "gap", "model": name, "metric": metric, "name": column,
                    "subgroup": gap.highest, "against": gap.lowest, **_interval(gap, level),
                }  # fmt: skip
        yield from _explanation_lines(name, model, level)
        yield from _diagnosis_lines(name, model)
        if model.mean_rank is not None:
            yield {"section": "rank", "model": name, "estimate": model.mean_rank}
        if model.error is not None:
            yield {"section": "error", "model": name, "message": model.error}


def _explanation_lines(name: str, model: ModelResult, level: float) -> Iterator[Line]:
    for column, importance in (model.importance or {}).items():
        yield {
            "section": "importance", "model": name, "name": column, "message": importance.note,
            "metric": model.explained and model.explained.metric, **_interval(importance, level),
        }  # fmt: skip
    for column, share in model.selected_features.items():
        yield {"section": "selected_feature", "model": name, "name": column, "estimate": share}
    for weak in model.weak_slices or ():
        keys: Line = {"model": name, "subgroup": weak.rule, "rows": weak.rows}
        yield from _metrics({weak.loss: weak.difference}, level, section="weak_slice", **keys)
        yield from _metrics(weak.metrics, level, section="weak_slice_metric", **keys)


def _diagnosis_lines(name: str, model: ModelResult) -> Iterator[Line]:
    if (test := model.permutation) is not None:
        yield {
            "section": "permutation", "model": name, "metric": test.metric, "p": test.p,
            "name": "null_mean", "estimate": test.null_mean, "method": test.shuffled,
        }  # fmt: skip
    if (parts := model.decomposition) is not None:
        for part in ("loss", "bias", "variance"):
            yield {
                "section": "decomposition", "model": name, "metric": parts.metric, "name": part,
                "estimate": getattr(parts, part),
            }  # fmt: skip


def lines_of(report: ReportData, per_split: bool) -> Iterator[Line]:
    if (outcome := report.judged()) is not None:
        yield {"section": "outcome", "outcome": outcome}
    yield from _model_lines(report, per_split)
    yield from _metrics(report.statistics, report.level, section="statistic")
    if report.final_test is not None:
        final = report.final_test
        yield from _metrics(
            final.metrics, report.level, section="final_test", model=final.model, rows=final.rows
        )
    if report.omnibus is not None:
        omnibus = report.omnibus
        yield {
            "section": "omnibus",
            "name": omnibus.test,
            "statistic": omnibus.statistic,
            "p": omnibus.p,
        }
    for pair in report.comparisons:
        yield {
            "section": "comparison", "model": pair.a, "against": pair.b, "metric": pair.metric,
            **_interval(pair.difference, report.level), "name": pair.test,
            "statistic": pair.statistic, "p": pair.p, "p_adjusted": pair.p_adjusted,
            "outcome": pair.better, "message": pair.note,
        }  # fmt: skip
    if report.verdict is not None:
        yield {"section": "verdict", "model": report.verdict.choice, "message": report.verdict.text}
    if report.answer is not None:
        yield {
            "section": "answer",
            "rows": report.rows,
            "estimate": report.half_width,
            "message": report.answer,
        }
    for gate in report.gates:
        yield {
            "section": "gate", "model": gate.model, "name": gate.rule, "outcome": gate.outcome,
            "subgroup": gate.subgroup, "rows": gate.needed, "message": gate.reason,
        }  # fmt: skip
    for notice in report.warnings:
        yield {"section": "warning", **_notice(notice)}
    for notice in report.accepted:
        yield {"section": "accepted", **_notice(notice)}


def _notice(notice: Notice) -> Line:
    return {"name": notice.code, "outcome": notice.level, "message": notice.message}


def to_csv(report: ReportData, per_split: bool) -> str:
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, COLUMNS, lineterminator="\n")
    writer.writeheader()
    for line in lines_of(report, per_split):
        writer.writerow(
            {k: inert(printable(v)) if isinstance(v, str) else v for k, v in line.items()}
        )
    return buffer.getvalue()
