"""Looking into an estimator, also one that follows scikit-learn's conventions only in part."""

from collections.abc import Collection
from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import get_tags

from resample_cli.records import Task


def tags_of(estimator: Any) -> Any:
    """scikit-learn's tags, or None. A class with a mixin but no BaseEstimator has none."""
    if not hasattr(estimator, "__sklearn_tags__"):
        return None
    try:
        return get_tags(estimator)
    except AttributeError:
        return None


def task_of(estimator: Any) -> Task | None:
    """Whether an estimator classifies or regresses: by its tags, its mixins, or its name."""
    tags = tags_of(estimator)
    kind = None if tags is None else tags.estimator_type
    if kind == "classifier" or isinstance(estimator, ClassifierMixin):
        return "classification"
    if kind in ("regressor", "ranker") or isinstance(estimator, RegressorMixin):
        return "regression"
    name = f"{getattr(estimator, '_estimator_type', None) or type(estimator).__name__}".lower()
    gives_probabilities = hasattr(estimator, "predict_proba")
    if "classifier" in name or (gives_probabilities and not hasattr(estimator, "fit_predict")):
        return "classification"
    return "regression" if "regressor" in name or "ranker" in name else None


def check_params(estimator: Any) -> None:
    """Let scikit-learn check the parameters now, as it would at the start of `fit`.

    It has no public way to do so. Should this one go, the fit reports the same faults later.
    """
    if hasattr(estimator, "_parameter_constraints") and hasattr(estimator, "_validate_params"):
        estimator._validate_params()


def parts_of(estimator: Any, with_clones: bool = False) -> list[Any]:
    """The estimator, and every estimator within it, such as the steps of a pipeline.

    `with_clones` adds the copies that a fit made of its parts, as in a ColumnTransformer.
    """
    found: dict[int, Any] = {}
    waiting = [estimator]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list | tuple):
            waiting += [item for item in reversed(value) if not isinstance(item, str | int | float)]
        elif is_estimator(value) and id(value) not in found:
            found[id(value)] = value
            members = getattr(value, "__dict__", {})
            # A fitted search keeps the estimator that it chose under a name of its own.
            waiting += [
                member
                for name, member in reversed(members.items())
                if with_clones or not name.endswith("_") or name == "best_estimator_"
            ]
    return list(found.values())


def takes_texts(model: Any) -> bool:
    """Whether it starts with a vectoriser, which would take a frame's header for its texts."""
    model = getattr(model, "best_estimator_", model)
    while hasattr(model, "named_steps"):
        model = model.steps[0][1]
    return hasattr(model, "build_analyzer")


def library_of(estimator: Any, among: Collection[str]) -> str | None:
    """Which of these packages the estimator's class, or one that it inherits from, is of."""
    libraries = (parent.__module__.partition(".")[0] for parent in type(estimator).__mro__)
    return next((library for library in libraries if library in among), None)


def is_estimator(value: Any) -> bool:
    """An object, as opposed to a class or a name."""
    methods = (getattr(value, name, None) for name in ("fit", "fit_resample"))
    return not isinstance(value, type) and any(map(callable, methods))


def libraries_of(estimators: Any) -> frozenset[str]:
    """The top-level packages that these estimators, and those within them, come from."""
    modules = (type(part).__module__ for part in parts_of(estimators))
    return frozenset({"sklearn", *(module.partition(".")[0] for module in modules)})


def picked_columns(estimator: Any) -> list[str]:
    """The columns that a ColumnTransformer within picks by name, other than to drop them."""
    names = []
    for part in parts_of(estimator):
        for _, step, columns in part.transformers if _picks_columns(part) else ():
            listed = columns if isinstance(columns, list | tuple) else [columns]
            names += [name for name in listed if isinstance(name, str) and step != "drop"]
    return names


def columns_left_out(estimator: Any, names: Collection[str]) -> frozenset[str]:
    """Those of the columns that a first ColumnTransformer is sure to drop."""
    first = estimator
    while (inner := _first_part(first)) is not None:
        first = inner
    if not _picks_columns(first):
        return frozenset()
    used: set[str] = set()
    dropped: set[str] = set()
    for _, step, columns in first.transformers:
        listed = columns if isinstance(columns, list | tuple) else [columns]
        if not all(isinstance(name, str) for name in listed):
            return frozenset()
        (dropped if step == "drop" else used).update(listed)
    return frozenset(names if first.remainder == "drop" else dropped) - used


def _first_part(estimator: Any) -> Any:
    """What a pipeline, or a wrapper of scikit-learn's, hands its columns to."""
    if steps := getattr(estimator, "steps", None):
        return steps[0][1]
    if not type(estimator).__module__.startswith("sklearn."):
        return None
    return getattr(estimator, "estimator", getattr(estimator, "regressor", None))


def _picks_columns(estimator: Any) -> bool:
    """Asks by name, since importing the class would slow every run that has none."""
    return any(parent.__name__ == "ColumnTransformer" for parent in type(estimator).__mro__)


def reads_cells(model: Any) -> bool:
    """Whether a model that --save-model wrote starts with our own reading."""
    steps = getattr(model, "steps", None)
    return bool(steps) and type(model.steps[0][1]).__module__ == "resample_cli.saving.read_columns"
