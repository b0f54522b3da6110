"""The scikit-learn scripts that resample is timed against.

Run as `peers.py WORKLOAD FILE JOBS`. Each imports only what it uses, and prints its scores as JSON.
"""

import json
import sys
from typing import Any

import numpy as np
import pandas as pd

Scores = dict[str, Any]
C_VALUES = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]
ALPHAS = [round(10 ** (-1 + i / 5), 4) for i in range(20)]
TREES = [20, 40, 60, 80, 100]
REGRESSION_METRICS = ["mse", "rmse", "mae", "mape", "r2"]


def load(path: str, *steps: Any) -> tuple[pd.DataFrame, pd.Series, Any]:
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    features = pd.read_csv(path, keep_default_na=False, na_values=[""])
    target = features.pop("y")
    # By position, since mlxtend hands the pipeline a bare array.
    numeric = [i for i, dtype in enumerate(features.dtypes) if dtype.kind in "if"]
    scaled = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=100)
    others = [i for i in range(features.shape[1]) if i not in numeric]
    preprocessing = ColumnTransformer([("num", scaled, numeric), ("cat", one_hot, others)])
    return features, target, make_pipeline(preprocessing, *steps)


def validate(
    model: Any, features: Any, target: Any, splits: Any, jobs: int, **scoring: str
) -> Scores:
    from sklearn.model_selection import cross_validate

    found = cross_validate(model, features, target, cv=splits, scoring=scoring, n_jobs=jobs)
    signs = {name: -1 if scorer.startswith("neg_") else 1 for name, scorer in scoring.items()}
    return {name: sign * found[f"test_{name}"] for name, sign in signs.items()}


def folds(count: int, repeats: int = 1, stratified: bool = True) -> Any:
    from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

    splitter = RepeatedStratifiedKFold if stratified else RepeatedKFold
    return splitter(n_splits=count, n_repeats=repeats, random_state=0)


def nested(path: str, jobs: int, estimator: Any, grid: dict[str, Any], **scoring: str) -> Scores:
    from sklearn.base import is_classifier
    from sklearn.model_selection import GridSearchCV

    features, target, model = load(path, estimator)
    splits = folds(5, stratified=is_classifier(estimator))
    named = {f"{model.steps[-1][0]}__{name}": values for name, values in grid.items()}
    search = GridSearchCV(model, named, cv=splits, scoring=next(iter(scoring.values())))
    return validate(search, features, target, splits, jobs, **scoring)


def cv(path: str, jobs: int) -> Scores:
    from sklearn.linear_model import LogisticRegression

    features, target, model = load(path, LogisticRegression())
    scoring = {name: name for name in ("accuracy", "balanced_accuracy", "f1", "roc_auc")}
    return validate(model, features, target, folds(10), jobs, **scoring)


def nested_logistic(path: str, jobs: int) -> Scores:
    from sklearn.linear_model import LogisticRegression

    return nested(path, jobs, LogisticRegression(), {"C": C_VALUES}, roc_auc="roc_auc")


def compare(path: str, jobs: int) -> Scores:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.tree import DecisionTreeClassifier

    features, target, preprocessing = load(path)
    scoring = {name: name for name in ("accuracy", "balanced_accuracy", "f1", "roc_auc")}
    estimators = {"logistic": LogisticRegression(), "tree": DecisionTreeClassifier(random_state=0)}
    return {
        f"{name}.{metric}": scores
        for name, estimator in estimators.items()
        for metric, scores in validate(
            make_pipeline(preprocessing[0], estimator),
            features,
            target,
            folds(10, 10),
            jobs,
            **scoring,
        ).items()
    }


def bootstrap(path: str, jobs: int) -> Scores:
    from mlxtend.evaluate import bootstrap_point632_score
    from sklearn.linear_model import LogisticRegression

    features, target, model = load(path, LogisticRegression())
    scores = bootstrap_point632_score(
        model, features.to_numpy(), target.to_numpy(), 200, ".632", random_seed=0
    )
    return {"accuracy": np.mean(scores)}


def holdout_predictions(path: str, estimator: Any, stratified: bool) -> tuple[Any, Any, Any]:
    from sklearn.model_selection import train_test_split

    features, target, model = load(path, estimator)
    train, test, known, truth = train_test_split(
        features, target, random_state=0, stratify=target if stratified else None
    )
    return model.fit(train, known), test, truth.to_numpy()


def intervals(path: str, jobs: int) -> Scores:
    from scipy import stats
    from sklearn import metrics
    from sklearn.linear_model import Ridge

    model, test, truth = holdout_predictions(path, Ridge(), stratified=False)
    functions = [
        metrics.mean_squared_error,
        metrics.root_mean_squared_error,
        metrics.mean_absolute_error,
        metrics.mean_absolute_percentage_error,
        metrics.r2_score,
    ]
    data = (truth, model.predict(test))
    options = {"n_resamples": 2000, "paired": True, "vectorized": False, "method": "percentile"}
    return {
        name: stats.bootstrap(
            data, function, rng=np.random.default_rng(0), **options
        ).confidence_interval
        for name, function in zip(REGRESSION_METRICS, functions, strict=True)
    }


def nested_ridge(path: str, jobs: int) -> Scores:
    from sklearn.linear_model import Ridge

    return nested(path, jobs, Ridge(), {"alpha": ALPHAS}, rmse="neg_root_mean_squared_error")


def nested_forest(path: str, jobs: int) -> Scores:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(random_state=0)
    return nested(path, jobs, forest, {"n_estimators": TREES}, roc_auc="roc_auc")


def leave_one_out(path: str, jobs: int) -> Scores:
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import LeaveOneOut

    features, target, model = load(path, LinearRegression())
    return validate(model, features, target, LeaveOneOut(), jobs, mse="neg_mean_squared_error")


def _classification_scores(truth: Any, predicted: Any, ranking: Any) -> Scores:
    from sklearn import metrics

    return {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
        "f1": metrics.f1_score(truth, predicted),
        "roc_auc": metrics.roc_auc_score(truth, ranking),
    }


def large_holdout(path: str, jobs: int) -> Scores:
    from sklearn.linear_model import LogisticRegression

    model, test, truth = holdout_predictions(path, LogisticRegression(), stratified=True)
    test = model[0].transform(test)
    return _classification_scores(truth, model[1].predict(test), model[1].decision_function(test))


def large_cv(path: str, jobs: int) -> Scores:
    from sklearn.linear_model import LogisticRegression

    features, target, model = load(path, LogisticRegression())
    scoring = {name: name for name in ("accuracy", "balanced_accuracy", "f1", "roc_auc")}
    return validate(model, features, target, folds(5, 5), jobs, **scoring)


def large_score(path: str, jobs: int) -> Scores:
    frame = pd.read_csv(path)
    return _classification_scores(frame.y, (frame.p >= 0.5).astype(int), frame.p)


if __name__ == "__main__":
    workload, file, job_count = sys.argv[1:]
    scores = globals()[workload](file, int(job_count))
    print(json.dumps({name: np.ravel(values).tolist() for name, values in scores.items()}))
