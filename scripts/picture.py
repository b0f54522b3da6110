"""Draws the README's picture of the terminal, from a real run of its first command."""

import io
import os
import pty
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from html import escape
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

ROOT = Path(__file__).parent.parent
COLUMNS, CELL, LINE, BORDER = 80, 8.4, 20, 16


def _on_a_terminal(command: str) -> str:
    ours, theirs = pty.openpty()
    words = [sys.executable, "-m", "resample_cli", *shlex.split(command)[1:], "--quiet"]
    settings = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    settings |= {"COLUMNS": str(COLUMNS), "TERM": "xterm"}
    subprocess.run(words, stdout=theirs, cwd=ROOT, env=settings, check=True)
    os.close(theirs)
    shown = b""
    # Linux ends a closed terminal with an error.
    with suppress(OSError):
        while more := os.read(ours, 4096):
            shown += more
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


def _line(number: int, line: Text, console: Console) -> str:
    spans = []
    for text, style, _ in line.render(console):
        colour = style.color.get_truecolor(MONOKAI).hex if style and style.color else "#e6e6e6"
        spans.append(f'<tspan fill="{colour}">{escape(text, quote=False)}</tspan>')
    place = f'x="{BORDER}" y="{BORDER + LINE * (number + 0.7):g}"'
    return f'<text {place} xml:space="preserve">{"".join(spans)}</text>'


def picture() -> str:
    command = re.findall(r"^\$ (.*)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)[0]
    typed = f"$ {command}".replace(" --require", " \\\n    --require")
    lines = Text.from_ansi(f"{typed}\n{_on_a_terminal(command).rstrip()}").split(allow_blank=True)
    console = Console(file=io.StringIO())
    size = f'width="{COLUMNS * CELL + 2 * BORDER:g}" height="{len(lines) * LINE + 2 * BORDER}"'
    font = 'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>',
        f'<rect {size} rx="8" fill="#1e1e1e"/>',
        *(_line(number, line, console) for number, line in enumerate(lines)),
        "</svg>\n",
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    (ROOT / "docs" / "terminal.svg").write_text(picture(), encoding="utf-8")
