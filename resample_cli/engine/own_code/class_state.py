"""Containers in the body of a user's class, such as `means = {}`, which all instances share."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any

from resample_cli.engine.own_code.modules import is_installed, syntax_tree

_EMPTY = re.compile(r"\{\}|\[\]|(dict|list|set)\(\)|(\w+\.)?(defaultdict\(.*|Counter\(\))")


def filled_containers(kind: type) -> list[Any]:
    """Those that the class's source leaves empty, and that are not empty now."""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    if file is None or is_installed(Path(file)):
        return []
    bodies = (
        node.body
        for node in ast.walk(syntax_tree(Path(file)))
        if isinstance(node, ast.ClassDef) and node.name == kind.__name__
    )
    names = [name for body in bodies for statement in body for name in _made_empty(statement)]
    found = (vars(kind).get(name) for name in names)
    return [one for one in found if isinstance(one, dict | list | set) and one]


def _made_empty(statement: ast.stmt) -> list[str]:
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or statement.value is None:
        return []
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    return list(map(ast.unparse, targets)) if _EMPTY.fullmatch(ast.unparse(statement.value)) else []


@contextmanager
def emptied(containers: Sequence[Any]) -> Iterator[None]:
    kept = list(map(copy, containers))
    try:
        for container in containers:
            container.clear()
        yield
    finally:
        for container, content in zip(containers, kept, strict=True):
            container.clear()
            (container.extend if isinstance(container, list) else container.update)(content)
