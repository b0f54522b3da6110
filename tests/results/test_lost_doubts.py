"""A doubt that one command or layout raises must not be lost in another."""

import numpy as np
import pandas as pd
import pytest
from harness import classes, doubt_codes, refused, report, run, spec, table, values, warning, write
from scipy.special import expit


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("is_leaky", [True, False])
@pytest.mark.parametrize(
    "arguments",
    [
        "p.csv",
        "p.csv --by truth",
        "p.csv --id row",
        "p.csv --where row!={first}",
        "old=sound.csv new=p.csv --id row",
    ],
)
def test_saved_predictions_keep_their_doubts_under_any_flags(arguments, is_leaky):
    frame = classes(400)
    run("holdout data.csv LogisticRegression --target y --feature a --predictions sound.csv")
    if is_leaky:
        frame.assign(c=(frame.y == "yes") * 1e-6).to_csv("data.csv", index=False)
    run("holdout data.csv RandomForestClassifier --target y --predictions p.csv")
    first = pd.read_csv("p.csv").row[0]
    found = report(f"score {arguments.format(first=first)} --target truth --proba p_yes")
    assert ("'c'" in warning(found, "leakage")) == is_leaky


@pytest.mark.parametrize(("folds", "code"), [([0, 1, 3, 4, 6, 8, 9], 1), (range(7), 0)])
def test_rank_misses_a_fold_as_score_does(rng, folds, code):
    old, new = rng.normal(0.8, 0.005, (2, 7))
    table(fold=folds, old=old, new=new)
    found = report("rank data.csv --rows folds --require 'new.score >= 0.7'", code)
    assert ("2, 5 and 7" in warning(found, "unused-rows")) == bool(code)


@pytest.mark.parametrize("command", ["rank --rows folds", "score"])
@pytest.mark.parametrize("column", ["metric", "judge"])
def test_models_that_were_scored_in_different_ways(rng, command, column):
    rows = {"fold": [*range(10)] * 2, "model": np.repeat(["old", "new"], 10), "v": rng.random(20)}
    line = f"{command} data.csv --id fold --model-column model --value v"
    table(**rows, **{column: "f1"})
    assert not doubt_codes(line)
    table(**rows, **{column: np.repeat(["f1", "accuracy"], 10)})
    refused(line, "[unlike-scales]", "'f1' and 'accuracy'")


@pytest.mark.parametrize(("waited", "code"), [(40, 1), (3000, 0)])
def test_refused_calls_may_not_count_as_quick(rng, waited, code):
    is_refused = rng.random(400) < 0.3
    latency = np.where(is_refused, waited, 1000) * rng.uniform(0.5, 1.5, 400)
    table(latency=latency, status=np.where(is_refused, 429, 200))
    report("score data.csv --value latency:lower --require 'mean <= 2000'", code)


@pytest.mark.parametrize(("default", "code"), [(3, 1), (1, 0)])
def test_a_middling_grade_for_every_verdict_that_was_not_read(rng, default, code):
    is_unread = rng.random(400) < 0.3
    grades = np.where(is_unread, default, rng.choice([1, 2, 2, 2, 3, 5], 400))
    table(grade=grades, reason=np.where(is_unread, "Could not parse; using default", "Fine"))
    report("score data.csv --value grade --require 'mean >= 1.5'", code)


def test_errors_with_a_sign_are_no_loss(rng):
    table(error=(errors := rng.normal(size=200)), abs_error=np.abs(errors))
    refused("score data.csv --value error:lower", "[backward-rule]", "would cancel")
    assert report("score data.csv --value abs_error:lower")


def test_a_count_of_passed_tests_is_no_share(rng):
    table(passed=(counts := rng.binomial(7, 0.5, 600)), share=counts / 7)
    refused("score data.csv --value passed --require 'mean >= 0.8'", "[vacuous-rule]")
    report("score data.csv --value share --require 'mean >= 0.8'", code=1)


