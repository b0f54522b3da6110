"""Cells that make the statistic of a column look better than it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from resample_cli.checks.rules import MISSING_TARGETS
from resample_cli.data.builder import DatasetBuilder
from resample_cli.metrics.items import Value
from resample_cli.records import ColumnStatistic, Finding, Floats, Ints, Rule
from resample_cli.report import Code
from resample_cli.results.damaged_marks import free_call_doubts
from resample_cli.results.failed_calls import FAILED, failures_in
from resample_cli.results.filters import success_filter_doubts
from resample_cli.results.unlike_files import signed_error_stops
from resample_cli.steps.study import Study
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import quoted


def column_findings(
    statistics: Sequence[ColumnStatistic], builder: DatasetBuilder, rules: Sequence[Rule]
) -> Iterator[Finding]:
    """A column whose statistic has only a ceiling is checked as `score` checks a loss."""
    table = builder.table
    for column in dict.fromkeys(name for one in statistics for name in one.columns):
        of_column = [one for one in statistics if column in one.columns]
        own = [rule for rule in rules if rule.left.measure in {one.name for one in of_column}]
        values = builder.numbers(column)
        yield from _blank_findings(column, values, table, builder.rows, own)
        operators = {operator[0] for rule in own for operator, _ in rule.sides}
        is_filled = ~np.isnan(values)
        if operators == {"<"} and is_filled.any():
            filled = table.take(builder.rows[is_filled])
            yield from signed_error_stops(column, values[is_filled], table.source)
            for doubt in free_call_doubts(
                table.source, filled, Value(column, -1), values[is_filled]
            ):
                yield replace(doubt, models=(), rules=own)


def selection_doubts(statistics: Sequence[ColumnStatistic], study: Study) -> Iterator[Finding]:
    """Without rules, a statistic may describe any rows. With rules, those must be a fair test."""
    for statistic in statistics:
        own = [rule for rule in study.rules if rule.left.measure == statistic.name]
        if own:
            found = success_filter_doubts(study.dataset, (), study.options, statistic.columns)
            yield from (replace(doubt, rules=own) for doubt in found)


def _blank_findings(
    column: str, values: Floats, table: Table, rows: Ints, rules: Sequence[Rule]
) -> Iterator[Finding]:
    """Even a few blanks matter where they stand for time-outs, which are the slowest calls."""
    is_blank = np.isnan(values)
    if not is_blank.any():
        return
    have_failed = failures_in(table)[FAILED][rows][is_blank].mean() > 0.5
    if have_failed or is_blank.mean() > MISSING_TARGETS:
        why = f"Most of them have {FAILED}." if have_failed else "The others may be the easy ones."
        yield Finding(
            Code.MISSING_TARGETS,
            f"{is_blank.sum():,} of the {len(values):,} rows ({is_blank.mean():.0%}) have no "
            f"{quoted(column)}, and were left out. {why}",
            remedy="Fill in what they should count as.",
            column=column,
            rules=rules,
        )
