"""Decides where tasks run: here, in worker processes, or on a cluster."""

import math
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from joblib import cpu_count

from resample_cli.engine.cache.store import Cache
from resample_cli.engine.job import SplitResult
from resample_cli.engine.model import Model
from resample_cli.engine.parallel import workers
from resample_cli.engine.parallel.threads import allowed_threads, harmless_threads, limited_threads
from resample_cli.engine.task import Work
from resample_cli.errors import InputError
from resample_cli.options.groups import EngineOptions

if TYPE_CHECKING:
    from resample_cli.engine.parallel.cluster import Cluster, ClusterPool

# Workers are started once they would save at least this many seconds, about twice their cost.
WORTH_STARTING = {"fork": 0.15, "spawn": 4.0}
# A split with this many cells times fits is slow enough not to be timed first. Timing it keeps
# the other cores idle, which costs a quarter of the time where there are six splits.
SURELY_SLOW = {"fork": 2e5, "spawn": 2e8}
# One fit of an ensemble counts as this many.
ENSEMBLE_FITS = 20
# From this many, a split's preprocessing is too slow to be repeated often.
LARGE = 2e6
# Quick tasks travel together, in batches of about this many seconds.
BATCH_SECONDS = 0.03
# With fewer splits for each worker than this, some are divided, each into at most so many parts.
FEW_ROUNDS, MOST_PARTS = 8, 8
# Windows can wait for only so many pipes at once.
WINDOWS_WORKERS = 60

Finished = Generator[tuple[int, dict[int, SplitResult]], None, None]
# The positions of the models that are still to run on the split of this number.
Wanted = Callable[[int], list[int]]


class Task(NamedTuple):
    number: int
    # The positions of some of the models. None stands for all.
    part: frozenset[int] | None = None

    def entry(self, wanted: Wanted) -> tuple[int, list[int]]:
        return self.number, [p for p in wanted(self.number) if self.part is None or p in self.part]


def check_engine_options(options: EngineOptions) -> None:
    if options.scheduler is not None:
        options.refuse(("jobs",), "with --scheduler, the cluster's workers do the fitting")
    if options.cache and Path(options.cache).is_file():
        raise InputError(
            "The cache must be a folder, but this is a file.", "Name a folder.", options.cache
        )


