"""The floats that resample 0.1.0 read under pandas before 3.1, to match what it saved then."""

import math
from dataclasses import replace

import numpy as np

from resample_cli.records import Dataset, Floats

# The significant digits that those versions of pandas looked at, leading zeros included.
_DIGITS = 17


def with_inexact_floats(dataset: Dataset) -> Dataset:
    """The data as a run under an older pandas had them."""
    target = dataset.target
    if target.classes is None:
        target = replace(target, values=as_read_inexactly(target.values))
    numeric = {
        name: values if name in dataset.dates else as_read_inexactly(values)
        for name, values in dataset.numeric.items()
    }
    return replace(dataset, target=target, numeric=numeric)


def as_read_inexactly(values: Floats) -> Floats:
    """Each value as it would have come back from its shortest text, with the last digits off."""
    return np.array([_inexact(value) for value in values.tolist()], dtype=float)


def _inexact(value: float) -> float:
    """They built a whole number from the digits in floating point, and then scaled it."""
    if not 1e-290 < abs(value) < 1e290:
        return value
    mantissa, _, power = repr(abs(value)).partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = (whole + fraction)[:_DIGITS]
    number = 0.0
    for digit in digits:
        number = number * 10 + int(digit)
    exponent = int(power or 0) + len(whole) - len(digits)
    scale = float(f"1e{abs(exponent)}")
    return math.copysign(number * scale if exponent > 0 else number / scale, value)
