"""From a path to bytes, and from bytes to text."""

import importlib
import os
import re
import sys
import tarfile
import zipfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from resample_cli.errors import InputError
from resample_cli.limits import EXPANDED_PARTS, FILE_PARTS, memory_at_hand
from resample_cli.text.phrases import cause, listing, quoted, suggestion

# The module that opens each.
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstandard"}
# An archive often holds a few of these beside its table.
_NOTES = re.compile(
    r"(?i)(read.?me|licen[cs]e)(\..*)?|index|thumbs\.db|.*\.(md|pdf|names|ini|html?|docx?|png|jpg)"
)
# Expanded content is kept up to this size. Beyond it, it is first only measured.
_KEPT_UNMEASURED, _CHUNK = 2**27, 2**22


class File(NamedTuple):
    """A file's content, decompressed, and the extension that says what that is."""

    content: bytes
    extension: str
    # For a folder of Parquet files, in place of the content: each one's path in it, and content.
    parts: Sequence[tuple[str, bytes]] = ()


def source_name(path: str) -> str:
    return "standard input" if path == "-" else path


def require_file(path: str) -> None:
    if not path:
        raise InputError("The path of a file is empty.", "Check for a variable that is not set.")
    file = Path(path)
    try:
        if file.is_dir():
            raise InputError("This is a folder, not a file.", "Name a file in it.", path)
        if file.exists():
            return
        beside = [str(other) for other in file.parent.glob(f"*{file.suffix[:10]}")][:500]
    except (OSError, ValueError) as error:
        raise InputError(f"The file cannot be opened: {cause(error)}", where=path[:200]) from error
    hint = suggestion(path, beside)
    raise InputError(
        "There is no such file.", hint if hint.startswith("Did") else "Check the path.", path
    )


def read_file(path: str) -> File:
    """Read a file or standard input, and refuse one that is too large for the memory at hand."""
    if path == "-":
        content, most = bytearray(), memory_at_hand() // FILE_PARTS
        while len(content) <= most and (chunk := sys.stdin.buffer.read(_CHUNK)):
            content += chunk
        check_size(len(content), source_name(path), is_expanded=False)
        return File(bytes(content), "")
    is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises for a name that is too long
    if not is_folder:
        require_file(path)
    try:
        return _parquet_folder(path) if is_folder else _unpacked(path)
    except (InputError, MemoryError):
        raise
    except ImportError as error:
        raise InputError(
            f"Unpacking this file needs the package {error.name}.",
            "Install it, or unpack it.",
            path,
        ) from error
    except Exception as error:
        is_damaged = getattr(error, "errno", None) is None
        remedy = "it is whole, and is what its extension says" if is_damaged else "it may be read"
        raise InputError(
            f"The file cannot be read: {cause(error)}", f"Check that {remedy}.", path
        ) from error


def check_size(size: int, source: str, is_expanded: bool = True) -> None:
    parts = EXPANDED_PARTS if is_expanded else FILE_PARTS
    most = memory_at_hand() // parts
    if size > most:
        raise InputError(
            f"The file {'expands to' if is_expanded else 'holds'} more than {most // 2**20:,} MB. "
            f"That is the limit here: 1/{parts} of the memory at hand.",
            "Give fewer rows or columns, or use a machine with more memory.",
            source,
        )


def _parquet_folder(path: str) -> File:
    """The parts that Spark, Dask or pyarrow wrote, in the order of their numbers."""
    folder, names = Path(path), []
    if (folder / "_delta_log").exists() or (folder / ".hoodie").exists():
        raise InputError(
            "This is a Delta or Hudi table, whose files also hold rows that were deleted.",
            "Export its current rows as Parquet.",
            path,
        )
    for file in folder.rglob("*"):
        own = file.relative_to(folder)
        if file.is_dir() or any(re.match(r"\.|_[^=]*$", step) for step in own.parts):
            continue
        if (file.suffix or folder.suffix).lower() in (".parquet", ".pq"):
            names.append(own.as_posix())
        elif not _NOTES.fullmatch(file.name):
            names = []
            break
    if not names:
        raise InputError(
            "This is a folder, and not one of Parquet files alone.",
            "Name a file. If the table is in several parts, first join them into one file.",
            path,
        )
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    check_size(sum((folder / name).stat().st_size for name in names), path, is_expanded=False)
    return File(b"", ".parquet", [(name, (folder / name).read_bytes()) for name in names])


