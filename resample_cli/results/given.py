"""Predictions that were made elsewhere, once they are read: what every reader gives `score`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from resample_cli.metrics.calls import ReadColumn
from resample_cli.metrics.items import MarkMetrics, Value
from resample_cli.records import (
    Categories,
    Dataset,
    Finding,
    Ints,
    Outcomes,
    Plan,
    Predictions,
    Rule,
    Split,
    Suspects,
)
from resample_cli.report import Params, QueryCounts

# The scheme of every plan whose predictions were made elsewhere.
GIVEN = "given"

# Gives the findings that depend on what the rules judge.
RuleCheck = Callable[[Sequence[Rule]], Iterator[Finding]]


@dataclass(frozen=True)
class ExternalModel:
    """A model that is known only by its predictions."""

    name: str
    outcomes: Outcomes
    is_constant: bool = False
    # Where its scores were cut into labels.
    threshold: float | None = None
    # Those that its spec fixed, if it comes from a file of --predictions.
    params: Params = field(default_factory=dict)
    # False for scores that are no probabilities, where nobody gave a threshold.
    gives_labels: bool = True
    may_lack_scores: bool = False
    only_ranks: bool = False
    can_refit: bool = False

    @property
    def rests_on_positive(self) -> bool:
        return self.threshold is not None

    @property
    def gives_probabilities(self) -> bool:
        return self.outcomes.probabilities is not None

    @property
    def gives_bounds(self) -> bool:
        return self.outcomes.bounds is not None

    @property
    def gives_ranking(self) -> bool:
        return self.gives_probabilities or self.outcomes.margins is not None


@dataclass(frozen=True)
class ExternalPredictions:
    dataset: Dataset
    models: Sequence[ExternalModel]
    read_column: ReadColumn
    warnings: Sequence[Finding] = ()
    suspects: Suspects = field(default_factory=Suspects)
    # For marks of items: the columns that are metrics.
    values: Sequence[Value] = ()
    # For results that were joined: the item of each row, and the ids of some items.
    items: Ints | None = None
    id_frame: Callable[[Ints], pd.DataFrame] | None = None
    # Once that is settled: how the rows were tested, and each model's lines.
    plan: Plan | None = None
    tested: Mapping[str, Predictions] = field(default_factory=dict)
    locate: Callable[[int], str] | None = None
    # For results without a truth beside them: their metrics, and any counts of their queries.
    of_items: MarkMetrics | None = None
    queries: QueryCounts | None = None
    # A column such as `doc_id`, of which a value occurs twice within one group.
    repeated_document: str | None = None
    rule_checks: Sequence[RuleCheck] = ()
    # For forecasts: the time at which each was made, if a column says so.
    cutoffs: Categories | None = None

    def as_one_test_set(self) -> "ExternalPredictions":
        rows = np.arange(len(self.dataset))
        splits = [Split.of(rows[:0], rows)]
        return replace(
            self,
            plan=Plan(GIVEN, "one test set, predicted elsewhere", "test-set", splits),
            tested={one.name: Predictions.of_splits([one.outcomes], splits) for one in self.models},
        )
