"""Rules are matched to this run's models, metrics and subgroups before anything is fitted."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from resample_cli.data import labels
from resample_cli.errors import InputError
from resample_cli.metrics import METRICS, Metric, canonical
from resample_cli.metrics.calls import ReadColumn, families_of, json_key
from resample_cli.metrics.families import FAMILY_ALIASES
from resample_cli.metrics.items import MarkMetrics
from resample_cli.metrics.requests import (
    MetricRequest,
    Predictor,
    choose_metrics,
    is_short_for,
    request_from_flag,
)
from resample_cli.options.groups import GateOptions, SubgroupOptions
from resample_cli.options.names import Name, find
from resample_cli.records import Categories, Dataset, Rule, Term
from resample_cli.text.phrases import folded, nearest, quoted


class RuledModel(Predictor, Protocol):
    @property
    def is_constant(self) -> bool: ...
    @property
    def rests_on_positive(self) -> bool: ...
    @property
    def threshold(self) -> float | None: ...


def subgroup_columns(options: SubgroupOptions, rules: Sequence[Rule]) -> list[Name]:
    named = [Name(column, "--by") for column in options.by]
    return named + [Name(rule.left.column, rule.where) for rule in rules if rule.left.column]


def check_gate_options(options: GateOptions, rules: Sequence[Rule]) -> None:
    if not rules:
        options.refuse(
            ("gate_on", "on_inconclusive"), "there is no rule", "Add one with --require."
        )


def statistic_name(term: Term) -> str:
    return term.measure if term.model is None else f"{term.model}.{term.measure}"


def with_terms(rule: Rule, change: Callable[[Term], Term]) -> Rule:
    """The rule with the same change made on each of its sides."""
    return replace(rule, left=change(rule.left), right=rule.right and change(rule.right))


def _is_a_baseline(model: str, names: Sequence[str], constant: Collection[str]) -> bool:
    """It must be constant on every side: `new.risk` is broken if `old.risk` was a real model."""
    _, dot, own = model.partition(".")
    sides = [name for name in names if name.partition(".")[2] == own] if dot else [model]
    return all(name in constant for name in sides)


def bind_models(rule: Rule, names: Sequence[str], constant: Collection[str]) -> list[Rule]:
    """One rule for each model that it is about."""

    def known(term: Term) -> Term:
        assert term.model is not None
        problem = f"The rule {quoted(rule.text)} names the model {{}}, which is not in this run."
        return replace(term, model=find(Name(term.model, rule.where), names, problem))

    if rule.right is not None:
        _check_sides(rule, rule.left, rule.right)
    if rule.left.model is not None:
        return [with_terms(rule, known)]
    real = [name for name in names if not _is_a_baseline(name, names, constant)]
    if not real:
        raise InputError(
            f"The rule {quoted(rule.text)} has no model to judge: {quoted(names[0])} is a constant "
            "baseline, which ignores the features.",
            f"Give a real model, or name the baseline, as in '\"{names[0]}\".{rule.text}'.",
            rule.where,
        )
    return [with_terms(rule, partial(replace, model=name)) for name in real]


def _check_sides(rule: Rule, left: Term, right: Term) -> None:
    """A rule compares two models on the same rows, or two subgroups of one model."""
    if left.gap or right.gap:
        raise InputError(
            f"The rule {quoted(rule.text)} is on a gap: it takes only a threshold.",
            "Write it like 'new.gap(recall, sex) <= 0.1'.",
            rule.where,
        )
    if not rule.is_of_two_subgroups and (left.model is None or right.model is None):
        raise _refusal(rule, "compares two scores without naming both models")
    if left.measure != right.measure or left.column != right.column:
        raise _refusal(rule, "compares different metrics or different rows")
    if rule.is_of_two_subgroups and folded(left.model or "") != folded(right.model or ""):
        raise _refusal(rule, "compares different rows of different models")


def _refusal(rule: Rule, reason: str) -> InputError:
    return InputError(
        f"The rule {quoted(rule.text)} {reason}.",
        "Compare two models by one metric, as in 'new.f1 >= old.f1 - 0.01', or two subgroups of "
        "one model, as in 'f1[sex=female] >= f1[sex=male] - 0.05'.",
        rule.where,
    )


def range_of(term: Term, metric: Metric) -> tuple[str, float, float]:
    """What a term is called, and the lowest and highest value that it can have."""
    if term.gap is None:
        return metric.name, metric.lowest, metric.highest
    return f"a gap in {metric.name}", 0.0, metric.highest - metric.lowest


def _check_threshold(rule: Rule, metric: Metric) -> None:
    name, lowest, highest = range_of(rule.left, metric)
    if all(bound < lowest if ">" in sign else bound > highest for sign, bound in rule.sides):
        raise InputError(
            f"The rule {quoted(rule.text)} could never fail: {name} lies between "
            f"{lowest:g} and {highest:g}.",
            "Give a threshold in that range: 0.2 for 20%.",
            rule.where,
        )


@dataclass
class Binder:
    """Chooses a run's metrics, and matches the names in its rules to them and to its models."""

    dataset: Dataset
    models: Sequence[RuledModel]
    read_column: ReadColumn
    # The metrics asked for or else the default ones, and those that the specs declare.
    requests: Sequence[MetricRequest]
    declared: Sequence[MetricRequest] = ()
    statistics: Sequence[str] = ()
    # For marks of items, which have metrics of their own.
    of_items: MarkMetrics | None = None

    def bind(self, rules: Sequence[Rule]) -> tuple[list[Metric], list[Rule]]:
        """The metrics to compute, with those that only a rule names, and the rules by model."""
        self._metrics: dict[str, Metric] = {}
        if self.models:
            self._metrics = {metric.name: metric for metric in self._chosen(self.requests)}
        bound: dict[Rule, None] = {}
        for rule in rules:
            bound |= dict.fromkeys(replace(one, where="") for one in self._bind(rule))
        return list(self._metrics.values()), list(bound)

    def _chosen(self, requests: Sequence[MetricRequest]) -> list[Metric]:
        if self.of_items is None:
            return choose_metrics(requests, self.dataset, self.models, self.read_column)
        if any(callable(request.keys.function) for request in requests):
            raise InputError(
                "A function cannot be a metric of marks, which have no truth to compare with.",
                "Make a column of its values, and name that with --value.",
            )
        return [
            replace(self.of_items.metric(one.keys.function, one.where), is_default=one.is_default)
            for one in requests
        ]

    def _bind(self, rule: Rule) -> list[Rule]:
        name = statistic_name(rule.left)
        is_misspelt = not self._is_metric(rule.left.measure) and nearest(name, self.statistics, 0.8)
        if name in self.statistics or not self.models or is_misspelt:
            if rule.right is not None or rule.left.column is not None:
                raise InputError(
                    f"The rule {quoted(rule.text)} is on a statistic: it takes only a threshold.",
                    "Write it like '\"line.coef[gpa]\" > 0'.",
                    rule.where,
                )
            name = find(Name(name, rule.where), self.statistics, "There is no statistic {}.")
            return [replace(rule, left=Term(name))]
        rule = with_terms(rule, partial(self._term, rule=rule))
        metric = self._metrics[rule.left.measure]
        if rule.right is None:
            _check_threshold(rule, metric)
        elif rule.is_of_two_models:
            metric.require_direction("say which of two models is better")
        constant = [model.name for model in self.models if model.is_constant]
        by_model = bind_models(rule, [model.name for model in self.models], constant)
        return [each for one in by_model for each in for_each_subgroup(one, self.dataset)]

    def _is_metric(self, name: str) -> bool:
        declared = (request.keys.name for request in self.declared)
        return (
            canonical(name) in METRICS
            or bool(families_of(name))
            or name in (*self._metrics, *declared)
        )

    def _term(self, term: Term, rule: Rule) -> Term:
        if self.of_items is not None:
            term = _with_whole_column(term, self.of_items.columns)
        measure = term.measure
        positive = FAMILY_ALIASES.get(measure.lower()) or canonical(measure)
        if measure.lower().startswith("neg_") and positive != measure and self.of_items is None:
            raise InputError(
                f"The rule {quoted(rule.text)} has scikit-learn's sign, but here losses are "
                "positive.",
                f"Write it with {positive}, as in '{positive} <= 0.5'.",
                rule.where,
            )
        if json_key(measure) in self._metrics:
            measure = json_key(measure)
        own = [name for name in self._metrics if is_short_for(measure, name)]
        if measure not in self._metrics and len(own) == 1:
            measure = own[0]
        if measure not in self._metrics:
            request = request_from_flag(measure, self.declared, rule.where)
            (metric,) = self._chosen([request])
            measure = self._metrics.setdefault(metric.name, metric).name
        self._metrics[measure] = replace(self._metrics[measure], is_default=False)
        return with_known_subgroups(replace(term, measure=measure), self.dataset, rule.where)


