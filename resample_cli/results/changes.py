"""Which items two models differ on: the counts for the report, and the file of --changes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from resample_cli.errors import InputError
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import METRICS, Metric
from resample_cli.metrics.scorers import LossScorer
from resample_cli.records import Floats, Ints, Outcomes
from resample_cli.report import Comparison
from resample_cli.results.given import ExternalPredictions


class ItemResults:
    """Each model's result at each item, as the mean over its tries and repeats."""

    def __init__(self, given: ExternalPredictions, board: Scoreboard, first: Metric) -> None:
        """The first metric gives the results, if one item, query or series has a value of it."""
        self._given, dataset = given, given.dataset
        self.metric, self._group = first, dataset.group if first.unit else None
        if not (first.by_row or first.unit) or first.link is not None:
            self.metric = METRICS["mae" if dataset.target.classes is None else "accuracy"]
        of_rows = np.arange(len(dataset)) if given.items is None else given.items
        of_rows = of_rows if self._group is None else self._group.codes
        self.results: dict[str, Floats] = {}
        for name, held_out in board.held_outs.items():
            parts = held_out.by(self.metric.unit).repeats
            items = of_rows[np.concatenate([part.rows for part in parts])]
            values, shares = np.hstack([self._by_line(part.outcomes) for part in parts])
            sizes = np.bincount(items, shares)
            self.items: Ints = np.flatnonzero(sizes)
            self.results[name] = np.bincount(items, values)[self.items] / sizes[self.items]

    def _by_line(self, outcomes: Outcomes) -> Floats:
        """What each line adds to its item's total, and to its size."""
        scorer = self.metric.base(outcomes) if self.metric.unit else None
        if isinstance(scorer, LossScorer):
            return np.array([scorer.losses, scorer.bases])
        return np.array([self.metric.by_line(outcomes), np.ones(len(outcomes))])

    @property
    def _noun(self) -> str:
        if self.metric.unit is not None and self._group is not None:
            return self.metric.unit.noun
        return "query" if self._given.queries else "item"

    @property
    def are_known(self) -> bool:
        """Scores that only rank give no item a result."""
        return self.metric.reads != "labels" or all(one.gives_labels for one in self._given.models)

    def _gains(self, model: str, other: str) -> Floats:
        own, others = self.results[model], self.results[other]
        return np.where(np.isclose(own, others, 1e-12, 0), 0.0, self.metric.sign * (own - others))

    def counted(self, comparisons: Sequence[Comparison]) -> list[Comparison]:
        """The comparisons, with the items on which a is better than b, and worse."""
        found = []
        for pair in comparisons:
            gains = self._gains(pair.a, pair.b)
            counts = {
                "gained": int((gains > 0).sum()),
                "lost": int((gains < 0).sum()),
                "unit": self._noun,
                "counted_by": None if self.metric.name == pair.metric else self.metric.name,
            }
            found.append(pair.model_copy(update=counts if self.are_known else {}))
        return found

    def changes(self) -> pd.DataFrame:
        """The worst comes first: for the model named new, or else for the second."""
        if not self.are_known:
            raise InputError(
                "--changes needs a result for each item, and these scores only rank the items.",
                "Add --threshold.",
            )
        other, subject = sorted(self.results, key=lambda name: name.casefold() == "new")
        gains = self._gains(subject, other)
        changed = np.flatnonzero(np.abs(gains) > 0)
        changed = changed[np.argsort(gains[changed], kind="stable")]
        results = pd.DataFrame({name: own[changed] for name, own in self.results.items()})
        return pd.concat([self._ids(self.items[changed]), results], axis=1)

    def _ids(self, items: Ints) -> pd.DataFrame:
        if self._group is not None:
            return pd.DataFrame({self._group.name: self._group.levels[items]})
        if self._given.id_frame is not None:
            return self._given.id_frame(items)
        return pd.DataFrame({"row": self._given.dataset.file_rows[items]})
