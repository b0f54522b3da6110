"""Formats, destinations and manners as a Unix tool."""

import csv
import io
import json
import os
import pty
import signal
import subprocess
import time
import xml.etree.ElementTree as ET
from pathlib import Path

import pandas as pd
import pytest
from harness import (
    COMMAND,
    classes,
    metric,
    refused,
    report,
    run,
    sample,
    spec,
    table,
    values,
    write,
)
from markdown_it import MarkdownIt
from rich.cells import cell_len

from resample_cli.report import Interval
from resample_cli.text.formatting import decimals_for, format_number

NASTY = "=[red]*x*|<b>\x1b[2J\n@me"


def test_several_outputs_are_written_although_a_gate_fails(folder):
    values()
    spec(models={"a": "Ridge", "b": "Lasso"}, require=["r2 > 0.999", "a.r2 > 0", "a.r2 > 0.8"])
    assert run("compare data.csv spec.yaml -o r.json -o r.md -o r.csv -o r.xml").code == 1
    found = json.loads(Path("r.json").read_text())
    cases = list(ET.parse("r.xml").iter("testcase"))
    assert [(c.get("name"), c.get("classname")) for c in cases] == [
        (g["rule"], g["model"]) for g in found["gates"]
    ]
    failures = [case.find("failure") for case in cases]
    assert [None if f is None else f.get("type") for f in failures] == [
        "fail",
        "fail",
        None,
        "inconclusive",
    ]
    tidy = pd.read_csv("r.csv")
    assert tidy.query(
        "section == 'metric' and model == 'b' and metric == 'mae'"
    ).low.item() == pytest.approx(metric(found, "mae", "b")["low"], rel=1e-14)
    assert tidy.query("section == 'gate'").outcome.tolist() == [
        "fail",
        "fail",
        "pass",
        "inconclusive",
    ]
    page = Path("r.md").read_text()
    assert page.index("**FAIL**") < page.index("Verdict") < page.index("| estimate |")
    assert not list(folder.glob(".*.tmp"))


def nasty_run(flags):
    classes(labels=(NASTY, "ok", "ok"), kind=[NASTY, "+b"] * 60)
    spec(models={NASTY: "SVC", "other": "GaussianNB"}, require=["accuracy > 0.99"])
    return run(f"compare data.csv spec.yaml --by kind {flags}")


def test_users_text_stays_text_in_the_terminal():
    result = nasty_run("")
    assert "[red]*x*" in result.out
    assert "\x1b" not in result.out + result.err


def test_users_text_stays_text_in_markdown():
    html = MarkdownIt("commonmark").enable("table").render(nasty_run("--format markdown").out)
    assert "=[red]*x*|&lt;b&gt;\\x1b[2J\\n@\u2060me" in html
    assert "<em>" not in html
    assert "<b>" not in html


def test_users_text_stays_text_in_csv_and_xml():
    cells = [
        cell
        for line in csv.reader(io.StringIO(nasty_run("--format csv -o r.xml").out))
        for cell in line
    ]
    assert any(cell.startswith("'=[red]") for cell in cells)
    assert not any(cell.startswith(("=", "+", "@")) for cell in cells)
    assert next(ET.parse("r.xml").iter("testcase")).get("classname").startswith("=[red]*x*|<b>")


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("-o data.csv", "replace an input"),
        ("--predictions link.csv", "replace an input"),
        ("-o nowhere/r.json", "folder"),
        ("-o r.txt", ".json"),
        ("--predictions p.json", ".csv.gz"),
        ("-o r.csv --predictions ./r.csv", "Two outputs"),
    ],
)
def test_destinations_are_checked_before_the_work(flags, phrase):
    values()
    Path("link.csv").symlink_to("data.csv")
    refused(f"cv data.csv NoSuchModel --target y {flags}", phrase)


def test_a_run_that_dies_while_writing_leaves_the_old_files(monkeypatch, folder):
    values()
    write("r.json", "old")
    write("r.csv", "old")

    written = []

    def second_is_full(file):
        written.append(file)
        if len(written) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", second_is_full)
    refused("holdout data.csv Ridge --target y -o r.json -o r.csv", "No space")
    assert {path.name: path.read_text() for path in folder.glob("*r.*")} == {
        "r.json": "old",
        "r.csv": "old",
    }


def test_dry_run_counts_the_fits_and_does_none():
    values()
    write("never.py", "from sklearn.linear_model import Ridge\nclass Never(Ridge):\n    fit = None")
    spec(
        models={
            "a": "never.Never",
            "b": {"estimator": "never.Never", "search": {"alpha": [1, 2, 3]}},
        }
    )
    found = report("nested data.csv spec.yaml --dry-run -o r.json")
    assert found["plan"]["fits"] == 10 + 11 * (3 * 5 + 1)
    assert not Path("r.json").exists()
    gated = report("nested data.csv spec.yaml --dry-run --require 'rmse <= 2'")
    assert "nothing was fitted, judged or written" in gated["answer"]


FLAKY = """
    from sklearn.linear_model import Ridge

    class Flaky(Ridge):
        calls = 0

        def fit(self, X, y):
            Flaky.calls += 1
            if Flaky.calls % 3 == 0:
                raise RuntimeError("the third time is unlucky")
            return super().fit(X, y)
"""


