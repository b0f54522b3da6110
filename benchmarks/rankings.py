"""Times `score` of TREC runs against ir_measures, which gives no interval, as whole processes."""

import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from run import timed

QUERIES, DOCUMENTS, JUDGED, RUNS = 10_000, 100, 20, 5
PEER = """
import json, sys, ir_measures
from ir_measures import AP, RR, nDCG
qrels, run = ir_measures.read_trec_qrels(sys.argv[1]), ir_measures.read_trec_run(sys.argv[2])
found = ir_measures.calc_aggregate([nDCG@10, AP, RR], qrels, run)
print(json.dumps([found[measure] for measure in (nDCG@10, AP, RR)]))
"""


def write_files(qrels: str, run: str) -> None:
    rng, shape = np.random.default_rng(0), (QUERIES, DOCUMENTS)
    queries, ranks = (one.ravel() for one in np.indices(shape))
    documents = rng.integers(0, 80_000, shape) + 80_000 * rng.random(shape).argsort(axis=1)
    scores = -np.sort(rng.normal(size=shape), axis=1).ravel().round(6)
    lines = pd.DataFrame({"query": queries, "zero": "Q0", "document": documents.ravel()})
    lines["document"] = "doc" + lines["document"].astype(str)
    layout = {"sep": " ", "header": False, "index": False}
    lines.assign(rank=ranks + 1, score=scores, tag="run").to_csv(run, **layout)
    grades = np.digitize(scores + rng.normal(size=len(scores)), [1, 2, 3])
    is_judged = rng.random(len(scores)) < JUDGED / DOCUMENTS
    lines.assign(zero=0, grade=grades)[is_judged].to_csv(qrels, **layout)


def main() -> None:
    program = str(Path(sys.executable).with_name("resample"))
    with tempfile.TemporaryDirectory() as folder:
        qrels, run = f"{folder}/truth.qrels", f"{folder}/a.run"
        write_files(qrels, run)
        commands = (
            [program, "score", run, "--truth", qrels, "--format", "json"],
            [sys.executable, "-c", PEER, qrels, run],
        )
        turns = [[timed(command, None) for command in commands] for _ in range(RUNS)]
    ours, theirs = zip(*turns, strict=True)
    scores = ours[0].output["models"]["a"]["metrics"].values()
    np.testing.assert_allclose([score["estimate"] for score in scores], theirs[0].output, 1e-6)
    for name, own in (("resample", ours), ("ir_measures", theirs)):
        print(f"{name}: {statistics.median(one.seconds for one in own):.2f} s")


if __name__ == "__main__":
    main()
