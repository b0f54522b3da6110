"""A boosted regression of a skewed target, of whose training rows a third are tested."""

import joblib
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from harness import run
from lightgbm import LGBMRegressor
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from xgboost import XGBRegressor

from resample_cli.checks import kept_rows

BOOSTERS = [
    LGBMRegressor(n_estimators=200, verbose=-1, n_jobs=1),
    XGBRegressor(n_estimators=60, n_jobs=1),
    CatBoostRegressor(iterations=200, learning_rate=0.3, verbose=0, allow_writing_files=False),
    HistGradientBoostingRegressor(max_iter=200),
    GradientBoostingRegressor(max_depth=5, random_state=0),
]


@pytest.mark.parametrize("booster", BOOSTERS, ids=lambda one: type(one).__name__)
def test_its_late_rounds_tell_training_rows_from_new_targets(booster, monkeypatch):
    # This leaves only the sign that is under test.
    monkeypatch.setattr(kept_rows, "MODESTY_OF_MANY", np.inf)
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(1_800, 4))).add_prefix("x")
    trained_on, later = np.exp(features["x0"].to_numpy() / 2 + rng.normal(0, 0.3, (2, 1_800)))
    joblib.dump(booster.fit(features, trained_on), "m.joblib")
    for targets, is_seen in ((trained_on, True), (later, False)):
        features.assign(y=targets)[:600].to_csv("data.csv", index=False)
        assert ("was trained on" in run("holdout data.csv m.joblib --target y").err) == is_seen
