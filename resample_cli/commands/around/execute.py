"""What happens round every command: its outputs are checked, it runs, and they are written."""

import os
import platform
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from resample_cli import git
from resample_cli.checks.names import swapped_files
from resample_cli.commands.around.advice import advised
from resample_cli.commands.around.output_files import check_destinations, write_failure, write_files
from resample_cli.commands.around.own_inputs import outputs_unread
from resample_cli.commands.around.presentation import Report, RunDetails
from resample_cli.commands.table import Command
from resample_cli.errors import ModelError
from resample_cli.gates.blocking import weighed_by_bounds, with_doubts
from resample_cli.options.arguments import Frame, Inputs, OwnMetric, Splitter
from resample_cli.options.flags import FLAGS
from resample_cli.options.option_group import OUTPUT, RUN
from resample_cli.options.parsing import Options, flag_words
from resample_cli.process import settings_restored
from resample_cli.records import Acceptance, Finding, Progress
from resample_cli.report import FORMAT, ModelResult, Timing
from resample_cli.steps.part import Part
from resample_cli.text.phrases import cause
from resample_cli.version import __version__

_SHAPE_THE_REPORT = ("train_score", "per_split", "dry_run")


def execute(command: Command, inputs: Inputs, options: Options, progress: Progress) -> Report | str:
    """Run a command. If it gives a Report, write the files that the options ask for."""
    if command.gives_text:
        with _guarded():
            return str(command.load()(inputs, options, progress))
    if options.engine.cache is None:
        options = options.with_defaults({"cache": os.environ.get("RESAMPLE_CACHE")})
    check_destinations(options.output, [inputs.data, *inputs.specs, *options.tables])
    run = command.load()
    started, commit = time.perf_counter(), git.current_commit()
    moment = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    is_dirty = None if commit is None else git.is_dirty()
    with outputs_unread(options.output.files), _guarded():
        result: Part = run(inputs, options, progress)
        swapped = swapped_files([inputs.data, *inputs.specs])
        result = replace(result, findings=[*result.findings, *swapped])
        acceptance = result.acceptance or Acceptance(options.warnings.ignore)
        acceptance.stop_at(result.findings)
        for remark in acceptance.remarks():
            progress.note(remark)
        findings = advised(result, acceptance, command, inputs, options)
        timing = Timing(
            seconds=time.perf_counter() - started, started=moment, models=dict(result.timings)
        )
        report = _report(result, inputs, options, timing)
        report.commit, report.dirty = commit, is_dirty
        _judge(report, result, findings, acceptance)
        model = _saved_model(result, report, findings, acceptance)
    if result.save is not None and model is None:
        progress.note(f"The run did not pass, so {options.output.save_model} was not written.")
    if not options.run.dry_run:
        write_files(report, result, model, options.output)
    return report


@contextmanager
def failure_written(
    command: Command, given: Mapping[str, Any], note: Callable[[str], None]
) -> Iterator[None]:
    """If the run ends without a Report, say so in its JUnit files.

    `given` has the options as the caller wrote them, since the error may be in one of them.
    """
    try:
        yield
    except BaseException as error:
        outputs = given.get("outputs") or []
        listed = outputs if isinstance(outputs, list | tuple) else [outputs]
        if not given.get("dry_run"):
            write_failure(error, command.name, [str(name) for name in listed], note)
        raise


def _judge(
    report: Report, result: Part, findings: Sequence[Finding], acceptance: Acceptance
) -> None:
    """Enter the findings, and the gates as the doubts leave them."""
    rules = result.appendix.rules
    gates = [
        gate if gate.outcome == "fail" else result.overruled.get(rule, gate)
        for rule, gate in zip(rules, result.contents.gates, strict=True)
    ]
    weak = dict.fromkeys(result.loose_bounds, "a constant guess meets it") | {
        rule: "it is inconclusive"
        for rule, gate in zip(rules, gates, strict=True)
        if gate.outcome == "inconclusive" and report.inconclusive_passes
    }
    findings = list(weighed_by_bounds(findings, rules, weak))
    accepted = [one for one in findings if acceptance.accepts(one)]
    report.warnings = [one.notice() for one in findings if not acceptance.accepts(one)]
    report.accepted = [one.notice() for one in accepted if one.level != "note"]
    # A doubt that names none of the models must not go without effect.
    doubts = [
        one if report.models.keys() & set(one.models) else replace(one, models=())
        for one in acceptance.open(findings, "doubt")
    ]
    report.gates = with_doubts(gates, rules, doubts)
    report.outcome = report.judged()


