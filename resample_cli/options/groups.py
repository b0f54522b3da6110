"""Every option: its default, its limits and its help. commands/table.py says who takes it."""

from typing import Annotated, Literal

from pydantic import Field, InstanceOf

from resample_cli.options.arguments import Frame, OwnMetric, Splitter
from resample_cli.options.option_group import (
    COLUMNS,
    COMPARISON,
    FILE,
    GATES,
    OUTPUT,
    RUN,
    SPLITS,
    STATISTICS,
    TUNING,
    Flag,
    OptionGroup,
)
from resample_cli.options.values import (
    COUNT,
    SIZE,
    Count,
    Finite,
    FoldCount,
    IntervalName,
    Jobs,
    ModelOutput,
    Positive,
    Repeats,
    Separator,
    Share,
    Size,
    Sizes,
    TestName,
)

# fmt: off

class RoleOptions(OptionGroup):
    """Which column plays which part."""

    target: Annotated[str | None, Flag(
        COLUMNS, "COL", "The one column to predict: classes or numbers. Survival and multilabel "
        "targets are not supported.")] = None
    group: Annotated[str | None, Flag(
        COLUMNS, "COL", "Keep rows with the same value of this column, such as a patient, on one "
        "side of every split.")] = None
    time: Annotated[str | None, Flag(
        COLUMNS, "COL", "The column that says when each row happened: train on the past, test on "
        "the future. It is not a survival or follow-up time.")] = None
    weight: Annotated[str | None, Flag(
        COLUMNS, "COL",
        "Weights, for the fit and every score. With an exposure as the weight, the target must be "
        "a rate, and not a count.")] = None
    positive: Annotated[str | None, Flag(
        COLUMNS, "LABEL",
        "The positive class. Default: 1, true or yes, else the rarer class.",
        keyword_type="str | int | bool")] = None


class ModelOptions(OptionGroup):
    """Which models of the specs run, and on which features."""

    features: Annotated[list[str], Flag(
        COLUMNS, "COL", "Use only these columns. Repeatable.",
        names=("--feature",))] = []
    drop: Annotated[list[str], Flag(
        COLUMNS, "COL", "Leave this column out. Repeatable.")] = []
    categorical: Annotated[list[str], Flag(
        COLUMNS, "COL", "Read this column as categories. Repeatable.")] = []
    text: Annotated[list[str], Flag(
        COLUMNS, "COL", "Read this column as free text. Repeatable.")] = []
    models: Annotated[list[str], Flag(
        TUNING, "NAME", "Run only this model of the spec. Repeatable.",
        names=("--model",))] = []
    model_output: Annotated[ModelOutput | None, Flag(
        COLUMNS, "KIND", "What a trained model predicts, if it does not say so itself.")] = None
    trust: Annotated[list[str], Flag(
        TUNING, "TYPE", "One more type that a skops file may hold. Repeatable.")] = []


class PredictionOptions(OptionGroup):
    """Where a table holds predictions that were made elsewhere."""

    preds: Annotated[list[str], Flag(
        COLUMNS, "COL", "One model's predicted labels or values. Repeatable.",
        names=("--pred",))] = []
    probas: Annotated[list[str], Flag(
        COLUMNS, "COL", "One model's scores for the positive class. Repeatable.",
        names=("--proba",))] = []
    proba_prefixes: Annotated[list[str], Flag(
        COLUMNS, "P", "One model's probabilities, in columns P+class. Repeatable.",
        names=("--proba-prefix",))] = []
    lows: Annotated[list[str], Flag(
        COLUMNS, "COL", "The lower limit of a prediction interval. One for each --pred.",
        names=("--low",))] = []
    highs: Annotated[list[str], Flag(
        COLUMNS, "COL", "Its upper limit. One for each --pred.", names=("--high",))] = []
    train_data: Annotated[str | InstanceOf[Frame] | None, Flag(
        COLUMNS, "FILE", "The series' earlier values, which scale mase and rmsse.",
        keyword_type="FilePath | DataFrame")] = None
    threshold: Annotated[Finite | list[Finite], Flag(
        COLUMNS, "T", "Predict the positive class from this score up. One for all, or one for "
        "each --proba.", "a number", keyword_type="float | Sequence[float]", several=True)] = 0.5
    task: Annotated[Literal["classification", "regression"] | None, Flag(
        COLUMNS, "TASK",
        "What the target is, where whole numbers could be either and no model says.")] = None


