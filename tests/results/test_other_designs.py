"""`score` of samples that share no row, and of predictions that were made out of fold."""

import numpy as np
import pandas as pd
import pytest
from harness import classes, limits, metric, refused, report, spec, table, values, warning
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import confint_proportions_2indep

from resample_cli.metrics import METRICS

RNG = np.random.default_rng


def test_two_rates_get_newcombes_interval():
    table("new.csv", ok=np.arange(70) < 56)
    table("old.csv", ok=np.arange(80) < 48)
    refused("score new.csv old.csv --value ok", "--unpaired")
    (pair,) = report("score new.csv old.csv --value ok --unpaired")["comparisons"]
    expected = confint_proportions_2indep(56, 70, 48, 80, method="newcomb")
    assert limits(pair["difference"]) == pytest.approx(expected)
    assert pair["p"] < 0.05 and "gained" not in pair
    refused("score new.csv old.csv --value ok --unpaired --test mcnemar", "the same rows")
    refused("score new.csv --value ok --unpaired", "two samples")


def test_two_means_get_about_welchs_interval_whatever_each_files_spelling():
    new, old = RNG(0).normal(20, 3, 200).round(2), RNG(1).normal(21, 6, 500).round(2)
    pd.DataFrame({"ms": new, "id": range(200)}).to_csv("new.csv", sep=";", decimal=",", index=False)
    table("old.csv", id=range(500), ms=old)
    (pair,) = report("score new.csv old.csv --value ms:lower --id id --unpaired")["comparisons"]
    expected = stats.ttest_ind(new, old, equal_var=False)
    assert limits(pair["difference"]) == pytest.approx(expected.confidence_interval(), abs=0.02)
    assert pair["p"] == pytest.approx(expected.pvalue, rel=0.2)
    table("old.csv", id=range(3), ms=[1, None, 2])
    refused("score new.csv old.csv --value ms --unpaired", "old.csv, line 3")