def test_a_model_that_fails_in_some_fits_has_no_score_and_spares_the_others():
    values()
    write("flaky.py", FLAKY)
    spec(models={"bad": "flaky.Flaky", "good": "Ridge"})
    result = run("cv data.csv spec.yaml --format json")
    models = json.loads(result.out)["models"]
    assert (result.code, models["bad"]["metrics"]) == (4, {})
    assert models["good"]["metrics"]["r2"]["estimate"] > 0.5
    assert (result.err.count("unlucky"), "Traceback" in result.err) == (1, False)
    refused("cv data.csv spec.yaml --model bad", "unlucky", code=4)
    assert "flaky.py" in run("cv data.csv spec.yaml --model bad --debug").err


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        f"compare {sample('breast_cancer')} --repeats 1 --per-split --train-score",
        f"cv {sample('graduates')}",
        "compare data.csv spec.yaml --repeats 1 --per-split",
    ],
)
def test_reports_fit_80_columns_with_bars_and_no_colour(line):
    classes(400, labels=[f"種類 with a long name {i}" for i in range(20)])
    spec(models={"a model with a very long name " * 3: "GaussianNB", "b": "SVC"})
    text = run(line).out
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "●" in text
    assert "\x1b" not in text


def test_the_report_says_what_was_run():
    table(id=range(41), x=range(41), y=[None] + ["no", "yes"] * 20)
    text = " ".join(run("cv data.csv SVC --target y --seed 7 --repeats 5 -v").out.split())
    for phrase in (
        "40 rows; 1 more without a target",
        "1 numeric (x)",
        "id (identifier",
        "positive class is yes",
        "5 stratified folds × 5 repeats, seed 7",
        "Nadeau–Bengio",
        "Confusion matrix",
    ):
        assert phrase in text


@pytest.mark.parametrize(
    ("estimate", "reach", "shown"),
    [
        (0.91234, 0.02, "0.912"),
        (0.91234, 0.2, "0.91"),
        (31234.5, 2000, "31,200"),
        (1.234e-12, 1e-13, "1.23e-12"),
    ],
)
def test_rounding_follows_the_interval(estimate, reach, shown):
    interval = Interval(
        estimate=estimate, low=estimate - reach * 1.1, high=estimate + reach * 1.1, method=""
    )
    assert format_number(estimate, decimals_for(interval)) == shown


def test_help_imports_no_numerical_library():
    script = [COMMAND[0], "-X", "importtime", *COMMAND[1:], "cv", "--help"]
    result = subprocess.run(script, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "scipy", "sklearn"}


@pytest.mark.slow
def test_standard_input_and_a_chatty_native_library():
    values(200)
    line = [*COMMAND, "holdout", "-", "lightgbm.LGBMRegressor", "--target", "y", "--format", "json"]
    result = subprocess.run(
        line, input=Path("data.csv").read_bytes(), capture_output=True, check=True
    )
    assert json.loads(result.stdout)["data"]["rows"] == 200
    assert b"[LightGBM]" in result.stderr


@pytest.mark.slow
def test_a_closed_pipe_is_quiet_and_keeps_the_gates_verdict():
    values()
    reader, writer = os.pipe()
    os.close(reader)
    line = [*COMMAND, "holdout", "data.csv", "Ridge", "--target", "y", "--require", "r2 > 2"]
    result = subprocess.run(line, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert result.returncode == 1
    assert result.stderr.startswith("fail: r2 > 2")
    assert len(result.stderr.splitlines()) == 2


SLOW = """
    import time
    from sklearn.linear_model import Ridge

    class Slow(Ridge):
        def fit(self, X, y):
            open("started", "w").close()
            time.sleep(0.3)
            return super().fit(X, y)
"""


@pytest.mark.slow
def test_ctrl_c_gives_130_and_leaves_the_old_file():
    values()
    write("slow.py", SLOW)
    write("r.json", "old")
    line = [
        *COMMAND,
        "cv",
        "data.csv",
        "slow.Slow",
        "--target",
        "y",
        "--repeats",
        "99",
        "-o",
        "r.json",
    ]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == ("Interrupted.\n", 130)
    assert Path("r.json").read_text() == "old"


def on_a_terminal(arguments, **environment):
    controller, terminal = pty.openpty()
    plain = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    chunks = []
    with subprocess.Popen(
        [*COMMAND, *arguments.split()],
        stdout=terminal,
        stderr=terminal,
        env=plain | {"TERM": "xterm"} | environment,
    ):
        os.close(terminal)
        try:
            while chunk := os.read(controller, 4096):
                chunks.append(chunk)
        except OSError:
            pass  # Linux reports the end of a terminal as an error.
    os.close(controller)
    return b"".join(chunks).decode()


@pytest.mark.slow
def test_a_terminal_gets_progress_with_the_time_left_and_colour_unless_refused():
    values()
    write("slow.py", SLOW)
    text = on_a_terminal("cv data.csv slow.Slow --target y --repeats 3")
    assert "of 15 splits, about 0:" in text
    assert "\x1b[" in text
    assert "\x1b[" not in on_a_terminal("size --rate 0.5 --half-width 0.1", NO_COLOR="1")


@pytest.mark.slow
@pytest.mark.parametrize("form", ["table", "markdown", "csv", "html", "json"])
def test_a_label_or_a_name_is_no_command_to_a_ci_runner(form):
    classes(labels=("::error::no", "##[error]yes"))
    spec(models={"::warning::a": "GaussianNB", "::notice::b": "DummyClassifier"})
    result = run(f"compare data.csv spec.yaml --repeats 1 --format {form}")
    lines = (result.out + result.err).splitlines()
    assert result.code == 0 and "warning::a" in result.out.replace("\u2060", "")
    assert [line for line in lines if line.strip().startswith("::") or "##[" in line] == []
    if form == "json":
        assert json.loads(result.out)["data"]["classes"] == ["##[error]yes", "::error::no"]


def test_a_limit_that_rounds_to_zero_keeps_its_sign():
    shown = [format_number(value, 3, signed=True) for value in (-0.0003, 0.0, 0.0003)]
    assert shown == ["-0.000", "0.000", "+0.000"]
