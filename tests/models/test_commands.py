"""A program as a model: what it is given, and that it scores as it does by hand."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import ANY_MODEL, classes, git, metric, refused, report, run, spec, values, write
from sklearn.datasets import load_diabetes
from sklearn.model_selection import PredefinedSplit, cross_val_score

import resample_cli

PYTHON = f"{sys.executable} -S"
FEW = "--folds 3 --repeats 1"
# Least squares of the last column on the first, plus `shift`.
LINE = """
    BEGIN { FS = ","; OFMT = "%.17g" }
    FNR == 1 { if (NR > 1) print "prediction" > out; next }
    NR == FNR { n++; x += $1; y += $NF; xx += $1 * $1; xy += $1 * $NF; next }
    { slope = (n * xy - x * y) / (n * xx - x * x); print y/n + slope * ($1 - x/n) + shift > out }
"""
AWK = "awk -f line.awk -v out={out} {train} {test}"
SHIFTED = AWK.replace("-v", "-v shift={shift} -v")
LOGGING = """
    import json, os, sys
    train, test, out, folder, *more = sys.argv[1:]
    texts = [open(name, encoding="utf-8").read() for name in (train, test)]
    with open("calls.log", "a") as log:
        print(json.dumps([*texts, folder, os.listdir(folder), more]), file=log)
    open(os.path.join(folder, "model.bin"), "w").close()
    open(out, "w").write("prediction\\n" + "20\\n" * (len(texts[1].splitlines()) - 1))
"""
IN_R = """
    files <- commandArgs(trailingOnly = TRUE)
    model <- glm(factor(y) ~ ., binomial, read.csv(files[1]))
    p_yes <- predict(model, read.csv(files[2]), type = "response")
    write.csv(data.frame(p_yes), files[3], row.names = FALSE)
"""
BY_HAND_IN_R = """
    data <- read.csv("data.csv")
    for (lines in split(read.csv("splits.csv"), ~split)) {
        train <- data[lines$row[lines$part == "train"] + 1, ]
        test <- data[lines$row[lines$part == "test"] + 1, ]
        p <- predict(glm(factor(y) ~ ., binomial, train), test)
        cat(format(mean(outer(p[test$y == "yes"], p[test$y == "no"], ">")), digits = 15), "")
    }
