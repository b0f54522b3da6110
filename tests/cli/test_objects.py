"""Frames and scikit-learn objects as people have them give what scikit-learn would."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from harness import classes, values
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import RepeatedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PolynomialFeatures,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier

import resample_cli

ONCE = {"target": "y", "repeats": 1}


def scores(found, metric):
    return next(iter(found.models.values())).metrics[metric].scores


def codes(found):
    return [notice.code for notice in found.warnings]


def test_a_test_frame_with_other_categories_keeps_its_types():
    kinds = np.random.default_rng(0).choice(list("uvw"), 200)
    frame = classes(200, c=kinds).assign(y=kinds == "v")
    train, test = (
        p.astype({"c": "category"}) for p in (frame[:140], frame[140:].query("c != 'u'"))
    )
    by_type = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include="category")),
        (StandardScaler(), make_column_selector(dtype_include="number")),
    )
    model = make_pipeline(by_type, LogisticRegression())
    found = resample_cli.holdout(train, model, target="y", test_data=test)
    assert scores(found, "accuracy") == [1.0]


def test_an_object_sees_the_rows_own_index():
    frame = values().set_axis(np.arange(80)[::-1] + 5)
    side = frame[["a"]]
    model = make_pipeline(FunctionTransformer(lambda rows: rows.join(side)), Ridge())
    folds = RepeatedKFold(n_splits=5, n_repeats=1, random_state=0)
    expected = cross_val_score(model, frame[["b"]], frame.y, cv=folds)
    assert scores(resample_cli.cv(frame[["b", "y"]], model, **ONCE), "r2") == pytest.approx(
        expected
    )


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_texts_that_spell_the_same_number_stay_apart(dtype):
    def column(*texts):
        return pd.Series(list(texts) * (120 // len(texts)), dtype=dtype)

    groups = column("1.1", "1.10", "7", "007", "3", "4")
    frame = classes().assign(y=column("01", "1", "2"), g=groups)
    found = resample_cli.cv(frame, "LogisticRegression", group="g", folds=2, **ONCE)
    assert (found.data.classes, found.data.groups) == (["01", "1", "2"], 6)


def test_an_ordered_category_is_time_in_its_own_order():
    months = [10, 11, 12, 1, 2, 3]
    frame = values(120).assign(t=pd.Categorical(np.repeat(months, 20), months, ordered=True))
    found = resample_cli.cv(frame, "Ridge", target="y", time="t", folds=3)
    in_turn = resample_cli.cv(
        frame.assign(t=frame.t.cat.codes), "Ridge", target="y", time="t", folds=3
    )
    assert scores(found, "mae") == scores(in_turn, "mae")


class Wrapper:
    _estimator_type = "classifier"

    def __init__(self):
        self.tree = DecisionTreeClassifier(random_state=0)

    def fit(self, rows, labels):
        self.tree.fit(rows, labels)
        return self

    def predict(self, rows):
        return self.tree.predict(rows)


@pytest.mark.slow
def test_a_fit_that_survives_cloning_is_warned_of():
    frame = classes()
    rows, labels = frame[["a", "b"]], frame.y
    tree = DecisionTreeClassifier().fit(rows, labels)
    frozen = FrozenEstimator(tree)
    nested = {
        "models": {
            "m": {
                "estimator": "CalibratedClassifierCV",
                "params": {"estimator": frozen},
                "preprocess": "none",
            }
        }
    }
    for model in (frozen, CalibratedClassifierCV(frozen), Wrapper().fit(rows, labels), nested):
        assert "already-fitted" in codes(resample_cli.cv(frame, model, **ONCE))
    for model in (tree, CalibratedClassifierCV(tree), Wrapper()):
        assert codes(resample_cli.cv(frame, model, **ONCE)) == []


def test_a_subclass_gets_no_parameter_that_it_did_not_ask_for():
    class Mine(LogisticRegression):
        pass

    assert codes(resample_cli.cv(classes(), Mine(), **ONCE)) == []


def test_a_pipelines_coefficients_are_in_the_datas_units():
    frame, options = values(), {"target": "y", "statistics": "coef", "draws": 5}
    found = resample_cli.bootstrap(
        frame, make_pipeline(StandardScaler(), LinearRegression()), **options
    )
    plain = LinearRegression().fit(frame[["a", "b"]], frame.y)
    estimates = [statistic.estimate for statistic in found.statistics.values()]
    assert estimates == pytest.approx([plain.intercept_, *plain.coef_])
    with pytest.raises(resample_cli.InputError, match="steps that are linear"):
        resample_cli.bootstrap(frame, make_pipeline(PolynomialFeatures(), Ridge()), **options)


@pytest.mark.slow
def test_spawned_workers_get_scikit_learns_configuration(monkeypatch):
    monkeypatch.setenv("RESAMPLE_START_METHOD", "spawn")
    model = make_pipeline(StandardScaler(), FunctionTransformer(lambda rows: rows[["a"]]), Ridge())
    with sklearn.config_context(transform_output="pandas"):
        here, there = (resample_cli.cv(values(), model, jobs=jobs, **ONCE) for jobs in (1, 2))
    assert scores(here, "r2") == scores(there, "r2")


def test_a_truth_of_0_and_1_meets_predictions_of_true_and_false():
    frame = pd.DataFrame({"y": [0, 1, 1, 0] * 10, "said": [False, True, False, False] * 10})
    found = resample_cli.score(frame, target="y", preds="said", metrics=["accuracy", "recall"])
    assert (scores(found, "accuracy"), scores(found, "recall")) == ([0.75], [0.5])


def test_sizes_from_numpy():
    found = resample_cli.curve(values(), "Ridge", sizes=np.array([10.0, 50.0]), **ONCE)
    assert [point.rows for point in found.models["Ridge"].curve] == [10, 50]
