"""Finished replications on disk, with their components and their truth.

A cell is run again if its first replication now comes out otherwise than the stored one does in a
replay. A changed rule therefore needs no fit, except in the cells that cannot be replayed.
"""

import ast
import gzip
import importlib.metadata
import json
import math
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import sklearn

from calibration import replay
from calibration.cells import Cell
from calibration.learners import LEARNERS
from calibration.trial import Record
from calibration.trials import replicate
from resample_cli import inference
from resample_cli.records import digest

ROOT = Path(__file__).parent.parent
# Replications are stored in pieces of this many, so a stopped run loses little.
PIECE = 50
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "lightgbm")
_RULE_FILES = ("default", "limits", "reach", "tails", "variance")
# A replay does not make these again.
_NOT_REPLAYED = ("method", "limits_set_by", "components")


@cache
def versions() -> str:
    return ", ".join(f"{name} {importlib.metadata.version(name)}" for name in _LIBRARIES)


def rules_digest() -> str:
    """Of the rules' code, without its words."""
    folder = Path(inference.__file__).parent
    trees = [ast.parse((folder / f"{name}.py").read_text(encoding="utf-8")) for name in _RULE_FILES]
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = ""
    return digest([ast.unparse(tree) for tree in trees])


def recorded(cell: Cell, number: int) -> list[Record]:
    """One replication by the real command."""
    # A tree on a small table takes less time to fit than its parameters take to check.
    with sklearn.config_context(skip_parameter_validation=True), replay.recording() as seen:
        records = replicate(cell, number)
    return [replay.with_components(record, seen) for record in records]


def _agree(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        keys = {*one, *other} - {*_NOT_REPLAYED}
        return all(_agree(one.get(key), other.get(key)) for key in keys)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_agree, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-7) or (math.isnan(one) and math.isnan(other))
    return bool(one == other)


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
        return self.folder / f"{digest([repr(key)])}.json.gz"

    def read(self) -> dict[str, Any]:
        return json.loads(gzip.decompress(self.path.read_bytes()))

    @property
    def has_stale_rules(self) -> bool:
        stored = self.read()
        records = (record for run in stored["runs"] for record in run)
        return stored["rules"] != rules_digest() and any(map(replay.needs_a_run, records))

    @property
    def equals_the_command(self) -> bool:
        """Whether the replay of its first replication is what the real command gives today."""
        try:
            stored = [replay.replayed(record) for record in self.read()["runs"][0]]
        except (AttributeError, TypeError):
            # The components are no longer those that were stored.
            return False
        return _agree(stored, json.loads(json.dumps(recorded(self.cell, self.numbers[0]))))

    def run(self) -> None:
        start = time.perf_counter()
        runs = [recorded(self.cell, number) for number in self.numbers]
        content = {"seconds": time.perf_counter() - start, "rules": rules_digest(), "runs": runs}
        self.folder.mkdir(parents=True, exist_ok=True)
        unfinished = self.path.with_suffix(".tmp")
        unfinished.write_bytes(gzip.compress(json.dumps(content).encode(), 1))
        unfinished.replace(self.path)


def pieces_of(cell: Cell, most: int, folder: Path = ROOT / ".calibration") -> list[Piece]:
    count = min(cell.replications, most)
    return [Piece(cell, range(count)[at : at + PIECE], folder) for at in range(0, count, PIECE)]


def unfinished(pieces: list[Piece]) -> list[Piece]:
    """The pieces of one cell that must be run."""
    stored = [piece for piece in pieces if piece.path.exists()]
    if not all(piece.equals_the_command for piece in stored[:2]):
        for piece in stored:
            piece.path.unlink()
        return pieces
    return [piece for piece in pieces if piece not in stored or piece.has_stale_rules]
