"""Trained models and columns of predictions, on files that each library itself wrote."""

import hashlib
import pickle
import sys
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pytest
import sklearn
import skops.io
from catboost import CatBoostClassifier
from harness import classes, limits, metric, refused, report, run, spec, values, warning, write
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, mean_absolute_error, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import resample_cli

COLUMNS = ["a", "b", "home town"]
BOTH = "--target y --metric roc_auc --metric accuracy"


@pytest.fixture
def sets():
    """The training rows, and the test rows: in test.csv with other columns, in another order."""
    towns = {"home town": ["Oslo", "Rome", "Bern", "Oslo"] * 50}
    train = classes(200, seed=1, name="train.csv", **towns)
    test = classes(200, seed=2, name="test.csv", **towns)
    test.assign(note="x")[["note", "y", "home town", "b", "a"]].to_csv("test.csv", index=False)
    return train, test


def pipeline(last=None):
    encode = make_column_transformer(
        (StandardScaler(), ["a", "b"]), (OneHotEncoder(), ["home town"])
    )
    return make_pipeline(encode, LogisticRegression() if last is None else last)


def assert_scores(found, test, probabilities, tolerance=1e-12):
    is_yes = test["y"] == "yes"
    assert (found["plan"]["splits"], found["plan"]["test_rows"]) == (1, len(test))
    expected = roc_auc_score(is_yes, probabilities), accuracy_score(is_yes, probabilities > 0.5)
    own = [metric(found, name)["estimate"] for name in ("roc_auc", "accuracy")]
    assert own == pytest.approx(expected, abs=tolerance)


def save_onnx(model, path, X, **options):
    from skl2onnx import to_onnx

    Path(path).write_bytes(to_onnx(model, X, options=options or None).SerializeToString())


def save_mlflow(model, path, _):
    import mlflow.sklearn

    mlflow.sklearn.save_model(model, path, pip_requirements=[])


WRITERS = {
    "m.joblib": lambda model, path, _: joblib.dump(model, path, compress=3),
    "m.pkl": lambda model, path, _: Path(path).write_bytes(pickle.dumps(model)),
    "m.skops": lambda model, path, _: skops.io.dump(model, path),
    "m.onnx": save_onnx,
    "m": save_mlflow,
}


@pytest.mark.slow
@pytest.mark.parametrize("path", WRITERS)
def test_each_format_is_scored_on_every_row_with_its_columns_by_name(sets, path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    train, test = sets
    model = pipeline().fit(train[COLUMNS], train["y"])
    WRITERS[path](model, path, train[COLUMNS][:1].astype({"a": "float32", "b": "float32"}))
    before = set(Path().iterdir())
    found = report(f"holdout test.csv {path} {BOTH}")
    assert_scores(found, test, model.predict_proba(test[COLUMNS])[:, 1], 1e-6)
    source = found["models"]["m"]["source"]
    assert (source["kind"], source["file"], found["warnings"]) == ("trained", path, [])
    assert path == "m" or source["digest"] == hashlib.sha256(Path(path).read_bytes()).hexdigest()
    assert source["digest"][:12] in run(f"holdout test.csv {path} {BOTH} -v").out
    assert set(Path().iterdir()) == before


def test_intervals_and_subgroups_are_those_of_the_same_predictions_in_score(sets):
    train, test = sets
    model = pipeline().fit(train[COLUMNS], train["y"])
    joblib.dump(model, "m.joblib")
    test.assign(m=model.predict_proba(test[COLUMNS])[:, 1]).to_csv("scored.csv", index=False)
    options = f"{BOTH} --by 'home town' -o page.html"
    own = report(f"holdout test.csv m.joblib {options}")["models"]["m"]
    given = report(f"score scored.csv --proba m {options}")["models"]["m"]
    assert (own["metrics"], own["slices"]) == (given["metrics"], given["slices"])
    called = resample_cli.holdout(test, resample_cli.Trained(model), target="y", metrics="roc_auc")
    assert called.models["model"].metrics["roc_auc"].low == own["metrics"]["roc_auc"]["low"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        XGBClassifier(n_estimators=5, enable_categorical=True),
        lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, min_data_per_group=5),
        CatBoostClassifier(5, verbose=False, allow_writing_files=False, cat_features=["home town"]),
        HistGradientBoostingClassifier(max_iter=5),
    ],
)
def test_a_booster_gets_its_categories_and_its_1_is_named_by_the_user(sets, model):
    train, test = (frame.astype({"home town": "category"}) for frame in sets)
    model.fit(train[COLUMNS], ((train["y"] == "yes") | (train["home town"] == "Rome")).astype(int))
    skops.io.dump(model, "m.skops")
    refused("holdout test.csv m.skops --target y", "'0' and '1'", "'no' and 'yes'", "--positive")
    found = report(f"holdout test.csv m.skops {BOTH} --positive yes")
    assert_scores(found, test, model.predict_proba(test[COLUMNS])[:, 1])
    assert found["models"]["m"]["source"]["labels"] == {"0": "no", "1": "yes"}
    printed = run("holdout test.csv m.skops --target y --positive yes -v").out
    assert "0 is no and 1 is yes" in " ".join(printed.split())


