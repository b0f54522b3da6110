"""The files that a script mentions, as in `import fit` or `open("cols.json")`, in any language."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

# A larger file is data, and is not read for names.
LARGEST_SCRIPT = 200_000
_WORD = re.compile(r"[\w.][\w./-]{0,200}")


def with_mentioned(files: Iterable[str]) -> list[str]:
    """These files, those that they mention, and so on. Too many only costs the cache a fit."""
    found: set[Path] = set()
    waiting = list(map(Path, files))
    while waiting:
        if (file := Path(os.path.normpath(waiting.pop()))) not in found:
            found.add(file)
            waiting += _mentioned_by(file)
    return sorted(map(str, found))


def _mentioned_by(script: Path) -> Iterator[Path]:
    """A word is a file's path, or a module or a package in the script's own language."""
    if script.stat().st_size > LARGEST_SCRIPT:
        return
    for word in set(_WORD.findall(script.read_text("utf-8", "replace"))):
        module = word.replace(".", "/").strip("/")
        for folder in {Path(), script.parent}:
            # A log would change with every run.
            found = [] if word.endswith(".log") else [folder / word]
            if module and script.suffix:
                found.append(folder / f"{module}{script.suffix}")
                found += (folder / module).glob(f"*{script.suffix}")
            yield from filter(Path.is_file, found)
