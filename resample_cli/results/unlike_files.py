"""Signs that the files of two models are not of the same measure, or not of the same items."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from scipy import special

from resample_cli.errors import InputError
from resample_cli.options.arguments import paths_in
from resample_cli.options.names import Name
from resample_cli.records import Finding, Floats
from resample_cli.report import Code
from resample_cli.results.column_names import TIMING, columns_named
from resample_cli.results.items import Results, values_of
from resample_cli.results.reading import IS_RIGHT, RowColumns
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import counted, listing, quoted

# Beside marks from 0 to 1, marks that are this many times as large are on another scale.
OTHER_SCALE = 20
# Amounts that differ by this factor look like seconds and milliseconds.
OTHER_UNIT = 200
# The highest marks of the scales that judges use.
CEILINGS = (1, 5, 10)
# The shares of rows that --where takes from two files may differ by this much, or by chance.
LEAST_SHARE, CHANCE = 0.02, 0.001
# Each of two units has at least so many different amounts.
CLUSTER = 10

_JUDGE = re.compile(
    r"(?i)(judge|grader|scorer|metric|rubric)(.?(model|name|version|prompt|rubric|threshold))?"
    r"|pass.?threshold"
)
_ERROR = re.compile(r"(?i)(.*_)?(err(or)?s?|resid(ual)?s?)")
# What is better low, and yet often lies under 0.
_MAY_BE_NEGATIVE = re.compile(r"(?i)(?<![a-z])([abd]icc?|waic|nll|nlpd|db|energy)(?![a-z])")


def unlike_values(results: Sequence[Results], columns: RowColumns) -> Iterator[Finding]:
    """Units are taken off in reading, so those that differ are refused here."""
    for value in columns.values if len(results) > 1 else ():
        units = {one.table.unit(one.column(value.column)): one for one in results}
        if len(units) > 1:
            found = (
                f"{quoted(unit) if unit else 'none'} in {one.title}" for unit, one in units.items()
            )
            raise InputError(
                f"The unit of {quoted(value.column)} is {listing(found)}.", "Write all in one unit."
            )
        sizes = [np.abs(values_of(one.table, Name(one.column(value.column)))) for one in results]
        means = np.array([own.mean() for own in sizes])
        low, high = int(means.argmin()), int(means.argmax())
        if 0 < sizes[low].max() <= 1 and means[high] > max(1, OTHER_SCALE * means[low]):
            yield Finding(
                Code.UNLIKE_SCALES,
                f"{quoted(value.column)} stays within 1 in {results[low].title}, but is about "
                f"{means[high]:.3g} in {results[high].title}. Write both on one scale.",
                column=value.column,
            )
        elif 0 < OTHER_UNIT * means[low] < means[high] and sizes[low].max() < sizes[high].min():
            yield Finding(
                Code.UNLIKE_SCALES,
                f"{quoted(value.column)} is about {means[low]:.3g} in {results[low].title}, but "
                f"{means[high]:.3g} in {results[high].title}. Write both in one unit.",
                column=value.column,
            )
        elif value.sign >= 0 and _passes_ceiling(sizes[high], sizes[low]):
            yield Finding(
                Code.UNLIKE_SCALES,
                f"{quoted(value.column)} goes up to {sizes[low].max():g} in {results[low].title}, "
                f"but to {sizes[high].max():g} in {results[high].title}. Write both on one scale.",
                column=value.column,
            )


def unlike_judges(tables: Sequence[Table]) -> Iterator[Finding]:
    """Another judge raises the marks of the same answers. Each table is of one model."""
    for name in columns_named(tables[0], _JUDGE) if tables else ():
        named = [table.cells(name).texts for table in tables if name in table.names]
        if all(len(own) == 1 for own in named) and len({own[0] for own in named}) > 1:
            yield Finding(
                Code.UNLIKE_SCALES,
                f"The marks were made in different ways, by {quoted(name)}: "
                f"{listing(quoted(own[0]) for own in named)}. Score all alike.",
                column=name,
            )


def unlike_scorers(results: Sequence[Results], columns: RowColumns) -> Iterator[Finding]:
    """So does a scorer with laxer options."""
    if columns.values:
        yield from unlike_judges([one.table for one in results])
    for value in columns.values:
        known = (one.log.scorers.get(one.column(value.column)) for one in results if one.log)
        if len(options := list(dict.fromkeys(filter(None, known)))) > 1:
            yield Finding(
                Code.UNLIKE_SCALES,
                f"The scorer {quoted(value.column)} has the options {quoted(options[0], 100)} in "
                f"one log, and {quoted(options[1], 100)} in another. Score both alike.",
                column=value.column,
            )


def mixed_scales(results: Sequence[Results], columns: RowColumns) -> Iterator[Finding]:
    """One file in which some marks come from a judge's other scale, or are in another unit."""
    for value, one in product(columns.values, results):
        marks = values_of(one.table, Name(one.column(value.column)))
        if value.sign < 0:
            evidence = _two_units(marks)
        elif IS_RIGHT.fullmatch(value.column):
            evidence = _beyond_right_and_wrong(marks)
        else:
            evidence = _shares_and_grades(marks) or _beyond_a_ceiling(marks)
        if evidence:
            message = f"In {one.title}, {quoted(value.column)} {evidence}. Write all on one scale."
            yield Finding(Code.UNLIKE_SCALES, message, column=value.column)


