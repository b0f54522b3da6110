"""The files that a script mentions, as in `import fit` or `source("fit.R")`, in any language."""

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
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _mentioned_by(file)
    return sorted(map(str, found))


def _mentioned_by(script: Path) -> Iterator[Path]:
    """Only code of the script's own language counts: another file may be a log that it writes."""
    if not script.suffix or script.stat().st_size > LARGEST_SCRIPT:
        return
    for word in set(_WORD.findall(script.read_text("utf-8", "replace"))):
        name = word.removesuffix(script.suffix).replace(".", "/").strip("/")
        for folder in {Path(), script.parent} if name else ():
            yield from filter(Path.is_file, [folder / f"{name}{script.suffix}"])
            yield from filter(Path.is_file, (folder / name).glob(f"*{script.suffix}"))
