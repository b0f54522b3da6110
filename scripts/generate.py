"""Writes what derives from the code: JSON Schemas, the functions' types, the manual's tables."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.json_schema import GenerateJsonSchema

from resample_cli.cli.help import TOPICS
from resample_cli.commands.around.keywords import PLURALS, keywords_of
from resample_cli.commands.table import COMMANDS, Command
from resample_cli.inference.reach import LIMIT_RULES, LimitRule
from resample_cli.inference.variance import OF_A_DIFFERENCE, OF_A_SCORE, VarianceRule
from resample_cli.options.flags import FLAGS, field_of, is_repeatable
from resample_cli.report import ReportData
from resample_cli.spec.keys import SpecKeys
from resample_cli.topics.citations import WORKS
from resample_cli.topics.reference import Reference

ROOT = Path(__file__).parent.parent

_STUB_START = """\
# Written by `make generated` from commands/table.py and options/groups.py. Do not edit.

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias

from pandas import DataFrame

from resample_cli.errors import InputError as InputError
from resample_cli.errors import ModelError as ModelError
from resample_cli.errors import ResampleError as ResampleError
from resample_cli.options.arguments import Trained as Trained
from resample_cli.commands.around.presentation import Report as Report
from resample_cli.version import __version__ as __version__

class Estimator(Protocol):
    def fit(self, *arguments: Any, **options: Any) -> Any: ...

class Splitter(Protocol):
    def split(self, *arguments: Any, **options: Any) -> Any: ...

FilePath: TypeAlias = str | PathLike[str]
Names: TypeAlias = str | Sequence[str]
Metric: TypeAlias = str | tuple[Callable[..., Any], Literal["higher", "lower"]] | Mapping[str, Any]
Spec: TypeAlias = FilePath | Mapping[str, Any] | Estimator | Trained | type
# With a name, as NAME=FILE on the command line.
Entry: TypeAlias = Spec | tuple[str, Spec]
Results: TypeAlias = FilePath | DataFrame | tuple[str, FilePath | DataFrame]
"""
_SPEC_PARAMETERS = {
    "one": ["spec: Spec"],
    "optional": ["spec: Spec | None = None"],
    "many": ["spec: Entry | Sequence[Entry]", "*more: Entry"],
}


def _written(annotation: Any) -> str:
    """A type as source code, without None and without the checks that it is annotated with."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _written(parts[0])
    if origin is Literal:
        return f"Literal[{', '.join(map(json.dumps, parts))}]"
    if parts:
        return " | ".join(_written(part) for part in parts if part is not type(None))
    return annotation.__name__


def _keyword_type(option: str) -> str:
    if FLAGS[option].keyword_type:
        return FLAGS[option].keyword_type
    return "Names" if is_repeatable(option) else _written(field_of(option).annotation)


def _function(command: Command) -> str:
    parameters = ["data: FilePath | DataFrame"] if command.data else []
    if command.takes_more_data:
        parameters = ["data: Results | Sequence[Results] | Mapping[str, Results]", "*more: Results"]
    if command.specs is not None:
        parameters += _SPEC_PARAMETERS[command.specs.count]
    if not any(parameter.startswith("*") for parameter in parameters):
        parameters.append("*")
    options = {option: option for option in keywords_of(command)}
    options |= {plural: option for plural, option in PLURALS.items() if option in options}
    parameters += [f"{name}: {_keyword_type(option)} = ..." for name, option in options.items()]
    lines = [
        f"def {command.name}(",
        *(f"    {parameter}," for parameter in parameters),
        f") -> {'str' if command.gives_text else 'Report'}:",
        f'    """{command.question}"""',
    ]
    return "\n".join(lines) + "\n"


def stub() -> str:
    """The text of resample_cli/__init__.pyi, which editors and type checkers read."""
    return "\n".join([_STUB_START, *map(_function, COMMANDS.values())])


_GENERATED = re.compile(r"(<!-- generated: (.+) -->\n)(?s:.*?)(<!-- end -->)")


def _table(reference: Reference) -> str:
    rows = (f"| {' | '.join(row)} |" for row in reference.rows)
    head = [f"| {' | '.join(reference.columns)} |", "|---" * len(reference.columns) + "|"]
    return "\n".join([*head, *rows]) + "\n"


def _of_rules(
    title: str, rules: Sequence[VarianceRule | LimitRule], above: Sequence[VarianceRule] = ()
) -> Reference:
    rows = [
        (f"`{r.name}`", "As above", "", "")
        if r in above
        else (f"`{r.name}`", r.when, r.gives, r.source or "Ours")
        for r in rules
    ]
    return Reference(title, ("Rule", "When", title, "Source"), rows)


def pages() -> dict[Path, str]:
    """Each page of the manual, with what follows its `generated` marks brought up to date."""
    references = [
        *(reference for topic in TOPICS.values() for reference in topic.references),
        _of_rules("The variance v of a score", OF_A_SCORE),
        _of_rules("The variance v of a difference", OF_A_DIFFERENCE, OF_A_SCORE),
        _of_rules("The limits of a score", LIMIT_RULES),
    ]
    parts = {reference.title: _table(reference) for reference in references}
    parts["References"] = "".join(f"- {work}\n" for work in WORKS.values())
    return {
        path: _GENERATED.sub(lambda m: m[1] + parts[m[2]] + m[3], path.read_text("utf-8"))
        for path in (ROOT / "docs").glob("*.md")
    }


def schemas() -> dict[str, dict[str, Any]]:
    dialect = {"$schema": GenerateJsonSchema.schema_dialect}
    models = {"result": ReportData, "spec": SpecKeys}
    return {name: dialect | model.model_json_schema() for name, model in models.items()}


if __name__ == "__main__":
    (ROOT / "resample_cli" / "__init__.pyi").write_text(stub(), encoding="utf-8")
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
    for name, schema in schemas().items():
        text = json.dumps(schema, indent=2) + "\n"
        (ROOT / "docs" / f"{name}.schema.json").write_text(text, encoding="utf-8")
