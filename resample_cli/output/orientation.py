"""A difference is shown with the sign that its gate gives it."""

from resample_cli.inference.methods import TESTS
from resample_cli.report import Comparison, Interval, ReportData, Wins


def as_ruled(report: ReportData) -> list[Comparison]:
    """The comparisons, each turned round if the rules name its two models in the other order."""
    ruled = {(gate.model, gate.against) for gate in report.gates}
    return [
        _turned(pair) if (pair.b, pair.a) in ruled and (pair.a, pair.b) not in ruled else pair
        for pair in report.comparisons
    ]


def _turned(pair: Comparison) -> Comparison:
    turned = pair.model_copy()
    turned.a, turned.b = pair.b, pair.a
    turned.difference = negated(pair.difference)
    turned.slices = {label: negated(found) for label, found in pair.slices.items()}
    turned.wins = Wins(a=pair.wins.b, b=pair.wins.a, ties=pair.wins.ties)
    turned.gained, turned.lost = pair.lost, pair.gained
    if TESTS[pair.test].is_signed:
        turned.statistic = _negated(pair.statistic)
    if pair.table is not None:
        turned.table = [list(column) for column in zip(*pair.table, strict=True)]
    return turned


def negated(found: Interval) -> Interval:
    low, high = _negated(found.high), _negated(found.low)
    return Interval(estimate=_negated(found.estimate), low=low, high=high, method=found.method)


def _negated(value: float | None) -> float | None:
    return None if value is None else 0.0 - value
