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
_SUM = re.compile(r"(\w+\.(\w+))\[.*?\] (?:\+=|= \1\b.*\+)")
# A count of calls or of timings has fewer keys than one of categories.
MANY_KEYS = 10


def filled_containers(kind: type) -> list[Any]:
    """Those that the class's source leaves empty, and that are not empty now."""
    return list(_filled(kind, _statements_of(kind)).values())


def keeps_counts(model: Any) -> bool:
    """Whether a method adds to the entries of such a container, which a cache would only set."""
    statements = _statements_of(type(model))
    shared = _filled(type(model), statements)
    # An instance may have been given its own.
    names = {name for name, one in shared.items() if getattr(model, name) is one}
    sums = (_summed_in(node) for statement in statements for node in ast.walk(statement))
    return any(name in names and len(shared[name]) >= MANY_KEYS for name in sums)


def _summed_in(node: ast.AST) -> str:
    """The `n` of `self.n[key] += 1`, or of `self.n[key] = self.n.get(key, 0) + 1`."""
    if not isinstance(node, ast.Assign | ast.AugAssign):
        return ""
    found = _SUM.match(ast.unparse(node))
    return found[2] if found else ""


def _filled(kind: type, statements: Sequence[ast.stmt]) -> dict[str, Any]:
    found = {name: vars(kind).get(name) for one in statements for name in _made_empty(one)}
    return {name: one for name, one in found.items() if isinstance(one, dict | list | set) and one}


def _statements_of(kind: type) -> list[ast.stmt]:
    """Empty unless the class is the user's, and holds something.

    The source is not read without need, since the cache takes it for a file that the fit has read.
    """
    members = (one for name, one in vars(kind).items() if not name.startswith(("__", "_sklearn")))
    if not any(isinstance(one, dict | list | set) and one for one in members):
        return []
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    if file is None or is_installed(Path(file)):
        return []
    bodies = (
        node.body
        for node in ast.walk(syntax_tree(Path(file)))
        if isinstance(node, ast.ClassDef) and node.name == kind.__name__
    )
    return [statement for body in bodies for statement in body]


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
