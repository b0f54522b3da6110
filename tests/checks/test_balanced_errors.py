"""Linear models on their own training rows, and forecasts that know the true totals."""

import joblib
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from harness import doubt_codes, report, table, warning
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict


def rows(seed, has_classes=False):
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(rng.normal(size=(200, 25))).add_prefix("x")
    y = features["x0"] + rng.normal(size=200)
    return features, (y > 0).astype(int) if has_classes else y


@pytest.mark.parametrize("model", [LinearRegression(), Ridge(), LogisticRegression()], ids=str)
@pytest.mark.parametrize("seed", [0, 1], ids=["seen", "new"])
def test_a_linear_model_without_a_scaler(model, seed):
    has_classes = hasattr(model, "predict_proba")
    joblib.dump(model.fit(*rows(0, has_classes)), "m.joblib")
    features, y = rows(seed, has_classes)
    table(**features, y=y)
    found = report("holdout data.csv m.joblib --target y --metric " + ("mae", "brier")[has_classes])
    assert ("unrelated to every feature" in warning(found, "leakage")) == (seed == 0)


@pytest.mark.parametrize("has_classes", [False, True])
def test_fitted_values_are_doubted_and_those_out_of_fold_are_not(has_classes):
    features, y = rows(0, has_classes)
    fit = (sm.Logit if has_classes else sm.OLS)(y, sm.add_constant(features)).fit(disp=0)
    line = f"score data.csv --target y {'--proba' if has_classes else '--pred'} p"
    table(y=y, p=fit.predict())
    assert "add up to exactly 0" in warning(report(line), "leakage")
    if has_classes:
        table(
            y=y,
            p=cross_val_predict(LogisticRegression(), features, y, method="predict_proba")[:, 1],
        )
    else:
        table(y=y, p=cross_val_predict(LinearRegression(), features, y, cv=200))
    assert not doubt_codes(line)


def test_round_predictions_may_cancel_by_chance():
    y = np.random.default_rng(0).permutation(200).astype(float)
    table(y=y, p=y + np.tile([9.5, -9.5], 100))
    assert "exactly 0" not in warning(report("score data.csv --target y --pred p"), "leakage")


@pytest.mark.parametrize("is_rescaled", [True, False])
def test_a_backtest_that_was_reconciled_to_the_true_totals(is_rescaled):
    rng, (day, shop) = np.random.default_rng(0), np.divmod(np.arange(400), 20)
    frame = pd.DataFrame({"y": rng.gamma(9, 10, 400), "p": rng.gamma(9, 10, 400)})
    totals = frame.groupby(day).transform("sum")
    p = frame["p"] * (totals["y"] / totals["p"] if is_rescaled else 1)
    table(day=day + 1, shop=shop, cutoff=day // 5 * 5, y=frame["y"], p=p)
    line = "score data.csv --target y --pred p --group shop --time day --fold-column cutoff"
    assert ("add up to exactly 0" in warning(report(line), "leakage")) == is_rescaled


def test_leaving_out_each_group_of_a_balanced_design_cancels_the_errors_too():
    rng, (person, day) = np.random.default_rng(0), np.divmod(np.arange(180), 10)
    y = 10 * day + rng.normal(0, 20, 18)[person] + rng.normal(0, 10, 180)
    p = cross_val_predict(LinearRegression(), day[:, None], y, cv=18)
    table(person=person, y=y, p=p)
    assert (y - p).sum() == pytest.approx(0, abs=1e-8)
    assert not doubt_codes("score data.csv --target y --pred p --group person --metric mae")


@pytest.mark.parametrize("decimals", [3, 15])
@pytest.mark.parametrize("fitted_on", [0, 1], ids=["tested rows", "other rows"])
def test_probabilities_that_were_calibrated(fitted_on, decimals):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2, 1_000))
    y = (scores + rng.normal(size=scores.shape) > 0.5).astype(int)
    steps = IsotonicRegression(out_of_bounds="clip").fit(scores[fitted_on], y[fitted_on])
    table(y=y[0], p=steps.predict(scores[0]).round(decimals))
    found = warning(report("score data.csv --target y --proba p"), "leakage")
    assert ("at each of its probabilities" in found) == (fitted_on == 0)
