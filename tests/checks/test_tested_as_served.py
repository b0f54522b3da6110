"""Tests whose rows, columns or weights are not those that the model will meet."""

import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import classes, doubt_codes, refused, report, run, spec, table, values, warning, write
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def customers(name="data.csv", rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    age, charge = rng.normal([[45], [70]], [[10], [25]], (2, rows))
    y = (age - 45) / 10 + (charge - 70) / 25 + rng.normal(size=rows) > 1.2
    return table(name, age=age, charge=charge, y=y.astype(int))


def scaled_model():
    return make_pipeline(StandardScaler(), LogisticRegression())


@pytest.mark.parametrize("model", [HistGradientBoostingClassifier(), scaled_model()], ids=str)
def test_a_wrapper_that_picks_its_columns_does_not_hide_the_training_rows(model):
    write(
        "serve.py",
        """
        import joblib

        def load():
            model = joblib.load("m.joblib")
            return lambda frame: model.predict_proba(frame[["charge", "age"]])[:, 1]
        """,
    )
    spec(models={"m": {"trained": {"function": "serve:load"}}})
    seen = customers()
    joblib.dump(model.fit(seen[["charge", "age"]], seen.y), "m.joblib")
    seen.assign(other=seen.age % 1).to_csv("data.csv", index=False)
    refused("holdout data.csv spec.yaml", "[seen-rows]")
    customers(seed=1).assign(other=seen.age % 1).to_csv("data.csv", index=False)
    assert not doubt_codes("holdout data.csv spec.yaml")


@pytest.mark.parametrize("seed", range(4))
def test_a_mean_of_signed_errors_is_no_sum(seed):
    values(300, seed)
    write("own.py", "def bias(y, p): return (y - p).mean()\ndef total(y, p): return (y - p).sum()")
    line = "cv data.csv LinearRegression --target y --repeats 1 --metric"
    assert not warning(report(f"{line} own:bias:lower"), "summed-metric")
    refused(f"{line} own:total:lower", "[summed-metric]")


@pytest.mark.parametrize(
    "arguments", ["test.csv m.joblib", "data.csv LogisticRegression --test-data test.csv"]
)
def test_a_feature_that_is_0_in_every_test_row(arguments):
    training = customers().assign(is_old=lambda frame: 1 * (frame.age > 40))
    training.to_csv("data.csv", index=False)
    joblib.dump(scaled_model().fit(training.drop(columns="y"), training.y), "m.joblib")
    tested = customers("test.csv", seed=1).assign(is_old=0)
    line = f"holdout {arguments} --target y"
    tested.to_csv("test.csv", index=False)
    assert not doubt_codes(line)
    tested.assign(charge=0).to_csv("test.csv", index=False)
    assert "'charge' is 0" in warning(report(line), "unseen-categories")


def test_a_scaler_shows_that_the_columns_are_named_in_another_order():
    training = customers(seed=1)
    customers()
    joblib.dump(scaled_model().fit(training[["charge", "age"]].to_numpy(), training.y), "m.joblib")
    line = "holdout data.csv m.joblib --target y"
    assert not doubt_codes(f"{line} --feature charge --feature age")
    refused(f"{line} --feature age --feature charge", "[column-order]", "spread of 'charge'")


@pytest.mark.parametrize(("factor", "codes"), [(5, ["uneven-weights"]), (0.2, [])])
def test_weights_by_class_may_only_make_the_positives_rarer(factor, codes):
    frame = customers()
    jitter = np.random.default_rng(0).uniform(0.9, 1.1, len(frame))
    frame.assign(w=factor**frame.y * jitter).to_csv("data.csv", index=False)
    line = "holdout data.csv LogisticRegression --target y --weight w --metric"
    assert doubt_codes(f"{line} precision") == codes
    assert doubt_codes(f"{line} roc_auc") == []


def test_a_test_file_that_was_balanced():
    customers()
    tested = customers("test.csv", seed=1)
    line = "holdout data.csv LogisticRegression --target y --test-data test.csv --metric precision"
    assert doubt_codes(line) == []
    tested.groupby("y").head(300).to_csv("test.csv", index=False)
    assert doubt_codes(line) == ["uneven-weights"]


@pytest.mark.parametrize(("seed", "codes"), [(0, ["leakage"]), (1, [])])
def test_features_that_were_chosen_on_a_copy_of_the_table(seed, codes):
    customers()
    customers("raw.csv", seed=seed)
    write(
        "own.py",
        """
        import pandas as pd
        from sklearn.compose import make_column_transformer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        BEST = list(pd.read_csv("raw.csv").corr().y.nlargest(2).index[1:])

        def build():
            chosen = make_column_transformer(("passthrough", BEST))
            return make_pipeline(chosen, LogisticRegression())
        """,
    )
    assert doubt_codes("holdout data.csv own:build --target y") == codes


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "codes"), [(0, ["leakage"]), (1, [])])
def test_a_command_that_also_trains_on_a_copy_of_the_table(seed, codes):
    customers()
    customers("raw.csv", seed=seed)
    write(
        "fit.py",
        """
        import csv, sys

        rows = [*csv.DictReader(open(sys.argv[1])), *csv.DictReader(open("raw.csv"))]
        mean = sum(float(row["charge"]) for row in rows) / len(rows)
        said = [mean + float(row["age"]) for row in csv.DictReader(open(sys.argv[2]))]
        open(sys.argv[3], "w").write("\\n".join(map(str, ["prediction", *said])))
        """,
    )
    command = f"'{sys.executable} fit.py {{train}} {{test}} {{out}}'"
    assert doubt_codes(f"holdout data.csv {command} --target charge") == codes


