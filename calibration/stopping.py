"""What stopping early changes: the same sample with the default repeats, and with all of them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from calibration import truth
from calibration.gating import UNBLOCKED
from calibration.learners import model_spec
from calibration.trial import Record, Trial, doubts_about
from resample_cli.report import Interval, ReportData

KINDS = ("score", "difference", "subgroup", "gap")
STOPPED, EVERY = "stopped early", "every repeat"


def _bands(frame: pd.DataFrame, everyone: pd.DataFrame) -> pd.Series:
    """The thirds of the feature that has the most values."""
    column = everyone[truth.feature_names(everyone)].select_dtypes("number").nunique().idxmax()
    edges = [-np.inf, *everyone[column].quantile([1 / 3, 2 / 3]), np.inf]
    return pd.cut(frame[column], edges, labels=["low", "middle", "high"]).astype(str)


def _truths(trial: Trial, name: str) -> dict[str, float]:
    everyone = trial.everyone
    own, tree = (trial.fit(trial.sample, learner) for learner in (trial.cell.learner, "small tree"))
    bands = {
        band: own.scores(rows, [name])[name]
        for band, rows in everyone.groupby(_bands(everyone, everyone))
    }
    score = own.scores(everyone, [name])[name]
    difference = score - tree.scores(everyone, [name])[name]
    values = (score, difference, bands["high"], float(np.ptp(list(bands.values()))))
    return dict(zip(KINDS, values, strict=True))


def _intervals(report: ReportData, name: str) -> dict[str, Interval]:
    own, (pair,) = report.models["own"], report.comparisons
    subgroup = own.slices["band=high"].metrics[name]
    values = (own.metrics[name], pair.difference, subgroup, own.gaps["band"][name])
    return dict(zip(KINDS, values, strict=True))


def _rules(kind: str, name: str, true: float) -> list[str]:
    """The truth lies on the bound of both, so neither should pass."""
    left = {"subgroup": f"own.{name}[band=high]", "gap": f"own.gap({name}, band)"}
    right = f"{true:.9f}"
    if kind == "difference":
        right = f"tree.{name} {'+' if true > 0 else '-'} {abs(true):.9f}"
    return [f"{left.get(kind, f'own.{name}')} {sign} {right}" for sign in (">", "<")]


def stopping(trial: Trial) -> Iterator[Record]:
    """A rule decides when a run stops, so each sample is gated on one kind of figure, in turn."""
    (name,), kind = trial.metrics, KINDS[trial.number % len(KINDS)]
    features, true = truth.feature_names(trial.sample), _truths(trial, name)
    trial.sample["band"] = _bands(trial.sample, trial.everyone)
    models = {
        model: {**model_spec(learner, trial.population.classifies), "features": features}
        for model, learner in (("own", trial.cell.learner), ("tree", "small tree"))
    }
    gate = {"require": _rules(kind, name, true[kind]), "ignore": UNBLOCKED}
    plain = trial.run_models("compare", models, by="band")
    gated = whole = trial.run_models("compare", models, by="band", **gate)
    if gated.plan is not None and gated.plan.splits < 25:
        whole = trial.run_models("compare", models, by="band", repeats=5, **gate)
    for how, report, judged in ((STOPPED, plain, gated), (EVERY, whole, whole)):
        for of, found in _intervals(report, name).items():
            yield trial.observed(report, name, found, true[of]) | {"of": f"{of}, {how}"}
        below, above = (one.outcome == "pass" for one in judged.gates)
        outcome = {"below": below, "above": above, "passed": below or above}
        yield {"of": f"gate on {kind}, {how}", "doubts": doubts_about(judged, name), **outcome}
