"""Infinities and huge whole numbers, which a model of the user's may take as they are."""

import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import report, warning, write
from lightgbm import LGBMClassifier, LGBMRegressor

TEAM = """
    import lightgbm

    def build():
        return lightgbm.{}(n_estimators=10, verbose=-1)
"""


def rows(seed, has_classes):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(400, 3)), columns=[*"abc"])
    y = frame["a"] + rng.normal(size=400)
    infinities = rng.choice([np.inf, -np.inf], 400)
    frame["ratio"] = np.where(rng.random(400) < 0.1, infinities, rng.random(400))
    frame["hash"] = rng.integers(2**62, 2**63 - 1, 400)
    return frame.assign(y=(y > 0.3).astype(int) if has_classes else y)


@pytest.mark.parametrize("kind", [LGBMClassifier, LGBMRegressor])
@pytest.mark.parametrize("model", ["m.joblib", "team:build"])
@pytest.mark.parametrize("leaks", [False, True])
def test_they_neither_trouble_the_checks_nor_hide_a_leak(kind, model, leaks):
    training, tested = (rows(seed, kind is LGBMClassifier) for seed in (0, 1))
    for frame in (training, tested) if leaks else ():
        frame["c"] = (frame["y"] + frame["c"] / 100).where(np.isfinite(frame["ratio"]), np.inf)
    tested.to_csv("data.csv", index=False)
    joblib.dump(kind(verbose=-1).fit(training.drop(columns="y"), training["y"]), "m.joblib")
    write("team.py", TEAM.format(kind.__name__))
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = report(f"holdout data.csv {model} --target y")
    assert not [(one.filename, one.lineno) for one in caught if one.category is RuntimeWarning]
    assert ("'c' looks like a leak" in warning(found, "leakage")) == leaks
