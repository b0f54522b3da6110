"""Metrics whose unit is a query, against ir_measures, scikit-learn and every order of the ties."""

import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import limits, metric, refused, report, run, spec, table, write
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import ndcg_score

from resample_cli.metrics import retrieval

SCORE = "score data.csv --target y --group query"
# Each of ours, as ir_measures writes it.
MEASURES = {
    "ndcg": "nDCG", "ndcg(k=5)": "nDCG@5", "map": "AP", "map(k=5)": "AP@5", "mrr": "RR",
    "recall(k=5)": "R@5", "precision(k=5)": "P@5", "success(k=2)": "Success@2",
    "ndcg(k=5,gain=exponential)": "nDCG(gains={0:0,1:1,2:3,3:7})@5",
}  # fmt: skip


def documents(queries=30, seed=0, **more):
    """Queries of unequal size, in shuffled rows. `good` ranks better than `poor`, and has ties."""
    rng = np.random.default_rng(seed)
    query = rng.permutation(np.repeat(np.arange(queries), rng.integers(3, 14, queries)))
    good, noise = rng.normal(size=(2, len(query)))
    y = np.digitize(good + rng.normal(size=len(query)), [0.5, 1.3, 2])
    columns = {name: make(query) for name, make in more.items()}
    return table(query=query, good=good.round(1), poor=good + 3 * noise, **columns, y=y)


def by_query(frame, scores, k=None):
    rows = frame.assign(score=scores).groupby("query")
    return np.array([ndcg_score([own["y"]], [own["score"]], k=k) for _, own in rows])


def trec_files(seed=0):
    """With ties, short lists, and documents and queries that only one side has."""
    rng = np.random.default_rng(seed)
    judged = [
        f"q{query} 0 d{document} {rng.choice([0, 0, 1, 2, 3]) * (query != 3)}"
        for query in range(25)
        for document in rng.choice(30, 12, replace=False)
    ]
    Path("truth.qrels").write_text("\n".join(judged))
    for name in ("old", "new"):
        lines = [
            f"q{query}\tQ0  d{document} 0 {rng.integers(8)} {name}"
            for query in range(1, 27)
            for document in rng.choice(30, rng.integers(1, 20), replace=False)
        ]
        Path(f"{name}.run").write_text("\n".join(rng.permutation(lines)) + "\n")


@pytest.mark.parametrize(("ours", "theirs"), MEASURES.items())
def test_trec_runs_score_as_in_ir_measures_with_the_paired_t_interval(ours, theirs):
    import ir_measures

    trec_files()
    found = report(f"score old.run new.run --truth truth.qrels --metric '{ours}'")
    expected = {}
    for name in ("old", "new"):
        results = ir_measures.pytrec_eval.iter_calc(
            [ir_measures.parse_measure(theirs)],
            ir_measures.read_trec_qrels("truth.qrels"),
            ir_measures.read_trec_run(f"{name}.run"),
        )
        expected[name] = pd.Series({one.query_id: one.value for one in results}).sort_index()
        assert metric(found, ours, name)["estimate"] == pytest.approx(expected[name].mean())
    paired = stats.ttest_rel(*expected.values()).confidence_interval()
    assert limits(found["comparisons"][0]["difference"]) == pytest.approx(paired)
    one = {"old": 1, "new": 1}
    assert found["queries"] == {
        "scored": 25, "nothing_relevant": 1, "unanswered": one, "unjudged": {"old": 2, "new": 2},
    }  # fmt: skip


def test_a_negative_grade_is_not_relevant_and_the_table_says_what_was_counted():
    write("truth.qrels", "q 0 a -1\nq 0 b 1\nr 0 a 1\n")
    write("a.run", "q Q0 a 1 2 x\nq Q0 b 2 1 x\ns Q0 b 1 1 x\n")
    found = report("score a.run --truth truth.qrels")
    assert metric(found, "ndcg(k=10)")["estimate"] == pytest.approx(1 / np.log2(3) / 2)
    assert metric(found, "mrr")["estimate"] == pytest.approx(0.25)
    shown = " ".join(run("score a.run --truth truth.qrels").out.split())
    assert "1 that a did not answer" in shown and "left out: 1 from a" in shown


