"""Runs a command so that it, its children and its folder never outlive the run."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from resample_cli.errors import FitFailure

# How much of the end of its messages an error quotes, in characters.
QUOTED = 400
# A process that is killed cannot clean up. This waits for its pipe to close, and then does.
_WATCHDOG = 'read line; rm -rf -- "$1"; kill -s KILL 0'


class CommandError(FitFailure):
    """The command failed, or what it wrote cannot be used."""


class SurplusLines(CommandError):
    """It wrote more predictions than it was asked for."""


def run(words: Sequence[str], folder: Path, timeout: float | None, group: int | None) -> None:
    """What the command prints goes into files of its folder."""
    with (folder / "stdout.txt").open("wb") as out, (folder / "stderr.txt").open("wb") as errors:
        try:
            process = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, process_group=group
            )
        except (OSError, ValueError) as error:
            raise CommandError(f"it could not be started: {error}.") from None
    try:
        code = process.wait(timeout)
    except subprocess.TimeoutExpired:
        raise CommandError(f"it was stopped after its `timeout` of {timeout:g} s.") from None
    finally:
        _end_with_children(process, group)
    if code != 0:
        how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        raise CommandError(f"it {how}.")


def last_words(folder: Path) -> str:
    """The end of the command's standard error or, if that is empty, of its standard output."""
    for name, stream in (("stderr.txt", "standard error"), ("stdout.txt", "output")):
        with suppress(OSError), (folder / name).open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 8 * QUOTED, 0))
            if text := " ".join(file.read().decode(errors="replace").split()):
                return f" Its {stream} ends: {'...' * (len(text) > QUOTED)}{text[-QUOTED:]}"
    return ""


def _end_with_children(process: "subprocess.Popen[bytes]", group: int | None) -> None:
    """Also after a clean exit, since a child that is left could write into a later split."""
    if group is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    # A program such as `timeout` makes a group of its own.
    for one in () if group is None else (group, process.pid):
        with suppress(OSError):
            os.killpg(one, signal.SIGKILL)
    process.kill()
    process.wait()


@contextmanager
def watched(folder: Path) -> Iterator[int | None]:
    """A process group to run in, which ends with this process. Windows has none."""
    if sys.platform == "win32":
        yield None
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, "sh", str(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as watchdog:
        try:
            yield watchdog.pid
        finally:
            # An interruption may come while a command starts, before anything else knows of it.
            with suppress(OSError):
                os.killpg(watchdog.pid, signal.SIGKILL)
