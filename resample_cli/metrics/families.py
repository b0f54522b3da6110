"""The metrics that take parameters, as in fbeta(beta=2): one row each."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from resample_cli.errors import InputError
from resample_cli.metrics import confusion, forecasts, losses, retrieval, sizes
from resample_cli.metrics.calibration import CalibrationScorer, impossible_outcomes
from resample_cli.metrics.confusion import of_positive
from resample_cli.metrics.metric import Metric
from resample_cli.metrics.operating_points import ConstrainedScorer, Quantity, TopShareScorer
from resample_cli.metrics.queries import query_metric
from resample_cli.metrics.registry import METRICS, MISSING_CLASS, NO_POSITIVES
from resample_cli.records import Categories, Dataset, Finding, Floats
from resample_cli.report import Code
from resample_cli.text.phrases import listing


class Parameter(NamedTuple):
    """What a parameter takes: a number that passes `accepts`, one of some words, or a column."""

    in_words: str
    accepts: Callable[[float], bool] = math.isfinite
    words: tuple[str, ...] = ()
    takes_column: bool = False


@dataclass(frozen=True)
class Family:
    name: str
    # Makes the metric from the parameters' values. It is named afterwards.
    make: Callable[..., Metric]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    # Its parameters in an example, if some must be given.
    example: str = ""
    # Checks the metric against the target's classes, given the parameters. It may add a caveat.
    for_classes: Callable[[Metric, Mapping[str, Any], Categories, str], Metric] | None = None
    # Whether `make` also takes the `dataset`, the metric's `name`, and `where` that was written.
    needs_dataset: bool = False
    # Whether a target of a few whole numbers is then a quantity, unless a model says otherwise.
    prefers_values: bool = False
    # For a metric of queries: each query's score, from the Rankings and the parameters.
    formula: Callable[..., Floats] | None = None


SHARE = Parameter("a number between 0 and 1", lambda value: 0 < value < 1)
LIMIT = Parameter("a number from 0 to 1", lambda value: 0 <= value <= 1)
POSITIVE = Parameter("a number above 0", lambda value: 0 < value < 1e100)
COUNT = Parameter("a whole number of 1 or more", lambda value: value >= 1 and value % 1 == 0)
POWER = Parameter("a number that is not between 0 and 1", lambda value: not 0 < value < 1)
AMOUNT = Parameter("a number or a column", takes_column=True)
DISTANCE = Parameter("linear or quadratic", lambda _: False, ("linear", "quadratic"))
GAIN = Parameter("linear or exponential", lambda _: False, ("linear", "exponential"))

_ERROR = METRICS["mae"]
_RATE = METRICS["precision"]
_OF_RISKS = Metric("", losses.brier, reads="probabilities", needs_positive=True, scale="free")
_POINT = replace(_RATE, reads="ranking", scale="bounded", convention=lambda _: math.nan)


def _constrained(wanted: Quantity, limited: Quantity, least: float) -> Metric:
    base = partial(ConstrainedScorer, wanted, limited, least)

    def chance_of_no_miss(counts: sizes.Counts, score: float) -> float:
        rows = sizes.negatives(counts) if limited == "specificity" else sizes.positives(counts)
        # A precision rests on the flagged rows, which are about the positives that were found.
        return float(least ** (rows * score / least if limited == "precision" and least else rows))

    return replace(
        _POINT,
        base=base,
        trials=sizes.positives,
        undefined_when=MISSING_CLASS,
        chance_of_no_miss=chance_of_no_miss,
    )


def _winkler(level: float) -> Metric:
    return replace(
        _loss_of_bounds(partial(forecasts.winkler, level)),
        chance_of_no_miss=lambda counts, _: float(level**counts.total),
        miss_deviations=2 / (1 - level),
    )


def _pinball(quantile: float) -> Metric:
    return replace(
        _ERROR,
        base=partial(losses.pinball, quantile),
        chance_of_no_miss=lambda counts, _: float(max(quantile, 1 - quantile) ** counts.total),
    )


def _top(wanted: Quantity, top: float) -> Metric:
    metric = replace(_POINT, base=partial(TopShareScorer, wanted, top), undefined_when=NO_POSITIVES)
    if wanted == "lift":
        return replace(metric, scale="free", highest=1 / top)
    trials = sizes.positives if wanted == "recall" else lambda counts: top * counts.total
    return replace(metric, trials=trials)


def _fbeta(beta: float) -> Metric:
    return replace(METRICS["f1"], base=of_positive(partial(confusion.fbeta, beta)), scale="bounded")


def _kappa(weights: str) -> Metric:
    base = partial(confusion.WeightedKappaScorer, 1 if weights == "linear" else 2)
    return replace(METRICS["kappa"], base=base)


def _in_their_order(
    metric: Metric, given: Mapping[str, Any], classes: Categories, where: str
) -> Metric:
    if len(classes.levels) <= 2 or classes.places or classes.levels.dtype.kind != "U":
        return metric
    # A file of saved predictions has its classes as texts, in the order of the run.
    if pd.to_numeric(pd.Series(classes.names), errors="coerce").diff()[1:].gt(0).all():
        return metric
    message = (
        f"{metric.name} takes the classes in alphabetical order: {listing(classes.names)}. If "
        "that is not their real order, write them as numbers."
    )
    return replace(metric, caveat=Finding(Code.CLASS_ORDER, message))


def _with_enough_classes(
    metric: Metric, given: Mapping[str, Any], classes: Categories, where: str
) -> Metric:
    if len(classes.levels) <= max(given.get("k", 2), 2):
        raise InputError(
            f"{metric.name} says nothing about {len(classes.levels)} classes.",
            "It needs three or more classes, and a k below their number. Otherwise use accuracy.",
            where,
        )
    return metric


def _top_k(k: float = 2) -> Metric:
    return Metric(
        "", partial(losses.top_k_hits, int(k)), reads="ranking", scale="rate", by_row=True
    )


def _cost(**given: float | Floats) -> Metric:
    amounts = {"tp": 0.0, "fp": 0.0, "fn": 0.0, "tn": 0.0} | given
    for cell in ("fp", "fn"):
        if np.ndim(amount := amounts[cell]) and np.max(amount) <= 0 and np.min(amount) < 0:
            raise InputError(
                f"The column of `{cell}` is never positive, so each such error would be a gain.",
                "Write costs as positive numbers.",
            )
    lowest = min(float(np.min(amount)) for amount in amounts.values())
    return replace(
        _ERROR,
        base=partial(losses.cost, amounts),
        task="classification",
        needs_positive=True,
        counts_true_negatives=True,
        scale="loss" if lowest >= 0 else "free",
        lowest=min(lowest, 0.0),
        miss_cost=max(float(np.mean(amounts[cell])) for cell in ("fp", "fn")),
    )


def _net_benefit(threshold: float) -> Metric:
    base = partial(losses.net_benefit, threshold)
    lowest = -threshold / (1 - threshold)
    return replace(_OF_RISKS, base=base, lowest=lowest, by_row=True, is_net_benefit=True)


def _calibration(base: Any, ideal: float, undefined_when: str, **facts: Any) -> Metric:
    facts = {"lowest": -math.inf, "highest": math.inf, "pooled": True, **facts}
    facts["has_direction"] = False
    return replace(_OF_RISKS, base=base, ideal=ideal, undefined_when=undefined_when, **facts)


def _deviance(power: float) -> Metric:
    lowest = "not above 0" if power >= 2 else "below 0"
    when = "a prediction is not above 0" + (f", or a target is {lowest}" if power >= 1 else "")
    return replace(_ERROR, base=partial(losses.tweedie_deviance, power), undefined_when=when)


def _of_queries(
    name: str, formula: Callable[..., Floats], example: str = "", **more: Parameter
) -> Family:
    def make(dataset: Dataset, name: str, where: str, **values: Any) -> Metric:
        return query_metric(partial(formula, **values), dataset, name, where)

    return Family(name, make, {"k": COUNT, **more}, example, None, True, True, formula)


def _of_series(name: str, power: int) -> Family:
    make = partial(forecasts.scaled_metric, power, season=1)
    return Family(name, make, {"season": COUNT}, needs_dataset=True, prefers_values=True)


def _best_at(ideal: float, base: Any, **facts: Any) -> Metric:
    return Metric("", base, "regression", ideal=ideal, has_direction=False, by_row=True, **facts)


def _coverage(level: float) -> Metric:
    base = partial(forecasts.of_bounds, forecasts.coverage)
    return _best_at(level, base, scale="rate", needs_bounds=True)


def _loss_of_bounds(formula: Callable[..., Floats], **facts: Any) -> Metric:
    return replace(_ERROR, base=partial(forecasts.of_bounds, formula), needs_bounds=True, **facts)


# A name with several rows takes the parameters of one of them.
# fmt: off
FAMILIES = (
    Family("ppv", lambda: _RATE),
    Family("npv", lambda: replace(
        _RATE, base=of_positive(confusion.npv), trials=sizes.unflagged, counts_true_negatives=True,
        undefined_when="the model always predicts the positive class")),
    Family("selection_rate", lambda: replace(
        _RATE, base=of_positive(confusion.selection_rate), trials=sizes.everything,
        has_direction=False)),
    Family("fbeta", _fbeta, {"beta": POSITIVE}, "beta=2"),
    Family("kappa", _kappa, {"weights": DISTANCE}, "weights=quadratic", _in_their_order),
    Family("top_k_accuracy", _top_k, {"k": COUNT}, for_classes=_with_enough_classes),
    Family("recall", lambda fpr: _constrained("recall", "specificity", 1 - fpr),
           {"fpr": LIMIT}, "fpr=0.01"),
    Family("recall", lambda specificity: _constrained("recall", "specificity", specificity),
           {"specificity": LIMIT}, "specificity=0.9"),
    Family("recall", lambda precision: _constrained("recall", "precision", precision),
           {"precision": LIMIT}, "precision=0.9"),
    Family("precision", lambda recall: _constrained("precision", "recall", recall),
           {"recall": LIMIT}, "recall=0.8"),
    Family("precision", partial(_top, "precision"), {"top": SHARE}, "top=0.1"),
    Family("recall", partial(_top, "recall"), {"top": SHARE}, "top=0.1"),
    Family("lift", partial(_top, "lift"), {"top": SHARE}, "top=0.1"),
    Family("cost", _cost, dict.fromkeys(("tp", "fp", "fn", "tn"), AMOUNT), "fp=1,fn=5"),
    Family("net_benefit", _net_benefit, {"threshold": SHARE}, "threshold=0.2"),
    Family("calibration_slope", partial(
        _calibration, partial(CalibrationScorer, True), 1.0,
        "a class is missing, or the risks do not vary or separate the classes entirely",
        spoilers=(impossible_outcomes, "the outcome had a risk of exactly 0"),
        is_within_groups=True)),
    Family("calibration_intercept", partial(
        _calibration, partial(CalibrationScorer, False), 0.0, MISSING_CLASS)),
    Family("oe_ratio", partial(
        _calibration, losses.observed_over_expected, 1.0, "every risk is zero",
        scale="loss", lowest=0.0, higher_is_better=False, counts_events=True)),
    Family("poisson_deviance", partial(_deviance, 1)),
    Family("gamma_deviance", partial(_deviance, 2)),
    Family("tweedie_deviance", _deviance, {"power": POWER}, "power=1.5"),
    Family("pinball", _pinball, {"quantile": SHARE}, "quantile=0.9"),
    _of_queries("ndcg", retrieval.ndcg, gain=GAIN),
    _of_queries("map", retrieval.average_precision),
    _of_queries("mrr", retrieval.reciprocal_rank),
    _of_queries("recall", retrieval.recall, "k=10"),
    _of_queries("precision", retrieval.precision, "k=10"),
    _of_queries("success", retrieval.success, "k=10"),
    _of_series("mase", 1),
    _of_series("rmsse", 2),
    Family("mean_error", lambda: _best_at(
        0.0, forecasts.mean_error, scale="free", lowest=-math.inf, highest=math.inf),
        prefers_values=True),
    Family("coverage", _coverage, {"level": SHARE}, "level=0.8", prefers_values=True),
    Family("width", partial(_loss_of_bounds, forecasts.width, is_relative=True),
           prefers_values=True),
    Family("winkler", _winkler, {"level": SHARE}, "level=0.8", prefers_values=True),
)
# fmt: on

FAMILY_ALIASES = {
    "neg_mean_poisson_deviance": "poisson_deviance",
    "neg_mean_gamma_deviance": "gamma_deviance",
}
