"""What spares memory and time on a large table changes no result."""

import os
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from harness import (
    classes,
    metric,
    refused,
    report,
    shell,
    spec,
    table,
    values,
    without_timing,
    write,
)

from resample_cli.engine.fitting import preprocess
from resample_cli.tables import parsing

pytestmark = pytest.mark.slow

CHUNK = parsing.CHUNK_ROWS


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(parsing, "CHUNK_CELLS", 1)


def test_chunks_give_the_result_of_one_read(monkeypatch):
    rows = np.arange(3 * CHUNK)
    late = rows > 2 * CHUNK
    values(
        len(rows),
        whole=np.where(late, (rows % 9 / 2).astype(str), (rows % 9).astype(str)),
        kind=np.where(late, None, np.array(["p", "q"])[rows % 2]),
        switch=np.where(late & (rows % 5 == 0), None, rows % 3 == 0),
        gaps=np.where(late, rows % 4, np.nan),
    )
    chunked = without_timing(report("holdout data.csv Ridge --target y"))
    monkeypatch.setattr(parsing, "CHUNK_ROWS", len(rows))
    assert chunked == without_timing(report("holdout data.csv Ridge --target y"))


def test_a_column_whose_chunks_differ_is_read_as_a_whole():
    rows = [f"{row % 9},00{row % 2 + 1},{row % 7}" for row in range(CHUNK)]
    rows += [f"{row % 9},{('001', 'x', 'z')[row % 3]},{row % 7}" for row in range(90)]
    Path("data.csv").write_text("\n".join(["a,code,y", *rows]))
    found = report("holdout data.csv Ridge --target y --categorical code --by code")
    assert list(found["models"]["Ridge"]["slices"]) == [
        f"code={v}" for v in ("001", "002", "x", "z")
    ]


def test_a_field_too_many_at_the_start_of_a_chunk_is_refused():
    rows = ["1,2,3"] * CHUNK + ["1,2,3,4"] + ["2,3,4"] * 5
    Path("data.csv").write_text("\n".join(["a,b,y", *rows]))
    refused("holdout data.csv Ridge --target y", f"line {CHUNK + 2}", "4 fields")


@pytest.mark.parametrize("more", [{}, {"kind": np.tile(["p", "q"], 40)}])
def test_scaling_block_by_block_changes_nothing(more, monkeypatch):
    values(rare=[1.0, 2.0] + [np.nan] * 78, c=np.arange(80) % 7, **more)
    whole = report("cv data.csv Ridge --target y --jobs 1")
    monkeypatch.setattr(preprocess, "BLOCK_CELLS", 130)
    found = report("cv data.csv Ridge --target y --jobs 1")
    assert metric(found, "mae")["scores"] == pytest.approx(metric(whole, "mae")["scores"], 1e-12)


@pytest.mark.parametrize("estimator", ["LogisticRegression", "GaussianNB"])
def test_a_sparse_matrix_gives_the_scores_of_a_dense_one(estimator):
    classes(300, kind=[f"k{row % 130}" for row in range(300)])
    spec(models={form: {"estimator": estimator, "preprocess": form} for form in ("auto", "sparse")})
    found = report("cv data.csv spec.yaml --repeats 1 --metric brier")
    dense, thin = (metric(found, "brier", form)["scores"] for form in ("auto", "sparse"))
    assert thin == pytest.approx(dense, 1e-5)


@pytest.mark.parametrize("more", [{}, {"kind": np.tile(["p", "q", "r"], 40)}])
def test_a_sparse_model_is_given_a_sparse_matrix_also_once_it_is_saved(more):
    frame = classes(**more)
    write(
        "picky.py",
        """
        from scipy import sparse
        from sklearn.linear_model import LogisticRegression

        class Picky(LogisticRegression):
            def decision_function(self, X):
                assert sparse.issparse(X)
                return super().decision_function(X)
        """,
    )
    spec(models={"m": {"estimator": "picky.Picky", "preprocess": "sparse"}})
    assert report("holdout data.csv spec.yaml --save-model m.joblib")["warnings"] == []
    assert (joblib.load("m.joblib").predict(frame) == frame["y"]).mean() > 0.7
    assert "a" in report("explain data.csv spec.yaml --repeats 1")["models"]["m"]["importance"]


def test_a_holdouts_inner_folds_run_in_workers():
    values()
    write(
        "busy.py",
        """
        import os
        from sklearn.linear_model import Ridge

        class Busy(Ridge):
            def fit(self, X, y):
                with open("pids.log", "a") as log:
                    print(os.getpid(), file=log)
                return super().fit(X, y)
        """,
    )
    spec(models={"m": {"estimator": "busy.Busy", "search": {"alpha": [0.1, 100]}}})
    found = without_timing(report("holdout data.csv spec.yaml --jobs 2"))
    assert len(set(Path("pids.log").read_text().split()) - {str(os.getpid())}) == 2
    assert found == without_timing(report("holdout data.csv spec.yaml --jobs 1"))


def imports_and_output(line):
    command = [sys.executable, "-X", "importtime", "-m", "resample_cli", *line.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    return {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}, done


def test_rank_loads_neither_scikit_learn_nor_scipys_statistics():
    write("scores.csv", "a,b\n0.7,0.8\n0.6,0.75\n0.8,0.82\n0.5,0.4\n")
    modules, done = imports_and_output("rank scores.csv --rows datasets")
    assert done.returncode == 0 and not modules & {"sklearn", "scipy.stats"}


def test_a_plain_comparison_loads_no_feature_that_it_does_not_use():
    table(x=range(30), y=[0.5 * row + row % 3 for row in range(30)])
    modules, done = imports_and_output("compare data.csv Ridge Lasso --target y --repeats 1")
    unused = {"resample_cli.features.against", "resample_cli.features.save_model"}
    assert done.returncode == 0 and not modules & unused


@pytest.mark.parametrize(
    "line", ["score data.csv --target y --pred a", "rank data.csv --rows folds"]
)
def test_commands_that_fit_nothing_do_not_load_scikit_learn(line):
    table(y=[0.7, 0.8, 0.6, 0.9, 0.75], a=[0.6, 0.85, 0.52, 0.7, 0.74])
    loaded = shell(f"python -X importtime -m resample_cli {line}")
    assert loaded.returncode == 0 and "pandas" in loaded.stderr
    assert "sklearn" not in loaded.stderr
