"""From a CSV, each library's model predicts what the library does on the original frame."""

import sys
from functools import partial
from operator import methodcaller
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from catboost import CatBoostClassifier
from harness import metric, refused, report, spec, warning, write
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import SVC

pytestmark = pytest.mark.slow

COLUMNS = ["a", "kind", "b"]
# The values of `kind`. The second and the fourth make the positive class likelier.
KINDS = {
    "leading zeros": ["01", "02", "1", "11"],
    "read as numbers in training": ["1", "2", "3", "11"],
    "a category named NA": ["EU", "NA", "AS", "None"],
    "integers": [10, 20, 30, 40],
    "ordered": ["low", "mid", "high", "top"],
    "gaps": ["u", np.nan, "v", "w"],
    "integers with gaps": [10, np.nan, 30, 40],
    "unseen values": ["u", "v", "w", "x"],
    "dates": ["2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01"],
    "true and false": [True, False, True, False],
    "labels as words": ["u", "v", "w", "x"],
}


def frames(case):
    """Training and test rows. The test rows go to test.csv, with their columns reordered."""
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 4, 500)
    frame = pd.DataFrame(rng.normal(size=(500, 2)).round(2), columns=["a", "b"])
    frame["kind"] = pd.Series(np.array(KINDS[case], dtype=object)[codes], dtype=object)
    frame["y"] = (frame.a + 2 * (codes % 2) + rng.normal(size=500) > 1).astype(int)
    if case == "labels as words":
        frame["y"] = frame.y.map({0: "no", 1: "yes"})
    if case == "unseen values":
        frame.loc[495:, "kind"] = "new"
    train, test = frame[:400], frame[400:]
    written = test[["y", "b", "kind", "a"]]
    if case == "read as numbers in training":
        written = written.assign(kind=written.kind.str.zfill(2))
    written.to_csv("test.csv", index=False)
    return train, test


def as_categories(case, train):
    levels = [one for one in dict.fromkeys(KINDS[case]) if not pd.isna(one)]

    def typed(frame):
        new = ["new"] if (frame.kind == "new").any() else []
        return frame[COLUMNS].astype({"kind": pd.CategoricalDtype(levels + new, case == "ordered")})

    return typed


def encoded():
    encode = OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((encode, ["kind"]), remainder="passthrough")
    return make_pipeline(columns, LogisticRegression())


def lgbm():
    return lightgbm.LGBMClassifier(n_estimators=8, verbose=-1, min_data_per_group=5, n_jobs=1)


def xgb():
    return xgboost.XGBClassifier(n_estimators=8, enable_categorical=True, n_jobs=1)


def catboost():
    return CatBoostClassifier(
        8, verbose=False, allow_writing_files=False, cat_features=["kind"], thread_count=1
    )


def lgbm_in_pipeline():
    columns = make_column_transformer(("passthrough", ["kind", "a", "b"]))
    return make_pipeline(columns, lgbm()).set_output(transform="pandas")


def after_own_step():
    return make_pipeline(FunctionTransformer(methodcaller("infer_objects")), encoded())


def save_onnx(model, path, X):
    from skl2onnx import to_onnx

    example = X[:1].astype({"a": "float32", "b": "float32"})
    Path(path).write_bytes(to_onnx(model, example).SerializeToString())


def save_mlflow(model, path, _):
    import mlflow.sklearn

    mlflow.sklearn.save_model(model, path, pip_requirements=[])


def dump(model, path, _):
    joblib.dump(model, path)


def save_own(model, path, _):
    getattr(model, "booster_", model).save_model(path)


