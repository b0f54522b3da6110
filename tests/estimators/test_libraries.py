"""Other libraries' estimators, with the labels, gaps and names that users really have."""

import csv
from pathlib import Path

import numpy as np
import pytest
from catboost import CatBoostClassifier
from harness import classes, metric, refused, report, spec, table, values, warning, write
from joblib import cpu_count
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, get_scorer_names, log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import resample_cli
from resample_cli.metrics import METRICS, canonical
from resample_cli.metrics.calls import families_of
from resample_cli.metrics.registry import REFUSED
from resample_cli.saving.older_formats import as_read_inexactly

BOOSTERS = {
    "xgboost.XGBClassifier": {"n_estimators": 8},
    "lightgbm.LGBMClassifier": {"n_estimators": 8, "verbose": -1, "min_child_samples": 3},
    "catboost.CatBoostClassifier": {"iterations": 8, "random_seed": 1},
}


def untidy(labels):
    """The category alone gives the class away, and it has gaps."""
    kind = np.random.default_rng(0).integers(0, len(labels), 120)
    names = np.array([None, "b", "c"], dtype=object)
    return table(
        **{"mass [g]": [np.nan, 1.5, 2.5] * 40, 'a<"b"': np.arange(120) % 5},
        kind=names[kind],
        flag=np.arange(120) % 2 == 0,
        y=np.array(labels)[kind],
    )


@pytest.mark.slow
@pytest.mark.parametrize("labels", [["no", "yes"], [1, 2, 5], [True, False]], ids=str)
@pytest.mark.parametrize("booster", BOOSTERS)
def test_boosters_take_any_labels_names_and_categories(booster, labels, folder):
    untidy(labels)
    model = {"estimator": booster, "params": BOOSTERS[booster]}
    spec(models={"encoded": model, "native": {**model, "preprocess": "none"}})
    found = report("holdout data.csv spec.yaml --metric accuracy --metric log_loss")
    assert [metric(found, "accuracy", name)["estimate"] for name in found["models"]] == [1, 1]
    assert not warning(found, "estimator-warning")
    assert sorted(path.name for path in folder.iterdir()) == ["data.csv", "spec.yaml"]


def test_xgboost_gives_its_own_scores_with_its_log_loss_in_single_precision():
    frame = classes(200, labels=("churn", "stay", "stay"))
    params = {
        "n_estimators": 30,
        "learning_rate": 9,
        "scale_pos_weight": 4,
        "max_depth": 1,
        "min_child_weight": 0,
    }
    spec(
        models={"m": {"estimator": "xgboost.XGBClassifier", "params": params, "preprocess": "none"}}
    )
    line = "holdout data.csv spec.yaml --metric log_loss"
    found = report(f"{line} --predictions p.csv --cache cache")
    train, test = train_test_split(frame, stratify=frame.y, random_state=0)
    fitted = XGBClassifier(**params, random_state=0).fit(train[["a", "b"]], train.y == "churn")
    probabilities = fitted.predict_proba(test[["a", "b"]])
    expected = log_loss(test.y == "churn", probabilities)
    assert abs(log_loss(test.y == "churn", probabilities.astype(float)) - expected) > 0.1
    for again in (found, report(f"{line} --cache cache"), report("score p.csv --metric log_loss")):
        assert metric(again, "log_loss")["estimate"] == pytest.approx(expected, rel=1e-6)


def test_a_booster_within_a_pipeline_takes_words_and_keeps_to_its_threads():
    frame = classes()
    threads = []

    def note(part, name):
        fit = part.fit

        def noting(self, *arguments, **options):
            threads.append(self.get_params()[name])
            return fit(self, *arguments, **options)

        return noting

    with pytest.MonkeyPatch.context() as patch:
        for booster, name in (
            (LGBMClassifier(n_estimators=3, verbose=-1), "n_jobs"),
            (XGBClassifier(n_estimators=3), "n_jobs"),
            (CatBoostClassifier(iterations=3), "thread_count"),
        ):
            patch.setattr(type(booster), "fit", note(type(booster), name))
            pipeline = make_pipeline(StandardScaler(), booster)
            found = resample_cli.cv(
                frame, pipeline, target="y", folds=cpu_count() + 1, repeats=1, jobs=1
            )
            assert found.models["model"].metrics["roc_auc"].estimate > 0.7
    assert set(threads) == {1}


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        {
            "estimator": "GaussianNB",
            "steps": ["TargetEncoder"],
            "preprocess": "none",
            "features": ["kind"],
        },
        {"estimator": "GaussianNB", "steps": ["sklearn.impute.IterativeImputer"]},
        {"estimator": "GaussianNB", "steps": ["IterativeImputer"]},
        {"estimator": "GaussianNB", "steps": ["imblearn.over_sampling.SMOTE"]},
        {
            "estimator": "imblearn.ensemble.BalancedRandomForestClassifier",
            "params": {"n_estimators": 3},
        },
        {
            "estimator": "catboost.CatBoostClassifier",
            "params": {"iterations": 3},
            "preprocess": "none",
            "steps": ["imblearn.under_sampling.RandomUnderSampler"],
        },
        {"estimator": "bare.Bare"},
    ],
    ids=lambda model: str(model.get("steps", [model["estimator"]])[0]),
)
def test_these_work_and_cause_no_warning(model):
    classes(labels=("rare", "usual", "usual"), kind=["u", "v", None] * 40)
    write(
        "bare.py",
        """
        from sklearn.base import ClassifierMixin

        class Bare(ClassifierMixin):
            def fit(self, X, y):
                return self

            def predict(self, X):
                return ["rare"] * len(X)
        """,
    )
    spec(models={"m": model}, metrics=["balanced_accuracy"])
    assert report("holdout data.csv spec.yaml --strict")["warnings"] == []


