"""Every score of one run, computed when it is first asked for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from resample_cli.inference.estimands import intervals
from resample_cli.inference.estimands.confusion_matrix import confusion_of
from resample_cli.inference.estimands.estimand import Scored
from resample_cli.inference.estimands.held_out import Context, Sample
from resample_cli.inference.estimands.undefined import why_missing
from resample_cli.inference.subgroups import Side, gap_of, why_too_small
from resample_cli.metrics import Metric
from resample_cli.records import Term
from resample_cli.records.data import Subgroup
from resample_cli.report import Confusion, Score, Slice
from resample_cli.report.models import Gap


@dataclass(frozen=True, eq=False)
class Scoreboard:
    """Each metric of each model, on all rows or on a subgroup. Gates and tests read from it."""

    context: Context
    metrics: Sequence[Metric]
    # The models that have predictions, in the order of the specs.
    samples: Mapping[str, Sample]
    _scored: dict[Term, Scored] = field(default_factory=dict, init=False)
    _scores: dict[Term, Score] = field(default_factory=dict, init=False)
    _gaps: dict[Term, Gap] = field(default_factory=dict, init=False)
    _subgroups: dict[tuple[str, Subgroup], Sample] = field(default_factory=dict, init=False)

    def _sample(self, model: str, subgroup: Subgroup) -> Sample:
        if subgroup is None:
            return self.samples[model]
        if (model, subgroup) not in self._subgroups:
            column = self.context.dataset.subgroups[subgroup[0]]
            code = [*column.names, subgroup[1]].index(subgroup[1])
            group = self.context.dataset.group
            self._subgroups[model, subgroup] = self.samples[model].subgroup(
                column.codes == code, is_one_group=group is not None and group.name == column.name
            )
        return self._subgroups[model, subgroup]

    def scored(self, term: Term) -> Scored:
        if term not in self._scored:
            assert term.model is not None
            metric = next(metric for metric in self.metrics if metric.name == term.measure)
            self._scored[term] = Scored(metric, self._sample(term.model, term.subgroup))
        return self._scored[term]

    def score(self, term: Term) -> Score:
        if term not in self._scores:
            scored = self.scored(term)
            score = intervals.score_of(scored)
            self._scores[term] = score.model_copy(update={"note": why_missing(scored, score)})
        return self._scores[term]

    def scores(self, model: str, subgroup: Subgroup = None) -> dict[str, Score]:
        return {m.name: self.score(Term(m.name, model, subgroup)) for m in self.metrics}

    def side(self, term: Term) -> Side:
        return Side(self.scored(term), self.score(term))

    def slices(self, model: str) -> dict[str, Slice]:
        """The scores of every subgroup, by COLUMN=VALUE."""
        return {
            f"{name}={value}": self._slice(model, (name, value))
            for name, column in self.context.dataset.subgroups.items()
            for value in column.occurring
        }

    def _slice(self, model: str, subgroup: Subgroup) -> Slice:
        rows, target = self._sample(model, subgroup).distinct_rows, self.context.dataset.outcome
        positives = None
        if target.positive is not None:
            positives = int(np.count_nonzero(target.values[rows] == target.positive))
        reasons = {
            metric.name: why_too_small(self.scored(Term(metric.name, model, subgroup)))
            for metric in self.metrics
        }
        return Slice(
            rows=len(rows),
            positives=positives,
            metrics=self.scores(model, subgroup),
            too_small={name: reason for name, reason in reasons.items() if reason},
        )

    def sides(self, term: Term) -> dict[str, Side]:
        """Each subgroup of the column that a gap is on."""
        assert term.gap is not None
        return {
            value: self.side(Term(term.measure, term.model, (term.gap, value)))
            for value in self.context.dataset.subgroups[term.gap].occurring
        }

    def gap(self, term: Term) -> Gap:
        if term not in self._gaps:
            self._gaps[term] = gap_of(self.sides(term), self.context.level)
        return self._gaps[term]

    def gaps(self, model: str) -> dict[str, dict[str, Gap]]:
        """The gap in every metric, by the column of the subgroups."""
        return {
            column: {m.name: self.gap(Term(m.name, model, gap=column)) for m in self.metrics}
            for column in self.context.dataset.subgroups
        }

    def confusion(self, model: str) -> Confusion | None:
        outcomes = self.samples[model].predictions.outcomes
        return confusion_of(outcomes) if outcomes.class_count else None

    def ranked_models(self) -> list[str]:
        """The models by their estimate of the first metric, from the best down."""
        metric = self.metrics[0]

        def merit(model: str) -> float:
            estimate = self.score(Term(metric.name, model)).estimate
            return -math.inf if estimate is None else metric.sign * estimate

        return sorted(self.samples, key=merit, reverse=True)