# How to make the model, whether it takes pandas' categories, and how to write its file.
WAYS = {
    "sklearn.joblib.gz": (encoded, False, dump),
    "sklearn.skops": (encoded, False, lambda model, path, _: skops.io.dump(model, path)),
    "sklearn.onnx": (encoded, False, save_onnx),
    "stepped.pkl": (after_own_step, False, dump),
    "mlflow": (encoded, False, save_mlflow),
    "histogram.sav": (lambda: HistGradientBoostingClassifier(max_iter=8), True, dump),
    "lightgbm.joblib": (lgbm, True, dump),
    "lightgbm.txt": (lgbm, True, save_own),
    "voting.joblib": (
        lambda: VotingClassifier([("l", lgbm()), ("e", encoded())], voting="soft"),
        True,
        dump,
    ),
    "stack.joblib": (lambda: StackingClassifier([("l", lgbm())], cv=2), True, dump),
    "calibrated.joblib": (lambda: CalibratedClassifierCV(lgbm(), cv=2), True, dump),
    "pipeline.joblib": (lgbm_in_pipeline, True, dump),
    "xgboost.joblib": (xgb, True, dump),
    "xgboost.json": (xgb, True, save_own),
    "xgboost.ubj": (xgb, True, save_own),
    "catboost.joblib": (catboost, False, dump),
    "catboost.cbm": (catboost, False, save_own),
}
# The libraries themselves cannot be trained on these, or exported with them.
IMPOSSIBLE = {
    "catboost": ("gaps", "integers with gaps"),
    "sklearn.onnx": ("integers", "integers with gaps", "true and false"),
    "xgboost": ("true and false",),
}
CELLS = [
    (path, case)
    for path in WAYS
    for case in KINDS
    if not any(path.startswith(key) and case in own for key, own in IMPOSSIBLE.items())
]


def predictions(path, flags=""):
    report(f"holdout test.csv {path} --target y --metric roc_auc --predictions p.csv {flags}")
    return pd.read_csv("p.csv").filter(regex="^p_").iloc[:, 1].to_numpy()


