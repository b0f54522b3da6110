import gc
import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

# The test runner already uses every core, and idle OpenMP threads would only fight over them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A shell's background job ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# By default the collector walks the libraries' objects again and again, and frees none of them.
gc.set_threshold(20_000)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in a folder of its own, and forgets the modules that it wrote there."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RESAMPLE_CACHE", raising=False)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    before = sys.modules.copy()
    yield tmp_path
    forget_modules_in(tmp_path, before)


def forget_modules_in(folder, known):
    """To save time, the `known` modules are not looked at."""
    for name, module in sys.modules.copy().items():
        if module is known.get(name):
            continue
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
            del sys.modules[name]


@pytest.fixture
def forked_revisions(folder, monkeypatch):
    """For tests of --against that are not about how the old code is found and loaded."""
    from processes import forked_revision

    if sys.platform == "linux":
        started = "resample_cli.features.against.revision._started"
        monkeypatch.setattr(started, lambda: forked_revision(lambda: forget_modules_in(folder, {})))
