import numpy as np
import pandas as pd
import pytest
from harness import (
    classes,
    doubt_codes,
    graduates,
    limits,
    metric,
    refused,
    report,
    spec,
    table,
    values,
    warning,
    write,
)
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier


def draws(count, rows, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.integers(0, rows, rows) for _ in range(count)]


def test_risk_against_a_plain_implementation():
    frame = classes(80)
    x, y = frame[["a", "b"]].to_numpy(), frame.y.to_numpy()

    def predicted(train):
        return DecisionTreeClassifier(random_state=2).fit(x[train], y[train]).predict(x)

    errors = [np.delete(predicted(drawn) != y, drawn).mean() for drawn in draws(40, 80, 2)]
    on_all = predicted(np.arange(80))
    apparent, oob, chance = (on_all != y).mean(), np.mean(errors), (on_all[:, None] != y).mean()
    weight = 0.632 / (1 - 0.368 * (oob - apparent) / (chance - apparent))
    expected = {
        "apparent": apparent,
        "oob": oob,
        "b632": 0.368 * apparent + 0.632 * oob,
        "b632_plus": (1 - weight) * apparent + weight * oob,
    }
    spec(metrics=["error", "accuracy"], models={"m": "DecisionTreeClassifier"})
    found = report("bootstrap data.csv spec.yaml --draws 40 --seed 2 --estimate .632+")
    assert metric(found, "error")["scores"] == pytest.approx(errors)
    assert found["bootstrap"]["m"]["error"] == pytest.approx(expected)
    assert found["bootstrap"]["m"]["accuracy"] == pytest.approx(
        {k: 1 - v for k, v in expected.items()}
    )
    assert metric(found, "error")["estimate"] == pytest.approx(expected["b632_plus"])
    low, high = limits(metric(found, "error"))
    assert low < expected["b632_plus"] < oob < high
    chosen = report("bootstrap data.csv spec.yaml --draws 40 --seed 2 --estimate oob")
    assert metric(chosen, "error")["estimate"] == pytest.approx(oob)


def test_632_plus_is_not_fooled_by_a_model_that_memorises_noise():
    classes(200, signal=0)
    risk = report("bootstrap data.csv ExtraTreeClassifier --target y --draws 50")["bootstrap"]
    for name in ("accuracy", "roc_auc", "balanced_accuracy", "f1"):
        assert risk["ExtraTreeClassifier"][name]["b632"] > 0.64
        assert risk["ExtraTreeClassifier"][name]["b632_plus"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "share"), [(10, 0.349), (100, 0.366), (1000, 0.368)])
def test_the_share_of_rows_out_of_bag(rows, share):
    values(rows)
    plan = report("bootstrap data.csv DummyRegressor --target y --metric mae")["plan"]
    assert plan["oob_share_expected"] == pytest.approx(share, abs=5e-4)
    assert plan["oob_share"] == pytest.approx(share, abs=0.02)


@pytest.mark.slow
def test_the_slopes_reference_interval():
    graduates()
    found = report(
        "bootstrap data.csv LinearRegression --target salary --feature gpa --statistic coef"
    )
    slope = found["statistics"]["LinearRegression.coef[gpa]"]
    assert (slope["estimate"], *limits(slope)) == pytest.approx(
        (10.4957, 7.7235, 13.0239), abs=5e-5
    )


@pytest.mark.slow
def test_coefficients_come_back_through_linear_steps_and_name_categories():
    frame = values(kind=["p", "q"] * 40)
    steps = ["MinMaxScaler", "PCA"]
    curved = {"steps": ["PolynomialFeatures"], "estimator": "Ridge"}
    spec(
        models={
            "m": {"steps": steps, "estimator": "LinearRegression", "drop": ["kind"]},
            "k": "Ridge",
            "curved": curved,
        }
    )
    found = report("bootstrap data.csv spec.yaml --statistic coef --draws 20")
    expected = np.linalg.lstsq(np.column_stack([np.ones(80), frame.a, frame.b]), frame.y)[0]
    names = ("m.intercept", "m.coef[a]", "m.coef[b]")
    assert [found["statistics"][name]["estimate"] for name in names] == pytest.approx(expected)
    assert "k.coef[kind=q]" in found["statistics"]
    assert "'curved'" in warning(found, "no-coefficients")
    refused("bootstrap data.csv spec.yaml --model curved --statistic coef", "linear")


