"""What a page shows beyond the Report: the stuff of its pictures, and how to repeat the run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from resample_cli.records.arrays import Floats
from resample_cli.records.rule import Rule


class Points(NamedTuple):
    x: Floats
    y: Floats


class RankingCurves(NamedTuple):
    """One class against the rest."""

    roc: Points
    precision_recall: Points
    auc: float
    prevalence: float


class CalibrationBin(NamedTuple):
    stated: float
    observed: float
    low: float
    high: float


class DecisionCurve(NamedTuple):
    """The net benefit at each threshold: of following the model, and of treating everyone."""

    thresholds: Floats
    model: Floats
    everyone: Floats


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """One model's held-out predictions, boiled down to what can be drawn."""

    # How many distinct rows they come from.
    rows: int
    # By class: the positive one, or else each.
    curves: Mapping[str, RankingCurves] = field(default_factory=dict)
    calibration: Sequence[CalibrationBin] = ()
    # For a regression: the predictions, and the actual values.
    scatter: Points | None = None
    # The middles of equal bins of the predicted probability, and the share of rows in each.
    spread: Points | None = None
    decisions: DecisionCurve | None = None
    # The share that happened, smoothed over the stated probabilities.
    smooth_calibration: Points | None = None


@dataclass(frozen=True, eq=False)
class Appendix:
    invocation: str = ""
    # The text of each spec, under the name of its file.
    specs: Sequence[tuple[str, str]] = ()
    rules: Sequence[Rule] = ()
    diagnostics: Mapping[str, Diagnostics] = field(default_factory=dict)
    # By metric: the score of a guess that ignores the features.
    chance: Mapping[str, float] = field(default_factory=dict)
    # Where each split tests one group or one value of a fold column: that column, and its values.
    split_names: tuple[str, Sequence[str]] | None = None
    # Each bootstrapped statistic's value in every draw.
    draws: Mapping[str, Floats] = field(default_factory=dict)
