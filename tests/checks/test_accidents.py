"""Accidents in a team's code, table or rule that would pass a gate, each beside its sound twin."""

import importlib
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import classes, git, refused, report, spec, table, values, warning, write
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

TEAM = """
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    def by_batch(rows):
        return rows.assign(plan=rows.plan.astype("category").cat.codes)

    def by_name(rows):
        return rows.assign(plan=rows.plan.map({"basic": 0, "pro": 1}))

    def broken():
        return make_pipeline(FunctionTransformer(by_batch), LogisticRegression())

    def sound():
        return make_pipeline(FunctionTransformer(by_name), LogisticRegression())
"""


def codes_of(found):
    return [code for gate in found["gates"] for code in gate.get("blocked_by", ())]


@pytest.mark.parametrize(("name", "codes"), [("broken", ["model-differs"]), ("sound", [])])
@pytest.mark.parametrize("is_trained", [False, True])
def test_an_encoding_that_depends_on_the_batch_is_a_doubt(name, codes, is_trained, folder):
    write("team.py", TEAM)
    frame = classes(600)
    plan = np.where(frame.a > 0.8, "pro", "basic")
    frame = table(b=frame.b, a=frame.a + frame.b, plan=plan, y=frame.y).sort_values("plan")
    line = f"cv data.csv team:{name}"
    if is_trained:
        sys.path.insert(0, str(folder))
        model = getattr(importlib.import_module("team"), name)()
        joblib.dump(model.fit(frame.drop(columns="y")[::2], frame.y[::2]), "m.joblib")
        frame[1::2].to_csv("data.csv", index=False)
        line = "holdout data.csv m.joblib"
    found = report(f"{line} --target y --require 'roc_auc >= 0.6'", len(codes))
    assert codes_of(found) == codes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reads", "codes"), [("0", ["already-fitted"]), ("len(open(train).read())", [])]
)
def test_a_command_must_open_its_training_rows(reads, codes):
    values(100)
    write(
        "run.py",
        f"""
        import csv, sys

        train, test, out = sys.argv[1:]
        said = [20 + {reads} / 1e6 + 2 * float(row["a"]) for row in csv.DictReader(open(test))]
        print("prediction", *said, sep="\\n", file=open(out, "w"))
        """,
    )
    line = f"cv data.csv '{sys.executable} run.py {{train}} {{test}} {{out}}' --target y"
    assert codes_of(report(f"{line} --repeats 1 --require 'mae < 1.3'", len(codes))) == codes


@pytest.mark.slow
@pytest.mark.usefixtures("forked_revisions")
def test_a_change_that_empties_a_column_is_in_both_sides():
    frame = values(300)
    spec(models={"line": "Ridge"})
    git("init", "-q")
    frame[:250].to_csv("data.csv", index=False)
    git("add", ".")
    git("commit", "-qm", "first")
    spec(models={"line": {"estimator": "Ridge"}})
    line = "compare data.csv spec.yaml --against HEAD --require 'new.mae <= old.mae + 0.1'"
    frame.assign(b=0).to_csv("data.csv", index=False)
    assert "Since 'HEAD', 'b' has become blank" in warning(report(line, code=1), "broken-baseline")
    frame.to_csv("data.csv", index=False)
    assert not report(line)["warnings"]


@pytest.mark.parametrize(("sign", "derive"), [("+", np.subtract), ("×", np.divide)])
def test_two_columns_that_give_the_target_are_a_leak(sign, derive):
    rng = np.random.default_rng(0)
    lag = rng.gamma(9, 10, 400).round(1)
    sales = (lag * rng.lognormal(0, 0.3, 400)).round(1)
    line = "cv data.csv KNeighborsRegressor --target y --repeats 1 --require 'mape <= 0.35'"
    table(lag=lag, change=derive(sales, lag).round(4), y=sales)
    assert f"'lag' {sign} 'change'" in warning(report(line, code=1), "leakage")
    table(lag=lag, change=np.roll(derive(sales, lag), 1).round(4), y=sales)
    assert not warning(report(line), "leakage")


def test_a_percentage_in_the_place_of_a_fraction_is_refused():
    frame = values()
    refused("cv data.csv Ridge --target y --require 'mape <= 10'", "0.02, not as 2")
    report("cv data.csv Ridge --target y --require 'mape <= 0.1'")
    table(y=frame.y > 20, old=frame.a, new=frame.a + frame.b / 9)
    line = "score data.csv --target y --proba old --proba new --require 'new.auc >= old.auc - "
    refused(f"{line} 0.5'", "even a useless model has a roc_auc of 0.5")
    report(f"{line} 0.05'")