class ItemOptions(OptionGroup):
    """How results that are given per item are put together."""

    id: Annotated[list[str], Flag(
        COLUMNS, "COL", "Names the item, by which files and models are joined. Repeatable.")] = []
    truth: Annotated[str | InstanceOf[Frame] | None, Flag(
        COLUMNS, "FILE", "Take the target, and the other columns of an item, from this file. Or "
        "the judgements of TREC runs.",
        keyword_type="FilePath | DataFrame")] = None
    value: Annotated[list[str], Flag(
        COLUMNS, "COL", "A score per item, such as 1 for a right answer. COL:lower is one that is "
        "better low. Repeatable.")] = []
    try_column: Annotated[str | None, Flag(
        COLUMNS, "COL", "The column that numbers the tries at an item.")] = None
    model_column: Annotated[str | None, Flag(
        COLUMNS, "COL", "In a long table: the model that each row is of.")] = None
    unpaired: Annotated[bool, Flag(
        COMPARISON, "", "The files hold different rows, such as two periods. Compare them as "
        "independent samples.")] = False


class ScoreTableOptions(OptionGroup):
    """What a table of scores holds."""

    rows: Annotated[Literal["folds", "datasets"] | None, Flag(
        COLUMNS, "KIND", "What one row of the table is.")] = None
    lower_is_better: Annotated[bool, Flag(
        COLUMNS, "", "The table holds losses, not scores.")] = False


class SplitOptions(OptionGroup):
    """How the rows are split, also inside a search."""

    folds: Annotated[FoldCount | None, Flag(
        SPLITS, "K|loo",
        "Folds per repeat, or leave-one-out. Default: 5, or 25 with many columns for the rows.",
        "a whole number of 2 or more, or 'loo'")] = None
    repeats: Annotated[Repeats | None, Flag(
        SPLITS, "R|auto",
        "Times to reshuffle. Default: auto, which makes up to 25 splits (nested: 10; holdout: 1) "
        "and stops once the answer is clear.", f"{COUNT}, or 'auto'")] = None
    fold_column: Annotated[str | None, Flag(
        SPLITS, "COL",
        "Use the folds that this column gives, or its train and test. In `score`: the fold that "
        "each prediction was held out in.")] = None
    splits: Annotated[str | InstanceOf[Frame] | InstanceOf[Splitter] | None, Flag(
        SPLITS, "FILE", "Use these splits: a table with the columns split, row and part.",
        keyword_type="FilePath | DataFrame | Splitter | Iterable[Any]")] = None
    no_stratify: Annotated[bool, Flag(
        SPLITS, "", "Shuffle without keeping the class shares.")] = False
    gap: Annotated[int, Field(ge=0, le=10**9), Flag(
        SPLITS, "N", "Time values left out before each test period.",
        "a whole number of 0 or more")] = 0
    horizon: Annotated[Count | None, Flag(
        SPLITS, "N", "Time values in each test window. How far ahead a forecast is depends on "
        "your lagged features, not on this.", COUNT)] = None
    window: Annotated[Count | None, Flag(
        SPLITS, "N", "Train on at most this many time values.", COUNT)] = None
    test_size: Annotated[Size | None, Flag(
        SPLITS, "F|N",
        "Share or number of rows (with --group: of groups) to test on. Default: 0.25.",
        SIZE)] = None
    test_data: Annotated[str | InstanceOf[Frame] | None, Flag(
        SPLITS, "FILE", "Train on DATA and test on this file.",
        keyword_type="FilePath | DataFrame")] = None
    final_test: Annotated[Size | None, Flag(
        SPLITS, "F|N",
        "Set rows aside first; score the winner on them, once.", SIZE)] = None
    sizes: Annotated[Sizes | None, Flag(
        SPLITS, "LIST",
        "Training sizes, as rows or as shares. Default: 0.1,0.25,0.5,0.75,1.",
        "up to 100 numbers of rows or shares, such as 50,100,200 or 0.25,0.5,1",
        keyword_type="str | Iterable[float]")] = None
    draws: Annotated[Annotated[int, Field(ge=2, le=100_000)] | None, Flag(
        SPLITS, "B", "Bootstrap draws. Default: 200, or 2,000 with --statistic.",
        "a whole number from 2 to 100,000")] = None
    seed: Annotated[int, Field(ge=0, lt=2**32), Flag(
        SPLITS, "S", "Seeds the splits, the models and the draws.",
        "a whole number from 0 to 4294967295")] = 0
    inner_folds: Annotated[int, Field(ge=2, le=10**6), Flag(
        TUNING, "K", "Folds that a search uses inside the training rows.",
        "a whole number of 2 or more")] = 5
    validation_size: Annotated[Size | None, Flag(
        TUNING, "F", "Tune on one validation split instead of inner folds.",
        SIZE)] = None

    @property
    def repeat_count(self) -> int | None:
        """None where the command's default holds, which `auto` may cut short."""
        return self.repeats if isinstance(self.repeats, int) else None


