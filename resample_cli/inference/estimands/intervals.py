"""The interval methods: one function each."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from resample_cli.inference import limits as bounds
from resample_cli.inference import variance as split_variance
from resample_cli.inference.estimands import draws
from resample_cli.inference.estimands.estimand import (
    BOOTSTRAP_UNITS,
    Scored,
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


def _df(scored: Scored, clustering: Clustering) -> float:
    return math.inf if clustering is None else scored.sample.degrees_of_freedom(clustering)


def shown_limits(metric: Metric, base: Limits) -> Limits:
    if metric.link is None:
        return base
    low, high = np.sort([metric.shown(max(limit, 0.0)) for limit in base])
    return float(low), float(high)


def _stepped(
    scored: Scored, estimate: float, variance: float, df: float, lean: float = 0.0
) -> Limits:
    """Limits at t standard errors from the estimate, on the metric's own scale."""
    metric, q = scored.metric, quantile(scored.sample.context.level, df)
    support = scored.sample.support(metric)
    return shown_limits(metric, bounds.from_variance(metric, estimate, variance, q, support, lean))


def _lean(scored: Scored, clustering: Clustering) -> float:
    return bounds.cornish_fisher(scored.base.row_skewness(clustering), scored.sample.context.level)


def _counts_trials(scored: Scored, clustering: Clustering) -> bool:
    """Whether the number of trials already gives the variance between rows."""
    counts_rows = clustering is None and not scored.sample.context.dataset.outcome.is_weighted
    return scored.metric.scale in ("rate", "jaccard") and counts_rows


def _named(
    scored: Scored, centres: Sequence[float], variance: float, df: float, lean: float, source: str
) -> Found:
    """Limits round each centre, under the name of what set them.

    That is `source`, the origin of the variance, unless the amount of data alone gives limits as
    wide. Those are Wilson's for the trials or an effective size, or for a loss Gaussian errors'.
    """

    def limits(with_variance: float) -> Limits:
        return bounds.outermost([_stepped(scored, at, with_variance, df, lean) for at in centres])

    metric, found = scored.metric, limits(variance)
    if found[0] < found[1] and found == limits(0.0):
        if metric.scale in ("rate", "jaccard"):
            return found, "wilson"
        source = "size"
    return found, f"{source}+{scale_name(metric)}"


def _default_on_test_set(scored: Scored, clustering: Clustering) -> Found:
    """The default interval for one test set: its variance comes from the rows alone."""
    metric, series, df = scored.metric, scored.base, _df(scored, clustering)
    if _counts_trials(scored, clustering):
        return _stepped(scored, series.estimate, 0.0, df), "wilson"
    if isinstance(series.scorer, LossScorer):
        return _from_rows(scored, clustering)
    if metric.name == "roc_auc":
        variance, source = delong_variance(series, clustering), "delong"
    elif metric.scale == "rate" or metric.ideal is not None or series.scorer.size > BOOTSTRAP_UNITS:
        variance = series.row_variance(clustering)
        source = "bootstrap" if series.scorer.influence() is None else "delta"
    else:
        variance, source = series.test_set_variance(clustering), "bootstrap"
    return _named(scored, [series.estimate], variance, df, 0.0, source)


def _from_rows(scored: Scored, clustering: Clustering) -> Found:
    series, df = scored.base, scored.sample.degrees_of_freedom(clustering)
    variance, lean = series.row_variance(clustering), _lean(scored, clustering)
    return _named(scored, [series.estimate], variance, df, lean, "delta")


def _default_over_splits(scored: Scored, clustering: Clustering) -> Found:
    """The default for several splits: the corrected t, with the rows' variance as a floor."""
    series, sample, context = scored.base, scored.sample, scored.sample.context
    if series.drawn is not None:
        variance, df, _ = split_variance.of_choice(series)
        variance = float(np.fmax(variance, series.row_variance(clustering)))
        df, lean = min(df, sample.degrees_of_freedom(clustering)), _lean(scored, clustering)
        return _named(scored, [series.estimate], variance, df, lean, "bbc")
    # One group lies in one fold, so the folds show nothing of its variation.
    is_in_one_fold = sample.is_one_group and context.dataset.time is None
    if is_in_one_fold or (context.plan.design == "leave-one-out" and sample.group is None):
        return _from_rows(scored, clustering)
    variance, df, is_from_rows = split_variance.of_score(series)
    centres, source = [series.estimate], "delta" if is_from_rows else "nadeau-bengio"
    if context.plan.design == "bootstrap":
        centres.append(risk_of(scored).headline(context.options.estimate))
        source = "out-of-bag"
    if not _counts_trials(scored, clustering):
        # Stratified or repeated folds can agree more closely than fresh rows would.
        floor = series.row_variance(clustering)
        if floor > variance:
            variance, source = floor, "delta"
    if context.plan.design == "bootstrap" and clustering is None and series.refitting_noise > 0:
        variance = max(variance - series.refitting_noise, series.averaged_row_variance)
    df = min(_df(scored, clustering), df)
    return _named(scored, centres, variance, df, _lean(scored, clustering), source)