def test_the_rarer_class_of_an_enriched_test_set_is_not_taken_for_the_positive_one():
    frame = classes(3000)
    frame["y"] = np.where(frame.a + 2 * frame.b > 2.2, "bad", "good")
    joblib.dump(LogisticRegression().fit(frame[["a"]][:1000], frame.y[:1000]), "m.joblib")
    tested = frame[1000:]
    pd.concat([tested[tested.y == "bad"], tested[tested.y == "good"][:150]]).to_csv("data.csv")
    line = "holdout data.csv m.joblib --target y --require 'recall >= 0.75'"
    refused(line, "guessed-positive", "--positive 'bad'")
    report(f"{line} --positive bad", code=1)


def test_marks_above_the_top_of_the_other_scale_are_a_stop():
    grades = np.random.default_rng(0).integers(1, 6, (2, 300))
    line = "score old.csv new.csv --id item --value mark --require 'new.mean >= old.mean - 0.5'"
    table("old.csv", item=range(300), mark=grades[0])
    table("new.csv", item=range(300), mark=2 * grades[1])
    refused(line, "goes up to 5 in old.csv, but to 10")
    table("new.csv", item=range(300), mark=grades[1])
    report(line)


@pytest.mark.parametrize(("pool", "codes"), [(["new"], ["broken-baseline"]), (["new", "old"], [])])
def test_judgements_of_only_the_new_run_flatter_it(pool, codes):
    rng = np.random.default_rng(0)
    lines = pd.DataFrame({"q": np.repeat(range(60), 40), "zero": 0, "d": np.tile(range(40), 60)})
    grades, is_judged = rng.binomial(1, 0.2, 2400), np.zeros(2400, dtype=bool)
    for name, skill in {"old": 0.6, "new": 0.8}.items():
        scores = pd.Series(skill * grades + rng.normal(size=2400))
        is_first = scores.groupby(lines.q).rank(ascending=False) <= 5
        is_judged |= is_first.to_numpy() & (name in pool)
        own = lines.assign(zero="Q0", rank=0, score=scores, tag=name)
        own.to_csv(f"{name}.run", sep=" ", header=False, index=False)
    lines.assign(grade=grades)[is_judged].to_csv("qrels", sep=" ", header=False, index=False)
    line = "score old.run new.run --truth qrels --require 'new.ndcg@5 >= old.ndcg@5 - 0.1'"
    assert codes_of(report(line, len(codes))) == codes


def test_files_whose_names_say_that_they_are_swapped_are_a_stop():
    for name in ("prod", "candidate"):
        table(f"{name}.csv", item=range(50), mark=np.arange(50) % 2)
    flags = "--id item --value mark"
    refused(f"score old=candidate.csv new=prod.csv {flags}", "seem to be swapped")
    report(f"score old=prod.csv new=candidate.csv {flags}")


@pytest.mark.parametrize("column", ["correct", "exact_match", "is_solved"])
def test_a_mark_whose_name_says_that_high_is_good_cannot_be_gated_backward(column):
    marks = {"old": np.arange(300) % 4 > 0, "new": np.arange(300) % 4 > 1}
    for name, own in marks.items():
        table(f"{name}.csv", item=range(300), **{column: own, "tokens": own})
    line = "score old.csv new.csv --id item --require 'new.mean <= old.mean + 0.02' --value"
    refused(f"{line} {column}", "backward-rule")
    report(f"{line} {column}:lower")
    report(f"{line} tokens")


def test_labels_in_the_place_of_the_baselines_probabilities_are_a_doubt():
    frame = classes(1500)
    old, new = expit(2 * frame.a), expit(2 * frame.a + 1.5 * frame.b)
    line = "score data.csv --target y --proba old --proba new --require 'new.auc >= old.auc - 0.01'"
    table(y=frame.y, old=old.round(), new=new)
    assert "only the labels 0 and 1" in warning(report(line, code=1), "broken-baseline")
    table(y=frame.y, old=old, new=new)
    assert report(line, code=1)["gates"][0]["outcome"] == "fail"