def negated_losses(results: Sequence[Results], columns: RowColumns) -> Iterator[Finding]:
    for value, one in product(columns.values, results):
        if value.sign < 0:
            losses = values_of(one.table, Name(one.column(value.column)))
            yield from negated_loss_stops(value.column, losses, one.title)


def negated_loss_stops(name: str, losses: Floats, source: str) -> Iterator[Finding]:
    """scikit-learn negates its losses, and a script may save them under their plain names."""
    if losses.max() < 0 and not _MAY_BE_NEGATIVE.search(name):
        yield Finding(
            Code.BACKWARD_RULE,
            f"In {source}, every {quoted(name)} is negative. If that is a negated loss or a "
            "log-likelihood, the worst would count as the best. Declare that higher is better.",
            column=name,
        )
    else:
        yield from signed_error_stops(name, losses, source)


def signed_error_stops(name: str, losses: Floats, source: str) -> Iterator[Finding]:
    if _ERROR.fullmatch(name) and np.mean(losses < 0) > 0.1:
        yield Finding(
            Code.BACKWARD_RULE,
            f"In {source}, {np.mean(losses < 0):.0%} of {quoted(name)} is negative, so errors "
            "would cancel, and the lowest would count as the best. Give their absolute values.",
            column=name,
        )


def _beyond_right_and_wrong(marks: Floats) -> str | None:
    is_mixed = marks.max() > 2 and np.mean(marks <= 1) > 0.8 and not (marks == 2).any()
    return f"is mostly 0 or 1, but goes up to {marks.max():g}" if is_mixed else None


def _shares_and_grades(marks: Floats) -> str | None:
    """Fractions up to 1, and above that only whole numbers, as from marks out of 10."""
    above = marks[marks > 1]
    are_grades = CLUSTER <= len(above) < len(marks) / 5 and not (above % 1).any()
    if not are_grades or marks.min() < 0 or np.mean(marks % 1 > 0) < 0.5:
        return None
    return f"is mostly a fraction, but {len(above):,} marks are whole numbers up to {above.max():g}"


def _beyond_a_ceiling(marks: Floats) -> str | None:
    """Many marks reach the top of a scale of grades, and the few above it are all far above."""
    for top in CEILINGS[1:]:
        above = marks[marks > top]
        is_ceiling = np.count_nonzero(marks == top) >= max(len(marks) / 20, 2 * CLUSTER)
        are_grades = set(np.unique(marks[marks <= top])) == set(range(1, top + 1))
        gap = 1.5 if is_ceiling else 3 if are_grades else np.inf
        if 0 < len(above) < len(marks) / 5 and above.min() > gap * top:
            rows = counted(len(above), "row")
            return f"mostly ends at {top}, but goes up to {above.max():g} in {rows}"
    return None


def percentages_in_some_rows(scores: Mapping[str, Floats]) -> Iterator[Finding]:
    """For `rank`: some scores are shares, and the others percentages."""
    table = np.column_stack(list(scores.values()))
    low, high = table.min(axis=1), table.max(axis=1)
    is_mixed = (low > 0.2) & (low <= 1) & (high > OTHER_SCALE) & (high <= 100)
    if is_mixed.any() and (is_mixed | (high < 2 * low)).all():
        row = int(is_mixed.argmax())
        yield Finding(
            Code.UNLIKE_SCALES,
            f"One row has both {low[row]:.3g} and {high[row]:.3g}. Write all scores on one scale.",
        )
    are_shares, are_percentages = (low > 0.2) & (high <= 1), (low > OTHER_SCALE) & (high <= 100)
    if are_shares.any() and are_percentages.any() and (are_shares | are_percentages).all():
        yield Finding(
            Code.UNLIKE_SCALES,
            "Some rows hold shares, and others percentages, which would outweigh them. Write all "
            "scores on one scale.",
        )


