"""One replication of a cell: its sample, its runs of the product, and its records."""

import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.model_selection import GroupShuffleSplit, train_test_split

import resample_cli
from calibration import truth
from calibration.cells import Cell
from calibration.learners import model_spec
from calibration.simulated import Simulated
from resample_cli.report import Interval, ReportData, Score

# What a replication saw of one interval, or of one test. It is stored as JSON.
Record = dict[str, Any]


STRONGER = 4
# These doubts say that an interval cannot be trusted.
DISTRUST_CODES = ("few-groups", "uneven-weights", "wandering-series", "dominated-loss")

_once: dict[str, Any] = {}


@dataclass
class Trial:
    cell: Cell
    number: int

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng([zlib.crc32(self.cell.name.encode()), self.number])
        self.population, self.metrics = self.cell.source, self.cell.metrics.split()
        self.options = {"metrics": self.metrics, "seed": self.number, **self.cell.options}

    def once(self, compute: Callable[["Trial"], Any]) -> Any:
        """What all replications of a cell share. It has a random stream of its own."""
        key = f"{self.cell.name} {compute.__name__}"
        if key not in _once:
            _once[key] = compute(Trial(self.cell, 2**31))
        return _once[key]

    def draw(self) -> pd.DataFrame:
        frame = self._with_weights(self.population.draw(self.rng, self.cell.rows))
        if "w" in frame and "unit" in frame:
            frame["w"] = self.rng.lognormal(0, 1.5, frame["unit"].max() + 1)[frame["unit"]]
        if isinstance(self.population, Simulated) and self.population.weight_spread:
            frame["w"] = self.rng.lognormal(0, self.population.weight_spread, len(frame))
        if "fold_column" in self.options:
            frame["fold"] = self.rng.permutation(len(frame)) % 5
        if "by" in self.options:
            frame["segment"] = np.where(_in_subgroup(frame), "inside", "outside")
        return frame

    @cached_property
    def sample(self) -> pd.DataFrame:
        return self.draw()

    @cached_property
    def everyone(self) -> pd.DataFrame:
        frame = self._with_weights(self.population.everyone(self.rng, self.cell.rows, self.sample))
        return frame[_in_subgroup(frame)] if "by" in self.options else frame

    def _with_weights(self, frame: pd.DataFrame) -> pd.DataFrame:
        if "weight" not in self.options:
            return frame
        # Weights that a sample's rows or groups get by lot average out in the whole population.
        are_by_lot = isinstance(self.population, Simulated) and self.population.weight_spread
        return frame.assign(w=1.0 if "unit" in frame or are_by_lot else weights_of(frame))

    def judged_rows(self, report: ReportData) -> pd.DataFrame:
        """The rows of the truth. In time order, they are the next test window."""
        assert report.plan is not None and report.plan.test_rows
        if "time" in self.population.roles:
            return self.everyone.head(round(report.plan.test_rows))
        return self.everyone

    def run(
        self, command: str, columns: Mapping[str, Sequence[str]] | None = None, **more: Any
    ) -> ReportData:
        keys = model_spec(self.cell.learner, self.population.classifies)
        columns = columns or {"m": truth.feature_names(self.sample)}
        models = {name: {**keys, "features": own} for name, own in columns.items()}
        return self.run_models(command, models, **more)

    def run_models(self, command: str, models: Mapping[str, Any], **more: Any) -> ReportData:
        spec = {"target": "y", **self.population.roles, "models": models}
        options = {key: value for key, value in self.options.items() if key != "rows"}
        return getattr(resample_cli, command)(self.sample, spec, jobs=1, **(options | more))

    def fit(self, frame: pd.DataFrame, learner: str = "", **details: Any) -> truth.Fitted:
        details["is_weighted"] = "weight" in self.options
        return truth.fit(
            self.population, learner or self.cell.learner, frame, self.number, **details
        )

    def blocks(self, stronger: bool) -> dict[str, list[str]]:
        """The features of equally good models or, with `stronger`, of a better one as the last."""
        assert isinstance(self.population, Simulated)
        numbers = [*range(self.cell.models - 1), STRONGER if stronger else self.cell.models - 1]
        return {f"m{number}": self.population.block(number) for number in numbers}

    def observed(self, report: ReportData, name: str, found: Interval, true: float) -> Record:
        """An interval beside the truth, with what decides whether a gate would pass it."""
        record = {"of": name, "truth": true, **figures(found)}
        record["doubts"] = doubts_about(report, name.split()[-1])
        if name.startswith("difference") or name in report.higher_is_better:
            record["is_higher_better"] = report.higher_is_better.get(name.split()[-1])
        if isinstance(found, Score) and name in report.higher_is_better and _has_folds(report):
            record |= {"pooled": found.pooled, **textbook(found.estimate, found.scores, report)}
        return record


def figures(found: Interval) -> Record:
    return found.model_dump(include=set(Interval.model_fields))


def doubts_about(report: ReportData, metric: str) -> list[str]:
    """The codes that would block a gate on this metric, since its interval cannot be trusted."""
    codes = {
        notice.code
        for notice in (*report.warnings, *report.accepted)
        if notice.level == "doubt" and metric in (notice.metrics or [metric])
    }
    return [code for code in DISTRUST_CODES if code in codes]


def weights_of(frame: pd.DataFrame) -> pd.Series:
    """Sampling weights that depend on the target, as when its high values were oversampled."""
    return 1 / (
        0.15 + special.expit(2 * (frame["y"] - (0.5 if frame["y"].dtype.kind == "i" else 10)))
    )


def _in_subgroup(frame: pd.DataFrame) -> pd.Series:
    return frame["x1"] > 0.5


def _has_folds(report: ReportData) -> bool:
    assert report.plan is not None
    return report.plan.splits > 1 and (report.plan.test_rows or 0) > 1 and not report.bootstrap


def textbook(estimate: float | None, scores: Sequence[float | None], report: ReportData) -> Record:
    """The naive t and the plain corrected t, from the same splits."""
    values, plan = np.array([score for score in scores if score is not None]), report.plan
    assert plan is not None and plan.test_rows and plan.train_rows
    if estimate is None or len(values) < 2:
        return {}
    reach = stats.t.ppf((1 + report.level) / 2, len(values) - 1) * values.std(ddof=1)
    shares = {"naive": 0.0, "plain": plan.test_rows / plan.train_rows}
    return {
        name: [estimate + side * reach * math.sqrt(1 / len(values) + share) for side in (-1, 1)]
        for name, share in shares.items()
    }


def tested_model_rows(trial: Trial) -> pd.DataFrame:
    """The training rows of a holdout, by the documented reference."""
    frame, roles = trial.sample, trial.population.roles
    if "time" in roles:
        return frame.iloc[: -math.ceil(len(frame) / 4)]
    if "group" in roles:
        splitter = GroupShuffleSplit(1, test_size=0.25, random_state=trial.number)
        return frame.iloc[next(splitter.split(frame, groups=frame["unit"]))[0]]
    classes = frame["y"] if trial.population.classifies else None
    return train_test_split(frame, stratify=classes, random_state=trial.number)[0]
