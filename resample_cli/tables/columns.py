"""What a column holds, and its cells as numbers or as dates."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from resample_cli.errors import InputError
from resample_cli.records import Floats
from resample_cli.tables import dates, numbers
from resample_cli.tables.cells import Cells, Table
from resample_cli.text.phrases import counted, quoted

Content = Literal["numbers", "dates", "words"]
TableColumn = tuple[Table, str]
_ENDS_IN_CLOCK = re.compile(r"[T ]\d\d?:[\d:.]+$")
# An offset other than that of UTC.
_ENDS_IN_SHIFT = re.compile(r"[+-](?!00(:?00)?$)\d\d(:?\d\d)?$")


def content(table: Table, name: str) -> Content:
    """Say whether a column holds numbers, dates or words.

    A few stray words do not make it one of words: reading it will name them.
    """
    if table.holds_numbers(name):
        return "numbers"
    cells = table.cells(name)
    counts = np.where(cells.are_gaps(), 0, cells.counts())
    step = max(1, len(cells.texts) // 2_000)
    texts, counts = cells.texts[::step], counts[::step]
    total = counts.sum()
    if total == 0:
        return "words"
    numeric = np.array([numbers.is_number(text) for text in texts])
    strays = counts[~numeric].sum()
    words, distinct = np.count_nonzero(counts[~numeric]), np.count_nonzero(numeric)
    few_strays = strays <= 0.02 * total or (strays <= 2 and total > 4 * strays)
    # Ten numbers or fewer with a frequent word, as in 0, 1, 2, 3+, are categories.
    if few_strays or (distinct > 10 and (strays <= 0.1 * total or words <= 3)):
        return "numbers"
    dated = np.array([dates.looks_like_date(text) for text in texts])
    if counts[dated].sum() >= 0.8 * total:
        sample = [text for text, is_dated in zip(texts, dated, strict=True) if is_dated][:50]
        if any(np.isfinite(days).mean() > 0.8 for days in dates.readings(sample).values()):
            return "dates"
    return "dates" if fits_date_format(table, texts) else "words"


def fits_date_format(table: Table, texts: list[str]) -> bool:
    spelling = table.options.date_format
    return bool(
        spelling and texts and np.isfinite(dates.to_days(texts[:50], spelling)).mean() > 0.8
    )


def pandas_is_right(table: Table, name: str) -> bool:
    """Whether pandas' numbers can be used. It reads 1.200 as 1.2, even beside decimal commas."""
    if not table.holds_numbers(name):
        return False
    if table.kinds[name] != "f" or table.decimal == ".":
        return True
    return not table.options.decimal and numbers.decimal_mark(table.head_cells(name)) == "."


def decimal_mark(table: Table, name: str) -> str | None:
    """A column's decimal mark: by --decimal, by its own cells, or by those of the whole file."""
    if pandas_is_right(table, name):
        return "." if table.kinds[name] == "f" else table.decimal
    own = numbers.decimal_mark(table.cells(name, as_written=True).texts)
    return table.options.decimal or own or table.decimal


def loose_numbers(table: Table, name: str, mark: str | None = None) -> Floats:
    """The numbers in a column, and NaN for anything else. For checks that must not raise.

    `mark` is the decimal mark to assume where the table shows none.
    """
    if pandas_is_right(table, name):
        return np.asarray(table.frame[name].to_numpy(dtype=float, na_value=np.nan))
    cells = table.cells(name, as_written=True)
    values = numbers.to_floats(cells.texts, decimal_mark(table, name) or mark or ".")
    return cells.by_row(values, np.nan)


