"""Work on its way to another process, or to another machine."""

import atexit
import importlib
import pickle
import shutil
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import cloudpickle

from resample_cli.engine.task import Work


def pack(work: Work, own: Mapping[str, Path] | None = None) -> bytes:
    """Pickle the work. `own` has the user's modules, for another machine that lacks them.

    Those go as they are in memory, and as source too, for an import within a function.
    """
    own = own or {}
    sources = {_relative_path(name, file): file.read_bytes() for name, file in own.items()}
    # A folder without __init__.py is a module too, but has no file.
    packages = {name.rsplit(".", depth)[0] for name in own for depth in range(name.count(".") + 1)}
    modules = [sys.modules[name] for name in packages if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return pickle.dumps((sources, cloudpickle.dumps(work)))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _relative_path(module: str, file: Path) -> str:
    folders = module.split(".") if file.stem == "__init__" else module.split(".")[:-1]
    return "/".join([*folders, file.name])


def unpack(packed: bytes) -> Work:
    sources, pickled = pickle.loads(packed)
    if sources:
        _make_importable(sources)
    work: Work = pickle.loads(pickled)
    return work


@cache
def _source_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="resample-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    sys.path.insert(0, folder)
    return Path(folder)


def _make_importable(sources: Mapping[str, bytes]) -> None:
    """Put the user's modules where a worker finds them, in the place of an earlier run's."""
    folder = _source_folder()
    shutil.rmtree(folder, ignore_errors=True)
    tops = {path.partition("/")[0].partition(".")[0] for path in sources}
    for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
        del sys.modules[name]
    for path, content in sources.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    importlib.invalidate_caches()
