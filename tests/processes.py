"""Running the command in processes of its own, with models that tell where they were fitted."""

import json
import os
import shlex
import subprocess
import time
from pathlib import Path

from harness import COMMAND, write

WITNESS = """
    import os
    import time
    import warnings

    from threadpoolctl import threadpool_info
    from sklearn.linear_model import Ridge

    LOG = {log!r}

    class Witness(Ridge):
        def fit(self, X, y):
            threads = {threads}
            with open(LOG, "a") as log:
                print(os.getpid(), threads, file=log)
            warnings.warn("take care")
            {wait}
            return super().fit(X, y)
"""


def witness(pause=0.0, until=None, counts_threads=False):
    """Each fit takes `pause` seconds, or lasts `until` a file of that name exists.

    To count the threads takes longer than the fit, so the log has 0 unless they are asked for.
    """
    wait = f"time.sleep({pause})"
    if until:
        wait = f"while not os.path.exists({str(Path(until).resolve())!r}): time.sleep(0.02)"
    threads = "max(pool['num_threads'] for pool in threadpool_info())" if counts_threads else 0
    log = str(Path("fits.log").resolve())
    write("witness.py", WITNESS.format(log=log, wait=wait, threads=threads))


def fits():
    """The process and the number of threads of every fit so far."""
    log = Path("fits.log")
    return (
        [tuple(map(int, line.split())) for line in log.read_text().splitlines()]
        if log.exists()
        else []
    )


def fitting_processes():
    return {process for process, _ in fits()}


def start(line, **environment):
    unlimited = {
        name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")
    }
    return subprocess.Popen(
        [*COMMAND, *shlex.split(line), "--format", "json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=unlimited | environment,
        start_new_session=True,
    )


def result_of(process, code=0):
    out, err = process.communicate(timeout=120)
    assert process.returncode == code, err
    assert "Traceback" not in err
    return json.loads(out) if out else err


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