def test_another_model_s_predictions_as_the_target(rng):
    label, old, new = rng.random((3, 100)) < 0.5
    table(label=label, old_pred=old, new_pred=new)
    refused("score data.csv --target old_pred --pred new_pred", "--target 'label'")
    table(old_pred=old, new_pred=new)
    assert report("score data.csv --target old_pred --pred new_pred")


def test_a_metric_that_takes_the_predictions_first():
    classes()
    write("own.py", "def hit(y_pred, y_true): return 1\ndef fine(y_true, y_pred): return 1")
    line = "holdout data.csv LogisticRegression --target y --metric"
    refused(f"{line} own:hit:higher", "Swap its first two")
    assert report(f"{line} own:fine:higher")


@pytest.mark.parametrize(("easy", "code"), [(0.8, 1), (0.3, 0)])
def test_an_easier_mix_is_seen_without_by(rng, easy, code):
    for name, share in (("old.csv", 0.3), ("new.csv", easy)):
        is_easy = rng.random(2000) < share
        correct = rng.random(2000) < np.where(is_easy, 0.9, 0.5)
        table(name, topic=np.where(is_easy, "sums", "law"), correct=correct)
    line = "score old.csv new.csv --unpaired --value correct"
    found = report(f"{line} --require 'new.mean >= old.mean - 0.08'", code)
    assert ("By 'topic'" in warning(found, "unequal-selection")) == bool(code)
    assert not found["models"]["new"].get("slices")


@pytest.mark.parametrize(("times", "code"), [(2, 1), (1, 0)])
def test_a_baseline_that_went_through_a_sigmoid_twice(rng, times, code):
    old = new = expit(rng.normal(-1.5, 1.5, 1000))
    table(y=1 * (rng.random(1000) < new), old=expit(old) if times == 2 else old, new=0.99 * new)
    line = "score data.csv --target y --proba old --proba new --require"
    report(f"{line} 'new.log_loss <= old.log_loss + 0.02'", code)
    report(f"{line} 'new.roc_auc >= old.roc_auc - 0.02'")


@pytest.mark.parametrize(("decimals", "code"), [(0, 1), (4, 0)])
def test_a_baseline_s_run_whose_scores_were_rounded(rng, decimals, code):
    grades = rng.random((40, 50)) < 0.1
    scores = np.clip(0.3 * grades + rng.random((40, 50)) * 0.7, 0, 1)
    write("qrels", "".join(f"{q} 0 d{d} 1\n" for q, d in np.argwhere(grades)))
    for name, own in (("old", scores.round(decimals)), ("new", scores)):
        write(name, "".join(f"{q} Q0 d{d} 0 {v} {name}\n" for (q, d), v in np.ndenumerate(own)))
    report("score old new --truth qrels --require 'new.ndcg@10 >= old.ndcg@10 - 0.1'", code)


def test_a_weight_that_is_the_probability_of_the_truth(rng):
    p = rng.random(500)
    y = rng.random(500) < p
    table(y=1 * y, p=p, w=np.where(y, p, 1 - p))
    assert doubt_codes("score data.csv --target y --proba p --weight w") == ["uneven-weights"]


@pytest.mark.parametrize(("share", "codes"), [(0.3, ["leakage"]), (0, [])])
def test_missing_truths_that_were_filled_with_the_rounded_prediction(rng, share, codes):
    said = rng.normal(500, 100, 1000)
    y = np.where(rng.random(1000) < share, said.round(), said + rng.normal(0, 30, 1000))
    table(y=y, p=said)
    assert doubt_codes("score data.csv --target y --pred p") == codes


@pytest.mark.parametrize(("error", "codes"), [(0.02, ["duplicate-rows"]), (0.25, [])])
def test_half_of_the_rows_are_not_test_rows(rng, error, codes):
    y, is_test = rng.random((2, 1000)) < 0.5
    table(y=y, p=y ^ (rng.random(1000) < np.where(is_test, 0.25, error)), is_test=is_test)
    assert doubt_codes("score data.csv --target y --pred p") == codes


