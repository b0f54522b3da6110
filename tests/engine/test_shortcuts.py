"""Each shortcut against plain refitting, and proof that it is really taken."""

import numpy as np
import pytest
from harness import classes, report, spec, table, values
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Lasso, LinearRegression, Ridge

from resample_cli.commands.around import advice
from resample_cli.engine import shortcuts
from resample_cli.engine.fitting.split_data import SplitData
from resample_cli.engine.fitting.words import Words
from resample_cli.engine.shortcuts import leave_one_out, selectors

pytestmark = pytest.mark.slow

SEEDS = st.integers(0, 10**6)


@pytest.fixture(autouse=True)
def untried_advice(monkeypatch):
    """These tables earn many warnings, and trying out their advice takes as long as the run."""
    monkeypatch.setattr(advice, "MOST_TRIED", 0)


def numbers(found):
    model = found["models"]["m"]
    parts = [candidate["metrics"] for candidate in model.get("candidates", [model])]
    return [[*score["scores"], score.get("train", 0)] for part in parts for score in part.values()]


def assert_same_as_refitting(line, tolerance=1e-9):
    quick = report(f"{line} --jobs 1")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shortcuts, "SHORTCUTS", {})
        patch.setattr(selectors, "SELECTORS", ())
        patch.setattr(leave_one_out, "applies", lambda *_: False)
        plain = report(f"{line} --jobs 1")
    np.testing.assert_allclose(
        numbers(quick), numbers(plain), rtol=tolerance, atol=1e-3 * tolerance
    )
    assert [one["message"][:60] for one in quick["warnings"]] == [
        one["message"][:60] for one in plain["warnings"]
    ]


def search(estimator, params=None, **grid):
    spec(models={"m": {"estimator": estimator, "params": params or {}, "search": grid}})


@settings(max_examples=20)
@given(
    SEEDS,
    st.sampled_from([1, 6, 60]),
    st.sampled_from([0, 1e-7, 1]),
    st.booleans(),
    st.sampled_from(["auto", "lsqr"]),
)
def test_ridge_path(seed, columns, noise, intercept, solver):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(40, columns))
    y = 100 + x[:, 0] + noise * rng.normal(size=40)
    table(
        **{f"x{i}": x[:, i] for i in range(columns)},
        twin=x[:, 0],
        kind=rng.choice(list("abcdefg"), 40),
        y=y,
    )
    search("Ridge", {"fit_intercept": intercept, "solver": solver}, alpha=[1e-9, 1e-4, 0.1, 1, 1e4])
    assert_same_as_refitting("cv data.csv spec.yaml --folds 3 --repeats 1 --metric mse")


@settings(max_examples=15)
@given(
    SEEDS,
    st.sampled_from(["RandomForest", "ExtraTrees", "GradientBoosting", "HistGradientBoosting"]),
    st.sampled_from(["ab", "abc", None]),
    st.booleans(),
)
def test_ensemble_prefixes_are_identical(seed, family, labels, varied):
    classes(60, seed, labels) if labels else values(60, seed)
    variations = {
        "RandomForest": {"max_samples": 0.7, "min_samples_leaf": 3},
        "ExtraTrees": {"max_depth": 3},
        "GradientBoosting": {"subsample": 0.6} if seed % 2 else {"n_iter_no_change": 1},
        "HistGradientBoosting": {
            "min_samples_leaf": 3,
            "early_stopping": bool(seed % 2),
            "validation_fraction": 0.3,
        },
    }
    size = "max_iter" if family.startswith("Hist") else "n_estimators"
    search(
        family + ("Classifier" if labels else "Regressor"),
        variations[family] if varied else {},
        **{size: [4, 1, 7]},
    )
    metrics = "--metric accuracy --metric log_loss --metric roc_auc" if labels else ""
    assert_same_as_refitting(
        f"cv data.csv spec.yaml --folds 2 --repeats 1 --seed {seed} {metrics}", tolerance=0
    )


@settings(max_examples=20)
@given(
    SEEDS,
    st.sampled_from([2, 20]),
    st.sampled_from([2, 4, 10**6]),
    st.booleans(),
    st.sampled_from([{}, {"p": 1}, {"weights": "distance"}]),
)
def test_neighbour_grids_with_ties(seed, columns, levels, classify, params):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, 60) if classify else rng.normal(size=60)
    table(**{f"x{i}": rng.integers(0, levels, 60) for i in range(columns)}, y=y)
    search(
        "KNeighborsClassifier" if classify else "KNeighborsRegressor",
        params,
        n_neighbors=[1, 2, 5, 25, 40, 41],
    )
    metrics = "--metric accuracy --metric brier" if classify else ""
    assert_same_as_refitting(f"cv data.csv spec.yaml --folds 3 --repeats 1 {metrics}")


