"""`rank` takes only models for models, and only folds or data sets for its rows."""

import numpy as np
import pandas as pd
import pytest
from harness import refused, report
from scipy.stats import wilcoxon

RNG = np.random.default_rng(2)
A = np.round(RNG.uniform(0.6, 0.8, 8), 3)
WIDE = pd.DataFrame(
    {
        "dataset": [f"set{n}" for n in range(8)],
        "a": A,
        "b": np.round(A + RNG.normal(0.03, 0.03, 8), 4),
    }
)
LONG = WIDE.melt("dataset", var_name="method", value_name="auc")


def ranked(frame, flags=""):
    frame.to_csv("scores.csv", index=False)
    found = report(f"rank scores.csv --rows datasets {flags}")
    assert list(found["models"]) == ["a", "b"] and found["plan"]["splits"] == 8
    assert found["comparisons"][0]["p"] == pytest.approx(wilcoxon(WIDE["a"], WIDE["b"]).pvalue)
    return found["data"]["ignored"]


def refusal(frame, *phrases):
    frame.to_csv("scores.csv", index=False)
    assert "--na" not in refused("rank scores.csv --rows datasets", *phrases)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("n_test", 40 + np.arange(8)),
        ("#Features", 3),
        ("fit_time", RNG.random(8)),
        ("a_std", RNG.random(8) / 50),
        ("Mean", (WIDE["a"] + WIDE["b"]) / 2),
        ("diff", WIDE["b"] - WIDE["a"]),
        ("domain", ["text", "image"] * 4),
    ],
)
def test_a_column_that_is_no_model_is_left_out(name, cells):
    assert name in ranked(WIDE.assign(**{name: cells}))


def test_a_column_on_another_scale_is_refused_until_it_is_dropped():
    frame = WIDE.assign(k=100 + np.arange(8))
    refusal(frame, "--drop 'k'")
    assert ranked(frame, "--drop k")["k"] == "dropped"


def test_a_baseline_may_be_called_mean():
    WIDE.assign(mean=0.5).to_csv("scores.csv", index=False)
    assert "mean" in report("rank scores.csv --rows datasets")["models"]


@pytest.mark.parametrize(
    "row",
    [
        ["Average rank", 1.9, 1.1],
        ["Avg.", 0.7, 0.73],
        ["FriedmanRank", 1.9, 1.1],
        ["W/T/L", "1/0/7", "7/0/1"],
    ],
)
def test_a_summary_row_is_left_out(row):
    assert row[0] in ranked(pd.concat([WIDE, pd.DataFrame([row], columns=WIDE.columns)]))


def test_a_long_table_is_named_and_then_read():
    refusal(LONG, "long table", "--model-column 'method' --value 'auc'")
    ranked(LONG, "--model-column method --value auc")


def test_a_row_for_each_model_is_named_and_then_read():
    turned = WIDE.set_index("dataset").T.reset_index(names="model")
    refusal(turned, "a row for each model", "--model-column 'model'")
    ranked(turned.assign(Average=[0.7, 0.73]), "--model-column model")
    searched = turned.set_axis(["params", *(f"split{n}_test_score" for n in range(8))], axis=1)
    refusal(searched, "--model-column 'params'")
    ranked(searched.assign(mean_fit_time=[3, 4], rank_test_score=[2, 1]), "--model-column params")


def test_metrics_are_not_taken_for_models():
    refusal(WIDE.rename(columns={"a": "accuracy", "b": "f1"}), "metrics and not models")
    refusal(pd.DataFrame({"fit_time": A, "score_time": A / 9, "test_score": A}), "--value")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Time-LLM", "resnet_se", "low-rank", "svm_cifar"])
def test_a_model_is_not_left_out_for_a_word_in_its_name(name):
    WIDE.assign(**{name: A + 0.01}).to_csv("scores.csv", index=False)
    assert name in report("rank scores.csv --rows datasets")["models"]


def test_a_model_that_failed_twice_and_rows_of_several_metrics_are_refused():
    WIDE.assign(c=["OOM", "OOM", *A[2:]]).to_csv("scores.csv", index=False)
    refused("rank scores.csv --rows datasets", "line 2", "'OOM'")
    refusal(pd.concat([WIDE.assign(metric="acc"), WIDE.assign(metric="loss")]), "several metrics")
    refusal(WIDE.assign(d=10 + np.arange(8), k=20), "--drop 'd'")


def test_a_mean_under_any_label_is_refused():
    last = pd.DataFrame([["Promedio", *WIDE[["a", "b"]].mean().round(4)]], columns=WIDE.columns)
    refusal(pd.concat([WIDE, last]), "line 10", "--keep-last-row")
