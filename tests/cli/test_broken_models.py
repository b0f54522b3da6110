"""Each way of giving a model, crossed with each way of being broken that applies to it.

No broken model gets exit 0, and the sound twin of each does. A new way of giving a model is one
function here, and a new way of being broken is one row of FAULTS.
"""

import os
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import git, run, spec, write
from sklearn.frozen import FrozenEstimator

import resample_cli

pytestmark = pytest.mark.slow

TEAM = """
    import os
    import pandas as pd
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.frozen import FrozenEstimator
    from sklearn.pipeline import make_pipeline

    def forest(columns):
        model = RandomForestClassifier(10, min_samples_leaf=3, random_state=0)
        return make_pipeline(make_column_transformer(("passthrough", columns)), model)

    def build():
        return forest(os.environ["TEAM_COLUMNS"].split())

    def frozen(file):
        frame = pd.read_csv(file)
        return FrozenEstimator(build().fit(frame.drop(columns="y"), frame["y"]))
"""
SERVING = """
    import numpy as np

    class Served:
        def predict(self, X):
            return 1 / (1 + np.exp(-({score})))

    def _load_pyfunc(path):
        return Served()
"""
# It scores each row by the mean label of the training rows on the same side of 0 in one column.
STUMP = """
    NR == 1 { for (i = 1; i <= NF; i++) if ($i == column) at = i }
    FNR == 1 { if (NR > 1) print "p_1" > out; next }
    NR == FNR { rows[$at > 0]++; ones[$at > 0] += $NF; next }
    { p = ones[$at > 0] / rows[$at > 0]; print (reversed == "true" ? 1 - p : p) > out }
"""
FOREST = {
    "estimator": "RandomForestClassifier",
    "params": {"n_estimators": 10, "min_samples_leaf": 3},
}
FEW_FITS = "--folds 3 --repeats 1"


@dataclass(frozen=True)
class Model:
    """A forest, as each way of giving a model builds it. The defaults are those of a sound one."""

    # `signal` predicts the target, `noise` does not, and `leak` all but is the target.
    columns: tuple[str, ...] = ("signal",)
    rule: str = "roc_auc >= 0.7"
    # The file that it has been trained on already, if it has.
    trained_on: str | None = None
    # Whether it is handed the columns in another order than it learned them.
    mixes_columns: bool = False
    # Whether it has another name than at the earlier revision.
    is_renamed: bool = False
    # Whether the cache holds a run of the sound model.
    follows_a_pass: bool = False
    # Whether the tested file spells its categories otherwise than the training file did.
    meets_other_spelling: bool = False
    # Whether its 1 stands for the other class, or its code turns the scores round.
    is_reversed: bool = False


NOISE = ("noise", "more")
# Each fault: the broken model, its sound twin, and a word that shows why it was stopped.
FAULTS = {
    "noise": (Model(NOISE), Model(), "FAIL"),
    "a leak": (Model(("leak",)), Model(), "leakage"),
    "its own training rows": (
        Model(NOISE, trained_on="data.csv"),
        Model(trained_on="earlier.csv"),
        "already-fitted|seen-rows|leakage",
    ),
    "wrong columns": (
        Model(("signal", "noise"), mixes_columns=True),
        Model(("signal", "noise")),
        "column-order|column-as-feature",
    ),
    "a rename": (Model(NOISE, is_renamed=True), Model(), "unpaired-model"),
    "a stale cache": (Model(NOISE, follows_a_pass=True), Model(), "FAIL"),
    "a backward rule": (Model(NOISE, "brier >= 0.2"), Model(rule="brier <= 0.2"), "backward-rule"),
    "other categories": (Model(meets_other_spelling=True), Model(), "unseen-categories"),
    "reversed scores": (Model(is_reversed=True), Model(), "FAIL"),
}


@pytest.fixture(autouse=True)
def files(monkeypatch, forked_revisions):
    for seed, name in enumerate(("data.csv", "earlier.csv")):
        rng = np.random.default_rng(seed)
        noise, signal, more = rng.normal(size=(3, 600))
        y = (3 * signal + rng.normal(size=600) > 0).astype(int)
        # Two wrong rows keep the leak from being caught for its flawless score alone.
        leak = np.where(np.arange(600) < 2, 1 - y, y)
        columns = {"noise": noise, "signal": signal, "more": more, "leak": leak, "y": y}
        pd.DataFrame(columns).to_csv(name, index=False)
    write("team.py", TEAM)
    monkeypatch.setenv("TEAM_COLUMNS", "signal")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.syspath_prepend(Path.cwd())


