"""The one table of findings: each code's level, and its text for the manual.

Scripts rely on the codes, so none is ever renamed.
"""

from enum import Enum
from typing import Literal

# A stop ends the run. A doubt blocks the rules that it concerns. A note informs.
Level = Literal["stop", "doubt", "note"]


class Code(Enum):
    """LEAKAGE is written `leakage`. Where the evidence is weak, a finding is only a note."""

    def __init__(self, level: Level, set_off_by: str, what_to_do: str) -> None:
        self.level: Level = level
        self.set_off_by = set_off_by
        self.what_to_do = what_to_do

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")

    # fmt: off
    BACKWARD_RULE = (
        "stop",
        "A one-sided rule asks its [subject](gates.md#the-subject-of-a-rule) to be worse, as "
        "`rmse >= 0.8` does. Or a `--value` column is named like a loss, and lacks `:lower`, or a "
        "loss is always negative. Or a factor loosens a rule because the score is negative. Or "
        "errors have both signs, or the names of two files or columns look swapped. Or a function "
        "of yours scores right predictions worst. Gaps, statistics and metrics of unknown "
        "direction are exempt",
        "Reverse the operator, or swap the sides. For a ceiling, write `0.8 <= accuracy <= "
        "0.99`")
    VACUOUS_RULE = (
        "stop",
        "A rule that judges nothing, such as `error <= 1`, `mape <= 10` for 10%, or `*` for one "
        "subgroup. Or a spec's `require:` is blank, or gone since `--against`, and the run has no "
        "rule. Or a metric such as `oe_ratio` has one bound, and is five times as far off on the "
        "other side. A note if a rule of the old spec was changed or removed",
        "Tighten it")
    GUESSED_POSITIVE = (
        "stop",
        "A rule depends on a doubtful guess of the positive class. resample guesses the rarer "
        "class, or 1 if the labels are 1 and 2. That is doubtful if the class has over 40% of the"
        " rows, or most of a trained model's predictions. Or a saved or earlier baseline had "
        "another positive class",
        "`--positive`")
    SEEN_ROWS = (
        "stop",
        "A trained model learned from most of the tested rows. Only [some "
        "models](models.md#a-trained-model) show this. Or a `--value` is like `train_score`",
        "Test it on other rows")
    COLUMN_ORDER = (
        "stop",
        "A trained model does not know its columns' names, and none are given, or its scaler "
        "contradicts their order",
        "`--feature`, in the order of its training")
    FIT_DISCARDED = (
        "stop",
        "`holdout`, `compare` or `explain` was given a fitted object, or a function that returns "
        "one, and would fit a copy instead",
        "Give it as `trained`, or in Python as `Trained(model)`")
    UNPAIRED_MODEL = (
        "stop",
        "No rule judges a model named `new`, `candidate` or the like. Or the rules judge only"
        " a model like `old`, or forget a pin such as `release`. With `--against`, also a renamed"
        " model without a rule; any other model without one is a note",
        "A rule that names both in full, or a fixed bound")
    CLASS_ORDER = (
        "stop",
        "A weighted kappa would take words in alphabetical order",
        "Write the classes as numbers")
    SUMMED_METRIC = (
        "stop",
        "A function of yours changes by over 30% when each row counts twice. Or it is 30% "
        "worse on all rows together than over the splits, and outside its interval",
        "Return a mean, or declare it `pooled`")
    ASSUMED_FOLDS = (
        "stop",
        "`rank` would treat more than 10 rows as the folds of one run, or judge a rule with folds "
        "as data sets",
        "`--folds K`, or `--rows folds`")
    UNLIKE_SCALES = (
        "stop",
        "In `score`, the marks are on different scales, such as 0.8 and 80, or from unlike "
        "scorers. Or a tested feature is in another unit than in training, as by a factor of 8",
        "Write both on one scale")
    DEFAULT_THRESHOLD = (
        "stop",
        "A metric needs labels, and a model has only scores that are not probabilities",
        "`--threshold`, or a column's `threshold`")

    LEAKAGE = (
        "doubt",
        "A feature or a score is [too good to be true](#the-evidence-for-a-leak)",
        "Drop the feature, unless it is known at the time of prediction")
    DUPLICATE_ROWS = (
        "doubt",
        "Tested rows [have copies](#the-evidence-for-copies). Or a trained model learned from "
        "some of them, or a column calls them `train`",
        "Remove the copies, or group them")
    POSSIBLE_GROUP = (
        "doubt",
        "Rows with one value of a column, such as a patient, [are "
        "alike](#the-evidence-for-an-undeclared-role). Or a saved model was trained on the tested "
        "groups, or groups are written in two ways, as P-07 and P7, or a run mixes the unlike "
        "folds of a spec. A column's name alone gives a note",
        "`--group`")
    POSSIBLE_TIME = (
        "doubt",
        "Rows that are near in an undeclared time have like targets or results, or the latest "
        "rows have far more errors. Or a saved model was trained up to a tested time, or folds "
        "from elsewhere are shuffled over `--time`. Dates alone give a note",
        "`--time`")
    POSSIBLE_ID = (
        "doubt",
        "A feature that counts or numbers the rows, and in whose order neighbouring targets are "
        "alike. A note if they are not",
        "`--drop`, unless it is a trend")
    POSSIBLE_MISSING = (
        "doubt",
        "A target or a `--value` repeats a value such as −999 or −1, far from all others. Or a "
        "loss from 0 to 1 is often −1. Or only one model has losses of exactly 0, or failed "
        "calls, cached ones or tests without assertions have good marks. Or `--train-data` has "
        "zeros, unlike the tested rows. A feature with such a value gives a note",
        "`--na -999`")
    MISSING_TARGETS = (
        "doubt",
        "Over a fifth of the rows, or of a subgroup that a rule names, have no target. Or 5% were "
        "filled with its mean. Fewer suffice if they go with one prediction in `score`, or else "
        "with one end of a feature that follows the target. With `--test-data`, only that file "
        "counts. For `mase` and `rmsse`, also rows without a scale, a history with many missing "
        "periods, and any series that `--train-data` lacks. In `bootstrap`, also the blanks of a "
        "statistic",
        "Wait for the targets, unless they are missing by chance")
    BROKEN_BASELINE = (
        "doubt",
        "The model that a rule compares with is damaged. It is unrelated to the target, if only "
        "in one batch, or in another unit, or without scores, or constant under a rule with a "
        "margin. Or it errs far less once a column is put on the scale that it learned. Or it has "
        "stray zeros or a filler, lowest marks in a row, or many failed calls. Or its TREC run is "
        "reversed, cut short or mostly unjudged, or lacks many queries. With `--against`, also a "
        "column that is now far emptier, or unrelated to the target. A note if it is only too "
        "sure or on another scale, and a fixed bound stands beside the rule",
        "Mend it, or compare with a sound model")
    TWO_TRUTHS = (
        "doubt",
        "In `score`, two sources disagree: `--truth` and the results on targets or subgroups, a "
        "backtest and `--train-data`, marks and their answers, or promptfoo's `score` and "
        "`success`. With `--against`, the spec names another target, or the target has changed in "
        "over a tenth of the rows, or a quarter of the rarer class",
        "Find out which are right")
    UNUSED_ROWS = (
        "doubt",
        "The table goes on after the last row that `--splits` names, by over 1% of its rows. For "
        "a fixed bound, also if a numbered fold is missing, a fifth of the series in "
        "`--train-data` have no forecast, or Inspect skipped a fifth of an unshuffled task",
        "Test them too, unless they are kept back on purpose")
    UNEQUAL_TRIES = (
        "doubt",
        "The number of tries at an item is related to its mark. Or a file holds several models, "
        "values of `model_version` or TREC tags, runs with clearly unlike means, failures that "
        "were run again, marks that only rise from try to try, a running mean, "
        "or only the last `attempt` of each item. For `pass_all` and `pass_at`, "
        "also tries that took the very same time",
        "Keep every try of one model, also those that failed")
    UNEQUAL_SELECTION = (
        "doubt",
        "`--where` took clearly different shares of the rows of two files, with `--unpaired` or "
        "unequal tries. Or it dropped only failures, or a class, the unsure or the worst "
        "predictions are missing. Or, with `--unpaired`, one file has only some of the other's "
        "items, or easier ones by their class or a column of `--by`. For a fixed bound, also if a "
        "mean over the classes lacks a rare one, or if `--test-data` lacks the blanks or the "
        "extreme targets of the training rows, or if the target was capped at a percentile or at "
        "a fence for outliers, or if the rows at the border of two classes were removed, or if "
        "only rows of the rare class, or the hardest to predict, were removed since `--against`",
        "Give a failure its mark, and keep its row")
    UNDEFINED_DRAWS = (
        "doubt",
        "A statistic has no finite value in more bootstrap draws than may lie beyond a limit. "
        "Fewer, or those of a metric, give a note",
        "More rows")
    UNKNOWN_LABELS = (
        "doubt",
        "`score` met predicted labels that the truth never has. A note, with the mean over the "
        "real classes, unless such a word would count as a true negative",
        "Map them to classes, or to `ERROR`")
    UNSEEN_CATEGORIES = (
        "doubt",
        "A tenth of the tested rows have a category that the model never learned, beyond what "
        "rare categories explain. Or a feature is blank or 0 in nine tenths of them, unlike in "
        "training. It is checked for `--test-data`, and for a trained model that lists its "
        "categories",
        "Spell them as in training, or fill them in")
    COLUMN_AS_FEATURE = (
        "doubt",
        "A `column` of predictions is also another model's feature",
        "`--drop`, or list it under `features`")
    ALREADY_FITTED = (
        "doubt",
        "A part of a model keeps an earlier fit, as a `FrozenEstimator` does. Or your code holds "
        "a fitted model, names the file of one, or learns nothing from `{train}`. Or the first "
        "fold has over twice the errors of the last ones. Folds that were not shuffled here must "
        "also improve steadily",
        "Give it unfitted, unless it learned from other rows")
    SHARED_CODE = (
        "doubt",
        "Both sides are one file, one run or one commit, or two specs or trained models share a "
        "module or a script of yours, or two prompts got the very same texts. With `--against`, "
        "also a shared untracked file or deployed copy, a changed script that writes an untracked "
        "table, a changed environment variable, a table that lost half of its rows, or a column "
        "that is now gone, or rewritten beyond its unit or spelling. A note if the model also "
        "passes a fixed bound that a constant guess fails, on the same metric or on an overall "
        "one such as `f1` or `mae`",
        "`--against`; commit the file; or add a fixed bound")
    MODEL_DIFFERS = (
        "doubt",
        "A row's prediction depends on its batch, on that batch's order, or on its number in the "
        "index. Or the model of `--save-model` is [not the tested "
        "one](models.md#saving-the-winner). Or another file of its name lies beside its spec, or "
        "under `src`. Or its labels or its TREC ranks contradict its scores, or its labels "
        "collapse under a rule on its ranking. Or it gives a stand-in such as 0 or -1 for some "
        "rows",
        "Seed it, let it learn only in `fit`, and check its classes' order")
    MEMORISING_MODEL = (
        "doubt",
        "With `--estimate optimism`, the training loss is under half of the held-out loss. With "
        "`.632` or `.632+`, it is under a quarter",
        "`--estimate oob`, or `cv`")
    UNBALANCED_ACCURACY = (
        "doubt",
        "One class has 85% of the rows or more, and always predicting it would meet a rule on "
        "accuracy or error, or all the rules on a model. A note if accuracy or error is just "
        "the first metric",
        "Use `balanced_accuracy` or `roc_auc`")
    NO_BETTER_THAN_CONSTANT = (
        "doubt",
        "A constant guess would meet every rule on a model, and the model neither clearly beats "
        "that guess nor halves its loss. Or it has one response, or the mark 0, on every item. Or "
        "a bound allows 20 times the loss of that guess, or is met by boundless intervals, or by "
        "any order of documents that lack the grade 0. A note if the best model of a comparison "
        "does not beat the guess, or if the best `net_benefit` does not clearly beat acting on "
        "every case",
        "A rule that a constant fails; better features, or more rows")
    FEW_GROUPS = (
        "doubt",
        "A few groups dominate: their [effective count](methods.md#groups-and-weights) is under "
        "10, and under two thirds of the real count. A note if it is only under 10. Or "
        "small folds hide a large one",
        "Test on more groups")
    UNEVEN_WEIGHTS = (
        "doubt",
        "A few heavy rows dominate, by the test of `few-groups`. Or an unused `sample_weight` "
        "would unbalance the classes or change a score, or `--weight` hides failures. For "
        "precision and the like, also weights or test rows that were balanced or oversampled, or "
        "a test file with twice the training share of positives. For precision, also any two "
        "classes that differ by at most one row",
        "Cap the largest weights, or test on more heavy rows; `--weight`")
    FEW_PERIODS = (
        "doubt",
        "An interval for [future periods](methods.md#time) rests on one time value. Or two "
        "forecasts with `--train-data` are compared from one cutoff. Under 5 time values give a "
        "note",
        "Test on more periods; for that period alone, `--interval batch-means`")
    WANDERING_SERIES = (
        "doubt",
        "A fitted model is tested on fewer than 5 time windows, and the [level of the target "
        "wanders](methods.md#time). Or a final test in time order misses a rule, beyond its noise",
        "`cv`; or predict the change, and not the level")
    DOMINATED_LOSS = (
        "doubt",
        "A rule uses a loss whose [tail](methods.md#long-tails) is so long that its mean may not "
        "exist. A milder tail gives a note, if a few rows dominate or the upper limit doubles",
        "Check the largest errors, or use the metric that it names: `mae` or `median_ae`")

    NUMBERS_AS_TEXT = (
        "note",
        "A column of mostly numbers, with or without a unit, that odd cells turned into text",
        "Mend the lines that it names, or `--categorical`")
    LABEL_VARIANTS = (
        "note",
        "Labels that differ only in case or padding, and were merged",
        "Rename them if they differ in meaning")
    RARE_CLASS = (
        "note",
        "A class is missing from a split's test or training rows",
        "Fewer folds, or merge classes")
    CORRELATED_COLUMNS = (
        "note",
        "In `explain`, features with a rank correlation, Cramér's V or correlation ratio of 0.8 "
        "or more",
        "`compare` with a model that drops all of the set")
    POSSIBLE_FOLDS = (
        "note",
        "In `score`, a column named `fold`, `Resample` or `cutoff` that has no role",
        "`--fold-column`")
    MANY_FEATURES = (
        "note",
        "At most 4 training rows per column, after any built-in one-hot encoding, in splits that "
        "each test over 4% of the rows",
        "`--folds 25 --repeats 1`; where a class is too rare for that, `--interval conservative-z`")
    INTEGER_RANGE = (
        "note",
        "A range with whole ends was taken for whole numbers, and the estimator does not say",
        "`integer: true` or `false`")
    INNER_SPLITS = (
        "note",
        "An estimator makes its own splits, as `GridSearchCV` does, although there are groups, a "
        "time or bootstrap copies",
        "A `search`, or `early_stopping`")
    MODEL_VERSION = (
        "note",
        "A trained model was saved with another version of scikit-learn",
        "Install that version, or train it again")
    ESTIMATOR_WARNING = (
        "note",
        "An estimator's own warning, such as non-convergence. Shown once, with a count",
        "See its text")
    SELECTION_BIAS = (
        "note",
        "`cv` chose a candidate on the folds that score it. A rule on that model is refused",
        "`nested`")
    GRID_EDGE = (
        "note",
        "The winner has the lowest or highest of three or more values, and there is room beyond",
        "Extend the search")
    CANDIDATE_FAILED = ("note", "A candidate could not be fitted", "Mend or remove it")
    REVERSED_RANKING = (
        "note", "A trained model, or given scores, rank clearly worse than chance", "`--positive`")
    NO_COEFFICIENTS = (
        "note", "A model is not linear in its columns, so `coef` skips it", "`--model`")
    LOG_COEFFICIENTS = (
        "note",
        "The coefficients belong to a `target_transform`",
        "Read them as relative changes")
    UNDEFINED_METRIC = (
        "note",
        "A metric has no value, such as AUC on a fold without a positive row. A rule on it fails",
        "See its text")
    POOLED_AUC = (
        "note",
        "Predictions of different fits are ranked together, which biases a score low. That "
        "affects AUC under leave-one-out, or where a group lacks a class. It affects average "
        "precision and `recall(fpr=…)` where the folds' predictions [differ in "
        "scale](methods.md#the-estimate)",
        "Larger folds, or `roc_auc` in the place of those two")
    MISLEADING_INTERVAL = (
        "note",
        "The naive t, Wald near 0 or 1, an interval without width, or too few draws or rows",
        "The default method, or more data")
    INTERVAL_FALLBACK = (
        "note",
        "`--interval` suits only some of the metrics that were asked for, and the others kept "
        "the default",
        "Choose metrics with `--metric`")
    MISLEADING_TEST = (
        "note",
        "`paired-t` on folds, a 5x2cv test, `proportions`, folds taken for data sets, or too few "
        "permutations for a small p",
        "The default test; more permutations")
    NO_PERMUTATION_TEST = (
        "note", "A model failed, or had no score, with the labels shuffled", "See its text")
    # fmt: on


CODES = {str(code): code for code in Code}
