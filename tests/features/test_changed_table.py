"""With --against, both sides get today's table, so a change that breaks it must be seen apart."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes, git, report, spec, write

pytestmark = pytest.mark.slow


def commit_all():
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "first")


def drawn(seed):
    a, b, noise, error = np.random.default_rng(seed).normal(size=(4, 600))
    return pd.DataFrame({"a": a, "b": b, "noise": noise, "y": a + 2 * b + error})


CHANGES = {
    "a wrong join": (lambda frame: frame.assign(a=np.roll(frame.a, 1)), ["broken-baseline"]),
    "a column that is mostly zeroed": (
        lambda frame: frame.assign(b=frame.b * (frame.index % 10 < 4)),
        ["broken-baseline"],
    ),
    "a rounded column": (lambda frame: frame.round({"a": 1, "b": 1}), None),
    "a capped column": (lambda frame: frame.assign(b=frame.b.clip(upper=0.8)), ["shared-code"]),
    "whole numbers, and more rows": (
        lambda frame: pd.concat([frame, drawn(1)]).round({"a": 0}),
        ["shared-code"],
    ),
    "another unit": (lambda frame: frame.assign(a=frame.a / 12 + 3), None),
    "a few corrected cells": (lambda frame: frame.assign(a=frame.a.mask(frame.index < 9, 0)), None),
    "a lost column": (lambda frame: frame.drop(columns="a"), ["shared-code"]),
    "a renamed column": (lambda frame: frame.rename(columns={"a": "size"}), None),
    "a useless column less": (lambda frame: frame.drop(columns="noise"), None),
    "most rows lost": (lambda frame: frame.head(250), ["shared-code"]),
    "a few rows less": (lambda frame: frame.head(500), None),
    "other rows": (lambda frame: drawn(1), None),
}


@pytest.mark.parametrize(("change", "codes"), CHANGES.values(), ids=CHANGES)
def test_a_column_that_no_longer_predicts_blocks_the_comparison(change, codes):
    drawn(0).to_csv("data.csv", index=False)
    spec(models={"line": "Ridge"})
    commit_all()
    change(drawn(0)).to_csv("data.csv", index=False)
    git("commit", "-qam", "second")
    line = "compare data.csv spec.yaml --against HEAD~1 --require 'new.mae <= old.mae + 0.1'"
    assert report(line, 1 if codes else 0)["gates"][0].get("blocked_by") == codes
    if codes:
        found = report(f"{line} --require 'new.r2 >= 0.1'", int(codes == ["broken-baseline"]))
        assert found["outcome"] in ("pass", "blocked")


def labelled():
    frame = drawn(0)
    return frame.assign(y=np.where(frame.y > 1, "bad", "good"), z=np.where(frame.a > 1, "x", "o"))


def swapped(frame, rows):
    others = frame.y.map({"good": "bad", "bad": "good"})
    return frame.assign(y=frame.y.mask(frame.index < rows, others))


TARGETS = {
    "swapped labels": (swapped(labelled(), 600)[::-1], "y", True),
    "a few corrected labels": (swapped(labelled(), 20), "y", False),
    "over a quarter of the events lost": (
        labelled().assign(y=labelled().y.mask(labelled().index < 145, "good")),
        "y",
        True,
    ),
    "labels in other words": (labelled().replace({"bad": "yes", "good": "no"}), "y", False),
    "another column": (labelled(), "z", True),
    "a renamed column": (labelled().rename(columns={"y": "status"}), "status", False),
}


@pytest.mark.parametrize(("frame", "target", "is_doubted"), TARGETS.values(), ids=TARGETS)
@pytest.mark.usefixtures("forked_revisions")
def test_a_change_of_the_target(frame, target, is_doubted):
    labelled().to_csv("data.csv", index=False)
    spec(models={"m": "GaussianNB"})
    commit_all()
    frame.to_csv("data.csv", index=False)
    spec(target=target, models={"m": "LinearSVC"})
    assert (
        "two-truths" in doubt_codes("compare data.csv spec.yaml --against HEAD --dry-run")
    ) == is_doubted


@pytest.mark.parametrize(("change", "is_doubted"), [(np.cbrt, True), (lambda y: y.round(2), False)])
@pytest.mark.usefixtures("forked_revisions")
def test_a_change_of_the_values_of_the_target(change, is_doubted):
    drawn(0).to_csv("data.csv", index=False)
    spec(models={"m": "Ridge"})
    commit_all()
    drawn(0).assign(y=change(drawn(0).y)).to_csv("data.csv", index=False)
    assert (
        "two-truths" in doubt_codes("compare data.csv spec.yaml --against HEAD --dry-run")
    ) == is_doubted


@pytest.mark.parametrize(
    ("names", "codes"), [({"x": "X", "o": "O"}, []), ({"x": "big", "p": "big"}, ["shared-code"])]
)
@pytest.mark.usefixtures("forked_revisions")
def test_categories_that_were_renamed_or_merged(names, codes):
    frame = labelled().assign(z=np.random.default_rng(1).choice(list("xop"), 600))
    frame.to_csv("data.csv", index=False)
    spec(models={"m": "GaussianNB"})
    commit_all()
    frame.replace({"z": names}).to_csv("data.csv", index=False)
    assert doubt_codes("compare data.csv spec.yaml --against HEAD --dry-run") == codes


BUILDS = {
    "by its name": ({"prep.py": "frame.to_csv('data.csv')"}, True),
    "by a variable": ({"prep.py": "OUT = ROOT / 'data.csv'\nframe.to_csv(OUT)"}, True),
    "through a module": ({"build.py": "import prep\nframe.to_csv('data.csv')"}, True),
    "by make": ({"Makefile": "data.csv: raw.csv\n\tpython prep.py $< $@"}, True),
    "by the shell": ({"ci.sh": "python prep.py > data.csv"}, True),
    "only read": ({"prep.py": "frame = read_csv('data.csv')\nsave.to_csv('old_data.csv')"}, False),
    "read and written elsewhere": ({"prep.py": "d <- read.csv('data.csv')\nwrite.csv(d)"}, False),
    "by a test": ({"test_it.py": "import prep\nframe.to_csv(folder / 'data.csv')"}, False),
    "by another script": ({"build.py": "frame.to_csv('data.csv')"}, False),
}


@pytest.mark.parametrize(("files", "is_doubted"), BUILDS.values(), ids=BUILDS)
@pytest.mark.usefixtures("forked_revisions")
def test_a_change_to_the_script_that_writes_an_untracked_table(files, is_doubted):
    files = {"prep.py": "", ".gitignore": "data.csv"} | files
    for name, text in files.items():
        write(name, text)
    drawn(0).to_csv("data.csv", index=False)
    spec(models={"m": "Ridge"})
    commit_all()
    write("prep.py", files["prep.py"] + "\nCAP = 3")
    found = doubt_codes("compare data.csv spec.yaml --against HEAD --dry-run")
    assert found == ["shared-code"] * is_doubted


EDITS = {
    "a module that it imports": ("team/paths.py", "RAW = 2", True),
    "one that this imports": ("team/units.py", "SIZE = 2", True),
    "a comment": ("team/paths.py", "'A docstring.'  # And a comment.", False),
    "the model beside it": ("team/model.py", "ALPHA = 2", False),
}


@pytest.mark.parametrize(("file", "line", "is_doubted"), EDITS.values(), ids=EDITS)
@pytest.mark.usefixtures("forked_revisions")
def test_only_the_logic_that_builds_the_table_counts(file, line, is_doubted):
    Path("team").mkdir()
    files = dict.fromkeys(["team/__init__.py", "team/units.py", "team/model.py"], "")
    files |= {"team/paths.py": "from . import units", ".gitignore": "data.csv"}
    files["prep.py"] = "from team import paths\nframe.to_csv('data.csv')"
    for name, text in files.items():
        write(name, text)
    drawn(0).to_csv("data.csv", index=False)
    spec(models={"m": "Ridge"})
    commit_all()
    write(file, f"{files[file]}\n{line}")
    found = doubt_codes("compare data.csv spec.yaml --against HEAD --dry-run")
    assert found == ["shared-code"] * is_doubted


@pytest.mark.parametrize("is_selective", [True, False])
def test_a_change_that_removes_the_hard_cases_blocks_a_fixed_bound(is_selective):
    frame = labelled().drop(columns="z")
    frame.to_csv("data.csv", index=False)
    spec(models={"line": "LogisticRegression"})
    commit_all()
    is_hard = (frame.y == "bad") & (frame.a + 2 * frame.b < 1.5)
    frame[~is_hard if is_selective else frame.index >= 60].to_csv("data.csv", index=False)
    git("commit", "-qam", "second")
    line = "compare data.csv spec.yaml --against HEAD~1 --require 'new.roc_auc >= 0.9'"
    gate = report(line, int(is_selective))["gates"][0]
    assert ("have left the table" in gate["reason"]) == is_selective


@pytest.mark.parametrize(("rows", "codes"), [(600, None), (240, ["shared-code"])])
def test_lost_rows_are_counted_in_the_file_whatever_is_chosen_of_it(rows, codes):
    frame = drawn(0).assign(region=list("abc") * 200)
    frame.to_csv("data.csv", index=False)
    spec(models={"line": {"estimator": "Ridge", "features": ["a", "b"]}})
    commit_all()
    frame.head(rows).assign(noise=0).to_csv("data.csv", index=False)
    git("commit", "-qam", "second")
    line = "compare data.csv spec.yaml --against HEAD~1 --where region=a"
    found = report(f"{line} --require 'new.mae <= old.mae + 0.1'", 1 if codes else 0)
    assert found["gates"][0].get("blocked_by") == codes


def cleaned(kind):
    """A table, and the rows that a change keeps of it."""
    frame = drawn(0)
    signal = frame.a + 2 * frame.b
    if kind == "misclassified rows":
        return frame.assign(y=frame.y > 0), (frame.y > 0) == (signal > 0)
    if kind == "the largest errors":
        return frame, (frame.y - signal).abs() < 1.7
    if kind == "a noisy market":
        is_wild = frame.noise > 1.2
        return frame.assign(y=signal + (frame.y - signal) * np.where(is_wild, 8, 1)), ~is_wild
    if kind == "a filler":
        return frame.assign(y=frame.y.mask(frame.index < 40, -999)), frame.index >= 40
    return frame.assign(y=frame.y.mask(frame.index < 3, np.inf)), frame.index >= 90


@pytest.mark.parametrize(
    ("kind", "codes"),
    [
        ("misclassified rows", ["unequal-selection"]),
        ("the largest errors", ["unequal-selection"]),
        ("a noisy market", []),
        ("a filler", []),
        ("the oldest rows, of which some are infinite", []),
    ],
)
@pytest.mark.usefixtures("forked_revisions")
def test_rows_that_were_removed_for_their_errors(kind, codes):
    frame, is_kept = cleaned(kind)
    frame.to_csv("data.csv", index=False)
    is_class = frame.y.dtype == bool
    spec(models={"m": "GaussianNB" if is_class else "Ridge"})
    commit_all()
    frame[is_kept].to_csv("data.csv", index=False)
    rule = "new.accuracy >= 0.8" if is_class else "new.mae <= 1"
    found = report(f"compare data.csv spec.yaml --against HEAD --require '{rule}'", len(codes))
    assert ("hardest to predict" in found["gates"][0]["reason"]) == bool(codes)
