"""The first steps of a saved model: from a data frame to what the engine's first step was given.

They are scikit-learn's own classes wherever those give the same values from pandas' columns.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from resample_cli.data.builder import DatasetBuilder
from resample_cli.engine.fitting.preprocess import typed_frame
from resample_cli.records import MAX_CATEGORIES, Candidate, Dataset, Feature, Ints
from resample_cli.saving.read_columns import NUMBER, ReadColumns, stored, with_gaps

# Stands for a missing label. It sorts after every word, as a gap does in the engine.
GAP = "\U0010ffff"

# The name of the step that does what --na did.
GAPS = "gaps"
# Labels that pandas reads as numbers or as booleans.
_REWRITTEN = f"{NUMBER}|true|false|TRUE|FALSE"
# They matter from this share of the rows.
STRAY = 0.01

Steps = list[tuple[str, Any]]


def first_steps(
    builder: DatasetBuilder, dataset: Dataset, candidate: Candidate, train: Ints, is_sparse: bool
) -> tuple[Steps, list[str]]:
    """The steps, fitted on the rows `train`, and the columns that need our own reading.

    `is_sparse` says whether the estimator was given a sparse matrix.
    """
    features = candidate.features
    frame = pandas_frame(builder, features)
    if candidate.preprocess == "raw":
        return _raw_steps(builder, features, frame)
    typed = typed_frame(dataset, features, np.arange(len(dataset)))
    keeps_types = candidate.preprocess == "none"
    special = [
        feature.name
        for feature, (label, column) in zip(features, frame.items(), strict=True)
        if not _reads_alike(feature, column, typed[feature.name], keeps_types)
        or (keeps_types and label != feature.name)
        or not isinstance(label, str)
    ]
    steps: Steps = []
    if special:
        schemas = [stored(builder.reader.schemas[feature]) for feature in features]
        for schema, (_, raw) in zip(schemas, frame.items(), strict=True):
            if schema["kind"] == "number" and _has_dotted_thousands(builder, schema):
                sizes = typed[schema["name"]].abs().replace(0, np.nan)
                schema["dotted_range"] = (float(sizes.min()), float(sizes.max()))
            if schema["kind"] != "label":
                continue
            ours = typed[schema["name"]]
            if keeps_types:
                # The estimator was told of a test file's categories too.
                schema["levels"] = tuple(ours.cat.categories.tolist())
                schema["keeps_new"] = _takes_new_categories(candidate)
            lost = ours[raw.isna()].astype(object).unique()
            if len(lost) == 1 and not pd.isna(lost[0]):
                schema["gap_means"] = lost[0]
        options = builder.table.options
        # In a file, NA is a gap. In a data frame it is one only if that is said.
        is_gap = builder.table.layout is not None and "NA" not in options.not_na
        marks = [*options.na, "NA"] if is_gap else list(options.na)
        reader = ReadColumns(schemas, marks, list(options.not_na), keeps_types)
        steps, frame = (
            [("read", reader)],
            typed.astype({n: object for n, k in features if k == "categorical"}),
        )
    if keeps_types:
        are_numbers = all(kind == "numeric" for _, kind in features)
        return steps or _selection(frame, as_floats() if are_numbers else "passthrough"), special
    wants_sparse = is_sparse and candidate.preprocess == "sparse"
    encoder = _encoder(features, frame, is_sparse, wants_sparse).fit(frame.iloc[train])
    steps.append(("preprocess", encoder))
    if wants_sparse and not encoder.sparse_output_:
        # XGBoost takes an entry that a sparse matrix leaves out for a gap, and not for 0.
        steps.append(("sparse", FunctionTransformer(sparse.csr_matrix)))
    return steps, special


def _has_dotted_thousands(builder: DatasetBuilder, schema: dict[str, Any]) -> bool:
    if schema["decimal"] != ",":
        return False
    return any("." in text for text in builder.table.cells(schema["name"], as_written=True).texts)


def _takes_new_categories(candidate: Candidate) -> bool:
    """An encoder or CatBoost tells a new label from a gap. Other code may count on a fixed list."""
    return bool(candidate.steps) or candidate.estimator.factory.__module__.startswith("catboost")


def pandas_frame(builder: DatasetBuilder, features: Sequence[Feature]) -> pd.DataFrame:
    """All rows as `pandas.read_csv` gives them, knowing nothing of --na."""
    parts = (builder.raw_parts(name, with_marks=kind == "raw") for name, kind in features)
    return pd.concat([pd.concat(own, ignore_index=True) for own in parts], axis=1)


def _reads_alike(feature: Feature, raw: pd.Series, typed: pd.Series, keeps_types: bool) -> bool:
    """Whether pandas' column tells an estimator the same as ours."""
    if feature.kind == "numeric":
        if raw.dtype.kind not in "iuf":
            return False
        # An older pandas reads the last digits of a float inexactly.
        return bool(np.allclose(raw.to_numpy(float, na_value=np.nan), typed, 1e-12, 0, True))
    if feature.kind == "text":
        cells = raw.astype(object).fillna("") if not keeps_types else raw
        return all(isinstance(a, str) and a.strip() == b for a, b in zip(cells, typed, strict=True))
    # In a batch without the other labels, pandas would read 01 or 1 as a number, and true as True.
    is_text = pd.api.types.infer_dtype(raw) == "string"
    are_rewritten = is_text and raw.str.fullmatch(_REWRITTEN, na=False).mean() > STRAY
    # Codes such as 007 are numbers to pandas, and text to a service that knows them.
    are_padded = raw.dtype.kind != "O" and typed.cat.categories.astype(str).str.match(r"0\d").any()
    if keeps_types or are_rewritten or are_padded:
        return False
    codes = pd.factorize(raw.astype(object), sort=True)[0]
    return bool((codes == typed.cat.codes.to_numpy()).all())