@pytest.mark.parametrize(("path", "case"), CELLS)
def test_predictions_are_the_librarys_own(path, case, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    make, takes_categories, save = WAYS[path]
    train, test = frames(case)
    typed = as_categories(case, train) if takes_categories else lambda frame: frame[COLUMNS]
    has_words = case == "labels as words"
    y = train.y == "yes" if has_words and path.startswith("xgboost") else train.y
    model = make().fit(typed(train), y)
    save(model, path, typed(train))
    try:
        expected = model.predict_proba(typed(test))[:, 1]
    except xgboost.core.XGBoostError:
        # From version 3.5, XGBoost refuses every category that it has not seen.
        refused(f"holdout test.csv {path} --target y", "not in the training set", code=4)
    else:
        found = predictions(path, "--positive yes" if has_words else "")
        assert found == pytest.approx(expected, abs=1e-5)


def test_a_category_that_xgboost_refuses_is_refused_here_too():
    train, test = frames("gaps")
    model = xgb().fit(as_categories("gaps", train)(train), train.y)
    model.save_model("m.json")
    with pytest.raises(xgboost.core.XGBoostError, match="not in the training set"):
        model.predict(test[COLUMNS].assign(kind="z").astype({"kind": "category"}))
    test.assign(kind="z").to_csv("test.csv", index=False)
    refused("holdout test.csv m.json --target y", "not in the training set", code=4)


@pytest.mark.parametrize("case", ["leading zeros", "a category named NA", "integers", "dates"])
def test_a_statsmodels_formula_gets_its_categories(case):
    train, test = frames(case)
    results = smf.logit("y ~ b + a + C(kind)", train).fit(disp=0)
    results.save("m.pickle")
    assert predictions("m.pickle") == pytest.approx(results.predict(test).to_numpy())


@pytest.mark.parametrize("constant", [lambda frame: frame, sm.add_constant])
def test_statsmodels_gets_its_columns_in_its_own_order(constant):
    train, test = frames("integers")
    results = sm.Logit(train.y, constant(train[["a", "b"]])).fit(disp=0)
    results.save("m.pickle")
    expected = results.predict(constant(test[["a", "b"]]))
    assert predictions("m.pickle") == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize(
    "path", ["lightgbm.txt", "calibrated.joblib", "sklearn.skops", "own", "own reading"]
)
def test_categories_in_another_spelling_block_the_gate(path):
    train, test = frames("ordered")
    if path.startswith("own"):
        if path == "own reading":
            train = train.assign(kind=train.kind.mask(train.a > 1, train.kind.str.upper()))
        train.to_csv("train.csv", index=False)
        saved = report("holdout train.csv LogisticRegression --target y --save-model m.joblib")
        assert ("note" in saved["saved_model"]) == (path == "own reading")
        path = "m.joblib"
    else:
        make, _, save = WAYS[path]
        save(make().fit(as_categories("ordered", train)(train), train.y), path, None)
    line = f"holdout test.csv {path} --target y --require 'roc_auc > 0.5'"
    assert report(line)["outcome"] == "pass"
    test.assign(kind=test.kind + "s").to_csv("test.csv", index=False)
    assert report(line, 1)["gates"][0]["blocked_by"] == ["unseen-categories"]


def test_explain_shuffles_the_column_as_the_model_takes_it():
    train, _ = frames("leading zeros")
    joblib.dump(lgbm().fit(as_categories("leading zeros", train)(train), train.y), "m.joblib")
    found = report("explain test.csv m.joblib --target y --metric roc_auc")
    assert found["models"]["m"]["importance"]["kind"]["estimate"] > 0.1


def test_a_model_that_does_not_say_what_it_predicts_is_asked():
    train, test = frames("integers")
    model = LogisticRegression().fit(train[["a", "b"]], train.y)
    joblib.dump(model, "inner.joblib")
    write(
        "serve.py",
        "import joblib\n"
        "def load(): return lambda X: joblib.load('inner.joblib').decision_function(X[['a', 'b']])",
    )
    spec(models={"m": {"trained": {"function": "serve:load"}}}, metrics=["roc_auc"])
    refused("holdout test.csv spec.yaml", "--model-output scores")
    refused("holdout test.csv spec.yaml --model-output probabilities", "between 0 and 1")
    expected = roc_auc_score(test.y, model.decision_function(test[["a", "b"]]))
    by_flag = report("holdout test.csv spec.yaml --model-output scores")
    spec(models={"m": {"trained": {"function": "serve:load"}, "output": "scores"}})
    for found in (by_flag, report("holdout test.csv spec.yaml")):
        assert metric(found, "roc_auc")["estimate"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (SVC(), {}),
        (RidgeClassifier(), {}),
        (LogisticRegression(), {"zipmap": "columns"}),
        (LogisticRegression(class_weight={"no": 1, "yes": 1e-3}), {"zipmap": False}),
    ],
)
def test_every_onnx_classifier_gives_its_scores(model, options):
    from skl2onnx import to_onnx

    train, test = frames("labels as words")
    X = train[["a", "b"]].to_numpy(np.float32)
    exported = to_onnx(model.fit(X, train.y), X[:1], options=options or None)
    Path("m.onnx").write_bytes(exported.SerializeToString())
    found = report("holdout test.csv m.onnx --target y --metric roc_auc --feature a --feature b")
    expected = roc_auc_score(test.y, model.decision_function(test[["a", "b"]].to_numpy()))
    assert metric(found, "roc_auc")["estimate"] == pytest.approx(expected, abs=1e-3)


