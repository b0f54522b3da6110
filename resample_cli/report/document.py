"""The Report itself, and its parts that are about the whole run."""

import json
from collections.abc import Mapping
from typing import Literal

from pydantic import ConfigDict, Field

from resample_cli.report.history import Outcome, PastRun, Trend
from resample_cli.report.models import ModelPart, ModelResult
from resample_cli.report.values import (
    Interval,
    JsonObject,
    Notice,
    Number,
    Params,
    Score,
    Statistic,
)

FORMAT = 1

_EXIT_CODES = {None: 0, "pass": 0, "fail": 1, "blocked": 1, "inconclusive": 3, "error": 4}


class DataSummary(JsonObject):
    rows: int = Field(description="Those that were used.")
    target: str | None
    task: Literal["classification", "regression"] | None
    classes: list[str]
    positive: str | None
    numeric: list[str] = Field(description="The features that are numbers.")
    categorical: list[str] = Field(description="The features that are categories.")
    ignored: dict[str, str] = Field(
        description="The columns that were left out, each with the reason."
    )
    digest: str
    source: str
    text: list[str] = []
    class_rows: list[int] = Field([], description="The rows of each of `classes`.")
    group: str | None = None
    groups: int | None = None
    time: str | None = None
    weight: str | None = None
    effective_rows: Number = Field(None, description="With weights: Kish's (Σw)²/Σw².")
    rows_without_target: int = 0
    where: list[str] = Field([], description="The conditions of --where.")
    rows_not_selected: int = Field(0, description="The rows that did not meet them.")
    summary_rows: list[str] = Field([], description="For `rank`: rows such as Average, left out.")
    files: dict[str, int] = Field({}, description="With several files: each one's rows.")
    items: int | None = Field(None, description="For results that were joined by item.")
    values: list[str] = Field(
        [], description="What was scored, where a log or a result decided that."
    )
    dates: list[str] = Field([], description="The numeric features that are days since 1970.")
    missing: dict[str, int] = Field({}, description="By used column: the cells read as missing.")
    encodings: dict[str, str] = Field({}, description="By file: its encoding, unless UTF-8.")
    sheets: dict[str, str] = Field({}, description="By workbook of several sheets: the one read.")


class PlanSummary(JsonObject):
    scheme: str
    splits: int
    seed: int
    digest: str = Field(description="Of the test rows of every split that ran.")
    description: str
    train_rows: int | None = Field(None, description="The mean over splits.")
    test_rows: int | None = Field(None, description="The mean over splits.")
    tuning: str | None = None
    fits: int | None = Field(None, description="With --dry-run: the most that the run would make.")
    set_aside: int | None = None
    estimate: str | None = Field(None, description="Which estimate of risk the metrics hold.")
    oob_share: Number = None
    oob_share_expected: Number = None
    credited_splits: int | None = Field(
        None, description="How many splits the corrected t counts, where that is not all."
    )

    @property
    def is_of_scores(self) -> bool:
        """Whether the input was a table of scores, which has no rows of data and no seed."""
        return self.scheme in ("folds", "datasets")

    @property
    def is_external(self) -> bool:
        """Whether the predictions, or the scores, were made elsewhere."""
        return self.scheme == "given" or self.is_of_scores


class QueryCounts(JsonObject):
    scored: int
    nothing_relevant: int = Field(description="Those of them without a relevant document.")
    unanswered: dict[str, int] = Field(
        description="By model: those of them that it has no list for."
    )
    unjudged: dict[str, int] = Field(description="By model: the other queries that it answered.")


class SeriesCounts(JsonObject):
    tested: int
    without_scale: int = Field(description="Those that a scaled error leaves out of some split.")


class BootstrapRisk(JsonObject):
    apparent: Number = Field(
        description="The score of the model fitted on all rows, on those rows."
    )
    oob: Number = Field(description="The mean score on the rows that each draw left out.")
    b632: Number
    b632_plus: Number
    optimism_corrected: Number = Field(None, description="With --estimate optimism.")


class FinalTest(JsonObject):
    model: str
    rows: int
    metrics: dict[str, Score]
    selected: Params | None = None


