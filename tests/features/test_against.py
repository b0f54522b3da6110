"""--against, in real git repositories."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import joblib
import pytest
from harness import (
    COMMAND,
    classes,
    git,
    metric,
    refused,
    report,
    run,
    spec,
    values,
    warning,
    write,
)
from sklearn.linear_model import LogisticRegression

pytestmark = pytest.mark.slow

MODEL = """
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    def derive(frame):
        from team.features import pick

        return pick(frame)

    def build(C=1.0):
        return make_pipeline(FunctionTransformer(derive), LogisticRegression(C=C))
"""
GOOD = """
    def pick(frame):
        print("a line on standard output")
        return frame[["a"]]
"""
BROKEN = "def pick(frame): return frame[['b']]"
GATE = "--repeats 1 --metric roc_auc --require 'new.roc_auc >= old.roc_auc - 0.01'"


def project(package="."):
    """A repository whose main branch has a good model, and whose working tree has a broken one."""
    classes(200)
    Path(package, "team").mkdir(parents=True)
    write(".gitignore", "data.csv\ncache\nsite\n__pycache__")
    write("pyproject.toml", "")
    write(f"{package}/team/__init__.py", "")
    write(f"{package}/team/model.py", MODEL)
    write(f"{package}/team/features.py", GOOD)
    spec(models={"team": "team.model:build"})
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Add the model")
    write(f"{package}/team/features.py", BROKEN)


def snapshot():
    files = (path for path in Path().rglob("*") if path.is_file())
    return {
        path: path.read_bytes() for path in files if not {"cache", "__pycache__"} & {*path.parts}
    }


def test_a_broken_feature_function_fails_and_nothing_is_touched():
    project()
    before = snapshot()
    found = report(f"compare data.csv spec.yaml --against main {GATE} --cache cache", code=1)
    assert snapshot() == before
    head = git("rev-parse", "HEAD")
    assert found["models"]["old"]["source"] == {"kind": "revision", "commit": head}
    assert found["commit"] == head
    script = report(
        "cv data.csv LogisticRegression --target y --feature a --repeats 1 --metric roc_auc"
    )
    assert metric(found, "roc_auc", "old")["scores"] == metric(script, "roc_auc")["scores"]
    assert metric(found, "roc_auc", "new")["estimate"] < 0.65
    again = report(f"compare data.csv spec.yaml --against main {GATE} --cache cache", code=1)
    assert again["timing"]["models"]["old"] == found["timing"]["models"]["old"]


FINDER = """
    import sys
    from importlib.machinery import PathFinder

    class Finder:
        @staticmethod
        def find_spec(name, path=None, target=None):
            return PathFinder.find_spec(name, [{folder!r}]) if name == "team" else None

    sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("install", ["path", "finder", "copy"])
