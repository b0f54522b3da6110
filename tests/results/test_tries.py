"""What one row is: rows are averaged as tries only if nothing says otherwise."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes, limits, metric, refused, report, table, warning, write
from scipy import stats

RNG = np.random.default_rng
ITEMS = np.tile(np.arange(60), 2)
LINE = "score data.csv --value ok --id id"


def two_rows_each(shares=(0.5, 0.5), **columns):
    marks = (RNG(0).random(120) < np.repeat(shares, 60)) * 1
    return table(id=ITEMS, ok=marks, **{n: np.repeat(two, 60) for n, two in columns.items()})


@pytest.mark.parametrize("kinds", [["strict", "loose"], ["v1", "v2"], [0.0, 0.7], [0, 5]])
def test_rows_of_several_kinds_are_refused_and_each_choice_works(kinds):
    frame = two_rows_each(kind=kinds)
    where = f"--where 'kind={kinds[-1]}'"
    choices = (where, "--model-column 'kind'", "--id 'kind'", "--try-column 'kind'")
    refused(LINE, "2 kinds by 'kind'", *choices)
    one, models, items, tries = (report(f"{LINE} {choice}") for choice in choices)
    assert metric(one, "mean")["estimate"] == pytest.approx(frame.ok[60:].mean())
    assert (len(models["models"]), items["data"]["items"], tries["data"]["items"]) == (2, 120, 60)


@pytest.mark.parametrize(
    "columns",
    [{}, {"n": [1, 2]}, {"seed": [4711, 42]}, {"label": ["Rep1", "Rep2"]}],
    ids=str,
)
def test_a_counter_or_a_seed_numbers_tries(columns):
    two_rows_each(**columns).assign(answer=[f"text {n}" for n in range(120)]).to_csv(
        "data.csv", index=False
    )
    assert report(LINE)["data"]["items"] == 60


def test_a_counter_whose_values_have_unlike_marks_is_asked_about():
    two_rows_each((0.2, 0.9), version=[1, 2])
    refused(LINE, "2 kinds by 'version'")


def test_other_questions_a_second_row_for_a_try_and_a_summary_are_refused():
    frame = two_rows_each()
    table(**frame, question=[f"Question {n}?" for n in range(120)])
    refused(LINE, "questions under one id differ", "--id 'id' --id 'question'")
    table(**frame, attempt=np.ones(120))
    refused(f"{LINE} --try-column attempt", "line 62", "two rows for one value")
    table(id=[*range(8), "all"], ok=[*np.linspace(0, 1, 8), 0.5])
    refused(LINE, "--where 'id!=all'")
    assert report(f"{LINE} --where id!=all")["data"]["items"] == 8


def test_lines_of_other_events_letter_marks_and_a_nested_list_have_remedies_that_work():
    events = [
        line
        for n, mark in enumerate("CIPCN")
        for line in ({"id": n, "type": "prompt"}, {"id": n, "type": "mark", "ok": mark})
    ]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, [{"spec": "demo"}, *events])))
    refused("score log.jsonl --value ok --id id", "--where 'type=mark'")
    assert metric(report("score log.jsonl --value ok --where type=mark"), "mean")["estimate"] == 0.5
    write("log.json", json.dumps({"run": {"items": events}, "tags": ["a"]}))
    refused("score log.json --value ok", "jq -c '.run.items[]'")


def test_a_missing_truth_and_shifted_classes_are_named():
    table(id=range(9), p_churn=np.linspace(0, 1, 9))
    assert "Did you mean" not in refused("score data.csv --target Churn --proba p_churn", "--truth")
    table(y=[1, 2, 3] * 9, p=[0, 1, 2] * 8 + [0, 0, 0])
    refused("score data.csv --target y --pred p", "shifted by one")


def test_candidates_that_share_their_rows_are_doubted():
    y = RNG(0).integers(0, 2, 60)
    table(rowIndex=ITEMS, y=y[ITEMS], p=RNG(1).random(120), cp=np.repeat([0.1, 0.5], 60))
    found = report("score data.csv --target y --proba p")
    assert [one["level"] for one in found["warnings"] if one.get("column") == "rowIndex"] == [
        "doubt"
    ]
    refused("score data.csv --target y --proba p --id rowIndex", "kinds by 'cp'")


def tried(name, seed, lead=0.0):
    rng = RNG(seed)
    ok = rng.random((40, 4)) < np.linspace(0, 0.7, 40)[:, None] + lead
    cost = rng.gamma(9, 0.0001, (40, 4))
    table(name, id=np.repeat(np.arange(40), 4), ok=ok.ravel(), **{"usage.cost": cost.ravel()})
    return ok, cost


@pytest.mark.parametrize(("name", "passes"), [("pass_at", any), ("pass_all", all)])
def test_passes_are_the_share_of_all_sets_of_tries(name, passes):
    old, new = (
        [np.mean([passes(some) for some in combinations(item, 2)]) for item in tried(*own)[0]]
        for own in (("old.csv", 0), ("new.csv", 1, 0.3))
    )
    line, call = "score new.csv old.csv --value ok --id id", f"{name}(k=2)"
    found = report(f"{line} --metric '{call}' --require 'new.{call} > old.{call}'")
    assert metric(found, call, "old")["estimate"] == pytest.approx(np.mean(old))
    expected = stats.ttest_rel(new, old)
    assert limits(found["comparisons"][0]["difference"]) == pytest.approx(
        expected.confidence_interval()
    )
    assert found["comparisons"][0]["p"] == pytest.approx(expected.pvalue)
    too_many = report(f"{line} --require '{name}(k=5) > 0.1'", 1)
    assert "fewer than 5 tries" in warning(too_many, "undefined-metric")
    refused(
        f"score old.csv --value usage.cost --id id --metric '{call}'", "no value has only 0 and 1"
    )


def test_several_values_are_metrics_each_with_its_direction():
    _, old = tried("old.csv", 0)
    _, new = tried("new.csv", 1, 0.3)
    line = "score old.csv new.csv --id id --value ok --value usage.cost:lower --require"
    found = report(f"{line} 'new.ok >= old.ok' --require 'new.usage.cost <= 1.2 * old.usage.cost'")
    assert found["higher_is_better"] == {"ok": True, "usage.cost": False}
    expected = stats.ttest_1samp(new.mean(axis=1), 0).confidence_interval()
    low, high = limits(metric(found, "usage.cost", "new"))
    assert low == pytest.approx(expected.low) and expected.high < high < 1.02 * expected.high
    report(f"{line} 'new.usage.cost <= 0.5 * old.usage.cost'", 1)
    refused(f"{line} 'usage.cost >= {old.mean()}'", "[backward-rule]")
    assert list(report("score old.csv --value ok --value usage.cost:lower --id id")["models"]) == [
        "old"
    ]
    wide = report("score old.csv --value ok --value usage.cost --id id")
    assert list(wide["models"]) == ["ok", "usage.cost"]


def test_the_items_that_changed_are_counted_and_listed_worst_first():
    ids = ["=a", "b", "c", "d", "e"]
    table("old.csv", topic=["t"] * 5, id=ids, ok=[0.5, 1, 1, 0, 0])
    table("new.csv", topic=["t"] * 5, id=ids[::-1], ok=[0, 1, 1, 0, 0])
    found = report("score new.csv old.csv --value ok --id topic --id id --changes changes.csv")
    pair = found["comparisons"][0]
    assert (pair["a"], pair["gained"], pair["lost"]) == ("new", 1, 2)
    lines = Path("changes.csv").read_text().splitlines()
    assert lines == ["topic,id,new,old", "t,b,0.0,1.0", "t,'=a,0.0,0.5", "t,d,1.0,0.0"]
    assert "=a" not in json.dumps(found)
    refused("score old.csv --value ok --changes changes.csv", "takes two models")
    refused("score old.csv new.csv --value ok --id id --changes new.csv", "new.csv")


def test_changes_of_predictions_go_by_the_row_of_the_file():
    table(part=list("baaaa"), y=list("uuvuv"), first=list("uuvvv"), second=list("vvvuv"))
    report("score data.csv --target y --pred first --pred second --where part=a --changes c.csv")
    assert pd.read_csv("c.csv").to_numpy().tolist() == [[1, 1, 0], [3, 0, 1]]


GATE = "score old.csv new.csv --value v --id id --require 'new.mean >= old.mean - 0.2'"


def test_files_of_other_units_scales_or_questions_are_not_compared():
    ids, marks = range(50), RNG(0).integers(0, 2, 50)
    table("old.csv", id=ids, v=[f"{n + 400} ms" for n in ids])
    table("new.csv", id=ids, v=[f"{n / 100} s" for n in ids])
    refused(GATE, "'ms' in old.csv", "'s' in new.csv")
    table("old.csv", id=ids, v=marks, question=[f"Why {n}?" for n in ids])
    table("new.csv", id=ids, v=100 * marks)
    refused(GATE, "[unlike-scales]")
    table("new.csv", id=ids, v=marks, question=[f"How {n}?" for n in ids])
    refused(GATE, "question of the item '0'", "50 items in all")
    same = report(GATE.replace("old.csv new.csv", "old=old.csv new=./old.csv"), 1)
    assert same["gates"][0]["blocked_by"] == ["shared-code"]
    table("new.csv", id=ids, val_loss=marks)
    refused("score new.csv --value val_loss", "[backward-rule]", "'val_loss:lower'")


def test_a_condition_that_takes_one_models_failures_blocks_the_gate():
    marks = np.arange(200) % 4 > 0
    table("old.csv", id=range(200), v=marks, status=["ok"] * 200)
    table("new.csv", id=range(200, 400), v=marks, status=np.where(marks, "ok", "error"))
    found = report(f"{GATE} --unpaired --where status=ok", 1)
    assert found["gates"][0]["blocked_by"] == ["unequal-selection"]
    table("new.csv", id=range(200, 400), v=marks, status=["ok"] * 200)
    assert report(f"{GATE} --unpaired --where status=ok")["outcome"] == "pass"


def test_a_condition_on_the_truth_chooses_the_items():
    table("truth.csv", id=range(40), y=["u", "v"] * 20, site=["n"] * 10 + ["s"] * 30)
    table(id=range(40), p=["u", "v"] * 5 + ["u"] * 30)
    found = report("score data.csv --truth truth.csv --id id --target y --pred p --where site=n")
    assert (metric(found, "accuracy")["estimate"], found["data"]["rows_not_selected"]) == (1, 30)


def test_the_tries_of_an_item_are_no_undeclared_group_but_a_site_still_is():
    rng = RNG(0)
    case, site = np.repeat(range(600), 3), np.repeat(range(60), 30)
    noise = rng.normal(size=600)[case] + rng.normal(0, 0.1, 1800)
    line = "score data.csv --target y --pred p --id case --require 'mae < 3'"
    truth = rng.normal(0, 9, 600)[case]
    table(case=case, site=site, y=truth, p=truth + noise)
    assert [one["column"] for one in report(line)["warnings"]] == ["site"]
    table(case=case, site=site, y=truth, p=truth + noise * (0.2 + site % 3) ** 2 / 2)
    (gate,) = report(line, code=1)["gates"]
    assert gate["blocked_by"] == ["possible-group"] and "'site'" in gate["reason"]


@pytest.mark.parametrize("layout", ["run again", "sorted", "easy first"])
@pytest.mark.parametrize("prefix", ["", "q"])
def test_failures_that_were_run_again_and_appended(layout, prefix):
    first, second = np.random.default_rng(0).random((2, 400)) < 0.55
    order = np.argsort(~first, kind="stable")
    marks = (first if layout == "sorted" else first | second)[order]
    ids = range(400) if layout == "easy first" else order
    table(id=[f"{prefix}{one}" for one in ids], correct=marks)
    found = report("score data.csv --id id --value correct")
    assert ("the ids start again" in warning(found, "unequal-tries")) == (layout == "run again")


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("is_running", [False, True])
def test_the_accuracy_so_far_is_no_mark(is_running, scale):
    rng = np.random.default_rng(0)
    so_far = np.cumsum(rng.random(300) < 0.7) / np.arange(1, 301)
    table(mark=scale * (so_far if is_running else rng.permutation(so_far)).round(4))
    assert doubt_codes("score data.csv --value mark") == ["unequal-tries"] * is_running
