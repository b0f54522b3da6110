"""What is predicted. Each kind of target is a subclass, and data/target.py has its reader."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from resample_cli.records.arrays import Floats, Ints, Mask
from resample_cli.records.columns import Categories, Weights

Task = Literal["classification", "regression"]

# The share of one class from which accuracy says little.
UNBALANCED = 0.85
# With fewer rows of the rarer class, some fold may have no AUC to tune or compare by.
ROWS_FOR_AUC = 10
# What a run writes in the place of an answer.
FAILED_LABEL = re.compile(r"(?i)error|time.?out|failed|exception|invalid|^-1$")


@dataclass(frozen=True, eq=False)
class Target:
    """By itself, the kind without any truth: for a score per item, or a statistic of the data."""

    name: str = ""
    # Numbers, or codes into `classes`.
    values: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    classes: Categories | None = None
    positive: int | None = None
    weights: Weights | None = None
    # In a permutation: the row that each row's label came from.
    givers: Ints | None = None
    # Whether the positive class was chosen only for being the rarer one, or the 1 of 1 and 2.
    is_positive_guessed: bool = False
    # Whether the classes include whatever a column of predictions holds.
    has_free_answers: bool = False

    task: ClassVar[Task | None] = None
    # The metric that a constant guess is compared by, and the plainest loss.
    fair_metric: ClassVar[str] = ""
    plain_loss: ClassVar[str] = ""

    @property
    def exists(self) -> bool:
        return self.task is not None

    @property
    def strata(self) -> Ints | None:
        """The code of each row that a random split should spread evenly."""
        return None

    def errors(self, truth: NDArray[Any], predicted: NDArray[Any]) -> Floats:
        """How each row turned out. Without a truth, that is its score itself."""
        return predicted

    def constant_guess(self, rows: Ints, for_squares: bool) -> tuple[Any, Floats | None]:
        """The best prediction from these rows' targets alone, with any probabilities."""
        raise NotImplementedError

    def default_metrics(self, with_auc: bool, auc_may_lead: bool) -> list[str]:
        return []

    @property
    def is_weighted(self) -> bool:
        """Equal weights change no score, although they may change a fit."""
        return self.weights is not None and self.weights.are_uneven

    def uneven_weights(self, rows: Ints | NDArray[np.bool_]) -> Floats | None:
        return self.weights.values[rows] if self.weights and self.is_weighted else None

    def _weights_of_a_guess(self, rows: Ints) -> Floats | None:
        """Rows that all weigh nothing have no score, so any guess will do for them."""
        weights = self.uneven_weights(rows)
        return weights if weights is not None and weights.any() else None

    @property
    def class_names(self) -> tuple[str, ...]:
        return () if self.classes is None else self.classes.names

    @cached_property
    def is_real_class(self) -> Mask:
        """For each class: whether it is one, unlike a label such as ERROR that is only predicted.

        The rows may well lack a class that a model knows, or one of many.
        """
        occurs = np.bincount(self.values, minlength=len(self.class_names)) > 0
        if self.has_free_answers and occurs.sum() <= 2:
            return occurs
        return occurs | [not FAILED_LABEL.search(name) for name in self.class_names]

    @property
    def positive_name(self) -> str | None:
        return None if self.positive is None else self.class_names[self.positive]

    @property
    def positive_label(self) -> Any:
        if self.classes is None or self.positive is None:
            return None
        return self.classes.levels.tolist()[self.positive]

    def largest_class(self, rows: Ints | slice = slice(None)) -> tuple[str, float]:
        """Its name, and its share of these rows or of their weight."""
        weights = None if self.weights is None else self.weights.values[rows]
        totals = np.bincount(self.values[rows], weights)
        return self.class_names[totals.argmax()], float(totals.max() / (totals.sum() or 1))

    def decode(self, values: NDArray[Any]) -> NDArray[Any]:
        """Codes as the user's own labels."""
        return values if self.classes is None else self.classes.levels[values]


class ValueTarget(Target):
    task = "regression"
    fair_metric = "mse"
    plain_loss = "mse"

    def errors(self, truth: NDArray[Any], predicted: NDArray[Any]) -> Floats:
        return np.asarray(np.abs(truth - predicted), dtype=float)

    def constant_guess(self, rows: Ints, for_squares: bool) -> tuple[Any, Floats | None]:
        values, weights = self.values[rows], self._weights_of_a_guess(rows)
        if for_squares:
            return np.average(values, weights=weights), None
        if weights is None:
            return np.median(values), None
        return np.quantile(values, 0.5, weights=weights, method="inverted_cdf"), None

    def default_metrics(self, with_auc: bool, auc_may_lead: bool) -> list[str]:
        return ["rmse", "mae", "r2"]


class ClassTarget(Target):
    task = "classification"
    fair_metric = "balanced_accuracy"
    plain_loss = "error"

    @property
    def strata(self) -> Ints:
        return self.values

    def errors(self, truth: NDArray[Any], predicted: NDArray[Any]) -> Floats:
        return np.asarray(truth != predicted, dtype=float)

    def constant_guess(self, rows: Ints, for_squares: bool) -> tuple[Any, Floats | None]:
        weights = self._weights_of_a_guess(rows)
        totals = np.bincount(self.values[rows], weights, len(self.class_names))
        return totals.argmax(), totals / totals.sum()

    def default_metrics(self, with_auc: bool, auc_may_lead: bool) -> list[str]:
        """Accuracy comes first, unless a constant guess would do well by it."""
        is_binary = len(self.class_names) == 2
        names = ["accuracy", "balanced_accuracy", "f1" if is_binary else "f1_macro"]
        if is_binary and with_auc:
            names.append("roc_auc")
        if self.largest_class()[1] < UNBALANCED:
            return names
        has_enough = np.bincount(self.values).min() >= ROWS_FOR_AUC
        by_auc = "roc_auc" in names and has_enough and auc_may_lead
        return list(dict.fromkeys(["roc_auc" if by_auc else "balanced_accuracy", *names]))
