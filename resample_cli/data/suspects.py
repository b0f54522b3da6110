"""Finds the columns that look like a group, a time or an identifier, by their names and values."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from resample_cli.data import unusable
from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.column_reader import ColumnReader
from resample_cli.data.marked_rows import guessed_targets, training_rows
from resample_cli.errors import InputError
from resample_cli.records import Dataset, Floats, Ints, Suspect, Suspects
from resample_cli.records.suspects import Naming

# Enough of each file to see the pattern, however long or wide the file is.
ROWS, COLUMNS, TIMES = 20_000, 200, 5
# A column with a subject's name is looked at further, since a shuffled file repeats it late.
ROWS_OF_NAMED = 1_000_000
# Fewer values than this are categories. The second number is for a column with a telling name.
FEWEST_VALUES, FEWEST_NAMED_VALUES = 20, 5
# A measurement needs so many values to tell subjects apart.
FEWEST_MEASURED = 50

_SUBJECTS = (
    "subject|subj|patient|person|participant|individual|user|customer|client|account|household|"
    "family|student|school|firm|company|hospital|clinic|site|centre|center|store|device|machine|"
    "session|speaker|author|player|animal|clone|batch|cluster|question"
)
_PLACES = "city|town|village|district|county|country|state"
_PLACE = re.compile(rf"(?i)({_PLACES})[ _.-]?(name)?")
_SUBJECT = re.compile(rf"(?i)({_SUBJECTS})[ _.-]?(name)?")
_IDENTIFIER = re.compile(
    rf"(?i:({_SUBJECTS}|{_PLACES})[ _.-]?(#|id|no|nr|nbr|num|number|code|key)"
    r"|(.*[ _.-])?id|[psu]id|mrn)"
    r"|.*[a-z](Id|ID|Index)"
)
# A bare `weight` is in kilograms, unless it has so few values.
FEW_WEIGHTS = 2
_WEIGHT = re.compile(r"(?i)(sampl(e|ing)|survey|case|design|row)[ _.-]?(weight|wt)s?|ipw")
_CHANCE_OF_ROW = re.compile(r"(?i)(sampl(e|ing)|inclusion)[ _.-]?(rate|prob(ability)?|frac(tion)?)")
_TIME = re.compile(r"(?i)t|time|timestamp|date|day|week|month|quarter|year|period|step")
_DATED = re.compile(r"(?i)(?!.*birth).*(date|time|year)")
_DATES_AS_NUMBERS = ((19_000_101, 21_000_101), (6e8, 3e9), (6e11, 3e12))
_DATE_PARTS = ("year", "quarter", "month", "week", "day", "hour")


def find_suspects(
    builder: DatasetBuilder, dataset: Dataset, scored: Collection[str] = ()
) -> Suspects:
    """`scored` has the columns of a truth and its predictions, which are no suspects."""
    names = [name for name in builder.without_role()[:COLUMNS] if name not in scored]
    # An index is no feature, but may well name the subject or the time.
    names += [name for name in builder.table.index_names if not builder.has_role(name)]
    groups = [*_groups(builder, dataset, names), *_coarser_groups(builder, dataset)]
    return Suspects(
        groups=[replace(one, counts_groups=dataset.group is not None) for one in groups],
        times=[] if builder.roles.time else _times(builder, dataset, names),
        identifiers=list(_identifiers(builder, dataset)),
        training_rows=list(training_rows(builder, dataset, names)),
        guessed_targets=list(guessed_targets(builder, dataset, names)),
        unused_folds=list(_unused_folds(builder, dataset)),
        numbered_folds=list(_numbered_folds(builder, dataset, names)),
        weights={} if dataset.target.weights else dict(_weights(builder, dataset, names)),
    )


def _unused_folds(builder: DatasetBuilder, dataset: Dataset) -> Iterator[Suspect]:
    if builder.roles.fold_column is not None and dataset.folds is None:
        name, rows = builder.table.find(builder.roles.fold_column), _independent_rows(dataset, ROWS)
        if all(name in table.names for table in builder.tables):
            yield _suspect(name, builder.cells_at(name, rows), rows, is_numeric=False)


def _numbered_folds(
    builder: DatasetBuilder, dataset: Dataset, names: list[str]
) -> Iterator[Suspect]:
    for name in names:
        if name.lower() == "fold" and builder.table.holds_numbers(name):
            rows = _independent_rows(dataset, ROWS)
            yield _suspect(name, builder.cells_at(name, rows), rows, is_numeric=True)


def _weights(
    builder: DatasetBuilder, dataset: Dataset, names: list[str]
) -> Iterator[tuple[str, Floats]]:
    for name in filter(builder.table.holds_numbers, names):
        is_bare = name.lower() == "weight" and builder.table.frame[name].nunique() <= FEW_WEIGHTS
        is_weight = is_bare or _WEIGHT.fullmatch(name)
        if not (is_weight or _CHANCE_OF_ROW.fullmatch(name)):
            continue
        values = builder.cells_at(name, np.arange(len(dataset))).to_numpy(float, na_value=np.nan)
        if not np.isfinite(values).all() or values.min() <= 0:
            continue
        if is_weight:
            yield name, values
        elif values.max() <= 1:
            yield f"1 / {name}", 1 / values


def _first_rows(dataset: Dataset, count: int) -> Ints:
    """The first rows of the training file, and of any test file."""
    start = dataset.first_file_rows
    tested = np.arange(start, min(len(dataset), start + count))
    return np.concatenate([np.arange(min(start, count)), tested])


def _independent_rows(dataset: Dataset, count: int) -> Ints:
    """The first rows, with one for each declared group: a subject may have several groups."""
    rows = _first_rows(dataset, count)
    if dataset.group is None:
        return rows
    return rows[np.sort(np.unique(dataset.group.codes[rows], return_index=True)[1])]


def _suspect(name: str, values: pd.Series | Floats, rows: Ints, is_numeric: bool) -> Suspect:
    codes = pd.factorize(values, sort=is_numeric)[0]
    return Suspect(name, rows[codes >= 0], codes[codes >= 0], is_numeric, named_like(name))


def named_like(name: str) -> Naming | None:
    if _IDENTIFIER.fullmatch(name):
        return "identifier"
    if _PLACE.fullmatch(name):
        return "place"
    return "subject" if _SUBJECT.fullmatch(name) else None


def _groups(builder: DatasetBuilder, dataset: Dataset, names: list[str]) -> Iterator[Suspect]:
    rows = _independent_rows(dataset, ROWS)
    cells = {name: builder.cells_at(name, rows) for name in names}
    codes: dict[str, Ints] = {}
    for name, values in cells.items():
        is_numeric = values.dtype.kind in "iuf"
        if builder.content(name) == "dates":
            continue
        is_measured = is_numeric and (values % 1 > 0).any()
        if is_measured and not _tells_the_subject(name, cells, dataset, rows):
            continue
        suspect = _suspect(name, values, rows, is_numeric)
        if suspect.named_like and len(dataset) > ROWS:
            more = _independent_rows(dataset, ROWS_OF_NAMED)
            suspect = _suspect(name, builder.cells_at(name, more), more, is_numeric)
        if not is_numeric and len(suspect.rows) and suspect.levels > len(suspect.rows) / 1.5:
            suspect = replace(_suspect(name, _prefixes(values), rows, False), is_prefix=True)
        fewest = FEWEST_NAMED_VALUES if suspect.named_like else FEWEST_VALUES
        if not len(suspect.rows) or not fewest <= suspect.levels <= len(suspect.rows) / 1.5:
            continue
        if suspect.is_prefix:
            yield replace(suspect, named_like=None)
            continue
        codes = codes or {
            other: pd.factorize(own, sort=own.dtype.kind in "iuf")[0]
            for other, own in cells.items()
        }
        fixes = [o for o in names if o != name and _is_fixed_by(codes[o], codes[name], is_numeric)]
        yield replace(suspect, fixes=fixes)


def _coarser_groups(builder: DatasetBuilder, dataset: Dataset) -> Iterator[Suspect]:
    """The start of the declared group's own names, as the patient is of the visit P17-2."""
    if dataset.group is None or not builder.roles.group or dataset.time is not None:
        return
    rows = _independent_rows(dataset, ROWS)
    names = builder.cells_at(dataset.group.name, rows)
    suspect = _suspect(dataset.group.name, _prefixes(names), rows, False)
    if len(suspect.rows) and FEWEST_VALUES <= suspect.levels <= len(suspect.rows) / 1.5:
        yield replace(suspect, is_prefix=True, named_like=None)


