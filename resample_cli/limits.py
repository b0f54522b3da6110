"""Input past these limits is refused before it can exhaust time or memory."""

import os
import sys
from contextlib import suppress
from pathlib import Path

SPEC_BYTES = 1_000_000
SPEC_DEPTH = 30
SPEC_VALUES = 100_000
CANDIDATES = 10_000
MODELS = 1_000
PAIRED_MODELS = 100
SPLITS = 100_000
PREDICTIONS = 200_000_000
FITS = 2_000_000
COLUMNS = 50_000
CLASSES = 1_000
SUBGROUPS = 200
MATRIX_BYTES = 8 * 2**30
RULE_LENGTH = 1_000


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