def test_values_that_were_filled_with_the_truth_are_a_leak():
    frame = values(600)
    truth, said, is_lost = frame.y.round(1), 20 + 2 * frame.a, frame.b > 0.5
    line = "score data.csv --target y --pred p --require 'mae < 1'"
    table(y=truth, p=said.where(~is_lost, truth))
    assert f"in {is_lost.sum()} rows" in warning(report(line, code=1), "leakage")
    # A value that is carried forward is often exactly right.
    table(y=truth, p=said.round(1).where(~is_lost, truth))
    report(line)


def test_probabilities_that_were_filled_with_the_truth_are_a_leak():
    frame = classes(1500, labels=(0, 1), signal=0.7)
    line = "score data.csv --target y --proba p --require 'roc_auc > 0.65'"
    table(y=frame.y, p=expit(frame.a).where(frame.b < 0.5, frame.y))
    assert codes_of(report(line, code=1)) == ["leakage"]
    # This model is certain only where it has reason to be.
    frame = classes(1500, labels=(0, 1), signal=3)
    table(y=frame.y, p=np.clip(0.5 + frame.a / 2.4, 0, 1))
    report(line)


@pytest.mark.parametrize(
    ("name", "trained", "tested"), [("is_train", True, False), ("in_holdout", 0, 1)]
)
def test_a_flag_that_marks_training_rows_is_a_doubt(name, trained, tested):
    frame = values(200, **{name: [trained, tested] * 100})
    frame.assign(p=20 + 2 * frame.a).to_csv("data.csv", index=False)
    line = "score data.csv --target y --pred p --require 'mae < 1.5'"
    assert codes_of(report(line, code=1)) == ["duplicate-rows"]
    report(f"{line} --where '{name}!={trained}'")


def test_a_position_in_a_list_that_was_sorted_by_grade_is_a_leak():
    rng = np.random.default_rng(0)
    query, a = np.repeat(range(60), 12), rng.normal(size=720)
    grade = np.clip(a + rng.normal(size=720) + query % 3, 0, 3).round()
    line = "cv data.csv Ridge --target y --group q --repeats 1 --require 'ndcg@5 >= 0.6'"
    table(q=query, a=a, place=pd.Series(-grade).groupby(query).rank("first"), y=grade)
    assert "'place' puts the rows" in warning(report(line, code=1), "leakage")
    table(q=query, a=a, place=pd.Series(-a).groupby(query).rank(), y=grade)
    report(line)


@pytest.mark.parametrize("derived", ["rolling", "above_average"])
def test_a_weighted_sum_that_gives_the_target_is_a_leak(derived):
    frame = values(300, shop=list("pqrstu") * 50)
    frame["y"] += 3 * (frame.index % 6)
    columns = {
        "rolling": (frame.a + frame.b + frame.y) / 3,
        "above_average": frame.y - frame.groupby("shop").y.transform("median"),
    }
    line = "cv data.csv KNeighborsRegressor --target y --repeats 1 --require 'mae < 3'"
    frame.assign(**{derived: columns[derived].round(3)}).to_csv("data.csv", index=False)
    found = report(line, code=1)["warnings"]
    assert [one["column"] for one in found if one["code"] == "leakage"] == [derived]
    frame.assign(**{derived: np.roll(columns[derived], 1)}).to_csv("data.csv", index=False)
    assert not warning(report(line), "leakage")


def test_a_missing_booster_file_is_not_taken_for_a_module():
    values()
    refused("holdout data.csv booster.txt --target y", "booster.txt", "no such file")


def test_the_advice_for_retries_keeps_the_attempt_that_has_every_item():
    table(item=[*range(60), *range(20)], attempt=[1] * 60 + [2] * 20, mark=np.arange(80) >= 20)
    refused("score data.csv --id item --value mark", "--where 'attempt=1'")


def test_a_pinned_file_needs_a_rule_and_may_equal_the_old_model():
    frame = classes(1000)
    for name, strength in {"old": 1, "release": 1, "new": 0.5}.items():
        model = LogisticRegression(C=strength).fit(frame[["a"]][:200], frame.y[:200])
        joblib.dump(model, f"{name}.joblib")
    frame[200:].to_csv("data.csv", index=False)
    line = "compare data.csv old.joblib release.joblib {} --target y --strict "
    line += "--require 'new.auc >= old.auc - 0.01'"
    pin = "--require 'new.auc >= release.auc - 0.01'"
    refused(line.format("new.joblib"), "No rule holds `new` against 'release'")
    report(f"{line.format('new.joblib')} {pin}")
    assert set(codes_of(report(f"{line.format('new=old.joblib')} {pin}", 1))) == {"shared-code"}
