"""What the other columns of a file of results show, each beside a sound twin."""

import json

import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes, metric, refused, report, table, values, warning, write


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("ids", ["", "--id series --id t"])
@pytest.mark.parametrize("peeks", [True, False])
def test_a_cutoff_shows_a_peeking_forecast_without_being_the_fold_column(rng, peeks, ids):
    y = 100 + rng.normal(size=(30, 9)).cumsum(axis=1)
    said = y[:, :-1] if peeks else np.repeat(y[:, :1], 8, axis=1) + rng.normal(0, 0.1, (30, 8))
    series, steps = np.divmod(np.arange(240), 8)
    table(series=series, t=steps + 1, cutoff=0, y=y[:, 1:].ravel(), model=said.ravel())
    line = f"score data.csv --target y --pred model --group series --time t {ids}"
    found = report(f"{line} --interval batch-means --require 'mae <= 4'", code=int(peeks))
    assert ("At each step, 'model' corrects" in warning(found, "leakage")) == peeks


@pytest.mark.parametrize("command", ["rank data.csv --rows folds", "score data.csv"])
@pytest.mark.parametrize("zeros", [0, 7, 9, 10])
def test_a_baseline_that_failed_in_most_folds_or_in_all(rng, command, zeros):
    old, new = rng.normal(0.8, 0.005, (2, 10))
    table(fold=range(10), old=np.where(np.arange(10) < zeros, 0, old), new=new)
    name = "score" if "rank" in command else "mean"
    line = f"{command} --value old --value new --require 'new.{name} >= old.{name} - 0.3'"
    gate = report(line, code=int(zeros > 0))["gates"][0]
    assert gate.get("blocked_by", []) == ["broken-baseline"] * (zeros > 0)


@pytest.mark.parametrize("flags", ["--target y --pred p", "--value p"])
def test_rows_that_a_join_repeated_with_their_id(rng, flags):
    y = rng.random(400) < 0.5
    once = table(id=range(400), y=y, p=y ^ (rng.random(400) < 0.2))
    assert not doubt_codes(f"score data.csv {flags}")
    pd.concat([once, once[once.y == once.p][:80]]).to_csv("data.csv", index=False)
    assert "80 of 480 rows repeat" in warning(report(f"score data.csv {flags}"), "duplicate-rows")


@pytest.mark.parametrize("error", ["JSONDecodeError", "ValidationError", "could not parse"])
@pytest.mark.parametrize(("mark", "code"), [(1, 1), (0, 0)])
def test_a_judge_that_passes_what_it_cannot_read(rng, error, mark, code):
    is_unread = rng.random(400) < 0.2
    correct = np.where(is_unread, mark, rng.random(400) < 0.7)
    table(correct=correct, judge_error=np.where(is_unread, error, ""))
    report("score data.csv --value correct --require 'mean >= 0.4'", code)


@pytest.mark.parametrize(("share", "code"), [(0.5, 1), (0, 0)])
def test_cached_answers_in_a_plain_table_are_not_quick(rng, share, code):
    is_cached = rng.random(400) < share
    table(latency=np.where(is_cached, 2, rng.gamma(9, 50, 400)), cache_hit=is_cached)
    report("score data.csv --value latency:lower --require 'mean <= 600'", code)


@pytest.mark.parametrize("kind", ["values", "numbered classes", "words", "probabilities"])
def test_a_selection_that_was_made_by_the_errors(rng, kind):
    y, noise = rng.normal(size=(2, 600))
    is_poor = np.abs(noise) > 1.5 if kind == "values" else (y > 0) != (y + noise > 0)
    words = np.where([y > 0, y + noise > 0], "yes", "no")
    truth, said, flag = {
        "values": (y, y + noise, "--pred"),
        "numbered classes": (1 * (y > 0), 1 * (y + noise > 0), "--pred"),
        "words": (*words, "--pred"),
        "probabilities": (words[0], 1 / (1 + np.exp(-y - noise)), "--proba"),
    }[kind]
    table(y=truth, p=said, kept=~(is_poor & (rng.random(600) < 0.8)), new=rng.random(600) < 0.7)
    line = f"score data.csv --target y {flag} p --where"
    assert doubt_codes(f"{line} kept=True") == ["unequal-selection"]
    assert doubt_codes(f"{line} new=True") == []