def _with_whole_column(term: Term, columns: Sequence[str]) -> Term:
    """In new.usage.tokens, the model is new if there is a column usage.tokens."""
    path = statistic_name(term)
    for column in sorted(columns, key=len, reverse=True):
        if f".{path}".endswith(f".{column}"):
            return replace(term, model=path.removesuffix(column)[:-1] or None, measure=column)
    return term


EVERY = "*"


def with_known_subgroups(term: Term, dataset: Dataset, where: str) -> Term:
    """The term with its column and its value spelt as the data have them. A * is left as it is."""
    if term.column is None:
        return term
    column = _column(term.column, dataset, where)
    if term.subgroup is None:
        if len(column.occurring) < 2:
            raise InputError(
                f"{quoted(column.name)} has only one subgroup, so there is no gap.",
                "Name a column with two or more values.",
                where,
            )
        return replace(term, gap=column.name)
    value = term.subgroup[1]
    if value != EVERY and value not in column.occurring:
        problem = f"The subgroup is empty: no usable row has {{}} in {quoted(column.name)}."
        value = column.name_of(labels.find_level(Name(value, where), column, problem))
    return replace(term, subgroup=(column.name, value))


def _column(name: str, dataset: Dataset, where: str) -> Categories:
    """The names of bins and crosses are kept without the spaces that were typed in them."""
    tight = {"".join(folded(known).split()): known for known in dataset.subgroups}
    if name not in dataset.subgroups:
        name = tight.get("".join(folded(name).split()), name)
    problem = "The two sides of a rule must be subgroups of one column, but one has {}."
    return dataset.subgroups[find(Name(name, where), dataset.subgroups, problem)]


def for_each_subgroup(rule: Rule, dataset: Dataset) -> list[Rule]:
    """One rule for each subgroup that a * stands for, unless * is a real value of the column."""
    if rule.left.subgroup is None:
        return [rule]
    column = dataset.subgroups[rule.left.subgroup[0]]
    named = {term.subgroup[1] for term in rule.terms if term.subgroup}
    if EVERY not in named or EVERY in column.names:
        return [rule]

    def at(term: Term, value: str) -> Term:
        is_open = term.subgroup == (column.name, EVERY)
        return replace(term, subgroup=(column.name, value)) if is_open else term

    # Against one subgroup, * means each of the others.
    values = [value for value in column.occurring if value not in named]
    if not values:
        raise InputError(
            f"{quoted(column.name)} has only one subgroup, so there is no other to compare.",
            "Name a column with two or more values.",
            rule.where,
        )
    rule = replace(rule, is_of_every_subgroup=True)
    return [with_terms(rule, partial(at, value=value)) for value in values]
