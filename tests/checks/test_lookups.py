"""A table of the target's means that a model reads, made from the tested rows or from others."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib import import_module
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import (
    report,
    warning,
    write,
)
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

IN_A_METHOD = """
    import json
    import numpy as np
    {at_import}

    class Model:
        def fit(self, X, y):
            self.classes_ = np.unique(y)
            return self

        def predict(self, X):
            return (X["zip"].astype(str).map({rates}) > 0.5).astype(int)

    def build():
        return Model()
"""
SCRIPT = """
    import sys, pandas
    pandas.read_csv(sys.argv[1])
    rates = pandas.read_csv("rates.csv", index_col="zip")["y"]
    labels = (pandas.read_csv(sys.argv[2])["zip"].map(rates) > 0.5).astype(int)
    labels.rename("prediction").to_csv(sys.argv[3], index=False)
"""
LOAD = 'json.load(open("rates.json"))'


def rows(seed, prefix):
    chances = np.random.default_rng(9).uniform(0.2, 0.8, 150)
    rng = np.random.default_rng(seed)
    codes = np.append(np.arange(150), rng.integers(150, size=750))
    y = (rng.random(900) < chances[codes]).astype(int)
    return pd.DataFrame({"zip": [f"{prefix}{code}" for code in codes], "y": y}).sample(
        900, random_state=0
    )


@pytest.mark.parametrize("way", ["method", "import", "command"])
@pytest.mark.parametrize("prefix", ["z", "1"])
@pytest.mark.parametrize("seed", [0, 1], ids=["own", "other"])
def test_a_file_of_means(way, prefix, seed):
    rows(0, prefix).to_csv("data.csv", index=False)
    rates = rows(seed, prefix).groupby("zip")["y"].mean()
    rates.to_json("rates.json")
    rates.to_csv("rates.csv")
    at_import, name = (f"RATES = {LOAD}", "RATES") if way == "import" else ("", LOAD)
    write("team.py", IN_A_METHOD.format(at_import=at_import, rates=name))
    write("fit.py", SCRIPT)
    model = "team:build"
    if way == "command":
        model = f"'{sys.executable} fit.py {{train}} {{test}} {{out}}'"
    found = report(f"holdout data.csv {model} --target y --dry-run")
    assert ("a mean of the target for each 'zip'" in warning(found, "leakage")) == (seed == 0)


@pytest.mark.parametrize("way", ["column", "test file", "file of means"])
@pytest.mark.parametrize("seed", [0, 1], ids=["own", "other"])
def test_a_few_rows_without_a_category_hide_nothing(way, seed):
    frame, source = rows(0, "z"), rows(seed, "z")
    frame.iloc[::90, 0] = source.iloc[::90, 0] = None
    rates = source.groupby("zip")["y"].mean()
    rates.to_json("rates.json")
    write("team.py", IN_A_METHOD.format(at_import="", rates=LOAD))
    line = "holdout data.csv team:build --target y --dry-run"
    if way != "file of means":
        frame = frame.assign(rate=frame.pop("zip").map(rates))
        line = line.replace("team:build", "LogisticRegression")
    if way == "test file":
        frame.tail(300).to_csv("test.csv", index=False)
        frame, line = frame.head(600), f"{line} --test-data test.csv"
    frame.to_csv("data.csv", index=False)
    assert ("a mean of the target" in warning(report(line), "leakage")) == (seed == 0)


@pytest.mark.parametrize("kind", ["parquet", "pickle"])
@pytest.mark.parametrize("seed", [0, 1], ids=["own", "other"])
def test_means_in_a_binary_file(kind, seed):
    rows(0, "z").to_csv("data.csv", index=False)
    getattr(rows(seed, "z").groupby("zip").mean(), f"to_{kind}")(f"rates.{kind}")
    rates = f'pandas.read_{kind}("rates.{kind}")["y"]'
    write("team.py", IN_A_METHOD.format(at_import="import pandas", rates=rates))
    found = report("holdout data.csv team:build --target y --dry-run")
    assert ("a mean of the target for each 'zip'" in warning(found, "leakage")) == (seed == 0)


def test_the_pickle_of_a_command_is_never_loaded():
    rows(0, "z").to_csv("data.csv", index=False)
    write("model.pkl", "cos\nmkdir\n(S'loaded'\ntR.")
    write("fit.py", SCRIPT)
    command = f"'{sys.executable} fit.py {{train}} {{test}} {{out}} model.pkl'"
    report(f"holdout data.csv {command} --target y --dry-run")
    assert not Path("loaded").exists()
    joblib.load("model.pkl")
    assert Path("loaded").exists()


@pytest.mark.parametrize("is_of_all_rows", [True, False])
def test_a_trained_pipeline_whose_encoder_saw_the_tested_rows(is_of_all_rows):
    rng = np.random.default_rng(0)
    codes = rng.integers(900, size=3_000)
    y = (rng.random(3_000) < rng.uniform(0.1, 0.9, 900)[codes]).astype(int)
    frame = pd.DataFrame({"zip": [f"z{code}" for code in codes], "y": y})
    train, known = frame[:2_000], frame if is_of_all_rows else frame[:2_000]
    encoder = TargetEncoder(smooth=0).fit(known[["zip"]], known.y)
    model = LogisticRegression().fit(encoder.transform(train[["zip"]]), train.y)
    joblib.dump(make_pipeline(encoder, model), "m.joblib")
    frame[2_000:].to_csv("test.csv", index=False)
    found = report("holdout test.csv m.joblib --target y")
    assert ("a mean of the target" in warning(found, "leakage")) == is_of_all_rows


HOLDING = """
    import sqlite3
    import numpy as np

    class Model:
        def fit(self, X, y):
            self.rates_ = {rates}
            self.classes_ = np.array([0, 1])
            return self

        def predict_proba(self, X):
            chances = X["shop"].map(self.rates_).fillna(0.5).clip(0.05, 0.95)
            return np.column_stack([1 - chances, chances])

        def predict(self, X):
            return self.predict_proba(X).argmax(axis=1)

    def build():
        return Model()
