"""A command as it is written: words with placeholders, which never pass through a shell."""

import json
import re
import shlex
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from string import Formatter
from typing import Any

from resample_cli.engine.own_code.mentions import module_files
from resample_cli.errors import InputError
from resample_cli.text.phrases import listing, quoted

# The placeholders that resample fills. Any other is a parameter.
OURS = ("train", "test", "out", "dir", "seed")
_OPERATORS = {"|", "||", "&", "&&", ";", "<", ">", ">>", "2>", "2>&1"}
_SHELLS = {"sh", "bash", "dash", "ksh", "zsh"}


@dataclass(frozen=True)
class Template:
    words: tuple[str, ...]

    @property
    def placeholders(self) -> set[str]:
        return {name for word in self.words for name in _names_in(word)}

    @property
    def fixed_words(self) -> list[str]:
        """Those without a placeholder, what follows `=` in each, and the file of a module."""
        plain = [word.format() for word in self.words if not _names_in(word)]
        values = [word.partition("=")[2] for word in plain if "=" in word]
        return [*plain, *values, *map(str, module_files(" ".join(plain)))]

    def filled(self, values: Mapping[str, Any]) -> list[str]:
        texts = {name: as_argument(value) for name, value in values.items()}
        return [word.format_map(texts) for word in self.words]

    def __str__(self) -> str:
        return " ".join(
            w if re.fullmatch(r"[\w{}=./:-]+", w) else shlex.quote(w) for w in self.words
        )


def as_argument(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _names_in(word: str) -> list[str]:
    return [
        name + (f"!{conversion}" if conversion else "") + (f":{form}" if form else "")
        for _, name, form, conversion in Formatter().parse(word)
        if name is not None
    ]


def is_command(argument: str) -> bool:
    return "{test}" in argument


def read_template(
    written: str | Sequence[str], parameters: Collection[str], where: str
) -> Template:
    """Refuse a command that could not do what it seems to say."""
    try:
        template = Template(tuple(shlex.split(written) if isinstance(written, str) else written))
        used = template.placeholders
    except ValueError as error:
        remedy = "Close every quote, and write a brace of the command's own twice: {{ and }}."
        raise InputError(f"The command cannot be read: {error}.", remedy, where) from None
    _check_placeholders(used, parameters, where)
    _check_no_shell(template.words, isinstance(written, str), where)
    program = template.words[0]
    if not _names_in(program) and shutil.which(program) is None:
        remedy = "Install it, or give its path."
        if Path(program).is_file():
            remedy = f"Put its interpreter before it, or make it executable and write ./{program}."
        raise InputError(f"There is no program {quoted(program)} to run.", remedy, where)
    return template


def _check_placeholders(used: set[str], parameters: Collection[str], where: str) -> None:
    for name in ("test", "out"):
        if name not in used:
            raise InputError(
                f"The command lacks {{{name}}}.",
                "It reads the rows to predict from {test}, and writes its predictions to {out}.",
                where,
            )
    for name in sorted(used - {*OURS, *parameters}):
        raise InputError(
            f"Nothing fills {quoted(f'{{{name}}}')} in the command.",
            f"Give it under `params` or `search`, or use {listing(f'{{{one}}}' for one in OURS)}. "
            "Write a brace of the command's own twice: {{ and }}.",
            where,
        )
    for name in parameters:
        if name in OURS or "__" in name or not name.isidentifier():
            remedy = "Name it with letters, digits and single underscores, unlike resample's own."
            raise InputError(f"A command's parameter cannot be {quoted(name)}.", remedy, where)
        if name not in used:
            remedy = f"Add {{{name}}} to it, or remove the parameter."
            raise InputError(f"The command never uses {quoted(name)}.", remedy, where)


def _check_no_shell(words: Sequence[str], was_one_text: bool, where: str) -> None:
    remedy = 'Put it in a script, or pass arguments: sh -c \'fit "$1" > "$2"\' sh {test} {out}'
    if was_one_text and (operators := _OPERATORS.intersection(words)):
        problem = f"The command runs without a shell, so {quoted(min(operators))} would do nothing."
        raise InputError(problem, remedy, where)
    for position, word in enumerate(words):
        if Path(word).name in _SHELLS:
            options = list(takewhile(lambda one: one.startswith("-"), words[position + 1 :]))
            code = words[position + 1 + len(options) :][:1]
            if any(re.fullmatch(r"-\w*c\w*", one) for one in options) and any(map(_names_in, code)):
                raise InputError("A placeholder there would become shell code.", remedy, where)
