"""Warnings about the scores themselves."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from resample_cli.checks.balanced_errors import balanced_error_doubts
from resample_cli.checks.baselines import baseline_doubts
from resample_cli.checks.carried_over import carried_over_doubts
from resample_cli.checks.constant_guess import net_benefit_warnings
from resample_cli.checks.copied_predictions import guessed_target_doubts, repeated_prediction_doubts
from resample_cli.checks.failed_answers import failed_answer_doubts
from resample_cli.checks.flattering_weights import flattering_weight_doubts
from resample_cli.checks.latest_rows import latest_row_doubts
from resample_cli.checks.loose_rules import loose_rule_doubts
from resample_cli.checks.missing_rows import missing_row_doubts
from resample_cli.checks.own_metrics import own_metric_stops
from resample_cli.checks.predictions import (
    contradicted_labels,
    contradicted_positive,
    too_good_warnings,
)
from resample_cli.checks.row_order import row_order_doubts
from resample_cli.checks.seen_stretch import seen_stretch_doubts
from resample_cli.checks.undeclared import in_the_results
from resample_cli.checks.uneven_folds import uneven_fold_doubts
from resample_cli.checks.units import one_cutoff_doubts, unscaled_doubts, with_queries_kept
from resample_cli.checks.windows import window_doubts
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.inference.estimands.intervals import estimate_of
from resample_cli.inference.estimands.pooling import loss_by_pooling
from resample_cli.inference.estimands.undefined import why_undefined
from resample_cli.inference.limits import ORDER_STATISTICS
from resample_cli.inference.methods import INTERVALS
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.metrics import METRICS, Metric
from resample_cli.records import Finding, Rule, Term
from resample_cli.report import Code, Interval, Score
from resample_cli.text.phrases import listing, quoted

# A model's loss on its own training rows, as a share of that on others, under which each of the
# bootstrap's estimates is too good.
MEMORISED = {"optimism": 0.5, ".632": 0.25, ".632+": 0.25}
# The loss of AUC by pooling from which folds that are not alike get a warning.
LOST_BY_POOLING = 0.05

NAIVE_T = Finding(
    Code.MISLEADING_INTERVAL,
    "The naive t interval takes splits that share their rows for independent, so it is too "
    "narrow. Leave --interval out for one that allows for it.",
)


COLLAPSED = Finding(
    Code.MISLEADING_INTERVAL,
    "An interval has no width, because the sample showed no variation. That claims a "
    "certainty which no sample gives: more rows may well differ.",
)


def score_warnings(board: Scoreboard, rules: Sequence[Rule]) -> list[Finding]:
    """The findings about the models' scores and their intervals."""
    evaluations = {
        model: [board.evaluation(Term(metric.name, model)) for metric in board.metrics]
        for model in board.held_outs
    }
    scores = [score for model in board.held_outs for score in board.scores(model).values()]
    return [
        *too_good_warnings(board, rules),
        *balanced_error_doubts(board),
        *contradicted_positive(board, rules),
        *contradicted_labels(board),
        *failed_answer_doubts(board, rules),
        *carried_over_doubts(board),
        *repeated_prediction_doubts(board),
        *guessed_target_doubts(board),
        *missing_row_doubts(board, rules),
        *flattering_weight_doubts(board),
        *row_order_doubts(board),
        *seen_stretch_doubts(board),
        *uneven_fold_doubts(board),
        *window_doubts(board),
        *loose_rule_doubts(board, rules),
        *baseline_doubts(board, rules),
        *with_queries_kept(in_the_results(board), board.metrics),
        *latest_row_doubts(board),
        *unscaled_doubts(board),
        *one_cutoff_doubts(board.design, rules),
        *undefined_warnings(evaluations),
        *net_benefit_warnings(board),
        *own_metric_stops(board, rules),
        *memorising_warnings(board),
        *_pooled_ranking_warnings(evaluations),
        *_uneven_scale_warnings(evaluations),
        *method_warnings(board.design, board.metrics, scores),
    ]


def is_collapsed(interval: Interval) -> bool:
    has_no_width = interval.low is not None and interval.low == interval.high
    return has_no_width and ORDER_STATISTICS not in interval.limits_set_by


def undefined_warnings(evaluations: Mapping[str, Sequence[Evaluation]]) -> Iterator[Finding]:
    """One warning per cause, naming every model that it touches."""
    causes: dict[tuple[str, str], list[str]] = {}
    for model, entries in evaluations.items():
        for entry in entries:
            if math.isnan(estimate_of(entry)):
                causes.setdefault((entry.metric.name, why_undefined(entry)), []).append(model)
    for (metric, reason), models in causes.items():
        yield Finding(
            Code.UNDEFINED_METRIC,
            f"{metric} is undefined for {listing(map(quoted, models))}: {reason}. It is "
            "reported as missing, and no rule on it can pass.",
        )


def reversed_warnings(model: str, scores: Mapping[str, Score], design: Design) -> Iterator[Finding]:
    auc, target = scores.get("roc_auc"), design.dataset.target
    if auc is not None and auc.high is not None and auc.high < 0.5 and target.positive is not None:
        yield Finding(
            Code.REVERSED_RANKING,
            f"The model {quoted(model)} ranks the rows clearly worse than chance. If its scores "
            f"are for another class than {quoted(target.class_names[target.positive])}, name that "
            "class with --positive.",
        )


