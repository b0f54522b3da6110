"""Accidents in a team's code, table or rule that would pass a gate, each beside its sound twin."""

import importlib
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import classes, git, refused, report, spec, table, values, warning, write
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
@pytest.mark.parametrize(("reads", "codes"), [("", ["already-fitted"]), ("open(train).read()", [])])
def test_a_command_must_open_its_training_rows(reads, codes):
    values(100)
    write(
        "run.py",
        f"""
        import csv, sys

        train, test, out = sys.argv[1:]
        {reads}
        said = [20 + 2 * float(row["a"]) for row in csv.DictReader(open(test))]
        print("prediction", *said, sep="\\n", file=open(out, "w"))
        """,
    )
    line = f"cv data.csv '{sys.executable} run.py {{train}} {{test}} {{out}}' --target y"
    assert codes_of(report(f"{line} --repeats 1 --require 'mae < 1.3'", len(codes))) == codes


@pytest.mark.slow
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
    assert "'b' varied at 'HEAD'" in warning(report(line, code=1), "shared-code")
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
