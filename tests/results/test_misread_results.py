"""Results whose plain reading gives a wrong number."""

import json

import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes, metric, refused, report, spec, table, values, warning, write
from sklearn.metrics import precision_score, recall_score


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_failed_call_is_no_true_negative():
    y = ["safe"] * 10 + ["unsafe"] * 5
    said = ["safe"] * 5 + ["ERROR"] * 4 + ["unsafe"] * 4 + ["safe", "ERROR"]
    table(y=y, p=said)
    expected = {
        "specificity": recall_score(y, said, labels=["safe"], average="macro"),
        "precision": precision_score(y, said, labels=["unsafe"], average="macro"),
        "fpr": 5 / 10,
        "npv": 5 / 7,
        "cost(fp=1,fn=2)": (5 + 2 * 2) / 15,
    }
    for name, value in expected.items():
        found = report(f"score data.csv --target y --pred p --positive unsafe --metric '{name}'")
        assert metric(found, name)["estimate"] == pytest.approx(value)


@pytest.mark.parametrize(("factor", "code"), [(0.8, 0), (1.5, 1)])
def test_lm_eval_s_perplexity_is_a_log_likelihood(rng, factor, code):
    likelihoods = -rng.gamma(4, 0.4, 300)
    for name, own in (("old", likelihoods), ("new", factor * likelihoods)):
        shared = {"filter": "none", "metrics": ["perplexity"]}
        lines = (
            json.dumps({"doc_id": n, "doc_hash": f"h{n}", **shared, "perplexity": value})
            for n, value in enumerate(own)
        )
        write(f"{name}.jsonl", "\n".join(lines))
    report("score old.jsonl new.jsonl --require 'new.mean >= old.mean - 0.05'", code)
    refused("score old.jsonl new.jsonl --value perplexity:lower", "[backward-rule]", "negative")


def test_losses_that_are_all_negative_were_negated(rng):
    old, new = -rng.normal([[10], [13]], 1, (2, 10))
    table(fold=range(10), old=old, new=new)
    refused("rank data.csv --rows folds --lower-is-better", "[backward-rule]")
    table(fold=[*range(10)] * 2, model=["old"] * 10 + ["new"] * 10, aic=[*old, *new])
    assert report("rank data.csv --rows folds --model-column model --value aic:lower")


def test_the_same_prompts_in_another_order_are_not_paired_by_position(rng):
    prompts = [f"Translate sentence {n}" for n in range(100)]
    old = table("old.csv", id=range(100), prompt=prompts, correct=rng.random(100) < 0.8)
    old.sample(frac=1, random_state=0).assign(id=range(100)).to_csv("new.csv", index=False)
    refused("score old.csv new.csv --value correct --id id", "--id 'prompt'")
    assert report("score old.csv new.csv --value correct --id prompt")
    old.assign(prompt="Please: " + old.prompt).to_csv("new.csv", index=False)
    assert report("score old.csv new.csv --value correct --id id")


@pytest.mark.parametrize("unit", [np.log, lambda y: y / 100, np.abs], ids=["log", "/100", "same"])
def test_unpaired_samples_have_their_truth_in_one_unit(rng, unit):
    for name, change in (("old.csv", np.abs), ("new.csv", unit)):
        y = rng.normal(100, 15, 300)
        table(name, y=change(y), p=change(y + rng.normal(0, 5, 300)))
    line = "score old.csv new.csv --unpaired --target y --pred p"
    assert report(line) if unit is np.abs else refused(line, "[unlike-scales]")


@pytest.mark.parametrize(("share", "code"), [(0.2, 1), (0.5, 0)])
def test_an_unpaired_accuracy_may_not_win_by_an_easier_mix_of_classes(rng, share, code):
    for name, positives in (("old.csv", 0.5), ("new.csv", share)):
        y = rng.random(1500) < positives
        table(name, y=y, p=y == (rng.random(1500) < np.where(y, 0.6, 0.95)))
    line = "score old.csv new.csv --unpaired --target y --pred p"
    found = report(f"{line} --require 'new.accuracy >= old.accuracy - 0.06'", code)
    assert ("easier rows" in warning(found, "unequal-selection")) == bool(code)


