"""A trained file scores as it does when its own library loads it."""

import numpy as np
import pytest
import xgboost
from harness import metric, report, table
from sklearn.metrics import ndcg_score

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