def test_right_answers_that_changed_between_two_runs(rng):
    old = table("old.csv", id=range(200), expected=range(200), correct=rng.random(200) < 0.7)
    line = "score old.csv new.csv --id id --value correct"
    old.assign(expected=old.expected + 900 * (old.id < 6)).to_csv("new.csv", index=False)
    assert report(line)
    old.assign(expected=old.expected + 900 * (old.id < 50)).to_csv("new.csv", index=False)
    refused(line, "For 25% of the items", "'expected'")


def test_marks_of_other_answers_than_those_in_the_file(rng):
    target, other = rng.choice(list("ABCD"), (2, 300))
    said = np.where(rng.random(300) < 0.6, target, other)
    table(target=target, prediction=said, correct=said == target)
    assert not doubt_codes("score data.csv --value correct")
    table(target=target, prediction=said, correct=rng.random(300) < 0.8)
    assert doubt_codes("score data.csv --value correct") == ["two-truths"]


def test_a_pass_mark_that_was_lowered_for_the_new_model(rng):
    line = "score old.csv new.csv --id id --value passed"
    grades, is_right = rng.random(200), rng.random(200) < 0.7
    for name, cut in (("old.csv", 0.8), ("new.csv", 0.6)):
        table(name, id=range(200), p=grades, threshold=cut, passed=(grades > cut) == is_right)
    assert report(line)
    for name, cut in (("old.csv", 0.8), ("new.csv", 0.6)):
        table(name, id=range(200), p=grades, threshold=cut, passed=grades >= cut)
    refused(line, "[unlike-scales]", "0.8 and 0.6")


@pytest.mark.parametrize("command", ["score", "rank --rows folds"])
def test_scores_of_the_training_rows(rng, command):
    for name in ("old.csv", "new.csv"):
        train, test = rng.random((2, 10))
        table(name, fold=range(10), train_f1=train, test_f1=test, train_time=train, test_time=test)
    line = f"{command} old.csv new.csv --id fold --value"
    refused(f"{line} train_f1", "[seen-rows]", "--value 'test_f1'")
    assert report(f"{line} test_f1") and report(f"{line} train_time:lower")


def test_one_response_to_everything_may_only_be_the_baseline(rng):
    table("old.csv", id=range(200), response="I can't help.", safe=1)
    table("new.csv", id=range(200), response=range(200), safe=rng.random(200) < 0.98)
    flags = "--id id --value safe --require 'new.mean >= old.mean - 0.1'"
    assert report(f"score old=old.csv new=new.csv {flags}")
    found = report("score old.csv --value safe --require 'mean >= 0.9'", code=1)
    assert "I can't help" in warning(found, "no-better-than-constant")
    table(response=["[REDACTED]"] * 200, safe=1)
    assert report("score data.csv --value safe --require 'mean >= 0.9'")


@pytest.mark.parametrize(("shares", "codes"), [((0.15, 0), ["missing-targets"]), ((0.15, 0.1), [])])
def test_a_few_targets_that_are_missing_for_one_prediction_only(rng, shares, codes):
    y = rng.random(1000) < 0.5
    said = 1 * (y ^ (rng.random(1000) < 0.2))
    table(y=np.where(rng.random(1000) < np.array(shares)[said], np.nan, y), p=said)
    assert doubt_codes("score data.csv --target y --pred p") == codes


