"""The default interval and the default test, from plain components alone.

There is one set of components for each way in which the rows depend on one another. The result
must hold under all. `without` switches rules off, for the coverage study.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from resample_cli.inference.components import Components
from resample_cli.inference.limits import Limits, outermost, quantile
from resample_cli.inference.reach import Shape, reach_of
from resample_cli.inference.variance import OF_A_DIFFERENCE, OF_A_SCORE, Spread, spread_by
from resample_cli.metrics.metric import LINKS

_SCALE_NAMES = {"loss": "log", "free": "t"}


class Found(NamedTuple):
    limits: Limits
    method: str
    rules: tuple[str, ...]


def scale_name(scale: str) -> str:
    return _SCALE_NAMES.get(scale, "wilson")


def shown_limits(shape: Shape, base: Limits) -> Limits:
    """From the scale on which a metric is averaged to its own, and into its range."""
    ends = np.array(base)
    if shape.link:
        ends = np.sort(LINKS[shape.link].forward(np.maximum(ends, 0.0)))
    low, high = np.clip(ends, shape.lowest, shape.highest).tolist()
    return low, high


def widest(candidates: Sequence[Found]) -> Found:
    """The outermost limits, under the name of the widest interval."""
    limits = outermost([one.limits for one in candidates])
    method = max(candidates, key=lambda one: one.limits[1] - one.limits[0]).method
    setting = (one for one in candidates if {*one.limits} & {*limits})
    return Found(limits, method, tuple(dict.fromkeys(n for one in setting for n in one.rules)))


def of_score(components: Sequence[Components], without: Collection[str] = ()) -> Found:
    return widest([_of_score(one, without) for one in components])


def _of_score(c: Components, without: Collection[str]) -> Found:
    """The method is named after the origin of the variance, unless the amount of data alone gives
    limits as wide: Wilson's for the trials, or those for the units that the sample lacks."""
    shape, spread = c.shape._replace(room=c.tails[0].room), spread_by(OF_A_SCORE, c, without)
    q = quantile(c.level, spread.df)

    def around(variance: float) -> Found:
        reaches = [reach_of(shape, centre, variance, q, without) for centre in c.centres]
        return widest([Found(shown_limits(shape, one.limits), "", one.rules) for one in reaches])

    limits, _, rules = around(spread.variance)
    method = f"{spread.origin}+{scale_name(shape.scale)}"
    if limits[0] < limits[1] and limits == around(0.0).limits:
        is_rate = shape.scale in ("rate", "f1")
        method = "wilson" if is_rate else f"size+{scale_name(shape.scale)}"
    return Found(limits, method, (*spread.rules, *rules))


def of_difference(components: Sequence[Components], without: Collection[str] = ()) -> Spread:
    """The variance and the degrees of freedom that give the widest interval."""

    def half_width(spread: Spread) -> float:
        reach = quantile(components[0].level, spread.df) * math.sqrt(spread.variance)
        return math.inf if math.isnan(reach) else reach

    return max((spread_by(OF_A_DIFFERENCE, c, without) for c in components), key=half_width)
