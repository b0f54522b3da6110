"""For `rank`: what in a table of results is neither a model nor a fold or a data set."""

import re
from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from resample_cli.errors import InputError
from resample_cli.records import Floats
from resample_cli.tables import columns
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import listing, quoted


def _words(alternatives: str) -> re.Pattern[str]:
    """Matches a name that holds one of these as a word of its own."""
    return re.compile(rf"(?i)(.*[\W_])?({alternatives})([\W_].*)?")


_MODEL = re.compile(
    r"(?i)(model|method|algo|algorithm|classifier|clf|regressor|estimator|learner|system|approach|"
    r"pipeline|config|framework)s?([\W_]?(name|id|type))?|params"
)
_KNOWN_MODEL = _words(
    "rf|lr|svm|svc|knn|k-nn|nb|dt|mlp|gbm|gbdt|xgb|xgboost|lgbm?|lightgbm|catboost|adaboost|ridge|"
    "lasso|logistic|logreg|forest|tree|baseline|ours|cnn|lstm|bert|classifier|regressor|regression"
)
_SPLIT_SCORE = re.compile(r"(?i)(cv.?)?(fold|split)[\W_]?\d+(_test_\w+)?")
_METRIC = re.compile(
    r"(?i)((mean|test|train|val|valid|cv)[\W_])*(acc|accuracy|balanced.accuracy|f1(.\w+)?|"
    r"precision|recall|(roc.?)?auc|r2|r?mse|mae|mape|log.?loss|loss|brier|kappa|mcc|score|"
    r"sensitivity|specificity)"
)
_COUNT = _words(
    "n|num|size|count|rows|samples|instances|examples|obs|features|attributes|classes|support|"
    "epochs?|iter|iterations?|ntest|ntrain|year|attrs?"
)
# What a column may be: the last words that settle it, and the words that do if its numbers also
# lie apart from the scores. Time-LLM and resnet_se are models.
_ASIDES = {
    "a time": ("time|runtime|seconds|duration|elapsed|latency", "time|secs?|s|ms"),
    "a spread": ("std|stdev|sd|stderr|sem", "std|sd|se|ci|ci95"),
    "a rank": ("^ranks?", "ranks?"),
    "a test's result": ("p.?val(ue)?", "p"),
}
_SUMMARY_COLUMN = _words(
    "mean|avg|average|median|overall|best|max|min|worst|diff|difference|delta|gain|improvement|Δ"
)
_SUMMARY_ROW = re.compile(
    r"(?i)\W*(((overall|grand|macro|geo|geometric)\W*)?(mean|avg|average|median|total|sum)|overall|"
    r"std|stdev|sd|se|std\W*(dev|err)\w*|standard (deviation|error)|variance|min|max|count|\d\d%|"
    r"wins?|losses|ties|best|ranks?|w/[tl]/[tl]|p.?value|mittelwert|moyenne)"
    r"([\W_]+(ranks?|ranking|score|accuracy|std|sd|wins?|ties?|loss|losses|\(.*\)))*\W*"
)

# In the last rows of a table, these words are enough.
_SUMMARY_WORD = _words("mean|avg|average|median|std|ranks?|wins")


def _spaced(name: str) -> str:
    """fitTime as fit Time."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


def check_one_metric(table: Table) -> None:
    for name in table.names:
        if re.fullmatch("(?i)(metric|measure|scorer|scoring)(.?name)?", name):
            kinds = table.cells(name).texts
            if len(kinds) > 1 and holds_words(table, name):
                raise InputError(
                    f"By the column {quoted(name)}, the rows hold several metrics: "
                    f"{listing(map(quoted, kinds), 4)}. They cannot be tested together.",
                    "Keep the rows of one.",
                    table.source,
                )


def _names_models(table: Table, name: str) -> bool:
    texts = table.cells(name).texts
    known = sum(bool(_KNOWN_MODEL.fullmatch(_spaced(text))) for text in texts[:50])
    return bool(_MODEL.fullmatch(name)) or (len(texts) > 1 and known > 0.6 * len(texts[:50]))


def check_layout(table: Table) -> None:
    """Refuse a table whose columns are not the models, and name the layout that it has."""
    check_one_metric(table)
    worded = [name for name in table.names if holds_words(table, name)]
    numbered = [name for name in table.names if name not in worded]
    models = next((name for name in worded if _names_models(table, name)), None)
    metrics = [name for name in numbered if _METRIC.fullmatch(name)]
    is_by_split = sum(bool(_SPLIT_SCORE.fullmatch(name)) for name in numbered) > 1
    if is_by_split or (models is not None and table.frame[models].is_unique and not metrics):
        raise InputError(
            "This table has a row for each model, and a column for each fold or data set.",
            f"Add --model-column {quoted(models or table.names[0])}.",
            table.source,
        )
    if models is not None and table.frame[models].is_unique:
        raise InputError(
            "This table has a row for each model, and a column for each metric. One score of a "
            "model cannot be tested.",
            "Give its score on each fold or data set.",
            table.source,
        )
    repeated = [name for name in worded if not table.frame[name].is_unique]
    scored = [name for name in numbered if _has_fractions(columns.loose_numbers(table, name))]
    if models is not None or (repeated and (len(scored) == 1 or len(metrics) > 1)):
        fewest = min(repeated, key=lambda name: table.frame[name].nunique(), default="")
        value = next(iter(metrics or scored or numbered), "COL")
        raise InputError(
            "This is a long table: it has a row for each score of each model, and not a column "
            "for each model.",
            f"Name its columns, as in --model-column {quoted(models or fewest)} --value "
            f"{quoted(value)}.",
            table.source,
        )
    if len(metrics) > 1 or metrics == ["test_score"]:
        raise InputError(
            f"The columns of this table, such as {quoted(metrics[0])}, are metrics and not models.",
            f"Give one such file for each model, and add --value {quoted(metrics[0])}.",
            table.source,
        )


def holds_words(table: Table, name: str) -> bool:
    """Cells such as 0.81 ± 0.02 are meant as scores, so reading them must name their fault."""
    if columns.content(table, name) == "numbers":
        return False
    texts = table.cells(name).texts
    are_scores = (re.fullmatch(r"\W*\d*[.,]\d+\s*([±+(*%].*)?", text) for text in texts)
    return sum(map(bool, are_scores)) <= len(texts) / 2


def split_columns(table: Table) -> list[str]:
    """The columns such as scikit-learn's split0_test_score."""
    names = [name for name in table.names if _SPLIT_SCORE.fullmatch(name)]
    if len({name.partition("_test_")[2] for name in names}) > 1:
        raise InputError(
            f"The folds have several metrics: {listing(map(quoted, names), 3)}.",
            "Keep the columns of one.",
            table.source,
        )
    return names


