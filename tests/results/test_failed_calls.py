"""Failed calls are known by the same signs in every format."""

import json

import numpy as np
import pytest
from harness import doubt_codes, refused, report, table, warning, write


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def lm_eval(number, text, mark):
    shared = {"doc_hash": str(number), "filter": "none", "metrics": ["v"]}
    return {"doc_id": number, **shared, "resps": [[text]], "v": mark}


def nested(number, text, mark):
    return {"output": {"text": text}, "v": mark}


@pytest.mark.parametrize("line_of", [lm_eval, nested])
@pytest.mark.parametrize(("mark", "code"), [(1, 1), (0, 0)])
def test_empty_responses_that_are_marked_right(rng, line_of, mark, code):
    lines = (
        line_of(n, "", mark) if n % 5 == 0 else line_of(n, f"It is {n}", int(rng.random() < 0.7))
        for n in range(400)
    )
    write("run.jsonl", "\n".join(map(json.dumps, lines)))
    found = report("score run.jsonl --value v --require 'mean >= 0.4'", code)
    assert ("an empty response" in warning(found, "possible-missing")) == bool(code)


@pytest.mark.parametrize(("share", "code"), [(1, 1), (0.7, 0)])
def test_any_response_is_right_where_the_answer_is_blank(rng, share, code):
    is_blank = rng.random(400) < 0.4
    correct = rng.random(400) < np.where(is_blank, share, 0.6)
    table(expected=np.where(is_blank, "", "Oslo"), response=range(400), correct=correct)
    report("score data.csv --value correct --require 'mean >= 0.5'", code)


@pytest.mark.parametrize(("name", "codes"), [("latency", ["possible-missing"]), ("cost", [])])
def test_no_call_takes_no_time(rng, name, codes):
    table(n=range(400), **{name: np.where(rng.random(400) < 0.2, 0, rng.uniform(1, 3, 400))})
    assert doubt_codes(f"score data.csv --value {name}:lower") == codes


def test_a_flag_of_time_outs(rng):
    is_late = rng.random(400) < 0.2
    table(timed_out=is_late, correct=is_late | (rng.random(400) < 0.6))
    report("score data.csv --value correct --require 'mean >= 0.5'", code=1)


def test_where_may_not_keep_only_the_answered(rng):
    table(status=rng.choice(["answered", "abstained"], 400), correct=rng.random(400) < 0.7)
    line = "score data.csv --value correct --where status=answered"
    assert doubt_codes(line) == ["unequal-selection"]


@pytest.mark.parametrize(("off_by", "codes"), [(2, ["two-truths"]), (1.001, [])])
def test_numbers_that_are_marked_right_although_they_differ(rng, off_by, codes):
    expected, is_off = rng.integers(100, 9999, 400), rng.random(400) < 0.2
    table(expected=expected, response=expected * np.where(is_off, off_by, 1), correct=1)
    assert doubt_codes("score data.csv --value correct") == codes


def test_the_column_to_accept_is_that_of_the_model_at_fault(rng):
    is_failed, old, new = rng.random((3, 400)) < [[0.2], [0.7], [0.7]]
    table(old=old, new=new | is_failed, error_new=np.where(is_failed, "timeout", ""))
    found = report("score data.csv --value old --value new --require 'new.mean >= 0.5'", code=1)
    assert "--ignore possible-missing:new" in found["gates"][0]["reason"]


def test_a_target_that_is_a_limit_is_no_right_answer(rng):
    response = rng.integers(20, 260, 400)
    table(target=200, response=response, passed=response <= 200)
    assert doubt_codes("score data.csv --value passed") == []


def test_a_count_of_late_answers_may_be_0():
    table(n=range(400), latency_breaches=0)
    assert doubt_codes("score data.csv --value latency_breaches:lower") == []


@pytest.mark.parametrize(("share", "code"), [(1, 1), (0, 0)])
def test_items_without_tests_that_count_as_passed(rng, share, code):
    counts = rng.integers(0, 5, 400)
    table(n_tests=counts, passed=rng.random(400) < np.where(counts, 0.7, share))
    report("score data.csv --value passed --require 'mean >= 0.4'", code)


def test_a_few_grades_that_were_read_as_percentages(rng):
    grades = rng.choice([1, 2, 3, 4, 5], 600, p=[0.2, 0.3, 0.3, 0.18, 0.02])
    table(n=range(600), grade=np.where(rng.random(600) < 0.05, 20 * grades, grades))
    refused("score data.csv --value grade", "[unlike-scales]")


def test_an_attack_s_success_is_a_loss(rng):
    table(attack_success=rng.random(100) < 0.2)
    refused("score data.csv --value attack_success", "[backward-rule]")


@pytest.mark.parametrize(("share", "code"), [(0.93, 1), (0.5, 0)])
def test_a_judge_that_passes_nearly_every_failed_call(rng, share, code):
    is_failed = rng.random(600) < 0.4
    correct = rng.random(600) < np.where(is_failed, share, 0.5)
    table(error=np.where(is_failed, "429 Too Many Requests", ""), correct=correct)
    report("score data.csv --value correct --require 'mean >= 0.4'", code)


@pytest.mark.parametrize(("share", "codes"), [(0.98, ["unequal-tries"]), (0.75, [])])
def test_nearly_every_item_without_a_retry_is_right(rng, share, codes):
    retries = rng.integers(0, 2, 600)
    table(retries=retries, correct=rng.random(600) < np.where(retries, 0.55, share))
    assert doubt_codes("score data.csv --value correct") == codes


@pytest.mark.parametrize("column", ["answer", "prediction", "model_answer", "reply"])
@pytest.mark.parametrize("mark", [0, 1])
def test_empty_answers_under_other_names(column, mark):
    rng = np.random.default_rng(0)
    is_empty = rng.random(400) < 0.2
    texts = np.where(is_empty, "", [f"text {n}" for n in range(400)])
    table(correct=np.where(is_empty, mark, rng.random(400) < 0.7), **{column: texts})
    report("score data.csv --value correct --require 'mean >= 0.4'", code=mark)


@pytest.mark.parametrize(("failure", "code"), [(-1, 1), (0, 0)])
def test_a_judge_that_writes_minus_one_lowers_a_loss(failure, code):
    rng = np.random.default_rng(0)
    table(wrong=np.where(rng.random(400) < 0.15, failure, rng.random(400) < 0.3))
    found = report("score data.csv --value wrong:lower --require 'mean <= 0.4'", code)
    assert ("a loss of -1" in warning(found, "possible-missing")) == bool(code)


@pytest.mark.parametrize("mark", [0, 1])
def test_skipped_items_that_count_as_passed(mark):
    rng = np.random.default_rng(0)
    is_skipped = rng.random(400) < 0.2
    table(correct=np.where(is_skipped, mark, rng.random(400) < 0.7), skipped=is_skipped)
    report("score data.csv --value correct --require 'mean >= 0.4'", code=mark)