def test_the_old_package_wins_over_an_install_of_todays_from_a_subfolder(install, folder):
    project("src")
    site = folder / "site"
    (site / "team-1.dist-info").mkdir(parents=True)
    if install == "path":
        write("site/sitecustomize.py", f"import sys; sys.path.append({str(folder / 'src')!r})")
    elif install == "finder":
        write("site/sitecustomize.py", FINDER.format(folder=str(folder / "src")))
    else:
        subprocess.run(["cp", "-r", "src/team", "site"], check=True)
        write("site/team-1.dist-info/RECORD", "team/__init__.py,,")
    Path("jobs").mkdir()
    rule = "new.accuracy >= old.accuracy - 0.01"
    line = ["compare", "../data.csv", "../spec.yaml", "--against", "HEAD", "--require", rule]
    environment = {**os.environ, "PYTHONPATH": str(site)}
    done = subprocess.run(
        [*COMMAND, *line], cwd="jobs", env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1, done.stderr
    assert "FAIL" in done.stdout and "a line on standard output" not in done.stdout


@pytest.mark.usefixtures("forked_revisions")
def test_it_works_with_the_spec_that_init_writes():
    classes(100)
    write("spec.yaml", run("init data.csv --target y").out)
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Add the spec")
    git("commit", "--allow-empty", "-m", "Change nothing")
    rules = "--require 'new.f1 >= old.f1 - 0.01' --require 'f1 >= 0.5' --gate-on estimate"
    found = report(f"compare data.csv spec.yaml --against main~ --folds 2 --repeats 1 {rules}")
    names = [name.removeprefix("old.") for name in found["models"] if name.startswith("old.")]
    assert len(names) > 1
    paired = [(gate["model"], gate["against"]) for gate in found["gates"] if "against" in gate]
    assert paired == [(f"new.{name}", f"old.{name}") for name in names]
    alone = [gate["model"] for gate in found["gates"] if "against" not in gate]
    assert alone == [f"new.{name}" for name in names[1:]]


@pytest.mark.usefixtures("forked_revisions")
def test_the_old_spec_keeps_its_own_settings_but_not_its_rules():
    classes(100)
    searched = {"estimator": "LogisticRegression", "search": {"C": [1e-6, 1]}}
    spec(models={"m": searched}, metrics=["log_loss"], require=["accuracy >= 0.999"])
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Add the spec")
    spec(models={"m": {"estimator": "SVC", "params": {"C": 2}}}, metrics=["accuracy"], require=[])
    found = report("compare data.csv spec.yaml --against main --repeats 1 --save-model m.joblib")
    assert found["models"]["old"]["selections"] == [{"C": 1}] * 5
    assert (found["gates"], found["models"]["new"]["params"]) == ([], {"C": 2})
    assert found["saved_model"]["model"] == "new"


@pytest.mark.usefixtures("forked_revisions")
def test_what_git_cannot_give_is_named_with_its_remedy(folder, monkeypatch):
    classes()
    spec(models={"m": "SVC"})
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(folder.parent))
    refused("compare data.csv spec.yaml --against main", "needs a git checkout")
    project()
    spec("later.yaml", models={"m": "SVC"})
    refused("compare data.csv spec.yaml --against origin/main", "no revision", "git fetch")
    refused("compare data.csv spec.yaml --against=--help", "no revision")
    refused("compare data.csv later.yaml --against main", "did not exist at 'main'")
    refused("compare data.csv SVC --target y --against main", "one YAML spec")
    git("rm", "--cached", "-f", "team/features.py")
    git("commit", "-m", "Forget a file")
    found = report("compare data.csv spec.yaml --against main --repeats 1", code=4)
    assert "team.features is not in git at that revision" in found["models"]["old"]["error"]
    git("clone", "--depth", "1", folder.as_uri(), "shallow")
    monkeypatch.chdir("shallow")
    refused("compare ../data.csv spec.yaml --against HEAD~1", "shallow clone", "fetch-depth: 0")


@pytest.mark.usefixtures("forked_revisions")
def test_what_both_sides_would_share_or_only_one_has_is_said():
    frame = classes()
    joblib.dump(LogisticRegression().fit(frame[["a"]], frame["y"]), "model.joblib")
    write("serve.py", "import joblib\ndef load(): return joblib.load('model.joblib')")
    spec("served.yaml", models={"m": {"trained": {"function": "serve:load"}}})
    spec(models={"line": "LogisticRegression", "before": "SVC"})
    git("init", "-b", "main")
    git("add", "serve.py", "served.yaml", "spec.yaml")
    git("commit", "-m", "Add the specs")
    refused("compare data.csv served.yaml --against main", "model.joblib", "not in git")
    spec(models={"line": "LogisticRegression", "after": "SVC"})
    line = f"compare data.csv spec.yaml --against main {GATE}"
    refused(line, "[unpaired-model]", "'old.before' and 'new.after'")
    assert warning(report(f"{line} --require 'roc_auc >= 0.6'"), "unpaired-model")
    refused("compare data.csv spec.yaml --against main --require 'old.f1 > 0.5'", "No rule judges")


READING = """
    import pathlib

    def read(name):
        return pathlib.Path(__file__).with_name(name + ".txt").read_text().split()

    COLUMNS = read("at_import")

    def pick(frame):
        return frame[COLUMNS + read("in_fit")]
"""