def test_rank_does_not_average_scores_of_training_rows(rng):
    old, new = rng.uniform(0.7, 0.9, (2, 24))
    table(dataset=[f"d{n // 2}" for n in range(24)], split=["train", "test"] * 12, old=old, new=new)
    line = "rank data.csv --rows datasets --id dataset --id split"
    refused(line, "--where 'split!=train'")
    refused("rank data.csv --rows datasets", "--where 'split!=train'")
    found = report(f"{line} --where split!=train")
    assert metric(found, "score", "old")["estimate"] == pytest.approx(old[1::2].mean())


def test_a_judge_may_not_answer_a_few_items_out_of_100(rng):
    grades = rng.integers(1, 6, 600)
    table(grade=np.where(rng.random(600) < 0.05, 20 * grades, grades))
    refused("score data.csv --value grade", "[unlike-scales]", "mostly ends at 5")
    for marks in (grades, rng.poisson(3, 600), rng.geometric(0.3, 600)):
        table(grade=marks)
        assert report("score data.csv --value grade")


def test_the_steps_of_an_agent_are_no_tries(rng):
    table(id=np.repeat(range(50), 3), step=[0, 1, 2] * 50, cost=rng.uniform(1, 2, 150))
    refused("score data.csv --id id --value cost:lower", "one row with their total")
    assert report("score data.csv --id id --value cost:lower --try-column step")


@pytest.mark.parametrize("ranks", ["by score", "reranked", "all 0"])
def test_the_ranks_of_a_trec_run_agree_with_its_scores(rng, ranks):
    judged, lines = [], []
    for query in range(30):
        scores = rng.normal(size=20)
        by = {"by score": -scores, "reranked": rng.normal(size=20)}.get(ranks)
        places = np.zeros(20, int) if by is None else by.argsort().argsort() + 1
        judged += [f"{query} 0 d{n} {int(s + rng.normal() > 1)}" for n, s in enumerate(scores)]
        lines += [f"{query} Q0 d{n} {places[n]} {s} x" for n, s in enumerate(scores)]
    write("qrels", "\n".join(judged))
    write("new.run", "\n".join(lines))
    assert doubt_codes("score new.run --truth qrels") == ["model-differs"] * (ranks == "reranked")


@pytest.mark.parametrize("classes", ["abcd", "dcba"])
def test_top_k_does_not_break_ties_by_the_names_of_the_classes(classes):
    y, said = np.array(list(classes))[[[0, 1, 2, 3, 3, 3], [0, 1, 0, 0, 0, 0]]]
    table(y=y, **{f"p_{name}": (said == name) * 1.0 for name in "abcd"})
    found = report("score data.csv --target y --proba-prefix p_ --metric top_k_accuracy")
    # Two rows are right. In the others, three classes share the second place.
    assert next(iter(found["models"]["p_"]["metrics"].values()))["estimate"] == pytest.approx(
        (2 + 4 / 3) / 6
    )


def test_rank_keeps_the_doubts_of_the_results_that_it_reads():
    spec(models={"old": {"estimator": "Ridge", "drop": ["leak"]}, "new": "Ridge"})
    for seed in range(4):
        frame = values(seed=seed)
        table(**frame, leak=frame.y + 0.01 * frame.b)
        report(f"cv data.csv spec.yaml --metric mae --repeats 1 -o r{seed}.json")
    line = "rank r0.json r1.json r2.json r3.json --require 'new.score <= old.score'"
    assert report(line, 1)["gates"][0]["blocked_by"] == ["leakage"]
    assert report(f"{line} --ignore leakage")


def test_rank_doubts_a_filter_that_drops_the_failures(rng):
    old, new = rng.uniform(0.8, 0.9, (2, 20))
    status = ["failed", "ok", "ok", "ok"] * 5
    table(dataset=range(20), status=status, old=old, new=np.where(np.equal(status, "ok"), new, 0))
    line = "rank data.csv --rows datasets --where status=ok"
    assert doubt_codes(line) == ["unequal-selection"]


