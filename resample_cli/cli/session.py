"""One run of a command, from its options to its exit code."""

import gc
import importlib
import os
import traceback
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, cast

import typer

from resample_cli.cli import outputs, streams
from resample_cli.errors import ResampleError, cause, failure_text
from resample_cli.report import Report
from resample_cli.settings import FITTING, Settings, parse_settings

if TYPE_CHECKING:
    from resample_cli.api.result import Result

RULE_FAILED, INCONCLUSIVE, BROKEN, INTERRUPTED = 1, 3, 4, 130
_MODULES = {"init": "starter", **{name: name for name in ("bootstrap", "score", "rank", "size")}}


def run(command: str, data: str, specs: Sequence[str], options: Mapping[str, Any]) -> NoReturn:
    given = {option: value for option, value in options.items() if value not in (None, [], False)}
    streams.prepare()
    try:
        code = _run(command, data, specs, parse_settings(given))
    except KeyboardInterrupt:
        streams.complain("Interrupted.", label="")
        code = INTERRUPTED
    except Exception as error:
        if "debug" in given:
            streams.complain(traceback.format_exc(), label="")
        streams.complain(_explained(error))
        code = error.exit_code if isinstance(error, ResampleError) else BROKEN
    raise typer.Exit(code)


def _explained(error: Exception) -> str:
    if isinstance(error, ResampleError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory.\nUse fewer rows, columns or --repeats."
    return f"resample itself broke: {cause(error)}\nThis is a bug; --debug shows the traceback."


def _run(command: str, data: str, specs: Sequence[str], settings: Settings) -> int:
    if command == "init":
        streams.write(_imported(command).starter_spec(data, settings))
        return 0
    if settings.cache is None:
        settings = settings.with_defaults({"cache": os.environ.get("RESAMPLE_CACHE")})
    outputs.check_destinations(settings, [data, *specs, settings.test_data or ""])
    with streams.stdout_to_stderr():
        result = _compute(command, data, specs, settings)
    report = result.report
    if not settings.dry_run:
        outputs.write_files(result, settings)
    if not settings.quiet and not (settings.format == "table" and streams.are_one()):
        for notice in report.warnings:
            streams.complain(notice.message, label=f"warning [{notice.code}]")
    outputs.write_stdout(report, settings)
    errors = {name: model.error for name, model in report.models.items() if model.error}
    if errors:
        if settings.debug:
            streams.complain("\n".join(result.traces), label="")
        streams.complain(failure_text(errors))
        return BROKEN
    return _judge(report, settings)


def _imported(command: str) -> Any:
    module = importlib.import_module(f"resample_cli.api.{_MODULES.get(command, 'evaluation')}")
    if command in FITTING:
        # Most runs need it, and it loads faster before the collector is back.
        importlib.import_module("sklearn.linear_model")
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
    return module


def _compute(command: str, data: str, specs: Sequence[str], settings: Settings) -> "Result":
    api = _imported(command)
    if command == "size":
        return cast("Result", api.size(settings))
    if command in ("rank", "score"):
        return cast("Result", getattr(api, command)(data, settings))
    from resample_cli.cli.progress import shown_progress

    work = api.bootstrap if command == "bootstrap" else partial(api.evaluate, command)
    with shown_progress(settings.quiet) as progress:
        return cast("Result", work(data, specs, settings, progress))


def _judge(report: Report, settings: Settings) -> int:
    """Where the report went elsewhere, standard error says why the exit code is not 0."""
    tolerated = ("pass", "inconclusive") if settings.on_inconclusive == "pass" else ("pass",)
    unmet = [gate for gate in report.gates if gate.outcome not in tolerated]
    if not (settings.format == "table" and streams.are_one()):
        for gate in unmet:
            streams.complain(f"{gate.rule}: {gate.reason}", label=gate.outcome)
    if settings.strict and report.warnings:
        codes = " ".join(dict.fromkeys(f"--ignore {notice.code}" for notice in report.warnings))
        streams.complain(
            f"--strict fails on any warning. To accept these, add: {codes}", label="fail"
        )
        return RULE_FAILED
    if any(gate.outcome == "fail" for gate in unmet):
        return RULE_FAILED
    return INCONCLUSIVE if unmet else 0
