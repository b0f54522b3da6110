"""Baselines, files and caches whose damage flatters a model, each beside its sound twin."""

import sys
from pathlib import Path

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from harness import classes, git, refused, report, run, spec, table, values, warning, write
from imblearn.pipeline import make_pipeline as sampled
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import clone, is_regressor
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

NO_WORSE = "--require 'new.roc_auc >= old.roc_auc - 0.01'"
LIVE = np.arange(800) < 400


def blocked_by(line):
    return report(line, code=1)["gates"][0]["blocked_by"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda p: 1 - p,
        lambda p: np.roll(p, 1),
        np.sort,
        np.zeros_like,
        lambda p: p * LIVE,
        lambda p: np.where(LIVE, p, np.roll(p, 1)),
    ],
    ids=["flipped", "shifted", "sorted", "zeros", "half dead", "half shifted"],
)
def test_a_baseline_that_does_not_follow_the_truth_blocks_a_relative_rule(damage):
    frame = classes(800)
    old, new = (1 / (1 + np.exp(-frame.a - noise * frame.b)) for noise in (0, 1.5))
    table(y=frame.y, old=damage(old.to_numpy()), new=new)
    line = f"score data.csv --target y --proba old --proba new {NO_WORSE}"
    assert blocked_by(line) == ["broken-baseline"]
    assert blocked_by(f"{line} --require 'new.brier <= 0.3'") == ["broken-baseline"]
    assert report(f"{line} --require 'new.roc_auc >= 0.6'", 1)["outcome"] == "blocked"
    table(y=frame.y, old=new, new=old)
    report(line)


def test_a_baseline_may_be_meant_as_chance():
    frame = classes(800, name="train.csv")
    rows = frame[["a", "b"]], frame.y
    joblib.dump(DummyClassifier(strategy="stratified", random_state=0).fit(*rows), "old.joblib")
    joblib.dump(LogisticRegression().fit(*rows), "new.joblib")
    frame = classes(800, seed=1)
    report("compare data.csv old.joblib new.joblib --target y --require 'new.mcc > old.mcc'")
    table(y=frame.y, random=frame.b, new=frame.a)
    rule = "--require 'new.roc_auc > random.roc_auc'"
    report(f"score data.csv --target y --proba random --proba new {rule}")


def test_a_weak_baseline_that_follows_the_truth_is_sound():
    frame = classes(4000)
    table(
        y=frame.y, old=np.where((frame.a > 0.5) & (frame.index % 57 == 0), "yes", "no"), new=frame.a
    )
    table(**pd.read_csv("data.csv").assign(new=np.where(frame.a > 0, "yes", "no")))
    report("score data.csv --target y --pred old --pred new --require 'new.f1 > old.f1'")


@pytest.mark.parametrize(("old", "code"), [(np.zeros_like, 1), (np.log, 1), (np.mean, 0)])
def test_a_baseline_must_predict_possible_values(old, code):
    frame = values(300)
    table(y=frame.y, old=old(20 + 2 * frame.a), new=20 + 2 * frame.a)
    line = "score data.csv --target y --pred old --pred new --require 'new.mae < old.mae'"
    assert bool(warning(report(line, code), "broken-baseline")) == bool(code)


@pytest.mark.parametrize(("old", "new"), [("v1", "candidate"), ("prod", "v2")])
def test_a_rule_with_its_sides_swapped_does_not_judge_the_candidate(old, new):
    values()
    line = f"compare data.csv {old}=Ridge {new}=Lasso --target y"
    refused(f"{line} --require '{old}.mae <= {new}.mae + 0.1'", f"No rule judges '{new}'")


def runs(**scores):
    """Sixty queries of 20 documents. Each run is a function of the grades and of some noise."""
    rng = np.random.default_rng(0)
    lines = pd.DataFrame({"q": np.repeat(range(60), 20), "zero": 0, "d": np.tile(range(20), 60)})
    grades, noise = rng.binomial(2, 0.15, 1200), rng.normal(size=1200)
    lines.assign(grade=grades).to_csv("truth.qrels", sep=" ", header=False, index=False)
    for name, score in scores.items():
        own = lines.assign(zero="Q0", rank=0, score=score(grades, noise), tag=name)
        own.dropna().to_csv(f"{name}.run", sep=" ", header=False, index=False)
    return "score old.run new.run --truth truth.qrels"


