"""`score` and `rank` on results as people have them: per item, in several files or a long table."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import ROOT, limits, metric, refused, report, write
from scipy import stats
from sklearn.metrics import roc_auc_score

import resample_cli

RNG = np.random.default_rng(0)
TRUTH = RNG.choice(["cat", "dog"], 80)
WIDE = pd.DataFrame(
    {"question": [f"q{n}" for n in range(80)], "truth": TRUTH, "topic": ["x", "y"] * 40}
)
for _name, _share in (("a", 0.7), ("b", 0.9)):
    WIDE[_name] = np.where(RNG.random(80) < _share, TRUTH, np.where(TRUTH == "cat", "dog", "cat"))


def long_form():
    long = WIDE.melt(["question", "truth", "topic"], var_name="model", value_name="answer")
    return long.assign(correct=long["answer"] == long["truth"])


def save_lines(name, frame):
    frame.to_json(name, orient="records", lines=True)


@pytest.fixture
def expected():
    """Each model's rows in a file of its own, in another order; and the wide table's result."""
    for seed, (name, rows) in enumerate(long_form().groupby("model")):
        save_lines(f"{name}.jsonl", rows.sample(frac=1, random_state=seed))
    long_form().to_csv("long.csv", index=False)
    WIDE.to_csv("wide.csv", index=False)
    return report("score wide.csv --target truth --pred a --pred b --metric accuracy --by topic")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("a.jsonl b.jsonl --value correct", "mean"),
        ("long.csv --model-column model --value correct", "mean"),
        ("a.jsonl b.jsonl --target truth --pred answer --metric accuracy", "accuracy"),
        (
            "long.csv --model-column model --truth wide.csv --target truth --pred answer",
            "accuracy",
        ),
    ],
)
def test_every_layout_gives_the_result_of_the_wide_table(expected, line, name):
    found = report(f"score {line} --id question --by topic -o page.html -o page.md")
    for model in "ab":
        assert limits(metric(found, name, model)) == pytest.approx(
            limits(metric(expected, "accuracy", model))
        )
        own, wide = (r["models"][model]["slices"]["topic=x"]["metrics"] for r in (found, expected))
        assert limits(own[name]) == pytest.approx(limits(wide["accuracy"]))
    assert found["comparisons"][0]["p"] == pytest.approx(expected["comparisons"][0]["p"])
    assert (found["comparisons"][0]["test"], found["warnings"]) == ("mcnemar", [])


def test_names_gates_and_python(expected):
    line = "score old=a.jsonl new=b.jsonl --value correct --id question --require"
    report(f"{line} 'new.mean >= old.mean'")
    report(f"{line} 'new.mean >= old.mean + 0.5'", code=1)
    assert report(f"{line} 'mean <= 0.999' --lower-is-better")["verdict"]["best"] == "old"
    frames = dict(list(long_form().groupby("model")))
    assert resample_cli.score(frames, value="correct", id="question").verdict.best == "b"


def test_tries_are_averaged_and_the_item_is_the_unit():
    rng = np.random.default_rng(1)
    items = np.repeat(np.arange(40), rng.integers(1, 5, 40))
    frame = pd.DataFrame({"item": items, "mark": rng.normal(items % 7)})
    lines = (
        {"item": item, "judge": {"mark": mark}} for item, mark in frame.itertuples(index=False)
    )
    Path("marks.jsonl").write_text("\n".join(map(json.dumps, lines)))
    score = metric(report("score marks.jsonl --value judge.mark --id item"), "mean")
    means = frame.groupby("item")["mark"].mean()
    assert limits(score) == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())


def test_tries_at_a_label_count_as_one_item_whatever_their_number(expected):
    rows = long_form()
    more = rows[rows["model"] == "a"][:30].assign(answer="cat")
    rows = pd.concat([rows, more, more, rows[rows["model"] == "b"][:10]])
    rows.to_csv("long.csv", index=False)
    found = report("score long.csv --model-column model --id question --target truth --pred answer")
    right = (rows["answer"] == rows["truth"]).groupby([rows["model"], rows["question"]]).mean()
    assert metric(found, "accuracy", "a")["estimate"] == pytest.approx(right["a"].mean())
    assert metric(found, "accuracy", "b")["estimate"] == pytest.approx(right["b"].mean())
    assert found["data"]["groups"] == 80


def test_scores_in_other_spellings_are_joined_to_the_truth_by_id():
    risks = np.random.default_rng(2).random(80).round(3)
    pd.DataFrame({"id": range(80), "y": TRUTH}).to_csv("truth.csv", index=False)
    frame = pd.DataFrame({"id": range(80), "p": risks})[::-1]
    frame.to_csv("one.csv", index=False, sep=";", decimal=",")
    save_lines("two.jsonl", frame.astype({"id": str}))
    found = report(
        "score one.csv two.jsonl --truth truth.csv --id id --target y --proba p --positive dog"
    )
    for model in ("one", "two"):
        assert metric(found, "roc_auc", model)["estimate"] == pytest.approx(
            roc_auc_score(TRUTH, risks)
        )


@pytest.mark.slow
def test_nothing_is_dropped_or_matched_in_silence(expected):
    rows = long_form().query("model == 'b'")
    line = "score a.jsonl c.jsonl --id question"
    refused("score a.jsonl b.jsonl --value correct", "--id")
    save_lines("c.jsonl", rows[rows["question"] != "q7"])
    refused(f"{line} --value correct", "'q7'", "not in c.jsonl", "a.jsonl, line")
    save_lines("c.jsonl", pd.concat([rows, rows[:1].assign(question="extra")]))
    refused(f"{line} --value correct", "'extra'", "c.jsonl, line 81")
    for column, phrase in (("question", "is empty"), ("correct", "has no value")):
        save_lines("c.jsonl", rows.assign(**{column: rows[column].mask(rows["question"] == "q2")}))
        refused(f"{line} --value correct", "c.jsonl, line 3", phrase)
    save_lines("c.jsonl", rows.assign(truth="cat"))
    refused(f"{line} --target truth --pred answer", "An item has one value")
    write("c.jsonl", '{"question": 1}\n\n{"question": 2,')
    refused(f"{line} --value correct", "c.jsonl, line 3", "not JSON")
    refused("score a.jsonl --value correct --target truth", "--target does not apply")


def test_rank_reads_a_long_table_and_several_files():
    wide = pd.DataFrame(np.random.default_rng(0).random((10, 3)), columns=list("pqr"))
    wide.insert(0, "fold", range(10))
    wide.to_csv("wide.csv", index=False)
    long = wide.melt("fold", var_name="model", value_name="auc")
    long.to_csv("long.csv", index=False)
    for name, rows in long.groupby("model"):
        rows[::-1].to_csv(f"{name}.csv", index=False)
    expected = report("rank wide.csv --rows folds")["comparisons"]
    assert (
        report("rank long.csv --rows folds --model-column model --value auc")["comparisons"]
        == expected
    )
    found = report("rank p.csv q.csv r.csv --rows folds --id fold --value auc")["comparisons"]
    assert [pair["p"] for pair in found] == pytest.approx([pair["p"] for pair in expected])


def test_the_shipped_prompts_compare_without_a_warning():
    files = f"{ROOT}/sample_data/prompt_a.jsonl {ROOT}/sample_data/prompt_b.jsonl"
    assert report(f"score {files} --value correct --id question")["warnings"] == []


def test_marks_that_vary_little_get_a_narrow_interval():
    marks = np.random.default_rng(0).normal(0.5, 0.1, 1_000)
    found = resample_cli.score(pd.DataFrame({"mark": marks}), value="mark").models["mark"]
    expected = stats.ttest_1samp(marks, 0).confidence_interval()
    assert (found.metrics["mean"].low, found.metrics["mean"].high) == pytest.approx(
        expected, abs=1e-4
    )
