"""Which metrics a run reports: those asked for, or the defaults, checked against the task."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from resample_cli.errors import InputError
from resample_cli.metrics import ALIASES, METRICS, Metric, canonical
from resample_cli.metrics.calls import ReadColumn, families_of, family_of, metric_from_call
from resample_cli.metrics.families import FAMILIES, Family
from resample_cli.metrics.own import own_metric
from resample_cli.metrics.registry import REFUSED
from resample_cli.options.arguments import OwnMetric
from resample_cli.records import Dataset, Target
from resample_cli.spec.keys import MetricKeys, metric_keys
from resample_cli.text.phrases import listing, nearest, quoted


class Predictor(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def gives_probabilities(self) -> bool: ...
    @property
    def gives_ranking(self) -> bool: ...
    @property
    def gives_labels(self) -> bool: ...
    @property
    def may_lack_scores(self) -> bool: ...
    @property
    def gives_bounds(self) -> bool: ...
    @property
    def only_ranks(self) -> bool: ...
    @property
    def can_refit(self) -> bool: ...


@dataclass(frozen=True)
class MetricRequest:
    keys: MetricKeys
    where: str
    is_default: bool = False


def request_from_flag(
    text: str | OwnMetric, in_spec: Sequence[MetricRequest], where: str = "--metric"
) -> MetricRequest:
    """A built-in name, a function that the spec declares, or `module:function:direction`."""
    if isinstance(text, OwnMetric):
        return MetricRequest(metric_keys(text.keys, "metrics"), "metrics")
    for request in in_spec:
        if request.keys.direction and text in (request.keys.name, request.keys.function):
            return request
    for function in (str(request.keys.function) for request in in_spec if not request.keys.name):
        if text in METRICS and function.endswith(f":{text}"):
            raise InputError(
                f"{quoted(text)} could be the built-in {text}, or your {quoted(function)}.",
                "Give your function a `name` of its own.",
                where,
            )
    own = [one for one in in_spec if not one.keys.name and is_short_for(text, one.keys.function)]
    if len(own) == 1:
        return own[0]
    return MetricRequest(MetricKeys(function=text), where)


def is_short_for(text: str, function: object) -> bool:
    """As `gini` is for `costs:gini` or `costs:gini(w=amount)`, unless a built-in has that name."""
    forms = str(function), str(function).partition("(")[0]
    return any(form.endswith(f":{text}") for form in forms) and canonical(text) not in METRICS


def prefer_values(names: Iterable[object]) -> bool:
    """Whether these metrics say that a target of a few whole numbers is a quantity."""
    texts = [name for name in names if isinstance(name, str)]
    tasks = {METRICS[name].task for name in map(canonical, texts) if name in METRICS}
    is_preferred = any(family.prefers_values for family in _families(texts))
    return "classification" not in tasks and (is_preferred or "regression" in tasks)


def rank_queries(names: Iterable[object]) -> bool:
    return any(family.formula is not None for family in _families(names))


def _families(names: Iterable[object]) -> Iterator[Family]:
    """A name that no built-in metric has, such as a bare `cost`, may be the user's own."""
    for name in names:
        if isinstance(name, str) and canonical(name) not in METRICS:
            with suppress(InputError):
                yield family_of(name, "--metric")[0]


def choose_metrics(
    requests: Sequence[MetricRequest],
    dataset: Dataset,
    models: Sequence[Predictor],
    read_column: ReadColumn,
) -> list[Metric]:
    """Look the metrics up, and refuse one that the task or a model cannot give."""
    chosen: dict[str, Metric] = {}
    for request in requests:
        metric = replace(_resolve(request, dataset, read_column), is_default=request.is_default)
        for model in models:
            _check_model(metric, model, request.where)
        if chosen.setdefault(metric.name, metric).function is not metric.function:
            raise InputError(
                f"Two functions are both called {quoted(metric.name)}.",
                "Give one of them a `name`.",
                request.where,
            )
    return list(chosen.values())


def _resolve(request: MetricRequest, dataset: Dataset, read_column: ReadColumn) -> Metric:
    keys, where, target = request.keys, request.where, dataset.target
    if callable(keys.function) or ":" in keys.function.partition("(")[0]:
        return own_metric(keys, target, read_column, where)
    asked = keys.function.strip().lower()
    metric = METRICS.get(canonical(keys.function))
    if metric is None and families_of(asked):
        metric = metric_from_call(keys.function, dataset, read_column, where)
    elif metric is None and (plain := canonical(asked.partition("(")[0])) in METRICS:
        raise InputError(f"{plain} takes no parameters.", "Write its name alone.", where)
    # scikit-learn's neg_ names would promise another sign.
    elif metric is not None and asked != metric.name and not asked.startswith("neg_"):
        metric = replace(metric, alias=asked)
    reason = REFUSED.get(keys.function.strip().lower())
    if metric is None and reason is not None:
        raise InputError(
            f"scikit-learn's {keys.function} is not offered: {reason[0]}.", reason[1], where
        )
    if metric is None:
        raise InputError(
            f"There is no metric {quoted(keys.function)}.", _choices(keys.function, target), where
        )
    if keys.model_fields_set != {"function"}:
        raise InputError(
            f"{metric.name} is built in, and takes no direction, needs or name.",
            "Write its name alone.",
            where,
        )
    if metric.task != target.task:
        raise InputError(
            f"{metric.name} is a metric for {metric.task}, but this is a {target.task}.",
            f"Use one such as {'rmse' if target.classes is None else 'accuracy'}.",
            where,
        )
    if metric.needs_positive and target.positive is None:
        raise InputError(
            f"{metric.name} needs a positive class, but {quoted(target.name)} has "
            f"{len(target.class_names)} classes.",
            "Name one with --positive."
            if metric.is_of_family
            else f"Use {metric.name}_macro or {metric.name}_weighted, or name one with --positive.",
            where,
        )
    if metric.highest_of_two is not None and len(target.class_names) == 2:
        return replace(metric, highest=metric.highest_of_two)
    return metric


def _choices(typed: str, target: Target) -> str:
    """The nearest name or else the task's plain metrics, without their averages and aliases."""
    fitting = [name for name, known in METRICS.items() if known.task == target.task]
    aliases = [alias for alias, name in ALIASES.items() if name in fitting]
    match = nearest(typed, fitting + aliases + [family.name for family in FAMILIES])
    plain = [name for name in fitting if not name.endswith(("_macro", "_micro", "_weighted"))]
    start = f"Did you mean {quoted(match)}?" if match else f"Choose from {listing(plain, 20)}."
    return f"{start} `resample help metrics` has them all."


def _check_model(metric: Metric, model: Predictor, where: str) -> None:
    if metric.needs_bounds and not model.gives_bounds:
        raise InputError(
            f"{metric.name} needs prediction intervals, and {quoted(model.name)} gives none.",
            "Give `resample score` their limits: --low COL and --high COL for each --pred.",
            where,
        )
    if metric.reads == "probabilities" and not model.gives_probabilities:
        lacking = "probabilities"
    elif metric.reads == "ranking" and not model.gives_ranking:
        lacking = "scores to rank rows by"
    else:
        return
    raise InputError(
        f"{metric.name} needs {lacking}, and the model {quoted(model.name)} gives none.",
        "Choose another metric, or a model that does. CalibratedClassifierCV can wrap an "
        "estimator; for `score`, give --proba with values from 0 to 1.",
        where,
    )
