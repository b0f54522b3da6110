"""Finished replications on disk, each piece with the source files that made it.

A piece is run again only if one of those files has changed in more than its comments and layout.
"""

import ast
import importlib.metadata
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

import sklearn

from calibration.cells import Cell
from calibration.learners import LEARNERS
from calibration.trials import replicate
from resample_cli.records import digest

ROOT = Path(__file__).parent.parent
# Replications are stored in pieces of this many, so a stopped run loses little.
PIECE = 50
# The replications of a piece that are watched for the files they run. Watching is slow.
WATCHED = 1
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "lightgbm")
# A piece is named after what these say of its own cell.
_LISTS = {"calibration/cells.py", "calibration/populations.py", "calibration/store.py"}


@cache
def versions() -> str:
    return ", ".join(f"{name} {importlib.metadata.version(name)}" for name in _LIBRARIES)


def code_digest(source: str) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        is_definition = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if is_definition and ast.get_docstring(node):
            node.body = node.body[1:]
    return digest([ast.dump(tree)])


@cache
def _file_digest(file: str) -> str:
    path = ROOT / file
    return code_digest(path.read_text(encoding="utf-8")) if path.exists() else ""


@cache
def _with_constants(file: str) -> frozenset[str]:
    """A file, and those from which it imports a constant: they need run no function to matter."""
    files = {file}
    for node in ast.walk(ast.parse((ROOT / file).read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and any(one.name.isupper() for one in node.names):
            module = (node.module or "").replace(".", "/")
            for other in (f"{module}.py", f"{module}/__init__.py"):
                if (ROOT / other).exists():
                    files |= _with_constants(other)
    return frozenset(files)


@contextmanager
def _watching(paths: set[str]) -> Iterator[None]:
    """Note the file of every function that is called."""

    def note(frame: FrameType, event: str, argument: Any) -> None:
        paths.add(frame.f_code.co_filename)

    before = sys.gettrace()
    sys.settrace(note)
    try:
        yield
    finally:
        sys.settrace(before)


def _sources(paths: set[str]) -> dict[str, str]:
    own = [
        Path(path).relative_to(ROOT).as_posix()
        for path in paths
        if any(Path(path).is_relative_to(ROOT / name) for name in ("resample_cli", "calibration"))
    ]
    files = {file for one in own if one not in _LISTS for file in _with_constants(one)}
    return {file: _file_digest(file) for file in sorted(files - _LISTS)}


@dataclass(frozen=True)
class Piece:
    cell: Cell
    numbers: range
    folder: Path

    @property
    def path(self) -> Path:
        cell = self.cell
        population = replace(cell.source, about="", set_aside=False)
        learner = cell.learner and LEARNERS[cell.learner][1:]
        key = (cell.name, cell.metrics, population, learner, self.numbers, versions())
        return self.folder / f"{digest([repr(key)])}.json"

    def read(self) -> dict[str, Any]:
        return json.loads(self.path.read_text())

    @property
    def is_current(self) -> bool:
        if not self.path.exists():
            return False
        return all(_file_digest(file) == was for file, was in self.read()["sources"].items())

    def run(self) -> None:
        start, paths = time.perf_counter(), set[str]()
        # A tree on a small table takes less time to fit than its parameters take to check.
        with sklearn.config_context(skip_parameter_validation=True):
            with _watching(paths):
                runs = [replicate(self.cell, number) for number in self.numbers[:WATCHED]]
            runs += [replicate(self.cell, number) for number in self.numbers[WATCHED:]]
        content = {
            "seconds": time.perf_counter() - start,
            "sources": _sources(paths),
            "records": [record for run in runs for record in run],
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        unfinished = self.path.with_suffix(".tmp")
        unfinished.write_text(json.dumps(content))
        unfinished.replace(self.path)


def pieces_of(cell: Cell, most: int, folder: Path = ROOT / ".calibration") -> list[Piece]:
    count = min(cell.replications, most)
    return [Piece(cell, range(count)[at : at + PIECE], folder) for at in range(0, count, PIECE)]


def unfinished(pieces: list[Piece]) -> list[Piece]:
    """The pieces of one cell that must be run. If any is out of date, all are, since only a few
    replications of each were watched."""
    stored = [piece for piece in pieces if piece.path.exists()]
    if all(piece.is_current for piece in stored):
        return [piece for piece in pieces if piece not in stored]
    for piece in stored:
        piece.path.unlink()
    return pieces
