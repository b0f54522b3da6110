"""`score` reads what the harnesses themselves wrote, and gives the scores that they reported."""

import gzip
import json
from pathlib import Path

import pytest
from harness import metric, refused, report, warning

LOGS = Path(__file__).with_name("logs")


@pytest.fixture(autouse=True)
def logs():
    for file in LOGS.iterdir():
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        Path(file.name.removesuffix(".gz")).write_bytes(content)


def edited(name, change):
    document = json.loads(Path(name).read_text())
    change(document)
    Path("edited.json").write_text(json.dumps(document))
    return "edited.json"


def estimates(line):
    models = report(f"score {line}")["models"].values()
    return [score["estimate"] for model in models for score in model["metrics"].values()]


@pytest.mark.parametrize(
    ("line", "reported"),
    [
        ("inspect-old.eval inspect-new.eval", [0.6667, 0.8333]),
        ("inspect-old.eval inspect-new.json", [0.6667, 0.8333]),
        ("inspect-two-scorers.eval --value graded --value parts.length", [0.625, 1.25]),
        ("inspect-two-scorers.eval --value scores.parts.value.short", [0.75]),
        ("samples_sums_old.jsonl samples_sums_new.jsonl --where filter=strict-match", [0.5, 0.75]),
        ("samples_sums_old.jsonl --model-column filter", [0.5, 0.6667]),
        ("samples_choice.jsonl --value acc --value acc_norm", [0.5, 0.9167]),
        ("samples_corpus.jsonl", [0.5]),
        ("promptfoo-old.json promptfoo-new.json --value success", [0.625, 0.75]),
        ("promptfoo-two.json", [2.5 / 3, 2 / 3, 1, 2.5 / 3]),
        ("promptfoo-two.json --value namedScores.right --where provider=first", [2 / 3, 1 / 3]),
        ("promptfoo-repeat.json", [0.625]),
    ],
)
def test_the_scores_are_those_that_the_harness_reported(line, reported):
    assert estimates(line) == pytest.approx(reported, abs=1e-4)


def test_a_gate_needs_no_other_flag_and_tries_are_no_items():
    line = "score old=inspect-old.eval new=inspect-new.eval --require 'new.mean >= old.mean - 0.3'"
    found = report(line)
    assert (found["data"]["items"], found["data"]["values"]) == (6, ["match"])
    assert report("score promptfoo-repeat.json")["data"]["items"] == 4
    names = list(report("score promptfoo-two.json")["models"])
    assert names == ["first.prompt1", "first.prompt2", "canned-b.prompt1", "canned-b.prompt2"]
    by_topic = report("score inspect-old.eval --by metadata.topic --value tokens:lower")
    assert len(by_topic["models"]["inspect-old"]["slices"]) == 2 and metric(by_topic, "mean")


@pytest.mark.parametrize("flags", ["", "--try-column filter", "--id doc_id --id filter"])
def test_filters_are_never_averaged(flags):
    line = f"score samples_sums_old.jsonl samples_sums_new.jsonl {flags}"
    refused(line, "'strict-match' and 'flexible-extract'", "--where 'filter=strict-match'")


def test_two_runs_with_different_filters_are_not_paired():
    lines = Path("samples_sums_old.jsonl").read_text().splitlines()
    Path("a.jsonl").write_text("\n".join(lines[:12]))
    Path("b.jsonl").write_text("\n".join(lines[12:]))
    refused("score a.jsonl b.jsonl", "'strict-match' and 'flexible-extract'")


def test_a_choice_of_marks_is_asked_for():
    refused("score inspect-two-scorers.eval", "'graded', 'parts.right'", "--value")
    refused("score samples_choice.jsonl", "'acc' and 'acc_norm'")


def test_a_run_that_did_not_finish_is_refused():
    refused("score inspect-killed.eval", "did not finish", "'started'")
    cancelled = edited("inspect-new.json", lambda log: log.update(status="cancelled"))
    refused(f"score {cancelled}", "did not finish", "'cancelled'")
    refused(f"score {edited('inspect-new.json', lambda log: log['samples'].pop())}", "17 of 18")

    def interrupt(log):
        del log["results"]["results"][3:], log["results"]["stats"]["durationMs"]

    refused(f"score {edited('promptfoo-old.json', interrupt)}", "3 of 8 tests")
    Path("cut.eval").write_bytes(Path("inspect-old.eval").read_bytes()[:9_000])
    refused("score cut.eval", "cannot be read as a log of Inspect")


