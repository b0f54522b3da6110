"""The kind of model that is fitted: from a spec's keys to candidates, checked before any fit."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from resample_cli.checks.table_readers import reader_doubts
from resample_cli.checks.twin_files import module_doubts
from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.roles import FeatureChoice
from resample_cli.engine.model import Model
from resample_cli.errors import USER_FAILURES, InputError
from resample_cli.estimators.boosters import booster_library, is_ranker, last_step
from resample_cli.estimators.introspection import (
    columns_left_out,
    libraries_of,
    picked_columns,
    task_of,
)
from resample_cli.estimators.weights import why_unweighted
from resample_cli.models.estimator.candidates import Search
from resample_cli.models.estimator.checks import (
    check_memory,
    discarded_fit_warnings,
    fitted_warnings,
    lost_attribute_doubts,
    range_warnings,
)
from resample_cli.models.estimator.components import ComponentReader
from resample_cli.models.estimator.model import EstimatorModel
from resample_cli.models.estimator.positions import check_positions
from resample_cli.models.written import InSpec, Setting, check_threshold
from resample_cli.options.names import Name
from resample_cli.records import (
    THRESHOLD,
    Candidate,
    Component,
    EarlyStopping,
    Feature,
    Finding,
    Target,
    Task,
)
from resample_cli.records.model import Preprocess
from resample_cli.spec import code
from resample_cli.spec.objects import name_of, reportable
from resample_cli.text.phrases import quoted


@dataclass(frozen=True)
class EstimatorSpec(InSpec):
    can_refit = True
    takes_keys = (
        "params", "search", "simpler", "steps", "features", "drop", "preprocess",
        "early_stopping", "target_transform", "trials", "weighted",
    )  # fmt: skip

    @property
    def where(self) -> str:
        return self.at("estimator")

    @cached_property
    def loaded(self) -> Any:
        """The class, function or object that `estimator` names."""
        written = self.keys.estimator
        if not isinstance(written, str):
            return written
        return code.load_estimator(Name(written, self.at("estimator")))

    @cached_property
    def instance(self) -> Any:
        """One unfitted estimator, to be looked at."""
        reader, keys = ComponentReader(self.document, 0), self.keys
        return reader.read(keys.estimator, keys.params, self.location, keys.search).build()

    @property
    def preprocess(self) -> Preprocess:
        """A class gets the built-in preprocessing. The user's own pipeline brings its own."""
        if "preprocess" in self.keys.model_fields_set or isinstance(self.loaded, type):
            return self.keys.preprocess
        return "raw"

    @property
    def choice(self) -> FeatureChoice:
        if self.preprocess == "raw":
            return replace(self.columns, form="raw", picked=picked_columns(self.instance))
        return self.columns

    def options_used(self) -> set[str]:
        of_types = {"categorical", "text"} if self.choice.form == "typed" else set()
        return of_types if self.keys.features else {*of_types, "features"}

    @property
    def needs_matching(self) -> bool:  # type: ignore[override]
        return self.task() is None

    def task(self) -> Task | None:
        """None for a plain class with `fit` and `predict`, whose task the target decides."""
        instance = self.instance
        task = task_of(instance) if _can_predict(instance) else None
        is_plain = _can_predict(instance) and not hasattr(instance, "__sklearn_tags__")
        if task is None and not is_plain:
            raise InputError(
                f"{quoted(name_of(self.keys.estimator))} is neither a classifier nor a regressor.",
                "A transformer goes under `steps`. A class of your own needs `fit` and `predict`. "
                "If it inherits from BaseEstimator, put ClassifierMixin or RegressorMixin first.",
                self.at("estimator"),
            )
        return task

    def features(self, builder: DatasetBuilder, beside_refits: bool) -> tuple[Feature, ...]:
        return builder.features(self.choice, self.name)

    def build(self, features: tuple[Feature, ...], setting: Setting) -> Model:
        """Load the steps and the estimator, check them, and expand any search into candidates."""
        target, seed = setting.dataset.target, setting.seed
        check_memory(self, features, self.preprocess, setting.dataset)
        reader = ComponentReader(self.document, seed, target.classes)
        *steps, estimator = (
            reader.read(keys.estimator, keys.params, at, keys.search) for keys, at in self.parts
        )
        for position, step in enumerate(steps):
            self._check_step(step, position)
        self._check_transform(target)
        base = Candidate(
            features, self.preprocess, self.keys.target_transform, tuple(steps), estimator,
            self.keys.threshold, {}, self._early_stopping(), self._is_weighted(target, steps),
        )  # fmt: skip
        listed = [setting.builder.table.find(name) for name in self.choice.features]
        searched = [
            (name, value)
            for name, values in self.keys.search.items()
            if isinstance(values, list)
            for value in values
        ]
        settings = [*self.keys.params.items(), *searched]
        check_positions(settings, features, listed, base.is_encoded, self.at())
        if is_ranker(self.instance) and setting.dataset.group is None:
            problem = f"{quoted(self.name)} learns from queries, and no column names them."
            raise InputError(problem, "Add --group COL.", self.at("estimator"))
        search = Search(self, reader, base)
        candidates, lower_is_simpler = search.expand()
        probabilities, ranking = _abilities(candidates)
        if candidates[0].threshold is not None:
            where = self.at("search" if self.keys.threshold is None else THRESHOLD)
            check_threshold(self.name, target, probabilities, where)
        return EstimatorModel(
            name=self.name,
            candidates=tuple(candidates),
            searched=bool(search.dimensions),
            lower_is_simpler=lower_is_simpler,
            is_constant=estimator.factory.__module__ == "sklearn.dummy",
            gives_probabilities=probabilities,
            gives_ranking=ranking,
            only_ranks=is_ranker(self.instance),
            assumed_whole=search.assumed_whole(),
            unused=_unused(candidates),
            fixed_params=reportable(self.keys.params),
            libraries=libraries_of([self.instance, *(step.build() for step in steps)]),
        )

    def findings(self, models: Mapping[str, Model], setting: Setting) -> Iterator[Finding]:
        model = models[self.name]
        assert isinstance(model, EstimatorModel)
        yield from fitted_warnings(model)
        yield from lost_attribute_doubts(self.loaded, model)
        modules = model.candidates[0].estimator.modules
        yield from module_doubts(self.name, self.document.source, modules)
        tested = setting.builder.tables[-1]
        parts = [self.loaded, model.built_parts()]
        yield from reader_doubts(self.name, parts, tested, setting.dataset)
        yield from range_warnings(model.name, model.assumed_whole)
        if setting.takes_trained:
            yield from discarded_fit_warnings(self, self.loaded, model)

    def origin(self, beside_trained: bool) -> object:
        return id(self.document) if self.document.lines or beside_trained else None

    def _is_weighted(self, target: Target, steps: list[Component]) -> bool:
        if target.weights is None or not self.keys.weighted:
            return False
        samplers = [
            step for step in (one.build() for one in steps) if hasattr(step, "fit_resample")
        ]
        reason = why_unweighted(samplers[0] if samplers else self.instance)
        if reason is not None:
            raise InputError(
                f"{quoted(self.name)} cannot be fitted with the weights in "
                f"{quoted(target.weights.name)}: {reason}.",
                "To fit it without them but score it with them, give it `weighted: false`.",
                self.at(),
            )
        return True

    def _early_stopping(self) -> EarlyStopping | None:
        keys = self.keys.early_stopping
        if keys is None:
            return None
        if booster_library(last_step(self.instance)) is None:
            raise InputError(
                "`early_stopping` is for XGBoost, LightGBM and CatBoost, or a pipeline that ends "
                "in one.",
                "An estimator's own early stopping goes under `params`.",
                self.at("early_stopping"),
            )
        return EarlyStopping(keys.size, keys.rounds)

    def _check_step(self, step: Component, position: int) -> None:
        instance = step.build()
        if not (hasattr(instance, "transform") or hasattr(instance, "fit_resample")):
            raise InputError(
                f"{step.factory.__name__} cannot be a step: it has no transform or fit_resample.",
                "A model's final estimator goes under `estimator`.",
                self.at("steps", position),
            )

    def _check_transform(self, target: Target) -> None:
        transform = self.keys.target_transform
        if transform is None:
            return
        if target.task == "classification":
            problem, remedy = "does not apply to classes", "Remove it."
        elif target.values.min() <= (floor := 0 if transform == "log" else -1):
            problem = f"needs targets above {floor}, but the lowest is {target.values.min():g}"
            remedy = "Use log1p, which allows zero." if target.values.min() > -1 else "Remove it."
        else:
            return
        raise InputError(
            f"`target_transform: {transform}` {problem}.", remedy, self.at("target_transform")
        )


