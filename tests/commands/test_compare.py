"""compare, score, rank and size, against published values and other implementations."""

import math

import baycomp
import numpy as np
import pandas as pd
import pytest
from harness import classes, limits, metric, refused, report, run, spec, table, values, warning
from scipy import stats
from statsmodels.stats import contingency_tables, multitest, proportion

from resample_cli.inference import textbook

TWO = "score data.csv --target truth --pred a --pred b"


def pair(found):
    (comparison,) = found["comparisons"]
    return comparison


def discordant(both, only_a, only_b, neither):
    counts = [both, only_a, only_b, neither]
    truth = np.arange(sum(counts)) % 2
    table(
        truth=truth,
        a=truth ^ np.repeat([0, 0, 1, 1], counts),
        b=truth ^ np.repeat([0, 1, 0, 1], counts),
    )


@pytest.mark.slow
@pytest.mark.parametrize(("b", "c"), [(25, 15), (11, 1), (5, 5), (0, 7)])
def test_mcnemar_in_its_four_forms(b, c):
    discordant(40, b, c, 6)
    counts = [[40, b], [c, 6]]
    exact = contingency_tables.mcnemar(counts).pvalue
    point = stats.binom.pmf(b, b + c, 0.5)
    expected = {
        "mcnemar": 1 - point / 2 if b == c else exact - point,
        "mcnemar-exact": exact,
        "mcnemar-chi2": contingency_tables.mcnemar(counts, exact=False, correction=False).pvalue,
        "mcnemar-corrected": 1
        if b == c
        else contingency_tables.mcnemar(counts, exact=False).pvalue,
    }
    for test, p in expected.items():
        found = pair(report(f"{TWO} --test {test}"))
        assert (found["p"], found["table"]) == (pytest.approx(p), counts)


def test_mcnemars_published_values():
    assert textbook.mcnemar_chi2(25, 15, 1) == pytest.approx((2.025, 0.154729), abs=5e-7)
    assert textbook.mcnemar_exact(11, 1)[1] == pytest.approx(0.006348, abs=5e-7)


def test_newcombes_interval_and_its_sign_for_a_loss():
    discordant(36, 12, 2, 0)
    # Newcombe (1998), paired data, method 10.
    assert limits(pair(report(TWO))["difference"]) == pytest.approx((0.0569, 0.3404), abs=5e-5)
    by_error = pair(report(f"{TWO} --metric error"))
    assert limits(by_error["difference"]) == pytest.approx((-0.3404, -0.0569), abs=5e-5)
    assert (by_error["test"], by_error["better"]) == ("mcnemar", "a")


def test_unpaired_proportions_warn():
    discordant(40, 25, 15, 20)
    found = report(f"{TWO} --test proportions")
    assert (pair(found)["statistic"], pair(found)["p"]) == pytest.approx(
        proportion.proportions_ztest([65, 55], 100)
    )
    expected = proportion.confint_proportions_2indep(65, 100, 55, 100, method="newcomb")
    assert limits(pair(found)["difference"]) == pytest.approx(expected)
    assert warning(found, "misleading-test")


def test_stuart_maxwell():
    counts = np.array([[20, 10, 5], [3, 30, 15], [0, 5, 40]])
    a, b = (np.repeat(axis.ravel(), counts.ravel()) for axis in np.indices((3, 3)))
    table(truth=a, a=a, b=b)
    found = report(f"{TWO} --test stuart-maxwell")
    assert (pair(found)["statistic"], pair(found)["p"]) == pytest.approx(
        (13.765, 0.001026), rel=5e-4
    )
    assert pair(found)["p"] == pytest.approx(
        contingency_tables.SquareTable(counts, False).homogeneity().pvalue
    )
    assert pair(found)["better"] is None
    assert "different rates" in found["verdict"]["text"]


