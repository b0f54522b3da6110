"""How much memory this process may use, and the limits on a file's size that follow."""

import os
import sys
from contextlib import suppress
from pathlib import Path

# A file may take up one part in so many of the memory at hand, since reading it takes several
# times its size. The second is for the expanded size of a compressed one.
FILE_PARTS, EXPANDED_PARTS = 3, 8
# Where the system does not say.
ASSUMED = 16 * 2**30
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_at_hand() -> int:
    """The least of the machine's memory, a container's limit and that of `ulimit -v` or `-d`."""
    if sys.platform == "win32":
        return ASSUMED
    import resource

    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    sizes += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(path).read_text()))
    return min((size for size in sizes if size > 0), default=ASSUMED)
