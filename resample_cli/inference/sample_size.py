"""How many test rows a wanted precision takes, and the other way round."""

import math

from resample_cli.inference.limits import quantile


def rows_needed(variance: float, half_width: float, level: float) -> int:
    """From half-width = z·sd/√n, where `variance` is that of one row."""
    return max(1, math.ceil(variance * (quantile(level) / half_width) ** 2))


def half_width_of(variance: float, rows: int, level: float) -> float:
    return quantile(level) * math.sqrt(variance / rows)
