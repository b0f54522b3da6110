"""`rank` takes only models for models, and only folds or data sets for its rows."""

import numpy as np
import pandas as pd
import pytest
from harness import metric, refused, report, run, spec, table, values
from scipy import stats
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
    return [*found["data"]["ignored"], *found["data"].get("summary_rows", [])]


def refusal(frame, *phrases):
    frame.to_csv("scores.csv", index=False)
    assert "--na" not in refused("rank scores.csv --rows datasets", *phrases)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("n_test", 40 + np.arange(8)),
        ("#Features", 3),
        ("fit_time", 2 + 9 * RNG.random(8)),
        ("a_std", RNG.random(8) / 50),
        ("Mean", (WIDE["a"] + WIDE["b"]) / 2),
        ("diff", WIDE["b"] - WIDE["a"]),
        ("domain", ["text", "image"] * 4),
    ],
)
def test_a_column_that_may_be_no_model_is_asked_about(name, cells):
    frame = WIDE.assign(**{name: cells})
    refusal(frame, f"--drop '{name}'")
    assert name in ranked(frame, f"--drop '{name}'")


def test_a_model_on_another_scale_can_be_named_as_one():
    WIDE.assign(c=A / 9).to_csv("scores.csv", index=False)
    refused("rank scores.csv --rows datasets", "give each as a --value")
    assert (
        len(report("rank scores.csv --rows datasets --value a --value b --value c")["models"]) == 3
    )


def test_a_baseline_may_be_called_mean():
    WIDE.assign(mean=0.5).to_csv("scores.csv", index=False)
    assert "mean" in report("rank scores.csv --rows datasets")["models"]


@pytest.mark.parametrize(
    "row",
    [
        ["Average rank", 1.9, 1.1],
        ["Avg.", 0.7, 0.73],
    ],
)
def test_a_summary_row_is_left_out(row):
    assert row[0] in ranked(pd.concat([WIDE, pd.DataFrame([row], columns=WIDE.columns)]))
    text = " ".join(run("rank scores.csv --rows datasets").out.split())
    assert f"Left out: the summary row {row[0]}; the column dataset." in text


def test_a_long_table_is_named_and_then_read():
    refusal(LONG, "long table", "--model-column 'method' --value 'auc'")
    ranked(LONG, "--model-column method --value auc")


def test_a_row_for_each_model_is_named_and_then_read():
    turned = WIDE.set_index("dataset").T.reset_index(names="model")
    refusal(turned, "a row for each model", "--model-column 'model'")
    summed = turned.assign(Average=WIDE[["a", "b"]].mean().to_numpy())
    summed.to_csv("scores.csv", index=False)
    assert report("rank scores.csv --rows datasets --model-column model")["plan"]["splits"] == 8
    ranked(summed, "--model-column model --drop Average")
    searched = turned.set_axis(["params", *(f"split{n}_test_score" for n in range(8))], axis=1)
    refusal(searched, "--model-column 'params'")
    ranked(searched.assign(mean_fit_time=[3, 4], rank_test_score=[2, 1]), "--model-column params")


def test_metrics_are_not_taken_for_models_or_for_data_sets():
    crossed = {
        f"{model}_{one}": WIDE[model] + n / 99
        for model in "ab"
        for n, one in enumerate(("acc", "f1"))
    }
    refusal(WIDE[["dataset"]].assign(**crossed), "--drop 'a_f1' --drop 'b_f1'")
    refusal(pd.DataFrame({"fit_time": A, "score_time": A / 9, "test_score": A}), "--value")
    turned = WIDE.set_index("dataset").T.add_suffix("-acc")
    both = pd.concat(
        [turned, (turned / 2).rename(columns=lambda n: n.replace("acc", "f1"))], axis=1
    )
    both.reset_index(names="who").to_csv("scores.csv", index=False)
    error = refused("rank scores.csv --rows datasets --model-column who", "--drop 'set0-f1'")
    ranked(
        both.reset_index(names="who"), "--model-column who " + error.split("add ")[1].split(". ")[0]
    )


