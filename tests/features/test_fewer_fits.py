"""--method bbc and --repeats auto: honest answers from fewer fits."""

from pathlib import Path

import joblib
import numpy as np
import pytest
from harness import (
    ANY_MODEL,
    classes,
    git,
    limits,
    metric,
    refused,
    report,
    run,
    spec,
    table,
    values,
    warning,
    without_timing,
)  # fmt: skip
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from resample_cli.cli import progress
from resample_cli.engine.fitting.split_data import SplitData
from resample_cli.engine.parallel.runner import Runner
from resample_cli.engine.parallel.workers import LocalPool
from resample_cli.features.auto_repeats import stopping

pytestmark = pytest.mark.slow

BBC = "nested data.csv spec.yaml --method bbc"
NEIGHBOURS = [1, 3, 5, 8, 12, 20]


@pytest.fixture
def fits(monkeypatch):
    calls, plain = [], SplitData.fit
    monkeypatch.setattr(SplitData, "fit", lambda *arguments: calls.append(1) or plain(*arguments))
    return calls


def neighbours(**more):
    model = {"estimator": "KNeighborsRegressor", "preprocess": "none", "features": ["a", "b"]}
    spec(models={"m": {**model, "search": {"n_neighbors": NEIGHBOURS}}, **more})


@pytest.mark.parametrize("flags", ["", "--group g --fold-column fold", "--weight w"])
def test_bbc_agrees_with_the_published_algorithm(flags):
    frame = values(150, g=np.arange(150) // 5, fold=np.arange(150) // 30, w=np.arange(150) % 4 + 1)
    neighbours()
    if "weight" in flags:
        Path("spec.yaml").write_text(Path("spec.yaml").read_text() + "    weighted: false\n")
    found = report(f"{BBC} --metric mae {flags}")
    x, y = frame[["a", "b"]], frame["y"]
    folds = KFold(5) if "group" in flags else KFold(5, shuffle=True, random_state=0)
    predicted = [cross_val_predict(KNeighborsRegressor(k), x, y, cv=folds) for k in NEIGHBOURS]
    errors = np.abs(np.array(predicted) - y.to_numpy())
    units = frame["g"].to_numpy() if "group" in flags else np.arange(150)
    weights = frame["w"].to_numpy() if "weight" in flags else np.ones(150)
    rng, count, scores = np.random.default_rng(1), units.max() + 1, []
    for _ in range(4_000):
        drawn = np.bincount(rng.integers(0, count, count), minlength=count)[units]
        winner = (errors @ (drawn * weights)).argmin()
        scores.append(np.average(errors[winner], weights=(drawn == 0) * weights))
    score, optimism = metric(found, "mae"), found["models"]["m"]["optimism"]
    assert score["estimate"] == pytest.approx(np.mean(scores), abs=0.006)
    assert optimism["optimism"] > 0.006 and optimism["outer"] == score["estimate"]
    widening = np.ptp(limits(score)) / np.ptp(np.quantile(scores, [0.025, 0.975]))
    assert widening > 1 if "fold" in flags else widening == pytest.approx(1, abs=0.2)
    if "weight" not in flags:
        grid = {"n_neighbors": NEIGHBOURS}
        search = GridSearchCV(
            KNeighborsRegressor(), grid, scoring="neg_mean_absolute_error", cv=folds
        )
        assert found["models"]["m"]["selected"] == search.fit(x, y).best_params_


def test_bbc_takes_the_fits_of_one_search_and_is_not_fooled_by_noise(fits):
    rng = np.random.default_rng(3)
    table(**{f"x{i}": rng.normal(size=100) for i in range(30)}, y=np.arange(100) % 2)
    tree = {"estimator": "DecisionTreeClassifier", "params": {"max_features": 1, "max_depth": 3}}
    spec(models={"m": {**tree, "search": {"random_state": list(range(60))}}})
    found = report(f"{BBC} --folds 5 --metric accuracy --jobs 1 --require 'accuracy > 0.5'", code=3)
    assert len(fits) == 300 == report(f"{BBC} --folds 5 --dry-run")["plan"]["fits"]
    assert found["models"]["m"]["optimism"]["inner"] > 0.6 > metric(found, "accuracy")["estimate"]
    assert not warning(found, "selection-bias")


def test_bbc_goes_with_pairs_subgroups_the_cache_a_saved_model_and_every_format():
    frame = values(150, side=np.tile(["p", "q"], 75))
    neighbours(flat="DummyRegressor")
    rules = "--require 'm.mae <= 0.9 * flat.mae' --require 'm.r2[side=*] > 0'"
    line = f"{BBC} {rules} --cache cache --select one-se"
    found = report(f"{line} --save-model m.joblib -o r.html -o r.md -o r.csv -o r.xml")
    assert [gate["outcome"] for gate in found["gates"]] == ["pass"] * 3
    assert report(f"{line} --jobs 2")["models"] == found["models"]
    saved = joblib.load("m.joblib")
    assert saved[-1].n_neighbors == found["models"]["m"]["selected"]["n_neighbors"]
    assert saved[-1].n_samples_fit_ == len(frame)
    assert "once its choice is allowed for" in " ".join(run(line).out.split())


def test_bbc_never_credits_the_shipped_candidate_with_the_scores_of_others():
    rng = np.random.default_rng(5)
    x = rng.normal(size=(603, 4))
    y = (x @ [1.5, 1, 1, 0.5] + rng.logistic(size=603) > 1.5).astype(int)
    table(**dict(zip("abcd", x.T, strict=True)), y=y)
    model = {"estimator": "LogisticRegression", "search": {"C": [1e-5, 1]}}
    spec(models={"m": model}, metrics=["average_precision", "recall"])
    found = report(f"{BBC} --require 'recall >= 0.01' --on-inconclusive pass {ANY_MODEL}")
    assert found["models"]["m"]["selected"] == {"C": 1e-5}
    assert metric(found, "recall")["estimate"] == 0
    assert found["gates"][0]["outcome"] != "pass"


def test_bbc_allows_for_the_sites_of_a_fold_column():
    frame = values(600, site=np.arange(600) % 6)
    table(**frame.assign(y=frame["y"] + frame["site"] * np.random.default_rng(1).normal(size=600)))
    neighbours()
    flags = "--fold-column site --metric mae"
    corrected = limits(metric(report(f"{BBC} {flags}"), "mae"))
    inner = limits(metric(report(f"nested data.csv spec.yaml {flags}"), "mae"))
    assert np.ptp(corrected) == pytest.approx(np.ptp(inner), rel=0.2)


def test_bbc_is_refused_where_it_does_not_hold():
    values(t=np.arange(80))
    neighbours()
    refused(f"{BBC} --time t", "--method does not apply", "order")
    refused(f"{BBC} --inner-folds 3", "no inner splits")
    refused(f"{BBC} --interval t", "its own draws")
    refused("nested data.csv Ridge --target y --method bbc", "no model has a search")
    report(f"{BBC} --predictions p.csv")
    refused("compare data.csv old=p.csv Ridge --target y --repeats 1", "these very predictions")


@pytest.mark.parametrize(("bound", "code", "splits"), [(0.55, 0, 5), (1.0, 1, 5), (0.88, 3, 25)])
def test_auto_stops_once_the_rules_are_clear(bound, code, splits, fits):
    classes(600)
    line = f"cv data.csv LogisticRegression --target y --require 'roc_auc > {bound}' --jobs 1"
    found = report(f"{line} --repeats auto", code)
    assert found["plan"]["splits"] == len(fits) == splits
    fixed = report(f"{line} --repeats {splits // 5}", code)
    assert (found["models"], found["gates"]) == (fixed["models"], fixed["gates"])


def test_auto_does_not_stop_at_a_rule_that_only_just_holds():
    classes(600)
    line = "cv data.csv LogisticRegression --target y --metric roc_auc"
    bound = metric(report(f"{line} --repeats 1"), "roc_auc")["low"] - 1e-6
    found = report(f"{line} --repeats auto --require 'roc_auc >= {bound}' --on-inconclusive pass")
    assert found["plan"]["splits"] > 5


@pytest.mark.parametrize("command", ["cv", "nested", "nested --method bbc"])
def test_auto_without_rules_is_the_same_for_any_number_of_jobs(command, monkeypatch):
    values(60)
    neighbours()
    line = f"{command} data.csv spec.yaml --jobs 1 --repeats"
    serial = without_timing(report(f"{line} auto"))
    assert serial["models"] == report(f"{line} {serial['plan']['splits'] // 5}")["models"]
    # Seven workers run on into the next repeat.
    monkeypatch.setattr(Runner, "side_by_side", lambda *_: 7)
    assert without_timing(report(f"{line} auto")) == serial


def test_auto_uses_the_same_first_repeats_of_a_baseline_and_of_a_revision():
    values(300)
    report("cv data.csv DummyRegressor --target y --predictions old.csv")
    spec(models={"m": "DummyRegressor"})
    git("init", "-q")
    git("add", "spec.yaml")
    git("commit", "-qm", "first")
    spec(models={"m": "Ridge"})
    flags = "--metric mae --require 'new.mae <= old.mae' --repeats"
    expected = report(f"compare data.csv new=Ridge old=DummyRegressor --target y {flags} 1")
    for models in ("new=spec.yaml old=old.csv", "spec.yaml --against HEAD"):
        found = report(f"compare data.csv {models} {flags} auto")
        assert found["plan"]["splits"] == 5 and found["gates"] == expected["gates"]


def test_auto_is_the_default_unless_every_split_is_needed():
    values(200)
    line = "cv data.csv Ridge --target y --require 'r2 > 0.1'"
    found = report(line)
    assert without_timing(found) == without_timing(report(f"{line} --repeats auto"))
    assert found["plan"]["description"] == "5 folds × 1 repeat (further repeats were not needed)"
    assert "at most 25 fits" in report(f"{line} --dry-run")["answer"]
    for flags in ("--repeats 5", "--predictions p.csv"):
        whole = metric(report(f"{line} {flags}"), "r2")["scores"]
        assert len(whole) == 25 and whole[:5] == metric(found, "r2")["scores"]
    neighbours()
    assert report("nested data.csv spec.yaml --method bbc")["plan"]["splits"] == 5


def test_a_search_that_would_keep_many_predictions_makes_every_repeat(monkeypatch):
    values(200)
    neighbours()
    assert report("cv data.csv spec.yaml")["plan"]["splits"] < 25
    monkeypatch.setattr(stopping, "KEPT_BY_DEFAULT", 1_000)
    assert report("cv data.csv spec.yaml")["plan"]["splits"] == 25


def test_a_close_comparison_gets_every_repeat_without_a_rule():
    values(100)
    spec(models={"a": "Ridge", "b": "KNeighborsRegressor", "c": "DummyRegressor"}, metrics=["mae"])
    close = report("compare data.csv spec.yaml --model a --model b")
    assert close["plan"]["splits"] == 25 and 0.001 < close["comparisons"][0]["p"] < 0.3
    assert report("compare data.csv spec.yaml --model a --model c")["plan"]["splits"] < 25


@pytest.mark.parametrize(("cores", "rule", "batches"), [
    (2, "r2 > 0.1", [6]), (8, "r2 > 0.1", [8]), (1, "r2 > 0.1", [5]),
    (2, "0.7 <= r2 <= 0.71", [6, 4, 6, 4, 5]),
])  # fmt: skip
def test_no_core_is_left_without_a_split(cores, rule, batches, monkeypatch):
    values(60)
    asked, execute = [], Runner.execute

    def noting(runner, work, numbers, wanted):
        asked.append(len(numbers))
        return execute(runner, work, numbers, wanted)

    monkeypatch.setattr(Runner, "execute", noting)
    # The batches are the point, and eight workers are slow to start.
    monkeypatch.setattr(Runner, "_method_if_worthwhile", lambda *_: None)
    run(f"cv data.csv Ridge --target y --require '{rule}' --jobs {cores}")
    assert asked == batches


@pytest.mark.slow
def test_spawned_workers_serve_every_repeat(monkeypatch):
    values(60)
    started, start = [], LocalPool._start
    monkeypatch.setattr(LocalPool, "_start", lambda *given: started.append(1) or start(*given))
    monkeypatch.setenv("RESAMPLE_START_METHOD", "spawn")
    line = "cv data.csv Ridge --target y --require '0.7 <= r2 <= 0.71' --jobs"
    found = report(f"{line} 2", 3)
    assert (found["plan"]["splits"], len(started)) == (25, 2)
    assert without_timing(found) == without_timing(report(f"{line} 1", 3))


def test_auto_is_refused_where_every_split_is_needed():
    values(t=np.arange(80))
    for flags, reason in {
        "--predictions p.csv": "every split",
        "--permutations 19": "number of splits",
        "--time t": "time order",
        "--interval conservative-z": "every split",
    }.items():
        refused(f"cv data.csv Ridge --target y --repeats auto {flags}", "--repeats", reason)
    spec(models={"m": "Ridge"}, plan={"folds": 25, "repeats": 1})
    assert report("cv data.csv spec.yaml --repeats auto")["plan"]["splits"] == 25
    spec(models={"m": "Ridge"}, plan={"repeats": "auto"})
    assert report("cv data.csv spec.yaml --predictions p.csv")["plan"]["splits"] == 25
    assert report("cv data.csv spec.yaml --require 'r2 > -3'")["plan"]["splits"] == 5


def test_a_long_run_says_what_would_shorten_it(monkeypatch):
    values(t=np.arange(80))
    neighbours()
    line = "nested data.csv spec.yaml --jobs 1"
    assert "--method bbc makes 30 fits in place of 341" in report(f"{line} --dry-run")["answer"]
    assert "bbc makes 90 fits" in report(f"{line} --repeats 3 --dry-run")["answer"]
    assert "To shorten" not in run(line).err
    monkeypatch.setattr(progress, "LONG_SECONDS", 0)
    monkeypatch.setattr(progress, "TERMINAL_DELAY", 0)
    assert "--method bbc" in run(line).err
    assert "To shorten" not in run(f"{line} --time t").err
