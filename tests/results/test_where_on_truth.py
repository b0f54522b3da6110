"""`--where TARGET!=` on a table of true values does not hide the missing ones."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize(("missing", "exit_code"), [(160, 1), (0, 0)])
def test_missing_targets_in_the_truth_still_block(tmp_path, missing, exit_code):
    random = np.random.default_rng(0)
    actual = random.normal(size=400)
    predicted = actual + random.normal(scale=0.5, size=400)
    actual[random.permutation(400)[:missing]] = np.nan
    pd.DataFrame({"p": predicted}).to_csv(tmp_path / "predicted.csv", index_label="id")
    pd.DataFrame({"y": actual}).to_csv(tmp_path / "truth.csv", index_label="id")
    words = "score predicted.csv --truth truth.csv --id id --target y --pred p --where y!="
    command = [Path(sys.executable).with_name("resample"), *words.split(), "--require", "r2>=0.2"]

    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    assert run.returncode == exit_code, run.stderr
    assert ("missing-targets" in run.stdout) == bool(missing)
