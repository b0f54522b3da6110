import numpy as np
import pandas as pd
import pytest
from harness import classes, limits, metric, refused, report, run, spec, table, values
from statsmodels.stats.proportion import proportion_confint

from resample_cli.gates.syntax import parse_rule
from resample_cli.records import Term

SCORE = "score data.csv --target truth --pred said --metric accuracy"


def right_of(right, rows):
    truth = np.arange(rows) % 2
    table(
        truth=truth,
        said=truth ^ (np.arange(rows) >= right),
        half=np.where(np.arange(rows) < rows / 2, "first", "second"),
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "flags", "outcome", "code"),
    [
        # 170 of 200: accuracy 0.85, from 0.794 to 0.893.
        ("accuracy >= 0.79", "", "pass", 0),
        ("accuracy >= 0.80", "", "inconclusive", 3),
        ("accuracy >= 0.89", "", "inconclusive", 3),
        ("accuracy >= 0.90", "", "fail", 1),
        ("error < 0.21", "", "pass", 0),
        ("error <= 0.10", "", "fail", 1),
        ("accuracy >= 0.89", "--on-inconclusive pass", "inconclusive", 0),
        ("accuracy >= 0.90", "--on-inconclusive pass", "fail", 1),
        ("accuracy >= 0.85", "--gate-on estimate", "pass", 0),
        ("accuracy > 0.85", "--gate-on estimate", "fail", 1),
        ("accuracy[half=first] >= 0.96", "", "pass", 0),
        ("accuracy[Half=SECOND] >= 0.8", "", "fail", 1),
    ],
)
def test_outcomes_and_exit_codes(rule, flags, outcome, code):
    right_of(170, 200)
    (gate,) = report(f"{SCORE} --require '{rule}' {flags}", code)["gates"]
    assert (gate["rule"], gate["model"], gate["outcome"]) == (rule, "said", outcome)


def test_a_failure_outranks_an_inconclusive_rule_and_is_explained_on_standard_error():
    right_of(170, 200)
    result = run(f"{SCORE} --require 'accuracy >= 0.8' --require 'accuracy >= 0.95' --format json")
    assert result.code == 1
    assert "fail: accuracy >= 0.95: said has 0.850" in result.err


