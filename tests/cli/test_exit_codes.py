"""Exit 0 is earned: whatever the user's code or the surroundings do, nothing passes by accident."""

import csv
import errno
import json
import os
import random
import re
import shlex
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import joblib
import numpy as np
import pytest
from harness import (
    COMMAND,
    classes,
    metric,
    refused,
    report,
    run,
    spec,
    table,
    values,
    warning,
    write,
)
from sklearn.linear_model import LogisticRegression

import resample_cli
from resample_cli.cli import streams

MISBEHAVING = """
    import os
    import sys

    from sklearn.linear_model import Ridge
    from sklearn.preprocessing import StandardScaler

    class Strange(BaseException):
        pass

    def act():
        {action}

    class Constructor(Ridge):
        def __init__(self):
            super().__init__()
            act()

    class Fit(Ridge):
        def fit(self, X, y):
            act()
            return super().fit(X, y)

    class Predict(Ridge):
        def predict(self, X):
            act()
            return super().predict(X)

    class Step(StandardScaler):
        def transform(self, X):
            act()
            return X

    def number(*_):
        act()
        return 1.0
"""
PLACES = {
    "constructor": "holdout data.csv bad.Constructor --target y",
    "fit": "holdout data.csv bad.Fit --target y",
    "predict": "holdout data.csv bad.Predict --target y",
    "step": "holdout data.csv spec.yaml",
    "metric": "holdout data.csv Ridge --target y --metric bad:number:lower",
    "statistic": "bootstrap data.csv --statistic bad:number --draws 9",
    "import": "holdout data.csv worse.Fit --target y",
}


def misbehave(action):
    values()
    write("bad.py", MISBEHAVING.format(action=action))
    write("worse.py", "from bad import *\nact()")
    spec(models={"m": {"estimator": "Ridge", "steps": ["bad.Step"]}})


@pytest.mark.slow
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("action", "cause"),
    [("sys.exit()", "sys.exit()"), ("os._exit(0)", "exit(0)"), ("raise Strange", "Strange")],
)
def test_code_that_ends_the_program_gives_an_error(action, cause, place):
    misbehave(action)
    result = run(PLACES[place])
    assert (result.code in (2, 4), result.out) == (True, "")
    assert cause in result.err
    assert "resample itself broke" not in result.err


@pytest.mark.slow
@pytest.mark.parametrize("place", PLACES)
def test_code_that_changes_the_folder_moves_no_input_or_output(place, folder):
    misbehave(f"os.chdir({str(folder / 'elsewhere')!r})")
    Path("elsewhere").mkdir()
    cache = "" if place == "statistic" else "--cache cache"
    assert run(f"{PLACES[place]} -o r.json {cache}").code == 0
    assert (Path.cwd(), Path("r.json").exists(), list(Path("elsewhere").iterdir())) == (
        folder,
        True,
        [],
    )


@pytest.mark.slow
def test_an_exit_in_a_worker_or_from_python_is_an_error_too():
    misbehave("sys.exit(0)")
    refused("cv data.csv spec.yaml --jobs 2", "sys.exit(0)", code=4)
    with pytest.raises(resample_cli.ModelError, match=r"sys\.exit"):
        resample_cli.cv("data.csv", "spec.yaml")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "phrase"),
    [
        ("100 * p", "between 0 and 1"),
        ("p - 0.5", "between 0 and 1"),
        ("p / 2", "adds up to 0.5"),
        ("p * 0 + 1", "adds up to 2"),
        ("p[:, 1]", "shape"),
        ("p * 1j", "complex"),
        ("p * float('nan')", "NaN"),
    ],
)
def test_probabilities_that_are_none_fail_the_model(answer, phrase):
    classes()
    write(
        "odd.py",
        f"""
        from sklearn.linear_model import LogisticRegression

        class Odd(LogisticRegression):
            def predict_proba(self, X):
                p = super().predict_proba(X)
                return {answer}
        """,
    )
    refused("holdout data.csv odd.Odd --target y --metric log_loss", phrase, code=4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "is_vacuous"),
    [
        ("new.roc_auc >= old.roc_auc - 2", True),
        ("new.error <= old.error + 1", True),
        ("new.f1 >= new.f1 - 0.01", True),
        ("error <= 1", True),
        ("accuracy >= 0", True),
        ("log_loss >= 0", True),
        ("recall > 0", False),
        ("mcc >= 0", False),
        ("new.mcc >= old.mcc - 1", False),
        ("new.log_loss <= old.log_loss + 2", False),
    ],
)
def test_a_rule_that_nothing_could_break_is_refused(rule, is_vacuous):
    classes()
    line = "compare data.csv old=GaussianNB new=LogisticRegression --target y --dry-run"
    result = run(f"{line} --require '{rule}'")
    assert (result.code, "[vacuous-rule]" in result.err) == (
        (2, True) if is_vacuous else (0, False)
    )


