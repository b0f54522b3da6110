"""What can be said against a model before it is fitted."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from resample_cli import limits
from resample_cli.engine.own_code.held import fitted_part, model_file
from resample_cli.engine.own_code.modules import is_users_own
from resample_cli.errors import InputError
from resample_cli.estimators.introspection import is_estimator, parts_of
from resample_cli.models.estimator.model import EstimatorModel
from resample_cli.models.written import InSpec
from resample_cli.records import MAX_CATEGORIES, Dataset, Feature, Finding
from resample_cli.records.model import cloned
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted


def discarded_fit_warnings(spec: InSpec, given: Any, model: EstimatorModel) -> list[Finding]:
    """A fitted object that would be fitted again, where it could be scored as it is."""
    remedy = "give resample_cli.Trained(model)"
    if isinstance(spec.keys.estimator, str):
        remedy = "give its file, or `trained: {function: ...}` in a spec"
    if not is_estimator(given) and not isinstance(given, type):
        given = model.candidates[0].estimator.constructed()
    if fitted_part(given) is None or fitted_warnings(model):
        return []
    message = (
        f"{quoted(spec.name)} is fitted already, but that fit would be thrown away: the scores "
        f"would be those of a copy that learned from these data. To score the model as it is, "
        f"{remedy}, and no option that splits the rows."
    )
    return [Finding(Code.FIT_DISCARDED, message, models=[model.name])]


def range_warnings(model: str, assumed_whole: Sequence[str]) -> list[Finding]:
    if not assumed_whole:
        return []
    message = (
        f"For {listing(map(quoted, assumed_whole))} of {quoted(model)}, only whole "
        "numbers are drawn, since both ends of the range are whole and the estimator does not say "
        "what it takes. Add `integer: false` to the range for fractions, or `integer: true`."
    )
    return [Finding(Code.INTEGER_RANGE, message)]


def fitted_warnings(model: EstimatorModel) -> list[Finding]:
    """Warn of a part that stays fitted in every split.

    Cloning forgets a fit, but not a frozen one, or that of a class without `get_params`.
    """
    parts = model.built_parts()
    if (fitted := fitted_part(parts)) is not None:
        evidence = f"holds a {type(fitted).__name__} that is fitted already"
    elif (file := model_file(parts)) is not None:
        evidence = f"names {quoted(file)}, whose model is fitted already"
    else:
        return []
    message = (
        f"{quoted(model.name)} {evidence}, and stays so in every split. If it has seen any of "
        "these rows, the scores are too good."
    )
    remedy = "Give it unfitted, unless it learned from other data."
    return [Finding(Code.ALREADY_FITTED, message, remedy=remedy, models=[model.name])]


def lost_attribute_doubts(given: Any, model: EstimatorModel) -> Iterator[Finding]:
    """Each split gets a clone, which has only the parameters that `__init__` names.

    `given` is the user's class, function or object.
    """
    if isinstance(given, type):
        return
    made = given if is_estimator(given) else model.candidates[0].estimator.constructed()
    # What a fit has learned is meant to go.
    if fitted_part(made) is not None:
        return
    # Two clones also differ from each other in such things as the time of their making.
    clones = (parts_of(cloned(made)) for _ in range(2))
    for part, first, second in zip(parts_of(made), *clones, strict=False):
        if type(part) is not type(first):
            return
        own, kept, again = map(_settings_of, (part, first, second))
        if (module := type(part).__module__) != "__main__" and not is_users_own(module):
            # A library never reads a label such as `owner`, and looks after its private values.
            own = {name: own[name] for name in own if name in kept and name[0] != "_"}
        for name, value in own.items():
            if value != kept.get(name) == again.get(name):
                yield Finding(
                    Code.MODEL_DIFFERS,
                    f"In {quoted(model.name)}, {quoted(name)} of the {type(part).__name__} is "
                    f"{quoted(value)}, but scikit-learn's clone drops that, so another model "
                    "would be tested.",
                    remedy="Make it a named parameter of your class's `__init__`.",
                    models=[model.name],
                )


def _settings_of(part: Any) -> dict[str, str]:
    """Its attributes that are plain values, or lists or dicts of those, each as text."""
    settings = {}
    for name, value in getattr(part, "__dict__", {}).items():
        with suppress(TypeError, ValueError):
            if not name.endswith("_"):
                settings[name] = json.dumps(value)
    return settings


def check_memory(
    spec: InSpec, features: Sequence[Feature], preprocess: str, dataset: Dataset
) -> None:
    """Refuse a model whose encoded matrix would pass the limit."""
    width = sum(
        min(len(dataset.categorical[name].levels) + 1, MAX_CATEGORIES)
        if kind == "categorical" and preprocess == "auto"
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