class ModelFile(JsonObject):
    """What --save-model wrote."""

    file: str
    model: str
    rows: int = Field(description="The rows that it was fitted on; 0 if it came trained.")
    note: str | None = Field(None, description="Why loading it needs resample, if it does.")


class Omnibus(JsonObject):
    test: str
    statistic: Number
    p: Number


class Wins(JsonObject):
    a: int
    b: int
    ties: int


class Comparison(JsonObject):
    """One pair. The difference is a − b."""

    a: str
    b: str
    metric: str
    difference: Interval
    test: str
    statistic: Number
    p: Number
    p_adjusted: Number = Field(description="After --correction.")
    better: str | None = Field(description="The better model, if the test shows one.")
    wins: Wins = Field(description="The splits that each model won.")
    equivalent: bool | None = Field(
        None, description="Whether the whole interval lies within the margin."
    )
    table: list[list[int]] | None = Field(
        None, description="McNemar's table: a right, wrong (rows) by b right, wrong (columns)."
    )
    note: str | None = None
    gained: int | None = Field(None, description="From `score`: the items on which a beats b.")
    lost: int | None = Field(None, description="From `score`: the items on which b beats a.")
    unit: Literal["item", "query", "series"] = Field("item", description="What those two count.")
    counted_by: str | None = Field(
        None, description="The metric behind those counts, where one item has no value of `metric`."
    )
    slices: dict[str, Interval] = Field({}, description="The difference within each subgroup.")
    floored: bool = Field(
        False, description="Whether the rows, and not just the splits, set the adjusted t."
    )


class Verdict(JsonObject):
    best: str = Field(description="The model with the best estimate.")
    winner: str | None = Field(description="The model that beats all others, if one does.")
    tied: list[str] = Field(description="The best model and those not shown to be worse.")
    choice: str = Field(description="The first of `tied` or, from `rank`, the best ranked.")
    text: str
    correction: str
    margin: Number = None


class Gate(JsonObject):
    rule: str
    model: str | None
    outcome: Literal["pass", "fail", "inconclusive", "blocked"]
    reason: str = Field(description="The whole explanation, in words.")
    metric: str | None = Field(None, description="The metric or the statistic that it is on.")
    measured: Interval | None = Field(None, description="The figure that it was judged on.")
    figure: str | None = Field(None, description="That in a few words or, if blocked, the doubt.")
    advice: str | None = Field(None, description="What to do, where it did not pass.")
    blocked_by: list[str] = Field([], description="The codes of the doubts that block it.")
    needed: int | None = Field(
        None, description="About how many rows, groups or periods would settle it."
    )
    margin_needed: Number = Field(
        None, description="For an inconclusive rule on two: the least margin that would pass."
    )
    against: str | None = Field(None, description="The other model of a rule on two.")
    subgroup: str | None = Field(None, description="The subgroup that it is on, as COLUMN=VALUE.")


class ModelTiming(JsonObject):
    fit_seconds: float
    predict_seconds: float
    preprocess_seconds: float = Field(0.0, description="The part of `fit_seconds` before any step.")


class Timing(JsonObject):
    seconds: float
    started: str | None = Field(None, description="In UTC, as ISO 8601.")
    models: dict[str, ModelTiming] = Field({}, description="Summed over the splits.")


class Header(JsonObject):
    format: int
    command: str
    outcome: Outcome | None = Field(None, description="Of the whole run, if it judged anything.")
    level: float


class Contents(JsonObject):
    """What a command found, or any part of it."""

    data: DataSummary | None = None
    plan: PlanSummary | None = None
    tested_rows: str | None = Field(None, description="A digest of their targets, or their ids.")
    queries: QueryCounts | None = None
    series: SeriesCounts | None = None
    higher_is_better: dict[str, bool] = Field({}, description="The direction of each metric.")
    ideal: dict[str, float] = Field({}, description="The best value of each that has no direction.")
    aliases: dict[str, str] = Field({}, description="The name that a metric was asked for by.")
    unasked: list[str] = Field([], description="With rules: the default metrics that none names.")
    own_metrics: dict[str, str] = Field(
        {}, description="What each of the user's functions is given as the predictions."
    )
    models: Mapping[str, ModelPart] = {}
    bootstrap: dict[str, dict[str, BootstrapRisk]] = Field({}, description="By model and metric.")
    final_test: FinalTest | None = None
    statistics: dict[str, Statistic] = Field({}, description="Of `bootstrap --statistic`, by name.")
    omnibus: Omnibus | None = Field(
        None, description="The test of whether any of three or more models differ."
    )
    comparisons: list[Comparison] = []
    verdict: Verdict | None = None
    rows: int | None = Field(None, description="From `size`: the test rows.")
    half_width: Number = Field(None, description="From `size --test-rows`.")
    answer: str | None = Field(None, description="From `size`, `curve` and dry runs: in words.")
    history: list[PastRun] = []
    data_uses: dict[str, int] = Field({}, description="From `history`: the runs by data digest.")
    trends: list[Trend] = Field([], description="From `history`: how each score has changed.")
    gates: list[Gate] = Field([], description="One for each rule and model.")


