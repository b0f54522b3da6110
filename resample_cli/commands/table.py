"""The table of commands. The command line, the Python functions and their help are made from it.

To add a command, write commands/NAME.py with a function `run`, and add a row here.
"""

import importlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

from resample_cli.options import groups
from resample_cli.options.flags import FLAGS


@dataclass(frozen=True)
class Argument:
    metavar: str
    help: str
    count: Literal["one", "optional", "many"] = "one"


@dataclass(frozen=True)
class Command:
    name: str
    # What it answers: the first line of its help.
    question: str
    takes: Collection[str]
    data: Argument | None = None
    specs: Argument | None = None
    _: KW_ONLY
    # What follows its name on the command line.
    examples: Sequence[str]
    # The options that matter most, between spaces.
    main: str
    # Whether further tables may follow `data`, each of them one model's.
    takes_more_data: bool = False
    # The heading of its page, where that is not the question.
    headline: str = ""
    # What its Python function's docstring says after the question.
    in_python: str = ""
    # Whether `run` returns plain text, and not a Result.
    gives_text: bool = False

    @property
    def options(self) -> list[str]:
        """The options that it takes, in the order of --help."""
        return [option for option in FLAGS if option in self.takes]

    @property
    def main_options(self) -> list[str]:
        """Those that -h shows."""
        return self.main.split()

    def load(self) -> Callable[..., Any]:
        """Import its `run`. That waits until it is needed, so that --help loads no pandas."""
        run: Callable[..., Any] = importlib.import_module(f"resample_cli.commands.{self.name}").run
        return run


_OF_TRAINED = ("model_output", "trust")
_DATA = Argument("DATA", "A CSV, a table in another format, or - for standard input.")
_SPEC = Argument(
    "SPEC", "A YAML spec, an estimator's name such as Ridge, module:function, or a command."
)
_SPEC_OR_TRAINED = replace(_SPEC, help=f"{_SPEC.help} Or a trained model's file.")

# Each of these holds the one above it.
_REPORTING = {
    *groups.WarningOptions.names(),
    *("level", "verbose", "format", "outputs", "quiet", "debug"),
}
_ESTIMATING = {
    *_REPORTING,
    *groups.FileOptions.names(),
    *groups.GateOptions.names(),
    "interval",
    "summary",
    "figures",
}
_SCORING = {
    *_ESTIMATING,
    *groups.RoleOptions.names(),
    *groups.MetricOptions.names(),
    *groups.SubgroupOptions.names(),
    "seed",
}
_FITTING = {
    *_SCORING,
    *groups.ModelOptions.names(without=_OF_TRAINED),
    *groups.TuningOptions.names(without=["method"]),
    *groups.OutputOptions.names(without=["save_model", "changes"]),
    *groups.EngineOptions.names(),
    *("no_stratify", "inner_folds", "validation_size", "task", "dry_run"),
}
_SPLITTING = {*_FITTING, "repeats", "gap", "horizon", "window"}
_FOLDING = {*_SPLITTING, "folds", "fold_column", "splits"}

_ITEMS = ("id", "value", "try_column", "model_column")
_TEST_SET = ("test_size", "test_data")
_OF_SCORES_AND_GATES = {*groups.GateOptions.names(), "by", "interval", "predictions", "train_score"}
_EXPLAINING = groups.ExplainOptions.names()
_COMPARING = groups.ComparisonOptions.names()

# The main options of a command that fits models, round its own.
_USUAL = "target group time metrics {} require outputs verbose"