def _selection(frame: pd.DataFrame, conversion: Any = "passthrough") -> Steps:
    """A step that picks these columns by name, in this order."""
    if not all(isinstance(name, str) for name in frame.columns):
        return []
    step = ColumnTransformer(
        [("columns", conversion, list(frame.columns))], verbose_feature_names_out=False
    )
    return [("select", step.set_output(transform="pandas").fit(frame))]


def marked_columns(builder: DatasetBuilder, features: Sequence[Feature]) -> list[str]:
    """The columns in which --na makes gaps."""

    def filled(name: str, with_marks: bool) -> int:
        return sum(part.count() for part in builder.raw_parts(name, with_marks))

    names = [name for name, _ in features] if builder.table.options.na else []
    return [name for name in names if filled(name, True) < filled(name, False)]


def _raw_steps(
    builder: DatasetBuilder, features: Sequence[Feature], frame: pd.DataFrame
) -> tuple[Steps, list[str]]:
    """The steps before a pipeline of the user's own, and the columns in which --na made gaps."""
    marked = marked_columns(builder, features)
    if not marked:
        return _selection(frame), []
    facts = {"marks": list(builder.table.options.na), "floats": list(frame.select_dtypes("float"))}
    return [*_selection(frame), (GAPS, FunctionTransformer(with_gaps, kw_args=facts))], marked


def _encoder(
    features: Sequence[Feature], frame: pd.DataFrame, is_sparse: bool, sparse_codes: bool
) -> Any:
    """The built-in preprocessing, as scikit-learn's classes."""

    def of_kind(kind: str) -> list[Any]:
        return [name for name, one in zip(frame, features, strict=True) if one.kind == kind]

    parts = []
    if numeric := of_kind("numeric"):
        scale = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
        parts.append(("numeric", scale, numeric))
    for number, name in enumerate(of_kind("categorical")):
        kind = pd.api.types.infer_dtype(frame[name].astype(object))
        encode = OneHotEncoder(
            handle_unknown="ignore", max_categories=MAX_CATEGORIES, sparse_output=sparse_codes
        )
        steps = as_words(GAP) if kind == "string" else [_as_type("object")]
        if kind in ("floating", "boolean") or (kind == "integer" and _fit_floats(frame[name])):
            # A service may send the code 1 as "1", and a gap as None.
            steps.insert(0, as_floats())
        parts.append((f"categorical{number}", make_pipeline(*steps, encode), [name]))
    for number, name in enumerate(of_kind("text")):
        words = make_pipeline(*as_words(""), FunctionTransformer(np.ravel), TfidfVectorizer())
        parts.append((f"text{number}", words, [name]))
    return ColumnTransformer(parts, sparse_threshold=float(is_sparse))


def as_words(gap: str) -> list[Any]:
    """In a file of few rows, pandas reads a column of words as numbers if it shows no word."""
    # A null in JSON becomes None.
    fillers = (
        SimpleImputer(
            missing_values=one, strategy="constant", fill_value=gap, keep_empty_features=True
        )
        for one in (np.nan, None)
    )
    return [_as_type("object"), *fillers, _as_type("str"), _as_type("object")]


def as_floats() -> Any:
    return _as_type("float64")


def _fit_floats(codes: pd.Series) -> bool:
    return bool(codes.abs().max() <= 2**53)


def _as_type(dtype: str) -> Any:
    return FunctionTransformer(np.asarray, kw_args={"dtype": dtype}, feature_names_out="one-to-one")


def labels_lost_by_pandas(builder: DatasetBuilder, features: Sequence[Feature]) -> list[str]:
    """The columns in which pandas' gaps are partly real, and partly a label such as None."""
    lost = []
    for name in (name for name, kind in features if kind == "categorical"):
        are_gaps = pd.concat(builder.raw_parts(name, with_marks=False)).isna().to_numpy()
        if len(np.unique(builder.labels(name).codes[are_gaps])) > 1:
            lost.append(name)
    return lost