"""
FROM_A_DATABASE = "dict(sqlite3.connect('all.db').execute('select shop, avg(y) from t group by 1'))"


@pytest.mark.parametrize("rates", [FROM_A_DATABASE, "y.groupby(X['shop']).mean()"])
@pytest.mark.parametrize("is_trained", [False, True])
def test_means_that_a_class_holds(rates, is_trained, monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"shop": rng.integers(0, 700, 3_000), "y": rng.integers(0, 2, 3_000)})
    frame["shop"] = "s" + frame["shop"].astype(str)
    with closing(sqlite3.connect("all.db")) as database:
        frame.to_sql("t", database)
    write("holding.py", HOLDING.format(rates=rates))
    if is_trained:
        monkeypatch.syspath_prepend(".")
        model = import_module("holding").build().fit(frame[:2_000], frame["y"][:2_000])
        joblib.dump(model, "m.joblib")
    frame[2_000 * is_trained :].to_csv("data.csv", index=False)
    found = report(f"holdout data.csv {'m.joblib' if is_trained else 'holding:build'} --target y")
    assert ("a mean of the target" in warning(found, "leakage")) == (rates == FROM_A_DATABASE)


@pytest.mark.parametrize("seed", [0, 1], ids=["own", "other"])
def test_a_command_that_looks_the_means_up_in_a_database(seed):
    rows(0, "z").to_csv("data.csv", index=False)
    with closing(sqlite3.connect("store.db")) as store:
        rows(seed, "z").groupby("zip").mean().to_sql('the "rates"', store)
    write("fit.py", "import sqlite3; sqlite3.connect('store.db')")
    command = f"'{sys.executable} fit.py {{train}} {{test}} {{out}}'"
    found = report(f"holdout data.csv {command} --target y --dry-run")
    assert ("a mean of the target for each 'zip'" in warning(found, "leakage")) == (seed == 0)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
@pytest.mark.parametrize("means", ["tapply(d$y, d$zip, mean)", "aggregate(y ~ zip, d, mean)"])
@pytest.mark.parametrize("seed", [0, 1], ids=["own", "other"])
def test_means_that_r_has_saved(means, seed):
    rows(seed, "z").to_csv("data.csv", index=False)
    saving = f"d <- read.csv('data.csv'); saveRDS({means}, 'rates.rds')"
    subprocess.run(["Rscript", "-e", saving], check=True)
    rows(0, "z").to_csv("data.csv", index=False)
    write("fit.R", "rates <- readRDS('rates.rds')")
    found = report("holdout data.csv 'Rscript fit.R {train} {test} {out}' --target y --dry-run")
    assert ("a mean of the target for each 'zip'" in warning(found, "leakage")) == (seed == 0)