@pytest.mark.parametrize("command", ["score data.csv --pred p", "holdout data.csv Ridge"])
def test_where_does_not_hide_that_many_targets_are_missing(rng, command):
    p = rng.normal(size=400)
    table(p=p, y=np.where(rng.random(400) < 0.4, np.nan, p + rng.normal(size=400)))
    assert "missing-targets" in doubt_codes(f"{command} --target y --where Y!=")


@pytest.mark.parametrize(("decimals", "codes"), [(12, ["leakage"]), (2, ["leakage"]), (1, [])])
def test_predictions_that_equal_an_unrounded_truth(rng, decimals, codes):
    y = rng.normal(500, 100, 1000).round(decimals)
    table(y=y, p=np.where(rng.random(1000) < 0.3, y, y + rng.normal(0, 30, 1000)).round(decimals))
    assert doubt_codes("score data.csv --target y --pred p") == codes


@pytest.mark.parametrize(("share", "codes"), [(1, ["leakage"]), (0.75, [])])
def test_marks_by_labels_that_the_model_wrote(rng, share, codes):
    is_guessed = rng.random(600) < 0.5
    correct = rng.random(600) < np.where(is_guessed, share, 0.75)
    table(correct=correct, label_source=np.where(is_guessed, "model", "human"))
    assert doubt_codes("score data.csv --value correct") == codes


@pytest.mark.parametrize(
    "sign", [{"status": "failed"}, {"error": "CUDA out of memory"}, {"finish_reason": "length"}]
)
@pytest.mark.parametrize(("shares", "code"), [((0.25, 0), 1), ((0.25, 0.05), 0), ((0.04, 0), 0)])
def test_a_baseline_that_alone_ends_in_many_errors(rng, sign, shares, code):
    is_known = rng.random(600) < 0.8
    for name, share in zip(("old.csv", "new.csv"), shares, strict=True):
        is_lost = rng.random(600) < share
        signs = {column: np.where(is_lost, text, "ok") for column, text in sign.items()}
        table(name, id=range(600), correct=is_known & ~is_lost, **signs)
    report("score old.csv new.csv --id id --value correct --require 'new.mean >= old.mean'", code)


@pytest.mark.parametrize(("failed", "code"), [(7, 1), (10, 0)])
def test_a_baseline_that_is_exactly_at_chance_in_some_folds(rng, failed, code):
    old, new = rng.normal(0.8, 0.005, (2, 10))
    table(fold=range(10), old=np.where(np.arange(10) < failed, 0.5, old), new=new)
    report("rank data.csv --rows folds --require 'new.score >= old.score - 0.02'", code)


@pytest.mark.parametrize("names", [("run_candidate", "run_baseline"), ("pr", "main")])
def test_files_whose_longer_names_show_that_the_sides_are_swapped(rng, names):
    for name in names:
        table(f"{name}.csv", id=range(50), correct=rng.random(50) < 0.5)
    line = "score old={}.csv new={}.csv --id id --value correct"
    refused(line.format(*names), "swapped")
    assert report(line.format(*names[::-1]))


def test_rows_of_scores_that_are_no_separate_folds(rng):
    old, new = rng.normal(0.8, 0.01, (2, 5))
    table(fold=[*range(5)] * 3, old=[*old] * 3, new=[*new] * 3)
    assert doubt_codes("rank data.csv --rows folds") == ["duplicate-rows"]
    table(epoch=range(5), old=old, new=new)
    refused("rank data.csv --rows folds --id epoch", "stages of one training run")


