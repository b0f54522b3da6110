"""A gate that is kept: its measured margin, its pin, and its history."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import (
    ROOT,
    classes,
    git,
    limits,
    metric,
    refused,
    report,
    run,
    spec,
    table,
    values,
    write,
)

import resample_cli

TEAM = """
    from sklearn.linear_model import LinearRegression

    class Shifted(LinearRegression):
        def fit(self, X, y):
            with open({log!r}, "a") as log:
                print({shift}, file=log)
            return super().fit(X, y)

        def predict(self, X):
            return super().predict(X) + {shift}
"""


def commit(shift):
    write("team.py", TEAM.format(shift=shift, log=str(Path("..", "fits.log").resolve())))
    git("add", "team.py", "spec.yaml")
    git("commit", "-m", f"Shift by {shift}")


@pytest.fixture
def project(monkeypatch, forked_revisions):
    Path("project").mkdir()
    monkeypatch.chdir("project")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    values(4_000)
    spec(models={"m": "team.Shifted"})
    git("init", "-b", "main")
    commit(0)
    git("tag", "v1")


def gated(line):
    sys.modules.pop("team", None)
    shutil.rmtree("__pycache__", ignore_errors=True)
    return json.loads(
        run(f"compare data.csv spec.yaml --folds 3 --repeats 1 {line} --format json").out
    )


@pytest.mark.slow
def test_ten_small_losses_pass_against_their_parents_and_the_pin_stops_them(project):
    rules = "--require 'new.mse <= old.mse + 0.05' --require 'new.mse <= release.mse + 0.05'"
    Path("../results").mkdir()
    outcomes = []
    for number in range(1, 11):
        commit(round((0.02 * number) ** 0.5, 4))
        line = f"--against HEAD~1 --against release=v1 {rules} --cache ../cache"
        found = gated(f"{line} -o ../results/{11 - number}.json -o ../report.md")
        outcomes.append([gate["outcome"] for gate in found["gates"]])
    assert [parent for parent, _ in outcomes] == ["pass"] * 10
    assert outcomes[0][1] == "pass" and outcomes[-1][1] == "fail"
    assert "pass" not in {pin for _, pin in outcomes[2:]}
    assert "new − release" in Path("../report.md").read_text()
    # Each of the 11 models was fitted once on each of its 3 splits.
    assert len(Path("../fits.log").read_text().split()) == 11 * 3

    history = report("history ../results -o ../history.html")
    runs = history["history"]
    assert [one["commit"] for one in runs] == git("rev-list", "--reverse", "v1..").split()
    assert (runs[0]["exit_code"], runs[-1]["exit_code"]) == (0, 1) and not any(
        r["dirty"] for r in runs
    )
    assert (np.diff([metric(one, "mse", "new")["estimate"] for one in runs]) > 0).all()
    assert history["data_uses"] == {found["data"]["digest"]: 10}
    (trend,) = history["trends"]
    assert (trend["worse"], trend["change"]) == (9, pytest.approx(0.18, abs=0.01))
    shown = " ".join(run("history ../results").out.split())
    assert "9 did worse than the run before" in shown and "used in 10 runs" in shown
    assert "<svg" in Path("../history.html").read_text()


@pytest.mark.slow
def test_sides_that_are_one_commit_share_their_fits_and_a_fresh_pin_blocks_nothing(project):
    commit(0.01)
    rules = "--require 'new.mse <= old.mse + 0.05' --require 'new.mse <= pin.mse + 0.05'"
    assert gated(f"--against HEAD~1 --against pin=v1 {rules}")["outcome"] == "pass"
    assert len(Path("../fits.log").read_text().split()) == 2 * 3
    assert gated(f"--against HEAD~1 --against pin=HEAD {rules}")["outcome"] == "pass"
    found = gated(f"--against HEAD --against pin=v1 {rules}")
    assert [gate["outcome"] for gate in found["gates"]] == ["blocked", "pass"]


@pytest.mark.slow
def test_neither_a_new_name_nor_a_forgotten_rule_escapes_the_pin(project):
    spec(models={"prod": "Ridge", "other": "LinearRegression"})
    commit(0)
    git("tag", "v2")
    spec(models={"renamed": "Ridge", "other": "LinearRegression"})
    commit(0.01)
    commit(0.02)
    line = "compare data.csv spec.yaml --against HEAD~1 --against pin=v2 --dry-run"
    parent, pin = (f"--require 'new.mse <= {side}.mse + 0.05'" for side in ("old", "pin"))
    refused(f"{line} {parent} {pin}", "No rule judges 'new.renamed' against every side")
    forgetful = f"{line.replace('HEAD~1', 'v2')} {parent} --require 'mse <= 1'"
    refused(forgetful, "No rule holds `new` against 'pin'")
    refused(f"{forgetful} --require 'pin.mse <= old.mse + 1'", "No rule holds `new` against 'pin'")
    report(f"{line} {parent} {pin} --require 'new.renamed.mse <= pin.prod.mse + 0.05'")


def test_a_margin_that_a_leak_distorts_says_so():
    frame = classes(300)
    frame.assign(paid=frame.y).to_csv("data.csv", index=False)
    shown = run("margin data.csv GaussianNB --target y --metric brier --repeats 1").out
    assert "Mend leakage first" in shown


@pytest.mark.parametrize("flags", ["--against a --against b", "--against new=a"])
def test_each_side_needs_a_name_of_its_own(flags):
    values()
    spec(models={"m": "Ridge"})
    refused(f"compare data.csv spec.yaml {flags}", "Two sides would be named")


@pytest.mark.slow
@pytest.mark.usefixtures("forked_revisions")
def test_three_commands_lead_from_nothing_to_a_gate_with_a_measured_margin():
    classes(600, signal=2)
    Path("model.yaml").write_text(run("init data.csv --target y").out)
    command = re.search("resample (margin .*)", Path("model.yaml").read_text())[1]
    rules = " ".join(re.findall("^--require .*", run(f"{command} --repeats 1").out, re.MULTILINE))
    git("init", "-b", "main")
    git("add", "model.yaml")
    git("commit", "-m", "Add the spec")
    text, line = (
        Path("model.yaml").read_text(),
        f"compare data.csv model.yaml --against HEAD {rules}",
    )
    Path("model.yaml").write_text(text.replace("max_iter: 1000", "C: 0.9"))
    assert [gate["outcome"] for gate in report(f"{line} --repeats 1")["gates"]] == ["pass"] * 2
    Path("model.yaml").write_text(
        text.replace("max_iter: 1000", "{C: 0.001, l1_ratio: 1, solver: saga}")
    )
    report(f"{line} --repeats 1", code=1)


@pytest.mark.parametrize("flags", ["", "--test-size 0.3", "--group site --folds 3", "--time day"])
def test_a_model_without_randomness_has_a_margin_on_the_splits_of_its_gate(flags):
    values(300, site=np.arange(300) % 30, day=np.arange(300))
    line = f"--target y --feature a --metric mae --metric r2 --metric mean_error {flags}"
    found = report(f"margin data.csv Ridge {line}")
    model = found["models"]["Ridge"]
    assert list(model["margins"]) == ["mae", "r2"] and 0 < model["margins"]["mae"] < 0.1
    rules = [f"--require {shlex.quote(own['rule'])}" for own in model["margin_details"].values()]
    # With --predictions, a clear gate still makes every split.
    line += " --predictions p.csv"
    gate = report(f"compare data.csv old=Ridge new=LinearRegression {line} {' '.join(rules)}")
    assert gate["plan"]["digest"] == found["plan"]["digest"]


def test_the_margin_is_four_half_widths_of_a_model_against_itself_on_fewer_rows():
    from scipy import stats

    frame, rows = values(400), np.arange(400)
    frame.assign(side=np.where(rows < 200, "train", "test")).to_csv("data.csv", index=False)
    found = report(
        "margin data.csv LinearRegression --target y --feature a --fold-column side --metric mae"
    )

    def errors(train):
        line = np.polyfit(frame["a"][train], frame["y"][train], 1)
        return np.abs(np.polyval(line, frame["a"][200:]) - frame["y"][200:])

    widths = []
    for seed in (1, 2, 3):
        is_kept = np.random.default_rng([seed, 3]).permutation(400) >= 20
        paired = stats.ttest_rel(errors(rows[is_kept & (rows < 200)]), errors(rows[:200]))
        widths.append(np.ptp(paired.confidence_interval()) / 2)
    assert found["models"]["LinearRegression"]["margins"]["mae"] == pytest.approx(
        4 * np.mean(widths), rel=0.1
    )


def test_margin_reseeds_a_command_and_recommends_a_metric_of_scores():
    classes(300)
    write(
        "fit.sh",
        """
        echo $4 >> seeds
        awk -F, -v s=$4 'BEGIN { srand(s) }
            { print NR == 1 ? "p_yes" : 1/(1 + exp(-3 * $1 + rand() - 0.5)) }' $2 > $3
        """,
    )
    line = "margin data.csv 'sh fit.sh {train} {test} {out} {seed}' --target y --repeats 1"
    found = report(f"{line} --metric f1 --metric roc_auc")
    assert found["models"]["command"]["steadiest"] == "roc_auc"
    assert sorted(set(Path("seeds").read_text().split())) == ["0", "1", "2", "3"]


def test_an_inconclusive_gate_points_to_the_command_that_helps():
    classes(200)
    rule = "--require 'new.accuracy >= old.accuracy'"
    (gate,) = report(
        f"compare data.csv old=GaussianNB new=LogisticRegression --target y {rule}", 3
    )["gates"]
    assert "`resample margin`" in gate["advice"]
    table(y=[0, 1] * 20, old=[0, 1] * 19 + [1, 1], new=[1, 1] + [0, 1] * 19)
    (gate,) = report(f"score data.csv --target y --pred old --pred new {rule}", 3)["gates"]
    assert "`resample size --margin`" in gate["advice"]


def test_history_marks_where_the_data_changed_and_starts_its_trend_there():
    line = "holdout data.csv Ridge --target y --metric mae"
    for number, (seed, flags) in enumerate(
        [(0, ""), (0, "--feature a"), (1, ""), (1, "--feature b")]
    ):
        values(seed=seed)
        last = report(f"{line} {flags} -o {number}.json")
    found = report("history 3.json 1.json 0.json 2.json ./2.json")
    assert [one.get("data_changed") for one in found["history"]] == [
        None,
        "columns",
        "rows",
        "columns",
    ]
    assert [one["row_uses"] for one in found["history"]] == [2] * 4
    assert limits(metric(found["history"][-1], "mae")) == limits(metric(last, "mae"))
    assert found["trends"][0]["runs"] == 2
    assert "data changed: rows" in run("history .").out
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", last["timing"]["started"])
    assert len(resample_cli.history(["0.json", Path("1.json")]).to_frame()) == 2


def test_other_marks_of_the_same_items_are_no_change_of_data():
    for number in range(2):
        table(item=np.arange(30)[:: 1 - 2 * number], right=np.arange(30) % (2 + number) == 0)
        report(f"score data.csv --id item --value right -o {number}.json")
    assert [one.get("data_changed") for one in report("history .")["history"]] == [None, None]


def test_results_that_do_not_say_when_they_started_come_first():
    stored = [ROOT / "tests/stored" / name / "result.json" for name in ("0.2.0", "1", "0.3.0")]
    runs = report(f"history {shlex.join(map(str, [stored[-1], *stored[:-1]]))}")["history"]
    assert [one["file"] for one in runs] == list(map(str, stored))
    assert [one["started"] is None for one in runs] == [True, True, False]
    for one, path in zip(runs, stored, strict=False):
        assert list(one["models"]) == list(json.loads(path.read_text())["models"])


def test_a_damaged_or_foreign_file_is_named():
    values()
    good = report("holdout data.csv Ridge --target y -o good.json")
    report("size --rate 0.5 --half-width 0.1 -o size.json")
    write("cut.json", json.dumps(good)[:300])
    write("list.json", "[1]")
    write("later.json", json.dumps(good | {"format": 2}))
    write("odd.json", json.dumps(good | {"timing": {"seconds": 1, "started": "yesterday"}}))
    said = " ".join(refused("history .").split())
    for name in ("cut.json is damaged", "list.json is no result", "later.json is from a later"):
        assert name in said
    assert "size.json is from `size`" in said and "odd.json is damaged" in said
    assert "good.json" not in said


def test_a_result_says_whether_the_checkout_had_changes():
    values()
    line = "holdout data.csv Ridge --target y"
    git("init", "-b", "main")
    git("add", "data.csv")
    git("commit", "-m", "Add the data")
    assert report(line)["dirty"] is False
    values(seed=1)
    assert report(line)["dirty"] is True


def test_a_trend_starts_again_with_another_positive_class():
    classes()
    for number, positive in enumerate(["yes", "no", "no"]):
        line = f"holdout data.csv GaussianNB --target y --positive {positive} --metric f1"
        report(f"{line} -o {number}.json")
    history = report("history 0.json 1.json 2.json")
    assert [one.get("data_changed") for one in history["history"]] == [None, "positive", None]
    assert [(one["runs"], one["change"]) for one in history["trends"]] == [(2, 0)]


def test_a_trend_starts_again_with_other_weights():
    values(w=np.arange(80) % 3 + 1)
    for number, flag in enumerate(["--drop w", "--weight w", "--weight w"]):
        report(f"holdout data.csv Ridge --target y {flag} --metric mae -o {number}.json")
    history = report("history 0.json 1.json 2.json")
    assert [one.get("data_changed") for one in history["history"]] == [None, "weights", None]
    assert [(one["runs"], one["change"]) for one in history["trends"]] == [(2, 0)]
