"""A run replaces none of its inputs, and leaves no earlier pass behind."""

import xml.etree.ElementTree as ET
from pathlib import Path

import joblib
import pytest
from harness import refused, run, spec, values, write
from sklearn.linear_model import Ridge

import resample_cli

TEAM = """
    from sklearn.linear_model import Ridge

    def build(path=None):
        return Ridge()

    def tuned():
        return Ridge(float(open("alpha" + ".json").read()))
"""


@pytest.mark.parametrize(
    ("model", "flag", "file"),
    [
        ({"trained": "m.joblib"}, "--save-model", "m.joblib"),
        ({"estimator": "team:build", "params": {"path": "alpha.json"}}, "-o", "alpha.json"),
        ({"estimator": "team:tuned"}, "--summary", "alpha.json"),
        ({"estimator": "team:build"}, "--summary", "team.py"),
    ],
)
def test_a_file_that_the_spec_reads_is_not_replaced(model, flag, file):
    frame = values()
    joblib.dump(Ridge().fit(frame[["a", "b"]], frame["y"]), "m.joblib")
    write("team.py", TEAM)
    write("alpha.json", "2")
    spec(models={"m": model})
    before = Path(file).read_bytes()
    refused(f"holdout data.csv spec.yaml {flag} {file}", "would replace an input")
    assert Path(file).read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["--folds 1", "-o nowhere/r.md", "--no-such-flag", "--seed"])
def test_an_error_in_the_flags_replaces_an_earlier_pass_in_junit(flags):
    values()
    line = "cv data.csv Ridge --target y --require 'r2 > 0' -o r.xml"
    assert run(line).code == 0
    assert run(f"{line} {flags}").code == 2
    assert ET.parse("r.xml").find("*/testcase/error") is not None


def test_a_bad_keyword_does_so_too_but_a_file_that_is_no_report_stays():
    values()
    write("mine.xml", "<settings/>")
    with pytest.raises(resample_cli.InputError):
        resample_cli.cv("data.csv", "Ridge", target="y", folds=1, outputs=["r.xml", "mine.xml"])
    assert ET.parse("r.xml").find("*/testcase/error") is not None
    assert Path("mine.xml").read_text() == "<settings/>"


def test_junit_has_only_the_attributes_that_jenkins_allows():
    values()
    run("holdout data.csv Ridge --target y --require 'r2 > 0' -o r.xml")
    root = ET.parse("r.xml").getroot()
    assert set(root.attrib) == {"name", "time", "tests", "failures", "errors"}
    assert all(
        len(part.get("time").partition(".")[2]) <= 3 for part in (root, root[0], root[0][-1])
    )
