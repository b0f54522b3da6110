"""The page's plots of the resampling itself: splits, searches, draws and training sizes."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from resample_cli.output.plots.forests import REQUIRED
from resample_cli.output.plots.pictures import Ink, Key, Layer, Plot, Scale
from resample_cli.output.view import View
from resample_cli.records import Term
from resample_cli.report import CandidateResult, Interval, ModelResult, Score
from resample_cli.text.formatting import describe_params, format_param, percent

# More lines, whiskers or plots than this would only be clutter.
MOST_SPLITS, MOST_WHISKERS, MOST_PLOTS = 100, 25, 12


def _joined(x: Sequence[float], y: Sequence[float | None]) -> tuple[list[float], list[float]]:
    known = [(across, up) for across, up in zip(x, y, strict=True) if up is not None]
    return [across for across, _ in known], [up for _, up in known]


def _reach(shape: Any, ink: Ink, x: Sequence[float], scores: Sequence[Score]) -> Layer:
    known = [
        (across, score.low, score.high)
        for across, score in zip(x, scores, strict=True)
        if score.low is not None and score.high is not None
    ]
    return Layer(shape, ink, *zip(*known, strict=True))


def by_split(view: View) -> Iterator[Plot]:
    plan, models = view.report.plan, view.fitted
    if plan is None or plan.splits < 2 or plan.test_rows == 1:
        return
    for metric in view.metrics[:MOST_PLOTS]:
        scores = {name: found[metric].scores[:MOST_SPLITS] for name, found in models.items()}
        if any(value is not None for values in scores.values() for value in values):
            yield (_paired if len(models) > 1 else _in_turn)(view, metric, scores)


def split_note(view: View) -> str:
    plan = view.report.plan
    assert plan is not None
    noun = "data set" if plan.scheme == "datasets" else "split"
    if view.appendix.split_names is not None:
        noun = view.appendix.split_names[0]
    text = f"Each dot is one {noun}."
    if len(view.fitted) > 1:
        text = f"Each line is one {noun}, in the colour of its best model, or grey for a tie."
    if plan.splits > MOST_SPLITS:
        text += f" These are the first {MOST_SPLITS} of {plan.splits:,}."
    return text


def _in_turn(view: View, metric: str, scores: dict[str, list[float | None]]) -> Plot:
    ((name, values),) = scores.items()
    score, ink = view.fitted[name][metric], view.ink(name)
    layers, legend = [Layer("dot", ink, *_joined(range(len(values)), values))], []
    if score.estimate is not None and score.low is not None and score.high is not None:
        layers[:0] = [
            Layer("row", ink, y=[score.low, score.high]),
            Layer("across", "grey", y=[score.estimate]),
        ]
        legend = [Key("estimate", "grey", "dashed"), _interval_key(view, ink)]
    label = view.report.label(metric)
    return Plot(label, Scale("split", is_whole=True), Scale(label), layers, legend)


def _interval_key(view: View, ink: Ink) -> Key:
    return Key(f"{percent(view.report.level)} interval", ink, "band")


def _paired(view: View, metric: str, scores: dict[str, list[float | None]]) -> Plot:
    names, places = list(scores), range(len(scores))
    sign = view.sign(metric)
    layers, wins = [], dict.fromkeys(names, 0)
    for line in zip(*scores.values(), strict=True):
        merits = [-math.inf if value is None else sign * value for value in line]
        leaders = [
            n for n, merit in zip(names, merits, strict=True) if merit >= max(merits) - 1e-12
        ]
        ink: Ink = "grey"
        if len(leaders) == 1:
            wins[leaders[0]] += 1
            ink = view.ink(leaders[0])
        layers.append(Layer("faint", ink, *_joined(places, line)))
    for place, (name, values) in enumerate(scores.items()):
        layers.append(Layer("speck", view.ink(name), *_joined([place] * len(values), values)))
    total = len(scores[names[0]])
    legend = [Key(f"{name}: best on {wins[name]} of {total}", view.ink(name)) for name in names]
    label = view.report.label(metric)
    return Plot(label, Scale("model", categories=names), Scale(label), layers, legend)


def of_search(view: View, name: str) -> Iterator[Plot]:
    model = view.report.models[name]
    parameters = [
        parameter
        for parameter in model.candidates[0].params
        if len({repr(candidate.params[parameter]) for candidate in model.candidates}) > 1
    ]
    for parameter in parameters[:MOST_PLOTS]:
        yield _capacity(view, name, parameter, len(parameters) > 1)


def _places(parameter: str, values: Sequence[Any]) -> tuple[Scale, list[float]]:
    """On an axis of numbers if they all are. Otherwise numbers come first, and None last."""
    numbers = [value for value in values if type(value) in (int, float)]
    if len(numbers) == len(values):
        is_log = min(numbers) > 0 and max(numbers) >= 50 * min(numbers)
        whole = all(type(value) is int for value in numbers)
        return Scale(parameter, is_log=is_log, is_whole=whole), numbers
    ordered = [*sorted(numbers), *(value for value in values if type(value) not in (int, float))]
    names = list(dict.fromkeys(map(format_param, ordered)))
    return Scale(parameter, categories=names), [names.index(format_param(v)) for v in values]


def _capacity(view: View, name: str, parameter: str, among_others: bool) -> Plot:
    model, metric, ink = view.report.models[name], view.metrics[0], view.ink(name)
    sign = view.sign(metric)
    known = [c for c in model.candidates if c.metrics[metric].estimate is not None]
    scale, places = _places(parameter, [candidate.params[parameter] for candidate in known])
    estimates = [candidate.metrics[metric].estimate or 0.0 for candidate in known]
    leading: dict[float, CandidateResult] = {}
    for position in sorted(range(len(known)), key=lambda i: (places[i], -sign * estimates[i])):
        leading.setdefault(places[position], known[position])
    x, scores = list(leading), [candidate.metrics[metric] for candidate in leading.values()]
    # Random draws share no value, and a line through them would only zigzag.
    is_grid = not among_others or len(leading) < len(known)
    held_out, trained = (
        _joined(x, [s.estimate for s in scores]),
        _joined(x, [s.train for s in scores]),
    )
    layers = [Layer("speck", ink, places, estimates), Layer("speck", "grey", *trained)]
    if is_grid:
        layers += [Layer("dashed", "grey", *trained), Layer("line", ink, *held_out)]
    if len(x) <= MOST_WHISKERS:
        layers.append(_reach("whisker", ink, x, scores))
    layers.append(Layer("dot", ink, *held_out))
    legend = [
        Key("held out", ink, "line" if is_grid else "dot"),
        Key("training", "grey", "dashed" if is_grid else "dot"),
    ]
    choices: list[tuple[str, Any, Any]] = [
        ("best", model.best, "ring"),
        ("one-se", model.one_se, "square"),
    ]
    chosen = []
    for label, params, shape in choices:
        for position in [i for i, candidate in enumerate(known) if candidate.params == params][:1]:
            chosen.append(estimates[position])
            layers.append(Layer(shape, "limit", [places[position]], chosen[-1:]))
            legend.append(Key(f"{label}: {describe_params(params)}", "limit", shape))
    if chosen and model.standard_error is not None:
        layers.insert(
            0, Layer("row", "grey", y=[chosen[0], chosen[0] - sign * model.standard_error])
        )
        legend.insert(2, Key("within one standard error of the best", "grey", "band"))
    note = "The line follows the best candidate at each value. " if among_others and is_grid else ""
    ends = _tame_range(scores, chosen)
    if ends is not None:
        note += "The worst candidates are off the scale."
    title = f"{view.report.label(metric)} by {parameter}"
    return Plot(title, scale, Scale(view.direction(metric), ends), layers, legend, note)


def _tame_range(
    scores: Sequence[Score], kept: Sequence[float | None]
) -> tuple[float, float] | None:
    """A held-out score that blows up must not flatten the others into one line. The values in
    `kept` stay in view whatever happens."""
    known = [[v for v in (s.low, s.estimate, s.high, s.train) if v is not None] for s in scores]
    reaches = [reach for reach in known if reach]
    if not reaches:
        return None
    usual = float(np.quantile([max(reach) - min(reach) for reach in reaches], 0.25))
    tame = [reach for reach in reaches if max(reach) - min(reach) <= 10 * usual]
    if len(tame) == len(reaches) or usual == 0:
        return None
    shown = [value for values in (*tame, kept) for value in values if value is not None]
    return min(shown), max(shown)


def of_curve(view: View, name: str, model: ModelResult) -> Iterator[Plot]:
    rows, ink = [point.rows for point in model.curve], view.ink(name)
    scale = Scale("training rows", is_log=rows[-1] >= 50 * rows[0], is_whole=True)
    for metric in view.metrics[:MOST_PLOTS]:
        held_out = [point.metrics[metric] for point in model.curve]
        trained = [point.train[metric] for point in model.curve]
        layers = [_reach("band", "grey", rows, trained), _reach("band", ink, rows, held_out)]
        lines: list[tuple[Any, Ink, list[Score]]] = [
            ("dashed", "grey", trained),
            ("line", ink, held_out),
        ]
        for shape, own_ink, scores in lines:
            points = _joined(rows, [score.estimate for score in scores])
            layers += [Layer(shape, own_ink, *points), Layer("dot", own_ink, *points)]
        limits = view.limits(Term(metric, name))
        legend = [Key("held out", ink), Key("training", "grey", "dashed"), _interval_key(view, ink)]
        if limits:
            legend.append(Key(REQUIRED.text, "limit", "dashed"))
        layers.append(Layer("across", "limit", y=limits))
        last = held_out[-1]
        ends = _tame_range(held_out, [last.low, last.high, *(s.estimate for s in trained), *limits])
        note = "" if ends is None else "The least certain sizes are off the scale."
        if any(score.estimate is not None for score in held_out):
            yield Plot(
                view.report.label(metric),
                scale,
                Scale(view.direction(metric), ends),
                layers,
                legend,
                note,
            )


def distributions(view: View) -> Iterator[Plot]:
    report = view.report
    for name, statistic in list(report.statistics.items())[:MOST_PLOTS]:
        draws = view.appendix.draws.get(name, np.empty(0))
        if len(draws):
            yield _histogram(view, name, name, draws.tolist(), statistic, Term(name), 0)
    for model in report.bootstrap:
        metric = view.metrics[0]
        score = view.fitted[model][metric]
        values = [value for value in score.scores if value is not None]
        if values:
            title, term = f"{model}: out-of-bag scores", Term(metric, model)
            yield _histogram(
                view, title, report.label(metric), values, score, term, view.ink(model)
            )


def _histogram(
    view: View, title: str, axis: str, values: list[float], found: Interval, term: Term, ink: Ink
) -> Plot:
    flat = np.ptp(values) <= 1e-12 * np.abs(values).max()
    reach = (abs(values[0]) or 1.0) / 20
    counts, edges = np.histogram(
        values,
        int(np.clip(math.sqrt(len(values)), 5, 30)),
        (values[0] - reach, values[0] + reach) if flat else None,
    )
    layers, legend = [Layer("column", ink, edges.tolist(), counts.tolist())], []
    if found.estimate is not None and found.low is not None and found.high is not None:
        layers.insert(0, Layer("strip", "grey", [found.low, found.high]))
        layers.append(Layer("upright", "grey", [found.estimate]))
        legend = [Key("estimate", "grey", "dashed"), _interval_key(view, "grey")]
    if limits := view.limits(term):
        layers.append(Layer("upright", "limit", limits))
        legend.append(Key(REQUIRED.text, "limit", "dashed"))
    y = Scale("draws", (0, 1.05 * counts.max()), is_whole=True)
    return Plot(title, Scale(axis), y, layers, legend)
