"""Everything that decides a model's predictions, apart from the split, as one digest."""

import importlib
import importlib.metadata
import os
import platform
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath
from typing import Any

from resample_cli.engine.cache.watch import content_digest
from resample_cli.engine.fitting.shared_fits import preparation_of
from resample_cli.engine.job import Job
from resample_cli.engine.model import Model
from resample_cli.engine.own_code.file_names import file_names_in
from resample_cli.engine.own_code.modules import file_of, import_closure, is_users_own
from resample_cli.engine.own_code.traced import as_loaded, traced_model
from resample_cli.estimators.introspection import parts_of
from resample_cli.pickling import trace
from resample_cli.records import digest
from resample_cli.version import __version__

_ALWAYS = ("numpy", "scipy", "pandas", "sklearn")


# Raised whenever this code changes what an entry holds, or how it was computed.
CACHE_FORMAT = 11


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    # Whether the model runs code beyond scikit-learn's, which may read files.
    is_watched: bool
    # The folder of the user's first module, from which code finds files by its own __file__.
    home: Path | None
    # The digests of the files that it names.
    named_files: Mapping[str, str]


class Unseen(Exception):
    """A model depends on something that the cache cannot see. The message says on what."""


def model_fingerprint(job: Job, model: Model, known_code: dict[str, str]) -> Fingerprint:
    """Digest everything that decides a model's predictions, apart from the split.

    The model's name, the other models and the columns that it does not use are no part of it.
    `known_code` keeps each module's digest for the run, since fitting may change what it holds.
    Raises whatever pickling does, if the model or one of its modules holds what cannot be.
    """
    dataset, first = job.dataset, model.candidates[0]
    parts: list[object] = [CACHE_FORMAT, library_versions(), job.sklearn_config, job.seed]
    parts += [job.threads, job.with_training, job.with_coefficients]
    parts += [dataset.target_digest, dataset.target.positive]
    parts += [*preparation_of(first), *map(dataset.column_digest, first.features)]
    parts += [probe.key for probe in job.probes]
    if dataset.target.weights is not None and (first.weighted or model.searched):
        parts.append(dataset.target.weights.digest)
    if model.only_ranks:
        parts.append(dataset.series)
    if first.preprocess == "raw":
        raw = (part for feature in first.features for part in dataset.raw[feature.name].parts)
        parts += [(part.name, str(part.dtype), digest([part.index.to_numpy()])) for part in raw]
    if first.early_stopping is not None and job.validation is not None:
        parts += [job.validation.key]
        parts += [column and column.codes for column in (dataset.group, dataset.time)]
    traced = traced_model(model, job.tuner)
    parts += [traced.digest, *((len(c.steps), c.threshold) for c in model.candidates)]
    if model.searched and job.tuner is not None:
        parts += [job.tuner.key, model.lower_is_simpler]
        parts += [column and column.codes for column in (dataset.group, dataset.time)]
    closure = import_closure(traced.modules)
    for module, file in sorted(closure.own.items()):
        if module not in known_code:
            known_code[module] = digest([file.read_bytes(), as_loaded(module)])
        parts.append(known_code[module])
    libraries = closure.libraries - set(_ALWAYS) - sys.stdlib_module_names
    parts += map(_installed_digest, sorted(libraries))
    # A package can be edited where it is installed.
    files = (file_of(name) for name in sorted(traced.modules) if name.split(".")[0] in libraries)
    parts += [content_digest(str(file)) for file in files]
    is_watched = bool(closure.own or libraries) or traced.has_script_code or reads_files(model)
    files_named: set[str] = set()
    if is_watched:
        parts += _built_digests(model)
        files_named = _named_files(model, closure.own) | _files_in_source(closure.own.values())
    named = {path: content_digest(path) for path in files_named}
    home = closure.own[min(closure.own)].parent if closure.own else None
    return Fingerprint(digest(parts), is_watched, home, named)


def reads_files(model: Model) -> bool:
    """Whether a vectorizer of scikit-learn's takes its column for the names of files."""
    return any(
        str(getattr(part, "input", None)) == "filename"
        for component in model.components
        for part in parts_of(component.build())
    )


def _built_digests(model: Model) -> list[str]:
    """What the user's functions and classes build. That may depend on anything at all."""
    own = (one for one in model.components if _is_builder(one.factory))
    return [trace(component.build()).digest for component in own]


def _is_builder(factory: Any) -> bool:
    module = factory.__module__
    return not isinstance(factory, type) or module == "__main__" or is_users_own(module)


def _files_in_source(sources: Iterable[Path]) -> set[str]:
    files: set[str] = set()
    for source in sources:
        found = file_names_in(source)
        if found.blind_call is not None:
            raise Unseen(f"what {found.blind_call} reads in {source.name} cannot be seen")
        files |= found.files
    return files


def _named_files(model: Model, modules: Iterable[str]) -> set[str]:
    """The files that a parameter or a constant names. Compiled code may open them unseen."""
    values: list[Any] = []
    for component in model.components:
        values += component.params.values()
        for inner in parts_of(component.objects()):
            values += getattr(inner, "__dict__", {}).values()
    for module in modules:
        members = getattr(sys.modules.get(module), "__dict__", {})
        values += [value for name, value in members.items() if not name.startswith("__")]
    texts = {os.fspath(value) for value in values if isinstance(value, str | PurePath)}
    return {text for text in texts if os.path.isfile(text)}  # noqa: PTH113


@cache
def _installed_digest(library: str) -> str:
    """Of the files that a library was installed with, and the versions of all that it requires.

    A team's own package is often installed again with new code and the same version.
    """
    parts: list[object] = []
    waiting, seen = list(_distributions().get(library, ())), set()
    for name in waiting.copy():
        record = importlib.metadata.distribution(name).read_text("RECORD") or ""
        # The lines without a hash are bytecode, and those outside the folder name this machine.
        hashed = (line for line in record.splitlines() if "=" in line and ".dist-info/" not in line)
        parts += sorted(line for line in hashed if not line.startswith(".."))
    while waiting:
        name = waiting.pop(0).lower()
        if name not in seen:
            seen.add(name)
            with suppress(importlib.metadata.PackageNotFoundError):
                parts.append((name, importlib.metadata.version(name)))
                required = importlib.metadata.requires(name) or ()
                always = (line for line in required if "extra" not in line.partition(";")[2])
                waiting += [re.split(r"[^\w.-]", line)[0] for line in always]
    return digest(parts)


@cache
def _distributions() -> Mapping[str, list[str]]:
    return importlib.metadata.packages_distributions()


def library_versions(others: Iterable[str] = ()) -> dict[str, str]:
    versions = {
        name: str(getattr(importlib.import_module(name), "__version__", ""))
        for name in (*_ALWAYS, *others)
    }
    python = ".".join(platform.python_version_tuple()[:2])
    return {"resample": __version__, "python": python, **versions}