def test_scores_for_a_lone_class_need_the_positive_class_named():
    table(truth=["spam"] * 30, p=np.linspace(0.1, 0.2, 30))
    line = "score data.csv --target truth --proba p --metric accuracy"
    refused(line, "--positive 'spam'")
    assert metric(report(f"{line} --positive spam"), "accuracy")["estimate"] == 0
    assert metric(report(f"{line} --positive 'not spam'"), "accuracy")["estimate"] == 1
    table(truth=[0] * 30, p=np.linspace(0.1, 0.2, 30))
    assert metric(report(line), "accuracy")["estimate"] == 1


def test_two_specs_that_run_one_module_warn():
    values()
    write("shared.py", "def f(X): return X")
    write("team.py", "from shared import f")
    for name, function in (("old", "shared.f"), ("new", "team.f"), ("other", "numpy.abs")):
        step = {"estimator": "FunctionTransformer", "params": {"func": {"function": function}}}
        spec(f"{name}.yaml", models={name: {"estimator": "Ridge", "steps": [step]}})
    found = warning(report("compare data.csv old.yaml new.yaml --dry-run"), "shared-code")
    assert ("'shared.py'" in found, "--against" in found) == (True, True)
    assert not warning(report("compare data.csv old.yaml other.yaml --dry-run"), "shared-code")


def test_a_fit_that_would_be_thrown_away_stops_the_run():
    frame = classes()
    fitted = LogisticRegression().fit(frame[["a", "b"]], frame.y[::-1])
    with pytest.raises(resample_cli.InputError, match=r"fit-discarded.*Trained"):
        resample_cli.holdout(frame, fitted, target="y")
    joblib.dump(fitted, "m.joblib")
    write("team.py", "import joblib\ndef load(): return joblib.load('m.joblib')")
    refused("holdout data.csv team:load --target y", "[fit-discarded]", "trained")
    assert resample_cli.holdout(frame, LogisticRegression(), target="y").warnings == []


def junit_cases():
    return list(ET.parse("r.xml").iter("testcase"))


@pytest.mark.parametrize(("model", "code"), [("bad.Fit", 4), ("NoSuchModel", 2)])
def test_a_run_without_a_report_replaces_an_earlier_pass_in_junit(model, code):
    misbehave("raise RuntimeError('it broke')")
    flags = "--target y --require 'r2 > 0' -o r.xml -o r.md"
    assert run(f"holdout data.csv Ridge {flags}").code == 0
    refused(f"holdout data.csv {model} {flags}", "r.md is from an earlier run", code=code)
    (case,) = junit_cases()
    assert re.search("it broke|NoSuchModel", case.find("error").get("message"))


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--require 'r2 > 0.8'",
        "--require 'r2 > 0.8' --on-inconclusive pass",
        "--require 'r2 > 0.999' --on-inconclusive pass",
        "--strict",
    ],
)
def test_junit_agrees_with_the_exit_code_and_suits_its_readers(flags):
    values(k=["u", "U"] * 40, j=["v", "V", "w", "w"] * 20)
    code = run(
        f"holdout data.csv Ridge --target y --feature a --feature k --feature j {flags} -o r.xml"
    ).code
    cases = junit_cases()
    assert any(case.find("failure") is not None for case in cases) == (code != 0)
    assert len({(case.get("classname"), case.get("name")) for case in cases}) == len(cases) > 0
    assert all(float(case.get("time")) >= 0 for case in cases)


@pytest.mark.slow
@pytest.mark.parametrize("redirection", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_standard_stream_keeps_the_gates_verdict(redirection):
    table(y=[0, 1] * 20, p=[0, 1, 1, 1] * 10)
    line = shlex.join(
        [*COMMAND, *["score", "data.csv", "--target", "y", "--pred", "p", "-o", "r.json"]]
    )
    line += f" --require 'accuracy > 0.75' {redirection}"
    result = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (result.returncode, "Traceback" in result.stderr) == (3, False)
    assert json.loads(Path("r.json").read_text())["gates"][0]["outcome"] == "inconclusive"


def test_a_call_leaves_the_callers_process_as_it_was():
    misbehave("import random; random.random()")
    table(a=range(40), note=["x" * 200_000, *["y"] * 39], y=np.arange(40) % 7)

    def state():
        return sys.path.copy(), csv.field_size_limit(), random.getstate(), Path.cwd()

    before = state()
    resample_cli.holdout("data.csv", "spec.yaml")
    assert state() == before


def test_what_windows_says_of_pipes_and_consoles(monkeypatch):
    monkeypatch.setattr(streams.sys, "platform", "win32")
    assert streams._is_closed_pipe(OSError(errno.EINVAL, "Invalid argument"))
    monkeypatch.undo()
    assert not streams._is_closed_pipe(OSError(errno.EINVAL, "Invalid argument"))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fstat", lambda _: os.stat_result([0] * 10))
        assert not streams.are_one()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert streams.shows_colour()
    monkeypatch.setattr("rich.console.detect_legacy_windows", lambda: True)
    assert not streams.shows_colour()
