"""Trained models inside the user's own class, and others whose training rows are harder to see."""

import importlib
import runpy

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import (
    classes,
    doubt_codes,
    metric,
    report,
    run,
    table,
    values,
    warning,
    write,
)
from lightgbm import LGBMRegressor
from scipy.special import expit
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

WRAPPER = """
    class Served:
        def predict(self, rows):
            return self.model.predict(rows.assign(c=rows.a * rows.b))

        def predict_proba(self, rows):
            return self.model.predict_proba(rows.assign(c=rows.a * rows.b))
"""


def save_wrapped(model, training, monkeypatch):
    write("serving.py", WRAPPER)
    monkeypatch.syspath_prepend(".")
    served = importlib.import_module("serving").Served()
    served.model = model.fit(training[["a", "b"]].assign(c=training.a * training.b), training.y)
    joblib.dump(served, "m.joblib")
    return served


@pytest.mark.parametrize("labels", [("yes", "no"), (0, 1), ("c", "a", "b")])
def test_without_classes_the_probabilities_follow_the_sorted_labels(labels, monkeypatch):
    served = save_wrapped(LogisticRegression(), classes(300, 1, labels), monkeypatch)
    tested = classes(300, labels=labels)
    chances = served.predict_proba(tested[["a", "b"]])
    found = report("holdout data.csv m.joblib --target y --metric log_loss --metric roc_auc")
    assert metric(found, "log_loss")["estimate"] == pytest.approx(log_loss(tested.y, chances))
    if len(labels) == 2:
        expected = roc_auc_score(tested.y, chances[:, 1])
        assert metric(found, "roc_auc")["estimate"] == pytest.approx(expected)


def test_an_inner_model_is_not_asked_about_columns_that_it_does_not_take(monkeypatch, capfd):
    model = pytest.importorskip("lightgbm").LGBMClassifier(verbose=-1)
    save_wrapped(model, classes(300, 1), monkeypatch)
    classes(300)
    result = run("holdout data.csv m.joblib --target y")
    assert result.code == 0 and "Fatal" not in capfd.readouterr().err + result.err


@pytest.mark.parametrize(("filled", "codes"), [(0.04, []), (0, ["unseen-categories"])])
def test_a_column_that_is_nearly_always_blank(filled, codes):
    def with_extras(frame, share):
        return frame.assign(extra=np.where(np.arange(600) % 100 < 100 * share, "pool", None))

    training = with_extras(classes(600, 1), 0.04).fillna(np.nan)
    encoder = (OneHotEncoder(handle_unknown="ignore"), ["extra"])
    columns = make_column_transformer(encoder, remainder="passthrough")
    model = make_pipeline(columns, LogisticRegression())
    joblib.dump(model.fit(training.drop(columns="y"), training.y), "m.joblib")
    with_extras(classes(600), filled).to_csv("data.csv", index=False)
    assert doubt_codes("holdout data.csv m.joblib --target y") == codes


def test_a_test_file_whose_rare_class_was_oversampled():
    training = classes(300, 1)
    joblib.dump(LogisticRegression().fit(training[["a", "b"]], training.y), "m.joblib")
    tested = classes(1500, labels=["no"] * 9 + ["yes"])
    tested.iloc[[*range(1500), *np.flatnonzero(tested.y == "yes")]].to_csv("data.csv", index=False)
    found = report("holdout data.csv m.joblib --target y")
    assert "of the class 'yes' repeat" in warning(found, "duplicate-rows")


@pytest.mark.parametrize("kind", ["bagging", "catboost"])
def test_more_kinds_of_trees_show_their_training_rows(kind):
    def rows(seed):
        return classes(1500, seed, site=np.random.default_rng(seed).choice(list("uvw"), 1500))

    model, columns = BaggingClassifier(random_state=0), ["a", "b"]
    if kind == "catboost":
        settings = {"iterations": 80, "verbose": 0, "allow_writing_files": False}
        catboost = pytest.importorskip("catboost")
        model = catboost.CatBoostClassifier(**settings, cat_features=["site"])
        columns = ["a", "b", "site"]
    training = rows(0)
    joblib.dump(model.fit(training[columns], training.y), "m.joblib")
    result = run("holdout data.csv m.joblib --target y")
    assert "was trained on" in result.out + result.err
    rows(1)
    assert doubt_codes("holdout data.csv m.joblib --target y") == []


