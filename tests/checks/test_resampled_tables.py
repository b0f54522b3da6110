"""Tables that were oversampled or cleaned before the split, each beside its sound twin."""

import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import EditedNearestNeighbours, RandomUnderSampler
from scipy.special import expit

LINE = "cv data.csv GaussianNB --target y --dry-run"
FORMS = {
    "rounded": lambda frame: frame,
    "single": lambda frame: frame.astype({"income": "float32"}).astype({"income": float}),
    "scaled": lambda frame: (frame - frame.mean()) / frame.std(),
}


def customers(rows=1500):
    """Only one of their columns has fractions."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"income": rng.gamma(9, 5, rows).round(2), "age": rng.integers(20, 70, rows)}
    )
    return frame, (rng.random(rows) < expit(frame.income / 20 - 3.5)).astype(int)


@pytest.mark.parametrize("form", FORMS)
def test_smote_is_found_with_few_columns(form):
    frame, y = customers()
    frame = FORMS[form](frame)
    frame.assign(y=y).to_csv("data.csv", index=False)
    assert doubt_codes(LINE) == []
    made, labels = SMOTE(random_state=0).fit_resample(frame, y)
    made.assign(y=labels).sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    assert "duplicate-rows" in doubt_codes(LINE)


def test_smote_in_the_training_file_alone_is_sound():
    frame, y = customers()
    made, labels = SMOTE(random_state=0).fit_resample(frame[:1000], y[:1000])
    made.assign(y=labels).to_csv("data.csv", index=False)
    frame.assign(y=y)[1000:].to_csv("test.csv", index=False)
    assert doubt_codes("holdout data.csv GaussianNB --target y --test-data test.csv") == []


@pytest.mark.parametrize(
    ("sampler", "found"),
    [(EditedNearestNeighbours(), ["unequal-selection"]), (RandomUnderSampler(random_state=0), [])],
)
def test_the_removal_of_the_border_between_the_classes_is_found(sampler, found):
    frame, y = customers(3000)
    kept, labels = sampler.fit_resample(frame, y)
    kept.assign(y=labels).sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    assert doubt_codes(f"{LINE} --require 'roc_auc >= 0.6'") == found
