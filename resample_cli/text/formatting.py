"""Numbers as people should read them: with no more digits than their interval supports."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from resample_cli.report import Interval

UNDEFINED = "n/a"


def decimals_for(interval: Interval) -> int:
    """Two significant digits of the half-width. Negative where even the units are noise."""
    if interval.low is not None and interval.high is not None and interval.high > interval.low:
        reach = (interval.high - interval.low) / 2
        size = abs(interval.estimate or 0.0)
        # A limit that is far out must not round the estimate itself away.
        if size > 0 and interval.low > 0:
            reach = min(reach, size)
        decimals = 1 - math.floor(math.log10(max(reach, size * 1e-7)))
        return max(decimals, min(decimals_of(size) - 1, 0))
    return decimals_of(interval.estimate)


def decimals_of(value: float | None) -> int:
    """Three significant digits, for a number without an interval."""
    return 2 - math.floor(math.log10(abs(value))) if value else 3


def format_number(value: float | None, decimals: int, signed: bool = False) -> str:
    if value is None or math.isnan(value):
        return UNDEFINED
    sign = "+" if signed and value != 0 else ""
    if value != 0 and (abs(value) >= 1e12 or (decimals > 8 and abs(value) < 1e-4)):
        return f"{value:{sign}.2e}"
    # A signed difference keeps its side of 0, also where it rounds to 0.
    rounded = round(value, decimals) if sign else round(value, decimals) + 0.0
    return f"{rounded:{sign},.{min(max(decimals, 0), 8)}f}"


def format_numbers(values: Iterable[float | None], decimals: int) -> list[str]:
    return [format_number(value, decimals) for value in values]


def span(interval: Interval, decimals: int, signed: bool = False) -> str:
    if interval.low is None or interval.high is None:
        return UNDEFINED
    low, high = (format_number(end, decimals, signed) for end in (interval.low, interval.high))
    return f"{low} to {high}"


def format_p(p: float | None) -> str:
    if p is None:
        return UNDEFINED
    return "<0.0001" if p < 0.0001 else f"{p:.4f}" if p < 0.01 else f"{p:.3f}"


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def format_param(value: Any) -> str:
    """A searched value, short enough for a table."""
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, dict) and ("function" in value or "estimator" in value):
        details = f"({describe_params(value['params'])})" if value.get("params") else ""
        return f"{value.get('function') or value['estimator']}{details}"
    return str(value)


def describe_params(params: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={format_param(value)}" for name, value in params.items())


def p_phrase(p: float | None) -> str:
    text = format_p(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"
