"""The interval methods: one function each."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from resample_cli.inference import limits
from resample_cli.inference import variance as split_variance
from resample_cli.inference.estimands import draws
from resample_cli.inference.estimands.estimand import (
    BOOTSTRAP_UNITS,
    Evaluation,
    delong_variance,
)
from resample_cli.inference.estimands.held_out import Clustering, units_of
from resample_cli.inference.estimands.risk import risk_of
from resample_cli.inference.limits import UNDEFINED, Limits, quantile
from resample_cli.inference.methods import uses_interval
from resample_cli.inference.textbook import corrected_variance
from resample_cli.inference.variances import halving_variance
from resample_cli.metrics import Metric
from resample_cli.metrics.scorers import LossScorer
from resample_cli.options.values import CONSERVATIVE_Z
from resample_cli.report import Score

Found = tuple[Limits, str]
_SCALE_NAMES = {"loss": "log", "free": "t"}


def scale_name(metric: Metric) -> str:
    return _SCALE_NAMES.get(metric.scale, "wilson")


def _df(evaluation: Evaluation, clustering: Clustering) -> float:
    return math.inf if clustering is None else evaluation.held_out.degrees_of_freedom(clustering)


def shown_limits(metric: Metric, base: Limits) -> Limits:
    if metric.link is None:
        return base
    low, high = np.sort([metric.shown(max(limit, 0.0)) for limit in base])
    return float(low), float(high)


def _stepped(
    evaluation: Evaluation, estimate: float, variance: float, df: float, lean: float = 0.0
) -> Limits:
    """Limits at t standard errors from the estimate, on the metric's own scale."""
    metric, q = evaluation.metric, quantile(evaluation.held_out.design.level, df)
    support = evaluation.held_out.support(metric)
    return shown_limits(metric, limits.from_variance(metric, estimate, variance, q, support, lean))


def _lean(evaluation: Evaluation, clustering: Clustering) -> float:
    return limits.cornish_fisher(
        evaluation.base.row_skewness(clustering), evaluation.held_out.design.level
    )


def _counts_trials(evaluation: Evaluation, clustering: Clustering) -> bool:
    """Whether the number of trials already gives the variance between rows."""
    counts_rows = clustering is None and not evaluation.held_out.design.dataset.outcome.is_weighted
    return evaluation.metric.scale in ("rate", "jaccard") and counts_rows


def _named(
    evaluation: Evaluation,
    centres: Sequence[float],
    variance: float,
    df: float,
    lean: float,
    source: str,
) -> Found:
    """Limits round each centre, under the name of what set them.

    That is `source`, the origin of the variance, unless the amount of data alone gives limits as
    wide. Those are Wilson's for the trials or an effective size, or for a loss Gaussian errors'.
    """

    def around(with_variance: float) -> Limits:
        return limits.outermost(
            [_stepped(evaluation, at, with_variance, df, lean) for at in centres]
        )

    metric, found = evaluation.metric, around(variance)
    if found[0] < found[1] and found == around(0.0):
        if metric.scale in ("rate", "jaccard"):
            return found, "wilson"
        source = "size"
    return found, f"{source}+{scale_name(metric)}"


def _default_on_test_set(evaluation: Evaluation, clustering: Clustering) -> Found:
    """The default interval for one test set: its variance comes from the rows alone."""
    metric, estimand, df = evaluation.metric, evaluation.base, _df(evaluation, clustering)
    if _counts_trials(evaluation, clustering):
        return _stepped(evaluation, estimand.estimate, 0.0, df), "wilson"
    if isinstance(estimand.scorer, LossScorer):
        return _from_rows(evaluation, clustering)
    if metric.is_plain_auc:
        variance, source = delong_variance(estimand, clustering), "delong"
    elif (
        metric.scale == "rate" or metric.ideal is not None or estimand.scorer.size > BOOTSTRAP_UNITS
    ):
        variance = estimand.row_variance(clustering)
        source = "bootstrap" if estimand.scorer.influence() is None else "delta"
    else:
        variance, source = estimand.test_set_variance(clustering), "bootstrap"
    return _named(evaluation, [estimand.estimate], variance, df, 0.0, source)


def _from_rows(evaluation: Evaluation, clustering: Clustering) -> Found:
    estimand, df = evaluation.base, evaluation.held_out.degrees_of_freedom(clustering)
    variance, lean = estimand.row_variance(clustering), _lean(evaluation, clustering)
    return _named(evaluation, [estimand.estimate], variance, df, lean, "delta")


def _default_over_splits(evaluation: Evaluation, clustering: Clustering) -> Found:
    """The default for several splits: the corrected t, with the rows' variance as a floor."""
    estimand, held_out, design = evaluation.base, evaluation.held_out, evaluation.held_out.design
    if estimand.drawn is not None:
        variance, df, _ = split_variance.of_choice(estimand)
        variance = float(np.fmax(variance, estimand.row_variance(clustering)))
        df, lean = min(df, held_out.degrees_of_freedom(clustering)), _lean(evaluation, clustering)
        return _named(evaluation, [estimand.estimate], variance, df, lean, "bbc")
    # One group lies in one fold, so the folds show nothing of its variation.
    is_in_one_fold = held_out.is_one_group and design.dataset.time is None
    if is_in_one_fold or (design.plan.kind == "leave-one-out" and held_out.group is None):
        return _from_rows(evaluation, clustering)
    variance, df, is_from_rows = split_variance.of_score(estimand)
    centres, source = [estimand.estimate], "delta" if is_from_rows else "nadeau-bengio"
    if design.plan.kind == "bootstrap":
        centres.append(risk_of(evaluation).headline(design.options.estimate))
        source = "out-of-bag"
    if not _counts_trials(evaluation, clustering):
        # Stratified or repeated folds can agree more closely than fresh rows would.
        floor = estimand.row_variance(clustering)
        if floor > variance:
            variance, source = floor, "delta"
    if design.plan.kind == "bootstrap" and clustering is None and estimand.refitting_noise > 0:
        variance = max(variance - estimand.refitting_noise, estimand.averaged_row_variance)
    df = min(_df(evaluation, clustering), df)
    return _named(evaluation, centres, variance, df, _lean(evaluation, clustering), source)