def test_a_column_that_holds_two_measures_is_refused():
    is_auc = LONG.dataset < "set4"
    mixed = LONG.assign(result=LONG.auc, auc=LONG.auc.where(is_auc), loss=LONG.auc.mask(is_auc))
    mixed.to_csv("scores.csv", index=False)
    line = "rank scores.csv --rows datasets --model-column method"
    refused(f"{line} --value result", "--value 'auc' --where 'auc!='")
    assert report(f"{line} --value auc --where 'auc!='")["plan"]["splits"] == 4


def test_rows_that_are_no_folds_and_folds_with_seeds():
    WIDE.rename(columns={"dataset": "started"}).assign(
        started=pd.date_range("2024-05-01", periods=8)
    ).to_csv("scores.csv", index=False)
    refused("rank scores.csv --rows folds", "do not look like folds")
    twice = pd.concat([LONG.assign(fold=0), LONG.assign(fold=1)]).rename(
        columns={"dataset": "task"}
    )
    twice["seed"] = RNG.integers(0, 10**6, 32)
    flags = "--model-column 'method' --value 'auc' --id 'task'"
    refusal(twice, flags)
    ranked(twice, flags)


def test_a_tie_goes_to_the_best_ranked_and_an_adjusted_p_is_called_so():
    WIDE[:4].assign(c=A[:4] + 0.2).to_csv("scores.csv", index=False)
    verdict = report("rank scores.csv --rows datasets")["verdict"]
    assert (verdict["tied"], verdict["choice"]) == (["a", "b", "c"], "c")
    assert "adjusted p = " in verdict["text"]


@pytest.mark.slow
def test_our_own_results_are_ranked_over_their_data_sets():
    spec(models={"flat": "DummyRegressor", "line": "Ridge"})
    expected = []
    for seed in range(3):
        values(seed=seed)
        own = report(f"holdout data.csv spec.yaml -o set{seed}.json")
        expected.append(metric(own, "mae", "line")["estimate"])
    found = report("rank set0.json set1.json set2.json --rows datasets --value mae")
    assert metric(found, "score", "line")["scores"] == pytest.approx(expected)
    assert (found["verdict"]["best"], found["higher_is_better"]) == ("line", {"score": False})
    for name, direction in (("set0", ""), ("set1", ":lower")):
        values(seed=len(direction))
        report(f"score data.csv --value a{direction} --value b{direction} -o {name}.json")
    refused("rank set0.json set1.json", "better the other way")
    refused("rank set0.json set0.json --rows datasets", "each must be of other data")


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


def test_a_p_of_ranks_is_told_apart_from_the_interval_of_the_mean():
    WIDE.to_csv("scores.csv", index=False)
    assert "p is for the ranks" in run("rank scores.csv --rows datasets").out
    assert "p is for" not in run("rank scores.csv --rows datasets --test paired-t").out


def test_a_file_that_is_named_after_a_loss():
    old = np.random.default_rng(0).normal(5, 0.2, 10)
    for name in ("cv_rmse.csv", "house_price.csv"):
        table(name, old=old, new=old + np.linspace(0.5, 0.7, 10))
    refused("rank cv_rmse.csv --rows folds", "[backward-rule]", "'cv_rmse'")
    report("rank cv_rmse.csv --rows folds --lower-is-better")
    report("rank house_price.csv --rows folds")


@pytest.mark.parametrize("labels", [["repeat", "fold"], ["fold"]])
def test_five_by_two_finds_the_repeats_of_a_table_that_is_sorted_by_fold(labels):
    old, gains = np.random.default_rng(0).normal([[0.8], [0.01]], 0.02, (2, 10)).round(4)
    frame = pd.DataFrame({"repeat": np.arange(10) // 2, "fold": np.arange(10) % 2})[labels]
    frame = frame.assign(old=old, new=old + gains).sort_values("fold", kind="stable")
    frame.to_csv("scores.csv", index=False)
    statistic = (gains**2).sum() / (2 * gains.reshape(5, 2).var(axis=1, ddof=1).sum())
    (pair,) = report("rank scores.csv --test 5x2cv-f")["comparisons"]
    assert pair["p"] == pytest.approx(stats.f.sf(statistic, 10, 5))