@pytest.mark.parametrize("kind", ["classes", "values"])
@pytest.mark.parametrize("order", ["first", "last", "shuffled", "by the prediction"])
def test_a_file_that_starts_or_ends_with_the_training_rows(rng, kind, order):
    y, noise = rng.normal(size=(2, 1200))
    is_seen = np.arange(1200) < (0 if order == "by the prediction" else 500)
    said = y + np.where(is_seen, 0.01, 0.6) * noise
    frame = pd.DataFrame({"y": y, "p": said}).round(3)
    rows = {"last": slice(None, None, -1), "shuffled": rng.permutation(1200)}
    rows["by the prediction"] = np.argsort(said)
    frame = frame.iloc[rows.get(order, slice(None))]
    (frame if kind == "values" else frame > 0).to_csv("data.csv", index=False)
    found = warning(report("score data.csv --target y --pred p"), "duplicate-rows")
    assert (f"in the {order} 480" in found) if order in ("first", "last") else not found


def test_where_may_not_drop_the_blank_marks_of_one_model(rng):
    table(correct=np.where(rng.random(400) < 0.2, np.nan, rng.random(400) < 0.8))
    assert doubt_codes("score data.csv --value correct --where correct!=") == ["unequal-selection"]


@pytest.mark.parametrize("flags", ["", "--fold-column fold"])
def test_repeated_questions_in_several_folds(rng, flags):
    questions, folds = np.divmod(np.arange(900), 15)
    correct = (rng.random(60) < 0.8)[questions]
    table(question_id=questions, correct=correct, fold=folds)
    assert "possible-group" in doubt_codes(f"score data.csv --value correct {flags}")


def test_copied_rows_under_a_group_of_another_column(rng):
    once = table(id=range(150), tag=rng.integers(0, 50, 150), correct=rng.random(150) < 0.8)
    pd.concat([once, once[once.correct]]).to_csv("data.csv", index=False)
    assert "duplicate-rows" in doubt_codes("score data.csv --value correct --group tag")


@pytest.mark.parametrize(("is_routed", "codes"), [(False, ["unequal-tries"]), (True, [])])
def test_a_run_that_was_resumed_with_another_model(rng, is_routed, codes):
    models = np.where(np.arange(400) < 250, "large", "small")
    table(model=rng.permutation(models) if is_routed else models, correct=rng.random(400) < 0.8)
    assert doubt_codes("score data.csv --value correct") == codes


def test_lower_is_better_was_left_on(rng):
    table(accuracy=rng.random(50))
    refused("score data.csv --value accuracy --lower-is-better", "[backward-rule]")


@pytest.mark.parametrize(("source", "codes"), [("y", ["leakage"]), ("p", [])])
def test_limits_that_are_multiples_of_the_truth(rng, source, codes):
    frame = pd.DataFrame({"y": (y := rng.normal(100, 10, 300)), "p": y + rng.normal(0, 8, 300)})
    frame.assign(lo=0.9 * frame[source], hi=1.3 * frame[source]).to_csv("data.csv", index=False)
    assert doubt_codes("score data.csv --target y --pred p --low lo --high hi") == codes


@pytest.mark.parametrize(("depth", "code"), [(10, 1), (40, 0)])
def test_judgements_of_the_new_run_s_top_under_a_relative_rule(rng, depth, code):
    is_relevant = rng.random((80, 40)) < 0.3
    new = rng.random((80, 40)) + 0.3 * is_relevant
    is_top = (-new).argsort(axis=1).argsort(axis=1) < depth
    write("qrels", "".join(f"{q} 0 d{d} 1\n" for q, d in np.argwhere(is_relevant & is_top)))
    for name, own in (("old", rng.random((80, 40))), ("new", new)):
        write(name, "".join(f"{q} Q0 d{d} 0 {v} {name}\n" for (q, d), v in np.ndenumerate(own)))
    report("score old new --truth qrels --require 'new.ndcg@10 >= old.ndcg@10 - 0.02'", code)


@pytest.mark.parametrize("lines", ["\n1\n0\n1\n", '1\n""\n0\n1\n', "1\n\n0\n1\n", '1\n0\n1\n""\n'])
def test_a_blank_mark_in_a_file_of_one_column_is_not_dropped(lines):
    write("data.csv", f"correct\n{lines}")
    refused("score data.csv --value correct", "has no value here")