def test_logistic_coefficients_are_for_the_positive_class():
    frame = classes(labels=("stay", "churn"))
    scaler = StandardScaler().fit(frame[["a", "b"]])
    fit = LogisticRegression().fit(scaler.transform(frame[["a", "b"]]), frame.y == "churn")
    spec(positive="churn", models={"m": "LogisticRegression"})
    found = report("bootstrap data.csv spec.yaml --statistic coef --draws 5")["statistics"]
    assert found["m.coef[a]"]["estimate"] == pytest.approx(fit.coef_[0, 0] / scaler.scale_[0])


@pytest.mark.slow
@pytest.mark.parametrize("method", ["percentile", "bca"])
@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("mean(y)", lambda a, y: y.mean()),
        ("std(y)", lambda a, y: y.std(ddof=1)),
        ("median(y)", lambda a, y: np.median(y)),
        ("quantile(y, 0.8)", lambda a, y: np.quantile(y, 0.8)),
        ("corr(a, y)", lambda a, y: stats.pearsonr(a, y).statistic),
    ],
)
def test_statistics_of_columns_equal_scipys(name, function, method):
    frame = values(40)
    data, rng = (frame.a.to_numpy(), frame.y.to_numpy()), np.random.default_rng(0)
    expected = stats.bootstrap(data, function, paired=True, n_resamples=300, method=method, rng=rng)
    found = report(f"bootstrap data.csv --statistic '{name}' --draws 300 --interval {method}")[
        "statistics"
    ][name]
    assert limits(found) == pytest.approx(tuple(expected.confidence_interval))
    assert found["se"] == pytest.approx(expected.standard_error)
    assert found["bias"] == pytest.approx(expected.bootstrap_distribution.mean() - function(*data))


@pytest.mark.slow
def test_bca_of_a_coefficient_equals_scipys():
    frame = values(30)
    expected = stats.bootstrap(
        (frame.a, frame.y),
        lambda a, y: np.polyfit(a, y, 1)[0],
        paired=True,
        n_resamples=200,
        rng=np.random.default_rng(0),
    )
    spec(features=["a"], models={"m": "LinearRegression"})
    found = report("bootstrap data.csv spec.yaml --statistic coef --draws 200 --interval bca")
    assert limits(found["statistics"]["m.coef[a]"]) == pytest.approx(
        tuple(expected.confidence_interval)
    )


def test_the_cluster_bootstrap_is_wider_on_repeated_rows():
    once = values(30)
    pd.concat([once.assign(g=range(30))] * 9).to_csv("copies.csv", index=False)
    truth, by_row, by_group = (
        report(f"bootstrap {source} --statistic 'mean(y)'")["statistics"]["mean(y)"]["se"]
        for source in ("data.csv", "copies.csv", "copies.csv --group g")
    )
    assert by_group == pytest.approx(truth)
    assert by_row == pytest.approx(truth / 3, rel=0.1)


def test_the_users_own_function_and_its_undefined_draws():
    table(kind=["rare"] + ["usual"] * 19, y=range(20))
    write(
        "mine.py",
        """
        def gap(frame):
            means = frame.groupby("kind").y.mean()
            return means["usual"] - means["rare"]
        """,
    )
    found = report("bootstrap data.csv --statistic mine:gap --draws 100")
    gap = found["statistics"]["mine:gap"]
    assert (gap["estimate"], gap["undefined_draws"]) == (
        10,
        sum(0 not in drawn for drawn in draws(100, 20)),
    )
    assert str(gap["undefined_draws"]) in warning(found, "undefined-draws")


def test_draws_without_a_score_are_counted():
    table(x=range(20), y=[1, 0, 0, 0, 0] * 4)
    found = report("bootstrap data.csv LogisticRegression --target y --draws 50")
    assert 0 < metric(found, "roc_auc")["estimate"] < 1
    assert "roc_auc" in warning(found, "undefined-draws")


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("", "nothing to bootstrap"),
        ("--statistic coef", "need a model"),
        ("--statistic 'meen(y)'", "mean(COL)"),
        ("--statistic 'mean(z)'", "no column 'z'"),
        ("--statistic 'quantile(y, 90)'", "from 0 to 1"),
        ("--statistic 'mean(y)' --metric mae", "--metric does not apply"),
        ("Ridge --target y --interval bca", "--interval bca does not apply"),
    ],
)
def test_refusals(flags, phrase):
    values()
    refused(f"bootstrap data.csv {flags}", phrase)


@pytest.mark.slow
@pytest.mark.parametrize("estimate", ["oob", ".632+"])
def test_draws_with_an_undefined_row_loss_are_not_quietly_left_out(estimate):
    table(x=range(30), y=range(30))
    found = report(
        f"bootstrap data.csv Ridge --target y --estimate {estimate} --require 'mape < 0.9'", code=1
    )
    assert "zero" in warning(found, "undefined-metric")


