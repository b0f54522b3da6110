"""The frozen records that the stages hand to one another."""

from resample_cli.records.appendix import (
    Appendix,
    CalibrationBin,
    DecisionCurve,
    Diagnostics,
    Points,
    RankingCurves,
)
from resample_cli.records.arrays import Floats, Ints, Mask, digest, label_array
from resample_cli.records.columns import (
    Categories,
    Feature,
    RawColumn,
    SliceColumn,
    Weights,
    effective_size,
)
from resample_cli.records.data import MAX_CATEGORIES, ColumnStatistic, Dataset, History, Origin
from resample_cli.records.finding import Acceptance, Finding
from resample_cli.records.model import THRESHOLD, Candidate, Component, EarlyStopping, Failure
from resample_cli.records.plan import (
    JACKKNIFE_PARTS,
    Plan,
    PlanKind,
    Progress,
    Relabelled,
    Split,
    Validation,
    tested_lines,
)
from resample_cli.records.predictions import PREDICTION_COLUMNS, Export, Outcomes, Predictions
from resample_cli.records.rule import Rule, Term
from resample_cli.records.suspects import Suspect, Suspects
from resample_cli.records.target import ClassTarget, Target, Task, ValueTarget