def _two_units(amounts: Floats) -> str | None:
    """Two clusters that would be one if the lower were multiplied by 1,000."""
    logs = np.log10(np.unique(amounts[amounts > 0]))
    if len(logs) < 2 * CLUSTER:
        return None
    lower, upper = np.split(logs, [np.diff(logs).argmax() + 1])
    are_apart = min(len(lower), len(upper)) >= CLUSTER and upper[0] - lower[-1] > 1
    if not are_apart or abs(np.median(upper) - np.median(lower) - 3) > np.log10(2):
        return None
    low, high = 10 ** np.median(lower), 10 ** np.median(upper)
    return f"is about {low:.3g} in some rows, and about {high:,.0f} in the others"


def _passes_ceiling(higher: Floats, lower: Floats) -> bool:
    """Whether many marks lie above the top of a usual scale, which many of the others reach."""
    top = lower.max()
    is_ceiling = top in CEILINGS and np.count_nonzero(lower == top) >= max(len(lower) / 20, 5)
    return bool(is_ceiling and np.mean(higher > top) >= 0.1 and higher.max() > 1.5 * top)


def same_file(arguments: Sequence[Any]) -> Iterator[Finding]:
    paths = paths_in(arguments)
    if len(paths) == 2 and os.path.realpath(paths[0]) == os.path.realpath(paths[1]):
        message = f"Both sides are the file {paths[0]}, so nothing is compared."
        yield Finding(Code.SHARED_CODE, message, remedy="Name each side's own file.")


def same_run(
    results: Sequence[Results], columns: RowColumns, target: str | None
) -> Iterator[Finding]:
    """An unchanged model may repeat its answers, but not the time that each of them took."""
    for first, second in combinations(results, 2):
        frame = first.table.frame
        timings = (name for name in columns_named(first.table, TIMING) if name != target)
        timing = next((name for name in timings if frame[name].nunique() >= CLUSTER), None)
        if timing is not None and _is_a_copy(first, second, timing, columns):
            yield Finding(
                Code.SHARED_CODE,
                f"{second.title} is a copy of {first.title}, down to each {quoted(timing)}, so "
                "nothing is compared.",
                remedy="Check that the run wrote its results.",
                models=[first.name, second.name],
                is_between_models=True,
            )


def _is_a_copy(first: Results, second: Results, timing: str, columns: RowColumns) -> bool:
    """Marks and timings are also compared in another order, or in a file of another format."""
    tables = first.table, second.table
    are_timed = all(timing in one.names and one.holds_numbers(timing) for one in tables)
    if not columns.values or not are_timed or len(first.table) != len(second.table):
        return first.table.frame.equals(second.table.frame)

    def in_order(one: Results) -> Floats:
        marks = (values_of(one.table, Name(one.column(own.column))) for own in columns.values)
        rows = np.array([*marks, one.table.frame[timing].to_numpy(float, na_value=np.nan)])
        return np.asarray(rows[:, np.lexsort(rows)])

    return np.allclose(in_order(first), in_order(second), rtol=1e-9, atol=0, equal_nan=True)


def unequal_selection(results: Sequence[Results]) -> Iterator[Finding]:
    """For files whose rows need not match: --where may have taken one model's failures."""
    kept: dict[str, int] = {}
    for one in results:
        kept[one.table.source] = kept.get(one.table.source, 0) + len(one.table)
    taken = {one.table.source: one.table.unselected for one in results}
    shares = {source: taken[source] / (taken[source] + kept[source]) for source in kept}
    least, most = (end(shares, key=shares.__getitem__) for end in (min, max))
    sizes = np.array([taken[source] + kept[source] for source in (least, most)])
    lead, pooled = shares[most] - shares[least], (taken[least] + taken[most]) / sizes.sum()
    error = np.sqrt(pooled * (1 - pooled) * (1 / sizes).sum())
    if lead > LEAST_SHARE and special.ndtr(-lead / error) < CHANCE:
        yield Finding(
            Code.UNEQUAL_SELECTION,
            f"--where left out {shares[most]:.0%} of the rows of {most}, and {shares[least]:.0%} "
            f"of {least}. If those are failures, the rest flatter their model.",
            remedy="Give a failure its mark, and keep its row.",
        )
