"""A doubt that one command or layout raises must not be lost in another."""

import numpy as np
import pandas as pd
import pytest
from harness import classes, report, run, warning


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("is_leaky", [True, False])
@pytest.mark.parametrize(
    "arguments",
    [
        "p.csv",
        "p.csv --by truth",
        "p.csv --id row",
        "p.csv --where row!={first}",
        "old=sound.csv new=p.csv --id row",
    ],
)
def test_saved_predictions_keep_their_doubts_under_any_flags(arguments, is_leaky):
    frame = classes(400)
    run("holdout data.csv LogisticRegression --target y --feature a --predictions sound.csv")
    if is_leaky:
        frame.assign(c=(frame.y == "yes") * 1e-6).to_csv("data.csv", index=False)
    run("holdout data.csv RandomForestClassifier --target y --predictions p.csv")
    first = pd.read_csv("p.csv").row[0]
    found = report(f"score {arguments.format(first=first)} --target truth --proba p_yes")
    assert ("'c'" in warning(found, "leakage")) == is_leaky