def test_other_labels_are_mapped_in_the_spec_or_refused(sets):
    train, test = sets
    model = pipeline().fit(train[COLUMNS], train["y"].map({"yes": "bad", "no": "good"}))
    joblib.dump(model, "m.joblib")
    refused("holdout test.csv m.joblib --target y --positive yes", "'bad' and 'good'", "labels")
    spec(models={"m": {"trained": "m.joblib", "labels": {"bad": "yes", "good": "no"}}})
    found = report(f"holdout test.csv spec.yaml {BOTH}")
    assert_scores(found, test, model.predict_proba(test[COLUMNS])[:, 0])


def test_a_class_that_only_one_side_has():
    train = classes(150, labels="pqr", name="train.csv")
    model = LogisticRegression().fit(train[["a", "b"]], train["y"])
    joblib.dump(model, "m.joblib")
    test = train[train["y"] != "q"]
    test.to_csv("test.csv", index=False)
    found = report("holdout test.csv m.joblib --target y --metric accuracy")
    assert metric(found, "accuracy")["estimate"] == model.score(test[["a", "b"]], test["y"])
    train.replace({"y": {"q": "s"}}).to_csv("test.csv", index=False)
    refused("holdout test.csv m.joblib --target y", "has 's'")


def test_a_model_without_names_takes_the_columns_in_a_stated_order(sets):
    train, test = sets
    X = train[["a", "b"]].to_numpy(np.float32)
    model = RandomForestClassifier(5, random_state=0).fit(X, train["y"])
    joblib.dump(model, "m.joblib")
    save_onnx(model, "m.onnx", X[:1], zipmap=False)
    refused("holdout test.csv m.joblib --target y", "takes 2 columns", "--feature")
    unsure = "holdout test.csv m.joblib --target y --drop note --drop 'home town'"
    refused(unsure, "[column-order]", "--feature 'b' --feature 'a'")
    for path in ("m.joblib", "m.onnx"):
        found = report(f"holdout test.csv {path} {BOTH} --feature a --feature b")
        assert_scores(found, test, model.predict_proba(test[["a", "b"]].to_numpy())[:, 1], 1e-6)
        assert not warning(found, "column-order")


def test_a_function_loads_any_other_format(sets):
    train, test = sets
    data = lightgbm.Dataset(train[["a", "b"]], train["y"] == "yes")
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, data, 5)
    booster.save_model("m.txt")
    write("serve.py", "import lightgbm\ndef load(path): return lightgbm.Booster(model_file=path)")
    loader = {"function": "serve:load", "params": {"path": "m.txt"}}
    spec(positive="yes", models={"m": {"trained": loader}})
    found = report(f"holdout test.csv spec.yaml {BOTH}")
    assert_scores(found, test, booster.predict(test[["a", "b"]]))
    assert found["models"]["m"]["source"]["file"] == "m.txt"


def test_a_regression_and_a_threshold(sets):
    train, test = sets
    model = pipeline().fit(train[COLUMNS], train["y"])
    joblib.dump(model, "m.joblib")
    spec(models={"m": {"trained": "m.joblib", "threshold": 0.3}})
    expected = f1_score(test["y"] == "yes", model.predict_proba(test[COLUMNS])[:, 1] >= 0.3)
    assert metric(report("holdout test.csv spec.yaml --metric f1"), "f1")[
        "estimate"
    ] == pytest.approx(expected)
    frame = values()
    line = LinearRegression().fit(frame[["a", "b"]], frame["y"])
    save_onnx(line, "line.onnx", frame[["a", "b"]].to_numpy(np.float32)[:1])
    expected = mean_absolute_error(frame["y"], line.predict(frame[["a", "b"]]))
    found = report("holdout data.csv line.onnx --target y --metric mae --feature a --feature b")
    assert metric(found, "mae")["estimate"] == pytest.approx(expected, rel=1e-5)


