"""Dates and times in their common spellings, as days since 1970."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.errors import InputError
from resample_cli.records import Floats
from resample_cli.text.phrases import cause, quoted

ISO = "ISO8601"
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
QUARTER = "quarter"
_CENTURY = 36_525
_SECONDS = 86_400
_OFFSET = r":\d\d(?:\.\d+)? ?(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?$"

_SHAPE = re.compile(
    r"(?:[A-Za-z]{3,9},? )?(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[- /][A-Za-z]{3,9}[- /]\d{2,4}"
    r"|[A-Za-z]{3,9} \d{1,2},? \d{4})(?:[T ,].*)?"
    r"|[12]\d{3}[-/]\d\d|\d\d?[/.][12]\d{3}|[A-Za-z]{3,9}[- ][12]\d{3}|[A-Z][a-z]{2}-\d\d"
    r"|\d{4}[- ]?Q[1-4]|Q[1-4][- ]?\d{4}"
)
_DAYS = (
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%m{mark}%{year}" for mark in "/-." for year in "Yy"),
    # Nobody writes the month first with dots.
    *(f"%m{mark}%d{mark}%{year}" for mark in "/-" for year in "Yy"),
    "%y-%m-%d",
    *(f"%d{mark}%{month}{mark}%{year}" for mark in " -/" for month in "bB" for year in "Yy"),
    *(f"%{month} %d{comma} %Y" for month in "bB" for comma in (",", "")),
    "%A, %B %d, %Y", "%A, %d %B %Y", "%a, %d %b %Y",
    "%Y-%m", "%Y/%m", "%m/%Y", "%m.%Y", "%b %Y", "%B %Y", "%b-%Y", "%b-%y",
)  # fmt: skip
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", ", %H:%M:%S")


def looks_like_date(cell: str) -> bool:
    return _SHAPE.fullmatch(cell) is not None


def to_days(cells: Sequence[str], spelling: str) -> Floats:
    """NaN where a cell does not fit. A time of day may follow any date."""
    texts = pd.Series(list(cells), dtype=object)
    if spelling == QUARTER:
        return np.array([_quarter(cell) for cell in cells], dtype=float)
    if re.fullmatch("(%[Yymd])+", spelling):
        # Read as a number, 013121 has lost its zero.
        texts = texts.str.zfill(len(spelling) + 2 * spelling.count("Y"))
    if re.search("%[UVW]", spelling) and not re.search("%[aAuw]", spelling):
        # strptime reads a week only with a day of it.
        texts, spelling = texts + " 1", f"{spelling} %w"
    days = _parse(texts, spelling)
    if spelling != ISO and not re.search("%[HI]", spelling):
        has_clock = np.isnan(days)
        has_clock[has_clock] = [":" in str(text) for text in texts[has_clock]]
        for clock in _CLOCKS[1:]:
            left = np.isnan(days) & has_clock
            if left.any():
                days[left] = _parse(texts[left], spelling + clock)
    return _in_one_century(days) if "%y" in spelling else days


def _in_one_century(days: Floats) -> Floats:
    """strptime puts the year 68 a century after 69. Cut the circle of years at its widest gap."""
    known = np.sort(days[np.isfinite(days)])
    gaps = np.diff(known)
    if len(gaps) == 0 or gaps.max() <= _CENTURY - np.ptp(known):
        return days
    return np.where(days > known[gaps.argmax()], days - _CENTURY, days)


def near(days: Floats, anchor: float) -> Floats:
    """Move dates with two-digit years by whole centuries, to within 50 years of `anchor`."""
    return np.asarray(days - _CENTURY * np.round((days - anchor) / _CENTURY))


def _parse(texts: pd.Series, spelling: str) -> Floats:
    try:
        with warnings.catch_warnings(action="ignore"):
            # pandas would read these two as the clock's time.
            texts = texts.mask(texts.str.lower().isin(("now", "today")))
            moments = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(
            f"--date-format cannot be {quoted(spelling)}: {cause(error)}",
            "Use the codes of strftime, such as %d/%m/%Y.",
        ) from error
    stamps = moments.dt.tz_localize(None).to_numpy()
    epoch, day = np.datetime64(0, "s"), np.timedelta64(1, "D")
    days = (stamps - epoch) / day
    # Nanoseconds reach only to 2262. Within that they fix the last digit, whatever pandas' unit.
    is_near = np.abs(days) < 106_000
    days[is_near] = (stamps[is_near].astype("datetime64[ns]") - epoch) / day
    return np.asarray(days, dtype=float)


def as_text(days: Floats) -> NDArray[np.str_]:
    moments = np.round(days * _SECONDS).astype("datetime64[s]")
    return np.datetime_as_string(moments, unit="D" if (days % 1 == 0).all() else "s")


def _quarter(cell: str) -> float:
    year, quarter = re.search(r"\d{4}", re.sub(r"Q\d", " ", cell)), re.search(r"Q([1-4])", cell)
    if year is None or quarter is None:
        return np.nan
    return float(np.datetime64(f"{year[0]}-{3 * int(quarter[1]) - 2:02}-01").astype(int))


def readings(cells: Sequence[str]) -> dict[str, Floats]:
    """The spellings that fit the most cells, with their days; those that agree count as one."""
    probe = [cell for cell in cells[:: max(1, len(cells) // 5)] if looks_like_date(cell)][:5]
    spellings = (ISO, *_DAYS, QUARTER) if re.match(r"\d{4}", "".join(probe)) else (*_DAYS, QUARTER)
    found: dict[str, Floats] = {}
    most = 1
    for spelling in spellings:
        has_marks = set(spelling) & set("-/.,") <= set("".join(probe))
        if not has_marks or np.isnan(to_days(probe, spelling)).all():
            continue
        days = to_days(cells, spelling)
        fitted = int(np.isfinite(days).sum())
        if fitted == len(cells) and spelling == ISO:
            return {ISO: days}
        if fitted > most:
            found, most = {}, fitted
        if fitted == most and not any(np.array_equal(days, d, True) for d in found.values()):
            found[spelling] = days
    return found


def with_year_first(cells: Sequence[str], found: dict[str, Floats]) -> dict[str, Floats]:
    """Add the reading of 21/01/31 with the year first, where it is a rival to those found.

    Almost any such date can be read both ways, but the wrong way takes the days for years. So it is
    a rival if it spans less time and gives another order, unless only the usual way sorts the file.
    """
    mark = re.match(r"\d\d([/.])\d\d?\1\d\d?(?!\d)", cells[0]) if len(cells) else None
    if mark is None:
        return found
    spelling = f"%y{mark[1]}%m{mark[1]}%d"
    days = to_days(cells, spelling)
    if not np.isfinite(days).all():
        return found
    whole = [usual for usual in found.values() if np.isfinite(usual).all()]
    if not whole:
        return {spelling: days}
    usual = whole[0]
    is_rival = np.ptp(days) < np.ptp(usual) and (np.argsort(days) != np.argsort(usual)).any()
    if is_rival and (_is_sorted(days) or not _is_sorted(usual)):
        return {spelling: days, **found}
    return found


def _is_sorted(days: Floats) -> bool:
    steps = np.diff(days)
    return bool((steps >= 0).all() or (steps <= 0).all())


def on_local_clock(days: Floats, cells: Sequence[str]) -> Floats:
    """From UTC to the clock that each cell was written in, so that it keeps its own date."""
    parts = pd.Series(list(cells), dtype=object).str.extract(_OFFSET).fillna("0")
    seconds = 3_600 * parts["hours"].astype(int) + 60 * parts["minutes"].astype(int)
    ahead = np.where(parts["sign"] == "-", -seconds, seconds)
    return np.where(ahead == 0, days, (np.round(days * _SECONDS) + ahead) / _SECONDS)
