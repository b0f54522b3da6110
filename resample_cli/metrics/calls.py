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
from resample_cli.records import Dataset, digest
from resample_cli.text.phrases import listing, quoted

# Reads a column of the data for a metric. With True, it must hold a number in every row.
ReadColumn = Callable[[Name, bool], NDArray[Any]]

_CALL = re.compile(r"\s*([^()]+?)\s*(?:\((.*)\))?\s*", re.DOTALL)
_ARGUMENT = re.compile(r"""\s*(\w+)\s*=\s*("[^"]*"|'[^']*'|[^,=]*[^,=\s])\s*(?:,|$)""")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_AT_K = re.compile(r"(?i)\s*([a-z]+)\s*@\s*(\d+)\s*")
# Before an @, as libraries of retrieval write them.
_SHORT_NAMES = {"p": "precision", "r": "recall", "ap": "map", "rr": "mrr", "hit": "success"}
# Each is a number, or else a word or a column's name.
Arguments = Mapping[str, float | str]


def json_key(text: str) -> str:
    """What the JSON calls a metric: the text without spaces."""
    return "".join(text.split())


def parse_call(text: str, where: str) -> tuple[str, Arguments]:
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
    return found[1], arguments


def spelt_out(text: str) -> str:
    """ndcg(k=10) for nDCG@10. Any other text stays as it is."""
    if (found := _AT_K.fullmatch(text)) is None:
        return text
    return f"{_SHORT_NAMES.get(found[1].lower(), found[1].lower())}(k={found[2]})"


def families_of(text: str) -> list[Family]:
    text = spelt_out(text)
    name = text.partition("(")[0].strip().lower()
    name = {"ppv": "precision"}.get(name, name) if "=" in text else name
    name = FAMILY_ALIASES.get(name) or ALIASES.get(name, name)
    return [family for family in FAMILIES if family.name == name]


def _examples(text: str) -> str:
    forms = [f"{one.name}({one.example})" if one.example else one.name for one in families_of(text)]
    return " or ".join(forms)


def family_of(text: str, where: str) -> tuple[Family, Arguments]:
    """The family that takes the parameters which are written, and those parameters."""
    _, arguments = parse_call(spelt_out(text), where)
    for family in families_of(text):
        if arguments.keys() <= family.parameters.keys() and (arguments or not family.example):
            return family, arguments
    given = f"does not take {listing(arguments)}" if arguments else "needs a parameter"
    together = " together" if len(arguments) > 1 else ""
    raise InputError(
        f"The metric {quoted(spelt_out(text).partition('(')[0].strip())} {given}{together}.",
        f"Write it like {_examples(text)}.",
        where,
    )


class Called(NamedTuple):
    """A metric of one of the families, before it has met any data."""

    family: Family
    values: Mapping[str, Any]
    name: str
    # The other spelling that it was asked for by.
    alias: str


def called(text: str, read_column: ReadColumn, where: str) -> Called:
    family, arguments = family_of(text, where)
    values = {
        name: _value(name, family.parameters[name], written, read_column, where)
        for name, written in arguments.items()
    }
    name = json_key(spelt_out(text)) if arguments else family.name
    return Called(family, values, name, json_key(text) if spelt_out(text) != text else "")


def metric_from_call(text: str, dataset: Dataset, read_column: ReadColumn, where: str) -> Metric:
    """Build a metric of one of the families."""
    family, values, name, alias = called(text, read_column, where)
    of_data = {"dataset": dataset, "name": name, "where": where} if family.needs_dataset else {}
    metric = family.make(**values, **of_data)
    key = digest(list(values.values())) + metric.key
    metric = replace(metric, name=name, alias=alias, key=key, is_of_family=True)
    if family.for_classes is None or dataset.target.classes is None:
        return metric
    return family.for_classes(metric, values, dataset.target.classes, where)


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
