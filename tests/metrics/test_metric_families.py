"""The metrics with parameters and columns, against scikit-learn, statsmodels and plain sums."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from harness import (
    classes,
    limits,
    metric,
    refused,
    report,
    run,
    sample,
    spec,
    table,
    warning,
    write,
)
from scipy.special import expit, logit
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from resample_cli.metrics import METRICS
from resample_cli.metrics.families import FAMILIES
from resample_cli.metrics.requests import choose_metrics, request_from_flag
from resample_cli.records import Categories, ClassTarget, Dataset, Outcomes, ValueTarget
from resample_cli.splits.bootstrap import bootstrap_of

pytestmark = pytest.mark.slow

ROWS = 100
AMOUNTS = np.random.default_rng(5).lognormal(3, 1, ROWS)


def best(values, allowed):
    return values[allowed].max()


def recall_at(truth, risks, fpr):
    alarms, recall, _ = sk.roc_curve(truth, risks, drop_intermediate=False)
    return best(recall, alarms <= fpr + 1e-12)


def in_top(truth, risks):
    return truth[np.argsort(-risks)[:10]].sum()


def glm(truth, risks, of_slope):
    if of_slope:
        return sm.GLM(truth, sm.add_constant(logit(risks)), sm.families.Binomial()).fit().params[1]
    return sm.GLM(truth, np.ones(ROWS), sm.families.Binomial(), offset=logit(risks)).fit().params[0]


def curve(y, r, wanted, limited, least):
    points = sk.precision_recall_curve(y, r)
    return best(points[wanted], points[limited] >= least)


# Each takes the truth, the predictions, and the probabilities.
OF_TWO_CLASSES = {
    "ppv": lambda y, p, r: sk.precision_score(y, p),
    "npv": lambda y, p, r: sk.precision_score(y, p, pos_label=0),
    "selection_rate": lambda y, p, r: p.mean(),
    "fbeta(beta=2)": lambda y, p, r: sk.fbeta_score(y, p, beta=2),
    "recall(fpr=0.1)": lambda y, p, r: recall_at(y, r, 0.1),
    "recall(specificity=0.8)": lambda y, p, r: recall_at(y, r, 0.2),
    "recall(precision=0.8)": lambda y, p, r: curve(y, r, 1, 0, 0.8),
    "precision(recall=0.8)": lambda y, p, r: curve(y, r, 0, 1, 0.8),
    "precision(top=0.1)": lambda y, p, r: in_top(y, r) / 10,
    "recall(top=0.1)": lambda y, p, r: in_top(y, r) / y.sum(),
    "lift(top=0.1)": lambda y, p, r: in_top(y, r) / 10 / y.mean(),
    "cost(fp=2,fn=Amount,tp=-1)": lambda y, p, r: np.mean(2 * (p > y) + AMOUNTS * (p < y) - p * y),
    "net_benefit(threshold=0.2)": lambda y, p, r: np.mean((r >= 0.2) * (y - (1 - y) / 4)),
    "calibration_slope": lambda y, p, r: glm(y, r, True),
    "calibration_intercept": lambda y, p, r: glm(y, r, False),
    "oe_ratio": lambda y, p, r: y.sum() / r.sum(),
}
OF_FOUR_CLASSES = {
    "kappa(weights=quadratic)": lambda y, p, r: sk.cohen_kappa_score(y, p, weights="quadratic"),
    "kappa(weights=linear)": lambda y, p, r: sk.cohen_kappa_score(y, p, weights="linear"),
    "top_k_accuracy": lambda y, p, r: sk.top_k_accuracy_score(y, r),
    "top_k_accuracy(k=3)": lambda y, p, r: sk.top_k_accuracy_score(y, r, k=3),
}
OF_VALUES = {
    "poisson_deviance": lambda y, p, r: sk.mean_poisson_deviance(y, p),
    "gamma_deviance": lambda y, p, r: sk.mean_gamma_deviance(y, p),
    "tweedie_deviance(power=1.5)": lambda y, p, r: sk.mean_tweedie_deviance(y, p, power=1.5),
    "tweedie_deviance(power=-1)": lambda y, p, r: sk.mean_tweedie_deviance(y, p, power=-1),
    "pinball(quantile=0.9)": lambda y, p, r: sk.mean_pinball_loss(y, p, alpha=0.9),
}
ORACLES = OF_TWO_CLASSES | OF_FOUR_CLASSES | OF_VALUES
EVERY_METRIC = [*METRICS, *ORACLES]


def outcomes_for(name):
    rng, rows = np.random.default_rng(0), np.arange(ROWS)
    if name in OF_VALUES or (name in METRICS and METRICS[name].task == "regression"):
        truth = rng.lognormal(size=ROWS)
        return Outcomes(
            ValueTarget("y", truth), truth, truth * rng.lognormal(0, 0.3, ROWS), rows=rows
        )
    count = 4 if name in OF_FOUR_CLASSES or name.endswith(("macro", "weighted", "ovo")) else 2
    risks = rng.dirichlet(np.ones(count), ROWS)
    truth = np.array([rng.choice(count, p=row) for row in risks])
    target = ClassTarget(
        "y", truth, Categories("y", truth, np.arange(count)), 1 if count == 2 else None
    )
    return Outcomes(target, truth, risks.argmax(axis=1), risks, rows=rows)


def built(name, target):
    return choose_metrics(
        [request_from_flag(name, ())], Dataset("", np.arange(0), target), (), lambda *_: AMOUNTS
    )[0]


@pytest.mark.parametrize("name", ORACLES)
def test_each_agrees_with_its_oracle(name):
    found = outcomes_for(name)
    risks = found.probabilities[:, 1] if name in OF_TWO_CLASSES else found.probabilities
    expected = ORACLES[name](found.truth, found.predicted, risks)
    assert built(name, found.target).score(found) == pytest.approx(expected, rel=1e-7)


def test_every_family_has_an_oracle():
    """Those of rankings and forecasts have files of their own."""
    for family in (family for family in FAMILIES if not family.prefers_values):
        start = (
            f"{family.name}({family.example.partition('=')[0]}" if family.example else family.name
        )
        assert any(name.startswith(start) for name in ORACLES), start


def scored_rows(rows=200):
    rng = np.random.default_rng(3)
    frame = classes(
        rows, Amount=rng.lognormal(3, 1, rows), site=np.arange(rows) % 20, w=rng.random(rows)
    )
    frame.assign(p=expit(2.4 * frame["a"]), half=frame["site"] < 10).to_csv("data.csv", index=False)
    return pd.read_csv("data.csv")


@pytest.mark.parametrize(
    "command",
    ["holdout --by half", "cv --repeats 1 --group site --weight w", "bootstrap --draws 10"],
)
def test_each_has_an_interval_in_a_command_that_fits(command):
    scored_rows()
    flags = " ".join(f"--metric '{name}'" for name in OF_TWO_CLASSES)
    found = report(
        f"{command} data.csv LogisticRegression --target y --feature a {flags} -o page.html"
    )
    for name in OF_TWO_CLASSES:
        score = metric(found, name)
        assert score["low"] <= score["estimate"] <= score["high"] and score["low"] < score["high"]
    assert found["ideal"] == {"calibration_slope": 1, "calibration_intercept": 0, "oe_ratio": 1}
    assert "Decision curve" in Path("page.html").read_text()


def test_the_external_validation_of_given_risks():
    scored_rows(2_000)
    line = "score data.csv --target y --proba p -o page.html --require"
    found = report(f"{line} '0.8 <= calibration_slope <= 1.3'")
    assert limits(metric(found, "calibration_slope"))[0] > 0.8
    page = Path("page.html").read_text()
    assert "how the risks are spread" in page and "Decision curve" not in page
    report(f"{line} '0.5 <= calibration_slope <= 0.7'", code=1)
    report(f"{line} '2 > calibration_slope > 1.5'", code=1)
    estimate = metric(found, "calibration_slope")["estimate"]
    for rule in (
        f"0.5 <= calibration_slope <= {estimate + 0.02}",
        f"{estimate - 0.01} <= calibration_slope <= {estimate + 0.01}",
    ):
        assert report(f"{line} '{rule}'", code=3)["gates"][0]["needed"] > 2_000


def test_a_threshold_is_tuned_on_a_cost_with_a_column():
    frame = scored_rows()
    model = "{estimator: LogisticRegression, features: [a], search: {threshold: [0.05, 0.5, 0.95]}}"
    write("spec.yaml", f"target: y\nmetrics: [cost(fp=2, fn=Amount), f1]\nmodels:\n  m: {model}")
    line = (
        "nested data.csv spec.yaml --repeats 1 --cache cache --require 'cost(fp=2, fn=Amount) <= 9'"
    )
    found = report(line)
    assert found["models"]["m"]["selected"] == {"threshold": 0.05}
    assert found["higher_is_better"] == {"cost(fp=2,fn=Amount)": False, "f1": True}
    frame.assign(Amount=0.01).to_csv("data.csv", index=False)
    assert report(line)["models"]["m"]["selected"] == {"threshold": 0.95}
    frame.assign(Amount=frame["Amount"].mask(frame.index == 2)).to_csv("data.csv", index=False)
    refused(line, "data.csv, line 4", "'Amount' is missing")


def test_the_shipped_cost_example_beats_the_usual_threshold():
    found = report(f"compare {sample('payments')} --repeats 1")
    assert found["verdict"]["winner"] == "tuned"


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("--metric fbeta", "fbeta(beta=2)"),
        ("--metric 'fbeta(2)'", "fbeta(beta=2)"),
        ("--metric 'recall(fpr=5)'", "from 0 to 1"),
        ("--metric 'recall(fpr=0.1,top=0.1)'", "recall(top=0.1)"),
        ("--metric 'accuracy(k=2)'", "takes no parameters"),
        ("--metric 'cost(fn=Amont)'", "'Amount'"),
        ("--metric top_k_accuracy", "three or more"),
        ("--metric poisson_deviance", "for regression"),
        ("--metric oe_ratio", "cannot rank models"),
        ("--require 'p.oe_ratio >= w.oe_ratio'", "best at 1"),
    ],
)
def test_mistakes_are_named(options, phrase):
    scored_rows()
    refused(f"score data.csv --target y --proba p --proba w {options}", phrase)


def test_a_metric_without_a_direction_cannot_tune():
    scored_rows()
    spec(models={"m": {"estimator": "LogisticRegression", "search": {"C": [1, 2]}}})
    refused("nested data.csv spec.yaml --metric calibration_slope", "cannot choose among")


def test_the_tables_show_the_name_that_was_asked_for():
    scored_rows()
    line = (
        "score data.csv --target y --proba p --proba w --metric sensitivity --by half -o page.html"
    )
    assert list(report(line)["models"]["p"]["metrics"]) == ["recall"]
    assert "sensitivity" in run(line).out and "sensitivity" in Path("page.html").read_text()


OWN = """
    import numpy as np

    def profit(truth, risks, Amount, fee, sample_weight=None):
        return np.average((risks >= 0.5) * ((truth == "yes") * Amount - fee), weights=sample_weight)
