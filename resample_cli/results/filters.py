"""What the chosen rows of results are: of which measure, and whether without the failures."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from resample_cli.metrics import Metric
from resample_cli.metrics.items import Value
from resample_cli.options.names import Name
from resample_cli.options.parsing import Options
from resample_cli.records import Dataset, Finding, Floats
from resample_cli.report import Code
from resample_cli.results.damaged_marks import all_have_the_best
from resample_cli.results.items import Results, values_of
from resample_cli.results.reading import IS_RIGHT
from resample_cli.tables.cells import Table
from resample_cli.tables.selection import NO, YES, Condition
from resample_cli.text.phrases import folded, quoted

# Fewer rows than this share can hardly move a score.
LEAST_SHARE = 0.02
# The worst errors are those that under this share of the kept rows reach.
WORST_SHARE = 0.25

_OF_CALLS = re.compile(
    r"(?i)(?!review|label|annot)"
    r"(.*[._ ])?(err|error|exception|status|(finish|stop)_reason)([._ ].*)?"
)
_OF_MEASURES = re.compile(r"(?i)\.?(metric|measure|score)(_name)?|variable|key|name")
# Where such a column is blank, the row was not meant to be predicted.
_OF_THE_PLAN = re.compile(r"(?i)fold|cutoff|split|batch|resample|origin|horizon|step|window")
_SUCCESS = re.compile(r"(?i)ok|success|succeeded|200|stop|end_turn|answered")
_FAILURE = re.compile(r"(?i)error|time.?out|failed|length|max_tokens")


def success_filter_doubts(
    dataset: Dataset, metrics: Sequence[Metric], options: Options, measured: Sequence[str] = ()
) -> Iterator[Finding]:
    """`measured` has any columns of results that the options do not name."""
    left_out = sum(origin.unselected for origin in dataset.origins.values())
    share = left_out / (left_out + len(dataset))
    outputs = [*measured, *options.predictions.preds, *options.predictions.probas]
    outputs += (
        value.removesuffix(":lower").removesuffix(":higher") for value in options.items.value
    )
    if any(metric.has_whole_units for metric in metrics):
        # Without its irrelevant documents, any order of a query is good.
        outputs.append(dataset.target.name)
    for text in options.file.where if share >= LEAST_SHARE else ():
        condition = Condition.parse(text)
        if _drops_failures(condition, condition.column in outputs):
            yield Finding(
                Code.UNEQUAL_SELECTION,
                f"--where {quoted(text)} leaves out the failures, and the rest flatter the model.",
                remedy="Give a failure its mark, and keep its row.",
                column=condition.column,
            )


def dropped_mark_doubts(results: Results, values: Sequence[Value]) -> Iterator[Finding]:
    """Whatever a --where names: the rows that it left out all have the worst mark."""
    table = results.table
    if table.left_out is None or table.unselected < LEAST_SHARE * len(table):
        return
    for value in values:
        name = results.column(value.column)
        if table.left_out[name].dtype.kind not in "biuf":
            continue
        dropped = table.left_out[name].dropna().to_numpy(float)
        marks = np.concatenate([dropped, values_of(table, Name(name))])
        if all_have_the_best(marks if value.sign < 0 else -marks, np.arange(len(dropped))):
            yield Finding(
                Code.UNEQUAL_SELECTION,
                f"The rows that --where leaves out of {results.title} all have the worst "
                f"{quoted(name)}, {dropped[0]:g}, and the rest flatter the model.",
                remedy="Keep the rows of the failures.",
                column=Condition.parse(table.options.where[0]).column,
            )


def dropped_error_doubts(table: Table, options: Options) -> Iterator[Finding]:
    """Whatever a --where names: each row that it left out is among the worst predicted."""
    known = {folded(name): name for name in table.names}
    truth = known.get(folded(options.roles.target or ""))
    if table.left_out is None or table.unselected < LEAST_SHARE * len(table) or truth is None:
        return
    outputs = map(folded, [*options.predictions.preds, *options.predictions.probas])
    for name in (known[output] for output in outputs if output in known):
        yield from _blank_prediction_doubts(table, table.left_out, truth, name)
        dropped = table.left_out[[truth, name]].dropna()
        errors = _errors(pd.concat([dropped, table.frame[[truth, name]].dropna()]))
        is_as_bad = errors >= errors[: len(dropped)].min(initial=np.inf)
        is_rare = np.count_nonzero(is_as_bad[len(dropped) :]) < WORST_SHARE * len(table)
        if is_rare and all_have_the_best(is_as_bad.astype(float), np.arange(len(dropped))):
            yield Finding(
                Code.UNEQUAL_SELECTION,
                f"The rows that --where leaves out are all among the worst errors of "
                f"{quoted(name)}, and the rest flatter it.",
                remedy="Choose rows only by what is known before the prediction.",
                column=Condition.parse(table.options.where[0]).column,
            )


def _blank_prediction_doubts(
    table: Table, left_out: pd.DataFrame, truth: str, name: str
) -> Iterator[Finding]:
    """Another of the model's outputs may be blank wherever it failed."""
    if not left_out[name].isna().all() or left_out[truth].isna().all():
        return
    for column, is_negated, value in map(Condition.parse, table.options.where):
        is_other = folded(column) != folded(name) and not _OF_THE_PLAN.search(column)
        if is_negated and not value and is_other:
            yield Finding(
                Code.UNEQUAL_SELECTION,
                f"The rows without {quoted(column)} also have no {quoted(name)}, so --where leaves "
                "out the failures, and the rest flatter the model.",
                remedy="Fill in what the model would answer.",
                column=column,
            )


def _errors(pairs: pd.DataFrame) -> Floats:
    """Of a frame with the truth and then the prediction, which may be of a probability."""
    truth, said = pairs.iloc[:, 0], pairs.iloc[:, 1]
    if said.dtype.kind == "f" and said.between(0, 1).all() and truth.nunique() == 2:
        # A model may well hand on the rows that it is unsure of, so only wrong ones count.
        words = truth.astype(str).str.lower().str.removesuffix(".0")
        if not words.isin(YES | NO).all():
            return np.zeros(len(pairs))
        return np.asarray(words.isin(YES) != (said > 0.5), dtype=float)
    if truth.dtype.kind in "biuf" and said.dtype.kind in "biuf":
        return np.asarray(np.abs(truth.to_numpy(float) - said.to_numpy(float)))
    return np.asarray(truth.astype(str) != said.astype(str), dtype=float)


def _drops_failures(condition: Condition, is_output: bool) -> bool:
    column, is_negated, value = condition
    if IS_RIGHT.fullmatch(column) or column == "success":
        return value.lower() in ({*NO, ""} if is_negated else YES)
    if is_output:
        return is_negated
    if not _OF_CALLS.fullmatch(column):
        return False
    return bool(_FAILURE.fullmatch(value) if is_negated else not value or _SUCCESS.fullmatch(value))


def named_measures(table: Table) -> list[Value]:
    """In a long table, a column such as `metric` names what the column of values holds."""
    names = (name for name in table.names if _OF_MEASURES.fullmatch(name))
    kinds = (table.cells(name).texts for name in names if not table.holds_numbers(name))
    return [Value(texts[0]) for texts in kinds if len(texts) == 1]
