"""Finds the rows of results in which the call failed, by what their other columns say."""

import re
from collections.abc import Collection

import numpy as np

from resample_cli.records import Mask
from resample_cli.results.column_names import GOLD, RESPONSE, columns_named, response_columns
from resample_cli.tables.cells import Table
from resample_cli.tables.selection import YES

FAILED, EMPTY = "a failed or skipped call", "an empty response"
UNREAD, NO_KEY = "a text that could not be parsed", "no right answer or test to meet"
CRASHED, CUT_OFF = "an error", "an answer that was cut off"
_OF_ERRORS = re.compile(r"(?i)(.*[._ ])?(err|error|exception|status|reason)([._ ].*)?")
_OF_TIME_OUTS = re.compile(r"(?i)(is_)?(timed_?out|rate_?limited|skipped)|is_timeout")
_OF_TESTS = re.compile(r"(?i)(n|num|total)_(tests|assertions)|tests_(total|run)")
# Failures of the service. An error in the model's own answer is a fair mark.
_FAILED_CALL = re.compile(
    r"(?i)time.?out|timed.out|rate.?limit|quota|overloaded|connection|unavailable|api.?error"
    r"|server.?error|\b(429|50[0234])\b"
)
# In a column of errors or a status, and in a `finish_reason`.
_CRASH = re.compile(r"(?i)^(error|exception|failed|failure|crashed)$|out of memory|^RuntimeError")
_CUT = re.compile(r"(?i)^(length|max_tokens)$")
_OPENS_WITH_ERROR = re.compile(r"(?i)^\W*\w*(?:error|exception)\b")
_UNPARSED = re.compile(
    r"(?i)(pars(e|er|ing)|decod(e|ing)|validation).?(error|fail|exception)|invalid json"
    r"|(failed to|unable to|n.t|not) (parse|decode)"
)


def failures_in(table: Table, others: Collection[str] = ()) -> dict[str, Mask]:
    """The rows that tell of each kind of failure, by the words for it.

    `others` names the other models of this table. A column such as `old_error` is theirs.
    """
    is_failed, is_unread = (_telling(table, others, one) for one in (_FAILED_CALL, _UNPARSED))
    is_empty = np.zeros(len(table), dtype=bool)
    for name in response_columns(table):
        is_empty |= _is_blank(table, name)
        is_failed |= table.frame[name].map(_is_an_error_message).to_numpy(bool)
    # lm-evaluation-harness writes this where its filter finds no answer.
    for name in {"filtered_resps"}.intersection(table.names):
        is_unread |= table.frame[name].astype(str).str.contains("[invalid]", regex=False).to_numpy()
    for name in {"resps"}.intersection(table.names):
        is_empty |= (table.frame[name] == "[['']]").to_numpy()
    for name in columns_named(table, _OF_TIME_OUTS):
        is_failed |= says_yes(table, name)
    has_no_key = np.zeros(len(table), dtype=bool)
    for name in columns_named(table, GOLD, "target"):
        if not (is_blank := _is_blank(table, name)).all():
            has_no_key |= is_blank
    # For a question that has no answer, an empty response is the right one.
    found = {FAILED: is_failed, UNREAD: is_unread, EMPTY: is_empty & ~has_no_key}
    has_responses = bool(columns_named(table, RESPONSE, "resps"))
    has_no_key &= ~is_empty & has_responses
    for name in filter(table.holds_numbers, columns_named(table, _OF_TESTS)):
        has_no_key |= (table.frame[name] == 0).to_numpy()
    return found | {NO_KEY: has_no_key}


def mishaps_in(table: Table, others: Collection[str]) -> dict[str, Mask]:
    """The same for words that may also be a fair result, as `failed` is of an attack."""
    return {CRASHED: _telling(table, others, _CRASH), CUT_OFF: _telling(table, others, _CUT)}


def _telling(table: Table, others: Collection[str], pattern: re.Pattern[str]) -> Mask:
    """The rows in which a column of errors has the pattern."""
    found = np.zeros(len(table), dtype=bool)
    for name in columns_named(table, _OF_ERRORS):
        # An error of 0.429 is a loss, and no status.
        is_measured = table.holds_numbers(name) and (table.frame[name] % 1 > 0).any()
        if not is_measured and set(re.split(r"[._ ]", name)).isdisjoint(others):
            cells = table.cells(name)
            tells = [pattern.search(text) is not None for text in cells.texts]
            found |= np.array([*tells, False])[cells.codes]
    return found


def _is_an_error_message(response: object) -> bool:
    """An answer may well speak of time-outs, but does not open with "Error"."""
    start = str(response)[:200]
    return bool(_OPENS_WITH_ERROR.match(start) and _FAILED_CALL.search(start))


def says_yes(table: Table, name: str) -> Mask:
    return np.asarray(table.frame[name].astype(str).str.lower().isin(YES))


def _is_blank(table: Table, name: str) -> Mask:
    return np.asarray(table.frame[name].isna() | (table.frame[name] == ""))
