"""One run of a command, from its options to its exit code."""

import gc
import importlib
import os
import signal
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from resample_cli.cli import streams
from resample_cli.cli.parameters import given_values
from resample_cli.commands.table import Command
from resample_cli.errors import ResampleError
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options, parse_options
from resample_cli.text.phrases import cause, failure_text
from resample_cli.text.printable import without_ci_commands

if TYPE_CHECKING:
    from resample_cli.commands.around.presentation import Report

INTERRUPTED = 130


class Terminated(KeyboardInterrupt):
    """SIGTERM, as a CI job gets when it is cancelled. It cleans up as Ctrl-C does."""

    exit_code = 143


def run(command: Command, inputs: Inputs, flags: Mapping[str, Any]) -> NoReturn:
    """Run a command with the values of its flags, print what it gives, and exit.

    The code is 0 only if it comes from a Report, whose rules have all been judged.
    """
    from resample_cli.commands.around.execute import failure_written

    def note(message: str) -> None:
        if not flags.get("quiet"):
            streams.complain(message, label="note")

    streams.prepare()
    try:
        with _exits_guarded(), failure_written(command, flags, note):
            code = _run(command, inputs, parse_options(given_values(flags)))
    except KeyboardInterrupt as interruption:
        streams.complain("Interrupted.", label="")
        code = getattr(interruption, "exit_code", INTERRUPTED)
    except BaseException as error:
        failure = _explained(error)
        text = str(failure)
        if flags.get("debug"):
            streams.complain(traceback.format_exc(), label="")
        elif failure.is_in_code:
            text += "\n--debug shows the traceback."
        if flags.get("format") == ["github"]:
            from resample_cli.output.formats.brief import annotation

            streams.write(annotation("error", "no result", " ".join(text.split())))
        streams.complain(text)
        code = failure.exit_code
    raise typer.Exit(code)


@contextmanager
def _exits_guarded() -> Iterator[None]:
    """Turn SIGTERM into an interruption, and the user's os._exit() into an ordinary exit."""
    real_exit, process = os._exit, os.getpid()

    def guarded_exit(status: int) -> NoReturn:
        if os.getpid() != process:
            real_exit(status)
        raise SystemExit(status)

    def terminate(*_: object) -> NoReturn:
        raise Terminated

    handler = signal.signal(signal.SIGTERM, terminate)
    os._exit = guarded_exit
    try:
        yield
    finally:
        os._exit = real_exit
        signal.signal(signal.SIGTERM, handler)


def _explained(error: BaseException) -> ResampleError:
    if isinstance(error, ResampleError):
        return error
    if isinstance(error, MemoryError):
        return ResampleError(
            "The machine ran out of memory.", "Use fewer rows, columns or --repeats."
        )
    if not isinstance(error, Exception):
        return ResampleError(f"Code that the run uses stopped it: {cause(error)}", is_in_code=True)
    return ResampleError(
        f"resample itself broke: {cause(error)}", "This is a bug.", is_in_code=True
    )


def _run(command: Command, inputs: Inputs, options: Options) -> int:
    from resample_cli.cli.progress import shown_progress
    from resample_cli.commands.around.execute import execute

    command.load()
    if command.specs is not None:
        # Most runs need it, and it loads faster before the collector is back.
        importlib.import_module("sklearn.linear_model")
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
    with streams.stdout_to_stderr(), shown_progress(options.run.quiet) as progress:
        found = execute(command, inputs, options, progress)
    if isinstance(found, str):
        streams.write(found)
        return 0
    _show(found, options)
    return found.exit_code


def _show(report: "Report", options: Options) -> None:
    """Print the report to standard output, and its warnings and failures to standard error."""
    from resample_cli.output.sections import gates
    from resample_cli.output.sections.outcome import beside_the_gates

    form = options.output.format
    # Where the report and the messages go to one place, neither repeats the other.
    has_gates = form == "github" or (form in ("table", "brief") and streams.are_one())
    has_warnings = has_gates and form != "brief"
    if not has_warnings and not options.run.quiet:
        for warning in beside_the_gates(report):
            streams.complain(warning.message, label=f"warning [{warning.code}]")
    streams.write(_formatted(report, form))
    errors = {name: model.error for name, model in report.models.items() if model.error}
    if errors:
        if options.run.debug:
            streams.complain("\n".join(report._run.traces), label="")
        if not has_warnings:
            streams.complain(failure_text(errors))
    elif report.exit_code != 0 and not has_gates:
        for gate, text in gates.in_order(report.unmet_gates()):
            streams.complain(text, label=gate.outcome)
        streams.complain(str(gates.answer_of(report)), label="")


def _formatted(report: "Report", form: str) -> str:
    from resample_cli.commands.around.output_files import WRITERS

    if form in WRITERS:
        return without_ci_commands(WRITERS[form](report))
    coloured = sys.stdout.isatty() and streams.shows_colour()
    text = report.to_text(streams.width(), coloured)
    if form == "github":
        from resample_cli.output.formats.brief import to_annotations

        return to_annotations(report) + text
    return text
