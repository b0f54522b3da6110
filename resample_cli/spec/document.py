"""A YAML file as plain values that remember their lines.

PyYAML's own types would surprise: 1e-3 as text, `no` as false, a repeated key as an override.
So every scalar stays text, except the values of estimators' parameters.
"""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from resample_cli import limits
from resample_cli.errors import InputError
from resample_cli.tables import files
from resample_cli.text.phrases import quoted

Location = tuple[str | int, ...]

_NULL = ("", "~", "null", "Null", "NULL")
_WORDS = {"none": None, "true": True, "yes": True, "on": True, "false": False, "no": False,
          "off": False, ".inf": math.inf, "-.inf": -math.inf, ".nan": math.nan}  # fmt: skip
_INTEGER = re.compile(r"[-+]?[0-9][0-9_]{0,30}")
_FLOAT = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# A comment on a line of its own goes with that line.
_COMMENT = re.compile(r"(\r?\n)?[ \t]*#[^\r\n]*")
_TAG = re.compile(r"(&\S+\s+)?!\S")
_PLAIN_TAGS = tuple(f"tag:yaml.org,2002:{kind}" for kind in ("float", "int", "bool", "null"))
# Text pasted from a web page or a chat has these, and YAML would take them for letters.
_ODD_SPACES = re.compile(r"[\xa0\u2000-\u200a\u202f\u3000]")


@dataclass
class Document:
    source: str
    content: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    text: str = ""
    _values: int = 0

    def at(self, *location: str | int) -> str:
        """The file and line of a value or, failing that, of the nearest one that holds it."""
        while location and location not in self.lines:
            location = location[:-1]
        return f"{self.source}, line {self.lines[location]}" if location else self.source

    @property
    def text_without_comments(self) -> str:
        """For a page that others will read. Comments are often not meant for them."""
        if not self.lines:
            return self.text
        parts, position = [], 0
        for token in yaml.scan(self.text, yaml.SafeLoader):
            start, end = max(token.start_mark.index, position), token.end_mark.index
            own = self.text[start:end]
            if getattr(token, "style", None) in ("|", ">"):
                header, line_break, rest = own.partition("\n")
                own = _COMMENT.sub("", header) + line_break + rest
            parts += [_COMMENT.sub("", self.text[position:start]), own]
            position = max(end, position)
        return "".join(parts).lstrip("\r\n")

    def convert(self, node: yaml.Node, location: Location, typed: bool) -> Any:
        self._values += 1
        if len(location) > limits.SPEC_DEPTH or self._values > limits.SPEC_VALUES:
            raise self.too_large(node.start_mark.line + 1)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location, typed)
        if isinstance(node, yaml.SequenceNode):
            for position, item in enumerate(node.value):
                self.lines[*location, position] = item.start_mark.line + 1
            return [self.convert(n, (*location, i), typed) for i, n in enumerate(node.value)]
        assert isinstance(node, yaml.ScalarNode)
        if _TAG.match(self.text, node.start_mark.index):
            if node.tag.endswith(":str"):
                return node.value
            if typed and node.tag in _PLAIN_TAGS:
                with suppress(ValueError, KeyError):
                    return yaml.SafeLoader("").construct_object(node)
        if node.style is None and node.value in _NULL:
            return None
        return _typed(node.value) if node.style is None and typed else node.value

    def _mapping(self, node: yaml.MappingNode, location: Location, typed: bool) -> dict[Any, Any]:
        merged: dict[Any, Any] = {}
        own: dict[Any, Any] = {}
        for key_node, value_node in node.value:
            where = f"{self.source}, line {key_node.start_mark.line + 1}"
            if not isinstance(key_node, yaml.ScalarNode):
                raise InputError("A key must be a plain name.", "Check the brackets.", where)
            if key_node.tag == "tag:yaml.org,2002:merge":
                merged = self._merge(value_node, location, typed, where) | merged
                continue
            name = key_node.value
            # JSON quotes every key. A quoted 007 can only be a name.
            is_name = key_node.style is not None and re.match(r"0\d", name)
            key = _typed(name) if typed and _INTEGER.fullmatch(name) and not is_name else name
            if key in own:
                raise InputError(
                    f"The key {quoted(name)} appears twice; the first is on line "
                    f"{self.lines[*location, key]}.",
                    "Remove or rename one of them.",
                    where,
                )
            self.lines[*location, key] = key_node.start_mark.line + 1
            holds_values = name in ("params", "search") and location != ("models",)
            own[key] = self.convert(value_node, (*location, key), typed or holds_values)
        return merged | own

    def _merge(self, node: yaml.Node, location: Location, typed: bool, where: str) -> Any:
        """The keys that `<<: *anchor` brings in."""
        merged: dict[Any, Any] = {}
        for part in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            # The extra level counts towards the depth limit, which stops a merge of itself.
            keys = self.convert(part, (*location, "<<"), typed)
            if not isinstance(keys, dict):
                raise InputError("Only a mapping can be merged with <<.", "Remove the line.", where)
            merged = keys | merged
        return merged

    def too_large(self, line: int) -> InputError:
        return InputError(
            f"The spec nests more than {limits.SPEC_DEPTH} deep, or expands to more than "
            f"{limits.SPEC_VALUES:,} values.",
            "Look for aliases that repeat one another. For many values, use a range with `trials`.",
            f"{self.source}, line {line}",
        )


def _typed(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text.replace("_", ""))
    return float(text) if _FLOAT.fullmatch(text) else text


def read_document(path: str) -> Document:
    files.require_file(path)
    try:
        with Path(path).open("rb") as file:
            content = file.read(limits.SPEC_BYTES + 1)
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.", where=path) from error
    if len(content) > limits.SPEC_BYTES:
        raise InputError(
            f"The spec is larger than {limits.SPEC_BYTES:,} bytes.",
            "The data file comes first on the command line, and the spec second.",
            path,
        )
    if path.endswith(".py"):
        raise InputError(
            "This is Python code, not a spec.",
            f"Name the function in it that returns the model, as in {Path(path).stem}:build.",
            path,
        )
    decoded, _ = files.decode(content, path)
    text = _ODD_SPACES.sub(" ", decoded)
    document = Document(path, text=text)
    try:
        _check_nesting(text, document)
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or " ".join(str(error).split())
        raise InputError(
            f"This is not valid YAML: {problem}.",
            "Indent with spaces, not tabs; close every bracket and quote; and put quotes round "
            "text that holds ': '.",
            f"{path}, line {mark.line + 1}" if mark else path,
        ) from error
    document.content = None if root is None else document.convert(root, (), False)
    return document


def _check_nesting(text: str, document: Document) -> None:
    """PyYAML composes by recursion, so depth is measured on its flat stream of events."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, yaml.SafeLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.SPEC_DEPTH or count > limits.SPEC_VALUES:
            raise document.too_large(event.start_mark.line + 1 if event.start_mark else 1)
