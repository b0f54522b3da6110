"""The files that a script mentions, as in `import fit` or `open("cols.json")`, in any language."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from resample_cli.engine.own_code.file_names import script_text

# Data are not read for names.
_DATA = (".csv", ".tsv", ".jsonl", ".parquet", ".npy", ".png", ".jpg", ".jpeg")
_CODE = (
    ".py",
    ".r",
    ".jl",
    ".js",
    ".mjs",
    ".ts",
    ".rb",
    ".pl",
    ".sh",
    ".lua",
    ".php",
    ".m",
    ".jar",
)
_WORD = re.compile(r"[\w.][\w./-]{0,200}")
# A path is joined from up to so many folders.
DEPTH = 3
_MODULE = re.compile(r"(?<!\S)-m\s+([A-Za-z_]\w*(?:\.\w+)*)(?!\S)")
# As in Sys.getenv("DEPTH"), ${DEPTH} and process.env.DEPTH.
_VARIABLE = re.compile(r"""(?:["'$]|\$\{|ENV\{|env\.)([A-Za-z_]\w*)""")


def module_files(text: str) -> Iterator[Path]:
    """The files that Python runs for each `-m module` in a command or a shell script."""
    for module in _MODULE.findall(text):
        for root in _import_roots():
            path = root / module.replace(".", "/")
            yield from filter(Path.is_file, [path.with_suffix(".py"), path / "__main__.py"])


def _import_roots() -> set[Path]:
    """Where the project's modules may lie. An editable install puts `src` on Python's path."""
    entries = (Path(one).resolve() for one in os.environ.get("PYTHONPATH", "").split(os.pathsep))
    own = {one.relative_to(Path.cwd()) for one in entries if one.is_relative_to(Path.cwd())}
    return set(filter(Path.is_dir, {Path(), Path("src"), *own}))


def with_mentioned(files: Iterable[str]) -> list[str]:
    """These files, those that they mention, and so on. Too many only costs the cache a fit."""
    found: set[Path] = set()
    waiting = list(map(Path, files))
    while waiting:
        if (file := Path(os.path.normpath(waiting.pop()))) not in found:
            found.add(file)
            waiting += _mentioned_by(file)
    return sorted(map(str, found))


def stored_files(words: Iterable[str]) -> tuple[str, ...]:
    """The files that a command's scripts mention, apart from code in their own language."""
    scripts = list(filter(os.path.isfile, words))
    languages = {Path(script).suffix for script in scripts}
    return tuple(file for file in with_mentioned(scripts) if Path(file).suffix not in languages)


def code_files(words: Iterable[str]) -> set[Path]:
    """A command's scripts, and the code that they mention."""
    files = map(Path, with_mentioned(filter(os.path.isfile, words)))
    return {file.resolve() for file in files if file.suffix.lower() in _CODE}


def scripts_text(words: Iterable[str]) -> str:
    """The text of a command's scripts, and of the files that they mention, other than data."""
    return "\n".join(_text_of(Path(one)) for one in with_mentioned(filter(os.path.isfile, words)))


def imported_by(words: Iterable[str]) -> set[str]:
    """The packages that a command's Python scripts import, unless they choose where from."""
    text = scripts_text(words)
    return set() if "sys.path" in text else set(re.findall(r"(?m)^\s*(?:from|import) (\w+)", text))


def variables_in(files: Iterable[str]) -> list[tuple[str, str]]:
    """The environment variables that these scripts may read, each with its value."""
    names = {name for file in files for name in _VARIABLE.findall(_text_of(Path(file)))}
    return [(name, os.environ[name]) for name in sorted(names) if name in os.environ]


def _text_of(script: Path) -> str:
    """Empty for data, and for a binary file such as a pickle, whose bytes spell words by chance."""
    text = "" if script.suffix in _DATA else script_text(script)
    return "" if "\0" in text else text


def _mentioned_by(script: Path) -> Iterator[Path]:
    """A word is a file's path, or a module or a package in the script's own language."""
    text = _text_of(script)
    if not (words := set(_WORD.findall(text))):
        return
    yield from module_files(text)
    for folder in {script.parent, *(_import_roots() if script.suffix == ".py" else [Path()])}:
        yield from _in_named_folders(folder, words)
        present = {_start(entry.name) for entry in folder.iterdir()} | {""}
        for word in (word for word in words if _start(word) in present):
            # A log would change with every run.
            found = [] if word.endswith(".log") else [folder / word]
            if (module := word.replace(".", "/").strip("/")) and script.suffix.lower() in _CODE:
                found.append(folder / f"{module}{script.suffix}")
                found += (folder / module).glob(f"*{script.suffix}")
            yield from filter(Path.is_file, found)


def _in_named_folders(folder: Path, words: set[str], depth: int = DEPTH) -> Iterator[Path]:
    """A path may be joined from its parts, as in file.path("data", "loans.csv")."""
    # A variable may stand for the folder, as in $DATA/loans.csv.
    names = {word.rpartition("/")[2] for word in words if "." in word and not word.endswith(".log")}
    for word in words:
        if depth and word[0] != "." and os.path.isdir(inner := folder / word):  # noqa: PTH112
            yield from filter(os.path.isfile, (inner / name for name in names))
            yield from _in_named_folders(inner, words, depth - 1)


def _start(path: str) -> str:
    """Most words name no file, which their start shows without a look at the disk."""
    return path.partition("/")[0].partition(".")[0]
