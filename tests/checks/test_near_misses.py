"""Broken models that lie just beside what a check looks for, each with a sound twin."""

from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import refused, report, run, spec, table, warning, write
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import resample_cli

DRY = "cv data.csv LogisticRegression --target y --dry-run"


def noise(rows, share=0.5, signal=0.0):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)).round(4), columns=list("abcd"))
    score = signal * frame.a + rng.normal(size=rows)
    return frame.assign(y=(score > score.quantile(1 - share)).astype(int))


def doubts(frame, line=DRY):
    frame.sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    found = report(line)["warnings"]
    return {(one["code"], one.get("column")) for one in found if one["level"] == "doubt"}


@pytest.mark.slow
def test_grouping_by_visit_does_not_hide_the_patient():
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(100), 10)
    visits = noise(1_000).assign(patient_id=patient, y=rng.integers(0, 2, 100)[patient])
    visits["visit_id"] = 3 * patient + rng.integers(0, 3, 1_000)
    by_visit = doubts(visits, f"{DRY} --group visit_id --drop patient_id")
    assert by_visit == {("possible-group", "patient_id")}
    assert not doubts(visits, f"{DRY} --group patient_id --drop visit_id")


def test_an_oversampled_rare_class_is_found():
    rows = noise(6_000, share=0.004)
    assert not doubts(rows)
    assert doubts(pd.concat([rows, *[rows[rows.y == 1]] * 2])) == {("duplicate-rows", None)}


def test_copies_that_differ_in_one_column_are_found():
    stamps = np.random.default_rng(1).normal(size=1_200)
    assert not doubts(noise(1_200).assign(loaded=stamps))
    copies = pd.concat([noise(400)] * 3).assign(loaded=stamps)
    assert doubts(copies) == {("duplicate-rows", None)}


def test_copies_with_rounded_noise_in_one_column_are_found():
    rng, rows = np.random.default_rng(1), noise(2_000, share=0.2).round(1)
    assert not doubts(rows.assign(a=rng.normal(size=2_000).round(2)))
    copies = pd.concat([rows, *[rows[rows.y == 1]] * 2])
    noisy = (copies.a + rng.normal(0, 0.5, len(copies))).round(2)
    assert doubts(copies.assign(a=noisy)) == {("duplicate-rows", None)}


def test_copies_that_differ_in_two_of_many_columns_are_found():
    rng = np.random.default_rng(1)
    rows = noise(400).assign(**dict(zip("efghijk", rng.normal(size=(7, 400)), strict=True)))
    copies = pd.concat([rows] * 3).assign(a=rng.normal(size=1_200), d=rng.normal(size=1_200))
    assert doubts(copies) == {("duplicate-rows", None)}


def test_the_column_in_which_copies_differ_is_found_in_a_long_file():
    rows = noise(40_000)
    copies = pd.concat([rows, rows.head(4_000)])
    copies = copies.assign(a=copies.a + copies.b / 7, c=copies.c + copies.d / 7)
    loaded = np.random.default_rng(1).normal(size=len(copies))
    assert doubts(copies.assign(loaded=loaded)) == {("duplicate-rows", None)}


def test_a_copy_of_the_positive_class_among_several_is_a_leak():
    rows = noise(1_000).assign(y=np.random.default_rng(1).choice(list("ABCD"), 1_000))
    rows["flag"] = (rows.y == "A").astype(int)
    assert doubts(rows, f"{DRY} --positive A") == {("leakage", "flag")}
    assert not doubts(rows, f"{DRY} --positive B")


def test_a_column_that_mostly_equals_the_target_is_a_leak():
    rng = np.random.default_rng(1)
    rows = noise(1_000).assign(y=rng.lognormal(size=1_000).round(3))
    line = "cv data.csv Ridge --target y --dry-run"
    for share, found in ((0.97, {("leakage", "paid")}), (0.5, set())):
        assert doubts(rows.assign(paid=rows.y.where(rng.random(1_000) < share, 0)), line) == found


