"""Stores what this version offers, so that the tests can hold later versions to it."""

import inspect
import json
from collections.abc import Iterator
from typing import Any

import typer

import resample_cli
from resample_cli.cli.app import application
from resample_cli.commands.around.keywords import PLURALS, keywords_of
from resample_cli.commands.table import COMMANDS
from resample_cli.metrics import METRICS
from resample_cli.options.flags import FLAGS, choices_in, field_of, flag_name
from resample_cli.report import CODES, ReportData
from scripts.generate import ROOT, schemas


def key_paths(schema: dict[str, Any], node: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """Every key of a JSON Schema as a dotted path, with * for an item or a name."""
    if "$ref" in node:
        yield from key_paths(schema, schema["$defs"][node["$ref"].rpartition("/")[2]], prefix)
    for alternative in node.get("anyOf", []):
        yield from key_paths(schema, alternative, prefix)
    for inner in (node.get("items"), node.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from key_paths(schema, inner, f"{prefix}*.")
    for key, inner in node.get("properties", {}).items():
        yield prefix + key
        yield from key_paths(schema, inner, f"{prefix}{key}.")


def _command(name: str) -> dict[str, str]:
    app: Any = typer.main.get_command(application())
    flags = (flag for one in app.commands[name].params for flag in one.opts if flag[0] == "-")
    parameters = inspect.signature(getattr(resample_cli, name)).parameters.values()
    keywords = list(keywords_of(COMMANDS[name]))
    return {
        "flags": " ".join(flags),
        "arguments": " ".join(p.name for p in parameters if p.kind <= p.VAR_POSITIONAL),
        "keywords": " ".join([*keywords, *(many for many in PLURALS if PLURALS[many] in keywords)]),
    }


def surface() -> dict[str, Any]:
    fields = {flag_name(option): field_of(option) for option in FLAGS}
    choices = {flag: " ".join(choices_in(field.annotation)) for flag, field in fields.items()}
    defaults = {flag: field.default for flag, field in fields.items()}
    members = {*dir(resample_cli.Report)} - {*dir(ReportData)}
    return {
        "public": sorted(resample_cli.__all__),
        "commands": {name: _command(name) for name in COMMANDS},
        "choices": {flag: own for flag, own in choices.items() if own},
        "defaults": {flag: own for flag, own in defaults.items() if type(own) in (int, float, str)},
        "warnings": " ".join(sorted(CODES)),
        "metrics": " ".join(METRICS),
        "report_members": " ".join(sorted(name for name in members if name[0] != "_")),
        **{f"{name}_keys": list(key_paths(one, one)) for name, one in schemas().items()},
    }


if __name__ == "__main__":
    path = ROOT / "tests" / "stored" / f"surface-{resample_cli.__version__}.json"
    path.write_text(json.dumps(surface(), indent=1) + "\n", encoding="utf-8")
