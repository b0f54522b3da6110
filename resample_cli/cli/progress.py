"""Progress with the time left: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from resample_cli.cli import streams
from resample_cli.records import Progress

# Seconds before anything is shown, and between updates.
TERMINAL_DELAY, TERMINAL_PAUSE, LOG_PAUSE = 1.0, 0.1, 30.0
BAR_WIDTH = 30


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


class ShownProgress(Progress):
    """Draws from the caller's own thread, as a thread of its own would make forking unsafe."""

    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._total = self._done = self._drawn = 0

    def add(self, steps: int) -> None:
        if self._total == 0:
            self._start = time.monotonic()
            self._due = self._start + (TERMINAL_DELAY if self._on_terminal else LOG_PAUSE)
        self._total += steps

    def advance(self) -> None:
        self._done += 1
        now = time.monotonic()
        if now < self._due or self._done >= self._total:
            return
        left = (now - self._start) * (self._total - self._done) / self._done
        text = f"{self._done:,} of {self._total:,} splits, about {_clock(left)} left"
        if self._on_terminal:
            filled = BAR_WIDTH * self._done // self._total
            self._draw(f"{'━' * filled}{'·' * (BAR_WIDTH - filled)} {text}")
        else:
            print(text, file=sys.stderr, flush=True)
        self._due = now + (TERMINAL_PAUSE if self._on_terminal else LOG_PAUSE)

    def note(self, message: str) -> None:
        self.clear()
        streams.complain(message, label="note")

    def _draw(self, line: str) -> None:
        print(f"\r{line.ljust(self._drawn)}\r", end="", file=sys.stderr, flush=True)
        self._drawn = len(line)

    def clear(self) -> None:
        if self._drawn:
            self._draw("")


@contextmanager
def shown_progress(quiet: bool) -> Iterator[Progress]:
    progress = ShownProgress()
    try:
        yield Progress() if quiet else progress
    finally:
        progress.clear()