@pytest.mark.parametrize(("threshold", "code"), [(0.3, 0), (0.99999, 1)])
def test_a_threshold_that_no_row_reaches(threshold, code):
    customers()
    spec(models={"m": {"estimator": "LogisticRegression", "threshold": threshold}})
    found = report("cv data.csv spec.yaml --require 'roc_auc >= 0.7'", code)
    assert ("in every row" in warning(found, "model-differs")) == bool(code)


@pytest.mark.parametrize(("rate", "code"), [(0.1, 0), (0.001, 1)])
def test_a_booster_that_learned_too_little_to_predict_a_positive(rate, code):
    rng = np.random.default_rng(0)
    y = (rng.random(1_500) < 0.15).astype(int)
    pd.DataFrame({"a": 2.5 * y + rng.normal(size=1_500), "y": y}).to_csv("data.csv", index=False)
    params = {"learning_rate": rate, "max_iter": 20}
    spec(models={"m": {"estimator": "HistGradientBoostingClassifier", "params": params}})
    found = report("cv data.csv spec.yaml --require 'roc_auc >= 0.8'", code)
    assert ("in every row" in warning(found, "model-differs")) == bool(code)


@pytest.mark.parametrize(("times", "code"), [(1, 0), (2, 1)])
def test_a_sigmoid_that_is_applied_twice(times, code):
    customers()
    write(
        "serve.py",
        f"""
        from scipy.special import expit

        def load():
            return lambda rows: {"expit(" * times}(rows.charge - 95) / 25{")" * times}
        """,
    )
    spec(models={"m": {"trained": {"function": "serve:load"}}})
    found = report("holdout data.csv spec.yaml --require 'roc_auc >= 0.7'", code)
    assert ("in every row" in warning(found, "model-differs")) == bool(code)


@pytest.mark.parametrize("flags", ["", "--metric accuracy", "--metric own:rec:higher"])
def test_a_rule_may_name_a_function_without_its_module(flags):
    customers()
    write("own.py", "def rec(y, p): return (y == p).mean()")
    declared = {} if ":" in flags else {"metrics": [{"function": "own:rec", "direction": "higher"}]}
    spec(models={"m": "LogisticRegression"}, **declared)
    found = report(f"holdout data.csv spec.yaml {flags} --require 'rec >= 0.6'")
    assert found["gates"][0]["metric"] == "own:rec"


