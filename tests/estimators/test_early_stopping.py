"""`early_stopping`, against each library's own, and on rows of the training part alone."""

import json
from pathlib import Path

import lightgbm
import numpy as np
import pytest
from catboost import CatBoostClassifier
from harness import classes, metric, refused, report, run, spec, values, write
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

STOP = {"size": 0.2, "rounds": 3}
FAST = {"n_estimators": 200, "learning_rate": 0.3, "max_depth": 2, "random_state": 0}


def by_xgboost(train, held_out):
    model = XGBClassifier(**FAST, early_stopping_rounds=3, n_jobs=1)
    model.fit(*train, eval_set=[held_out], verbose=False)
    return model, model.best_iteration + 1


def by_lightgbm(train, held_out):
    model = lightgbm.LGBMClassifier(**FAST, verbose=-1, n_jobs=1)
    model.fit(*train, eval_set=[held_out], callbacks=[lightgbm.early_stopping(3, verbose=False)])
    return model, model.best_iteration_


def by_catboost(train, held_out):
    model = CatBoostClassifier(**FAST, verbose=False, allow_writing_files=False, thread_count=1)
    model.fit(*train, eval_set=held_out, early_stopping_rounds=3)
    return model, model.tree_count_


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*eval_set")
@pytest.mark.parametrize(
    ("estimator", "script"),
    [
        ("xgboost.XGBClassifier", by_xgboost),
        ("lightgbm.LGBMClassifier", by_lightgbm),
        ("catboost.CatBoostClassifier", by_catboost),
    ],
)
def test_the_rounds_and_the_score_are_those_of_the_library(estimator, script):
    frame = classes(400)
    X, y = frame[["a", "b"]], (frame["y"] == "yes").astype(int)
    train, test = train_test_split(np.arange(400), test_size=0.25, stratify=y, random_state=0)
    fit, stop = train_test_split(train, test_size=0.2, stratify=y[train], random_state=0)
    model, rounds = script((X.loc[fit], y[fit]), (X.loc[stop], y[stop]))
    keys = {"estimator": estimator, "params": FAST, "preprocess": "none", "early_stopping": STOP}
    spec(models={"m": keys})
    for _ in range(2):
        found = report("holdout data.csv spec.yaml --metric roc_auc --cache cache")
        assert found["models"]["m"]["rounds"] == [rounds]
    expected = roc_auc_score(y[test], model.predict_proba(X.loc[test])[:, 1])
    assert metric(found, "roc_auc")["estimate"] == pytest.approx(expected)
    assert rounds < 200
    assert f"m: {rounds} rounds" in run("holdout data.csv spec.yaml --cache cache -v").out


WATCHED = """
    import json
    from xgboost import XGBRegressor

    class Watched(XGBRegressor):
        def fit(self, X, y, eval_set, verbose, **weights):
            self.sides = [frame["serial"].astype(int).tolist() for frame in (X, eval_set[0][0])]
            return super().fit(X, y, eval_set=eval_set, verbose=verbose)

        def predict(self, X):
            # The test rows come first. Some of them are then asked about again.
            if len(self.sides) == 2:
                self.sides.append(X["serial"].astype(int).tolist())
                with open("sides.log", "a") as log:
                    print(json.dumps(self.sides), file=log)
            return super().predict(X)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "line", ["cv --group site --repeats 1", "cv --time serial", "bootstrap --draws 3"]
)
def test_the_validation_rows_are_training_rows_and_respect_the_roles(line):
    values(120, serial=range(120), site=np.arange(120) % 20)
    write("watched.py", WATCHED)
    keys = {"estimator": "watched.Watched", "preprocess": "none", "features": ["serial", "a"]}
    spec(models={"m": keys | {"early_stopping": STOP}})
    report(f"{line} data.csv spec.yaml --jobs 1")
    logged = [json.loads(entry) for entry in Path("sides.log").read_text().splitlines()]
    splits = [map(np.array, sides) for sides in logged if len(sides[2]) < 120]
    assert len(splits) >= 3
    for fit, stop, test in splits:
        assert not set(fit) & set(stop) and not set(test) & {*fit, *stop}
        if "--group" in line:
            assert not set(fit % 20) & set(stop % 20)
        if "--time" in line:
            assert fit.max() < stop.min() <= stop.max() < test.min()


def test_it_works_behind_steps_and_in_a_pipeline_of_the_users():
    classes(200, city=["a", "b"] * 100)
    write(
        "team.py",
        """
        from sklearn.compose import make_column_transformer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        from xgboost import XGBClassifier

        def build():
            scale = make_column_transformer((StandardScaler(), ["a"]))
            return make_pipeline(scale, XGBClassifier())
    """,
    )
    stepped = {"estimator": "xgboost.XGBClassifier", "features": ["a"], "steps": ["StandardScaler"]}
    models = {"own": {"estimator": "team:build"}, "stepped": stepped}
    spec(models={name: keys | {"early_stopping": STOP} for name, keys in models.items()})
    found = report("holdout data.csv spec.yaml")["models"]
    assert found["own"]["rounds"] == found["stepped"]["rounds"] != [100]
    assert found["own"]["metrics"] == found["stepped"]["metrics"]


def test_it_is_refused_for_other_estimators():
    classes()
    spec(models={"m": {"estimator": "LogisticRegression", "early_stopping": STOP}})
    refused("cv data.csv spec.yaml", "is for XGBoost, LightGBM and CatBoost", "line")
