"""`class_weight` in a spec names the original labels."""

import pytest
from harness import classes, metric, report, spec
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