@pytest.mark.slow
def test_a_recipe_the_production_file_and_a_column_are_compared_on_one_test_file(sets):
    train, test = sets
    model = pipeline().fit(train[COLUMNS], train["y"])
    joblib.dump(model, "prod.joblib")
    train.assign(old=np.nan).to_csv("train.csv", index=False)
    test.assign(old=1 / (1 + np.exp(-test["b"]))).to_csv("test.csv", index=False)
    recipe = {"estimator": "LogisticRegression", "features": COLUMNS}
    given = {"prod": {"trained": "prod.joblib"}, "old": {"column": "old", "proba": True}}
    spec(models={"new": recipe, **given}, metrics=["roc_auc"])
    line = "compare train.csv spec.yaml --test-data test.csv"
    found = report(f"{line} --require 'new.roc_auc >= prod.roc_auc - 0.01'")
    assert limits(metric(found, "roc_auc", "new")) == pytest.approx(
        limits(metric(found, "roc_auc", "prod"))
    )
    assert metric(found, "roc_auc", "old")["estimate"] == pytest.approx(
        roc_auc_score(test["y"], test["b"])
    )
    report(f"{line} --require 'old.roc_auc >= prod.roc_auc - 0.01' --ignore unpaired-model", code=1)
    assert report(f"{line} --dry-run")["plan"]["fits"] == 1
    refused("compare train.csv spec.yaml", "--test-data")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("cv test.csv m.joblib", "resample holdout"),
        ("bootstrap test.csv m.joblib", "trained already"),
        ("holdout test.csv m.joblib --test-size 0.2", "--test-size does not apply"),
        ("holdout test.csv m.joblib --repeats 3", "--repeats does not apply"),
        ("compare test.csv m.joblib n=m.joblib --folds 3", "--folds does not apply"),
        ("compare test.csv m.joblib n=m.joblib --final-test 0.2", "--final-test does not apply"),
        ("holdout test.csv m.joblib --drop a", "cannot do without"),
        ("holdout short.csv m.joblib", "'home town', which short.csv does not have"),
        ("holdout test.csv leaky.joblib", "target 'y' among its features"),
        ("holdout test.csv cut.joblib", "damaged or cut short"),
        ("holdout test.csv cut.onnx", "damaged or cut short"),
        ("holdout test.csv cut.skops", "damaged or cut short"),
        ("holdout test.csv bundle.joblib", "a dict with the keys 'model'"),
        ("holdout test.csv unfitted.joblib", "has not been fitted"),
        ("holdout test.csv absent.joblib", "no such file"),
        ("holdout test.csv .", "MLmodel"),
    ],
)
def test_what_cannot_be_scored_is_refused(sets, line, phrase):
    train, _ = sets
    model = pipeline().fit(train[COLUMNS], train["y"])
    leaky = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(train[["y"]], train["y"])
    files = {"m": model, "bundle": {"model": model}, "unfitted": pipeline(), "leaky": leaky}
    for name, content in files.items():
        joblib.dump(content, f"{name}.joblib")
    for extension in ("joblib", "onnx", "skops"):
        Path(f"cut.{extension}").write_bytes(Path("m.joblib").read_bytes()[:300])
    train.drop(columns="home town").to_csv("short.csv", index=False)
    refused(f"{line} --target y", phrase)


def test_a_column_that_the_model_dropped_may_be_absent(sets):
    train, test = sets
    model = pipeline().fit(train.assign(id=range(200)), train["y"])
    joblib.dump(model, "m.joblib")
    assert_scores(
        report(f"holdout test.csv m.joblib {BOTH}"), test, model.predict_proba(test)[:, 1]
    )


def test_another_version_of_scikit_learn_and_a_missing_extra_are_named(sets, monkeypatch):
    train, _ = sets
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "1.4.2")
        joblib.dump(pipeline().fit(train[COLUMNS], train["y"]), "m.joblib")
    found = report("holdout test.csv m.joblib --target y --strict", code=1)
    assert f"1.4.2, and this is {sklearn.__version__}" in warning(found, "model-version")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    write("m.onnx", "")
    refused("holdout test.csv m.onnx --target y", "pip install '.[onnx]'")


