"""Every score of one run, computed when it is first asked for."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.diagnostics import confusion_of
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.estimands.held_out import HeldOut
from resample_cli.inference.estimands.undefined import why_missing
from resample_cli.inference.methods import score_of
from resample_cli.inference.subgroups import Side, gap_of, why_too_small
from resample_cli.metrics import Metric
from resample_cli.records import Term
from resample_cli.records.data import Subgroup
from resample_cli.report import Confusion, Score, Slice
from resample_cli.report.models import Gap


@dataclass(frozen=True, eq=False)
class Scoreboard:
    """Each metric of each model, on all rows or on a subgroup. Gates and tests read from it."""

    design: Design
    metrics: Sequence[Metric]
    # The models that have predictions, in the order of the specs.
    held_outs: Mapping[str, HeldOut]
    # Those that are meant as baselines, and ignore the features.
    constants: Collection[str] = ()
    _evaluations: dict[Term, Evaluation] = field(default_factory=dict, init=False)
    _scores: dict[Term, Score] = field(default_factory=dict, init=False)
    _gaps: dict[Term, Gap] = field(default_factory=dict, init=False)
    _subgroups: dict[tuple[str, Subgroup], HeldOut] = field(default_factory=dict, init=False)

    def _held_out(self, model: str, subgroup: Subgroup) -> HeldOut:
        if subgroup is None:
            return self.held_outs[model]
        if (model, subgroup) not in self._subgroups:
            column = self.design.dataset.subgroups[subgroup[0]]
            code = [*column.names, subgroup[1]].index(subgroup[1])
            group = self.design.dataset.group
            self._subgroups[model, subgroup] = self.held_outs[model].subgroup(
                column.codes == code, is_one_group=group is not None and group.name == column.name
            )
        return self._subgroups[model, subgroup]

    def of_tested_rows(self) -> "Scoreboard":
        """The same scores, with intervals that allow for no drift to come and no larger errors."""
        held_outs = {name: one.of_tested_rows() for name, one in self.held_outs.items()}
        design = next(iter(held_outs.values())).design
        return Scoreboard(design, self.metrics, held_outs, self.constants)

    def evaluation(self, term: Term) -> Evaluation:
        if term not in self._evaluations:
            assert term.model is not None
            metric = next(metric for metric in self.metrics if metric.name == term.measure)
            self._evaluations[term] = Evaluation(metric, self._held_out(term.model, term.subgroup))
        return self._evaluations[term]

    def score(self, term: Term) -> Score:
        if term not in self._scores:
            evaluation = self.evaluation(term)
            score = score_of(evaluation)
            self._scores[term] = score.model_copy(update={"note": why_missing(evaluation, score)})
        return self._scores[term]

    def scores(self, model: str, subgroup: Subgroup = None) -> dict[str, Score]:
        return {m.name: self.score(Term(m.name, model, subgroup)) for m in self.metrics}

    def side(self, term: Term) -> Side:
        return Side(self.evaluation(term), self.score(term))

    def slices(self, model: str) -> dict[str, Slice]:
        """The scores of every subgroup, by COLUMN=VALUE."""
        return {
            f"{name}={value}": self._slice(model, (name, value))
            for name, column in self.design.dataset.subgroups.items()
            for value in column.occurring
        }

    def _slice(self, model: str, subgroup: Subgroup) -> Slice:
        rows, target = self._held_out(model, subgroup).distinct_rows, self.design.dataset.target
        positives = None
        if target.positive is not None:
            positives = int(np.count_nonzero(target.values[rows] == target.positive))
        reasons = {
            metric.name: why_too_small(self.evaluation(Term(metric.name, model, subgroup)))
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
            for value in self.design.dataset.subgroups[term.gap].occurring
        }

    def gap(self, term: Term) -> Gap:
        if term not in self._gaps:
            self._gaps[term] = gap_of(self.sides(term), self.design.level)
        return self._gaps[term]

    def gaps(self, model: str) -> dict[str, dict[str, Gap]]:
        """The gap in every metric, by the column of the subgroups."""
        return {
            column: {m.name: self.gap(Term(m.name, model, gap=column)) for m in self.metrics}
            for column in self.design.dataset.subgroups
        }

    def confusion(self, model: str) -> Confusion | None:
        outcomes = self.held_outs[model].predictions.outcomes
        return confusion_of(outcomes) if outcomes.class_count else None

    def ranked_models(self) -> list[str]:
        """The models by their estimate of the first metric, from the best down."""
        metric = self.metrics[0]

        def merit(model: str) -> float:
            estimate = self.score(Term(metric.name, model)).estimate
            return -math.inf if estimate is None else metric.sign * estimate

        return sorted(self.held_outs, key=merit, reverse=True)