@settings(max_examples=25)
@given(
    SEEDS,
    st.sampled_from(["plain", "gaps", "lone category", "outlier", "twin", "near twin", "wide"]),
    st.booleans(),
    st.sampled_from([None, 1e-6, 1, 30.0]),
)
def test_closed_form_leave_one_out(seed, trouble, logged, alpha):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=20)
    extra = {
        "plain": {"kind": rng.choice(list("abc"), 20)},
        "gaps": {"z": np.where(np.arange(20) % 4, rng.normal(size=20), np.nan)},
        "lone category": {"kind": ["lone"] + ["a"] * 10 + ["b"] * 9},
        "outlier": {"z": [1.0] + [0.0] * 19},
        "twin": {"z": 2 * x},
        "near twin": {"z": x + 1e-7 * rng.normal(size=20)},
        "wide": {f"z{i}": rng.normal(size=20) for i in range(25)},
    }
    values(20, seed, x=x, **extra[trouble])
    model = (
        {"estimator": "Ridge", "params": {"alpha": alpha}}
        if alpha
        else {"estimator": "LinearRegression"}
    )
    spec(models={"m": {**model, "target_transform": "log" if logged else None}})
    assert_same_as_refitting("cv data.csv spec.yaml --folds loo --metric mae")


@pytest.mark.parametrize(
    ("estimator", "grid", "fits"),
    [
        ("Ridge", {"alpha": [0.1, 1, 10]}, 0),
        ("RandomForestRegressor", {"n_estimators": [2, 3, 4]}, 5),
        ("HistGradientBoostingRegressor", {"max_iter": [2, 3, 4], "max_depth": [1, 2]}, 10),
        ("KNeighborsRegressor", {"n_neighbors": [1, 3, 5]}, 5),
        ("ElasticNet", {"alpha": [0.01, 0.1, 1], "l1_ratio": [0.5, 1]}, 0),
        ("DecisionTreeRegressor", {"ccp_alpha": [0, 0.013, 0.17]}, 5),
        ("lightgbm.LGBMRegressor", {"n_estimators": [2, 3, 4]}, 5),
        ("xgboost.XGBRegressor", {"n_estimators": [2, 3, 4]}, 5),
    ],
)
def test_the_grid_shortcuts_are_taken(estimator, grid, fits, monkeypatch):
    values()
    search(estimator, **grid)
    calls, fit = [], SplitData.fit
    monkeypatch.setattr(SplitData, "fit", lambda *arguments: calls.append(1) or fit(*arguments))
    report("cv data.csv spec.yaml --repeats 1 --jobs 1")
    assert len(calls) == fits


@pytest.mark.parametrize(("estimator", "fits"), [(LinearRegression, 1), (Ridge, 0), (Lasso, 80)])
def test_leave_one_out_refits_only_what_it_must(estimator, fits, monkeypatch):
    values(kind=["lone"] + ["usual"] * 79)
    calls, fit = [], SplitData.fit
    monkeypatch.setattr(SplitData, "fit", lambda *arguments: calls.append(1) or fit(*arguments))
    report(f"cv data.csv {estimator.__name__} --target y --folds loo --jobs 1")
    assert len(calls) == fits


@pytest.mark.parametrize("estimator", ["GradientBoostingClassifier", "RandomForestClassifier"])
def test_a_test_fold_of_one_row(estimator):
    classes(12)
    search(estimator, n_estimators=[2, 4])
    assert_same_as_refitting("cv data.csv spec.yaml --folds loo --metric accuracy --metric brier")