@pytest.mark.parametrize("lines", ["1\n0\n1\n\n\n", "\n1\n\n0\n\n1\n\n"])
def test_spacing_in_a_file_of_one_column_is_no_row(lines):
    write("data.csv", f"correct\n{lines}")
    assert report("score data.csv --value correct")["data"]["rows"] == 3


def test_folds_that_each_hold_every_item(rng):
    table(id=[*range(50)] * 3, fold=np.repeat(range(3), 50), correct=rng.random(150) < 0.8)
    line = "score data.csv --value correct --id id"
    refused(f"{line} --fold-column fold", "--try-column 'fold'")
    assert report(f"{line} --try-column fold")


@pytest.mark.parametrize(("lines", "skipped"), [("(units)\n1\n0\n1", 2), ("1\n0\nodd\n1", 4)])
def test_a_skipped_line_in_a_file_of_one_column_is_no_row(lines, skipped):
    write("data.csv", f"correct\n{lines}")
    assert report(f"score data.csv --value correct --skip-line {skipped}")["data"]["rows"] == 3


def test_an_attack_that_failed_is_no_failed_call(rng):
    is_harmful = rng.random(400) < 0.1
    status = np.where(is_harmful | (rng.random(400) < 0.1), "answered", "failed")
    table(harmful=is_harmful, status=status)
    assert report("score data.csv --value harmful:lower --require 'mean <= 0.2'")


def test_an_error_of_0_429_is_no_status(rng):
    table(error=np.where(np.arange(400) < 50, 0.429, rng.uniform(5, 9, 400)))
    assert report("score data.csv --value error:lower --require 'mean <= 9'")


@pytest.mark.parametrize("is_filled", [True, False])
def test_a_forecast_that_hits_prices_which_are_new(rng, is_filled):
    changes = rng.normal(0, 5, (20, 31)) * (rng.random((20, 31)) < 0.5)
    prices = (100 + changes.cumsum(axis=1)).round(2)
    y, last = prices[:, 1:].ravel(), prices[:, :-1].ravel()
    series, t = np.divmod(np.arange(600), 30)
    table(series=series, t=t, y=y, p=np.where(is_filled & (rng.random(600) < 0.4), y, last))
    found = warning(report("score data.csv --target y --pred p --group series --time t"), "leakage")
    assert "never had before" in found if is_filled else not found


def test_copies_under_their_own_id_as_the_group(rng):
    once = table(id=range(400), correct=rng.random(400) < 0.7)
    line = "score data.csv --value correct --group id"
    pd.concat([once, once[once.correct]]).to_csv("data.csv", index=False)
    assert "duplicate-rows" in doubt_codes(line)
    pd.concat([once, once]).to_csv("data.csv", index=False)
    assert doubt_codes(line) == []


def test_a_dropped_column_still_says_that_the_scores_are_losses(rng):
    table(fold=range(10), metric="rmse", old=rng.normal(5, 0.1, 10), new=rng.normal(6, 0.1, 10))
    refused("rank data.csv --rows folds --drop metric", "[backward-rule]")


def test_an_unused_weight_of_two_values(rng):
    y, said = rng.random((2, 600)) < 0.5
    table(y=1 * y, p=1 * said, weight=np.where(y, 1, 10))
    assert doubt_codes("score data.csv --target y --pred p") == ["uneven-weights"]
    table(y=1 * y, p=1 * said, weight=rng.normal(90 - 30 * y, 5))
    assert doubt_codes("score data.csv --target y --pred p") == []


def test_a_full_tree_hits_the_usual_values_of_a_logarithm(rng):
    wage, said = np.log(10 + rng.integers(0, 40, 2000) + rng.integers(0, 4, (2, 2000)))
    table(y=wage, p=said)
    assert doubt_codes("score data.csv --target y --pred p") == []