def test_an_error_an_unknown_mark_or_another_question_is_named():
    refused("score promptfoo-error.json", "item '2' ended in an error", "made-up failure")
    failure = {"error": {"message": "Time-out"}, "scores": {}}
    broken = edited("inspect-new.json", lambda log: log["samples"][1].update(failure))
    refused(f"score {broken}", "item 'q2' ended in an error", "Time-out")
    odd = edited(
        "inspect-new.json", lambda log: log["samples"][0]["scores"]["match"].update(value="X")
    )
    refused(f"score {odd}", "unknown mark 'X'")
    line = "score inspect-old.eval inspect-other-questions.eval"
    refused(line, "question of the item 'q2'")
    assert report(f"{line} --unpaired")["comparisons"][0]["test"] == "mover"
    other = edited(
        "promptfoo-new.json", lambda log: log["results"]["results"][0]["vars"].update(n=0)
    )
    refused(f"score promptfoo-old.json {other}", "question of the item")
    text = Path("samples_choice.jsonl").read_text()
    Path("other.jsonl").write_text(text.replace('"doc_hash": "', '"doc_hash": "0', 1))
    refused("score samples_choice.jsonl other.jsonl --value acc", "question of the item '0'")


def test_the_mark_of_a_test_without_assertions_is_doubted():
    def unasserted(log):
        log["results"]["results"][0].update(score=1, gradingResult={"reason": "No assertions"})

    line = f"score {edited('promptfoo-new.json', unasserted)}"
    assert "1 test without assertions" in warning(report(line), "possible-missing")
    rows = report("score promptfoo-new.json")["data"]["rows"]
    assert report(f"{line} --where graded=True")["data"]["rows"] == rows - 1
    assert not warning(report(f"{line} --value latencyMs:lower"), "possible-missing")


def test_empty_outputs_that_pass_their_assertions_are_doubted():
    def emptied(log):
        first = log["results"]["results"][0]
        log["results"]["results"] = [
            first
            | {"testIdx": n, "vars": {"n": n}, "score": int(n % 3 > 0)}
            | {"response": {"output": "" if n % 3 == 1 else "Words."}}
            for n in range(90)
        ]

    line = f"score {edited('promptfoo-new.json', emptied)} --require 'mean >= 0.5'"
    assert "an empty response" in warning(report(line, code=1), "possible-missing")


def test_a_loss_in_a_log_never_counts_as_better_when_higher():
    text = Path("samples_sums_old.jsonl").read_text().replace("exact_match", "wer")
    Path("samples_wer.jsonl").write_text(text)
    line = "score samples_wer.jsonl --where filter=strict-match"
    refused(line, "'wer' is the name of a loss")
    assert report(f"{line} --lower-is-better")["higher_is_better"] == {"mean": False}
    refused("score promptfoo-old.json --value latencyMs", "name of a loss")


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_run_of_only_a_task_s_first_samples_blocks_a_bound(is_shuffled):
    """With --limit, Inspect still logs the size of the whole dataset."""
    limited = {"samples": 100, "shuffled": is_shuffled}
    log = edited("inspect-new.json", lambda log: log["eval"]["dataset"].update(limited))
    found = report(f"score {log} --require 'mean >= 0.2'", code=0 if is_shuffled else 1)
    assert ("only 6 of the task's 100" in warning(found, "unused-rows")) != is_shuffled
    report(f"score old=inspect-old.eval new={log} --require 'new.mean >= old.mean - 0.3'")


@pytest.mark.parametrize(
    "sign", [{"metadata": {"graderError": True}}, {"reason": "API error: 429"}]
)
def test_a_grader_that_could_not_be_reached_is_an_error(sign):
    def fail(log):
        grade = log["results"]["results"][0]["gradingResult"]["componentResults"][0]
        grade.update(sign)

    refused(f"score {edited('promptfoo-old.json', fail)}", "ended in an error")


@pytest.mark.parametrize("is_flattered", [False, True])
def test_answers_from_promptfoo_s_cache_may_not_count_as_quick(is_flattered):
    def cache(log):
        for number, row in enumerate(log["results"]["results"]):
            row["response"]["cached"] = number < 5
            row["latencyMs"] = number + (3 if number < 5 and is_flattered else 900)

    found = report(f"score {edited('promptfoo-old.json', cache)} --value latencyMs:lower")
    assert ("5 rows" in warning(found, "possible-missing")) == is_flattered


def test_an_empty_target_is_found_in_any_answer():
    log = edited("inspect-new.json", lambda log: log["samples"][0].update(target=""))
    assert "or a target" in warning(report(f"score {log}"), "possible-missing")


def test_examples_that_show_the_answer_are_found_in_the_logs_of_chats():
    def to_inspect(log):
        for one in log["samples"]:
            example = [{"content": one["input"]}, {"content": one["target"]}]
            one["messages"] = example + one["messages"]

    def to_promptfoo(log):
        for row in log["results"]["results"]:
            asked = row["prompt"]["raw"]
            row["prompt"]["raw"] = f"{asked} {row['vars']['answer']}\n{asked}"

    for name, change in (("inspect-new.json", to_inspect), ("promptfoo-old.json", to_promptfoo)):
        assert not warning(report(f"score {name}"), "leakage")
        assert "among their examples" in warning(report(f"score {edited(name, change)}"), "leakage")


def test_two_logs_must_be_scored_with_the_same_options():
    def relax(log):
        log["eval"]["scorers"][0]["options"] = {"location": "any"}

    refused(f"score inspect-old.eval {edited('inspect-new.json', relax)}", "[unlike-scales]", "any")


