"""Scaled errors and prediction intervals, against utilsforecast on a frame of statsforecast's."""

import numpy as np
import pandas as pd
import pytest
from harness import limits, metric, refused, report, run, spec
from scipy import stats

ROLES = "--target y --group unique_id --time ds"
BACKTEST = f"score cv.csv {ROLES} --fold-column cutoff --train-data history.csv"
BOTH = "--pred Naive --pred Model"
BOUNDS = "--low Naive-lo-80 --high Naive-hi-80 --low Model-lo-80 --high Model-hi-80"
MONTHS = pd.date_range("2015-01-01", periods=60, freq="MS")


def backtest(series=12, step=3, shocks=0.0, seed=0):
    """Series of very unlike sizes, and forecasts of 3 months from 6 cutoffs."""
    rng = np.random.default_rng(seed)
    sizes = 10 ** rng.uniform(0, 4, (series, 1))
    means = sizes * (10 + np.sin(np.arange(60) * np.pi / 6))
    values = means + sizes * (rng.normal(size=(series, 60)) + shocks * rng.normal(size=60))
    names = [f"s{number}" for number in range(series)]
    history = pd.DataFrame({"unique_id": np.repeat(names, 60), "ds": np.tile(MONTHS, series)})
    history = history.assign(y=values.ravel(), Model=means.ravel(), size=np.repeat(sizes, 60))
    history["Naive"] = history.groupby("unique_id")["y"].shift(12)
    parts = [
        history[history["ds"].isin(MONTHS[start : start + 3])].assign(cutoff=MONTHS[start - 1])
        for start in 40 + step * np.arange(6)
    ]
    frame = pd.concat(parts).sample(frac=1, random_state=0)
    for name, reach in (("Naive", 1.81), ("Model", 1.28)):
        frame[f"{name}-lo-80"] = frame[name] - reach * frame["size"]
        frame[f"{name}-hi-80"] = frame[name] + reach * frame["size"]
    frame.drop(columns="size").to_csv("cv.csv", index=False)
    history[["unique_id", "ds", "y"]].sample(frac=1, random_state=0).to_csv(
        "history.csv", index=False
    )
    return frame.drop(columns="size"), history


def oracle(name, frame, history, season=12, model="Model"):
    """Each series' score at each cutoff, from its history up to that cutoff."""
    from utilsforecast import losses

    found = []
    for cutoff, own in frame.groupby("cutoff"):
        earlier = history[history["ds"] <= cutoff].sort_values(["unique_id", "ds"])
        found.append(getattr(losses, name)(own.drop(columns="cutoff"), [model], season, earlier))
    return pd.concat(found)[model]


@pytest.mark.parametrize("step", [3, 1])
@pytest.mark.parametrize("name", ["mase", "rmsse"])
def test_scaled_errors_are_those_of_utilsforecast(name, step):
    frame, history = backtest(step=step)
    found = report(f"{BACKTEST} {BOTH} --metric '{name}(season=12)' --metric {name}")
    for season, key in ((12, f"{name}(season=12)"), (1, name)):
        expected = oracle(name, frame, history, season).mean()
        assert metric(found, key, "Model")["estimate"] == pytest.approx(expected)


def test_the_history_may_end_at_the_first_cutoff_and_its_later_values_scale_nothing():
    frame, history = backtest()
    line = f"{BACKTEST} --pred Model --metric mase"
    expected = metric(report(line), "mase")["estimate"]
    wild = history["y"].mask(history["ds"] > frame["cutoff"].max(), 1e9)
    for other in (history[history["ds"] <= frame["cutoff"].min()], history.assign(y=wild)):
        other.to_csv("history.csv", index=False)
        assert metric(report(line), "mase")["estimate"] == pytest.approx(expected)


def test_a_backtest_that_is_run_here_has_the_scales_of_each_split():
    frame, history = backtest()
    history[history["ds"] <= frame["ds"].max()].to_csv("data.csv", index=False)
    ridge = {"estimator": "Ridge", "features": ["Model"], "search": {"alpha": [1e9, 1e-6]}}
    spec(group="unique_id", time="ds", models={"Model": {"column": "Model"}, "ridge": ridge})
    line = "compare data.csv spec.yaml --folds 6 --horizon 3 --metric 'rmsse(season=12)'"
    found = report(line)
    expected = oracle("rmsse", frame, history).to_numpy().reshape(6, -1).mean(axis=1)
    assert metric(found, "rmsse(season=12)", "Model")["scores"] == pytest.approx(expected)
    assert found["models"]["ridge"]["selections"] == [{"alpha": 1e-6}] * 6


def test_without_a_group_the_table_is_one_series():
    frame, history = backtest(series=1)
    found = report(f"{BACKTEST.replace('--group unique_id', '')} --pred Model --metric mase")
    assert metric(found, "mase")["estimate"] == pytest.approx(
        oracle("mase", frame, history, 1).mean()
    )


