"""Lags of the target that are too short for the forecast, each beside one that is long enough."""

import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes, report, table, warning

LINE = "data.csv Ridge --target y --time day"


def leaks(target_of, lag, flags, stores=1):
    rng, parts = np.random.default_rng(0), []
    for store in range(stores):
        today = pd.Series(rng.normal(20, 3, 300))
        y = target_of(today)
        columns = {"day": range(300), "today": today, "lag": y.shift(lag), "y": y}
        parts.append(pd.DataFrame(columns).assign(store=f"s{store}").dropna(subset="y"))
    pd.concat(parts).sort_values("day").to_csv("data.csv", index=False)
    return warning(report(f"{flags} {LINE} {'--group store' * (stores > 1)}"), "leakage")


def noisy(today):
    return today + np.random.default_rng(int(1e6 * today[0])).normal(0, 3, len(today))


@pytest.mark.parametrize("command", ["cv", "holdout"])
@pytest.mark.parametrize("stores", [1, 12])
def test_a_lag_within_the_gap(command, stores):
    said = leaks(noisy, 5, f"{command} --gap 6", stores)
    assert "'lag' is the target of 5 periods earlier, but --gap leaves" in said
    assert "leakage" in doubt_codes(f"{command} --gap 6 {LINE} {'--group store' * (stores > 1)}")
    assert not leaks(noisy, 7, f"{command} --gap 6", stores)
    assert not leaks(noisy, 1, command, stores)


@pytest.mark.parametrize("total", ["sum", "mean"])
def test_a_lag_within_the_periods_that_the_target_adds_up(total):
    def ahead(today):
        return today.rolling(14).agg(total).shift(-14)

    assert "adds up the next 14 values of 'today'" in leaks(ahead, 13, "cv")
    assert "leakage" in doubt_codes(f"cv {LINE}")
    assert not leaks(ahead, 14, "cv")


@pytest.mark.parametrize("is_a_lag", [True, False])
def test_the_last_value_is_a_fair_baseline_even_if_it_tells_nothing(is_a_lag):
    signal, noise, other = np.random.default_rng(0).normal(size=(3, 301))
    y = signal + noise
    table(day=range(300), y=y[1:], model=signal[1:], naive=(y if is_a_lag else other)[:-1])
    line = "score data.csv --target y --time day --interval batch-means --pred naive --pred model"
    gate = report(f"{line} --require 'model.mae <= naive.mae'", code=int(not is_a_lag))["gates"][0]
    assert gate.get("blocked_by", []) == ["broken-baseline"] * (not is_a_lag)


@pytest.mark.parametrize(("error", "is_doubted"), [(1, False), (0.05, True)])
def test_series_of_unlike_sizes_are_easy_to_tell_apart(error, is_doubted):
    rng, (year, country) = np.random.default_rng(0), np.divmod(np.arange(300), 30)
    y = 1_000 * (1 + country) + 3 * year + rng.normal(size=300)
    table(year=year, country=country, y=y, p=y + rng.normal(0, error, 300))
    found = report("score data.csv --target y --pred p --time year --group country")
    assert ("over 99.9%" in warning(found, "leakage")) == is_doubted


@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"]])
@pytest.mark.parametrize("shift", [1, 0])
def test_last_years_state_of_a_law_that_is_never_repealed(labels, shift):
    year, state = np.divmod(np.arange(1_000), 50)
    passed = np.random.default_rng(0).integers(2, 30, 50)[state]
    law, earlier = (np.take(labels, year - lag >= passed) for lag in (0, shift))
    table(year=year, state=state, earlier=earlier, y=law)
    line = "cv data.csv LogisticRegression --target y --time year --group state --dry-run"
    assert bool(warning(report(line), "leakage")) == (shift == 0)


@pytest.mark.parametrize("kind", ["interpolated", "measured", "smooth", "carried forward"])
def test_a_target_that_was_measured_every_fifth_day(kind):
    day = np.arange(600)
    measured = pd.Series(np.random.default_rng(0).normal(50, 10, 600))
    sparse = measured.where(day % 5 == 0)
    y = {
        "interpolated": sparse.interpolate(),
        "measured": measured,
        "smooth": 50 + 10 * np.sin(day / 60),
        "carried forward": sparse.ffill(),
    }[kind]
    table(day=day, a=np.random.default_rng(1).normal(size=600), y=np.round(y, 3))
    said = warning(report("cv data.csv Ridge --target y --time day --dry-run"), "leakage")
    assert ("interpolated" in said) == (kind == "interpolated")


@pytest.mark.parametrize("decimals", [3, -1])
def test_the_lag_of_a_smooth_series_is_no_mean_of_the_target(decimals):
    y = pd.Series(np.random.default_rng(0).normal(3, 4, 600).cumsum()).round(decimals)
    table(day=range(599), lag=y[:-1].to_numpy(), y=y[1:].to_numpy())
    line = "cv data.csv Ridge --target y --time day --task regression --dry-run"
    assert not warning(report(line), "leakage")


def test_the_lag_of_steady_growth_is_no_window():
    y = 1.01 ** np.arange(600) + np.random.default_rng(0).normal(0, 0.001, 600)
    table(day=range(599), lag=y[:-1], y=y[1:])
    said = warning(report("cv data.csv Ridge --target y --time day --dry-run"), "leakage")
    assert "adds up" not in said
