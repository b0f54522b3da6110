"""A trained model that shows nothing of its inside, on its own training rows and on new ones."""

import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes, report, run, warning, write
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVR

COLUMNS = list("abcdef")
SCRIPT = """
    import sys, joblib, pandas
    open("runs.log", "a").write("x")
    scores = joblib.load("m.joblib").predict_proba(pandas.read_csv(sys.argv[1]))[:, 1]
    pandas.DataFrame({"p_1": scores}).to_csv(sys.argv[2], index=False)
"""
HIDDEN = """
    import joblib

    def load():
        return lambda frame: joblib.load("m.joblib").predict(frame)
"""


def rows(seed, target, count=500):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((count, len(COLUMNS))), columns=COLUMNS)
    frame["f"] = (100 * frame["f"]).astype(int)
    frame["y"] = target(frame, rng.normal(size=count))
    return frame


def trained(model, target, tested):
    training = rows(0, target, 1_500)
    (training.head(500) if tested == "seen" else rows(1, target)).to_csv("test.csv", index=False)
    joblib.dump(model.fit(training[COLUMNS], training["y"]), "m.joblib")
    return model


def label(frame, noise):
    return (4 * frame["a"] + noise > 2).astype(int)


def doubts_of_a_function():
    write("serve.py", HIDDEN)
    write("spec.yaml", "models: {m: {trained: {function: 'serve:load'}}}")
    return doubt_codes("holdout test.csv spec.yaml --target y")


@pytest.mark.slow
@pytest.mark.parametrize("tested", ["seen", "new"])
@pytest.mark.parametrize("way", ["command", "onnx"])
def test_a_forest_is_blocked_on_its_own_rows(way, tested):
    forest = trained(RandomForestClassifier(20, min_samples_leaf=2, random_state=0), label, tested)
    write("serve.py", SCRIPT)
    # Behind another program, only its answers can show it.
    model = f"'env {sys.executable} serve.py {{test}} {{out}}'"
    if way == "onnx":
        from skl2onnx import to_onnx

        exported = to_onnx(forest, np.zeros((1, 6), np.float32))
        Path("m.onnx").write_bytes(exported.SerializeToString())
        model = "m.onnx " + " ".join(f"--feature {name}" for name in COLUMNS)
    result = run(f"holdout test.csv {model} --target y --require 'roc_auc >= 0.7'")
    assert result.code == (tested == "seen"), result.out + result.err
    assert ("bends towards" in " ".join(result.out.split())) == (tested == "seen")


def test_a_dry_run_starts_no_command(tmp_path):
    trained(RandomForestClassifier(2), label, "seen")
    write("serve.py", SCRIPT)
    report(f"holdout test.csv '{sys.executable} serve.py {{test}} {{out}}' --target y --dry-run")
    assert not list(tmp_path.rglob("runs.log"))


def test_a_function_that_hides_its_forest_is_doubted():
    forest = RandomForestRegressor(20, min_samples_leaf=2, random_state=0)
    trained(forest, lambda frame, noise: 4 * frame["a"] + noise, "seen")
    assert "duplicate-rows" in doubts_of_a_function()


@pytest.mark.parametrize(
    "model", [ExtraTreesRegressor(20, max_features="sqrt", random_state=0), SVR(C=0.1)], ids=str
)
@pytest.mark.parametrize(
    "target",
    [
        lambda frame, noise: np.sin(40 * frame["a"]) + 3 * frame["b"] + noise / 10,
        lambda frame, noise: (frame["a"] * 8 // 1 + frame["b"] * 8 // 1) % 2 + noise / 10,
        lambda frame, noise: np.sin(3 * frame[COLUMNS[:5]]).sum(axis=1),
    ],
    ids=["waves", "a map", "smooth"],
)
def test_a_fine_pattern_that_is_real_is_not_doubted(model, target):
    trained(model, target, "new")
    assert "duplicate-rows" not in doubts_of_a_function()


@pytest.mark.parametrize("seen", [0, 150])
@pytest.mark.parametrize(
    ("forest", "target"),
    [(RandomForestClassifier, label), (RandomForestRegressor, lambda x, noise: x["a"] + noise)],
)
def test_a_forest_shows_a_few_training_rows_among_new_ones(forest, target, seen):
    trained(forest(60, max_features=2, random_state=0), target, "new")
    tested = pd.concat([rows(0, target, 1_500).head(seen), rows(1, target)])
    tested.sample(frac=1, random_state=0).to_csv("test.csv", index=False)
    said = warning(report("holdout test.csv m.joblib --target y"), "duplicate-rows")
    assert ("was trained on" in said) == bool(seen)


def test_a_forest_that_follows_the_nearest_neighbour_is_not_doubted():
    training, tested = (rows(seed, label, 1_500)[["a", "y"]] for seed in (0, 1))
    forest = RandomForestClassifier(60, random_state=0).fit(training[["a"]], training["y"])
    joblib.dump(forest, "m.joblib")
    tested.to_csv("test.csv", index=False)
    assert not doubt_codes("holdout test.csv m.joblib --target y")


@pytest.mark.parametrize("tested", ["seen", "new"])
def test_a_forest_of_one_number_and_some_categories(tested):
    def drawn(seed):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.integers(4, size=(1_500, 6)), columns=COLUMNS)
        return frame.assign(a=(a := rng.random(1_500)), y=a + rng.normal(size=1_500))

    forest = RandomForestRegressor(30, min_samples_leaf=3, random_state=0)
    joblib.dump(forest.fit(drawn(0)[COLUMNS], drawn(0)["y"]), "m.joblib")
    drawn(int(tested == "new")).head(600).to_csv("test.csv", index=False)
    assert ("duplicate-rows" in doubts_of_a_function()) == (tested == "seen")


@pytest.mark.parametrize(("tested", "code"), [("seen", 2), ("new", 0)])
def test_the_pickle_of_a_python_command_shows_its_training_rows(tested, code):
    trained(KNeighborsClassifier(25), label, tested)
    write("serve.py", SCRIPT)
    model = f"'{sys.executable} serve.py {{test}} {{out}}'"
    result = run(f"holdout test.csv {model} --target y --require 'roc_auc >= 0.6'")
    assert (result.code, "[seen-rows]" in result.err) == (code, bool(code))


@pytest.mark.parametrize(("program", "flags"), [("sh -c", ""), (sys.executable, "--dry-run")])
def test_a_pickle_is_not_loaded_for_another_program_or_in_a_dry_run(program, flags):
    rows(0, label).to_csv("test.csv", index=False)
    write("m.pkl", "cos\nmkdir\n(S'loaded'\ntR.")
    write("serve.py", "")
    run(f"holdout test.csv '{program} serve.py m.pkl {{test}} {{out}}' --target y {flags}")
    assert not Path("loaded").exists()
    run(f"holdout test.csv '{sys.executable} serve.py m.pkl {{test}} {{out}}' --target y")
    assert Path("loaded").exists()
