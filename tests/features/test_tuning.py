"""Searches, and the lessons that nested evaluation and the bootstrap teach."""

import tracemalloc

import numpy as np
import pytest
from harness import (
    classes,
    graduates,
    limits,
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

from resample_cli.features.search import outer as outer_search

pytestmark = pytest.mark.slow


def polynomial(degrees):
    step = {"estimator": "PolynomialFeatures", "search": {"degree": degrees}}
    model = {"steps": [step], "estimator": "LinearRegression"}
    spec(target="salary", features=["gpa"], metrics=["mse"], models={"m": model})


def noise(rows, columns, seed):
    rng = np.random.default_rng(seed)
    table(
        **{f"x{i}": rng.normal(size=rows) for i in range(columns)},
        y=rng.permutation(np.arange(rows) % 2),
    )


def test_the_graduates_reference_values():
    graduates()
    polynomial([0, 1, 2, 3, 4, 5, 6])
    found = report("cv data.csv spec.yaml --fold-column fold")
    model = found["models"]["m"]
    scores = [candidate["metrics"]["mse"] for candidate in model["candidates"]]
    expected = [71.6486, 31.0339, 16.4985, 16.6050, 16.0460, 17.2849, 17.0160]
    assert [score["estimate"] for score in scores] == pytest.approx(expected, abs=5e-5)
    assert [s["train"] for s in scores] == sorted((s["train"] for s in scores), reverse=True)
    assert (model["best"], model["one_se"], model["selected"]) == (
        {"degree": 4},
        {"degree": 2},
        {"degree": 4},
    )
    assert "resample nested" in warning(found, "selection-bias")


def test_one_se_knows_the_simpler_way_whatever_the_order():
    graduates()
    polynomial([6, 2, 4, 3, 1])
    found = report("cv data.csv spec.yaml --fold-column fold --select one-se")
    assert found["models"]["m"]["selected"] == {"degree": 2}
    assert metric(found, "mse")["estimate"] == pytest.approx(16.4985, abs=5e-5)


@pytest.mark.parametrize(
    ("estimator", "search", "simplest"),
    [
        ("Ridge", {"alpha": [1e-4, 1e-2, 1e-3]}, {"alpha": 1e-2}),
        ("DecisionTreeRegressor", {"max_depth": [None, 40, 50]}, {"max_depth": 40}),
        ("lightgbm.LGBMRegressor", {"max_depth": [-1, 40, 50]}, {"max_depth": 40}),
        ("xgboost.XGBRegressor", {"max_depth": [0, 40, 50]}, {"max_depth": 40}),
    ],
)
def test_one_se_takes_the_simplest_of_equals(estimator, search, simplest):
    values()
    spec(models={"m": {"estimator": estimator, "search": search}})
    assert (
        report("holdout data.csv spec.yaml --select one-se")["models"]["m"]["selected"] == simplest
    )


def test_one_se_asks_for_an_order_that_it_does_not_know():
    values()
    model = {"estimator": "Ridge", "search": {"tol": [0.1, 0.3, 0.2]}}
    spec(models={"m": model})
    refused("cv data.csv spec.yaml --select one-se", "simpler: {tol: lower}")
    spec(models={"m": model | {"simpler": {"tol": "higher"}}})
    assert report("cv data.csv spec.yaml --select one-se")["models"]["m"]["selected"] == {
        "tol": 0.3
    }


def test_the_winning_score_is_below_the_winners_true_risk():
    rng = np.random.default_rng(0)
    fresh = rng.uniform(2, 4, 5000)
    polynomial(list(range(1, 11)))
    scores, risks = [], []
    for seed in range(40):
        frame = graduates(seed=seed)
        found = report("cv data.csv spec.yaml --repeats 1")
        fit = np.polynomial.Polynomial.fit(
            frame.gpa, frame.salary, found["models"]["m"]["selected"]["degree"]
        )
        scores.append(metric(found, "mse")["estimate"])
        risks.append(16 + np.mean((fit(fresh) - 70 + 25 * np.exp(-2 * (fresh - 2))) ** 2))
    assert np.mean(scores) == pytest.approx(17, abs=1)
    assert np.mean(risks) > max(18, np.mean(scores))


def test_on_noise_the_inner_score_flatters_and_the_nested_one_does_not():
    search = {"n_neighbors": [1, 3, 5, 9, 15], "p": [1, 2]}
    spec(
        metrics=["accuracy"], models={"m": {"estimator": "KNeighborsClassifier", "search": search}}
    )
    inner, outer = [], []
    for seed in range(6):
        noise(60, 5, seed)
        found = report("nested data.csv spec.yaml --inner-folds 3")
        low, high = limits(metric(found, "accuracy"))
        assert low < 0.5 < high
        inner.append(found["models"]["m"]["optimism"]["inner"])
        outer.append(metric(found, "accuracy")["estimate"])
    assert np.mean(inner) > max(0.54, np.mean(outer) + 0.03)


def test_feature_selection_as_a_step_leaks_nothing():
    noise(60, 1000, 0)
    step = {"estimator": "SelectKBest", "params": {"k": 20}}
    spec(models={"m": {"steps": [step], "estimator": "LogisticRegression"}})
    # Selecting on all rows first would give about 0.95.
    assert metric(report("cv data.csv spec.yaml"), "accuracy")["estimate"] < 0.68


def test_copies_of_a_row_never_cross_an_inner_split():
    noise(100, 3, 0)
    spec(
        metrics=["accuracy"],
        models={"m": {"estimator": "KNeighborsClassifier", "search": {"n_neighbors": [1, 9]}}},
    )
    selections = report("bootstrap data.csv spec.yaml --draws 30")["models"]["m"]["selections"]
    # With copies on both sides, one neighbour would look right 78% of the time, and always win.
    assert 5 < selections.count({"n_neighbors": 1}) < 25


COUNTING = """
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    def note(name):
        with open("fits.log", "a") as log:
            print(name, file=log)

    class Step(StandardScaler):
        def fit(self, X, y=None):
            note("step")
            return super().fit(X)

    class Model(LogisticRegression):
        def fit(self, X, y):
            note("model")
            return super().fit(X, y)
"""


def test_candidates_share_their_steps_and_thresholds_share_a_fit(folder):
    classes()
    write("counting.py", COUNTING)
    search = {"C": [0.1, 1, 10], "threshold": [0.3, 0.5]}
    spec(
        models={"m": {"steps": ["counting.Step"], "estimator": "counting.Model", "search": search}}
    )
    found = report("cv data.csv spec.yaml --repeats 1")
    fits = (folder / "fits.log").read_text().split()
    assert (len(found["models"]["m"]["candidates"]), fits.count("step"), fits.count("model")) == (
        6,
        5,
        15,
    )


def test_memory_is_flat_in_the_number_of_candidates():
    values(20_000)

    def peak(count):
        search = {"constant": list(range(count))}
        spec(
            models={
                "m": {
                    "estimator": "DummyRegressor",
                    "params": {"strategy": "constant"},
                    "search": search,
                }
            }
        )
        tracemalloc.start()
        report("nested data.csv spec.yaml --folds 2 --repeats 1 --inner-folds 2")
        _, size = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size

    peak(2)
    # Each candidate's predictions take 160 kB. The peak varies by over 1 MB between runs.
    assert peak(100) - peak(2) < 100 * 160_000 / 5


def test_candidates_in_batches_give_the_same_result(monkeypatch):
    graduates()
    polynomial([1, 2, 3, 4, 5, 6])
    together = report("cv data.csv spec.yaml")["models"]
    monkeypatch.setattr(outer_search, "BATCH_BYTES", 1)
    assert report("cv data.csv spec.yaml")["models"] == together


@pytest.mark.parametrize("command", ["cv", "nested", "holdout"])
def test_a_failing_candidate_is_left_out_and_named(command):
    classes(40)
    spec(models={"m": {"estimator": "KNeighborsClassifier", "search": {"n_neighbors": [500, 3]}}})
    found = report(f"{command} data.csv spec.yaml")
    assert found["models"]["m"]["selected"] == {"n_neighbors": 3}
    assert "n_neighbors=500" in warning(found, "candidate-failed")
    spec(models={"m": {"estimator": "KNeighborsClassifier", "search": {"n_neighbors": [500, 600]}}})
    refused(f"{command} data.csv spec.yaml", "every candidate failed", code=4)


def test_a_winner_at_the_edge_of_its_grid_warns():
    values()
    spec(models={"m": {"estimator": "Ridge", "search": {"alpha": [100, 1000, 10000]}}})
    assert "alpha = 100 is the lowest" in warning(report("nested data.csv spec.yaml"), "grid-edge")
    graduates()
    polynomial([1, 2, 3, 9])
    assert not warning(report("nested data.csv spec.yaml"), "grid-edge")


def test_clashing_parameters_are_named_by_their_step():
    values()
    step = {"estimator": "PolynomialFeatures", "search": {"degree": [1]}}
    spec(models={"m": {"steps": [step], "estimator": "SVR", "search": {"degree": [2], "C": [1]}}})
    selected = report("holdout data.csv spec.yaml")["models"]["m"]["selected"]
    assert selected == {"PolynomialFeatures.degree": 1, "SVR.degree": 2, "C": 1}


def test_nested_cross_validates_a_model_with_nothing_to_tune():
    values()
    spec(models={"plain": "Ridge", "tuned": {"estimator": "Lasso", "search": {"alpha": [0.01, 1]}}})
    nested = report("nested data.csv spec.yaml")
    assert (
        nested["models"]["plain"] == report("cv data.csv spec.yaml --repeats 2")["models"]["plain"]
    )
    assert (
        len(nested["models"]["tuned"]["selections"]),
        nested["models"]["tuned"]["stability"],
    ) == (10, 1)
    assert "alpha=0.01, from the same search on all rows" in run("nested data.csv spec.yaml -v").out