@pytest.mark.usefixtures("forked_revisions")
def test_an_untracked_file_that_the_old_code_reads_blocks_a_comparison():
    project()
    write("team/features.py", READING)
    git("commit", "-am", "Read the features from files")
    git("switch", "-c", "change")
    git("commit", "--allow-empty", "-m", "Change nothing")
    files = ["team/at_import.txt", "team/in_fit.txt"]
    write(files[0], "b")
    write(files[1], "")
    line = f"compare data.csv spec.yaml --against main {GATE} --cache cache"
    for _ in ("fitted", "from the cache"):
        found = report(line, code=1)
        assert set(found["gates"][0]["blocked_by"]) == {"shared-code"}
        shared = [one for one in found["warnings"] if one["code"] == "shared-code"]
        assert [one["column"] for one in shared] == files
    write(files[0], "a")
    notes = report(f"{line} --require 'roc_auc >= 0.6'")["warnings"]
    assert [(note["level"], note["column"]) for note in notes] == [("note", file) for file in files]


@pytest.mark.parametrize("link", ["spec.yaml", "current"])
@pytest.mark.usefixtures("forked_revisions")
def test_a_link_leads_to_the_spec_that_it_led_to_then(link):
    def point_at(folder):
        Path(link).unlink(missing_ok=True)
        Path(link).symlink_to(folder if link == "current" else f"{folder}/spec.yaml")

    classes(200)
    for folder, column in (("good", "a"), ("bad", "b")):
        Path(folder).mkdir()
        spec(f"{folder}/spec.yaml", features=[column], models={"m": "GaussianNB"})
    point_at("good")
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Add the specs")
    point_at("bad")
    path = "current/spec.yaml" if link == "current" else link
    report(f"compare data.csv {path} --against main {GATE}", code=1)


@pytest.mark.parametrize("room", [0, 1_000_000])
@pytest.mark.usefixtures("forked_revisions")
def test_the_old_code_cannot_change_an_ignored_file(room, monkeypatch):
    monkeypatch.setattr("resample_cli.features.against.untracked.COPIED_BYTES", room)
    project()
    writing = "def pick(frame):\n    for name in 'ab': open(f'cache/{name}', 'w').write('old')\n"
    write("team/features.py", f"{writing}    return frame[['a']]")
    git("commit", "-am", "Write into an ignored folder")
    write("team/features.py", GOOD)
    Path("cache").mkdir()
    write("cache/a", "today")
    report(f"compare data.csv spec.yaml --against main {GATE}")
    assert {path.name: path.read_text() for path in Path("cache").iterdir()} == {"a": "today"}


def test_it_works_from_a_hook_of_a_linked_worktree(folder, monkeypatch):
    project()
    git("mv", "spec.yaml", "team")
    git("commit", "-m", "Move the spec")
    git("worktree", "add", "linked")
    monkeypatch.chdir("linked")
    write("team/features.py", BROKEN)
    # Git gives a hook these two, and no GIT_WORK_TREE.
    monkeypatch.setenv("GIT_DIR", git("rev-parse", "--absolute-git-dir"))
    monkeypatch.setenv("GIT_INDEX_FILE", os.environ["GIT_DIR"] + "/index")
    found = report("compare ../data.csv team/spec.yaml --against main --repeats 1")
    assert found["verdict"]["best"] == "old"


@pytest.mark.usefixtures("forked_revisions")
def test_an_untracked_folder_of_many_files_is_one_doubt():
    project()
    features = """
        import pathlib

        def pick(frame):
            return frame[sorted({file.read_text() for file in pathlib.Path("memo").iterdir()})]
    """
    write("team/features.py", features)
    git("commit", "-am", "Read the features from a folder")
    git("switch", "-c", "change")
    git("commit", "--allow-empty", "-m", "Change nothing")
    Path("memo").mkdir()
    for number in range(6):
        Path(f"memo/{number}").write_text("a")
    line = f"compare data.csv spec.yaml --against main {GATE}"
    assert [one["column"] for one in report(line, code=1)["warnings"]] == ["memo"]
    assert run(f"{line} --ignore shared-code:memo").code == 0


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
@pytest.mark.parametrize(("changed", "codes"), [("teamr/R/f.R", ["shared-code"]), ("fit.R", [])])
def test_an_installed_r_package_is_today_s_on_both_sides(changed, codes, monkeypatch):
    values(100)
    for folder in ("teamr/R", "library"):
        Path(folder).mkdir(parents=True)
    write(".gitignore", "data.csv\nlibrary")
    write("teamr/DESCRIPTION", "Package: teamr\nVersion: 0.1\n")
    write("teamr/NAMESPACE", "export(form)\n")
    write("teamr/R/f.R", "form <- function() y ~ a\n")
    write(
        "fit.R",
        """
        files <- commandArgs(TRUE)
        said <- predict(lm(teamr::form(), read.csv(files[1])), read.csv(files[2]))
        write.csv(data.frame(prediction = said), files[3], row.names = FALSE)
        """,
    )
    spec(models={"m": {"command": "Rscript fit.R {train} {test} {out}"}})
    for step in ("init", "add -A", "commit -m old"):
        git(*step.split())
    write(changed, Path(changed).read_text() + "form <- function() y ~ a + I(a^2)\n")
    git("commit", "-am", "new")
    monkeypatch.setenv("R_LIBS", str(Path("library").resolve()))
    subprocess.run(["R", "CMD", "INSTALL", "teamr"], check=True, capture_output=True)
    line = "compare data.csv spec.yaml --against HEAD^ --folds 2 --repeats 1"
    found = report(f"{line} --require 'new.r2 >= old.r2 - 0.01'", len(codes))
    assert found["gates"][0].get("blocked_by", []) == codes


