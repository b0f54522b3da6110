"""How long the tail of the errors is, and how much room a mean loss needs for what it hides."""

import math
from typing import NamedTuple

import numpy as np

from resample_cli.records import Floats

GAUSSIAN_L_KURTOSIS = 0.123
# Fewer values than this say nothing of their shape.
FEWEST_VALUES = 12
# A mean of absolute errors needs this share of the room that a mean of squares does, and a
# difference of two such means this.
ABSOLUTE_SHARE, DIFFERENCE_SHARE = 0.1, 0.4


class Tail(NamedTuple):
    """The measures of one model's errors. The defaults are those of no tail at all."""

    rows: float = 1.0
    # max(L-skewness, 2(L-kurtosis − 0.123)) of the target, on all rows.
    of_target: float = 0.0
    # The same of the errors, with the L-skewness of either sign.
    of_errors: float = 0.0
    # g, Hill's estimate for the sizes of the errors. Their moments exist below the power 1/g.
    hill: float = 0.0
    is_squared: bool = False

    @classmethod
    def of(cls, errors: Floats, rows: float, of_target: float = 0.0) -> "Tail":
        return cls(rows, of_target, heaviness_of(errors, has_two_sides=True), hill_estimate(errors))

    @property
    def heaviness(self) -> float:
        """τ. The errors count by as much as they lie beyond the noise of a Gaussian sample."""
        return max(self.of_target, self.of_errors - 1.7 / math.sqrt(self.rows), 0.0)

    @property
    def room(self) -> float:
        """x: errors that the sample lacks could make the mean loss exp(x) times as large.

        The first term is for what few rows cannot show, and soon fades. The second is for a tail
        that the largest errors do show.
        """
        shown = max(self.hill - 0.25, 0.0)
        room = self.heaviness * (70 / self.rows**0.75 + 35 * shown / self.rows**0.25)
        return min(room, 10.0) * (1.0 if self.is_squared else ABSOLUTE_SHARE)

    @property
    def room_of_difference(self) -> float:
        """It stretches only the half-width of a difference, and not a whole mean loss."""
        return self.room * (1.0 if self.is_squared else DIFFERENCE_SHARE / ABSOLUTE_SHARE)

    @property
    def may_have_no_mean(self) -> bool:
        """Whether the losses' tail has g ≥ 1, and is clearly not that of a Gaussian sample."""
        is_clear = max(self.of_target, self.of_errors) > max(0.15, 1.5 / math.sqrt(self.rows))
        return is_clear and self.hill * (2 if self.is_squared else 1) >= 1


def l_moment_ratios(values: Floats) -> tuple[float, float]:
    """The L-skewness and the L-kurtosis, which the bulk of a sample decides, and not its extremes.

    They are from the sorted values' probability-weighted moments (Hosking, 1990).
    """
    ordered, count = np.sort(values), len(values)
    weights, moments = np.ones(count), [float(ordered.mean())]
    for power in range(3):
        weights *= np.arange(-power, count - power, dtype=float)
        weights /= count - 1 - power
        moments.append(float(weights @ ordered) / count)
    b0, b1, b2, b3 = moments
    scale = 2 * b1 - b0
    if scale <= 1e-9 * max(-ordered[0], ordered[-1]):
        return 0.0, 0.0
    return (6 * b2 - 6 * b1 + b0) / scale, (20 * b3 - 30 * b2 + 12 * b1 - b0) / scale


def heaviness_of(values: Floats, has_two_sides: bool) -> float:
    """A target's tail to the left does not count: it is mostly that of a score with a ceiling."""
    if len(values) < FEWEST_VALUES:
        return 0.0
    skewness, kurtosis = l_moment_ratios(values)
    return max(abs(skewness) if has_two_sides else skewness, 2 * (kurtosis - GAUSSIAN_L_KURTOSIS))


def hill_estimate(errors: Floats) -> float:
    """The mean of log(size / the next largest size) over the k = ⌊2√n⌋ largest errors."""
    if len(errors) < FEWEST_VALUES:
        return 0.0
    count = math.floor(2 * math.sqrt(len(errors)))
    sizes = np.sort(np.partition(np.abs(errors), -count - 1)[-count - 1 :])
    return float(np.log(sizes[1:] / sizes[0]).mean()) if sizes[0] > 1e-6 * sizes[-1] else 0.0