@pytest.mark.parametrize(("is_by_score", "found"), [(True, ["unequal-tries"]), (False, [])])
def test_rank_doubts_seeds_that_were_lost_on_the_hard_data_sets(rng, is_by_score, found):
    rows = [
        (f"d{n}", model, seed, 0.6 + n / 70 + rng.normal(0, 0.01))
        for n in range(20)
        for model in ("old", "new")
        for seed in range(5 if model == "old" else 1 + (n // 4 if is_by_score else n % 2))
    ]
    pd.DataFrame(rows, columns=["dataset", "model", "seed", "acc"]).to_csv("data.csv", index=False)
    line = "rank data.csv --rows datasets --id dataset --model-column model --value acc"
    assert doubt_codes(f"{line} --try-column seed") == found


@pytest.mark.parametrize(
    "line",
    [
        "rank data.csv --rows datasets --require 'new.score >= old.score - 0.02'",
        "score data.csv --value old --value new --require 'new.mean >= old.mean - 0.02'",
    ],
    ids=["rank", "score"],
)
def test_a_baseline_s_failed_runs_may_not_count_as_0(rng, line):
    old = rng.uniform(0.8, 0.9, 20)
    table(dataset=range(20), old=np.where(np.arange(20) % 2, old, 0), new=old - 0.1)
    assert report(line, 1)["gates"][0]["blocked_by"] == ["broken-baseline"]


@pytest.mark.parametrize("command", ["score", "rank --rows datasets"])
def test_a_column_may_say_that_the_values_are_losses(rng, command):
    table(id=range(40), metric="wer", old=rng.random(40), new=rng.random(40))
    line = f"{command} data.csv --id id --value old --value new"
    refused(line, "[backward-rule]", "'wer'")
    assert report(f"{line} --lower-is-better")


@pytest.mark.parametrize(("share", "found"), [(0.3, ["two-truths"]), (0.04, [])])
def test_two_files_may_not_disagree_on_many_labels(rng, share, found):
    y, is_wrong, is_changed = rng.random((3, 900)) < [[0.5], [0.2], [share]]
    table("truth.csv", id=range(900), y=y)
    table(id=range(900), y=y ^ is_changed, p=y ^ is_wrong)
    assert doubt_codes("score data.csv --truth truth.csv --id id --target y --pred p") == found


@pytest.mark.parametrize(("pull", "found"), [(0.6, ["two-truths"]), (0.05, [])])
def test_a_backtest_s_actuals_may_not_be_drawn_to_its_forecasts(rng, pull, found):
    shop, month = np.divmod(np.arange(200), 20)
    past = table("past.csv", shop=shop, month=month, y=rng.normal(100, 9, 200))
    table(**past[month > 14].assign(p=100, y=past.y + pull * (100 - past.y)))
    line = "score data.csv --target y --pred p --group shop --time month --train-data past.csv"
    assert doubt_codes(line) == found


@pytest.mark.parametrize("scored", ["--value ok", "--target y --pred p"])
@pytest.mark.parametrize("is_by_result", [True, False])
def test_failures_may_not_weigh_nothing(rng, scored, is_by_result):
    y, is_right, is_weighted = rng.random((3, 600)) < [[0.5], [0.9], [0.7]]
    ok = is_right & is_weighted if is_by_result else is_right
    table(y=y, p=y == ok, ok=ok, tokens=rng.integers(50, 100, 600) * is_weighted)
    found = doubt_codes(f"score data.csv {scored} --weight tokens")
    assert found == ["uneven-weights"] * is_by_result


@pytest.mark.parametrize(
    ("tags", "found"), [(["dense", "bm25"], ["unequal-tries"]), (["a-0", "a-1"], [])]
)
def test_a_trec_run_is_of_one_system(tags, found):
    write("qrels", "\n".join(f"{query} 0 d{query % 3} 1" for query in range(20)))
    lines = (f"{q} Q0 d{n} {n + 1} {-n} {tags[q // 10]}" for q in range(20) for n in range(3))
    write("new.run", "\n".join(lines))
    assert doubt_codes("score new.run --truth qrels") == found


PAIRED = "--id id --target y --proba p"


@pytest.mark.parametrize(
    "files", ["old.csv new.csv", "new.csv old.csv", "new.csv --truth truth.csv", "test.csv new.csv"]
)
def test_a_column_of_any_file_may_mark_training_rows(rng, files):
    y, p = rng.random((2, 400))
    old = table("old.csv", id=range(400), y=y < p, p=p)
    table("truth.csv", id=old.id, y=old.y)
    table("test.csv", **old, split="test")
    table("new.csv", **old, split=["train", "test"] * 200)
    assert doubt_codes(f"score {files} {PAIRED}") == ["duplicate-rows"]


def test_a_column_beside_the_predictions_may_name_the_group(rng):
    document = np.arange(600) % 12
    y, is_right = rng.random((2, 600)) < [np.full(600, 0.5), np.where(document < 3, 0.5, 0.97)]
    table("truth.csv", id=range(600), y=y)
    table(id=range(600), doc_id=document, p=y == is_right)
    line = "score data.csv --truth truth.csv --id id --target y --pred p"
    assert doubt_codes(line) == ["possible-group"]


@pytest.mark.parametrize(("cutoff", "found"), [(19, ["leakage"]), (9, [])])
@pytest.mark.parametrize("files", ["new.csv", "old.csv new.csv --id shop --id month"])
def test_any_file_s_cutoff_lies_before_its_forecasts(rng, files, cutoff, found):
    shop, month = np.divmod(np.arange(200), 10)
    y = rng.normal(100, 9, 200)
    for name, own in (("old.csv", 9), ("new.csv", cutoff)):
        table(name, shop=shop, month=month + 10, cutoff=own, y=y, p=y + rng.normal(0, 5, 200))
    assert doubt_codes(f"score {files} --target y --pred p --group shop --time month") == found


def test_a_ranking_lists_each_document_once(rng):
    query, grade, score = np.arange(400) // 10, rng.random(400) < 0.3, rng.random(400)
    line = "score data.csv --target grade --group query --pred score --metric precision@5"
    table(query=query, doc=np.arange(400) % 10, grade=grade * 1, score=score)
    assert report(line)
    table(query=query, doc=np.arange(400) % 5, grade=grade * 1, score=score)
    refused(line, "ranks each document once", "'doc'")


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"expected": range(100, 200)}, "another 'expected'"),
        ({"judge": "lenient"}, "different ways"),
        ({"expected": np.arange(100.0), "input": "reworded"}, None),
    ],
)
def test_two_runs_have_the_same_right_answers_and_judge(rng, change, problem):
    shared = {"id": range(100), "expected": range(100), "judge": "strict", "input": "asked"}
    table("old.csv", **shared, correct=rng.random(100) < 0.8)
    table("new.csv", **(shared | change), correct=rng.random(100) < 0.8)
    line = "score old.csv new.csv --id id --value correct"
    assert refused(line, problem) if problem else report(line)


