"""A test file that is a later export of the customers in the training file."""

import numpy as np
import pandas as pd
import pytest
from harness import report, warning


def customers(seed):
    rng = np.random.default_rng(seed)
    counts = {name: rng.integers(0, 40, 600) for name in ("age", "tenure", "calls")}
    amounts = {name: rng.gamma(5, 900, 600).round() for name in ("income", "usage")}
    return pd.DataFrame(counts | amounts).assign(y=rng.integers(0, 2, 600))


@pytest.mark.parametrize("returning", [0, 300])
def test_the_same_customers_with_counts_that_moved_on(returning):
    customers(0).to_csv("train.csv", index=False)
    later = customers(0).head(returning)
    later[["age", "tenure", "calls"]] += [1, 12, 9]
    pd.concat([later, customers(1)[returning:]]).to_csv("test.csv", index=False)
    found = report("holdout train.csv LogisticRegression --target y --test-data test.csv")
    assert ("50% of the test rows have a copy" in warning(found, "duplicate-rows")) == bool(
        returning
    )