class TuningOptions(OptionGroup):
    """How a search chooses among its candidates."""

    select: Annotated[Literal["best", "one-se"], Flag(
        TUNING, "RULE",
        "Take the best candidate, or the simplest within one standard error of it.")] = "best"
    method: Annotated[Literal["inner", "bbc"], Flag(
        TUNING, "METHOD", "Search inside each split, or search once and correct the winner's "
        "score by the bootstrap, for far fewer fits.")] = "inner"


class MetricOptions(OptionGroup):
    """Which metrics are reported."""

    metrics: Annotated[list[str | InstanceOf[OwnMetric]], Flag(
        STATISTICS, "NAME", "A metric to report, such as roc_auc or recall(fpr=0.01). Repeatable. "
        "The first is used for tuning and comparison.",
        names=("--metric",), keyword_type="Metric | Sequence[Metric]")] = []


class IntervalOptions(OptionGroup):
    """How scores become estimates and intervals."""

    level: Annotated[float, Field(ge=0.5, lt=1), Flag(
        STATISTICS, "L", "The confidence level.",
        "a number from 0.5 to under 1, such as 0.95 for 95%")] = 0.95
    interval: Annotated[IntervalName, Flag(
        STATISTICS, "METHOD", "How intervals are computed.")] = "default"
    estimate: Annotated[Literal[".632+", ".632", "oob", "optimism"], Flag(
        STATISTICS, "NAME",
        "The headline estimate of risk. Unless it is given, a model that memorises its training "
        "rows makes it oob.")] = ".632+"


class StatisticOptions(OptionGroup):
    """What is bootstrapped, apart from the models' risk."""

    statistics: Annotated[list[str], Flag(
        STATISTICS, "S",
        "What to bootstrap: coef, mean(COL), median(COL), std(COL), quantile(COL, Q), corr(A, B) "
        "or module:function. Repeatable.", names=("--statistic",))] = []


class DiagnosisOptions(OptionGroup):
    """Further questions about a model."""

    permutations: Annotated[Annotated[int, Field(ge=1, le=100_000)] | None, Flag(
        STATISTICS, "N", "Test against chance: run N more times, with the labels shuffled.",
        "a whole number from 1 to 100,000")] = None
    bias_variance: Annotated[bool, Flag(
        STATISTICS, "", "Split the out-of-bag loss into bias and variance.")] = False


class SubgroupOptions(OptionGroup):
    """Which subgroups are scored."""

    by: Annotated[list[str], Flag(
        STATISTICS, "COL", "Also score each subgroup of this column, and the gap between them. "
        "COL:4 makes four bins, COL:18,65 cuts there, and A+B crosses two columns. "
        "Repeatable.")] = []


class ExplainOptions(OptionGroup):
    """How a model is explained."""

    importance: Annotated[Literal["permute", "drop"], Flag(
        STATISTICS, "METHOD", "Shuffle each column, or fit again without it.")] = "permute"
    slices: Annotated[int, Field(ge=0, le=50), Flag(
        STATISTICS, "N", "Report at most this many weak slices.",
        "a whole number from 0 to 50")] = 5


