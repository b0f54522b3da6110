"""What can be said against a model before it is fitted."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from resample_cli import limits
from resample_cli.errors import USER_FAILURES, InputError
from resample_cli.estimators.boosters import BOOSTERS
from resample_cli.estimators.introspection import is_estimator, parts_of
from resample_cli.models.estimator.written import ModelSpec
from resample_cli.records import MAX_CATEGORIES, Component, Dataset, Feature, Finding, Model, Plan
from resample_cli.report import Code
from resample_cli.spec import objects
from resample_cli.text.phrases import listing, quoted

# Above this many rows, early_stopping="auto" holds rows out.
_AUTO_STOPPING_ROWS = 10_000
# Of a large search, only this many steps and estimators are built to be looked at.
_EXAMINED = 50


def model_warnings(spec: ModelSpec, model: Model, dataset: Dataset) -> list[Finding]:
    return [*fitted_warnings(model), *_date_warnings(model, dataset), *_range_warnings(spec, model)]


def discarded_fit_warnings(spec: ModelSpec, model: Model) -> list[Finding]:
    """A fitted object that would be fitted again, where it could be scored as it is."""
    given, remedy = spec.loaded, "give resample_cli.Trained(model)"
    if isinstance(spec.keys.estimator, str):
        remedy = "give its file, or `trained: {function: ...}` in a spec"
    if not is_estimator(given) and not isinstance(given, type):
        given = model.candidates[0].estimator.constructed()
    if objects.fitted_part(given, set()) is None or fitted_warnings(model):
        return []
    message = (
        f"{quoted(spec.name)} is fitted already, but that fit would be thrown away: the scores "
        f"would be those of a copy that learned from these data. To score the model as it is, "
        f"{remedy}, and no option that splits the rows."
    )
    return [Finding(Code.FIT_DISCARDED, message, models=[model.name])]


def _date_warnings(model: Model, dataset: Dataset) -> list[Finding]:
    """Warn where the user's own code gets a data frame with dates as numbers."""
    candidate = model.candidates[0]
    first = (*candidate.steps, candidate.estimator)[0]
    dates = [
        name for name, kind in candidate.features if kind == "numeric" and name in dataset.dates
    ]
    library = first.factory.__module__.partition(".")[0]
    takes_numbers = library in (*BOOSTERS, "sklearn", "imblearn") and "func" not in first.params
    if candidate.preprocess != "none" or not dates or takes_numbers:
        return []
    message = (
        f"With `preprocess: none`, {quoted(model.name)} gets {listing(map(quoted, dates), 4)} as "
        "days since 1970, which pd.to_datetime would take for nanoseconds. For the dates as they "
        "are written, use `preprocess: raw`."
    )
    return [Finding(Code.DATES_AS_DAYS, message)]


def _range_warnings(spec: ModelSpec, model: Model) -> list[Finding]:
    if not model.assumed_whole:
        return []
    message = (
        f"For {listing(map(quoted, model.assumed_whole))} of {quoted(spec.name)}, only whole "
        "numbers are drawn, since both ends of the range are whole and the estimator does not say "
        "what it takes. Add `integer: false` to the range for fractions, or `integer: true`."
    )
    return [Finding(Code.INTEGER_RANGE, message)]


def inner_split_warnings(models: Sequence[Model], dataset: Dataset, plan: Plan) -> list[Finding]:
    """Warn of an estimator that splits its training rows itself, blind to how they are related."""
    if dataset.time is not None:
        fault = f"train on the future of {quoted(dataset.time.name)}"
    elif dataset.group is not None:
        fault = f"put rows of one {quoted(dataset.group.name)} on both sides"
    elif plan.kind == "bootstrap":
        fault = "put copies of one drawn row on both sides"
    else:
        return []
    warnings = []
    for model in models:
        names = dict.fromkeys(
            type(part).__name__
            for component in model.components[:_EXAMINED]
            for part in _built_parts(component)
            if _splits_by_itself(part, dataset, plan.train_size)
        )
        if names:
            message = (
                f"In {quoted(model.name)}, {listing(names)} makes splits of its own, which "
                f"{fault}. The scores are honest, but the model may tune or stop itself badly. A "
                "`search` or `early_stopping` in the spec splits as the run does."
            )
            warnings.append(Finding(Code.INNER_SPLITS, message))
    return warnings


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
        return rows > _AUTO_STOPPING_ROWS
    return bool(settings["early_stopping"])


def fitted_warnings(model: Model) -> list[Finding]:
    """Warn of a part that stays fitted in every split.

    Cloning forgets a fit, but not a frozen one, or that of a class without `get_params`.
    """
    built = (_built_parts(component) for component in model.components[:_EXAMINED])
    fitted = objects.fitted_part(list(built), set())
    if fitted is None:
        return []
    message = (
        f"{quoted(model.name)} holds a {type(fitted).__name__} that is fitted already, and stays "
        "so in every split. If it has seen any of these rows, the scores are too good."
    )
    remedy = "Give it unfitted, unless it learned from other data."
    return [Finding(Code.ALREADY_FITTED, message, remedy=remedy, models=[model.name])]


def check_memory(spec: ModelSpec, features: Sequence[Feature], dataset: Dataset) -> None:
    """Refuse a model whose encoded matrix would pass the limit."""
    width = sum(
        min(len(dataset.categorical[name].levels) + 1, MAX_CATEGORIES)
        if kind == "categorical" and spec.preprocess == "auto"
        else 1
        for name, kind in features
    )
    size = 8 * width * len(dataset)
    if size > limits.MATRIX_BYTES:
        raise InputError(
            f"Encoded for {quoted(spec.name)}, the data would take {size / 2**30:,.1f} GiB "
            f"({len(dataset):,} rows × {width:,} columns); the limit is "
            f"{limits.MATRIX_BYTES // 2**30} GiB.",
            "Drop the columns with many categories, use a sample of the rows, or give the model "
            "`preprocess: sparse`, or `preprocess: none` if it takes categories itself.",
            spec.at(),
        )