def test_cochrans_q_comes_first_with_three_models():
    patterns = {
        (0, 0, 0): 80,
        (0, 0, 1): 2,
        (0, 1, 1): 2,
        (1, 0, 0): 9,
        (1, 0, 1): 1,
        (1, 1, 0): 3,
        (1, 1, 1): 3,
    }
    wrong = np.repeat(list(patterns), list(patterns.values()), axis=0)
    table(truth=0, a=wrong[:, 0], b=wrong[:, 1], c=wrong[:, 2])
    found = report(f"{TWO} --pred c --metric accuracy")
    assert found["omnibus"] == {
        "test": "cochran-q",
        "statistic": pytest.approx(7.5294, abs=5e-5),
        "p": pytest.approx(0.02317, abs=5e-6),
    }
    assert found["omnibus"]["p"] == pytest.approx(contingency_tables.cochrans_q(wrong).pvalue)
    assert [(c["a"], c["b"]) for c in found["comparisons"]] == [("a", "b"), ("a", "c"), ("b", "c")]
    against = report(f"{TWO} --pred c --baseline b --correction bonferroni")["comparisons"]
    assert [(c["a"], c["b"], c["p_adjusted"]) for c in against] == [
        (c["a"], c["b"], min(1, 2 * c["p"])) for c in against
    ]
    assert len(against) == 2


def test_delongs_test_against_the_pairwise_definition():
    rng = np.random.default_rng(0)
    truth = rng.random(80) < 0.4
    a, b = (rng.integers(0, 8, 80) + gain * truth for gain in (4, 1))
    table(truth=truth, a=a / 20, b=b / 20)
    gap = (np.sign(a[truth][:, None] - a[~truth]) - np.sign(b[truth][:, None] - b[~truth])) / 2
    error = math.sqrt(
        gap.mean(1).var(ddof=1) / truth.sum() + gap.mean(0).var(ddof=1) / (~truth).sum()
    )
    found = pair(report("score data.csv --target truth --proba a --proba b --metric roc_auc"))
    assert (found["test"], found["statistic"]) == ("delong", pytest.approx(gap.mean() / error))
    assert found["p"] == pytest.approx(2 * stats.norm.sf(abs(gap.mean() / error)))


def test_the_paired_bootstrap_agrees_with_scipy_and_takes_groups_as_units():
    rng = np.random.default_rng(0)
    frame = table(truth=np.zeros(60), a=rng.normal(0, 1, 60), b=rng.normal(0, 1.3, 60))
    gaps = (frame.a.abs() - frame.b.abs()).to_numpy()
    expected = stats.bootstrap([gaps], np.mean, n_resamples=2000, rng=np.random.default_rng(0))
    found = pair(report(f"{TWO} --metric mae --task regression --test bootstrap"))
    assert found["statistic"] == pytest.approx(
        gaps.mean() / expected.standard_error * math.sqrt(59 / 60)
    )
    assert found["p"] == pytest.approx(stats.ttest_1samp(gaps, 0).pvalue, rel=0.15)
    pd.concat([frame.assign(g=range(60))] * 5).to_csv("data.csv", index=False)
    assert pair(report(f"{TWO} --metric mae --task regression --group g --test bootstrap"))[
        "p"
    ] == pytest.approx(found["p"])


@pytest.mark.parametrize(
    ("correction", "method", "published"),
    [
        ("bonferroni", "bonferroni", [0.03, 0.12, 0.09]),
        ("holm", "holm", [0.03, 0.06, 0.06]),
        ("bh", "fdr_bh", [0.03, 0.04, 0.04]),
    ],
)
def test_corrections(correction, method, published):
    assert textbook.adjust([0.01, 0.04, 0.03], correction) == pytest.approx(published)
    many = np.random.default_rng(0).random(12) ** 3
    assert textbook.adjust(list(many), correction) == pytest.approx(
        multitest.multipletests(many, method=method)[1]
    )


def test_the_range_test_is_tukeys():
    samples = np.random.default_rng(0).normal([[0], [0.3], [1]], 1, (3, 9))
    error = math.sqrt(samples.var(axis=1, ddof=1).mean() * 2 / 9)
    p = 2 * stats.t.sf(np.ptp(samples.mean(axis=1)) / error, 24)
    assert textbook.range_test(p, 3, 24)[1] == pytest.approx(stats.tukey_hsd(*samples).pvalue.min())