_ROWS = (
    Command(
        "holdout",
        "How good is this model on rows it has never seen?",
        {*_SPLITTING, *_TEST_SET, "fold_column", "splits", *_OF_TRAINED, "save_model"},
        _DATA,
        _SPEC_OR_TRAINED,
        examples=(
            "test.csv model.joblib --target churned",
            "data.csv model.yaml --require 'roc_auc >= 0.8'",
        ),
        main=_USUAL.format("test_size test_data by save_model ignore"),
    ),
    Command(
        "cv",
        "How good is this method, and which setting of it?",
        {*_FOLDING, "final_test", "save_model", "permutations"},
        _DATA,
        _SPEC,
        headline="How good is this method?",
        examples=(
            "churn.csv RandomForestClassifier --target churned",
            "churn.csv model.yaml --require 'roc_auc >= 0.8'",
        ),
        main=_USUAL.format("drop folds by save_model ignore"),
    ),
    Command(
        "nested",
        "How good is the method, tuning included?",
        {*_FOLDING, "final_test", "save_model", "permutations", "method"},
        _DATA,
        _SPEC,
        examples=(
            "churn.csv model.yaml --select one-se",
            "churn.csv model.yaml --save-model model.joblib",
        ),
        main=_USUAL.format("folds select method save_model ignore"),
    ),
    Command(
        "bootstrap",
        "Out-of-bag risk, and the uncertainty of any statistic.",
        {*_FITTING, *groups.StatisticOptions.names(), "draws", "estimate", "bias_variance"},
        _DATA,
        replace(_SPEC, count="optional"),
        headline="How sure are these figures?",
        examples=(
            "salaries.csv --statistic 'median(salary)'",
            "risks.csv model.yaml --estimate optimism",
        ),
        main="target group metrics statistics estimate draws interval require outputs verbose",
    ),
    Command(
        "compare",
        "Is one model really better than another?",
        {*_FOLDING, *_TEST_SET, *_COMPARING, "final_test", *_OF_TRAINED, "save_model", "against"},
        _DATA,
        Argument(
            "SPEC...",
            "Specs, estimators, trained models or files from --predictions. NAME=FILE renames.",
            "many",
        ),
        in_python="Give several specs one after another, or in a list. One may be a file of saved "
        'predictions. A pair such as ("old", spec) gives it a name; several bare estimators go by '
        "their classes.",
        examples=(
            "churn.csv old.yaml new.yaml --metric roc_auc",
            "churn.csv model.yaml --against main \\\n"
            "    --require 'new.roc_auc >= old.roc_auc - 0.01'",
        ),
        main=_USUAL.format("against baseline test_data cache ignore"),
    ),
    Command(
        "margin",
        "Which margin lets a harmless change pass a gate?",
        {*_FOLDING, *_TEST_SET, "final_test"} - _OF_SCORES_AND_GATES,
        _DATA,
        _SPEC,
        examples=(
            "churn.csv model.yaml",
            "churn.csv model.yaml --metric log_loss --cache .resample",
        ),
        main="target group time metrics folds test_data cache outputs verbose",
    ),
    Command(
        "history",
        "How have the scores moved over time?",
        {*_REPORTING, "metrics", "models", "figures"} - {*groups.WarningOptions.names(), "level"},
        Argument("RESULTS", "Saved JSON results, or a folder of them."),
        takes_more_data=True,
        in_python="`data` is the path of a saved result or of a folder, or a list of paths.",
        examples=("results/*.json", "results --metric roc_auc -o history.html"),
        main="metrics models outputs verbose",
    ),
    Command(
        "curve",
        "Would more data help?",
        {*(_FOLDING - {"splits"}), "sizes"},
        _DATA,
        _SPEC,
        examples=(
            "churn.csv model.yaml --sizes 100,300,1000",
            "churn.csv LogisticRegression --target churned -o curve.html",
        ),
        main=_USUAL.format("sizes folds drop"),
    ),
    Command(
        "explain",
        "What does the model rely on, and where does it fail?",
        {
            *_FOLDING,
            *_TEST_SET,
            *_EXPLAINING,
            "permutations",
            "final_test",
            *_OF_TRAINED,
            "save_model",
        },
        _DATA,
        _SPEC_OR_TRAINED,
        examples=(
            "churn.csv HistGradientBoostingClassifier --target churned -o why.html",
            "test.csv model.joblib --target churned --by region",
        ),
        main=_USUAL.format("importance slices by drop"),
    ),
    Command(
        "score",
        "Intervals and tests for predictions made elsewhere.",
        {
            *_SCORING,
            *_COMPARING,
            *groups.PredictionOptions.names(),
            *_ITEMS,
            *("truth", "lower_is_better", "unpaired", "fold_column", "changes"),
        },
        Argument("PREDICTIONS", "A table of predictions or marks, a harness's log, or -."),
        takes_more_data=True,
        headline="How good are these predictions?",
        in_python="`data` is a path or a data frame, with the truth and each model's predictions "
        'as columns. Further ones, or pairs such as ("old", frame), are one model each.',
        examples=(
            "answers.csv --target truth --pred small --pred large",
            "old.jsonl new.jsonl --id question --value correct",
            "old.run new.run --truth judgements.qrels",
        ),
        main="target preds probas value id group metrics by changes require outputs verbose",
    ),
    Command(
        "rank",
        "Tests for a table of scores, by fold or by data set.",
        {*_ESTIMATING, *_COMPARING, *groups.ScoreTableOptions.names(), *_ITEMS, "folds", "drop"},
        Argument("SCORES", "A table with one column per model, or -."),
        takes_more_data=True,
        headline="Do these scores differ?",
        in_python="`data` is a path or a data frame, with one column per model.",
        examples=(
            "results.csv --rows datasets",
            "folds.csv --rows folds --folds 5 --lower-is-better",
        ),
        main="rows folds lower_is_better value id model_column drop require outputs verbose",
    ),
    Command(
        "size",
        "How many test rows does a given precision need?",
        {*_REPORTING, *groups.SizeOptions.names(), "margin"},
        headline="How many test rows are needed?",
        in_python="The answer is the Report's `rows` or, with `test_rows`, its `half_width`.",
        examples=("--rate 0.15 --half-width 0.025", "--margin 0.02 --flips 0.05"),
        main="rate sd half_width test_rows margin flips power level",
    ),
    Command(
        "split",
        "Write the splits that `cv` or `holdout` would use.",
        {
            *groups.FileOptions.names(),
            *groups.RoleOptions.names(),
            *("folds", "repeats", "fold_column", "no_stratify", "gap", "horizon", "window"),
            *("test_size", "final_test", "seed", "drop", "task", "outputs", "debug"),
        },
        _DATA,
        Argument("SPEC", "A spec, for its roles and its plan.", "optional"),
        in_python="The splits are returned as the text of a CSV file, unless `outputs` names one.",
        gives_text=True,
        examples=("churn.csv --target churned -o splits.csv", "visits.csv model.yaml --folds 10"),
        main="target group time folds repeats test_size seed outputs",
    ),
    Command(
        "init",
        "Print a starter spec for this file.",
        {
            *groups.FileOptions.names(),
            *groups.RoleOptions.names(),
            *groups.ModelOptions.names(without=["models", *_OF_TRAINED]),
            *("task", "debug"),
        },
        _DATA,
        in_python="`data` is a path or a data frame. The spec is returned as YAML, not printed.",
        gives_text=True,
        examples=(
            "churn.csv --target churned > model.yaml",
            "visits.csv --target cost --group patient > model.yaml",
        ),
        main="target group time weight positive drop task",
    ),
)
COMMANDS = {command.name: command for command in _ROWS}
