"""A fault that is found in one kind of model or feature is found in its relatives too."""

import importlib
import sys
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from harness import (
    classes,
    doubt_codes,
    git,
    metric,
    refused,
    report,
    run,
    spec,
    table,
    values,
    warning,
    write,
)
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

FOREST = RandomForestClassifier(20, min_samples_leaf=3, random_state=0)


@pytest.mark.parametrize(
    "model",
    [
        CalibratedClassifierCV(FOREST, ensemble=False),
        VotingClassifier([("bayes", GaussianNB()), ("forest", FOREST)], voting="soft"),
    ],
    ids=["calibrated", "voting"],
)
def test_a_wrapper_does_not_hide_the_rows_that_a_forest_has_seen(model):
    frame = classes(600)
    classes(600, seed=1, name="fresh.csv")
    joblib.dump(model.fit(frame[["a", "b"]], frame.y), "m.joblib")
    assert "[seen-rows]" in run("holdout data.csv m.joblib --target y").err
    assert not doubt_codes("holdout fresh.csv m.joblib --target y")


@pytest.mark.parametrize("served", ["lambda rows: model.predict(rows)", "Served(model)"])
def test_a_loader_does_not_hide_the_rows_that_a_saved_model_has_seen(served):
    values(300)
    values(300, seed=1, name="fresh.csv")
    report("cv data.csv Ridge --target y --repeats 1 --save-model m.joblib")
    write(
        "serve.py",
        f"""
        import joblib

        class Served:
            def __init__(self, model):
                self.model = model

            def predict(self, rows):
                return self.model.predict(rows)

        def load():
            model = joblib.load("m.joblib")
            return {served}
        """,
    )
    spec(models={"m": {"trained": {"function": "serve:load"}}})
    assert "[seen-rows]" in run("holdout data.csv spec.yaml").err
    assert not doubt_codes("holdout fresh.csv spec.yaml")


@pytest.mark.parametrize(("state", "found"), [("LAST", {"already-fitted"}), ("{}", set())])
def test_a_booster_may_not_go_on_from_the_fold_before(state, found):
    noise = np.random.default_rng(1).normal(size=(5, 1_000))
    values(1_000, **dict(zip("cdefg", noise, strict=True)))
    write(
        "team.py",
        f"""
        import lightgbm

        LAST = {{}}
        PARAMS = dict(verbose=-1, num_threads=1, min_data_in_leaf=2, learning_rate=0.5)

        class Warm:
            def fit(self, X, y):
                state, rows = {state}, lightgbm.Dataset(X, y)
                self.booster = state[0] = lightgbm.train(PARAMS, rows, 30, init_model=state.get(0))
                return self

            def predict(self, X):
                return self.booster.predict(X)
        """,
    )
    assert set(doubt_codes("cv data.csv team.Warm --target y --repeats 1 --jobs 1")) == found


@pytest.mark.parametrize(
    ("encode", "is_leak"),
    [
        (lambda own, rows, other: np.log((own + 0.5) / (rows - own + 0.5)), True),
        (lambda own, rows, other: own, True),
        (lambda own, rows, other: np.log((other + 0.5) / (rows - other + 0.5)), False),
        (lambda own, rows, other: rows, False),
    ],
    ids=["weight of evidence", "count", "of other rows", "frequency"],
)
def test_any_tally_of_a_category_s_own_events_is_a_leak(encode, is_leak):
    rng = np.random.default_rng(0)
    zips, (y, earlier) = rng.integers(0, 400, 2_000), rng.random((2, 2_000)) < 0.3
    tallies = (np.bincount(zips, one)[zips] for one in (y, None, earlier))
    table(zip=zips, a=rng.normal(size=2_000), code=encode(*tallies), y=y)
    found = report("cv data.csv GaussianNB --target y --drop zip --dry-run")
    assert ("'code' counts the targets of each 'zip'" in warning(found, "leakage")) == is_leak