@pytest.mark.parametrize(("flat", "code"), [(1, 0), (4, 1)])
def test_a_series_with_a_flat_history_is_left_out_and_counted(flat, code):
    frame, history = backtest()
    is_flat = history["unique_id"].isin([f"s{number}" for number in range(flat)])
    history.assign(y=history["y"].mask(is_flat, 0.1)).to_csv("history.csv", index=False)
    line = f"{BACKTEST} --pred Model --require 'mase <= 3'"
    found, others = report(line, code), history[~is_flat]
    expected = oracle("mase", frame[frame["unique_id"].isin(others["unique_id"])], others, 1)
    assert metric(found, "mase")["estimate"] == pytest.approx(expected.mean())
    assert found["series"] == {"tested": 12, "without_scale": flat}
    assert f"leave out {flat} of 12 series" in " ".join(run(line).out.split())


@pytest.mark.parametrize("end", ["2018-04", "2030"])
def test_a_history_in_other_units_is_refused(end):
    _, history = backtest()
    history[history["ds"] <= end].assign(y=history["y"] * 1_000).to_csv("history.csv", index=False)
    refused(f"{BACKTEST} --pred Model --metric mase", "one unit")


def test_a_series_that_the_history_lacks_blocks_the_gate():
    _, history = backtest()
    history[history["unique_id"] != "s3"].to_csv("history.csv", index=False)
    (gate,) = report(f"{BACKTEST} --pred Model --require 'mase <= 3'", code=1)["gates"]
    assert gate["blocked_by"] == ["missing-targets"] and "'s3'" in gate["reason"]


def test_the_metrics_of_intervals_and_the_mean_error():
    from utilsforecast import losses

    frame, _ = backtest()
    names = ["width", "coverage(level=0.8)", "winkler(level=0.8)", "mean_error"]
    found = report(f"{BACKTEST} {BOTH} {BOUNDS} {' '.join(f'--metric {n}' for n in names)}")
    expected = [
        (frame["Model-hi-80"] - frame["Model-lo-80"]).mean(),
        losses.coverage(frame, ["Model"], 80)["Model"].mean(),
        losses.winkler_score(frame, ["Model"], 80)["Model"].mean(),
        losses.bias(frame, ["Model"])["Model"].mean(),
    ]
    assert [metric(found, name, "Model")["estimate"] for name in names] == pytest.approx(expected)
    assert found["ideal"] == {"coverage(level=0.8)": 0.8, "mean_error": 0}


def test_coverage_is_gated_on_both_sides_and_by_subgroup():
    rng, side = np.random.default_rng(0), np.arange(4_000) % 2
    p = rng.normal(size=4_000)
    y = p + rng.normal(size=4_000) * (0.7 + 0.6 * side)
    frame = pd.DataFrame({"y": y, "p": p, "lo": p - 1.25, "hi": p + 1.25, "side": side})
    frame.loc[0, "hi"] = frame.loc[0, "y"] = 9.0
    frame.to_csv("data.csv", index=False)
    line = "score data.csv --target y --pred p --low lo --high hi --require"
    found = report(f"{line} '0.75 <= coverage(level=0.8) <= 0.85'")
    covered = int(frame["y"].between(frame["lo"], frame["hi"]).sum())
    wilson = stats.binomtest(covered, 4_000).proportion_ci(method="wilson")
    assert limits(metric(found, "coverage(level=0.8)")) == pytest.approx(wilson)
    found = report(f"{line} '0.75 <= coverage(level=0.8)[side=*] <= 0.85'", code=1)
    assert [gate["outcome"] for gate in found["gates"]] == ["fail", "fail"]


def test_series_that_are_covered_alike_count_as_more_than_one_trial_each():
    backtest()
    line = f"score cv.csv --target y --group unique_id {BOTH} {BOUNDS} --metric width"
    report(f"{line} --require '0.65 <= coverage(level=0.8) <= 0.95'")


def test_two_files_with_one_forecast_differ_by_their_intervals():
    frame, _ = backtest()
    frame = frame.assign(lo=frame["Model-lo-80"], hi=frame["Model-hi-80"])
    frame.to_csv("old.csv", index=False)
    frame.assign(lo=frame["Model"], hi=frame["Model"] * 3).to_csv("new.csv", index=False)
    line = "score old.csv new.csv --id unique_id --id ds --target y --pred Model --low lo --high hi"
    rule = "new.winkler(level=0.8) <= old.winkler(level=0.8)"
    assert report(f"{line} --require '{rule}'", code=1)["gates"][0]["outcome"] == "fail"


