"""Every split's score equals scikit-learn's."""

import warnings

import numpy as np
import pandas as pd
import pytest
from harness import classes, metric, report, spec, table, values, write
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_resampling_pipeline
from lightgbm import LGBMRegressor
from reference import features_and_target, pipeline, preprocessing
from scipy import stats
from sklearn import model_selection as ms
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import make_scorer, recall_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from resample_cli.data.labels import from_values
from resample_cli.engine.fitting.preprocess import Encoder
from resample_cli.records import Dataset, Feature

SCORERS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "f1_macro": "f1_macro",
    "mcc": "matthews_corrcoef",
    "roc_auc": "roc_auc",
    "log_loss": "neg_log_loss",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "r2": "r2",
}


def assert_same(found, model, features, target, splits, names, scorers=SCORERS):
    with warnings.catch_warnings(action="ignore"):
        scoring = {name: scorers[name] for name in names}
        expected = ms.cross_validate(
            model, features, target, cv=splits, scoring=scoring, return_estimator=True
        )
    for name in names:
        sign = -1 if str(scorers[name]).startswith("neg_") else 1
        wanted = sign * expected[f"test_{name}"]
        assert metric(found, name)["scores"] == pytest.approx(wanted, rel=1e-9, abs=1e-12)
    return expected["estimator"]


def messy_columns(rng, rows, gaps):
    def with_gaps(column):
        return pd.Series(column).mask(rng.random(rows) < gaps)

    return {
        "kind": with_gaps(
            rng.choice(["a", "b", "C", "d", "rare"], rows, p=[0.4, 0.3, 0.2, 0.08, 0.02])
        ),
        "size": with_gaps(rng.lognormal(3, 1, rows)),
        "count": rng.integers(0, 4, rows),
    }


@pytest.mark.slow
@settings(max_examples=20)
@given(
    seed=st.integers(0, 2**32 - 1),
    rows=st.integers(45, 120),
    folds=st.integers(2, 5),
    gaps=st.sampled_from([0, 0.1, 0.5]),
    labels=st.sampled_from([("no", "yes"), (3, 10), ("b", "a", "c")]),
    model=st.sampled_from(
        [
            LogisticRegression,
            DecisionTreeClassifier,
            KNeighborsClassifier,
            SVC,
            Ridge,
            DecisionTreeRegressor,
            KNeighborsRegressor,
        ]
    ),
)
def test_cv_on_any_messy_table(seed, rows, folds, gaps, labels, model):
    columns = messy_columns(np.random.default_rng(seed), rows, gaps)
    estimator = model(**({"random_state": seed} if "random_state" in model().get_params() else {}))
    if model in (Ridge, DecisionTreeRegressor, KNeighborsRegressor):
        frame, names, splitter = (
            values(rows, seed, **columns),
            ["rmse", "mae", "r2"],
            ms.RepeatedKFold,
        )
    else:
        frame, splitter = classes(rows, seed, labels, **columns), ms.RepeatedStratifiedKFold
        names = ["accuracy", "balanced_accuracy", "f1_macro", "mcc"]
        names += ["roc_auc"] * (len(labels) == 2) + ["log_loss"] * (model is not SVC)
    flags = " ".join(f"--metric {name}" for name in names)
    found = report(
        f"cv data.csv {model.__name__} --target y --folds {folds} --repeats 2 --seed {seed} {flags}"
    )
    features, target = features_and_target(frame)
    splits = splitter(n_splits=folds, n_repeats=2, random_state=seed)
    assert_same(found, pipeline(features, estimator), features, target, splits, names)


