"""The keys of a spec, in words."""

from resample_cli.topics.reference import Reference, Topic

# fmt: off
SPEC = Topic(
    "A spec is a YAML file that names the roles of the columns, the metrics and the models. "
    "`resample init DATA --target COL` writes a first one.",
    [
        Reference("Top-level keys", ("Key", "Meaning"), [
            ("`target`, `group`, `time`, `weight`, `positive`",
             "As the [flags](commands.md#columns)"),
            ("`features`, `drop`",
             "The columns to use, or to leave out. Default: every [usable "
             "column](data.md#columns-that-are-left-out). A group, time, weight or fold column "
             "is a feature only when named"),
            ("`categorical`", "Numbers to treat as categories"),
            ("`numeric`", "Columns that must hold numbers or dates. A word in one is an error"),
            ("`text`", "Free text, turned into TF-IDF features in each split"),
            ("`plan`",
             "Defaults for `folds`, `repeats`, `fold_column`, `no_stratify`, `gap`, `horizon`, "
             "`window`, `test_size`, `final_test`, `draws`, `seed`, `inner_folds`, "
             "`validation_size`, `select` and `sizes`. Each command takes what applies"),
            ("`metrics`", "[Metrics](metrics.md). The first tunes and compares"),
            ("`require`", "[Rules](gates.md)"),
            ("`ignore`",
             "[Findings to accept](warnings.md#accepting-a-finding), each as `CODE` or "
             "`CODE:COLUMN`"),
            ("`models`", "By name. All run on the same splits. List the simplest first"),
        ]),
        Reference("The keys of a model", ("Key", "Meaning"), [
            ("`estimator`",
             "A scikit-learn class name, or the dotted path of any class with `fit` and "
             "`predict`, also from a module in the working directory; or "
             "[`module:name`](models.md#your-own-pipeline). A classifier or a regressor decides "
             "the task. Otherwise the target does, or `--task`"),
            ("`trained`, `trusted`, `labels`, `output`",
             "Instead of `estimator`: [a trained model](models.md#a-trained-model)"),
            ("`command`, `deps`, `timeout`",
             "Instead of `estimator`: [a program in any language](any-language.md)"),
            ("`column`, `proba`",
             "Instead of `estimator`: [existing "
             "predictions](models.md#a-column-of-predictions)"),
            ("`params`",
             "Fixed parameters. A value may be `{estimator: …, params: …}` or `{function: "
             "numpy.log1p}`. `class_weight` names the original labels"),
            ("`steps`",
             "Run after the preprocessing, each with `estimator`, `params` and `search`. A "
             "step with `fit_resample`, such as `imblearn.over_sampling.SMOTE`, sees training "
             "rows only"),
            ("`features`, `drop`", "This model's own columns"),
            ("`preprocess`",
             "`auto`, the default, fills missing cells, scales numbers and one-hot encodes "
             "categories. `sparse` does that with a sparse matrix, which is quicker with many "
             "categories but can change the last digits. XGBoost then reads zeros as missing. "
             "`none` hands over a data frame, with labels as categories. `raw` hands it over as "
             "pandas reads it"),
            ("`target_transform`", "`log` or `log1p`. Scores stay in the target's units"),
            ("`weighted`",
             "`false` fits it without the [weights](spec.md#weights), and still scores it with "
             "them"),
            ("`threshold`", "Predict the positive class from this probability up"),
            ("`early_stopping`",
             "For [a booster](spec.md#boosters): `{size: 0.15, rounds: 20}`"),
            ("`search`, `trials`, `simpler`",
             "A [search](spec.md#searches): each parameter's list or range, how many candidates "
             "to draw, and which way is simpler"),
        ]),
    ],
    "spec.md",
)
# fmt: on