def only_two(grades, noise):
    scores = pd.Series(2 * grades + noise)
    return scores.where(scores.groupby(scores.index // 20).rank(ascending=False) <= 2)


@pytest.mark.parametrize(
    ("old", "new", "codes"),
    [
        (lambda g, e: -2 * g - e, lambda g, e: g + e, ["broken-baseline"]),
        (only_two, lambda g, e: g + e, ["broken-baseline"]),
        (lambda g, e: g + e, lambda g, e: g + e / 100, ["leakage"]),
        (lambda g, e: g + e, lambda g, e: 2 * g + e, None),
    ],
    ids=["distances", "two documents", "the judgements", "sound"],
)
def test_runs_that_cannot_be_compared_are_blocked(old, new, codes):
    line = f"{runs(old=old, new=new)} --require 'new.ndcg@10 >= old.ndcg@10 - 0.1'"
    assert report(line, 1 if codes else 0)["gates"][0].get("blocked_by") == codes


def test_a_short_run_is_whole_for_a_metric_that_reads_no_further():
    line = runs(old=only_two, new=lambda g, e: 2 * g + e)
    report(f"{line} --require 'new.precision@2 >= old.precision@2 - 0.1'")
    assert blocked_by(f"{line} --require 'new.mrr >= old.mrr - 0.1'") == ["broken-baseline"]


@pytest.mark.parametrize(("lead", "code"), [(-1, 1), (0, 0), (2, 0)])
def test_a_forecast_for_a_time_before_its_cutoff_is_a_leak(lead, code):
    frame, months = values(120), pd.date_range("2010-01-01", periods=130, freq="MS")
    cutoffs = months[5 + np.arange(120) // 6 * 6 - lead]
    table(y=frame.y, p=20 + 2 * frame.a, month=months[5:125], cutoff=cutoffs)
    line = "score data.csv --target y --pred p --time month --fold-column cutoff"
    assert bool(warning(report(f"{line} --require 'mae < 9'", code), "leakage")) == bool(code)


MARKS = "score old.csv new.csv --id item"


def marks(name, right, **more):
    table(f"{name}.csv", item=np.arange(len(right)) % 600, mark=right, **more)


def test_an_outage_in_the_baseline_is_not_taken_for_hard_items():
    draws, is_late = np.random.default_rng(0).random(600), np.arange(600) >= 400
    line = f"{MARKS} --value mark --require 'new.mean >= old.mean - 0.02'"
    marks("old", (draws < 0.7) & ~is_late)
    marks("new", draws < 0.6)
    assert blocked_by(line) == ["broken-baseline"]
    marks("old", np.where(is_late, 1, 1 + (6 * draws).astype(int) % 5))
    marks("new", 1 + (4 * draws).astype(int))
    assert blocked_by(line) == ["broken-baseline"]
    marks("old", (draws < 0.7) & ~is_late)
    marks("new", (draws < 0.75) & ~is_late)
    report(line)
    marks("old", np.sort(draws < 0.5))
    marks("new", draws < 0.8)
    report(line)


@pytest.mark.parametrize("form", [int, "q{}".format])
def test_an_outage_shows_in_the_order_of_the_ids(form):
    rng = np.random.default_rng(0)
    draws, items = rng.random(600), rng.permutation(600)
    table("old.csv", item=map(form, items), mark=(draws < 0.7) & (items < 400))
    table("new.csv", item=map(form, items), mark=draws < 0.6)
    line = f"{MARKS} --value mark --require 'new.mean >= old.mean - 0.02'"
    assert blocked_by(line) == ["broken-baseline"]


@pytest.mark.parametrize(("error", "code"), [("RateLimitError", 1), ("SyntaxError", 0)])
def test_a_baseline_whose_calls_failed_is_too_easy_to_beat(error, code):
    draws, has_failed = np.random.default_rng(0).random(600), np.arange(600) % 3 == 0
    marks("old", (draws < 0.7) & ~has_failed, error=np.where(has_failed, error, ""))
    marks("new", draws < 0.6, error="")
    found = report(f"{MARKS} --value mark --require 'new.mean >= old.mean - 0.02'", code)
    assert bool(warning(found, "broken-baseline")) == bool(code)


@pytest.mark.parametrize("flags", ["", "--unpaired"])
def test_failed_calls_do_not_count_as_quick_ones(flags):
    times = np.random.default_rng(0).normal(300, 30, 600).round()
    line = f"{MARKS} {flags} --value mark:lower --require 'new.mean <= 1.1 * old.mean'"
    marks("old", times)
    marks("new", np.where(np.arange(600) % 3, 1.3 * times, 0))
    assert blocked_by(line) == ["possible-missing"]
    marks("new", times + 1)
    report(line)


@pytest.mark.parametrize(("second", "code"), [(0.5, 1), (0.8, 0)])
def test_a_run_that_was_added_to_the_file_of_another_is_no_second_try(second, code):
    marks("new", np.random.default_rng(0).random(1200) < np.repeat([0.8, second], 600))
    found = report("score new.csv --id item --value mark --require 'mean >= 0.6'", code)
    assert bool(warning(found, "unequal-tries")) == bool(code)


def test_the_answers_of_a_model_are_no_groups():
    right = np.random.default_rng(0).random(600) < 0.6
    marks("new", right, response=np.where(right, [f"answer {n}" for n in range(600)], "no idea"))
    assert not report("score new.csv --id item --value mark --require 'mean >= 0.5'")["warnings"]


def scaled(model, scaler=MinMaxScaler):
    return make_pipeline(make_column_transformer((scaler(), ["a", "b"])), model)


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (scaled(LogisticRegression(), StandardScaler), slice(600, None)),
        (scaled(KNeighborsClassifier()), slice(None)),
        (sampled(RandomUnderSampler(random_state=0), KNeighborsClassifier()), slice(None)),
        (scaled(SVC()), slice(None)),
        (scaled(RandomForestClassifier(5, random_state=0)), slice(600, None)),
        (RandomForestClassifier(5, random_state=0), slice(700, None)),
        (DecisionTreeClassifier(random_state=0), slice(200, None)),
        (GradientBoostingClassifier(n_estimators=5), slice(600, None)),
        (
            lightgbm.LGBMClassifier(n_estimators=9, min_child_samples=5, verbose=-1),
            slice(600, None),
        ),
    ],
)
def test_a_model_that_holds_the_tested_rows_is_not_scored_on_them(model, rows):
    frame = classes(1200)
    frame[600:].to_csv("test.csv", index=False)
    line = "holdout test.csv m.joblib --target y --require 'accuracy >= 0.6'"
    joblib.dump(model.fit(frame[["a", "b"]][rows], frame.y[rows]), "m.joblib")
    result = run(line)
    assert result.code in (1, 2) and "too good" in result.out + result.err
    joblib.dump(model.fit(frame[["a", "b"]][:600], frame.y[:600]), "m.joblib")
    assert not report(line)["warnings"]


@pytest.mark.parametrize(
    "model",
    [
        GradientBoostingClassifier(n_estimators=30, max_depth=6, random_state=0),
        HistGradientBoostingClassifier(max_iter=30),
        HistGradientBoostingRegressor(max_iter=30),
        lightgbm.LGBMClassifier(n_estimators=30, subsample=0.8, subsample_freq=1, verbose=-1),
        xgboost.XGBClassifier(n_estimators=30),
        xgboost.XGBClassifier(n_estimators=30, scale_pos_weight=3),
        xgboost.XGBRegressor(n_estimators=30),
        catboost.CatBoostClassifier(30, 0.3, verbose=0, allow_writing_files=False),
        DecisionTreeClassifier(min_samples_leaf=3, random_state=0),
        RandomForestClassifier(20, min_samples_leaf=3, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_trees_that_were_refitted_on_all_rows_are_not_scored_on_some(model):
    columns = np.random.default_rng(1).normal(size=(4, 2000))
    frame = classes(2000, labels=(0, 1), **dict(zip("cdef", columns, strict=True)))
    frame[1400:].to_csv("test.csv", index=False)
    line = "holdout test.csv m.joblib --target y --require "
    line += "'mae < 0.4' --task regression" if is_regressor(model) else "'roc_auc >= 0.6'"
    joblib.dump(clone(model).fit(frame.drop(columns="y"), frame.y), "m.joblib")
    result = run(line)
    assert result.code in (1, 2) and "was trained on" in result.out + result.err
    joblib.dump(clone(model).fit(frame.drop(columns="y")[:1400], frame.y[:1400]), "m.joblib")
    assert not report(line)["warnings"]


def test_the_same_customers_with_new_targets_are_not_training_rows():
    first = classes(1500)
    later = first[:900].assign(
        y=np.where(1.5 * first.a[:900] > np.random.default_rng(1).normal(size=900), "yes", "no")
    )
    later.to_csv("test.csv", index=False)
    joblib.dump(HistGradientBoostingClassifier().fit(first[["a", "b"]], first.y), "m.joblib")
    assert not report("holdout test.csv m.joblib --target y")["warnings"]


def test_a_forest_that_was_refitted_on_all_rows_is_too_right_for_its_probabilities():
    frame = classes(3000)
    model = RandomForestClassifier(60, random_state=0).fit(frame[["a", "b"]], frame.y)
    joblib.dump(model, "m.joblib")
    frame.loc[0, "y"] = "yes" if frame.y[0] == "no" else "no"
    frame[:1200].to_csv("test.csv", index=False)
    line = "holdout test.csv m.joblib --target y --require 'roc_auc >= 0.8'"
    assert "its own probabilities expect" in warning(report(line, code=1), "leakage")


@pytest.mark.parametrize("given", ["m.joblib", "LogisticRegression --test-data test.csv"])
@pytest.mark.parametrize("factor", [100, 0.001])
def test_a_tested_column_in_another_unit_is_a_stop(given, factor):
    frame = classes(600, price=np.random.default_rng(1).gamma(3, 20, 600))
    model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())
    joblib.dump(model.fit(frame.drop(columns="y")[:300], frame.y[:300]), "m.joblib")
    frame[:300].to_csv("train.csv", index=False)
    line = f"holdout {'train' if '--' in given else 'test'}.csv {given} --target y"
    frame[300:].assign(price=frame.price * factor).to_csv("test.csv", index=False)
    refused(line, "--ignore unlike-scales:price")
    frame[300:].assign(price=frame.price * 1.5).to_csv("test.csv", index=False)
    assert not report(line)["warnings"]


def test_the_usual_values_of_one_class_are_no_copies():
    rng, is_ill = np.random.default_rng(0), np.arange(700) % 3 == 0
    grades = [
        np.where(is_ill, rng.integers(1, 11, 700), rng.geometric(0.85, 700)) for _ in range(9)
    ]
    table(**{f"grade{n}": own for n, own in enumerate(grades)}, y=is_ill)
    assert not warning(report("cv data.csv LogisticRegression --target y"), "duplicate-rows")


def test_rows_with_few_combinations_are_among_the_neighbours_by_chance():
    frame = classes(1200).round()
    frame[600:].to_csv("test.csv", index=False)
    joblib.dump(KNeighborsClassifier().fit(frame[["a", "b"]][:600], frame.y[:600]), "m.joblib")
    assert not report("holdout test.csv m.joblib --target y")["warnings"]


@pytest.mark.parametrize("blank", [0, np.nan])
def test_a_column_that_is_filled_only_after_the_event_is_a_leak(blank):
    frame, draws = classes(600), np.random.default_rng(1).random(600)
    line = "cv data.csv HistGradientBoostingClassifier --target y --repeats 1 --folds 2"
    classes(600, refund=np.where((frame.y == "yes") & (draws < 0.7), 1 + draws, blank))
    assert blocked_by(f"{line} --require 'roc_auc >= 0.7'") == ["leakage"]
    classes(600, refund=np.where(draws < np.where(frame.y == "yes", 0.7, 0.1), 1 + draws, blank))
    assert not report(line)["warnings"]


@pytest.mark.slow
@pytest.mark.parametrize(("file", "text"), [("team/fit.py", "SLOPE = -2"), ("level.txt", "9")])
def test_the_cache_sees_a_file_that_a_script_mentions(file, text):
    values(100)
    Path("team").mkdir()
    write("team/fit.py", "SLOPE = 2")
    write("level.txt", "20")
    write(
        "run.py",
        """
        import csv, sys
        from team.fit import SLOPE

        level = float(open("level.txt").read()) + len(open(sys.argv[1]).read()) / 1e6
        said = [level + SLOPE * float(row["a"]) for row in csv.DictReader(open(sys.argv[2]))]
        print("prediction", *said, sep="\\n", file=open(sys.argv[3], "w"))
        """,
    )
    command = f"{sys.executable} -B run.py {{train}} {{test}} {{out}}"
    spec(models={"line": {"command": command, "deps": ["run.py"]}})
    line = "cv data.csv spec.yaml --repeats 1 --cache cache --require 'mae < 1.3'"
    report(line)
    write(file, text)
    report(line, code=1)


@pytest.mark.slow
@pytest.mark.usefixtures("forked_revisions")
def test_an_unrelated_edit_does_not_make_head_an_earlier_revision():
    values(200)
    spec(models={"line": "Ridge"})
    write("NOTES", "")
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "first")
    line = "compare data.csv spec.yaml --against HEAD --require 'new.mae <= old.mae + 0.1'"
    write("NOTES", "more")
    assert blocked_by(line) == ["shared-code"]
    spec(models={"line": {"estimator": "Ridge"}})
    report(line)


@pytest.mark.parametrize(("model", "advice"), [("", "mine:build"), (":build", "without its .py")])
def test_a_python_file_in_the_place_of_a_model_gets_the_right_form(model, advice):
    values()
    write("mine.py", "def build():\n    pass")
    refused(f"cv data.csv mine.py{model} --target y", advice)


@pytest.mark.slow
def test_a_saved_forest_knows_its_rows_by_its_leaves_after_they_were_rounded():
    more = dict(zip("cdef", np.random.default_rng(1).normal(size=(4, 3000)), strict=True))
    frame = classes(3000, **more)
    frame[:2000].to_csv("data.csv", index=False)
    report("cv data.csv RandomForestClassifier --target y --folds 2 --save-model m.joblib")
    frame[1400:2400].round(2).to_csv("mixed.csv", index=False)
    frame[2000:].round(2).to_csv("new.csv", index=False)
    result = run("holdout mixed.csv m.joblib --target y --require 'roc_auc >= 0.6'")
    assert result.code in (1, 2) and "was trained on" in result.out + result.err
    report("holdout new.csv m.joblib --target y --require 'roc_auc >= 0.6'")


@pytest.mark.parametrize("more", ["", "-o page.html", "--predictions p.csv", "--cache fits"])
def test_the_files_that_a_run_writes_do_not_change_its_gate(more):
    frame = classes(3000)
    model = RandomForestClassifier(60, random_state=0).fit(frame[["a", "b"]], frame.y)
    joblib.dump(model, "m.joblib")
    frame.loc[0, "y"] = "yes" if frame.y[0] == "no" else "no"
    frame[:1200].to_csv("test.csv", index=False)
    line = "holdout test.csv m.joblib --target y --metric accuracy --require 'accuracy >= 0.8'"
    assert "its own probabilities expect" in warning(report(f"{line} {more}", code=1), "leakage")


def test_a_module_under_src_that_is_not_installed():
    values()
    Path("src/team").mkdir(parents=True)
    refused("cv data.csv team.model:build --target y", "PYTHONPATH=src")


def test_a_path_from_a_variable_that_is_not_set():
    values()
    refused("holdout data.csv Ridge --target y --test-data ''", "path of a file is empty")


@pytest.mark.parametrize(("name", "code"), [("prod", 1), ("baseline", 0)])
def test_no_worse_than_a_model_that_has_collapsed_says_nothing(name, code):
    values(300)
    spec(models={name: {"estimator": "Lasso", "params": {"alpha": 1e6}}, "new": "Ridge"})
    found = report(f"compare data.csv spec.yaml --require 'new.mae <= 1.02 * {name}.mae'", code)
    assert ("predicts the same for every row" in warning(found, "broken-baseline")) == bool(code)


@pytest.mark.parametrize(("bound", "code"), [("", 1), ("--require 'new.roc_auc >= 0.7'", 0)])
def test_a_fixed_bound_makes_up_for_a_baseline_that_is_only_too_sure(bound, code):
    frame = classes(800)
    table(y=frame.y, old=(frame.a > 0) * 1.0, new=1 / (1 + np.exp(-frame.a)))
    found = report(f"score data.csv --target y --proba old --proba new {NO_WORSE} {bound}", code)
    assert "has only the labels 0 and 1" in warning(found, "broken-baseline")
