"""The pictures as files of their own, and what their axes and curves show."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import classes, refused, run, values, write
from statsmodels.nonparametric.smoothers_lowess import lowess

import resample_cli
from resample_cli.inference.estimands.diagnostics import loess

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_each_picture_of_the_page_is_a_file_that_stands_alone():
    classes(labels=("!", "../<b>&\x01"))
    line = "compare data.csv GaussianNB LogisticRegression --target y --metric roc_auc --repeats 1"
    assert run(f"{line} --positive '../<b>&\x01' --figures out -o page.html").code == 0
    files = {path.name: path.read_text() for path in Path("out").iterdir()}
    assert len(files) == Path("page.html").read_text().count("<figure")
    assert {path.name for path in Path().iterdir()} == {"data.csv", "out", "page.html"}
    for svg in files.values():
        assert texts(svg) and "var(" not in svg and "href" not in svg
    assert {"GaussianNB", "chance", "recall"} <= {*texts(files["roc-curve-positive-class-b.svg"])}


def test_the_folder_is_checked_before_the_work():
    values()
    write("taken", "")
    refused("cv data.csv Ridge --target y --figures taken", "takes a folder")
    refused("cv data.csv Ridge --target y --figures no/such", "does not exist")


def test_an_axis_reaches_the_ideal_or_the_constant_guess():
    frame = classes(2_000, signal=3)
    frame["p"] = 1 / (1 + np.exp(-frame["a"] + 2))
    metrics = ["roc_auc", "calibration_intercept"]
    found = resample_cli.score(frame, target="y", probas="p", metrics=metrics).to_figures()
    assert {"0.5", "constant guess"} <= {*texts(found["roc_auc-scores-p.svg"])}
    assert {"0", "ideal"} <= {*texts(found["calibration_intercept-scores-p.svg"])}


def test_centres_that_are_left_out_have_their_names():
    frame = values(centre=["Oslo", "Lima", "Pune", "Cork"] * 20)
    found = resample_cli.cv(frame, "Ridge", target="y", group="centre", folds="loo", metrics="mae")
    shown = texts(found.to_figures()["mae-each-centre-by-itself.svg"])
    cork = found.models["Ridge"].metrics["mae"].scores[0]
    assert float(shown[shown.index("Cork") + 2]) == pytest.approx(cork, abs=0.01)


def test_the_smooth_calibration_curve_is_statsmodels_lowess():
    rng = np.random.default_rng(0)
    stated = rng.beta(2, 3, 800)
    happened = rng.random(800) < 0.2 + 0.6 * stated**2
    curve = loess(stated, happened, np.ones(800))
    assert curve.y == pytest.approx(lowess(happened, stated, 0.75, it=0, xvals=curve.x), abs=1e-9)
    assert loess(stated.round(1) // 0.2, happened, np.ones(800)) is None
