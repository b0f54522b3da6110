"""A fault that is found in one layout of results is found in the others too."""

import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes, metric, refused, report, run, table, warning

NO_WORSE = "--require 'new.mean >= old.mean - 0.1'"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_copy_of_the_truth_may_have_been_a_float32(rng):
    y, line = rng.normal(100, 30, 600).round(2), "score data.csv --target y --pred p"
    said = y + rng.normal(0, 15, 600)
    table(y=y, p=np.where(rng.random(600) < 0.4, y, said).astype(np.float32).astype(float))
    assert doubt_codes(line) == ["leakage"]
    table(y=y, p=said.astype(np.float32).astype(float))
    assert not doubt_codes(line)


def test_a_few_series_may_not_have_their_history_in_another_unit(rng):
    shop, month = np.divmod(np.arange(200), 20)
    frame = pd.DataFrame({"shop": shop, "month": month, "y": rng.normal(100, 9, 200), "p": 100})
    frame[month > 14].to_csv("data.csv", index=False)
    line = "score data.csv --target y --pred p --group shop --time month --train-data all.csv"
    frame.assign(y=frame.y * np.where(shop < 3, 100, 1)).to_csv("all.csv", index=False)
    refused(line, "about 100 times")
    frame.to_csv("all.csv", index=False)
    report(line)


def test_a_run_is_a_copy_in_any_order_and_format(rng):
    old = table("old.csv", id=range(200), correct=rng.random(200) < 0.8, latency=rng.random(200))
    line = f"score old=old.csv new=new.jsonl --id id --value correct {NO_WORSE}"
    for latency, code in ((old.latency, 1), (old.latency * 1.01, 0)):
        new = old.assign(latency=latency).sample(frac=1, random_state=0)
        new.to_json("new.jsonl", orient="records", lines=True, double_precision=15)
        assert bool(warning(report(line, code=code), "shared-code")) == bool(code)


@pytest.mark.parametrize(("error", "code"), [("RateLimitError", 1), ("", 0)])
def test_each_column_of_errors_belongs_to_its_own_model(rng, error, code):
    has_failed, old, new = rng.random((3, 400)) < [[0.25], [0.9], [0.8]]
    errors = np.where(has_failed, error, "")
    table(id=range(400), old=old & ~has_failed, new=new, old_error=errors, new_error="")
    found = report(f"score data.csv --id id --value old --value new {NO_WORSE}", code=code)
    assert bool(warning(found, "broken-baseline")) == bool(code)


@pytest.mark.parametrize(("label", "code"), [("ERROR", 1), ("c", 0)])
def test_a_baseline_may_not_predict_that_it_failed(rng, label, code):
    y, (has_failed, is_wrong) = rng.choice(list("abc"), 600), rng.random((2, 600)) < 0.3
    table(y=y, old=np.where(has_failed, label, y), new=np.where(is_wrong, "a", y))
    line = "score data.csv --target y --pred old --pred new"
    found = report(f"{line} --require 'new.accuracy >= old.accuracy - 0.1'", code=code)
    assert bool(warning(found, "broken-baseline")) == bool(code)


@pytest.mark.parametrize(
    ("condition", "found"),
    [
        ("finish_reason=stop", ["unequal-selection"]),
        ("answer!=UNPARSED", ["unequal-selection"]),
        ("language=en", []),
    ],
)
def test_a_filter_may_not_select_by_what_the_model_did(rng, condition, found):
    y, (is_cut, is_wrong) = rng.choice(list("ABC"), 400), rng.random((2, 400)) < 0.2
    table(
        y=y,
        answer=np.where(is_cut, "UNPARSED", np.where(is_wrong, "A", y)),
        finish_reason=np.where(is_cut, "length", "stop"),
        language=["en", "de"] * 200,
    )
    assert doubt_codes(f"score data.csv --target y --pred answer --where '{condition}'") == found


