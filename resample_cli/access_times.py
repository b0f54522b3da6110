"""What another program has read shows only in the files' times of access."""

import os
from contextlib import suppress
from pathlib import Path


def mark_unread(path: Path) -> bool:
    """Set the time of access to 0, and say whether that worked.

    Most file systems then record the next read.
    """
    with suppress(OSError):
        os.utime(path, ns=(0, path.stat().st_mtime_ns))
        return True
    return False


def was_read(path: Path) -> bool:
    return not path.exists() or path.stat().st_atime > 0


def was_read_then_written(path: Path) -> bool:
    """For a file that was marked as unread. A read after its last write would have a later time."""
    return path.exists() and 0 < path.stat().st_atime_ns < path.stat().st_mtime_ns


def shows_reads(path: Path) -> bool:
    """Mark the file as unread, and say whether its file system would record a read."""
    with suppress(OSError):
        mark_unread(path)
        with path.open("rb") as file:
            file.read(1)
        return was_read(path) and mark_unread(path)
    return False
