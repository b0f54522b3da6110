"""The file of --save-model is the model that was judged, or the gate is blocked."""

import importlib
import io
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import (
    ROOT,
    classes,
    metric,
    refused,
    report,
    spec,
    table,
    values,
    warning,
    write,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

import resample_cli
from resample_cli.models.trained.formats import load_model


@pytest.fixture
def frame():
    """Two rows a day. The slope turns round after the first third."""
    day, (x, noise) = np.arange(600) // 2, np.random.default_rng(0).normal(size=(2, 600))
    return table(day=day, x=x, y=np.where(day < 100, -5, 5) * x + noise)


def assert_learned_from(rows):
    expected = LinearRegression().fit(rows[["x"]], rows.y).predict(rows[["x"]])
    assert joblib.load("m.joblib").predict(rows[["x"]]) == pytest.approx(expected)


@pytest.mark.parametrize("command", ["cv", "nested"])
@pytest.mark.parametrize(("flags", "days"), [("--window 60", 60), ("", 300)])
def test_the_saved_model_learns_from_the_latest_window(frame, command, flags, days):
    search = {"search": {"positive": [False, True]}} if command == "nested" else {}
    spec(models={"line": {"estimator": "LinearRegression", **search}})
    report(f"{command} data.csv spec.yaml --time day --horizon 10 {flags} --save-model m.joblib")
    assert_learned_from(frame.tail(2 * days))


@pytest.mark.parametrize(("step", "days"), [(10, 60), (0, 110)], ids=["rolling", "growing"])
def test_supplied_splits_show_their_window(frame, step, days):
    lines = [
        (split, row, "train" if day < 250 + 10 * split else "test")
        for split in range(5)
        for row, day in enumerate(frame.day)
        if 190 + step * split <= day < 260 + 10 * split
    ]
    pd.DataFrame(lines, columns=["split", "row", "part"]).to_csv("splits.csv", index=False)
    line = "cv data.csv LinearRegression --target y --time day --splits splits.csv"
    report(f"{line} --save-model m.joblib")
    assert_learned_from(frame.tail(2 * days))


def test_rows_that_supplied_splits_leave_out_are_not_learned(frame):
    lines = [
        (split, row, "test" if row % 5 == split else "train")
        for split in range(5)
        for row in range(200, 600)
    ]
    pd.DataFrame(lines, columns=["split", "row", "part"]).to_csv("splits.csv", index=False)
    line = "cv data.csv LinearRegression --target y --feature x --splits splits.csv"
    report(f"{line} --save-model m.joblib")
    assert_learned_from(frame.tail(400))


@pytest.mark.parametrize(
    ("rows", "factor", "code"), [(595, 1_000, 1), (range(590, 600), 100, 1), (595, 1, 0)]
)
def test_a_wrong_value_that_only_the_saved_model_learns_from_blocks_it(rows, factor, code):
    frame = values(600, day=range(600))
    frame.loc[rows, "y"] *= factor
    table(**frame)
    line = "cv data.csv Ridge --target y --time day --require 'median_ae <= 1.5'"
    found = report(f"{line} --save-model m.joblib", code)
    assert ("own latest training rows" in warning(found, "model-differs")) == bool(code)
    assert Path("m.joblib").exists() != bool(code)


@pytest.mark.parametrize(("owner", "code"), [("Line", 1), ("self", 0)])
def test_a_model_must_predict_the_same_in_a_new_process(owner, code):
    values(200)
    write(
        "team.py",
        f"""
        from sklearn.base import BaseEstimator, RegressorMixin

        class Line(RegressorMixin, BaseEstimator):
            mean = 0

            def fit(self, X, y):
                {owner}.mean, self.is_fitted_ = y.mean(), True
                return self

            def predict(self, X):
                return self.mean + 2 * X.a

        def build():
            return Line()
        """,
    )
    line = "cv data.csv team:build --target y --require 'mae <= 1.5'"
    found = report(f"{line} --save-model m.joblib", code)
    assert ("in a new process" in warning(found, "model-differs")) == bool(code)


def test_new_is_saved_although_more_rules_judge_old():
    classes(400)
    rules = "--require 'old.roc_auc > 0.6' --require 'old.f1 > 0.5' --require 'new.roc_auc > 0.7'"
    line = "compare data.csv old=GaussianNB new=LogisticRegression --target y --positive yes"
    report(f"{line} {rules} --ignore unpaired-model --save-model m.joblib")
    assert "LogisticRegression" in repr(joblib.load("m.joblib"))


@pytest.mark.parametrize("mark", ["-999", "unknown"])
@pytest.mark.parametrize("file", ["m.joblib", "m.skops"])
def test_a_pipeline_of_the_user_s_is_saved_with_the_gaps_of_na(mark, file):
    frame = values(200)
    table(a=frame.a.astype(object).where(frame.b < 1, mark), y=frame.y)
    write(
        "team.py",
        """
        from sklearn.impute import SimpleImputer
        from sklearn.linear_model import LinearRegression
        from sklearn.pipeline import make_pipeline

        def build():
            return make_pipeline(SimpleImputer(), LinearRegression())
        """,
    )
    report(f"cv data.csv team:build --target y --na {mark} --save-model {file}")
    known = frame.a.where(frame.b < 1)
    filled = known.fillna(known.mean()).to_frame()
    expected = LinearRegression().fit(filled, frame.y).predict(filled)
    model = joblib.load(file) if file == "m.joblib" else load_model(file, [])
    assert model.predict(pd.read_csv("data.csv")) == pytest.approx(expected)


def test_a_stored_model_still_takes_its_marks_for_gaps():
    frame = pd.read_csv(ROOT / "tests/stored/gaps-1/data.csv")
    known = frame.a.where(frame.a != -999)
    filled = known.fillna(known.mean()).to_frame()
    expected = LinearRegression().fit(filled, frame.y).predict(filled)
    model = load_model(str(ROOT / "tests/stored/gaps-1/model.joblib"), [])
    assert model.predict(frame) == pytest.approx(expected)


@pytest.mark.parametrize(("is_balanced", "code"), [(True, 1), (False, 0)])
def test_a_model_that_was_tested_on_balanced_rows_is_not_saved_from_all(is_balanced, code):
    rng = np.random.default_rng(0)
    y = rng.random(3_000) < 0.15
    table(x=1.6 * y + rng.normal(size=3_000), y=y)
    is_kept = y | (rng.random(3_000) < (0.18 if is_balanced else 1))
    lines = [
        (split, row, "test" if row % 5 == split else "train")
        for split in range(5)
        for row in range(3_000)
        if row % 5 == split or is_kept[row]
    ]
    pd.DataFrame(lines, columns=["split", "row", "part"]).to_csv("splits.csv", index=False)
    line = "cv data.csv LogisticRegression --target y --splits splits.csv --save-model m.joblib"
    found = report(f"{line} --require 'recall >= {0.55 if is_balanced else 0.2}'", code)
    assert ("far less often" in warning(found, "model-differs")) == is_balanced


def test_a_saved_model_reads_thousands_that_pandas_takes_for_fractions():
    for name, seed in (("data.csv", 0), ("later.csv", 1)):
        area, noise = np.random.default_rng(seed).integers(1_000, 9_000, (2, 200))
        rows = (f"{a // 1000}.{a % 1000:03};{a + n}" for a, n in zip(area, noise, strict=True))
        write(name, "\n".join(["area;y", *rows]))
    flags = "--target y --decimal , --metric mae"
    assert not report(f"cv data.csv Ridge {flags} --save-model m.joblib")["warnings"]
    saved = metric(report(f"holdout later.csv m.joblib {flags}"), "mae")
    fitted = metric(report(f"holdout data.csv Ridge --test-data later.csv {flags}"), "mae")
    assert saved["estimate"] == pytest.approx(fitted["estimate"])


def test_a_variable_that_only_the_training_has_set_is_not_there_in_a_new_process(monkeypatch):
    monkeypatch.setenv("SHIFT", "")
    monkeypatch.delenv("SHIFT")
    values(200)
    write(
        "team.py",
        """
        import os
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer

        def shifted(X):
            return X + float(os.environ.get("SHIFT", 0))

        def build():
            os.environ.setdefault("SHIFT", "5")
            return make_pipeline(FunctionTransformer(shifted), Ridge())
        """,
    )
    found = report("cv data.csv team:build --target y --repeats 1 --save-model m.joblib")
    assert "in a new process" in warning(found, "model-differs")


def test_a_forest_may_flag_more_of_its_own_rows_than_of_new_ones():
    rng = np.random.default_rng(0)
    y = rng.random(2_000) < 0.3
    table(x=0.8 * y + rng.normal(size=2_000), z=rng.normal(size=2_000), w=rng.random(2_000), y=y)
    spec(models={"m": {"estimator": "RandomForestClassifier", "params": {"n_estimators": 30}}})
    rules = "--require 'selection_rate <= 0.26' --require 'roc_auc >= 0.55'"
    report(f"cv data.csv spec.yaml {rules} --repeats 1 --save-model m.joblib")


@pytest.mark.parametrize(
    "labels", [("01", "02", "2A"), ("true", "false", "unknown"), ("1", "2", "3+")]
)
def test_a_batch_without_the_odd_label_is_read_as_the_training_table_was(labels):
    kinds = np.random.default_rng(0).choice(3, 300, p=[0.45, 0.45, 0.1])
    frame = values(300, kind=np.array(labels)[kinds])
    frame.assign(y=frame.y + 2 * kinds).to_csv("data.csv", index=False)
    report("cv data.csv Ridge --target y --repeats 1 --save-model m.joblib")
    frame[kinds < 2].to_csv("batch.csv", index=False)
    model = joblib.load("m.joblib")
    assert model.predict(pd.read_csv("batch.csv")) == pytest.approx(model.predict(frame)[kinds < 2])


def test_a_trained_model_is_not_saved_after_a_test_with_other_gaps():
    frame = values(200)
    known = frame[["a"]].where(frame.b < 1)
    joblib.dump(make_pipeline(SimpleImputer(), LinearRegression()).fit(known, frame.y), "m.joblib")
    later = values(200, seed=1)
    line = "holdout data.csv m.joblib --target y --na -999 --save-model s.joblib"
    line += " --require 'mae <= 2'"
    report(line)
    table(a=later.a.where(later.b < 1, -999), y=later.y)
    assert "the gaps of --na in 'a'" in warning(report(line, code=1), "model-differs")


OWN_CLASSIFIER = """
    from pathlib import Path
    from sklearn.linear_model import LogisticRegression

    class Own(LogisticRegression):
        def fit(self, X, y):
            super().fit(X, y)
            {fit}
            return self

        def decision_function(self, X):
            return super().decision_function(X) + {offset}

    def build():
        return Own()
"""


@pytest.mark.parametrize(
    ("fit", "offset", "evidence"),
    [
        ("Path('state.txt').write_text('0')", "float(Path('state.txt').read_text())", "state.txt"),
        ("Path('log.txt').write_text('fitted')", "0", ""),
        ("self.intercept_ += len(y) == 1000", "0", "mean probability"),
    ],
    ids=["reads its own file", "only writes one", "shifts on all rows"],
)
def test_a_saved_classifier_is_whole_and_keeps_its_calibration(fit, offset, evidence):
    classes(1_000, labels=(0, 1))
    write("team.py", OWN_CLASSIFIER.format(fit=fit, offset=offset))
    line = "cv data.csv team:build --target y --require '0.8 <= oe_ratio <= 1.2' -j 1"
    found = warning(report(f"{line} --save-model m.joblib", int(bool(evidence))), "model-differs")
    assert evidence in found


def test_a_refit_may_not_lose_its_ranking_of_a_rare_class():
    x, luck = np.random.default_rng(0).normal(size=(2, 2_000))
    table(x=x, y=(x + luck > 1.8).astype(int))
    # On the whole table, it learns nothing but the share of the classes.
    fit = "len(y) == 2000 and super().fit(X, y[::-1])"
    write("team.py", OWN_CLASSIFIER.format(fit=fit, offset=0))
    line = "cv data.csv team:build --target y --require 'roc_auc >= 0.75' --save-model m.joblib"
    assert "lead over a constant guess" in warning(report(line, 1), "model-differs")


def test_a_model_that_was_spared_a_rule_is_not_saved():
    classes(400)
    line = "compare data.csv a=LogisticRegression b=GaussianNB --target y --positive yes"
    line += " --require 'a.roc_auc > 0.7' --require 'b.recall > 0.6' --save-model m.joblib"
    refused(line, "nothing to save")
    report(f"{line} --require 'b.roc_auc > 0.7'")
    assert "GaussianNB" in repr(joblib.load("m.joblib"))


@pytest.mark.parametrize(("noise", "code"), [(2.4, 1), (1, 0)])
def test_a_short_final_test_that_clearly_differs_shows_a_drift(noise, code):
    (x, luck), day = np.random.default_rng(0).normal(size=(2, 2_000)), np.arange(2_000)
    table(day=day, x=x, y=3 * x + luck * np.where(day < 1_940, 1, noise))
    line = "cv data.csv Ridge --target y --time day --final-test 60 --require 'mae <= 1.5'"
    assert bool(warning(report(line, code), "wandering-series")) == bool(code)


def test_a_saved_model_takes_padded_codes_as_numbers_and_as_text():
    frame = values(200, k=["001", "002"] * 100)
    table(a=frame.a, k=["001", "002"] * 100, y=frame.y + 9 * frame.k)
    report("cv data.csv Ridge --target y --categorical k --save-model m.joblib")
    model, y = joblib.load("m.joblib"), pd.read_csv("data.csv").y
    for kind in (int, str):
        assert (model.predict(pd.read_csv("data.csv", dtype={"k": kind})) - y).abs().mean() < 1.2


@pytest.mark.parametrize("home", ["__main__", "steps"])
def test_code_of_the_calling_script_could_not_be_loaded_elsewhere(home, monkeypatch):
    write("steps.py", "def nearer(distances):\n    return 1 / (1 + distances)\n")
    monkeypatch.syspath_prepend(".")
    nearer = importlib.import_module("steps").nearer
    monkeypatch.setattr(nearer, "__module__", home)
    monkeypatch.setattr(sys.modules[home], "nearer", nearer, raising=False)
    model = KNeighborsRegressor(weights=nearer)
    found = resample_cli.holdout(
        values(rows=300), model, target="y", require="r2 >= 0.3", save_model="m.joblib"
    )
    assert Path("m.joblib").exists() == (home == "steps")
    assert ("Move that code into a module" in found.gates[0].reason) == (home == "__main__")


@pytest.mark.parametrize("labels", [("staff", "self"), (True, False), (1, 2)], ids=str)
def test_a_null_in_json_is_the_gap_that_was_learned(labels):
    kinds = np.random.default_rng(0).choice(3, 300)
    frame = values(300, kind=np.array([*labels, None], dtype=object)[kinds])
    frame.assign(y=frame.y + 2 * kinds).to_csv("data.csv", index=False)
    spec(categorical=["kind"], models={"m": "Ridge"})
    report("cv data.csv spec.yaml --repeats 1 --save-model m.joblib")
    model, row = joblib.load("m.joblib"), int(kinds.argmax())
    served = pd.DataFrame([{"a": frame.a[row], "b": frame.b[row], "kind": None}])
    assert model.predict(served) == pytest.approx(model.predict(frame)[[row]])


def test_a_transformed_target_of_a_model_that_returns_a_series():
    frame = values(200)
    write(
        "own.py",
        """
        import numpy as np

        class Own:
            def fit(self, X, y):
                self.line_ = np.polyfit(X["a"], y, 1)

            def predict(self, X):
                return self.line_[0] * X["a"] + self.line_[1]
        """,
    )
    spec(models={"m": {"estimator": "own.Own", "preprocess": "raw", "target_transform": "log"}})
    report("cv data.csv spec.yaml --repeats 1 --save-model m.joblib")
    expected = np.exp(np.polyval(np.polyfit(frame.a, np.log(frame.y), 1), frame.a))
    assert joblib.load("m.joblib").predict(frame) == pytest.approx(expected)


@pytest.mark.parametrize("labels", [(1, 2, 3), (0.5, 1.5, 2.5)], ids=str)
def test_a_code_that_is_sent_as_text_is_the_same_category(labels):
    kinds = np.random.default_rng(0).choice(3, 300)
    frame = values(300, kind=np.array(labels)[kinds])
    frame.assign(y=frame.y + 2 * kinds).to_csv("data.csv", index=False)
    report("cv data.csv Ridge --target y --categorical kind --repeats 1 --save-model m.joblib")
    model = joblib.load("m.joblib")
    assert model.predict(frame.astype({"kind": str})) == pytest.approx(model.predict(frame))


@pytest.mark.parametrize("more", [{}, {"kind": ["x", "o", "z"] * 100}], ids=["numbers", "words"])
def test_a_booster_without_preprocessing_takes_a_null_for_a_number(more):
    frame = values(300, **more)
    model = {"estimator": "lightgbm.LGBMRegressor", "params": {"n_estimators": 10}}
    spec(models={"m": {**model, "preprocess": "none"}})
    report("cv data.csv spec.yaml --repeats 1 --save-model m.joblib")
    saved, row = joblib.load("m.joblib"), frame.head(1)
    assert saved.predict(row.assign(a=None)) == saved.predict(row.assign(a=np.nan))


@pytest.mark.parametrize(
    ("model", "unit"),
    [
        ({"estimator": "xgboost.XGBClassifier"}, ""),
        ({"estimator": "xgboost.XGBClassifier"}, " kg"),
        ({"estimator": "catboost.CatBoostClassifier", "params": {"iterations": 10}}, " kg"),
        (
            {
                "estimator": "LogisticRegression",
                "features": ["till"],
                "steps": [{"estimator": "OneHotEncoder", "params": {"handle_unknown": "ignore"}}],
            },
            "",
        ),
    ],
    ids=["xgboost", "xgboost after our reader", "catboost after our reader", "an encoder"],
)
def test_a_new_category_is_served_as_it_was_tested(model, unit):
    rng = np.random.default_rng(0)
    for name, first in (("data.csv", 0), ("later.csv", 5)):
        x, is_blank = rng.normal(size=300).round(2), rng.random(300) < 0.2
        tills = pd.Series(rng.integers(first, first + 10, 300)).map("t{}".format).mask(is_blank)
        y = 1 * (x + 4 * is_blank + rng.normal(size=300) > 1)
        later = table(name, x=[f"{one}{unit}" for one in x], till=tills, y=y)
    spec(models={"m": {**model, "preprocess": "none"}})
    report("holdout data.csv spec.yaml --test-data later.csv --predictions p.csv")
    report("cv data.csv spec.yaml --folds 2 --repeats 1 --save-model m.joblib")
    served = joblib.load("m.joblib").predict_proba(later.drop(columns="y"))[:, 1]
    assert served == pytest.approx(pd.read_csv("p.csv").p_1, abs=1e-6)


def one_by_one(model, name, **how):
    header, *lines = Path(name).read_text().splitlines()
    return [model.predict(pd.read_csv(io.StringIO(f"{header}\n{one}"), **how))[0] for one in lines]


@pytest.mark.parametrize(
    ("codes", "is_clear"),
    [(["+1", "+44", "other"], True), (["1E3", "3E1", "A7"], True), (["1.1", "1.10", "v2"], False)],
)
def test_a_code_that_pandas_reads_as_a_number_in_a_row_by_itself(codes, is_clear):
    kinds = np.arange(30) % 3
    frame = table(code=np.array(codes)[kinds], y=4 * kinds + np.random.default_rng(0).random(30))
    report("cv data.csv Ridge --target y --repeats 1 --save-model m.joblib")
    model = joblib.load("m.joblib")
    if is_clear:
        assert one_by_one(model, "data.csv") == pytest.approx(model.predict(frame))
    else:
        with pytest.raises(resample_cli.InputError, match="could be the label"):
            one_by_one(model, "data.csv")
        assert one_by_one(model, "data.csv", dtype=str) == pytest.approx(model.predict(frame))


def test_thousands_that_pandas_took_for_a_fraction_are_refused():
    frame = values()
    frame["a"] = [f"{50_000 + 9_000 * one:,.0f}".replace(",", ".") for one in frame.a]
    frame.to_csv("data.csv", sep=";", decimal=",", index=False)
    report("cv data.csv Ridge --target y --repeats 1 --save-model m.joblib")
    model, right = joblib.load("m.joblib"), {"decimal": ",", "thousands": "."}
    errors = model.predict(pd.read_csv("data.csv", sep=";", **right)) - frame.y
    assert errors.abs().mean() < 1
    with pytest.raises(resample_cli.InputError, match="thousands of 'a'"):
        model.predict(pd.read_csv("data.csv", sep=";"))
    with pytest.raises(resample_cli.InputError, match="thousands of 'a'"):
        model.predict(pd.DataFrame({"a": [53.0], "b": [0.5]}))
    assert model.predict(pd.DataFrame({"a": [950.5], "b": [0.5]})) < frame.y.min()
