import os
import signal
import sys
import time

import psutil
import pytest
from harness import classes, report, spec, values, without_timing, write
from joblib import cpu_count
from processes import fits, fitting_processes, result_of, start, wait_until, witness

from resample_cli.engine.parallel.runner import Runner
from resample_cli.options.groups import EngineOptions

pytestmark = pytest.mark.slow

START_METHODS = pytest.mark.parametrize("method", ["fork", "spawn"])
SLOW_RUN = "cv data.csv witness.Witness --target y --repeats 200 --jobs 2"

PICKY = """
    from sklearn.naive_bayes import GaussianNB

    class Picky(GaussianNB):
        def fit(self, X, y):
            if int(abs(X[0, 0]) * 1000) % 3 == 0:
                raise ValueError(f"I dislike {X[0, 0]:.3f}")
            return super().fit(X, y)

    def misses(truth, predicted):
        return (truth != predicted).mean()
"""


def test_the_result_is_identical_for_any_jobs_and_start_method():
    classes(200, kind=list("abcd") * 50)
    write("picky.py", PICKY)
    models = {
        "tuned": {"estimator": "KNeighborsClassifier", "search": {"n_neighbors": [1, 5, 900]}},
        "boosted": {"estimator": "HistGradientBoostingClassifier", "params": {"max_iter": 5}},
        "lightgbm": {
            "estimator": "lightgbm.LGBMClassifier",
            "params": {"n_estimators": 5, "verbose": -1},
        },
        "hasty": {"estimator": "LogisticRegression", "params": {"max_iter": 1}},
        "picky": "picky.Picky",
    }
    spec(metrics=["picky:misses:lower", "log_loss"], models=models)
    line = "nested data.csv spec.yaml --train-score --jobs"
    serial = without_timing(report(f"{line} 1", 4))
    assert "dislike" in serial["models"]["picky"]["error"]
    for jobs, method in ((3, "fork"), (2, "spawn")):
        assert (
            without_timing(result_of(start(f"{line} {jobs}", RESAMPLE_START_METHOD=method), 4))
            == serial
        )


@pytest.mark.skipif(
    not hasattr(os, "sched_setaffinity") or len(os.sched_getaffinity(0)) < 2,
    reason="needs two cores",
)
def test_by_default_a_long_job_takes_the_usable_cores_with_one_thread_each(folder):
    values()
    witness(pause=0.1, counts_threads=True)
    line = "cv data.csv witness.Witness --target y --repeats 2"
    process = start(line)
    result_of(process)
    assert len(fitting_processes() - {process.pid}) >= 2
    assert 0 < max(threads for _, threads in fits()) <= max(1, len(os.sched_getaffinity(0)) // 10)
    (folder / "fits.log").unlink()
    process = start(line)
    os.sched_setaffinity(process.pid, {min(os.sched_getaffinity(0))})
    result_of(process)
    assert fitting_processes() == {process.pid}


@pytest.mark.skipif(sys.platform != "linux" or cpu_count() < 2, reason="needs two cores on Linux")
@pytest.mark.parametrize(("quota", "cores"), [("100000 100000", 1), ("200000 100000", 2)])
def test_a_containers_quota_limits_the_cores(quota, cores, monkeypatch):
    write("cpu.max", quota)
    monkeypatch.delenv("OMP_NUM_THREADS")
    moved = {"/sys/fs/cgroup/cpu.max": "cpu.max"}.get
    exists, opened = os.path.exists, open
    monkeypatch.setattr(os.path, "exists", lambda path: exists(moved(path, path)))
    monkeypatch.setattr("builtins.open", lambda path, *a, **k: opened(moved(path, path), *a, **k))
    assert Runner(EngineOptions(), splits=1, note=print).threads == cores


def test_a_small_job_starts_no_worker():
    values()
    witness()
    process = start("cv data.csv witness.Witness --target y --folds 2 --repeats 1")
    result_of(process)
    assert fitting_processes() == {process.pid}


THREADED = """
    from lightgbm import LGBMRegressor

    class Threaded(LGBMRegressor):
        def fit(self, X, y):
            self.set_params(n_jobs=2, n_estimators=3, verbose=-1)
            return super().fit(X, y)
"""


def test_workers_are_not_forked_once_openmp_has_run():
    # The fit on all rows comes first, in this process. A child forked after it would hang.
    values(2000)
    write("threaded.py", THREADED)
    found = result_of(start("bootstrap data.csv threaded.Threaded --target y --draws 4 --jobs 2"))
    assert found["plan"]["splits"] == 4


def running(method):
    values()
    witness(pause=0.2)
    process = start(SLOW_RUN, RESAMPLE_START_METHOD=method)
    wait_until(lambda: len(fitting_processes()) == 2)
    return process, psutil.Process(process.pid).children(recursive=True)


def are_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


@START_METHODS
def test_a_killed_worker_gives_a_clear_error(method):
    process, children = running(method)
    os.kill(fitting_processes().pop(), signal.SIGKILL)
    assert "A worker process died" in result_of(process, 4)
    wait_until(lambda: are_gone(children))


@START_METHODS
def test_ctrl_c_leaves_no_process_behind(method):
    process, children = running(method)
    os.killpg(process.pid, signal.SIGINT)
    assert result_of(process, 130) == "Interrupted.\n"
    wait_until(lambda: are_gone(children))


@START_METHODS
def test_workers_leave_with_a_killed_parent(method):
    process, children = running(method)
    process.kill()
    process.communicate(timeout=60)
    wait_until(lambda: are_gone(children))


def test_a_refusal_inside_a_worker_reaches_the_user():
    classes()
    write("broken.py", "def metric(truth, predicted):\n    raise KeyError('oops')")
    spec(models={"m": {"estimator": "SVC", "search": {"C": [1, 2]}}})
    process = start("nested data.csv spec.yaml --metric broken:metric:lower --jobs 2")
    assert "The metric 'broken:metric' failed" in result_of(process, 2)


def test_sigterm_cleans_up_as_ctrl_c_does(folder):
    process, children = running("fork")
    process.terminate()
    assert result_of(process, 143) == "Interrupted.\n"
    assert are_gone(children)
    assert not list(folder.rglob("*.tmp"))


def test_ctrl_c_while_workers_are_spawned_prints_no_traceback():
    values()
    witness()
    process = start(SLOW_RUN, RESAMPLE_START_METHOD="spawn")
    wait_until(lambda: len(psutil.Process(process.pid).children()) == 3)
    time.sleep(0.3)
    os.killpg(process.pid, signal.SIGINT)
    assert result_of(process, 130) == "Interrupted.\n"


@pytest.mark.parametrize(("limit", "threads"), [("1", 1), ("2,1", 2), ("64", 8), ("", 8), ("x", 8)])
def test_the_users_limit_on_threads_holds(limit, threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    monkeypatch.setattr("resample_cli.engine.parallel.runner.cpu_count", lambda **_: 8)
    assert Runner(EngineOptions(), splits=1, note=print).threads == threads