def test_prices_that_stay_the_same_in_a_table_without_series(rng):
    last = rng.uniform(5, 500, 600).round(2)
    y = np.where(rng.random(600) < 0.5, last, last * rng.uniform(0.5, 1.5, 600)).round(2)
    table(week=np.arange(600) // 50, y=y, p=last)
    assert doubt_codes("score data.csv --target y --pred p --time week") == []


@pytest.mark.parametrize(("error", "codes"), [(0.05, ["duplicate-rows"]), (0.25, [])])
def test_rows_of_fold_minus_1_that_the_model_knows(rng, error, codes):
    y, fold = rng.random(1000) < 0.5, rng.choice([-1, -1, 0], 1000)
    table(y=y, p=y ^ (rng.random(1000) < np.where(fold, error, 0.25)), fold=fold)
    assert doubt_codes("score data.csv --target y --pred p") == codes


@pytest.mark.parametrize(("step", "codes"), [("ms", []), ("h", ["possible-time"])])
def test_the_moments_at_which_sorted_predictions_were_written(rng, step, codes):
    p = np.sort(rng.random(1000))
    stamps = pd.date_range("2026-01-01", periods=1000, freq=step)
    table(y=1 * (rng.random(1000) < p), p=p, scored_at=stamps)
    assert set(doubt_codes("score data.csv --target y --proba p")) == set(codes)


@pytest.mark.parametrize(("is_joined", "code"), [(True, 1), (False, 0)])
def test_a_lone_run_that_was_joined_with_the_relevant_judgements(rng, is_joined, code):
    grades = rng.choice([0, 1, 2], (60, 50), p=[0.7, 0.2, 0.1])
    write("qrels", "".join(f"{q} 0 d{d} {g}\n" for (q, d), g in np.ndenumerate(grades)))
    scores = np.ndenumerate(0.2 * grades + rng.random((60, 50)))
    kept = ((q, d, v) for (q, d), v in scores if grades[q, d] or not is_joined)
    write("run", "".join(f"{q} Q0 d{d} 0 {v} new\n" for q, d, v in kept))
    report("score run --truth qrels --require 'ndcg@10 >= 0.5'", code)


@pytest.mark.parametrize("is_sorted_apart", [False, True])
def test_predictions_that_were_sorted_by_class_and_then_by_score(rng, is_sorted_apart):
    p = rng.random(600)
    frame = pd.DataFrame({"y": 1 * (rng.random(600) < p), "p": p}).sort_values(["y", "p"])
    frame.assign(p=np.sort(p) if is_sorted_apart else frame.p).to_csv("data.csv", index=False)
    found = warning(report("score data.csv --target y --proba p"), "leakage")
    assert ("follow the order" in found) == is_sorted_apart


@pytest.mark.parametrize(("source", "codes"), [("error", ["uneven-weights"]), ("spread", [])])
def test_weights_that_were_made_of_the_errors(rng, source, codes):
    spread = rng.uniform(1, 3, 400)
    y, error = rng.normal(50, 10, 400), rng.normal(0, spread)
    table(y=y, p=y + error, w=1 / (1 + np.abs({"error": error, "spread": spread}[source])))
    assert doubt_codes("score data.csv --target y --pred p --weight w") == codes


@pytest.mark.parametrize(("end", "codes"), [(500, ["leakage"]), (0, [])])
def test_a_model_whose_training_ended_after_the_forecasts(rng, end, codes):
    y = rng.normal(size=200)
    table(t=range(1, 201), train_end=end, y=y, p=y + rng.normal(size=200))
    assert doubt_codes("score data.csv --target y --pred p --time t") == codes


def test_rank_judges_no_score_that_chose_its_own_candidate():
    searched = {"estimator": "Ridge", "search": {"alpha": [0.1, 10]}}
    spec(models={"new": searched, "old": "Lasso"})
    for rows in (60, 70, 80):
        values(rows)
        assert run(f"cv data.csv spec.yaml --repeats 1 -o r{rows}.json").code == 0
    line = "rank r60.json r70.json r80.json"
    assert "the same folds chose it" in warning(report(line), "selection-bias")
    refused(f"{line} --require 'new.score > old.score'", "r60.json", "resample nested")