def method_warnings(
    design: Design, metrics: Sequence[Metric], scores: Sequence[Score]
) -> Iterator[Finding]:
    """Warn where the interval's method, or a pooled metric, misleads on this run."""
    name = design.options.interval
    asked = [metric for metric in metrics if not metric.is_default]
    unsuited = [m for m in asked if name != "default" and not INTERVALS[name].suits(m)]
    if unsuited:
        yield Finding(
            Code.INTERVAL_FALLBACK,
            f"--interval {name} does not suit {listing(m.name for m in unsuited)}, where "
            "the default was used. Choose other metrics with --metric if that is not wanted.",
        )
    textbook = [score for score in scores if score.method == name and score.estimate is not None]
    if name == "t":
        yield NAIVE_T
    elif any(is_collapsed(score) for score in textbook):
        yield Finding(
            Code.MISLEADING_INTERVAL,
            f"A {name} interval has no width here, which claims a certainty that no "
            "sample gives. Leave --interval out for one that does not collapse.",
        )
    elif name == "default" and any(is_collapsed(score) for score in scores):
        yield COLLAPSED
    elif name == "wald" and any(_is_near_an_end(score, design) for score in textbook):
        yield Finding(
            Code.MISLEADING_INTERVAL,
            "A Wald interval is too short for a score this near the end of its range. "
            "Leave --interval out for one that is not.",
        )


def _pooled_ranking_warnings(evaluations: Mapping[str, Sequence[Evaluation]]) -> Iterator[Finding]:
    """Warn where leave-one-out had to rank scores that come from different fits."""
    entries = [
        entry
        for own in evaluations.values()
        for entry in own
        if entry.metric.reads == "ranking"
        and not entry.metric.by_row
        and entry.pooled
        and not entry.metric.unit
    ]
    if not entries:
        return
    held_out, design = entries[0].held_out, entries[0].held_out.design
    if design.plan.kind != "leave-one-out":
        return
    # Each fold needs every class, and with groups should hold several.
    target = held_out.predictions.outcomes.truth
    folds = min(5, int(np.bincount(target).min()), held_out.independent_units // 2)
    advice = "Test on larger folds, each with every class."
    if folds > 1 and not design.plan.is_from_column:
        advice = f"Use --folds {folds} instead."
    yield Finding(
        Code.POOLED_AUC,
        "Leave-one-out ranks scores that come from different fits, which biases a pooled "
        f"AUC or average precision low: a constant model can even get 0. {advice}",
    )


def _uneven_scale_warnings(evaluations: Mapping[str, Sequence[Evaluation]]) -> Iterator[Finding]:
    """Warn where pooling spoils a ranking, and the folds are too unlike for ranks to mend it."""
    for model, entries in evaluations.items():
        names = [one.metric.name for one in entries if one.metric.ranks_rows and one.pooled]
        held_out = entries[0].held_out
        design = held_out.design
        if not names or design.has_independent_folds or design.plan.kind == "leave-one-out":
            continue
        if (loss := loss_by_pooling(held_out.repeats[0])) > LOST_BY_POOLING:
            yield Finding(
                Code.POOLED_AUC,
                f"The scores of {quoted(model)} have another scale in each fold: ranking "
                f"them together loses {loss:.2f} of AUC. So its {listing(names)} may be far too "
                "low, and another model may beat it wrongly. Use roc_auc, which is a mean over "
                "the folds.",
            )


def memorising_warnings(board: Scoreboard) -> Iterator[Finding]:
    """Warn where a bootstrap's estimate draws on the training rows of a model that knows them by
    heart."""
    estimate = board.design.options.estimate
    # The metrics decide, since a page or the cache adds probabilities that nothing else reads.
    loss = "brier" if any(one.reads == "probabilities" for one in board.metrics) else "error"
    for name, held_out in board.held_outs.items():
        trained = held_out.in_bag or held_out.apparent
        if trained is None or estimate not in MEMORISED:
            continue
        outcomes = held_out.predictions.outcomes
        metric = METRICS[loss if outcomes.class_count else "mse"]
        own, others = metric.score(trained.outcomes), metric.score(outcomes)
        is_all_but_perfect = others <= 1e-6 * outcomes.truth.var()
        if own < MEMORISED[estimate] * others and not is_all_but_perfect:
            headline = "optimism-corrected" if estimate == "optimism" else estimate
            yield Finding(
                Code.MEMORISING_MODEL,
                f"{quoted(name)} all but memorises its training rows: its {metric.name} is "
                f"{own:.3g} on them, and {others:.3g} on others. The {headline} score is then too "
                "good. Use --estimate oob, or `resample cv`.",
                models=[name],
            )


def _is_near_an_end(score: Score, design: Design) -> bool:
    """Within about ten events of 0 or 1, where the normal approximation fails."""
    if design.dataset.target.classes is None or score.estimate is None:
        return False
    width = (score.high or 0.0) - (score.low or 0.0)
    return 0 <= score.estimate <= 1 and min(score.estimate, 1 - score.estimate) < 0.8 * width
