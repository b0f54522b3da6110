"""Weights reach every fit and score, or are refused."""

from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import (
    ANY_MODEL,
    classes,
    limits,
    metric,
    refused,
    report,
    run,
    spec,
    table,
    values,
    write,
)
from sklearn import metrics as sk
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import KFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from test_metric_families import EVERY_METRIC, built, outcomes_for

import resample_cli
from resample_cli.records import Weights

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", EVERY_METRIC)
def test_a_weight_is_a_repeated_row_and_its_influence_the_derivative(name):
    plain = outcomes_for(name)
    own = built(name, plain.target)

    def weighed(weights):
        return replace(plain, target=replace(plain.target, weights=Weights("w", weights)))

    counts = np.random.default_rng(1).integers(0, 4, len(plain)).astype(float)
    assert own.score(weighed(np.ones(len(plain)))) == own.score(plain)
    repeated = own.score(plain.take(np.repeat(plain.rows, counts.astype(int))))
    assert own.score(weighed(counts)) == pytest.approx(repeated, rel=1e-9)
    assert own.score(weighed(counts * 0.013)) == pytest.approx(repeated, rel=1e-9)
    scorer = own.scorer(weighed(counts))
    influence, steps = scorer.influence(), 1e-5 * np.eye(len(plain))
    if influence is not None and name != "median_ae":
        slopes = (scorer.weighted(1 + steps) - scorer.weighted(1 - steps)) / 2e-5
        assert influence == pytest.approx(slopes, abs=1e-6)


def claims(rows=300):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, rows))
    exposure = rng.uniform(0.1, 2, rows)
    return table(a=a, b=b, exposure=exposure, y=rng.poisson(exposure * np.exp(a / 2)) / exposure)


def by_script(frame, model, score, rows, fitted_with=True):
    X, y, w = (frame[columns].to_numpy() for columns in (["a", "b"], "y", "exposure"))
    found = []
    for train, test in KFold(3, shuffle=True, random_state=0).split(rows):
        train, test = rows[train], rows[test]
        scaler = StandardScaler().fit(X[train])
        model.fit(scaler.transform(X[train]), y[train], w[train] if fitted_with else None)
        found.append(
            score(y[test], model.predict(scaler.transform(X[test])), sample_weight=w[test])
        )
    return found


@pytest.mark.parametrize("weighted", [True, False])
def test_an_exposure_weighted_poisson_model_has_the_scores_of_scikit_learn(weighted):
    frame = claims()
    spec(weight="exposure", models={"m": {"estimator": "PoissonRegressor", "weighted": weighted}})
    line = "cv data.csv spec.yaml --folds 3 --repeats 1 --require 'poisson_deviance <= 9'"
    found = report(f"{line} {ANY_MODEL}")
    expected = by_script(
        frame, PoissonRegressor(), sk.mean_poisson_deviance, np.arange(300), weighted
    )
    assert metric(found, "poisson_deviance")["scores"] == pytest.approx(expected, abs=1e-9)
    weights = frame["exposure"]
    assert found["data"]["effective_rows"] == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    assert (found["data"]["weight"], found["data"]["numeric"]) == ("exposure", ["a", "b"])


def test_a_search_takes_no_shortcut_that_would_lose_them_and_the_cache_sees_them():
    frame = claims()
    spec(weight="exposure", models={"m": {"estimator": "Ridge", "search": {"alpha": [1, 300]}}})
    for weights in (frame["exposure"], frame["exposure"] ** 3):
        frame.assign(exposure=weights).to_csv("data.csv", index=False)
        found = report("cv data.csv spec.yaml --folds 3 --repeats 1 --metric mse --cache cache")
        for candidate in found["models"]["m"]["candidates"]:
            model, own = Ridge(**candidate["params"]), frame.assign(exposure=weights)
            expected = by_script(own, model, sk.mean_squared_error, np.arange(300))
            assert candidate["metrics"]["mse"]["scores"] == pytest.approx(expected)


def test_their_unit_changes_no_interval_and_ones_change_nothing():
    rng = np.random.default_rng(0)
    frame = classes(150, w=rng.lognormal(size=150), one=1, side=["l", "r"] * 75)
    frame = frame.assign(p=1 / (1 + np.exp(-frame["a"])), q=rng.random(150), big=frame["w"] * 1e3)
    frame.to_csv("data.csv", index=False)
    line = "score data.csv --target y --proba p --proba q --by side -o page.html"
    plain, ones, small, big = (
        report(f"{line} {flag}") for flag in ("", "--weight one", "--weight w", "--weight big")
    )
    assert (ones["models"], ones["comparisons"]) == (plain["models"], plain["comparisons"])
    for name in ("accuracy", "f1", "roc_auc"):
        assert limits(metric(small, name)) == pytest.approx(limits(metric(big, name)))
    assert np.ptp(limits(metric(small, "roc_auc", "q"))) > np.ptp(
        limits(metric(plain, "roc_auc", "q"))
    )
    assert small["comparisons"][0]["test"] == "bootstrap"
    left = frame[frame["side"] == "l"]
    expected = sk.roc_auc_score(left["y"], left["p"], sample_weight=left["w"])
    assert small["models"]["p"]["slices"]["side=l"]["metrics"]["roc_auc"][
        "estimate"
    ] == pytest.approx(expected)
    refused(f"{line} --weight w --test mcnemar", "have weights")
    refused(f"{line} --weight w --interval wilson", "have weights")