@pytest.mark.parametrize("shift", [0, 1])
@pytest.mark.parametrize(
    "feature",
    [
        lambda y: y.pct_change(7),
        lambda y: y / y.rolling(10).mean(),
        lambda y: (y - y.rolling(14).mean()) / y.rolling(14).std(),
    ],
    ids=["change", "ratio", "z-score"],
)
def test_a_ratio_of_the_target_to_its_past_must_be_shifted(feature, shift):
    noise = pd.Series(np.random.default_rng(0).normal(0, 1, 600))
    y = np.exp(3 + noise.ewm(alpha=0.3).mean()).round(2)
    frame = pd.DataFrame({"day": range(600), "f": feature(y).shift(shift).round(4), "y": y})
    table(**frame.dropna())
    found = report("cv data.csv Ridge --target y --time day --dry-run")
    assert bool(warning(found, "leakage")) == (shift == 0)


def test_weights_that_only_balance_the_classes_flatter_precision():
    rng = np.random.default_rng(0)
    y = rng.random(1_500) < 0.1
    a, line = 2 * y + rng.normal(size=1_500), "cv data.csv GaussianNB --target y --weight w"
    table(a=a, y=y, w=np.where(y, 1 / y.mean(), 1 / (1 - y.mean())))
    found = report(f"{line} --require 'precision > 0.6'", code=1)
    assert "50% of the weight" in warning(found, "uneven-weights")
    report(f"{line} --require 'recall > 0.6'")
    table(a=a, y=y, w=np.where(y, 1, 3))
    assert not doubt_codes(f"{line} --metric precision")


@pytest.mark.parametrize(("drift", "code"), [(12, 1), (0, 0)])
def test_a_final_test_in_time_order_must_meet_what_was_predicted_for_it(drift, code):
    day, (x, noise) = np.arange(1_200), np.random.default_rng(0).normal(size=(2, 1_200))
    table(day=day, x=x, y=5 * x + noise + drift * (day > 1_120))
    line = "cv data.csv Ridge --target y --time day --final-test 0.2 --require 'mae <= 1.5'"
    assert report(line, code)["gates"][0].get("blocked_by", []) == ["wandering-series"] * code