def test_rows_that_were_sampled_at_a_stated_rate():
    frame = customers(rows=3000).assign(p=lambda own: 1 * (own.charge > 80))
    frame = frame[(frame.y == 1) | (frame.index % 4 == 0)]
    frame.assign(sampling_rate=0.25 + 0.75 * frame.y).to_csv("data.csv", index=False)
    line = "score data.csv --target y --pred p --metric precision"
    assert "'1 / sampling_rate'" in warning(report(line), "uneven-weights")
    frame.assign(sampling_rate=0.25).to_csv("data.csv", index=False)
    assert doubt_codes(line) == []


@pytest.mark.parametrize(("is_lost", "codes"), [(True, ["uneven-weights"]), (False, [])])
def test_rows_without_weight_in_which_a_fitted_model_fails(is_lost, codes):
    frame = customers(rows=3000)
    is_west = frame.index % 3 == 0
    y = np.where(is_west & is_lost, np.random.default_rng(1).random(3000) < 0.5, frame.y)
    frame.assign(y=y, w=1.0 * ~is_west).to_csv("data.csv", index=False)
    assert doubt_codes("cv data.csv LogisticRegression --target y --weight w --repeats 1") == codes


def test_a_weight_that_is_the_model_s_own_confidence():
    frame = customers().assign(p=lambda own: 1 / (1 + np.exp((95 - own.charge) / 25)))
    frame.assign(sure=(2 * frame.p - 1).abs()).to_csv("data.csv", index=False)
    line = "score data.csv --target y --proba p --weight"
    assert doubt_codes(f"{line} sure") == ["uneven-weights"]
    assert doubt_codes(f"{line} p") == ["uneven-weights"]
    assert doubt_codes(f"{line} age") == []


@pytest.mark.parametrize(("state", "codes"), [("self.shared", ["already-fitted"]), ("{}", [])])
def test_a_booster_that_each_fit_takes_over_from_the_last(state, codes):
    pytest.importorskip("lightgbm")
    values(200)
    write(
        "own.py",
        f"""
        import lightgbm
        from sklearn.base import BaseEstimator, RegressorMixin

        class Boost(RegressorMixin, BaseEstimator):
            shared = {{}}

            def fit(self, X, y):
                state, rows = {state}, lightgbm.Dataset(X, y)
                self.model_ = lightgbm.train({{"verbose": -1}}, rows, 5, init_model=state.get(0))
                state[0] = self.model_
                return self

            def predict(self, X):
                return self.model_.predict(X)
        """,
    )
    assert doubt_codes("holdout data.csv own.Boost --target y") == codes


@pytest.mark.parametrize(
    ("shuffled", "is_named"), [(slice(1250, None), True), (slice(500, 750), False)]
)
def test_an_inconclusive_gate_says_that_the_latest_period_collapsed(shuffled, is_named):
    frame = customers().assign(day=range(1500))
    frame.iloc[shuffled, 2] = np.random.default_rng(0).permutation(frame.y[shuffled])
    frame.to_csv("data.csv", index=False)
    line = "cv data.csv LogisticRegression --target y --time day --require 'roc_auc >= 0.75'"
    assert ("Only the latest period" in report(line, code=3)["gates"][0]["reason"]) == is_named


@pytest.mark.parametrize(("bound", "is_foretold"), [(0.77, True), (0.799, False)])
def test_no_outcome_is_foretold_for_an_estimate_on_its_bound(bound, is_foretold):
    table(correct=np.arange(400) % 5 > 0)
    gate = report(f"score data.csv --value correct --require 'mean >= {bound}'", code=3)["gates"][0]
    assert "would settle it" in gate["reason"] and ("probably" in gate["reason"]) == is_foretold