def _tells_the_subject(
    name: str, cells: dict[str, pd.Series], dataset: Dataset, rows: Ints
) -> bool:
    """Whether a measurement, such as an exact age, fixes the target while other columns vary.

    Where it fixes most of those too, the rows are copies, and not one patient's visits.
    """
    key, levels = pd.factorize(cells[name], use_na_sentinel=False)
    if not dataset.target.exists or not FEWEST_MEASURED <= len(levels) <= len(rows) / 2:
        return False

    def is_nearly_fixed(column: pd.Series | Floats) -> bool:
        codes, last = pd.factorize(column)[0], np.zeros(len(levels))
        last[key] = codes
        by_chance = 1 - np.sum((np.bincount(codes + 1) / len(codes)) ** 2)
        return bool(np.mean(last[key] != codes) < by_chance / 20)

    if not is_nearly_fixed(dataset.target.values[rows]):
        return False
    others = [own for other, own in cells.items() if other != name]
    return sum(map(is_nearly_fixed, others)) < len(others) / 2


def _prefixes(names: pd.Series) -> pd.Series:
    """The first part in which names such as scans/P17_3.png differ. Missing for other text."""
    texts = names.dropna().astype(str)
    shared = os.path.commonprefix(texts.tolist())  # noqa: RUF071
    own = texts.str.slice(len(shared))
    return own.str.extract(r"^([^\s_/\\-]+)[_/\\-]\S+$", expand=False).reindex(names.index)