def _can_predict(instance: Any) -> bool:
    """A stack hides the method until it is fitted, and a frozen estimator only passes it on."""
    return hasattr(type(instance), "predict") or hasattr(instance, "predict")


def _unused(candidates: list[Candidate]) -> frozenset[str]:
    """The features that every candidate's own first step drops."""
    if candidates[0].is_encoded:
        return frozenset()
    names = frozenset(feature.name for feature in candidates[0].features)
    firsts = ((*one.steps, one.estimator)[0] for one in candidates)
    unused = names
    for first in {one.key: one for one in firsts}.values():
        with suppress(*USER_FAILURES):
            unused &= columns_left_out(first.build(), names)
        if not unused:
            break
    return unused


def _abilities(candidates: list[Candidate]) -> tuple[bool, bool]:
    """Whether every candidate gives probabilities, and whether every one can rank rows."""
    probabilities = ranking = True
    for estimator in {c.estimator.key: c.estimator for c in candidates}.values():
        try:
            instance = estimator.build()
        except USER_FAILURES:
            # It will fail again when it is fitted, and be left out by name.
            continue
        # A stack hides all its methods until fitting has settled its final estimator.
        instance = instance if hasattr(instance, "predict") else type(instance)
        has_probabilities = hasattr(instance, "predict_proba")
        probabilities &= has_probabilities
        ranking &= has_probabilities or hasattr(instance, "decision_function")
    return probabilities, ranking