TREES = {
    "lightgbm.LGBMClassifier": {"verbose": -1},
    "xgboost.XGBClassifier": {},
    "catboost.CatBoostClassifier": {"iterations": 50, "verbose": 0, "allow_writing_files": False},
    "sklearn.ensemble.HistGradientBoostingClassifier": {},
    "sklearn.ensemble.GradientBoostingClassifier": {},
    "sklearn.ensemble.RandomForestClassifier": {"n_estimators": 10},
}


@pytest.mark.parametrize(("path", "params"), TREES.items(), ids=TREES)
def test_trees_show_the_unit_in_which_they_learned_a_column(path, params):
    module, _, name = path.rpartition(".")
    model, training = getattr(pytest.importorskip(module), name)(**params), customers(seed=1)
    joblib.dump(model.fit(training[["age", "charge"]], training.y), "m.joblib")
    frame, line = customers(), "holdout data.csv m.joblib --target y"
    frame.assign(age=frame.age * 1.5).to_csv("data.csv", index=False)
    assert not doubt_codes(line)
    for factor in (12, 0.01):
        frame.assign(age=frame.age * factor).to_csv("data.csv", index=False)
        refused(line, "[unlike-scales]", "'age'")


@pytest.mark.parametrize(
    ("change", "more", "code"),
    [
        ({"threshold": 0.005}, "", 1),
        ({"threshold": 0.97}, "", 1),
        ({"threshold": 0.97}, "--require 'new.roc_auc >= 0.7'", 1),
        ({"threshold": 0.4}, "", 0),
        ({"params": {"class_weight": {0: 1, 1: 200}}}, "", 1),
        ({"params": {"class_weight": {0: 6, 1: 1}}}, "", 1),
        ({"threshold": 0.005}, "--require 'new.recall >= 0.95' --require 'new.fpr <= 0.95'", 0),
        ({"params": {"class_weight": "balanced"}}, "", 0),
    ],
)
def test_labels_that_collapse_under_a_rule_on_the_ranking(change, more, code):
    customers()
    spec(models={"old": "LogisticRegression", "new": {"estimator": "LogisticRegression", **change}})
    line = "compare data.csv spec.yaml --require 'new.roc_auc >= old.roc_auc - 0.02'"
    found = report(f"{line} {more}", code)
    assert ("no rule judges both" in warning(found, "model-differs")) == bool(code)


@pytest.mark.parametrize(("flipped", "codes"), [(0, ["leakage"]), (0.2, [])])
def test_a_feature_that_is_the_target_wherever_it_is_filled(flipped, codes):
    frame, (first, second) = customers(), np.random.default_rng(1).random((2, 1500))
    earlier = (frame.y ^ (first < flipped)).where(second < 0.5)
    frame.assign(earlier=earlier).to_csv("data.csv", index=False)
    assert doubt_codes("holdout data.csv LogisticRegression --target y") == codes


@pytest.mark.parametrize(("start", "codes"), [(0, ["possible-group"]), (100, [])])
def test_an_encoder_shows_that_the_declared_groups_were_learned(start, codes):
    training = customers(seed=1).assign(patient=[f"p{n % 100}" for n in range(1500)])
    encoder = (OneHotEncoder(handle_unknown="ignore"), ["patient"])
    model = make_pipeline(make_column_transformer(encoder, remainder="passthrough"), Ridge())
    joblib.dump(model.fit(training.drop(columns="charge"), training.charge), "m.joblib")
    tested = customers().assign(patient=[f"p{start + n % 100}" for n in range(1500)])
    tested.to_csv("data.csv", index=False)
    line = "holdout data.csv m.joblib --target charge --group patient --ignore unseen-categories"
    assert doubt_codes(line) == codes


@pytest.mark.parametrize(("name", "codes"), [("days_ago", ["possible-time"]), ("chicago", [])])
def test_a_time_that_counts_backwards(name, codes):
    customers().assign(**{name: range(1500)}).to_csv("data.csv", index=False)
    assert doubt_codes(f"holdout data.csv LogisticRegression --target y --time {name}") == codes


