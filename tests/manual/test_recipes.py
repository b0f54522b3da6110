"""The manual's recipes, run as they are written, in real git repositories."""

import json
import shutil
import sys
from pathlib import Path

import joblib
import pytest
import yaml
from harness import blocks, classes, git, page, run, shell, spec, write
from sklearn.linear_model import LogisticRegression

pytestmark = pytest.mark.slow

TEAM = """
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    def features(frame):
        return frame[[{column!r}]]

    def build():
        return make_pipeline(FunctionTransformer(features), LogisticRegression())
"""


def recipes():
    return map(yaml.safe_load, blocks(page("gates.md"), "yaml"))


def train_script(frame, column, strength):
    """A train.py that hands over a model, without the wait for scikit-learn to load."""
    joblib.dump(LogisticRegression(C=strength).fit(frame[[column]], frame["y"]), "trained")
    write("train.py", "import shutil, sys\nshutil.copy('trained', sys.argv[2])")


def test_make_promotes_a_candidate_only_on_a_pass(monkeypatch):
    # The flags of the make that runs these tests, such as -s, would reach this one.
    monkeypatch.delenv("MAKEFLAGS", raising=False)
    train = classes(200, seed=1, name="train.csv")
    frame = classes(2_000, seed=2, name="test.csv")
    joblib.dump(LogisticRegression().fit(frame[["a"]], frame["y"]), "prod.joblib")
    shutil.copy("prod.joblib", "release.joblib")
    (recipe,) = blocks(page("gates.md"), "make")
    Path("Makefile").write_text(recipe)
    train_script(train, "a", 0.5)
    assert shell("make").returncode == 0
    assert joblib.load("prod.joblib").C == 0.5
    assert "up to date" in shell("make").stdout
    train_script(train, "b", 2)
    assert "Error 1" in shell("make").stderr
    assert joblib.load("prod.joblib").C == 0.5
    assert "**FAIL**" in Path("report.md").read_text()
    assert "<failure" in Path("report.xml").read_text()
    assert not Path("promoted.ok").exists()


@pytest.fixture
def project():
    classes(200, signal=4)
    spec("model.yaml", models={"m": "team:build"})
    write("team.py", TEAM.format(column="a"))


def test_a_pull_request_that_breaks_a_feature_fails_on_github_and_gitlab(
    project, folder, monkeypatch
):
    _, github, gitlab = recipes()
    # Bytecode is matched to its source by size and second, so the edit below could go unseen.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Add the model")
    git("tag", "model-pin")
    git("clone", folder.as_uri(), "clone")
    monkeypatch.chdir("clone")
    monkeypatch.setenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
    (command,) = [
        step["with"]["command"] for step in github["jobs"]["gate"]["steps"] if "id" in step
    ]
    jobs = [
        lambda: run(f"{command} -o report.md").code,
        lambda: shell(" && ".join(gitlab["gate"]["script"][1:])).returncode,
    ]
    git("commit", "--allow-empty", "-m", "Change nothing")
    assert jobs[0]() == 0
    git("checkout", "-b", "change")
    write("team.py", TEAM.format(column="b"))
    git("commit", "-am", "Break the features")
    del sys.modules["team"]
    for job in jobs:
        Path("report.md").unlink()
        assert job() == 1
        assert "**FAIL**" in Path("report.md").read_text()


def test_on_gitlab_a_branch_does_not_fail_for_what_main_has_gained(project, folder, monkeypatch):
    *_, gitlab = recipes()
    write("team.py", TEAM.format(column="b"))
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Add a weak model")
    git("tag", "model-pin")
    git("clone", folder.as_uri(), "clone")
    write("team.py", TEAM.format(column="a"))
    git("commit", "-am", "Improve the model")
    monkeypatch.chdir("clone")
    git("commit", "--allow-empty", "-m", "Change nothing")
    monkeypatch.setenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
    assert shell(" && ".join(gitlab["gate"]["script"][1:])).returncode == 0


def test_the_dvc_stage_writes_its_model_and_metrics(project):
    dvc, *_ = recipes()
    assert run(dvc["stages"]["train"]["cmd"].removeprefix("resample ")).code == 0
    assert dvc["stages"]["train"]["outs"] == [{"model.joblib": {"persist": True}}]
    assert hasattr(joblib.load("model.joblib"), "predict_proba")
    assert any("roc_auc" in key for key in json.loads(Path("metrics.json").read_text()))


def test_the_shell_recipes(project):
    (baseline,) = [block for block in blocks(page("gates.md"), "sh") if "jq" not in block]
    done = shell(f"set -e\n{baseline}")
    assert done.returncode == 0 and "both rules passed" in done.stdout, done.stderr


@pytest.mark.skipif(shutil.which("jq") is None, reason="jq is not installed")
def test_the_jq_one_liner(project):
    (line,) = [block for block in blocks(page("gates.md"), "sh") if "jq" in block]
    found = yaml.safe_load(shell(line).stdout)
    assert found["low"] < found["estimate"] < found["high"]
