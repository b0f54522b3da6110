"""Features that give the target away."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from resample_cli.checks.bands import bands_of_the_target
from resample_cli.checks.class_borders import borders_of_the_class, main_term_of_the_class
from resample_cli.checks.disguised_means import disguised_means
from resample_cli.checks.event_traces import traces_of_the_event
from resample_cli.checks.formulas import formulas_of_the_target
from resample_cli.checks.fractions import fractions_of_the_target
from resample_cli.checks.gaps import telling_gaps
from resample_cli.checks.imputed import imputed_from_the_target
from resample_cli.checks.relative_targets import relative_targets
from resample_cli.checks.rounded_ratios import rounded_ratios
from resample_cli.checks.running_totals import totals_of_the_target
from resample_cli.checks.tallies import means_of_the_others, tallies_of_the_target
from resample_cli.checks.telling_columns import (
    FILLED,
    MOST_ROWS,
    PART_ROWS,
    leaking_columns,
    parts_of_the_rows,
    telling_durations,
)
from resample_cli.checks.windows import UNSHIFTED, lag_of, unshifted_windows
from resample_cli.data.encodings import is_an_encoding, is_never_wrong_at_its_ends
from resample_cli.engine.model import Model
from resample_cli.metrics import Metric
from resample_cli.metrics.queries import grades_of
from resample_cli.records import Dataset, Finding, Suspect
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# A column that puts so many queries in the right order, and no query in a wrong one, is no luck.
ORDERED_QUERIES = 50

_DROP_IT = "Unless it is known at the time of prediction, train the model without it."
_DROP_ONE_OF_THEM = "Drop each of these columns that is not known at the time of prediction."


def leakage_findings(
    dataset: Dataset, keys: Sequence[Suspect], metrics: Sequence[Metric], models: Sequence[Model]
) -> Iterator[Finding]:
    """One for each column, so that accepting one leak does not hide the next.

    `keys` are the columns with many categories, also those that are no features.
    """
    if not models:
        return
    evidence: dict[str, str] = {}
    for where, rows in parts_of_the_rows(dataset):
        for name, left in leaking_columns(dataset, rows).items():
            if _is_a_lag(dataset, name):
                continue
            text = f"looks like a leak: it explains {min(1 - left, 1):.0%} of the target{where}"
            evidence.setdefault(name, text)
    tested = dataset.rows_of_test_file
    for name, values in dataset.numbers.items() if len(dataset) >= PART_ROWS else ():
        if is_an_encoding(values, dataset.target, tested) and not _is_a_lag(dataset, name):
            evidence.setdefault(name, "is a median or a mean of the target, with each row's own")
        elif is_never_wrong_at_its_ends(values, dataset.target):
            evidence.setdefault(name, "equals the target wherever it is exactly 0 or 1")
    for name in disguised_means(dataset):
        if not _is_a_lag(dataset, name):
            evidence.setdefault(name, "is made from a mean of the target, with each row's own")
    for name, key in tallies_of_the_target(dataset, keys):
        evidence.setdefault(name, f"counts the targets of each {quoted(key)}, with each row's own")
    for name, key in means_of_the_others(dataset, keys):
        text = f"is a mean of the other targets of each {quoted(key)}, which gives a row's own away"
        evidence.setdefault(name, text)
    for earlier, later in telling_durations(dataset):
        evidence.setdefault(later, f"gives the target away by its distance from {quoted(earlier)}")
    # With these, the data do not say which of several columns was computed from the target.
    of_several: set[str] = set()
    for name, formula in formulas_of_the_target(dataset):
        if name not in evidence:
            evidence[name] = f"gives the target away: the target equals {formula}"
            of_several.add(name)
    for name, text in fractions_of_the_target(dataset):
        if not _is_a_lag(dataset, name):
            evidence.setdefault(name, text)
    for name, formula in rounded_ratios(dataset) if not of_several else ():
        if name not in evidence:
            evidence[name] = f"gives the target away: it is {formula}, rounded"
            of_several.add(name)
    for name, quantity in borders_of_the_class(dataset, list(evidence)):
        evidence[name] = f"gives the target away: one cut on {quantity} parts the classes"
        of_several.add(name)
    if term := main_term_of_the_class(dataset, evidence):
        evidence[term] = (
            "gives the target away: a weighted sum of it and other columns is the class"
        )
        of_several.add(term)
    for name, key in relative_targets(dataset):
        if not {name, key} & evidence.keys():
            evidence[name] = f"puts the rows of each {quoted(key)} in the order of the target"
            of_several |= {name} if key in dataset.numbers else set()
    for name, quantity in bands_of_the_target(dataset):
        evidence.setdefault(name, f"cuts {quantity} into bands that do not overlap")
    for name in imputed_from_the_target(dataset):
        evidence.setdefault(name, "seems to have gaps that were filled with the help of the target")
    for name in unshifted_windows(dataset, dataset.numbers):
        evidence.setdefault(name, UNSHIFTED)
    for name, text in totals_of_the_target(dataset, keys):
        evidence.setdefault(name, text)
    for name, text in chain(traces_of_the_event(dataset), telling_gaps(dataset)):
        if not _is_a_lag(dataset, name):
            evidence.setdefault(name, text)
    if any(metric.has_whole_units for metric in metrics):
        for name in _in_order_of_the_grades(dataset):
            evidence.setdefault(name, "puts the rows of every query in the order of their grades")
    for name, text in evidence.items():
        if users := [model.name for model in models if name in model.columns]:
            yield Finding(
                Code.LEAKAGE,
                f"{quoted(name)} {text}.",
                advice=[] if name in of_several else [{"drop": [name]}],
                remedy=_DROP_ONE_OF_THEM if name in of_several else _DROP_IT,
                column=name,
                models=users,
            )


def _is_a_lag(dataset: Dataset, name: str) -> bool:
    """An earlier target is known in time, however well it predicts the next."""
    if dataset.time is None:
        return False
    if name in dataset.numbers:
        values = dataset.numbers[name]
    elif (column := dataset.categorical.get(name)) is not None:
        values = np.append(column.levels.astype(object), np.nan)[column.codes]
    elif name in dataset.raw:
        values = pd.concat(dataset.raw[name].parts).to_numpy(object, na_value=np.nan)
    else:
        return False
    return lag_of(dataset, values) is not None


def _in_order_of_the_grades(dataset: Dataset) -> Iterator[str]:
    """Columns such as the position in a list that was sorted by the grades."""
    queries = dataset.series[:MOST_ROWS]
    grades = grades_of(dataset.target, dataset.target.values[:MOST_ROWS])
    order = np.lexsort((grades, queries))
    is_same_query = np.diff(queries[order]) == 0
    is_step = is_same_query & (np.diff(grades[order]) != 0)
    if len(np.unique(queries[order][1:][is_step])) < ORDERED_QUERIES:
        return
    # A block is the rows of one query that have one grade.
    starts = np.flatnonzero(np.append(True, is_step | ~is_same_query))
    follows = is_step[starts[1:] - 1]
    for name, values in dataset.numbers.items():
        lowest, highest = (end.reduceat(values[order], starts) for end in (np.fmin, np.fmax))
        rises, falls = lowest[1:] > highest[:-1], highest[1:] < lowest[:-1]
        are_known = follows & ~np.isnan(lowest[1:] + lowest[:-1])
        is_enough = are_known.sum() >= max(ORDERED_QUERIES, FILLED * follows.sum())
        if is_enough and (rises[are_known].all() or falls[are_known].all()):
            yield name
