"""The Report: everything a run found. Its shape is the JSON format."""

from resample_cli.report.codes import CODES, Code, Level
from resample_cli.report.document import (
    FORMAT,
    BootstrapRisk,
    Comparison,
    Contents,
    DataSummary,
    FinalTest,
    Gate,
    ModelFile,
    ModelTiming,
    Omnibus,
    PlanSummary,
    QueryCounts,
    ReportData,
    SavedFacts,
    SeriesCounts,
    Timing,
    Verdict,
    Wins,
)
from resample_cli.report.history import PastModel, PastRun, Trend
from resample_cli.report.models import (
    CandidateResult,
    ClassScores,
    Confusion,
    CurvePoint,
    Decomposition,
    Explained,
    FailedCandidate,
    Gain,
    Gap,
    Importance,
    MarginDetails,
    ModelPart,
    ModelResult,
    ModelSource,
    Optimism,
    PermutationTest,
    Recipe,
    Slice,
    WeakSlice,
)
from resample_cli.report.values import (
    Interval,
    JsonObject,
    Notice,
    Params,
    Score,
    Statistic,
)
