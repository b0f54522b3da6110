"""A metric written with parameters, as in cost(fp=2,fn=Amount): one parser for all places."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from numpy.typing import NDArray

from resample_cli.errors import InputError
from resample_cli.metrics import ALIASES, Metric
from resample_cli.metrics.families import FAMILIES, FAMILY_ALIASES, Family, Parameter
from resample_cli.options.names import Name
from resample_cli.records import Target, digest
from resample_cli.text.phrases import listing, quoted

# Reads a column of the data for a metric. With True, it must hold a number in every row.
ReadColumn = Callable[[Name, bool], NDArray[Any]]

_CALL = re.compile(r"\s*([^()]+?)\s*(?:\((.*)\))?\s*", re.DOTALL)
_ARGUMENT = re.compile(r"""\s*(\w+)\s*=\s*("[^"]*"|'[^']*'|[^,=]*[^,=\s])\s*(?:,|$)""")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")


class Call(NamedTuple):
    name: str
    # A number, or else a word or a column's name.
    arguments: Mapping[str, float | str]


def json_key(text: str) -> str:
    """What the JSON calls a metric: the text without spaces."""
    return "".join(text.split())


def parse_call(text: str, where: str) -> Call:
    found = _CALL.fullmatch(text)
    rest, arguments = (found[2] or "").strip() if found else text, dict[str, float | str]()
    while found and (match := _ARGUMENT.match(rest)) and match[1] not in arguments:
        value = match[2][1:-1] if match[2][0] in "\"'" else match[2]
        arguments[match[1]] = float(value) if _NUMBER.fullmatch(match[2]) else value
        rest = rest[match.end() :].strip()
    if rest or found is None:
        raise InputError(
            f"The metric {quoted(text)} cannot be read.",
            f"Name each parameter once, as in {_examples(text) or 'cost(fp=2,fn=Amount)'}.",
            where,
        )
    return Call(found[1], arguments)


def families_of(text: str) -> list[Family]:
    name = text.partition("(")[0].strip().lower()
    name = {"ppv": "precision"}.get(name, name) if "=" in text else name
    name = FAMILY_ALIASES.get(name) or ALIASES.get(name, name)
    return [family for family in FAMILIES if family.name == name]


def _examples(text: str) -> str:
    forms = [f"{one.name}({one.example})" if one.example else one.name for one in families_of(text)]
    return " or ".join(forms)


def metric_from_call(text: str, target: Target, read_column: ReadColumn, where: str) -> Metric:
    """Build a metric of one of the families."""
    arguments = parse_call(text, where).arguments
    fitting = [
        family
        for family in families_of(text)
        if arguments.keys() <= family.parameters.keys() and (arguments or not family.example)
    ]
    if not fitting:
        given = f"does not take {listing(arguments)}" if arguments else "needs a parameter"
        together = " together" if len(arguments) > 1 else ""
        raise InputError(
            f"The metric {quoted(text.partition('(')[0].strip())} {given}{together}.",
            f"Write it like {_examples(text)}.",
            where,
        )
    family = fitting[0]
    values = {
        name: _value(name, family.parameters[name], written, read_column, where)
        for name, written in arguments.items()
    }
    name = json_key(text) if arguments else family.name
    key = digest(list(values.values()))
    metric = replace(family.make(**values), name=name, key=key, is_of_family=True)
    if family.for_classes is None or target.classes is None:
        return metric
    return family.for_classes(metric, arguments, target.classes, where)


def _value(
    name: str, takes: Parameter, written: float | str, read_column: ReadColumn, where: str
) -> Any:
    if isinstance(written, float) and takes.accepts(written):
        return written
    if isinstance(written, str) and written.lower() in takes.words:
        return written.lower()
    if isinstance(written, str) and takes.takes_column:
        return read_column(Name(written, where), True)
    shown = f"{written:g}" if isinstance(written, float) else written
    raise InputError(f"{name} cannot be {quoted(shown)}.", f"It takes {takes.in_words}.", where)
