"""The HTML page: its order, its pictures' numbers, its escaping, and how a browser lays it out."""

import html
import json
import os
import re
import shutil
import subprocess
from html import unescape
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import classes, metric, report, run, sample, spec, table, values, without_timing, write
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve
from sklearn.metrics import (
    average_precision_score,
    precision_recall_curve,
    roc_auc_score,
    roc_curve,
)

import resample_cli
from resample_cli.inference.estimands.diagnostics import ranking_curves
from resample_cli.output.plots.diagnostic_plots import _precision_steps
from resample_cli.output.plots.geometry import ruler_of
from resample_cli.output.plots.pictures import Scale
from resample_cli.output.plots.resampling import of_curve
from resample_cli.output.view import View
from resample_cli.records import Appendix

NASTY = '</pre></title>"><script>alert(1)</script><img src=x onerror=y>\u202e{{7*7}}'
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")


def page(line, code=0):
    result = run(f"{line} -o page.html --debug")
    assert result.code == code, result.err
    return Path("page.html").read_text(encoding="utf-8")


def in_order(text, *phrases):
    places = [text.index(phrase) for phrase in phrases]
    return places == sorted(places)


class Markup(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes = set(), set()
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}


@pytest.mark.slow
def test_a_comparison_leads_with_its_conclusion_and_ends_with_how_to_repeat_it():
    classes(sex=["f", "m"] * 60, copy=np.arange(120) // 3 * 1.0)
    spec(models={"line": "LogisticRegression", "tree": "DecisionTreeClassifier"})
    flags = "--repeats 2 --margin 0.02 --by sex --interval t --require 'accuracy >= 0.1'"
    text = page(f"compare data.csv spec.yaml {flags}")
    assert in_order(
        text, ">Gates<", ">Verdict<", ">Warnings<", ">Scores on held-out rows<",
        ">Differences in accuracy<", "within the margin, ±0.02", ">Split by split<",
        ">Subgroups: line<", ">Confusion matrix", ">ROC curve<", ">Precision and recall<",
        ">Calibration<", ">To reproduce this<", "tree: DecisionTreeClassifier", ">Versions<",
    )  # fmt: skip
    command = unescape(re.search(r"<pre>resample (.*)", text)[1])
    again = report(command)
    assert without_timing(again) == without_timing(report(f"compare data.csv spec.yaml {flags}"))
    assert again["data"]["digest"] in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "phrases"),
    [
        (f"cv {sample('graduates')}", ["mse by degree", "best: degree=4", "one-se: degree=2"]),
        (f"nested {sample('graduates')}", ["Tuning: polynomial", "actual salary"]),
        (f"curve {sample('graduates')} --model line", ["training rows", "more data"]),
        (f"holdout {sample('penguins')}", ["Each class against the rest", "Chinstrap"]),
        (
            f"bootstrap {sample('graduates')} --model line --statistic coef --draws 50",
            ["<figcaption>line.coef[gpa]", "line: out-of-bag scores"],
        ),
        ("bootstrap data.csv --statistic 'median(same)'", ["<figcaption>median(same)"]),
        ("score data.csv --target y --pred a --pred same", ["a − same", "Predicted against"]),
        (
            "rank data.csv --rows datasets --lower-is-better --value a --value b --value same",
            ["lower is better", "mean rank"],
        ),
        ("size --rate 0.15 --half-width 0.025", ["784"]),
        ("cv data.csv Ridge --target y --folds loo --metric mape --metric r2", ["leave one out"]),
        ("compare data.csv Ridge Lasso --target y --final-test 20", ["Final test: Ridge"]),
    ],
)
def test_every_kind_of_report_has_its_pictures(line, phrases):
    values(same=3.0)
    text = page(line)
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert not re.search(r"\b(nan|inf|None)\b", text)


