"""The rules that turn a score and its variance into limits.

The table is read from top to bottom. Each rule that applies proposes limits, and the interval
grows to hold them. The score is on the scale on which it is averaged: the MSE, for RMSE.
"""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from resample_cli.inference.limits import UNDEFINED, Limits, symmetric, unseen_share, wilson


class Shape(NamedTuple):
    """What the limits of a score depend on, beside its estimate and its variance."""

    # Those of the Metric.
    scale: str
    lowest: float
    highest: float
    miss_cost: float
    link: str
    # The most independent trials that the score may assume.
    trials: float
    # m, the rows or groups that would have to be wrong for a perfect score to be luck.
    informative: float
    # What the skewness of the estimate adds to its t quantile, on the side of its sign.
    lean: float = 0.0
    # x, the room for errors that the sample lacks.
    room: float = 0.0
    is_of_next_stretch: bool = False
    # Whether higher is better, or nobody has said.
    is_gain: bool = True
    # The highest lower limit. Where the rows cannot prove a constraint, it is the score by chance.
    proven: float = math.inf

    @property
    def is_loss(self) -> bool:
        return self.scale == "loss"

    @property
    def is_amount(self) -> bool:
        """Whether it has only a lower end, as a loss, a cost or a latency has."""
        return self.is_loss or (self.scale == "free" and self.lowest == 0)

    @property
    def is_bounded(self) -> bool:
        return self.scale not in ("loss", "free")


class Reach(NamedTuple):
    """An interval in the making."""

    estimate: float
    variance: float
    # The t quantile.
    q: float
    limits: Limits = UNDEFINED
    # The names of the rules that moved a limit.
    rules: tuple[str, ...] = ()


class LimitRule(NamedTuple):
    name: str
    applies: Callable[[Shape], bool]
    formula: Callable[[Shape, Reach], Limits]
    # For the manual: when it applies, and what it gives.
    when: str
    gives: str
    source: str = ""
    # The cell of the coverage study that needs it, and the interval there.
    cell: str = ""


def _on_log_scale(shape: Shape, at: Reach, below: float, above: float) -> Limits:
    """`below` and `above` are in standard errors."""
    estimate, error = at.estimate, math.sqrt(at.variance)
    # A median can be zero, or nearly, although the errors vary: the log scale fails there.
    if estimate <= 0 or error > 2 * estimate:
        # But more drift must not lower the limit.
        least = estimate * math.exp(min(2 * above, 50.0)) if shape.is_of_next_stretch else estimate
        return 0.0, max(estimate + above * error, least)
    relative = error / estimate
    return estimate * math.exp(-below * relative), estimate * math.exp(min(above * relative, 50.0))


def _as_share(shape: Shape, estimate: float) -> tuple[float, float]:
    """A bounded score as a share of trials, and the slope of that map.

    F1 = 2x/(1 + x), where x = TP/(TP + FP + FN) is a plain share.
    """
    span = shape.highest - shape.lowest
    share, slope = (estimate - shape.lowest) / span, 1 / span
    if shape.scale == "f1":
        share, slope = estimate / (2 - estimate), 2 / (2 - estimate) ** 2
    return min(max(share, 0.0), 1.0), slope


def _from_shares(shape: Shape, shares: Limits) -> Limits:
    low, high = shares
    if shape.scale == "f1":
        return 2 * low / (1 + low), 2 * high / (1 + high)
    span = shape.highest - shape.lowest
    return shape.lowest + span * low, shape.lowest + span * high


def _plain(_: Shape, at: Reach) -> Limits:
    return symmetric(at.estimate, at.variance, at.q)


def _log(shape: Shape, at: Reach) -> Limits:
    return _on_log_scale(shape, at, at.q, at.q)


def _wilson(shape: Shape, at: Reach) -> Limits:
    share, slope = _as_share(shape, at.estimate)
    if at.variance <= 0 or not 1e-12 < share < 1 - 1e-12:
        return _from_shares(shape, (share, share))
    return _from_shares(shape, wilson(share, share * (1 - share) / (at.variance * slope**2), at.q))


def _of_trials(shape: Shape, at: Reach) -> Limits:
    if shape.trials <= 0:
        return _from_shares(shape, (0.0, 1.0))
    return _from_shares(shape, wilson(_as_share(shape, at.estimate)[0], shape.trials, at.q))


