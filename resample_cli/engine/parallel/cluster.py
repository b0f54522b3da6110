"""The same tasks on a Dask cluster. The data travel once to each worker."""

import logging
import sys
import threading
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from joblib import parallel_config

from resample_cli.engine.cache.fingerprint import library_versions
from resample_cli.engine.own_code.traced import imports_of
from resample_cli.engine.parallel.threads import limited_threads
from resample_cli.engine.parallel.transport import pack, unpack
from resample_cli.engine.task import Batch, Done, Work
from resample_cli.errors import InputError, ModelError, ResampleError
from resample_cli.text.phrases import cause, listing

# Seconds to wait for the scheduler, between looks at it, and for a cluster without workers.
CONNECT_SECONDS, POLL_SECONDS, WORKER_SECONDS = 5, 0.5, 60
# A model that kills every worker it meets must not be sent round for ever.
MOST_SENDINGS = 4

# Warnings, seeds and thread limits belong to a whole process, so its threads take turns.
_turn = threading.Lock()
_unpacked: dict[str, Work] = {}


def _run(packed: bytes, token: str, versions: dict[str, str], batch: Batch) -> Done:
    with _turn:
        if token not in _unpacked:
            own = library_versions(versions.keys() - library_versions().keys())
            differing = [
                f"{name} {own[name]}, not {versions[name]}"
                for name in own
                if own[name] != versions[name]
            ]
            if differing:
                raise InputError(
                    f"A Dask worker has {listing(differing)}, so its results could differ.",
                    "Install the same versions on every worker.",
                )
            _unpacked.clear()
            _unpacked[token] = unpack(packed)
        work = _unpacked[token]
        with limited_threads(work.job.threads), parallel_config("sequential"):
            return work.run(batch)


class Cluster:
    """A connection that lasts for the whole run."""

    def __init__(self, address: str) -> None:
        self.address = address
        try:
            import distributed
        except ImportError as error:
            raise InputError(
                "--scheduler needs the dask extra.",
                "In the folder of resample's source, run: pip install '.[dask]'",
            ) from error
        # Dask logs a traceback for what we report in one line.
        self._log = logging.getLogger("distributed")
        self._log_level = self._log.level
        self._log.setLevel(logging.CRITICAL)
        self.distributed: Any = distributed
        try:
            with warnings.catch_warnings(action="ignore"):
                self.client = self.distributed.Client(
                    address, timeout=CONNECT_SECONDS, set_as_default=False
                )
        except Exception as error:
            self._log.setLevel(self._log_level)
            raise InputError(
                f"No Dask scheduler answers at {address}: {cause(error)}",
                "Check that it is running, and its address, as in tcp://HOST:8786.",
            ) from error

    def lost(self, detail: str) -> ModelError:
        gone = self.client.status != "running"
        return ModelError(
            f"The Dask scheduler at {self.address} has gone away."
            if gone
            else f"The Dask cluster at {self.address} could not finish the work: {detail}",
            "Check the cluster; each worker needs resample and the models' libraries. With "
            "--cache, the next run keeps the finished splits.",
        )

    def close(self) -> None:
        if self.client.status == "running":
            self.client.close()
            self._log.setLevel(self._log_level)


class ClusterPool:
    def __init__(self, cluster: Cluster, work: Work) -> None:
        self._cluster, self._client, self._token = cluster, cluster.client, uuid.uuid4().hex
        imports = imports_of(work.job.models, work.job.tuner)
        loaded = imports.libraries & sys.modules.keys()
        self._versions = library_versions(loaded - sys.stdlib_module_names)
        self._packed, self._sendings = pack(work, imports.own), 0
        self._pending: dict[Any, Batch] = {}
        with self._explained():
            self._send_work()
            self.size = len(self._client.nthreads())

    def _send_work(self) -> None:
        self._sendings += 1
        self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
        (self._work,) = self._client.scatter([self._packed], broadcast=True, hash=False)

    def submit(self, batch: Batch) -> None:
        # A future that is not a top-level argument would be sent again with every task.
        arguments = (self._work, self._token, self._versions, batch)
        with self._explained():
            self._pending[self._client.submit(_run, *arguments, pure=False)] = batch

    def next_done(self) -> Done:
        with self._explained():
            while True:
                future = self._next_finished()
                if future.status == "cancelled" and self._sendings < MOST_SENDINGS:
                    self._start_again()
                    continue
                done: Done = future.result()
                del self._pending[future]
                return done

    def _next_finished(self) -> Any:
        while (future := next((f for f in self._pending if f.done()), None)) is None:
            if self._client.status != "running":
                raise ConnectionError
            # Dask raises the second for a cancelled task, which the next look finds.
            with self._client.as_current(), suppress(TimeoutError, CancelledError):
                self._cluster.distributed.wait(list(self._pending), POLL_SECONDS, "FIRST_COMPLETED")
        return future

    def _start_again(self) -> None:
        """Send the data and the unfinished tasks once more.

        Dask drops the spare copies of data, and cancels its tasks when the last holder dies.
        """
        if self._client.status != "running":
            raise ConnectionError
        batches, self._pending = list(self._pending.values()), {}
        self._send_work()
        for batch in batches:
            self.submit(batch)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ResampleError:
            raise
        except Exception as error:
            raise self._cluster.lost(cause(error)) from error

    def close(self) -> None:
        """Dask cancels a task, and frees the data, once nothing refers to it."""
        del self._work, self._pending
