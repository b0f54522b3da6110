"""A function of the user's, as a metric."""

import inspect
import math
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import NDArray

from resample_cli.errors import USER_FAILURES, InputError
from resample_cli.metrics import METRICS, Metric, canonical
from resample_cli.metrics.calls import ReadColumn, json_key, parse_call
from resample_cli.metrics.scorers import FunctionScorer
from resample_cli.options.names import Name
from resample_cli.process import same_folder
from resample_cli.records import Outcomes, Target, digest
from resample_cli.spec import code
from resample_cli.spec.keys import MetricKeys
from resample_cli.text.phrases import cause, quoted

_PREDICTED = re.compile(r"(y_?)?(pred\w*|hat|prob\w*|scores?)|outputs?")
_TRUE = re.compile(r"y|(y_?)?(true|truth|targets?|labels?|actuals?)")
_END = r"-?(?:inf|\d+(?:\.\d+)?)"
_SUFFIX = re.compile(rf"(.+:.+):(higher|lower|probabilities|labels|pooled|({_END})\.\.({_END}))")


@dataclass(frozen=True)
class OwnFunction:
    function: Callable[..., Any]
    keys: MetricKeys
    name: str
    params: Mapping[str, Any]
    columns: Mapping[str, NDArray[Any]]
    where: str

    def __call__(self, outcomes: Outcomes) -> float:
        target = outcomes.target
        predicted = target.decode(outcomes.predicted)
        if self.keys.needs == "probabilities":
            assert outcomes.probabilities is not None
            binary = outcomes.class_count == 2
            predicted = outcomes.probabilities[:, target.positive if binary else slice(None)]
        truth = target.decode(outcomes.truth)
        columns = {name: outcomes.of_rows(values) for name, values in self.columns.items()}
        try:
            with warnings.catch_warnings(action="ignore"), same_folder():
                value = float(
                    self.function(truth.copy(), predicted.copy(), **columns, **self.params)
                )
        except ArithmeticError:
            return math.nan
        except USER_FAILURES as error:
            more = "".join(f", {name}=..." for name in (*self.columns, *self.params))
            raise InputError(
                f"The metric {quoted(self.name)} failed: {cause(error)}",
                f"It is called as function(truth, predictions{more}) and returns one number, or "
                "NaN.",
                self.where,
            ) from error
        low, high = self.keys.range
        if math.isfinite(value) and not low - 1e-9 <= value <= high + 1e-9:
            raise InputError(
                f"The metric {quoted(self.name)} gave {value:g}, outside its range of {low:g} to "
                f"{high:g}.",
                "Correct the range, or the function.",
                self.where,
            )
        return value if math.isfinite(value) else math.nan


def own_metric(written: MetricKeys, target: Target, read_column: ReadColumn, where: str) -> Metric:
    keys, function, arguments = _function_of(written, where)
    name = keys.name or json_key(keys.function)
    if canonical(name) in METRICS:
        raise InputError(
            f"The name {quoted(name)} is a built-in metric's.", "Choose another.", where
        )
    if not keys.range[0] < keys.range[1]:
        raise InputError("A range goes from low to high.", "Write it like [0, .inf].", where)
    _check_order(function, name, where)
    named = {column: column for column in keys.columns}
    named |= {argument: text for argument, text in arguments.items() if isinstance(text, str)}
    columns = {argument: read_column(Name(text, where), False) for argument, text in named.items()}
    numbers = {argument: value for argument, value in arguments.items() if isinstance(value, float)}
    params = {**keys.params, **{a: int(v) if v.is_integer() else v for a, v in numbers.items()}}
    if target.weights is not None and _takes_weights(function):
        columns["sample_weight"] = target.weights.values
    elif target.is_weighted:
        raise InputError(
            f"The metric {quoted(name)} cannot take the rows' weights.",
            "Give its function the argument sample_weight.",
            where,
        )
    call = OwnFunction(function, keys, name, params, columns, where)
    return Metric(
        name,
        partial(FunctionScorer, function=call),
        task=None,
        function=function,
        modules=frozenset([keys.function.partition(":")[0]] if ":" in keys.function else []),
        reads=keys.needs,
        higher_is_better=keys.direction == "higher",
        scale="bounded" if tuple(keys.range) == (0, 1) else "free",
        trials=lambda _: math.inf,
        informative=lambda _: math.inf,
        lowest=keys.range[0],
        highest=keys.range[1],
        pooled=keys.pooled,
        undefined_when="its function gave no finite number",
        key=digest([repr(params), *columns, *columns.values()]),
    )


def _function_of(
    written: MetricKeys, where: str
) -> tuple[MetricKeys, Callable[..., Any], Mapping[str, Any]]:
    """The keys with the function as text, the function itself, and the arguments in that text."""
    given: Any = written.function
    arguments: Mapping[str, Any]
    if callable(given):
        text = getattr(given, "__name__", type(given).__name__).strip("<>")
        keys, remedy = written.model_copy(update={"function": text}), f'({text}, "{{}}")'
        path, arguments = text, {}
    else:
        keys = _without_suffixes(written)
        (path, arguments), remedy = parse_call(keys.function, where), f"{keys.function}:{{}}"
    if keys.direction is None:
        raise InputError(
            f"The metric {quoted(path)} needs a direction: are higher or lower values better?",
            f"Write {remedy.replace('{}', 'higher')} or {remedy.replace('{}', 'lower')}.",
            where,
        )
    return keys, given if callable(given) else code.load_function(Name(path, where)), arguments


def _without_suffixes(keys: MetricKeys) -> MetricKeys:
    """On the command line, the keys follow the function, as in costs:gini:higher:probabilities."""
    while found := _SUFFIX.fullmatch(keys.function):
        word = found[2]
        update: dict[str, Any] = {"function": found[1]}
        if found[3] is not None:
            update["range"] = (float(found[3]), float(found[4]))
        elif word == "pooled":
            update["pooled"] = True
        else:
            update["direction" if word in ("higher", "lower") else "needs"] = word
        keys = keys.model_copy(update=update)
    return keys


def _takes_weights(function: Callable[..., Any]) -> bool:
    """Only by that name, since a function with **kwargs may take the weights and drop them."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return False
    return any(one.name == "sample_weight" for one in parameters)


def _check_order(function: Callable[..., Any], name: str, where: str) -> None:
    """PyTorch's losses take the predictions first, which would turn a recall into a precision."""
    with suppress(ValueError):
        first, second, *_ = inspect.signature(function).parameters
        if _PREDICTED.fullmatch(first) and _TRUE.fullmatch(second):
            raise InputError(
                f"The metric {quoted(name)} takes {quoted(first)} before {quoted(second)}, but is "
                "called as function(truth, predictions).",
                "Swap its first two parameters.",
                where,
            )
