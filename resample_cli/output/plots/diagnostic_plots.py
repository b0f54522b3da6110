"""The page's plots of the predictions: ROC, precision–recall, calibration, and the scatter."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from resample_cli.output.plots.pictures import COLOURS, Ink, Key, Layer, Plot, Scale
from resample_cli.output.view import View
from resample_cli.records import Points, RankingCurves, digest
from resample_cli.text.formatting import percent
from resample_cli.text.phrases import counted, listing

UNIT = (0.0, 1.0)
# With more classes than colours, only the worst few are named.
NAMED_CLASSES = 3
MOST_SCATTERS = 8


class Named(NamedTuple):
    name: str
    ink: Ink
    curves: RankingCurves

    def layer(self, points: Points) -> Layer:
        shape: Literal["faint", "line"] = "faint" if self.ink == "grey" else "line"
        return Layer(shape, self.ink, points.x.tolist(), points.y.tolist())


def _diagonal(low: float, high: float) -> Layer:
    return Layer("dashed", "grey", [low, high], [low, high])


def of_positive_class(view: View) -> Iterator[Plot]:
    """All models in one picture."""
    # Models that differ only in their threshold have the same curves, and one would hide the other.
    alike: dict[str, list[str]] = {}
    for model, diagnostics in view.appendix.diagnostics.items():
        points = (values for curves in diagnostics.curves.values() for values in curves.roc)
        alike.setdefault(digest([*points, diagnostics.calibration]), []).append(model)
    found = [(listing(names), names[0]) for names in alike.values()]
    lines = [
        Named(name, view.ink(model), curves)
        for name, model in found
        for curves in view.appendix.diagnostics[model].curves.values()
    ]
    if lines:
        yield from _ranking(lines, lines[0].curves.prevalence)
    yield from _calibration(view, found, "predicted probability", "share that is positive")
    yield from _decision_curves(view, found)


def _decision_curves(view: View, models: list[tuple[str, str]]) -> Iterator[Plot]:
    """Each model's net benefit, beside those of treating everyone and no one."""
    layers, legend, curve = [Layer("line", "grey", UNIT, (0.0, 0.0))], [], None
    for name, model in models:
        if (own := view.appendix.diagnostics[model].decisions) is not None:
            curve = own
            # Far below zero, a curve only squeezes the part that matters.
            floor = -0.2 * curve.everyone[0]
            shown = curve.model.clip(min=floor).tolist()
            layers.append(Layer("line", view.ink(model), curve.thresholds.tolist(), shown))
            legend.append(Key(name, view.ink(model)))
    if curve is not None:
        above = curve.everyone >= floor
        everyone = (values[above].tolist() for values in (curve.thresholds, curve.everyone))
        layers.append(Layer("dashed", "grey", *everyone))
        legend += [Key("treat all", "grey", "dashed"), Key("treat none", "grey")]
        yield Plot("Decision curve", Scale("threshold", UNIT), Scale("net benefit"), layers, legend)


def of_each_class(view: View, model: str) -> Iterator[Plot]:
    """One model, with each class against the rest. Nothing where one class is the positive."""
    data, diagnostics = view.report.data, view.appendix.diagnostics.get(model)
    if diagnostics is None or data is None or data.positive is not None:
        return
    curves = diagnostics.curves
    named = list(curves)
    if len(named) > COLOURS:
        named = sorted(curves, key=lambda label: curves[label].auc)[:NAMED_CLASSES]
    lines = [Named(label, "grey", found) for label, found in curves.items() if label not in named]
    lines += [Named(label, ink, curves[label]) for ink, label in enumerate(named)]
    if lines:
        yield from _ranking(lines, None)
    yield from _calibration(
        view, [(model, model)], "probability of the likeliest class", "share that is right"
    )


def _precision_steps(curves: RankingCurves) -> Points:
    """No threshold lies on a straight line between two points; under steps, the area is the
    average precision."""
    recall, precision = curves.precision_recall
    return Points(recall.repeat(2)[1:-1], precision[1:].repeat(2))


def _ranking(lines: list[Named], prevalence: float | None) -> Iterator[Plot]:
    legend = [Key(line.name, line.ink) for line in lines if line.ink != "grey"]
    if others := len(lines) - len(legend):
        legend.append(Key(f"{others} classes that rank better", "grey"))
    chance = [Key("chance", "grey", "dashed")]
    roc = [line.layer(line.curves.roc) for line in lines]
    precision = [line.layer(_precision_steps(line.curves)) for line in lines]
    yield Plot(
        "ROC curve",
        Scale("false positive rate", UNIT),
        Scale("recall", UNIT),
        [_diagonal(*UNIT), *roc],
        legend + chance,
    )
    floor = [] if prevalence is None else [prevalence]
    yield Plot(
        "Precision and recall",
        Scale("recall", UNIT),
        Scale("precision", UNIT),
        [Layer("across", "grey", y=floor), *precision],
        legend + chance if floor else legend,
    )


def _calibration(view: View, models: list[tuple[str, str]], x: str, y: str) -> Iterator[Plot]:
    """`models` has, for each line, its name and the model that it is drawn from."""
    layers, legend, highest = [_diagonal(*UNIT)], [], 0.0
    for name, model in models:
        if bins := view.appendix.diagnostics[model].calibration:
            stated, observed, low, high = zip(*bins, strict=True)
            ink, highest = view.ink(model), max(highest, *stated, *high)
            layers.append(Layer("whisker", ink, stated, low, high))
            layers.append(Layer("dot", ink, stated, observed))
            smooth = view.appendix.diagnostics[model].smooth_calibration
            if smooth is not None:
                layers.append(Layer("line", ink, smooth.x.tolist(), smooth.y.tolist()))
                highest = max(highest, *smooth.x, *smooth.y)
            legend.append(Key(name, ink))
    if legend:
        legend.append(Key("perfect", "grey", "dashed"))
        note = (
            f"The dots are bins of about equal size, with {percent(view.report.level)} Wilson "
            "intervals that take the rows for independent. A curve is a local linear fit (loess)."
        )
        # A rare class would leave most of the square empty.
        ends = (0.0, highest) if highest < 0.6 else UNIT
        if spikes := [spike for _, model in models for spike in _spread(view, model, ends[1])]:
            layers = [*spikes, *layers]
            note += " The spikes along the bottom show how the risks are spread."
        yield Plot("Calibration", Scale(x, ends), Scale(y, ends), layers, legend, note)


def _spread(view: View, model: str, end: float) -> Iterator[Layer]:
    """A histogram of the predicted risks, in the lowest sixth of a plot that reaches to `end`."""
    spread = view.appendix.diagnostics[model].spread
    for risk, share in zip(*spread, strict=True) if spread else ():
        if spread and share > 0 and risk <= end:
            top = float(share / spread.y.max() * end / 6)
            yield Layer("faint", view.ink(model), [float(risk)] * 2, [0.0, top])


def scatters(view: View) -> Iterator[Plot]:
    data = view.report.data
    for model, diagnostics in list(view.appendix.diagnostics.items())[:MOST_SCATTERS]:
        if diagnostics.scatter is None or data is None:
            continue
        predicted, actual = (values.tolist() for values in diagnostics.scatter)
        ends = min(*predicted, *actual), max(*predicted, *actual)
        yield Plot(
            model,
            Scale(f"actual {data.target}", ends),
            Scale("predicted", ends),
            [Layer("speck", view.ink(model), actual, predicted), _diagonal(*ends)],
            [Key(counted(diagnostics.rows, "held-out row"), view.ink(model), "dot"),
             Key("perfect", "grey", "dashed")],
        )  # fmt: skip
