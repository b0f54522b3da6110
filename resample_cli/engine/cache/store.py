"""Each model's result on each split, stored as it finishes.

An entry is a zip of plain arrays and JSON. It holds no pickle, so reading one runs no code.
"""

import io
import json
import os
import uuid
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from resample_cli.engine.cache.fingerprint import Fingerprint, Unseen, model_fingerprint
from resample_cli.engine.cache.watch import (
    ABSENT,
    Dependencies,
    Watch,
    content_digest,
    variable_digest,
)
from resample_cli.engine.job import Job, SplitResult
from resample_cli.engine.model import Model
from resample_cli.errors import USER_FAILURES
from resample_cli.records import Ints, Outcomes, Split, digest
from resample_cli.text.phrases import cause, quoted

_ARRAYS = ("predicted", "probabilities", "margins")
_FACTS = (
    "coefficients", "choice", "best_inner_score", "fit_seconds", "predict_seconds",
    "preprocess_seconds", "rounds",
)  # fmt: skip


class Cache:
    def __init__(self, folder: str, note: Callable[[str], None]) -> None:
        self.folder = Path(folder).absolute()
        self._note = note
        self._declined: set[str] = set()
        self._writable = True
        self.watch = Watch()
        self._fingerprints: dict[Hashable, Fingerprint | None] = {}
        self._known_code: dict[str, str] = {}

    def decline(self, model: str, reason: str) -> None:
        """Say once that a model is not cached."""
        if model not in self._declined:
            self._declined.add(model)
            self._note(f"{quoted(model)} is not cached: {reason}.")

    def fingerprints(self, job: Job) -> list[Fingerprint | None]:
        """One per model of the job, and None for one whose code cannot be traced."""
        return [self._fingerprint(job, model) for model in job.models]

    def _fingerprint(self, job: Job, model: Model) -> Fingerprint | None:
        """Tracing code is slow, and a run that stops early asks again for each repeat."""
        asked = (job.with_training, job.with_coefficients, *(probe.key for probe in job.probes))
        key = (model.name, model.candidates, model.searched, job.dataset, job.threads, asked)
        if key not in self._fingerprints:
            try:
                self._fingerprints[key] = model_fingerprint(job, model, self._known_code)
            except USER_FAILURES as error:
                untraced = f"what its code holds cannot be traced ({cause(error)})"
                self.decline(model.name, str(error) if isinstance(error, Unseen) else untraced)
                self._fingerprints[key] = None
        return self._fingerprints[key]

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.npz"

    def read(self, key: str) -> dict[str, Any] | None:
        try:
            with np.load(self._path(key), allow_pickle=False) as entry:
                return dict(entry)
        except Exception:
            # Absent, or damaged in any way that the zip's checksums show: it is computed again.
            return None

    def write(self, key: str, arrays: dict[str, Any]) -> None:
        if not self._writable:
            return
        path, content = self._path(key), io.BytesIO()
        np.savez(content, **arrays)
        unfinished = path.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(content.getbuffer())
            unfinished.replace(path)
        except OSError as error:
            self._writable = False
            self._note(
                f"The cache {self.folder} cannot be written ({error.strerror}); going on without."
            )
        finally:
            with suppress(OSError):
                unfinished.unlink(missing_ok=True)