@settings(max_examples=20)
@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(4, 900),
    levels=st.sampled_from([2, 98, 99, 100, 180]),
)
def test_preprocessing_is_equal_to_the_last_bit(seed, rows, levels):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "wide": rng.normal(1e6, 10.0 ** rng.integers(-3, 4), rows),
            "gappy": np.where(rng.random(rows) < 0.3, np.nan, rng.normal(size=rows)),
            "constant": 0.1,
            "test_only": np.where(np.arange(rows) < rows // 4, 1.0, np.nan),
            "level": pd.Series(rng.integers(0, levels, rows).astype(str)).mask(
                rng.random(rows) < 0.1
            ),
        }
    )
    test, train = np.arange(rows // 4), rng.permutation(np.arange(rows // 4, rows))
    numeric = {name: frame[name].to_numpy() for name in frame.columns[:4]}
    level = from_values("level", frame["level"].to_numpy(dtype=object))
    dataset = Dataset("", np.arange(rows), numeric=numeric, categorical={"level": level})
    chosen = [*(Feature(name, "numeric") for name in numeric), Feature("level", "categorical")]
    encoder = Encoder(dataset, chosen, train)
    with warnings.catch_warnings(action="ignore"):
        expected = preprocessing(frame)
        assert np.array_equal(encoder.training_matrix, expected.fit_transform(frame.iloc[train]))
        assert np.array_equal(encoder.transform(test), expected.transform(frame.iloc[test]))


@pytest.mark.parametrize(("flag", "stratify"), [("", True), ("--no-stratify", False)])
def test_holdout_keeps_the_order_of_its_rows(flag, stratify):
    features, target = features_and_target(classes())
    spec(models={"m": {"estimator": "RandomForestClassifier", "params": {"n_estimators": 5}}})
    found = report(f"holdout data.csv spec.yaml --seed 4 --repeats 3 --test-size 0.3 {flag}")
    splits = [
        ms.train_test_split(
            np.arange(120), test_size=0.3, random_state=seed, stratify=target if stratify else None
        )
        for seed in (4, 5, 6)
    ]
    model = pipeline(features, RandomForestClassifier(5, random_state=4))
    assert_same(found, model, features, target, splits, ["accuracy", "roc_auc"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "splitters"),
    [
        (
            "cv --repeats 2",
            [ms.StratifiedGroupKFold(5, shuffle=True, random_state=s) for s in (3, 4)],
        ),
        (
            "cv --repeats 2 --no-stratify",
            [ms.GroupKFold(5, shuffle=True, random_state=s) for s in (3, 4)],
        ),
        ("cv --folds loo", [ms.LeaveOneGroupOut()]),
        ("holdout", [ms.GroupShuffleSplit(1, test_size=0.25, random_state=3)]),
    ],
)
def test_groups(command, splitters):
    frame = classes(g=np.random.default_rng(1).integers(0, 20, 120))
    features, target = features_and_target(frame, "g")
    found = report(f"{command} data.csv LogisticRegression --target y --group g --seed 3")
    splits = [
        pair for splitter in splitters for pair in splitter.split(features, target, frame["g"])
    ]
    assert_same(
        found, pipeline(features, LogisticRegression()), features, target, splits, ["accuracy"]
    )


@pytest.mark.slow
def test_time_splits_are_cut_between_dates_in_their_real_order():
    days = np.random.default_rng(0).permutation(np.repeat(np.arange(40), 3))
    written = (pd.Timestamp("2021-12-10") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y")
    features, target = features_and_target(values(120, day=written), "day")
    found = report(
        "cv data.csv Ridge --target y --time day --folds 4 --gap 2 --horizon 5 --window 12"
    )
    periods = ms.TimeSeriesSplit(4, gap=2, test_size=5, max_train_size=12).split(np.arange(40))
    splits = [[np.flatnonzero(np.isin(days, side)) for side in pair] for pair in periods]
    assert_same(found, pipeline(features, Ridge()), features, target, splits, ["rmse"])


def test_a_separate_test_file_in_another_column_order():
    train, test = values(kind=["01", "x"] * 40), values(30, 1, "test.csv", kind=["01", "02"] * 15)
    test["kind"] = ["01", "02"] * 15
    test[test.columns[::-1]].rename(columns=str.upper).to_csv("test.csv", index=False, sep=";")
    found = report("holdout data.csv Ridge --target y --test-data test.csv")
    features, target = features_and_target(pd.concat([train, test]))
    splits = [(np.arange(80), np.arange(80, 110))]
    assert_same(found, pipeline(features, Ridge()), features, target, splits, ["mae"])


FIVE = ms.RepeatedKFold(n_splits=5, n_repeats=1, random_state=0)
STRATIFIED = ms.RepeatedStratifiedKFold(n_splits=5, n_repeats=1, random_state=0)


@pytest.mark.slow
def test_nested_equals_cross_validate_of_a_grid_search():
    features, target = features_and_target(values(60))
    step = {"estimator": "PolynomialFeatures", "search": {"degree": [1, 2, 3]}}
    spec(models={"m": {"steps": [step], "estimator": "Ridge", "search": {"alpha": [0.1, 1, 10]}}})
    found = report("nested data.csv spec.yaml --repeats 1 --inner-folds 3")
    search = ms.GridSearchCV(
        pipeline(features, PolynomialFeatures(), Ridge()),
        {"polynomialfeatures__degree": [1, 2, 3], "ridge__alpha": [0.1, 1, 10]},
        cv=ms.KFold(3, shuffle=True, random_state=0),
        scoring="neg_root_mean_squared_error",
    )
    fitted = assert_same(found, search, features, target, FIVE, ["rmse", "r2"])
    shipped = {
        name.split("__")[1]: value
        for name, value in search.fit(features, target).best_params_.items()
    }
    assert found["models"]["m"]["selected"] == shipped
    inner = -np.mean([one.best_score_ for one in fitted])
    assert found["models"]["m"]["optimism"]["inner"] == pytest.approx(inner)


@pytest.mark.slow
def test_ties_between_candidates_are_broken_as_by_a_grid_search():
    features, target = features_and_target(classes(50))
    grid = {"min_samples_leaf": [4, 1, 2], "max_depth": [3, 1, None]}
    spec(models={"m": {"estimator": "DecisionTreeClassifier", "search": grid}})
    found = report("nested data.csv spec.yaml --repeats 1 --inner-folds 2")
    inner = ms.StratifiedKFold(2, shuffle=True, random_state=0)
    search = ms.GridSearchCV(DecisionTreeClassifier(random_state=0), grid, cv=inner)
    fitted = ms.cross_validate(search, features, target, cv=STRATIFIED, return_estimator=True)
    assert found["models"]["m"]["selections"] == [one.best_params_ for one in fitted["estimator"]]


def test_random_search_draws_what_randomized_search_draws():
    classes(60)
    ranges = {
        "max_depth": {"low": 1, "high": 9},
        "ccp_alpha": {"low": 0.001, "high": 1, "log": True},
        "min_impurity_decrease": {"low": 0, "high": 0.01},
        "criterion": ["gini", "entropy"],
    }
    spec(models={"m": {"estimator": "DecisionTreeClassifier", "search": ranges, "trials": 6}})
    found = report("cv data.csv spec.yaml --repeats 1 --seed 5")
    drawn = ranges | {
        "max_depth": stats.randint(1, 10),
        "ccp_alpha": stats.loguniform(0.001, 1),
        "min_impurity_decrease": stats.uniform(0, 0.01),
    }
    expected = list(ms.ParameterSampler(drawn, 6, random_state=5))
    assert [candidate["params"] for candidate in found["models"]["m"]["candidates"]] == expected


def test_target_transform_and_function_values():
    features, target = features_and_target(values())
    step = {"estimator": "FunctionTransformer", "params": {"func": {"function": "numpy.tanh"}}}
    spec(
        models={"m": {"steps": [step], "estimator": "LinearRegression", "target_transform": "log"}}
    )
    inner = pipeline(features, FunctionTransformer(np.tanh), LinearRegression())
    model = TransformedTargetRegressor(inner, func=np.log, inverse_func=np.exp)
    assert_same(report("cv data.csv spec.yaml --repeats 1"), model, features, target, FIVE, ["mae"])


def test_the_threshold_applies_to_the_positive_class_whichever_sorts_first():
    features, target = features_and_target(classes(labels=("stay", "churn")))
    spec(positive="churn", models={"m": {"estimator": "LogisticRegression", "threshold": 0.3}})
    found = report("cv data.csv spec.yaml --repeats 1 --metric recall")
    plain = pipeline(features, LogisticRegression())
    model = ms.FixedThresholdClassifier(plain, threshold=0.3, pos_label="churn")
    scorers = {"recall": make_scorer(recall_score, pos_label="churn")}
    assert_same(found, model, features, target, STRATIFIED, ["recall"], scorers)
    usual = report("cv data.csv LogisticRegression --target y --positive churn --metric recall")
    assert metric(found, "recall")["estimate"] > metric(usual, "recall")["estimate"] + 0.05


def test_smote_sees_only_training_rows():
    features, target = features_and_target(classes(labels=("a", "a", "a", "b")))
    spec(
        models={
            "m": {"steps": ["imblearn.over_sampling.SMOTE"], "estimator": "KNeighborsClassifier"}
        }
    )
    model = make_resampling_pipeline(
        preprocessing(features), SMOTE(random_state=0), KNeighborsClassifier()
    )
    found = report("cv data.csv spec.yaml --repeats 1")
    assert_same(found, model, features, target, STRATIFIED, ["balanced_accuracy"])


def test_free_text_has_a_vocabulary_per_split():
    rng = np.random.default_rng(0)
    notes = [" ".join(f"word{number}" for number in rng.integers(0, 300, 4)) for _ in range(120)]
    features, target = features_and_target(classes(notes=notes))
    spec(text=["notes"], models={"m": "LogisticRegression", "dense": "GaussianNB"})
    found = report("cv data.csv spec.yaml --repeats 1 --metric log_loss")
    model = make_pipeline(
        preprocessing(features, ("text", TfidfVectorizer(), "notes")), LogisticRegression()
    )
    assert_same(found, model, features, target, STRATIFIED, ["log_loss"])
    assert metric(found, "log_loss", "dense")["estimate"] > 0


@pytest.mark.slow
def test_nested_estimators_and_class_weights_by_label():
    features, target = features_and_target(classes(labels=("No", "Yes")))
    model = "{estimator: LogisticRegression, params: {class_weight: {no: 1, yes: 5}}}"
    write("spec.yaml", f"target: y\nmodels:\n  m: {model}\n")
    weighted = pipeline(features, LogisticRegression(class_weight={"No": 1, "Yes": 5}))
    assert_same(
        report("cv data.csv spec.yaml --repeats 1"),
        weighted,
        features,
        target,
        STRATIFIED,
        ["accuracy"],
    )
    params = {"estimator": {"estimator": "DecisionTreeClassifier"}, "estimator__max_depth": 1}
    spec(models={"m": {"estimator": "BaggingClassifier", "params": params}})
    bagged = pipeline(
        features, BaggingClassifier(DecisionTreeClassifier(max_depth=1), random_state=0)
    )
    assert_same(
        report("cv data.csv spec.yaml --repeats 1"),
        bagged,
        features,
        target,
        STRATIFIED,
        ["roc_auc"],
    )


def test_lightgbm_gets_the_frame_and_keeps_off_standard_output():
    frame = values(200, **messy_columns(np.random.default_rng(0), 200, 0.1))
    features, target = features_and_target(frame.astype({"kind": "category"}))
    params = {"n_estimators": 10, "max_bin": 63}
    spec(
        models={
            "m": {"estimator": "lightgbm.LGBMRegressor", "preprocess": "none", "params": params}
        }
    )
    found = report("cv data.csv spec.yaml --repeats 1")
    assert_same(
        found, LGBMRegressor(**params, random_state=0, verbose=-1), features, target, FIVE, ["rmse"]
    )


def test_the_training_score():
    features, target = features_and_target(values())
    found = report("cv data.csv KNeighborsRegressor --target y --repeats 1 --train-score")
    model = pipeline(features, KNeighborsRegressor())
    expected = ms.cross_validate(model, features, target, cv=FIVE, return_train_score=True)
    assert metric(found, "r2")["train"] == pytest.approx(expected["train_score"].mean())


def test_a_model_that_spoils_its_input_cannot_harm_the_next():
    table(a=np.arange(30.0), y=np.arange(30.0) % 7)
    step = {"estimator": "MinMaxScaler", "params": {"copy": False, "feature_range": [5, 900]}}
    spec(
        models={
            "spoiler": {"steps": [step], "estimator": "Ridge"},
            "after": {"steps": ["PCA"], "estimator": "Ridge"},
        }
    )
    together, alone = report("cv data.csv spec.yaml"), report("cv data.csv spec.yaml --model after")
    assert together["models"]["after"] == alone["models"]["after"]
