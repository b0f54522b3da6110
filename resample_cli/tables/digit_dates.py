"""Times that are written as numbers, but are dates that do not sort as numbers do."""

import re

import numpy as np

from resample_cli.errors import InputError
from resample_cli.records import Floats
from resample_cli.tables import dates
from resample_cli.tables.cells import Table
from resample_cli.tables.columns import fits_date_format
from resample_cli.text.phrases import quoted

# By the number of digits, of which a leading zero may be lost: the spellings with the year last.
_YEAR_LAST = {8: ("%d%m%Y", "%m%d%Y"), 6: ("%m%Y", "%d%m%y", "%m%d%y"), 4: ("%m%y",)}
_YEAR_FIRST = {8: "%Y%m%d", 6: "%Y%m"}
# A counter's last two digits take every value, and a column's years only some.
MOST_YEARS = 45
# A year, and a month or a week without its leading zero.
_PERIOD = re.compile(r"(19|20)\d\d(?P<point>\.?)(?P<period>[1-9]|[1-4]\d|5[0-3])")


def spells_dates(table: Table, name: str) -> bool:
    """Whether numbers are dates: 01.2020 or, by --date-format, 31012020."""
    if table.options.date_format is None:
        _check_periods_are_padded(table, name)
    if table.frame[name].dtype.kind in "iu" and table.options.date_format is None:
        _check_year_is_first(table, name)
        return False
    texts = table.cells(name, as_written=True).texts
    if fits_date_format(table, texts):
        return True
    months = {text for text in texts if re.fullmatch(r"\d{4}\.(1[012]|[1-9])", text)}
    if len(months) == len(texts) and any(text.endswith(".10") for text in months):
        raise InputError(
            f"The times in {quoted(name)} look like a year and a month, but as numbers "
            "October (.10) would equal January (.1).",
            "Add --date-format '%Y.%m'.",
            table.source,
        )
    return all(re.fullmatch(r"(0?[1-9]|1[012])\.(19|20)\d\d", text) for text in texts)


def _check_periods_are_padded(table: Table, name: str) -> None:
    """Refuse 20099 beside 200910, and 2009.9 beside 2009.52, which sort wrongly as numbers."""
    first = table.frame[name].dropna().head(1).astype(str)
    if not first.str.match(r"(19|20)\d\d\.?\d\d?(\.0)?$").all():
        return
    found = [_PERIOD.fullmatch(text) for text in table.cells(name, as_written=True).texts]
    periods = {int(match["period"]) for match in found if match}
    if not all(found) or not {9, 10, 11} <= periods:
        return
    has_point = any(match["point"] for match in found if match)
    # A year and a month with a point can be read by their format.
    if max(periods) > 12 or not has_point:
        raise InputError(
            f"The times in {quoted(name)} look like a year and a month or a week, which do not "
            "sort as numbers without a leading zero.",
            "Write each month or week with two digits, as in 200909.",
            table.source,
        )


def _check_year_is_first(table: Table, name: str) -> None:
    """Refuse whole numbers that are dates with the year last, if that gives them another order."""
    values = np.sort(table.frame[name].dropna().unique()[:2_000])
    texts = [str(value) for value in values.tolist()]
    digits = len(texts[-1]) + len(texts[-1]) % 2
    if digits not in _YEAR_LAST or len(texts[0]) < digits - 1 or values[0] < 0:
        return
    if digits in _YEAR_FIRST and _days(texts, _YEAR_FIRST[digits]) is not None:
        return
    readings = {spelling: _days(texts, spelling) for spelling in _YEAR_LAST[digits]}
    rivals = [
        one
        for one, days in readings.items()
        if days is not None and np.diff(days).min(initial=0) < 0
    ]
    # Four digits are as likely to be years, or a count.
    is_plain = digits == 4 and (len({text[:-2] for text in texts}) < 4)
    if rivals and not is_plain:
        rivals += ["%y%m%d"] if digits == 6 and _days(texts, "%y%m%d") is not None else []
        flags = " or ".join(f"--date-format '{spelling}'" for spelling in rivals)
        raise InputError(
            f"The times in {quoted(name)}, such as {texts[0].zfill(digits)}, could be dates with "
            "the year last, which do not sort as numbers.",
            f"Add {flags}, or the format that they do have.",
            table.at(int((table.frame[name] == values[0]).to_numpy().argmax())),
        )


def _days(texts: list[str], spelling: str) -> Floats | None:
    """The days, if every cell is a likely date in this spelling."""
    days = dates.to_days(texts, spelling)
    years = np.unique(days // 365.25) + 1970
    is_likely = (
        years[0] >= 1899 and years[-1] < 2100 if "%Y" in spelling else len(years) <= MOST_YEARS
    )
    return days if np.isfinite(days).all() and is_likely else None
