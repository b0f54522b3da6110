"""A forest shows its training rows also where new rows often have a twin among them."""

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes
from sklearn.ensemble import RandomForestClassifier


@pytest.mark.parametrize("seen", [0, 400])
def test_tested_rows_that_match_more_often_than_twins_explain(seen):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, [40, 12, 8], (3_000, 3)), columns=list("abc"))
    y = 1 * (frame.a / 20 + rng.logistic(size=3_000) > 1)
    forest = RandomForestClassifier(random_state=0).fit(frame[: 2_000 + seen], y[: 2_000 + seen])
    joblib.dump(forest, "m.joblib")
    frame.assign(y=y)[2_000:].to_csv("data.csv", index=False)
    assert ("duplicate-rows" in doubt_codes("holdout data.csv m.joblib --target y")) == bool(seen)
