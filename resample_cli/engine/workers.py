"""Worker processes on this machine."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from resample_cli.engine.task import Batch, Done, Work
from resample_cli.engine.transport import pack, unpack
from resample_cli.errors import InputError, ModelError, listing

START_METHOD_VARIABLE = "RESAMPLE_START_METHOD"

_work: Work


def native_threads() -> int:
    """The threads of this process on Linux, those of compiled libraries included."""
    tasks = Path("/proc/self/task")
    return sum(1 for _ in tasks.iterdir()) if tasks.is_dir() else 0


def start_method(threads_before_fitting: int) -> str:
    """Forking is quick, but only safe on Linux, and not once a fit has left threads behind."""
    asked, known = os.environ.get(START_METHOD_VARIABLE), multiprocessing.get_all_start_methods()
    if asked and asked not in known:
        raise InputError(
            f"{START_METHOD_VARIABLE} cannot be {asked!r}.", f"Choose from {listing(known)}."
        )
    alone = threading.active_count() == 1 and 0 < native_threads() <= threads_before_fitting
    return asked or ("fork" if sys.platform == "linux" and alone else "spawn")


def _start_worker(work: Work | bytes) -> None:
    global _work
    # Ctrl-C reaches the whole process group, and is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    if isinstance(work, bytes):
        work = unpack(work)
        threadpool_limits(work.job.threads)
    _work = work


def _leave_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run(batch: Batch) -> Done:
    return _work.run(batch)


class LocalPool:
    def __init__(self, work: Work, size: int, method: str) -> None:
        self.size = size
        self._others = set(multiprocessing.active_children())
        self._executor = ProcessPoolExecutor(
            size,
            multiprocessing.get_context(method),
            _start_worker,
            (work if method == "fork" else pack(work),),
        )

    def submit(self, batch: Batch) -> Future[Done]:
        with _explained(), _deaf_to_interrupts():
            return self._executor.submit(_run, batch)

    def finished(self, futures: Iterable[Any]) -> Iterator[tuple[Any, Done]]:
        with _explained():
            done, _ = wait(futures, return_when=FIRST_COMPLETED)
            results = [(future, future.result()) for future in done]
        return iter(results)

    def close(self) -> None:
        """Whatever still runs is of no use, so it is not waited for."""
        for process in set(multiprocessing.active_children()) - self._others:
            process.kill()
        self._executor.shutdown(cancel_futures=True)


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """A worker inherits this, so Ctrl-C while it starts prints no traceback. Ours only waits."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except BrokenProcessPool as error:
        raise ModelError(
            "A worker process died while it was fitting: the system killed it, perhaps for lack "
            "of memory, or an estimator crashed.",
            "Try fewer --jobs. With --cache, the next run keeps the finished splits.",
        ) from error