def _of_skewness(shape: Shape, at: Reach) -> Limits:
    """The other limit stays where it is, since a sample shows less skewness than there is."""
    below, above = (at.q + max(side * shape.lean, 0.0) for side in (-1, 1))
    return _on_log_scale(shape, at, below, above)


def _of_long_tail(shape: Shape, at: Reach) -> Limits:
    (low, high), factor = at.limits, math.exp(shape.room)
    if shape.link == "complement":
        # This is 1 − R². A large error adds to the variation of the target too.
        return low, high * factor / (1 + min(high, 1.0) * (factor - 1))
    return low, high * factor


def _of_unseen_units(shape: Shape, at: Reach) -> Limits:
    unseen = unseen_share(shape.informative, at.q)
    if shape.is_loss:
        return at.estimate, at.estimate + shape.miss_cost * unseen
    if not shape.is_bounded:
        # One value in every row keeps an interval without width, which passes no rule.
        return at.estimate * (1 - unseen * (at.variance > 1e-24 * at.estimate**2)), at.estimate
    share = _as_share(shape, at.estimate)[0]
    low, high = _from_shares(shape, (share * (1 - unseen), share + (1 - share) * unseen))
    return min(low, shape.proven), high


# fmt: off
LIMIT_RULES = (
    LimitRule("t", lambda s: s.scale == "free" or (s.is_bounded and s.is_of_next_stretch), _plain,
              "A score of unknown range, or a bounded score in time order",
              "e ± q√v", "Student's t",
              cell="cv; credit, 600 rows; linear: calibration_slope"),
    LimitRule("log", lambda s: s.is_loss, _log, "A positive loss; for R², 1 − R²",
              "e·exp(±q√v/e). Where √v > 2e, as for a median near zero, 0 to e + q√v, and in "
              "time order to at least e·exp(2q)",
              cell="holdout; skewed, 120 rows; linear: median_ae"),
    LimitRule("wilson", lambda s: s.is_bounded, _wilson, "A bounded score",
              "Wilson's limits for e(1 − e)/v trials", "Wilson 1927",
              cell="cv; balanced, 60 rows; linear: roc_auc"),
    LimitRule("trial-cap", lambda s: s.is_bounded, _of_trials, "A bounded score",
              "Wilson's limits for the [trials](#trials-and-unseen-units) that the rows hold",
              "Wilson 1927",
              cell="score; four, 100 rows; linear: accuracy"),
    LimitRule("skewness", lambda s: s.is_amount and s.lean != 0, _of_skewness,
              "A mean loss, or a mean of values that are never negative, with the skewness S",
              "As `log`, but on the skewed side with q + (2z² + 1)·abs(S)/6 in place of q",
              "Cornish and Fisher 1938",
              cell="holdout; groups, 600 rows; linear: mse"),
    LimitRule("long-tail", lambda s: s.room > 0, _of_long_tail, "A mean loss of values",
              "The upper limit U is multiplied by exp(x); for 1 − R² under 1, U/(1 − U) is",
              cell="holdout; medical, 200 rows; linear: rmse"),
    LimitRule("unseen-units", lambda s: s.scale != "free" or (s.is_amount and s.is_gain),
              _of_unseen_units,
              "A bounded score, a loss of classes, or a gain that is never negative",
              "e(1 − u) to e + (1 − e)u, of which a gain gets the first; for a loss, up to e + u "
              "times the cost of one miss",
              cell="score; clear patients, 1000 rows; linear: roc_auc"),
)
# fmt: on


def reach_of(
    shape: Shape, estimate: float, variance: float, q: float, without: Collection[str] = ()
) -> Reach:
    """`without` switches rules off, for the coverage study."""
    if math.isnan(variance) or math.isnan(q) or math.isnan(estimate):
        return Reach(estimate, variance, q)
    reach = Reach(estimate, variance, q, (estimate, estimate))
    for rule in LIMIT_RULES:
        if rule.name not in without and rule.applies(shape):
            (low, high), (lower, higher) = reach.limits, rule.formula(shape, reach)
            noise = 1e-12 * abs(estimate)
            has_moved = lower < low - noise or higher > high + noise
            rules = (*reach.rules, rule.name) if has_moved else reach.rules
            reach = reach._replace(limits=(min(low, lower), max(high, higher)), rules=rules)
    return reach
