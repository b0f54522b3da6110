"""A booster that takes categories itself, behind scikit-learn's steps in the place of ours."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder

from resample_cli.data.builder import DatasetBuilder
from resample_cli.engine.fitting.preprocess import typed_frame
from resample_cli.estimators.boosters import booster_library
from resample_cli.estimators.converted import MISSING, Converted
from resample_cli.features.save_model.preprocessing import (
    GAP,
    Steps,
    as_floats,
    as_words,
    pandas_frame,
)
from resample_cli.records import Candidate, Dataset


def plain_booster(
    builder: DatasetBuilder, dataset: Dataset, candidate: Candidate, estimator: Any
) -> tuple[Steps, Any] | None:
    """The first steps and the bare booster. None where the labels or the columns need more."""
    booster, known = estimator, {}
    if isinstance(estimator, Converted):
        if estimator.coded_labels_ is not None or estimator.new_names_:
            return None
        booster, known = estimator.estimator, estimator.categories_
    library = booster_library(booster)
    is_booster = library or type(booster).__name__.startswith("HistGradientBoosting")
    words = [name for name, kind in candidate.features if kind == "categorical"]
    if not (is_booster and words) or candidate.preprocess != "none" or candidate.steps:
        return None
    frame = pandas_frame(builder, candidate.features)
    typed = typed_frame(dataset, candidate.features, np.arange(len(dataset)))
    if list(frame) != list(typed) or not all(_is_alike(frame[n], typed[n]) for n in frame):
        return None
    parts = [
        (f"column{at}", _step(library, known.get(name)) if name in words else as_floats(), [name])
        for at, name in enumerate(frame)
    ]
    columns = ColumnTransformer(parts, verbose_feature_names_out=False)
    if library == "xgboost":
        # It gets a matrix of codes. This keeps them categories if the pipeline is fitted again.
        booster.feature_types = ["c" if name in words else "q" for name in frame]
    else:
        columns.set_output(transform="pandas")
    return [("preprocess", columns.fit(frame))], booster


def _is_alike(raw: pd.Series, typed: pd.Series) -> bool:
    """Whether pandas reads the numbers, or the words of categories, that the booster learned."""
    if typed.dtype.name == "category":
        are_words = pd.api.types.infer_dtype(raw.astype(object)) == "string"
        return are_words and raw.astype(object).fillna(GAP).equals(typed.astype(object).fillna(GAP))
    are_numbers = raw.dtype.kind in "iuf" and typed.dtype.kind == "f"
    return are_numbers and np.allclose(raw.to_numpy(float, na_value=np.nan), typed, 1e-12, 0, True)


def _step(library: str | None, known: list[Any] | None) -> Any:
    """A column of words, as this library takes it. A word that it never saw counts as a gap."""
    if library == "catboost":
        return make_pipeline(*as_words(MISSING))
    if library == "xgboost":
        codes = OrdinalEncoder(
            categories=[known], handle_unknown="use_encoded_value", unknown_value=np.nan
        )
        return make_pipeline(*as_words(GAP), codes)
    categories = FunctionTransformer(
        pd.DataFrame, kw_args={"dtype": "category"}, feature_names_out="one-to-one"
    )
    return make_pipeline(*as_words(GAP), categories)