def _default(scored: Scored, clustering: Clustering) -> Found:
    single = scored.sample.context.plan.design == "test-set"
    return (_default_on_test_set if single else _default_over_splits)(scored, clustering)


def _wald(scored: Scored, clustering: Clustering) -> Limits:
    estimate = scored.base.estimate
    if scored.metric.scale == "rate" and _counts_trials(scored, clustering):
        variance = estimate * (1 - estimate) / scored.sample.support(scored.metric).trials
    else:
        variance = scored.base.row_variance(clustering)
    q = quantile(scored.sample.context.level, _df(scored, clustering))
    return shown_limits(scored.metric, bounds.symmetric(estimate, variance, q))


def _wilson(scored: Scored, _: Clustering) -> Limits:
    trials = scored.sample.support(scored.metric).trials
    return bounds.wilson(scored.base.estimate, trials, quantile(scored.sample.context.level))


def _clopper_pearson(scored: Scored, _: Clustering) -> Limits:
    trials = round(scored.sample.support(scored.metric).trials)
    return bounds.clopper_pearson(scored.base.estimate, trials, scored.sample.context.level)


def _delong(scored: Scored, clustering: Clustering) -> Limits:
    q = quantile(scored.sample.context.level, _df(scored, clustering))
    return bounds.symmetric(scored.base.estimate, delong_variance(scored.base, clustering), q)


def _percentile(scored: Scored, clustering: Clustering) -> Limits:
    context, units = scored.sample.context, units_of(scored.sample.predictions, clustering)
    scores = draws.bootstrap(scored.shown.scorer, units, context.seed)
    return bounds.percentile(scores, context.level)


def _bca(scored: Scored, clustering: Clustering) -> Limits:
    context, units = scored.sample.context, units_of(scored.sample.predictions, clustering)
    scorer = scored.shown.scorer
    scores = draws.bootstrap(scorer, units, context.seed)
    return bounds.bca(scorer.value, scores, draws.jackknife(scorer, units), context.level)


def _over_folds(corrected: bool) -> Callable[[Scored, Clustering], Limits]:
    def method(scored: Scored, _: Clustering) -> Limits:
        context, scores = scored.sample.context, scored.scores[np.isfinite(scored.scores)]
        if len(scores) < 2:
            return UNDEFINED
        overlap = context.overlap if corrected else 0.0
        variance = corrected_variance(scores.var(ddof=1), len(scores), overlap)
        q = quantile(context.level, len(scores) - 1)
        return bounds.symmetric(scored.shown.estimate, variance, q)

    return method


def _conservative_z(scored: Scored, _: Clustering) -> Limits:
    return _stepped(scored, scored.base.estimate, halving_variance(scored.by_half(False)), math.inf)


# analysis/methods.py says where each is valid.
_COMPUTE: dict[str, Callable[[Scored, Clustering], Limits]] = {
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


def estimate_of(scored: Scored) -> float:
    """The estimate that is reported: the mean or pooled score, or the bootstrap's headline."""
    context = scored.sample.context
    if context.plan.design != "bootstrap" or math.isnan(scored.base.estimate):
        return scored.shown.estimate
    return scored.metric.shown(risk_of(scored).headline(context.options.estimate))


def score_of(scored: Scored) -> Score:
    """The estimate with its interval, by the method asked for wherever that is valid."""
    metric, context = scored.metric, scored.sample.context
    name: str = context.options.interval
    chosen = uses_interval(name, context.conditions, metric)
    estimate, (low, high) = estimate_of(scored), UNDEFINED
    if math.isnan(estimate):
        name = "undefined"
    else:
        found = [
            (_COMPUTE[name](scored, clustering), name) if chosen else _default(scored, clustering)
            for clustering in scored.sample.clusterings
        ]
        name = max(found, key=lambda entry: entry[0][1] - entry[0][0])[1]
        outer = bounds.outermost([entry[0] for entry in found])
        low, high = np.clip(outer, metric.lowest, metric.highest).tolist()
        if not chosen:
            low, high = min(low, estimate), max(high, estimate)
    defined = scored.scores[np.isfinite(scored.scores)]
    return Score(
        estimate=estimate,
        low=low,
        high=high,
        method=name,
        pooled=scored.pooled,
        sd=defined.std(ddof=1) if len(defined) > 1 else None,
        scores=scored.scores.tolist(),
    )
