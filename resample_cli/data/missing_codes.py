"""Numbers such as -999, which many files use for a missing value."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from resample_cli.records import Finding, Floats
from resample_cli.report import Code
from resample_cli.text.phrases import counted, listing, quoted

# 99, 999.9, 9998, 888 and their like, and the ends of the integer types.
_CODE = re.compile(
    r"-?(9+[6-9](\.9+)?|9\.99+|8{2,}|7{2,}|6{3,}|9{2,}0+|3276[78]|65535|214748364[78])"
)
HUGE = 1e19
# A column may have several codes at one end, as for "refused" and "does not know".
MOST_CODES = 4


def missing_code_warnings(
    columns: Mapping[str, Floats], locate: Callable[[int], str]
) -> Iterator[Finding]:
    """A doubt for each column of targets or values. `locate` gives the file and line of a row."""
    for name, values in columns.items():
        if codes := missing_codes(values):
            yield _finding(columns, {name: codes}, locate)


def feature_code_warnings(
    columns: Mapping[str, Floats], locate: Callable[[int], str]
) -> Iterator[Finding]:
    """One note for all features. A code among them may harm a model, but cannot flatter it."""
    found = {name: codes for name, values in columns.items() if (codes := missing_codes(values))}
    if found:
        yield replace(_finding(columns, found, locate), is_only_a_note=True)


def _finding(
    columns: Mapping[str, Floats], found: Mapping[str, list[float]], locate: Callable[[int], str]
) -> Finding:
    name, codes = next(iter(found.items()))
    values, has_code = columns[name], np.isin(columns[name], codes)
    low, high = (f"{end(values[~has_code]):.7g}" for end in (np.nanmin, np.nanmax))
    others = f" Likewise in {listing(map(quoted, list(found)[1:]), 4)}." if len(found) > 1 else ""
    every = dict.fromkeys(_written(code) for own in found.values() for code in own)
    return Finding(
        Code.POSSIBLE_MISSING,
        f"{quoted(name)} has {listing(map(_written, codes))} in "
        f"{counted(int(has_code.sum()), 'row')} (first at {locate(int(has_code.argmax()))}), far "
        f"from its other values, {low} to {high}.{others} That was taken as data. If it means "
        f"missing, add {' '.join(f'--na {code}' for code in every)}.",
        column=None if others else name,
    )


def missing_codes(values: Floats) -> list[float]:
    """The repeated values at either end that look like codes, and lie far from all others."""
    ends = (np.fmin.reduce(values), np.fmax.reduce(values))
    if not any(_is_usual_code(end) or _is_negative_code(end) for end in ends):
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    below, above = _leading_codes(distinct), _leading_codes(distinct[::-1])
    # The most codes that leave a clear gap. The nearer ones may be data, as 99 is beside 999.
    for low, high in sorted(np.ndindex(below + 1, above + 1), key=sum, reverse=True):
        end = len(distinct) - high
        data = distinct[low:end]
        rows = counts[:low].sum() + counts[end:].sum()
        if len(data) < 2 or rows < 2:
            continue
        codes = [*distinct[:low].tolist(), *distinct[end:].tolist()]
        # A few cold days have -11, -9 and -6 once each.
        is_repeated = rows > len(codes) or all(map(_is_usual_code, codes))
        if is_repeated and all(_is_far(code, data) for code in codes):
            return codes
    return []


def _leading_codes(distinct: Floats) -> int:
    are_codes = [_is_usual_code(v) or _is_negative_code(v) for v in distinct[:MOST_CODES]]
    return [*are_codes, False].index(False)


def _is_usual_code(value: float) -> bool:
    return abs(value) >= HUGE or _CODE.fullmatch(_written(value)) is not None


def _is_negative_code(value: float) -> bool:
    """-1, -9, -200, -1111 and their like."""
    return re.fullmatch(r"-([1-9])(0*|\1*)", _written(value)) is not None


def _is_far(code: float, data: Floats) -> bool:
    """The less a number looks like a code, the farther it must be."""
    span, gap = data[-1] - data[0], max(data[0] - code, code - data[-1])
    is_only_negative = code < 0 <= data[0]
    if _is_usual_code(code):
        return bool(is_only_negative or gap > (1 if len(data) >= 10 else 3) * span)
    if len(data) < 20:
        return bool(is_only_negative and gap > 3 * span)
    # Beside times or amounts that start well above 0, a long tail makes the span say little.
    if is_only_negative and data[0] >= 1 and gap > data[10] - data[0]:
        return True
    return bool(gap > (0.2 if is_only_negative else 3) * span)


def _written(value: float) -> str:
    """As short as it can be, also where the file held it as float32."""
    is_single = abs(value) < 3.5e38 and (value % 1 or abs(value) >= HUGE)
    if is_single and float(np.float32(value)) == value:
        return str(np.float32(value))
    return repr(float(value)).removesuffix(".0")