def test_rank_does_not_add_shares_to_percentages(rng):
    old, new = rng.uniform(0.6, 0.9, (2, 12)) * np.repeat([1, 100], 6)
    table(dataset=range(12), old=old, new=new)
    refused("rank data.csv --rows datasets", "[unlike-scales]")


def test_rank_judges_no_rule_with_folds_as_data_sets(rng):
    old, new = rng.uniform(0.8, 0.9, (2, 10))
    table(fold=range(10), old=old, new=new)
    line = "rank data.csv --rows datasets"
    assert warning(report(line), "misleading-test")
    refused(f"{line} --require 'new.score >= old.score - 0.1'", "[assumed-folds]")


@pytest.mark.parametrize("is_related", [True, False])
def test_an_unused_weight_may_not_change_the_score(rng, is_related):
    is_heavy, luck = rng.random(1_000) < 0.2, rng.random(1_000)
    correct = luck < np.where(is_heavy & is_related, 0.5, 0.95)
    table(sample_weight=np.where(is_heavy, 12, 1), correct=correct)
    assert doubt_codes("score data.csv --value correct") == ["uneven-weights"] * is_related


@pytest.mark.parametrize("name", ["brier_score", "ece", "ter", "nll", "bits_per_byte"])
def test_the_name_of_a_loss_needs_its_direction(rng, name):
    table(**{name: rng.random(50)})
    refused(f"score data.csv --value {name}", "[backward-rule]")


