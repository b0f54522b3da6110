"""`history`: saved JSON results in order of time, with each score's trend."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from resample_cli.errors import InputError
from resample_cli.options.arguments import Inputs
from resample_cli.options.names import Name, find
from resample_cli.options.parsing import Options
from resample_cli.records import Progress
from resample_cli.report import FORMAT, Contents, Interval, PastModel, PastRun, ReportData, Trend
from resample_cli.report.history import Change
from resample_cli.steps.part import Part
from resample_cli.tables import files
from resample_cli.text.phrases import counted, listing


def run(inputs: Inputs, options: Options, progress: Progress) -> Part:
    reports = _read([inputs.data, *inputs.specs])
    # A result without a time is from a release that wrote none, and so is older than any with.
    paths = sorted(reports, key=lambda path: _started(reports[path]))
    ordered = [reports[path] for path in paths]
    changes = [None, *map(_change, ordered, ordered[1:])]
    rows = _row_keys(ordered)
    uses = Counter(rows)
    runs = [
        _past_run(path, reports[path], change, uses[key])
        for path, change, key in zip(paths, changes, rows, strict=True)
    ]
    directions = {name: up for one in ordered for name, up in one.higher_is_better.items()}
    trends = list(_trends(runs, _followed(ordered, options), directions))
    return Part(
        Contents(
            history=runs,
            data_uses=Counter(one.digest for one in runs if one.digest),
            trends=trends,
            higher_is_better=directions,
            ideal={name: value for one in ordered for name, value in one.ideal.items()},
        )
    )


def _read(arguments: Sequence[Any]) -> dict[str, ReportData]:
    """A folder stands for its JSON files. One that is named twice counts once."""
    if not all(isinstance(argument, str) for argument in arguments):
        raise InputError("Each result is the path of a JSON file.", "Save it with `outputs`.")
    paths: dict[Path, str] = {}
    for argument in arguments:
        inside = sorted(Path(argument).glob("*.json")) if Path(argument).is_dir() else []
        for path in inside or [Path(argument)]:
            paths.setdefault(path.resolve(), str(path))
    found = {path: _result_in(path) for path in paths.values()}
    if faults := [f"{path} {one}" for path, one in found.items() if isinstance(one, str)]:
        raise InputError(
            f"{counted(len(faults), 'file')} cannot be used: {listing(faults, 10)}.",
            "Give only files that a run wrote with -o FILE.json, or with --format json.",
        )
    return {path: one for path, one in found.items() if isinstance(one, ReportData)}


def _result_in(path: str) -> ReportData | str:
    """The result, or what is wrong with the file."""
    try:
        content = json.loads(files.read_file(path).content)
    except (ValueError, RecursionError):
        return "is damaged, or no JSON"
    if not isinstance(content, dict) or not {"format", "command", "versions"} <= content.keys():
        return "is no result of resample's"
    if content["format"] != FORMAT:
        return "is from a later release"
    try:
        report = ReportData.model_validate(content)
        _started(report)
    except ValueError:
        return "is damaged"
    return report if report.models else f"is from `{report.command}`, and scores no model"


def _started(report: ReportData) -> datetime:
    text = report.timing.started
    return (
        datetime.fromisoformat(text).astimezone(UTC) if text else datetime.min.replace(tzinfo=UTC)
    )


def _digest(report: ReportData) -> str | None:
    return None if report.data is None else report.data.digest


def _row_keys(reports: Sequence[ReportData]) -> list[str | None]:
    """What tells the tested rows. An older result has only the digest of all its data."""
    known = {_digest(one): one.tested_rows for one in reports if one.tested_rows}
    return [one.tested_rows or known.get(_digest(one), _digest(one)) for one in reports]


def _change(before: ReportData, after: ReportData) -> Change | None:
    if len(set(_row_keys([before, after]))) > 1:
        return "rows"
    if len({one.data and one.data.positive for one in (before, after)} - {None}) > 1:
        return "positive"
    if len({one.data and one.data.weight for one in (before, after)}) > 1:
        return "weights"
    # Marks are the results themselves, so they differ from run to run.
    has_target = after.data is not None and after.data.target is not None
    return "columns" if has_target and _digest(before) != _digest(after) else None


def _past_run(path: str, report: ReportData, change: Change | None, uses: int) -> PastRun:
    fields = set(Interval.model_fields) - {"limits_set_by"}
    return PastRun(
        file=path,
        started=report.timing.started,
        commit=report.commit,
        dirty=report.dirty,
        exit_code=report.exit_code,
        outcome=report.judged(),
        digest=_digest(report),
        data_changed=change,
        row_uses=uses,
        models={
            name: PastModel(
                metrics={
                    metric: Interval(**score.model_dump(include=fields))
                    for metric, score in model.metrics.items()
                }
            )
            for name, model in report.models.items()
        },
    )


def _followed(reports: Sequence[ReportData], options: Options) -> list[tuple[str, str]]:
    """The models and metrics to show. By default, those that were asked for and judged."""
    every: dict[tuple[str, str], None] = {}
    usual: set[tuple[str, str]] = set()
    for report in reports:
        others = {gate.against for gate in report.gates} - {gate.model for gate in report.gates}
        for name, model in report.models.items():
            is_earlier = name in others or (model.source and model.source.kind == "revision")
            every |= dict.fromkeys((name, metric) for metric in model.metrics)
            usual |= {
                (name, m) for m in model.metrics if not is_earlier and m not in report.unasked
            }
    chosen = list(every)
    for place, flag, typed in (
        (0, "--model", options.models.models),
        (1, "--metric", options.metrics.metrics),
    ):
        names = list(dict.fromkeys(pair[place] for pair in every))
        problem = f"No result has the {flag[2:]} {{}}."
        wanted = {
            find(Name("".join(str(one).split()) if place else str(one), flag), names, problem)
            for one in typed
        }
        wanted = wanted or {pair[place] for pair in usual}
        chosen = [pair for pair in chosen if pair[place] in wanted]
    return chosen


def _trends(
    runs: Sequence[PastRun], followed: Sequence[tuple[str, str]], directions: dict[str, bool]
) -> Iterator[Trend]:
    for model, metric in followed:
        estimates: list[float] = []
        is_stale = False
        for one in runs:
            is_stale |= one.data_changed in ("rows", "positive", "weights")
            score = one.models[model].metrics.get(metric) if model in one.models else None
            if score is not None and score.estimate is not None:
                estimates = [*([] if is_stale else estimates), score.estimate]
                is_stale = False
        steps = np.diff(estimates) * {True: 1, False: -1, None: 0}[directions.get(metric)]
        yield Trend(
            model=model,
            metric=metric,
            runs=len(estimates),
            change=estimates[-1] - estimates[0] if estimates else 0.0,
            worse=int((steps < 0).sum()),
            better=int((steps > 0).sum()),
        )
