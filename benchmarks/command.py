"""Times what resample adds to each split of a command, beside the start of an interpreter."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROWS, COLUMNS, FOLDS, RUNS = 100_000, 20, 5, 3
INTERPRETERS = {
    "Python with pandas": [sys.executable, "-c", "import pandas"],
    "R": ["Rscript", "-e", "0"],
}


def seconds(command: list[str]) -> float:
    taken = []
    for _ in range(RUNS):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        taken.append(time.perf_counter() - start)
    return statistics.median(taken)


def main() -> None:
    program = str(Path(sys.executable).with_name("resample"))
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        data, answer = f"{folder}/data.csv", f"{folder}/answer.csv"
        frame = pd.DataFrame(rng.normal(size=(ROWS, COLUMNS + 1)).round(6)).add_prefix("x")
        frame.to_csv(data, index=False)
        pd.DataFrame({"prediction": rng.normal(size=ROWS // FOLDS)}).to_csv(answer, index=False)
        # It only copies a ready answer, so nearly all of the time is resample's.
        model = f"""sh -c 'cp {answer} "$3"' sh {{train}} {{test}} {{out}}"""
        line = [program, "cv", data, model, "--target", "x0", "--metric", "mae"]
        dry = seconds([*line, "--dry-run"])
        once, five_times = (seconds([*line, "--repeats", count]) for count in "15")
    print(f"{(five_times - dry) / (5 * FOLDS):.2f} s for each of 25 splits")
    print(f"{(five_times - once) / (4 * FOLDS):.2f} s for each split after the first repeat")
    for name, command in INTERPRETERS.items():
        if shutil.which(command[0]):
            print(f"{seconds(command):.2f} s to start {name}")


if __name__ == "__main__":
    main()
