"""Columns of labels: classes, categories and groups."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli import limits
from resample_cli.errors import InputError
from resample_cli.options.names import Name, find
from resample_cli.records import Categories, ClassTarget, Finding, Floats, Ints, Mask, Target
from resample_cli.records.arrays import label_array
from resample_cli.report import Code
from resample_cli.tables import columns, numbers
from resample_cli.tables.cells import Cells, Table
from resample_cli.text.phrases import counted, folded, listing, quoted

TRUE = frozenset({"1", "true", "yes"})
FALSE = frozenset({"0", "false", "no"})
SWITCHES = {"0": "false", "0.0": "false", "1": "true", "1.0": "true"}


# How often each label is written in each way, by the form in which those ways are equal.
Spellings = Mapping[str, Mapping[str, int]]


def read_labels(
    sources: Sequence[columns.TableColumn], are_codes: bool = False
) -> tuple[Categories, Spellings]:
    """Read columns as labels, end to end, with one set of levels.

    Spellings that differ in case or padding are merged. With `are_codes`, 1.1 and 1.10 differ.
    """
    name = sources[0][1]
    spelt = [all_numbers(table, column) for table, column in sources]
    numeric = all(spelt)
    if numeric and not any(_spelling_matters(*source, are_codes) for source in sources):
        return from_values(name, np.concatenate([exact_numbers(*source) for source in sources])), {}
    parts = [table.cells(column, as_written=True) for table, column in sources]
    spellings: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    keys = [[folded(text) for text in cells.texts] for cells in parts]
    if any(spelt) and not numeric:
        keys = _as_switches(_as_whole_numbers(keys, spelt))
    for cells, part_keys in zip(parts, keys, strict=True):
        counts = cells.counts().tolist()
        for key, written, count in zip(part_keys, cells.written, counts, strict=True):
            spellings[key][written] += count
    usual = {key: max(seen, key=seen.__getitem__).strip() for key, seen in spellings.items()}
    ordered = sorted(usual, key=usual.__getitem__)
    levels = np.array([usual[key] for key in ordered], dtype=object)
    if ordered and set(ordered) <= {"false", "true"}:
        ordered.sort()
        levels = np.array([key == "true" for key in ordered])
        spellings = {}
    position = {key: code for code, key in enumerate(ordered)}
    codes = [
        np.array([*map(position.__getitem__, part_keys), len(levels)])[cells.codes]
        for cells, part_keys in zip(parts, keys, strict=True)
    ]
    return Categories(name, np.concatenate(codes), levels), spellings


def _as_whole_numbers(keys: list[list[str]], are_numbers: list[bool]) -> list[list[str]]:
    """A column of floats has 250.0 where a column that also holds words has 250."""
    words = {
        key
        for part, is_numeric in zip(keys, are_numbers, strict=True)
        if not is_numeric
        for key in part
    }

    def meant(key: str) -> str:
        whole = key.removesuffix(".0")
        return whole if whole in words and key not in words else key

    return [list(map(meant, part)) for part in keys]


def _as_switches(keys: list[list[str]]) -> list[list[str]]:
    """Beside a column of True and False, 1 and 0 mean the same."""
    renamed = [[SWITCHES.get(key, key) for key in part] for part in keys]
    return renamed if all(set(part) <= {"false", "true"} for part in renamed) else keys


def all_numbers(table: Table, name: str) -> bool:
    if table.holds_numbers(name):
        return True
    texts = table.cells(name).texts
    return any(map(numbers.is_number, texts[:20])) and all(
        numbers.is_number(text) or text.lower() in numbers.MISSING_NUMBER for text in texts
    )


def _spelling_matters(table: Table, name: str, are_codes: bool) -> bool:
    is_text = table.holds_text(name)
    if not (are_codes or is_text):
        return False
    first = table.cells(name).texts if is_text else table.head_cells(name)
    if are_codes and any(re.match(r"0\d", cell) for cell in first):
        return True
    values = columns.loose_numbers(table, name)
    distinct = np.unique(values[np.isfinite(values)])
    if is_text:
        return sum(map(numbers.is_number, first)) > len(distinct)
    if not (distinct % 1 != 0).any():
        return False
    # A word such as None among them is no spelling of a number.
    return sum(map(numbers.is_number, table.cells(name, as_written=True).texts)) > len(distinct)


def exact_numbers(table: Table, name: str) -> NDArray[Any]:
    """Whole numbers stay whole: as floats, long identifiers would run together."""
    values = columns.read_numbers(table, name)
    if not (np.abs(values) >= numbers.EXACT_WHOLE).any():
        return values
    cells = table.cells(name, as_written=True)
    whole = [int(text) if text.removeprefix("-").isdecimal() else None for text in cells.texts]
    exact = np.array([*whole, None], dtype=object)[cells.codes]
    return np.where(pd.isna(exact) | np.isnan(values), values, exact)


def from_values(name: str, values: NDArray[Any]) -> Categories:
    codes, levels = pd.factorize(values, sort=True)
    if levels.dtype.kind == "f" and (levels == np.round(levels)).all():
        levels = levels.astype(np.int64) if (np.abs(levels) < 2**63).all() else levels
    return Categories(name, np.where(codes < 0, len(levels), codes), levels)


def in_declared_order(sources: Sequence[columns.TableColumn]) -> Categories:
    """The first column is an ordered categorical. A value that it lacks counts as missing."""
    table, name = sources[0]
    order = table.originals[name].cat.categories
    parts = [own.originals.get(column, own.frame[column]) for own, column in sources]
    codes = np.concatenate([order.get_indexer(pd.Index(part)) for part in parts])
    return Categories(name, np.where(codes < 0, len(order), codes), order.astype(str).to_numpy())


def with_spellings(spellings: Spellings, cells: Cells) -> Spellings:
    """The ways in which labels are written, with those of another column added."""
    merged = {key: dict(seen) for key, seen in spellings.items()}
    for text, written in zip(cells.texts, cells.written, strict=True):
        merged.setdefault(folded(text), {}).setdefault(written, 1)
    return merged


def variant_warnings(name: str, spellings: Spellings) -> list[Finding]:
    varied = [list(seen) for seen in spellings.values() if len(seen) > 1]
    if not varied:
        return []
    return [
        Finding(
            Code.LABEL_VARIANTS,
            f"In {quoted(name)}, {counted(len(varied), 'label')} written in several ways, "
            f"such as {listing(map(quoted, varied[0]), 3)}, each counted as one. If these are "
            "different things, give them names that differ in more than case or padding.",
            column=name,
        )
    ]


def check_classes_are_clear(table: Table, name: str) -> None:
    """Refuse a target whose cells could be read as two different sets of classes."""
    _check_na_is_missing(table, name)
    _check_padding_is_alike(table, name)


def _check_padding_is_alike(table: Table, name: str) -> None:
    """01 and 1 may be two codes, or one code from two exports."""
    is_padded = any(re.fullmatch(r"0\d+", cell) for cell in table.head_cells(name))
    if not is_padded or not all_numbers(table, name):
        return
    spelling_of: dict[str, str] = {}
    for text in filter(str.isdecimal, table.cells(name, as_written=True).texts):
        if (other := spelling_of.setdefault(text.lstrip("0"), text)) != text:
            raise InputError(
                f"In {quoted(name)}, {other} and {text} could be one class or two.",
                "Write them alike if they are one. If not, put a letter before every code.",
                table.source,
            )


def _check_na_is_missing(table: Table, name: str) -> None:
    """Among codes such as EU and AS, NA may well be North America."""
    options = table.options
    first = table.head_cells(name) if table.layout else table.frame[name].tolist()
    if table.marks_all_gaps or "NA" in (*options.na, *options.not_na) or "NA" not in first:
        return
    others = table.cells(name).texts
    if others and all(
        re.fullmatch("[A-Z]{2,4}", text) and folded(text) not in TRUE | FALSE for text in others
    ):
        raise InputError(
            f"In {quoted(name)}, NA could be a class like {quoted(others[0])}, or a missing value.",
            "Add --not-na NA if it is a class, or --na NA if it is missing.",
            table.at(first.index("NA")),
        )


def keep_rows(column: Categories, rows: Mask | Ints) -> Categories:
    """The column on some rows, without the levels that no longer occur."""
    codes = column.codes[rows]
    occurs = np.bincount(codes, minlength=len(column.levels) + 1)[:-1] > 0
    renumbered = np.append(np.cumsum(occurs) - 1, occurs.sum())
    return Categories(column.name, renumbered[codes], column.levels[occurs])


def joined(first: Categories, second: Categories) -> Categories:
    """Two columns end to end, with the levels of both in order."""
    parts = [first.levels.tolist(), second.levels.tolist()]
    if len({isinstance(level, str) for part in parts for level in part}) > 1:
        # Numbers beside words can only be sorted as text.
        parts = [list(first.names), list(second.names)]
    levels = pd.Index(sorted({*parts[0], *parts[1]}))
    codes = [
        np.append(levels.get_indexer(part), len(levels))[column.codes]
        for part, column in zip(parts, (first, second), strict=True)
    ]
    return Categories(first.name, np.concatenate(codes), levels.to_numpy())


def is_missing(column: Categories) -> Mask:
    return np.asarray(column.codes == len(column.levels))


def find_level(name: Name, column: Categories, problem: str, hint: str = "") -> int:
    """The level that `name` means. 1.0 finds 1, and yes finds True."""
    wanted = folded(name.text)
    if column.levels.dtype.kind in "iuf" and numbers.plain(wanted, ".") is not None:
        value: Floats = numbers.to_floats([wanted], ".")
        matches = np.flatnonzero(column.levels == value[0])
        other = numbers.to_floats([wanted], ",")[0]
        if numbers.reads_two_ways(wanted) and other in column.levels:
            raise InputError(
                f"{quoted(name.text)} could mean {value[0]:g} or {other:g}.",
                "Write it without a separator for thousands, and without trailing zeros.",
                name.where,
            )
        if len(matches) == 1:
            return int(matches[0])
    spelt = [folded(level) for level in column.names]
    # A workbook and a Parquet file keep a day as its midnight.
    if wanted not in spelt and (midnight := f"{wanted} 00:00:00") in spelt:
        return spelt.index(midnight)
    for synonyms in (TRUE, FALSE):
        same = [code for code, level in enumerate(spelt) if level in synonyms]
        if wanted in synonyms and wanted not in spelt and len(same) == 1 and len(spelt) <= 2:
            return same[0]
    return column.names.index(find(name, column.names, problem, hint))


def positive_class(classes: Categories, named: Name | None, hint: str = "") -> int | None:
    """The code of the positive class: the named one, else 1, true or yes, else the rarer of two."""
    if named is not None:
        return find_level(
            named, classes, f"The positive class {{}} is not in {quoted(classes.name)}.", hint
        )
    if len(classes.levels) != 2:
        return None
    for code, level in enumerate(classes.names):
        if _is_true(level, classes):
            return code
    first, second = np.bincount(classes.codes, minlength=2)[:2]
    return 0 if first < second else 1


def _is_true(label: str, classes: Categories) -> bool:
    """R and PostgreSQL write T and F. Beside any other label, T may mean anything."""
    are_initials = set(map(folded, classes.names)) == {"t", "f"}
    return folded(label) in TRUE or (are_initials and folded(label) == "t")


def target_of(classes: Categories, positive: Name | None, hint: str = "") -> Target:
    code = positive_class(classes, positive, hint)
    # Of the codes 1 and 2, either may be the event.
    is_evident = code is None or (
        _is_true(classes.names[code], classes) and "2" not in classes.names
    )
    is_guessed = positive is None and not is_evident
    return ClassTarget(classes.name, classes.codes, classes, code, is_positive_guessed=is_guessed)


def declared_target(
    classes: Categories, positive: Name | None, source: columns.TableColumn
) -> Target:
    """The target, with the order that its file declares. Of the codes 0 and 1, 1 is positive."""
    table, name = source
    keys = [label_key(level) for level in classes.names]
    place_of = {label_key(level): place for place, level in enumerate(table.declared_order(name))}
    if place_of.keys() >= set(keys):
        classes = replace(classes, places=tuple(place_of[key] for key in keys))
    code_of = {label_key(label): code for label, code in table.codes.get(name, {}).items()}
    codes = [code_of.get(key) for key in keys]
    if positive is None and codes in ([0, 1], [1, 0]):
        positive = Name(classes.names[codes.index(1)])
    return target_of(classes, positive, table.encoding_hint)


def require_complete(column: Categories, role: str, locate: Callable[[int], str]) -> Categories:
    """`locate` gives the file and line of a row."""
    missing = is_missing(column)
    if missing.any():
        raise InputError(
            f"The {role} column {quoted(column.name)} is empty here "
            f"({counted(int(missing.sum()), 'row')} in all).",
            "Fill it in or remove the row. If a word such as NA is a name, add --not-na NA.",
            locate(int(missing.argmax())),
        )
    return column


def as_classes(classes: Categories, where: str) -> Categories:
    name, levels = quoted(classes.name), classes.levels
    if len(levels) < 2:
        raise InputError(
            f"The target {name} has only one class, {quoted(classes.names[0])}.",
            "A classifier needs rows of at least two.",
            where,
        )
    mostly_distinct = len(levels) > max(20, len(classes.codes) / 2)
    if levels.dtype.kind == "f" or mostly_distinct or len(levels) > limits.CLASSES:
        numeric = levels.dtype.kind in "iuf"
        raise InputError(
            f"The target {name} has {counted(len(levels), 'distinct value')} "
            f"({listing(classes.names, 3)}), which cannot be classes: those are at most "
            f"{limits.CLASSES:,} words or whole numbers, with several rows each.",
            "For a quantity, use a regressor, such as LinearRegression."
            if numeric
            else "Choose another target, or merge its rare values.",
            where,
        )
    return Categories(classes.name, classes.codes, label_array(levels.tolist()))


def label_key(label: Any) -> float | str:
    """The form in which 1, 1.0, "1" and True are equal, and so are Yes and yes."""
    text = folded(str(label))
    try:
        if text.isdecimal():
            # As floats, long codes would run together.
            return int(text)
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text
