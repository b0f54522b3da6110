"""The short help of a command, and `resample help TOPIC`."""

import re
import textwrap
from collections.abc import Iterator

from resample_cli.commands.table import Command
from resample_cli.errors import InputError
from resample_cli.options.flags import FLAGS, GROUP_OF
from resample_cli.report import CODES
from resample_cli.text.phrases import nearest, quoted
from resample_cli.topics.findings import WARNINGS, of_code
from resample_cli.topics.metrics import METRICS
from resample_cli.topics.reference import Reference, Topic, without_markup
from resample_cli.topics.rules import RULES
from resample_cli.topics.spec import SPEC

TOPICS = {"metrics": METRICS, "rules": RULES, "spec": SPEC, "warnings": WARNINGS}
HINT = f"`resample help TOPIC` explains {', '.join(TOPICS)}, or a warning's code."
# A wider name gets a line of its own.
NAME_WIDTH = 26


def short_help(command: Command, width: int) -> str:
    arguments = [one for one in (command.data, command.specs) if one is not None]
    usage = " ".join(["resample", command.name, *(one.metavar for one in arguments), "[OPTIONS]"])
    entries = [(one.metavar, one.help) for one in arguments]
    for option in command.main_options:
        written = f"{', '.join(GROUP_OF[option].flag_names(option))} {FLAGS[option].metavar}"
        entries.append((written, FLAGS[option].summary))
    lines = [
        *(command.question, "", f"Usage: {usage}", ""),
        *_entries(entries, width),
        *("", "Examples:"),
        *(f"  resample {command.name} {example}" for example in command.examples),
        "",
        *textwrap.wrap(without_markup(f"--help has every option. {HINT}"), width),
    ]
    return "\n".join(lines) + "\n"


def topic_help(name: str, width: int) -> str:
    topic = _topic(name)
    lines = textwrap.wrap(without_markup(topic.opening), width)
    for reference in topic.references:
        lines += ["", *filter(None, [reference.title]), *_entries(_pairs(reference), width)]
    return "\n".join([*lines, "", f"The manual has more, in docs/{topic.page}."]) + "\n"


def _topic(name: str) -> Topic:
    if name in TOPICS:
        return TOPICS[name]
    if name in CODES:
        return of_code(CODES[name])
    if any(
        re.search(f"`{re.escape(name)}[`(]", row[0])
        for one in METRICS.references
        for row in one.rows
    ):
        return METRICS
    if name == "exit-codes":
        return RULES
    match = nearest(name, [*TOPICS, *CODES])
    remedy = f"Did you mean {quoted(match)}?" if match else HINT
    raise InputError(f"There is no help on {quoted(name)}.", remedy)


def _pairs(reference: Reference) -> list[tuple[str, str]]:
    """A row's first cell, and its others as sentences. A third follows its column's title."""
    pairs = []
    for name, meaning, *more in reference.rows:
        others = (
            f"{title}: {cell}." for title, cell in zip(reference.columns[2:], more, strict=True)
        )
        pairs.append((without_markup(name), without_markup(" ".join([f"{meaning}.", *others]))))
    return pairs


def _entries(entries: list[tuple[str, str]], width: int) -> Iterator[str]:
    indent = min(max(len(name) for name, _ in entries), NAME_WIDTH) + 4
    for name, text in entries:
        start = f"  {name}".ljust(indent)
        if len(name) > indent - 4:
            yield from textwrap.wrap(name, width, initial_indent="  ", subsequent_indent="  ")
            start = " " * indent
        yield from textwrap.wrap(
            text,
            width,
            initial_indent=start,
            subsequent_indent=" " * indent,
            break_on_hyphens=False,
        )