def test_rank_by_folds():
    frame = table(A=[0.18, 0.21, 0.17, 0.20, 0.19], B=[0.16, 0.20, 0.15, 0.19, 0.16])
    line = "rank data.csv --rows folds --lower-is-better"
    corrected, naive = pair(report(line)), report(f"{line} --test paired-t")
    assert corrected["difference"]["estimate"] == pytest.approx(0.018)
    assert (corrected["statistic"], corrected["p"]) == pytest.approx((3.207, 0.0327), rel=2e-3)
    assert corrected["p"] == pytest.approx(
        2 * min(baycomp.two_on_single(frame.A.to_numpy(), frame.B.to_numpy()))
    )
    assert (corrected["better"], corrected["wins"]) == ("B", {"a": 0, "b": 5, "ties": 0})
    assert (pair(naive)["statistic"], pair(naive)["p"]) == pytest.approx((4.811, 0.0086), rel=3e-3)
    assert pair(naive)["p"] == pytest.approx(stats.ttest_rel(frame.A, frame.B).pvalue)
    assert "optimistic" in warning(naive, "misleading-test")


@pytest.mark.parametrize(
    ("rows_gained", "t", "f"),
    [
        ([-3, -2, 1, -3, -2, 0, -1, -2, 2, -2], (-1.539, 0.184), (1.053, 0.509)),
        ([21, 24, 24, 19, 22, 31, 22, 21, 25, 19], (5.386, 0.003), (34.934, 0.0005)),
    ],
)
def test_five_by_two_published_values(rows_gained, t, f):
    table(A=0.5 + np.array(rows_gained) / 75, B=0.5)
    for test, expected in (("5x2cv-t", t), ("5x2cv-f", f)):
        found = pair(report(f"rank data.csv --rows folds --folds 2 --test {test}"))
        assert (found["statistic"], found["p"]) == pytest.approx(expected, abs=6e-4)


def test_rank_over_data_sets():
    scores = np.random.default_rng(0).integers(0, 12, (14, 3)) + np.array([0, 3, 9])
    table(
        problem=[f"set {i}" for i in range(14)],
        a=scores[:, 0] / 100,
        b=scores[:, 1] / 100,
        c=scores[:, 2] / 100,
    )
    found = report("rank data.csv --rows datasets")
    assert (found["omnibus"]["statistic"], found["omnibus"]["p"]) == pytest.approx(
        tuple(stats.friedmanchisquare(*scores.T))
    )
    raw = [stats.wilcoxon(scores[:, i], scores[:, j]).pvalue for i, j in ((0, 1), (0, 2), (1, 2))]
    assert [c["p_adjusted"] for c in found["comparisons"]] == pytest.approx(
        multitest.multipletests(raw, method="holm")[1]
    )
    assert [m["mean_rank"] for m in found["models"].values()] == pytest.approx(
        stats.rankdata(-scores, axis=1).mean(0)
    )
    assert found["verdict"]["winner"] == "c"
    refused("rank data.csv", "--rows folds")
    refused("rank data.csv --rows folds --test wilcoxon", "share their training rows")
    refused("rank data.csv --rows folds --folds 4", "whole repeats")


