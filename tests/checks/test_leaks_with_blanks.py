"""Each kind of leak in a table, crossed with blank cells in the leaking column."""

import numpy as np
import pandas as pd
import pytest
from harness import report

ROWS = 1_200


def amounts(rng):
    return pd.Series(rng.gamma(4, 10, ROWS))


def labels(rng):
    return pd.Series(rng.integers(0, 2, ROWS))


def tally(y, frame, rng):
    frame["key"] = [f"k{code}" for code in rng.integers(0, 300, ROWS)]
    return y.groupby(frame["key"]).transform("sum")


# The target, and the leak that is made from it.
LEAKS = {
    "a class": (labels, lambda y, frame, rng: y + rng.normal(0, 0.05, ROWS)),
    "a multiple": (amounts, lambda y, frame, rng: 1.2 * y),
    "a weighted sum": (amounts, lambda y, frame, rng: y - 3 * frame["a"] + 2 * frame["b"]),
    "bands": (amounts, lambda y, frame, rng: y // 30),
    "named bands": (amounts, lambda y, frame, rng: pd.cut(y, [0, 30, 60, 999], labels=[*"lmh"])),
    "a tally": (labels, tally),
    "a refund": (labels, lambda y, frame, rng: y * amounts(rng) * (rng.random(ROWS) < 0.6)),
}


def leaking(frame, flags=""):
    frame.to_csv("data.csv", index=False)
    model = "LogisticRegression" if frame["y"].nunique() == 2 else "Ridge"
    found = report(f"cv data.csv {model} --target y --dry-run {flags}")["warnings"]
    return [one["column"] for one in found if one["code"] == "leakage"]


@pytest.mark.parametrize("blanks", [0, 0.01, 0.15])
@pytest.mark.parametrize("kind", LEAKS)
def test_blanks_hide_no_leak_and_make_none(kind, blanks):
    rng, (make_target, make_leak) = np.random.default_rng(0), LEAKS[kind]
    frame, y = pd.DataFrame({"a": amounts(rng), "b": amounts(rng)}), make_target(rng)
    frame["leak"] = make_leak(y, frame, rng).mask(rng.random(ROWS) < blanks)
    assert leaking(frame.assign(y=y)) == ["leak"]
    assert not leaking(frame.assign(y=make_target(rng)))


@pytest.mark.parametrize(("stray", "found"), [(0, ["leak"]), (2, ["leak"]), (100, [])])
def test_a_column_that_is_wiped_after_the_event_may_have_stray_blanks(stray, found):
    rng = np.random.default_rng(0)
    y = labels(rng)
    leak = amounts(rng).mask(np.where(y, rng.random(ROWS) < 0.6, (1 - y).cumsum() <= stray))
    assert leaking(pd.DataFrame({"a": amounts(rng), "leak": leak, "y": y})) == found


@pytest.mark.parametrize(("noise", "found"), [(0.5, ["leak"]), (2, [])])
def test_a_column_in_the_order_of_the_grades_may_have_blanks(noise, found):
    rng = np.random.default_rng(0)
    queries, y = np.arange(ROWS) // 10, rng.integers(0, 3, ROWS)
    leak = pd.Series(queries + y + rng.uniform(0, noise, ROWS)).mask(rng.random(ROWS) < 0.1)
    frame = pd.DataFrame({"query": queries, "leak": leak, "y": y})
    assert leaking(frame, "--group query --metric ndcg") == found