@pytest.mark.parametrize("command", ["score", "rank --rows folds"])
def test_a_column_with_the_name_of_a_loss_is_not_taken_for_a_gain(command):
    rmse = np.random.default_rng(0).normal(np.repeat([3, 5], 10), 0.1)
    table(id=[*range(10)] * 2, model=np.repeat(["old", "new"], 10), rmse=rmse)
    line = f"{command} data.csv --model-column model --value rmse --id id"
    refused(line, "[backward-rule]", "--lower-is-better")
    assert report(f"{line} --lower-is-better")["verdict"]["best"] == "old"


@pytest.mark.slow
@pytest.mark.parametrize("form", ["method", "closure", "partial"])
def test_a_function_that_holds_a_fitted_model_blocks_the_gate(form):
    rows = noise(300)
    forest = RandomForestClassifier(10, min_samples_leaf=3, random_state=0)
    forest.fit(rows.drop(columns="y"), rows.y)
    function = {
        "method": forest.predict_proba,
        "closure": lambda x: forest.predict_proba(x),
        "partial": partial(RandomForestClassifier.predict_proba, forest),
    }[form]
    model = make_pipeline(FunctionTransformer(function), LogisticRegression())
    found = resample_cli.cv(rows, model, target="y", repeats=1, jobs=1, require="roc_auc >= 0.75")
    assert found.gates[0].blocked_by == ["already-fitted"]


def test_the_model_that_met_every_rule_is_the_one_saved():
    noise(600, signal=2).to_csv("data.csv", index=False)
    eager = {"estimator": "LogisticRegression", "threshold": 0.1}
    spec(models={"good": "LogisticRegression", "eager": eager}, positive=1, metrics=["recall"])
    rules = "--require 'good.precision >= 0.7' --require 'recall >= 0.7'"
    rules += " --ignore uneven-weights"
    found = report(f"compare data.csv spec.yaml --repeats 1 {rules} --save-model m.joblib")
    assert found["saved_model"]["model"] == "good"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("share", "rules"),
    [
        (0.05, ["f1_micro>=0.9"]),
        (0.05, ["recall_weighted>=0.9"]),
        (0.95, ["f1>=0.9", "recall>=0.9"]),
    ],
)
def test_rules_that_a_constant_meets_are_blocked_whatever_their_metric(share, rules):
    line = "cv data.csv LogisticRegression --target y --positive 1 --repeats 1"
    line += "".join(f" --require '{rule}'" for rule in rules)
    noise(2_000, share).to_csv("data.csv", index=False)
    assert {gate["outcome"] for gate in report(line, 1)["gates"]} == {"blocked"}
    noise(2_000, share, signal=4).to_csv("data.csv", index=False)
    assert report(f"{line} --require 'balanced_accuracy>=0.7'")["outcome"] == "pass"


def test_an_input_that_is_named_as_an_output_is_not_called_an_earlier_result():
    noise(100).to_csv("data.csv", index=False)
    spec(models={"m": "LogisticRegression"})
    assert "earlier run" not in run("cv data.csv spec.yaml -o spec.yaml").err


@pytest.mark.parametrize("jitter", [1e-7, 0.01])
@pytest.mark.parametrize("rows", [300, 12_000])
def test_copies_with_noise_on_every_feature_are_found(jitter, rows):
    assert not doubts(noise(3 * rows))
    copies = pd.concat([noise(rows)] * 3)
    scale = jitter * (300 / rows) ** 0.25
    copies[list("abcd")] += np.random.default_rng(1).normal(0, scale, (3 * rows, 4))
    assert doubts(copies) == {("duplicate-rows", None)}
    assert rows > 300 or doubts(copies, f"{DRY} --folds loo")


def test_smote_before_the_split_is_found():
    rows = noise(1_000, share=0.15)
    features, y = SMOTE(random_state=0).fit_resample(rows.drop(columns="y"), rows.y)
    assert not doubts(rows)
    assert doubts(features.round(4).assign(y=y)) == {("duplicate-rows", None)}


