"""A command that runs `python -m module` gets the checks of one that names its script."""

import sys
from pathlib import Path

import pytest
from harness import doubt_codes, report, values, warning, write

SCRIPT = """
    import csv, sys
    from team.settings import SLOPE
    {reads}
    mean = sum(float(row["y"]) for row in rows) / len(rows)
    said = [mean + SLOPE * float(row["a"]) for row in csv.DictReader(open(sys.argv[2]))]
    open(sys.argv[3], "w").write("\\n".join(map(str, ["prediction", *said])))
"""
FAIR = "rows = [*csv.DictReader(open(sys.argv[1]))]"
COMMAND = f"{sys.executable} -m team.fit {{train}} {{test}} {{out}}"


def project(root, reads, monkeypatch):
    values(200)
    Path(root, "team").mkdir(parents=True)
    write(f"{root}/team/fit.py", SCRIPT.format(reads=reads))
    write(f"{root}/team/settings.py", "SLOPE = 2")
    monkeypatch.setenv("PYTHONPATH", root)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.mark.parametrize(("root", "way"), [(".", "direct"), ("lib", "direct"), (".", "shell")])
@pytest.mark.parametrize(
    ("more", "codes"), [("", []), (' + [*csv.DictReader(open("data.csv"))]', ["leakage"])]
)
def test_a_module_that_reads_the_tested_table(root, way, more, codes, monkeypatch):
    project(root, FAIR + more, monkeypatch)
    write("run.sh", f'{sys.executable} -m team.fit "$@"')
    command = COMMAND if way == "direct" else "sh run.sh {train} {test} {out}"
    assert doubt_codes(f"holdout data.csv '{command}' --target y") == codes


def test_the_cache_follows_an_import_under_src(monkeypatch):
    project("src", FAIR, monkeypatch)
    write("spec.yaml", f"models: {{m: {{command: '{COMMAND}', deps: [src/team/fit.py]}}}}")
    line = "holdout data.csv spec.yaml --target y --metric mae --cache cache"
    before = report(line)["models"]["m"]["metrics"]["mae"]["estimate"]
    write("src/team/settings.py", "SLOPE = -20")
    assert report(line)["models"]["m"]["metrics"]["mae"]["estimate"] > 2 * before


@pytest.mark.parametrize(
    ("path", "codes"),
    [
        ('"/".join(["data", "raw", "all.csv"])', ["leakage"]),
        ('"%s/all.csv" % "data/raw"', ["leakage"]),
        ('"/".join(["data", "raw", "other.csv"])', []),
    ],
)
def test_a_table_whose_path_is_joined_from_parts(path, codes, monkeypatch):
    project(".", f"{FAIR} + [*csv.DictReader(open({path}))]", monkeypatch)
    Path("data/raw").mkdir(parents=True)
    Path("data.csv").rename("data/raw/all.csv")
    write("data/raw/other.csv", "a,y\n1,2\n")
    assert doubt_codes(f"holdout data/raw/all.csv '{COMMAND}' --target y") == codes


@pytest.mark.parametrize(("failing", "codes"), [(0, []), (5, ["already-fitted"])])
def test_a_failed_training_that_leaves_an_earlier_model(failing, codes, monkeypatch):
    reads = f"""{FAIR}
    open("runs.log", "a").write("x")
    if len(open("runs.log").read()) != {failing}:
        open("model.bin", "w").write(repr(rows))
    rows = eval(open("model.bin").read())"""
    project(".", reads, monkeypatch)
    assert doubt_codes(f"cv data.csv '{COMMAND}' --target y --repeats 1") == codes


SERVE = """
    import csv, sys
    from feats import a_of
    slope = float(open(sys.argv[1]).read())
    said = [20 + slope * a_of(row) for row in csv.DictReader(open(sys.argv[2]))]
    open(sys.argv[3], "w").write("\\n".join(map(str, ["prediction", *said])))
"""
NO_WORSE = "--require 'new.mae <= old.mae + 0.2'"


@pytest.mark.parametrize(
    ("feature", "bound", "outcome"),
    [
        ("float(row['a']) / 3", "", "blocked"),
        ("float(row['a']) / 3", "--require 'new.mae <= 1'", "fail"),
        ("float(row['a'])", "--require 'new.mae <= 1'", "pass"),
    ],
)
def test_two_trained_commands_that_share_their_code(feature, bound, outcome):
    values(600)
    write("serve.py", SERVE)
    write("feats.py", f"def a_of(row): return {feature}")
    write("prod.model", "1.9")
    write("next.model", "2")
    old, new = (
        f"{sys.executable} serve.py {one}.model {{test}} {{out}}" for one in ("prod", "next")
    )
    line = f"compare data.csv 'old={old}' 'new={new}' --target y {NO_WORSE} {bound}"
    found = report(line, int(outcome != "pass"))
    assert found["outcome"] == outcome
    assert "both run today's 'feats.py' and 'serve.py'" in warning(found, "shared-code")


def test_the_commands_of_two_specs_that_share_their_script(monkeypatch):
    project(".", FAIR, monkeypatch)
    for name in ("old", "new"):
        write(f"{name}.yaml", f"models: {{{name}: {{command: '{COMMAND}'}}}}")
    write("both.yaml", f"models: {{old: {{command: '{COMMAND}'}}, new: {{command: '{COMMAND}'}}}}")
    assert "shared-code" in doubt_codes("compare data.csv old.yaml new.yaml --target y --dry-run")
    assert not doubt_codes("compare data.csv both.yaml --target y --dry-run")
