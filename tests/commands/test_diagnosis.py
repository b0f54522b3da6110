"""--permutations, --bias-variance and size --test-rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import (
    classes,
    metric,
    refused,
    report,
    run,
    spec,
    table,
    values,
    warning,
    without_timing,
    write,
)
from processes import fits, witness
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

ONCE = "--folds 3 --repeats 1"


def permutation(line, model=None):
    models = report(line)["models"]
    return models[model or next(iter(models))]["permutation"]


@pytest.mark.slow
def test_iris_gives_the_published_p():
    load_iris(as_frame=True).frame.to_csv("data.csv", index=False)
    spec(target="target", models={"m": {"estimator": "SVC", "params": {"kernel": "linear"}}})
    line = "cv data.csv spec.yaml --folds 2 --repeats 1 --permutations 200"
    found = permutation(line)
    assert (found["p"], found["count"]) == (1 / 201, 200)
    assert found["null_mean"] == pytest.approx(0.34, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["cv", "nested"])
def test_each_permutation_is_split_and_tuned_by_its_own_labels(command):
    frame = classes(60, signal=0.3)
    spec(models={"m": {"estimator": "LogisticRegression", "search": {"C": [0.01, 100]}}})
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    search = GridSearchCV(
        pipeline, {"logisticregression__C": [0.01, 100]}, cv=folds, scoring="neg_log_loss"
    )

    def loss(y):
        if command == "cv":
            return -search.fit(frame[["a", "b"]], y).best_score_
        return -cross_val_score(search, frame[["a", "b"]], y, cv=folds).mean()

    orders = (np.random.default_rng([0, 2, number]).permutation(60) for number in range(6))
    null = np.array([loss(frame.y.to_numpy()[order]) for order in orders])
    inner = "--inner-folds 3" if command == "nested" else ""
    line = f"{command} data.csv spec.yaml {ONCE} {inner} --metric log_loss --permutations 6"
    found = permutation(line)
    assert found["null_mean"] == pytest.approx(null.mean())
    assert found["p"] == (1 + (null <= loss(frame.y)).sum()) / 7
    assert "--permutations 100" in warning(report(line), "misleading-test")


def test_noise_and_a_constant_do_not_beat_chance_and_a_column_can():
    frame = classes(signal=0)
    frame.assign(guess=frame.y).to_csv("data.csv", index=False)
    models = {"m": {"estimator": "GaussianNB", "drop": ["guess"]}, "c": "DummyClassifier"}
    spec(models=models | {"guess": {"column": "guess"}})
    found = report(f"cv data.csv spec.yaml {ONCE} --permutations 19")["models"]
    p = {name: model["permutation"]["p"] for name, model in found.items()}
    assert p["m"] > 0.05 and (p["c"], p["guess"]) == (1, 0.05)


@pytest.mark.slow
@pytest.mark.parametrize("one_label", [True, False])
def test_groups_keep_their_labels_together(one_label):
    """The feature tells only the group's level, which shuffling within groups leaves as it is."""
    rng, unit = np.random.default_rng(0), np.repeat(np.arange(20), np.arange(20) % 4 + 3)
    level = rng.normal(size=20)[unit]
    table(a=level, unit=unit, y=level + (0 if one_label else rng.normal(0, 0.3, len(unit))))
    line = f"cv data.csv Ridge --target y --group unit {ONCE} --permutations 19"
    found, text = permutation(line), " ".join(run(line).out.split())
    if one_label:
        assert (found["shuffled"], found["p"]) == ("groups", 0.05) and "beats chance" in text
    else:
        assert (found["shuffled"], found["p"]) == ("within-groups", 1)
        assert "than its group tells" in text and "chance" not in text


@pytest.mark.slow
def test_the_workers_start_once_and_the_cache_resumes():
    values()
    witness()
    line = f"cv data.csv witness.Witness --target y {ONCE} --final-test 0.2 --permutations"
    found = without_timing(report(f"{line} 12 --jobs 1"))
    Path("fits.log").unlink()
    assert without_timing(report(f"{line} 12 --jobs 2")) == found
    # Two for the run itself, two for all permutations, and this process for the final test.
    assert len({process for process, _ in fits()}) <= 5
    report(f"{line} 8 --cache cache")
    Path("fits.log").unlink()
    assert without_timing(report(f"{line} 12 --cache cache")) == found
    assert len(fits()) == 4 * 3
    assert report(f"{line} 12 --dry-run")["plan"]["fits"] == 13 * 3 + 1