@pytest.mark.parametrize(("is_alike", "found"), [(True, ["possible-group"]), (False, [])])
def test_the_declared_group_may_be_only_a_part_of_a_subject(is_alike, found):
    rng, visit = np.random.default_rng(0), np.arange(900) // 2
    y = (rng.random(450) < 0.4)[visit // 3 if is_alike else visit]
    table(visit=[f"P{one // 3}-{one % 3}" for one in visit], a=rng.normal(size=900), y=y)
    assert doubt_codes("cv data.csv GaussianNB --target y --group visit --dry-run") == found


@pytest.mark.parametrize(
    ("change", "found"),
    [({"plan": {"window": 20}}, ["shared-code"]), ({"plan": {"window": 90, "folds": 6}}, [])],
    ids=["the window", "the folds"],
)
def test_both_sides_of_a_revision_would_learn_with_today_s_window(change, found):
    values(400, day=range(400))
    keys = {"time": "day", "models": {"line": {"estimator": "Ridge"}}}
    spec(**keys, plan={"window": 90})
    git("init", "-b", "main")
    git("add", "spec.yaml")
    git("commit", "-m", "Add the model")
    spec(**keys, **change)
    assert doubt_codes("compare data.csv spec.yaml --against HEAD") == found


@pytest.mark.parametrize("rule", ["a.mae <= 102 * b.mae", "a.r2 >= 0.02 * b.r2"])
def test_a_factor_that_was_meant_as_a_percentage_or_a_margin_judges_nothing(rule):
    values()
    refused(f"compare data.csv a=Ridge b=Lasso --target y --require '{rule}'", "[vacuous-rule]")


def test_the_cache_sees_a_new_variable_where_a_model_goes_through_all(monkeypatch):
    values()
    write(
        "team.py",
        """
        import os

        class Guess:
            def fit(self, X, y):
                self.shift = 50 * sum(name.startswith("APP_") for name in os.environ)
                return self

            def predict(self, X):
                return [20 + self.shift] * len(X)
        """,
    )
    line = "holdout data.csv team.Guess --target y --cache cache"
    before = metric(report(line), "mae")["estimate"]
    monkeypatch.setenv("APP_SHIFT", "1")
    assert metric(report(line), "mae")["estimate"] > before + 40


WRAPPER = """
    import time
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.linear_model import Ridge

    class Own(RegressorMixin, BaseEstimator):
        def __init__(self, named=1, **kwargs):
            self.named, self.kwargs, self.cut, self.made = named, kwargs, 0.5, time.time_ns()
            self.inner = Ridge()

        def fit(self, X, y):
            return self

        def predict(self, X):
            return X.a

    def build():
        {}
        return model

    model = build()
"""


@pytest.mark.parametrize("given", ["build", "model"])
@pytest.mark.parametrize(
    ("code", "is_lost"),
    [
        ("model = Own(alpha=5)", True),
        ("model = Own(); model.cut = 0.8", True),
        ("model = Own(); model.offset = 2", True),
        ("model = Own(); model.inner.set_params(alpha=5)", True),
        ("model = Own(named=5)", False),
        ("model = Ridge(); model.owner = 'risk'; model.alpha = 2", False),
        ("import lightgbm; model = lightgbm.LGBMRegressor().set_params(num_leaves=4)", False),
    ],
)
def test_a_setting_that_a_clone_drops_is_not_tested(given, code, is_lost):
    values()
    write("team.py", WRAPPER.format(code))
    found = doubt_codes(f"cv data.csv team:{given} --target y --dry-run")
    assert found == ["model-differs"] * is_lost


def test_a_rule_does_not_judge_the_built_in_metric_in_the_place_of_the_user_s():
    values()
    write("met.py", "def mae(truth, said):\n    return 3 * abs(truth - said).mean()")
    line, own = "cv data.csv spec.yaml --require", {"function": "met:mae", "direction": "lower"}
    spec(metrics=[own], models={"m": "Ridge"})
    refused(f"{line} 'mae <= 1.5'", "built-in mae", "'met:mae'")
    refused(f"{line} 'mae <= 1.5' --metric rmse", "built-in mae")
    spec(metrics=[own | {"name": "ours"}], models={"m": "Ridge"})
    report(f"{line} 'ours <= 1.5'", code=1)


def test_the_old_script_finds_its_own_files_through_a_variable(monkeypatch):
    values()
    write("shift.txt", "20")
    shift = '-v shift="$(cat "$WORKSPACE/shift.txt")"'
    program = """'{ print NR == 1 ? "prediction" : shift }'"""
    write("run.sh", f'awk {shift} {program} "$1" > "$2"')
    spec(models={"m": {"command": "sh run.sh {test} {out}"}})
    git("init", "-b", "main")
    git("add", "spec.yaml", "run.sh", "shift.txt")
    git("commit", "-m", "Add the model")
    write("shift.txt", "90")
    monkeypatch.setenv("WORKSPACE", str(Path.cwd().resolve()))
    found = report("compare data.csv spec.yaml --against HEAD --metric mae")
    assert metric(found, "mae", "new")["estimate"] > metric(found, "mae", "old")["estimate"] + 60


def test_the_cache_sees_an_optional_module_that_has_appeared():
    values()
    write(
        "team.py",
        """
        import importlib.util

        class Guess:
            def fit(self, X, y):
                is_there = importlib.util.find_spec("overrides")
                self.value = importlib.import_module("overrides").VALUE if is_there else 20
                return self

            def predict(self, X):
                return [self.value] * len(X)
        """,
    )
    line = "holdout data.csv team.Guess --target y --cache cache"
    before = metric(report(line), "mae")["estimate"]
    write("overrides.py", "VALUE = 90")
    importlib.invalidate_caches()
    assert metric(report(line), "mae")["estimate"] > before + 60


def test_the_cache_is_not_stale_after_a_parquet_file_has_changed():
    values()
    write(
        "team.py",
        """
        import os
        import pandas as pd

        class Guess:
            def fit(self, X, y):
                self.value = pd.read_parquet(os.path.join("ref", "guess")).value[0]
                return self

            def predict(self, X):
                return [self.value] * len(X)
        """,
    )
    Path("ref/guess").mkdir(parents=True)
    errors = []
    for value in (20, 90):
        pd.DataFrame({"value": [value]}).to_parquet("ref/guess/part.parquet")
        found = report("holdout data.csv team.Guess --target y --cache cache")
        errors.append(metric(found, "mae")["estimate"])
    assert errors[1] > errors[0] + 60


@pytest.mark.parametrize(("step", "found"), [("X.sort_values('t')", ["model-differs"]), ("X", [])])
def test_a_pipeline_may_not_reorder_its_rows(step, found):
    values(200, t=np.arange(200) ** 1.1)
    write(
        "team.py",
        f"""
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer

        def prepared(X):
            return {step}

        def build():
            return make_pipeline(FunctionTransformer(prepared), Ridge())
        """,
    )
    assert doubt_codes("cv data.csv team:build --target y --repeats 1") == found


def test_both_sides_of_a_revision_would_read_an_untracked_parquet_file():
    values()
    pd.DataFrame({"value": [20]}).to_parquet("guess.parquet")
    write(
        "team.py",
        """
        import pandas as pd

        class Guess:
            def fit(self, X, y):
                return self

            def predict(self, X):
                return pd.read_parquet("guess.parquet").value[0] + 2 * X[:, 0]
        """,
    )
    spec(models={"m": {"estimator": "team.Guess"}})
    git("init", "-b", "main")
    git("add", "spec.yaml", "team.py")
    git("commit", "-m", "Add the model")
    git("commit", "--allow-empty", "-m", "Change it")
    found = report("compare data.csv spec.yaml --against HEAD~1 --repeats 1")
    assert "'guess.parquet'" in warning(found, "shared-code")


@pytest.mark.parametrize(("flags", "found"), [("--save-model m.joblib", ["shared-code"]), ("", [])])
def test_a_changed_final_test_changes_the_rows_of_the_saved_model(flags, found):
    values(400)
    spec(models={"line": "Ridge"})
    git("init", "-b", "main")
    git("add", "spec.yaml")
    git("commit", "-m", "Add the model")
    spec(models={"line": "Ridge"}, plan={"final_test": 0.8})
    assert doubt_codes(f"compare data.csv spec.yaml --against HEAD {flags}") == found


@pytest.mark.parametrize(("read", "found"), [("tested", ["leakage"]), ("earlier", [])])
def test_code_may_read_the_tested_table_by_a_pattern(read, found):
    for seed, name in enumerate(("tested", "earlier")):
        Path(name).mkdir()
        values(seed=seed, name=f"{name}/data.csv")
    write(
        "team.py",
        f"""
        import glob
        import pandas as pd
        from sklearn.compose import make_column_transformer
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline

        rows = pd.concat(map(pd.read_csv, glob.glob("{read}/*.csv")))
        BEST = [rows.drop(columns="y").corrwith(rows.y).idxmax()]

        def build():
            return make_pipeline(make_column_transformer(("passthrough", BEST)), Ridge())
        """,
    )
    assert doubt_codes("cv tested/data.csv team:build --target y") == found


@pytest.mark.parametrize(("flags", "found"), [("--metric mae", ["shared-code"]), ("", [])])
def test_a_flag_would_hide_that_the_spec_tunes_by_another_metric(flags, found):
    values(200)
    models = {"line": {"estimator": "Ridge", "search": {"alpha": [1, 9]}}}
    spec(models=models, metrics=["mae"])
    git("init", "-b", "main")
    git("add", "spec.yaml")
    git("commit", "-m", "Add the model")
    spec(models=models, metrics=["rmse"])
    assert doubt_codes(f"compare data.csv spec.yaml --against HEAD {flags}") == found


@pytest.mark.parametrize(("start", "code"), [("{}/", 1), ("", 0)], ids=["absolute", "relative"])
def test_the_old_script_may_not_read_today_s_changed_file(start, code):
    values()
    write("shift.txt", "20 as it was")
    shift = f'-v shift="$(head -c 2 "{start.format(Path.cwd())}shift.txt")"'
    write("run.sh", f"""awk {shift} '{{ print NR == 1 ? "prediction" : shift }}' "$1" > "$2" """)
    spec(models={"m": {"command": "sh run.sh {test} {out}"}})
    git("init", "-b", "main")
    git("add", "spec.yaml", "run.sh", "shift.txt")
    git("commit", "-m", "Add the model")
    write("shift.txt", "21 as it is now")
    write("run.sh", Path("run.sh").read_text().replace(": shift", ": shift + 0.01"))
    git("commit", "-am", "Change the file")
    line = "compare data.csv spec.yaml --against HEAD^ --require 'new.mae <= old.mae + 1'"
    found = report(f"{line} --ignore no-better-than-constant", code)
    assert ("today's 'shift.txt' was read" in warning(found, "shared-code")) == bool(code)


@pytest.mark.parametrize("file", ["first.txt", "first.json", "first.bst", "columns.json"])
def test_a_booster_s_own_file_is_a_fitted_model(file):
    frame = values()
    first = lightgbm.LGBMRegressor(n_estimators=2).fit(frame[["a"]], frame.y)
    first.booster_.save_model("first.txt")
    booster = xgboost.XGBRegressor(n_estimators=2).fit(frame[["a"]], frame.y)
    booster.save_model("first.json")
    Path("first.bst").write_bytes(booster.get_booster().save_raw("ubj"))
    write("columns.json", '["a"]')
    write(
        "team.py",
        f"""
        from sklearn.linear_model import Ridge

        class Stack(Ridge):
            def fit(self, X, y):
                self.first_ = open("{file}", "rb").read()
                return super().fit(X, y)
        """,
    )
    found = doubt_codes("cv data.csv team.Stack --target y --dry-run")
    assert found == ["already-fitted"] * file.startswith("first")


@pytest.mark.parametrize("call", ["xgboost.Booster(model_file=PATH)", "booster.load_model(PATH)"])
def test_the_cache_is_not_stale_after_xgboost_s_file_has_changed(call):
    frame = values()
    write(
        "team.py",
        f"""
        import os
        import xgboost

        PATH = os.path.join("ref", "first" + ".json")

        class Guess:
            def fit(self, X, y):
                return self

            def predict(self, X):
                booster = xgboost.Booster()
                return ({call} or booster).inplace_predict(X[:, :1])
        """,
    )
    Path("ref").mkdir()
    errors = []
    for shift in (0, 70):
        booster = xgboost.XGBRegressor(n_estimators=2).fit(frame[["a"]].values, frame.y + shift)
        booster.save_model("ref/first.json")
        found = report("holdout data.csv team.Guess --target y --cache cache")
        errors.append(metric(found, "mae")["estimate"])
    assert errors[1] > errors[0] + 60


@pytest.mark.parametrize(("key", "is_one"), [("'model'", True), ("path", False)])
def test_a_loader_may_not_hand_out_one_model_for_both_files(key, is_one):
    frame = values(seed=1)
    for name, alpha in (("old", 1), ("new", 999)):
        joblib.dump(Ridge(alpha).fit(frame[["a"]], frame.y), f"{name}.joblib")
    values()
    loader = f"def load(path):\n    return LOADED.setdefault({key}, joblib.load(path))"
    write("serve.py", f"import joblib\nLOADED = {{}}\n{loader}")
    trained = {
        n: {"function": "serve:load", "params": {"path": f"{n}.joblib"}} for n in ("old", "new")
    }
    spec(models={name: {"trained": keys} for name, keys in trained.items()})
    found = report("compare data.csv spec.yaml")
    assert ("very same object" in warning(found, "shared-code")) == is_one


@pytest.mark.parametrize("command", ["holdout", "bootstrap --draws 20", "cv --folds 5"])
@pytest.mark.parametrize(("effect", "found"), [(1, ["possible-group"]), (0, [])])
def test_a_run_may_not_mix_the_unlike_folds_of_a_spec(command, effect, found):
    frame = values(400, block=np.arange(400) % 5)
    table(**frame.assign(y=frame.y + effect * frame.block))
    spec(plan={"fold_column": "block"}, models={"m": "Ridge"})
    assert doubt_codes(f"{command} data.csv spec.yaml") == found
    assert not doubt_codes("cv data.csv spec.yaml")


@pytest.mark.parametrize(("key", "found"), [("0", ["already-fitted"]), ("X.a.sum()", [])])
def test_a_model_may_not_reuse_one_fit_in_every_split(key, found):
    values(200)
    write(
        "team.py",
        f"""
        from sklearn.base import BaseEstimator, RegressorMixin
        from sklearn.linear_model import Ridge

        class Own(RegressorMixin, BaseEstimator):
            def fit(self, X, y):
                import memory

                self.inner_ = memory.FITS.setdefault({key}, Ridge().fit(X, y))
                return self

            def predict(self, X):
                return self.inner_.predict(X)

        def build():
            return Own()
        """,
    )
    write("memory.py", "FITS = {}")
    assert doubt_codes("cv data.csv team:build --target y --repeats 1 -j 1") == found
    lines = [(n, row, "train") for n in (0, 1) for row in range(100)]
    lines += [(row % 2, row, "test") for row in range(100, 200)]
    pd.DataFrame(lines, columns=["split", "row", "part"]).to_csv("splits.csv", index=False)
    assert not doubt_codes("cv data.csv team:build --target y --splits splits.csv -j 1")


@pytest.mark.parametrize(("share", "found"), [(0.4, ["broken-baseline"]), (0.05, [])])
def test_a_change_may_not_blank_much_of_a_column(share, found):
    frame = values(400)
    spec(models={"line": "Ridge"})
    git("init", "-b", "main")
    git("add", "spec.yaml", "data.csv")
    git("commit", "-m", "Add the model")
    table(**frame.assign(a=frame.a.mask(frame.index < share * 400)))
    assert doubt_codes("compare data.csv spec.yaml --against HEAD --repeats 1") == found


@pytest.mark.parametrize(("file", "found"), [(".env", []), ("settings.txt", ["shared-code"])])
def test_both_sides_may_read_the_machine_s_dotenv(file, found):
    values()
    write(file, "LOG_LEVEL=info")
    write("team.py", f"from sklearn.linear_model import Ridge\nopen({file!r}).read()\nm = Ridge()")
    spec(models={"m": {"estimator": "team:m"}})
    git("init", "-b", "main")
    git("add", "spec.yaml", "team.py")
    git("commit", "-m", "Add the model")
    git("commit", "--allow-empty", "-m", "Change it")
    assert doubt_codes("compare data.csv spec.yaml --against HEAD^ --repeats 1") == found


@pytest.mark.parametrize(
    "command",
    [
        "holdout",
        "holdout --test-data test.csv",
        "cv",
        "nested",
        "bootstrap --draws 20",
        "compare",
        "curve",
        "explain",
    ],
)
def test_every_command_reports_what_its_fits_have_shown(command):
    values(200, seed=1, name="test.csv")
    values(200)
    write(
        "team.py",
        """
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer

        def centred(X):
            return X - X.mean()

        def build(alpha=1):
            return make_pipeline(FunctionTransformer(centred), Ridge(alpha))
        """,
    )
    own = {"estimator": "team:build"} | (
        {"search": {"alpha": [1, 2]}} if command == "nested" else {}
    )
    spec(models={"own": own} | ({"line": "Ridge"} if command == "compare" else {}))
    assert doubt_codes(f"{command} data.csv spec.yaml") == ["model-differs"]


@pytest.mark.parametrize(("alpha", "found"), [(999, ["model-differs"]), (1, [])])
@pytest.mark.parametrize("kind", ["trained", "estimator"])
def test_another_file_of_the_model_s_name_may_lie_beside_its_spec(kind, alpha, found):
    frame = values(seed=1)
    Path("v2").mkdir()
    for place, own in ((".", 1), ("v2", alpha)):
        joblib.dump(Ridge(own).fit(frame[["a"]], frame.y), f"{place}/model.joblib")
        write(f"{place}/team.py", f"from sklearn.linear_model import Ridge\nm = Ridge({own})")
    values()
    spec("v2/gate.yaml", models={"m": {kind: "model.joblib" if kind == "trained" else "team:m"}})
    assert doubt_codes("holdout data.csv v2/gate.yaml") == found


@pytest.mark.parametrize(("edit", "found"), [("m.alpha = 9", ["model-differs"]), ("", [])])
@pytest.mark.parametrize("is_installed", [True, False])
def test_a_copy_may_not_be_older_than_its_source(monkeypatch, edit, found, is_installed):
    values()
    for place, more in (("lib/team", ""), ("src/team", edit)):
        Path(place).mkdir(parents=True)
        write(
            f"{place}/__init__.py", f"from sklearn.linear_model import Ridge\nm = Ridge()\n{more}"
        )
    if is_installed:
        Path("lib/team-1.dist-info").mkdir()
        write("lib/team-1.dist-info/METADATA", "Name: team\nVersion: 1")
        write("lib/team-1.dist-info/RECORD", "team/__init__.py,,")
    monkeypatch.syspath_prepend(Path("lib").resolve())
    write("main.py", "from team import m")
    for name in ("team:m", "main:m"):
        assert doubt_codes(f"holdout data.csv {name} --target y") == found
    command = f"'{sys.executable} main.py {{train}} {{test}} {{out}}'"
    assert doubt_codes(f"holdout data.csv {command} --target y --dry-run") == found


@pytest.mark.parametrize(
    ("start", "found"), [("pass", ["already-fitted"]), ("self.lines = []", [])]
)
def test_the_fits_of_a_class_may_not_share_a_list(start, found):
    values()
    write(
        "team.py",
        f"""
        from sklearn.linear_model import Ridge

        class Bag:
            lines = []

            def fit(self, X, y):
                {start}
                self.lines.append(Ridge().fit(X, y))
                return self

            def predict(self, X):
                return sum(line.predict(X) for line in self.lines) / len(self.lines)
        """,
    )
    assert doubt_codes("bootstrap data.csv team.Bag --target y --draws 20") == found


@pytest.mark.parametrize(
    ("call", "found"), [("dump(self, PATH)", []), ("load(PATH)", ["already-fitted"])]
)
def test_a_model_may_name_the_file_that_it_only_writes(call, found):
    frame = values()
    joblib.dump(Ridge().fit(frame[["a"]], frame.y), "prod.joblib")
    write(
        "team.py",
        f"""
        import joblib
        from sklearn.linear_model import Ridge

        PATH = "prod.joblib"

        class Own(Ridge):
            def other(self):
                return joblib.{call}
        """,
    )
    assert doubt_codes("cv data.csv team.Own --target y --dry-run") == found


@pytest.mark.parametrize(("own", "found"), [("FOREST", ["already-fitted"]), ("clone(FOREST)", [])])
def test_the_fits_may_not_share_their_module_s_estimator(own, found):
    values()
    write(
        "team.py",
        f"""
        from sklearn.base import clone
        from sklearn.ensemble import RandomForestRegressor

        FOREST = RandomForestRegressor(2, warm_start=True)

        class Grower:
            def fit(self, X, y):
                self.forest = {own}
                self.forest.n_estimators += 1
                self.forest.fit(X, y)
                return self

            def predict(self, X):
                return self.forest.predict(X)
        """,
    )
    assert doubt_codes("bootstrap data.csv team.Grower --target y --draws 20 --metric mae") == found


def test_code_may_read_the_tested_table_through_its_link():
    values(name="v3.csv")
    Path("data.csv").symlink_to("v3.csv")
    write(
        "team.py",
        """
        import pandas as pd
        from sklearn.linear_model import Ridge

        def build():
            return Ridge(pd.read_csv("data.csv").y.mean())
        """,
    )
    assert doubt_codes("cv data.csv team:build --target y --dry-run") == ["leakage"]


@pytest.mark.parametrize(
    ("signal", "rows", "codes"),
    [(0, slice(200), ["leakage"]), (0, slice(200, None), []), (1, slice(200), [])],
    ids=["noise chosen here", "noise chosen elsewhere", "real features"],
)
def test_features_that_were_chosen_on_the_tested_rows(signal, rows, codes):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 300))).add_prefix("x")
    y = signal * frame.iloc[:, :8].sum(axis=1) + rng.normal(size=400)
    frame.assign(y=y)[:200].to_csv("data.csv", index=False)
    best = frame[rows].corrwith(y[rows]).abs().nlargest(8).index
    spec(features=list(best), models={"m": "Ridge"})
    assert doubt_codes("cv data.csv spec.yaml --repeats 1") == codes
