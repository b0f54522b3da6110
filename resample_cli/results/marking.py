"""Marks that the other columns of their own file speak against."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from resample_cli.metrics.items import Value
from resample_cli.options.names import Name
from resample_cli.records import Finding, Rule
from resample_cli.report import Code
from resample_cli.results.column_names import GOLD, MODEL, RESPONSE, columns_named
from resample_cli.results.items import Results, values_of
from resample_cli.results.reading import IS_RIGHT
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import listing, quoted

# It takes so many rows to show a pattern, and so many first ones are examined.
FEWEST_ROWS, MOST_ROWS = 30, 20_000
# Answers with at most so many values are choices. A marker may differ on this share of those.
CHOICES, MARKED_OTHERWISE = 10, 0.02
# No marker tolerates a number that is off by this share.
FAR_OFF = 0.25
# By so much, a mean score may lie above the share of tests that passed.
PARTIAL_CREDIT = 0.25

# What a log has in the place of responses that it may not keep.
_WITHHELD = re.compile(r"(?i)\W*(none|redacted|omitted|hidden|removed)?\W*")
_OF_THRESHOLDS = re.compile(r"(?i)(.*_)?(threshold|cutoff|tolerance)")
_OF_TRAINING = re.compile(r"(?i)(?<![a-z])train(ing)?(?![a-z])")
_OF_COSTS = re.compile(r"(?i)time|second|cost|size|rows|mem")


def marking_findings(results: Sequence[Results], values: Sequence[Value]) -> Iterator[Finding]:
    yield from training_score_stops(results[0].table, values)
    for value in values:
        yield from _unlike_thresholds(results, value)
        for one in results:
            yield from _stale_marks(one, one.column(value.column))
    for one in results if values else ():
        yield from _two_runs(one)


def _stale_marks(results: Results, name: str) -> Iterator[Finding]:
    """Where the answers are choices or numbers, anyone can mark them again."""
    table = results.table
    said = _response(table)
    right = next(iter(columns_named(table, GOLD, "target", "label", "answer")), None)
    if not IS_RIGHT.fullmatch(name) or said is None or right is None:
        return
    answers, keys = (
        table.frame[column].head(MOST_ROWS).astype(str).fillna("").str.strip().str.casefold()
        for column in (said, right)
    )
    is_right = values_of(table, Name(name))[:MOST_ROWS] == 1
    is_other = ((answers != keys) & answers.isin(keys)).to_numpy() & (keys.nunique() <= CHOICES)
    if table.holds_numbers(said) and table.holds_numbers(right):
        numbers = table.frame[[said, right]].head(MOST_ROWS).to_numpy(float, na_value=np.nan)
        is_far = np.ptp(numbers, axis=1) > FAR_OFF * np.abs(numbers).max(axis=1) + 0.5
        # A target may also be a limit, which the response only has to keep.
        is_met = np.isclose(numbers[:, 0], numbers[:, 1], rtol=0.01)
        is_other |= is_far & (np.sum(is_met & is_right) > is_right.sum() / 2)
    is_flattered = is_other & is_right
    if len(table) >= FEWEST_ROWS and is_flattered.mean() > MARKED_OTHERWISE:
        yield Finding(
            Code.TWO_TRUTHS,
            f"In {results.title}, {is_flattered.mean():.0%} of the rows count as {quoted(name)}, "
            f"although their {quoted(said)} differs from their {quoted(right)}.",
            remedy="Mark the answers again.",
            column=name,
            models=[results.name] if results.name else [],
        )


def _two_runs(results: Results) -> Iterator[Finding]:
    """A run was resumed with another model. A router's choices would be mixed instead."""
    for name in columns_named(results.table, MODEL):
        cells = results.table.cells(name)
        is_in_turn = np.count_nonzero(np.diff(cells.codes)) == 1 == len(cells.texts) - 1
        # As many rows for each are a long table, which has its own doubt.
        if is_in_turn and FEWEST_ROWS <= cells.counts().min() < cells.counts().max():
            yield Finding(
                Code.UNEQUAL_TRIES,
                f"By {quoted(name)}, {results.title} holds a run of one model and then of another: "
                f"{listing(map(quoted, cells.texts))}.",
                remedy="Run every item with the model that is judged.",
                column=name,
            )


