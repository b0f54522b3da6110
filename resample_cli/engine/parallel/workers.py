"""Worker processes on this machine.

Each has a pipe of its own. With the one shared queue of concurrent.futures, a worker that is
killed while it sends a large result leaves the parent waiting for the rest for ever.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker
from multiprocessing.connection import wait
from pathlib import Path
from types import ModuleType
from typing import Any

from joblib import parallel_config

from resample_cli.engine.parallel.threads import limited_threads
from resample_cli.engine.parallel.transport import pack, unpack
from resample_cli.engine.task import Batch, Done, Work
from resample_cli.errors import InputError, ModelError
from resample_cli.text.phrases import listing

START_METHOD_VARIABLE = "RESAMPLE_START_METHOD"
# Just under 32 MiB, the most that glibc raises its M_MMAP_THRESHOLD to by itself.
REUSED_BYTES = 31 * 2**20
# Sent in place of a batch: the next message replaces what the worker works on.
OTHER_WORK = "other work"


def _native_threads() -> int:
    """Count this process's threads on Linux, but for pyarrow's allocator, which survives a fork."""
    try:
        names = [path.read_bytes() for path in Path("/proc/self/task").glob("*/comm")]
    except OSError:
        return 0
    return sum(not name.startswith(b"jemalloc") for name in names)


def start_method(harmless: int) -> str:
    """Choose fork or spawn. Forking is quick, but safe only on Linux and without other threads."""
    asked, known = os.environ.get(START_METHOD_VARIABLE), multiprocessing.get_all_start_methods()
    if asked and asked not in known:
        raise InputError(
            f"{START_METHOD_VARIABLE} cannot be {asked!r}.", f"Choose from {listing(known)}."
        )
    alone = threading.active_count() == 1 and 0 < _native_threads() <= harmless
    return asked or ("fork" if sys.platform == "linux" and alone else "spawn")


def _keep_freed_memory() -> None:
    """Let each split reuse the memory of the last, since fresh pages from the system are slow.

    glibc keeps freed blocks up to the size of the largest that it has freed: see mallopt(3).
    This block is never written to, so it costs nothing, on other systems too.
    """
    bytes(REUSED_BYTES)


def _serve(pipe: Any, inherited: Work | None) -> None:
    # Ctrl-C reaches the whole process group, and is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A forked worker has the parent's handler, which is for cleaning up after the whole run.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    _keep_freed_memory()
    try:
        work = inherited or unpack(pipe.recv_bytes())
        while True:
            # The cores are taken, so an estimator's own n_jobs must start nothing more.
            with limited_threads(work.job.threads), parallel_config("sequential"):
                while (batch := pipe.recv()) != OTHER_WORK:
                    pipe.send(work.run(batch))
            work = unpack(pipe.recv_bytes())
    except (EOFError, ConnectionError):
        return
    except Exception as error:
        pipe.send(error)
        # The parent may be sending the next task, and must not take this for a death.
        threading.Event().wait()


def _leave_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


class LocalPool:
    def __init__(self, method: str) -> None:
        self.method = method
        self._processes: list[Any] = []
        self._idle: list[Any] = []
        self._busy: list[Any] = []
        self._backlog: deque[Batch] = deque()

    @property
    def size(self) -> int:
        return len(self._processes)

    def take_on(self, work: Work, size: int) -> None:
        """Start at least so many workers, and give all of them this work. None may be busy."""
        inherited = work if self.method == "fork" else None
        with _deaths_reported():
            for pipe in self._idle:
                pipe.send(OTHER_WORK)
            while self.size < size:
                self._start(inherited)
            if inherited is None:
                packed = pack(work)
                for pipe in self._idle:
                    pipe.send_bytes(packed)

    def _start(self, inherited: Work | None) -> None:
        context: Any = multiprocessing.get_context(self.method)
        if inherited is None and sys.platform != "win32":
            # The first spawn would start this helper, which lets the held Ctrl-C through again.
            resource_tracker.ensure_running()
        ours, theirs = context.Pipe()
        with _interrupts_held(), _main_hidden(inherited is None):
            process = context.Process(target=_serve, args=(theirs, inherited))
            process.start()
            self._processes.append(process)
        theirs.close()
        self._idle.append(ours)

    def submit(self, batch: Batch) -> None:
        self._backlog.append(batch)

    def next_done(self) -> Done:
        with _deaths_reported():
            self._dispatch()
            pipe: Any = wait(self._busy)[0]
            answer: Done | Exception = pipe.recv()
            self._busy.remove(pipe)
            self._idle.append(pipe)
            self._dispatch()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _dispatch(self) -> None:
        while self._idle and self._backlog:
            self._busy.append(self._idle.pop())
            self._busy[-1].send(self._backlog.popleft())

    def close(self) -> None:
        """Whatever still runs is of no use, so it is not waited for."""
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.join()


@contextmanager
def _deaths_reported() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise ModelError(
            "A worker process died while it was fitting: the system killed it, perhaps for "
            "lack of memory, or an estimator crashed.",
            "Try fewer --jobs. With --cache, the next run keeps the finished splits.",
        ) from error


@contextmanager
def _main_hidden(spawning: bool) -> Iterator[None]:
    """Hide the caller's script, which a spawned process would run again.

    What the worker needs of it comes by value.
    """
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__") if spawning else main
    try:
        yield
    finally:
        sys.modules["__main__"] = main


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Hold Ctrl-C back while a worker starts, so that the worker prints no traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
