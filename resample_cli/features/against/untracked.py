"""The files that git does not hold. The old code may read today's, but must never change them."""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from filecmp import cmp
from itertools import islice
from pathlib import Path
from typing import Any

# The smallest files are copied, up to this many bytes in all. The others are linked.
COPIED_BYTES = 512 * 2**20
# A folder with more files than this is linked as a whole.
MOST_FILES = 10_000
# A cache has many files, whose names change, so it can be accepted only as a whole.
NAMED_FILES = 3
# These stay links, by which the old side's imports see that git does not hold them.
CODE = (".py", ".so", ".pyd")
# The audit events that change a file, each with the positions of the paths in its arguments.
_CHANGES = {"os.remove": (0,), "os.rmdir": (0,), "os.mkdir": (0,), "os.rename": (0, 1)}
_WRITING = os.O_WRONLY | os.O_RDWR


@dataclass(frozen=True)
class Untracked:
    today: Path
    old: Path
    # From the top of the checkout: the files and whole folders that only today has.
    names: Collection[str]
    # The tracked files that have changed since the revision.
    changed: Collection[Path]

    def lend(self) -> None:
        """Put them into the copy of the revision."""
        files: list[Path] = []
        for name in self.names:
            inside = list(islice(_entries(self.today / name), MOST_FILES + 1))
            files += inside if len(inside) <= MOST_FILES else [self.today / name]
        room = COPIED_BYTES
        for size, file in sorted((_size(file), file) for file in files):
            copy = self.old / file.relative_to(self.today)
            # Windows allows links only to some users. A file that is then missed is named.
            with suppress(OSError):
                copy.parent.mkdir(parents=True, exist_ok=True)
                if file.is_file() and file.suffix not in CODE and size <= room:
                    shutil.copy2(file, copy)
                    room -= size
                else:
                    copy.symlink_to(file)
                if os.utime in os.supports_follow_symlinks:
                    os.utime(copy, ns=(0, copy.lstat().st_mtime_ns), follow_symlinks=False)
        for folder in (name for name in self.names if (self.today / name).is_dir()):
            with suppress(OSError):
                (self.old / folder).mkdir(parents=True, exist_ok=True)

    def opened(self) -> Iterator[str]:
        """The lent files that any program has read, where the file system keeps times of access."""
        if os.utime in os.supports_follow_symlinks:
            for name in self.names:
                for file in islice(_entries(self.today / name), MOST_FILES):
                    with suppress(OSError):
                        own = file.relative_to(self.today)
                        if file.is_file() and (self.old / own).lstat().st_atime_ns:
                            yield own.as_posix()

    def todays_name(self, path: str) -> str | None:
        """What a file that the old side read is called in the checkout, if it is today's."""
        file = Path(path).resolve()
        if file.is_relative_to(self.old):
            name = file.relative_to(self.old)
            is_lent = self.holder_of(name.as_posix()) is not None
            return name.as_posix() if is_lent and (self.today / name).is_file() else None
        if file.is_relative_to(self.today) and file.is_file():
            return file.relative_to(self.today).as_posix()
        return None

    def originals_of(self, paths: Iterable[str]) -> set[str]:
        """The changed files of which one of these is a copy, as a deployment puts elsewhere."""
        files = {Path(path).resolve() for path in paths}
        copies = [one for one in files if not one.is_relative_to(self.old) and _size(one)]
        sizes = set(map(_size, copies))
        return {
            original.relative_to(self.today).as_posix()
            for original in self.changed
            if _size(original) in sizes and any(cmp(original, one, False) for one in copies)
        }

    def holder_of(self, name: str) -> str | None:
        """The one of `names` that is this file, or a folder above it."""
        places = (place.as_posix() for place in (Path(name), *Path(name).parents))
        return next((place for place in places if place in self.names), None)

    def by_folder(self, files: Collection[str]) -> list[str]:
        """The names of these files. Many in one untracked folder are named by that folder."""
        holders = {file: self.holder_of(file) or file for file in files}
        counts = Counter(holders.values())
        return sorted(
            {holder if counts[holder] > NAMED_FILES else file for file, holder in holders.items()}
        )

    def protect(self, cache: str | None) -> None:
        """From now on, this process changes nothing in the working tree but the cache."""
        allowed = [self.old, *([Path(cache).resolve()] if cache else [])]

        def check(path: Path) -> None:
            if path.is_relative_to(self.today) and not any(map(path.is_relative_to, allowed)):
                raise PermissionError(f"the old revision's code may not change {path}")

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "open" and arguments[2] & _WRITING and (path := _path(arguments[0])):
                if path.is_symlink() and path.parent.resolve().is_relative_to(self.old):
                    _detach(path, keeps_content=not arguments[2] & os.O_TRUNC)
                check(path.resolve())
            for position in _CHANGES.get(event, ()):
                path = _path(arguments[position])
                if path is not None and not (event == "os.mkdir" and path.exists()):
                    check(path.parent.resolve() / path.name)

        sys.addaudithook(hook)


def _entries(path: Path) -> Iterator[Path]:
    """The files within. An environment or another repository counts as one entry."""
    if path.name == "__pycache__":
        return
    marks = ("pyvenv.cfg", "conda-meta", ".git")
    if path.is_dir() and not any(os.path.lexists(path / mark) for mark in marks):
        with suppress(OSError):
            for entry in path.iterdir():
                yield from _entries(entry)
    else:
        yield path


def _size(file: Path) -> int:
    return file.stat().st_size if file.is_file() else 0


def _path(argument: Any) -> Path | None:
    is_path = isinstance(argument, str | bytes | os.PathLike)
    return Path(os.fsdecode(argument)).absolute() if is_path else None


def _detach(link: Path, keeps_content: bool) -> None:
    """Put a file of the old side's own in the place of a link."""
    original = link.resolve()
    link.unlink()
    if keeps_content and original.is_file():
        shutil.copy2(original, link)