def _default(evaluation: Evaluation, clustering: Clustering) -> Found:
    single = evaluation.held_out.design.plan.kind == "test-set"
    return (_default_on_test_set if single else _default_over_splits)(evaluation, clustering)


def _wald(evaluation: Evaluation, clustering: Clustering) -> Limits:
    estimate = evaluation.base.estimate
    if evaluation.metric.scale == "rate" and _counts_trials(evaluation, clustering):
        variance = estimate * (1 - estimate) / evaluation.held_out.support(evaluation.metric).trials
    else:
        variance = evaluation.base.row_variance(clustering)
    q = quantile(evaluation.held_out.design.level, _df(evaluation, clustering))
    return shown_limits(evaluation.metric, limits.symmetric(estimate, variance, q))


def _wilson(evaluation: Evaluation, _: Clustering) -> Limits:
    trials = evaluation.held_out.support(evaluation.metric).trials
    return limits.wilson(
        evaluation.base.estimate, trials, quantile(evaluation.held_out.design.level)
    )


def _clopper_pearson(evaluation: Evaluation, _: Clustering) -> Limits:
    trials = round(evaluation.held_out.support(evaluation.metric).trials)
    return limits.clopper_pearson(
        evaluation.base.estimate, trials, evaluation.held_out.design.level
    )


def _delong(evaluation: Evaluation, clustering: Clustering) -> Limits:
    q = quantile(evaluation.held_out.design.level, _df(evaluation, clustering))
    return limits.symmetric(
        evaluation.base.estimate, delong_variance(evaluation.base, clustering), q
    )


def _percentile(evaluation: Evaluation, clustering: Clustering) -> Limits:
    design, units = (
        evaluation.held_out.design,
        units_of(evaluation.held_out.predictions, clustering),
    )
    scores = draws.bootstrap(evaluation.shown.scorer, units, design.seed)
    return limits.percentile(scores, design.level)


def _bca(evaluation: Evaluation, clustering: Clustering) -> Limits:
    design, units = (
        evaluation.held_out.design,
        units_of(evaluation.held_out.predictions, clustering),
    )
    scorer = evaluation.shown.scorer
    scores = draws.bootstrap(scorer, units, design.seed)
    return limits.bca(scorer.value, scores, draws.jackknife(scorer, units), design.level)


def _over_folds(corrected: bool) -> Callable[[Evaluation, Clustering], Limits]:
    def method(evaluation: Evaluation, _: Clustering) -> Limits:
        design, scores = (
            evaluation.held_out.design,
            evaluation.scores[np.isfinite(evaluation.scores)],
        )
        if len(scores) < 2:
            return UNDEFINED
        overlap = design.overlap if corrected else 0.0
        variance = corrected_variance(scores.var(ddof=1), len(scores), overlap)
        q = quantile(design.level, len(scores) - 1)
        return limits.symmetric(evaluation.shown.estimate, variance, q)

    return method


def _conservative_z(evaluation: Evaluation, _: Clustering) -> Limits:
    return _stepped(
        evaluation, evaluation.base.estimate, halving_variance(evaluation.by_half(False)), math.inf
    )


# methods.py says where each is valid.
_COMPUTE: dict[str, Callable[[Evaluation, Clustering], Limits]] = {
    "wald": _wald,
    "wilson": _wilson,
    "clopper-pearson": _clopper_pearson,
    "delong": _delong,
    "percentile": _percentile,
    "bca": _bca,
    "t": _over_folds(corrected=False),
    "nadeau-bengio": _over_folds(corrected=True),
    CONSERVATIVE_Z: _conservative_z,
}


def estimate_of(evaluation: Evaluation) -> float:
    """The estimate that is reported: the mean or pooled score, or the bootstrap's headline."""
    design = evaluation.held_out.design
    if design.plan.kind != "bootstrap" or math.isnan(evaluation.base.estimate):
        return evaluation.shown.estimate
    return evaluation.metric.shown(risk_of(evaluation).headline(design.options.estimate))


def score_of(evaluation: Evaluation) -> Score:
    """The estimate with its interval, by the method asked for wherever that is valid."""
    metric, design = evaluation.metric, evaluation.held_out.design
    name: str = design.options.interval
    chosen = uses_interval(name, design.conditions, metric)
    estimate, (low, high) = estimate_of(evaluation), UNDEFINED
    if math.isnan(estimate):
        name = "undefined"
    else:
        found = [
            (_COMPUTE[name](evaluation, clustering), name)
            if chosen
            else _default(evaluation, clustering)
            for clustering in evaluation.held_out.clusterings
        ]
        name = max(found, key=lambda entry: entry[0][1] - entry[0][0])[1]
        outer = limits.outermost([entry[0] for entry in found])
        low, high = np.clip(outer, metric.lowest, metric.highest).tolist()
        if not chosen:
            low, high = min(low, estimate), max(high, estimate)
    defined = evaluation.scores[np.isfinite(evaluation.scores)]
    return Score(
        estimate=estimate,
        low=low,
        high=high,
        method=name,
        pooled=evaluation.pooled,
        sd=defined.std(ddof=1) if len(defined) > 1 else None,
        scores=evaluation.scores.tolist(),
    )
