"""A doubt that one command or layout raises must not be lost in another."""

import numpy as np
import pandas as pd
import pytest
from harness import classes, doubt_codes, refused, report, run, table, warning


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


@pytest.mark.parametrize(("folds", "code"), [([0, 1, 3, 4, 6, 8, 9], 1), (range(7), 0)])
def test_rank_misses_a_fold_as_score_does(rng, folds, code):
    old, new = rng.normal(0.8, 0.005, (2, 7))
    table(fold=folds, old=old, new=new)
    found = report("rank data.csv --rows folds --require 'new.score >= 0.7'", code)
    assert ("2, 5 and 7" in warning(found, "unused-rows")) == bool(code)


@pytest.mark.parametrize("command", ["rank --rows folds", "score"])
@pytest.mark.parametrize("column", ["metric", "judge"])
def test_models_that_were_scored_in_different_ways(rng, command, column):
    rows = {"fold": [*range(10)] * 2, "model": np.repeat(["old", "new"], 10), "v": rng.random(20)}
    line = f"{command} data.csv --id fold --model-column model --value v"
    table(**rows, **{column: "f1"})
    assert not doubt_codes(line)
    table(**rows, **{column: np.repeat(["f1", "accuracy"], 10)})
    refused(line, "[unlike-scales]", "'f1' and 'accuracy'")
