"""The tuner: from the candidates' scores to the one that is chosen."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from resample_cli.engine.model import Model
from resample_cli.engine.tuning.simplicity import simplest_within, unordered_parameters
from resample_cli.metrics import Metric
from resample_cli.records import Failure, Floats, Ints, Split


@dataclass(frozen=True, eq=False)
class ScoreMatrix:
    """How each candidate of one model did. The mean is NaN for one that failed or is undefined."""

    means: Floats
    standard_errors: Floats
    failures: Mapping[int, Failure]

    @classmethod
    def of_splits(cls, scores: Floats, folds: int, failures: Mapping[int, Failure]) -> Self:
        """From one line per candidate and one column per split, with `folds` in each repeat."""
        candidates, splits = scores.shape
        means = scores.mean(axis=1) if splits else np.full(candidates, np.nan)
        spreads = scores.std(axis=1, ddof=1) if splits > 1 else np.zeros(candidates)
        return cls(means, spreads / math.sqrt(max(folds, 1)), failures)

    @property
    def failure(self) -> Failure | None:
        """Why the model as a whole failed, if every candidate did."""
        if len(self.failures) < len(self.means):
            return None
        first = next(iter(self.failures.values()))
        return replace(first, message=f"every candidate failed. {first.message}")

    @property
    def is_undefined(self) -> bool:
        return bool(np.isnan(self.means).all())


@dataclass(frozen=True, eq=False)
class Tuner:
    """Chooses a candidate by one metric and one rule."""

    metric: Metric
    rule: Literal["best", "one-se"]
    # Splits a training part for the search inside it. It is None for `cv`, which scores every
    # candidate on the outer splits.
    inner: Callable[[Ints], Sequence[Split]] | None
    # How it chooses, in words for the report.
    description: str
    # Every option that shapes the choice, for the cache.
    key: str = ""

    def choose(self, model: Model, matrix: ScoreMatrix) -> int:
        """The position of the candidate that the rule takes."""
        simplest = self.one_se(model, matrix) if self.rule == "one-se" else None
        return self.best(matrix) if simplest is None else simplest

    def best(self, matrix: ScoreMatrix) -> int:
        """The first of the best, as in GridSearchCV. A candidate without a mean is never it."""
        return int(np.nanargmax(self.metric.sign * matrix.means))

    def one_se(self, model: Model, matrix: ScoreMatrix) -> int | None:
        """The simplest within one standard error of the best, if the candidates have an order."""
        if not model.lower_is_simpler or unordered_parameters(model):
            return None
        error = float(matrix.standard_errors[self.best(matrix)])
        return simplest_within(model, matrix.means, error, self.metric)
