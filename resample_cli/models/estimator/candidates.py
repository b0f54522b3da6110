"""A model's `search` becomes its candidates, in scikit-learn's order."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from scipy import stats
from sklearn.model_selection import ParameterGrid, ParameterSampler

from resample_cli import limits
from resample_cli.errors import InputError
from resample_cli.models.estimator.components import ComponentReader, takes_whole_numbers
from resample_cli.models.written import InSpec
from resample_cli.records import THRESHOLD, Candidate, Component
from resample_cli.spec.document import Location
from resample_cli.spec.objects import key_of, reportable
from resample_cli.text.phrases import quoted, suggestion

_SIMPLER_LOWER = (
    "degree", "max_depth", "depth", "C", "gamma", "max_leaf_nodes", "num_leaves", "n_estimators",
    "max_iter", "iterations", "learning_rate", "n_components", "k", "percentile", "n_knots",
    "n_bins", "max_features", "n_features_to_select", "n_nonzero_coefs", "hidden_layer_sizes",
)  # fmt: skip
_SIMPLER_HIGHER = (
    "alpha", "n_neighbors", "radius", "min_samples_leaf", "min_samples_split", "ccp_alpha",
    "min_impurity_decrease", "min_child_samples", "min_child_weight", "min_split_gain",
    "l2_regularization", "reg_alpha", "reg_lambda", "l2_leaf_reg", "l1_ratio", "var_smoothing",
    "shrinkage", "reg_param", "epsilon",
)  # fmt: skip


@dataclass(frozen=True)
class Dimension:
    """One searched parameter."""

    # The position of its step. The estimator comes after the last; None is the threshold.
    owner: int | None
    parameter: str
    written: Any
    location: Location
    simpler: Mapping[str, str]
    name: str = ""
    # Its name in make_pipeline, which decides scikit-learn's order of candidates, and so of ties.
    sort_key: str = ""


def _dimensions_of(model: InSpec) -> list[Dimension]:
    """The searched parameters of a model's steps and its estimator, in the order of the spec."""
    dimensions = []
    for position, (keys, location) in enumerate(model.parts):
        simpler = model.spec.simpler | model.keys.simpler | keys.simpler
        for parameter, written in keys.search.items():
            where = (*location, "search", parameter)
            decides = keys is model.keys and parameter == THRESHOLD
            if parameter in keys.params or (decides and model.keys.threshold is not None):
                raise InputError(
                    f"{quoted(parameter)} is both fixed and searched.",
                    "Keep one of the two.",
                    model.document.at(*where),
                )
            dimensions.append(
                Dimension(None if decides else position, parameter, written, where, simpler)
            )
    if not dimensions and model.keys.trials is not None:
        raise InputError(
            "`trials` needs a `search` to draw from.", "Add one, or remove it.", model.at("trials")
        )
    searched = [dimension.parameter for dimension in dimensions]
    for keys, location in model.parts:
        for name in keys.simpler:
            if name.rpartition(".")[2] not in searched:
                raise InputError(
                    f"`simpler` names {quoted(name)}, which is not searched.",
                    suggestion(name, searched),
                    model.document.at(*location, "simpler", name),
                )
    return sorted(dimensions, key=lambda dimension: model.document.lines.get(dimension.location, 0))