# pydantic lists the keys of the last base class first.
class ReportData(Contents, Header):
    """The result of one command."""

    # Callers get the subclass `Report`, which can also write itself in every format.
    model_config = ConfigDict(title="Report")

    # These three are in the JSON even where they are empty.
    models: dict[str, ModelResult]
    comparisons: list[Comparison]
    gates: list[Gate] = Field(description="One for each rule and model.")
    warnings: list[Notice] = Field(description="The doubts and notes that were not accepted.")
    accepted: list[Notice] = Field([], description="The stops and doubts that were accepted.")
    strict: bool = Field(False, description="Whether a warning gives exit 1.")
    inconclusive_passes: bool = Field(False, description="Whether such a gate gives exit 0.")
    saved_model: ModelFile | None = None
    commit: str | None = Field(None, description="The working directory's, in a git checkout.")
    dirty: bool | None = Field(None, description="Whether a tracked file differs from `commit`.")
    versions: dict[str, str] = Field(description="Of resample, Python and the libraries.")
    timing: Timing

    def label(self, metric: str) -> str:
        """The name that a metric was asked for by. The JSON's keys keep its own."""
        return self.aliases.get(metric, metric)

    def unmet_gates(self) -> list[Gate]:
        """The gates that keep `exit_code` from being 0."""
        tolerated = ("pass", "inconclusive") if self.inconclusive_passes else ("pass",)
        return [gate for gate in self.gates if gate.outcome not in tolerated]

    def judged(self) -> Outcome | None:
        """The value of `outcome`, also for a result that was saved without it."""
        unmet = {gate.outcome for gate in self.unmet_gates()}
        if any(model.error for model in self.models.values()):
            return "error"
        if "blocked" in unmet and "fail" not in unmet:
            return "blocked"
        if "fail" in unmet or (self.strict and self.warnings):
            return "fail"
        if unmet:
            return "inconclusive"
        return "pass" if self.gates or self.strict else None

    @property
    def exit_code(self) -> int:
        """As the command's. 1 if a rule failed or is blocked, 3 if undecided, 4 if a fit failed."""
        return _EXIT_CODES[self.judged()]

    def to_json(self) -> str:
        content = self.model_dump(mode="json", exclude_defaults=True)
        text = json.dumps(content, indent=2, allow_nan=False) + "\n"
        # The same string to a JSON reader, but no command to a CI runner.
        return text.replace("##", "#\\u0023")


class SavedFacts(JsonObject):
    """The `about` cell of a predictions file: what its lines alone do not tell."""

    format: int = 0
    positive: str | None = None
    # Each class's place in the order that the data's file declared.
    places: tuple[int, ...] = ()
    # A constant baseline, to which a rule without a model's name does not apply.
    constant: bool = False
    # Chosen by `cv` on these very predictions.
    self_selected: bool = False
    # Its probabilities were float32.
    single_precision: bool = False
    # The parameters that its spec fixed.
    params: Params = {}
    # The gap and window, which decide the training rows.
    limits: str = ""
    # Digests of every row's target, and of each feature under its kind and name.
    targets: str | None = None
    weights: str | None = None
    # The doubts about it that the run found and did not accept. They go wherever the file goes.
    doubts: list[Notice] = []
    # Their codes, which each further line has alone, so that they outlast a filter of the lines.
    doubted: list[str] = []
    features: dict[Literal["numeric", "categorical", "text", "raw"], dict[str, str]] = {}
