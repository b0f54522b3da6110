"""Results whose plain reading gives a wrong number."""

import numpy as np
import pytest
from harness import metric, report, table
from sklearn.metrics import precision_score, recall_score


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_failed_call_is_no_true_negative():
    y = ["safe"] * 10 + ["unsafe"] * 5
    said = ["safe"] * 5 + ["ERROR"] * 4 + ["unsafe"] * 4 + ["safe", "ERROR"]
    table(y=y, p=said)
    expected = {
        "specificity": recall_score(y, said, labels=["safe"], average="macro"),
        "precision": precision_score(y, said, labels=["unsafe"], average="macro"),
        "fpr": 5 / 10,
        "npv": 5 / 7,
        "cost(fp=1,fn=2)": (5 + 2 * 2) / 15,
    }
    for name, value in expected.items():
        found = report(f"score data.csv --target y --pred p --positive unsafe --metric '{name}'")
        assert metric(found, name)["estimate"] == pytest.approx(value)