def test_rows_on_a_curve_or_a_plane_are_no_near_copies():
    rows = noise(1_000, signal=1)
    assert not doubts(rows.assign(b=2 * rows.a + 1, c=rows.a**2, d=np.sin(rows.a)))
    assert not doubts(rows.assign(c=rows.a + rows.b, d=rows.a - rows.b))


def test_a_few_exact_copies_do_not_hide_many_that_differ_in_a_stamp():
    copies = pd.concat([noise(100)] * 3).assign(loaded=np.random.default_rng(1).normal(size=300))
    assert doubts(pd.concat([copies, copies.head(6)])) == {("duplicate-rows", None)}


@pytest.mark.parametrize("flags", ["--text note", ""])
def test_a_word_that_gives_the_class_away_is_a_leak(flags):
    rows, rng = noise(600), np.random.default_rng(1)
    chatter = [" ".join(f"w{n}" for n in rng.integers(0, 300, 8)) for _ in range(600)]
    spec(
        models={"m": {"estimator": "LogisticRegression", "preprocess": "auto" if flags else "raw"}}
    )
    line = f"cv data.csv spec.yaml --dry-run {flags}"
    for share, found in ((1, {("leakage", "note")}), (0.7, set())):
        word = np.where((rows.y == 1) & (rng.random(600) < share), " refunded", "")
        assert doubts(rows.assign(note=np.char.add(chatter, word)), line) == found


def test_a_leak_within_a_subgroup_that_is_judged_is_found():
    rows, rng = noise(1_000), np.random.default_rng(1)
    rows["site"] = rng.choice(["n", "s", "e"], 1_000)
    line = f"{DRY} --by site"
    assert not doubts(rows, line)
    rows["z"] = rows.y.where(rows.site == "n", rng.integers(0, 2, 1_000))
    assert doubts(rows, line) == {("leakage", "z")}


def test_weights_that_hide_the_errors_are_a_leak():
    rows, line = noise(1_000), "cv data.csv LogisticRegression --target y --weight w --repeats 1"
    assert not doubts(rows.assign(w=(rows.c > 0) * 1), line)
    assert ("leakage", "a") in doubts(rows.assign(w=((rows.a > 0) == rows.y) * 1), line)
    is_clear = (rows.a + rows.b).abs() > 0.3
    hidden = rows.assign(w=(is_clear & ((rows.a + rows.b > 0) == rows.y)) * 1)
    assert doubts(hidden, line) == {("leakage", None), ("uneven-weights", None)}


WRAPPER = """
import joblib
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
PATH = "old.joblib"
def load(): return joblib.load(PATH)
{top}
class Wrapper(ClassifierMixin, BaseEstimator):
    def __init__(self, path={default!r}): self.path = path
    def fit(self, X, y):
        self.model_ = {model}
        self.classes_ = self.model_.classes_
        return self
    def predict(self, X): return self.model_.predict(X)
    def predict_proba(self, X): return self.model_.predict_proba(X)
if __name__ == "__main__":
    joblib.dump(Wrapper(), "old.joblib")
"""


@pytest.mark.parametrize(
    ("model", "default", "top", "is_doubted"),
    [
        ("joblib.load('old.joblib')", "", "", True),
        ("joblib.load(self.path)", "old.joblib", "", True),
        ("load()", "", "", True),
        ("OLD", "", "OLD = load()", True),
        ("LogisticRegression(**joblib.load('settings.pkl')).fit(X, y)", "", "", False),
    ],
)
def test_a_class_whose_fit_takes_an_earlier_model_is_doubted(model, default, top, is_doubted):
    rows = noise(200)
    joblib.dump(RandomForestClassifier(5).fit(rows[list("abcd")].values, rows.y), "old.joblib")
    joblib.dump({"C": 2}, "settings.pkl")
    write("wrapper.py", WRAPPER.format(model=model, default=default, top=top))
    found = doubts(rows, "cv data.csv wrapper.Wrapper --target y --dry-run")
    assert found == ({("already-fitted", None)} if is_doubted else set())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "rules"),
    [
        ("LogisticRegression", "--require 'f1 >= 0.8' --require 'accuracy >= 0.65'"),
        ("LogisticRegression", "--require 'log_loss <= 0.7'"),
        ("LogisticRegression", "--require 'gap(selection_rate, half) <= 0.2'"),
        ("Ridge", "--require 'mae <= 2'"),
    ],
)
def test_a_model_no_better_than_a_constant_does_not_pass_rules_that_one_meets(model, rules):
    line = f"cv data.csv {model} --target y --repeats 1 {rules}"
    noise(1_000, 0.72).assign(half=["u", "v"] * 500).to_csv("data.csv", index=False)
    assert report(line, 1)["gates"][0]["blocked_by"] == ["no-better-than-constant"]
    noise(1_000, 0.72, signal=1).assign(half=["u", "v"] * 500).to_csv("data.csv", index=False)
    assert report(line)["outcome"] == "pass"