"""


def test_a_function_reads_columns_parameters_weights_and_probabilities():
    frame = scored_rows()
    write("costs.py", OWN)
    gains = (frame["p"] >= 0.5) * ((frame["y"] == "yes") * frame["Amount"] - 2)
    expected = np.average(gains, weights=frame["w"])
    flag = "costs:profit(Amount=Amount,fee=2)"
    found = report(
        f"score data.csv --target y --proba p --weight w --metric '{flag}:higher:probabilities'"
    )
    assert metric(found, flag)["estimate"] == pytest.approx(expected)
    keys = {
        "function": "costs:profit",
        "name": "cost",
        "direction": "higher",
        "needs": "probabilities",
        "columns": ["Amount"],
        "params": {"fee": 2},
        "pooled": True,
        "range": [-99, float("inf")],
    }
    spec(weight="w", metrics=[keys], models={"m": {"column": "p", "proba": True}})
    score = metric(report("cv data.csv spec.yaml --repeats 1 --require 'cost >= 0'"), "cost")
    assert (score["estimate"], score["pooled"]) == (pytest.approx(expected), True)
    spec(metrics=[keys | {"range": [0, 1]}], models={"m": {"column": "p", "proba": True}})
    refused("cv data.csv spec.yaml", "outside its range of 0 to 1")


def test_optimism_is_that_of_harrells_loop_on_the_same_draws():
    from resample_cli.records import Dataset

    frame = classes(ROWS)
    X, y = frame[["a", "b"]].to_numpy(), (frame["y"] == "yes").to_numpy(float)
    spec(models={"m": {"estimator": "LogisticRegression", "preprocess": "none"}})
    scores = {"roc_auc": sk.roc_auc_score, "calibration_slope": lambda y, r: glm(y, r, True)}
    line = "--estimate optimism --draws 10 --metric roc_auc --metric calibration_slope"
    found = report(f"bootstrap data.csv spec.yaml {line}")
    dataset = Dataset("", np.arange(ROWS), ValueTarget("y", y))
    draws = [split.train() for split in bootstrap_of(dataset, 10, 0).plan(dataset).splits]
    risks = [LogisticRegression().fit(X[rows], y[rows]).predict_proba(X)[:, 1] for rows in draws]
    apparent = LogisticRegression().fit(X, y).predict_proba(X)[:, 1]
    for name, score in scores.items():
        gaps = [score(y[rows], r[rows]) - score(y, r) for rows, r in zip(draws, risks, strict=True)]
        expected = pytest.approx(score(y, apparent) - np.mean(gaps), abs=1e-6)
        assert found["bootstrap"]["m"][name]["optimism_corrected"] == expected
        assert metric(found, name)["estimate"] == expected
    assert not warning(found, "memorising-model")
    trees = report(
        "bootstrap data.csv DecisionTreeClassifier --target y --estimate optimism --draws 10"
    )
    assert warning(trees, "memorising-model")
    line = "bootstrap data.csv DecisionTreeClassifier --target y --draws 10"
    asked = report(f"{line} --estimate .632+")
    assert "The .632+ score is then too good" in warning(asked, "memorising-model")
    default = report(line)
    assert default["plan"]["estimate"] == "oob" and not warning(default, "memorising-model")
    assert default["models"] == report(f"{line} --estimate oob")["models"] != asked["models"]


def test_a_model_that_is_all_but_perfect_on_new_rows_too_does_not_memorise():
    y = np.arange(48) % 2
    table(x=20 * y + np.random.default_rng(0).normal(size=48), y=y)
    found = report("bootstrap data.csv GaussianNB --target y --draws 10 --metric brier")
    assert 0 < metric(found, "brier")["estimate"] < 1e-20
    assert not warning(found, "memorising-model")


@pytest.mark.parametrize(
    "command", ["holdout", "cv --repeats 1", "bootstrap --draws 20 --estimate optimism"]
)
def test_a_net_benefit_that_acting_on_all_would_match_warns(command):
    classes(400)
    line = (
        f"{command} data.csv LogisticRegression --target y --metric 'net_benefit(threshold={{}})'"
    )
    message = warning(report(line.format(0.001)), "no-better-than-constant")
    assert "does not clearly beat acting on every case" in message
    assert float(message.partition(" against ")[2][:5]) == pytest.approx(0.5, abs=0.02)
    assert not warning(report(line.format(0.45)), "no-better-than-constant")