def periods():
    """The class that is rarer differs between the two."""
    frames = {}
    for name, rows, signal, share in (("old", 400, 2.5, 0.3), ("new", 300, 0.5, 0.6)):
        rng = RNG(rows)
        y = rng.random(rows) < share
        p = 1 / (1 + np.exp(-signal * (y - 0.5) - rng.normal(size=rows)))
        more = {"site": rng.choice(["n", "s"], rows), "w": rng.uniform(1, 2, rows)}
        more |= {"user": np.arange(rows) // 2 + rows * 9, "t": np.arange(rows) // 9 - rows}
        labels = np.where(y, "churn", "stay")
        frames[name] = table(f"{name}.csv", y=labels, p=p, v=p + y - 0.1, **more)
    return frames


@pytest.mark.slow
def test_every_metric_can_be_compared_and_gated():
    frames = periods()
    line = "score old.csv new.csv --unpaired --target y --proba p --positive churn"
    names = [name for name, one in METRICS.items() if one.task == "classification"]
    rules = " ".join(
        f"--require 'new.{n} {'<>'[METRICS[n].higher_is_better]} old.{n}'" for n in names
    )
    found = report(f"{line} --metric roc_auc {rules} -o r.html -o r.md -o r.csv -o r.xml", 1)
    assert len(found["gates"]) == len(names) and not warning(found, "undefined-metric")
    for name, frame in frames.items():
        alone = report(f"score {name}.csv --target y --proba p --positive churn --metric roc_auc")
        assert limits(metric(found, "roc_auc", name)) == pytest.approx(
            limits(metric(alone, "roc_auc"))
        )
        expected = roc_auc_score(frame.y == "churn", frame.p)
        assert metric(found, "roc_auc", name)["estimate"] == pytest.approx(expected)
    roles = "--group user --time t --weight w --require 'new.f1[site=*] >= 0.99 * old.f1[site=*]'"
    assert len(report(f"{line} {roles} --gate-on estimate", 1)["gates"]) == 2
    rule = "--require 'new.rmse <= 1.7 * old.rmse' --ignore no-better-than-constant"
    report(f"score old.csv new.csv --unpaired --target v --pred p {rule}")


def test_the_unpaired_interval_covers():
    import resample_cli

    covered = 0
    for seed in range(100):
        rng = RNG(seed)
        old, new = (pd.DataFrame({"y": rng.normal(size=n), "p": 0.0}) for n in (150, 60))
        found = (
            resample_cli.score(
                {"old": old, "new": new}, target="y", preds="p", metrics="rmse", unpaired=True
            )
            .comparisons[0]
            .difference
        )
        covered += found.low <= 0 <= found.high
    assert 90 <= covered < 100


def out_of_fold(flags):
    """A file such as another tool would write, from the very fits of our own `compare`."""
    spec(models={"line": "Ridge", "tree": "DecisionTreeRegressor"}, features=["a", "b"])
    own = report(f"compare data.csv spec.yaml --metric mae --metric r2 --predictions p.csv {flags}")
    lines = pd.read_csv("p.csv").rename(columns={"row": "case", "truth": "y", "prediction": "p"})
    return own, lines[["case", "model", "split", "y", "p"]]


SCORE = (
    "score folds.csv --model-column model --id case --target y --pred p --metric mae --metric r2"
)


def assert_alike(found, own):
    for model in own["models"]:
        for name in ("mae", "r2"):
            one, other = metric(found, name, model), metric(own, name, model)
            assert (one["estimate"], *limits(one)) == pytest.approx(
                (other["estimate"], *limits(other))
            )
    one, other = found["comparisons"][0], own["comparisons"][0]
    assert (one["test"], one["p"]) == (other["test"], pytest.approx(other["p"]))


@pytest.mark.slow
def test_one_run_of_folds_gets_the_intervals_of_cv():
    values(100, fold=np.arange(100) % 5)
    own, lines = out_of_fold("--fold-column fold")
    lines.rename(columns={"split": "fold"}).to_csv("folds.csv", index=False)
    assert_alike(report(f"{SCORE} --fold-column fold -o r.html -o r.md"), own)
    assert "--fold-column 'fold'" in warning(report(SCORE), "possible-folds")
    lines.assign(split=lines.split.where(lines.model == "line", lines.case % 2)).to_csv(
        "folds.csv", index=False
    )
    refused(f"{SCORE} --fold-column split", "the same folds")


@pytest.mark.slow
@pytest.mark.parametrize("names", ["of their own", "shared, with repeat", "shared, with another"])
def test_repeated_folds_get_the_intervals_of_cv(names):
    values(100)
    own, lines = out_of_fold("")
    repeat, fold = np.divmod(lines.pop("split"), 5)
    flags = "--fold-column fold"
    if names == "of their own":
        lines["fold"] = [f"Fold{f}.Rep{r}" for f, r in zip(fold, repeat, strict=True)]
    else:
        lines = lines.assign(fold=fold, **{names.split()[-1]: repeat}).sample(
            frac=1, random_state=0
        )
    lines.sort_values("model", kind="stable").to_csv("folds.csv", index=False)
    if names.endswith("another"):
        refused(f"{SCORE} {flags}", "--try-column")
        flags += " --try-column another"
    assert_alike(report(f"{SCORE} {flags}"), own)


def test_repeats_without_an_id_are_refused():
    table(repeat=np.repeat([0, 1], 20), fold=np.arange(40) % 4, loss=np.linspace(1, 2, 40))
    refused("score data.csv --value loss:lower --fold-column fold", "Add --id")


def test_marks_and_probabilities_can_be_out_of_fold_too():
    frame = classes(100, fold=np.arange(100) % 4)
    table(**frame, p=1 / (1 + np.exp(-frame.a)), ok=(frame.a > 0) == (frame.y == "yes"))
    line = "score data.csv --fold-column fold"
    of_labels = metric(report(f"{line} --target y --proba p"), "accuracy")
    assert limits(metric(report(f"{line} --value ok"), "mean")) == pytest.approx(limits(of_labels))
    assert len(of_labels["scores"]) == 4


@pytest.mark.parametrize("folds", ["shuffled", "stretches", "steps"])
def test_folds_that_were_shuffled_over_a_series(folds):
    rng, day = np.random.default_rng(0), np.arange(300)
    fold = {"shuffled": rng.permutation(day % 5), "stretches": day // 60, "steps": day % 5}[folds]
    y = rng.normal(0, 5, 300)
    table(day=day, fold=fold, y=y, p=y + rng.normal(size=300))
    found = report("score data.csv --target y --pred p --time day --fold-column fold")
    assert ("shuffled over 'day'" in warning(found, "possible-time")) == (folds == "shuffled")