def test_a_run_that_answers_only_its_best_queries_fails_and_an_unchanged_one_passes():
    trec_files()
    lines = Path("old.run").read_text().splitlines()
    line = "score old.run new.run --truth truth.qrels --require 'new.P@5 >= old.p@5 - 0.01'"
    Path("new.run").write_text("\n".join(one for one in lines if one.startswith("q1")))
    assert report(f"{line} --changes worse.csv", code=1)["gates"][0]["outcome"] == "fail"
    worse = pd.read_csv("worse.csv")
    assert list(worse) == ["query", "old", "new"] and not worse["query"].str.match("q1").any()
    assert worse["old"].is_monotonic_decreasing
    Path("new.run").write_text("\n".join(lines[::-1]))
    report(line)


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        ("q1 Q0 d1 1 2 x\nq1 Q0 d1 2 1 x", "", "'d1' twice"),
        ("q1 Q0 d1 1 2 x\nq1 Q0 d 2 2 1 x", "", "line 2"),
        ("q1 Q0 d 1 1 2 x\nq1 Q0 d 2 2 1 x", "", "line 1"),
        ("q1 Q0 d1 1 2 x\nq1 Q0 d2 2 1", "", "line 2"),
        ("q1 Q0 d1 1 nan x", "", "line 1"),
        ("", "", "no line"),
        ("1 Q0 d1 1 2 x", "", "No query of this run"),
        ("q1 Q0 1 1 2 x", "", "No document of this run"),
        ("q1 Q0 d1 1 2 x", "--metric accuracy", "no metric of ranked lists"),
        ("q1 Q0 d1 1 2 x", "--by topic", "no columns"),
    ],
)
def test_a_run_that_cannot_be_scored_is_refused(text, flags, words):
    trec_files()
    write("bad.run", text)
    refused(f"score bad.run --truth truth.qrels {flags}", words)


@pytest.mark.parametrize(
    ("name", "damage", "code"),
    [
        ("old", lambda lines: lines[lines["q"] < "q13"], "broken-baseline"),
        (
            "old",
            lambda lines: lines.assign(d=lines["d"] + np.where(lines["q"] < "q13", "", "x")),
            "broken-baseline",
        ),
        ("new", lambda lines: lines.assign(score=0), "no-better-than-constant"),
    ],
    ids=["cut short", "other ids", "all tied"],
)
def test_a_damaged_run_blocks_the_gate(name, damage, code):
    trec_files()
    judged = pd.read_csv("truth.qrels", sep=" ", header=None)
    lines = pd.DataFrame({"q": judged[0], "zero": "Q0", "d": judged[2], "rank": 0})
    lines = lines.assign(score=judged.index, tag="run")
    for side in ("old", "new"):
        own = damage(lines) if side == name else lines
        own.to_csv(f"{side}.run", sep=" ", header=False, index=False)
    line = "score old.run new.run --truth truth.qrels --require 'new.map >= old.map - 0.3'"
    assert report(line, code=1)["gates"][0]["blocked_by"] == [code]


def test_ids_that_break_ties_for_the_relevant_documents_block_the_gate():
    lines = [
        (q, f"{'pos' if d < 2 else 'neg'}{d}", int(d < 2)) for q in range(40) for d in range(9)
    ]
    Path("truth.qrels").write_text("\n".join(f"q{q} 0 {d} {grade}" for q, d, grade in lines))
    Path("a.run").write_text("\n".join(f"q{q} Q0 {d} 0 {int(d != 'neg8')} a" for q, d, _ in lines))
    found = report("score a.run --truth truth.qrels --require 'ndcg >= 0.8'", 1)
    assert found["gates"][0]["blocked_by"] == ["leakage"]


@pytest.mark.parametrize(
    ("grades", "scores", "code"),
    [
        ([1] * 5, [2, 5, 1, 3, 4], "no-better-than-constant"),
        ([2, 1, 1, 0, 0], [5, 4, 3, 2, 1], "leakage"),
    ],
    ids=["one grade", "the order of the file"],
)
def test_a_ranking_that_owes_nothing_to_the_model_is_blocked(grades, scores, code):
    frame = pd.DataFrame({"q": np.repeat(range(40), 5), "y": grades * 40, "s": scores * 40})
    frame.to_csv("data.csv", index=False)
    found = report("score data.csv --target y --pred s --group q --require 'ndcg >= 0.8'", 1)
    assert code in found["gates"][0]["blocked_by"]