@pytest.mark.slow
def test_a_skops_file_needs_trust_only_for_types_beyond_the_ordinary(sets, monkeypatch, folder):
    train, _ = sets
    skops.io.dump(pipeline(RandomForestClassifier(3)).fit(train[COLUMNS], train["y"]), "m.skops")
    report("holdout test.csv m.skops --target y")
    write("feats.py", "def same(frame): return frame")
    monkeypatch.syspath_prepend(folder)
    model = make_pipeline(FunctionTransformer(__import__("feats").same), pipeline())
    skops.io.dump(model.fit(train[COLUMNS], train["y"]), "m.skops")
    refused("holdout test.csv m.skops --target y", "--trust 'feats.same'")
    report("holdout test.csv m.skops --target y --trust feats.same")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["holdout", "cv", "nested", "bootstrap --draws 5", "curve"])
def test_a_column_works_in_every_command(command):
    frame = values()
    frame.assign(guess=frame["y"] + 2).to_csv("data.csv", index=False)
    spec(models={"m": {"column": "guess"}, "line": "LinearRegression"}, metrics=["mae"])
    found = report(f"{command} data.csv spec.yaml")
    assert metric(found, "mae", "m")["estimate"] == pytest.approx(2)
    assert "--drop 'guess'" in warning(found, "column-as-feature")


def test_a_lag_may_lack_only_the_rows_that_are_never_tested():
    frame = values(day=range(80))
    frame.assign(lag=frame["y"].shift(7)).to_csv("data.csv", index=False)
    spec(models={"m": {"column": "lag"}}, metrics=["mae"])
    found = report("holdout data.csv spec.yaml --time day --test-size 20")
    assert metric(found, "mae")["estimate"] == pytest.approx(frame["y"].diff(7)[60:].abs().mean())
    refused("cv data.csv spec.yaml", "data.csv, line 2", "has no prediction")


def test_a_column_of_labels_and_its_mistakes():
    frame = classes(said=["YES", "no"] * 60, other=["yes", "maybe"] * 60)
    spec(models={"m": {"column": "said"}})
    found = report("cv data.csv spec.yaml --folds 2 --repeats 1 --metric accuracy")
    assert metric(found, "accuracy")["estimate"] == pytest.approx(
        (frame["said"].str.lower() == frame["y"]).mean()
    )
    for keys, phrase in [
        ({"column": "other"}, "'maybe'"),
        ({"column": "y"}, "the target itself"),
        ({"column": "said", "estimator": "SVC"}, "does not go with"),
        ({"trained": "m.joblib", "search": {"C": [1]}}, "never fitted"),
    ]:
        spec(models={"m": keys})
        refused("holdout data.csv spec.yaml", phrase)


@pytest.mark.parametrize("wrap", [make_pipeline, lambda model: CalibratedClassifierCV(model, cv=2)])
def test_a_booster_within_a_wrapper_gets_its_categories(sets, wrap):
    train, test = (frame.astype({"home town": "category"}) for frame in sets)
    model = wrap(XGBClassifier(n_estimators=5, enable_categorical=True))
    joblib.dump(model.fit(train[COLUMNS], train["y"] == "yes"), "m.joblib")
    found = report(f"holdout test.csv m.joblib {BOTH} --positive yes")
    assert_scores(found, test, model.predict_proba(test[COLUMNS])[:, 1])


def test_two_files_that_run_the_same_code_are_named(sets, monkeypatch, folder):
    train, _ = sets
    write("feats.py", "def same(frame): return frame")
    monkeypatch.syspath_prepend(folder)
    for C in (1, 2):
        steps = FunctionTransformer(__import__("feats").same), pipeline(LogisticRegression(C=C))
        joblib.dump(make_pipeline(*steps).fit(train[COLUMNS], train["y"]), f"m{C}.joblib")
    found = report("compare test.csv m1.joblib m2.joblib --target y")
    assert "both run today's 'feats.py'" in warning(found, "shared-code")


def test_a_boosters_class_numbers_are_not_taken_for_labels():
    frame = classes(150, labels=[1, 2, 3])
    data = lightgbm.Dataset(frame[["a", "b"]], frame["y"] - 1)
    booster = lightgbm.train({"objective": "multiclass", "num_class": 3, "verbose": -1}, data, 3)
    joblib.dump(booster, "m.joblib")
    booster.save_model("m.txt")
    frame[frame["y"] < 3].to_csv("data.csv", index=False)
    refused("holdout data.csv m.joblib --target y", "only by their numbers", "labels")
    refused("holdout data.csv m.txt --target y", "only by their numbers")