class SizeOptions(OptionGroup):
    """The precision that a test set should give."""

    rate: Annotated[Share | None, Flag(
        STATISTICS, "P", "The accuracy or error rate that you expect.",
        "a number between 0 and 1, such as 0.15 for 15%")] = None
    sd: Annotated[Positive | None, Flag(
        STATISTICS, "S", "The standard deviation of one row's loss or, with --margin, of its "
        "difference between two runs.",
        "a number above 0")] = None
    half_width: Annotated[Positive | None, Flag(
        STATISTICS, "H", "How far the interval may reach to either side.",
        "a number above 0")] = None
    test_rows: Annotated[Count | None, Flag(
        STATISTICS, "N", "The size of a test set, to get its half-width instead.", COUNT)] = None
    flips: Annotated[Share | None, Flag(
        STATISTICS, "F", "The share of items whose mark differs between two unchanged runs.",
        "a number between 0 and 1, such as 0.05 for 5%")] = None
    power: Annotated[float, Field(ge=0.5, lt=1), Flag(
        STATISTICS, "P", "How often a harmless change should pass.",
        "a number from 0.5 to under 1")] = 0.8


class ComparisonOptions(OptionGroup):
    """How models are compared."""

    test: Annotated[TestName | None, Flag(
        COMPARISON, "T",
        "The paired test. Default: the one that suits the plan and the metric.")] = None
    correction: Annotated[Literal["holm", "bonferroni", "bh", "none"], Flag(
        COMPARISON, "METHOD", "How p values allow for several pairs.")] = "holm"
    baseline: Annotated[str | None, Flag(
        COMPARISON, "NAME", "Compare each model with this one only.")] = None
    margin: Annotated[Positive | None, Flag(
        COMPARISON, "M",
        "The largest difference that does not matter. Two models that clearly differ by less are "
        "equivalent, and `size` plans a gate that allows it.",
        "a number above 0")] = None


class RevisionOptions(OptionGroup):
    """The earlier revision that a spec is compared with."""

    against: Annotated[list[str], Flag(
        COMPARISON, "[NAME=]REF", "Compare the spec, as `new`, with itself and its code at this "
        "git revision, as `old` or as NAME. Repeatable.")] = []


class GateOptions(OptionGroup):
    """The rules, and how they are judged."""

    require: Annotated[list[str], Flag(
        GATES, "RULE", "A rule such as 'accuracy >= 0.8'. Repeatable.")] = []
    gate_on: Annotated[Literal["interval", "estimate"], Flag(
        GATES, "WHAT",
        "Whether the whole interval must satisfy a rule, or only the estimate.")] = "interval"
    on_inconclusive: Annotated[Literal["fail", "pass"], Flag(
        GATES, "WHAT", "Whether an undecided rule gives exit 3 or 0.")] = "fail"


class WarningOptions(OptionGroup):
    """What a warning does to the run."""

    strict: Annotated[bool, Flag(GATES, "", "Any warning gives exit 1, also a note.")] = False
    ignore: Annotated[list[str], Flag(
        GATES, "CODE[:COL]", "Accept this finding, or only for one column. Repeatable.")] = []


class OutputOptions(OptionGroup):
    """What is shown, and which files are written."""

    train_score: Annotated[bool, Flag(
        OUTPUT, "", "Also show the score on the training rows.")] = False
    per_split: Annotated[bool, Flag(OUTPUT, "", "Also show every split's score.")] = False
    verbose: Annotated[bool, Flag(
        OUTPUT, "", "Show everything: every metric, the confusion matrix, tuning, timings and "
        "methods.", names=("-v", "--verbose"))] = False
    format: Annotated[Literal["table", "brief", "github", "json", "markdown", "csv", "html"], Flag(
        OUTPUT, "FORMAT", "What standard output gets.")] = "table"
    outputs: Annotated[list[str], Flag(
        OUTPUT, "FILE",
        "Write to this file too: .html, .json, .md, .csv or .xml (JUnit). `split` writes only "
        "there. Repeatable.",
        names=("-o", "--output"),
        keyword_type="FilePath | Sequence[FilePath]")] = []
    summary: Annotated[str | None, Flag(
        OUTPUT, "FILE", "Also write the estimates and their limits as flat JSON, for DVC.",
        keyword_type="FilePath")] = None
    figures: Annotated[str | None, Flag(
        OUTPUT, "DIR", "Also write each picture of the page into this folder, as SVG.",
        keyword_type="FilePath")] = None
    predictions: Annotated[str | None, Flag(
        OUTPUT, "FILE", "Save the held-out predictions as .csv or .csv.gz.",
        keyword_type="FilePath")] = None
    changes: Annotated[str | None, Flag(
        OUTPUT, "FILE", "Write the items whose result differs between two models as CSV, the "
        "worst first.", keyword_type="FilePath")] = None
    save_model: Annotated[str | None, Flag(
        OUTPUT, "FILE", "Save the chosen model as .joblib or .skops, if the run exits 0.",
        keyword_type="FilePath")] = None

    @property
    def files(self) -> list[str]:
        """Every file that the run is to write."""
        others = (self.summary, self.predictions, self.changes, self.save_model)
        return [*self.outputs, *filter(None, others)]

    @property
    def is_for_python(self) -> bool:
        """Whether the caller gets the Report, and may ask later for pictures or predictions."""
        return self.format is None

    @property
    def wants_pictures(self) -> bool:
        has_page = self.format == "html" or any(o.lower().endswith(".html") for o in self.outputs)
        return has_page or self.figures is not None or self.is_for_python