def is_summary(label: str) -> bool:
    return _SUMMARY_ROW.fullmatch(label) is not None


def without_summary_rows(table: Table) -> tuple[Table, dict[str, str]]:
    """Leave out rows such as Average rank. Also return their labels, each with the reason."""
    if table.options.keep_last_row:
        return table, {}
    sums_up = np.zeros(len(table), dtype=bool)
    left_out: dict[str, str] = {}
    for name in table.names[:2]:
        if table.holds_numbers(name) or _MODEL.fullmatch(name):
            continue
        cells = table.cells(name)
        codes = [code for code, text in enumerate(cells.texts) if is_summary(text)]
        for code in cells.codes[::-1][: len(table) // 2].tolist():
            if code < 0 or not (
                code in codes or _SUMMARY_WORD.fullmatch(_spaced(cells.texts[code]))
            ):
                break
            codes.append(code)
        sums_up |= np.isin(cells.codes, codes)
        left_out |= {cells.texts[code]: "a row that sums up others" for code in codes}
        if columns.content(table, name) == "words":
            break
    if sums_up.all() or not sums_up.any():
        return table, {}
    return table.take(np.flatnonzero(~sums_up)), left_out


def ends_in_means(values: Floats) -> bool:
    """Whether each model's last score is the rounded mean of its others, beyond likely chance."""
    last, others = values[:, -1], values[:, :-1]
    step = 10.0 ** -next((d for d in range(9) if np.allclose(last.round(d), last, 0, 1e-12)), 9)
    chance = np.prod(step / np.maximum(np.ptp(others, axis=1), step))
    return bool(chance < 1e-3 and (np.abs(others.mean(axis=1) - last) <= 0.51 * step).all())


def asides(scores: Mapping[str, Floats]) -> dict[str, str]:
    """The columns of numbers that are no models, each with what it is.

    If all columns are of one such kind, as in a table of running times, they are what is compared.
    """
    found = {}
    for name, values in scores.items():
        if kind := _kind_of(_spaced(name), values, [own for n, own in scores.items() if n != name]):
            found[name] = kind
    if len(found) == len(scores) and len(set(found.values())) == 1:
        found = {}
    summaries = [name for name in scores if _SUMMARY_COLUMN.fullmatch(_spaced(name))]
    others = [values for name, values in scores.items() if name not in (*found, *summaries)]
    found |= {name: "made of the others" for name in summaries if _is_derived(scores[name], others)}
    return {name: f"{kind}, not a model" for name, kind in found.items()}


def _has_fractions(values: Floats) -> bool:
    return bool((values[np.isfinite(values)] % 1).any())


def _kind_of(name: str, values: Floats, others: Sequence[Floats]) -> str | None:
    if (_COUNT.fullmatch(name) or name[0] == "#") and not _has_fractions(values):
        return "a count"
    size = np.median(np.abs(values))
    is_apart = not any(0.3 * size < np.median(np.abs(own)) < 1.5 * size for own in others)
    for kind, (settling, hinting) in _ASIDES.items():
        is_settled = re.search(rf"(?i)(?<![a-z])({settling})$", name)
        if is_settled or (is_apart and _words(hinting).fullmatch(name)):
            return kind
    return None


def _is_derived(values: Floats, others: Sequence[Floats]) -> bool:
    """A baseline may be called `mean` too, so the numbers decide."""
    if len(others) < 2:
        return False
    derived = [how(others, axis=0) for how in (np.mean, np.median, np.max, np.min)]
    derived += [first - second for first, second in permutations(others[:20], 2)]
    rounding = 0.006 * np.abs(others).max()
    return any(np.abs(values - one).max() <= rounding for one in derived)


def check_one_scale(scores: Mapping[str, Floats], source: str, lower_is_better: bool) -> None:
    """Refuse a column that is far above the others, as a count beside rates is."""
    fractional = [values for values in scores.values() if _has_fractions(values)]
    rates = [values for values in fractional if values.max() <= 1]
    for name, values in scores.items():
        is_count = fractional and not _has_fractions(values) and values.max() > 1
        others = fractional if is_count else [] if lower_is_better else rates
        if not others:
            continue
        low, middle, high = np.quantile(others, [0, 0.5, 1])
        is_apart = (
            not 0.25 * middle < np.median(values) < 2 * high if is_count else values.min() > 2
        )
        if is_apart:
            raise InputError(
                f"{quoted(name)} runs from {values.min():g} to {values.max():g}, and the scores "
                f"from {low:g} to {high:g}, so it may not be a model's.",
                f"If it is none, add --drop {quoted(name)}. Otherwise give each model's --value.",
                source,
            )