def _saved_model(
    result: Part, report: Report, findings: Sequence[Finding], acceptance: Acceptance
) -> bytes | None:
    """Make the model's file, and enter it in the report. None unless the run passes."""
    if result.save is None or report.exit_code != 0:
        return None
    judged = zip(result.appendix.rules, report.gates, strict=True)
    undecided = {rule.subject or "" for rule, gate in judged if gate.outcome != "pass"}
    content, facts, later = result.save(undecided)
    _judge(report, result, [*findings, *later], acceptance)
    if report.exit_code != 0:
        return None
    report.saved_model = facts
    return content


@contextmanager
def _guarded() -> Iterator[None]:
    """Whatever the user's code does within, it ends in a value or an error."""
    with settings_restored():
        try:
            yield
        except SystemExit as error:
            raise ModelError(
                f"Code that the run uses stopped it: {cause(error)}.",
                "Let that code raise an exception instead.",
                is_in_code=True,
            ) from error


def _report(result: Part, inputs: Inputs, options: Options, timing: Timing) -> Report:
    """Add what every report has. The findings come later."""
    models = {name: ModelResult(**dict(keys)) for name, keys in result.contents.models.items()}
    report = Report(
        format=FORMAT,
        command=inputs.command,
        level=options.intervals.level,
        strict=options.warnings.strict,
        inconclusive_passes=options.gates.on_inconclusive == "pass",
        versions=_versions(result.libraries),
        timing=timing,
        warnings=[],
        **{**dict(result.contents), "models": models},
    )
    appendix = replace(result.appendix, invocation=_invocation(inputs, options))
    traces = [failure.trace for failure in result.log.failures.values()] if result.log else []
    output = options.output
    report._run = RunDetails(output.per_split, output.verbose, appendix, traces, result.export)
    return report


def _versions(libraries: Iterable[str]) -> dict[str, str]:
    versions = {"resample": __version__, "python": platform.python_version()}
    for name in sorted({"numpy", "pandas", "scipy", *libraries}):
        version = getattr(sys.modules.get(name), "__version__", None)
        if version is not None:
            versions["scikit-learn" if name == "sklearn" else name] = str(version)
    return versions


def _invocation(inputs: Inputs, options: Options) -> str:
    """Write the run as a command or, where it was given objects, as a call.

    The options that only say where the work is done, or where its result goes, are left out.
    """
    names = [
        option
        for option, flag in FLAGS.items()
        if flag.panel not in (OUTPUT, RUN) or option in _SHAPE_THE_REPORT
    ]
    parts = [inputs.data, *inputs.specs] if inputs.data else []
    others = [*options.tables, *options.metrics.metrics]
    if all(isinstance(part, str) for part in (*parts, *others)):
        words = ["resample", inputs.command, *map(str, parts), *flag_words(options, names)]
        return shlex.join(words)
    arguments = [_argument(part) for part in parts]
    arguments += [f"{name}={_argument(options.value(name))}" for name in options.given(*names)]
    return f"resample_cli.{inputs.command}({', '.join(arguments)})"


def _argument(value: Any) -> str:
    if isinstance(value, Frame):
        return value.name.replace(" ", "_")
    if isinstance(value, tuple):
        return f"({', '.join(map(_argument, value))})"
    if isinstance(value, list):
        return f"[{', '.join(map(_argument, value))}]"
    if isinstance(value, Splitter):
        return (
            " ".join(repr(value.content).split()) if hasattr(value.content, "split") else "splits"
        )
    if isinstance(value, OwnMetric):
        return "metric"
    return repr(value) if isinstance(value, str | int | float) else "spec"
