"""A vectoriser that knows more of the tested words than that of other texts could."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline

from resample_cli.errors import USER_FAILURES
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# So many texts are read. At least so many of their words must be expected to be new.
TEXTS, EXPECTED_WORDS = 2_000, 100
# Under this share of those is too few.
FOUND = 0.5


def vocabulary_doubts(name: str, model: Any, rows: Any) -> Iterator[Finding]:
    """`rows` are as the model takes them."""
    # Rows that the model cannot take are reported when it predicts.
    with suppress(*USER_FAILURES), warnings.catch_warnings(action="ignore"):
        for vectoriser, texts in _vectorisers(model, rows[:TEXTS]):
            words_of = vectoriser.build_analyzer()
            words = [word for text in texts for word in set(words_of(text))]
            expected = _share_of_lone_words(vectoriser) * len(words)
            found = sum(word not in vectoriser.vocabulary_ for word in words)
            if expected >= EXPECTED_WORDS and found < FOUND * expected:
                yield Finding(
                    Code.DUPLICATE_ROWS,
                    f"{quoted(name)} seems to have learned from the tested texts: {found:,} of "
                    f"their words are new to it, where other texts would have {expected:,.0f}.",
                    remedy="Test it on rows that it has never seen.",
                    models=[name],
                )
                return


def _vectorisers(model: Any, rows: Any) -> Iterator[tuple[Any, Any]]:
    """Each with the texts that it is given."""
    if isinstance(model, TfidfVectorizer):
        yield model, rows
    elif isinstance(model, ColumnTransformer):
        for _, part, columns in model.transformers_:
            if isinstance(columns, str):
                yield from _vectorisers(part, rows[columns])
    elif isinstance(model, Pipeline):
        for step in model:
            if found := list(_vectorisers(step, rows)):
                yield from found
                return
            rows = step.transform(rows) if hasattr(step, "transform") else rows
    elif hasattr(model, "best_estimator_"):
        yield from _vectorisers(model.best_estimator_, rows)


def _share_of_lone_words(vectoriser: Any) -> float:
    """As many words of a new text are unknown as were in one text alone (Good and Turing).

    idf = 1 + ln((1 + n)/(1 + df)), so the largest idf gives n if its df is 1. 0 if that is unknown.
    """
    is_whole = vectoriser.min_df == 1 and not vectoriser.max_features and not vectoriser.vocabulary
    if not is_whole or not vectoriser.use_idf or not vectoriser.smooth_idf:
        return 0.0
    counts = 2 * np.exp(vectoriser.idf_.max() - vectoriser.idf_) - 1
    # If no word is lone, the rarest only looks so, and the other counts are not whole.
    if not np.allclose(counts, counts.round(), rtol=1e-4):
        return 0.0
    return float(np.sum(counts.round() == 1) / counts.sum())