def test_a_model_that_fails_on_shuffled_labels_keeps_its_score():
    values()
    write(
        "picky.py",
        """
        from sklearn.linear_model import Ridge

        class Picky(Ridge):
            def fit(self, X, y):
                assert super().fit(X, y).score(X, y) > 0.5
                return self
        """,
    )
    found = report(f"cv data.csv picky.Picky --target y {ONCE} --permutations 19")
    assert "in permutation 0" in warning(found, "no-permutation-test")
    assert metric(found, "r2")["estimate"] > 0.5


def test_what_cannot_be_permuted_is_refused():
    classes(day=range(120))
    line = "cv data.csv LogisticRegression --target y --permutations"
    refused(f"{line} 20 --time day", "not exchangeable")
    refused(f"{line} 20 --metric oe_ratio", "best at 1")
    refused(f"{line} 100000", "--permutations")


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["", "--weight w"])
def test_bias_and_variance_add_up_to_the_squared_error(flags):
    values(w=[1, 3] * 40)
    line = f"bootstrap data.csv DecisionTreeRegressor --target y --draws 30 --bias-variance {flags}"
    found = report(f"{line} --predictions p.csv")["models"]["DecisionTreeRegressor"]
    rows = pd.read_csv("p.csv").groupby("row")
    weights = rows.weight.first() if flags else None
    bias = np.average((rows.prediction.mean() - rows.truth.first()) ** 2, weights=weights)
    variance = np.average(rows.prediction.var(ddof=0), weights=weights)
    expected = {"metric": "mse", "loss": bias + variance, "bias": bias, "variance": variance}
    assert found["decomposition"] == pytest.approx({**expected, "apparent": 0})
    assert "under 50 draws" in run(line).out
    line = line.replace("--draws 30", "--draws 50")
    assert "overfits" in run(line).out
    assert "underfitting" in run(line.replace("DecisionTreeRegressor", "DummyRegressor")).out


def test_for_classes_the_bias_is_the_error_of_the_commonest_prediction():
    classes(labels="pqr")
    line = "bootstrap data.csv DecisionTreeClassifier --target y --draws 30 --bias-variance"
    found = report(f"{line} --predictions p.csv")["models"]["DecisionTreeClassifier"]
    lines = pd.read_csv("p.csv")
    commonest = lines.groupby("row").prediction.transform(lambda own: own.mode()[0])
    pairs = {
        "loss": lines.prediction != lines.truth,
        "bias": commonest != lines.truth,
        "variance": lines.prediction != commonest,
    }
    expected = {name: wrong.groupby(lines.row).mean().mean() for name, wrong in pairs.items()}
    assert found["decomposition"] == pytest.approx({"metric": "error", "apparent": 0, **expected})
    refused("bootstrap data.csv --statistic 'mean(a)' --bias-variance", "no model")


def test_the_half_width_of_a_test_set():
    found = report("size --rate 0.15 --test-rows 800")
    assert found["half_width"] == pytest.approx(0.0247, abs=5e-5)
    assert report(f"size --rate 0.15 --half-width {found['half_width'] + 1e-9}")["rows"] == 800
    assert "±0.392" in run("size --sd 2 --test-rows 100").out
    refused("size --rate 0.15 --test-rows 800 --half-width 0.1", "one of --half-width and")


@pytest.mark.parametrize("flags", ["--weight w --metric accuracy", "--metric cost(fp=w,fn=w)"])
def test_weights_and_costs_that_depend_on_the_label_do_not_make_noise_beat_chance(flags):
    frame = classes(signal=0)
    frame.assign(w=np.where(frame["y"] == "yes", 9, 1)).to_csv("data.csv", index=False)
    model = {"estimator": "DummyClassifier", "params": {"strategy": "constant", "constant": "yes"}}
    spec(models={"m": model})
    found = report(f"cv data.csv spec.yaml {flags} --repeats 1 --permutations 19")["models"]["m"]
    (score,) = found["metrics"].values()
    assert found["permutation"]["p"] == 1
    assert found["permutation"]["null_mean"] == pytest.approx(score["estimate"])


@pytest.mark.slow
def test_groups_swap_their_labels_only_with_groups_of_like_size():
    sizes = [12] * 8 + [2] * 8
    has_it = [True] * 7 + [False, True] + [False] * 7
    groups = np.repeat(np.arange(16), sizes)
    table(g=groups, a=np.arange(len(groups)) % 5, y=np.repeat(has_it, sizes))
    line = "cv data.csv DummyClassifier --target y --group g --folds loo --metric accuracy"
    found = report(f"{line} --permutations 19")["models"]["DummyClassifier"]
    assert found["permutation"]["null_mean"] == pytest.approx(86 / 112)
