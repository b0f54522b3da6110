"""Tests whose rows, columns or weights are not those that the model will meet."""

import joblib
import numpy as np
import pytest
from harness import doubt_codes, refused, report, spec, table, values, warning, write
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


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
