"""A trained file scores as it does when its own library loads it."""

from pathlib import Path

import numpy as np
import pytest
import xgboost
from catboost import CatBoostClassifier
from harness import classes, metric, report, table
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mean_absolute_error, ndcg_score, roc_auc_score

pytestmark = pytest.mark.slow


def test_an_early_stopped_ranker_uses_only_its_best_rounds():
    rng, queries = np.random.default_rng(0), np.arange(300) // 10
    a, b = rng.normal(size=(2, 300))
    frame = table(a=a, b=b, q=queries, y=np.digitize(a + b + rng.normal(size=300), [0, 1, 2]))
    features, other = frame[["a", "b"]], frame[["a", "b"]] + rng.normal(0, 0.5, (300, 2))
    ranker = xgboost.XGBRanker(n_estimators=30, max_depth=1, n_jobs=1)
    ranker.fit(other, frame.y, qid=queries).get_booster().set_attr(best_iteration="0")
    ranker.save_model("m.json")
    expected = ndcg_score(
        frame.y.to_numpy().reshape(-1, 10), ranker.predict(features).reshape(-1, 10)
    )
    found = report("holdout data.csv m.json --target y --group q --metric ndcg")
    assert metric(found, "ndcg")["estimate"] == pytest.approx(expected)


@pytest.mark.parametrize("export", ["unsorted classes", "with its list of classes"])
def test_an_onnx_file_gives_each_class_its_own_probability(export):
    training = classes(200, 1, name="train.csv", labels=("stay", "churn"))
    frame, features = classes(200, labels=("stay", "churn")), ["a", "b"]
    if export == "unsorted classes":
        model = CatBoostClassifier(
            20, class_names=["stay", "churn"], verbose=False, allow_writing_files=False
        )
        model.fit(training[features], training.y).save_model("m.onnx", format="onnx")
    else:
        rows = training[features].to_numpy(np.float32)
        model = LogisticRegression().fit(rows, training.y)
        options = {"zipmap": False, "output_class_labels": True}
        Path("m.onnx").write_bytes(to_onnx(model, rows[:1], options=options).SerializeToString())
    chances = model.predict_proba(frame[features].to_numpy())[
        :, list(model.classes_).index("churn")
    ]
    found = report("holdout data.csv m.onnx --target y --positive churn --feature a --feature b")
    expected = roc_auc_score(frame.y == "churn", chances)
    assert metric(found, "roc_auc")["estimate"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("booster", ["gbtree", "gblinear"])
def test_a_bare_booster_of_counts_that_are_only_0_and_1(booster):
    training, frame = classes(200, 1, (0, 1), name="train.csv"), classes(200, labels=(0, 1))
    settings = {"booster": booster, "objective": "count:poisson", "nthread": 1}
    model = xgboost.train(settings, xgboost.DMatrix(training[["a", "b"]], training.y))
    model.save_model("m.json")
    expected = mean_absolute_error(frame.y, model.predict(xgboost.DMatrix(frame[["a", "b"]])))
    found = report("holdout data.csv m.json --target y --metric mae")
    assert metric(found, "mae")["estimate"] == pytest.approx(expected)