def test_a_gate_does_not_guess_which_word_is_the_relevant_one():
    frame = documents()
    frame.assign(y=np.where(frame["y"] > 1, "useless", "useful")).to_csv("data.csv", index=False)
    refused(f"{SCORE} --proba good --require 'ndcg >= 0.1'", "guessed-positive")


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=5))
def test_tied_documents_get_the_mean_over_their_orders(pairs):
    grades, scores = np.array(pairs, dtype=float).T
    query, count = np.zeros(len(pairs), dtype=int), len(pairs)
    orders = [scores + np.array(one) / 10 for one in itertools.permutations(range(count))]
    tied, *untied = (retrieval.Rankings.by_score(query, grades, one) for one in (scores, *orders))
    for name in ("ndcg", "average_precision", "reciprocal_rank", "recall", "precision", "success"):
        formula = getattr(retrieval, name)
        for k in (2, 9):
            assert formula(tied, k) == pytest.approx(np.mean([formula(one, k) for one in untied]))


def test_a_table_scores_as_in_scikit_learn_and_its_queries_are_paired():
    frame = documents()
    found = report(f"{SCORE} --pred good --pred poor --metric ndcg@3 --changes worse.csv")
    good, poor = (by_query(frame, frame[name], 3) for name in ("good", "poor"))
    assert metric(found, "ndcg(k=3)", "good")["estimate"] == pytest.approx(good.mean())
    (pair,) = found["comparisons"]
    assert limits(pair["difference"]) == pytest.approx(
        stats.ttest_rel(good, poor).confidence_interval()
    )
    assert pair["gained"] == (good > poor + 1e-9).sum()
    assert found["queries"]["nothing_relevant"] == (frame.groupby("query")["y"].max() == 0).sum()
    assert (good - poor)[pd.read_csv("worse.csv")["query"][0]] == pytest.approx(max(good - poor))


def test_weights_and_subgroups_are_those_of_queries():
    frame = documents(60, w=lambda query: 1 + query % 3, side=lambda query: query % 2)
    found = report(f"{SCORE} --pred good --pred poor --metric ndcg --weight w --by side")
    good, weights = by_query(frame, frame["good"]), 1 + np.arange(60) % 3
    assert metric(found, "ndcg", "good")["estimate"] == pytest.approx(
        np.average(good, weights=weights)
    )
    gains = (good - by_query(frame, frame["poor"]))[1::2]
    difference = found["comparisons"][0]["slices"]["side=1"]["estimate"]
    assert difference == pytest.approx(np.average(gains, weights=weights[1::2]))


def test_one_large_query_counts_as_one():
    frame = documents()
    large = pd.concat([frame[frame["query"] == 0]] * 300)
    pd.concat([frame, large]).to_csv("data.csv", index=False)
    assert report(f"{SCORE} --pred good --require 'ndcg >= 0.6' --ignore no-better-than-constant")


def test_scores_that_are_all_the_same_do_not_pass_a_loose_rule():
    documents(60, same=lambda query: 0 * query)
    found = report(f"{SCORE} --pred same --require 'ndcg >= 0.3'", code=1)
    assert found["gates"][0]["blocked_by"] == ["no-better-than-constant"]
    report(f"{SCORE} --pred good --require 'ndcg >= 0.3'")


def fitted_by_hand(kind, train, test):
    import lightgbm
    import xgboost

    train = train.sort_values("query", kind="stable")
    X, y, sizes = train[["good", "poor"]], train["y"], train.groupby("query").size()
    rows = test[["good", "poor"]]
    if kind == "lightgbm.LGBMRanker":
        model = lightgbm.LGBMRanker(n_estimators=10, random_state=0, verbose=-1)
        return model.fit(X, y, group=sizes).predict(rows)
    if kind == "xgboost.XGBRanker":
        model = xgboost.XGBRanker(n_estimators=10, random_state=0)
        return model.fit(X, y, qid=train["query"]).predict(rows)
    if kind == "LogisticRegression":
        return LogisticRegression().fit(X, y).predict_proba(rows) @ np.arange(4)
    return LinearRegression().fit(X, y).predict(rows)


