"""The frozen records that the stages hand to one another."""

from resample_cli.records.arrays import Floats, Ints, Mask, digest
from resample_cli.records.data import (
    MAX_CATEGORIES,
    Categories,
    ColumnStatistic,
    Dataset,
    Feature,
    Target,
    Task,
)
from resample_cli.records.model import THRESHOLD, Candidate, Component, Model
from resample_cli.records.plan import JACKKNIFE_PARTS, Design, Plan, Progress, Split, tested_lines
from resample_cli.records.predictions import PREDICTION_COLUMNS, Export, Outcomes, Predictions
from resample_cli.records.rule import Rule, Term

__all__ = [
    "JACKKNIFE_PARTS",
    "MAX_CATEGORIES",
    "PREDICTION_COLUMNS",
    "THRESHOLD",
    "Candidate",
    "Categories",
    "ColumnStatistic",
    "Component",
    "Dataset",
    "Design",
    "Export",
    "Feature",
    "Floats",
    "Ints",
    "Mask",
    "Model",
    "Outcomes",
    "Plan",
    "Predictions",
    "Progress",
    "Rule",
    "Split",
    "Target",
    "Task",
    "Term",
    "digest",
    "tested_lines",
]
