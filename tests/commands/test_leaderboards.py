"""A leaderboard's average is no further data set, wherever it stands."""

import numpy as np
import pandas as pd
import pytest
from harness import limits, refused, report
from scipy import stats


def board(average):
    old = np.array([61.2, 78.45, 66.1, 70.37, 74.9, 63.58])
    new = old + np.array([2.1, -0.4, 1.8, 3.3, -0.2, 2.25])
    tasks = pd.Index(["ARC", "Swag", "MMLU", "Truth", "Wino", "GSM"], name="dataset")
    scores = pd.DataFrame({"new": new, "old": old}, tasks)
    means = scores.mean().round(2).to_frame(average).T
    return pd.concat([means, scores]).rename_axis("dataset"), stats.ttest_rel(new, old)


@pytest.mark.parametrize("has_rows_of_models", [True, False])
def test_a_leading_average_is_left_out(has_rows_of_models):
    frame, expected = board("Average")
    (frame.T.rename_axis("model") if has_rows_of_models else frame).to_csv("board.csv")
    flag = "--model-column model" * has_rows_of_models
    (pair,) = report(f"rank board.csv --rows datasets {flag}")["comparisons"]
    assert limits(pair["difference"]) == pytest.approx(tuple(expected.confidence_interval()))


def test_a_leading_mean_under_another_name_is_refused():
    board("Score")[0].T.rename_axis("model").to_csv("board.csv")
    refused("rank board.csv --rows datasets --model-column model", "--drop 'Score'")
    board("Score")[0].to_csv("board.csv")
    refused("rank board.csv --rows datasets", "The first row equals the mean")


@pytest.mark.parametrize("name", ["Overall", "Macro avg"])
def test_the_names_of_the_data_sets_need_not_come_first(name):
    board(name)[0].reset_index()[["new", "old", "dataset"]].to_csv("board.csv", index=False)
    assert report("rank board.csv --rows datasets")["data"]["summary_rows"] == [name]
