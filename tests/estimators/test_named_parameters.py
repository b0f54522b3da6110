"""Parameters in a spec that name labels or columns."""

import pytest
from harness import classes, metric, report, run, spec, values, write
from sklearn.ensemble import HistGradientBoostingClassifier


@pytest.mark.parametrize("labels", [(1, 2), ("bad", "good"), (0, 1)])
def test_histogram_boosting_weighs_the_class_that_is_named(labels):
    training = classes(300, labels=labels, signal=0.5)
    tested = classes(300, seed=1, labels=labels, signal=0.5, name="test.csv")
    params = {"max_iter": 10, "class_weight": {labels[0]: 10}}
    model = {
        "estimator": "HistGradientBoostingClassifier",
        "params": params,
        "features": ["a", "b"],
    }
    spec(models={"m": model}, positive=labels[0])
    found = report("holdout data.csv spec.yaml --test-data test.csv --metric selection_rate")
    weights = 1 + 9 * (training.y == labels[0])
    fitted = HistGradientBoostingClassifier(max_iter=10).fit(
        training[["a", "b"]], training.y, weights
    )
    expected = (fitted.predict(tested[["a", "b"]]) == labels[0]).mean()
    assert metric(found, "selection_rate")["estimate"] == pytest.approx(expected, abs=0.02)


def test_a_quoted_key_with_a_leading_zero_names_a_column():
    values().rename(columns={"a": "007"}).to_csv("data.csv", index=False)
    write(
        "spec.yaml",
        """
        target: y
        models:
          m:
            estimator: HistGradientBoostingRegressor
            preprocess: none
            params: {max_iter: 5, monotonic_cst: {"007": 1}}
        """,
    )
    assert "m" in report("holdout data.csv spec.yaml")["models"]


@pytest.mark.parametrize(
    ("keys", "signs", "is_refused"),
    [
        ({}, "(0,1,0)", True),
        ({"steps": ["StandardScaler"]}, "(0,1,0)", True),
        ({"params": {}, "search": {"monotone_constraints": ["(0,0,0)", "(0,1,0)"]}}, "", True),
        ({"features": ["b", "a"], "preprocess": "none"}, "(1,0)", True),
        ({"features": ["b", "a"], "preprocess": "none"}, "(1,1)", False),
        ({"features": ["a", "b", "town"]}, "(1,0,0)", False),
        ({"preprocess": "none"}, "(0,1,0)", False),
    ],
)
def test_a_constraint_by_position_reaches_the_column_that_is_meant(keys, signs, is_refused):
    frame = values(200)
    frame.assign(town=["p", "q"] * 100)[["town", "a", "b", "y"]].to_csv("data.csv", index=False)
    params = {"n_estimators": 5, "monotone_constraints": signs}
    model = {"estimator": "xgboost.XGBRegressor", "preprocess": "auto", "params": params, **keys}
    spec(models={"m": model})
    result = run("holdout data.csv spec.yaml")
    assert (result.code, "goes by position" in result.err) == (2 * is_refused, is_refused)