@pytest.mark.slow
def test_asking_for_the_page_changes_no_result():
    classes()
    line = "cv data.csv LogisticRegression --target y --metric accuracy"
    assert without_timing(report(f"{line} -o page.html")) == without_timing(report(line))
    assert ">Calibration<" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_intervals_and_thresholds_lie_where_the_axis_says():
    classes()
    line = "cv data.csv LogisticRegression --target y --metric accuracy --require 'accuracy > 0.6'"
    forest = re.search(r'<figure class="forest.*?</figure>', page(line), re.DOTALL)[0]
    ticks = np.array(re.findall(r'<text x="([\d.]+)%"[^>]*>([\d.]+)<', forest), float)
    slope, intercept = np.polyfit(ticks[:, 0], ticks[:, 1], 1)
    marks = r'class="reach[^>]*x1="(.*?)%" x2="(.*?)%".*?cx="(.*?)%".*?class="tick[^>]*x1="(.*?)%"'
    drawn = intercept + slope * np.array(re.search(marks, forest, re.DOTALL).groups(), float)
    score = metric(report(line), "accuracy")
    assert drawn == pytest.approx([score["low"], score["high"], score["estimate"], 0.6], abs=1e-4)


@given(st.floats(-1e15, 1e15), st.floats(1e-6, 1e3), st.floats(1e-9, 1e9))
def test_an_axis_has_distinct_labels_and_holds_its_values(low, relative, absolute):
    high = low + abs(low) * relative + absolute
    ruler = ruler_of(Scale(""), [low, high])
    assert 0 < ruler.share(low) < ruler.share(high) < 1
    assert 2 <= len({text for _, text in ruler.marks}) == len(ruler.marks) <= 6


def test_the_curves_are_scikit_learns():
    rng = np.random.default_rng(0)
    chances = rng.random(150).round(2)
    truth = rng.random(150) < chances
    curves = ranking_curves(truth, chances)
    np.testing.assert_allclose(curves.roc, roc_curve(truth, chances, drop_intermediate=False)[:2])
    precision, recall, _ = precision_recall_curve(truth, chances)
    drawn = np.array(curves.precision_recall)[:, 1:]
    np.testing.assert_allclose(drawn, [recall[-2::-1], precision[-2::-1]])
    assert curves.auc == pytest.approx(roc_auc_score(truth, chances))
    found = resample_cli.score(pd.DataFrame({"y": truth, "p": chances}), target="y", probas="p")
    stated, observed, _, _ = zip(*found._run.appendix.diagnostics["p"].calibration, strict=True)
    np.testing.assert_allclose(
        [observed, stated], calibration_curve(truth, chances, n_bins=10, strategy="quantile")
    )


@pytest.mark.slow
def test_users_text_stays_text_and_nothing_is_fetched():
    frame = classes(labels=("a" + NASTY, "b" + NASTY), part=["c" + NASTY, "d"] * 60)
    tree = {"estimator": "DecisionTreeClassifier", "search": {"criterion": ["gini", NASTY]}}
    models = {"m" + NASTY: "LogisticRegression", "n" + NASTY: tree}
    for function in (resample_cli.cv, resample_cli.compare, resample_cli.curve):
        found = function(
            frame.rename(columns={"y": NASTY}), {"target": NASTY, "models": models}, by="part",
            repeats=1,
        )  # fmt: skip
        for svg in found.to_figures().values():
            assert not Markup(svg).tags & {"script", "img", "iframe", "a", "object"}
        own_image = r'<img alt="[^"<>]*" src="data:image/svg\+xml;base64,[\w+/=]+">'
        for text in (found.to_html(), re.sub(own_image, "", found._repr_html_())):
            markup = Markup(text)
            assert not markup.tags & {"script", "img", "iframe", "a", "object"}
            assert not markup.attributes & {"src", "onerror"}
            assert not re.search("\u202e|url\\(|@import|https?:", text)
            assert NASTY.replace("\u202e", "\\u202e") in unescape(text)


# The page forbids scripts, so it is measured from a frame around it.
MEASURE = """
<iframe src="page.html" style="border: 0; width: WIDTHpx; height: 900px"></iframe><pre></pre>
<script>onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const overlap = (a, b) =>
    a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
  const labels = all("svg text").map(box);
  const shade = colour => colour.match(/\\d+/g).slice(0, 3).reduce((sum, n) => sum + +n, 0) / 3;
  const style = frames[0].getComputedStyle(page.body);
  document.querySelector("pre").textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    plots: all(".plot > svg").filter(svg => box(svg).height > 180).length,
    smallest: Math.min(...labels.map(label => Math.min(label.height, label.width * 9))),
    clashes: labels.filter((a, i) => labels.slice(0, i).some(b => overlap(a, b))).length,
    background: shade(style.backgroundColor), text: shade(style.color),
  });
};</script>
"""


