"""Records what fits read, so that a stored result is used only while that is the same.

Python's audit hooks (PEP 578) report every open(), also that of an import. They report neither a
look at a file nor one at an environment variable, so those functions are wrapped. Nothing shows
what compiled code opens by itself.
"""

import hashlib
import importlib.util
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from resample_cli.engine.own_code.modules import is_installed
from resample_cli.records import digest

ABSENT = "absent"
_SYSTEM = ("/proc/", "/sys/", "/dev/")
# After these, a fit may depend on anything.
_BEYOND_SIGHT = frozenset({"subprocess.Popen", "os.system", "os.posix_spawn", "socket.connect"})
# These start programs only to learn about the machine.
_ASK_THE_MACHINE = ("joblib.externals.loky.backend.context", "threadpoolctl", "ctypes", "platform")
_READS = frozenset({"open", "os.listdir", "os.scandir", "sqlite3.connect"})
# What these look up decides how a fit is run, and not what it predicts.
_MACHINERY = (
    "resample_cli", "sklearn", "numpy", "scipy", "pandas", "joblib", "threadpoolctl", "xgboost",
    "lightgbm", "catboost", "pyarrow", "narwhals", "importlib", "shutil", "tempfile",
)  # fmt: skip

_active: "Watch | None" = None


# Stands for the names of all environment variables. No variable can have this name.
EVERY_NAME = "="


@dataclass
class Watch:
    """What the fits of one run have read in this process.

    It is kept across fits, since code may read a file once and remember it.
    """

    # By path: its size and time when it was opened, to notice a change during the fit.
    opened: dict[str, tuple[int, int] | None] = field(default_factory=dict)
    # What the fits wrote anew, and what they wrote to in any way, as absolute paths.
    replaced: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    # The digest of each environment variable that the fits looked up.
    variables: dict[str, str] = field(default_factory=dict)
    # Why the fits may depend on more than these files, if they may.
    doubt: str = ""
    _thread: int = 0

    @contextmanager
    def watching(self) -> Iterator[None]:
        global _active
        _install_hook()
        # Bytecode is matched to its source by size and second, so a quick edit could go unseen.
        kept, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        outer, _active, self._thread = _active, self, threading.get_ident()
        try:
            with _lookups_reported():
                yield
        finally:
            _active, sys.dont_write_bytecode = outer, kept

    def dependencies(self) -> "Dependencies":
        """The digest of each file that was read, unless it is a library's own."""
        files = {}
        for path, stamp in list(self.opened.items()):
            if path.startswith(_SYSTEM) or is_installed(Path(path)):
                del self.opened[path]
            elif _stamp(path) != stamp:
                return Dependencies({}, f"{path} changed during the run")
            else:
                files[path] = content_digest(path)
        return Dependencies(files, self.doubt, frozenset(self.written), dict(self.variables))

    def see(self, event: str, arguments: tuple[Any, ...], frame: FrameType) -> None:
        if event in _BEYOND_SIGHT:
            is_ours = threading.get_ident() == self._thread
            if is_ours and not is_called_from(frame, _ASK_THE_MACHINE):
                self.doubt = "it starts a program, or uses the network"
            return
        if not isinstance(arguments[0], str | bytes | os.PathLike):
            return
        path = os.fsdecode(arguments[0])
        if event == "sqlite3.connect":
            file = unquote(urlsplit(path).path) if path.startswith("file:") else path
            # The latest changes may be only in the write-ahead log.
            for name in (file, f"{file}-wal"):
                self.opened.setdefault(name, _stamp(name))
        elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self.written.add(str(Path(path).absolute()))
            # Unless it is only added to, what the fit reads back from it is the fit's own.
            if not arguments[2] & os.O_APPEND:
                self.replaced.add(path)
        elif event.startswith("os.") and is_called_from(frame, ("importlib", "shutil", "tempfile")):
            return
        elif path not in self.replaced:
            path = source_of(path)
            self.opened.setdefault(path, _stamp(path))

    def see_lookup(self, path: Any) -> None:
        """A file that the code asks about counts as read, also if it is not there."""
        if not isinstance(path, str | bytes | os.PathLike):
            return
        name = os.fsdecode(path)
        is_own = str(Path(name).absolute()) in self.written
        if not is_own and not Path(name).is_dir():
            self.opened.setdefault(name, _stamp(name))


