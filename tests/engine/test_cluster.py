"""A real Dask scheduler and two worker processes, which these tests start on loopback."""

import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import lightgbm
import pytest
from distributed import Client
from harness import metric, refused, report, spec, values, without_timing, write
from processes import fits, fitting_processes, result_of, start, wait_until, witness

pytestmark = pytest.mark.slow

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, home):
        self.home, self.started, self.workers = home, [], {}
        self.scheduler = self.address = None

    def launch(self, role, *arguments):
        line = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *arguments]
        self.started.append(subprocess.Popen(line, cwd=self.home, stderr=subprocess.DEVNULL))
        return self.started[-1]

    def with_workers(self, count):
        """Start whatever is missing, since some tests kill a part of the cluster."""
        file = self.home / "scheduler.json"
        if self.scheduler is None or self.scheduler.poll() is not None:
            self.close()
            file.unlink(missing_ok=True)
            self.scheduler = self.launch("scheduler", "--port", "0", "--scheduler-file", str(file))
        self.workers = {name: one for name, one in self.workers.items() if one.poll() is None}
        options = ["--scheduler-file", str(file), "--nthreads", "1", "--no-nanny"]
        while len(self.workers) < count:
            name = f"worker-{len(self.started)}"
            self.workers[name] = self.launch("worker", *options, "--name", name)
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        with Client(self.address) as client:
            wait_until(lambda: names_of_workers(client) == set(self.workers))
        return self

    def kill(self, pid):
        (process,) = (one for one in self.started if one.pid == pid)
        process.kill()
        process.wait()

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()


def names_of_workers(client):
    return {worker["name"] for worker in client.scheduler_info()["workers"].values()}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    # Another folder, so that the workers cannot import the test's own modules.
    with closing(Cluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared, folder):
    yield shared.with_workers(2)
    # A test that fails must not leave the workers waiting.
    (folder / "go").touch()


def test_the_cluster_gives_the_same_result_and_gets_the_data_once(cluster):
    values(2000)
    witness(pause=0.02)
    spec(
        models={
            "m": {"estimator": "witness.Witness", "search": {"alpha": [1, 99]}},
            "plain": "Lasso",
        }
    )
    line = "nested data.csv spec.yaml --inner-folds 2"
    with Client(cluster.address) as client:
        client.run(lambda dask_worker: dask_worker.state.log.clear())
    found = report(f"{line} --scheduler {cluster.address} --cache cache")
    assert fitting_processes() == {worker.pid for worker in cluster.workers.values()}
    with Client(cluster.address) as client:
        received = client.run(lambda dask_worker: [event[1] for event in dask_worker.state.log])
    assert [events.count("receive-from-scatter") for events in received.values()] == [1, 1]
    assert not any("receive-dep" in events for events in received.values())
    count = len(fits())
    assert without_timing(report(f"{line} --cache cache")) == without_timing(found)
    assert len(fits()) == count
    assert without_timing(report(line)) == without_timing(found)


def test_a_worker_with_another_version_of_a_models_library_is_refused(cluster, monkeypatch):
    values()
    monkeypatch.setattr(lightgbm, "__version__", "0.1")
    line = f"cv data.csv lightgbm.LGBMRegressor --target y --scheduler {cluster.address}"
    refused(line, "A Dask worker has lightgbm", "not 0.1")


LAYOUT = """
    import sys
    from sklearn.linear_model import Ridge

    import utils.helper
    sys.path.insert(0, "lib")
    import other

    class Shifted(Ridge):
        def predict(self, X):
            from late import THREE
            return super().predict(X) + utils.helper.ONE + other.TWO - THREE
"""


def test_the_users_modules_reach_the_workers_in_any_layout(cluster):
    values()
    for file, text in (("utils/helper.py", "ONE = 1"), ("lib/other.py", "TWO = 2")):
        Path(file).parent.mkdir()
        write(file, text)
    write("late.py", "THREE = 3")
    write("layout.py", LAYOUT)
    line = "holdout data.csv {} --target y"
    found = report(f"{line.format('layout.Shifted')} --scheduler {cluster.address}")
    expected = metric(report(line.format("Ridge")), "mae")["estimate"]
    assert metric(found, "mae")["estimate"] == pytest.approx(expected)


def test_a_worker_lost_in_mid_run_costs_nothing(cluster):
    values()
    witness(until="go")
    process = start(f"cv data.csv witness.Witness --target y --scheduler {cluster.address}")
    wait_until(lambda: len(fitting_processes()) == 2)
    cluster.kill(fitting_processes().pop())
    Path("go").touch()
    assert metric(result_of(process), "mae") == metric(
        report("cv data.csv Ridge --target y"), "mae"
    )


def test_the_data_are_sent_again_when_their_only_holder_dies(cluster):
    values()
    witness(until="go")
    process = start(f"holdout data.csv witness.Witness --target y --scheduler {cluster.address}")
    wait_until(fits)
    with Client(cluster.address) as client:
        client.amm.run_once()
        wait_until(lambda: sum(map(bool, client.has_what().values())) == 1)
    cluster.kill(fitting_processes().pop())
    Path("go").touch()
    assert metric(result_of(process), "mae") == metric(
        report("holdout data.csv Ridge --target y"), "mae"
    )


def test_a_scheduler_that_has_gone_away_gets_a_clear_error(shared, monkeypatch):
    cluster = shared.with_workers(1)
    values()
    witness(pause=0.2)
    line = f"cv data.csv witness.Witness --target y --repeats 999 --scheduler {cluster.address}"
    process = start(line)
    wait_until(fits)
    cluster.kill(cluster.scheduler.pid)
    assert "has gone away" in result_of(process, 4)
    monkeypatch.setattr("resample_cli.engine.parallel.cluster.CONNECT_SECONDS", 0.2)
    refused(line, "No Dask scheduler answers")