def test_the_same_gap_on_every_fold_is_said_in_words():
    table(A=[0.81, 0.72, 0.93, 0.64], B=[0.80, 0.71, 0.92, 0.63])
    found = report("rank data.csv --rows folds")
    assert (pair(found)["statistic"], pair(found)["p"]) == (None, None)
    assert "same difference" in found["verdict"]["text"]


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "binds"), [(3, False), (0, True)])
def test_the_corrected_t_has_its_floor_where_rows_are_at_hand(seed, binds):
    classes(60, seed=seed)
    found = report("compare data.csv SVC LogisticRegression --target y --predictions p.csv")
    lines = pd.read_csv("p.csv")
    right = (lines.truth == lines.prediction).to_numpy(float).reshape(2, 5, 60)
    by_row = (right[0] - right[1]).var(axis=1, ddof=1).mean() / 60
    gaps = np.subtract(*(metric(found, "accuracy", name)["scores"] for name in found["models"]))
    variance = max(gaps.var(ddof=1) * (1 / 25 + 1 / 4), 1.3 * by_row)
    assert (variance == 1.3 * by_row) == binds
    gap_of_row = pd.Series((right[0] - right[1]).ravel()).groupby(lines.row[:300]).mean()
    assert gap_of_row.var() / 60 > 0.4 * by_row
    variance += max(gaps.var(ddof=1) - 5 * by_row, 0)
    assert limits(pair(found)["difference"]) == pytest.approx(
        stats.t.interval(0.95, 24, gaps.mean(), math.sqrt(variance))
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "test",
    [
        "corrected-t",
        "paired-t",
        "5x2cv-t",
        "5x2cv-f",
        "mcnemar",
        "mcnemar-exact",
        "mcnemar-chi2",
        "mcnemar-corrected",
        "delong",
        "bootstrap",
        "proportions",
        "stuart-maxwell",
    ],
)
def test_identical_models_give_p_one(test):
    classes(60)
    found = report(f"compare data.csv a=SVC b=SVC c=SVC --target y --test {test}")
    assert (found["plan"]["splits"] == 1) == (not test.endswith(("-t", "-f")))
    assert found["omnibus"]["p"] == 1
    for comparison in found["comparisons"]:
        assert (comparison["p"], comparison["better"], comparison["note"]) == (
            1,
            None,
            "identical predictions",
        )
        assert limits(comparison["difference"]) == (0, 0)


@pytest.mark.parametrize(
    "flags", ["--rows datasets", "--rows folds", "--test 5x2cv-t", "--test 5x2cv-f"]
)
def test_identical_columns_give_p_one(flags):
    table(a=np.linspace(0.5, 0.9, 10), b=np.linspace(0.5, 0.9, 10))
    assert pair(report(f"rank data.csv {flags}"))["p"] == 1


@pytest.mark.slow
def test_does_a_feature_help():
    values(200)
    models = {
        "without_a": {"estimator": "Ridge", "drop": ["a"]},
        "without_b": {"estimator": "Ridge", "drop": ["b"]},
        "all": "Ridge",
    }
    spec(models=models)
    found = report("compare data.csv spec.yaml --margin 0.05 --final-test 0.2")
    assert [(c["better"], c["equivalent"]) for c in found["comparisons"]] == [
        ("without_b", False),
        ("all", False),
        (None, True),
    ]
    for comparison in found["comparisons"]:
        a, b = (metric(found, "rmse", comparison[side])["estimate"] for side in "ab")
        assert comparison["difference"]["estimate"] == pytest.approx(a - b)
    verdict = found["verdict"]
    assert (verdict["winner"], verdict["choice"], found["final_test"]["model"]) == (
        None,
        "without_b",
        "without_b",
    )
    for phrase in ("is lower by", "practically equivalent", "first listed"):
        assert phrase in verdict["text"]
    assert "optimistic" not in verdict["text"]
    shown = run("compare data.csv spec.yaml --per-split -v").out
    for phrase in ("Split by split", "without_a − all", "time per split", "optimistic"):
        assert phrase in shown


def test_no_winner_where_the_omnibus_test_finds_nothing():
    discordant(40, 9, 2, 9)
    frame = pd.read_csv("data.csv")
    rng = np.random.default_rng(0)
    frame.assign(**{name: frame.truth ^ (rng.random(60) < 0.25) for name in "cde"}).astype(
        int
    ).to_csv("data.csv", index=False)
    found = report(f"{TWO} --pred c --pred d --pred e --correction none")
    assert found["comparisons"][0]["p_adjusted"] < 0.05 < found["omnibus"]["p"]
    assert {comparison["better"] for comparison in found["comparisons"]} == {None}
    assert found["verdict"]["winner"] is None


def test_a_searched_model_is_tuned_inside_each_split():
    values()
    spec(
        models={
            "plain": "Ridge",
            "tuned": {"estimator": "KNeighborsRegressor", "search": {"n_neighbors": [1, 4, 9]}},
        }
    )
    compared, nested = (
        report(f"{command} data.csv spec.yaml --repeats 1") for command in ("compare", "nested")
    )
    assert metric(compared, "rmse", "tuned") == metric(nested, "rmse", "tuned")