def read_numbers(
    table: Table, name: str, remedy: str = "", mark: str | None = None, may_lack: bool = True
) -> Floats:
    """Read a column as numbers, and refuse any other cell.

    `remedy` is what else the user can do about a word in this column. `mark` is the decimal mark
    to assume where the table shows none. `may_lack` says whether a missing value would do.
    """
    values = loose_numbers(table, name, mark)
    if not pandas_is_right(table, name):
        cells = table.cells(name, as_written=True)
        if mark is None or table.decimal is not None:
            _check_decimal_mark(table, name, cells)
        stray = np.isnan(values) & ~cells.by_row(cells.are_gaps(), True)
        if stray.any():
            row = int(stray.argmax())
            word = cells.texts[cells.codes[row]]
            more = f" ({counted(int(stray.sum()), 'such cell')} in all)" if stray.sum() > 1 else ""
            raise InputError(
                f"The column {quoted(name)} should hold numbers, but here it has "
                f"{quoted(word)}{more}.",
                f"{_remedy_for(word, may_lack)} {remedy}".strip(),
                table.at(row),
            )
        _check_one_kind(table, name, cells)
    if table.options.na:
        values = np.where(np.isin(values, _numeric_marks(table)), np.nan, values)
    if np.isinf(values).any():
        row = int(np.isinf(values).argmax())
        cell = str(table.frame[name].iloc[row]).strip()
        raise InputError(
            f"The column {quoted(name)} has an infinite value, {quoted(cell)}.",
            f"Correct it or, if it means missing, add --na={quoted(cell)}."
            if may_lack
            else "Correct it.",
            table.at(row),
        )
    return values


def _numeric_marks(table: Table) -> Floats:
    """The values of --na, with the file's decimal mark or a point, and also as float32 has them."""
    own, plain = (numbers.to_floats(table.options.na, mark) for mark in (table.decimal or ".", "."))
    marks = np.where(np.isnan(own), plain, own)
    with np.errstate(over="ignore"):
        return np.append(marks, marks[(marks % 1 != 0) | (np.abs(marks) > 1e18)].astype(np.float32))


def _remedy_for(word: str, may_lack: bool) -> str:
    """A cell with a digit says something, which calling it missing would throw away."""
    if re.search(r"\d\s*(±|\+/?-|\()", word):
        return "Keep only the number before the ± or the bracket."
    if re.search(r"\d", word):
        return "Write it as a plain number."
    if may_lack:
        return f"Correct it or, if it means missing, add --na {quoted(word)}."
    return "Correct it."


def _check_one_kind(table: Table, name: str, cells: Cells) -> None:
    """Refuse amounts in several currencies, and percentages beside numbers such as 12."""
    text = "\n".join(cells.texts)
    kinds = [re.escape(sign) for sign in "$€£¥₹%" if sign in text]
    if kinds == ["%"]:
        kinds.append(r"^([2-9]|1\d)[\d.,]*$")
    found = (re.search(kind, text, re.MULTILINE) for kind in kinds)
    codes = sorted({text.count("\n", 0, match.start()) for match in found if match})
    if len(codes) > 1:
        first, second = (quoted(cells.texts[code]) for code in codes[:2])
        raise InputError(
            f"The column {quoted(name)} mixes {first} with {second}, which are not on one scale.",
            "Convert them to one unit.",
            table.at(int((cells.codes == codes[1]).argmax())),
        )


def check_same_scale(sources: Sequence[TableColumn], parts: Sequence[Floats]) -> None:
    """Refuse a column whose two tables differ in currency, or have 51% here and 51 there."""
    signs = [
        set() if table.holds_numbers(name) else set("".join(table.cells(name).texts[:100]))
        for table, name in sources
    ]
    first, second = (own & set("$€£¥₹%") for own in signs)
    sizes = [np.fmax.reduce(np.abs(part)) for part in parts]
    is_bare_percent = first ^ second == {"%"} and sizes[bool(first)] > 10 * sizes[not first]
    if is_bare_percent or (first and second and first != second):
        here, there = (min(own, default="plain numbers") for own in (first, second))
        raise InputError(
            f"The column {quoted(sources[0][1])} has {here} in {sources[0][0].source}, but "
            f"{there} in {sources[1][0].source}.",
            "Convert them to one unit.",
        )


