"""Times that are written as numbers, but are dates that do not sort as numbers do."""

import re

import numpy as np

from resample_cli.errors import InputError
from resample_cli.records import Floats
from resample_cli.tables import dates
from resample_cli.tables.cells import Table
from resample_cli.tables.columns import fits_date_format
from resample_cli.text.phrases import quoted

# By the number of digits, of which a leading zero may be lost: the spellings that sort as numbers,
# and those that do not.
_SPELLINGS = {
    8: (("%Y%m%d",), ("%d%m%Y", "%m%d%Y")),
    6: (("%Y%m", "%y%m%d"), ("%m%Y", "%d%m%y", "%m%d%y")),
    4: (("%y%m",), ("%m%y",)),
}
# A counter's last two digits take every value, and a column's years only some.
MOST_YEARS = 45


def spells_dates(table: Table, name: str) -> bool:
    """Whether numbers are dates: 01.2020 or, by --date-format, 31012020."""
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


def _check_year_is_first(table: Table, name: str) -> None:
    """Refuse whole numbers that are dates with the year last, if that gives them another order."""
    values = np.sort(table.frame[name].dropna().unique()[:2_000])
    texts = [str(value) for value in values.tolist()]
    digits = len(texts[-1]) + len(texts[-1]) % 2
    if digits not in _SPELLINGS or len(texts[0]) < digits - 1 or values[0] < 0:
        return
    sorting, others = (
        {spelling: days for spelling in spellings if (days := _days(texts, spelling)) is not None}
        for spellings in _SPELLINGS[digits]
    )
    span = min(map(np.ptp, sorting.values()), default=np.inf)
    rivals = [
        spelling
        for spelling, days in others.items()
        if (np.diff(days) < 0).any() and np.ptp(days) < span and "%Y%m" not in sorting
    ]
    if rivals:
        raise InputError(
            f"The times in {quoted(name)}, such as {texts[0].zfill(digits)}, look like dates with "
            "the year last, which do not sort as numbers.",
            "Add " + " or ".join(f"--date-format '{one}'" for one in (*rivals, *sorting)) + ".",
            table.at(int((table.frame[name] == values[0]).to_numpy().argmax())),
        )


def _days(texts: list[str], spelling: str) -> Floats | None:
    """The days, if every cell is a likely date in this spelling."""
    days = dates.to_days(texts, spelling)
    if not np.isfinite(days).all():
        return None
    years = np.unique(days // 365.25) + 1970
    if "%Y" in spelling:
        return days if years[0] >= 1899 and years[-1] < 2100 else None
    if spelling == "%m%y":
        # So few digits could be anything: they must fill a run of years, with several months.
        is_run = np.ptp(years) <= len(years) and len({text[:-2] for text in texts}) >= 4
        return days if is_run and len(years) <= MOST_YEARS else None
    return days if len(years) <= MOST_YEARS else None