@pytest.mark.slow
def test_a_best_model_no_better_than_a_constant_warns():
    line = "compare data.csv SVC LogisticRegression --target y"
    classes(signal=0)
    assert warning(report(line), "no-better-than-constant")
    classes()
    assert not warning(report(line), "no-better-than-constant")


def test_several_specs_keep_their_own_features_and_add_up_their_metrics():
    values(zip=[1, 2, 3, 4] * 20)
    spec("old.yaml", features=["b", "zip"], metrics=["mae"], models={"m": "Ridge"})
    spec(
        "new.yaml",
        categorical=["zip"],
        metrics=["r2"],
        require=["m.r2 > 0"],
        models={"m": "Ridge", "n": "Lasso"},
    )
    found = report("compare data.csv old=old.yaml new=new.yaml")
    assert list(found["models"]) == ["old", "new.m", "new.n"]
    assert list(found["models"]["old"]["metrics"]) == ["mae", "r2"]
    assert found["gates"][0]["model"] == "new.m"
    assert metric(found, "mae", "old") == metric(report("cv data.csv old.yaml"), "mae")
    refused("compare data.csv old.yaml new.yaml", "Two models are named 'm'")
    spec("new.yaml", plan={"folds": 3}, models={"n": "Ridge"})
    refused("compare data.csv old.yaml new.yaml", "disagree on `plan`")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--test mcnemar --folds 5", "one test set"),
        ("--test corrected-t --test-size 0.3", "several splits"),
        ("--test mcnemar --metric f1", "accuracy or error"),
        ("--test delong --metric accuracy", "roc_auc"),
        ("--test mcnemar --group g", "independent"),
        ("--test 5x2cv-t --folds 5", "2 folds"),
        ("--test 5x2cv-t --test-size 0.3 --repeats 10", "2 folds"),
        ("--test wilcoxon", "data sets"),
        ("--baseline svm", "Did you mean 'SVC'"),
        ("--model SVC", "two or more"),
    ],
)
def test_an_invalid_comparison_is_refused_with_the_reason(flags, phrase):
    classes(g=np.arange(120) // 4)
    refused(f"compare data.csv SVC LogisticRegression --target y {flags}", phrase)


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["", "--group g", "--time g"])
@pytest.mark.parametrize(("make", "models"), [(classes, "SVC GaussianNB"), (values, "Ridge Lasso")])
def test_score_repeats_the_analysis_of_the_run_that_saved_the_file(make, models, flags):
    make(120, g=np.arange(120) // 2)
    # The room for a long tail also reads the training targets, which the file lacks.
    asked = "--metric median_ae --metric mape" if make is values else ""
    line = f"compare data.csv {models} --target y --test-size 0.5 --predictions p.csv"
    fitted, scored = report(f"{line} {flags} {asked}"), report(f"score p.csv {asked}")
    for pair in scored["comparisons"]:
        assert pair.pop("gained") + pair.pop("lost") <= 60
        assert pair.pop("counted_by", None) == ("mae" if make is values else None)
    for model in fitted["models"].values():
        del model["recipe"]
    assert (scored["models"], scored["comparisons"]) == (fitted["models"], fitted["comparisons"])


def test_score_reads_scores_and_probability_columns():
    table(
        truth=list("aabbc"),
        q_a=[0.8, 0.3, 0.1, 0.2, 0.1],
        q_b=[0.1, 0.6, 0.8, 0.7, 0.1],
        q_c=[0.1, 0.1, 0.1, 0.1, 0.8],
    )
    found = report(
        "score data.csv --target truth --proba-prefix q_ --metric accuracy --metric log_loss"
    )
    assert metric(found, "accuracy", "q_")["estimate"] == 0.8
    assert metric(found, "log_loss")["estimate"] == pytest.approx(
        -np.log([0.8, 0.3, 0.8, 0.7, 0.8]).mean()
    )
    table(truth=["churn", "churn", "stay", "stay", "stay"], p=[0.9, 0.35, 0.4, 0.2, 0.1])
    found = report(
        "score data.csv --target truth --proba p --threshold 0.3 --metric recall --metric roc_auc"
    )
    assert [metric(found, name)["estimate"] for name in ("recall", "roc_auc")] == pytest.approx(
        [1, 5 / 6]
    )


def test_score_counts_a_class_that_only_the_predictions_have():
    table(truth=["cat", "dog"] * 5, said=["Cat ", "dog"] * 4 + ["I cannot say", "dog"])
    found = report("score data.csv --target truth --pred said")
    assert found["data"]["classes"] == ["I cannot say", "cat", "dog"]
    assert metric(found, "accuracy")["estimate"] == 0.9


@pytest.mark.slow
def test_score_refuses_what_it_cannot_read_safely():
    table(
        truth=[0, 1, 1, 0],
        a=[0, 1, None, 0],
        p=[0.2, 0.7, 0.6, 0.1],
        x0=0.5,
        x1=0.9,
        words=list("nyyn"),
    )
    line = "score data.csv --target truth"
    refused(f"{line} --pred a", "line 4", "no prediction")
    refused(f"{line} --pred p", "--proba")
    refused(f"{line} --pred words", "no label in common")
    refused(f"{line} --proba-prefix x", "add up to 1")
    refused(line, "--pred COL")
    values()
    report("cv data.csv Ridge --target y --predictions p.csv")
    refused("score p.csv", "several splits")


def test_size():
    assert report("size --rate 0.15 --half-width 0.025")["rows"] == 784
    assert report("size --sd 4 --half-width 0.5 --level 0.99")["rows"] == math.ceil(
        (8 * stats.norm.ppf(0.995)) ** 2
    )
    refused("size --rate 0.15", "--half-width")
    refused("size --rate 0.15 --half-width 2.5", "0.025")


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["--metric f1", "--metric mcc --test-size 0.3", "--test delong"])
def test_a_perfect_model_beats_a_constant_although_the_gap_never_varies(flags):
    table(x=[*range(50), *range(100, 150)], y=[0] * 50 + [1] * 50)
    found = report(f"compare data.csv DummyClassifier LogisticRegression --target y {flags}")
    assert found["verdict"]["winner"] == "LogisticRegression"
    assert abs(pair(found)["statistic"]) < 100