@dataclass(frozen=True)
class Search:
    """The search of one model. Without a searched parameter, `base` is the only candidate."""

    model: InSpec
    reader: ComponentReader
    base: Candidate

    @property
    def components(self) -> list[Component]:
        return [*self.base.steps, self.base.estimator]

    def expand(self) -> tuple[list[Candidate], dict[str, bool]]:
        """The candidates, and whether lower is simpler for each parameter of known order."""
        if not self.dimensions:
            return [self.base], {}
        dimensions, trials = self.dimensions, self.model.keys.trials
        space = {dimension.sort_key: self._choices(dimension) for dimension in dimensions}
        size = math.prod(len(v) if isinstance(v, range) else math.inf for v in space.values())
        count = min(size, trials or math.inf)
        if count > limits.CANDIDATES or (math.isfinite(size) and size > 2**62):
            raise InputError(
                f"This search has {count if count > limits.CANDIDATES else size:,} candidates; "
                f"the limit is {limits.CANDIDATES:,}.",
                "Use shorter lists or ranges, and sample them at random with, say, `trials: 60`.",
                self.model.at("trials" if trials else "search"),
            )
        if trials is None:
            points = ParameterGrid(space)
        else:
            points = ParameterSampler(space, int(count), random_state=self.reader.seed)
        candidates = [self._candidate(point) for point in points]
        orders = {dimension.name: self._lower_is_simpler(dimension) for dimension in dimensions}
        return candidates, {name: lower for name, lower in orders.items() if lower is not None}

    @cached_property
    def dimensions(self) -> list[Dimension]:
        """The searched parameters, with their names."""
        unnamed = _dimensions_of(self.model)
        classes = [component.factory.__name__ for component in self.components]
        steps = [
            name if classes.count(name) == 1 else f"{name}-{classes[: position + 1].count(name)}"
            for position, name in enumerate(classes)
        ]
        uses = Counter(dimension.parameter for dimension in unnamed)
        named = []
        for dimension in unnamed:
            step = "" if dimension.owner is None else steps[dimension.owner]
            clash = uses[dimension.parameter] > 1 and step
            name = f"{step}.{dimension.parameter}" if clash else dimension.parameter
            sort_key = f"{step.lower() or '~'}__{dimension.parameter}"
            named.append(replace(dimension, name=name, sort_key=sort_key))
        return named

    def _choices(self, dimension: Dimension) -> Any:
        """The positions in a list, or a distribution."""
        where = self.reader.document.at(*dimension.location)
        if dimension.owner is not None:
            component = self.components[dimension.owner]
            self.reader.check_searched(component, dimension.parameter, dimension.location[:-1])
        if isinstance(dimension.written, list) and dimension.written:
            return range(len(dimension.written))
        if not isinstance(dimension.written, dict):
            raise InputError(
                f"The search for {quoted(dimension.parameter)} needs a list of values, or a range.",
                "Write [1, 2, 3] or {low: 0.01, high: 10, log: true}. One value goes in `params`.",
                where,
            )
        return self._distribution(dimension, where)

    def _distribution(self, dimension: Dimension, where: str) -> Any:
        keys = ("low", "high", "log", "integer")
        if unknown := [key for key in dimension.written if key not in keys]:
            key = unknown[0]
            raise InputError(
                f"A range has no key {quoted(key)}.", suggestion(str(key), keys), where
            )
        low, high, log, integer = map(dimension.written.get, keys)
        numeric = all(type(end) in (int, float) and abs(end) < 1e15 for end in (low, high))
        switches = all(switch in (None, True, False) for switch in (log, integer))
        if not (numeric and switches and low < high and (low > 0 or not log)):
            raise InputError(
                f"The range of {quoted(dimension.parameter)} cannot be used.",
                "It needs two numbers with low < high and, for `log: true`, low above 0.",
                where,
            )
        if self.model.keys.trials is None:
            raise InputError(
                f"The range of {quoted(dimension.parameter)} is sampled, which needs `trials`.",
                "Add, say, `trials: 20` to the model, or list the values.",
                where,
            )
        if self._is_whole(dimension) is not False:
            low, high = math.ceil(low), max(math.ceil(low), math.floor(high))
            return _LogIntegers(low, high) if log else stats.randint(low, high + 1)
        return stats.loguniform(low, high) if log else stats.uniform(low, high - low)

    def _is_whole(self, dimension: Dimension) -> bool | None:
        """Whether a range is of whole numbers. None where only its two whole ends suggest it."""
        low, high, integer = map(dimension.written.get, ("low", "high", "integer"))
        if integer is not None:
            return bool(integer)
        # From 0 to 1 is a share, even where the parameter also takes counts.
        if dimension.owner is None or not type(low) is type(high) is int or (low, high) == (0, 1):
            return False
        return takes_whole_numbers(self.components[dimension.owner], dimension.parameter)

    def assumed_whole(self) -> tuple[str, ...]:
        ranges = (one for one in self.dimensions if isinstance(one.written, dict))
        return tuple(one.name for one in ranges if self._is_whole(one) is None)

    def _candidate(self, point: Mapping[str, Any]) -> Candidate:
        components, threshold, shown = self.components, self.base.threshold, {}
        for dimension in self.dimensions:
            drawn = point[dimension.sort_key]
            listed = isinstance(dimension.written, list)
            written = (
                dimension.written[drawn] if listed else getattr(drawn, "item", lambda d=drawn: d)()
            )
            shown[dimension.name] = reportable(written)
            if dimension.owner is None:
                threshold = self._threshold(written, dimension)
                continue
            owner = components[dimension.owner]
            parameter, location = dimension.parameter, dimension.location
            value = self.reader.value(owner.factory, parameter, written, location)
            key = key_of({parameter: written}, self.reader.document.at(*location))
            components[dimension.owner] = owner.with_params({parameter: value}, key)
        *steps, estimator = components
        return replace(
            self.base, steps=tuple(steps), estimator=estimator, threshold=threshold, params=shown
        )

    def _threshold(self, written: Any, dimension: Dimension) -> float:
        if type(written) not in (int, float) or not 0 <= written <= 1:
            raise InputError(
                f"A threshold cannot be {quoted(written)}.",
                "Give probabilities, from 0 to 1.",
                self.reader.document.at(*dimension.location),
            )
        return float(written)

    def _lower_is_simpler(self, dimension: Dimension) -> bool | None:
        stated = dimension.simpler.get(dimension.name) or dimension.simpler.get(dimension.parameter)
        if stated is not None:
            return stated == "lower"
        if dimension.owner is None:
            return None
        parameter = dimension.parameter.rpartition("__")[2]
        library = self.components[dimension.owner].factory.__module__.partition(".")[0]
        # XGBoost's gamma is a penalty on splits, not a kernel's sharpness.
        if parameter in _SIMPLER_HIGHER or (library, parameter) == ("xgboost", "gamma"):
            return False
        return True if parameter in _SIMPLER_LOWER else None


@dataclass(frozen=True)
class _LogIntegers:
    low: int
    high: int

    def rvs(self, random_state: Any) -> int:
        drawn = stats.loguniform(self.low, self.high + 1).rvs(random_state=random_state)
        return min(int(drawn), self.high)