@pytest.mark.parametrize(
    "kind", ["LinearRegression", "LogisticRegression", "lightgbm.LGBMRanker", "xgboost.XGBRanker"]
)
def test_each_kind_of_model_scores_as_by_hand(kind):
    frame = documents(60, fold=lambda query: query % 3)
    params = {"n_estimators": 10} if "Ranker" in kind else {}
    models = {"m": {"estimator": kind, "params": params, "preprocess": "none"}}
    spec(group="query", models=models, plan={"fold_column": "fold"})
    found = report(f"cv data.csv spec.yaml {'' if params else '--metric ndcg@10'}")
    expected = [
        by_query(test, fitted_by_hand(kind, frame.drop(test.index), test), 10).mean()
        for _, test in frame.groupby("fold")
    ]
    assert metric(found, "ndcg(k=10)")["scores"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("prediction", "p"),
        ("p_1", "p"),
        ("prediction,p_1", '(p > 0.5) "," p'),
        ("prediction,p_1", 'p "," (1 - p)'),
    ],
)
def test_a_command_ranks_by_its_scores(header, cells):
    frame = documents()
    frame.assign(y=frame["y"].clip(0, 1)).to_csv("data.csv", index=False)
    program = f'{{ p = 1/(1 + exp(-$1)); print NR == 1 ? "{header}" : {cells} }}'
    write("fit.sh", f"awk -F, '{program}' $2 > $3")
    line = "cv data.csv 'sh fit.sh {train} {test} {out}' --target y --group query --repeats 1"
    expected = by_query(pd.read_csv("data.csv"), frame["good"]).mean()
    assert metric(report(f"{line} --metric ndcg"), "ndcg")["estimate"] == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "holdout --save-model m.joblib --predictions p.csv -o page.html",
        "holdout --time day",
        "cv --time day --weight w",
        "cv --folds loo",
        "cv --repeats 1 --permutations 3 --train-score",
        "nested --folds 3",
        "nested --method bbc",
        "bootstrap --draws 20 --estimate optimism",
        "compare --repeats auto --by side --cache cache",
        "curve --repeats 1 --sizes 0.5,1",
        "explain --repeats 1",
    ],
)
@pytest.mark.parametrize("kind", ["lightgbm.LGBMRanker", "xgboost.XGBRanker"])
def test_every_command_scores_a_ranker_by_query(line, kind):
    more = {"day": lambda q: q // 2, "w": lambda q: 1 + q % 2, "side": lambda q: q % 2}
    frame = documents(40 if "loo" in line else 80, **more)
    name, _, flags = line.partition(" ")
    ranker = {"estimator": kind, "params": {"n_estimators": 5, "max_depth": 2}}
    if name in ("nested", "holdout"):
        ranker |= {"params": {}, "search": {"n_estimators": [2, 5]}}
        ranker |= {"early_stopping": {"rounds": 2}} if "--time" in flags else {}
    models = {"m": ranker, "poor": {"estimator": "Ridge", "features": ["poor"]}}
    spec(group="query", features=["good", "poor"], models=models)
    score = metric(report(f"{name} data.csv spec.yaml {flags}"), "ndcg(k=10)", "m")
    assert score["low"] < by_query(frame, frame["good"], 10).mean() < score["high"]
    if "p.csv" in flags:
        again = metric(report("score p.csv --metric ndcg@10"), "ndcg(k=10)", "m")
        assert json.dumps(again) == json.dumps(score) and "ndcg" in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("score data.csv --pred good --metric ndcg", "--group"),
        ("cv data.csv lightgbm.LGBMRanker", "--group"),
        ("score data.csv --pred good --group query --metric map --by row_side", "several values"),
        ("cv data.csv Ridge --group query --metric map --time row_side", "several values"),
        ("cv data.csv Ridge --group query --metric map --splits splits.csv", "partly tested"),
        ("explain data.csv Ridge --group query --metric map --slices 3", "cut queries"),
        ("score data.csv --pred good --group query --metric success", "k=10"),
    ],
)
def test_what_would_cut_a_query_is_refused(line, words):
    frame = documents(row_side=lambda query: np.arange(len(query)) % 8)
    parts = np.where(frame["query"] < 20, "train", "test")
    splits = pd.DataFrame({"split": 0, "row": frame.index, "part": parts})
    splits.drop(splits.index[parts == "test"][0]).to_csv("splits.csv", index=False)
    refused(f"{line} --target y", words)
