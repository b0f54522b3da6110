"""Tables that were cleaned with the help of the target, each beside one that was not."""

import numpy as np
import pandas as pd
import pytest
from harness import report, warning


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("keys", [["job", "y"], ["job"]])
def test_gaps_that_were_filled_by_class_and_category(rng, keys):
    frame = pd.DataFrame({"job": rng.choice(list("abc"), 2_000), "y": rng.integers(0, 2, 2_000)})
    income = pd.Series(rng.normal(100, 15, 2_000).round()).mask(rng.random(2_000) < 0.2)
    averages = income.groupby([frame[key] for key in keys]).transform("mean")
    frame.assign(income=income.fillna(averages)).to_csv("data.csv", index=False)
    found = report("cv data.csv LogisticRegression --target y --dry-run")
    assert ("each class's average" in warning(found, "leakage")) == ("y" in keys)
