"""For `score`: what a table of forecasts lacks, which is its history and its cutoffs."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from resample_cli.checks.copied_predictions import SPIKE
from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.missing_codes import missing_code_warnings
from resample_cli.data.roles import Roles
from resample_cli.errors import InputError
from resample_cli.records import Categories, Dataset, Finding, Floats, History
from resample_cli.report import Code
from resample_cli.results.damaged_history import history_findings
from resample_cli.results.unscored import unforecast_series_doubts
from resample_cli.tables.cells import Table
from resample_cli.tables.selection import Condition
from resample_cli.text.phrases import folded, quoted

# In so many steps, a forecast's changes follow its errors from this correlation. Noise in the
# forecast alone gives up to 1/√2.
STEPS, CORRECTS, BY_NOISE = 50, 0.85, 0.71
# Fewer repeated forecasts than this share can hardly move a score.
REPEATED = 0.02

_CUTOFF = re.compile(r"(?i)(((forecast|train).?)?cutoff|train.?end)(.?(date|time))?( of .*)?")


def history_of(
    earlier: Table, tested: Table, roles: Roles, dataset: Dataset
) -> tuple[History, list[Finding]]:
    """The values of --train-data, and after their end those of the tested rows; and any doubts.

    Both tables are read together, so that they spell the series and the times alike.
    """
    if dataset.time is None:
        raise InputError(
            "--train-data gives earlier values, and no time is declared.", "Add --time."
        )
    own = Roles(roles.target, "regression", group=roles.group, time=roles.time)
    both = DatasetBuilder([earlier, tested], own).build()
    assert both.time is not None and both.test_file_rows == len(dataset)
    start = len(both) - len(dataset)
    series_of = np.full(both.series.max() + 1, -1)
    series_of[both.series[start:]] = dataset.series
    period_of = np.zeros(len(dataset.time.levels), np.intp)
    period_of[dataset.time.codes] = both.time.codes[start:]
    series = series_of[both.series]
    # A series that the history lacks gets no scale from its few tested values.
    is_known = (series >= 0) & np.isin(series, series[:start])
    if not is_known.any():
        name = quoted(dataset.group.names[0]) if dataset.group else "the series"
        problem = f"It has no value of any tested series, such as {name}."
        raise InputError(problem, "Name the series alike in both files.", earlier.source)
    parts = [np.flatnonzero(is_known[:start]), start + np.flatnonzero(is_known[start:])]
    history = History.of_parts(both, parts, series, period_of)
    # A code such as −999 among the earlier values makes every scaled error look small.
    codes = missing_code_warnings({dataset.target.name: history.values}, lambda _: earlier.source)
    doubts = [*codes, *history_findings(both, series, parts[0], parts[1], earlier.source)]
    if not _may_select_series(tested, roles):
        doubts += unforecast_series_doubts(both, np.arange(len(both)) >= start, earlier.source)
    return history, doubts


def _may_select_series(tested: Table, roles: Roles) -> bool:
    """A --where on a region leaves whole series out, unlike one on the model or the cutoff."""
    own = [folded(role.text) for role in (roles.time, roles.fold_column) if role]
    names = (folded(Condition.parse(one).column) for one in tested.options.where)
    return any(name not in (*own, "model", "step", "horizon") for name in names)


def cutoffs_of(builder: DatasetBuilder, dataset: Dataset) -> list[Categories]:
    """The columns that hold the time at which each forecast was made, with or without a role."""
    if (time := dataset.time) is None:
        return []
    found = []
    for name in builder.table.names:
        is_fold = dataset.folds is not None and name == dataset.folds.name
        if not (is_cutoff(name) or (is_fold and "cutoff" in folded(name))):
            continue
        # A column without a role may hold anything, such as a threshold or a gap.
        is_alike = builder.content(name) == builder.content(time.name) != "words"
        if is_alike and builder.table.frame[name].notna().all():
            cutoffs = builder.moments(name)
            if (time.levels.dtype.kind == "U") == (cutoffs.levels.dtype.kind == "U"):
                found.append(cutoffs)
    return found


def is_cutoff(name: str) -> bool:
    """Unlike `score_cutoff`, which is a threshold. A second file's column is `cutoff of new`."""
    return bool(_CUTOFF.fullmatch(name))


