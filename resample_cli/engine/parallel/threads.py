"""The thread pools of BLAS and OpenMP in this process."""

import os
import sys
from contextlib import AbstractContextManager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def _pools(imported_modules: int) -> ThreadpoolController:
    """Finding them is slow, so it is done again only after an import, which may bring another."""
    return ThreadpoolController()


def limited_threads(count: int) -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _pools(len(sys.modules)).limit(limits=count)
    return limit


def allowed_threads(wanted: int) -> int:
    """At most OMP_NUM_THREADS. On a busy machine, OpenMP's threads can stall one another."""
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return max(1, min(wanted, int(limit)) if limit.isdecimal() else wanted)


def harmless_threads() -> int:
    """Count the threads that do not stand in the way of a fork: this one, and OpenBLAS's.

    OpenMP's would hang the child.
    """
    pools = _pools(len(sys.modules)).select(internal_api="openblas").info()
    return 1 + sum(int(pool["num_threads"]) - 1 for pool in pools)