@pytest.mark.parametrize(("known", "codes"), [(slice(None), ["leakage"]), (slice(3000), [])])
def test_a_test_file_with_means_of_the_target_over_the_whole_table(known, codes):
    frame = classes(4500, zone=np.random.default_rng(1).integers(0, 900, 4500), labels=(0, 1))
    frame["rate"] = frame.zone.map(frame[known].groupby("zone").y.mean()).fillna(0.5)
    joblib.dump(LogisticRegression().fit(frame[["a", "rate"]][:3000], frame.y[:3000]), "m.joblib")
    frame.drop(columns="zone")[3000:].to_csv("data.csv", index=False)
    assert doubt_codes("holdout data.csv m.joblib --target y") == codes


@pytest.mark.parametrize(("scale", "code"), [(10, 1), (0, 0)])
def test_a_baseline_that_lost_its_scaler(scale, code):
    frame = classes(600, labels=(0, 1))
    table(y=frame.y, old=expit(frame.a + frame.b + scale), new=expit(frame.a))
    line = "score data.csv --target y --proba old --proba new"
    report(f"{line} --require 'new.roc_auc >= old.roc_auc'", code)


def test_a_wrapper_that_adds_a_column_does_not_hide_the_training_rows(monkeypatch):
    save_wrapped(RandomForestClassifier(20), classes(600), monkeypatch)
    assert "was trained on" in run("holdout data.csv m.joblib --target y").err
    classes(600, 1)
    assert doubt_codes("holdout data.csv m.joblib --target y") == []


@pytest.mark.parametrize("model", ["team.Own", "team:build"])
def test_a_class_that_keeps_its_fit_without_an_underscore_can_be_saved(model):
    frame = values()
    write(
        "team.py",
        """
        from sklearn.base import BaseEstimator, RegressorMixin
        from sklearn.linear_model import LinearRegression

        class Own(RegressorMixin, BaseEstimator):
            def fit(self, X, y):
                self.model = LinearRegression().fit(X, y)
                return self

            def predict(self, X):
                return self.model.predict(X)

        def build():
            return Own()
        """,
    )
    report(f"cv data.csv {model} --target y --repeats 1 --save-model m.joblib")
    expected = LinearRegression().fit(frame[["a", "b"]], frame.y).predict(frame[["a", "b"]])
    assert joblib.load("m.joblib").predict(frame[["a", "b"]]) == pytest.approx(expected)


@pytest.mark.parametrize("built", ["model", "make_pipeline(FunctionTransformer(), model)"])
def test_catboost_with_a_list_of_its_categories(built):
    pytest.importorskip("catboost")
    frame = classes(300, site=list("uvw") * 100)
    write(
        "team.py",
        f"""
        from catboost import CatBoostClassifier
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer

        def build():
            quiet = dict(verbose=0, allow_writing_files=False, thread_count=1, random_seed=0)
            model = CatBoostClassifier(20, cat_features=["site"], **quiet)
            return {built}
        """,
    )
    tested = classes(300, 1, name="test.csv", site=list("uvw") * 100)
    found = report("holdout data.csv team:build --target y --test-data test.csv --metric log_loss")
    own = runpy.run_path("team.py")["build"]().fit(frame.drop(columns="y"), frame.y)
    expected = log_loss(tested.y, own.predict_proba(tested.drop(columns="y")))
    assert metric(found, "log_loss")["estimate"] == pytest.approx(expected)


TOP_SHARE = """
    import numpy as np
    from sklearn.linear_model import LogisticRegression

    class Top(LogisticRegression):
        def predict(self, X):
            chances = self.predict_proba(X)[:, 1]
            return self.classes_[1 * (chances >= {cut})]
"""


@pytest.mark.parametrize(("cut", "code"), [("np.quantile(chances, 0.5)", 1), ("0.45", 0)])
@pytest.mark.parametrize("given", ["m.joblib", "top.Top --save-model saved.joblib"])
def test_labels_that_are_cut_at_a_quantile_of_their_batch(given, cut, code, monkeypatch):
    write("top.py", TOP_SHARE.format(cut=cut))
    monkeypatch.syspath_prepend(".")
    training = classes(600, 1)
    model = importlib.import_module("top").Top().fit(training[["a", "b"]], training.y)
    joblib.dump(model, "m.joblib")
    classes(600)
    found = report(f"holdout data.csv {given} --target y --require 'accuracy >= 0.6'", code)
    assert ("otherwise alone" in warning(found, "model-differs")) == bool(code)


