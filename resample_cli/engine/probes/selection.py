"""Which of the file's columns a model's selecting steps kept."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from resample_cli.engine.probes.probe import Arrays, Fitted
from resample_cli.errors import USER_FAILURES
from resample_cli.estimators.introspection import parts_of

# For each column of a matrix: the positions of the features that it was made from.
Origins = list[frozenset[int]]
_WRAPPERS = {"Converted": "estimator", "Adapter": "model"}


class Selection:
    """A probe. It gives nothing without a selecting step, or where a step mixes all columns."""

    key = "selection"

    def __call__(self, fitted: Fitted) -> Arrays:
        features = fitted.candidate.features
        steps = [part for step in (*fitted.steps, fitted.estimator) for part in _flattened(step)]
        selecting = [position for position, step in enumerate(steps) if _selects(step)]
        if selecting:
            # A step that cannot name its outputs fails in a way of its own.
            with suppress(*USER_FAILURES):
                origins = _first_origins(fitted)
                for step in steps[: selecting[-1] + 1]:
                    origins = _through(step, origins)
                return {"kept": np.isin(np.arange(len(features)), list(set().union(*origins)))}
        return {}


def _flattened(step: Any) -> Iterator[Any]:
    """The fitted steps within pipelines and wrappers, in order. A sampler changes no column."""
    inner = getattr(step, _WRAPPERS.get(type(step).__name__, "best_estimator_"), None)
    if inner is not None:
        yield from _flattened(inner)
    elif isinstance(step, Pipeline):
        yield from (part for _, member in step.steps for part in _flattened(member))
    elif not (step is None or isinstance(step, str) or hasattr(step, "fit_resample")):
        yield step


def _selects(step: Any) -> bool:
    """Whether it is a selector, or a ColumnTransformer or the like that holds one."""
    parts = parts_of(step) if hasattr(step, "get_feature_names_out") else [step]
    return any(hasattr(part, "get_support") for part in parts)


def _first_origins(fitted: Fitted) -> Origins:
    own = {one.name: frozenset([at]) for at, one in enumerate(fitted.candidate.features)}
    if fitted.encoder is None:
        return list(own.values())
    spans = fitted.encoder.spans()
    return [own[name] for name, span in spans.items() for _ in range(span.start, span.stop)]


def _through(step: Any, origins: Origins) -> Origins:
    """Follow the columns through a step, by the names that it gives its outputs."""
    if hasattr(step, "get_support"):
        return [own for own, kept in zip(origins, step.get_support(), strict=True) if kept]
    numbered = [f"<{position}>" for position in range(len(origins))]
    inputs = list(getattr(step, "feature_names_in_", numbered))
    by_name = dict(zip(inputs, origins, strict=True))
    return [
        frozenset().union(*(by_name[name] for name in _inputs_in(str(output), by_name)))
        for output in step.get_feature_names_out(inputs)
    ]


def _inputs_in(output: str, inputs: dict[str, frozenset[int]]) -> Sequence[str]:
    """The inputs behind a name such as `age`, `onehot__site_west` or `<1> <4>^2`."""
    if numbered := [name for name in re.findall(r"<\d+>", output) if name in inputs]:
        return numbered
    starts = [0, *(mark.end() for mark in re.finditer("__|missingindicator_", output))]
    for start in starts:
        ends = [len(output), *reversed([m.start() for m in re.finditer(r"[_^]", output)])]
        for end in ends:
            if output[start:end] in inputs:
                return [output[start:end]]
    factors = [factor.partition("^")[0] for factor in output[starts[-1] :].split(" ")]
    if all(factor in inputs for factor in factors):
        return factors
    raise LookupError(output)