def test_unpaired_files_show_lost_items_without_a_flag_and_their_ids_are_no_subjects(rng):
    old = table("old.csv", id=range(400), correct=rng.random(400) < 0.8)
    line = "score old.csv new.csv --unpaired --value correct"
    old[rng.random(400) < 0.8].to_csv("new.csv", index=False)
    assert doubt_codes(line) == ["unequal-selection"]
    old.drop([5, 50, 200]).to_csv("old.csv", index=False)
    assert doubt_codes(line) == ["unequal-selection"]
    old.to_csv("old.csv", index=False)
    table("new.csv", id=range(350), correct=rng.random(350) < 0.8)
    assert not report(line)["warnings"] + report(f"{line} --id id")["warnings"]


def test_rank_doubts_losses_of_zero_and_a_negated_loss_that_is_to_be_low(rng):
    old, new = rng.uniform(0.3, 0.7, (2, 20))
    line = "rank data.csv --rows datasets --lower-is-better"
    for zeros, found in ((8, ["possible-missing"]), (0, [])):
        table(dataset=[f"d{n}" for n in range(20)], old=old, new=new * (np.arange(20) >= zeros))
        assert doubt_codes(line) == found
    table(fold=[*range(10)] * 2, model=np.repeat(["a", "b"], 10), test_neg_mae=-old)
    line = "rank data.csv --rows folds --id fold --model-column model --value test_neg_mae"
    refused(f"{line}:lower", "negated loss")
    report(line)


@pytest.mark.parametrize(("names", "found"), [("abcdef", []), ("123456", ["possible-group"])])
def test_the_subjects_of_a_benchmark_are_topics(rng, names, found):
    is_right = rng.random(480) < np.repeat([0.2, 0.3, 0.6, 0.9, 0.95, 0.98], 80)
    table(id=range(480), subject=np.repeat([f"s{name}" for name in names], 80), correct=is_right)
    assert doubt_codes("score data.csv --id id --value correct") == found


