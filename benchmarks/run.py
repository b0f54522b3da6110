"""Times resample and its peer scripts as whole processes, and prints Markdown tables.

Usage: run.py [--runs N] [WORKLOAD ...]

Every workload together takes about 40 minutes. `*` marks a script with n_jobs=-1. `†` marks a
script that, unlike resample, does not search all rows for the setting to ship.
"""

import argparse
import json
import math
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import psutil
import pyarrow
import pyarrow.csv
import yaml
from workloads import LARGE, MULTIPLES, TABLES, Workload

HERE = Path(__file__).parent
# A command that takes longer than this is timed once: its noise is small beside its length.
LONG_SECONDS = 10
# A script that is this far behind the other way of running it cannot be the faster.
PATIENCE_SECONDS = 2


class Timed(NamedTuple):
    seconds: float
    output: Any
    command: list[str]


def timed(command: list[str], patience: float | None) -> Timed:
    start = time.perf_counter()
    try:
        result = subprocess.run(command, capture_output=True, text=True, timeout=patience)
    except subprocess.TimeoutExpired:
        return Timed(math.inf, None, command)
    seconds = time.perf_counter() - start
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    return Timed(seconds, json.loads(result.stdout), command)


def in_turn(firsts: Sequence[Timed], runs: int) -> list[Timed]:
    """Each with the median of its runs. They take turns, so that a slow spell hits them all."""
    taken = [[first.seconds] for first in firsts]
    for _ in range(runs - 1):
        for first, seconds in zip(firsts, taken, strict=True):
            if first.seconds < LONG_SECONDS:
                seconds.append(timed(first.command, None).seconds)
    medians = map(statistics.median, taken)
    return [one._replace(seconds=median) for one, median in zip(firsts, medians, strict=True)]


def peak_megabytes(command: list[str]) -> float:
    """Of the process and its workers together, with shared pages counted once where possible."""
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            uses = [p.memory_full_info() for p in (process, *process.children(recursive=True))]
            peak = max(peak, sum(getattr(use, "pss", use.rss) for use in uses))
        time.sleep(0.03)
    return peak / 1e6


def check_agreement(workload: Workload, ours: Any, theirs: dict[str, list[float]]) -> None:
    for name, expected in theirs.items():
        model, _, metric = name.rpartition(".")
        score = ours["models"][model or next(iter(ours["models"]))]["metrics"][metric]
        found, tolerance = np.ravel([score[key] for key in workload.compared]), workload.tolerance
        wanted = np.mean(expected) if workload.compared == ("estimate",) else expected[: len(found)]
        np.testing.assert_allclose(found, wanted, tolerance, 1e-3 * tolerance * np.mean(expected))


@dataclass
class Bench:
    folder: Path
    runs: int
    _files: dict[Callable[[], pd.DataFrame], str] = field(default_factory=dict)
    _peers: dict[tuple[str, str], list[Timed]] = field(default_factory=dict)

    def file(self, workload: Workload) -> str:
        if workload.data not in self._files:
            path, frame = str(self.folder / f"{len(self._files)}.csv"), workload.data()
            if len(frame) > 1_000_000:
                # pandas would take minutes.
                pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame), path)
            else:
                frame.to_csv(path, index=False)
            self._files[workload.data] = path
        return self._files[workload.data]

    def ours(self, workload: Workload) -> Timed:
        spec, files = self.folder / f"{id(workload)}.yaml", [self.file(workload)]
        if workload.spec:
            spec.write_text(yaml.safe_dump({"target": "y", **workload.spec}, sort_keys=False))
            files.append(str(spec))
        program = str(Path(sys.executable).with_name("resample"))
        command = [program, *workload.command.split(), *files, "--format", "json"]
        return timed(command, None)

    def peers(self, workload: Workload) -> list[Timed]:
        """The serial and the parallel script. One that clearly loses is stopped, and left out."""
        key = workload.peer, self.file(workload)
        if key not in self._peers:
            module, function = workload.peer.split(".")
            command = [sys.executable, str(HERE / f"{module}.py"), function, key[1]]
            found: list[Timed] = []
            for jobs in workload.peer_jobs:
                patience = found[0].seconds + PATIENCE_SECONDS if found else None
                found.append(timed([*command, str(jobs)], patience))
            self._peers[key] = [one for one in found if one.output is not None]
        return self._peers[key]

    def multiples(self, names: Sequence[str]) -> None:
        print(
            "\n| Two of our own commands | First, s | Second, s | Multiple |\n|---|---:|---:|---:|"
        )
        for title, *pair in map(MULTIPLES.__getitem__, names):
            first, second = (one.seconds for one in in_turn([*map(self.ours, pair)], self.runs))
            print(f"| {title} | {first:.2f} | {second:.2f} | {first / second:.1f} |", flush=True)

    def table(self, title: str, workloads: Sequence[Workload], with_memory: bool) -> None:
        columns = [
            "Ours, s",
            "Peer, s",
            "Ratio",
            *(["Ours, MB", "Peer, MB"] if with_memory else []),
        ]
        print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
        ratios = []
        for workload in workloads:
            ours, *peers = in_turn([self.ours(workload), *self.peers(workload)], self.runs)
            peer = min(peers, key=lambda one: one.seconds)
            check_agreement(workload, ours.output, peer.output)
            ratios.append(peer.seconds / ours.seconds)
            mark = "*" if peer.command[-1] == "-1" else ""
            cells = [f"{ours.seconds:.2f}", f"{peer.seconds:.2f}{mark}", f"{ratios[-1]:.2f}×"]
            if with_memory:
                cells += [f"{peak_megabytes(one.command):,.0f}" for one in (ours, peer)]
            print(f"| {workload.title} | {' | '.join(cells)} |", flush=True)
        mean = f"{statistics.geometric_mean(ratios):.1f}×"
        print(f"| Geometric mean | | | {mean} |{' |' * (len(columns) - 3)}")


def main() -> None:
    names = [name for table in (*TABLES.values(), MULTIPLES) for name in table]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(names))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.names) - set(names):
        parser.error(f"there is no workload {min(unknown)}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.runs)
        for title, table in TABLES.items():
            if chosen := [table[name] for name in table if name in (options.names or names)]:
                bench.table(title, chosen, with_memory=table is LARGE)
        if pairs := [name for name in MULTIPLES if name in (options.names or names)]:
            bench.multiples(pairs)


if __name__ == "__main__":
    main()
