"""A model that is fitted on each split, and the splits that its estimator may make by itself."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from resample_cli.engine.gather import fit_on_every_split
from resample_cli.engine.model import Backend, Model
from resample_cli.engine.own_code.traced import imports_of
from resample_cli.engine.shortcuts.ensembles import AUTO_STOPPING_ROWS
from resample_cli.errors import USER_FAILURES
from resample_cli.estimators.introspection import parts_of
from resample_cli.records import Component, Dataset, Finding, Plan
from resample_cli.report import Code, Recipe
from resample_cli.text.phrases import listing, quoted

# Of a large search, only this many steps and estimators are built to be looked at.
_EXAMINED = 50
_ENSEMBLES = ("sklearn.ensemble", "lightgbm", "xgboost", "catboost")


@dataclass(frozen=True, eq=False, kw_only=True)
class EstimatorModel(Model):
    can_refit: bool = True
    can_be_saved: bool = True
    # The searched parameters whose range was taken for whole numbers, for lack of better knowledge.
    assumed_whole: tuple[str, ...] = ()

    @property
    def backend(self) -> Backend:
        return fit_on_every_split

    @cached_property
    def is_ensemble(self) -> bool:
        modules = (type(part).__module__ for part in self.built_parts())
        return any(module.startswith(_ENSEMBLES) for module in modules)

    def own_code(self) -> set[Path]:
        return {file.resolve() for file in imports_of([self]).own.values()}

    def recipe(self, dataset: Dataset) -> Recipe:
        first = self.candidates[0]
        return self.recipe_of(_name_of(first.estimator), list(map(_name_of, first.steps)), dataset)

    def built_parts(self) -> list[Any]:
        """Its steps and estimators, and those within them, to be looked at."""
        return [part for one in self.components[:_EXAMINED] for part in _built_parts(one)]

    def findings_on(self, dataset: Dataset, plan: Plan) -> list[Finding]:
        """Warn of an estimator that splits its training rows, blind to how they are related."""
        if dataset.time is not None:
            fault = f"train on the future of {quoted(dataset.time.name)}"
        elif dataset.group is not None:
            fault = f"put rows of one {quoted(dataset.group.name)} on both sides"
        elif plan.kind == "bootstrap":
            fault = "put copies of one drawn row on both sides"
        else:
            return []
        names = dict.fromkeys(
            type(part).__name__
            for part in self.built_parts()
            if _splits_by_itself(part, dataset, plan.train_size)
        )
        if not names:
            return []
        message = (
            f"In {quoted(self.name)}, {listing(names)} makes splits of its own, which {fault}. "
            "The scores are honest, but the model may tune or stop itself badly. A `search` or "
            "`early_stopping` in the spec splits as the run does."
        )
        return [Finding(Code.INNER_SPLITS, message)]


def _name_of(component: Component) -> str:
    given, factory = component.prototype, component.factory
    if isinstance(steps := getattr(given, "steps", None), list):
        return f"a pipeline of {listing(type(step).__name__ for _, step in steps)}"
    if given is not None or isinstance(factory, type):
        return (factory if given is None else type(given)).__name__
    return f"the estimator from {factory.__module__}:{getattr(factory, '__name__', 'a function')}"


def _built_parts(component: Component) -> list[Any]:
    try:
        return parts_of(component.build())
    except USER_FAILURES:
        # It will fail again when it is fitted, and be named then.
        return []


def _splits_by_itself(estimator: Any, dataset: Dataset, rows: float) -> bool:
    settings = getattr(estimator, "__dict__", {})
    if "cv" in settings:
        is_frozen = type(settings.get("estimator")).__name__ == "FrozenEstimator"
        in_order = dataset.time is not None and bool((np.diff(dataset.time.codes) >= 0).all())
        keeps_time = in_order and type(settings["cv"]).__name__ == "TimeSeriesSplit"
        return not (is_frozen or keeps_time or str(settings["cv"]) == "prefit")
    if settings.get("validation_fraction") is None:
        return settings.get("probability") is True
    if "early_stopping" not in settings:
        return settings.get("n_iter_no_change") is not None
    if settings["early_stopping"] == "auto":
        return rows > AUTO_STOPPING_ROWS
    return bool(settings["early_stopping"])