def peeking_doubts(
    dataset: Dataset, cutoffs: Sequence[Categories], forecasts: Mapping[str, Floats]
) -> Iterator[Finding]:
    """A forecast cannot correct its error at one step in the next, since neither was known yet."""
    time, folds = dataset.time, next(iter(cutoffs), dataset.folds)
    if time is None or folds is None or "cutoff" not in folded(folds.name):
        return
    order = np.lexsort((time.codes, folds.codes, dataset.series))
    follows = (np.diff(dataset.series[order]) == 0) & (np.diff(folds.codes[order]) == 0)
    follows &= np.diff(time.codes[order]) > 0
    before, after = order[:-1][follows], order[1:][follows]
    for name, forecast in forecasts.items() if len(before) >= STEPS else ():
        errors, changes = dataset.target.values - forecast, forecast[after] - forecast[before]
        steps = pd.DataFrame({"change": changes, "last": errors[before], "next": errors[after]})
        with_change = steps.corr("spearman")["change"]
        # A wrong trend makes the changes go with both errors.
        if with_change["last"] > CORRECTS and abs(with_change["next"]) < BY_NOISE:
            yield Finding(
                Code.LEAKAGE,
                f"At each step, {quoted(name)} corrects its error at the step before (correlation "
                f"{with_change['last']:.2f}). That error was not known at {quoted(folds.name)}.",
                remedy="Forecast every step from the values up to its cutoff.",
                models=[name],
            )


def copied_actual_doubts(dataset: Dataset, forecasts: Mapping[str, Floats]) -> Iterator[Finding]:
    """A forecast may carry a value forward. It cannot hit many that its series has never had."""
    if dataset.time is None:
        return
    # Where a time repeats without a group, the series are not known.
    if dataset.group is None and len(dataset.time.levels) < len(dataset):
        return
    order = np.lexsort((dataset.time.codes, dataset.series))
    truth, series = dataset.target.values[order], dataset.series[order]
    is_repeated = pd.DataFrame({"series": series, "truth": truth}).duplicated().to_numpy()
    is_new = ~is_repeated & np.append(False, np.diff(series) == 0)
    if (history := dataset.history) is not None:
        is_new &= ~np.isin(truth, history.values[history.periods < history.period_of.min()])
    step = np.diff(np.unique(truth)).min(initial=np.inf)
    for name, forecast in forecasts.items():
        errors = np.abs(forecast[order] - truth)[is_new]
        hits, near = np.sum(errors == 0), np.sum((errors > 0) & (errors < 2.5 * step))
        if hits >= max(STEPS, len(errors) / 10, SPIKE * near) and hits < len(errors):
            yield Finding(
                Code.LEAKAGE,
                f"{quoted(name)} hits {hits:,} values exactly that their series never had before, "
                "and is far from the others.",
                remedy="Check whether missing forecasts were filled with the actuals.",
                models=[name],
            )


def repeated_forecast_doubts(dataset: Dataset, cutoffs: Sequence[Categories]) -> Iterator[Finding]:
    """With a history, the rows are forecasts: one for each series, time and cutoff."""
    if dataset.history is None or dataset.time is None:
        return
    keys = [dataset.series, dataset.time.codes, *(one.codes for one in cutoffs)]
    keys += [] if dataset.folds is None else [dataset.folds.codes]
    if (share := pd.DataFrame(dict(enumerate(keys))).duplicated().mean()) > REPEATED:
        yield Finding(
            Code.DUPLICATE_ROWS,
            f"{share:.0%} of the rows repeat the series, the time and the cutoff of another, so "
            "those forecasts count more than once.",
            remedy="Keep one row of each. If they have different cutoffs, name those with "
            "--fold-column.",
        )


def late_cutoff_doubts(dataset: Dataset, columns: Sequence[Categories]) -> Iterator[Finding]:
    """A forecast for a time before its cutoff was made with the truth at hand."""
    for cutoffs in columns:
        time, name = dataset.time, cutoffs.name
        assert time is not None
        if (is_late := cutoffs.levels[cutoffs.codes] > time.levels[time.codes]).any():
            yield Finding(
                Code.LEAKAGE,
                f"In {is_late.mean():.0%} of the rows, {quoted(time.name)} is earlier than "
                f"{quoted(name)}, so the truth was known when they were predicted.",
                remedy="Keep only the rows after their cutoff.",
                column=name,
            )
