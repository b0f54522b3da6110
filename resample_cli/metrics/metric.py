"""What the rest of the program needs to know about a metric."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from resample_cli.errors import InputError
from resample_cli.metrics import sizes
from resample_cli.metrics.scorers import LossScorer, Scorer, divide
from resample_cli.records import Finding, Floats, Ints, Mask, Outcomes, Task


@dataclass(frozen=True)
class Link:
    """The monotone map from the scale on which a metric is averaged to the one it is shown on."""

    name: str
    forward: Callable[[Floats], Floats]
    backward: Callable[[Floats], Floats]
    slope: Callable[[float], float]


ROOT = Link(
    "root", np.sqrt, np.square, lambda square: 0.5 / math.sqrt(square) if square > 0 else 0.0
)
COMPLEMENT = Link("complement", lambda share: 1 - share, lambda share: 1 - share, lambda _: -1.0)
LINKS = {link.name: link for link in (ROOT, COMPLEMENT)}


@dataclass(frozen=True, eq=False)
class Unit:
    """The query or the series that a metric is computed for, and averaged over."""

    noun: Literal["query", "series"]
    # The unit of each row of the dataset.
    codes: Ints
    # Whether its rows have a score only together. Its first row then stands for it.
    is_whole: bool


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    # Scores the quantity that is averaged and given an interval: the mean square, for RMSE.
    base: Callable[[Outcomes], Scorer]
    task: Task | None = "classification"
    reads: Literal["labels", "ranking", "probabilities"] = "labels"
    higher_is_better: bool = True
    # A share of trials, another score with two ends, F1's own, a positive loss, or nothing known.
    scale: Literal["rate", "bounded", "f1", "loss", "free"] = "bounded"
    lowest: float = 0.0
    highest: float = 1.0
    # What a useless model scores on any data, where that is not the worst possible.
    useless: float | None = None
    link: Link | None = None
    # A ratio that small folds distort, so each repeat's predictions are scored together.
    pooled: bool = False
    # Whether pooling groups would mix in how they differ, so that large ones are scored apart.
    is_within_groups: bool = False
    # What it is computed for and averaged over, where that is not the row.
    unit: Unit | None = None
    # Whether it is of prediction intervals.
    needs_bounds: bool = False
    # A single row has a meaningful score.
    by_row: bool = False
    needs_positive: bool = False
    # Whether a negative row counts as right with any label but the positive one.
    counts_true_negatives: bool = False
    undefined_when: str = "there are no rows to score"
    # The lines that leave it undefined by themselves, and what is wrong with them.
    spoilers: tuple[Callable[[Outcomes], Mask], str] | None = None
    # scikit-learn's score for a split on which the metric is undefined.
    convention: Callable[[Outcomes], float] = lambda _: math.nan
    # The most trials that an interval may assume, and the fewest that carry a perfect score.
    trials: Callable[[sizes.Counts], float] = sizes.everything
    informative: Callable[[sizes.Counts], float] | None = None
    # The least that one wrong, confident prediction adds to this loss.
    miss_cost: float = 0.0
    # For a score that rests on a rare kind of miss: the chance that a sample with these counts
    # and this score has none, if they are just as rare as the metric allows.
    chance_of_no_miss: Callable[[sizes.Counts, float], float] | None = None
    # What such a miss adds to a loss, in standard deviations of the errors.
    miss_deviations: float = 1.0
    # Whether it counts events against their risks, so that one more adds 1/Σrisks.
    counts_events: bool = False
    # A mean of squares, which a long tail of errors weighs on most.
    squares: bool = False
    # A loss of relative errors, which a long tail of the target does not reach.
    is_relative: bool = False
    # Its highest value with two classes, where that is lower.
    highest_of_two: float | None = None
    # Whether a split that lacks a class distorts it, so that the folds are then pooled.
    needs_every_class: bool = False
    # Whether DeLong's variance is for it.
    is_plain_auc: bool = False
    # Whether it ranks the scores of all classes together.
    is_micro: bool = False
    # Whether it takes any number of classes, and yet of two favours the positive one.
    is_asymmetric: bool = False
    is_net_benefit: bool = False
    # Whether a Family made it.
    is_of_family: bool = False
    # The user's function, if that is what the metric is.
    function: Callable[..., object] | None = None
    # The module that it was named by, which may have got it from another.
    modules: frozenset[str] = frozenset()
    # For a metric that has no better direction: the value that it should be near.
    ideal: float | None = None
    # The name that the user asked for, where that is another.
    alias: str = ""
    # What decides its value beside its name: its columns' values, and a function's parameters.
    key: str = ""
    # Whether it is the share of rows that are right, or wrong, which McNemar's test needs.
    counts_right_rows: bool = False
    # Whether resample chose it, and neither the user nor a rule asked for it.
    is_default: bool = False
    # False where a better direction is only assumed, or has no meaning.
    has_direction: bool = True
    # What may be wrong with it for this target.
    caveat: Finding | None = None

    def scorer(self, outcomes: Outcomes) -> Scorer:
        """The scorer of `base`, with the rows' weights."""
        scorer, weights = self.base(outcomes), outcomes.weights
        return scorer if weights is None else scorer.with_weights(weights)

    def chance(self, outcomes: Outcomes) -> float:
        """The value of `base` when truths and predictions are paired at random.

        With weights, it is that of rows which are repeated in proportion to them.
        """
        weights = outcomes.weights
        if weights is None or self.function or self.unit:
            return self.base(outcomes).chance()
        count = len(outcomes) * (1 + 50_000 // len(outcomes))
        marks = (np.arange(count) + 0.5) / count * weights.sum()
        return self.base(outcomes.take(np.searchsorted(np.cumsum(weights), marks))).chance()

    def are_wrong(self, outcomes: Outcomes) -> Mask:
        """For a metric that counts right rows. A mark of 0 or 1 is right if it is the better."""
        if outcomes.target.exists:
            return np.asarray(outcomes.predicted != outcomes.truth)
        return np.asarray(self.by_line(outcomes) != int(self.higher_is_better))

    def by_line(self, outcomes: Outcomes) -> Floats:
        """For a metric `by_row`: the value of `base` for each line alone."""
        scorer = self.base(outcomes)
        if isinstance(scorer, LossScorer):
            return divide(scorer.losses, scorer.bases)
        return np.asarray((outcomes.truth == outcomes.predicted) == self.higher_is_better, float)

    def shown(self, base_value: float) -> float:
        return base_value if self.link is None else float(self.link.forward(np.asarray(base_value)))

    def score(self, outcomes: Outcomes) -> float:
        """The score of one split, as scikit-learn would give it."""
        if len(outcomes) == 0:
            return math.nan
        value = self.shown(self.scorer(outcomes).value)
        return self.convention(outcomes) if math.isnan(value) else value

    @property
    def is_of_errors(self) -> bool:
        """Whether it is a loss of predicted values, which a long tail of errors can mislead."""
        return self.task == "regression" and self.scale == "loss"

    @property
    def has_whole_units(self) -> bool:
        return self.unit is not None and self.unit.is_whole

    @property
    def ranks_rows(self) -> bool:
        """Whether it depends only on the order of the rows by each class's score."""
        is_special = self.by_row or bool(self.function or self.unit) or self.is_micro
        return self.reads == "ranking" and not is_special

    @property
    def rests_on_positive(self) -> bool:
        """Whether, of two classes, it matters which one is positive."""
        is_given_one_column = bool(self.function) and self.reads == "probabilities"
        return self.needs_positive or is_given_one_column or self.is_asymmetric

    @property
    def sign(self) -> int:
        """Multiply by this, and higher is better."""
        return 1 if self.higher_is_better else -1

    def is_better(self, one: float, other: float) -> bool:
        if self.ideal is not None:
            return abs(one - self.ideal) < abs(other - self.ideal)
        return self.sign * one > self.sign * other

    def require_direction(self, purpose: str) -> None:
        """Refuse a metric that has an ideal value. `purpose` continues "so it cannot"."""
        if self.ideal is not None:
            raise InputError(
                f"{self.name} is best at {self.ideal:g}, not when high or low, so it cannot "
                f"{purpose}.",
                "Put a metric with a direction first, such as brier or log_loss. Gate this one on "
                f"both sides, as in '{self.ideal - 0.2:g} <= {self.name} <= {self.ideal + 0.2:g}'.",
            )