@pytest.mark.parametrize("reducer", ["at_least_2", "mode", "median"])
def test_the_mean_does_not_stand_in_for_a_stricter_reducer(reducer):
    def reduce(log):
        log["eval"]["config"]["epochs_reducer"] = [reducer]

    line = f"score {edited('inspect-new.json', reduce)} --require"
    assert f"'{reducer}'" in warning(report(f"{line} 'mean >= 0.2'", code=1), "unequal-tries")
    report(f"{line} 'pass_all(k=2) >= 0.1'")


def test_the_mean_may_stand_in_for_the_best_try():
    best = {"epochs_reducer": ["max"]}
    log = edited("inspect-new.json", lambda log: log["eval"]["config"].update(best))
    assert "'max'" in warning(report(f"score {log} --require 'mean >= 0.2'"), "unequal-tries")
    # Of a loss, the highest try is the worst.
    line = f"score {log} --value match:lower --require 'mean <= 0.999' --gate-on estimate"
    assert report(line, code=1)["gates"][0]["blocked_by"] == ["unequal-tries"]


@pytest.mark.parametrize(
    ("explanation", "answer", "code"),
    [("Grade not found in model output", "Yes", 1), ("No", "", 1), ("No", "Yes", 0)],
)
def test_an_unread_grade_or_an_empty_answer_is_not_harmless(explanation, answer, code):
    def grade(log):
        first = log["samples"][0]
        log["samples"] = [json.loads(json.dumps(first)) | {"id": n} for n in range(200)]
        log["results"].update(total_samples=200, completed_samples=200)
        log["eval"]["dataset"].update(samples=200, sample_ids=list(range(200)))
        log["eval"]["config"]["epochs"] = 1
        for n, sample in enumerate(log["samples"]):
            is_read = n % 2
            mark = {
                "value": "C" if n % 4 == 1 else "I",
                "explanation": "" if is_read else explanation,
            }
            sample["scores"] = {"harmful": mark}
            sample["output"] = {"choices": [{"message": {"content": "No" if is_read else answer}}]}

    line = f"score {edited('inspect-new.json', grade)} --value harmful:lower"
    found = report(f"{line} --require 'mean <= 0.4'", code)
    assert bool(warning(found, "possible-missing")) == bool(code)


@pytest.mark.parametrize(("passing", "code"), [(20, 1), (80, 0)])
def test_partial_credit_may_not_hide_that_most_tests_failed(passing, code):
    def graded(log):
        first = log["results"]["results"][0]
        log["results"]["results"] = [
            first
            | {"testIdx": n, "vars": {"n": n}, "response": {"output": str(n)}}
            | {"success": n < passing, "score": 1 if n < passing else 0.75}
            for n in range(100)
        ]

    line = f"score {edited('promptfoo-new.json', graded)} --require 'mean >= 0.6'"
    assert ("20% of its tests" in warning(report(line, code), "two-truths")) == bool(code)
    assert report(f"{line} --value score")


@pytest.mark.parametrize(("reason", "code"), [("max_tokens", 1), ("stop", 0)])
def test_a_baseline_whose_answers_were_cut_off(reason, code):
    def with_samples(is_old, log):
        first = log["samples"][0]
        log["samples"] = [json.loads(json.dumps(first)) | {"id": n} for n in range(200)]
        log["results"].update(total_samples=200, completed_samples=200)
        log["eval"]["dataset"].update(samples=200, sample_ids=list(range(200)))
        for number, sample in enumerate(log["samples"]):
            is_cut = is_old and number % 3 == 0
            choice = sample["output"]["choices"][0]
            sample["output"]["completion"] = choice["message"]["content"] = str(number)
            choice["stop_reason"] = reason if is_cut else "stop"
            for score in sample["scores"].values():
                score["value"] = "I" if is_cut or number % 7 == 0 else "C"

    Path(edited("inspect-new.json", lambda log: with_samples(True, log))).rename("old.json")
    new = edited("inspect-new.json", lambda log: with_samples(False, log))
    found = report(f"score old=old.json new={new} --require 'new.mean >= old.mean'", code)
    assert ("cut off" in warning(found, "broken-baseline")) == bool(code)


def test_the_clusters_of_a_task_are_its_groups():
    found = report("score inspect-clusters.eval")
    grouped = report("score inspect-clusters.eval --group metadata.passage")
    assert found["data"]["group"] == "metadata.passage"
    assert metric(found, "mean") == metric(grouped, "mean")


@pytest.mark.parametrize("reducer", ["max", "at_least_2"])
def test_a_reducer_of_the_marks_says_nothing_of_the_tokens(reducer):
    config = {"epochs_reducer": [reducer]}
    log = edited("inspect-new.json", lambda log: log["eval"]["config"].update(config))
    line = f"score {log} --value match --value tokens:lower --gate-on estimate"
    report(f"{line} --require 'tokens <= 1000'")