def test_an_onnx_file_for_one_row_with_its_weights_beside_it():
    import onnx
    from onnx import helper, numpy_helper

    _, test = frames("integers")
    x, out = (helper.make_tensor_value_info(n, 1, [1, w]) for n, w in (("x", 2), ("out", 1)))
    digests = set()
    for slope in (1, -1):
        weights = numpy_helper.from_array(np.array([[slope], [0]], np.float32), "w")
        node = helper.make_node("MatMul", ["x", "w"], ["out"])
        graph = helper.make_graph([node], "line", [x], [out], [weights])
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        Path("w.bin").unlink(missing_ok=True)
        onnx.save(model, "m.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
        flags = "--target y --metric roc_auc --feature a --feature b --model-output scores"
        found = report(f"holdout test.csv m.onnx {flags}")
        expected = roc_auc_score(test.y, slope * test.a)
        assert metric(found, "roc_auc")["estimate"] == pytest.approx(expected)
        assert bool(warning(found, "reversed-ranking")) == (slope < 0)
        digests.add(found["models"]["m"]["source"]["digest"])
    assert len(digests) == 2


def test_an_early_stopped_booster_is_scored_as_its_own_predict():
    train, test = frames("integers")
    trained, tested = (xgboost.DMatrix(one[["a", "b"]], one.y) for one in (train, test))
    params = {"objective": "binary:logistic", "nthread": 1}
    booster = xgboost.train(
        params, trained, 40, evals=[(tested, "t")], early_stopping_rounds=20, verbose_eval=False
    )
    booster.save_model("m.json")
    found = report("holdout test.csv m.json --target y --metric log_loss")
    expected = log_loss(test.y, booster.predict(tested))
    assert metric(found, "log_loss")["estimate"] == pytest.approx(expected, rel=1e-5)


def test_wrappers_and_files_that_hide_their_columns():
    train, test = frames("integers")
    X, tested = train[["a", "b"]], test[["a", "b"]]
    line = LogisticRegression().fit(X, train.y)
    expected = line.predict_proba(tested)[:, 1]
    joblib.dump(FixedThresholdClassifier(line, threshold=0.3), "cut.joblib")
    assert predictions("cut.joblib") == pytest.approx(expected)
    joblib.dump(Pipeline([("none", "passthrough"), ("line", line)]), "piped.joblib")
    assert predictions("piped.joblib") == pytest.approx(expected)
    bare = CatBoostClassifier(5, verbose=False, allow_writing_files=False).fit(
        X.to_numpy(), train.y
    )
    bare.save_model("m.cbm")
    refused("holdout test.csv m.cbm --target y --drop kind", "[column-order]")
    found = predictions("m.cbm", "--feature a --feature b")
    assert found == pytest.approx(bare.predict_proba(tested.to_numpy())[:, 1])


def test_an_mlflow_signature_gives_the_order_and_the_types(monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    import mlflow.pyfunc
    import mlflow.sklearn
    from mlflow.models import infer_signature

    train, test = frames("integers")
    names = ["a", "kind", "b"]
    line = LogisticRegression().fit(train[names].to_numpy(float), train.y)
    expected = line.predict_proba(test[names].to_numpy(float))[:, 1]
    signature = infer_signature(train[names].astype({"a": "float32", "kind": float}))
    mlflow.sklearn.save_model(line, "bare", signature=signature, pip_requirements=[])
    assert predictions("bare") == pytest.approx(expected, abs=1e-5)

    class Served(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            return line.predict_proba(model_input.to_numpy(float))[:, 1]

    mlflow.pyfunc.save_model("own", python_model=Served(), signature=signature, pip_requirements=[])
    assert predictions("own") == pytest.approx(expected, abs=1e-5)


def test_each_mlflow_folder_runs_its_own_code(monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    import mlflow.pyfunc

    _, test = frames("integers")
    for name, sign in (("old", 1), ("new", -1)):
        Path(f"{name}_source").mkdir()
        write(f"{name}_source/slope.py", f"SIGN = {sign}")
        write(
            f"{name}_source/serving.py",
            "import numpy as np\n"
            "class Model:\n"
            "    def predict(self, X):\n"
            "        import slope\n"
            "        return 1 / (1 + np.exp(-slope.SIGN * X['a'].to_numpy()))\n"
            "def _load_pyfunc(path): return Model()\n",
        )
        code = [f"{name}_source/slope.py", f"{name}_source/serving.py"]
        mlflow.pyfunc.save_model(name, "serving", code_paths=code, pip_requirements=[])
    line = "compare test.csv old new --target y --require 'new.roc_auc >= old.roc_auc - 0.05'"
    found, auc = report(line, 1), roc_auc_score(test.y, test.a)
    assert metric(found, "roc_auc", "old")["estimate"] == pytest.approx(auc)
    assert metric(found, "roc_auc", "new")["estimate"] == pytest.approx(1 - auc)
    assert "slope" not in sys.modules


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True)])
def test_a_glm_of_labels_predicts_its_first_level(labels):
    train, test = (one.assign(y=np.array(labels)[one.y]) for one in frames("integers"))
    test.to_csv("test.csv", index=False)
    results = smf.glm("y ~ a", train, family=sm.families.Binomial()).fit()
    results.save("m.pickle")
    assert predictions("m.pickle") == pytest.approx(1 - results.predict(test).to_numpy())
    assert roc_auc_score(test.y, predictions("m.pickle")) > 0.6


@pytest.mark.parametrize("remove_data", [False, True])
@pytest.mark.parametrize("fit", [smf.poisson, partial(smf.glm, family=sm.families.Poisson())])
def test_an_exposure_is_asked_for_and_the_remedy_works(fit, remove_data):
    train, test = frames("integers")
    results = fit("y ~ a", train, exposure=train.kind.astype(float)).fit(disp=0)
    expected = results.predict(test, exposure=test.kind.astype(float))
    results.save("m.pickle", remove_data=remove_data)
    refused("holdout test.csv m.pickle --target y", "exposure=X['COL']")
    write(
        "serve.py",
        "import joblib\n"
        "def load(): return lambda X: joblib.load('m.pickle').predict(X, exposure=X['kind'])",
    )
    spec(models={"m": {"trained": {"function": "serve:load"}, "output": "values"}})
    report("holdout test.csv spec.yaml --predictions p.csv")
    assert pd.read_csv("p.csv").prediction.to_numpy() == pytest.approx(expected.to_numpy())
    fit("y ~ a", train).fit(disp=0).save("m.pickle", remove_data=remove_data)
    report("holdout test.csv m.pickle --target y --model-output values")


@pytest.mark.parametrize(
    "kinds",
    [
        [True, None, False, None],
        list(pd.interval_range(0, 4)),
        list(pd.date_range("2024-01-01", periods=4)),
    ],
    ids=["none", "intervals", "dates"],
)
@pytest.mark.parametrize("is_typed", [False, True])
def test_an_encoder_gets_categories_that_are_neither_words_nor_numbers(kinds, is_typed):
    train, test = (
        one.assign(kind=pd.Series([kinds[n // 10 - 1] for n in one.kind], one.index, dtype=object))
        for one in frames("integers")
    )
    if is_typed:
        train, test = train.infer_objects(), test.infer_objects()
    test.to_csv("test.csv", index=False)
    joblib.dump(model := encoded().fit(train[COLUMNS], train.y), "m.joblib")
    assert predictions("m.joblib") == pytest.approx(model.predict_proba(test[COLUMNS])[:, 1])


@pytest.mark.parametrize("filling", ["", "nan", "None", "unknown"])
def test_catboost_gets_a_gap_as_it_was_filled_or_else_is_refused(filling):
    train, test = (one.assign(kind=one.kind.fillna(filling)) for one in frames("gaps"))
    model = catboost().set_params(one_hot_max_size=9).fit(train[COLUMNS], train.y)
    model.save_model("m.cbm")
    if filling == "unknown":
        refused("holdout test.csv m.cbm --target y", "fill those", code=4)
    else:
        assert predictions("m.cbm") == pytest.approx(model.predict_proba(test[COLUMNS])[:, 1])


def test_a_function_gets_the_cells_that_it_can_use_or_the_user_is_asked():
    _, test = frames("leading zeros")
    serve = "def load(): return lambda X: X.kind.astype(str).str.len().clip(0, 3) / 4"
    write("serve.py", serve)
    model = {"trained": {"function": "serve:load"}, "output": "probabilities"}
    spec(models={"m": model})
    refused("holdout test.csv spec.yaml", "--categorical 'kind'")
    assert predictions("spec.yaml", "--categorical kind") == pytest.approx(test.kind.str.len() / 4)
    spec(models={"m": model}, numeric=["kind"])
    assert predictions("spec.yaml") == pytest.approx(np.where(test.kind == "11", 0.5, 0.25))
    _, test = frames("dates")
    write("months.py", "def load(): return lambda X: X.kind.dt.month / 5")
    spec(models={"m": {"trained": {"function": "months:load"}}})
    assert predictions("spec.yaml") == pytest.approx(pd.to_datetime(test.kind).dt.month / 5)


def test_a_lightgbm_file_that_was_cut_short_is_refused():
    train, _ = frames("integers")
    text = lgbm().fit(train[["a", "b"]], train.y).booster_.model_to_string()
    Path("m.txt").write_text(text[: len(text) // 3])
    refused("holdout test.csv m.txt --target y", "cut short")
