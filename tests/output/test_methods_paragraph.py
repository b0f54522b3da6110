"""The paragraph of methods that ends the page and the Markdown report."""

import html
from pathlib import Path

import numpy as np
import pytest
import sklearn
from harness import classes, run, spec, table, values

from resample_cli import __version__
from resample_cli.inference.methods import INTERVALS, TESTS
from resample_cli.topics.citations import WORKS


def paragraph(line):
    assert run(f"{line} -o report.md -o report.html").code == 0
    before, _, text = Path("report.md").read_text().rpartition("### Methods\n\n")
    assert before
    text = text.partition("\n")[0].replace("\\", "")
    assert text in html.unescape(Path("report.html").read_text()).rpartition("Methods")[2]
    return text


def test_it_has_the_data_the_splits_the_tuning_the_interval_and_the_versions():
    classes(g=np.arange(120) // 4, w=1 + np.arange(120) % 3)
    spec(models={"m": {"estimator": "LogisticRegression", "search": {"C": [0.1, 1]}}})
    text = paragraph(
        "nested data.csv spec.yaml --group g --weight w --folds 3 --repeats 1 --seed 7 "
        "--inner-folds 2 --level 0.9 --interval nadeau-bengio --metric accuracy"
    )
    for phrase in (
        "120 rows from data.csv", "30 groups of g", "weighted by w", "3 stratified folds", "seed 7",
        "the best mean accuracy on 2 inner folds", "90% level", "corrected t",
        f"resample {__version__}", f"scikit-learn {sklearn.__version__}",
    ):  # fmt: skip
        assert phrase in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("compare data.csv Ridge Lasso --target y", "compared in rmse by resample's adjusted t"),
        ("score data.csv --target y --pred a", "made elsewhere"),
        ("bootstrap data.csv --statistic 'mean(a)' --draws 200", "percentile bootstrap"),
        ("bootstrap data.csv Ridge --target y --draws 10", "The scores are .632+ estimates"),
        ("rank scores.csv --rows datasets", "Wilcoxon's signed-rank test"),
    ],
)
def test_it_says_what_this_run_did(line, phrase):
    values()
    table("scores.csv", one=[0.7, 0.8, 0.6, 0.9, 0.75, 0.5], two=[0.6, 0.85, 0.52, 0.7, 0.74, 0.47])
    assert phrase in paragraph(line)


def test_the_terminal_and_a_dry_run_have_none():
    values()
    line = "cv data.csv Ridge --target y"
    assert "Methods" not in run(line).out + run(f"{line} --dry-run --format markdown").out


def test_it_names_the_model_its_features_and_its_preprocessing_and_lists_what_it_cites():
    values(kind=list("uv") * 40)
    steps = [{"estimator": "PolynomialFeatures"}]
    own = {"estimator": "Ridge", "params": {"alpha": 2}, "steps": steps, "features": ["a"]}
    spec(models={"curved": own, "tree": "DecisionTreeRegressor", "plain": "Lasso"})
    text = paragraph("compare data.csv spec.yaml --repeats 1")
    for phrase in (
        "The numeric features were a and b. The categorical feature was kind.",
        "curved was Ridge with alpha=2, after PolynomialFeatures, on a only.",
        "categories were one-hot encoded",
        "(after Nadeau and Bengio 2003)",
        "Holm's method (Holm 1979)",
    ):
        assert phrase in text
    assert "Scandinavian Journal" in Path("report.md").read_text()
    assert "Wilcoxon" not in Path("report.md").read_text()


def test_every_method_cites_a_listed_work():
    sources = {method.source for method in (*INTERVALS.values(), *TESTS.values())}
    assert {source.removeprefix("after ") for source in sources} - {""} <= set(WORKS)
