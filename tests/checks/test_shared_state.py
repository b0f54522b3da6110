"""Models whose answers rest on something else than their training rows and the row at hand."""

import json
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import (
    classes,
    doubt_codes,
    metric,
    refused,
    report,
    spec,
    table,
    values,
    warning,
    write,
)
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import resample_cli


@pytest.mark.slow
def test_the_cache_knows_the_variables_that_a_script_reads(monkeypatch):
    values(40)
    write(
        "fit.py",
        """
        import os, sys

        open(sys.argv[1]).read()
        count = len(open(sys.argv[2]).readlines()) - 1
        open(sys.argv[3], "w").write("prediction\\n" + (os.environ["GUESS"] + "\\n") * count)
        """,
    )
    command = f"{sys.executable} fit.py {{train}} {{test}} {{out}}"
    spec(models={"m": {"command": command, "deps": []}})

    def error(guess):
        monkeypatch.setenv("GUESS", guess)
        found = report("holdout data.csv spec.yaml --metric mae --cache c")
        return metric(found, "mae")["estimate"]

    assert error("20") < 3 < 15 < error("0")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "codes"),
    [('cp old.csv "$2"', ["model-differs"]), ('cut -d, -f1 "$1" | sed 1s/a/prediction/ >"$2"', [])],
)
def test_a_command_that_only_copies_earlier_predictions(script, codes):
    values(100).a.rename("prediction").to_csv("old.csv", index=False)
    write("predict.sh", script)
    assert doubt_codes("holdout data.csv 'sh predict.sh {test} {out}' --target y") == codes


KINDS_OF_STATE = {
    "in the class": ("pass", ["already-fitted"]),
    "on the instance": ("self.means = {}", []),
}


@pytest.mark.parametrize(("start", "codes"), KINDS_OF_STATE.values(), ids=KINDS_OF_STATE)
def test_means_that_every_fit_shares(start, codes):
    values(300, zone=np.arange(300) % 60)
    write(
        "team.py",
        f"""
        class Means:
            means = {{}}
            squares = {{}}

            def fit(self, X, y):
                {start}
                for zone, value in zip(X.zone, y):
                    self.means.setdefault(zone, value)
                return self

            def predict(self, X):
                cached = [self.squares.setdefault(zone, zone**2 / 1e6) for zone in X.zone]
                return X.zone.map(self.means).fillna(20) + cached
        """,
    )
    spec(models={"m": {"estimator": "team.Means", "preprocess": "raw"}})
    assert doubt_codes("cv data.csv spec.yaml --repeats 1") == codes