@pytest.mark.parametrize("flags", ["", "--interval batch-means"])
def test_the_interval_holds_both_the_shared_shocks_and_the_series_own_levels(flags):
    frame, history = backtest(series=40, shocks=2.0)
    frame["Model"] *= 1 + 0.05 * (frame["unique_id"].str[1:].astype(int) % 10)
    frame.to_csv("cv.csv", index=False)
    found = report(f"{BACKTEST} {BOTH} --metric 'mase(season=12)' {flags}")
    naive, model = (oracle("mase", frame, history, model=name) for name in ("Naive", "Model"))
    gaps = (naive - model).to_numpy().reshape(6, 40)
    variance = sum(stats.sem(gaps.mean(axis=axis)) ** 2 for axis in (0, 1))
    difference = found["comparisons"][0]["difference"]
    assert np.ptp(limits(difference)) > 2 * 1.96 * np.sqrt(variance)
    assert "two-way" in difference["limits_set_by"]


def test_one_cutoff_does_not_show_which_model_is_better_from_the_next():
    backtest()
    line = (
        f"score cv.csv {ROLES} --train-data history.csv {BOTH} --require 'Model.mase <= Naive.mase'"
    )
    assert report(line, code=1)["gates"][0]["blocked_by"] == ["few-periods"]
    report(f"{line} --interval batch-means")


def test_by_step_gives_the_difference_at_each_step():
    frame, history = backtest(step=1)
    line = f"{BACKTEST} {BOTH} --metric 'mase(season=12)' --by step"
    slices = report(line)["comparisons"][0]["slices"]
    assert list(slices) == ["step=1", "step=2", "step=3"]
    second = frame[frame["ds"] == frame["cutoff"] + pd.DateOffset(months=2)]
    naive, model = (oracle("mase", second, history, model=name) for name in ("Naive", "Model"))
    assert slices["step=2"]["estimate"] == pytest.approx((naive - model).mean())
    assert "step=2" in run(line).out.partition("Naive − Model  difference")[2]


def test_a_tie_for_the_next_stretch_does_not_go_to_the_model_that_did_worse():
    backtest(shocks=2.0)
    verdict = report(f"{BACKTEST} {BOTH} --metric 'mase(season=12)'")["verdict"]
    assert (verdict["tied"], verdict["choice"]) == (["Naive", "Model"], "Model")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"score cv.csv {ROLES} --pred Model --metric mase", "--train-data"),
        ("score cv.csv --target y --pred Model --metric mase", "--time"),
        (f"{BACKTEST.replace('--group unique_id', '')} --pred Model --metric mase", "two values"),
        (f"{BACKTEST} --pred Model --metric width", "--low"),
        (f"{BACKTEST} {BOTH} --low Naive-lo-80 --high Naive-hi-80", "for each --pred"),
        (f"{BACKTEST} --pred Model --low Model-hi-80 --high Model-lo-80", "lies above"),
        (f"cv cv.csv Ridge {ROLES} --metric width", "prediction intervals"),
    ],
)
def test_what_has_no_scale_or_no_interval_is_refused(line, words):
    backtest()
    refused(line, words)


def test_a_history_with_many_gaps_blocks_a_scaled_error():
    backtest()
    line = f"{BACKTEST} --pred Model --require 'mase(season=12) <= 9'"
    assert report(line)["outcome"] == "pass"
    pd.read_csv("history.csv").sample(frac=0.5, random_state=0).to_csv("history.csv", index=False)
    assert report(line, 1)["gates"][0]["blocked_by"] == ["missing-targets"]


def test_a_history_may_write_its_dates_otherwise_than_the_forecasts():
    _, history = backtest()
    line = f"{BACKTEST} --pred Model --metric 'mase(season=12)'"
    expected = metric(report(line), "mase(season=12)")["estimate"]
    history[["unique_id", "ds", "y"]].to_csv("history.csv", index=False, date_format="%d/%m/%Y")
    found = report(f"{line} --date-format %d/%m/%Y")
    assert metric(found, "mase(season=12)")["estimate"] == expected


def test_copies_of_the_best_forecasts_do_not_pass():
    frame, _ = backtest(step=1)
    line = f"{BACKTEST} --pred Model --require 'mase(season=12) <= 1.5' --interval batch-means"
    report(line)
    pd.concat([frame, frame.nsmallest(40, "y")]).to_csv("cv.csv", index=False)
    assert report(line, code=1)["gates"][0]["blocked_by"] == ["duplicate-rows"]


def test_blank_actuals_at_the_end_are_no_missing_forecasts():
    frame, history = backtest()
    for name, rows in (("cv.csv", frame), ("history.csv", history[["unique_id", "ds", "y"]])):
        is_blank = (rows.ds == frame.ds.max()) & rows.unique_id.isin(["s0", "s1", "s2", "s3"])
        rows.assign(y=rows.y.mask(is_blank)).to_csv(name, index=False)
    report(f"{BACKTEST} --pred Model --require 'mase(season=12) <= 1.5' --interval batch-means")
