"""A text model that was trained on the tested texts knows too many of their words."""

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import refused, report, table, warning, write
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


@pytest.mark.parametrize(
    ("start", "words", "is_doubted"),
    [(0, 10**6, True), (1_100, 10**6, True), (1_500, 10**6, False), (1_500, 30, False)],
    ids=["all seen", "most seen", "new", "new, of few words"],
)
@pytest.mark.parametrize("by_column", [True, False])
def test_the_tested_texts_have_as_many_new_words_as_expected(start, words, is_doubted, by_column):
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{one}" for one in row) for row in rng.zipf(1.3, (2_000, 12)) % words]
    frame = pd.DataFrame({"title": texts, "y": rng.integers(0, 2, 2_000)})
    step = make_column_transformer((TfidfVectorizer(), "title")) if by_column else TfidfVectorizer()
    features = frame[["title"]] if by_column else frame["title"]
    model = make_pipeline(step, LogisticRegression()).fit(features[:1_500], frame["y"][:1_500])
    joblib.dump(model, "m.joblib")
    frame[start : start + 500].to_csv("data.csv", index=False)
    found = report("holdout data.csv m.joblib --target y")
    assert ("of their words are new" in warning(found, "duplicate-rows")) == is_doubted


def test_a_bare_vectoriser_is_told_its_column():
    frame = table(title=["good one", "bad one"] * 30, a=range(60), y=[0, 1] * 30)
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    joblib.dump(model, "unfitted.joblib")
    joblib.dump(model.fit(frame["title"], frame["y"]), "m.joblib")
    refused("holdout data.csv m.joblib --target y", "one column of text", "--feature")
    write("own.py", "import joblib\ndef build(): return joblib.load('unfitted.joblib')")
    refused("cv data.csv own:build --target y", "make_column_transformer", code=4)