@pytest.mark.parametrize(("shift", "codes"), [(0, ["leakage"]), (7, [])])
def test_a_week_s_mean_of_the_target_after_the_first_row_was_dropped(shift, codes):
    frame = values(700).assign(week=np.arange(700) // 7)
    frame["usual"] = frame.groupby("week").y.transform("mean").shift(shift)
    frame.drop(columns="week")[8:].to_csv("data.csv", index=False)
    assert doubt_codes("holdout data.csv Ridge --target y") == codes


SETTINGS = {
    "a model in the settings": ('joblib.load(CONFIG["paths"]["start"])', ["already-fitted"]),
    "the table in the settings": ('pd.read_csv(CONFIG["paths"]["data"])', ["leakage"]),
    "the table in a file": ('pd.read_csv(json.load(open("c.json"))["paths"]["data"])', ["leakage"]),
    "another setting": ('CONFIG["alpha"]', []),
}


@pytest.mark.parametrize(("reading", "codes"), SETTINGS.values(), ids=SETTINGS)
def test_paths_that_come_from_a_file_of_settings(reading, codes):
    frame = values()
    joblib.dump(Ridge().fit(frame[["a", "b"]], frame.y), "m.joblib")
    write("c.json", json.dumps({"alpha": 1, "paths": {"data": "data.csv", "start": "m.joblib"}}))
    write(
        "team.py",
        f"""
        import json, joblib, pandas as pd
        from sklearn.linear_model import Ridge

        CONFIG = json.load(open("c.json"))

        class Own(Ridge):
            def fit(self, X, y):
                {reading}
                return super().fit(X, y)
        """,
    )
    assert doubt_codes("holdout data.csv team.Own --target y") == codes


@pytest.mark.parametrize("served", ["lambda rows: bundle['model'].predict(rows)", "Served(bundle)"])
def test_a_bundle_does_not_hide_the_rows_that_its_model_has_seen(served):
    frame = values(600)
    joblib.dump({"model": KNeighborsRegressor().fit(frame[["a", "b"]], frame.y)}, "m.joblib")
    write(
        "serve.py",
        f"""
        import joblib

        class Served:
            def __init__(self, bundle):
                self.bundle = bundle

            def predict(self, rows):
                return self.bundle["model"].predict(rows)

        def load():
            bundle = joblib.load("m.joblib")
            return {served}
        """,
    )
    spec(models={"m": {"trained": {"function": "serve:load"}}})
    refused("holdout data.csv spec.yaml", "[seen-rows]")
    values(600, seed=1)
    assert not doubt_codes("holdout data.csv spec.yaml")


@pytest.mark.parametrize(("rows", "is_zero"), [(1000, True), (30, False)])
def test_a_recalibration_does_not_change_the_auc(rows, is_zero):
    frame = classes(rows)
    table(y=frame.y, old=expit(frame.a), new=expit(frame.a - 0.4))
    line = "score data.csv --target y --proba old --proba new --metric"
    difference = report(f"{line} roc_auc")["comparisons"][0]["difference"]
    assert (difference["low"] == 0 == difference["high"]) == is_zero
    assert report(f"{line} log_loss")["comparisons"][0]["difference"]["estimate"] != 0


@pytest.mark.filterwarnings("ignore:The argument .eval_set. is deprecated")
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_a_booster_that_stopped_early_on_the_tested_rows(library, kind):
    module = pytest.importorskip(library)
    training, stopping, fresh = (values(500, seed) for seed in range(3))
    if kind == "Classifier":
        for frame in (training, stopping, fresh):
            frame["y"] = 1 * (frame.y > 20)
    if library == "xgboost":
        model, more = getattr(module, f"XGB{kind}")(early_stopping_rounds=5), {"verbose": False}
    else:
        model, more = getattr(module, f"LGBM{kind}")(early_stopping_round=5, verbose=-1), {}
    watched = [(stopping[["a", "b"]], stopping.y)]
    joblib.dump(model.fit(training[["a", "b"]], training.y, eval_set=watched, **more), "m.joblib")
    for frame, codes in ((stopping, ["leakage"]), (fresh, [])):
        frame.to_csv("data.csv", index=False)
        assert doubt_codes("holdout data.csv m.joblib --target y") == codes


@pytest.mark.parametrize(("lag", "is_blocked"), [(1, False), (0, True), (-1, True)])
def test_the_last_value_of_a_steady_series_is_no_leak(lag, is_blocked):
    rng = np.random.default_rng(0)
    levels = (rng.uniform(40, 80, (60, 1)) + rng.normal(0, 0.3, (60, 14)).cumsum(axis=1)).round(2)
    country, year = np.divmod(np.arange(720), 12)
    known, y = levels[:, 1 - lag : 13 - lag].ravel(), levels[:, 1:13].ravel()
    table(country=country, year=year, known=known, y=y)
    found = report("cv data.csv Ridge --target y --time year --group country")
    assert ("'known'" in warning(found, "leakage")) == is_blocked


def test_a_loose_rule_is_answered_in_its_own_metric():
    values(300)
    line = "cv data.csv Ridge --target y --feature b --require 'mae <= 5'"
    assert "mae" in warning(report(line, code=1), "no-better-than-constant")


REMEMBERING = """
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline

    class Best(TransformerMixin, BaseEstimator):
        def fit(self, X, y):
            self.name_ = X.mul(y, axis=0).mean().abs().{pick}()
            return self

        def transform(self, X):
            return X[[self.name_]]

    def plain():
        return make_pipeline(Best(), Ridge(), memory="fits")

    def searched():
        return GridSearchCV(plain(), dict(ridge__alpha=[1]), cv=2)
"""


@pytest.mark.parametrize("function", ["plain", "searched"])
def test_a_pipeline_s_memory_serves_no_fit_of_older_code(function):
    rng, scores = np.random.default_rng(0), []
    a, b, noise = rng.normal(size=(3, 300))
    table(a=a, b=b, y=3 * a + noise)
    for pick in ("idxmax", "idxmin  "):
        write("team.py", REMEMBERING.format(pick=pick))
        sys.modules.pop("team", None)
        found = report(f"holdout data.csv team:{function} --target y --metric r2")
        scores.append(found["models"][f"team:{function}"]["metrics"]["r2"]["estimate"])
    assert scores[0] > 0.8 > 0.1 > scores[1]
    assert not Path("fits").exists()


def test_an_object_with_a_memory_is_not_doubted_and_keeps_it():
    pipeline = make_pipeline(StandardScaler(), Ridge(), memory="fits")
    found = resample_cli.holdout(values(300), pipeline, target="y", require=["r2 >= 0.1"])
    assert (found.exit_code, pipeline.memory) == (0, "fits")


@pytest.mark.parametrize(
    ("start", "count", "codes"),
    [
        ("pass", "self.seen[shop] += target", ["already-fitted"]),
        ("pass", "self.seen[shop] = self.seen.get(shop, 0) + target", ["already-fitted"]),
        ("self.seen = Counter()", "self.seen[shop] += target", []),
    ],
)
def test_counts_that_all_fits_of_a_class_add_to(start, count, codes):
    values(400, shop=[f"s{row % 20}" for row in range(400)])
    write(
        "counting.py",
        f"""
        from collections import Counter

        class Own:
            seen = Counter()

            def fit(self, X, y):
                {start}
                for shop, target in zip(X["shop"], y):
                    {count}
                self.shares_ = {{shop: own / self.seen.total() for shop, own in self.seen.items()}}

            def predict(self, X):
                return 20 + 2 * X["a"] + X["shop"].map(self.shares_)

        def build():
            return Own()
        """,
    )
    assert doubt_codes("cv data.csv counting:build --target y --repeats 1 -j 1") == codes


@pytest.mark.parametrize(("seed", "codes"), [(0, ["leakage"]), (1, [])])
def test_a_class_that_reads_which_columns_were_best(seed, codes):
    tables = [np.random.default_rng(one).normal(size=(200, 301)) for one in (0, seed)]
    tested, searched = (pd.DataFrame(one).add_prefix("g") for one in tables)
    tested.to_csv("data.csv", index=False)
    best = searched.corrwith(searched["g0"]).abs().nlargest(11).index[1:]
    Path("best.json").write_text(json.dumps(list(best)))
    write(
        "picking.py",
        """
        import json
        from sklearn.linear_model import Ridge

        class Own:
            def fit(self, X, y):
                with open("best.json") as file:
                    self.names_ = json.load(file)
                self.inner_ = Ridge().fit(X[self.names_], y)

            def predict(self, X):
                return self.inner_.predict(X[self.names_])

        def build():
            return Own()
        """,
    )
    assert doubt_codes("cv data.csv picking:build --target g0 --dry-run") == codes


@pytest.mark.parametrize("shared", ["self.seen", "SEEN"])
@pytest.mark.parametrize("found", [["already-fitted"], []], ids=["replayed", "log"])
def test_a_class_may_not_learn_from_the_batches_of_earlier_fits(shared, found):
    values()
    batches = shared if found else "[(X, y)]"
    write(
        "team.py",
        f"""
        import pandas as pd
        from sklearn.linear_model import Ridge

        SEEN = []

        class Online:
            seen = []

            def fit(self, X, y):
                {shared}.append((X, y))
                self.line_ = Ridge().fit(*map(pd.concat, zip(*{batches})))
                return self

            def predict(self, X):
                return self.line_.predict(X)

        def build():
            return Online()
        """,
    )
    assert doubt_codes("cv data.csv team:build --target y --repeats 1") == found