@pytest.mark.parametrize(
    ("keys", "level"),
    [
        ({}, "stop"),
        ({"require": []}, "note"),
        ({"require": ["f1 >= 0.6"]}, "note"),
        ({"require": ["f1 >= 0.6", "roc_auc >= 0.7"]}, None),
    ],
)
def test_a_change_that_deletes_its_own_rule(keys, level):
    classes(200)
    spec(models={"m": "GaussianNB"}, require=["roc_auc >= 0.7"])
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Add the model")
    spec(models={"m": "LogisticRegression"}, **keys)
    line = "compare data.csv spec.yaml --against main --positive yes --dry-run"
    if level == "stop":
        refused(line, "The old spec requires 'roc_auc >= 0.7'", "require: []")
    else:
        found = [one["level"] for one in report(line)["warnings"] if one["code"] == "vacuous-rule"]
        assert found == ([level] if level else [])


@pytest.mark.parametrize(("before", "code"), [("GaussianNB", 1), ("DummyClassifier", 0)])
def test_a_model_that_becomes_constant_is_still_judged(before, code):
    classes(200)
    spec(models={"a": "LogisticRegression", "b": before})
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Add the models")
    spec(models={"b": "DummyClassifier", "a": "LogisticRegression"})
    found = report("compare data.csv spec.yaml --against main --require 'roc_auc >= 0.7'", code)
    assert [one["model"] for one in found["gates"] if one["outcome"] == "fail"] == ["new.b"] * code


def test_the_old_package_wins_over_a_copy_of_todays_outside_the_project(tmp_path_factory):
    project("src")
    git("rm", "-q", "--ignore-unmatch", "pyproject.toml")
    image = tmp_path_factory.mktemp("image")
    subprocess.run(["cp", "-r", "src/team", image], check=True)
    line = shlex.split(f"compare data.csv spec.yaml --against HEAD {GATE}")
    environment = {**os.environ, "PYTHONPATH": str(image)}
    done = subprocess.run([*COMMAND, *line], env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "FAIL" in done.stdout, done.stderr


@pytest.mark.usefixtures("forked_revisions")
@pytest.mark.parametrize(("changed", "code"), [("columns", 1), ("unused.py", 0)])
def test_a_changed_setting_that_was_deployed_outside_the_project(changed, code, tmp_path_factory):
    deployed = tmp_path_factory.mktemp("etc") / "app.conf"
    project()
    write("team/features.py", f"def pick(frame): return frame[[open({str(deployed)!r}).read()]]")
    Path("columns").write_text("a")
    git("add", ".")
    git("commit", "-m", "Read the column from a setting")
    Path(changed).write_text("b")
    git("add", ".")
    shutil.copy("columns", deployed)
    found = report(f"compare data.csv spec.yaml --against HEAD {GATE}", code)
    assert ("read today's 'columns'" in warning(found, "shared-code")) == bool(code)


@pytest.mark.usefixtures("forked_revisions")
def test_old_code_that_misses_a_renamed_column_cannot_be_mended():
    project()
    Path("data.csv").write_text(Path("data.csv").read_text().replace("a,", "age,", 1))
    result = run(f"compare data.csv spec.yaml --against main {GATE}")
    assert result.code == 4 and "with a fixed bound" in " ".join(result.out.split())