@pytest.mark.parametrize("is_by_result", [True, False])
def test_a_where_of_any_name_may_not_drop_just_the_failures(rng, is_by_result):
    is_kept, is_right = rng.random((2, 600)) < [[0.7], [0.85]]
    table(parsed=is_kept, correct=(is_right & is_kept if is_by_result else is_right) * 1)
    found = doubt_codes("score data.csv --value correct --where parsed=True")
    assert found == ["unequal-selection"] * is_by_result


def test_p_and_n_alone_are_no_marks_of_inspect():
    table(mark=list("PNN") * 20)
    refused("score data.csv --value mark", "positive and negative")


def test_rank_counts_neither_seeds_nor_repeats_as_new_evidence(rng):
    old, new = rng.uniform(0.8, 0.9, (2, 20))
    table(dataset=[f"d{n // 5}_seed{n % 5}" for n in range(20)], old=old, new=new)
    refused("rank data.csv --rows datasets", "only 4 data sets")
    table(repeat=np.arange(20) // 5, fold=np.arange(20) % 5, old=old, new=new)
    refused("rank data.csv --folds 20", "show 5 folds")
    assert report("rank data.csv --folds 5")


@pytest.mark.parametrize(("judged", "code"), [(10, 1), (12, 0)])
def test_recall_needs_judgements_beyond_the_run_s_own_list(rng, judged, code):
    grades = (rng.random((40, 12)) < np.linspace(0.8, 0.05, 12)).astype(int)
    write(
        "qrels", "\n".join(f"{q} 0 d{n} {grades[q, n]}" for q in range(40) for n in range(judged))
    )
    write("new.run", "\n".join(f"{q} Q0 d{n} {n + 1} {-n} x" for q in range(40) for n in range(10)))
    found = report("score new.run --truth qrels --require 'recall@10 >= 0.8'", code)
    assert ("any order" in warning(found, "no-better-than-constant")) == bool(code)


@pytest.mark.parametrize(
    ("label", "rows"), [("Average speed", 12), ("Avg. rank", 11), ("Mean", 11)]
)
def test_a_data_set_may_be_named_like_a_mean(rng, label, rows):
    old, new = rng.uniform(0.6, 0.9, (2, 12))
    table(dataset=[*"abcdefghijk", label], old=old, new=new)
    found = report("rank data.csv --rows datasets")
    assert metric(found, "score", "new")["estimate"] == pytest.approx(new[:rows].mean())


@pytest.mark.parametrize("kept", ["last", "best", "random"])
def test_the_one_try_that_is_kept_may_not_be_the_right_one(rng, kept):
    tries = rng.random((600, 4)) < 0.4
    first_right = np.where(tries.any(axis=1), tries.argmax(axis=1), 3 if kept == "last" else 0)
    chosen = rng.integers(4, size=600) if kept == "random" else first_right
    table(id=range(600), correct=tries[np.arange(600), chosen], **{"try": chosen + 1})
    found = doubt_codes("score data.csv --id id --value correct --try-column try")
    assert found == ["unequal-tries"] * (kept != "random")


@pytest.mark.parametrize(("key", "is_sound"), [("0000", False), ("ABCD", True), ("0123", True)])
def test_two_runs_of_lm_eval_have_one_answer_key(rng, key, is_sound):
    for name, own in (("old", "0123"), ("new", key)):
        shared = {"filter": "none", "metrics": ["acc"]}
        lines = (
            {"doc_id": n, "doc_hash": f"h{n}", "target_hash": f"t{own[n % 4]}", "acc": mark}
            for n, mark in enumerate(rng.integers(2, size=100).tolist())
        )
        write(f"{name}.jsonl", "\n".join(json.dumps(line | shared) for line in lines))
    line = "score old.jsonl new.jsonl"
    assert report(line) if is_sound else refused(line, "other targets")