def test_a_statistic_that_never_varies_and_coefficients_on_the_log_scale_warn():
    values(passed=1)
    assert warning(
        report("bootstrap data.csv --statistic 'mean(passed)' --draws 9"), "misleading-interval"
    )
    spec(models={"m": {"estimator": "Ridge", "target_transform": "log"}})
    assert warning(
        report("bootstrap data.csv spec.yaml --statistic coef --draws 9"), "log-coefficients"
    )


@pytest.mark.parametrize(
    ("every", "status", "written", "blocked_by"),
    [
        (12, "timeout", np.nan, ["missing-targets"]),
        (3, "ok", np.nan, ["missing-targets"]),
        (3, "HTTP 500", 5, ["possible-missing"]),
        (12, "ok", np.nan, None),
        (12, "timeout", 900, None),
    ],
)
def test_calls_without_a_real_latency(every, status, written, blocked_by):
    is_odd, usual = np.arange(600) % every == 0, np.random.default_rng(0).gamma(9, 30, 600)
    table(ms=np.where(is_odd, written, usual), status=np.where(is_odd, status, "ok"))
    found = report("""bootstrap data.csv --require '"mean(ms)" <= 400'""", int(bool(blocked_by)))
    assert (found["gates"][0].get("blocked_by") or None) == blocked_by


def test_a_ceiling_on_errors_of_both_signs():
    table(error=np.random.default_rng(0).normal(-3, 2, 300))
    refused("""bootstrap data.csv --require '"mean(error)" <= 5'""", "[backward-rule]")
    report("""bootstrap data.csv --require '-5 <= "mean(error)" <= 5'""")


def test_days_as_groups_lift_the_doubt_of_an_undeclared_time():
    rng, day = np.random.default_rng(0), np.repeat(np.arange(120), 20)
    delay = rng.normal(10, 3, 120)[day] + rng.normal(0, 3, len(day))
    table(year=2013, month=1 + day // 28, day=1 + day % 28, n=day * 7 % 120, delay=delay)
    line = "bootstrap data.csv --statistic 'mean(delay)' --draws 200"
    said = warning(report(line), "possible-time")
    assert "'year' with 'month' and 'day'" in said
    assert "as the group" in said
    for group in ("n", "month"):
        assert not warning(report(f"{line} --group {group}"), "possible-time")


def test_a_function_need_not_get_an_unreadable_column():
    table(a=range(100), least=["some" if row == 5 else row / 4 for row in range(100)])
    write("own.py", "def width(rows): return rows.shape[1] + rows['a'].mean() / 1000")
    line = "bootstrap data.csv --statistic own:width --draws 200"
    refused(line, "--drop 'least'")
    assert report(f"{line} --drop least")["statistics"]["own:width"]["estimate"] == 1.0495
    refused("bootstrap data.csv --statistic 'mean(a)' --drop least", "no model is given")


@pytest.mark.parametrize(
    ("where", "code"), [("ms!=", 1), ("status=ok", 1), ("status!=timeout", 1), ("site=a", 0)]
)
def test_a_filter_may_not_drop_a_statistic_s_failed_calls(where, code):
    has_failed, usual = np.arange(600) % 3 == 0, np.random.default_rng(0).gamma(9, 30, 600)
    status, site = np.where(has_failed, "timeout", "ok"), np.where(has_failed, "b", "a")
    table(ms=np.where(has_failed, np.nan, usual), status=status, site=site)
    found = report(f"""bootstrap data.csv --where {where} --require '"mean(ms)" <= 400'""", code)
    assert bool(warning(found, "unequal-selection")) == bool(code)


@pytest.mark.parametrize(("when_trained", "codes"), [(0.98, ["duplicate-rows"]), (0.75, [])])
def test_a_statistic_of_training_rows(when_trained, codes):
    rng = np.random.default_rng(0)
    is_trained = rng.random(900) < 0.6
    correct = rng.random(900) < np.where(is_trained, when_trained, 0.75)
    table(correct=correct.astype(int), split=np.where(is_trained, "train", "test"))
    assert doubt_codes("bootstrap data.csv --statistic 'mean(correct)' --draws 200") == codes


def test_the_intercept_of_a_linear_booster_holds_its_base_score():
    frame = values()
    params = {"booster": "gblinear", "n_estimators": 30}
    spec(models={"m": {"estimator": "xgboost.XGBRegressor", "params": params}})
    found = report("bootstrap data.csv spec.yaml --statistic coef --draws 5")["statistics"]
    line = np.linalg.lstsq(frame[["a", "b"]].assign(one=1), frame.y, rcond=None)[0]
    assert found["m.intercept"]["estimate"] == pytest.approx(line[2], abs=0.01)
