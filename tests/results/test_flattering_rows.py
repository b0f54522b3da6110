"""Files of predictions whose rows were chosen, or labelled, with the help of the model."""

import numpy as np
import pytest
from harness import report, table, warning
from scipy.special import expit

LINE = "score data.csv --target y --proba p"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("cut", [0.3, 0.5, 0.7, None])
def test_labels_that_the_model_wrote_at_any_threshold(rng, cut):
    p, is_guessed = expit(rng.normal(size=1_000)), rng.random(1_000) < 0.3
    y = rng.random(1_000) < p
    if cut:
        y = np.where(is_guessed, p > cut, y)
    table(y=y.astype(int), p=p, label_source=np.where(is_guessed, "model", "human"))
    assert ("hardly errs" in warning(report(LINE), "leakage")) == bool(cut)