def _check_decimal_mark(table: Table, name: str, cells: Cells) -> None:
    if table.options.decimal or numbers.decimal_mark(cells.texts):
        return
    # Some programs quote their decimal commas in a comma-separated file.
    if table.decimal and (table.decimal == "," or not table.has_decimal_commas):
        return
    for code, text in enumerate(cells.texts):
        if numbers.reads_two_ways(text):
            raise InputError(
                f"In the column {quoted(name)}, {quoted(text)} could be a whole number with a "
                "thousands separator, or a decimal.",
                "Name the decimal mark: --decimal , or --decimal .",
                table.at(int((cells.codes == code).argmax())),
            )


def date_format_of(sources: Sequence[TableColumn]) -> str | None:
    """The format of the first column's dates, or None if none fits.

    The other columns are consulted only where the first could be read in several ways.
    """
    table, name = sources[0]
    found, present = _date_formats(sources[:1])
    if len(found) > 1 and len(sources) > 1:
        found, present = _date_formats(sources)
    if len(found) > 1:
        first, second, *_ = found.values()
        example = present[int(np.argmax(np.nan_to_num(first) != np.nan_to_num(second)))]
        raise InputError(
            f"In the column {quoted(name)}, the parts of a date cannot be told apart: "
            f"{quoted(example)} can be read in more than one way.",
            "Add " + " or ".join(f"--date-format '{option}'" for option in found) + ".",
            table.source,
        )
    return next(iter(found), None)


def _date_formats(sources: Sequence[TableColumn]) -> tuple[dict[str, Floats], list[str]]:
    """The formats that fit the distinct cells best, with their days, and those cells."""
    parts = [table.cells(column, as_written=True) for table, column in sources]
    present = [text for cells in parts for text in np.array(cells.texts, object)[~cells.are_gaps()]]
    flagged = sources[0][0].options.date_format
    if flagged is None:
        return dates.with_year_first(present, dates.readings(present)), present
    # The flag settles the columns that it fits; others may be plain without it.
    days = dates.to_days(present, flagged)
    if np.isnan(days).all() and len(found := dates.readings(present)) == 1:
        return found, present
    return {flagged: days}, present


def read_dates(table: Table, name: str, date_format: str | None) -> Floats:
    """Read a column as days since 1970, and refuse a cell that is not a date in this format."""
    cells = table.cells(name, as_written=True)
    gaps, days = cells.are_gaps(), np.full(len(cells.texts), np.nan)
    if date_format is not None:
        days[~gaps] = dates.to_days(np.array(cells.texts, object)[~gaps].tolist(), date_format)
    stray = cells.by_row(np.isnan(days) & ~gaps, False)
    if stray.any():
        row = int(stray.argmax())
        like = "" if date_format is None else " like the others"
        if table.options.date_format:
            like = f" written as {table.options.date_format}"
        word = cells.texts[cells.codes[row]]
        raise InputError(
            f"The column {quoted(name)} should hold dates, but {quoted(word)} is not a date{like}.",
            "Correct it, or give the right --date-format."
            if re.search(r"\d", word)
            else f"Write it as a date or, if it means missing, add --na {quoted(word)}.",
            table.at(row),
        )
    return cells.by_row(days, np.nan)


def local_dates(table: Table, name: str, days: Floats) -> Floats:
    """A column's `days`, by the clocks that its cells were written in."""
    cells = table.cells(name, as_written=True)
    of_texts = np.full(len(cells.texts) + 1, np.nan)
    of_texts[cells.codes] = days
    return cells.by_row(dates.on_local_clock(of_texts[:-1], cells.texts), np.nan)


def check_zones_are_named(sources: Sequence[TableColumn]) -> None:
    """Beside times with an offset, one without could be of their zone or of UTC."""
    texts = [text for table, name in sources for text in table.cells(name).texts if ":" in text]
    plain = next((text for text in texts if _ENDS_IN_CLOCK.search(text)), None)
    shifted = plain and next((text for text in texts if _ENDS_IN_SHIFT.search(text[-6:])), None)
    if shifted:
        raise InputError(
            f"In {quoted(sources[0][1])}, {quoted(shifted)} names its offset and {quoted(plain)} "
            "does not, so their order is not known.",
            "Write the offset in every time, or in none.",
            sources[-1][0].source,
        )