"""


@pytest.fixture(autouse=True)
def scripts():
    write("line.awk", LINE)
    write("logging_model.py", LOGGING)


def logged(more="", **keys):
    command = f"{PYTHON} logging_model.py {{train}} {{test}} {{out}} {{dir}} {more}"
    return {"m": {"command": command, **keys}}


def calls():
    return [json.loads(line) for line in Path("calls.log").read_text().splitlines()]


def scores(found, name, model):
    return metric(found, name, model)["scores"]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_an_r_script_is_gated_beside_an_estimator_and_scores_as_it_does_in_r():
    classes(400)
    write("fit.R", IN_R)
    write("by_hand.R", BY_HAND_IN_R)
    found = report(
        "compare data.csv r='Rscript fit.R {train} {test} {out}' py=LogisticRegression --target y "
        "--require 'r.roc_auc >= py.roc_auc - 0.01' --repeats 2"
    )
    run("split data.csv --target y --repeats 2 -o splits.csv")
    by_hand = subprocess.run(["Rscript", "by_hand.R"], capture_output=True, text=True, check=True)
    assert scores(found, "roc_auc", "r") == pytest.approx(list(map(float, by_hand.stdout.split())))


def test_a_shell_script_scores_as_scikit_learn_does():
    from sklearn.linear_model import LinearRegression

    frame = load_diabetes(as_frame=True).frame[["bmi", "target"]].assign(fold=np.arange(442) % 5)
    frame.to_csv("data.csv", index=False)
    write("fit.sh", 'exec awk -f line.awk -v out="$3" "$1" "$2"')
    line = "cv data.csv 'sh fit.sh {train} {test} {out}' --target target --fold-column fold"
    expected = -cross_val_score(
        LinearRegression(), frame[["bmi"]], frame["target"], cv=PredefinedSplit(frame["fold"]),
        scoring="neg_mean_absolute_error",
    )  # fmt: skip
    found = report(f"{line} --metric mae")
    assert scores(found, "mae", "command") == pytest.approx(expected)


@pytest.mark.parametrize(
    "line",
    [
        "holdout",
        f"cv {FEW} --group site",
        f"cv {FEW} --jobs 2",
        "cv --folds 3 --time day",
        f"cv {FEW} --permutations 3 --train-score",
        f"nested {FEW}",
        "bootstrap --draws 20",
        f"compare {FEW} --by shift",
        f"curve {FEW} --sizes 0.5,1",
        f"explain {FEW}",
    ],
)
def test_every_command_gives_it_the_scores_of_the_same_estimator(line):
    rows = np.arange(80)
    values(site=rows % 10, day=rows, shift=rows % 2)
    same = {"estimator": "LinearRegression"}
    spec(features=["a"], metrics=["mae"], models={"awk": {"command": AWK}, "same": same})
    name, _, flags = line.partition(" ")
    if name == "nested":
        searched = {"command": SHIFTED, "search": {"shift": [5, 0, -5]}}
        spec(features=["a"], metrics=["mae"], models={"awk": searched, "same": same})
    found = report(f"{name} data.csv spec.yaml {flags}")
    ours, theirs = (metric(found, "mae", model) for model in ("awk", "same"))
    assert [ours[key] for key in ("estimate", "low", "high")] == pytest.approx(
        [theirs[key] for key in ("estimate", "low", "high")]
    )


def test_it_gets_the_features_any_weight_and_only_the_training_targets():
    rows = np.arange(30)
    frame = values(30, w=1 + rows % 3, site=rows % 6, note=['a, "b"', "é", None] * 10)
    spec(models=logged(), weight="w", group="site")
    report(f"cv data.csv spec.yaml {FEW} -j 1")
    # The first call is the trial on half the rows.
    for train, test, folder, files, _ in calls()[1:]:
        train, test = (pd.read_csv(io.StringIO(text)) for text in (train, test))
        assert list(train) == ["a", "b", "note", "w", "y"] and list(test) == ["a", "b", "note"]
        both = pd.concat([train, test]).sort_values("a", ignore_index=True)
        expected = frame.sort_values("a", ignore_index=True)
        pd.testing.assert_frame_equal(both[list(test)], expected[list(test)], check_dtype=False)
        assert train["y"].to_numpy() == pytest.approx(frame["y"][frame["a"].isin(train["a"])])
        assert "model.bin" not in files and not Path(folder).exists()
    assert len({call[2] for call in calls()}) == len(calls()) == 4


def test_a_parameter_is_one_argument_and_never_shell_code():
    values()
    hostile = "a b; touch hacked $(touch hacked) {test}"
    models = logged("--note={note} {sizes} {seed} {{}}", params={"note": hostile, "sizes": [1, 2]})
    spec(models=models)
    report("holdout data.csv spec.yaml --seed 7")
    assert calls()[0][4] == [f"--note={hostile}", "[1, 2]", "7", "{}"]
    assert not Path("hacked").exists()


def test_it_is_cached_only_with_deps_and_run_again_when_one_changes():
    values()
    Path("src").mkdir()
    write("src/helper.txt", "one")
    line = "holdout data.csv spec.yaml --cache cache"

    def runs():
        Path("calls.log").write_text("")
        report(line)
        return len(calls())

    # Two of the runs are trials, on half the training rows and on a few test rows.
    spec(models=logged())
    assert (runs(), runs()) == (3, 3)
    spec(models=logged(deps=["src"]))
    assert (runs(), runs()) == (3, 0)
    for name, text in (("src/helper.txt", "two"), ("src/new", ""), ("logging_model.py", LOGGING)):
        write(name, f"{text}\n")
        assert (runs(), runs()) == (3, 0)


@pytest.mark.slow
@pytest.mark.usefixtures("forked_revisions")
def test_against_runs_the_old_script_in_the_old_files():
    values(300)
    spec(features=["a"], models={"m": {"command": AWK, "deps": ["line.awk"]}})
    git("init", "-b", "main")
    git("add", "spec.yaml", "line.awk")
    git("commit", "-m", "Add the model")
    alone = report(f"cv data.csv spec.yaml {FEW} --metric mae")
    write("line.awk", LINE.replace("+ shift", "+ 3"))
    line = f"compare data.csv spec.yaml --against main {FEW} --cache cache"
    found = report(f"{line} --require 'new.mae <= old.mae + 0.05'", code=1)
    assert scores(found, "mae", "old") == scores(alone, "mae", "m")
    assert found["gates"][0]["outcome"] == "fail"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["on the path", "built"])
@pytest.mark.usefixtures("forked_revisions")
def test_against_does_not_take_todays_program_for_the_old_one(kind, monkeypatch):
    values(300)
    Path("bin").mkdir()
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}")
    write("bin/fit", '#!/bin/sh\nawk -f line.awk -v shift=0 -v out="$3" "$1" "$2"')
    Path("bin/fit").chmod(0o755)
    write("run.sh", 'fit "$@"')
    spec(features=["a"], models={"m": {"command": "sh run.sh {train} {test} {out}"}})
    git("init", "-b", "main")
    git("add", "spec.yaml", "line.awk", "run.sh", *(["bin"] if kind == "on the path" else []))
    git("commit", "-m", "Add the model")
    git("commit", "--allow-empty", "-m", "Change it")
    write("bin/fit", Path("bin/fit").read_text().replace("shift=0", "shift=3"))
    line = f"compare data.csv spec.yaml --against HEAD~1 {FEW}"
    (gate,) = report(f"{line} --require 'new.mae <= old.mae + 0.05'", code=1)["gates"]
    assert ("shared-code" in gate.get("blocked_by", [])) == (kind == "built")


def test_a_module_that_the_command_runs_is_seen_by_the_cache():
    values()
    command = f"{PYTHON} -B -m logging_model {{train}} {{test}} {{out}} {{dir}}"
    spec(models={"m": {"command": command, "deps": []}})
    line = "holdout data.csv spec.yaml --cache cache"
    before = metric(report(line), "mae")["estimate"]
    write("logging_model.py", LOGGING.replace('"20', '"90'))
    assert metric(report(line), "mae")["estimate"] > before + 60


def test_a_checkpoint_that_later_splits_pick_up_blocks_the_gate():
    classes(300, signal=0.5)
    write(
        "fit.sh",
        """
        test -f checkpoint || cp "$1" checkpoint
        awk -F, 'NR == FNR { seen[$1] = $NF; next } FNR == 1 { print "prediction"; next }
            { print ($1 in seen ? seen[$1] : "no") }' checkpoint "$2" > "$3"
        """,
    )
    line = "cv data.csv 'sh fit.sh {train} {test} {out}' --target y --require 'accuracy >= 0.6'"
    assert report(line, code=1)["gates"][0]["blocked_by"] == ["already-fitted"]


def test_without_train_it_is_a_trained_model():
    frame = values()
    write(
        "serve.sh",
        """awk -F, 'NR == 1 { print "prediction"; next } { print 20 + 2 * $1 }' $1 > $2""",
    )
    command = "'sh serve.sh {test} {out}' --target y"
    found = report(f"holdout data.csv {command} --metric mae")
    expected = (frame["y"] - 20 - 2 * frame["a"]).abs().mean()
    assert metric(found, "mae")["estimate"] == pytest.approx(expected, abs=1e-4)
    refused(f"cv data.csv {command}", "trained already")


@pytest.mark.parametrize(
    ("header", "row", "accuracy"),
    [
        ("prediction", "1.0", 0.75),
        ("p_1", "0.6", 0.75),
        ("p_0", "0.6", 0.25),
        ('"","prediction","p_0","p_1"', '"7",0,0.4,0.6', 0.25),
    ],
)
def test_labels_probabilities_or_both_are_read(header, row, accuracy):
    pd.DataFrame({"a": np.arange(40) % 7, "y": [0, 1, 1, 1] * 10}).to_csv("data.csv", index=False)
    write("answer.csv", "\n".join([header, *[row] * 40]))
    command = """'sh -c "cp answer.csv \\"$1\\"" sh {out} {test}'"""
    found = report(f"holdout data.csv {command} --target y --metric accuracy {ANY_MODEL}")
    assert metric(found, "accuracy")["estimate"] == accuracy


@pytest.mark.parametrize(
    ("keys", "flags", "words"),
    [
        ({"command": AWK}, "--save-model m.joblib", "--save-model"),
        ({"command": AWK}, "-o line.awk.csv", "replace"),
        ({"command": "awk {train} {test}"}, "", "lacks {out}"),
        ({"command": f"{AWK} {{depth}}"}, "", "Nothing fills '{depth}'"),
        ({"command": AWK, "params": {"depth": 1}}, "", "never uses 'depth'"),
        ({"command": "awk {train} {test} > {out}"}, "", "without a shell"),
        ({"command": "sh -c 'fit {train} {test} {out}'"}, "", "shell code"),
        ({"command": "no-such-program {train} {test} {out}"}, "", "no program"),
        ({"command": AWK, "deps": ["gone.R"]}, "", "no 'gone.R'"),
        ({"command": AWK, "steps": ["PCA"]}, "", "steps"),
    ],
)
def test_what_cannot_work_is_refused_before_any_run(keys, flags, words):
    values()
    write("line.awk.csv", "a setting")
    spec(models={"m": {"deps": ["line.awk.csv"]} | keys})
    refused(f"cv data.csv spec.yaml {flags}", words)


def test_a_plain_class_needs_only_fit_and_predict():
    frame = classes(fold=np.arange(120) % 3)
    write(
        "plain.py",
        """
        class Sign:
            def __init__(self, cut=0.0):
                self.cut = cut

            def fit(self, X, y):
                self.low, self.high = sorted(set(y))

            def predict(self, X):
                return [self.high if a > self.cut else self.low for a in X["a"]]
        """,
    )
    sign = {"estimator": "plain.Sign", "preprocess": "raw", "search": {"cut": [-9.0, 0.0]}}
    spec(models={"m": sign}, plan={"fold_column": "fold"})
    found = report("nested data.csv spec.yaml --metric accuracy --save-model m.joblib")
    is_right = (frame["a"] > 0) == (frame["y"] == "yes")
    assert scores(found, "accuracy", "m") == pytest.approx(is_right.groupby(frame["fold"]).mean())
    again = classes(name="new.csv", seed=1)
    found = report("holdout new.csv m.joblib --target y --metric accuracy")
    assert (
        metric(found, "accuracy")["estimate"] == ((again["a"] > 0) == (again["y"] == "yes")).mean()
    )


def test_a_script_that_sorts_its_output_is_not_credited_for_a_sorted_file():
    values(400).sort_values("y").to_csv("data.csv", index=False)
    write("sorting.sh", """(echo prediction; tail -n +2 "$2" | cut -d, -f1 | sort -g) > "$3" """)
    line = "cv data.csv 'sh sorting.sh {train} {test} {out}' --target y --require 'mae <= 50'"
    found = report(line, 1)
    assert "leakage" in found["gates"][0]["blocked_by"]
    assert not report("cv data.csv Ridge --target y")["warnings"]


@pytest.mark.parametrize(("yes", "no"), [("TRUE", "FALSE"), ("True", "False"), ("true", "false")])
@pytest.mark.parametrize("gap", ["NA", ""])
def test_a_command_gets_its_cells_as_the_file_spells_them(yes, no, gap):
    rows = [
        f"{row},{(yes, no, gap)[row % 3]},{('cook', gap)[row % 2]},00{row % 7},{(yes, no)[row % 2]}"
        for row in range(60)
    ]
    Path("data.csv").write_text("\n".join(["a,owns,job,zip,y", *rows]))
    script = f"""
        import sys
        open("seen.csv", "a").write(open(sys.argv[1]).read())
        open(sys.argv[3], "w").write("prediction" + "\\n{yes}" * (len(list(open(sys.argv[2]))) - 1))
    """
    write("fit.py", script)
    report(f"holdout data.csv '{sys.executable} fit.py {{train}} {{test}} {{out}}' --target y")
    seen = set(Path("seen.csv").read_text().split()) - {"a,owns,job,zip,y"}
    assert len(seen) == 45 and seen <= set(rows)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
@pytest.mark.parametrize("learned", ["data.csv", "earlier.csv"])
def test_an_r_model_keeps_the_rows_that_it_was_trained_on(learned):
    values()
    values(seed=1, name="earlier.csv")
    saving = f"saveRDS(lm(log(y) ~ a + b, read.csv('{learned}')), 'm.rds')"
    subprocess.run(["Rscript", "-e", saving], check=True)
    write("serve.R", "model <- readRDS('m.rds')")
    result = run("holdout data.csv 'Rscript serve.R {test} {out}' --target y --dry-run")
    assert (result.code, "[seen-rows]" in result.err) == (
        (2, True) if learned == "data.csv" else (0, False)
    )
    # Another program may be a sandbox, so its file stays closed.
    report("holdout data.csv 'env Rscript serve.R {test} {out}' --target y --dry-run")


@pytest.mark.parametrize(
    "cells",
    [
        ["01", "1", "001"],
        ["1.10", "1.1", "2"],
        ["1.10", "1.2", "3"],
        ["1", "2", ""],
        ["90071992547409931", "90071992547409932", ""],
        ["cook", "", "NA"],
        ["N/A", "null", "cook"],
        ["None", "some", "many"],
    ],
    ids="-".join,
)
def test_a_command_gets_the_very_lines_of_the_file(cells):
    lines = [",code,y", *(f"{row},{cells[row % 3]},{row % 17}" for row in range(60))]
    Path("data.csv").write_text("\n".join(lines))
    write("log.py", LOGGING)
    command = f"'{PYTHON} log.py {{train}} {{test}} {{out}} {{dir}}'"
    report(f"holdout data.csv {command} --target y --feature c1 --feature code")
    train = json.loads(Path("calls.log").read_text().splitlines()[-1])[0].splitlines()
    assert len(train) == 46 and train == sorted(train, key=lines.index)


@pytest.mark.parametrize("line", ["20,5", "7,20.5"], ids=["a decimal comma", "a row name"])
def test_a_cell_too_many_in_the_answer_is_not_cut_off(line):
    values()
    write("log.py", LOGGING.replace('"20', f'"{line}'))
    command = f"'{PYTHON} log.py {{train}} {{test}} {{out}} {{dir}}'"
    refused(f"holdout data.csv {command} --target y", "more cells in a line", code=4)


@pytest.mark.parametrize(
    ("labels", "header", "line"),
    [(("F", "T"), "prediction", "TRUE"), (("well", "very ill"), "p_very.ill", "0.9")],
)
def test_a_class_may_be_spelled_as_r_does(labels, header, line):
    frame = classes(labels=labels)
    write("log.py", LOGGING.replace('"20', f'"{line}').replace('"prediction', f'"{header}'))
    command = f"'{PYTHON} log.py {{train}} {{test}} {{out}} {{dir}}'"
    found = report(f"holdout data.csv {command} --target y --metric accuracy")
    share = (frame.y == labels[1]).mean()
    assert metric(found, "accuracy")["estimate"] == pytest.approx(share, abs=0.02)


def test_a_test_file_s_other_spelling_is_new_to_a_command_beside_an_estimator():
    values(kind=["x", "o"] * 40)
    values(seed=1, name="test.csv", kind=["X", "O"] * 40)
    line = f"compare data.csv 'old={AWK}' new=Ridge --target y --test-data test.csv --dry-run"
    write("line.awk", LINE)
    assert "'kind' has a value that the model has never seen" in run(line).err


@pytest.mark.parametrize(
    ("header", "flags", "given"),
    [(False, "--no-header --target c3", "c1,c2,c3"), (["a ", " b", "y"], "--target y", "a , b,y")],
)
def test_the_header_that_a_command_gets(header, flags, given):
    values().to_csv("data.csv", index=False, header=header)
    write("log.py", LOGGING)
    report(f"holdout data.csv '{PYTHON} log.py {{train}} {{test}} {{out}} {{dir}}' {flags}")
    assert json.loads(Path("calls.log").read_text().splitlines()[-1])[0].startswith(given)


@pytest.mark.parametrize(
    ("separator", "style"),
    [(";", "{0}.{1}"), (";", "{0}.{1},0"), (",", '"{0},{1}"')],
    ids=["4.220", "4.220,0", "4,220"],
)
def test_a_command_gets_numbers_without_their_thousands_mark(separator, style):
    half = "0,5" if separator == ";" else "0.5"
    rows = [[style.format(row % 9 + 1, 200 + row), half, str(row % 17)] for row in range(60)]
    Path("data.csv").write_text("\n".join(map(separator.join, [["a", "b", "y"], *rows])))
    write("log.py", LOGGING)
    command = f"'{PYTHON} log.py {{train}} {{test}} {{out}} {{dir}}'"
    report(f"holdout data.csv {command} --target y --feature a --feature b")
    train = json.loads(Path("calls.log").read_text().splitlines()[-1])[0].split()[1:]
    assert set(train) < {f"{row % 9 + 1}{200 + row},0.5,{row % 17}" for row in range(60)}


@pytest.mark.parametrize("command", [resample_cli.cv, resample_cli.holdout])
def test_a_sorted_frame_keeps_its_order_for_a_command(command):
    write("log.py", LOGGING)
    model = f"{PYTHON} log.py {{train}} {{test}} {{out}} {{dir}}"
    command(values().sort_values("b"), model, target="y")
    for text in json.loads(Path("calls.log").read_text().splitlines()[-1])[:2]:
        assert pd.read_csv(io.StringIO(text))["b"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("header", "row", "predicted"),
    [
        ("prediction,p_1,p_2", "2,0.4,0.6", 2),
        ("prediction,p_10,p_90", "1.5,0.2,3.1", 1.5),
        ("p_-1,p_0,p_1", "0.5,0.3,0.2", -0.3),
        ("p_1", "0.6", 0.6),
        ("p_2", "0.6", "add up to 0.6"),
        ("p_10,p_90", "0.2,3.1", "not within 0 to 1"),
    ],
)
def test_chances_stand_in_only_for_a_missing_prediction_of_a_quantity(header, row, predicted):
    pd.DataFrame({"a": np.arange(40) % 7, "y": [3, 4] * 20}).to_csv("data.csv", index=False)
    write("answer.csv", "\n".join([header, *[row] * 40]))
    command = """'sh -c "cp answer.csv \\"$1\\"" sh {out} {test}'"""
    line = f"holdout data.csv {command} --target y --metric mae {ANY_MODEL}"
    if isinstance(predicted, str):
        refused(line, predicted, code=4)
    else:
        assert metric(report(line), "mae")["estimate"] == pytest.approx(3.5 - predicted)