class FileOptions(OptionGroup):
    """How a file is read into a table."""

    where: Annotated[list[str], Flag(
        FILE, "COL=VALUE", "Use only these rows or, with COL!=VALUE, the others. Repeatable.")] = []
    sep: Annotated[Separator | None, Flag(
        FILE, "CHAR", "The field separator. Default: detected.",
        "one character, or 'tab'")] = None
    decimal: Annotated[Literal[".", ","] | None, Flag(
        FILE, "CHAR", "The decimal mark. Default: detected.")] = None
    encoding: Annotated[str | None, Flag(
        FILE, "NAME", "The text encoding. Default: detected.")] = None
    na: Annotated[list[str], Flag(
        FILE, "VALUE", "One more mark for a missing value. Repeatable.",
        keyword_type="str | float | Sequence[str | float]")] = []
    not_na: Annotated[list[str], Flag(
        FILE, "VALUE", "A usual mark, such as NA, that is a value here. Repeatable.")] = []
    no_header: Annotated[bool, Flag(
        FILE, "", "The first line is data; the columns are c1, c2, ...")] = False
    header: Annotated[bool, Flag(
        FILE, "", "The first line is the header, however it looks.")] = False
    skip_line: Annotated[list[Count], Flag(
        FILE, "N", "Leave out this line of the file, such as a row of units. Repeatable.",
        COUNT, keyword_type="int | Sequence[int]")] = []
    keep_last_row: Annotated[bool, Flag(
        FILE, "", "The last row is data, although it looks like a total.")] = False
    no_quotes: Annotated[bool, Flag(FILE, "", "A double quote is plain text.")] = False
    sheet: Annotated[str | None, Flag(
        FILE, "NAME", "The sheet of a workbook. Default: the first that has the target.")] = None
    date_format: Annotated[str | None, Flag(
        FILE, "FORMAT", "How dates are written, such as %d/%m/%Y.")] = None


class EngineOptions(OptionGroup):
    """Where the fits run, and where they are stored."""

    jobs: Annotated[Jobs, Flag(
        RUN, "N", "Worker processes. Default: every core, once that pays.",
        "a whole number from 1 to 1,024", ("-j", "--jobs"))] = None
    cache: Annotated[str | None, Flag(
        RUN, "DIR", "Store each split's predictions here, and reuse them. "
        "Default: $RESAMPLE_CACHE.",
        keyword_type="FilePath")] = None
    scheduler: Annotated[str | None, Flag(
        RUN, "ADDRESS", "Fit on the Dask cluster that has this scheduler.")] = None


class RunOptions(OptionGroup):
    """Whether anything is fitted, and how much is said on the way."""

    dry_run: Annotated[bool, Flag(
        RUN, "",
        "Check everything, and print the plan and the number of fits. Writes no file.")] = False
    quiet: Annotated[bool, Flag(
        RUN, "", "No progress or warnings on standard error.",
        names=("-q", "--quiet"))] = False
    debug: Annotated[bool, Flag(RUN, "", "Show tracebacks.")] = False