@pytest.mark.parametrize(("filler", "codes"), [("X.median()", ["model-differs"]), ("0", [])])
def test_a_few_gaps_that_are_filled_from_their_batch(filler, codes):
    frame = classes(900)
    frame.assign(b=frame.b.mask(frame.index % 97 == 50)).to_csv("data.csv", index=False)
    write(
        "team.py",
        f"""
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer

        def fill(X):
            return X.fillna({filler})

        def build():
            return make_pipeline(FunctionTransformer(fill), LogisticRegression())
        """,
    )
    assert doubt_codes("holdout data.csv team:build --target y") == codes


def test_smote_keeps_the_rows_that_it_was_trained_on():
    sampler = pytest.importorskip("imblearn.over_sampling").SMOTE(random_state=0)
    build = pytest.importorskip("imblearn.pipeline").make_pipeline
    labels = ["no", "no", "no", "yes"]
    training = classes(900, labels=labels)
    model = build(StandardScaler(), sampler, LogisticRegression())
    joblib.dump(model.fit(training[["a", "b"]], training.y), "m.joblib")
    training[:300].to_csv("data.csv", index=False)
    assert doubt_codes("holdout data.csv m.joblib --target y") == ["duplicate-rows"]
    classes(300, 1, labels)
    assert doubt_codes("holdout data.csv m.joblib --target y") == []


def nested_forests():
    forest = make_pipeline(
        StandardScaler(with_mean=False, with_std=False), RandomForestRegressor(5)
    )
    search = GridSearchCV(forest, {"randomforestregressor__random_state": [0]}, cv=2)
    return {
        "a pipeline in a transform": TransformedTargetRegressor(forest),
        "a pipeline in a pipeline": make_pipeline(FunctionTransformer(), forest),
        "a search in a transform": TransformedTargetRegressor(search),
    }


@pytest.mark.parametrize("layout", nested_forests())
def test_a_forest_shows_its_training_rows_at_any_depth(layout):
    training = values(rows=400)
    joblib.dump(nested_forests()[layout].fit(training[["a", "b"]], training.y), "m.joblib")
    assert "of the tested rows" in run("holdout data.csv m.joblib --target y").err
    values(rows=400, seed=1)
    assert not doubt_codes("holdout data.csv m.joblib --target y")


@pytest.mark.parametrize(("seed", "is_doubted"), [(1, True), (0, False)])
def test_a_booster_of_categories_and_one_number_on_its_own_rows(seed, is_doubted):
    def rows(seed):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.integers(0, 4, (2_000, 6))).add_prefix("c")
        frame["age"] = rng.integers(18, 70, 2_000)
        return frame, 10 * frame["c0"] + frame["age"] + 25 * rng.standard_t(2.5, 2_000)

    joblib.dump(LGBMRegressor(verbose=-1, n_jobs=1).fit(*rows(1)), "m.joblib")
    features, y = rows(seed)
    features.assign(y=y).tail(400).to_csv("data.csv", index=False)
    found = doubt_codes("holdout data.csv m.joblib --target y --metric mae")
    assert ("duplicate-rows" in found) == is_doubted


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("rows.a - rows.a.mean()", "otherwise alone than among others"),
        ("rows.a.sort_values()", "in another order"),
        ("rows.a + 0 * rows.a.iloc[1]", "fails when it is asked about a single row"),
    ],
)
def test_the_doubt_says_how_a_model_depends_on_its_batch(formula, words):
    values()
    write("serve.py", f"def load():\n    return lambda rows: 20 + 2 * ({formula})\n")
    write("spec.yaml", "models: {m: {trained: {function: 'serve:load'}}}")
    assert words in warning(report("holdout data.csv spec.yaml --target y"), "model-differs")


@pytest.mark.parametrize(("filler", "is_doubted"), [("rows.b.mode()[0]", True), ("0", False)])
def test_each_columns_gap_is_tried_alone(filler, is_doubted):
    frame = values(rows=400).assign(b=0.0)
    frame.loc[3, "a"] = frame.loc[201, "b"] = np.nan
    frame.to_csv("data.csv", index=False)
    formula = f"20 + 2 * rows.a.fillna(0) + rows.b.fillna({filler})"
    write("serve.py", f"def load():\n    return lambda rows: {formula}\n")
    write("spec.yaml", "models: {m: {trained: {function: 'serve:load'}}}")
    found = report("holdout data.csv spec.yaml --target y")
    assert ("a single row" in warning(found, "model-differs")) == is_doubted