class SplitEntries:
    """One job's entries for one split."""

    def __init__(
        self, cache: Cache, job: Job, fingerprints: Sequence[Fingerprint | None], split: Split
    ) -> None:
        self._cache, self._fingerprints, self._split = cache, fingerprints, split
        self._job = job.for_split(split)

    @cached_property
    def _digest(self) -> str:
        givers = self._job.dataset.target.givers
        labels = [] if givers is None else [givers]
        return digest([self._split.train(), self._split.test, *labels])

    def load(self, position: int) -> SplitResult | None:
        fingerprint = self._fingerprints[position]
        if fingerprint is None:
            return None
        key = digest([fingerprint.digest, self._digest])
        entry = self._cache.read(key)
        if entry is None:
            return None
        try:
            facts = json.loads(str(entry["facts"]))
            if facts["key"] != key or not _are_unchanged(facts, fingerprint.home):
                return None
            read = {_moved(p, facts, fingerprint.home): facts["files"][p] for p in facts["read"]}
            return SplitResult(
                dependencies=Dependencies(read),
                outcomes=self._outcomes(entry, facts, "test", self._split.test),
                train_outcomes=self._outcomes(entry, facts, "train", self._split.train())
                if self._job.with_training
                else None,
                failed_candidates={int(index): why for index, why in facts["failed"].items()},
                warnings=Counter(facts["warnings"]),
                probed={name: entry[f"probed_{name}"] for name in facts["probed"]},
                **{name: facts[name] for name in _FACTS},
            )
        except (KeyError, TypeError, ValueError, AttributeError):
            return None

    def _outcomes(
        self, entry: dict[str, Any], facts: dict[str, Any], side: str, rows: Ints
    ) -> Outcomes:
        target, predicted = self._job.dataset.target, entry[f"{side}_predicted"]
        scores = [entry.get(f"{side}_{name}") for name in _ARRAYS[1:]]
        if any(array is not None and len(array) != len(rows) for array in (predicted, *scores)):
            raise ValueError("the entry is of other rows")
        probabilities, margins = scores
        needs = self._job.needs
        if probabilities is None and (needs.probabilities or (needs.ranking and margins is None)):
            raise ValueError("the entry lacks the scores that a metric needs")
        truth, is_single = target.values[rows], facts["single_precision"]
        return Outcomes(target, truth, predicted, probabilities, margins, is_single, rows)

    def store(self, position: int, result: SplitResult) -> None:
        """Store a model's result, unless it failed or could not serve every metric.

        The cause of a failure, such as a lack of memory, may pass.
        """
        fingerprint = self._fingerprints[position]
        if fingerprint is None or result.failure is not None or not result.serves_any_run:
            return
        read = result.dependencies if fingerprint.is_watched else Dependencies({})
        if read.doubt:
            self._cache.decline(self._job.models[position].name, read.doubt)
            return
        key = digest([fingerprint.digest, self._digest])
        facts = {name: getattr(result, name) for name in _FACTS}
        facts |= {"key": key, "failed": result.failed_candidates, "warnings": result.warnings}
        # A file that the model names and writes to, such as its log, is no input.
        named = fingerprint.named_files
        files = {p: named[p] for p in named if str(Path(p).absolute()) not in read.written}
        facts |= {
            "files": {**files, **read.files},
            "read": list(read.files),
            "variables": dict(read.variables),
            "home": fingerprint.home and str(fingerprint.home),
        }
        facts["single_precision"] = bool(result.outcomes and result.outcomes.single_precision)
        arrays = {
            f"{side}_{name}": getattr(outcomes, name)
            for side, outcomes in (("test", result.outcomes), ("train", result.train_outcomes))
            for name in _ARRAYS
            if getattr(outcomes, name, None) is not None
        }
        facts["probed"] = list(result.probed)
        arrays |= {f"probed_{name}": array for name, array in result.probed.items()}
        self._cache.write(key, {"facts": json.dumps(facts), **arrays})


def _are_unchanged(facts: Mapping[str, Any], home: Path | None) -> bool:
    """Whether the files and environment variables that the stored fit read are as they were.

    If the code has moved, as to another checkout, an absolute path may have moved with it or not.
    Then the file must be the same in each of the two places that has one.
    """
    for path, stored in facts["files"].items():
        found = {content_digest(path), content_digest(_moved(path, facts, home))}
        if (found - {ABSENT} or found) != {stored}:
            return False
    return all(variable_digest(name) == stored for name, stored in facts["variables"].items())


def _moved(path: str, facts: Mapping[str, Any], home: Path | None) -> str:
    """Where a stored path leads, if it has moved with the code."""
    if home is None or not Path(path).is_absolute() or facts["home"] == str(home):
        return path
    return os.path.normpath(home / os.path.relpath(path, facts["home"]))