def test_the_interval_covers_where_the_heavy_rows_are_the_hard_ones():
    import resample_cli

    rng, covered = np.random.default_rng(0), 0
    for _ in range(100):
        heavy = rng.random(300) < 0.2
        right = rng.random(300) < np.where(heavy, 0.6, 0.97)
        frame = pd.DataFrame({"right": right, "w": np.where(heavy, 8, 1)})
        score = resample_cli.score(frame, value="right", weight="w").models["right"].metrics["mean"]
        covered += score.low <= (1.6 * 0.6 + 0.8 * 0.97) / 2.4 <= score.high
    assert covered >= 90


def test_saved_predictions_and_a_saved_model_keep_them():
    frame = classes(w=np.random.default_rng(0).lognormal(size=120))
    options = "--target y --weight w"
    saved = report(f"holdout data.csv LogisticRegression {options} --predictions p.csv")
    assert (
        report("score p.csv")["models"]["LogisticRegression"]["metrics"]
        == saved["models"]["LogisticRegression"]["metrics"]
    )
    report(f"compare data.csv old=p.csv SVC {options} --test-size 0.25")
    refused("compare data.csv old=p.csv SVC --target y --test-size 0.25", "this run no weights")
    report(f"cv data.csv LogisticRegression {options} --repeats 1 --save-model m.joblib")
    X = StandardScaler().fit_transform(frame[["a", "b"]])
    expected = LogisticRegression().fit(X, frame["y"], frame["w"]).coef_
    assert joblib.load("m.joblib")[-1].coef_ == pytest.approx(expected)


@pytest.mark.parametrize(
    "name", ["xgboost.XGBRegressor", "lightgbm.LGBMRegressor", "catboost.CatBoostRegressor"]
)
def test_a_booster_that_stops_early_fits_the_heavy_rows(name):
    frame = values(200, w=[1e-6, 1] * 100)
    frame.assign(y=frame["y"] + np.where(frame["w"] < 1, 100, 0)).to_csv("data.csv", index=False)
    keys = {"estimator": name, "params": {"learning_rate": 0.3}, "early_stopping": {"rounds": 3}}
    spec(weight="w", models={"m": keys})
    assert metric(report("holdout data.csv spec.yaml"), "mae")["estimate"] < 2


def test_what_cannot_honour_them_is_refused():
    frame = classes(w=np.arange(120.0))
    write("own.py", "def plain(truth, predicted): return 1")
    line = "--target y --weight w"
    refused(f"cv data.csv KNeighborsClassifier {line}", "takes no sample_weight", "weighted: false")
    refused(f"cv data.csv SVC {line} --metric own:plain:higher", "sample_weight")
    refused(f"bootstrap data.csv SVC {line} --statistic 'mean(a)'", "cannot take the rows' weights")
    for keys in (
        {"estimator": "SVC", "steps": ["imblearn.over_sampling.SMOTE"]},
        {
            "estimator": "CalibratedClassifierCV",
            "params": {"estimator": {"estimator": "KNeighborsClassifier"}},
        },
    ):
        spec(models={"m": keys})
        refused(f"cv data.csv spec.yaml {line}", "cannot be fitted with the weights")
    for wrong in (-1, None):
        frame.assign(w=frame["w"].mask(frame.index == 4, wrong)).to_csv("data.csv", index=False)
        refused(f"cv data.csv SVC {line}", "data.csv, line 6")


@pytest.mark.parametrize(
    "command",
    [
        "nested --repeats 1",
        "curve --repeats 1",
        "bootstrap --draws 20",
        "cv --time b",
        "cv --folds loo",
    ],
)
def test_every_command_scores_with_them(command):
    frame = values(w=[0, 1, 2, 1] * 20)
    frame.assign(y=frame["y"] + np.where(frame["w"] == 0, 100, 0)).to_csv("data.csv", index=False)
    found = report(f"{command} data.csv LinearRegression --target y --weight w -o page.html")
    assert metric(found, "rmse")["high"] < 4
    assert "Weights" in Path("page.html").read_text()


def test_init_writes_the_weight():
    claims()
    write("spec.yaml", run("init data.csv --target y --weight exposure").out)
    assert report("cv data.csv spec.yaml --dry-run")["data"]["weight"] == "exposure"


def test_a_zero_target_without_weight_leaves_mape_defined():
    frame = table(y=[0, *range(1, 30)], p=np.arange(30) + 0.5, w=[0] + [1, 2] * 14 + [1])
    found = report("score data.csv --target y --pred p --weight w --metric mape --task regression")
    expected = sk.mean_absolute_percentage_error(frame.y, frame.p, sample_weight=frame.w)
    assert metric(found, "mape")["estimate"] == pytest.approx(expected)
    assert metric(found, "mape")["low"] < expected < metric(found, "mape")["high"]


def test_weights_reach_a_pipeline_whose_target_is_transformed():
    frame = values(120, w=np.arange(120) % 5 + 1)
    inner = make_pipeline(StandardScaler(), Ridge())
    model = TransformedTargetRegressor(inner, func=np.arcsinh, inverse_func=np.sinh)
    found = resample_cli.holdout(frame, model, target="y", weight="w", metrics=["mae"], seed=0)
    train, test = train_test_split(frame, random_state=0)
    model.fit(train[["a", "b"]], train.y, ridge__sample_weight=train.w)
    expected = np.average(np.abs(model.predict(test[["a", "b"]]) - test.y), weights=test.w)
    assert next(iter(found.models.values())).metrics["mae"].estimate == pytest.approx(expected)