def _unpacked(path: str) -> File:
    file = Path(path)
    if re.search(r"\.(tar(\.(gz|bz2|xz))?|tgz)$", file.name.lower()):
        with tarfile.open(path) as bundle:
            members, total = [], 0
            for member in bundle:
                total += member.size
                check_size(total, path)
                if member.isfile():
                    members.append(member.name)
            name = _table_among(members, path)
            opened = bundle.extractfile(name)
            return File(b"" if opened is None else opened.read(), _extension(name))
    if _extension(path) == ".zip":
        with zipfile.ZipFile(path) as archive:
            name = _table_among([m.filename for m in archive.infolist() if not m.is_dir()], path)
            check_size(archive.getinfo(name).file_size, path)
            return File(_expanded(partial(archive.open, name), path), _extension(name))
    module = _COMPRESSIONS.get(_extension(path))
    if module is None:
        check_size(file.stat().st_size, path, is_expanded=False)
        return File(file.read_bytes(), _extension(path))
    opener = partial(importlib.import_module(module).open, path, "rb")
    return File(_expanded(opener, path), _extension(file.stem))


def _extension(name: str) -> str:
    return Path(name).suffix.lower()


def _expanded(opener: Callable[[], IO[bytes]], source: str) -> bytes:
    """A small file can hold any amount, so a large content is measured before it is kept."""
    chunks, size = [], 0
    with opener() as stream:
        while chunk := stream.read(_CHUNK):
            size += len(chunk)
            check_size(size, source)
            if size <= _KEPT_UNMEASURED:
                chunks.append(chunk)
    if size <= _KEPT_UNMEASURED:
        return b"".join(chunks)
    chunks.clear()
    with opener() as stream:
        return stream.read(size)


def _table_among(names: Sequence[str], source: str) -> str:
    """The one file of an archive, apart from hidden ones, those of macOS, and notes."""
    visible = [
        name
        for name in names
        if not PurePosixPath(name).name.startswith(".") and "__MACOSX" not in name.split("/")
    ]
    tables = [name for name in visible if not _NOTES.fullmatch(PurePosixPath(name).name)] or visible
    if len(tables) != 1:
        raise InputError(
            f"The archive holds {listing(map(quoted, tables), 4) or 'no file'}, not one table.",
            "Unpack it, and name the file or the Parquet folder that you want.",
            source,
        )
    return tables[0]


def as_utf8(content: bytes, source: str, encoding: str | None) -> tuple[bytes, str]:
    """The content as UTF-8, and the encoding that it had. A large file is mostly ASCII already."""
    if encoding is None and content.isascii():
        return content, "utf-8"
    text, found = decode(content, source, encoding)
    return text.encode(errors="replace"), found


def decode(content: bytes, source: str, encoding: str | None = None) -> tuple[str, str]:
    """The text, and its encoding: the given one, or that of its mark, UTF-8 or Windows-1252."""
    if encoding is not None:
        try:
            return content.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, ValueError) as error:
            raise InputError(
                f"The file cannot be read as {quoted(encoding)}: {cause(error)}",
                "Give another --encoding, or none.",
                source,
            ) from error
    if content.isascii():
        return content.decode(), "utf-8"
    from bs4.dammit import UnicodeDammit

    found = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    if found.unicode_markup is None or found.contains_replacement_characters:
        raise InputError("The file is not text in any usual encoding.", "Save it as UTF-8.", source)
    return found.unicode_markup, found.original_encoding or "utf-8"
