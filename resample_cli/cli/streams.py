"""Standard output carries only the result; everything else goes to standard error."""

import errno
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TextIO

from resample_cli.errors import InputError
from resample_cli.text.printable import printable, without_ci_commands

NARROWEST, PLAIN_WIDTH, WIDEST = 40, 80, 120


def prepare() -> None:
    """Give a file or pipe UTF-8 whatever the locale, and a closed stream somewhere to go."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            # Otherwise the next file that is opened would get this number, and the stream's text.
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            setattr(sys, name, os.fdopen(number, "w" if number else "r", closefd=False))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def width() -> int:
    """That of the terminal. A file or a pipe always gets the same."""
    if not sys.stdout.isatty():
        return PLAIN_WIDTH
    return min(max(shutil.get_terminal_size().columns, NARROWEST), WIDEST)


def shows_colour() -> bool:
    """Whether the terminal takes colour codes. A Windows console does only in its VT mode."""
    from rich.console import Console

    is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return is_wanted and not Console(file=sys.stdout).legacy_windows


def _is_closed_pipe(error: OSError) -> bool:
    # Windows reports it as an invalid argument.
    return isinstance(error, BrokenPipeError) or (
        sys.platform == "win32" and error.errno == errno.EINVAL
    )


def _send(stream: TextIO, text: str) -> None:
    if stream.closed:
        # The user's code has closed it, which does not close the descriptor behind it.
        stream = os.fdopen(1 if stream is sys.stdout else 2, "w", closefd=False, encoding="utf-8")
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # What is still buffered must go nowhere, or Python fails again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader such as `head` may stop early. That changes no gate's outcome.
        if stream is sys.stdout and not _is_closed_pipe(error):
            raise InputError(f"Standard output cannot be written: {error.strerror}.") from error


def write(text: str) -> None:
    _send(sys.stdout, text)


def complain(message: str, label: str = "error") -> None:
    lines = "\n".join(map(printable, message.splitlines()))
    _send(sys.stderr, without_ci_commands(f"{label}: {lines}\n" if label else f"{lines}\n"))


def are_one() -> bool:
    """Whether both streams go to one terminal or file, where a message would appear twice."""
    with suppress(OSError, ValueError):
        out, err = (os.fstat(stream.fileno()) for stream in (sys.stdout, sys.stderr))
        # On Windows, pipes and consoles have no number by which to tell them apart.
        if out.st_ino == 0:
            return sys.stdout.isatty() and sys.stderr.isatty()
        return os.path.samestat(out, err)
    return False


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Keeps what estimators print, also from compiled code, out of the result."""
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _flush_native_output()
        os.dup2(original, 1)
        os.close(original)


def _flush_native_output() -> None:
    import ctypes

    if sys.__stdout__ is not None and not sys.__stdout__.closed:
        sys.__stdout__.flush()
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
