"""The manual's commands print what it shows, its recipes work, and it names everything."""

import importlib.metadata
import re
import shutil
from pathlib import Path
from typing import get_args

import pytest
import yaml
from harness import ROOT, blocks, graduates, page, report, run, shell

from resample_cli import limits
from resample_cli.commands.table import COMMANDS
from resample_cli.inference.methods import INTERVALS
from resample_cli.metrics import METRICS
from resample_cli.metrics.families import FAMILIES
from resample_cli.options.flags import flag_name
from resample_cli.options.values import TestName
from resample_cli.report import Code
from resample_cli.spec.keys import ModelKeys, SpecKeys
from resample_cli.topics.citations import WORKS
from scripts import generate, picture

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def examples(path):
    """Each command of a page, with what it is shown to print."""
    text = "".join(blocks(path.read_text(encoding="utf-8"), "console"))
    return [example.split("\n", 1) for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]


@pytest.mark.slow
@pytest.mark.parametrize("path", list(filter(examples, PAGES)), ids=lambda path: path.name)
def test_examples_print_what_is_shown(path):
    for name in ("sample_data", "configs"):
        shutil.copytree(ROOT / name, name)
    code = None
    for line, shown in examples(path):
        if line.startswith("resample "):
            result = run(line.removeprefix("resample "))
            printed, code = result.out, result.code
            assert code in (0, 1, 3), result.err
        else:
            printed = f"{code}\n" if line == "echo $?" else shell(line).stdout
        pattern = ".*".join(map(re.escape, shown.split("...\n")))
        assert re.fullmatch(pattern, printed, re.DOTALL), printed


@pytest.mark.slow
def test_the_picture_of_the_terminal_is_of_a_real_run():
    drawn = picture.picture()
    assert drawn == (ROOT / "docs/terminal.svg").read_text("utf-8"), "run: make generated"
    assert "OK to ship" in drawn


def test_the_demo_runs_the_commands_of_the_readme():
    demo = (ROOT / "Makefile").read_text().partition("\ndemo:")[2].partition("\n\n")[0]
    shown = [line for line, _ in examples(ROOT / "README.md")]
    assert re.findall(r"\$\(BIN\)/(.*)", demo) == shown


@pytest.mark.parametrize(
    ("name", "config"), [("tune-and-ship.md", "breast_cancer"), ("backtest.md", "backtest")]
)
def test_the_specs_that_are_shown_are_those_that_run(name, config):
    shown = yaml.safe_load(blocks(page(name), "yaml")[0])
    real = yaml.safe_load((ROOT / "configs" / f"{config}.yaml").read_text())
    assert shown == real | {"models": {model: real["models"][model] for model in shown["models"]}}


def test_the_example_spec_runs():
    graduates()
    Path("spec.yaml").write_text(blocks(page("spec.md"), "yaml")[0])
    assert report("nested data.csv spec.yaml --dry-run")["plan"]["splits"] == 10


@pytest.mark.slow
def test_the_python_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    for path in PAGES:
        for block in blocks(path.read_text(encoding="utf-8"), "python"):
            exec(block, names)
    assert names["report"].command == "compare"


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_documented_and_its_help_opens_with_an_example(name):
    assert f"`{name}" in page("choosing.md") or f"\n## {name}\n" in page("commands.md")
    shown = run(f"{name} --help").out
    assert f"Example: resample {name} " in shown.partition("╭")[0]
    assert "<bool>" not in shown
    assert [flag for flag in map(flag_name, COMMANDS[name].takes) if flag not in shown] == []


@pytest.mark.slow
def test_the_version_and_completion():
    assert "<bool>" not in run("--help").out
    assert run("--version").out == f"resample {importlib.metadata.version('resample-cli')}\n"
    for words, expected in (
        ("cur", "curve"),
        ("cv --int", "--interval"),
        ("cv --select o", "one-se"),
    ):
        asked = f"COMP_WORDS='resample {words}' COMP_CWORD={len(words.split())}"
        assert shell(f"{asked} _RESAMPLE_COMPLETE=complete_bash resample").stdout == f"{expected}\n"


def test_every_key_metric_warning_and_limit_is_documented():
    for path, text in generate.pages().items():
        assert path.read_text(encoding="utf-8") == text, "run: make generated"
    methods = page("methods.md") + page("choosing.md")
    assert [n for n in (*INTERVALS, *get_args(TestName)) if f"`{n}`" not in methods] == []
    stems = {re.sub("_(macro|micro|weighted)$", "", name) for name in METRICS}
    stems |= {family.name for family in FAMILIES}
    assert [name for name in stems if not re.search(f"`{name}[`(]", page("metrics.md"))] == []
    keys = [*SpecKeys.model_fields, *ModelKeys.model_fields]
    assert [name for name in keys if f"`{name}`" not in page("spec.md")] == []
    of_memory = ("MATRIX_BYTES", "FILE_PARTS", "EXPANDED_PARTS", "ASSUMED", "_CONTAINER_LIMITS")
    stated = [v for name, v in vars(limits).items() if name.isupper() and name not in of_memory]
    assert [value for value in stated if f"| {value:,} |" not in page("data.md")] == []


def test_the_references_are_those_that_the_methods_cite():
    text = " ".join(page("methods.md").partition("## References")[0].split())
    text = re.sub(r"(?:'s)? \((\d{4})\)", r" \1", text)
    assert [work for work in WORKS if work not in text] == []
    years = re.findall(r"[A-Za-z.]+ (?:19|20)\d\d\b", text)
    assert [one for one in years if not any(work.endswith(one) for work in WORKS)] == []


def test_every_listed_code_has_a_check():
    sources = "".join(
        path.read_text(encoding="utf-8") for path in (ROOT / "resample_cli").rglob("*.py")
    )
    assert set(re.findall(r"Code\.([A-Z_]+)", sources)) == set(Code.__members__)


@pytest.mark.slow
@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        text = (path.parent / file if file else path).read_text(encoding="utf-8", errors="replace")
        headings = [
            title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", text, re.MULTILINE)
        ]
        assert not anchor or anchor in headings