def gate(line, model):
    result = run(f"{line} --require '{model.rule}'")
    return result.code, result.out + result.err


def forest_spec(model, name="spec.yaml"):
    spec(name, features=list(model.columns), models={"m": FOREST})


def accepted(model):
    """Only the user can know that a fitted part learned from other rows."""
    return ["already-fitted"] if model.trained_on == "earlier.csv" else []


def as_spec(model):
    forest_spec(model)
    return gate(f"cv data.csv spec.yaml {FEW_FITS} --cache cache", model)


def as_function(model):
    os.environ["TEAM_COLUMNS"] = " ".join(model.columns)
    keys = {"estimator": "team:build"}
    if model.trained_on:
        keys = {"estimator": "team:frozen", "params": {"file": model.trained_on}}
    drop = [] if "leak" in model.columns else ["leak"]
    spec(models={"m": keys}, drop=drop, ignore=accepted(model))
    return gate(f"cv data.csv spec.yaml {FEW_FITS} --cache cache", model)


def as_object(model):
    from team import forest

    estimator = forest(list(model.columns))
    if model.trained_on:
        frame = pd.read_csv(model.trained_on)
        estimator = FrozenEstimator(estimator.fit(frame[list(model.columns)], frame["y"]))
    options = {"require": model.rule, "ignore": accepted(model), "folds": 3, "repeats": 1}
    try:
        found = resample_cli.cv(
            "data.csv", estimator, target="y", features=model.columns, cache="cache", **options
        )
    except resample_cli.InputError as error:
        return error.exit_code, str(error)
    return found.exit_code, str(found)


def as_trained_file(model):
    import joblib
    from sklearn.linear_model import LogisticRegression

    line = "holdout data.csv m.joblib --target y --cache cache"
    if len(model.columns) > 1 and "signal" in model.columns:
        frame = pd.read_csv("earlier.csv")
        matrix = frame[list(model.columns)].to_numpy()
        joblib.dump(LogisticRegression().fit(matrix, frame["y"]), "m.joblib")
        named = " ".join(f"--feature {name}" for name in model.columns)
        return gate(f"{line} {'--drop more --drop leak' if model.mixes_columns else named}", model)
    forest_spec(model)
    run(f"cv {model.trained_on or 'earlier.csv'} spec.yaml {FEW_FITS} --save-model m.joblib")
    return gate(line, model)


def as_booster_file(model):
    import lightgbm

    train, test = (
        pd.read_csv(name).assign(code=["01", "02", "1"] * 200)
        for name in ("earlier.csv", "data.csv")
    )
    columns = train[[*model.columns, "code"]].astype({"code": "category"})
    rows = lightgbm.Dataset(columns, train["y"] != model.is_reversed)
    lightgbm.train({"objective": "binary", "verbose": -1}, rows, 10).save_model("m.txt")
    if model.meets_other_spelling:
        test["code"] = "c" + test["code"]
    test.to_csv("test.csv", index=False)
    return gate("holdout test.csv m.txt --target y", model)


def as_mlflow_folder(model):
    """Beside a sound one, whose module has the same name."""
    import mlflow.pyfunc

    for name, own in (("old", Model()), ("new", model)):
        score = f"{-1 if own.is_reversed else 1} * X[{own.columns[0]!r}].to_numpy()"
        write("serving.py", SERVING.format(score=score))
        shutil.rmtree(name, ignore_errors=True)
        mlflow.pyfunc.save_model(name, "serving", code_paths=["serving.py"], pip_requirements=[])
    Path("serving.py").unlink()
    paired = replace(model, rule="new.roc_auc >= old.roc_auc - 0.05")
    return gate("compare data.csv old new --target y --ignore leakage:leak", paired)


