"""Two files of marks whose other columns show that they cannot be compared as they were given."""

import numpy as np
import pytest
from harness import refused, report, table

LINE = "score old=old.csv new=new.csv --id id --value correct"
RULE = "--require 'new.mean >= old.mean - 0.05'"


def runs(old, new, rows=300):
    correct = np.random.default_rng(0).random(rows) < 0.7
    for side, columns in (("old", old), ("new", new)):
        table(f"{side}.csv", id=range(rows), correct=correct, **columns)


@pytest.mark.parametrize("column", ["grader_threshold", "judge_prompt", "rubric_version"])
def test_a_grader_with_other_settings(column):
    runs({column: 8}, {column: 3})
    refused(f"{LINE} {RULE}", "unlike-scales", column)
    runs({column: 8, "judge_run": 1}, {column: 8, "judge_run": 2})
    report(f"{LINE} {RULE}")


@pytest.mark.parametrize(
    ("column", "old", "new"), [("variant", "baseline", "candidate"), ("branch", "main", "pr-7")]
)
def test_files_that_call_themselves_the_other_side(column, old, new):
    runs({column: new}, {column: old})
    refused(f"{LINE} {RULE}", "seem to be swapped")
    runs({column: old}, {column: new})
    report(f"{LINE} {RULE}")


def test_refusals_need_a_direction():
    table(is_refusal=np.arange(300) % 4 == 0)
    refused("score data.csv --value is_refusal --require 'mean >= 0.1'", "backward-rule")
    report("score data.csv --value is_refusal:higher --require 'mean >= 0.1'")


SENTENCES = [f"The answer to this is {number}." for number in range(300)]


@pytest.mark.parametrize(
    ("prompt", "old", "new", "is_blocked"),
    [
        ("v2", SENTENCES, SENTENCES, True),
        ("v1", SENTENCES, SENTENCES, False),
        ("v2", SENTENCES, ["I do not know.", *SENTENCES[1:]], False),
        ("v2", range(300), range(300), False),
    ],
    ids=["a cache", "no change", "another answer", "numbers"],
)
def test_the_same_texts_for_another_prompt(prompt, old, new, is_blocked):
    runs({"prompt_version": "v1", "response": old}, {"prompt_version": prompt, "response": new})
    gate = report(f"{LINE} {RULE}", code=int(is_blocked))["gates"][0]
    assert gate.get("blocked_by", []) == ["shared-code"] * is_blocked
