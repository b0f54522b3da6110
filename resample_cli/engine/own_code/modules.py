"""Finding modules without importing them, and telling the user's own from installed ones."""

import ast
import importlib.metadata
import importlib.util
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import FunctionType, ModuleType
from typing import NamedTuple

# They shape a pickle, not a prediction.
MACHINERY = frozenset({"__main__", "cloudpickle", "resample_cli"})
# With one of these, a module can import another by a name that its source does not show.
_DYNAMIC = frozenset({"import_module", "__import__", "resolve_name", "locate"})


class Closure(NamedTuple):
    """All that some modules import, directly or not."""

    # The user's own modules, each with its file.
    own: dict[str, Path]
    # The top-level names of the others.
    libraries: set[str]


def import_closure(modules: Iterable[str]) -> Closure:
    """Follow the imports of the user's own modules, also those within a function."""
    closure, seen, waiting = Closure({}, set()), set(), list(modules)
    while waiting:
        name = waiting.pop()
        if name in seen or name.partition(".")[0] in MACHINERY:
            continue
        seen.add(name)
        file = file_of(name)
        if file is not None and is_installed(file):
            closure.libraries.add(name.partition(".")[0])
            continue
        if "." in name:
            waiting.append(name.rpartition(".")[0])
        if file is not None:
            closure.own[name] = file
            waiting += [*imports_in_source(name, file), *_imports_in_memory(name)]
    return closure


def syntax_tree(file: Path) -> ast.Module:
    """Empty for a file that cannot be parsed. It cannot be imported either, so it does nothing."""
    try:
        return ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return ast.Module([], [])


def imports_in_source(module: str, file: Path) -> Iterator[str]:
    if file.suffix != ".py":
        return
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(syntax_tree(file)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                origin = importlib.util.resolve_name(
                    "." * node.level + (node.module or ""), package
                )
                yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))
        elif getattr(node, "id", getattr(node, "attr", None)) in _DYNAMIC:
            yield from filter(is_users_own, list(sys.modules))
            # A module beside it may be sought by name, and may not have been there before.
            yield from (f"{package}.{one.stem}".lstrip(".") for one in file.parent.glob("*.py"))


def _imports_in_memory(module: str) -> Iterator[str]:
    """The modules that a loaded module's globals are, or come from, however they got there."""
    for value in list(getattr(sys.modules.get(module), "__dict__", {}).values()):
        if isinstance(value, ModuleType):
            yield value.__name__
        else:
            owner = value if isinstance(value, type | FunctionType) else type(value)
            yield str(owner.__module__)


def file_of(module: str) -> Path | None:
    """A module's file, also if it is not imported until a function runs. None if it has none."""
    if module in sys.modules:
        file = getattr(sys.modules[module], "__dict__", {}).get("__file__")
        return Path(file) if isinstance(file, str) else None
    spec = _spec_of(module)
    return Path(spec.origin) if spec is not None and spec.has_location and spec.origin else None


def _spec_of(module: str) -> ModuleSpec | None:
    """importlib's own search would import a submodule's package, and so run the user's code."""
    parent = module.rpartition(".")[0]
    with suppress(ImportError, ValueError, KeyError):
        if not parent or module in sys.modules:
            return importlib.util.find_spec(module)
        package = _spec_of(parent)
        if package is not None and package.submodule_search_locations:
            # Under its last name alone, a folder without __init__.py needs no imported parent.
            folders = list(package.submodule_search_locations)
            return PathFinder.find_spec(module.rpartition(".")[2], folders)
    return None


def is_users_own(module: str) -> bool:
    """Whether a module lies outside the standard library and the installed packages."""
    file = file_of(module)
    return file is not None and not is_installed(file)


def is_installed(file: Path) -> bool:
    """Whether a file belongs to Python or to an installed package, wherever that was put.

    An editable install leaves its code where the user works on it, and so does not count.
    """
    file = file.absolute()
    if any(map(file.is_relative_to, _library_folders())):
        return True
    for entry in sys.path:
        folder = Path(entry).absolute()
        inside = file.is_relative_to(folder) and file.relative_to(folder).parts
        if inside and inside[0] in _installed_in(folder):
            return True
    return False


@cache
def _library_folders() -> frozenset[Path]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    return frozenset(path for name in folders for path in (Path(name), Path(name).resolve()))


@cache
def _installed_in(folder: Path) -> frozenset[str]:
    """The files and folders that an installer's records list here, as `uv run --with` has them."""
    records = (path.read_text(errors="replace") for path in folder.glob("*.dist-info/RECORD"))
    return frozenset(re.split("[/,]", line)[0] for text in records for line in text.splitlines())
