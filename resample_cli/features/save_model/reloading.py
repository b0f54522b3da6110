"""A saved model must predict the same in a new process, which has none of this one's state."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from resample_cli.pickling import trace
from resample_cli.process import environment_at_start
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

_ASK = """
import pickle, sys, joblib
model, methods, rows = joblib.load(sys.argv[1])
with open(sys.argv[2], "wb") as file:
    pickle.dump([getattr(model, one)(rows.copy()) for one in methods], file)
"""


def reloading_doubts(name: str, model: Any, rows: pd.DataFrame) -> list[Finding]:
    """A file holds neither a module's variables nor a class's, and hash() differs by process."""
    # A pickle holds only the name of a function or a class, and that of its module.
    if trace(model).has_script_code:
        return [
            Finding(
                Code.MODEL_DIFFERS,
                f"{quoted(name)} holds code that the calling script or notebook defines, so no "
                "other program could load its file.",
                remedy="Move that code into a module, and import it.",
                models=[name],
            )
        ]
    methods = [one for one in ("predict", "predict_proba") if hasattr(model, one)]
    here, again = ([getattr(model, one)(rows.copy()) for one in methods] for _ in range(2))
    if not all(map(_agree, here, again)):
        return []
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    with tempfile.TemporaryDirectory(prefix="resample-") as folder:
        question, answer = Path(folder, "question"), Path(folder, "answer")
        joblib.dump((model, methods, rows), question)
        done = subprocess.run(
            [sys.executable, "-B", "-c", _ASK, question, answer],
            # A job may pin the seed of hash(), where the service does not.
            env={**environment_at_start, "PYTHONPATH": path, "PYTHONHASHSEED": "random"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if done.returncode:
            last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            evidence = f"fails with {quoted(last_line, 200)}"
        elif all(map(_agree, here, pickle.loads(answer.read_bytes()))):
            return []
        else:
            evidence = "gives other predictions"
    return [
        Finding(
            Code.MODEL_DIFFERS,
            f"Saved and loaded in a new process, {quoted(name)} {evidence}.",
            remedy="Keep all that it learns on `self`. Do not rely on Python's hash(), or on a "
            "setting of the process such as sklearn.set_config.",
            models=[name],
        )
    ]


def _agree(one: Any, other: Any) -> bool:
    one, other = np.asarray(one), np.asarray(other)
    if one.shape != other.shape or one.dtype.kind != "f":
        return np.array_equal(one, other)
    return np.allclose(one, other, rtol=1e-4, atol=1e-4 * one.std(), equal_nan=True)