@settings(max_examples=20)
@given(
    SEEDS,
    st.sampled_from([1, 8, 40]),
    st.sampled_from([0, 1]),
    st.sampled_from(
        [{}, {"l1_ratio": 1}, {"positive": True}, {"fit_intercept": False}, {"max_iter": 3}]
    ),
)
def test_elastic_net_path(seed, columns, noise, params):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(50, columns)) + rng.normal(size=(50, 1))
    features = {f"x{i}": x[:, i] for i in range(columns)}
    y = 5 + x[:, 0] + noise * rng.normal(size=50)
    table(**features, twin=x[:, 0], kind=rng.choice(list("abcd"), 50), y=y)
    search("ElasticNet" if params else "Lasso", params, alpha=[1e-5, 0.003, 0.1, 50])
    assert_same_as_refitting("cv data.csv spec.yaml --folds 3 --repeats 1 --metric mse")


@settings(max_examples=20)
@given(
    SEEDS,
    st.sampled_from(["ab", "abc", None]),
    st.sampled_from([{}, {"max_features": 1}, {"max_leaf_nodes": 9}, {"min_samples_leaf": 3}]),
)
def test_pruned_trees_are_identical(seed, labels, params):
    classes(60, seed, labels) if labels else values(60, seed)
    # With 40 training rows, some branches are cut at just such alphas as 1/40.
    alphas = [0, 1e-9, 0.01, 1 / 80, 1 / 40, 1 / 30, 0.05, 10]
    search(f"DecisionTree{'Classifier' if labels else 'Regressor'}", params, ccp_alpha=alphas)
    metrics = "--metric accuracy --metric brier" if labels else ""
    assert_same_as_refitting(f"cv data.csv spec.yaml --folds 3 --repeats 1 {metrics}", tolerance=0)


@settings(max_examples=12)
@given(
    SEEDS,
    st.sampled_from(["lightgbm.LGBM", "xgboost.XGB"]),
    st.sampled_from(["ab", "abc", None]),
    st.sampled_from(["auto", "none", "sparse"]),
    st.booleans(),
)
def test_the_first_rounds_of_a_booster_are_identical(seed, family, labels, preprocess, is_dart):
    more = {"kind": np.tile(["p", "q", None], 30), "w": np.arange(90) % 4 + 1}
    classes(90, seed, labels, **more) if labels else values(90, seed, **more)
    params = {"subsample": 0.7, "colsample_bytree": 0.6}
    if "LGBM" in family:
        params |= {"subsample_freq": 1, "min_child_samples": 3, "verbose": -1}
    if is_dart and seed % 2:
        params["boosting_type" if "LGBM" in family else "booster"] = "dart"
    model = {"estimator": family + ("Classifier" if labels else "Regressor"), "params": params}
    spec(models={"m": {**model, "preprocess": preprocess, "search": {"n_estimators": [4, 1, 7]}}})
    metrics = "--metric accuracy --metric log_loss --metric roc_auc" if labels else ""
    line = f"cv data.csv spec.yaml --folds 2 --repeats 1 --weight w --seed {seed} {metrics}"
    assert_same_as_refitting(line, tolerance=0)


@settings(max_examples=6)
@given(SEEDS, st.sampled_from(["f_classif", "mutual_info_classif"]))
def test_a_selector_scores_the_features_once(seed, function):
    classes(60, seed, kind=np.tile(["p", "q", "r"], 20), lone=[1] + [0] * 59)
    params = {"score_func": {"function": f"sklearn.feature_selection:{function}"}}
    step = {"estimator": "SelectKBest", "params": params, "search": {"k": [1, 2, 4]}}
    spec(models={"m": {"estimator": "LogisticRegression", "steps": [step]}})
    line = "cv data.csv spec.yaml --folds 2 --repeats 1 --metric log_loss"
    assert_same_as_refitting(line, tolerance=0)
    calls, catching = [], selectors.catching
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(selectors, "catching", lambda: calls.append(1) or catching())
        report(f"{line} --jobs 1")
    assert len(calls) == 2


@given(st.lists(st.text("abcé A.", max_size=40), min_size=4, max_size=12), SEEDS)
def test_tf_idf_is_scikit_learns_entry_for_entry(texts, seed):
    texts = np.array(["some words", *texts], dtype=object)
    train = np.append(np.random.default_rng(seed).integers(0, len(texts), len(texts)), 0)
    ours, theirs, everyone = Words(texts), TfidfVectorizer(), np.arange(len(texts))
    for found, expected in (
        (ours.fit_transform(train), theirs.fit_transform(texts[train])),
        (ours.transform(everyone), theirs.transform(texts)),
    ):
        assert found.shape == expected.shape
        for part in ("data", "indices", "indptr"):
            assert getattr(found, part).tolist() == getattr(expected, part).tolist()
