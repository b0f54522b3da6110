"""Makes a process import the user's modules from a revision's copy, however they are installed."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from resample_cli.engine.own_code.modules import is_installed

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
# A build writes these, so no revision has them.
_GENERATED = ("_version.py", "version.py")


@dataclass
class OldCode:
    """An import finder. `today` is the checkout, and `old` the copy of the revision."""

    today: Path
    old: Path

    def install(self, python_path: str) -> None:
        """Also for any Python that a command starts, whose PYTHONPATH would be `python_path`."""
        own = [Path(entry) for entry in python_path.split(os.pathsep) if entry]
        first = [str(self.old / "src")] * any(map(self._has_copy_of_source, own))
        sys.path[:] = [*first, *(str(self._counterpart(Path(one)) or one) for one in sys.path)]
        sys.path_importer_cache.clear()
        projects = {file.parent for name in _PROJECT_FILES for file in self.old.rglob(name)}
        self._packaged = [
            str(folder) for project in sorted(projects) for folder in (project / "src", project)
        ]
        sys.meta_path.insert(0, self)
        entries = [*first, *(str(self._counterpart(one) or one) for one in own), *self._packaged]
        os.environ["PYTHONPATH"] = os.pathsep.join(entries)
        # A script may find its files through a variable, such as $GITHUB_WORKSPACE.
        roots = [name for name, value in os.environ.items() if Path(value) == self.today]
        os.environ.update(dict.fromkeys(roots, str(self.old)))
        folders = os.environ.get("PATH", "").split(os.pathsep)
        os.environ["PATH"] = os.pathsep.join(map(self._folder_of_programs, folders))

    def _has_copy_of_source(self, folder: Path) -> bool:
        """As an image has, into which the project's `src` was copied."""
        sources = [*self.old.glob("src/*.py"), *self.old.glob("src/*/*.py")]
        return any((folder / one.relative_to(self.old / "src")).is_file() for one in sources)

    def _folder_of_programs(self, entry: str) -> str:
        """The project's own programs are the old ones. An environment's are shared."""
        folder = Path(entry)
        is_shared = any((folder.parent / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
        return (
            entry
            if is_shared or not folder.is_absolute()
            else str(self._counterpart(folder) or entry)
        )

    def _counterpart(self, path: Path) -> Path | None:
        """The old place of one of today's own files. None for any other."""
        path = path.resolve()
        if (
            not path.is_relative_to(self.today)
            or path.is_relative_to(self.old)
            or is_installed(path)
        ):
            return None
        return self.old / path.relative_to(self.today)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        finders = (finder for finder in sys.meta_path if finder is not self)
        found = next(
            filter(None, (finder.find_spec(name, path, target) for finder in finders)), None
        )
        origin = Path(found.origin) if found and found.has_location and found.origin else None
        counterpart = origin and self._counterpart(origin)
        if origin is None or counterpart is None:
            is_old = origin is not None and origin.is_relative_to(self.old)
            if path is None and not is_old and name not in sys.stdlib_module_names:
                # A plain `pip install .` has put a copy of today's package among the libraries.
                packaged = self._old(name, self._packaged)
                return packaged if packaged and (packaged.loader or found is None) else found
            return found
        if counterpart.is_file() and counterpart.resolve().is_relative_to(self.old):
            folder = counterpart.parents[1 if counterpart.stem == "__init__" else 0]
            if (old := self._old(name, [str(folder)])) is not None:
                return old
        elif origin.suffix != ".py" or origin.name in _GENERATED:
            return found
        elif path is None and (old := self._old(name, self._packaged)) is not None:
            return old
        raise ModuleNotFoundError(f"{name} is not in git at that revision", name=name)

    def _old(self, name: str, folders: list[str]) -> ModuleSpec | None:
        found = PathFinder.find_spec(name, folders)
        if found is not None and found.origin and "." not in name:
            # A worker that is spawned, not forked, gets the path but not this finder.
            file = Path(found.origin)
            folder = str(file.parents[1 if file.stem == "__init__" else 0])
            if folder not in sys.path:
                sys.path.insert(0, folder)
        return found