def test_a_run_whose_rules_leave_out_the_new_model_stops():
    noise(200, signal=2).to_csv("data.csv", index=False)
    line = "compare data.csv old=LogisticRegression new=GaussianNB --target y --dry-run"
    refused(f"{line} --require 'old.roc_auc >= 0.7'", "[unpaired-model] No rule judges 'new'")
    assert report(f"{line} --require 'roc_auc >= 0.7'")["warnings"] == []


def test_of_the_codes_1_and_2_the_common_one_is_not_taken_for_positive():
    rows = noise(300, 0.3, signal=2)
    rows.assign(y=rows.y + 1).to_csv("data.csv", index=False)
    refused(f"{DRY} --require 'recall >= 0.8'", "[guessed-positive]", "--positive '2'")
    rows.assign(y=2 - rows.y).to_csv("data.csv", index=False)
    assert report(f"{DRY} --require 'recall >= 0.8'")["data"]["positive"] == "1"


def test_a_target_encoding_of_the_whole_file_is_a_leak():
    rows, dealer = noise(1_200, signal=1), np.random.default_rng(1).integers(0, 200, 1_200)
    assert doubts(rows.assign(rate=rows.y.groupby(dealer).transform("mean").round(3))) == {
        ("leakage", "rate")
    }
    earlier = rows.y.sample(frac=1, random_state=0).reset_index(drop=True)
    assert not doubts(rows.assign(rate=earlier.groupby(dealer).transform("mean")))


def test_a_subject_in_a_files_name_is_found():
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(100), 6)
    scans = noise(600).assign(file=[f"scans/P{p}_{row}.png" for row, p in enumerate(patient)])
    assert not doubts(scans)
    assert doubts(scans.assign(y=rng.integers(0, 2, 100)[patient])) == {("possible-group", "file")}


class Cut(LogisticRegression):
    threshold, is_inverted = 0.5, False

    def predict(self, X):
        return ((self.predict_proba(X)[:, 1] > self.threshold) != self.is_inverted).astype(int)


@pytest.mark.parametrize("rule", ["roc_auc >= 0.7", "log_loss <= 0.4"])
def test_labels_that_contradict_the_scores_block_a_rule_on_the_scores(rule):
    train, test = (noise(2_000, share=0.2, signal=2).iloc[start::2] for start in (0, 1))
    model = Cut().fit(train.drop(columns="y"), train.y)

    def gate():
        trained = resample_cli.Trained(model)
        return resample_cli.holdout(test, trained, target="y", require=[rule]).gates[0]

    for model.threshold in (0.02, 0.5):
        assert gate().outcome == "pass"
    model.threshold = 1
    assert gate().blocked_by == ["model-differs"]
    model.threshold = 0.5
    model.is_inverted = True
    assert gate().blocked_by == ["model-differs"]


def test_empty_accounts_are_no_copies_of_one_another():
    rng = np.random.default_rng(0)
    income, balance = rng.gamma(9, 4000, 2000), rng.normal(800, 500, 2000).clip(0)
    defaults = balance + rng.normal(0, 200, 2000) > 1600
    student = rng.choice(["yes", "no"], 2000)
    table(student=student, balance=balance, income=income, ratio=balance / income, y=defaults)
    found = report("cv data.csv LogisticRegression --target y --repeats 1")
    assert not warning(found, "duplicate-rows")