@pytest.mark.slow
@pytest.mark.skipif(BROWSER is None, reason="Chromium is not installed")
@pytest.mark.parametrize(("width", "dark"), [(1100, False), (360, True)])
def test_in_a_browser_with_long_names_and_twenty_classes(width, dark, folder):
    rng = np.random.default_rng(0)
    codes = np.arange(400) % 20
    names = np.array([f"a_rather_long_name_for_the_class_number_{n}" for n in range(20)])
    table(a=codes + rng.normal(size=400), b=rng.normal(size=400), y=names[codes])
    spec(models={f"{'a_model_with_a_very_long_name_' * 3}{m}": m for m in ("GaussianNB", "SVC")})
    page("compare data.csv spec.yaml --repeats 1")
    Path("measure.html").write_text(MEASURE.replace("WIDTH", str(width)))
    flags = [
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
        "--disable-background-networking", "--disable-component-update",
        "--allow-file-access-from-files", f"--user-data-dir={folder / 'profile'}",
        f"--blink-settings=preferredColorScheme={int(not dark)}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]  # fmt: skip
    result = subprocess.run(
        [BROWSER, *flags, "--dump-dom", (folder / "measure.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    )
    found = json.loads(re.search(r"<pre>(.+?)</pre>", result.stdout)[1])
    assert (found["overflow"], found["clashes"], found["plots"]) == (0, 0, 6)
    assert found["smallest"] >= 10
    assert (found["background"] < 60, found["text"] > 190) == (dark, dark)


def test_a_saved_report_gives_the_same_winners_and_exit_code():
    frame = values(g=np.arange(80) // 10)
    specs = ["Ridge", "DummyRegressor"]
    live = resample_cli.compare(frame, specs, target="y", group="g", strict=True, repeats=1)
    reopened = resample_cli.Report.model_validate_json(live.to_json())
    assert "Ridge: best on 5 of 5" in reopened.to_html()
    assert "DummyRegressor: best on 5" not in reopened.to_html()
    assert (live.exit_code, reopened.exit_code) == (1, 1)


@pytest.mark.slow
def test_a_curve_keeps_its_held_out_scores_in_view():
    found = resample_cli.curve(values(150), "GradientBoostingRegressor", target="y", repeats=1)
    model = found.models["GradientBoostingRegressor"]
    for plot in of_curve(View(found, Appendix()), "GradientBoostingRegressor", model):
        low, high = plot.y.ends or (-np.inf, np.inf)
        assert low < model.curve[-1].metrics[plot.title].estimate < high


def test_a_curve_of_an_undefined_metric():
    table(x=range(80), y=np.arange(80) % 7)
    text = page("curve data.csv Ridge --target y --metric mae --metric mape --repeats 1")
    assert "mae (lower is better)" in text
    assert "mape is undefined" in text


def test_the_area_under_the_precision_curve_is_the_average_precision():
    rng = np.random.default_rng(0)
    positive = rng.random(200) < 0.2
    scores = np.round(positive + rng.normal(size=200))
    recall, precision = _precision_steps(ranking_curves(positive, scores))
    assert np.trapezoid(precision, recall) == pytest.approx(
        average_precision_score(positive, scores)
    )


def test_the_page_has_the_spec_without_its_comments():
    values(**{"a #1": range(80)})
    write(
        "spec.yaml",
        """
        # secret one
        target: y  # secret two
        drop: ["a #1"]
        require:
          - >-  # secret three
            r2 > 0
        # secret four
        models: {line: Ridge}
        # secret five
        """,
    )
    shown = html.unescape(run("holdout data.csv spec.yaml --format html").out)
    assert "secret" not in shown
    assert 'target: y\ndrop: ["a #1"]\nrequire:\n  - >-\n    r2 > 0\n' in shown