@pytest.mark.parametrize(
    ("parameter", "more", "warns"),
    [("reg_lambda", {}, True), ("reg_lambda", {"integer": False}, False), ("max_depth", {}, False)],
)
def test_a_range_that_is_only_assumed_to_be_whole_is_said_to_be(parameter, more, warns):
    values()
    search = {parameter: {"low": 1, "high": 3, **more}}
    spec(models={"m": {"estimator": "xgboost.XGBRegressor", "search": search, "trials": 3}})
    assert bool(warning(report("cv data.csv spec.yaml --dry-run"), "integer-range")) == warns


def test_scores_for_pairs_of_three_classes_are_refused():
    classes(labels="abc")
    spec(models={"m": {"estimator": "SVC", "params": {"decision_function_shape": "ovo"}}})
    refused("holdout data.csv spec.yaml --metric roc_auc", "pairs of classes", "ovr", code=4)


def test_average_precision_of_several_classes_ranks_by_probabilities():
    frame = classes(labels="abc")
    train, test = train_test_split(frame, stratify=frame.y, random_state=0)
    fitted = LogisticRegression().fit(train[["a", "b"]], train.y)
    expected = average_precision_score(test.y, fitted.predict_proba(test[["a", "b"]]))
    found = resample_cli.holdout(
        frame, LogisticRegression(), target="y", metrics="average_precision"
    )
    assert found.models["model"].metrics["average_precision"].estimate == pytest.approx(expected)


def test_each_of_scikit_learns_scorer_names_is_known_or_refused_with_its_reason():
    unknown = [n for n in get_scorer_names() if canonical(n) not in METRICS and n not in REFUSED]
    assert [name for name in unknown if not families_of(name)] == []
    values()
    refused("holdout data.csv Ridge --target y --metric neg_max_error", "grows with the number")


def test_floats_are_read_exactly_and_a_baseline_with_inexact_ones_still_opens():
    numbers = np.random.default_rng(0).normal(size=(2, 200))
    table(a=numbers[0], y=numbers[1])
    line = "data.csv Ridge --target y --repeats 1"
    report(f"cv {line} --predictions exact.csv")
    truths = [
        float(row["truth"]) for row in csv.DictReader(Path("exact.csv").read_text().split("\n"))
    ]
    assert set(truths) == set(numbers[1])
    # As pandas 2.2.2 read these.
    assert as_read_inexactly(np.array([0.10490011715303971, 0.36159505490948474])).tolist() == [
        0.1049001171530397,
        0.3615950549094847,
    ]
    table("old.csv", a=as_read_inexactly(numbers[0]), y=as_read_inexactly(numbers[1]))
    report(f"cv {line.replace('data', 'old')} --predictions inexact.csv")
    found = report(f"compare {line} old=inexact.csv")
    assert found["comparisons"][0]["note"] == "identical predictions"


def test_the_advice_for_codes_that_catboost_refuses_works():
    classes(kind=np.arange(120) % 4)
    model = {"estimator": "catboost.CatBoostClassifier", "preprocess": "none"}
    spec(models={"m": {**model, "params": {"iterations": 3, "cat_features": ["kind"]}}})
    refused("holdout data.csv spec.yaml", "under `categorical`", code=4)
    spec(categorical=["kind"], models={"m": {**model, "params": {"iterations": 3}}})
    assert metric(report("holdout data.csv spec.yaml"), "roc_auc")["estimate"] > 0.7
