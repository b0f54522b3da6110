"""Running the command in processes of its own, with models that tell where they were fitted."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
import warnings
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from harness import COMMAND, write

from resample_cli.features.against import old_process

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


@contextmanager
def forked_revision(forget_modules):
    """A revision's process, forked to save the seconds that the libraries take to load.

    It first forgets the test's own modules, which a new process would not have.
    """
    (questions, asking), (answers, answering) = os.pipe(), os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        try:
            os.dup2(questions, 0)
            os.dup2(answering, 1)
            sys.dont_write_bytecode = True
            forget_modules()
            old_process.main()
        finally:
            os._exit(0)
    os.close(questions)
    os.close(answering)
    with os.fdopen(asking, "wb") as stdin, os.fdopen(answers, "rb") as stdout:
        try:
            yield SimpleNamespace(stdin=stdin, stdout=stdout)
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
