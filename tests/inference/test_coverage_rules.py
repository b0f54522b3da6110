"""The rules that make intervals cover on real tables, each against a formula written out here."""

import numpy as np
import pandas as pd
import pytest
from harness import classes, limits, metric, report, spec, table, values, warning, write
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

ERROR = """
    import numpy as np

    def miss(truth, predicted):
        return np.abs(truth - predicted).mean()
"""


ERRATIC = """
    from sklearn.linear_model import Ridge

    class Erratic(Ridge):
        "Its training rows decide whether it is far off."

        def predict(self, X):
            return super().predict(X) + 2 * (int(self.intercept_ * 1e6) % 2)
"""


def absolute_errors(model):
    """From p.csv: the errors with their split and row, and by row and repeat."""
    lines = pd.read_csv("p.csv").query("model == @model")
    lines["error"] = (lines["truth"] - lines["prediction"]).abs()
    return lines.assign(repeat=lines["split"] // 5)


def differences():
    first, second = absolute_errors("a"), absolute_errors("b")
    return first.assign(error=first["error"].to_numpy() - second["error"].to_numpy())


def standard_error(found):
    pair = found["comparisons"][0]
    return pair["difference"]["estimate"] / pair["statistic"]


def test_average_precision_is_pooled_over_each_repeat():
    rng = np.random.default_rng(0)
    table(a=rng.normal(size=1_000), y=(np.arange(1_000) < 20).astype(int))
    line = "cv data.csv LogisticRegression --target y --metric average_precision"
    found = metric(report(f"{line} --predictions p.csv"), "average_precision")
    repeats = pd.read_csv("p.csv").groupby(lambda line: line // 1_000)
    expected = np.mean([average_precision_score(one["truth"], one["p_1"]) for _, one in repeats])
    assert found["estimate"] == pytest.approx(expected)
    assert found["low"] < 0.02 < found["high"]
    assert np.mean(found["scores"]) > 1.4 * expected


@pytest.mark.slow
def test_scores_whose_scale_differs_by_fold_are_pooled_by_their_ranks():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=603)
    y = (2 * signal + rng.logistic(size=603) > 1.5).astype(int)
    table(a=signal, y=y, g=np.arange(603) // 3, side=np.arange(603) % 2)
    flat = {"estimator": "LogisticRegression", "params": {"C": 1e-6}, "features": ["a"]}
    spec(models={"flat": flat}, metrics=["average_precision", "roc_auc"])
    found = report("cv data.csv spec.yaml --by side")
    true = average_precision_score(y, signal)
    assert metric(found, "average_precision")["estimate"] == pytest.approx(true, abs=0.02)
    in_subgroup = found["models"]["flat"]["slices"]["side=0"]["metrics"]["roc_auc"]["estimate"]
    assert in_subgroup == pytest.approx(roc_auc_score(y[::2], signal[::2]), abs=0.02)
    assert not warning(found, "pooled-auc")
    assert "may be far too low" in warning(report("cv data.csv spec.yaml --group g"), "pooled-auc")
    line = "cv data.csv LogisticRegression --target y --group g --metric average_precision"
    assert not warning(report(line), "pooled-auc")


def test_unequal_groups_get_the_jackknife_and_fewer_degrees_of_freedom():
    sizes = np.array([200, 60, 30, *[5] * 12])
    groups, rng = np.repeat(np.arange(15), sizes), np.random.default_rng(1)
    marks = rng.normal(size=15)[groups] + rng.normal(size=len(groups))
    table(g=groups, mark=marks)
    found = report("score data.csv --value mark --group g")
    left_out = np.array([marks[groups != group].mean() for group in range(15)])
    error = np.sqrt(14 / 15 * ((left_out - marks.mean()) ** 2).sum())
    reach = stats.t.ppf(0.975, sizes.sum() ** 2 / (sizes**2).sum() - 1) * error
    assert limits(metric(found, "mean")) == pytest.approx(marks.mean() + np.array([-1, 1]) * reach)
    assert "15 groups of 'g', so unequal in size that they count as 3" in warning(
        found, "few-groups"
    )


def test_a_heavy_group_counts_as_a_large_one():
    weights, rng = np.array([40, 12, 6, *[1] * 12]), np.random.default_rng(1)
    groups = np.repeat(np.arange(15), 5)
    marks = rng.normal(size=15)[groups] + rng.normal(size=75)
    line = "score data.csv --value mark --group g"
    table(g=groups.repeat(weights[groups]), mark=marks.repeat(weights[groups]))
    repeated = report(line)
    table(g=groups, mark=marks, w=weights[groups])
    weighted = report(f"{line} --weight w")
    assert limits(metric(weighted, "mean")) == pytest.approx(limits(metric(repeated, "mean")))
    assert "they count as 3" in warning(weighted, "few-groups")


def test_one_run_of_folds_takes_a_scores_variance_from_the_rows_but_not_a_differences():
    values(200)
    spec(models={"a": "Ridge", "b": "KNeighborsRegressor"}, metrics=["mae"])
    found = report("compare data.csv spec.yaml --repeats 1 --predictions p.csv")
    errors = absolute_errors("a")["error"]
    reach = stats.t.ppf(0.975, 24) * np.sqrt(5 * errors.var() / 200 * (1 / 25 + 1 / 4))
    score = metric(found, "mae", "a")
    assert score["low"] == pytest.approx(errors.mean() * np.exp(-reach / errors.mean()))
    assert score["method"] == "delta+log"
    pair = found["comparisons"][0]
    assert pair["p"] == pytest.approx(2 * stats.t.sf(abs(pair["statistic"]), 4))


def test_a_fold_column_keeps_the_corrected_t_although_its_sites_differ_little():
    frame = values(200, site=np.arange(200) % 5)
    table(**frame.assign(y=frame["y"] + 0.3 * frame["site"]))
    write("own.py", ERROR)
    line = "cv data.csv Ridge --target y --fold-column site --metric own:miss:lower"
    (found,) = report(line)["models"]["Ridge"]["metrics"].values()
    reach = stats.t.ppf(0.975, 4) * np.std(found["scores"], ddof=1) * np.sqrt(1 / 5 + 1 / 4)
    assert found["high"] - found["estimate"] >= reach * (1 - 1e-9)
    assert found["high"] - found["estimate"] > 2.7 * 0.6 / np.sqrt(200)


TREES = {"estimator": "ExtraTreesRegressor", "params": {"n_estimators": 3}}
RESEEDED = {**TREES, "params": {"n_estimators": 3, "random_state": 99}}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rival", "are_similar", "is_narrower"),
    [(RESEEDED, True, True), ("erratic.Erratic", True, False), ("DummyRegressor", False, False)],
)
def test_a_difference_gains_the_instability_and_similar_models_lose_the_noise_of_refitting(
    rival, are_similar, is_narrower
):
    values(200)
    write("erratic.py", ERRATIC)
    spec(models={"a": rival, "b": TREES}, metrics=["mae"])
    found = report("compare data.csv spec.yaml --predictions p.csv")
    gaps = differences()
    between_folds = gaps.groupby("split")["error"].mean().var()
    between_rows = gaps.groupby("repeat")["error"].var().mean() / 200
    averaged = gaps.groupby("row")["error"].mean().var() / 200
    plain = max(between_folds * (1 / 25 + 1 / 4), 1.3 * between_rows)
    assert (averaged < 0.4 * between_rows) == are_similar
    noise = between_rows - averaged
    likeness = np.clip((noise / between_rows - 0.45) / 0.2, 0, 1)
    expected = plain - likeness * noise + max(between_folds - (5 + likeness) * between_rows, 0)
    assert standard_error(found) ** 2 == pytest.approx(expected)
    assert (expected < plain) == is_narrower


def test_a_bootstrap_of_independent_rows_loses_the_noise_of_refitting():
    values(200)
    line = "bootstrap data.csv DecisionTreeRegressor --target y --metric mae --estimate oob"
    score = metric(report(f"{line} --draws 25 --predictions p.csv"), "mae")
    lines = absolute_errors("DecisionTreeRegressor")
    draws = lines.groupby("split")["error"]
    between_rows = draws.var().mean() / 200
    centred = lines["error"] - draws.transform("mean")
    averaged = (centred.groupby(lines["row"]).mean() ** 2).sum() / (200 * 199)
    plain = max(draws.mean().var() * (1 / 25 + 0.582), between_rows)
    reach = stats.t.ppf(0.975, 24) * np.sqrt(plain - (between_rows - averaged))
    estimate = draws.mean().mean()
    assert score["low"] == pytest.approx(estimate * np.exp(-reach / estimate))
    assert averaged < 0.6 * between_rows


def wide(make, rows):
    noise = np.random.default_rng(5).normal(size=(20, rows))
    make(rows, **{f"x{i}": column for i, column in enumerate(noise)})


@pytest.mark.parametrize("flags", ["", "--repeats auto", "--final-test 0.2"])
def test_many_features_get_many_folds_by_default(flags):
    wide(values, 60)
    line = "cv data.csv Ridge --target y"
    found = report(f"{line} {flags}")
    assert found["plan"]["description"].startswith("25 folds")
    assert not warning(found, "many-features")
    assert "Use --folds 25 --repeats 1." in warning(report(f"{line} --folds 5"), "many-features")


@pytest.mark.parametrize("flags", ["", "--folds 5"])
def test_a_saved_baseline_of_many_features_keeps_its_own_folds(flags):
    wide(values, 60)
    saved = report(f"cv data.csv Ridge --target y --predictions old.csv {flags}")
    for features in ("", "--feature x0"):
        found = report(f"compare data.csv old=old.csv new=Ridge --target y {features}")
        own, kept = (
            metric(one, "mae", name)["scores"] for one, name in ((found, "old"), (saved, "Ridge"))
        )
        assert own == kept[: len(own)]


@pytest.mark.slow
def test_many_folds_are_not_advised_where_one_would_lack_a_class():
    wide(classes, 40)
    message = warning(report("cv data.csv LogisticRegression --target y"), "many-features")
    assert "--interval conservative-z" in message and "--folds" not in message