def test_the_rows_that_an_inconclusive_rule_asks_for_would_settle_it():
    right_of(170, 200)
    needed = report(f"{SCORE} --require 'accuracy >= 0.82'", 3)["gates"][0]["needed"]
    assert proportion_confint(0.85 * needed, needed, method="wilson")[0] > 0.84
    assert proportion_confint(0.85 * needed * 0.7, needed * 0.7, method="wilson")[0] < 0.84
    classes(g=np.arange(120) // 3)
    assert (
        "groups would settle"
        in run("cv data.csv SVC --target y --group g --require 'accuracy > 0.73'").err
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    ["compare", "compare --test-size 0.3", "cv", "nested", "holdout", "bootstrap --draws 20"],
)
def test_a_model_against_itself_is_no_worse_and_not_better(command):
    classes()
    spec(
        models={"old": "SVC", "new": "SVC"},
        require=["new.f1 >= old.f1", "new.roc_auc >= old.roc_auc - 0.01"],
    )
    report(f"{command} data.csv spec.yaml")
    gates = report(f"{command} data.csv spec.yaml --require 'new.accuracy > old.accuracy'", 1)[
        "gates"
    ]
    assert [gate["outcome"] for gate in gates] == ["pass", "pass", "fail"]


@pytest.mark.slow
def test_a_paired_rule_uses_the_interval_of_the_difference():
    values()
    spec(models={"base": "DummyRegressor", "old": "Ridge", "new": "Lasso"})
    line = "compare data.csv spec.yaml --metric mae"
    low, high = limits(report(line)["comparisons"][2]["difference"])
    for margin, code in ((-low + 1e-6, 0), (-low - 1e-6, 3), (-high - 1e-6, 1)):
        report(f"{line} --require 'new.mae <= old.mae + {margin}'", code)
    found = report(f"{line} --require 'r2 > 0' --require 'old.mse < base.mse'")
    assert [gate["model"] for gate in found["gates"]] == ["old", "new", "old"]
    assert list(found["models"]["old"]["metrics"]) == ["mae", "r2", "mse"]


def test_rules_on_statistics_and_on_a_table_of_scores():
    values()
    spec(models={"line": "LinearRegression"})
    rules = """--require '"line.coef[a]" > 0' --require '"line.coef[b]" > 0' """
    rules += """--require '"mean(y)" < 0'"""
    gates = report(f"bootstrap data.csv spec.yaml --draws 100 {rules}", 1)["gates"]
    assert [gate["outcome"] for gate in gates] == ["pass", "inconclusive", "fail"]
    refused(
        """bootstrap data.csv spec.yaml --dry-run --require '"line.coef[c]" > 0'""", "no statistic"
    )
    table(a=[0.8, 0.82, 0.81, 0.83], b=[0.7, 0.71, 0.72, 0.7])
    report("rank data.csv --rows folds --require 'a.score > b.score' --require 'score > 0.6'")


def test_subgroups_come_from_the_same_predictions():
    frame = classes(sex=["female", "male", None] * 40)
    found = report("cv data.csv SVC --target y --by sex --predictions p.csv")
    lines = pd.read_csv("p.csv")
    sex = frame.sex.fillna("(missing)").to_numpy()[lines.row]
    slices = found["models"]["SVC"]["slices"]
    assert list(slices) == ["sex=female", "sex=male", "sex=(missing)"]
    for value, expected in (lines.truth == lines.prediction).groupby(sex).mean().items():
        part = slices[f"sex={value}"]
        assert (part["rows"], part["metrics"]["accuracy"]["estimate"]) == (
            40,
            pytest.approx(expected),
        )
        assert np.ptp(limits(part["metrics"]["accuracy"])) > np.ptp(
            limits(metric(found, "accuracy"))
        )


def test_a_subgroup_within_one_period_has_an_interval():
    values(200, t=np.arange(200) // 20)
    report("cv data.csv Ridge --target y --time t --require 'mae[t=9] < 5'")


@pytest.mark.slow
def test_a_gate_never_passes_by_accident():
    classes(labels=(0, 0, 1), era=["old"] * 100 + ["new"] * 20, t=range(120))
    lenient = "--on-inconclusive pass --ignore vacuous-rule --require"
    spec(models={"never": {"estimator": "LogisticRegression", "threshold": 1}})
    assert (
        "never predicts"
        in report(f"cv data.csv spec.yaml {lenient} 'precision <= 1'", 1)["gates"][0]["reason"]
    )
    untested = report(
        f"holdout data.csv spec.yaml --time t --test-size 20 {lenient} 'accuracy[era=old] >= 0'", 1
    )
    assert "no such row" in untested["gates"][0]["reason"]
    spec(
        models={
            "good": "SVC",
            "bad": {"estimator": "KNeighborsClassifier", "params": {"n_neighbors": 999}},
        }
    )
    gates = report(f"cv data.csv spec.yaml {lenient} 'accuracy >= 0'", 4)["gates"]
    assert [gate["outcome"] for gate in gates] == ["pass", "fail"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "phrase"),
    [
        ("acuracy > 0.5", "Did you mean 'accuracy'"),
        ("svn.accuracy > 0.5", "Did you mean 'svm'"),
        ("accuracy[sax=f] > 0.5", "Did you mean 'sex'"),
        ("accuracy[sex=x] > 0.5", "subgroup is empty"),
        ("rmse < 1", "regression"),
        ("neg_log_loss > -0.1", "losses are positive"),
        ("error <= 20", "could never fail"),
        ("accuracy = 0.5", ">="),
        ("accuracy > 80%", "0.8"),
        ("accuracy > 1e999", "finite"),
        ("accuracy > __import__(1)", "no metric"),
        ("accuracy > 1 + 1", "cannot be read"),
        ("accuracy > f1", "both models"),
        ("svm.accuracy > tuned.f1", "different metrics"),
        ("accuracy > 0.5", "resample nested"),
    ],
)
def test_a_rule_that_cannot_be_judged_is_refused_before_any_fit(rule, phrase):
    classes(sex=["f", "m"] * 60)
    spec(models={"svm": "SVC", "tuned": {"estimator": "SVC", "search": {"C": [1, 2]}}})
    refused(f"cv data.csv spec.yaml --dry-run --require '{rule}'", phrase)


def test_a_rule_that_would_apply_to_no_model_is_refused():
    classes()
    refused("cv data.csv DummyClassifier --target y --require 'accuracy > 0'", "no model")
    refused("cv data.csv SVC --target y --gate-on estimate", "no rule")


def test_the_syntax_of_names():
    assert parse_rule('"svm-rbf".f1>=.7', "").left == Term("f1", "svm-rbf")
    assert parse_rule("old.forest.f1 ≥ 1", "").left == Term("f1", "old.forest")
    assert parse_rule('f1["a=b" = "x]""y"] < 1', "").left == Term("f1", None, ("a=b", 'x]"y'))
    assert parse_rule("f1[income=<=50K] < -1e-3", "").left.subgroup == ("income", "<=50K")


@pytest.mark.slow
def test_strict_and_ignore():
    classes(labels=[0] * 9 + [1])
    line = "holdout data.csv SVC --target y --metric accuracy"
    assert run(line).code == 0
    assert "warning [unbalanced-accuracy]" in run(line).err
    assert run(f"{line} --quiet").err == ""
    assert "--ignore unbalanced-accuracy" in run(f"{line} --strict").err
    assert run(f"{line} --strict").code == 1
    assert report(f"{line} --strict --ignore unbalanced-accuracy")["warnings"] == []
    misspelt = run(f"{line} --strict --ignore unbalanced")
    assert (misspelt.code, "Did you mean 'unbalanced-accuracy'" in misspelt.err) == (1, True)


def test_an_interval_without_width_passes_no_rule():
    right_of(4, 4)
    report(f"{SCORE} --interval percentile --require 'accuracy > 0.99'", 3)


def test_two_models_that_give_a_few_rows_the_same_labels_are_not_the_same_model():
    classes(signal=9)
    spec(
        models={
            "old": "LogisticRegression",
            "new": {"estimator": "LogisticRegression", "params": {"C": 2}},
        }
    )
    found = report(
        "compare data.csv spec.yaml --test-size 12 --require 'new.accuracy >= old.accuracy - 0.01'",
        3,
    )
    assert found["comparisons"][0]["table"][0][1] == found["comparisons"][0]["table"][1][0] == 0


@pytest.mark.parametrize(
    "rule",
    ["new.recall >= old.recall - 0.01", "new.cost(fp=1,fn=50) <= old.cost(fp=1,fn=50) + 0.01"],
)
@pytest.mark.parametrize("flag", ["--pred", "--proba"])
def test_equal_labels_do_not_show_that_two_models_are_one(rule, flag):
    labels = [0] * 6 + [1] * 9 + [0] * 485
    table(y=[1] * 15 + [0] * 485, old=labels, new=labels)
    found = report(f"score data.csv --target y {flag} old {flag} new --require '{rule}'", 3)
    assert found["comparisons"][0]["difference"]["low"] < 0


def test_two_thresholds_of_one_model_have_identical_scores_but_not_predictions():
    classes()
    models = {
        name: {"estimator": "GaussianNB", "threshold": cut}
        for name, cut in (("a", 0.2), ("b", 0.8))
    }
    spec(models=models)
    found = report("compare data.csv spec.yaml --metric roc_auc --repeats 1")
    assert found["comparisons"][0]["note"] == "identical scores"