@pytest.mark.parametrize("library", ["lightgbm", "catboost"])
def test_cuts_are_not_read_from_a_column_of_codes(library):
    module = pytest.importorskip(library)

    def rows(seed):
        frame = customers(rows=4000, seed=seed)
        zips = 50_000 + np.random.default_rng(seed).integers(0, 30, 4000)
        frame = frame.assign(zip=zips, y=frame.y ^ (zips % 3 == 0))[["zip", "age", "charge", "y"]]
        frame.to_csv("data.csv", index=False)
        return frame

    if library == "lightgbm":
        model = module.LGBMClassifier(num_leaves=200, min_child_samples=2, verbose=-1, cat_smooth=1)
        model, more = model.set_params(min_data_per_group=2), {"categorical_feature": ["zip"]}
    else:
        model = module.CatBoostClassifier(50, verbose=0, allow_writing_files=False)
        more = {"cat_features": ["zip"]}
    training = rows(1)
    joblib.dump(model.fit(training.drop(columns="y"), training.y, **more), "m.joblib")
    tested, line = rows(0), "holdout data.csv m.joblib --target y"
    assert not doubt_codes(line)
    tested.assign(age=12 * tested.age).to_csv("data.csv", index=False)
    assert "'zip'" not in refused(line, "[unlike-scales] 'age'")


@pytest.mark.parametrize(("factor", "is_stopped"), [(1, False), (0.01, True)])
def test_a_site_without_the_long_tail_of_a_column_has_no_other_unit(factor, is_stopped):
    rng = np.random.default_rng(0)
    usual = rng.lognormal(0, 1.2, (2, 400))
    values(400, crime=np.where(rng.random(400) < 0.25, rng.normal(90, 20, 400), usual[0]))
    values(400, 1, "test.csv", crime=usual[1] * factor)
    line = "holdout data.csv Ridge --test-data test.csv --target y"
    assert ("[unlike-scales]" in run(line).err) == is_stopped


@pytest.mark.parametrize(("years", "codes"), [(3, ["possible-time"]), (1, [])])
def test_a_month_is_no_time_for_several_years(years, codes):
    values(360, month=np.arange(360) % 12 + 1, year=2020 + np.arange(360) * years // 360)
    assert doubt_codes("cv data.csv Ridge --target y --time month --dry-run") == codes


def test_repeats_do_not_count_a_row_several_times_for_timid_probabilities():
    rng = np.random.default_rng(0)
    a = rng.normal(size=1000)
    table(a=a, y=(rng.random(1000) < np.where(a > 1.6, 0.95, 0.1)).astype(int))
    spec(models={"timid": {"estimator": "LogisticRegression", "params": {"C": 0.001}}})
    found = report("cv data.csv spec.yaml --repeats 5 --require 'roc_auc >= 0.55'")
    assert not warning(found, "model-differs")


@pytest.mark.parametrize(("cut", "code"), [(1, 1), (0.5, 0)])
def test_labels_that_are_probabilities_cut_to_whole_numbers(cut, code):
    classes(800, labels=(0, 1), signal=0.7)
    write(
        "serve.py",
        f"""
        import numpy as np

        class Model:
            classes_ = np.array([0, 1])

            def predict_proba(self, X):
                chances = 1 / (1 + np.exp(-X["a"].to_numpy()))
                return np.column_stack([1 - chances, chances])

            def predict(self, X):
                return (self.predict_proba(X)[:, 1] >= {cut}).astype(int)

        def load():
            return Model()
        """,
    )
    spec(models={"m": {"trained": {"function": "serve:load"}}})
    found = report("holdout data.csv spec.yaml --require 'roc_auc >= 0.55'", code)
    assert ("the other class likelier" in warning(found, "model-differs")) == bool(code)
