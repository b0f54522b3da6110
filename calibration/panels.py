"""Backtests of many series, judged on the next window of all the series that they stand for."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import resample_cli
from calibration.gating import differences_of_rules
from calibration.public import RealPanel
from calibration.simulated import Array
from calibration.trial import Record, Trial

MODELS = ("naive", "trend")
# The intervals are meant to cover 80%.
NORMAL_QUANTILE, MISS_COST = 1.2816, 2 / 0.2


def _forecasts(earlier: Array, season: int, horizon: int) -> dict[str, Array]:
    """The last season again; the same, moved by the last two seasons' trend; and their limits."""
    changes = earlier[:, season:] - earlier[:, :-season]
    naive = np.tile(earlier[:, -season:], horizon)[:, :horizon]
    trend = naive + changes[:, -2 * season :].mean(axis=1, keepdims=True)
    reach = NORMAL_QUANTILE * changes.std(axis=1, keepdims=True)
    found = {"naive": naive, "trend": trend}
    return found | {
        f"{name} {side}": found[name] + sign * reach
        for name in MODELS
        for side, sign in (("low", -1), ("high", 1))
    }


def _true_scores(earlier: Array, actual: Array, season: int, model: str) -> dict[str, float]:
    """Apart from the product's formulas."""
    found, changes = _forecasts(earlier, season, actual.shape[1]), np.diff(earlier)
    errors, low, high = actual - found[model], found[f"{model} low"], found[f"{model} high"]
    misses = np.maximum(low - actual, 0) + np.maximum(actual - high, 0)
    return {
        "mase": np.mean(np.abs(errors).mean(axis=1) / np.abs(changes).mean(axis=1)),
        "rmsse": np.mean(np.sqrt((errors**2).mean(axis=1) / (changes**2).mean(axis=1))),
        "coverage(level=0.8)": np.mean(misses == 0),
        "winkler(level=0.8)": np.mean(high - low + MISS_COST * misses),
    }


def _long(start: int, columns: dict[str, Array]) -> pd.DataFrame:
    units, steps = np.indices(columns["y"].shape)
    flat = {name: values.ravel() for name, values in columns.items()}
    return pd.DataFrame({"unit": units.ravel(), "step": start + steps.ravel(), **flat})


def backtest(trial: Trial) -> Iterator[Record]:
    """The cell's rows count series. Eight windows have a quarter of a season, and one has all."""
    panel, folds = trial.population, trial.options["folds"]
    assert isinstance(panel, RealPanel)
    everyone, season = panel.values, panel.lags
    horizon = max(season // 4, 1) if folds > 1 else max(season, 5)
    end = int(trial.rng.integers(3 * season + 5 + folds * horizon, everyone.shape[1] - horizon + 1))
    values = everyone[trial.rng.integers(0, len(everyone), trial.cell.rows), :end]
    windows = [
        _long(at, {"y": values[:, at:][:, :horizon], **_forecasts(values[:, :at], season, horizon)})
        for at in range(end - folds * horizon, end, horizon)
    ]
    windows = [window.assign(cutoff=window["step"].min()) for window in windows]
    true = {
        model: _true_scores(everyone[:, :end], everyone[:, end : end + horizon], season, model)
        for model in MODELS
    }
    names = [*trial.metrics, "coverage(level=0.8)"]
    rules = [f"naive.{name} <= trend.{name}" for name in trial.metrics]
    with differences_of_rules() as differences:
        report = resample_cli.score(
            pd.concat(windows, ignore_index=True),
            target="y",
            preds=MODELS,
            lows=[f"{model} low" for model in MODELS],
            highs=[f"{model} high" for model in MODELS],
            train_data=_long(0, {"y": values}),
            fold_column="cutoff" if folds > 1 else None,
            metrics=names,
            require=rules,
            **panel.roles,
        )
    for name in names:
        found = report.models["trend"].metrics[name]
        yield trial.observed(report, name, found, float(true["trend"][name]))
    is_one_cutoff = any(
        one.code == "few-periods" and one.level == "doubt" for one in report.warnings
    )
    for name, found in differences.items():
        difference = float(true["naive"][name] - true["trend"][name])
        record = trial.observed(report, f"difference in {name}", found, difference)
        yield record | {"doubts": record["doubts"] + ["few-periods"] * is_one_cutoff}
