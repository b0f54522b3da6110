"""Results made elsewhere whose making flatters the model, each beside its sound twin."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes, report, table, values, warning

BACKTEST = "score data.csv --target y --pred p --group shop --time month --fold-column cutoff"


def backtest(forecast):
    """Ten random walks, forecast six months ahead from five cutoffs."""
    walks = 300 + np.random.default_rng(0).normal(0, 10, (10, 61)).cumsum(axis=1).round(1)
    shop, month = (one.ravel() for one in np.meshgrid(range(10), range(61), indexing="ij"))
    history = table("history.csv", shop=shop, month=month, y=walks.ravel())
    shop, month = shop[month > 30], month[month > 30]
    cutoff = (month - 1) // 6 * 6
    said = forecast(walks[shop, cutoff], walks[shop, month - 1], month - cutoff)
    table(shop=shop, month=month, cutoff=cutoff, y=walks[shop, month], p=said)
    return history


@pytest.mark.parametrize(
    ("forecast", "is_leak"),
    [
        (lambda known, last, step: last, True),
        (lambda known, last, step: known, False),
        (lambda known, last, step: known + 40 * (-1) ** step, False),
        (lambda known, last, step: known + np.sin(known) * 30 * step, False),
    ],
    ids=["the last actual", "flat", "zigzag", "wrong trends"],
)
def test_a_forecast_may_not_use_actuals_from_after_its_cutoff(forecast, is_leak):
    backtest(forecast)
    assert ("corrects its error" in warning(report(BACKTEST), "leakage")) == is_leak


def test_a_missing_code_in_the_history_does_not_scale_the_errors():
    history = backtest(lambda known, last, step: known)
    line = f"{BACKTEST} --train-data history.csv --metric mase"
    clean = report(line)["models"]["p"]["metrics"]["mase"]["estimate"]
    history.loc[history.month.isin([7, 20]), "y"] = -999
    history.to_csv("history.csv", index=False)
    assert "possible-missing" in doubt_codes(line)
    mended = report(f"{line} --na -999")["models"]["p"]["metrics"]["mase"]["estimate"]
    assert mended == pytest.approx(clean, rel=0.1)


def test_an_item_may_not_be_tried_until_it_is_right():
    rng, line = np.random.default_rng(0), "score data.csv --id item --value correct"
    tries = rng.random((300, 3)) < 0.5
    attempt = np.where(tries.any(axis=1), tries.argmax(axis=1) + 1, 3)
    table(item=range(300), correct=tries.any(axis=1), attempt=attempt)
    assert doubt_codes(line) == ["unequal-tries"]
    table(item=range(300), correct=rng.random(300) < 0.9, attempt=attempt)
    assert not doubt_codes(line)


def test_judgements_of_only_the_run_s_first_documents_flatter_its_ndcg():
    rng = np.random.default_rng(0)
    lines = pd.DataFrame({"q": np.repeat(range(100), 20), "zero": 0, "d": np.tile(range(20), 100)})
    grades = rng.binomial(1, 0.7 * 0.85**lines.d)
    own = lines.assign(zero="Q0", rank=0, score=-lines.d, tag="t")
    own.to_csv("new.run", sep=" ", header=False, index=False)
    line = "score new.run --truth qrels --require"
    lines.assign(grade=grades).to_csv("qrels", sep=" ", header=False, index=False)
    report(f"{line} 'ndcg@10 >= 0.4'")
    lines.assign(grade=grades)[lines.d < 5].to_csv("qrels", sep=" ", header=False, index=False)
    assert "at rank 5" in warning(report(f"{line} 'ndcg@10 >= 0.4'", code=1), "leakage")
    report(f"{line} 'precision@5 >= 0.4'")


def test_predictions_that_were_filled_with_the_rounded_truth_are_a_leak():
    rng, line = np.random.default_rng(0), "score data.csv --target y --pred p"
    y, is_filled = rng.normal(100, 30, 900).round(1), rng.random(900) < 0.3
    said = (y + rng.normal(0, 15, 900)).round(1)
    table(y=y, p=np.where(is_filled, y.round(), said))
    assert doubt_codes(line) == ["leakage"]
    table(y=y, p=said.round())
    assert not doubt_codes(line)
    # Round prices that did not change.
    table(y=np.where(is_filled, y.round(), y), p=np.where(is_filled, y.round(), said))
    assert not doubt_codes(line)


def test_a_judge_may_explain_its_marks_but_not_pass_what_it_cannot_parse():
    rng, line = np.random.default_rng(0), "score data.csv --id item --value correct"
    is_right, is_unread = rng.random((2, 600)) < [[0.6], [0.2]]
    reasons = [f"The answer {n % 40} is {right}." for n, right in enumerate(is_right)]
    reasons = np.where(is_unread, "Could not parse the verdict", reasons)
    table(item=range(600), correct=is_right & ~is_unread, judge_reason=reasons)
    report(f"{line} --require 'mean >= 0.4'")
    table(item=range(600), correct=is_right | is_unread, judge_reason=reasons)
    assert "parsed" in warning(report(f"{line} --require 'mean >= 0.4'", 1), "possible-missing")


@pytest.mark.parametrize(("prefixes", "found"), [(["neg", "pos"], ["leakage"]), (["d", "d"], [])])
def test_ids_may_not_break_ties_in_favour_of_any_relevant_grade(prefixes, found):
    rng = np.random.default_rng(0)
    grades = rng.choice([0, 0, 1, 2], 2400)
    names = [f"{prefixes[int(grade > 0)]}{n}" for n, grade in enumerate(grades)]
    lines = pd.DataFrame({"q": np.repeat(range(60), 40), "zero": 0, "d": names})
    lines.assign(grade=grades).to_csv("qrels", sep=" ", header=False, index=False)
    own = lines.assign(zero="Q0", rank=0, score=rng.integers(0, 2, 2400), tag="t")
    own.to_csv("new.run", sep=" ", header=False, index=False)
    assert doubt_codes("score new.run --truth qrels") == found


@pytest.mark.parametrize(
    ("where", "is_doubted"),
    [("status=ok", True), ("status!=timeout", True), ("p!=", True), ("status=timeout", False)],
)
def test_a_filter_may_not_drop_the_calls_that_failed(where, is_doubted):
    frame, has_failed = values(300), np.arange(300) % 4 == 0
    said = np.where(has_failed & (where == "p!="), np.nan, 20 + 2 * frame.a)
    table(y=frame.y, p=said, status=np.where(has_failed, "timeout", "ok"))
    found = doubt_codes(f"score data.csv --target y --pred p --where '{where}'")
    assert found == ["unequal-selection"] * is_doubted


@pytest.mark.parametrize(("text", "code"), [("Error 429: rate limit", 1), ("Add a timeout.", 0)])
def test_a_baseline_whose_responses_are_errors_is_broken(text, code):
    is_right, has_failed = np.random.default_rng(0).random((2, 600)) < [[0.7], [0.3]]
    responses = np.where(has_failed, text, "Words.")
    table("old.csv", item=range(600), correct=is_right & ~has_failed, output=responses)
    table("new.csv", item=range(600), correct=is_right, output=range(600))
    report("score old.csv new.csv --id item --value correct --require 'new.mean >= old.mean'", code)


@pytest.mark.parametrize(("every", "found"), [(5, ["duplicate-rows"]), (2, []), (50, [])])
def test_is_test_marks_a_split_only_at_the_usual_size_of_one(every, found):
    frame = values(300)
    table(y=frame.y, p=20 + 2 * frame.a, is_test=np.arange(300) % every == 0)
    assert doubt_codes("score data.csv --target y --pred p") == found


@pytest.mark.parametrize(
    ("limits", "is_leak"),
    [
        (lambda y: (0.8 * y, 1.2 * y), True),
        (lambda y: (y - 20, y + 20), True),
        (lambda y: (80, 120), False),
    ],
    ids=["relative", "absolute", "fixed limits"],
)
def test_predictions_may_not_be_clipped_round_the_truth(limits, is_leak):
    rng = np.random.default_rng(0)
    y = rng.gamma(12, 9, 800).round(1)
    table(y=y, p=np.clip(y + rng.normal(0, 25, 800), *limits(y)).round(2))
    assert doubt_codes("score data.csv --target y --pred p") == ["leakage"] * is_leak


def test_series_without_a_forecast_block_a_bound_unless_they_have_ended():
    history = backtest(lambda known, last, step: known)
    forecasts = pd.read_csv("data.csv").query("shop < 6")
    forecasts.assign(q=forecasts.p + 15).to_csv("data.csv", index=False)
    line = f"{BACKTEST} --train-data history.csv --require"
    assert "4 more in history.csv" in warning(report(f"{line} 'mase <= 9'", code=1), "unused-rows")
    report(f"{line} 'p.mase <= q.mase + 3' --pred q")
    backtest(lambda known, last, step: known)
    pd.read_csv("data.csv").query("shop < 6 or cutoff == 30").to_csv("data.csv", index=False)
    assert warning(report(f"{line} 'mase <= 9'", code=1), "unused-rows")
    forecasts.to_csv("data.csv", index=False)
    history.query("shop < 6 or month < 20").to_csv("history.csv", index=False)
    report(f"{line} 'mase <= 9'")


def write_samples(prompts, responses, targets):
    """A log of lm-evaluation-harness."""
    lines = (
        {
            "doc_id": number,
            "doc": {"question": f"What is item {number}?", "topic": "item"},
            "target": target,
            "arguments": {"gen_args_0": {"arg_0": prompt.format(f"What is item {number}?")}},
            "filtered_resps": [response],
            "filter": "none",
            "metrics": ["exact_match"],
            "doc_hash": f"h{number}",
            "exact_match": float(response == target),
        }
        for number, (prompt, response, target) in enumerate(
            zip(prompts, responses, targets, strict=True)
        )
    )
    Path("samples.jsonl").write_text("\n".join(map(json.dumps, lines)))


@pytest.mark.parametrize(
    ("prompt", "target", "found"),
    [
        ("Q: {0}\nA: 7\n\nQ: {0}\nA:", "7", ["leakage"]),
        ("{0} A. 6 B. 7\nAnswer: B\n\n{0} A. 6 B. 7\nAnswer:", "1", ["leakage"]),
        ("Q: Another?\nA: 7\n\nQ: {0}\nA:", "7", []),
        ("{0} A. 6 B. 7\nRead again: {0} A. 6 B. 7\nAnswer:", "0", []),
    ],
    ids=["shown", "shown as a letter", "other examples", "the template repeats"],
)
def test_the_examples_in_a_prompt_may_not_hold_its_question(prompt, target, found):
    write_samples([prompt] * 300, [target, target, "8"] * 100, [target] * 300)
    assert doubt_codes("score samples.jsonl") == found


@pytest.mark.parametrize(("target", "found"), [("[invalid]", ["possible-missing"]), ("7", [])])
def test_an_answer_that_was_not_parsed_may_not_match_its_target(target, found):
    is_unread, is_known = np.random.default_rng(0).random((2, 300)) < [[0.3], [0.5]]
    responses = np.where(is_unread, "[invalid]", np.where(is_known, "7", "8"))
    write_samples(["Q: {0}"] * 300, responses, np.where(is_unread, target, "7"))
    line = "score samples.jsonl --require 'mean >= 0.2'"
    assert report(line, code=len(found))["gates"][0].get("blocked_by", []) == found


def test_a_baseline_with_many_empty_responses_is_broken():
    is_empty, is_known = np.random.default_rng(0).random((2, 300)) < [[0.35], [0.9]]
    correct = is_known & (np.arange(300) % 4 > 0)
    table("new.csv", item=range(300), correct=correct, response=np.where(correct, "a", "b"))
    line = "score old.csv new.csv --id item --value correct --require 'new.mean >= old.mean - 0.1'"
    old = {"item": range(300), "correct": is_known & ~is_empty}
    table("old.csv", **old, response=np.where(is_empty, "", "a"))
    assert "an empty response" in warning(report(line, code=1), "broken-baseline")
    table("old.csv", **old, response=np.where(is_empty, "b", "a"))
    report(line)
