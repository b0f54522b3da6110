"""action.yml: its schema, and its shell steps as a runner would start them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from harness import ROOT, blocks, classes, page, shell, write

pytestmark = pytest.mark.slow

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
INSTALL, RUN = (step for step in ACTION["runs"]["steps"] if "run" in step)


def started(step, folder, path=Path(sys.executable).parent, **inputs):
    known = {f"inputs.{name}": value for name, value in inputs.items()} | {"runner.temp": folder}
    own = {
        name: re.sub(r"\$\{\{ (.*?) \}\}", lambda match: str(known[match[1]]), value)
        for name, value in step["env"].items()
    }
    runner = {"GITHUB_ACTION_PATH": ROOT, "RUNNER_TEMP": folder, "GITHUB_OUTPUT": "outputs"}
    runner |= {
        "GITHUB_STEP_SUMMARY": "summary.md",
        "PATH": f"{path}{os.pathsep}{os.environ['PATH']}",
    }
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        env=os.environ | own | {name: str(value) for name, value in runner.items()},
        capture_output=True,
        text=True,
    )


def test_the_action_and_the_recipe_meet_githubs_schemas():
    write("workflow.yml", blocks(page("gates.md"), "yaml")[1])
    for schema, file in (
        ("actions", ROOT / "action.yml"),
        ("workflows", "workflow.yml"),
        ("workflows", ROOT / ".github/workflows/ci.yml"),
    ):
        done = shell(f"check-jsonschema --builtin-schema vendor.github-{schema} '{file}'")
        assert done.returncode == 0, done.stdout
    assert "${{" not in INSTALL["run"] + RUN["run"]


def test_it_installs_from_its_own_folder_with_the_extras_as_one_word(folder):
    write("python", '#!/bin/sh\nprintf "%s\\n" numpy==2.0 rich==1 "$@"\n')
    Path("python").chmod(0o755)
    for extras, wanted in (("", f"{ROOT}"), ("a,$(touch x) b", f"{ROOT}[a,$(touch x) b]")):
        assert started(INSTALL, folder, folder, extras=extras).stdout.splitlines()[-1] == wanted
    assert Path("resample-pins.txt").read_text() == "numpy==2.0\n"


def test_a_failed_gate_fails_the_step_and_leaves_a_summary_and_a_cache(folder):
    classes(name="$(touch x);.csv")
    command = "cv '$(touch x);.csv' GaussianNB --target y \\\n --require 'roc_auc >= 0.99'\n"
    done = started(RUN, folder, command=command)
    assert done.returncode == 1 and done.stdout.startswith("::error title=resample")
    outputs = dict(line.split("=", 1) for line in Path("outputs").read_text().splitlines())
    summary = Path("summary.md").read_text()
    assert summary.startswith("**FAIL**") and summary == Path(outputs["report"]).read_text()
    assert outputs["exit-code"] == "1" and any(Path("resample-cache").iterdir())
    assert not Path("x").exists()


@pytest.mark.parametrize("command", ["cv missing.csv Ridge; touch x", "cv 'open", "cv --help", ""])
def test_a_command_without_a_result_never_passes(command, folder):
    assert started(RUN, folder, command=command).returncode == 2
    assert Path("summary.md").read_text().startswith("**ERROR**") and not Path("x").exists()
