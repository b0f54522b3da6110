"""Every flag that a message advises is accepted by the run that gave the message."""

import re

import numpy as np
import pandas as pd
import pytest
from harness import ROOT, refused, report, run, spec, table, values, warning

from resample_cli.options.flags import FLAGS, GROUP_OF

pytestmark = pytest.mark.slow

# A value for each flag that advice names without one.
VALUES = {"--metric": "accuracy", "--model": ""}
ADVISED = re.compile(
    r"(?<!leave out )(?<!Leave )(--[a-z-]+)(?: ('[^']*'|\d+|mae|[a-z]+[-_][a-z_-]+))?"
)


def troubled_data():
    """Few rows for the columns, a repeated subject, dates, a leak and one huge error."""
    rng = np.random.default_rng(0)
    wide = {f"x{i}": rng.normal(size=60) for i in range(14)}
    dates = [f"2024-{1 + i // 28:02}-{1 + i % 28:02}" for i in range(60)]
    shared = {"patient": np.arange(60) // 3, "day": dates, "fold": np.arange(60) % 3, **wide}
    y = np.where(np.arange(60) == 7, 500, wide["x0"])
    table("values.csv", **shared, y=y).tail(30).to_csv("test.csv", index=False)
    rare = (np.arange(60) % 12 == 0).astype(int)
    table("rare.csv", **shared, centre=np.arange(60) // 6 % 4, leak=rare, y=rare)
    spec("search.yaml", models={"m": {"estimator": "Ridge", "search": {"alpha": [1, 9]}}})
    report("cv values.csv Ridge --target y --repeats 1 --predictions old.csv")


@pytest.mark.parametrize(
    "line",
    [
        "cv values.csv Ridge --repeats 1",
        "cv values.csv Ridge --repeats 2",
        "cv values.csv search.yaml --repeats 1",
        "cv values.csv LinearRegression --folds loo",
        "cv values.csv Ridge --fold-column fold",
        "curve values.csv Ridge --repeats 1",
        "curve values.csv Ridge --repeats 1 --sizes 20,30",
        "bootstrap values.csv Ridge --draws 5",
        "holdout values.csv Ridge --test-data test.csv",
        "compare values.csv Ridge Lasso --repeats 1",
        "compare values.csv Ridge Lasso --test-data test.csv",
        "compare values.csv Ridge Lasso --test 5x2cv-t",
        "compare values.csv old=old.csv Lasso --repeats 1",
        "compare rare.csv GaussianNB SVC --test mcnemar",
        "holdout rare.csv GaussianNB --interval wilson --no-stratify",
        "cv rare.csv GaussianNB --folds loo --group centre --metric roc_auc",
        "cv rare.csv GaussianNB --folds loo --metric roc_auc",
        "score values.csv --pred x1",
    ],
)
def test_every_advised_flag_is_accepted(line):
    troubled_data()
    found = report(f"{line} --target y")
    texts = [entry["message"] for entry in found["warnings"]]
    texts.append(found.get("verdict", {}).get("text", ""))
    assert texts[0]
    for text in texts:
        advice = text.partition("leave out")[0].rpartition(" does not suit ")[2]
        # What follows the name of another command is for that command.
        advice = advice.partition("`resample ")[0]
        for flag, value in ADVISED.findall(advice):
            dry = "" if line.startswith("score") else "--dry-run"
            others = line if flag == "--metric" else re.sub(rf"{flag} \S+", "", line)
            result = run(f"{others} --target y {flag} {value or VALUES[flag]} {dry}")
            assert result.code == 0, f"{text}\n{result.err}"


def test_the_advice_is_given_where_it_can_be_followed():
    troubled_data()
    found = report("compare values.csv Ridge Lasso --target y --repeats 1")
    text = " ".join(entry["message"] for entry in found["warnings"]) + found["verdict"]["text"]
    flags = {flag for flag, _ in ADVISED.findall(text)}
    assert flags >= {"--group", "--time", "--folds", "--drop"}


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("bootstrap values.csv Ridge --draws 5", "possible-time"),
        ("cv gaps.csv Ridge", "possible-group"),
    ],
)
def test_advice_that_the_run_would_refuse_is_given_in_words(line, code):
    troubled_data()
    frame = pd.read_csv("values.csv")
    frame.assign(patient=frame["patient"].where(frame.index > 0)).to_csv("gaps.csv", index=False)
    said = warning(report(f"{line} --target y"), code)
    assert "Declare it" in said and "--" not in said


def test_every_flag_that_the_code_names_exists():
    known = {name for option in FLAGS for name in GROUP_OF[option].flag_names(option)}
    named = {
        flag
        for path in (ROOT / "resample_cli").rglob("*.py")
        if path.name != "git.py"
        for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]+", path.read_text(encoding="utf-8"))
    }
    # The last two are flags of Inspect and of Rscript.
    assert named - known <= {"--help", "--version", "--with", "--sample-shuffle", "--vanilla"}


def test_a_limit_on_size_names_only_flags_of_its_command():
    values()
    assert "--draws" not in refused("cv data.csv Ridge --target y --repeats 99999", "--repeats")
