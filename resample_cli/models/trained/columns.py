"""Which columns of the table a trained model takes, and in which order."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from resample_cli.errors import InputError
from resample_cli.estimators.boosters import booster_library
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import listing, nearest, quoted

# scikit-learn's, CatBoost's, LightGBM's and XGBoost's.
_NAME_ATTRIBUTES = ("feature_names_in_", "feature_names_", "feature_name", "feature_names")


def feature_names(model: Any) -> list[str] | None:
    """The columns that a model was trained on. None if it was trained on a bare matrix."""
    for attribute in _NAME_ATTRIBUTES:
        found = getattr(model, attribute, None)
        if found is not None:
            names = [str(name) for name in (found() if callable(found) else found)]
            are_made_up = all(name in (f"{i}", f"Column_{i}") for i, name in enumerate(names))
            return None if are_made_up and booster_library(model) else names
    if isinstance(model, Pipeline) and booster_library(model[0]):
        return feature_names(model[0])
    schema = getattr(getattr(model, "metadata", None), "get_input_schema", lambda: None)()
    if schema is not None and schema.has_input_names() and not schema.is_tensor_spec():
        return list(schema.input_names())
    return None


def unused_names(model: Any) -> set[str]:
    """The columns that a first ColumnTransformer saw and dropped. It predicts without them."""
    first = getattr(model, "best_estimator_", model)
    while isinstance(first, Pipeline):
        first = first[0]
    names = list(getattr(first, "feature_names_in_", ()))
    used: set[str] = set()
    dropped: set[str] = set()
    for _, step, columns in getattr(first, "transformers_", ()):
        listed = [columns] if isinstance(columns, str | int) else columns
        if isinstance(listed, slice) or any(str(column) in ("True", "False") for column in listed):
            return set()
        own = {column if isinstance(column, str) else names[column] for column in listed if names}
        (dropped if isinstance(step, str) and step == "drop" else used).update(own)
    return dropped - used


def columns_for(names: Sequence[str], table: Table, where: str) -> list[str]:
    """The table's column for each of a model's names."""
    by_form: dict[str, list[str]] = {}
    for position, column in enumerate(table.names):
        written = f"Unnamed: {table.positions.get(column, position)}"
        by_form.setdefault(_plain(written if column in table.unnamed else column), []).append(
            column
        )
    found = {}
    for name in names:
        alike = [name] if name in table.names else by_form.get(_plain(name), [])
        if len(alike) == 1:
            found[name] = alike[0]
    missing = [name for name in names if name not in found]
    if missing:
        spare = [column for column in table.names if column not in found.values()]
        near = nearest(missing[0], spare, 0.75)
        raise InputError(
            f"The model was trained on {listing(map(quoted, missing))}, which {table.source} does "
            "not have.",
            f"If {quoted(near)} is the same column, rename it."
            if near
            else "Give the data with every column that the training script had.",
            where,
        )
    return [found[name] for name in names]


def _plain(name: str) -> str:
    """LightGBM turns spaces into underscores, and ONNX's converter every other sign too."""
    return re.sub(r"\W", "_", " ".join(name.split()))


def known_categories(model: Any) -> dict[str, list[Any]]:
    """By column, the categories that a model's encoders learned, where they read it directly."""
    first = getattr(model, "best_estimator_", model)
    while isinstance(first, Pipeline):
        first = first[0]
    names = list(getattr(first, "feature_names_in_", ()))
    found: dict[str, list[Any]] = {}
    for _, step, columns in getattr(first, "transformers_", [("", first, names)]):
        steps = [own for _, own in step.steps] if isinstance(step, Pipeline) else [step]
        encoder = next((own for own in steps if type(own).__name__ != "SimpleImputer"), None)
        categories = getattr(encoder, "categories_", None)
        if categories is None or not isinstance(columns, list | tuple | pd.Index):
            continue
        if len(categories) == len(columns) and all(isinstance(name, str) for name in columns):
            found |= {name: list(own) for name, own in zip(columns, categories, strict=True)}
    return found
