"""The page's forest plots: models, differences and subgroups, with what the rules ask of them."""

from collections.abc import Iterator, Mapping, Sequence

from resample_cli.output.orientation import as_ruled
from resample_cli.output.plots.pictures import Forest, Ink, Key, Span
from resample_cli.output.sections.interval_tables import shared_decimals
from resample_cli.output.view import View
from resample_cli.records import Term
from resample_cli.report import Comparison, Interval, Score
from resample_cli.report.models import Slice
from resample_cli.text.formatting import (
    decimals_for,
    decimals_of,
    format_number,
    p_phrase,
    percent,
    span,
)
from resample_cli.text.phrases import counted

REQUIRED = Key("required by a rule", "limit", "tick")


def span_of(
    label: str,
    interval: Interval,
    decimals: int,
    ink: Ink,
    detail: str = "",
    limits: Sequence[float] = (),
    signed: bool = False,
) -> Span:
    decimals = max(decimals, min(decimals_for(interval), decimals_of(interval.estimate)))
    figures = format_number(interval.estimate, decimals, signed), span(interval, decimals, signed)
    return Span(label, interval.estimate, interval.low, interval.high, figures, ink, detail, limits)


def _legend(spans: Sequence[Span]) -> list[Key]:
    return [REQUIRED] if any(row.limits for row in spans) else []


def of_scores(
    view: View, models: Mapping[str, Mapping[str, Score]], ruled: bool
) -> Iterator[Forest]:
    """Several models get a plot per metric. One model's metrics need only a line each.

    The axis reaches the ideal value or that of a constant guess, which give a score its scale.
    """
    for metric in view.metrics:
        decimals = shared_decimals([scores[metric] for scores in models.values()])
        label = view.report.label(metric)
        spans = [
            span_of(
                name if len(models) > 1 else label,
                score := scores[metric],
                decimals,
                view.ink(name),
                "" if score.train is None else f"train {format_number(score.train, decimals)}",
                view.limits(Term(metric, name)) if ruled else (),
            )
            for name, scores in models.items()
        ]
        title, axis = (label, view.direction(metric)) if len(models) > 1 else ("", "")
        lines, legend = [], _legend(spans)
        for name, known in {
            "ideal": view.report.ideal,
            "constant guess": view.appendix.chance,
        }.items():
            if metric in known:
                lines.append(known[metric])
                legend.insert(0, Key(name, "grey", "dashed"))
        yield Forest(title, axis, spans, lines, legend=legend)


def of_subgroups(view: View, model: str) -> Iterator[Forest]:
    result = view.report.models[model]
    for metric, whole in result.metrics.items():
        decimals = shared_decimals([part.metrics[metric] for part in result.slices.values()])
        limits = [
            ("=".join(rule.left.subgroup), bound)
            for rule in view.appendix.rules
            for _, bound in rule.sides
            if rule.left.subgroup
            and (rule.left.measure, rule.left.model, rule.right) == (metric, model, None)
        ]
        spans = [
            span_of(
                label,
                part.metrics[metric],
                decimals,
                view.ink(model),
                _size_of(part, metric),
                [bound for subgroup, bound in limits if subgroup == label],
            )
            for label, part in result.slices.items()
        ]
        lines = [] if whole.estimate is None else [whole.estimate]
        legend = _legend(spans)
        if lines:
            legend.insert(0, Key("all rows", "grey", "dashed"))
        yield Forest(view.report.label(metric), view.direction(metric), spans, lines, legend=legend)


def of_named_splits(view: View, names: Sequence[str]) -> Iterator[Forest]:
    """One model's score on each group or site that was left out, beside its estimate."""
    ((model, scores),) = view.fitted.items()
    for metric, score in scores.items():
        decimals, ink = decimals_for(score), view.ink(model)
        spans = [
            Span(name, value, None, None, (format_number(value, decimals), ""), ink)
            for name, value in zip(names, score.scores, strict=True)
        ]
        if score.estimate is not None:
            label, legend = view.report.label(metric), [Key("estimate", "grey", "dashed")]
            yield Forest(label, view.direction(metric), spans, [score.estimate], legend=legend)


def _size_of(subgroup: Slice, metric: str) -> str:
    text = counted(subgroup.rows, "row")
    if subgroup.positives is not None:
        text += f", {subgroup.positives:,} positive"
    return f"{text}; too small to judge" if metric in subgroup.too_small else text


def _paired_limits(view: View, pair: Comparison) -> list[float]:
    """A rule may name the two models in either order."""
    first, second = Term(pair.metric, pair.a), Term(pair.metric, pair.b)
    signs = {(first, second): 1, (second, first): -1}
    return [
        signs[rule.left, rule.right] * rule.bound
        for rule in view.appendix.rules
        if rule.right is not None and rule.factor == 1 and (rule.left, rule.right) in signs
    ]


def of_differences(view: View) -> Forest:
    report = view.report
    assert report.verdict is not None
    pairs, margin = as_ruled(report), report.verdict.margin
    spans = [
        span_of(
            f"{pair.a} − {pair.b}",
            pair.difference,
            decimals_for(pair.difference),
            "grey" if pair.better is None else view.ink(pair.better),
            _evidence(pair, len(pairs) > 1),
            _paired_limits(view, pair),
            signed=True,
        )
        for pair in pairs
    ]
    legend = [Key("no difference", "grey", "dashed"), *_legend(spans)]
    if margin is not None:
        legend.insert(1, Key(f"within the margin, ±{margin:g}", "grey", "band"))
    metric, higher = pairs[0].metric, view.sign(pairs[0].metric) > 0
    axis = f"difference in {report.label(metric)}, with its {percent(report.level)} interval"
    axis += f"; {'right' if higher else 'left'} of zero, the first model is better"
    return Forest("", axis, spans, [0.0], None if margin is None else (-margin, margin), legend)


def _evidence(pair: Comparison, is_adjusted: bool) -> str:
    text = p_phrase(pair.p)
    if is_adjusted:
        text += f", adjusted {p_phrase(pair.p_adjusted)}"
    wins = pair.wins
    if wins.a + wins.b + wins.ties > 1:
        text += f", wins {wins.a}:{wins.b}"
    return text