def _is_fixed_by(column: Ints, key: Ints, is_numeric: bool) -> bool:
    """Whether `column` varies freely between the values of `key`, but never within one.

    A number also fixes its own square and its own bands. Those rise or fall with it.
    """
    known = key >= 0
    column, key = column[known], key[known]
    if len(key) < 3 * (key.max(initial=0) + 1):
        return False
    first = np.zeros(key.max() + 1, dtype=np.intp)
    first[key] = column
    if (first[key] != column).any() or np.bincount(column + 1).max() >= 0.9 * len(column):
        return False
    directions = np.sign(np.diff(first))
    turns = int(np.count_nonzero(np.diff(directions[directions != 0])))
    return not is_numeric or turns >= len(first) / 5


def _times(builder: DatasetBuilder, dataset: Dataset, names: list[str]) -> list[Suspect]:
    """Columns of dates, and numbers with a time's name by which the file is sorted."""
    rows = _first_rows(dataset, ROWS)
    # The month may be the group, and is still a part of the date.
    groups = [name for name in builder.table.names if dataset.group and name == dataset.group.name]
    found = list(_dates_in_parts(builder, [*names, *groups], rows))
    for name in names:
        if len(found) == TIMES:
            break
        if builder.content(name) == "dates" and "birth" not in name.lower():
            days = _days(builder, dataset, name, rows)
            suspect = _suspect(name, days, rows, is_numeric=True)
            if suspect.codes.any() and not _is_the_clock(dataset, days):
                found.append(replace(suspect, is_numeric=False))
        elif builder.table.holds_numbers(name) and (_TIME.fullmatch(name) or _DATED.match(name)):
            values = builder.cells_at(name, rows)
            is_sorted = values.is_monotonic_increasing or values.is_monotonic_decreasing
            is_time = (is_sorted and _TIME.fullmatch(name)) or _are_dates(values.dropna())
            if is_time and values.nunique() >= FEWEST_VALUES:
                found.append(_suspect(name, values, rows, is_numeric=True))
    return found


def _are_dates(values: pd.Series) -> bool:
    """As years with fractions, as 20240131, or as seconds or milliseconds since 1970."""
    if values.between(1900, 2100).all():
        # A mean may have been filled in among whole years.
        return bool(values[values % 1 > 0].nunique() >= FEWEST_VALUES)
    return any(values.between(*ends).all() for ends in _DATES_AS_NUMBERS)


def _is_the_clock(dataset: Dataset, days: Floats) -> bool:
    """Whether the times only say when a harness ran each item, or a script wrote each row."""
    if dataset.target.exists and dataset.features:
        return False
    longest = 1 / (24 * 60) if dataset.target.exists else 1
    return bool(np.nanmax(days) - np.nanmin(days) < longest)


def _dates_in_parts(builder: DatasetBuilder, names: list[str], rows: Ints) -> Iterator[Suspect]:
    """A year with its month, week or day. The year's column stands for them all."""
    by_word = {name.lower(): name for name in names}
    parts = [by_word[word] for word in _DATE_PARTS if word in by_word]
    parts = list(filter(builder.table.holds_numbers, parts))
    if len(parts) > 1 and parts[0].lower() == "year":
        cells = pd.DataFrame({name: builder.cells_at(name, rows).to_numpy() for name in parts})
        order = cells.groupby(parts).ngroup()
        if order.nunique() >= FEWEST_VALUES:
            year = _suspect(parts[0], order, rows, is_numeric=True)
            yield replace(year, is_numeric=False, parts=parts[1:])


def _days(builder: DatasetBuilder, dataset: Dataset, name: str, rows: Ints) -> Floats:
    if name in dataset.dates:
        return dataset.numeric[name][rows]
    try:
        return ColumnReader(builder.tables).dates(name)[builder.rows[rows]]
    except InputError:
        # No model needs these dates, so the file's order must do for theirs.
        return np.asarray(pd.factorize(builder.cells_at(name, rows))[0], dtype=float)


def _identifiers(builder: DatasetBuilder, dataset: Dataset) -> Iterator[Suspect]:
    """Features that count the rows, or have an identifier's name and another number in each."""
    rows, training = _first_rows(dataset, ROWS), dataset.first_file_rows
    for name, values in dataset.numbers.items():
        if name in dataset.dates or builder.has_role(name) or unusable.names_a_time(name):
            continue
        is_numbered = named_like(name) is not None and unusable.are_serial_numbers(values[rows])
        if is_numbered or unusable.counts_the_rows(values[:training], len(builder.table)):
            yield _suspect(name, values[rows], rows, is_numeric=True)