def test_agreeing_on_a_few_rows_shows_no_equivalence():
    table(truth=[1] * 5 + [0] * 45, a=[1] * 5 + [0] * 45, b=[1] * 9 + [0] * 41)
    found = report(
        f"{TWO} --metric recall --margin 0.01 --require 'b.recall >= a.recall - 0.01'", code=3
    )
    assert (pair(found)["p"], pair(found)["equivalent"]) == (1, False)
    assert pair(found)["difference"]["low"] < -0.4


def test_a_win_over_the_baseline_is_credited_to_the_model_that_earned_it():
    base = np.array([0.70, 0.71, 0.72, 0.70, 0.71])
    table(
        base=base,
        steady=base + np.array([21, 20, 19, 20, 20]) / 1000,
        noisy=[0.9, 0.6, 0.9, 0.6, 0.8],
    )
    verdict = report("rank data.csv --rows folds --baseline base")["verdict"]
    assert (verdict["best"], verdict["winner"]) == ("noisy", "steady")
    assert "steady is better than base" in verdict["text"]


def test_a_model_without_a_score_is_never_chosen():
    classes(labels=(0, 0, 1))
    verdict = report("compare data.csv DummyClassifier SVC --target y --metric precision")[
        "verdict"
    ]
    assert (verdict["tied"], verdict["winner"]) == (["SVC"], None)


def test_rank_reads_the_design_from_label_columns_or_says_what_it_assumed():
    a, b = np.random.default_rng(0).random((2, 15))
    table(repeat=np.arange(15) // 5, cv_fold=np.arange(15) % 5, a=a, b=b)
    labelled = report("rank data.csv --rows folds")
    table(n=range(1, 16), a=a, b=b)
    assert pair(labelled) == pair(report("rank data.csv --rows folds --folds 5"))
    refused("rank data.csv --rows folds", "[assumed-folds]", "--folds 15")
