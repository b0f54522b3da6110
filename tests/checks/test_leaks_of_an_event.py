"""Columns that change only after the event, crossed with the ways in which a table may come."""

import numpy as np
import pandas as pd
import pytest
from harness import report, warning, write

ROWS = 2_000
# Each is made from the rows in which the event has left its trace, and from amounts.
TRACES = {
    "a refund": lambda rows, amounts: np.where(rows, amounts, 0),
    "a reason": lambda rows, amounts: np.where(rows, "price", None),
    "a wiped amount": lambda rows, amounts: np.where(rows, np.nan, amounts),
    "a closed balance": lambda rows, amounts: np.where(rows, 0, amounts),
    "a status": lambda has_trace, amounts: np.where(
        has_trace, "ended", np.where(amounts > 35, *"ab")
    ),
}
LAYOUTS = {
    "plain": "LogisticRegression",
    "an own pipeline": "team:build",
    "a few large groups": "LogisticRegression --group site",
    "the other class positive": "LogisticRegression --positive 0",
    "a wrong label": "LogisticRegression",
}
TEAM = """
    from sklearn.tree import DecisionTreeClassifier

    def build():
        return DecisionTreeClassifier()
"""


def leaking(line):
    found = report(f"cv data.csv {line} --target y --dry-run")["warnings"]
    return [one["column"] for one in found if one["code"] == "leakage"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("trace", TRACES)
def test_a_trace_of_the_event_is_a_leak_and_a_strong_sign_of_it_is_not(trace, layout):
    rng = np.random.default_rng(0)
    y, amounts, draws = rng.random(ROWS) < 0.35, rng.gamma(4, 10, ROWS), rng.random(ROWS)
    write("team.py", TEAM)
    for among_others, found in ((0, ["column"]), (0.04, [])):
        has_trace = draws < np.where(y, 0.6, among_others)
        frame = pd.DataFrame({"site": np.arange(ROWS) % 20, "y": y.astype(int)})
        frame["column"] = TRACES[trace](has_trace, amounts)
        if layout == "a wrong label":
            frame.loc[has_trace.argmax(), "y"] = 0
        frame.to_csv("data.csv", index=False)
        assert leaking(LAYOUTS[layout]) == found


@pytest.mark.parametrize(("kind", "found"), [("amount", ["column"]), ("flag", [])])
def test_an_amount_that_only_the_usual_outcome_has(kind, found):
    rng = np.random.default_rng(0)
    y = rng.random(ROWS) < 0.2
    column = (~y & (rng.random(ROWS) < 0.7)) * (rng.gamma(4, 10, ROWS) if kind == "amount" else 1)
    pd.DataFrame({"column": column, "y": y.astype(int)}).to_csv("data.csv", index=False)
    assert leaking("LogisticRegression") == found


@pytest.mark.parametrize("leak", ["y / a", "y - a - 2 * b", "y // 30"])
def test_the_last_columns_of_a_wide_table_are_examined(leak):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.gamma(4, 10, (1_200, 123)), columns=[*map("x{}".format, range(120)), *"aby"]
    )
    frame.assign(leak=frame.eval(leak)).to_csv("data.csv", index=False)
    assert leaking("Ridge") == ["leak"]


def test_the_first_row_of_each_group_does_not_speak_for_the_others():
    lengths = np.random.default_rng(0).integers(2, 9, 400)
    person, period = np.nonzero(np.arange(9) < lengths[:, None])
    y = (period == lengths[person] - 1) & (person % 4 > 0)
    frame = pd.DataFrame({"person": person, "period": period, "y": y.astype(int)})
    frame.to_csv("data.csv", index=False)
    assert not leaking("LogisticRegression --group person")


HISTORIES = {
    "running sum": (lambda y: y.cumsum(), True),
    "sum": (lambda y: y.transform("sum"), True),
    "maximum": (lambda y: y.transform("max"), True),
    "sum of the earlier rows": (lambda y: y.cumsum() - y.obj, False),
    "number of the visit": (lambda y: y.cumcount() + 1, False),
}


@pytest.mark.parametrize(("history", "leaks"), HISTORIES.values(), ids=HISTORIES)
@pytest.mark.parametrize("flags", ["--group patient", "--drop patient"])
def test_a_history_must_leave_out_the_row_s_own_event(history, leaks, flags):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"patient": np.arange(1_500) // 5, "a": rng.normal(size=1_500)})
    frame["y"] = (frame["a"] + rng.normal(size=1_500) > 1) * 1
    frame["prior"] = history(frame.groupby("patient")["y"])
    frame.sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    found = report(f"cv data.csv LogisticRegression --target y --dry-run {flags}")
    assert ("'prior'" in warning(found, "leakage")) == leaks


LABELS = {
    "a difference": (lambda due, came, noise: came - due > 15, True),
    "a ratio": (lambda due, came, noise: came / due > 1.02, True),
    "a noisy difference": (lambda due, came, noise: came - due + noise > 15, False),
}


@pytest.mark.parametrize(("label", "leaks"), LABELS.values(), ids=LABELS)
def test_a_class_that_was_defined_by_two_features(label, leaks):
    rng = np.random.default_rng(0)
    due = rng.integers(400, 1_400, ROWS)
    came = due + rng.normal(0, 25, ROWS).round()
    y = label(due, came, rng.normal(0, 10, ROWS)) * 1
    pd.DataFrame({"due": due, "came": came, "y": y}).to_csv("data.csv", index=False)
    found = report("cv data.csv LogisticRegression --target y --dry-run")
    assert ("'came' gives the target away" in warning(found, "leakage")) == leaks


def test_two_species_that_lie_apart_are_no_leak():
    rng = np.random.default_rng(0)
    size, y = rng.uniform(10, 50, 400), np.arange(400) % 2
    width = size * (1 + 0.5 * y + rng.normal(0, 0.02, 400))
    pd.DataFrame({"length": size, "width": width, "y": y}).to_csv("data.csv", index=False)
    assert not warning(report("cv data.csv LogisticRegression --target y --dry-run"), "leakage")


def test_accepting_a_leak_hides_no_pair_that_defines_the_class():
    rng = np.random.default_rng(0)
    due, limit = rng.integers(400, 1_400, (2, ROWS))
    delay = rng.normal(0, 25, ROWS).round()
    y = (delay > 15) * 1
    columns = {"due": due, "came": due + delay, "limit": limit, "billed": limit + 2 * delay}
    pd.DataFrame(columns | {"refund": y * 5, "y": y}).to_csv("data.csv", index=False)
    found = report("cv data.csv LogisticRegression --target y --dry-run")["warnings"]
    named = {one["column"] for one in found if one["code"] == "leakage"}
    assert named == {"refund", "came", "billed"}