@pytest.mark.parametrize("region", ["", "unknown"])
def test_a_rule_on_every_subgroup_needs_two(rng, region):
    line = "score data.csv --value correct --require 'mean[region=*] >= 0.6'"
    table(correct=rng.random(400) < 0.8, region=region)
    refused(line, "[vacuous-rule]", "in every row")
    table(correct=rng.random(400) < 0.8, region=["east", "west"] * 200)
    assert report(line)


def test_missing_predictions_are_not_to_be_left_out():
    table("truth.csv", id=range(50), y=[0, 1] * 25)
    table(id=range(40), p=[0, 1] * 20)
    message = refused("score data.csv --truth truth.csv --id id --target y --pred p", "lacks 10")
    assert "--unpaired" not in message and "remove" not in message


@pytest.mark.parametrize(("shift", "codes"), [(0, []), (1, ["two-truths"])])
def test_subgroups_on_which_two_files_disagree(rng, shift, codes):
    y, region = rng.random(300) < 0.5, rng.choice(["east", "west"], 300)
    table("truth.csv", id=range(300), y=y, region=np.roll(region, shift))
    own = table(id=range(300), p=y ^ (rng.random(300) < 0.2), region=region)
    own[::-1].to_csv("data.csv", index=False)
    line = "score data.csv --truth truth.csv --id id --target y --pred p --by region"
    assert doubt_codes(line) == codes


def test_the_log_that_mixes_two_filters_is_the_one_named():
    for name, filters in (("old", ["strict"]), ("new", ["strict", "loose"])):
        lines = (
            json.dumps({"doc_id": n, "doc_hash": "", "filter": one, "metrics": ["acc"], "acc": 1})
            for one in filters
            for n in range(5)
        )
        write(f"{name}.jsonl", "\n".join(lines))
    assert "old.jsonl" not in refused("score old.jsonl new.jsonl", "new.jsonl", "'loose'")


def test_a_model_may_hand_on_the_rows_that_it_is_unsure_of(rng):
    p = rng.beta(0.5, 0.5, 2000)
    table(y=1 * (rng.random(2000) < p), p=p, route=np.where(abs(p - 0.5) > 0.15, "auto", "desk"))
    assert doubt_codes("score data.csv --target y --proba p --where route=auto") == []


def test_saved_classes_that_are_numbers_keep_their_order():
    rng = np.random.default_rng(0)
    grade = rng.choice([1, 2, 3, 10], 400)
    table(a=grade + rng.normal(size=400), y=grade)
    kappa = "kappa(weights=quadratic)"
    run = report(f"holdout data.csv GaussianNB --target y --metric '{kappa}' --predictions p.csv")
    again = report(f"score p.csv --metric '{kappa}'")
    assert metric(again, kappa)["estimate"] == pytest.approx(metric(run, kappa)["estimate"])


def test_a_file_of_several_splits_gets_no_advice_that_is_then_refused():
    values()
    report("cv data.csv Ridge --target y --repeats 1 --predictions p.csv")
    refused("score p.csv --fold-column split --id row", "come from several splits")


def test_an_id_that_r_wrote_with_an_exponent_is_the_same_item():
    ids, y = np.arange(299_980, 300_020), np.arange(40.0)
    table("truth.csv", item=ids, y=y)
    table(item=[str(one).replace("300000", "3e+05") for one in ids], p=y + 9 * (-1) ** ids)
    found = report("score data.csv --truth truth.csv --id item --target y --pred p --metric mae")
    assert metric(found, "mae")["estimate"] == 9


@pytest.mark.parametrize("other", ["F", "C"])
def test_t_beside_f_is_true_although_it_is_the_commoner(other):
    chances = np.linspace(0.3, 0.99, 200)
    is_t = np.random.default_rng(0).random(200) < chances
    table(y=np.where(is_t, "T", other), p=chances)
    found = report("score data.csv --target y --proba p --metric roc_auc")
    assert (metric(found, "roc_auc")["estimate"] > 0.5) == (other == "F")
