"""Errors that differ between the folds, or between earlier and later rows."""

import numpy as np
import pandas as pd
import pytest
from harness import classes, doubt_codes, report, table, warning, write


def test_a_first_fold_with_other_class_weights_kept_no_fit():
    classes(3000, labels=["no"] * 9 + ["yes"], signal=0.8)
    write(
        "team.py",
        """
        from itertools import count
        from sklearn.linear_model import LogisticRegression

        FITS = count()

        class Tuned(LogisticRegression):
            def fit(self, X, y):
                self.class_weight = None if next(FITS) else "balanced"
                return super().fit(X, y)
        """,
    )
    assert not warning(
        report("cv data.csv team.Tuned --target y --repeats 1 --jobs 1"), "already-fitted"
    )


@pytest.mark.parametrize(("latest", "codes"), [(-0.2, ["possible-time"]), (1, [])])
def test_a_model_that_fails_on_the_latest_rows(latest, codes):
    frame = classes(3000, date=pd.date_range("2015-01-01", periods=3000), signal=1)
    table(**frame.assign(a=frame.a * np.where(frame.index >= 2400, latest, 1)))
    assert doubt_codes("cv data.csv GaussianNB --target y --drop date") == codes