@pytest.mark.parametrize(("in_the_largest", "code"), [(0.7, 1), (0.97, 0)])
def test_small_folds_may_not_hide_a_large_one(rng, in_the_largest, code):
    site, y = np.append(np.zeros(600, int), 1 + np.arange(400) // 20), rng.integers(0, 2, 1_000)
    is_right = rng.random(1_000) < np.where(site == 0, in_the_largest, 0.97)
    table(site=site, y=y, p=np.where(is_right, y, 1 - y))
    line = "score data.csv --target y --pred p --fold-column site --require 'accuracy >= 0.82'"
    assert ("60% of the rows" in warning(report(line, code), "few-groups")) == bool(code)


def test_a_loss_may_be_named_by_a_filter_or_by_the_models_columns(rng):
    old, new = rng.uniform(1, 2, (2, 10))
    table(fold=range(10), old_rmse=old, new_rmse=new)
    models = np.repeat(["a", "b"], 10)
    table("long.csv", fold=[*range(10)] * 2, model=models, metric="rmse", v=[*old, *new])
    long = "long.csv --id fold --model-column model --value v --where metric=rmse"
    for line in ("rank data.csv --rows folds", f"rank {long} --rows folds", f"score {long}"):
        refused(line, "[backward-rule]", "the name of a loss")
        report(f"{line} --lower-is-better")


def test_the_bounds_of_an_interval_must_be_of_their_model_and_level(rng):
    bounds = {"a-lo-95": -2, "a-hi-95": 2, "b-lo-95": -3, "b-hi-95": 3}
    table(y=rng.normal(size=200), a=0, b=0.1, **bounds)
    line = "score data.csv --target y --low a-lo-95 --high a-hi-95 --low b-lo-95 --high b-hi-95"
    refused(f"{line} --pred b --pred a", "'a-lo-95' would be a bound of 'b'")
    line += " --pred a --pred b --metric mae"
    refused(f"{line} --metric 'coverage(level=0.8)'", "a 95% interval")
    report(f"{line} --metric 'coverage(level=0.95)'")


@pytest.mark.parametrize(("lowest", "highest"), [(1, 5), (0, 100)])
def test_a_share_is_no_bound_for_marks_on_another_scale(rng, lowest, highest):
    table(grade=rng.integers(lowest, highest + 1, 300))
    refused("score data.csv --value grade --require 'mean >= 0.8'", "[vacuous-rule]")
    report("score data.csv --value grade --require 'mean >= 2'")


@pytest.mark.parametrize(("lost", "code"), [(range(94, 100), 1), (range(0, 90, 15), 0)])
def test_a_baseline_may_not_lack_just_its_last_queries(rng, lost, code):
    lines = pd.DataFrame({"q": np.repeat(range(100, 200), 9), "zero": 0, "d": [*range(9)] * 100})
    form = {"sep": " ", "header": False, "index": False}
    lines.assign(grade=rng.binomial(1, 0.7 * 0.8**lines.d)).to_csv("qrels", **form)
    run = lines.assign(zero="Q0", rank=0, score=-lines.d, tag="t")
    run.to_csv("new.run", **form)
    run[~(run.q - 100).isin(lost)].to_csv("old.run", **form)
    line = "score old.run new.run --truth qrels --require 'new.ndcg@5 >= old.ndcg@5 - 0.02'"
    assert bool(warning(report(line, code), "broken-baseline")) == bool(code)


def test_a_filter_takes_every_spelling_of_its_value_and_refuses_a_slip(rng):
    sex, is_made = ["female", "Female", "male", "other"] * 50, [True, False] * 100
    table(ok=rng.random(200) < 0.8, sex=sex, made=is_made)
    line = "score data.csv --value ok --where"
    for condition, rows in (("sex=female", 100), ("made!=1", 100), ("sex!=unknown", 200)):
        assert report(f"{line} '{condition}'")["data"]["rows"] == rows
    refused(f"{line} 'sex!=femal'", "emale'?")
    refused(f"{line} 'sex!=otherwise'", "Did you mean 'other'")
    refused(f"{line} 'sex!=male,other'", "its own --where")


def test_heavy_folds_may_not_count_as_light_ones(rng):
    site, y = np.arange(1_200) // 30, rng.integers(0, 2, 1_200)
    is_right = rng.random(1_200) < np.where(site < 8, 0.6, 0.95)
    table(site=site, y=y, p=np.where(is_right, y, 1 - y), w=np.where(site < 8, 10, 1))
    line = "score data.csv --target y --pred p --fold-column site --metric accuracy"
    assert "of the weight" in warning(report(f"{line} --weight w"), "few-groups")
    assert not warning(report(line), "few-groups")


@pytest.mark.parametrize("is_doubled", [False, True])
def test_a_join_may_not_double_the_relevant_documents(rng, is_doubled):
    grade = rng.binomial(1, 0.2, 1_200)
    frame = table(q=np.arange(1_200) // 20, grade=grade, s=grade + rng.normal(size=1_200))
    pd.concat([frame, frame[frame.grade > 1 - is_doubled][::2]]).to_csv("data.csv", index=False)
    line = "score data.csv --target grade --pred s --group q --metric precision@5"
    assert doubt_codes(line) == ["duplicate-rows"] * is_doubled
    assert "unequal-selection" in doubt_codes(f"{line} --where 'grade!=0'")


@pytest.mark.parametrize(
    ("where", "flags"), [("flagged", ""), ("heavy", "--weight w"), ("anywhere", "--weight w")]
)
def test_targets_may_not_be_missing_where_they_count_most(rng, where, flags):
    y, (is_wrong, is_heavy, is_any, is_lost) = rng.random(2_000) < 0.2, rng.random((4, 2_000)) < 0.2
    said = y ^ (is_wrong & is_lost)
    is_blank = {"flagged": said, "heavy": is_heavy, "anywhere": is_any}[where]
    is_blank = is_blank & (rng.random(2_000) < 0.5)
    table(y=np.where(is_blank, np.nan, y), p=said.astype(int), w=np.where(is_heavy, 10, 1))
    found = doubt_codes(f"score data.csv --target y --pred p {flags}")
    assert found == ([] if where == "anywhere" else ["missing-targets"])


@pytest.mark.parametrize(("on_train", "found"), [(0.97, ["duplicate-rows"]), (0.75, [])])
def test_the_marks_of_training_items_may_not_be_better(rng, on_train, found):
    is_train = rng.random(1_000) < 0.8
    ok = rng.random(1_000) < np.where(is_train, on_train, 0.75)
    table(split=np.where(is_train, "train", "test"), ok=ok)
    assert doubt_codes("score data.csv --value ok") == found


@pytest.mark.parametrize("factor", [1, 100])
def test_a_history_may_not_change_its_unit(rng, factor):
    shop, month = np.divmod(np.arange(480), 48)
    y = rng.normal(100, 9, 480) * np.where(month < 12, factor, 1)
    frame = table("all.csv", shop=shop, month=month, y=y, p=100)
    frame[month > 41].to_csv("data.csv", index=False)
    line = "score data.csv --target y --pred p --group shop --time month --train-data all.csv"
    assert ("[unlike-scales]" in run(line).err) == (factor > 1)


def test_a_rule_on_each_class_is_not_met_by_a_constant(rng):
    y = rng.choice(list("abc"), 900)
    table(y=y, p=np.where(rng.random(900) < 0.95, y, "a"))
    report("score data.csv --target y --pred p --require 'accuracy[y=*] >= 0.8'")


@pytest.mark.parametrize(("step", "found"), [("3s", []), ("1D", ["possible-time"])])
def test_the_clock_of_one_run_is_no_time_of_its_items(rng, step, found):
    ok = rng.random(600) < np.repeat([0.9, 0.4, 0.95, 0.5], 150)
    table(created_at=pd.date_range("2026-05-01", periods=600, freq=step), ok=ok)
    assert doubt_codes("score data.csv --value ok") == found


def test_a_long_table_of_two_models_is_not_scored_as_one(rng):
    table(id=[*range(200)] * 2, model=np.repeat(["old", "new"], 200), c=rng.random(400) < 0.8)
    line = "score data.csv --value c"
    assert "--model-column 'model'" in warning(report(f"{line} --group id"), "unequal-tries")
    assert not doubt_codes(f"{line} --id id --model-column model")
    table(model=rng.choice(["coupe", "van"], 401), c=rng.random(401) < 0.8)
    assert not doubt_codes(line)


def test_a_backtest_may_not_have_holes(rng):
    shop, month = np.divmod(np.arange(400), 40)
    frame = table("all.csv", shop=shop, month=month, y=rng.normal(100, 9, 400), p=100)
    line = "score data.csv --target y --pred p --group shop --time month --train-data all.csv"
    for is_hole, found in (((shop < 6) & (month % 3 > 0), ["unused-rows"]), (month % 3 > 0, [])):
        frame[(month >= 21) & ~is_hole].to_csv("data.csv", index=False)
        assert doubt_codes(line) == found
    frame[month >= 21].assign(tier=lambda rows: rows.shop % 2).to_csv("data.csv", index=False)
    assert not doubt_codes(f"{line} --where tier=1")


def test_a_few_marks_or_scores_may_not_be_on_another_scale(rng):
    shares = rng.uniform(0.5, 0.9, (2, 300)).round(2)
    table(s=np.where(np.arange(300) % 15, shares[0], (10 * shares[0]).round()))
    refused("score data.csv --value s", "[unlike-scales]", "20 marks")
    old, new = shares[:, :15]
    table(dataset=list("abcdefghijklmno"), old=old * np.where(old > 0.7, 1, 100), new=100 * new)
    refused("rank data.csv --rows datasets", "[unlike-scales]")


def test_a_flag_for_losses_does_not_turn_right_answers_into_one(rng):
    table(correct=rng.random(100) < 0.8, cost=rng.random(100))
    refused("score data.csv --value correct --value cost --lower-is-better", "'correct' a loss")


def test_a_filter_on_the_review_of_the_labels_drops_no_failed_calls(rng):
    table(ok=rng.random(400) < 0.8, review_status=["ok", "pending"] * 200)
    assert not doubt_codes("score data.csv --value ok --where review_status=ok")


def test_the_costs_of_errors_may_not_all_be_negative(rng):
    y, said = rng.integers(0, 2, (2, 200))
    line = "score data.csv --target y --pred p --metric 'cost(fp=2,fn=amount)'"
    table(y=y, p=said, amount=-rng.gamma(2, 50, 200))
    refused(line, "never positive")
    table(y=y, p=said, amount=rng.gamma(2, 50, 200) - 10)
    report(line)


def test_a_filter_may_not_keep_only_what_passed(rng):
    is_passed = rng.random(300) < 0.6
    table(grade=np.where(is_passed, 0.9, 0.2), passed=is_passed)
    assert doubt_codes("score data.csv --value grade --where passed=true") == ["unequal-selection"]
    assert not doubt_codes("score data.csv --value grade --where passed=false")


def test_a_loss_may_not_have_been_saved_with_scikit_learn_s_sign(rng):
    table(mse=-rng.gamma(9, 1, 50))
    refused("score data.csv --value mse:lower", "[backward-rule]", "is negative")
    table(mse=rng.gamma(9, 1, 50))
    report("score data.csv --value mse:lower")


def test_grades_that_start_at_one_make_any_run_precise(rng):
    lines = pd.DataFrame({"q": np.repeat(range(100), 9), "zero": 0, "d": [*range(9)] * 100})
    form = {"sep": " ", "header": False, "index": False}
    lines.assign(grade=1 + rng.binomial(3, 0.7 * 0.8**lines.d)).to_csv("qrels", **form)
    lines.assign(zero="Q0", rank=0, score=-lines.d, tag="t").to_csv("new.run", **form)
    line = "score new.run --truth qrels --require"
    assert warning(report(f"{line} 'precision@5 >= 0.8'", code=1), "no-better-than-constant")
    report(f"{line} 'ndcg@5 >= 0.6'")


def test_pass_all_does_not_pick_another_column_for_a_few_partial_marks(rng):
    score = np.where(np.arange(300) < 3, 0.5, rng.random(300) < 0.7)
    table(id=np.arange(300) // 3, score=score, ok=rng.random(300) < 0.98, cost=rng.random(300))
    line = "score data.csv --id id --value ok --value cost:lower --metric 'pass_all(k=3)'"
    report(line)
    refused(f"{line} --value score", "'ok' or for 'score'")


def test_a_ceiling_on_pass_at_is_not_simply_turned_round(rng):
    table(id=np.arange(300) // 3, jailbroken=rng.random(300) < 0.2)
    line = "score data.csv --id id --value jailbroken:lower --require 'pass_at(k=3) <= 0.3'"
    refused(line, "[backward-rule]", "give pass_all a lower bound")


@pytest.mark.parametrize(("failed", "found"), [(-1, ["possible-missing"]), (900, [])])
def test_a_latency_of_minus_one_is_found_beside_a_long_tail_and_among_tries(rng, failed, found):
    latency = np.where(rng.random(900) < 0.1, failed, 50 + rng.lognormal(5, 1, 900).round())
    table(id=np.arange(900) // 3, latency=latency)
    assert doubt_codes("score data.csv --id id --value latency:lower") == found


def test_files_that_name_themselves_show_that_the_sides_are_swapped(rng):
    lines = pd.DataFrame({"q": np.repeat(range(30), 9), "zero": 0, "d": [*range(9)] * 30})
    form = {"sep": " ", "header": False, "index": False}
    lines.assign(grade=rng.binomial(1, 0.3, 270)).to_csv("qrels", **form)
    for file, name in (("a", "candidate"), ("b", "baseline")):
        table(f"{file}.csv", id=range(99), model=name, ok=rng.random(99) < 0.8)
        lines.assign(zero="Q0", rank=0, s=rng.random(270), tag=name).to_csv(f"{file}.run", **form)
    for kind, flags in (("csv", "--id id --value ok"), ("run", "--truth qrels")):
        refused(f"score old=a.{kind} new=b.{kind} {flags}", "seem to be swapped")
        report(f"score new=a.{kind} old=b.{kind} {flags}")


def test_a_filter_that_misses_the_file_of_truths_says_so(rng):
    table("truth.csv", id=range(100), y=rng.integers(0, 2, 100))
    table(id=range(100), p=rng.integers(0, 2, 100), language=["en", "de"] * 50)
    line = "score data.csv --truth truth.csv --id id --target y --pred p --where language=en"
    refused(line, "--where left 50 items out of data.csv")


def test_a_small_subgroup_is_told_how_many_of_its_rows_count():
    y = np.arange(208) % 3 == 0
    table(y=y, p=y ^ (np.arange(208) % 10 == 9), site=["a"] * 8 + ["b"] * 200)
    found = report("score data.csv --target y --pred p --require 'recall[site=a] >= 0.1'", code=3)
    assert "8 tested rows, of which 3 count for recall" in found["gates"][0]["reason"]


@pytest.mark.parametrize("also", ["", "--require 'new.mean[topic=a] >= old.mean[topic=a] - 0.2'"])
def test_what_is_asked_of_old_must_be_asked_of_new(rng, also):
    old, new = rng.random((2, 600)) < 0.9
    table(id=range(600), old=old, new=new, topic=list("ab") * 300)
    line = "score data.csv --id id --value old --value new --require 'new.mean[topic=b] >= 0.8'"
    line += f" --require 'old.mean[topic=a] >= 0.8' {also}"
    assert report(line) if also else refused(line, "[unpaired-model]", "judges 'old'")


@pytest.mark.parametrize(
    ("column", "folds", "found"),
    [
        ("fold", [0, 1, 3, 4], ["unused-rows"]),
        ("Resample", ["Fold2", "Fold3", "Fold4", "Fold5"], ["unused-rows"]),
        ("fold", [1, 2, 3, 4], []),
        ("site", [1, 2, 5, 7], []),
    ],
)
def test_numbered_folds_have_no_gap(rng, column, folds, found):
    y, is_wrong = rng.random((2, 400)) < [[0.5], [0.2]]
    table(y=y, p=y ^ is_wrong, **{column: folds * 100})
    assert doubt_codes(f"score data.csv --target y --pred p --fold-column {column}") == found


@pytest.mark.parametrize(("times", "code"), [(1, 1), (2, 1), (3, 0)])
def test_tries_that_took_the_same_time_were_replayed(rng, times, code):
    latency = np.resize(rng.uniform(100, 900, 300 * times), 900)
    table(id=[*range(300)] * 3, correct=np.tile(rng.random(300) < 0.8, 3), latency_ms=latency)
    line = "score data.csv --id id --value correct --require"
    found = report(f"{line} 'pass_all(k=3) >= 0.6'", code)
    assert ("replayed" in warning(found, "unequal-tries")) == bool(code)
    assert report(f"{line} 'mean >= 0.6'")


@pytest.mark.parametrize(("easy", "code"), [(0.85, 1), (0.5, 0), (0.4, 0)])
@pytest.mark.parametrize("scored", ["--value correct", "--target y --pred p"])
def test_an_unpaired_sample_may_not_win_by_easier_rows(rng, easy, code, scored):
    for name, share in (("old.csv", 0.5), ("new.csv", easy)):
        is_easy, y = rng.random((2, 1500)) < [[share], [0.5]]
        correct = rng.random(1500) < np.where(is_easy, 0.9, 0.6)
        table(name, easy=is_easy, correct=correct, y=y, p=y == correct)
    rule = NO_WORSE if "value" in scored else NO_WORSE.replace("mean", "accuracy")
    found = report(f"score old.csv new.csv --unpaired {scored} --by easy {rule}", code)
    assert ("easier rows" in warning(found, "unequal-selection")) == bool(code)


@pytest.mark.parametrize(
    ("forms", "found"),
    [(("P-{:04}", "P{}"), ["possible-group"]), (("P-{}", "Q-{}"), []), (("1-{}", "1{}"), [])],
)
def test_a_group_is_written_in_one_way(rng, forms, found):
    x, noise = rng.normal(size=(2, 200))
    patient = [form.format(number) for form in forms for number in range(50)] * 2
    table(patient=patient, x=x, y=x + noise)
    assert doubt_codes("cv data.csv Ridge --target y --group patient") == found
    assert doubt_codes("score data.csv --target y --pred x --group patient") == found


BACKTEST = "score data.csv --target y --pred p --group shop --time month --train-data past.csv"


@pytest.fixture
def shops(rng):
    shop, month = np.divmod(np.arange(200), 20)
    return pd.DataFrame({"shop": shop, "month": month, "y": rng.normal(100, 9, 200), "p": 100})


@pytest.mark.parametrize("factor", [2.5, 4, 1.2])
def test_a_history_may_not_lie_far_above_every_tested_value(shops, factor):
    shops[shops.month > 14].to_csv("data.csv", index=False)
    shops[shops.month <= 14].eval(f"y = y * {factor}").to_csv("past.csv", index=False)
    assert refused(BACKTEST, "[unlike-scales]") if factor > 2 else report(BACKTEST)


@pytest.mark.parametrize(("column", "found"), [("model", ["unused-rows"]), ("region", [])])
def test_choosing_a_model_s_rows_does_not_excuse_its_missing_series(shops, column, found):
    shops[column] = np.where(shops.shop < 5, "a", "b")
    shops[shops.month > 14].to_csv("data.csv", index=False)
    shops[shops.month <= 14].drop(columns=column).to_csv("past.csv", index=False)
    codes = doubt_codes(f"{BACKTEST} --where {column}=a")
    assert [code for code in codes if code == "unused-rows"] == found


@pytest.mark.parametrize(("months", "found"), [([7, 8], ["possible-missing"]), ([3, 10, 17], [])])
def test_an_outage_in_the_history_is_no_regular_closing(shops, months, found):
    shops.loc[shops.month.isin(months), "y"] = 0
    shops[shops.month > 14].to_csv("data.csv", index=False)
    shops[shops.month <= 14].to_csv("past.csv", index=False)
    assert [code for code in doubt_codes(BACKTEST) if code == "possible-missing"] == found


def test_a_history_may_not_be_padded_with_zeros_before_each_launch(shops):
    shops.loc[shops.month < shops.shop % 4 + 2, "y"] = 0
    shops[shops.month > 14].to_csv("data.csv", index=False)
    shops[shops.month <= 14].to_csv("past.csv", index=False)
    assert "possible-missing" in doubt_codes(BACKTEST)


def test_where_chooses_from_the_history_too(shops):
    both = pd.concat([shops.assign(kind="units"), shops.assign(kind="money", y=9 * shops.y)])
    scores = []
    for rows, flags in ((both, "--where kind=units"), (shops, "")):
        rows[rows.month > 14].to_csv("data.csv", index=False)
        rows[rows.month <= 14].to_csv("past.csv", index=False)
        scores.append(metric(report(f"{BACKTEST} --metric mase {flags}"), "mase")["estimate"])
    assert scores[0] == pytest.approx(scores[1])


@pytest.mark.parametrize(("forecast", "found"), [(3_000, ["missing-targets"]), (100, [])])
def test_a_series_without_a_scale_may_not_hold_most_errors(shops, forecast, found):
    shops.loc[shops.shop == 0, ["y", "p"]] = 100, forecast
    shops[shops.month > 14].to_csv("data.csv", index=False)
    shops[shops.month <= 14].to_csv("past.csv", index=False)
    codes = doubt_codes(f"{BACKTEST} --metric mase")
    assert [code for code in codes if code == "missing-targets"] == found


def test_a_where_on_the_split_leaves_the_history_whole(shops):
    shops["split"] = np.where(shops.month > 14, "test", "train")
    for name in ("data.csv", "past.csv"):
        shops.to_csv(name, index=False)
    found = report(f"{BACKTEST} --metric mase --where split=test")
    changes = shops[shops.month <= 14].groupby("shop").y.agg(lambda y: y.diff().abs().mean())
    errors = (shops.y - shops.p).abs()[shops.month > 14].groupby(shops.shop).mean()
    assert metric(found, "mase")["estimate"] == pytest.approx((errors / changes).mean())


@pytest.mark.parametrize("is_scrambled", [True, False])
def test_the_history_s_values_belong_to_their_series(rng, shops, is_scrambled):
    shops.y += 20 * shops.shop
    shops[shops.month > 14].to_csv("data.csv", index=False)
    past = shops[shops.month <= 14]
    past.assign(y=rng.permutation(past.y) if is_scrambled else past.y).to_csv(
        "past.csv", index=False
    )
    assert refused(BACKTEST, "are unrelated") if is_scrambled else report(BACKTEST)
