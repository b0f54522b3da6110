"""Everything that decides a model's predictions, apart from the split, as one digest."""

import importlib.metadata
import modulefinder
import platform
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import joblib

from resample_cli.engine.task import Job
from resample_cli.records import Component, Model, digest
from resample_cli.version import __version__

_ALWAYS = ("numpy", "scipy", "pandas", "sklearn")


def model_fingerprint(job: Job, model: Model) -> str:
    """The model's name, the other models and the columns that it does not use are no part of it."""
    dataset, first = job.dataset, model.candidates[0]
    parts: list[object] = [library_versions(), job.seed, job.with_training, job.with_coefficients]
    parts += [dataset.target_digest, dataset.outcome.positive]
    parts += [(feature, dataset.column_digest(feature)) for feature in first.features]
    parts += [first.preprocess, first.target_transform]
    if first.preprocess == "as-given":
        parts += [joblib.hash(dataset.given[feature.name]) for feature in first.features]
    parts += [
        ([step.key for step in c.steps], c.estimator.key, c.threshold) for c in model.candidates
    ]
    modules = named_modules(model)
    if model.searched and job.tuning is not None:
        parts += [job.tuning.description, model.lower_is_simpler]
        parts += [column and column.codes for column in (dataset.group, dataset.time)]
        modules |= {job.tuning.metric.module} - {""}
    return digest([*parts, *map(_code_fingerprint, sorted(modules))])


def library_versions() -> dict[str, str]:
    versions = {name: __import__(name).__version__ for name in _ALWAYS}
    return {
        "resample": __version__,
        "python": ".".join(platform.python_version_tuple()[:2]),
        **versions,
    }


def named_modules(model: Model) -> set[str]:
    """The modules of every class and function in the model."""
    parts = [
        part for candidate in model.candidates for part in (*candidate.steps, candidate.estimator)
    ]
    return set(_modules_in(parts))


def _modules_in(value: Any) -> Iterator[str]:
    if isinstance(value, Component):
        yield from value.modules
        yield from _modules_in([*value.params.values(), value.prototype])
    elif hasattr(value, "get_params") and not isinstance(value, type):
        yield type(value).__module__
        yield from _modules_in(value.get_params(deep=False))
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _modules_in(item)
    elif callable(value) and isinstance(getattr(value, "__module__", None), str):
        yield value.__module__


def is_users_own(module: str) -> bool:
    """Whether a module lies outside the standard library and the installed packages."""
    file = getattr(sys.modules.get(module), "__file__", None)
    return module != "__main__" and file is not None and not _is_installed(Path(file))


def _is_installed(path: Path) -> bool:
    roots = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return any(path.resolve().is_relative_to(Path(root).resolve()) for root in roots)


def own_modules(module: str) -> tuple[dict[str, Path], set[str]]:
    """The user's files that a module imports, even within a function, and its other imports."""
    file = Path(str(sys.modules[module].__file__))
    root = file.parents[module.count(".") + (file.stem == "__init__")]
    folders = [str(root), *(entry for entry in sys.path if not _is_installed(Path(entry)))]
    finder = modulefinder.ModuleFinder(folders)
    try:
        finder.import_hook(module)
        found = {name: getattr(entry, "__file__", None) for name, entry in finder.modules.items()}
    except (ImportError, AttributeError, SyntaxError):
        # modulefinder cannot follow a package without __init__.py, so all beside it counts.
        package = root / module.partition(".")[0]
        found = {str(path): path for path in (*root.glob("*.py"), *package.rglob("*.py"))}
    files = {name: Path(path) for name, path in found.items() if path} | {module: file}
    return files, {name.partition(".")[0] for name in finder.badmodules}


def _code_fingerprint(module: str) -> str:
    library = module.partition(".")[0]
    # What a script or a notebook defines is pickled whole into the component's key.
    if library in (*_ALWAYS, "__main__"):
        return library
    file = getattr(sys.modules.get(module), "__file__", None)
    files, libraries = ([] if file is None else [Path(file)]), {library}
    if is_users_own(module):
        own, libraries = own_modules(module)
        files = [own[name] for name in sorted(own)]
    versions = [
        (name, importlib.metadata.version(name))
        for imported in sorted(libraries - set(_ALWAYS) - sys.stdlib_module_names)
        for name in _distributions().get(imported, ())
    ]
    return digest([*(file.read_bytes() for file in files), versions])


@cache
def _distributions() -> Any:
    return importlib.metadata.packages_distributions()