def as_column(model):
    frame = pd.read_csv("data.csv")
    scores = frame[model.columns[0]] if model.columns != ("leak",) else frame["y"] - 0.5
    frame.assign(p=1 / (1 + np.exp(-5 * scores))).drop(columns="leak").to_csv("p.csv", index=False)
    models = {"m": {"column": "p", "proba": True}}
    if len(model.columns) > 1 and "signal" in model.columns:
        models["other"] = FOREST | {"drop": ["signal"] if model.mixes_columns else ["p"]}
    spec(models=models)
    return gate(f"cv p.csv spec.yaml {FEW_FITS} --cache cache", model)


def as_saved_predictions(model):
    if model.trained_on:
        os.environ["TEAM_COLUMNS"] = " ".join(model.columns)
        keys = {"estimator": "team:frozen", "params": {"file": model.trained_on}}
        spec(models={"m": keys}, drop=["leak"], ignore=accepted(model))
    else:
        forest_spec(model)
    run("holdout data.csv spec.yaml --predictions saved.csv")
    return gate("score saved.csv", model)


def as_command(model):
    """The column is in the script, so that only `deps` can show the cache a change."""
    write("stump.awk", f'    BEGIN {{ FS = ","; column = "{model.columns[0]}" }}{STUMP}')
    rows = model.trained_on or "{train}"
    command = f"awk -f stump.awk -v out={{out}} -v reversed={{reversed}} {rows} {{test}}"
    keys = {"command": command, "params": {"reversed": model.is_reversed}, "deps": ["stump.awk"]}
    spec(models={"m": keys}, drop=[] if "leak" in model.columns else ["leak"])
    splits = "holdout data.csv" if model.trained_on else f"cv data.csv {FEW_FITS}"
    return gate(f"{splits} spec.yaml --cache cache", model)


def as_revision(model):
    if not Path(".git").exists():
        spec(models={"baseline": "DummyClassifier", "m": FOREST | {"features": ["signal"]}})
        git("init", "-b", "main")
        git("add", "spec.yaml")
        git("commit", "-m", "Add the spec")
        git("switch", "-c", "change")
        git("commit", "--allow-empty", "-m", "Start a change")
    name = "renamed" if model.is_renamed else "m"
    spec(models={"baseline": "DummyClassifier", name: FOREST | {"features": list(model.columns)}})
    metric, operator, _ = model.rule.split()
    margin = "+ 0.05" if operator == "<=" else "- 0.05"
    paired = replace(model, rule=f"new.{metric} {operator} old.{metric} {margin}")
    return gate(f"compare data.csv spec.yaml --against main {FEW_FITS} --cache cache", paired)


ALWAYS = ["noise", "a leak", "a backward rule"]
WAYS = {
    as_spec: [*ALWAYS, "a stale cache"],
    as_function: [*ALWAYS, "its own training rows", "a stale cache"],
    as_object: [*ALWAYS, "its own training rows", "a stale cache"],
    as_trained_file: [*ALWAYS, "its own training rows", "wrong columns", "a stale cache"],
    as_booster_file: [*ALWAYS, "other categories", "reversed scores"],
    as_mlflow_folder: ["noise", "reversed scores"],
    as_column: [*ALWAYS, "wrong columns", "a stale cache"],
    as_saved_predictions: [*ALWAYS, "its own training rows"],
    as_command: [*ALWAYS, "its own training rows", "a stale cache", "reversed scores"],
    as_revision: [*ALWAYS, "a rename", "a stale cache"],
}


def outcome(way, model):
    sys.modules.pop("team", None)
    return way(model)


CELLS = [(way, fault) for way, faults in WAYS.items() for fault in faults]


def name_of(value):
    return getattr(value, "__name__", value)


@pytest.mark.parametrize(("way", "fault"), CELLS, ids=name_of)
def test_a_broken_model_does_not_pass(way, fault):
    broken, sound, words = FAULTS[fault]
    if broken.follows_a_pass:
        assert outcome(way, sound)[0] == 0
    code, said = outcome(way, broken)
    assert code in (1, 2) and any(word in said for word in words.split("|")), said


# Several faults share one twin.
TWINS = {(way, FAULTS[fault][1]): (way, fault) for way, fault in reversed(CELLS)}


@pytest.mark.parametrize(("way", "fault"), list(TWINS.values()), ids=name_of)
def test_the_sound_twin_of_each_broken_model_passes(way, fault):
    code, said = outcome(way, FAULTS[fault][1])
    assert code == 0, said
