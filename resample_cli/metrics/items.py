"""The metrics of marks that were given to items: their means, and pass_at and pass_all."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from resample_cli.errors import InputError
from resample_cli.metrics import sizes
from resample_cli.metrics.calls import parse_call
from resample_cli.metrics.metric import Metric
from resample_cli.metrics.scorers import LossScorer
from resample_cli.options.names import Name, find
from resample_cli.records import Floats, Outcomes
from resample_cli.text.phrases import listing, quoted

MEAN = "mean"
# Marks that never exceed this are taken for amounts, and not for scores from 0 to 1.
SMALL = 0.1


class Value(NamedTuple):
    """One --value."""

    column: str
    # 1 where higher is better, −1 where lower is, and 0 where nobody has said.
    sign: int = 0
    # Whether every try has the mark 0 or 1.
    is_binary: bool = False


class MarkMetrics(Protocol):
    """The metrics of results that have no truth beside them."""

    @property
    def names(self) -> Sequence[str]:
        """Those that are reported by default."""

    @property
    def columns(self) -> Sequence[str]:
        """The columns whose names are those of metrics."""

    def metric(self, text: str, where: str) -> Metric: ...


@dataclass(frozen=True)
class ItemMetrics:
    """`marks` has every model's `Outcomes.marks`, which show the range of each metric."""

    values: Sequence[Value]
    marks: Floats

    @property
    def columns(self) -> list[str]:
        return [value.column for value in self.values]

    @property
    def names(self) -> list[str]:
        return self.columns if len(self.values) > 1 else [MEAN]

    def metric(self, text: str, where: str) -> Metric:
        if text.partition("(")[0].strip().lower() in _PASSES:
            return self._of_passes(text, where)
        name = MEAN if [text] == self.columns else text
        hint = "There are also pass_at(k=2) and pass_all(k=2)."
        problem = "With --value, there is no metric {}."
        if len(self.values) > 1:
            problem = "With several --value, each metric has its column's name. There is no {}."
        name = find(Name(name, where), self.names, problem, hint)
        position = self.names.index(name)
        return self._mean(name, lambda marks: marks[:, position], self.values[position])

    def _of_passes(self, text: str, where: str) -> Metric:
        name, arguments = parse_call(text, where)
        binary, k = [value for value in self.values if value.is_binary], arguments.get("k")
        if list(arguments) != ["k"] or not isinstance(k, float) or k < 1 or k % 1:
            raise InputError(
                f"{name} takes the number of tries as k.", f"Write it like {name}(k=2).", where
            )
        if len(binary) != 1:
            which = (
                f"{listing(quoted(one.column) for one in binary)} each" if binary else "no value"
            )
            raise InputError(
                f"{name} counts right tries, and {which} has only 0 and 1.",
                "Give just one --value of right and wrong.",
                where,
            )
        (value,), position = binary, self.values.index(binary[0])
        for other, marks in zip(self.values, self.marks.T, strict=False):
            if other != value and other.sign >= 0 and marks.max() <= 1:
                raise InputError(
                    f"{name} could be meant for {quoted(value.column)} or for "
                    f"{quoted(other.column)}, which has other marks than 0 and 1.",
                    "Give just one --value of right and wrong.",
                    where,
                )
        chances = partial(_chances, _PASSES[name.lower()], int(k), position, value.sign < 0)
        metric = self._mean(f"{name.lower()}(k={int(k)})", chances, value._replace(sign=1))
        return replace(metric, undefined_when=f"an item has fewer than {int(k)} tries")

    def _mean(self, name: str, by_item: Callable[[Floats], Floats], value: Value) -> Metric:
        base, values = partial(_scorer, by_item), by_item(self.marks)
        metric = Metric(name, base, None, higher_is_better=value.sign >= 0, by_row=True)
        metric, values = replace(metric, has_direction=value.sign != 0), values[~np.isnan(values)]
        if len(values) == len(self.marks) and np.isin(values, (0, 1)).all():
            return replace(metric, scale="rate", counts_right_rows=True)
        # A cost or a latency may lie under 1 too, and yet is no share of anything.
        are_shares = value.sign >= 0 and SMALL < values.max(initial=0) <= 1 and values.min() >= 0
        if value.is_binary or are_shares:
            # Fractions can vary far less than 0 and 1 do, so only their variance sets the size.
            return replace(metric, trials=lambda _: math.inf, informative=sizes.everything)
        lowest = 0.0 if values.min(initial=0) >= 0 else -math.inf
        return replace(metric, scale="free", lowest=lowest, highest=math.inf)


def _scorer(by_item: Callable[[Floats], Floats], outcomes: Outcomes) -> LossScorer:
    assert outcomes.marks is not None
    values = by_item(outcomes.marks)
    return LossScorer(values, lambda: values)


def _all_of(some: Floats, tries: Floats, k: int) -> Floats:
    """C(some, k)/C(tries, k): the chance that k tries, drawn without replacement, are of `some`."""
    chances = np.where(tries >= k, 1.0, np.nan)
    for drawn in range(min(k, int(tries.max()))):
        chances *= np.maximum(some - drawn, 0) / np.maximum(tries - drawn, 1)
    return chances


def _any_right(right: Floats, tries: Floats, k: int) -> Floats:
    return 1 - _all_of(tries - right, tries, k)


_PASSES = {"pass_at": _any_right, "pass_all": _all_of}


def _chances(
    chance: Callable[[Floats, Floats, int], Floats],
    k: int,
    position: int,
    is_zero_right: bool,
    marks: Floats,
) -> Floats:
    tries = marks[:, -1]
    ones = np.round(marks[:, position] * tries)
    return chance(tries - ones if is_zero_right else ones, tries, k)