class Runner:
    """Runs splits here until workers would pay for their start, and then in workers."""

    def __init__(self, options: EngineOptions, splits: int, note: Callable[[str], None]) -> None:
        self._options = options
        # joblib's count respects the affinity mask and a container's quota.
        self._cores: int = cpu_count()
        # Threads change the order of sums, so their number must not depend on --jobs.
        self.threads = allowed_threads(self._cores // splits)
        self.cache = Cache(options.cache, note) if options.cache else None
        self._harmless_threads = harmless_threads()
        self._cluster: Cluster | None = None
        # Spawned workers are slow to start, so they serve the later steps of a run too.
        self._spawned: workers.LocalPool | None = None
        # The seconds that workers would have saved on the earlier steps.
        self._missed = 0.0
        self._has_used_workers = False

    def close(self) -> None:
        if self._spawned is not None:
            self._spawned.close()
        if self._cluster is not None:
            self._cluster.close()

    def execute(self, work: Work, numbers: Sequence[int], wanted: Wanted) -> Finished:
        """Yields splits, or parts of them, as they finish. `wanted` is asked just in time."""
        starts_programs = any(model.starts_programs for model in work.job.models)
        is_in_turn = self.side_by_side(work.job.models) == 1
        if self._options.scheduler is not None and numbers and not starts_programs:
            with closing(self._cluster_pool(work)) as pool:
                yield from self._in_pool(pool, deque(map(Task, numbers)), wanted, None)
            return
        waiting = self._tasks(work, numbers)
        with limited_threads(work.job.threads):
            spent, done = 0.0, 0
            while waiting:
                each = spent / done if done else None
                method = (
                    None if is_in_turn else self._method_if_worthwhile(work, len(waiting), each)
                )
                if method is not None:
                    # The small tasks come last, to fill the gaps between the others.
                    waiting = deque(sorted(waiting, key=lambda task: task.part is not None))
                    with self._local_pool(work, len(waiting), method) as local:
                        yield from self._in_pool(local, waiting, wanted, each)
                    return
                start = time.perf_counter()
                results = work.run([waiting.popleft().entry(wanted)])
                spent, done = spent + time.perf_counter() - start, done + 1
                yield from results
            self._missed += self._saving(spent / done, done) if done else 0.0

    def side_by_side(self, models: Sequence[Model]) -> int:
        """How many splits can run at once. Programs run in turn, unless --jobs is given."""
        is_in_turn = self._options.jobs is None and any(one.starts_programs for one in models)
        return 1 if is_in_turn else self.jobs

    def _saving(self, each: float, tasks: int) -> float:
        return each * (tasks - math.ceil(tasks / self.jobs))

    @contextmanager
    def _local_pool(self, work: Work, tasks: int, method: str) -> Iterator[workers.LocalPool]:
        pool, self._spawned = self._spawned or workers.LocalPool(method), None
        try:
            pool.take_on(work, min(self.jobs, tasks))
            yield pool
        except BaseException:
            pool.close()
            raise
        self._has_used_workers = True
        if pool.method == "fork":
            pool.close()
        else:
            self._spawned = pool

    def _tasks(self, work: Work, numbers: Sequence[int]) -> deque[Task]:
        """Five splits leave one of two workers idle at the end, so the odd ones run in parts."""
        slots = self.jobs // work.job.threads
        if slots < 2 or not 0 < len(numbers) < FEW_ROUNDS * slots:
            return deque(map(Task, numbers))
        # Each part repeats the preprocessing, which only a small table can afford often.
        parts = work.parts(slots if work.size > LARGE else max(slots, MOST_PARTS))
        odd = len(numbers) % slots if len(parts) > 1 else 0
        divided = [Task(number, part) for number in numbers[:odd] for part in parts]
        return deque([*divided, *map(Task, numbers[odd:])])

    @property
    def jobs(self) -> int:
        jobs = self._options.jobs or self._cores
        return min(jobs, WINDOWS_WORKERS) if sys.platform == "win32" else jobs

    def _method_if_worthwhile(self, work: Work, left: int, each: float | None) -> str | None:
        if min(self.jobs, left) < 2:
            return None
        if self._spawned is not None:
            return self._spawned.method
        saved = 0.0 if each is None else self._saving(each, left)
        if self._options.jobs is None and saved < WORTH_STARTING["fork"] and each is not None:
            return None
        method = workers.start_method(self._harmless_threads)
        cost = "fork" if method == "fork" else "spawn"
        if each is None:
            # Where earlier steps were slow, no core waits for this one to be timed.
            were_slow = self._has_used_workers or self._missed >= WORTH_STARTING[cost]
            fits = ENSEMBLE_FITS if any(model.is_ensemble for model in work.job.models) else 1
            worthwhile = were_slow or fits * work.size > SURELY_SLOW[cost]
        else:
            worthwhile = saved >= WORTH_STARTING[cost]
        return method if worthwhile or self._options.jobs else None

    def _cluster_pool(self, work: Work) -> "ClusterPool":
        from resample_cli.engine.parallel.cluster import Cluster, ClusterPool

        self._cluster = self._cluster or Cluster(str(self._options.scheduler))
        return ClusterPool(self._cluster, work)

    def _in_pool(
        self,
        pool: "workers.LocalPool | ClusterPool",
        waiting: deque[Task],
        wanted: Wanted,
        each: float | None,
    ) -> Finished:
        start, running, done = time.perf_counter(), 0, 0
        while waiting or running:
            while waiting and running < 2 * pool.size:
                fair = math.ceil(len(waiting) / (4 * pool.size))
                count = min(math.ceil(BATCH_SECONDS / each), fair) if each else 1
                pool.submit([waiting.popleft().entry(wanted) for _ in range(count)])
                running += 1
            results = pool.next_done()
            running, done = running - 1, done + len(results)
            each = (time.perf_counter() - start) * pool.size / done
            yield from results
