"""Rules that a good model meets, but that would let any other through as well."""

import joblib
import numpy as np
import pytest
from harness import (
    classes,
    refused,
    report,
    run,
    table,
    warning,
    write,
)
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def blockers(line, rule, is_blocked):
    return report(f"{line} --require '{rule}'", code=int(is_blocked))["gates"][0].get("blocked_by")


@pytest.mark.parametrize(
    ("rule", "is_blocked"),
    [("mae <= 40", True), ("mse <= 1600", True), ("mae <= 0.5", False), ("mse <= 40", False)],
)
def test_a_bound_in_dollars_on_their_logarithm(rng, rule, is_blocked):
    signal, noise = rng.normal(0, [[1], [0.3]], (2, 500))
    table(y=5 + signal + noise, p=5 + signal)
    found = blockers("score data.csv --target y --pred p", rule, is_blocked)
    assert (found == ["no-better-than-constant"]) == is_blocked


@pytest.mark.parametrize(("reach", "is_blocked"), [(99_999, True), (2, False)])
def test_intervals_that_cover_everything(rng, reach, is_blocked):
    signal, noise = rng.normal(0, [[5], [1]], (2, 500))
    table(y=signal + noise, p=signal, lo=signal - reach, hi=signal + reach)
    line = "score data.csv --target y --pred p --low lo --high hi"
    found = blockers(line, "coverage(level=0.8) >= 0.75", is_blocked)
    assert (found == ["no-better-than-constant"]) == is_blocked


@pytest.mark.parametrize(
    ("lowest", "bound", "is_blocked"), [(1, 0.6, True), (1, 0.93, False), (0, 0.6, False)]
)
def test_grades_that_start_at_one(rng, lowest, bound, is_blocked):
    grades = rng.integers(0, 3, 2_000)
    table(query=np.arange(2_000) // 10, y=grades + lowest, p=grades + rng.normal(0, 0.7, 2_000))
    found = blockers(
        "score data.csv --target y --pred p --group query", f"ndcg >= {bound}", is_blocked
    )
    assert (found == ["no-better-than-constant"]) == is_blocked


@pytest.mark.parametrize("line", ["cv data.csv LogisticRegression", "score data.csv --proba p"])
@pytest.mark.parametrize(
    ("negatives", "rule", "is_blocked"),
    [(300, "precision", True), (330, "precision", False), (300, "roc_auc", False)],
)
def test_precision_in_an_undersampled_table(rng, line, negatives, rule, is_blocked):
    y = rng.permutation(np.repeat([0, 1], [negatives, 300]))
    table(p=1 / (1 + np.exp(1 - 2 * y - rng.normal(size=len(y)))), y=y)
    found = blockers(f"{line} --target y --positive 1", f"{rule} >= 0.7", is_blocked)
    assert (found == ["uneven-weights"]) == is_blocked


def test_a_spec_whose_rules_were_commented_out():
    classes(200)
    start = "target: y\nmodels: {m: LogisticRegression}\nrequire:"
    write("spec.yaml", f"{start}\n  # - accuracy >= 0.6\n")
    refused("holdout data.csv spec.yaml", "[vacuous-rule]", "spec.yaml, line 3")
    report("cv data.csv spec.yaml --require 'accuracy >= 0.6'")
    write("spec.yaml", f"{start} []\n")
    report("holdout data.csv spec.yaml")


@pytest.mark.parametrize(
    ("bound", "is_blocked"),
    [
        ("'new.roc_auc >= 0.6'", False),
        ("'new.accuracy >= 0.6'", False),
        ("'new.roc_auc >= 0.5'", True),
        ("'new.accuracy >= 0.4'", True),
        ("'new.specificity >= 0.3'", True),
        ("'0.5 <= new.oe_ratio <= 2'", True),
        ("'new.roc_auc >= 0.6' --on-inconclusive pass", False),
        ("'new.roc_auc >= {auc}' --on-inconclusive pass", True),
    ],
)
def test_only_a_bound_that_a_broken_model_misses_lifts_shared_code(bound, is_blocked):
    frame = classes(600, labels=(0, 1))
    model = LogisticRegression().fit(frame[["a"]][:200], frame.y[:200])
    frame[200:].to_csv("data.csv", index=False)
    auc = roc_auc_score(frame.y[200:], model.decision_function(frame[["a"]][200:]))
    for name in ("old", "new"):
        joblib.dump(model, f"{name}.joblib")
    line = "compare data.csv old=old.joblib new=new.joblib --target y --require"
    line += f" {bound.format(auc=round(auc, 3))} --require"
    found = report(f"{line} 'new.roc_auc >= old.roc_auc - 0.01'", int(is_blocked))
    assert (found["gates"][-1].get("blocked_by") == ["shared-code"]) == is_blocked


@pytest.mark.parametrize(
    ("shift", "rule", "code"),
    [
        (-30, "mean_error <= 1", 2),
        (-30, "-40 <= mean_error <= 1", 0),
        (-2, "mean_error <= 1", 0),
        (30, "mean_error >= -1", 2),
        (30, "mean_error <= 1", 1),
    ],
)
def test_one_bound_on_a_metric_that_is_best_at_0(rng, shift, rule, code):
    y = rng.normal(500, 100, 500)
    table(y=y, p=y + rng.normal(shift, 5, 500))
    result = run(f"score data.csv --target y --pred p --require='{rule}'")
    assert (result.code, "Bound both sides" in result.err) == (code, code == 2)


def test_the_score_to_beat_is_that_of_the_best_constant():
    y = np.random.default_rng(0).normal(20, 3, 300)
    table(y=y, said=np.linspace(19, 21, 300))
    found = report("score data.csv --target y --pred said --require 'mae <= 5'", 1)
    best = np.abs(y - np.median(y)).mean()
    assert f"would have mae {best:.3g}" in warning(found, "no-better-than-constant")