def _response(table: Table) -> str | None:
    return next(iter(columns_named(table, RESPONSE, "pred", "prediction")), None)


def _unlike_thresholds(results: Sequence[Results], value: Value) -> Iterator[Finding]:
    """A model's own threshold may differ. One that turns a grade into its mark may not."""
    for name in filter(_OF_THRESHOLDS.fullmatch, results[0].table.names):
        cuts = [_pass_mark(one, name, value) for one in results]
        if None not in cuts and len(set(cuts)) > 1:
            yield Finding(
                Code.UNLIKE_SCALES,
                f"{quoted(value.column)} was cut at another {quoted(name)} in each file: "
                f"{listing(f'{cut:g}' for cut in cuts)}. Score all alike.",
                column=name,
            )


def _pass_mark(results: Results, name: str, value: Value) -> float | None:
    """The one number in the column `name`, if each mark says whether some grade reached it."""
    table = results.table
    if name not in table.names or not table.holds_numbers(name) or table.frame[name].nunique() != 1:
        return None
    marked = results.column(value.column)
    cut, marks = float(table.frame[name].max()), values_of(table, Name(marked))
    grades = (one for one in table.names if one != marked and table.holds_numbers(one))
    for column in grades if np.ptp(marks) else ():
        own = table.frame[column].to_numpy(float, na_value=np.nan)
        if any((marks == (side * own > side * cut))[own != cut].all() for side in (1, -1)):
            return cut if (own != cut).any() else None
    return None


def training_score_stops(table: Table, values: Sequence[Value]) -> Iterator[Finding]:
    """scikit-learn's `cross_validate` writes `train_score` beside `test_score`."""
    for name in (value.column for value in values if not _OF_COSTS.search(value.column)):
        twins = (_OF_TRAINING.sub(word, name) for word in ("test", "val", "valid", "eval"))
        twin = next((one for one in twins if one != name and one in table.names), None)
        if twin is not None and twin not in (value.column for value in values):
            yield Finding(
                Code.SEEN_ROWS,
                f"{quoted(name)} is a score on the training rows. Use --value {quoted(twin)}.",
                column=name,
            )


def one_response_doubts(name: str, table: Table, rules: Sequence[Rule]) -> Iterator[Finding]:
    """A model that refuses everything is safe. A baseline may well be a constant."""
    column, own = _response(table), [r for r in rules if r.subject == name]
    if column is None or not own or len(table) < FEWEST_ROWS:
        return
    responses = table.frame[column]
    if (responses == responses.iloc[0]).all() and not _WITHHELD.fullmatch(str(responses.iloc[0])):
        yield Finding(
            Code.NO_BETTER_THAN_CONSTANT,
            f"Every {quoted(column)} of {quoted(name)} is {quoted(str(responses.iloc[0]))}.",
            remedy="Add items on which that answer is wrong.",
            column=column,
            rules=own,
        )


def partial_credit_doubts(results: Results) -> Iterator[Finding]:
    """For a log's default value. Trivial assertions raise promptfoo's score of a failed test."""
    if results.log is None or (name := results.log.verdict) is None:
        return
    (default,) = results.log.values.values()
    passed, mean = (values_of(results.table, Name(one)).mean() for one in (name, default))
    if passed < 0.5 and mean > passed + PARTIAL_CREDIT:
        yield Finding(
            Code.TWO_TRUTHS,
            f"The mean {quoted(default)} of {results.title} is {mean:.2f}, but only {passed:.0%} "
            "of its tests passed.",
            remedy=f"Say which to judge, with --value {name} or --value {default}.",
            models=[results.name] if results.name else [],
            is_only_for_bounds=True,
        )