class Dependencies(NamedTuple):
    # Each file's digest, by its path as the code wrote it.
    files: Mapping[str, str]
    # Why no result may be stored, if none may.
    doubt: str = ""
    written: frozenset[str] = frozenset()
    variables: Mapping[str, str] = {}

    @classmethod
    def joined(cls, parts: "Sequence[Dependencies]") -> "Dependencies":
        return cls(
            {path: found for part in parts for path, found in part.files.items()},
            next((part.doubt for part in parts if part.doubt), ""),
            frozenset().union(*(part.written for part in parts)),
            {name: found for part in parts for name, found in part.variables.items()},
        )


def variable_digest(name: str) -> str:
    """A digest, since a variable may hold a secret."""
    return digest(sorted(os.environ) if name == EVERY_NAME else [name, os.environ.get(name)])


@contextmanager
def _lookups_reported() -> Iterator[None]:
    """os.path.exists, Path.is_file, os.getenv and their like all end in these functions."""
    environ: Any = type(os.environ)
    stat, access, getitem = os.stat, os.access, environ.__getitem__
    iterate = environ.__iter__

    def reporting(function: Callable[..., Any]) -> Any:
        def look(path: Any, *arguments: Any, **keywords: Any) -> Any:
            if _active is not None and not is_called_from(sys._getframe(1), _MACHINERY):
                _active.see_lookup(path)
            return function(path, *arguments, **keywords)

        return look

    def look_up(mapping: Any, key: Any) -> Any:
        if _active is not None and not is_called_from(sys._getframe(1), _MACHINERY):
            name = os.fsdecode(key)
            _active.variables.setdefault(name, variable_digest(name))
        return getitem(mapping, key)

    def go_through(mapping: Any) -> Any:
        if _active is not None and not is_called_from(sys._getframe(1), _MACHINERY):
            _active.variables.setdefault(EVERY_NAME, variable_digest(EVERY_NAME))
        return iterate(mapping)

    os.stat, os.access, environ.__getitem__ = reporting(stat), reporting(access), look_up
    environ.__iter__ = go_through
    try:
        yield
    finally:
        os.stat, os.access, environ.__getitem__ = stat, access, getitem
        environ.__iter__ = iterate


@cache
def _install_hook() -> None:
    """A hook cannot be removed again. Outside a watched fit, this one does nothing."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _active is not None and (event in _READS or event in _BEYOND_SIGHT):
            _active.see(event, arguments, sys._getframe(1))

    sys.addaudithook(hook)


def is_called_from(frame: FrameType | None, modules: tuple[str, ...]) -> bool:
    """Whether the nearest caller, passing over the rest of the standard library, is one of them."""
    while frame is not None:
        name = str(frame.f_globals.get("__name__"))
        # The import system's core is _frozen_importlib, and _frozen_importlib_external.
        path = "importlib." if name.startswith("_frozen_importlib") else f"{name}."
        if path.startswith(tuple(f"{module}." for module in modules)):
            return True
        if name.partition(".")[0] not in sys.stdlib_module_names:
            return False
        frame = frame.f_back
    return False


def source_of(path: str) -> str:
    """An import opens a module's bytecode, and its source only if that is out of date."""
    if path.endswith(".pyc"):
        with suppress(ValueError):
            return importlib.util.source_from_cache(path)
    return path


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


_digests: dict[tuple[str, int, int, int], str] = {}


def content_digest(path: str) -> str:
    """Of a file's bytes, or of the names in a folder. An unchanged file is read only once."""
    file = Path(path)
    try:
        if file.is_dir():
            return digest(sorted(entry.name for entry in file.iterdir()))
        if not file.is_file():
            return ABSENT
        status = file.stat()
        key = (str(file.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if key not in _digests:
            with file.open("rb") as content:
                _digests[key] = hashlib.file_digest(content, "sha256").hexdigest()[:32]
        return _digests[key]
    except (OSError, ValueError):
        return ABSENT
